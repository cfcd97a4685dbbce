"""pbsgrid compare --cluster, on a real Slurm and on a live system that executes."""
import contextlib
import re
import subprocess

import pytest

import slurm
from comparing import BACKFILL, RANDOM_STUDY, Comparison, compare, generate

STUDY = (*RANDOM_STUDY, "--seeds", "2")
SMALL = ("jobs.csv", "--discipline", "easy,fcfs")


@pytest.fixture(scope="module")
def slurm_configuration():
    with slurm.running() as configuration:
        yield configuration


class Slurm:
    kind, hold = "slurm", "--cluster-option=--hold"
    release, delete = ("scontrol", "release"), ("scancel",)


@pytest.fixture(params=[Slurm], ids=["slurm"])
def cluster(request, env, run, tmp_path):
    (tmp_path / "jobs.csv").write_text(BACKFILL)
    for name in [name for name in env if name.startswith(("SLURM", "SBATCH", "SQUEUE"))]:
        del env[name]
    env["SLURM_CONF"] = request.getfixturevalue("slurm_configuration")
    return request.param


@pytest.fixture
def start(cluster, env, tmp_path):
    """Starts a study whose job is held, and gives the process and its first message."""
    with contextlib.ExitStack() as stack:
        def start_held(*words):
            study = stack.enter_context(subprocess.Popen(
                ["pbsgrid", "compare", "--out", "out", "--cluster", cluster.kind, cluster.hold,
                 *words], cwd=tmp_path, env=env, text=True, stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE, stderr=subprocess.PIPE))
            stack.callback(study.kill)
            return study, study.stderr.readline()
        yield start_held


def job_in(message):
    return re.match(r"pbsgrid: submitted job (\S+):", message)[1]


def finish(study, status):
    stdout, stderr = study.communicate(timeout=300)
    assert study.returncode == status, stderr
    return subprocess.CompletedProcess(study.args, status, stdout, stderr)


def test_an_array_job_gives_the_same_bytes(cluster, run, tmp_path):
    generate(run)
    there = compare(run, tmp_path / "it's 100%a $(of) it", *STUDY, "--cluster", cluster.kind,
                    "--workers", 3)
    assert "8 replays in 3 tasks" in there.stderr
    assert there.everything() == compare(run, tmp_path / "here", *STUDY).everything()


def test_only_what_is_missing_is_submitted(cluster, run, tmp_path):
    compare(run, tmp_path / "out", "jobs.csv", "--model", 1)
    assert "1 replay in 1 task" in compare(run, tmp_path / "out", *SMALL, "--cluster",
                                           cluster.kind).stderr
    assert "submitted" not in compare(run, tmp_path / "out", *SMALL, "--cluster",
                                      cluster.kind).stderr


def test_an_interrupted_wait_rejoins_its_job(cluster, start, run, tmp_path):
    first, message = start(*SMALL)
    job = job_in(message)
    first.kill()
    second, message = start(*SMALL)
    assert f"waiting for job {job}," in message
    run(*cluster.release, job)
    done = finish(second, 0)
    assert "submitted" not in done.stderr
    assert Comparison(tmp_path / "out", done).everything() == compare(
        run, tmp_path / "here", *SMALL).everything()


def test_a_deleted_job_is_reported_and_tried_again(cluster, start, run, tmp_path):
    study, message = start(*SMALL)
    run(*cluster.delete, job_in(message))
    failed = finish(study, 1).stderr
    assert "discipline fcfs, seed 1: task 1 of job" in failed and "never started" in failed
    assert "2 of 2 replays failed" in failed
    assert compare(run, tmp_path / "out", *SMALL, "--cluster", cluster.kind).order == [
        "discipline easy", "discipline fcfs"]


def test_a_failed_cell_is_reported_with_its_cause(cluster, run, tmp_path):
    done = run("pbsgrid", "compare", "jobs.csv", "--from", "0,9d", "--out", "out", "--cluster",
               cluster.kind, status=1)
    assert re.search("from 9d, seed 1: task 1 .* --from: that leaves no job", done.stderr)
    assert "1 of 2 replays failed" in done.stderr
    assert len(list(tmp_path.glob("out/cells/*.json"))) == 1


def test_inputs_that_change_in_the_queue_are_not_mixed_in(cluster, start, run, tmp_path):
    study, message = start(*SMALL)
    (tmp_path / "jobs.csv").write_text(BACKFILL + "d,0,5,1\n")
    run(*cluster.release, job_in(message))
    assert "has changed since the job was submitted" in finish(study, 1).stderr
    assert not list(tmp_path.glob("out/cells/*.json"))


def test_a_refused_submission_is_passed_on(cluster, run):
    done = run("pbsgrid", "compare", *SMALL, "--out", "out", "--cluster", cluster.kind,
               "--cluster-option=--no-such-option", status=1)
    assert re.search("(sbatch|qsub) failed: .+", done.stderr)


def stand_in(env, tmp_path, **commands):
    (tmp_path / "jobs.csv").write_text(BACKFILL)
    (tmp_path / "bin").mkdir()
    for name, body in commands.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    env["PATH"] = f"{tmp_path / 'bin'}:{env['PATH']}"


def tasks(variable):
    return f'for i in 0 1; do {variable}=$i sh out/cells/*.sh; done'


def test_pbs_pro_gets_its_own_spelling_of_an_array(run, env, tmp_path):
    """A stand-in for its qsub runs the tasks at once."""
    stand_in(env, tmp_path, qstat="exit 35",
             qsub='case "$*" in --version) echo "pbs_version = 2022.1"; exit;; *"-J 0-1 "*) ;; '
                  f'*) exit 2;; esac\n{tasks("PBS_ARRAY_INDEX")}; echo "7[].pro"')
    assert "job 7[].pro" in compare(run, tmp_path / "out", *SMALL, "--cluster", "pbs").stderr


def test_an_array_whose_members_are_not_yet_made_is_awaited(run, env, tmp_path):
    """The first qstat lists nothing, and the tasks run at the second."""
    stand_in(env, tmp_path, qsub='echo "7[].head"',
             qstat=f'[ -e asked ] || {{ touch asked; exit; }}\n{tasks("PBS_ARRAYID")}; exit 153')
    assert len(compare(run, tmp_path / "out", *SMALL, "--cluster", "pbs").ranking) == 2


@pytest.mark.parametrize("then, status", [(tasks("SLURM_ARRAY_TASK_ID"), 0), ("", 1)])
def test_the_slurm_cluster_that_took_the_job_is_asked(run, env, tmp_path, then, status):
    stand_in(env, tmp_path, sbatch='echo "42;far"',
             squeue='case "$*" in *--clusters=far*) ;; *) exit;; esac\necho "CLUSTER: far"\n'
                    f'[ -e asked ] || {{ touch asked; echo 42; exit; }}\n{then}')
    done = run("pbsgrid", "compare", *SMALL, "--out", "out", "--cluster", "slurm", status=status)
    assert "submitted job 42:" in done.stderr
