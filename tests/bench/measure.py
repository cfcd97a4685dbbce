"""What the benchmark's cases share: running a command, and printing a row."""
import os
import platform
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("PBSGRID_BIN", ROOT / "build" / "bin"))
SHARED = Path(os.environ.get("PBSGRID_SHARED", ROOT.parent / "shared"))


@dataclass
class Cost:
    cpu: float
    wall: float
    megabytes: float


def once(*words):
    """GNU time reads the peak memory, for a child of Python would report Python's own."""
    began = time.perf_counter()
    child = subprocess.Popen(["time", "-f", "%M", *map(str, words)], stdout=subprocess.DEVNULL,
                             stderr=subprocess.PIPE, text=True)
    said = child.stderr.read()
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        raise SystemExit(f"failed: {' '.join(map(str, words))}\n{said}")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - began,
                int(said.split()[-1]) / 1024)


def best(*words, seconds=2.0):
    """The cheapest of as many runs as fit in so many seconds; noise only ever adds."""
    costs = [once(*words)]
    while sum(cost.wall for cost in costs) < seconds:
        costs.append(once(*words))
    return min(costs, key=lambda cost: cost.cpu)


def variants(arguments_by_suffix):
    """Makes of one function a case for each suffix."""
    def mark(case):
        case.variants = arguments_by_suffix
        return case
    return mark


running = ""


def begin_case(name):
    global running
    running = name


def print_cells(*cells):
    print(f"| `{running}` |", " | ".join(cells), "|", flush=True)


def heading():
    """The output is Markdown, to be pasted into docs/reference/performance.md."""
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{processor[1] if processor else platform.machine()}, "
          f"{len(os.sched_getaffinity(0))} cores, load average {os.getloadavg()[0]:.1f} "
          "at the start.\n")
    print("| Case | What | Time | Memory | Measured | Target | |")
    print("| --- | --- | ---: | ---: | ---: | ---: | --- |")


def figure(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def row(case, seconds, megabytes, measured, target, unit, most_megabytes=None, at_least=False):
    """Without a target the row only records its figure."""
    cells = (case, f"{figure(seconds)} s", "" if megabytes is None else f"{megabytes:.0f} MB",
             f"{figure(measured)} {unit}")
    if target is None:
        print_cells(*cells, "", "")
        return
    met = measured >= target if at_least else measured <= target
    met = met and (most_megabytes is None or megabytes <= most_megabytes)
    print_cells(*cells,
                f"{figure(target)} {unit}" + (f", {most_megabytes} MB" if most_megabytes else ""),
                "met" if met else "missed")
