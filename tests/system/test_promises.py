"""Programs and files of every release keep working. frozen/freeze records a release's files."""
import csv
import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import BIN
from test_help import COMMANDS
from test_plugins import HEADER

pytest_plugins = ["live"]

FROZEN = Path(__file__).parent / "frozen"
each_release = pytest.mark.parametrize(
    "release", sorted(path for path in FROZEN.iterdir() if path.is_dir()), ids=lambda p: p.name)


def symbols(path, kinds):
    listing = subprocess.check_output(["nm", "-D", "--defined-only", path], text=True)
    return [name for _, kind, name in map(str.split, listing.splitlines())
            if kind in kinds and "@" not in name and not name.startswith(("_", "."))]


def interface(run):
    yield from (f"libtorque {name}" for name in symbols(BIN.parent / "lib/libtorque.so", "TBD"))
    # A sanitizer's runtime exports its own functions too.
    declared = re.findall(r"(?m)^\w.*\b(\w+)\(", HEADER.read_text())
    yield from (f"plug-in {name}" for name in symbols(BIN / "pbsgrid", "T") if name in declared)
    for command in COMMANDS:
        yield command
        text = run(*command.split(), "--help").stdout.partition("\nExample:")[0]
        for option in re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", text):
            yield f"{command} {option}"
    for option, values in re.findall(r"(?m)^  (--[\w-]+)=\S+ .*: (\S+ \(default\).*)",
                                     run("pbsgrid", "replay", "--help").stdout):
        yield from (f"{option} {value.split()[0]}" for value in values.split(", "))


def test_the_public_symbols_and_options_are_those_listed(run):
    listed = {f"{owner} {word}".strip() for line in (FROZEN / "interface.txt").open()
              for owner, _, words in [line.partition(":")] for word in ["", *words.split()]}
    present = set(interface(run))
    present |= {line.rpartition(" ")[0] for line in present if " " in line}
    assert sorted(listed - present) == [], "a release promised these"
    assert sorted(present - listed) == [], "add these to frozen/interface.txt"


def keys(value, path=""):
    if isinstance(value, list):
        return {key for item in value for key in keys(item, f"{path}[]")}
    if isinstance(value, dict):
        return {key for name, item in value.items() for key in keys(item, f"{path}.{name}")}
    return {path}


def assert_has_all_of(new, old):
    """A folder keeps each file, each column in its place, and each key."""
    for path in old.glob("*.csv"):
        before, after = (next(csv.reader(file.open())) for file in (path, new / path.name))
        assert after[:len(before)] == before
    assert keys(json.loads((old / "summary.json").read_text())) <= keys(
        json.loads((new / "summary.json").read_text()))


@each_release
def test_a_result_folder_opens_and_its_grid_repeats_the_run(run, tmp_path, release):
    shutil.copytree(release / "result", tmp_path / "old")
    run("pbsgrid", "audit", "old")
    run("pbsgrid", "report", "old")
    assert "north" in (tmp_path / "old/report.html").read_text()
    run("pbsgrid", "replay", FROZEN / "jobs.csv", "--grid", "old/grid.xml", "--trace", "--out=new")
    assert_has_all_of(tmp_path / "new", release / "result")
    # Times follow the rules of the release that replays. The same jobs run and the same files move.
    for name, columns in (("jobs.csv", "job_id submission_time final_state site deadline reason"),
                          ("transfers.csv", "job_id kind file route bytes source target")):
        before, after = (sorted([row[column] for column in columns.split()]
                                for row in csv.DictReader((tmp_path / folder / name).open()))
                         for folder in ("old", "new"))
        assert after == before


@each_release
def test_a_grid_file_is_read_whole(run, tmp_path, release):
    def facts(path):
        return {(place, element.tag, *attribute)
                for place, element in enumerate(ElementTree.parse(path).iter())
                for attribute in element.items() if attribute[0] != "format"}

    run("pbsgrid", "replay", FROZEN / "jobs.csv", "--grid", FROZEN / "grid.xml", "--out", "new",
        "--routing", ElementTree.parse(release / "result/grid.xml").getroot().get("routing"))
    assert facts(release / "result/grid.xml") <= facts(tmp_path / "new/grid.xml")


@each_release
def test_a_comparison_opens(run, tmp_path, release):
    shutil.copytree(release / "comparison", tmp_path / "old")
    run("pbsgrid", "report", "old")
    assert "fcfs" in (tmp_path / "old/report.html").read_text()
    run("pbsgrid", "compare", FROZEN / "jobs.csv", "--grid", FROZEN / "grid.xml", "--model", 1,
        "--discipline", "easy,fcfs", "--out", "old")
    assert_has_all_of(tmp_path / "old", release / "comparison")


@each_release
def test_a_store_opens_and_its_jobs_run_on(live, release):
    system = live.stopped()
    (system.folder / "server_priv").mkdir(0o700, parents=True)
    shutil.copyfile(release / "server.db", system.folder / "server_priv/server.db")
    system.up("--clock", "manual")
    system.assert_shows(release / "stopped.txt")
    status = json.loads((release / "status.json").read_text())
    assert keys(status) <= keys(system.status())
    assert system.status()["clock"] == status["clock"]
    assert "a note" in system.run("pbsnodes", "gpu1").stdout
    assert "walltime = 00:10:00" in system.qmgr("list queue short").stdout
    # Its complete jobs are as old as the release, and the drain would forget them.
    system.qmgr(f"set server keep_completed = {2 ** 31 - 1}")
    system.drain()
    # Release 0.1.0 gave the faster GPU node to jobs that ask for no GPU; these have no site yet.
    system.assert_shows(release / "drained.txt",
                        placed_anew=["4", "5[2]", "5[3]"] if release.name == "0.1.0" else [])
    assert system.job("4")["site"] == "south"
    assert system.qsub() == "7"


# test_migrations.py has those of 0.1.0.
@pytest.mark.parametrize("kept", [
    path.parent for path in sorted(FROZEN.glob("*/*/server.db")) if path.parts[-3] != "0.1.0"
], ids=lambda path: str(path.relative_to(FROZEN)))
def test_a_store_of_each_kind_opens_whole(live, kept):
    system = live.stopped()
    system.env["HOME"] = str(system.folder.parent)
    (system.folder / "server_priv").mkdir(0o700, parents=True)
    shutil.copyfile(kept / "server.db", system.folder / "server_priv/server.db")
    system.up("--clock", "manual")
    system.assert_shows(kept / "stopped.txt")
    status, expected = system.status(), json.loads((kept / "status.json").read_text())
    for key in "clock", "sites", "transfers", "moving", "reservations":
        assert status[key] == expected[key]
    assert set((kept / "nodes.txt").read_text().splitlines()) <= set(
        system.qmgr("print node @default").stdout.splitlines())
    if (kept / "drained.txt").exists():
        system.drain()
        system.assert_shows(kept / "drained.txt", *["-x"] * (kept.name == "openpbs"))


@each_release
def test_a_plugin_built_against_its_header_loads(run, release):
    run("cc", "-shared", "-fPIC", f"-I{release}", release / "two_choices.c", "-o", "old.so")
    done = run("pbsgrid", "replay", FROZEN / "jobs.csv", "--grid", FROZEN / "grid.xml", "--json",
               "--plugin", "old.so", "--placement", "two-choices")
    assert json.loads(done.stdout)["jobs"]["completed"] == 4


@each_release
def test_an_order_built_against_its_header_loads(run, tmp_path, release):
    (tmp_path / "order.c").write_text("""#include <pbsgrid_policy.h>
static int64_t rank(const struct job_view *job, const struct policy_state *state)
{ return -job_view_submit(job); }
static const struct order_policy last = { { "last", "the newest first" }, rank };
const struct pbsgrid_plugin pbsgrid_plugin = { PBSGRID_PLUGIN_VERSION,
                                               .order = POLICY_LIST(order, &last) };""")
    (tmp_path / "grid.xml").write_text("<grid><site name='a'><nodes/></site></grid>")
    (tmp_path / "jobs.csv").write_text("id,submit,runtime\na,0,9\nb,1,9\nc,2,9\n")
    run("cc", "-shared", "-fPIC", f"-I{release}", "order.c", "-o", "old.so")
    run("pbsgrid", "replay", "jobs.csv", "--grid", "grid.xml", "--plugin", "old.so", "--order",
        "last", "--out", "out")
    rows = csv.DictReader((tmp_path / "out/jobs.csv").read_text().splitlines())
    assert [row["job_id"] for row in rows] == ["a", "c", "b"]
