"""The tarball of "make portable", unpacked somewhere else."""
import os
import re
import shutil
import subprocess

import pytest
from conftest import BIN, ROOT, lacking
from pages import run_page

GLIBC = re.compile(r"lib(c|m|resolv)\.so\.\d+")


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    if not shutil.which("patchelf"):
        lacking("patchelf")
    folder = tmp_path_factory.mktemp("portable")
    subprocess.run(["make", "-C", BIN.parent, "portable", f"PORTABLE_TARBALL={folder}/it.tar.gz"],
                   env={**os.environ, "MAKEFLAGS": ""}, check=True)
    subprocess.run(["tar", "-xzf", "it.tar.gz"], cwd=folder, check=True)
    [tree] = folder.glob("pbsgrid-*-linux-*")
    return tree.rename(folder / "my tools")


@pytest.fixture
def tree(unpacked, env, tmp_path):
    """Its commands take the place of the build's."""
    env.pop("LD_LIBRARY_PATH", None)
    env.update(PATH=env["PATH"].replace(str(BIN), str(unpacked / "bin")), HOME=str(tmp_path))
    return unpacked


def test_it_takes_only_glibc_from_the_machine(run, tree):
    programs = [path for path in (tree / "bin").iterdir() if path.name != "pbs-config"]
    loaded = re.findall(r"(\S+) => (.*)", run("ldd", *programs, tree / "lib/libtorque.so").stdout)
    assert {name for name, path in loaded if path.startswith(str(tree))} == {
        name for name, _ in loaded if not GLIBC.fullmatch(name)} == {
        path.name for path in (tree / "lib/pbsgrid").iterdir()}


def test_qsub_searches_for_no_library(run, tree):
    assert "PATH" not in run("readelf", "-d", tree / "bin/qsub").stdout


def test_the_readme_and_the_demo(run, tree, tmp_path):
    run_page("README.md", run, tmp_path)
    assert "jobs completed" in run(tree / "share/doc/pbsgrid/etc/demo/run.sh").stdout


def test_jobs_do_not_get_its_libraries(run, tree, tmp_path):
    (tmp_path / "job").write_text("env; cat /proc/self/maps\n")
    seen = run("pbsgrid", "with", "--execute", "--", "sh", "-c",
               "qsub -V job; pbsgrid wait; cat job.o0").stdout
    assert "PBS_JOBID" in seen and "LD_LIBRARY_PATH" not in seen and "lib/pbsgrid" not in seen


def test_a_users_library_path_does_not_replace_them(run, env, tree, tmp_path):
    for library in (tree / "lib/pbsgrid").glob("lib[gijx]*"):
        (tmp_path / library.name).write_text("not a library")
    assert list(tmp_path.glob("libxml2*")), "qstat -x loads it with dlopen"
    printed = run("pbsgrid", "with", "--", "sh", "-c", "echo true | qsub; qstat -x; pbsnodes -x",
                  env={**env, "LD_LIBRARY_PATH": str(tmp_path)}).stdout
    assert "<Job_Id>0.pbsgrid</Job_Id>" in printed and "<Node>" in printed


@pytest.mark.parametrize("flags", [
    "pbs-config --cflags --libs", "pkg-config --cflags --libs torque"])
def test_a_program_builds_against_its_libtorque(run, env, tree, tmp_path, flags):
    env["PKG_CONFIG_PATH"] = str(tree / "lib/pkgconfig")
    if flags.startswith("pkg-config"):
        env["LD_LIBRARY_PATH"] = str(tree / "lib")
    (tmp_path / "job.sh").write_text("true\n")
    run("sh", "-c", f'eval "cc \\"\\$0\\" -o user $({flags})"',
        ROOT / "tests/system/library_user.c")
    assert str(tree) in run("ldd", "user").stdout
    assert " from_c C" in run("pbsgrid", "with", "--", "./user", "job.sh").stdout


def test_it_loads_a_plugin(run, tree):
    run("cc", "-shared", "-fPIC", f"-I{tree}/include", "-o", "mine.so",
        tree / "share/doc/pbsgrid/contrib/plugin/two_choices.c")
    assert "two-choices" in run("pbsgrid", "policies", "--plugin", "mine.so").stdout


def test_it_states_its_glibc_and_carries_the_licences(tree):
    notices = tree / "share/doc/pbsgrid/bundled"
    text = (notices / "README").read_text()
    least = re.search(r"needs glibc 2\.(\d+)", text)
    assert 34 <= int(least[1]) <= int(os.confstr("CS_GNU_LIBC_VERSION").split(".")[1])
    for word in ("glib", "jansson", "xml2", "csv", "event", "tirpc", "ssl"):
        assert re.search(rf"(?m)^\S*{word}\S*, .*source package", text), word
        assert any(path.stat().st_size for path in notices.glob(f"*{word}*/*")), word
