"""A pytest plug-in whose fixture `pbs` gives a test a private PBS that really runs jobs.

Put this file beside the tests, and `pytest_plugins = ["pytest_pbsgrid"]` in the top conftest.py.
"""
from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

DEFAULT_OPTIONS = "--execute --no-profile --nodes 2x4"
# It keeps "pbsgrid with" going until its input closes, which even a killed pytest brings about.
KEEPER = "import json, os, sys; print(json.dumps(dict(os.environ)), flush=True); sys.stdin.read()"


@dataclass(frozen=True)
class System:
    """A running system. While the test lasts, `os.environ` leads to it and to its commands."""

    folder: Path
    """The system's own, with its logs."""
    home: Path
    """The HOME of its jobs."""

    def run(self, *words: str | os.PathLike[str], stdin: str = "") -> str:
        """Runs a command, fails the test unless it succeeds, and returns its output."""
        done = subprocess.run(words, input=stdin, capture_output=True, text=True)
        if done.returncode != 0:
            pytest.fail(f"{shlex.join(map(str, words))}: status {done.returncode}\n{done.stderr}")
        return done.stdout

    def qsub(self, script: str, *options: str) -> str:
        """Submits the text of a script, and returns the job's id."""
        return self.run("qsub", *options, stdin=script).strip()

    def wait(self, *jobs: str, timeout: float = 60) -> dict[str, int]:
        """Waits for those jobs, or for all, and returns the exit status of each job or member."""
        words = ["pbsgrid", "wait", "--timeout", str(timeout), *jobs]
        self.run(*words)
        done = subprocess.run([*words, "--exit-status"], stdout=subprocess.PIPE, text=True)
        return {job: int(status) for job, status in map(str.split, done.stdout.splitlines())}

    def job(self, job: str) -> dict[str, object]:
        """A job's attributes, as in PBS Pro's JSON."""
        document = json.loads(self.run("qstat", "-x", "-f", "-F", "json", job))
        jobs: dict[str, dict[str, object]] = document["Jobs"]
        return next(iter(jobs.values()))

    def disrupt(self, *words: str) -> None:
        """Makes requests fail or hang, as in `disrupt("submit", "--times", "2")`."""
        self.run("pbsgrid", "disrupt", *words)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("pbsgrid_options", "options of pbsgrid with", default=DEFAULT_OPTIONS)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "pbsgrid(*options): further options of pbsgrid with")


def system_options(request: pytest.FixtureRequest) -> list[str]:
    """Of an option that is given twice the later counts, so the nearest marker comes last."""
    marks = reversed(list(request.node.iter_markers("pbsgrid")))
    marked = [str(word) for mark in marks for word in mark.args]
    options = shlex.split(request.config.getini("pbsgrid_options"))
    if "--nodes" in options and any(word.split("=")[0] in ("--grid", "--empty") for word in marked):
        place = options.index("--nodes")
        del options[place:place + 2]
    return options + marked


@pytest.fixture
def pbs(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory,
        monkeypatch: pytest.MonkeyPatch) -> Iterator[System]:
    """A private PBS, which is removed with all its jobs when the test ends."""
    if not shutil.which("pbsgrid"):
        pytest.fail("pbsgrid is not on PATH", pytrace=False)
    home = tmp_path_factory.mktemp("pbs-home")
    words = ["pbsgrid", "with", *system_options(request), "--", sys.executable, "-c", KEEPER]
    with subprocess.Popen(words, env={**os.environ, "HOME": str(home)}, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as keeper:
        line = keeper.stdout.readline() if keeper.stdout else ""
        if not line:
            pytest.fail(f"pbsgrid with: status {keeper.wait()}; see its stderr", pytrace=False)
        variables: dict[str, str] = json.loads(line)
        for name, value in variables.items():
            if name != "HOME" and os.environ.get(name) != value:
                monkeypatch.setenv(name, value)
        for name in os.environ.keys() - variables.keys():
            monkeypatch.delenv(name)
        yield System(Path(variables["PBSGRID_DIR"]), home)
