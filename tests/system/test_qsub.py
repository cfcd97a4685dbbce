"""qsub against a real server, and the demo."""
import re
import shlex
import socket

import pytest

from conftest import ROOT

SCRIPT = "#!/bin/sh\ntrue\n"


@pytest.fixture
def session(run, tmp_path):
    """Runs shell commands beside job.sh, with a private system whose clock stands still."""
    (tmp_path / "job.sh").write_text(SCRIPT)

    def run_session(commands, *options, **more):
        return run("pbsgrid", "with", "--clock", "manual", *options, "--", "sh", "-ec",
                   f"trap 'qdel all' EXIT; {commands}", **more)
    return run_session


@pytest.fixture
def submitted(session):
    """Submits one job, and gives its attributes."""
    def submit(command):
        done = session(f"{command} >/dev/null; qstat -f -1")
        assert done.stderr == ""
        return dict(re.findall(r"^    (\S+) = (.*)$", done.stdout, re.M))
    return submit


def test_prints_the_id_alone_despite_warnings(session, tmp_path):
    (tmp_path / "job.sh").write_text("#PBS stray -l wd -q far\ntrue\n#PBS -N late\n")
    done = session("qsub -v '' job.sh; qsub -z job.sh")
    assert re.fullmatch(r"0\.\S+\n", done.stdout) and done.stderr == ""


def test_command_line_beats_script(submitted, tmp_path):
    (tmp_path / "job.sh").write_bytes(
        b"\xef\xbb\xbf#PBS -N script -A proj # -j oe\r\n#PBS -l walltime=10,mem=1gb\r\ntrue\r\n")
    job = submitted("qsub -h -l walltime=99 job.sh -N given")
    want = {"Job_Name": "given", "Account_Name": "proj", "Join_Path": "n", "Hold_Types": "u",
            "Resource_List.walltime": "00:01:39", "Resource_List.mem": "1gb", "job_state": "H",
            "submit_args": "-h -l walltime=99 job.sh -N given"}
    assert {name: job[name] for name in want} == want


def test_standard_input_and_paths(submitted, tmp_path):
    (tmp_path / "logs").mkdir()
    job = submitted("qsub -o logs -e far:/x/err -d logs < job.sh")
    assert job["Job_Name"] == "STDIN"
    assert job["Output_Path"] == f"{socket.gethostname()}:{tmp_path}/logs/STDIN.o0"
    assert job["Error_Path"] == "far:/x/err"
    for name in "PBS_O_INITDIR", "PBS_O_WORKDIR":
        assert f"{name}={tmp_path}/logs," in job["Variable_List"]


def test_variables(submitted):
    listed = submitted("A=1 B=2 X=a,b PBS_O_HOST=old qsub -V -v 'A,B=x y,UNSET' job.sh")
    variables = re.split(r"(?<!\\),", listed["Variable_List"])
    assert {"A=1", "B=x y", "X=a\\,b", f"PBS_O_HOST={socket.gethostname()}"} <= set(variables)
    assert not {"B=2", "PBS_O_HOST=old", "UNSET="} & set(variables)


def test_staged_files_are_joined(submitted):
    job = submitted("qsub -W stagein=a@h:/a -W stagein=b@h:/b,stageout=c@h:/c job.sh")
    assert (job["stagein"], job["stageout"]) == ("a@h:/a,b@h:/b", "c@h:/c")


@pytest.mark.parametrize("options, status, text", [
    ("-l bogus=1", 189, "Unknown resource type"),
    ("-l walltime=1h", 168, "Illegal attribute or resource value"),
    ("-l nodes=1:far", 190, "cannot locate feasible nodes"),
    ("-l nodes=0", 27, "Command syntax invalid"),
    ("-W bogus=1", 154, "Undefined attribute"),
    ("-q far", 172, "Unknown queue"),
])
def test_strict_server_refuses(session, options, status, text):
    done = session(f"qsub {options} job.sh", "--strict", status=status)
    assert done.stdout == "" and done.stderr.startswith("qsub: submit error (")
    assert text in done.stderr


@pytest.mark.parametrize("options, text, status, message", [
    ("-j x", SCRIPT, 2, "[qsub: illegal -j value]\n\nusage: qsub [-a date_time]"),
    ("-N 'a b'", SCRIPT, 2, "[qsub: illegal -N value]\n"),
    ("-W depend=sometime:0", SCRIPT, 2, "[qsub: illegal -W dependency value: 'sometime:0']\n"),
    ("-W stagein=a", SCRIPT, 2, "[qsub: illegal -W value for stagein]\n"),
    ("-Z", SCRIPT, 2, "qsub: invalid option -- 'Z'\n"),
    ("- extra", SCRIPT, 2, 'qsub: "extra" is a second script'),
    ("-v =1", SCRIPT, 3, "qsub: invalid -v syntax"),
    ("-l walltime", SCRIPT, 1, "qsub: walltime has no value"),
    ("-I", SCRIPT, 1, "qsub: standard input and output must be a terminal"),
    ("-d nowhere", SCRIPT, 1, "qsub: cannot chdir to 'nowhere'"),
    ("missing.sh", "", 1, "qsub: script file 'missing.sh' cannot be loaded - No such file"),
    ("", "", 1, "qsub: script file 'STDIN' is empty"),
    ("", "\n#PBS \u2013N a\n", 1, "qsub: STDIN:2: an en dash"),
    ("", "#PBS -Z\n", 2, "qsub: STDIN:1: invalid option -- 'Z'"),
    ("", "#PBS -l mem=GB\n", 168, "qsub: STDIN:1: mem: "),
    ("", SCRIPT, 111, "qsub: cannot connect to server"),
    ("--version", "", 0, "Version: "),
])
def test_without_a_server(run, options, text, status, message):
    done = run("qsub", *shlex.split(options), input=text, status=status)
    assert done.stdout == "" and done.stderr.startswith(message)


def test_demo(run, tmp_path):
    done = run(ROOT / "etc" / "demo" / "run.sh")
    assert done.stderr == ""
    for state in "RC":
        assert re.search(rf"^\d+\.\S+ +\S+ +\S+ +\S+ {state} ", done.stdout, re.M)
    for part in "/physics/run1", "exec_host", "chosen", "4 of 4 jobs completed":
        assert part in done.stdout
    assert not list(tmp_path.glob("*.o*"))


def test_a_nul_cannot_hide_directives(run):
    script = f"#!/bin/sh\n# {'long ' * 100}\0\n#PBS -l nodes=2\ntrue\n"
    assert "NUL byte among its directives" in run("qsub", input=script, status=1).stderr
