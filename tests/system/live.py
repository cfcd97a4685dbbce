"""Live systems for tests. A test file gets the fixture with `pytest_plugins = ["live"]`."""
import calendar
import fcntl
import json
import os
import signal
import socket
import time

import pytest

# A 100 MiB file takes 100 s to reach "near", which has four cores.
GRID = """<grid name="small">
  <site name="near"><nodes count="2" cores="2"/><storage name="near-disk"/></site>
  <site name="far"><storage name="far-disk"/></site>
  <router name="hub"/>
  <link from="near" to="hub" rate="1mb/s"/>
  <link from="hub" to="far" rate="1mb/s"/>
  <file name="/data/a" size="100mb" at="far-disk"/>
  <file name="/data/b" size="100mb" at="far-disk"/>
</grid>
"""
FOLLOW_FROM_SITE = ("site exec_host etime start_time mtime comp_time total_runtime "
                    "resources_used.cput resources_used.walltime").split()


def wait_until(condition):
    """For what no command can wait for. The limit is only there to end a hang."""
    limit = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < limit, "it never happened"
        time.sleep(0.01)


def parse_jobs(text):
    """The output of qstat -f, as {id without the server: {attribute: value}}."""
    jobs = {}
    for line in text.replace("\n\t", "").splitlines():
        if line.startswith("Job Id: "):
            job = jobs[line.split()[2].split(".")[0]] = {}
        elif " = " in line:
            name, value = line.lstrip().split(" = ", 1)
            job[name] = value
    return jobs


def epoch(date):
    """A date of qstat -f, which tests run in UTC."""
    return calendar.timegm(time.strptime(date))


class System:
    """One system's folder, and the commands pointed at it."""

    def __init__(self, run, env, folder):
        self.folder = folder
        self.env = {**env, "PBSGRID_DIR": str(folder)}
        self.lock = folder / "server_priv" / "server.lock"
        self._run = run

    def run(self, *words, **options):
        return self._run(*words, **{"env": self.env, **options})

    def up(self, *options, **more):
        return self.run("pbsgrid", "up", *options, **more)

    def down(self):
        self.run("pbsgrid", "down")

    @property
    def pid(self):
        return int(self.lock.read_text())

    def is_locked(self):
        with self.lock.open() as lock:
            try:
                fcntl.lockf(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except OSError:
                return True
        return False

    def kill(self):
        assert self.is_locked()
        os.kill(self.pid, signal.SIGKILL)

    def qsub(self, *options, script="true\n"):
        """Returns the id without the server's name."""
        done = self.run("qsub", *options, input=script)
        assert done.stderr == ""
        return done.stdout.split(".")[0]

    def qmgr(self, *statements, **options):
        return self.run("qmgr", input="\n".join(statements) + "\n", **options)

    def restart(self):
        """After a crash."""
        self.kill()
        self.up()

    def log(self, folder="server_priv/accounting"):
        """The fields of each line of the daily logs."""
        return [line.split(";") for path in sorted((self.folder / folder).glob("[0-9]*"))
                for line in path.read_text(errors="replace").splitlines()]

    def advance(self, interval):
        self.run("pbsgrid", "clock", "advance", interval)

    def drain(self):
        self.run("pbsgrid", "clock", "drain")

    def status(self):
        return json.loads(self.run("pbsgrid", "status", "--json").stdout)

    def jobs(self, *operands):
        """Every job, with the members of arrays."""
        return parse_jobs(self.run("qstat", "-f", "-t", *operands).stdout)

    def job(self, name):
        return self.jobs(name)[name]

    def assert_shows(self, path, *options, placed_anew=()):
        """The jobs are those of a saved qstat -f -t, and have all that it shows, but for what
        follows from the site of those that are placed anew."""
        jobs, expected = self.jobs(*options), parse_jobs(path.read_text())
        assert list(jobs) == list(expected)
        for job, attributes in expected.items():
            for key in FOLLOW_FROM_SITE if job in placed_anew else ():
                del attributes[key]
            assert {key: jobs[job].get(key) for key in attributes} == attributes

    def states(self):
        return "".join(job["job_state"] for job in self.jobs().values())

    def connect(self):
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(120)
        folder = os.open(self.folder, os.O_PATH)
        try:
            connection.connect(f"/proc/self/fd/{folder}/server_priv/socket")
        finally:
            os.close(folder)
        return connection


class Systems:
    """Makes systems in the test's folder."""

    def __init__(self, run, env, folder):
        self.made = []
        self.grid = folder / "small.xml"
        self.grid.write_text(GRID)
        self._make = lambda name: System(run, env, folder / name)

    def stopped(self, name=None):
        self.made.append(self._make(name or f"system{len(self.made)}"))
        return self.made[-1]

    def __call__(self, *options, clock="manual", name=None):
        """A running system on the built-in grid, unless the options name another."""
        system = self.stopped(name)
        system.up("--clock", clock, *options)
        return system

    def small(self, *options, **more):
        """A running system on GRID."""
        return self("--grid", self.grid, *options, **more)


@pytest.fixture
def live(run, env, tmp_path):
    """Starts systems, stops them whatever happens, and fails if a server complained."""
    systems = Systems(run, env, tmp_path)
    yield systems
    stops = [system.run("pbsgrid", "down", status=None) for system in systems.made]
    assert [done.stderr for done in stops if done.returncode] == []
    for system in systems.made:
        messages = system.folder / "server_logs" / "messages"
        assert not messages.exists() or messages.read_text() == ""
