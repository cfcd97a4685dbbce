"""pbsgrid replay on small accounting logs that have the oddities of real ones."""
import gzip
import json

import pytest

from replaying import NOON, record, replay, replay_log, run_record

OPENING = record(0, "Q", "1.srv", "queue=batch")


@pytest.fixture
def log(run, tmp_path):
    return lambda records, *options: replay_log(run, tmp_path, records, *options)


@pytest.mark.parametrize("hosts, slots, nodes, cores", [
    ("a/1+a/0+b/0", 3, 2, 3), ("a/0-19", 20, 1, 20), ("a/0-3,8,10-11+b/5", 8, 2, 18),
    ("a/0*128+b/0*64", 192, 2, 192), ("a/0*2+b/0*0+a/1*2", 4, 1, 4), ("a", 1, 1, 1),
    ("[a]/34", 1, 1, 35), ("+".join(f"n{i}/0*2" for i in range(40000)), 80000, 40000, 80000),
], ids=range(8))
def test_forms_of_exec_host(log, hosts, slots, nodes, cores):
    result = log([run_record("1", 0, 10, hosts)])
    assert result.summary["core_seconds"] == 10 * slots
    assert (result.summary["grid"]["nodes"], result.summary["grid"]["cores"]) == (nodes, cores)


def test_every_column_of_a_job(log):
    result = log([OPENING, run_record("1.srv", 0, 100, "n10/0-1+n9/0-3"),
                  run_record("2.srv", 130, 150, "n9/0-3", queued=5,
                             extra=f"etime={NOON + 20} Resource_List.walltime=100:00:00 "
                                   "Exit_status=271")])
    assert result.jobs["1.srv"]["allocated_resources"] == "0-5"
    assert result.jobs["2.srv"] == {
        "job_id": "2.srv", "workload_name": "accounting", "submission_time": str(NOON + 5),
        "requested_number_of_resources": "4", "requested_time": "360000", "success": "0",
        "final_state": "COMPLETED_FAILED", "starting_time": str(NOON + 100),
        "execution_time": "20", "finish_time": str(NOON + 120), "waiting_time": "95",
        "eligible_time": str(NOON + 20),
        "turnaround_time": "115", "stretch": "5.75", "allocated_resources": "0-3", "user": "ann",
        "site": "cluster", "deadline": "", "recorded_wait": "110", "reason": "exit status 271"}
    assert result.summary["wait_error"] == pytest.approx(30 / 110)
    assert result.summary["utilization"] == pytest.approx(680 / (6 * 150))
    assert (result.summary["mean_wait"], result.summary["makespan"]) == (40, 120)
    assert "simulated 2 40s 0s 1m 20s 1m 20s recorded 2 55s 0s 1m 50s 1m 50s" in result.printed


def test_records_without_a_run_are_counted_by_reason(log):
    times = f"start={NOON} end={NOON + 9}"
    result = log([run_record("1[1].srv", 0, 10, "a/0"), run_record("1[].srv", 0, 10, "a/0"),
                  record(10, "E", "2", f"start=0 end={NOON}"), record(10, "E", "3", times),
                  run_record("4", 0, 10, "a/0*0"), run_record("5", 0, 10, "a/x"),
                  run_record("6", 20, 10, "a/0"), record(10, "E", "7", f"start={NOON}"),
                  record(10, "E", "8", "start=0"), record(11, "L", "license", "floating hour:0"),
                  record(11, "a", "9", "Resource_List.walltime=1"), "stray words\n"])
    assert result.summary["skip_reasons"] == {
        "never started (start=0)": 2, "array parent (its subjobs are the jobs)": 1,
        "no exec_host": 1, "no slots in exec_host": 1, "unreadable exec_host": 1,
        "ends before it starts": 1, "no end time": 1}
    assert (result.counts["skipped"], result.summary["core_seconds"]) == (8, 10)
    assert "2 never started" in result.printed
    assert "not read: 1, the first at log:12" in result.printed


def test_a_job_is_its_last_e_record(log):
    result = log([OPENING, run_record("1", 0, None, "a/0-7"), run_record("1", 0, 10, "a/0-7"),
                  run_record("1", 20, 50, "b/0", queued=0),
                  run_record("1", 60, None, "c/0", queued=0)])
    assert (result.summary["core_seconds"], result.column("execution_time")) == (30, {"1": "30"})
    assert (result.counts["requeued_runs"], result.counts["background"]) == (1, 1)


def test_values_do_not_pass_for_keys(log):
    result = log([run_record("1", 0, 10, "a/0", extra='account="x start=5 end=6" jobname="a,b '
                             "project=p,user=bob Resource_List.walltime=58 ")])
    job = result.jobs["1"]
    assert (job["execution_time"], job["requested_time"], job["user"]) == ("10", "58", "ann")


def test_missing_and_impossible_times_fall_back(log):
    run = f"start={NOON + 50} end={NOON + 60} exec_host=a/0-2 Resource_List.walltime=00:00:03"
    result = log([OPENING, record(60, "E", "1", f"ctime={NOON + 7} {run}"),
                  record(60, "E", "2", run),
                  record(60, "E", "3", f"qtime={NOON + 55} etime={NOON + 58} {run}")])
    assert result.column("recorded_wait") == {"1": "43", "2": "0", "3": "0"}
    assert set(result.column("requested_time").values()) == {"10"}


def test_jobs_from_before_the_window_keep_their_hosts_and_times(log):
    result = log([OPENING, run_record("old", -50, 10, "b/0", queued=-90),
                  run_record("waiting", 20, 30, "a/0", queued=-80)])
    assert result.starts(NOON) == {"old": -50, "waiting": 0}
    assert result.column("allocated_resources") == {"old": "1", "waiting": "0"}
    assert result.summary["wait_error"] is None


def test_exclusive_jobs_take_whole_hosts_unless_the_record_says_otherwise(log):
    records = [OPENING, run_record("1", 0, 100, "a/0", extra="Resource_List.place=scatter:excl"),
               run_record("2", 10, 20, "a/1")]
    assert log(records).starts(NOON) == {"1": 0, "2": 100}
    assert log(records, "--discipline", "recorded").starts(NOON) == {"1": 0, "2": 10}
    assert log(records, "--from", "15").starts(NOON) == {"1": 0, "2": 10}


def test_recorded_runs_of_no_length_start_on_time(log):
    result = log([OPENING, run_record("1", 10, 50, "a/0", queued=0),
                  run_record("2", 10, 10, "a/0", queued=5, extra="Resource_List.walltime=60")],
                 "--discipline", "recorded")
    assert result.starts(NOON) == {"1": 10, "2": 10}
    assert result.summary["grid"]["cores"] == 1


@pytest.mark.parametrize("ending, walltime, seconds", [
    ([], "", 1000), ([], "Resource_List.walltime=300", 300),
    *[([record(40, kind, "bg", zone=-7)], "", 40) for kind in "RDA"],
    ([record(40, "a", "bg", zone=-7)], "", 1000),
    ([run_record("2", 70, 80, "a/0-1", zone=-7)], "", 70),
], ids=["window", "walltime", "R", "D", "A", "altered", "displaced"])
def test_background_load_ends(log, ending, walltime, seconds):
    result = log([record(0, "R", "bg", zone=-7),
                  run_record("bg", 0, None, "a/0-1", extra=walltime, zone=-7), *ending,
                  run_record("1", 990, 1000, "b/0", zone=-7)])
    assert result.summary["background_core_seconds"] == 2 * seconds
    assert (result.counts["background"], result.summary["grid"]["cores"]) == (1, 3)
    assert "bg" not in result.jobs


def test_the_offset_follows_daylight_saving(log):
    day = 86400
    records = [run_record("1", 0, None, "a/0", zone=2), run_record("1", 0, 10, "a/0", zone=2),
               run_record("bg", day, None, "a/0", zone=1), record(day + 60, "D", "bg", zone=1)]
    result = log(records)
    assert result.summary["window"] == {"start": NOON, "end": NOON + day + 60}
    assert result.summary["background_core_seconds"] == 60
    assert log(records, "--from", "2023-11-16 13:00").summary["window"]["start"] == NOON + day


@pytest.mark.parametrize("start, end", [("2023-11-15T14:01:40", "2023-11-15 14:05"),
                                        ("100", "5m"), (f"@{NOON + 100}", "+0:05:00")])
def test_from_and_to(log, start, end):
    result = log([run_record(job, *times, "a/0", queued=queued, zone=2) for job, times, queued in [
        ("past", (0, None), 0), ("past", (0, 50), 0), ("running", (60, 150), 10),
        ("inside", (200, 400), 120), ("later", (400, 500), 300)]], "--from", start, "--to", end)
    assert result.starts(NOON) == {"running": 60, "inside": 150}
    assert result.summary["window"] == {"start": NOON + 100, "end": NOON + 300}
    assert (result.counts["outside_window"], result.summary["utilization"]) == (2, 1)


@pytest.mark.parametrize("options, cause", [
    ("--from 01/02/2023", "write a date as 2016-06-01"), ("--to 2023-02-30", "is not a time"),
    ("--from 2h --to 1h", "is not after"), ("--from 2024-01-01", "from 2023-11-15 12:00:00 to")])
def test_bad_window(run, tmp_path, options, cause):
    (tmp_path / "log").write_text(OPENING + run_record("1", 0, 10, "a/0"))
    assert cause in run("pbsgrid", "replay", "log", *options.split(), status=2).stderr


def test_short_logs_and_gaps_get_warnings(log):
    def days(*numbers):
        return log([run_record(day, day * 43200, day * 43200, "a/0") for day in numbers])
    assert days(*range(20)).summary["warnings"] == []
    assert "the log is short (12h 00m)" in days(0, 1).printed
    assert "the longest: 8d 00h from 2023-11-16 00:00:00" in days(0, 1, 17).printed


def test_same_bytes_however_the_log_is_given(run, tmp_path, env):
    days = [OPENING + run_record("10", 5, None, "b/0", queued=0) + run_record("9", 0, 5, "b/0"),
            run_record("10", 5, 90, "b/0", queued=0) + run_record("11", 6, 95, "a/0", queued=0)]
    (tmp_path / "logs" / "2023").mkdir(parents=True)
    (tmp_path / "logs" / "2023" / "b").write_bytes(gzip.compress(days[0].encode()))
    (tmp_path / "logs" / "a.gz").write_bytes(days[1].replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "logs" / "quiet-day").write_text("")
    wanted = replay(run, tmp_path / "out", "logs").files()
    assert sorted(wanted) == ["events.csv", "grid.xml", "jobs.csv", "local.csv", "needs.csv",
                              "runs.csv", "shares.csv", "summary.json", "transfers.csv"]
    elsewhere = {**env, "TZ": "XYZ-9", "LC_ALL": "de_DE.UTF-8"}
    assert replay(run, tmp_path / "out", "logs/a.gz", "logs", env=elsewhere).files() == wanted
    for text in (days[0] + days[1], days[1] + "\0\0" + days[0].rstrip()):
        piped = replay(run, tmp_path / "out", "-", input=text)
        assert {**piped.files(), "summary.json": wanted["summary.json"]} == wanted
        summary = json.loads(wanted["summary.json"])
        assert {**piped.summary, "inputs": summary["inputs"]} == summary
    assert run("pbsgrid", "replay", "logs", "--json").stdout.encode() == wanted["summary.json"]


def test_a_smaller_grid_rejects_with_a_reason(log, tmp_path):
    (tmp_path / "small.xml").write_text(
        '<grid name="g"><site name="s"><nodes count="1" cores="2"/></site></grid>')
    result = log([run_record("1", 0, 10, "a/0-3"), run_record("2", 0, 10, "b/0")],
                 "--grid", "small.xml")
    assert result.column("final_state") == {"1": "REJECTED", "2": "COMPLETED_SUCCESSFULLY"}
    assert result.summary["rejection_reasons"] == {result.jobs["1"]["reason"]: 1}
    assert result.jobs["1"]["reason"] in result.printed
