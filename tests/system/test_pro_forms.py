"""PBS Pro's forms that mean nothing else in Torque."""
import signal
import subprocess
import time
from pathlib import Path

import pytest
from executing import is_alive
from live import epoch

pytest_plugins = ["live", "executing"]

MIXED = """<grid><site name="s"><nodes names="n[1-2]" cores="4" memory="8gb"/>
<nodes names="g[1-2]" cores="4" gpus="2" memory="64gb"/></site></grid>"""


@pytest.fixture
def mixed(live, tmp_path):
    (tmp_path / "mixed.xml").write_text(MIXED)
    return live("--grid", "mixed.xml")


def asked(job):
    return {name.split(".")[1]: value for name, value in job.items() if "Resource_List" in name}


def test_totals_follow_the_select_and_meet_limits(mixed):
    name = mixed.qsub("-h", "-l", "select=1:ncpus=3:mem=2gb+2:ncpus=1:mpiprocs=2:mem=512mb")
    assert asked(mixed.job(name)).items() >= {"ncpus": "5", "mpiprocs": "4", "mem": "3072mb",
                                              "nodect": "3", "place": "free"}.items()
    mixed.run("qalter", "-l", "select=2:ngpus=1,place=scatter", name)
    job = mixed.job(name)
    assert asked(job).items() >= {"ncpus": "2", "ngpus": "2", "place": "scatter"}.items()
    assert "mem" not in asked(job) and "ignored" not in job["comment"]
    assert mixed.run("qselect", "-l", "ngpus.eq.2").stdout == "0.pbsgrid\n"
    mixed.run("qrls", name)
    assert "Resource_List.ngpus=2" in mixed.log()[-1][3]
    mixed.qmgr("set server resources_max.vmem = 3gb")
    assert "vmem" in mixed.run("qsub", "-l", "select=2:vmem=2gb", input=":", status=190).stderr


@pytest.mark.parametrize("select, where", [
    ("3:ncpus=2", "(n1:ncpus=2)+(n1:ncpus=2)+(n2:ncpus=2)"),
    ("2", "(n1:ncpus=1)+(n1:ncpus=1)"),
    ("1:ncpus=1+1:mem=20gb:ncpus=1", "(n1:ncpus=1)+(g1:mem=20971520kb:ncpus=1)"),
    ("2:ncpus=2+1:ncpus=4", "(n2:ncpus=2)+(n2:ncpus=2)+(n1:ncpus=4)"),
    ("ncpus=1:host=g2+ncpus=1:ngpus=2+1", "(g2:ncpus=1)+(g1:ncpus=1:ngpus=2)+(n1:ncpus=1)"),
])
def test_exec_vnode_has_the_chunks_in_order(mixed, select, where):
    name = mixed.qsub("-l", f"select={select}")
    mixed.drain()
    mixed.restart()
    job = mixed.job(name)
    assert (job["exec_vnode"], job["stime"]) == (where, job["start_time"])
    assert job["exec_host"][:2] == where[1:3]


def test_totals_with_more_gpus_than_a_node_has_are_spread(live):
    system = live()
    job = system.job(system.qsub("-l", "ncpus=192,ngpus=16,mem=512GB"))
    assert job["exec_host"].count("/") == 192 and job["exec_gpus"].count("/") == 16


def test_a_job_sees_its_chunks(cluster):
    _, output, _ = cluster.finish(
        'echo $NCPUS $OMP_NUM_THREADS; cat $PBS_NODEFILE; pbsdsh -s printenv PBS_NODENUM\n'
        'touch $TMPDIR/x && echo $TMPDIR',
        "-v", "OMP_NUM_THREADS=9", "-l", "select=1:ncpus=1:ompthreads=5+1:ncpus=2:mpiprocs=3")
    *words, folder = output.split()
    assert words == ["5", "5", "east02", *["east01"] * 3, "0", "1", "1", "1"]
    assert not Path(folder).exists()
    assert cluster.finish("echo $OMP_NUM_THREADS$TMPDIR", "-l", "nodes=1")[1] == "\n"


def test_a_program_runs_without_a_script(cluster):
    def block(*words, status=0):
        return cluster.run("qsub", "-W", "block=true", "-o", "out", *words, status=status)

    words = ["it's", "$HOME  *", "", "-N", "a\r\nb"]
    assert block("--", "/usr/bin/printf", "[%s]", *words).stdout == "0.pbsgrid\n"
    assert (cluster.work / "out").read_bytes().decode() == "".join(f"[{w}]" for w in words)
    block("--", "/bin/false", status=1)
    block("--", "/bin/sh", "-c", "exit 7", status=7)
    block("--", "echo", "hello", status=254)
    (cluster.work / "job.pbs").write_text("#PBS -N named\nexit 4\n")
    block("--", "job.pbs", status=4)
    block("-J", "1-2", "--", "/bin/sh", "-c", "exit $((PBS_ARRAY_INDEX % 2 * 9))", status=1)


@pytest.mark.parametrize("ending, status", [("walltime", 227), ("qdel", 3), ("signal", 2),
                                            ("restart", 0)])
def test_how_a_blocking_qsub_ends(live, ending, status):
    system = live.small()
    runtime = "runtime=20" if ending == "walltime" else "runtime=5"
    with subprocess.Popen(["qsub", "-W", "block=true", "-l", f"walltime=10,{runtime}", "--",
                           "/bin/true"], text=True,
                          env=system.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as qsub:
        assert qsub.stdout.readline() == "0.pbsgrid\n"
        if ending == "qdel":
            system.run("qdel", "0")
        elif ending == "signal":
            qsub.send_signal(signal.SIGTERM)
        else:
            if ending == "restart":
                system.run("qterm")
                system.up("--clock", "manual")
            system.drain()
        assert qsub.wait(120) == status
    assert system.states() == "C"


def test_where_output_goes(cluster):
    cluster.qsub("-J", "1-2", "-N", "n", "-j", "oe", script="echo $PBS_JOBNAME")
    cluster.qsub("-t", "3-4", "-j", "oe", "-o", "r.^array_index^.log")
    cluster.qsub("-J", "1-2", "-j", "oe", "-o", "all", script="echo $PBS_ARRAY_INDEX")
    cluster.qsub("-N", "good", "-R", "o")
    cluster.qsub("-N", "gone", "-R", "oe", "-k", "oed")
    cluster.qsub("-N", "bad", "-R", "oe", script="exit 1")
    cluster.run("pbsgrid", "wait")
    found = {path.name: path.read_text() for path in cluster.work.iterdir()
             if path.is_file() and path.suffix != ".xml"}
    assert sorted(found.pop("all").split()) == ["1", "2"]
    assert found == {"n.o0.1": "n\n", "n.o0.2": "n\n", "r.3.log": "", "r.4.log": "",
                     "good.e3": "", "bad.o5": "", "bad.e5": ""}


def test_direct_output_and_a_forced_end(cluster):
    name, pid = cluster.start("echo early; trap '' TERM", "-k", "od", "-o", "log", "-K", "1000")
    assert (cluster.work / "log").read_text() == "early\n"
    cluster.run("qdel", "-W", "force", name)
    cluster.wait(name)
    assert not is_alive(pid) and (cluster.work / "log").read_text() == "early\n"


def test_only_a_job_s_own_file_is_removed(cluster):
    (cluster.work / "link").symlink_to("target")
    cluster.qsub("-W", "block=true", "-k", "od", "-R", "o", "-o", "link", script="echo kept")
    assert (cluster.work / "link").read_text() == "kept\n"


def test_default_arguments_yield_to_the_job(mixed):
    assert "'Z'" in mixed.qmgr("set server default_qsub_arguments = -Z", status=2).stderr
    mixed.qmgr("set server default_qsub_arguments = '-V -A a -N n -l select=2,walltime=60'")
    mixed.env["COLOUR"] = "green"
    job = mixed.job(mixed.qsub("-l", "nodes=1", script="#PBS -N own\n"))
    assert (job["Job_Name"], job["Account_Name"]) == ("own", "a")
    assert "COLOUR=green" in job["Variable_List"] and "select" not in asked(job)
    assert asked(job)["walltime"] == "00:01:00"


def test_options_that_list_and_delete(mixed):
    def ids(*words):
        lines = mixed.run(*words).stdout.splitlines()
        return " ".join(line.split(".")[0] for line in lines if line[:1].isdigit())

    mixed.qsub("-N", "a-name-that-no-column-holds")
    mixed.qsub("-h", "-J", "1-4")
    mixed.run("qdel", "1[2-3]")
    assert ids("qselect", "-H") == ids("qstat", "-Ht") == "1[2] 1[3]"
    assert ids("qselect", "-J") == ids("qstat", "-J") == "1[]"
    assert ids("qselect", "-JT") == ids("qstat", "-Jt") == "1[1] 1[2] 1[3] 1[4]"
    assert ids("qselect", "-xT", "-ts.gt.200001010000") == "0"
    assert ids("qstat", "-E", "1[]", "0") == "0 1[]"
    assert "a-name-that-no-column-holds" in mixed.run("qstat", "-w").stdout
    assert "\n\t" not in mixed.run("qstat", "-fw").stdout
    line = mixed.run("qstat", "-f", "-F", "dsv", "-D", "-", "0").stdout
    assert line.startswith(r"Job Id: 0.pbsgrid-Job_Name=a\-name") and line.count("\n") == 1
    mixed.run("qdel", "0")
    mixed.run("qdel", "-x", "-W", "force", "0")
    assert ids("qstat") == "1[]"


def test_expected_starts(live):
    system = live("--nodes", "1x1")
    for words in "-l walltime=2:00:00", "-J 1-2 -l walltime=24:00:00", "-N late", "-h":
        system.qsub(*words.split())
    now = epoch(system.job("0")["start_time"])
    rows = system.run("qstat", "-T").stdout.splitlines()[-4:]
    assert [row.split()[-1] for row in rows] == [
        "--", time.strftime("%H:%M", time.gmtime(now + 2 * 3600)),
        time.strftime("%b%d", time.gmtime(now + 50 * 3600)), "--"]
