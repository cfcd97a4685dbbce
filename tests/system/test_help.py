"""--help, --version, suggestions, completion, manual pages, and an installed copy."""
import re
import subprocess

import pytest
from conftest import BIN, ROOT
from pages import run_page

PROGRAMS = sorted(path.name for path in BIN.glob("[a-z]*"))
VERBS = re.findall(r"(?m)^  (\w+)  ", subprocess.run(
    [BIN / "pbsgrid", "--help"], capture_output=True, text=True, check=True).stdout)
COMMANDS = PROGRAMS + [f"pbsgrid {verb}" for verb in VERBS]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_version_and_page(run, command):
    text = run(*command.split(), "--help").stdout
    assert text.lower().startswith("usage:")
    example = re.search(r"\nExample:\n  (.+)\n$", text)[1]
    if command not in ("pbs_mom", "pbs_prterun", "pbs_tls", "trqauthd"):
        assert command in example
        for option in re.findall(r" (--?[a-zA-Z][\w-]*)", example.split(command)[1]):
            assert option in text or command == "pbsgrid"
    version = run(*command.split(), "--version")
    assert re.search(r"\d\.\d\.\d\n", version.stdout + version.stderr)
    name = command.replace(" ", "-")
    page = (BIN.parent / "man" / f"{name}.1").read_text().replace("\\-", "-")
    assert re.search(rf"\n{name} - \w+,? .*\n", page)
    for part in ["SYNOPSIS", "EXAMPLE", *re.findall(r"(?m)^  (--?\w+)", text)]:
        assert part in page


def test_the_verbs_are_grouped(run):
    groups = re.findall(r"(?m)^(\w.*):\n((?:  \w+  .*\n)+)", run("pbsgrid", "--help").stdout)
    assert len(dict(groups)) == len(groups) > 1
    assert [line.split()[0] for _, lines in groups for line in lines.splitlines()] == VERBS


@pytest.mark.parametrize("words, meant", [
    ("repaly", "replay"), ("Compare", "compare"), ("analyse", "analyze"), ("gen", "generate"),
    ("replay --dicipline=fcfs", "--discipline"), ("up --exec", "--execute"),
    ("place --placement erliest", "earliest"), ("compare --order fifo,sfj x", "sjf"),
    ("frobnicate", None), ("replay --zzz", None), ("replay --order unheard-of", None),
    ("replay --out", None), ("x" * 5000, None),
], ids=lambda value: str(value)[:30])
def test_a_slip_gets_the_nearest_word(run, words, meant):
    message = run("pbsgrid", *words.split(), status=2).stderr
    assert re.findall(r'did you mean "(.*?)"', message) == ([meant] if meant else [])


COMPLETE = r"""
. "$1"; shift
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
"$(complete -p "$1" | sed 's/.*-F \([^ ]*\).*/\1/')" "$1" "${@: -1}" "${@: -2:1}"
echo "${COMPREPLY[*]}"
"""


@pytest.mark.parametrize("line, offered", [
    ("pbsgrid rep", "replay report"), ("pbsgrid replay --disc", "--discipline"),
    ("pbsgrid replay --discipline ", "easy fcfs conservative greedy maui recorded"),
    ("pbsgrid up --order = f", "fifo fairshare"), ("pbsgrid compare --order fifo,s", "fifo,sjf"),
    ("pbsgrid replay --out ", ""), ("pbsgrid clock d", "drain"),
    ("qdel ", "0.pbsgrid"), ("pbsgrid wait 0", "0.pbsgrid"),
])
def test_completion(run, line, offered):
    assert run("pbsgrid", "with", "--", "bash", "-c", f"echo true | qsub -z\n{COMPLETE}", "-",
               ROOT / "contrib/completion/pbsgrid.bash",
               *line.split(" ")).stdout == f"{offered}\n"


def test_an_installed_copy_does_the_readmes_job_and_uninstalls(run, env, tmp_path):
    def make(target):
        run("make", "-C", BIN.parent, target, f"DESTDIR={tmp_path}/root",
            env={**env, "MAKEFLAGS": ""})
        return {path.name: path for path in (tmp_path / "root").rglob("*") if not path.is_dir()}

    files = make("install")
    assert {"qsub.1", "pbsgrid-replay.1", "pbsgrid-grid.5", "libtorque.3", "libtorque.so",
            "pbsgrid_policy.h", "grid.xsd", "models.md"} <= files.keys()
    env["PATH"] = env["PATH"].replace(str(BIN), str(files["pbs_server"].parent))
    run_page("README.md", run, tmp_path)
    assert "jobs completed" in run(files["run.sh"]).stdout
    assert make("uninstall") == {}
