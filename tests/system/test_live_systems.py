"""Starting, stopping and losing live systems."""
import os
import resource
import shutil
import signal
import sqlite3
import stat
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from conftest import BIN
from executing import is_alive
from live import epoch, wait_until

pytest_plugins = ["live", "executing"]

DATES = "ctime", "qtime", "etime", "mtime", "start_time", "comp_time"


def history(system, interrupt):
    """Runs one workload, and gives all that it shows with times counted from its start."""
    origin = system.status()["clock"]["time"]
    system.qsub("-l", "walltime=100", "-W", "stagein=a@far:/data/a", "-W", "stageout=o@far:/out")
    system.qsub("-l", "nodes=2:ppn=2,walltime=80,runtime=70")
    system.qsub("-l", "nodes=2:ppn=2,walltime=60,deadline=900", "-W", "stagein=b@far:/data/b")
    system.qsub("-t", "1-4%2", "-l", "walltime=90")
    system.qsub("-l", "walltime=10", "-W", "depend=afterok:0:3[]")
    seen = []
    for _ in range(8):
        system.advance(45)
        interrupt(system)
        seen.append(system.states())
    system.drain()
    jobs = system.jobs()
    for job in jobs.values():
        job.update({name: epoch(job[name]) - origin for name in DATES})
    moved = [(t["job"], t["bytes"], round(t["start"] - origin, 3), round(t["end"] - origin, 3))
             for t in system.status()["transfers"]]
    return seen, jobs, moved


@pytest.mark.parametrize("stop", ["down", "kill"])
def test_a_restart_changes_nothing(live, stop):
    def restart(system):
        getattr(system, stop)()
        system.up()

    seen, jobs, moved = expected = history(live.small(), lambda system: None)
    assert seen[0][:3] == "QRQ"  # in a transfer, a run and a booking
    assert "E" in "".join(seen) and len(moved) == 3
    assert {job["exit_status"] for job in jobs.values()} == {"0"}
    assert history(live.small(), restart) == expected


def test_up_and_down_are_harmless_when_repeated(live):
    system = live.stopped()
    system.down()
    assert "is down" in system.run("pbsgrid", "status", status=1).stderr
    assert '"up": false' in system.run("pbsgrid", "status", "--json", status=1).stdout
    system.run("pbsgrid", "clock", "drain", status=1)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: system.up(), range(4)))
    pid = system.pid
    system.up()
    assert system.pid == pid == system.status()["pid"] and system.is_locked()
    assert (system.folder / "server_name").read_text() == "pbsgrid\n"
    for folder in system.folder, system.folder / "server_priv":
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    system.down()
    assert not system.is_locked()
    assert "Connection refused" in system.run("qstat", status=111).stderr


@pytest.mark.parametrize("running", [True, False])
def test_only_the_clock_may_change(live, running, tmp_path):
    system = live.small("--name", "alpha", "--discipline", "fcfs")
    system.advance("1000d")
    time = system.status()["clock"]["time"]
    other = tmp_path / "other.xml"
    other.write_text(live.grid.read_text().replace('cores="2"', 'cores="3"'))
    if not running:
        system.down()
    for options, reason in ((["--name", "beta"], "--name alpha"), (["--lenient"], "--strict"),
                            (["--discipline", "easy"], "--discipline fcfs"),
                            (["--grid", other], "another grid")):
        assert reason in system.up(*options, "--clock", "5", status=1).stderr
    system.up("--grid", live.grid, "--model", "I")
    assert system.status()["clock"] == {"mode": "manual", "time": time}
    live.grid.unlink()
    system.up("--clock", "real")
    status = system.status()
    assert (status["name"], status["options"]["discipline"]) == ("alpha", "fcfs")
    assert status["clock"]["mode"] == "real" and status["clock"]["time"] >= time


@pytest.mark.parametrize("options, status, reason", [
    (["--port", "65536"], 2, "--port takes"),
    (["--clock", "fast"], 2, "--clock takes"),
    (["--name", "a..b"], 2, "--name takes"),
    (["--name", "a.b."], 2, "--name takes"),
    (["--name", "a@b"], 2, "--name takes"),
    (["--strict", "--lenient"], 2, "exclude each other"),
    (["--discipline", "none"], 2, "easy"),
    (["stray"], 2, "stray"),
    (["--grid", "missing.xml"], 1, "missing.xml"),
    (["--dir", "small.xml/under"], 1, "Not a directory"),
])
def test_start_up_errors_reach_the_user(live, options, status, reason):
    system = live.stopped()
    assert reason in system.up(*options, status=status).stderr
    assert not system.folder.exists()


def test_the_folder_is_complete_when_up_returns(live):
    folder = live.small("--execute").folder
    for name in "mom_priv", "mom_priv/sites/near", "undelivered", "server_priv/accounting":
        assert stat.S_IMODE((folder / name).stat().st_mode) == 0o700
    assert list(folder.glob("server_logs/2*"))


def test_a_restart_forgets_the_earlier_ways_in(live):
    system = live.small("--port", "0", "--shared", "--tls", "127.0.0.1:0")
    for options in ["--port", "0"], []:
        system.kill()
        system.up(*options)
        status = system.status()
        assert [bool(status[key]) for key in ("port", "shared", "tls")] == [
            bool(options), False, False]


@pytest.mark.parametrize("how", ["removed", "emptied", "moved"])
def test_a_server_ends_with_its_folder_and_spares_the_next(live, how):
    system = live.small()
    system.qsub("-N", "old")
    pid = system.pid
    system.run("sh", "-c", {"removed": 'rm -r "$0"', "emptied": 'rm -r "$0"/*',
                            "moved": 'mv "$0" moved'}[how], system.folder)
    system.up("--clock", "manual")
    system.qsub("-N", "new")
    wait_until(lambda: not is_alive(pid))
    assert system.job("0")["Job_Name"] == "new"
    system.restart()
    assert system.job("0")["Job_Name"] == "new"


def test_jobs_end_with_their_folder_and_spare_the_next(cluster):
    _, old = cluster.start("echo old", "-N", "old", "-l", "nodes=1:east")
    daemons = [cluster.pid, cluster.mom(), int(Path(f"/proc/{old}/stat").read_text().split()[3])]
    # They must not notice the removal until the next system is there.
    for pid in daemons:
        os.kill(pid, signal.SIGSTOP)
    try:
        shutil.rmtree(cluster.folder)
        cluster.up("--execute", "--grid", "pair.xml")
    finally:
        for pid in daemons:
            os.kill(pid, signal.SIGCONT)
    pause, proceed = cluster.gate()
    cluster.qsub("-N", "new", "-l", "nodes=1:east", script=f"echo new; {pause}")
    wait_until(lambda: not any(map(is_alive, [old, *daemons])))
    proceed()
    cluster.wait()
    assert (cluster.work / "new.o0").read_text() == "new\n"
    assert not (cluster.work / "old.o0").exists()


def test_the_server_keeps_no_descriptor_of_its_caller(live):
    reader, writer = os.pipe()
    live.stopped().up(pass_fds=[writer])
    os.close(writer)
    os.set_blocking(reader, False)
    assert os.read(reader, 1) == b""
    os.close(reader)


def test_two_systems_side_by_side(live):
    first, second = live("--name", "one"), live.small("--name", "two")
    assert first.run("qsub", input="true\n").stdout == "0.one\n"
    assert second.run("qsub", input="true\n").stdout == "0.two\n"
    first.drain()
    assert (first.states(), second.states()) == ("C", "R")
    second.run("pbsgrid", "down", "--dir", first.folder)
    assert not first.is_locked() and second.states() == "R"


@pytest.mark.parametrize("name", ["a $folder: with, spaces?", "/".join(["x" * 200] * 6)],
                         ids=["spaces", "long"])
def test_awkward_folders(live, name):
    system = live.small(name=name)
    system.qsub()
    system.kill()
    system.up()
    assert system.states() == "R"


@pytest.mark.parametrize("damage, reason", [
    ("PRAGMA user_version = 999", "newer"),
    ("PRAGMA user_version = -1", "has format -1"),
    ("UPDATE server SET value = '{' WHERE kind = 'job'", "damaged"),
    ("DELETE FROM server WHERE kind = 'attributes'", "damaged"),
])
def test_a_store_that_cannot_be_read_is_left_alone(live, damage, reason):
    system = live.small()
    system.qsub()
    system.down()
    path = system.folder / "server_priv" / "server.db"
    with closing(sqlite3.connect(path)) as store, store:
        store.execute(damage)
    before = path.read_bytes()
    assert reason in system.up(status=1).stderr
    assert path.read_bytes() == before


def test_the_log_of_a_newer_server_that_crashed_is_left_alone(live):
    system = live.small()
    system.down()
    path = system.folder / "server_priv" / "server.db"
    with closing(sqlite3.connect(path)) as store:
        store.execute("PRAGMA user_version = 999")
        files = {name: name.read_bytes() for name in (path, path.with_suffix(".db-wal"))}
    for name, content in files.items():
        name.write_bytes(content)
    assert "newer" in system.up(status=1).stderr
    assert {name: name.read_bytes() for name in files} == files


def test_a_failed_commit_is_refused_and_undone(live):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    system = live.stopped()
    system.up("--clock", "manual", "--grid", live.grid, preexec_fn=limit_files)
    system.qsub("-l", "nodes=1:ppn=2")
    before = system.jobs(), system.status()
    done = system.run("qsub", input="true\n" * 400000, status=15012 % 256)
    assert done.stdout == "" and "File too large" in done.stderr
    assert (system.jobs(), system.status()) == before
    assert system.qsub("-l", "nodes=1:ppn=2") == "2"
    system.kill()
    system.up()
    assert list(system.jobs()) == ["0", "2"] and system.states() == "RR"


def test_an_ordinary_user(run):
    """As root it takes an id that has no account."""
    uid = 54321 if os.geteuid() == 0 else os.geteuid()
    identity = {"user": uid, "group": uid, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        for program in "pbsgrid", "pbs_server", "qsub", "qstat":
            shutil.copy(BIN / program, home)
        os.chown(home, uid, -1)
        script = "echo true | qsub && pbsgrid clock drain && qstat -f && id -un"
        done = run(home / "pbsgrid", "with", "sh", "-c", f"{script} 2>/dev/null; true", cwd=home,
                   env={"PATH": "/usr/bin:/bin", "TMPDIR": name}, **identity)
    assert "job_state = C" in done.stdout
    assert f"euser = {done.stdout.split()[-1]}\n" in done.stdout


@pytest.fixture
def private(env, tmp_path):
    """The folder in which "with" makes its own."""
    folder = tmp_path / "tmp"
    folder.mkdir()
    env["TMPDIR"] = str(folder)
    return folder


@pytest.mark.parametrize("words, status", [
    (["--", "true"], 0),
    (["sh", "-c", "exit 7"], 7),
    (["--", "sh", "-c", "kill -9 $$"], 137),
    (["--", "sh", "-c", "pbsgrid down && pbsgrid up && qstat"], 0),
    (["--name", "x", "test", "--", "=", "--"], 0),
    (["--", "no-such-command"], 127),
    (["--", "/"], 126),
    (["--grid", "missing.xml", "--", "true"], 1),
    (["--dir", "x", "--", "true"], 2),
    (["--keep", "/dev/null/x", "--", "true"], 1),
    (["--keep=", "--", "true"], 2),
    (["--", "sh", "-c", 'rm -r "$PBSGRID_DIR"'], 0),
    (["--"], 2),
])
def test_with_returns_the_status_and_cleans_up(run, private, words, status):
    run("pbsgrid", "with", *words, status=status)
    assert list(private.iterdir()) == []


@pytest.mark.parametrize("sent, status", [(signal.SIGINT, 130), (signal.SIGTERM, 143),
                                          (signal.SIGKILL, -9)])
def test_nothing_outlives_with(env, private, sent, status):
    command = ["pbsgrid", "with", "sh", "-c",
               'cat "$PBSGRID_DIR/server_priv/server.lock"; exec sleep 600']
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, start_new_session=True,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as child:
        server = Path("/proc", str(int(child.stdout.readline())))
        was_running = server.exists()
        child.send_signal(sent)
        child.communicate(timeout=120)
    assert was_running and child.returncode == status
    wait_until(lambda: not server.exists())
    assert list(private.iterdir()) == []
