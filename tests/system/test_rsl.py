"""Globus job descriptions in place (docs/guides/workflows.md). test_submit.py has more in a live
system.
"""
import json

import pytest
from conftest import ROOT

pytest_plugins = ["live"]

GRID = """<grid>
  <site name="big"><nodes count="4" cores="8" memory="16gb"/><storage name="big-disk"/></site>
  <site name="small"><nodes count="2" cores="2" memory="2gb"/><storage name="small-disk"/></site>
  <site name="far"><storage name="far-disk"/></site>
  <link from="big" to="small"/><link from="big" to="far" rate="1mb/s"/>
  <file name="/data/a" size="100mb" at="far-disk"/></grid>"""


@pytest.fixture
def place(run, tmp_path):
    (tmp_path / "grid.xml").write_text(GRID)

    def placements(text, *options, status=0):
        (tmp_path / "job.rsl").write_text(text)
        done = run("pbsgrid", "place", "--grid", "grid.xml", "--json", *options, "job.rsl",
                   status=status)
        return json.loads(done.stdout)["scripts"][0]["placements"]
    return placements


def notes(placement):
    return [(note["line"], note["text"]) for note in placement["notes"]]


def test_one_job(place):
    first = place("""\ufeff(* a comment (with brackets) *)\r
        & (rsl_substitution = (TOP "/da") (FILE $(TOP)#'ta'/a))
          (Executable = a.out) (arguments = 1 "two words") (COUNT = 5) (host_count = 2)
          (max_wall_time = 90) (memory >= 100) (queue = long)
          (file_stage_in = (gsiftp://far:2811$(FILE) in))
          (file_stage_out = (out "gsiftp://far/data/b"))
          (two_phase = 30)""", "--model", "1")[0]
    assert (first["site"], first["walltime"], first["start"]) == ("big", 5400, 100)
    assert [(node["cores"], node["memory"] >> 20) for node in first["nodes"]] == [(3, 300),
                                                                                  (2, 200)]
    assert [(move["file"], move["to"]) for move in first["transfers"]] == [("/data/a", "big"),
                                                                           ("/data/b", "far")]
    assert (7, "two_phase ignored: it has no meaning here") in notes(first)
    assert any(line == 4 and "queue long ignored" in text for line, text in notes(first))


def test_a_contact_pins_a_job_or_is_said_to_be_ignored(place):
    job = '&(executable=a)(maxTime=1)(resourceManagerContact="{}:2119/jobmanager-pbs:/O=x")'
    assert place(job.format("small"))[0]["site"] == "small"
    assert notes(place(job.format("elsewhere.org"))[0]) == [
        (1, "site elsewhere.org ignored: this grid has none of that name")]


def test_parts_start_together_in_every_model(place, tmp_path):
    (tmp_path / "busy.pbs").write_text("#PBS -l nodes=2:ppn=2:small,walltime=100\ntrue\n")
    placements = place("+(&(resourceManagerContact=small)(executable=a)(count=3)(maxTime=1))"
                       "(&(resourceManagerContact=big)(executable=b)(count=9)(maxTime=2))",
                       "--behind", "busy.pbs")
    assert [(each["site"], each["cores"], each["start"], each["end"]) for each in placements] == [
        ("small+big", 12, 100, 220)] * 4


def test_distinct_sites_are_chosen_for_parts_that_name_none(place):
    """The first part would take the one site that can hold the second."""
    first = place("+(&(executable=a))\n"
                  "(&(executable=b)(count=20)(resourceManagerContact=gone))")[0]
    assert first["site"] == "small+big"
    assert (1, "part (1) names no site of this grid, and goes to small") in notes(first)
    assert (1, "part gone names no site of this grid, and goes to big") in notes(first)


def test_parts_with_one_contact_share_a_site(place):
    part = "(&(executable=a)(count=2)(resourceManagerContact=small))"
    assert [(each["site"], each["cores"]) for each in place("+" + part * 2)] == [("small", 4)] * 4


@pytest.mark.parametrize("text, line, cause", [
    ("&(count=2)", 1, "there is no (executable=...)"),
    ("&(executable=a)\n(count=two)", 2, 'count: "two"'),
    ("&(executable=a)\n(count=0)", 2, 'count: "0"'),
    ("&(executable=a)\n(count=1)\n(Count=2)", 3, "Count: it is given twice"),
    ("&(executable=a)(stdout=a b)", 1, "one value, or a list"),
    ("&(executable=$(SCRATCH_DIRECTORY)/a)", 1, "$(SCRATCH_DIRECTORY)"),
    ("&(executable=a b)", 1, "it takes one value"),
    ("&(executable=a)\n(count=2\n\n", 2, '"(" is never closed'),
    ('&(executable=a)\n(arguments="x\n)\n', 2, "a quote is never closed"),
    ("&(executable=a)\n(* open\n", 2, "comment is never closed"),
    ("&(executable=a)\n(count 2)", 2, 'expected "="'),
    ("&(executable=a)\n(count<2)", 2, 'only "="'),
    ("&(executable=a))", 1, "the end of the file"),
    ("&(executable=$(NOWHERE)/a)", 1, "$(NOWHERE)"),
    ("&(executable=\u201ca\u201d)", 1, "U+201C"),
    ("&(executable=a)(environment=A B)", 1, "it takes pairs"),
    ("&(executable=a)(environment=('A;B' c))", 1, '"A;B" is no name'),
    ("&(executable=a)(jobType=condor)", 1, "single, multiple or mpi"),
    ("|(&(executable=a))(&(executable=b))", 1, "alternatives"),
    ("&(executable=a)(arguments=" + "(" * 1000, 1, "nest at most"),
    ("&(rsl_substitution=(A xx)" + "(A $(A)$(A))" * 60 + ")", 1, "over the limit"),
    ("+" + "(&(executable=a))" * 3, 1, "no site is left for part (3) of 3"),
    ("+(&(executable=a))(&(executable=a)(count=99))", 1, "no site can hold part (2)"),
], ids=lambda value: ascii(value)[:30])
def test_faults_name_line_and_cause(place, text, line, cause):
    refused = place(text, status=1)[0]
    assert refused["line"] == line and cause in refused["cause"]


@pytest.mark.parametrize("kind, mebibytes", [("single", 600), ("multiple", 2400), ("mpi", 2400)])
def test_memory_is_for_each_process(place, kind, mebibytes):
    first = place(f"&(executable=a)(count=4)(jobType={kind})(maxMemory=600)(minMemory=0)")[0]
    assert sum(node["memory"] for node in first["nodes"]) == mebibytes << 20


@pytest.fixture
def execute(run, tmp_path):
    """Runs a job whose program, work/solver, is the given shell text; returns its exit status."""
    def execute_job(text, program):
        (tmp_path / "work").mkdir()
        (tmp_path / "work/solver").write_text(f"#!/bin/sh\n{program}\n")
        (tmp_path / "work/solver").chmod(0o755)
        printed = run("pbsgrid", "with", "--execute", "--", "sh", "-c",
                      "pbsgrid submit -; pbsgrid wait --timeout 20; qstat -f", input=text).stdout
        return int(printed.split("exit_status = ")[1].split()[0])
    return execute_job


def test_a_job_runs_in_its_directory_and_writes_to_each_destination(execute, tmp_path):
    assert execute("&(directory=work)(executable=solver)(library_path=/one /two)"
                   "(stdout=(a)($(GLOBUSRUN_GASS_URL)/./b)($(GLOBUS_CACHED_STDOUT) tag))"
                   "(stderr=(c)(d))(file_clean_up=litter)",
                   'echo "$LD_LIBRARY_PATH"; echo bad >&2; touch litter; exit 3') == 3
    written = {path.name: path.read_text() for path in (tmp_path / "work").iterdir()}
    assert sorted(written) == ["a", "b", "c", "d", "solver"]
    assert written["a"] == written["b"] and written["a"].endswith("/one:/two\n")
    assert written["c"] == written["d"] == "bad\n"


def test_a_scratch_directory_lasts_as_long_as_the_job(execute, tmp_path):
    (tmp_path / "in").write_text("staged\n")
    (tmp_path / "scratch").mkdir()
    assert execute(f"&(directory=$(SCRATCH_DIRECTORY))(scratch_dir={tmp_path}/scratch)"
                   f"(executable={tmp_path}/work/solver)(stdout={tmp_path}/said)"
                   f"(file_stage_in=({tmp_path}/in copy))(file_stage_out=(made {tmp_path}/out))",
                   "pwd; cp copy made; touch litter") == 0
    assert (tmp_path / "said").read_text().startswith(f"{tmp_path}/scratch/")
    assert (tmp_path / "out").read_text() == "staged\n"
    assert not list((tmp_path / "scratch").iterdir())


def test_a_dry_run_is_placed_and_never_submitted(place, live):
    assert place("&(executable=a)(dryRun=yes)")[0]["site"]
    system = live()
    assert "not to run" in system.run("pbsgrid", "submit", "job.rsl", status=1).stderr
    assert system.states() == ""


def test_the_example(run):
    printed = run("pbsgrid", "place", ROOT / "etc/examples/globus/coupled.rsl").stdout
    assert "where    north+east, on 3 nodes" in printed and "east holds 8 of its cores" in printed
