"""The recipes in contrib/, each driving its unmodified tool, as root and as an ordinary user."""
import os
import pwd
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import BIN, ROOT, lacking
from live import parse_jobs

PYTHONS = ["/usr/bin/python3", os.environ.get("PBSGRID_RECIPE_PYTHON")]
# The wait fails if the tool has left a job running.
DRIVER = """"$@" >result; status=$?
pbsgrid wait --timeout 60 && qstat -f -t $FINISHED >jobs && exit $status"""
DELETED = "271"


def python_with(module):
    probe = f"import importlib.util as u, sys; sys.exit(not u.find_spec('{module}'))"
    for python in filter(None, PYTHONS):
        if shutil.which(python) and subprocess.run([python, "-c", probe]).returncode == 0:
            return python
    return lacking(f"a Python with {module}")


def identities():
    """Root, where we are root, and an ordinary user."""
    if os.geteuid() != 0:
        return [{}]
    account = pwd.getpwnam("nobody")
    return [{}, {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}]


@pytest.fixture
def cook(run):
    """Runs a recipe to its right result as each user, side by side, for the tools mostly wait.
    Gives for each the jobs that made the three squares, and all jobs."""
    def as_one(identity, words, dialect):
        # Another user may reach neither the test's folder nor the build.
        with tempfile.TemporaryDirectory() as name:
            home = Path(name)
            os.chown(home, identity.get("user", -1), identity.get("group", -1))
            shutil.copytree(ROOT / "contrib", home / "contrib")
            programs = shutil.copytree(BIN, home / "bin") if identity else BIN
            variables = {"PATH": f"{programs}:{Path(words[0]).parent}:/usr/bin:/bin", "HOME": name,
                         "TMPDIR": name, "LANG": "C.UTF-8",
                         "FINISHED": "-x" if dialect == "openpbs" else ""}
            run("pbsgrid", "with", "--dialect", dialect, "--execute", "--", "sh", "-c", DRIVER,
                "sh", *words, cwd=home, env=variables, timeout=300, **identity)
            results = [line.split() for line in (home / "result").read_text().splitlines()]
            jobs = parse_jobs((home / "jobs").read_text())
            assert [square for square, _ in results] == ["1", "4", "9"]
            assert {job["Job_Owner"].split("@")[0] for job in jobs.values()} == {home.owner()}
            return [job.removesuffix(".pbsgrid") for _, job in results], jobs

    def as_each(*words, dialect="torque"):
        with ThreadPoolExecutor() as pool:
            return list(pool.map(lambda identity: as_one(identity, words, dialect), identities()))
    return as_each


def each(jobs, attribute):
    return {name: job.get(attribute) for name, job in jobs.items()}


def test_snakemake(cook):
    if not Path("/usr/bin/snakemake").exists():
        lacking("Debian's snakemake")
    for makers, jobs in cook("contrib/snakemake/recipe.sh"):
        assert each(jobs, "exit_status") == dict.fromkeys(makers, "0") and len(jobs) == 3
        assert set(each(jobs, "Resource_List.nodes").values()) == {"1:ppn=2"}


def test_toil(cook):
    for makers, jobs in cook(python_with("toil"), "contrib/toil/recipe.py"):
        assert len(set(makers)) == 3 and set(each(jobs, "exit_status").values()) == {"0"}
        assert [jobs[name].get("Resource_List.nodes") for name in makers[1:]] == ["1:ppn=2"] * 2


def test_ipyparallel(cook):
    for makers, jobs in cook(python_with("ipyparallel"), "contrib/ipyparallel/recipe.py"):
        assert set(makers) == set(jobs) == {"0[1]", "0[2]"}


def test_batchtools(cook):
    probe = ["/usr/bin/Rscript", "-e", "find.package('batchtools')"]
    if not shutil.which(probe[0]) or subprocess.run(probe, capture_output=True).returncode:
        lacking("Debian's r-cran-batchtools")
    for makers, jobs in cook(probe[0], "contrib/batchtools/recipe.R"):
        assert makers == ["0[1]", "1[1]", "1[2]"]
        assert each(jobs, "exit_status") == dict.fromkeys(makers, "0")


def test_aiidas_scheduler_for_pbs_pro(cook):
    for makers, jobs in cook(python_with("aiida"), "contrib/aiida/recipe.py", dialect="openpbs"):
        assert makers == ["0", "1", "2"]
        assert each(jobs, "substate") == {"0": "92", "1": "92", "2": "92", "3": "91"}


@pytest.mark.parametrize("dialect", ["torque", "openpbs"])
def test_dask_jobqueue(cook, dialect):
    for makers, jobs in cook(python_with("dask_jobqueue"), "contrib/dask/recipe.py",
                             dialect=dialect):
        assert makers == ["0"] * 3
        assert each(jobs, "Resource_List.select") == {"0": "1:ncpus=2:mem=477MB"}


@pytest.mark.parametrize("dialect", ["torque", "pbspro"])
def test_parsl(cook, dialect):
    for makers, jobs in cook(python_with("parsl"), "contrib/parsl/recipe.py", dialect):
        assert makers == ["0"] * 3 and each(jobs, "exit_status") == {"0": DELETED}


def test_snakemake_over_ssh(run, env, tmp_path):
    """As the tester alone, for sshd admits no account without a shell."""
    if not all(Path(path).exists() for path in ("/usr/bin/snakemake", "/usr/sbin/sshd")):
        lacking("Debian's snakemake and openssh-server")
    recipe = ROOT / "contrib" / "ssh"
    run("pbsgrid", "with", "--execute", "--no-profile", "--nodes", "2x4", "--", "sh", "-c", DRIVER,
        "sh", recipe / "with-sshd", recipe / "recipe.sh", env={**env, "HOME": str(tmp_path)})
    assert (tmp_path / "result").read_text().split()[::2] == ["1", "4", "9"]
    jobs = parse_jobs((tmp_path / "jobs").read_text())
    assert list(each(jobs, "exit_status").values()) == ["0"] * 3
