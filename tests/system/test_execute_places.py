"""Jobs run wherever CI does, and nothing of another user's is run."""
import os
import resource
import shutil

import pytest
from executing import GRID, Cluster, is_alive, parent_of, script
from live import wait_until
from namespaces import confined_system, require

pytest_plugins = ["live", "executing"]


@pytest.fixture
def confined(run, env, home, tmp_path):
    """A stopped system with mounts of its own, whose folder is in "place"."""
    (tmp_path / "place").mkdir()
    require(run, "--mount", "mount", "-t", "tmpfs", "none", tmp_path / "place")
    with confined_system(run, env, tmp_path / "place" / "system", "--mount") as system:
        yield Cluster(system, tmp_path, home)


def test_a_noexec_folder(confined):
    confined.run("mount", "-t", "tmpfs", "-o", "noexec", "none", confined.work / "place")
    confined.up("--execute")
    script(confined.work / "prologue", "echo before")
    confined.run("sh", "-c", 'mkdir -p "$0"; cp -p prologue "$0"', confined.folder / "mom_priv")
    for text in ["echo 42", "#! /bin/sh -e \necho 42; false; echo no", "#!\necho 42",
                 "#!/usr/bin/env -S awk -f\nBEGIN { print 42 }"]:
        assert confined.finish(text)[1:] == ("before\n42\n", "")


def test_an_account_without_a_login_shell(confined):
    (confined.work / "passwd").write_text(f"ann:x:0:0::{confined.home}:/usr/sbin/nologin\n")
    confined.run("mount", "--bind", "passwd", "/etc/passwd")
    confined.env["SHELL"] = "/usr/sbin/nologin"
    confined.up("--execute")
    assert confined.finish("echo $SHELL")[1] == "/bin/sh\n"
    confined.env["SHELL"] = "/bin/bash"
    assert confined.finish("echo $SHELL ${BASH_VERSION:+bash}")[1] == "/bin/bash bash\n"


def test_a_dollar_in_every_folders_name(env, live, tmp_path):
    home, work = tmp_path / "h$USER", tmp_path / "w${PBS_JOBID}"
    for folder in home, work / "d$HOME":
        folder.mkdir(parents=True)
    env["HOME"] = str(home)
    (home / ".profile").write_text("PATH=/usr/bin:/bin\n")
    system = live("--execute", name="s$USER`false`")
    text = "#!/bin/bash -l\nqstat -B >/dev/null && pwd"
    for options in [], ["-o", "o.$PBS_JOBID", "-d", "d$HOME"], ["-o", "$HOME/out"]:
        system.run("qsub", "-j", "oe", *options, input=text, cwd=work)
    system.run("pbsgrid", "wait", "--exit-status")
    outputs = work / "STDIN.o0", work / "o.1.pbsgrid", home / "out"
    assert [path.read_text() for path in outputs] == [f"{home}\n", f"{work}/d$HOME\n", f"{home}\n"]


@pytest.mark.parametrize("line", ["/bin/bash -l", "/usr/bin/env -S bash --login", "/bin/sh -le"])
def test_a_login_shell_finds_the_commands(cluster, line):
    (cluster.home / ".profile").write_text("PATH=/usr/bin:/bin\n")
    (cluster.home / "own").write_text("export OWN=read\n")
    _, output, error = cluster.finish(f'#!{line}\nqselect; echo "$1 $OWN"', "-F", "word",
                                      "-S", "/bin/bash", "-v", "BASH_ENV=$HOME/own")
    assert (output, error) == ("0.pbsgrid\nword read\n", "")


def test_a_job_has_the_limits_of_the_shell_that_started_the_system(home, live, tmp_path):
    cluster = Cluster(live.stopped(), tmp_path, home)
    soft = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1] - 1, 500)
    cluster.run("sh", "-c", f"ulimit -Sn {soft}; umask 027; pbsgrid up --execute")
    output = cluster.finish("ulimit -Sn; umask; exec grep '^Sig[IB]' /proc/self/status")[1]
    files, mask, _, blocked, _, ignored = output.split()
    # The C library keeps the signals above 31 to itself.
    assert (int(files), mask, int(blocked, 16), int(ignored, 16) % 2**31) == (soft, "0027", 0, 0)


def test_a_removed_folder_ends_moms_and_jobs(home, live, tmp_path):
    (tmp_path / "pair.xml").write_text(GRID)
    cluster = Cluster(live("--execute", "--grid", "pair.xml"), tmp_path, home)
    _, pid = cluster.start("echo so far")
    processes = [pid, parent_of(pid), cluster.mom("east"), cluster.mom("west")]
    cluster.kill()
    shutil.rmtree(cluster.folder)
    wait_until(lambda: not any(map(is_alive, processes)))
    assert (tmp_path / "STDIN.o0").read_text() == "so far\n"


@pytest.mark.parametrize("fault", ["writable", "folder", "owner", "link"])
def test_hooks_that_others_could_write_are_not_run(cluster, fault):
    if fault in ("owner", "link") and os.geteuid():
        pytest.skip("needs root, to give a file away")
    cluster.mom()
    (cluster.work / "hooks").mkdir()
    hook = script(cluster.work / "hooks" / "hook", "echo hook")
    link = cluster.folder / "mom_priv" / "prologue"
    link.symlink_to(hook)
    assert cluster.finish("echo job")[1] == "hook\njob\n"
    {"writable": lambda: hook.chmod(0o757), "folder": lambda: hook.parent.chmod(0o777),
     "owner": lambda: os.chown(hook, 61001, -1),
     "link": lambda: os.lchown(link, 61001, -1)}[fault]()
    job, output, error = cluster.finish("echo job")
    assert (job["exit_status"], output) == ("-2", "") and "prologue was not run" in error
    own = link.rename(cluster.work / "own")
    assert cluster.finish("echo job", "-l", f"prologue={own}")[0]["exit_status"] == "-2"
    job, output, _ = cluster.finish("echo job", "-l", f"epilogue={own}")
    assert output == "job\n" and "epilogue was not run" in job["comment"]


def test_kept_output_of_an_account_with_no_home_is_delivered(env, run, tmp_path):
    env["HOME"] = str(tmp_path / "absent")
    run("pbsgrid", "with", "--execute", "--", "sh", "-c",
        "echo 'echo kept' | qsub -k oe -S /bin/sh; pbsgrid wait --exit-status")
    assert (tmp_path / "STDIN.o0").read_text() == "kept\n"
