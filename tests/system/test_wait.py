"""A failure is never forgotten, a wait is never silent, and the machine is not flooded."""
import sqlite3
import subprocess
import time

import pytest
from live import wait_until

pytest_plugins = ["live", "executing"]


def forget(system):
    system.run("qdel", "-c")
    assert system.jobs() == {}


@pytest.fixture
def past(live):
    """Job 0 succeeded, 1 failed, 2 never ran, and of the array 3 the member 2 failed."""
    system = live.small()
    system.qsub()
    system.run("pbsgrid", "fail", "--status", "3", system.qsub())
    system.run("qdel", system.qsub("-h"))
    system.qsub("-t", "1-3")
    system.run("pbsgrid", "fail", "--status", "4", "3[2]")
    system.drain()
    system.qmgr("set server keep_completed = 0")
    assert system.jobs() == {}
    system.qmgr("set server keep_completed = 300")
    system.restart()
    return system


def test_wait_knows_forgotten_jobs(past):
    past.qsub()
    past.drain()
    done = past.run("pbsgrid", "wait", "--exit-status", status=3)
    assert done.stdout.replace(".pbsgrid", "").splitlines() == [
        "0 0", "1 3", "2 271", "3[1] 0", "3[2] 4", "3[3] 0", "4 0"]
    for name, status in ("0", 0), ("3", 4), ("3[]", 4), ("3[1]", 0), ("3[4]", 1), ("9", 1):
        past.run("pbsgrid", "wait", "--exit-status", name, status=status)
    past.run("pbsgrid", "wait", "--state", "R", "0")
    assert "has ended" in past.run("pbsgrid", "wait", "--state", "R", "2", status=1).stderr


def test_each_kind_of_dependency_knows_forgotten_jobs(past):
    runs = {"afterok:0": True, "afterok:1": False, "afterok:2": False, "afternotok:0": False,
            "afternotok:1": True, "afterany:2": True, "after:1": True, "after:2": False,
            "afterok:3[1]": True, "afterok:3[2]": False, "afterokarray:3[]": False,
            "afterokarray:3[][2]": True, "afternotokarray:3[][1]": True, "afteranyarray:3[]": True,
            "afterstartarray:3[]": True, "beforeokarray:3[]": True, "beforeanyarray:3[]": False}
    names = {depend: past.qsub("-W", f"depend={depend}") for depend in runs}
    past.drain()
    jobs = past.jobs()
    assert {depend: "exec_host" in jobs[name] for depend, name in names.items()} == runs


def test_jobs_that_ended_alike_are_stored_as_one(live):
    system = live()
    system.qsub("-t", "1-70000", "-h")
    system.run("qdel", "0[]")
    forget(system)
    done = system.run("pbsgrid", "wait", "--exit-status", status=143)
    assert len(done.stdout.splitlines()) == 70000
    system.down()
    store = sqlite3.connect(system.folder / "server_priv" / "server.db")
    rows = store.execute("SELECT length(value) FROM server WHERE kind = 'history'").fetchall()
    store.close()
    assert len(rows) == 1 and rows[0][0] < 200


@pytest.mark.parametrize("options, cause", [
    (["-o", "missing/out"], "missing/out"),
    (["-W", "stageout=never-written@east:result"], "never-written")])
def test_a_failed_copy_fails_the_wait(cluster, options, cause):
    cluster.qsub(*options, script="echo hello\n")
    for _ in "before", "and after it is forgotten":
        done = cluster.run("pbsgrid", "wait", "--exit-status", status=1)
        assert done.stdout == "0.pbsgrid 0\n"
        assert "pbsgrid: job 0.pbsgrid: " in done.stderr and cause in done.stderr
        forget(cluster)


def test_afterok_fails_with_a_stage_out_but_not_with_a_log(cluster):
    parents = [cluster.qsub("-W", "stageout=never-written@east:result"),
               cluster.qsub("-o", "missing/out")]
    children = [cluster.qsub("-W", f"depend=afterok:{parent}") for parent in parents]
    cluster.wait()
    assert [cluster.job(child)["exit_status"] for child in children] == ["271", "0"]


@pytest.mark.parametrize("awaited", [[], ["0"], ["1"]])
def test_a_failed_stage_in_fails_the_wait(cluster, awaited):
    cluster.qsub("-W", "stagein=in@east:no-such-file")
    cluster.qsub("-W", "depend=afterok:0")
    done = cluster.run("pbsgrid", "wait", "--exit-status", "--timeout", "120", *awaited, status=1)
    assert "job 0.pbsgrid: " in done.stderr and "no-such-file" in done.stderr


def test_a_simulated_stage_out_that_fails_fails_the_wait(live, tmp_path):
    (tmp_path / "tight.xml").write_text(
        '<grid><site name="s"><nodes count="1"/><storage name="disk" capacity="1gb"/></site>'
        '<file name="/full" size="1000mb" at="disk"/></grid>')
    system = live("--grid", "tight.xml")
    system.qsub("-W", "stageout=out@s:/result")
    system.drain()
    assert "stage-out failed" in system.run("pbsgrid", "wait", "--exit-status", status=1).stderr


@pytest.mark.parametrize("prepare, options, cause, cure", [
    ([], ["-h"], "it is held", ["qrls", "0"]),
    (["qstop", "batch"], [], "its queue is stopped", ["qstart", "batch"]),
    (["pbsnodes", "-o", "west01"], ["-l", "nodes=west01"], "offline", ["pbsnodes", "-c", "west01"]),
    ([], ["-W", "depend=on:1"], "depends on", ["qdel", "0"]),
    ([], ["-W", "stagein=in@east:no-such-file"], "no-such-file", ["qdel", "0"])])
def test_wait_says_why_a_job_cannot_go_on_and_waits_on(cluster, prepare, options, cause, cure):
    if prepare:
        cluster.run(*prepare)
    cluster.qsub(*options)
    with subprocess.Popen(["pbsgrid", "wait", "--timeout", "120"], env=cluster.env, text=True,
                          stderr=subprocess.PIPE) as waiting:
        said = waiting.stderr.readline()
        cluster.run(*cure)
        assert waiting.stderr.read() == ""
    assert said.startswith("pbsgrid: job 0.pbsgrid cannot go on for now: ") and cause in said
    assert waiting.returncode == 0


def test_wait_says_that_the_clock_is_manual(live):
    system = live()
    system.qsub()
    with subprocess.Popen(["pbsgrid", "wait", "--timeout", "120"], env=system.env, text=True,
                          stderr=subprocess.PIPE) as waiting:
        said = waiting.stderr.readline()
        system.drain()
    assert "the clock is manual" in said and waiting.returncode == 0


def test_wait_is_silent_about_jobs_that_go_on(cluster):
    cluster.qsub("-t", "1-8%2")
    cluster.qsub("-W", "depend=afterokarray:0[]")
    assert cluster.run("pbsgrid", "wait", "--exit-status").stderr == ""


HOLD = "touch on.$PBS_JOBID.$PBSGRID_RANK; until [ -e go ]; do sleep 0.05; done\n"


@pytest.mark.parametrize("options", [[], ["-l", "deadline=10:00:00"],
                                     ["-l", "nodes=1:east+1:west"]])
def test_max_running_bounds_every_kind_of_job(cluster, options):
    cluster.up("--max-running", "2")
    for _ in range(2):
        cluster.qsub(script=HOLD)
    last = cluster.qsub(*options, script=HOLD)
    cluster.restart()
    assert cluster.states() == "RRQ"
    assert "limit of 2 running scripts (--max-running)" in cluster.job(last)["comment"]
    assert "--max-running" in cluster.run("qrun", last, status=None).stderr
    (cluster.home / "go").touch()
    cluster.run("pbsgrid", "wait", "--exit-status", "--timeout", "120")


def test_each_part_counts_and_the_limit_can_be_raised(cluster):
    cluster.up("--max-running", "2")
    cluster.qsub("-l", "nodes=1:east+1:west", script=HOLD)
    cluster.qsub(script=HOLD)
    assert cluster.states() == "RQ"
    cluster.up("--max-running", "3")
    wait_until(lambda: len(list(cluster.home.glob("on.*"))) == 3)
    (cluster.home / "go").touch()
    cluster.wait()


def test_wait_says_that_parents_keep_their_children_back(cluster):
    cluster.up("--max-running", "1")
    parent = cluster.qsub(script="pbsgrid wait $(echo true | qsub)\n")
    with subprocess.Popen(["pbsgrid", "wait", "--timeout", "120", parent], env=cluster.env,
                          text=True, stderr=subprocess.PIPE) as waiting:
        said = waiting.stderr.readline()
        cluster.up("--max-running", "2")
        assert waiting.stderr.read() == ""
    assert "--max-running" in said and waiting.returncode == 0


@pytest.mark.parametrize("deadline", ["00:15:00", "00:45:00"])
def test_a_deadline_that_max_running_costs_is_no_fault(cluster, deadline):
    cluster.up("--max-running", "1")
    cluster.qsub(script=HOLD)
    late = cluster.qsub("-l", f"walltime=00:10:00,deadline={deadline}")
    cluster.advance("50m")
    comment = cluster.job(late)["comment"]
    assert "deadline out of reach" in comment and "--max-running" in comment


def test_each_failure_has_a_line(cluster):
    cluster.qsub("-o", "nowhere/out", script="echo text")
    said = cluster.run("pbsgrid", "wait", "--exit-status", status=1).stderr
    assert [line[:24] for line in said.splitlines()] == ["pbsgrid: job 0.pbsgrid: "] * 2
    assert "\\n" not in said + cluster.job("0")["comment"]


def test_64_scripts_run_by_default(home, live):
    system = live("--execute")
    system.qsub("-t", "1-66", "-S", "/bin/sh", "-o", "/dev/null", "-e", "/dev/null",
                script="exec sleep 1000\n")
    assert system.states() == "R" * 64 + "QQ"


@pytest.mark.parametrize("options, cause", [(["--max-running", "2"], "needs --execute"),
                                            (["--execute", "--max-running", "0"], "from 1 up")])
def test_a_max_running_that_cannot_work_is_refused(run, options, cause):
    assert cause in run("pbsgrid", "with", *options, "--", "true", status=2).stderr


def test_a_sites_own_default_of_an_hour_is_a_limit(cluster):
    script = 'echo "${PBS_WALLTIME-none}"\n'
    cluster.qmgr("set queue batch max_running = 4")
    assert cluster.finish(script)[1] == "none\n"
    cluster.qmgr("set queue batch resources_default.walltime = 1:00:00")
    assert cluster.finish(script)[1] == "3600\n"


@pytest.mark.parametrize("state, options, steps", [
    ("Q", ["-h"], [["qrls", "0"]]),
    ("Q", ["-h", "-a", "now+1h"], [["qrls", "0"], ["pbsgrid", "clock", "drain"]]),
    ("QS", ["-h", "-t", "1-8"], [["qrls", "0[]"], ["pbsgrid", "clock", "drain"]])])
def test_wait_sees_a_state_that_lasts_no_time(live, state, options, steps):
    system = live.small()
    later = time.strftime("%Y%m%d%H%M", time.gmtime(system.status()["clock"]["time"] + 3600))
    system.qsub(*[later if word == "now+1h" else word for word in options])
    with subprocess.Popen(["pbsgrid", "wait", "--timeout", "120", "--state", state, "0"],
                          env=system.env, text=True, stderr=subprocess.PIPE) as waiting:
        assert "it is held" in waiting.stderr.readline()
        for step in steps:
            system.run(*step)
        waiting.communicate()
    assert waiting.returncode == 0


def test_only_a_requeue_brings_a_running_job_to_q(live):
    system = live.small()
    system.qsub()
    system.run("pbsgrid", "wait", "--timeout", "0.1", "--state", "QHW", "0", status=124)
    system.run("qrerun", "0")
    assert system.states() == "R"
    system.run("pbsgrid", "wait", "--timeout", "120", "--state", "Q", "0")
