"""Torque's forms of request on a live system: -L, nodes with procs, and GPUs by number."""
from collections import Counter

import pytest
from executing import Cluster

pytest_plugins = ["live", "executing"]

GRID = """<grid><site name="one"><nodes names="n[1-2]" cores="8" memory="32gb"/>
<nodes names="g[1-2]" cores="8" gpus="3" memory="64gb" properties="fast"/></site></grid>"""
# As Torque's qsub sends -L tasks=2:lprocs=3:memory=1gb:gpus=1:exclusive_process:maxtpn=1
# -L tasks=1:place=core=2:feature=fast.
FROM_TORQUE = """    req[0]
      task count: 2
      lprocs: 3
      total_mem: 2097152kb
      mem: 1048576kb
      gpus: 1
      gpu mode: exclusive_process
      max tpn: 1
      thread usage policy: allowthreads

    req[1]
      task count: 1
      lprocs: 1
      core: 2
      thread usage policy: usecores
      placement type: core=2
      features: fast
"""


@pytest.fixture
def grid(tmp_path):
    path = tmp_path / "gpus.xml"
    path.write_text(GRID)
    return path


def slots(job):
    return Counter(slot.split("/")[0] for slot in job["exec_host"].split("+"))


@pytest.mark.parametrize("options", [
    ("-L", "tasks=2:lprocs=3:memory=1gb:gpus=1:exclusive_process:maxtpn=1",
     "-L", "tasks=1:place=core=2:feature=fast"),
    ("-W", f"req_information={FROM_TORQUE}", "-W", "L_Request=-L tasks=2 -L tasks=1")])
def test_tasks(live, grid, options):
    system = live("--grid", grid)
    system.qmgr("set queue batch resources_default.nodes=1")
    job = system.job(system.qsub(*options))
    assert slots(job) == {"g1": 5, "g2": 3} and "ignored" not in job["comment"]
    assert job.items() >= {
        "req_information.task_count.0": "2", "req_information.memory.0": "1048576kb",
        "req_information.lprocs.1": "1", "req_information.thread_usage_policy.1": "usecores",
        "request_version": "2", "gpu_flags": "3", "exec_gpus": "g1-gpu/0+g2-gpu/0"}.items()
    assert " Resource_Request_2.0=-L tasks=2:lprocs=3:" in system.log()[-1][3]


@pytest.mark.parametrize("request_, cause", [
    ("lprocs=2", "tasks=COUNT"), ("tasks=1+tasks=2", "its own -L"), ("tasks=1:cores=2", "cores="),
    ("tasks=1:lprocs=all", "place=node"), ("tasks=1:lprocs=1:lprocs=2", "twice"),
    ("tasks=1:memory=2gb:swap=1gb", "swap"), ("tasks=$N", "placeholder")])
def test_malformed_tasks(run, request_, cause):
    assert cause in run("qsub", input=f"#PBS -L {request_}\ntrue\n", status=2).stderr


def test_the_command_line_beats_the_scripts_size(live, grid):
    system = live("--grid", grid)
    for options, directive in (("-L", "tasks=3"), "-l nodes=4"), (("-l", "nodes=3"), "-L tasks=9"):
        job = system.job(system.qsub(*options, script=f"#PBS {directive}\ntrue\n"))
        assert sum(slots(job).values()) == 3


def test_nodes_stay_apart_beside_procs(live, grid):
    system = live("--grid", grid)
    job = system.job(system.qsub("-l", "nodes=3:ppn=2,procs=9"))
    assert slots(job) == {"n1": 8, "n2": 5, "g1": 2} and job["Resource_List.nodect"] == "3"


def test_no_two_jobs_have_one_gpu(live, grid):
    system = live("--grid", grid)
    for _ in range(2):
        system.qsub("-l", "nodes=g1:gpus=1")
    system.run("qdel", "0")
    system.restart()
    system.qsub("-l", "nodes=g1:gpus=2")
    assert [job["exec_gpus"] for job in system.jobs().values()] == [
        "g1-gpu/0", "g1-gpu/1", "g1-gpu/0+g1-gpu/2"]


def test_a_script_sees_its_request_and_its_gpus(home, live, grid, tmp_path):
    cluster = Cluster(live("--execute", "--grid", grid), tmp_path, home)
    _, output, _ = cluster.finish('echo $PBS_NUM_NODES $PBS_NUM_PPN $PBS_NP; cat "$PBS_GPUFILE"',
                                  "-l", "nodes=1:ppn=2:gpus=1+2:ppn=3:gpus=2")
    assert output.split() == "3 2 8 g1-gpu0 g1-gpu1 g1-gpu2 g2-gpu0 g2-gpu1".split()
