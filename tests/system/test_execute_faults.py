"""Crashes, stops and drills: no job is lost or run twice, and no process is left behind."""
import os
import random
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from conftest import BIN
from executing import STAY, is_alive, parent_of, script
from live import wait_until
from test_live_tcp import GUEST, needs_root

pytest_plugins = ["live", "executing"]

# A process that has left the job's session and lost its parent.
ESCAPE = ("mkfifo fifo; (setsid sh -c 'echo $$ >fifo; exec sleep 1000' &)\n"
          "cat fifo >escaped; rm fifo\n")


def escaped(home):
    return int((home / "escaped").read_text())


def test_nothing_outlives_its_job(cluster):
    job, _, _ = cluster.finish(ESCAPE)
    assert job["exit_status"] == "0" and not is_alive(escaped(cluster.home))


@pytest.mark.parametrize("crashed", [False, True])
def test_down_leaves_nothing_and_up_runs_the_job_again(cluster, crashed):
    name, pid = cluster.start(ESCAPE)
    processes = [pid, escaped(cluster.home)]
    daemons = [parent_of(pid), cluster.mom("east"), cluster.mom("west")]
    if crashed:
        cluster.kill()
    cluster.down()
    assert not any(map(is_alive, processes))
    wait_until(lambda: not any(map(is_alive, daemons)))
    cluster.up()
    cluster.started()
    assert cluster.history(name) == "QSRS"


def test_down_ends_the_jobs_of_all_sites_at_once_as_qdel_does(cluster):
    epilogue = script(cluster.work / "after", "echo epilogue")
    # Each handler ends only once the other site's has begun. The last job must be killed.
    meet = "touch $PBSGRID_SITE; until [ -e east -a -e west ]; do sleep 0.02; done; echo bye; exit"
    for site, trap, delay in ("east", meet, 100), ("west", meet, 100), ("east", "", 1):
        cluster.qsub("-l", f"nodes=1:{site},epilogue={epilogue}", "-K", str(delay), "-r", "n",
                     script=f"trap '{trap}' TERM; echo so far; echo $$ >pid; mv pid started\n"
                     "while :; do sleep 1000 & wait; done")
        pid = cluster.started()
    cluster.down()
    assert not is_alive(pid)
    assert [(cluster.work / f"STDIN.o{name}").read_text() for name in "012"] == [
        "so far\nbye\nepilogue\n"] * 2 + ["so far\nepilogue\n"]
    cluster.up()
    cluster.wait()
    assert {job["exit_status"] for job in cluster.jobs().values()} == {"-4"}


def test_with_leaves_nothing(run, home):
    run("pbsgrid", "with", "--execute", "--", "sh", "-c",
        'qsub -z && until [ -e "$HOME/started" ]; do qstat; done', input=ESCAPE + STAY)
    assert not is_alive(escaped(home)) and not is_alive(int((home / "started").read_text()))


@pytest.mark.parametrize("ends_meanwhile", [False, True])
def test_a_job_outlives_the_server(cluster, ends_meanwhile):
    pause, proceed = cluster.gate()
    name = cluster.qsub(script=f"echo $$ >>runs; cp runs pid; mv pid started; {pause} exit 7")
    pid, mom = cluster.started(), cluster.mom()
    cluster.kill()
    if ends_meanwhile:
        proceed()
        wait_until(lambda: not is_alive(mom))
    cluster.up()
    if not ends_meanwhile:
        assert cluster.states() == "R" and cluster.mom() == mom
        proceed()
    cluster.wait(name)
    job = cluster.job(name)
    assert (job["exit_status"], job["session_id"], cluster.history(name)) == ("7", str(pid), "QSE")
    assert (cluster.home / "runs").read_text() == f"{pid}\n"
    cluster.down()
    cluster.up()
    assert cluster.job(name) == job


@pytest.mark.parametrize("victim", ["mom", "shepherd"])
@pytest.mark.parametrize("rerunnable", "yn")
def test_the_jobs_of_a_dead_mom(cluster, victim, rerunnable):
    name, pid = cluster.start(ESCAPE, "-r", rerunnable, "-l", "nodes=1:east")
    first = [pid, escaped(cluster.home)]
    os.kill(cluster.mom() if victim == "mom" else parent_of(pid), signal.SIGKILL)
    if rerunnable == "y":
        cluster.started()
        assert cluster.history(name) == "QSRS"
    else:
        cluster.wait(name)
        job = cluster.job(name)
        assert job["exit_status"] == "-4" and f"its {victim} was" in job["comment"]
    assert not any(map(is_alive, first))
    assert cluster.finish("echo on", "-l", "nodes=1:east")[1] == "on\n"


@pytest.mark.parametrize("options", [[], ["-k", "o"], ["-k", "od"]])
def test_a_run_adds_to_the_output_of_the_one_before(cluster, options):
    output = (cluster.home if options == ["-k", "o"] else cluster.work) / "STDIN.o0"
    output.write_text("of another job\n")
    name, _ = cluster.start("if [ -e once ]; then echo second; exit; fi; echo first; : >once",
                            *options)
    cluster.run("qhold", name)
    cluster.run("qrerun", name)
    cluster.wait(name, state="H")
    cluster.restart()
    cluster.run("qrls", name)
    cluster.wait(name)
    assert output.read_text() == "first\nsecond\n"


def test_random_crashes_run_no_job_twice(cluster):
    chance = random.Random(5)
    names = []
    for _ in range(12):
        names += [cluster.qsub("-r", "n", script="echo $PBS_JOBID >>runs")
                  for _ in range(chance.randint(1, 4))]
        if chance.random() < 0.3:
            os.kill(cluster.mom(chance.choice(["east", "west"])), signal.SIGKILL)
        else:
            cluster.kill()
            cluster.up()
    cluster.wait()
    runs = [line.split(".")[0] for line in (cluster.home / "runs").read_text().split()]
    statuses = {name: job["exit_status"] for name, job in cluster.jobs().items()}
    assert len(runs) == len(set(runs)) and list(statuses) == names
    assert all(name in runs if status == "0" else status == "-4"
               for name, status in statuses.items())
    assert {cluster.history(name) for name in names} == {"QSE"}


def test_execute_is_fixed_when_a_system_is_made(live):
    assert "without --execute" in live().up("--execute", status=1).stderr


@needs_root
def test_an_ordinary_owner_alone_submits(run, env):
    with tempfile.TemporaryDirectory() as folder:
        for name in ["pbsgrid", "pbs_server", "pbs_mom", "qsub"]:
            shutil.copy(BIN / name, folder)
        os.chown(folder, GUEST, GUEST)
        place = {"cwd": folder, "env": {**env, "PATH": f"{folder}:/usr/bin:/bin",
                                        "HOME": "/no/such/home", "PBSGRID_DIR": f"{folder}/system",
                                        "PBSGRID_OWNER": str(GUEST)}}
        owner = {"user": GUEST, "group": GUEST, "extra_groups": [], **place}
        port = run("pbsgrid", "up", "--execute", "--port", "0", **owner).stdout.split(":")[-1][:-2]
        try:
            for route in [[], ["-q", f"@localhost:{port}"]]:
                refused = run("qsub", *route, input="true", status=177, **place)
                assert "owner alone" in refused.stderr
            name = run("qsub", "-o", "out", input="id -u", **owner).stdout.strip()
            run("pbsgrid", "wait", "--exit-status", name, **owner)
            assert Path(folder, "out").read_text() == f"{GUEST}\n"
            run("pbsgrid", "down", **owner)
            for more in [], ["--execute"]:
                assert "needs root" in run("pbsgrid", "up", "--shared", "--port", "0", *more,
                                           status=2, **owner).stderr
        finally:
            run("pbsgrid", "down", **owner)


# ---- The verbs for tests ----

def test_drills_on_real_jobs(cluster):
    name, first = cluster.start("", "-l", "nodes=1:east")
    cluster.run("pbsgrid", "requeue", name)
    second = cluster.started()
    node = cluster.job(name)["exec_host"].split("/")[0]
    cluster.run("pbsgrid", "set", "node", node, "down")
    third = cluster.started()
    assert not cluster.job(name)["exec_host"].startswith(f"{node}/")
    cluster.run("pbsgrid", "fail", "--status", "42", name)
    assert cluster.run("pbsgrid", "wait", "--exit-status", status=42).stdout == "0.pbsgrid 42\n"
    assert cluster.history(name) == "QSRSRSE" and not any(map(is_alive, [first, second, third]))


def test_drills_on_simulated_jobs(live):
    system = live.small()
    running, held = system.qsub("-r", "n"), system.qsub("-h")
    system.run("pbsgrid", "requeue", running)
    assert system.job(running)["start_count"] == "2"
    assert "is not running" in system.run("pbsgrid", "requeue", held, status=1).stderr
    system.run("pbsgrid", "fail", running, held)
    done = system.run("pbsgrid", "wait", "--exit-status", held, running, status=143)
    assert done.stdout == "1.pbsgrid 271\n0.pbsgrid 1\n"
    assert "has ended" in system.run("pbsgrid", "fail", running, status=1).stderr


@pytest.mark.parametrize("thing", [["site", "near"], ["link", "hub", "near"],
                                   ["storage", "far-disk"]])
def test_a_job_waits_for_what_is_down(live, thing):
    system = live.small()
    system.run("pbsgrid", "set", *thing, "offline" if thing[0] == "storage" else "down")
    name = system.qsub("-W", "stagein=a@far:/data/a")
    system.down()
    system.up()
    system.drain()
    assert system.states() in "QH"
    assert ("down" in system.run("pbsnodes", "-l").stdout) == (thing[0] == "site")
    system.run("pbsgrid", "set", *thing, "up")
    system.drain()
    assert system.job(name)["exit_status"] == "0"


def test_a_node_comes_back(live):
    system = live.small()
    node = system.run("pbsnodes", "-l", "all").stdout.split()[0]
    system.run("pbsgrid", "set", "node", node, "down")
    system.qsub("-l", "nodes=2")
    assert system.run("pbsnodes", "-l").stdout.split() == [node, "down"] and system.states() == "Q"
    system.run("pbsgrid", "set", "node", node, "up")
    assert system.run("pbsnodes", "-l").stdout == "" and system.states() == "R"


def test_wait_is_answered_by_what_others_do(live):
    system = live.small()
    name = system.qsub("-h", "-t", "1-2")
    waiters = [subprocess.Popen(["pbsgrid", "wait", *words], env=system.env)
               for words in (["--state", "r", name], [name], [])]
    assert "is up" in system.run("pbsgrid", "wait", "--timeout", "0.1", name, status=124).stderr
    assert [waiter.poll() for waiter in waiters] == [None] * 3
    system.run("qrls", name)
    assert [waiters[0].wait(120), waiters[1].poll(), waiters[2].poll()] == [0, None, None]
    system.drain()
    assert [waiter.wait(120) for waiter in waiters] == [0] * 3
    system.run("pbsgrid", "wait", "--state", "R", name)
    assert "has ended" in system.run("pbsgrid", "wait", "--state", "H", name, status=1).stderr


@pytest.mark.parametrize("words, status, message", [
    ("wait 9", 1, "there is no job 9"),
    ("wait --state Z 0", 2, "--state takes"),
    ("wait --state R", 2, "needs the id"),
    ("wait --timeout soon", 2, "--timeout takes"),
    ("fail", 2, "needs the id"),
    ("fail --status 0 0", 2, "--status takes"),
    ("set node nonesuch down", 1, "no node nonesuch"),
    ("set link near far down", 1, "no link between near and far"),
    ("set site near sideways", 2, "up, offline or down"),
])
def test_mistakes(live, words, status, message):
    assert message in live.small().run("pbsgrid", *words.split(), status=status).stderr


def test_a_mom_of_an_earlier_release_finishes_its_jobs_and_takes_no_more(cluster):
    line, go = cluster.gate()
    first = cluster.qsub("-l", "nodes=east01", script=line + "exit 3")
    cluster.wait(first, state="R")
    old = cluster.mom()
    (cluster.folder / "mom_priv/sites/east/protocol-2").unlink()
    cluster.restart()
    second = cluster.qsub("-l", "nodes=east02")
    cluster.wait(second, state="W")
    assert "earlier release" in cluster.job(second)["comment"]
    go()
    cluster.wait(first)
    wait_until(lambda: not is_alive(old))
    cluster.advance("2m")
    cluster.wait(second)
    assert [cluster.job(name)["exit_status"] for name in (first, second)] == ["3", "0"]
