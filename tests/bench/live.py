"""Live systems, with the store on the working folder's disk. Times are elapsed times."""
import contextlib
import functools
import http.client
import json
import os
import signal
import statistics
import subprocess
import tempfile
import time
import urllib.parse
from pathlib import Path

from measure import BIN, ROOT, row

PBSGRID = BIN / "pbsgrid"
QUEUED = 100000


def elapsed(*words, env):
    """Spawned directly, for subprocess would add more than the commands take."""
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    words = list(map(str, words))
    began = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(words[0], words, env, file_actions=quiet), 0)
    if status != 0:
        raise SystemExit(f"failed: {' '.join(words)}")
    return time.perf_counter() - began


def medians(count, *actions):
    """The actions take turns, so that all meet the same noise."""
    rounds = [[action() for action in actions] for _ in range(count)]
    return [statistics.median(times) for times in zip(*rounds)]


class System:
    def __init__(self, folder):
        self.folder = folder
        self.script = folder / "job.sh"
        self.script.write_text("true\n")
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder),
                    "PBSGRID_DIR": str(folder / "system")}

    def time(self, command, *words):
        return elapsed(BIN / command, *words, env=self.env)

    def qsub(self, *options):
        return self.time("qsub", *options, self.script)

    def status(self):
        return json.loads(subprocess.check_output([PBSGRID, "status", "--json"], env=self.env))

    def megabytes(self):
        status = Path(f"/proc/{self.status()['pid']}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    def time_views(self, *searches):
        """Of the live page, with each search among the jobs."""
        def view(search):
            began = time.perf_counter()
            server.request("POST", f"/api/view?{address.query}", json.dumps({"jobs": search}))
            if "error" in json.load(server.getresponse()):
                raise SystemExit("failed: the live page's view")
            return time.perf_counter() - began

        with subprocess.Popen([PBSGRID, "web"], env=self.env, stdout=subprocess.PIPE) as web:
            try:
                address = urllib.parse.urlsplit(web.stdout.readline().decode().strip())
                server = http.client.HTTPConnection(address.netloc)
                return medians(9, *(functools.partial(view, search) for search in searches))
            finally:
                web.terminate()

    def fill(self, count):
        return elapsed(submitter(self.folder.parent), 8, count, self.script, env=self.env)


@contextlib.contextmanager
def system_in(work, *options):
    with tempfile.TemporaryDirectory(dir=work) as folder:
        system = System(Path(folder))
        system.time("pbsgrid", "up", *options)
        try:
            yield system
        finally:
            system.time("pbsgrid", "down")


@functools.cache
def submitter(work):
    flags = subprocess.check_output([BIN / "pbs-config", "--cflags", "--libs"], text=True).split()
    subprocess.run(["cc", "-O2", "-pthread", Path(__file__).with_name("submitter.c"), "-o",
                    work / "submitter", *flags], check=True)
    return work / "submitter"


def private(work):
    system = System(work)
    [seconds] = medians(21, lambda: system.time("pbsgrid", "with", "--", "true"))
    row("pbsgrid with -- true", seconds, None, seconds, 0.1, "s")


def qsub(work):
    """The write is the cheapest durable one: a block in place, so that no metadata changes."""
    with system_in(work) as system, open(work / "block", "wb", buffering=0) as block:
        def write():
            began = time.perf_counter()
            os.pwrite(block.fileno(), os.urandom(4096), 0)
            os.fdatasync(block)
            return time.perf_counter() - began

        seconds, start, sync = medians(1000, system.qsub,
                                       lambda: elapsed("/bin/true", env=system.env), write)
    row(f"qsub, over true and a write ({start * 1e3:.2f} + {sync * 1e3:.2f} ms)", seconds, None,
        (seconds - start - sync) * 1e3, 1, "ms")


def library(work):
    with system_in(work) as system:
        seconds = system.fill(20000)
        row("20,000 jobs from 8 connections", seconds, system.megabytes(), 20000 / seconds, 6000,
            "/s", at_least=True)


def listing(work):
    with system_in(work) as system:
        system.fill(5000)
        [seconds] = medians(11, lambda: system.time("qstat", "-f", "-F", "json"))
    row("qstat -f -F json, 5,000 jobs", seconds, None, seconds, 0.113, "s")


def execute(work):
    with system_in(work, "--execute") as system:
        [seconds] = medians(51, lambda: system.qsub("-o", system.folder, "-e", system.folder)
                            + system.time("pbsgrid", "wait"))
    row("qsub to state C, with --execute", seconds, None, seconds, 0.03, "s")


def beside_empty(case, action, empty, full):
    base, seconds = medians(200, lambda: action(empty), lambda: action(full))
    row(f"{QUEUED:,} queued: {case} (from {base * 1e3:.2f} ms)", seconds, None, seconds / base, 2,
        "times")


def list_and_restart(case, system):
    [seconds] = medians(3, lambda: system.time("qstat"))
    row(f"{case}: qstat", seconds, system.megabytes(), seconds, 1, "s", 300)
    os.kill(system.status()["pid"], signal.SIGKILL)
    seconds = system.time("pbsgrid", "up")
    row(f"{case}: restart after kill -9", seconds, system.megabytes(), seconds, 3, "s", 300)


def queued(work):
    grid = "--grid", ROOT / "etc" / "tutorial" / "campus.xml"
    with system_in(work, *grid) as empty, system_in(work, *grid) as full:
        full.fill(QUEUED + 8 + sum(site["cores"] for site in full.status()["sites"]))
        empty.qsub()
        beside_empty("qstat ID", lambda system: system.time("qstat", 0), empty, full)
        beside_empty("qsub", System.qsub, empty, full)
        for name, seconds in zip(("a look", "a search"), full.time_views("", "77777")):
            row(f"{QUEUED:,} queued: {name} of the live page", seconds, None, seconds, 0.1, "s")
        list_and_restart(f"{QUEUED:,} queued", full)


def builtin(work):
    """About half of the jobs run."""
    with system_in(work) as system:
        system.fill(QUEUED)
        list_and_restart(f"{QUEUED:,} on the built-in grid", system)


CASES = [private, qsub, library, listing, execute, queued, builtin]
