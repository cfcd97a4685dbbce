"""pbsgrid audit on a grid that fails and has rules: each planted fault is named."""
import pytest

from auditing import MB, Folder
from replaying import replay_table

# Cores 0-1 are a1's, 2-3 a2's, and 4-5 b1's.
GRID = """<site name="a"><nodes names="a[1-2]" cores="2"/><storage/></site>
<site name="b"><nodes name="b1" cores="2"/><storage/></site>
<link from="a" to="b" rate="10mb/s"></link>
<file name="f" size="100mb" at="b-disk"/>
<fail nodes="a1" at="20" until="30"/><fail link="a b" at="205" until="210"/>
<limit jobs="9"/>"""
JOBS = """id,submit,runtime,walltime,nodes,mem,deadline,inputs,user,group,queue,rerunnable
again,0,50,,1:a,1gb,,,ann,red,long,
once,0,50,,1:a,,,,bob,red,short,no
both,100,10,40,1:a+1:b,,,,ann,,,
reader,200,10,,1:a,,,f,ann,,,
timed,300,10,,1:a,,100,f,ann,,,
"""


@pytest.fixture
def folder(run, tmp_path):
    result = replay_table(run, tmp_path, GRID, JOBS)
    assert result.starts() == {"again": 20, "once": 0, "both": 100, "reader": 220, "timed": 310}
    return Folder(run, result.folder)


def edit_grid(folder, old, new):
    path = folder.path / "grid.xml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


ADDED = [
    ('<fail nodes="a2" at="69"/>', "jobs.csv", "again", "at 69 job again runs on node a2, which"),
    ('<fail site="b" at="109" until="110"/>', "jobs.csv", "both", "node b1, which is down"),
    ('<join nodes="b1" at="101"/>', "jobs.csv", "both", "at 100 job both runs on node b1"),
    ('<fail site="a" at="5" until="6"/>', "runs.csv", "again", "at 5 job again runs on node a1"),
    ('<offline site="b" at="100"/>', "jobs.csv", "both", "node b1, which takes no work"),
    ('<outage nodes="b1" at="139" until="150"/>', "jobs.csv", "both", "outage of node b1 at 139"),
    ('<fail link="a b" at="309"/>', "transfers.csv", "timed", "link between a and b, which is"),
    ('<fail site="b" at="309"/>', "transfers.csv", "timed", "link between a and b, which is"),
    ('<fail storage="b-disk" at="301"/>', "transfers.csv", "timed", "storage b-disk, which is"),
    ('<limit jobs="1"/>', "runs.csv", "again", "2 running jobs under a limit of 1"),
    ('<limit per="group" cores="1"/>', "runs.csv", "again", "2 running cores under a limit of 1"),
    ('<limit user="bob" queue="short" jobs="0"/>', "jobs.csv", "once", "under a limit of 0"),
    ('<queue name="long" property="a1"/>', "jobs.csv", "again", "no host of queue long"),
    ('<cycle every="100"/>', "jobs.csv", "reader", "between two of the scheduler's cycles"),
    ("<one-user-per-node/>", "runs.csv", "again", "node a1, where another user's job runs"),
]


@pytest.mark.parametrize("element, table, job, cause", ADDED)
def test_a_run_that_the_grid_forbids(folder, element, table, job, cause):
    edit_grid(folder, "</grid>", f"{element}</grid>")
    folder.names(folder.set(table, job), cause)


def test_what_only_borders_on_a_run_is_no_fault(folder, run):
    edit_grid(folder, "</grid>", '<fail nodes="b1" at="110"/><offline site="b" at="101"/>'
              '<outage nodes="b1" at="140" until="150"/><limit per="user" jobs="1"/></grid>')
    run("pbsgrid", "audit", "out")


def test_a_daily_rate_is_passed(folder):
    edit_grid(folder, '"10mb/s"/>',
              '"10mb/s"><daily from="00:05:05" to="00:06" rate="9mb/s"/></link>')
    folder.names(folder.set("transfers.csv", "timed"),
                 f"at 305 .* which has {9 * MB} at that time of day")


def test_runs_are_cut_short_without_a_fault(folder):
    edit_grid(folder, 'at="20"', 'at="21"')
    for table, job in ("runs.csv", "again"), ("jobs.csv", "once"):
        folder.names(folder.set(table, job), "cut short at 20, when nothing that it needs fails")


def excuse(folder):
    folder.add("events.csv", 400, "admitted", "timed", "", "", "", "", "")
    folder.set("jobs.csv", "timed", final_state="REJECTED", success=0, starting_time="",
               finish_time="", allocated_resources="")
    return folder.add("events.csv", 401, "displaced", "timed", "", "", "", "", "")


@pytest.mark.parametrize("plant, cause", [
    (excuse, "job timed is displaced at 401, when nothing fails"),
    (lambda f: f.set("jobs.csv", "both", allocated_resources="0-1", site="a"),
     "starts at 100 without all of its part at b"),
    (lambda f: f.set("runs.csv", "again", end=21), "overlaps another"),
    (lambda f: f.set("runs.csv", "again", allocated_resources="1"), "which job once"),
    (lambda f: f.set("shares.csv", "again a1", end=19), "not run on node a1 from 0 to 19"),
    (lambda f: f.set("transfers.csv", "timed", cancelled=1), "cancelled, though nothing fails"),
    (lambda f: f.set("transfers.csv", "reader 210", cancelled=1) and f.set("jobs.csv", "reader"),
     "without its input f"),
    (lambda f: f.set("transfers.csv", "reader 205", cancelled=0), f"moves {50 * MB} bytes of f"),
])
def test_a_planted_row(folder, plant, cause):
    folder.names(plant(folder), cause)
