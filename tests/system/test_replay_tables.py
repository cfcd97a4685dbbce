"""pbsgrid replay on job tables and SWF traces, and what it does with files and folders."""
import gzip
import json
import os
import pty
import resource
import subprocess
import time

import pytest

from live import epoch
from replaying import replay, run_record, swf_line

pytest_plugins = ["live"]

CLEAN = "id,submit,runtime,cores,user\nb,5,1.5,2,ann\na,0,10,2,bob\nc,5,1m,,ann\n"
GRID = """<grid name="g"><site name="a"><nodes count="1" cores="2"/><storage name="disk"/></site>
<file name="there" size="1gb" at="disk"/></grid>"""


@pytest.fixture
def workload(run, tmp_path):
    def replay_text(text, *options):
        (tmp_path / "w").write_bytes(text.encode())
        return replay(run, tmp_path / "out", "w", *options)
    return replay_text


@pytest.mark.parametrize("text", [
    CLEAN, CLEAN.replace(",", ";"), CLEAN.replace(",", "\t"), CLEAN.replace(",", " , "),
    CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"), "\ufeff" + CLEAN.rstrip(),
    "Jobs of May\n\n" + CLEAN.replace("\n", "\n,,,,\n\n"), CLEAN.replace("\n", ",\n"),
    CLEAN.replace("id,submit,runtime", '"ID",Submit,Run time').replace(",2,", ',"2.0",'),
    CLEAN.replace(",", ";").replace("1.5", "1,5"), CLEAN.replace(",10,", ",1e+01,"),
    CLEAN.replace("1.5,2", "1.50E+00,2e0"), CLEAN.replace("1m,,", "1m,NA,"), CLEAN + "\0\0\0",
], ids=range(15))
def test_tables_as_people_save_them(workload, text):
    result = workload(text, "--discipline", "fcfs")
    assert result.starts() == {"a": 0, "b": 10, "c": 11.5}
    assert result.column("user") == {"a": "bob", "b": "ann", "c": "ann"}
    assert (result.summary["core_seconds"], result.summary["warnings"]) == (83, [])


def test_rows_that_end_in_cr_may_have_a_cell_of_two_lines(workload):
    """As a Mac's spreadsheet saves them."""
    result = workload('Jobs\rid,submit,runtime\ra,0,10\r"b\nc",0,20\rd,5,10\r')
    assert set(result.jobs) == {"a", "b\nc", "d"}


def test_a_row_of_totals_is_no_job(workload):
    result = workload(CLEAN + "Total,10,71.5,4,\n")
    assert set(result.jobs) == {"a", "b", "c"}
    assert 'the row "Total" adds up those above it' in result.printed
    assert "total" in workload(CLEAN + "total,10,30,1,\n").jobs


@pytest.mark.parametrize("text, message", [
    ("id;submit;runtime\n1;0;1,500\n", 'w:2: runtime: the comma in "1,500" could mark thousands'),
    ("id,submit,runtime\n1,0,NA\n", 'w:2: runtime: "NA" is not a time'),
    ("id,submit,runtime\n1,0,1e99\n", 'w:2: runtime: "1e99" is not a time'),
    ("id,submit,runtime,user\n1,0,1\0,ann\n", "w:2: a cell holds a NUL byte"),
    ("id,submit,runtime,priority\n1,0,1,high\n", 'w:2: priority: "high" is not a whole number'),
    ("id,runtime\n1,1\n", "w:1: there is no column submit"),
    ("id,submit,runtime,ID\n", "w:1: there are two columns named id"),
    ("id,submit,runtime\n1,0,1\n\n2,0,\n", "w:4: the row has no runtime"),
    ("id,submit,runtime\n1,-5,1\n", 'w:2: submit: "-5" is not a time'),
    ("id,submit,runtime\n1,0,1,500\n", "w:2: the row has more cells"),
    ('id,submit,runtime\n"1,0,1\n2,0,1\n', "w:2: a quote is never closed"),
    ('id,submit,runtime\n"a\nb",0,1\n1,0,1\n\n1,0,1\n', 'w:6: the id "1" is that of an earlier'),
    ("id,submit,runtime,cores\n1,0,1,0\n", 'w:2: cores: "0" is not a whole number'),
    ("id,submit,runtime,cores,nodes\n1,0,1,1,1\n", "w:2: the row has both cores and nodes"),
    ("id,submit,runtime,nodes\n1,0,1,2:ppn=x\n", "w:2: nodes=2:ppn=x"),
    ("id,submit,runtime,after\n1,0,1,\n2,0,1,1 3\n", 'w:3: after: no row has the id "3"'),
    ("id,submit,runtime,after\n0,0,1,1\n1,0,1,2\n2,0,1,1\n", "w:3: jobs wait for each other in a "
     "cycle: 1 -> 2 -> 1"),
    ("id,submit,runtime,inputs,outputs\n1,0,1,f,f:1gb\n", "cycle: 1 -> 1"),
    ("id,submit,runtime,origin\n1,0,1,z\n", 'w:2: origin: the grid has no site "z"'),
    ("id,submit,runtime,outputs\n1,0,1,f:1gb@z\n", 'w:2: outputs: the grid has no site "z"'),
    ("id,submit,runtime,outputs\n1,0,1,f\n", 'w:2: outputs: "f" is not NAME:SIZE'),
    ("id,submit,runtime,inputs\n1,0,1,there gone\n", 'w:2: inputs: no row writes "gone"'),
    (swf_line(1, 0, 1, 1) + swf_line(2, 0, "1h", 1), 'w:2: field 4 is "1h"'),
    ("Dear diary\n", "w:1: it is not an accounting log"),
    ("i\0d\0", "it is not plain text"),
    ("", "w: there is no accounting log"),
], ids=range(26))
def test_bad_input_names_file_line_and_cause(run, tmp_path, text, message):
    (tmp_path / "w").write_text(text)
    (tmp_path / "g.xml").write_text(GRID)
    done = run("pbsgrid", "replay", "w", "--grid", "g.xml", "--out", "out", status=1)
    assert message in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_killed_job_stops_its_dependants(workload):
    result = workload("id,submit,runtime,walltime,deadline,after,colour\n"
                      "1,5,100,60,,,red\n2,5,10,,,1\n3,100,10,,50\n4,200,10,,5\n")
    assert result.column("final_state") == {"1": "COMPLETED_WALLTIME_REACHED", "2": "REJECTED",
                                            "3": "COMPLETED_SUCCESSFULLY", "4": "REJECTED"}
    assert (result.jobs["1"]["finish_time"], result.jobs["3"]["deadline"]) == ("65", "150")
    assert result.summary["deadline_satisfaction"] == 0.5
    assert result.summary["warnings"] == ['the column "colour" is ignored']


CANCELLED = ("id,submit,runtime,cancel,after\nruns,0,100,30,\nwaits,5,10,20,\nlate,6,10,1h,\n"
             "orphan,7,1,,waits\nat-once,8,1,0,\n")


def test_a_job_is_cancelled_while_it_waits_or_runs(workload):
    result = workload(CANCELLED)
    assert result.starts() == {"runs": 0, "late": 30}
    assert result.column("final_state") == {
        "runs": "COMPLETED_KILLED", "waits": "CANCELLED", "late": "COMPLETED_SUCCESSFULLY",
        "orphan": "REJECTED", "at-once": "CANCELLED"}
    dated = workload("id,submit,runtime,cancel\na,2024-03-01 20:00,1h,2024-03-01 20:05\n")
    assert dated.jobs["a"]["execution_time"] == "300"


def test_a_live_system_cancels_a_job_across_a_restart(live, tmp_path):
    (tmp_path / "w").write_text(CANCELLED)
    (tmp_path / "one.xml").write_text('<grid><site name="s"><nodes/></site></grid>')
    system = live("--grid", "one.xml")
    zero = system.status()["clock"]["time"]
    system.run("pbsgrid", "submit", "w")
    system.advance(10)
    foreseen = json.loads(system.run("pbsgrid", "forecast", "--json").stdout)["jobs"]
    assert {job["name"]: job["end"] and round(job["end"] - zero) for job in foreseen} == {
        "runs": 30, "waits": None, "late": 40, "orphan": None}
    system.run("qalter", "-p", "5", "1")
    system.restart()
    system.advance(60)
    jobs = {job["Job_Name"]: job for job in system.jobs().values()}
    assert {name: epoch(job["mtime"]) - zero for name, job in jobs.items()} == {
        "runs": 30, "waits": 25, "late": 40, "orphan": 25, "at-once": 8}
    assert [name for name, job in jobs.items() if "exec_host" in job] == ["runs", "late"]
    assert jobs["runs"]["exit_status"] == "271" and "cancel time" not in str(jobs)


def test_place_shows_a_cancelled_job(run, tmp_path):
    (tmp_path / "w").write_text("id,submit,runtime,cancel,after\na,0,100,,\nb,0,10,20,a\n")
    assert "cancelled" in run("pbsgrid", "place", "w", "--model", 1).stdout


def test_a_grid_is_invented_for_a_table(workload, tmp_path):
    table = ("id,submit,runtime,nodes,cores,mem,origin,inputs,outputs\n"
             "1,0,10,2:ppn=4:gpus=1:ib+fat,,1tb,north,,f:1gb@vault\n2,0,10,,30,,south,f,\n")
    result = workload(table)
    assert result.starts() == {"1": 0, "2": 10}
    assert result.summary["grid"] == {"name": "inferred", "sites": 3, "nodes": 16, "cores": 64}
    assert "invented" in result.summary["inferred"]["grid"] and "unlimited links" in result.printed
    (tmp_path / "used.xml").write_bytes(result.files()["grid.xml"])
    assert workload(table, "--grid", "used.xml").rows == result.rows


def test_rows_outside_the_window_count_as_done(workload):
    result = workload("id,submit,runtime,inputs,outputs,after\n1,0,500,,f:1gb\n2,100,1,f,,1\n"
                      "3,200,1\n", "--from", "100", "--to", "200")
    assert (result.starts(), result.counts["outside_window"]) == ({"2": 100}, 2)


def test_text_stays_text_in_a_spreadsheet(workload):
    result = workload('id,submit,runtime,user\n=1+1,0,1,"@a,""b"""\n')
    assert result.column("user") == {"'=1+1": '\'@a,"b"'}


def test_swf_sizes_times_and_outcomes(workload):
    result = workload("; MaxProcs: 4\n; MaxJobs: 99\n\n" + "".join([
        swf_line(1, 0, 100, 1, asked=4, walltime=50, wait=0), swf_line(2, 1, 0, 2, wait=199),
        swf_line(3, 2, 10, 1, status=0), swf_line(4, 3, 10, 5), swf_line(5, 4, -1, 1),
        swf_line(6, 5, 10, -1), swf_line(3, 2, 4, 1, status=2)]))
    assert result.starts() == {"1": 0, "2": 100, "3": 100}
    assert result.column("success") == {"1": "1", "2": "1", "3": "0", "4": "0"}
    assert result.column("recorded_wait") == {"1": "0", "2": "199", "3": "", "4": ""}
    assert result.jobs["1"]["requested_time"] == "100"
    assert (result.counts["rejected"], result.counts["skipped"]) == (1, 2)
    assert result.summary["wait_error"] == pytest.approx(100 / 199)


def test_traces_share_the_earliest_clock(run, tmp_path):
    (tmp_path / "a").write_text("; UnixStartTime: 90000\n" + swf_line("2", 0, 1, 3, wait=7))
    (tmp_path / "b").write_text("; UnixStartTime: 86400\n; TimeZone: 3600\n" + swf_line(1, 0, 1, 1))
    result = replay(run, tmp_path / "out", "a", "b", "--discipline", "recorded")
    assert (result.starts(), result.summary["grid"]["cores"]) == ({"1": 0, "2": 3607}, 3)
    assert list(replay(run, tmp_path / "out", "a", "b", "--from", "1970-01-02 02:00").jobs) == ["2"]


def test_files_that_cannot_be_replayed(run, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "jobs").write_text(CLEAN)
    (tmp_path / "in" / "README").write_text("About these jobs\n")
    (tmp_path / "log").write_text(run_record("1", 0, 1, "a/0"))
    packed = gzip.compress(CLEAN.encode())
    (tmp_path / "cut").write_bytes(packed[:-6])
    (tmp_path / "damaged").write_bytes(packed[:-8] + bytes(4) + packed[-4:])
    assert "README was not read" in run("pbsgrid", "replay", "in").stdout
    for words, status, cause in [("in log", 1, "one kind at a time"), ("cut", 1, "cut short"),
                                 ("damaged", 1, "is damaged"), ("absent", 1, "absent: No such"),
                                 ("", 2, "needs a workload"), ("in --fast", 2, "--fast"),
                                 ("in --discipline recorded", 2, "needs recorded starts")]:
        assert cause in run("pbsgrid", "replay", *words.split(), status=status).stderr


@pytest.mark.parametrize("name, text", [("jobs.csv", CLEAN), ("summary.json", "{}"),
                                        ("grid.xml", '<?xml version="1.0"?>' + GRID)])
def test_out_spares_files_that_it_did_not_write(run, tmp_path, name, text):
    (tmp_path / "w").write_text(CLEAN)
    (tmp_path / name).write_text(text)
    assert name in run("pbsgrid", "replay", "w", "--out", ".", status=1).stderr
    assert (tmp_path / name).read_text() == text


def test_out_replaces_only_earlier_results(workload, run, tmp_path):
    workload(CLEAN)
    (tmp_path / "out" / "notes").write_text("mine")
    assert workload(CLEAN + "d,9,9\n").counts["submitted"] == 4
    assert (tmp_path / "out" / "notes").read_text() == "mine"
    done = run("pbsgrid", "replay", "w", "--grid", "out/grid.xml", "--out", "out", status=1)
    assert "is this run's grid" in done.stderr


def test_an_interrupted_run_does_not_look_complete(workload, run, tmp_path):
    workload("id,submit,runtime\n" + "".join(f"{i},{i},1\n" for i in range(2000)))
    done = run("pbsgrid", "replay", "w", "--out", "out", status=None,
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert done.returncode != 0
    assert not (tmp_path / "out" / "summary.json").exists()
    assert workload(CLEAN).counts["completed"] == 3


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_is_shown_only_on_a_terminal(env, terminal):
    reader, writer = pty.openpty() if terminal else os.pipe()
    with subprocess.Popen(["pbsgrid", "replay", "-"], env=env, stdin=subprocess.PIPE,
                          stdout=subprocess.DEVNULL, stderr=writer) as process:
        # More than a pipe holds, so that the command has started before the pause.
        process.stdin.write(CLEAN.encode() + b"\n" * 200000)
        process.stdin.flush()
        time.sleep(0.6)
    os.close(writer)
    shown = os.read(reader, 1000)
    os.close(reader)
    assert process.returncode == 0
    assert b"Reading standard input" in shown if terminal else shown == b""


def test_a_record_that_follows_a_crash_on_the_same_line_is_read(workload):
    torn = run_record("1.s", 0, 10, "n1/0")[:12] + "\0" * 50
    result = workload(run_record("0.s", 0, 5, "n1/0") + torn + run_record("2.s", 20, 30, "n1/0"))
    assert set(result.jobs) == {"0.s", "2.s"}
    assert "were not read: 1, the first at w:2" in result.printed
