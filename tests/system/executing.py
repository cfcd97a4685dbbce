"""Systems that really run jobs. A test file gets the fixtures with
`pytest_plugins = ["live", "executing"]`."""
import os
from pathlib import Path

import pytest
from live import wait_until

GRID = """<grid name="pair">
  <site name="east"><nodes count="2" cores="2"/><storage name="east-disk"/></site>
  <site name="west"><nodes count="1" cores="2"/><storage name="west-disk"/></site>
  <site name="far"><storage name="far-disk"/></site>
  <link from="east" to="west" rate="1mb/s"/>
  <link from="east" to="far" rate="1mb/s"/>
</grid>
"""
# It leaves its process id in ~/started once all before it is done, and then stays.
STAY = "echo $$ >pid.$$; mv pid.$$ started; exec sleep 1000\n"


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o700)
    return path


class Cluster:
    """A system with --execute, whose jobs have a home folder of their own."""

    def __init__(self, system, work, home):
        self.system, self.work, self.home = system, work, home

    def __getattr__(self, name):
        return getattr(self.system, name)

    def wait(self, *jobs, state="C"):
        self.run("pbsgrid", "wait", "--timeout", "120", "--state", state, *jobs)

    def finish(self, text, *options):
        """Runs a script to its end, and gives the job's attributes, output and error."""
        name = self.qsub(*options, script=text)
        self.wait(name)
        files = [self.work / f"STDIN.{letter}{name}" for letter in "oe"]
        return self.job(name), *(path.read_text() if path.exists() else None for path in files)

    def start(self, text="", *options):
        """Runs text and then STAY. Gives the job's name and the script's process id."""
        return self.qsub(*options, script=f"{text}\n{STAY}"), self.started()

    def started(self):
        mark = self.home / "started"
        wait_until(mark.exists)
        pid = int(mark.read_text())
        mark.unlink()
        return pid

    def gate(self):
        """A line of script that waits until the function that comes with it is called."""
        fifo = self.home / "gate"
        os.mkfifo(fifo)
        return "read -r line <gate\n", lambda: fifo.write_text("go\n")

    def mom(self, site="east"):
        lock = self.folder / "mom_priv" / "sites" / site / "mom.lock"
        wait_until(lambda: lock.exists() and lock.read_text() and is_alive(int(lock.read_text())))
        return int(lock.read_text())

    def records(self, name):
        """The job's accounting records, as (type, text)."""
        logs = sorted((self.folder / "server_priv" / "accounting").iterdir())
        rows = [line.split(";") for log in logs for line in log.read_text().splitlines()]
        assert {len(row) for row in rows} == {4}
        return [(row[1], row[3]) for row in rows if row[2].split(".")[0] == name]

    def history(self, name):
        return "".join(kind for kind, _ in self.records(name))


@pytest.fixture
def home(env, tmp_path):
    """Also keeps the tester's own profile out of the jobs."""
    folder = tmp_path / "home"
    folder.mkdir()
    env["HOME"] = str(folder)
    return folder


@pytest.fixture
def cluster(home, live, tmp_path):
    grid = tmp_path / "pair.xml"
    grid.write_text(GRID)
    return Cluster(live("--execute", "--grid", grid), tmp_path, home)
