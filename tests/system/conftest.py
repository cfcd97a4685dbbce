"""What every system test uses: the built commands, and the outside data."""
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("PBSGRID_BIN", ROOT / "build" / "bin"))
SHARED = Path(os.environ.get("PBSGRID_SHARED", ROOT.parent / "shared"))


def built_with(variable):
    found = re.search(rf"^{variable} =(.*)$", (BIN.parent / "Makefile").read_text(), re.M)
    return shlex.split(found[1])


def lacking(what):
    """Skips the test by name, and in CI fails it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@pytest.fixture
def shared():
    """Gives the path of some outside data. Without it a test skips, and in CI fails."""
    def find(name):
        path = SHARED / name
        if not path.exists():
            lacking(f"shared/{name}")
        return path
    return find


@pytest.fixture
def env(tmp_path):
    """An environment that has the commands, and can reach no system but the test's own."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith("PBS")}
    clean.update(PATH=f"{BIN}:{os.environ['PATH']}", XDG_STATE_HOME=str(tmp_path / "state"),
                 TZ="UTC")
    return clean


@pytest.fixture
def run(env, tmp_path):
    """Runs a command in the test's folder and checks its exit status (None: any)."""
    def run_command(*words, status=0, **options):
        options = {"env": env, "cwd": tmp_path, "text": True, "timeout": 600, **options}
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run([str(word) for word in words], capture_output=True, **options)
        # A sanitizer's exit status could pass for an expected failure.
        assert "Sanitizer" not in str(done.stderr), done.stderr
        assert status is None or done.returncode == status, f"{done.stdout}\n{done.stderr}"
        return done
    return run_command
