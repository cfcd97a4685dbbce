"""pbsgrid submit: workflows and RSL in a live system (docs/guides/workflows.md)."""
import json

import pytest
from conftest import ROOT
from live import epoch
from test_workflows import DIAMOND, MODELS, REAL, TWO_SITES, own, task

pytest_plugins = ["live"]

NUMBERS = ROOT / "etc" / "examples" / "numbers" / "workflow.xml"


@pytest.fixture
def start(live, tmp_path):
    def start_system(grid=None, *options):
        if grid:
            (tmp_path / "grid.xml").write_text(grid)
        return live(*(["--grid", tmp_path / "grid.xml"] if grid else []), *options)
    return start_system


@pytest.fixture
def submit(tmp_path):
    def submit_text(system, text, *options, status=0):
        (tmp_path / "flow").write_text(text)
        return system.run("pbsgrid", "submit", *options, "flow", status=status)
    return submit_text


def by_name(system):
    return {job["Job_Name"]: job for job in system.jobs().values()}


def starts(system):
    return {name: epoch(job["start_time"]) - epoch(job["ctime"])
            for name, job in by_name(system).items() if "start_time" in job}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("dispatch, expected", [
    ("ready", {"2": 0, "6": 0, "3": 10, "1": 20, "4": 20, "5": 20, "7": 30}),
    ("segments", {"2": 0, "6": 0, "3": 25, "1": 35, "4": 35, "5": 35, "7": 45})])
def test_diamond_across_a_crash(start, model, dispatch, expected):
    system = start((DIAMOND / "grid.xml").read_text(), "--model", model, "--dispatch", dispatch)
    system.run("pbsgrid", "submit", DIAMOND / "jobs.csv")
    system.advance("12")
    system.restart()
    system.drain()
    assert starts(system) == expected


def test_a_segment_goes_shortest_first_whichever_parent_ends_last(start, submit):
    system = start('<grid><site name="a"><nodes/></site></grid>')
    submit(system, own(task("slow", 20), task("quick", 10), task("long", 30, after="quick"),
                       task("short", 5, after="slow")), "--dispatch", "segments")
    system.drain()
    assert starts(system) == {"quick": 0, "slow": 10, "short": 30, "long": 35}


def test_tasks_are_ordinary_jobs(start):
    system = start()
    other = system.qsub("-P", "other")
    result = json.loads(system.run("pbsgrid", "submit", "--json", NUMBERS).stdout)
    ids = {job["task"]: job["id"] for job in result["jobs"]}
    assert system.run("qselect", "-P", "numbers").stdout.split() == list(ids.values())
    jobs = by_name(system)
    assert jobs["report"]["depend"] == f"afterok:{ids['count']}:{ids['sum']}"
    assert (jobs["report"]["job_state"], jobs["count"]["description"]) == ("H", "Counts them")
    system.run("qdel", ids["count"], other)
    system.drain()
    jobs = by_name(system)
    assert (jobs["sum"]["exit_status"], jobs["sum"]["site"]) == ("0", "ridge")
    assert f"dependency on job {ids['count']}" in jobs["report"]["comment"]


def test_a_failed_task_ends_its_descendants(start, submit):
    system = start()
    submit(system, own(task("bad", 20, walltime=5), task("child", after="bad"),
                       task("grandchild", after="child"), task("other")))
    system.drain()
    assert starts(system) == {"bad": 0, "other": 0}
    assert all("result of dependency" in by_name(system)[name]["comment"]
               for name in ("child", "grandchild"))


@pytest.mark.parametrize("model", MODELS)
def test_an_output_moves_to_the_next_task(start, submit, model):
    system = start(TWO_SITES, "--model", model)
    submit(system, own(
        task("first", 10,
             '<requires speed="2"/><output name="f" size="20mb"/><input name="held"/>'),
        task("near", 10, '<requires file-system="lustre"/><input name="f"/>'),
        task("far", 10, '<requires os="linux"/><input name="f"/>')))
    system.drain()
    assert starts(system) == {"first": 0, "near": 5, "far": 25}
    assert [(move["route"], move["bytes"]) for move in system.status()["transfers"]] == [
        (["b", "a"], 20 << 20)]


@pytest.mark.parametrize("last, cause", [
    (task("last", inner='<requires cores="3"/>'), "cannot locate feasible nodes"),
    (task("last", inner='<requires speed="3"/>'), "cannot locate feasible nodes"),
    (task("last", inner='<requires arch="vax"/>'), "it needs vax, which no node has"),
    (task("last", inner='<input name="lost"/>'), 'the input "lost" has no size'),
    (task("last", inner='<output name="a,b" size="1"/>'), "cannot be staged"),
    (task("last", inner='<output name="f" size="1" site="mars"/>'), 'no site "mars"'),
    (task("last", after="ghost"), 'no task "ghost"'),
    (task("last", after="last"), "cycle: last -> last"),
], ids=lambda value: value[-20:])
def test_all_tasks_enter_or_none(start, submit, last, cause):
    system = start(TWO_SITES, "--lenient")
    done = submit(system, own(task("first"), last), status=1)
    assert done.stderr.startswith("pbsgrid: flow:3: ") and cause in done.stderr
    assert (done.stdout, system.jobs(), system.log()) == ("", {}, [])


@pytest.mark.parametrize("limit", ["set queue batch max_queuable = 3",
                                   "set server max_user_queuable = 3"])
def test_limits_count_the_whole_workflow(start, submit, limit):
    system = start()
    system.qmgr(limit)
    assert 'task "d"' in submit(system, own(*map(task, "abcd")), status=1).stderr
    assert system.jobs() == {}
    assert len(submit(system, own(*map(task, "abc"))).stdout.split()) == 3


def test_a_job_table(start, submit, tmp_path):
    system = start(TWO_SITES)
    (tmp_path / "real").write_bytes(bytes(3 << 20))
    done = submit(system, "id,submit,runtime,nodes,inputs,user\n"
                          "late,150,10,1:ppn=2:a,,ann\nreader,100,10,1:b,real held,\n",
                  "--project", "p")
    assert "user and group ignored" in done.stderr
    late, reader = done.stdout.split()
    assert system.run("qselect", "-P", "p").stdout.split() == [reader, late]  # as they arrive
    system.drain()
    assert starts(system) == {"late": 50, "reader": 3}


@pytest.mark.parametrize("name", REAL)
def test_real_workflows(start, shared, name):
    system = start()
    system.qmgr("set server keep_completed = 100000")
    system.run("pbsgrid", "submit", shared("data/workflows") / name)
    system.drain()
    assert [job["exit_status"] for job in system.jobs().values()] == ["0"] * REAL[name]


def test_rsl(start, submit):
    system = start(TWO_SITES)
    done = submit(system, "+(&(executable=a)(count=2)(maxTime=2)(project=p)(dryRun=no))\n"
                          "(&(executable=b)(resourceManagerContact=a))")
    assert "part (1) names no site of this grid, and goes to b" in done.stderr
    assert "line 1: dryRun ignored" in done.stderr
    assert system.run("qselect", "-P", "p").stdout == done.stdout == "0.pbsgrid\n"
    job = system.job("0")
    assert (job["job_state"], job["exec_host"].count("/")) == ("R", 3)
    assert [site["busy_cores"] for site in system.status()["sites"]] == [1, 2]
    system.run("qdel", "0")
    assert system.states() == "C"
    assert submit(system, "&(executable=a)\n(count=x)", status=1).stderr.startswith(
        "pbsgrid: flow:2: count:")
    assert "qsub takes scripts" in submit(system, "#!/bin/sh\ntrue\n", status=1).stderr


def test_a_job_with_a_checkpoint_interval_resumes(start):
    system = start(TWO_SITES)
    resumed = system.qsub("-c", "enabled,interval=1", "-l", "nodes=1:a,walltime=300")
    plain = system.qsub("-c", "enabled", "-l", "nodes=1:a,walltime=300")
    assert "Checkpoint=enabled ignored: it gives no interval" in system.job(plain)["comment"]
    system.advance("150")
    system.run("qrerun", resumed, plain)
    system.drain()
    ends = {name: epoch(job["comp_time"]) - epoch(job["ctime"])
            for name, job in system.jobs().items()}
    assert ends == {resumed: 330, plain: 450}


def test_a_task_does_not_take_the_file_of_another_workflow_for_its_own(start, submit):
    system = start('<grid><site name="a"><nodes cores="4"/><storage/></site></grid>')
    for name, seconds in ("a", 10), ("b", 100):
        submit(system, f"id,submit,runtime,inputs,outputs\n{name}-make,0,{seconds},,f:1kb\n"
                       f"{name}-use,0,1,f,\n")
    system.advance(200)
    assert starts(system) == {"a-make": 0, "a-use": 10, "b-make": 0, "b-use": 100}
