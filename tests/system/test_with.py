"""What "pbsgrid with" gives its command, and what it says and leaves at the end."""
import os
import stat
import tempfile

import pytest
from namespaces import AS_ROOT, require

pytest_plugins = ["live", "executing"]

BARE = 'env -i PATH="$PATH" HOME="$HOME"'
NAME = "qstat -B | awk 'END { print $1 }'"
LOSE_OUTPUT = "echo 'echo result' | qsub -z -j oe -o missing/out; pbsgrid wait"


@pytest.fixture
def temporary(env, tmp_path):
    folder = tmp_path / "a $tmp: 100%41"
    folder.mkdir()
    env["TMPDIR"] = str(folder)
    return folder


@pytest.fixture
def within(run, home, temporary):
    return lambda commands, *options, **more: run(
        "pbsgrid", "with", *options, "--", "sh", "-ec", commands, **more)


def test_polling_and_clearing_up_are_a_clean_run(within, temporary):
    done = within("""
        echo true | qsub -z; pbsgrid clock drain
        echo true | qsub -z; echo true | qsub -zh; qdel 1 2
        { ! qdel 0; qdel -p 0; ! qstat 0; ! qdel 0; } 2>/dev/null""", "--clock", "manual")
    assert done.stderr == "" and list(temporary.iterdir()) == []


@pytest.mark.parametrize("last", ["true", "qterm", "pbsgrid down; pbsgrid up",
                                  'kill -9 $(cat "$PBSGRID_DIR/server_priv/server.lock")'])
def test_unfinished_jobs_and_refusals_are_told(within, last):
    done = within(f"""
        exec 2>/dev/null
        qmgr -c 'set server log_events = 0'
        echo true | qsub; echo true | qsub -h -t 1-7
        for _ in 1 2; do echo true | qsub -q none || true; done
        qdel 99 || qsub missing.pbs || {last}""", "--strict", "--clock", "manual")
    assert done.stderr.splitlines()[:4] == [
        "pbsgrid: killed 1 unfinished job that was running: 0.pbsgrid",
        "pbsgrid: dropped 7 unfinished jobs that were waiting: 1[1].pbsgrid, 1[2].pbsgrid, "
        "1[3].pbsgrid, 1[4].pbsgrid, 1[5].pbsgrid and 2 more",
        "pbsgrid: refused qsub: Unknown queue: requested queue not found (2 times)",
        "pbsgrid: refused qdel 99.pbsgrid: Unknown Job Id Error: cannot locate job"]
    [own] = done.stderr.splitlines()[4:]
    assert own.startswith("pbsgrid: refused qsub: ") and "missing.pbs" in own


def test_the_refusals_are_few_and_harmless(within):
    done = within("""qstat -Q "$(printf 'a\\033%0999d' 0)" $(seq -f q%g 40) 2>/dev/null || true
                     qsub "$(printf 'a\\033\\nb')" 2>/dev/null || true""")
    lines = done.stderr.splitlines()
    assert len(lines) == 6 and lines[-1].endswith("more commands")
    assert "\033" not in done.stderr and len(done.stderr) < 2000


def test_undelivered_output_stays(within, temporary):
    done = within(LOSE_OUTPUT, "--execute")
    [folder] = temporary.iterdir()
    assert done.stderr == f"pbsgrid: undelivered output is in {folder}/undelivered\n"
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert [path.read_text() for path in folder.rglob("*") if path.is_file()] == ["result\n"]


def test_keep_overwrites_no_earlier_run(within, run, temporary, tmp_path):
    kept = tmp_path / "out" / "kept"
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        for place, start in (kept, []), (kept / "2", ["env", f"TMPDIR={elsewhere}"]):
            done = run(*start, "pbsgrid", "with", "--keep", "out/kept", "--execute", "sh", "-c",
                       LOSE_OUTPUT)
            assert done.stderr == f"pbsgrid: undelivered output is in {place}/undelivered\n"
            assert (place / "undelivered/0.pbsgrid.OU").read_text() == "result\n"
            assert {stat.S_IMODE(path.stat().st_mode) for path in place.iterdir()} == {0o700}
            assert run("tracejob", "-n", 2, "-p", place, 0).stdout.count("Exit_status=0") == 2
        assert os.listdir(elsewhere) == []
    assert within("true", f"--keep={kept}").stderr == ""
    assert list(kept.glob("3/server_logs/2*")) and list(temporary.iterdir()) == []


def test_what_cannot_be_kept_is_not_removed(within, temporary):
    done = within("rm -r kept; touch kept", "--keep", "kept", status=1)
    assert "cannot be kept" in done.stderr and list(temporary.glob("*/server_logs/2*"))


def test_path_alone_leads_to_the_nearest_system(within, run, env, home, tmp_path):
    (tmp_path / "name").write_text(NAME)
    env.pop("XDG_STATE_HOME")
    run("pbsgrid", "up", "--name", "usual")
    try:
        done = within(f"""
            {BARE} sh name
            pbsgrid with --name inner sh -c '{BARE} sh name; env -u PBSGRID_DIR sh name'
            echo true | {BARE} qsub -h; {BARE} qdel 0
            {BARE} tracejob -q -n 2 0 | grep Job:; {BARE} pbsgrid down >/dev/null""",
                      "--name", "outer", "--port", "0")
        assert done.stdout.split() == ["outer", "inner", "inner", "0.outer", "Job:", "0.outer"]
        assert run("sh", "name").stdout == "usual\n"
    finally:
        run("pbsgrid", "down")


def test_a_job_reaches_its_own_system(within, cluster, tmp_path):
    (cluster.home / "name").write_text(NAME)
    (tmp_path / "job").write_text(
        f"{BARE} setsid -w sh name; pbsgrid with --name inner sh -c '{BARE} sh name'")
    within(f"export PBSGRID_DIR={cluster.folder}; qsub -V -j oe job; qsub -j oe job; pbsgrid wait",
           "--name", "outer")
    assert [(tmp_path / f"job.o{n}").read_text() for n in (0, 1)] == ["pbsgrid\ninner\n"] * 2


def test_a_login_shell_finds_the_commands_and_the_system(within, home):
    (home / ".bash_profile").write_text("PATH=/usr/bin:/bin\n")
    (home / "name").write_text(NAME)
    assert within(f"bash -lc 'sh ~/name; {BARE} sh ~/name'", "--name", "own").stdout == "own\n" * 2


def test_a_temporary_folder_may_forbid_programs(run, home, temporary):
    mount = 'mount -t tmpfs -o noexec none "$TMPDIR"'
    require(run, "--mount", "sh", "-c", mount)
    (home / "name").write_text(NAME)
    done = run(*AS_ROOT, "--mount", "sh", "-ec",
               f"{mount}; pbsgrid with --name own bash -lc '{BARE} sh ~/name'")
    assert done.stdout == "own\n"


def test_all_sites_get_sigterm_before_any_is_awaited(within, cluster, tmp_path):
    """Each job ends in time only if the other has had its signal too."""
    (tmp_path / "job").write_text("""
        trap 'touch term.$PBSGRID_SITE
              until [ -e term.east ] && [ -e term.west ]; do sleep 0.01; done; echo both; exit' TERM
        touch ready.$PBSGRID_SITE; sleep 1000 & wait""")
    done = within("""qsub -S /bin/sh -K 20 -l nodes=1:east job
                     qsub -S /bin/sh -K 20 -l nodes=1:west job
                     until [ -e ~/ready.east ] && [ -e ~/ready.west ]; do sleep 0.01; done""",
                  "--execute", "--grid", "pair.xml")
    assert done.stderr.startswith("pbsgrid: killed 2 unfinished jobs")
    assert [(tmp_path / f"job.o{n}").read_text() for n in (0, 1)] == ["both\n"] * 2
