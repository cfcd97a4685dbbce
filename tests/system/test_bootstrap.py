"""What ./bootstrap does about missing packages, on a PATH that has only stand-ins."""
import os
import re
import shutil

import pytest

from conftest import ROOT


@pytest.fixture
def bootstrap(run, tmp_path):
    """Runs a copy of the script as some user, with commands that only log how they were called."""
    def run_bootstrap(*words, user=0, commands=(), status, bodies=None):
        tools = tmp_path / "tools"
        tools.mkdir()
        for name in ("dirname", "cat", "env", "grep", "sed"):
            (tools / name).symlink_to(shutil.which(name))
        scripts = {name: f'echo "{name} $*" >>"{tmp_path}/calls"' for name in commands}
        for name, body in {**scripts, **(bodies or {}), "id": f"echo {user}"}.items():
            (tools / name).write_text(f"#!/bin/sh\n{body}\n")
            (tools / name).chmod(0o755)
        (tmp_path / "calls").touch()
        shutil.copy(ROOT / "configure.ac", tmp_path)
        script = shutil.copy(ROOT / "bootstrap", tmp_path)
        done = run(script, *words, env={"PATH": str(tools)}, status=status)
        return done.stderr, (tmp_path / "calls").read_text().splitlines()
    return run_bootstrap


def test_elsewhere_it_names_the_packages(bootstrap):
    message, _ = bootstrap("build", commands=["make"], status=1)
    assert "equivalents" in message and " libcsv-dev" in message and " make" not in message


def test_without_rights_it_gives_the_command(bootstrap):
    message, calls = bootstrap("demo", user=1000, commands=["apt-get"], status=1)
    assert "as root, run: apt-get install gcc" in message
    assert calls == []


@pytest.mark.parametrize("user, command", [(0, "apt-get "), (1000, "sudo -n ")])
def test_it_installs_what_is_missing_and_looks_again(bootstrap, user, command):
    message, calls = bootstrap("check", user=user, commands=["apt-get", "sudo"], status=1)
    assert len(calls) == 2 and all(call.startswith(command) for call in calls)
    assert calls[0].endswith(" update") and calls[1].endswith(" check python3-pytest")
    assert "still not found" in message


def test_with_dnf_it_installs_fedoras_packages(bootstrap):
    _, calls = bootstrap("portable", commands=["dnf"], status=1)
    assert len(calls) == 1 and calls[0].startswith("dnf ") and calls[0].endswith(" patchelf")
    assert {"glib2-devel", "libcsv-devel", "rpcgen"} <= set(calls[0].split())
    assert "-dev " not in calls[0]


def test_when_dnf_fails_it_names_the_repositories(bootstrap):
    message, _ = bootstrap("check", bodies={"dnf": "exit 1"}, status=1)
    assert "EPEL" in message and "as root, run: dnf install gcc glibc-devel" in message


@pytest.mark.parametrize("version, too_old", [("2.66.8", True), ("2.68.0", False)])
def test_a_library_that_is_too_old(bootstrap, tmp_path, version, too_old):
    (tmp_path / "glib-2.0.pc").write_text(f"Name: GLib\nDescription: GLib\nVersion: {version}\n")
    only_that = f'PATH="{os.environ["PATH"]}" PKG_CONFIG_LIBDIR="{tmp_path}" pkg-config "$@"'
    message, _ = bootstrap("build", bodies={"pkg-config": only_that}, status=1)
    assert (f"glib-2.0 {version} is too old: 2.68 or later is needed" in message) == too_old
    assert (" libglib2.0-dev" in message) == too_old


def test_the_manual_states_each_least_version():
    names = {"glib-2.0": "glib", "libxml-2.0": "libxml2", "sqlite3": "sqlite",
             "libevent_core": "libevent"}
    page = " ".join((ROOT / "docs/guides/install.md").read_text().lower().split())
    stated = re.search(r"checks for these versions or later: (.*?)\. ", page)[1]
    checked = re.findall(r"([a-z][\w.-]*) >= ([\d.]+)", (ROOT / "configure.ac").read_text())
    assert set(re.findall(r"(\w+) (\d[\d.]*)", stated)) == {
        (names.get(name, name), version) for name, version in checked}


def test_an_unknown_word_is_bad_usage(bootstrap):
    message, calls = bootstrap("install", commands=["apt-get"], status=2)
    assert "demo|check|build" in message
    assert calls == []
