"""A system whose folder is on a small file system of the test's own, which fills up."""
import errno
import itertools
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from executing import Cluster, is_alive
from live import wait_until
from namespaces import confined_system, require

pytest_plugins = ["live", "executing"]

FULL = re.compile("disk is full|No space left on device")
SYSTEM_ERROR = 15012 % 256


class Disk:
    """Holds the stopped system."""

    def __init__(self, system, place):
        system.run("mount", "-t", "tmpfs", "-o", "size=8m", "small", place)
        self.system = system
        # Where this process sees it.
        self.root = Path(f"/proc/{system.holder}/root{place}")
        system.folder = self.root / system.folder.name
        system.lock = system.folder / "server_priv" / "server.lock"

    def fill(self, spare=0):
        with (self.root / "filler").open("ab", buffering=0) as filler:
            with pytest.raises(OSError) as raised:
                while True:
                    filler.write(bytes(1 << 16))
            assert raised.value.errno == errno.ENOSPC
            filler.truncate(filler.tell() - spare)

    def clear(self):
        (self.root / "filler").unlink()

    def check_store(self, copy):
        """SQLite would resolve the path through /proc to a place outside the namespace."""
        self.system.down()
        for path in (self.system.folder / "server_priv").glob("server.db*"):
            (copy / path.name).write_bytes(path.read_bytes())
        with closing(sqlite3.connect(copy / "server.db")) as store:
            assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.fixture
def disk(run, env, home, tmp_path):
    place = tmp_path / "disk"
    place.mkdir()
    require(run, "--mount", "mount", "-t", "tmpfs", "small", place)
    with confined_system(run, env, place / "system", "--mount") as system:
        yield Disk(system, place)


def submit_until_refused(system):
    accepted = []
    while (done := system.run("qsub", input="true\n" * 2000, status=None)).returncode == 0:
        accepted.append(done.stdout.split(".")[0])
    assert (done.returncode, done.stdout) == (SYSTEM_ERROR, "") and FULL.search(done.stderr)
    return accepted


def histories(system):
    found = {}
    for _, letter, job, _ in system.log():
        found[job.split(".")[0]] = found.get(job.split(".")[0], "") + letter
    return found


@pytest.mark.parametrize("spare", [0, 20_000, 300_000])
def test_requests_are_refused_until_there_is_room(disk, live, tmp_path, spare):
    system = disk.system
    system.up("--clock", "manual", "--grid", live.grid)
    names = [system.qsub("-W", "stagein=in@far:/data/a") for _ in range(5)]
    disk.fill(spare)
    names += submit_until_refused(system)
    before = system.jobs()
    assert list(before) == names
    # The store's files may have room left for what is smaller.
    for serial in itertools.count():
        disk.fill()
        if system.qmgr(f"set server log_events = {serial}", status=None).returncode:
            break
    for words in [("qdel", names[0]), ("qmgr", "-c", "create queue new"),
                  ("pbsgrid", "clock", "drain")]:
        disk.fill()
        done = system.run(*words, status=None)
        assert done.returncode and FULL.search(done.stderr)
    assert system.jobs() == before
    disk.clear()
    names.append(system.qsub())
    system.drain()
    assert len(set(names)) == len(names) and histories(system) == dict.fromkeys(names, "QSE")
    disk.check_store(tmp_path)


@pytest.mark.parametrize("stop", ["kill", "down"])
def test_a_system_on_a_full_disk_can_be_stopped_and_read(disk, live, tmp_path, stop):
    system = disk.system
    system.up("--clock", "manual", "--grid", live.grid)
    names = [system.qsub()]
    disk.fill()
    names += submit_until_refused(system)
    before = system.jobs()
    getattr(system, stop)()
    wait_until(lambda: not system.is_locked())
    disk.fill()
    done = system.up(status=None)
    assert system.jobs() == before if done.returncode == 0 else FULL.search(done.stderr)
    disk.clear()
    system.up()
    assert system.jobs() == before
    system.drain()
    assert histories(system) == dict.fromkeys(names, "QSE")
    disk.check_store(tmp_path)


@pytest.mark.parametrize("spare", [0, 4096, 16384, 25_000])
def test_a_system_that_could_not_be_made_can_be_later(disk, spare):
    disk.fill(spare)
    assert FULL.search(disk.system.up(status=1).stderr)
    disk.clear()
    disk.system.up()
    assert disk.system.qsub() == "0"


def test_a_job_that_ends_meanwhile_is_collected_later(disk, home, tmp_path):
    cluster = Cluster(disk.system, tmp_path, home)
    cluster.up("--execute")
    pause, resume = cluster.gate()
    name = cluster.qsub(script=f"echo kept; echo $$ >pid; mv pid started; {pause}exit 7")
    pid = cluster.started()
    cluster.wait(name, state="R")
    cluster.qmgr("set queue batch started = false")
    disk.fill()
    submit_until_refused(cluster)
    disk.fill()
    resume()
    wait_until(lambda: not is_alive(pid) and (tmp_path / "STDIN.o0").exists())
    disk.clear()
    wait_until(lambda: "job_state = C" in cluster.run("qstat", "-f", name, status=None).stdout)
    assert (cluster.job(name)["exit_status"], cluster.history(name)) == ("7", "QSE")
    assert (tmp_path / "STDIN.o0").read_text() == "kept\n"


@pytest.mark.parametrize("text, options, status", [
    ("head -c 20000000 /dev/zero; true", [], "0"),
    ("while :; do head -c 20000000 /dev/zero; sleep 0.1; done", [], "-9"),
    ("head -c 20000000 /dev/zero; true", ["-o", "nowhere/out"], "0"),
    ("head -c 20000000 /dev/zero >$PBSGRID_DIR/../own; true", [], "0"),
])
def test_a_job_that_fills_the_disk_ends_and_the_next_runs(disk, home, tmp_path, text, options,
                                                          status):
    cluster = Cluster(disk.system, tmp_path, home)
    cluster.up("--execute")
    name = cluster.qsub(*options, script=text)
    wait_until(lambda: "job_state = C" in cluster.run("qstat", "-f", name, status=None).stdout)
    job = cluster.job(name)
    assert job["exit_status"] == status and FULL.search(job["comment"]) and "sched_hint" in job
    job, output, _ = cluster.finish("echo next")
    assert output == "next\n" and "sched_hint" not in job


def test_a_job_that_has_no_room_to_start_waits(disk, home, tmp_path):
    cluster = Cluster(disk.system, tmp_path, home)
    cluster.up("--execute", "--clock", "manual")
    name = cluster.qsub("-h", script="echo ran\n" + "#\n" * 200_000)
    disk.fill(150_000)
    cluster.run("qrls", name)
    cluster.wait(name, state="W")
    assert FULL.search(cluster.job(name)["comment"])
    disk.clear()
    cluster.advance("60")
    cluster.wait(name)
    assert (tmp_path / "STDIN.o0").read_text() == "ran\n"


def test_results_that_do_not_fit_do_not_look_complete(disk, tmp_path):
    (tmp_path / "jobs.csv").write_text(
        "id,submit,runtime\n" + "".join(f"{i},{i},1\n" for i in range(300)))
    out, outcomes = disk.root / "out", set()
    replay = "pbsgrid", "replay", "jobs.csv", "--out", tmp_path / "disk/out"
    for spare in range(0, 140_000, 8192):
        disk.fill(spare)
        done = disk.system.run(*replay, status=None)
        outcomes.add(done.returncode)
        assert (out / "summary.json").exists() == (done.returncode == 0)
        assert done.returncode == 0 or FULL.search(done.stderr), done.stderr
        disk.system.run("pbsgrid", "audit", tmp_path / "disk/out", status=done.returncode)
        disk.clear()
        disk.system.run(*replay)
        shutil.rmtree(out)
    assert outcomes == {0, 1}
