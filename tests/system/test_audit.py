"""pbsgrid audit: good folders pass, and each kind of planted fault is named with file and line."""
import json
import re

import pytest

from auditing import MB, Folder
from conftest import ROOT
from replaying import NOON, replay, run_record, swf_line

EXAMPLES = sorted(path.name for path in (ROOT / "etc" / "examples").iterdir()
                  if (path / "jobs.csv").exists())

# Cores 0-3 are a01's, 4-7 a02's, and 8-11 c01's.
GRID = """<grid name="audited" replication="pull" placement="origin">
  <site name="a"><nodes count="2" cores="4" memory="8gb" gpus="1" rate="20mb/s"/>
    <storage name="a-disk" capacity="250mb" rate="30mb/s"/></site>
  <site name="b"><storage name="b-disk"/></site>
  <site name="c"><nodes count="1" cores="4"/></site>
  <router name="r"/>
  <link from="a" to="r" rate="10mb/s" latency="1"/>
  <link from="r" to="b"/>
  <link from="r" to="c"/>
  <file name="f" size="100mb" at="b-disk"/>
  <file name="g" size="100mb" at="b-disk"/>
  <file name="h" size="100mb" at="b-disk"/>
</grid>
"""
JOBS = """id,submit,runtime,nodes,mem,deadline,origin,inputs,outputs,after
first,0,100,1:ppn=2:gpus=1,6gb,,a,f,out:50mb@b,
beside,11,100,1:ppn=2,1gb,,a,,,
child,0,10,1:ppn=1,,,a,out,,first
timed,200,50,1:ppn=1,,100,a,f,,
evicts,300,10,1:ppn=1,,,a,g h,,
late,400,50,1:ppn=1,,10,a,,,
away,500,10,1:ppn=1,,,c,g,,
"""


@pytest.fixture
def folder(run, tmp_path):
    (tmp_path / "grid.xml").write_text(GRID)
    (tmp_path / "jobs.csv").write_text(JOBS)
    result = replay(run, tmp_path / "out", "--grid", "grid.xml", "jobs.csv")
    assert result.starts() == {"first": 11, "beside": 11, "child": 123, "timed": 200,
                               "evicts": 321, "away": 500}
    return Folder(run, result.folder)


def exclusive(f):
    f.add("needs.csv", "first", "exclusive", "", "", "")
    return f.set("jobs.csv", "first")


def one_at_a_time(f):
    grid = f.path / "grid.xml"
    grid.write_text(grid.read_text().replace('latency="1"', 'latency="1" active="1"'))
    return f.set("transfers.csv", "evicts h")


def failed_parent(f):
    f.set("jobs.csv", "first", success=0, final_state="COMPLETED_FAILED")
    return f.set("jobs.csv", "child")


def evicted_while_read(f):
    f.set("events.csv", "removed f", time=210)
    f.edit("events.csv", lambda rows: bool(rows.sort(key=lambda row: int(row["time"]))))
    return f.set("local.csv", "timed")


def late_source(f):
    return f.set("transfers.csv", "child", start=100, end=105)


def smaller_disk(f):
    grid = f.path / "grid.xml"
    grid.write_text(grid.read_text().replace("250mb", "199mb"))
    return f.set("events.csv", "booked h")


FAULTS = {
    "core": (lambda f: f.set("jobs.csv", "first", allocated_resources="1-2"),
             "takes core 2 of node a01, which job beside"),
    "too few cores": (lambda f: f.set("jobs.csv", "beside", allocated_resources="2"),
                      "holds 1 cores, and asked for 2"),
    "no such core": (lambda f: f.set("jobs.csv", "beside", allocated_resources="11-12"),
                     "not a rising list of the grid's cores"),
    "site": (lambda f: f.set("jobs.csv", "beside", site="c"), 'not those of the site "c"'),
    "exclusive": (exclusive, "shares node a01 with job beside"),
    "memory": (lambda f: f.set("shares.csv", "beside", memory=7 << 30), "memory on node a01"),
    "gpus": (lambda f: f.set("shares.csv", "beside", gpus=2), "3 GPUs on node a01, which has 1"),
    "memory withheld": (lambda f: f.drop("shares.csv", "beside", ("needs.csv", "beside memory")),
                        "holds 0 bytes of memory"),
    "share elsewhere": (lambda f: f.set("shares.csv", "beside", node="a02"), "not run on node a02"),
    "port": (lambda f: f.set("local.csv", "timed", rate=20 * MB + 1), "the port of node a01"),
    "storage rate": (lambda f: f.set("local.csv", "timed", rate=31 * MB), "/s on storage a-disk"),
    "link": (lambda f: f.set("transfers.csv", "evicts h", rate=10 * MB + 1),
             "the link from r to a"),
    "unfair share": (lambda f: f.set("transfers.csv", "evicts h", start=305),
                     "fair share is 78643200 bytes, and it moves 104857600"),
    "idle share": (lambda f: f.set("transfers.csv", "first f", end=10.001), "its fair share is"),
    "shared in no time": (lambda f: f.set("transfers.csv", "first f", end=0), "fair share is 0"),
    "slow for no reason": (lambda f: f.set("transfers.csv", "away g", start=499), "nothing limits"),
    "too many active": (one_at_a_time, "2 shared transfers on the link from r to a"),
    "link back": (lambda f: f.set("transfers.csv", "stageout", rate=11 * MB), "link from a to r"),
    "space": (smaller_disk, "space on storage a-disk"),
    "faster than its rate": (lambda f: f.set("transfers.csv", "first f", end=9, rate=10 * MB),
                             "cannot move"),
    "in no time": (lambda f: f.set("transfers.csv", "first f", end=0, rate=0), "cannot move"),
    "no link": (lambda f: f.set("transfers.csv", "first f", route="b a"), "no link joins b and a"),
    "no router": (lambda f: f.set("transfers.csv", "first f", route="b x a"), 'router "x"'),
    "route's start": (lambda f: f.set("transfers.csv", "first f", route="c r a"), "not begin"),
    "route's end": (lambda f: f.set("transfers.csv", "away", route="b r a"), "another site"),
    "source never": (lambda f: f.set("transfers.csv", "away", source="a-disk", route="a r c",
                                     file="f"), "a-disk does not hold f"),
    "source not yet": (late_source, "b-disk does not hold out from 100"),
    "source no more": (evicted_while_read, "a-disk does not hold f from 200 to 250"),
    "bytes": (lambda f: f.set("transfers.csv", "away", bytes=100 * MB - 1),
              f"moves {100 * MB - 1} bytes of g, which has {100 * MB}"),
    "output's bytes": (lambda f: f.set("transfers.csv", "stageout", bytes=1), "moves 1 bytes"),
    "output too soon": (lambda f: f.set("transfers.csv", "stageout", start=110),
                        "before job first"),
    "output lost": (lambda f: f.drop("transfers.csv", "stageout", ("jobs.csv", "first")),
                    "its output out is never stored"),
    "copy from nowhere": (lambda f: f.drop("transfers.csv", "first f", ("events.csv", "stored f")),
                          "no transfer has brought it"),
    "no space booked": (lambda f: f.drop("events.csv", "booked h", ("transfers.csv", "evicts h")),
                        "no space booked for h"),
    "space left booked": (lambda f: f.add("events.csv", 600, "booked", "", "f", "a-disk", 1, 0,
                                          9),
                          "stays booked"),
    "master evicted": (lambda f: f.add("events.csv", 600, "removed", "", "f", "b-disk", 100 * MB,
                                       1, 0),
                       "master copy of f is removed"),
    "slow read": (lambda f: f.set("local.csv", "timed", rate=1, bytes=1), "cannot read f"),
    "submission": (lambda f: f.move("beside", 10), "before its submission at 11"),
    "input late": (lambda f: f.set("transfers.csv", "first f", start=0.5, end=10.5),
                   "f arrives at 11.5, after job first starts at 11"),
    "input never": (lambda f: f.drop("transfers.csv", "away", ("jobs.csv", "away")),
                    "without its input g"),
    "read unbooked": (lambda f: f.drop("local.csv", "timed", ("jobs.csv", "timed")),
                      "without its input f"),
    "parent runs": (lambda f: f.move("child", 110), "before its parent first ends at 111"),
    "parent failed": (failed_parent, "its parent first did not succeed"),
    "deadline": (lambda f: f.move("timed", 251), "ends at 301, after its deadline at 300"),
    "admitted": (lambda f: f.add("events.csv", 600, "admitted", "late", "", "", "", "", ""),
                 "job late is admitted, and then never runs"),
    "walltime": (lambda f: f.set("jobs.csv", "beside", requested_time=99), "past its walltime"),
    "sums": (lambda f: f.set("jobs.csv", "beside", execution_time=99), "do not add up"),
    "twice": (lambda f: f.set("jobs.csv", "late", job_id="beside"), "already has a row"),
    "rejected": (lambda f: f.set("jobs.csv", "late", starting_time=400), "and yet has a run"),
    "unknown job": (lambda f: f.set("needs.csv", "child after", name="x"), "no row in jobs.csv"),
    "not a time": (lambda f: f.set("transfers.csv", "away", end="soon"), '"soon" is not a time'),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_planted_fault(folder, kind):
    plant, cause = FAULTS[kind]
    folder.names(plant(folder), cause)


@pytest.mark.parametrize("key", [
    "submitted", "completed", "succeeded", "killed", "rejected", "background", "with_deadline",
    "met_deadline", "core_seconds", "background_core_seconds", "mean_wait", "makespan",
    "deadline_satisfaction", "wan_bytes", "lost", "missed_deadlines", "failed_runs",
    "interruptions", "interrupted_core_seconds"])
def test_summary_must_agree(folder, key):
    path = folder.path / "summary.json"
    summary = json.loads(path.read_text())
    next(part for part in (summary, summary["jobs"], summary["faults"]) if key in part)[key] += 1
    path.write_text(json.dumps(summary, indent=2))
    line = next(number for number, text in enumerate(path.read_text().splitlines(), 1)
                if f'"{key}":' in text)
    folder.names(f"summary.json:{line}", f"for {key}")


def test_a_lost_job_is_missed(folder):
    folder.drop("jobs.csv", "late", ("jobs.csv", "first"))
    assert "give 6 for submitted" in folder.run("pbsgrid", "audit", "out", status=1).stdout


def test_a_logs_eligibility_and_background_jobs(run, tmp_path):
    (tmp_path / "log").write_text(
        run_record("1.s", 0, None, "n1/0", extra="Resource_List.walltime=01:00:00") +
        run_record("2.s", 50, 100, "n1/1", queued=10).replace(f"etime={NOON + 10}",
                                                              f"etime={NOON + 40}"))
    result = replay(run, tmp_path / "out", "log")
    assert result.starts(NOON) == {"2.s": 40}
    assert [run["job_id"] for run in result.read("runs.csv")] == ["1.s"]
    folder = Folder(run, result.folder)
    folder.names(folder.move("2.s", NOON + 39), f"before it is eligible at {NOON + 40}")
    folder.names(folder.set("jobs.csv", "2.s", allocated_resources="0"), r"job 1.s \(.*runs.csv:2")


def test_only_the_first_hundred_faults_are_listed(run, tmp_path):
    (tmp_path / "t.swf").write_text("; MaxProcs: 1\n" +
                                    "".join(swf_line(job, job, 1, 1) for job in range(1, 151)))
    jobs = replay(run, tmp_path / "out", "t.swf").folder / "jobs.csv"
    jobs.write_text(jobs.read_text().replace(",1,COMPLETED", ",0,COMPLETED"))
    lines = run("pbsgrid", "audit", "out", status=1).stdout.splitlines()
    assert len(lines) == 101 and lines[-1].startswith("150 faults. The first 100 are listed.")


def test_names_that_need_quoting(run, tmp_path):
    (tmp_path / "jobs.csv").write_text('id,submit,runtime,inputs,outputs,after\n'
                                       '"=a,""b",0,1,,-x:1mb \'-x:2mb,\n'
                                       '\'+c,0,1,-x \'-x,,"=a,""b"\n')
    assert len(replay(run, tmp_path / "out", "jobs.csv").starts()) == 2


def test_what_is_no_result_folder(folder, run):
    run("pbsgrid", "audit", status=2)
    run("pbsgrid", "audit", "out", "out", status=2)
    assert "nowhere is not a folder" in run("pbsgrid", "audit", "nowhere", status=1).stderr
    assert "has no summary.json" in run("pbsgrid", "audit", ".", status=1).stderr
    for text, cause in [("", " is empty"), ("job_id\n", ":1: there is no column node"),
                        ("job_id,node,start,end,memory,gpus\n\nx,y\n", ":3: the row has 2 cells"),
                        ('a"b\n', ":1: a quote")]:
        (folder.path / "shares.csv").write_text(text)
        assert f"out/shares.csv{cause}" in run("pbsgrid", "audit", "out", status=1).stderr
    (folder.path / "shares.csv").unlink()
    assert "cannot read out/shares.csv" in run("pbsgrid", "audit", "out", status=1).stderr


def test_it_includes_nothing_of_the_scheduler():
    sources = "".join(path.read_text() for path in (ROOT / "src" / "audit").glob("*.[ch]"))
    included = set(re.findall(r'#include "((?!audit/|lib/).*)"', sources))
    assert included == {"gridfile/grid_file.h", "resource/topology.h"}


@pytest.mark.parametrize("model", "1234")
@pytest.mark.parametrize("options", ["", "--transfers eager --on-failure drop",
                                     "--replication push-central --control-latency 1"])
def test_examples_pass(run, tmp_path, model, options):
    for case in EXAMPLES:
        source = ROOT / "etc" / "examples" / case
        assert replay(run, tmp_path / case, "--grid", source / "grid.xml", source / "jobs.csv",
                      "--model", model, *options.split()).rows


@pytest.mark.parametrize("model", "1234")
def test_real_logs_pass(run, tmp_path, shared, model):
    for logs in sorted(shared("data/accounting").iterdir()):
        if logs.is_dir():
            assert replay(run, tmp_path / "out", logs, "--model", model).rows


def test_the_queue_of_a_link(run, tmp_path):
    (tmp_path / "grid.xml").write_text(GRID.replace('latency="1"', 'active="1"'))
    (tmp_path / "jobs.csv").write_text("id,submit,runtime,origin,nodes,inputs\n" + "".join(
        f"j{name},{submit},1,a,1:a,{name}\n" for submit, name in enumerate("fgh")))

    def fresh():
        result = replay(run, tmp_path / "out", "--grid", "grid.xml", "jobs.csv",
                        "--replication", "none")
        assert [(row["asked"], row["start"]) for row in result.transfers] == [
            ("0", "0"), ("1", "10"), ("2", "20")]
        return Folder(run, result.folder)

    folder = fresh()
    folder.names(folder.set("transfers.csv", "jh", start=25, end=35),
                 "it waits until 25, though at 20 every link of its route has a place")
    folder = fresh()
    folder.set("transfers.csv", "jh", asked=0.5)
    folder.names(folder.set("transfers.csv", "jg"), "at 10 it passes the transfer of")
    folder = fresh()
    folder.names(folder.set("transfers.csv", "jg", asked=11), "before it is asked for at 11")
