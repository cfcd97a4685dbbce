"""A replay keeps the whole life of a log's jobs: their dependencies, and what befell their runs."""
import random

from collections import Counter

import pytest
from auditing import Folder

from replaying import NOON, asking, record, replay_log, run_record

OPENING = record(0, "Q", "0")


@pytest.fixture
def log(run, tmp_path):
    return lambda records, *options, **grid: replay_log(run, tmp_path, records, *options, **grid)


def queued(at, job, extra=""):
    """PBS Pro's Q record."""
    return record(at, "Q", job, f"user=ann ctime={NOON + at} qtime={NOON + at} etime=0 {extra}")


def runs_of(result):
    return [(run["job_id"], run["kind"], int(run["start"]) - NOON, int(run["end"]) - NOON,
             run["allocated_resources"]) for run in result.read("runs.csv") if run["start"]]


@pytest.mark.parametrize("parent, of_parent, of_child, start", [
    ("1.srv", "", "afterok:1.srv.example.org@srv", 200),
    ("1.srv", "Exit_status=1", "afternotok:1", 200),
    ("1.srv", "Exit_status=1", "afterany:1.srv", 200),
    ("1.srv", "", "after:1.srv", 100),
    ("1.srv", "depend=beforeok:2.srv", "on:1", 200),
    ("1[4].srv", "", "afterokarray:1[]", 200),
    ("1.srv", "Exit_status=1", "afterok:1.srv", 100),
    ("1.srv", "", "afterok:9.srv", 100)])
def test_a_dependant_waits_for_a_delayed_parent(log, parent, of_parent, of_child, start):
    eligible = 0 if of_child.startswith("after:") else 100
    result = log([OPENING, run_record("0.srv", 0, 100, "a/0-1"),
                  run_record(parent, 0, 100, "b/0-1", extra=of_parent),
                  queued(0, "2.srv", f"depend={of_child}"),
                  run_record("2.srv", 100, 110, "c/0", queued=0, extra=f"etime={NOON + eligible}")],
                 nodes='<nodes name="a" cores="3"/>')
    assert result.starts(NOON) == {"0.srv": 0, parent: 100, "2.srv": start}
    assert bool(result.summary["unused"]) == (start == eligible)


@pytest.mark.parametrize("eligible, start", [(201, 100), (900, 900)])
def test_a_dependant_gains_with_its_parent_unless_it_was_held_longer(log, eligible, start):
    records = [OPENING, run_record("1", 100, 200, "a/0", queued=0),
               run_record("2", eligible + 5, 999, "a/0", queued=0,
                          extra=f"etime={NOON + eligible} depend=afterok:1")]
    result = log(records)
    assert result.starts(NOON) == {"1": 0, "2": start}
    assert result.summary["waits"]["simulated"]["longest"] == 0
    assert log(records, "--discipline", "recorded").summary["wait_error"] == 0


def test_an_arrays_dependency_holds_its_members(log):
    result = log([queued(0, "5[]", "depend=afterany:4[]")] + [
        run_record(f"{array}[{i}]", start, start + 100 + i, f"a/{i}", queued=0,
                   extra=f"etime={NOON + start}")
        for array, start in ((4, 0), (5, 102)) for i in range(3)], nodes='<nodes cores="2"/>')
    assert min(start for job, start in result.starts(NOON).items() if job[0] == "5") == 202


def large_arrays(kind, size, extra=""):
    """Member 0 of array 4 ends first in the record, and last where the others need not wait."""
    return [OPENING, queued(1, "5[]", f"depend={kind}:4[]"),
            run_record("4[0]", 2, 502, "a/0", queued=2, extra=extra)] + [
        run_record(f"4[{i}]", 600, 610, f"b/{i}", queued=1, extra=extra)
        for i in range(1, size)] + [
        run_record(f"5[{i}]", 610, 620, f"b/{i}", queued=1, extra=f"etime={NOON + 610}")
        for i in range(size)]


@pytest.mark.parametrize("kind, extra, start", [
    ("afterokarray", "", 502), ("afteranyarray", "", 502), ("afterstartarray", "", 11),
    ("afternotokarray", "Exit_status=1", 502)])
def test_a_large_array_is_awaited_whole(log, kind, extra, start):
    records = large_arrays(kind, 40, extra)
    result = log(records, nodes='<nodes cores="40"/>')
    starts = sorted(start for job, start in result.starts(NOON).items() if job[0] == "5")
    assert (len(starts), starts[0]) == (40, start)
    assert log(records, "--discipline", "recorded").summary["wait_error"] == 0


def test_one_rejected_member_of_a_large_array_stops_its_dependants(log):
    records = large_arrays("afterokarray", 40)
    records[2] = run_record("4[0]", 2, 502, "a/0-63", queued=2)
    result = log(records, nodes='<nodes cores="40"/>')
    assert result.summary["jobs"]["completed"] == 39


@pytest.mark.parametrize("kind, cause", [("afterokarray", "ends"), ("afterstartarray", "starts")])
def test_the_audit_knows_every_member_of_a_large_array(log, run, kind, cause):
    folder = Folder(run, log(large_arrays(kind, 40), nodes='<nodes cores="99"/>').folder)
    folder.move("4[7]", NOON + 5000)
    folder.names(folder.set("jobs.csv", "5[3]"), rf"before its parent 4\[7\] {cause}")


def test_two_arrays_cost_the_sum_of_their_sizes(log):
    result = log(large_arrays("afterokarray", 3000))
    assert Counter(need["need"] for need in result.read("needs.csv")) == {
        "array": 3000, "member": 3000}
    assert min(start for job, start in result.starts(NOON).items() if job[0] == "5") == 502


def test_a_run_keeps_its_own_hosts_among_repeated_starts(log):
    result = log([OPENING, run_record("1", 10, None, "a/0", queued=0),
                  run_record("1", 20, None, "a/0", queued=0), record(30, "R", "1"),
                  run_record("1", 40, None, "a/0", queued=0),
                  run_record("1", 40, 50, "b/0", queued=0)], "--discipline", "recorded")
    assert runs_of(result) == [("1", "requeued", 20, 30, "0")]
    assert result.jobs["1"]["allocated_resources"] == "1"


@pytest.mark.parametrize("requeue", [
    record(400, "R", "1"), run_record("1", 100, 400, "a/0", queued=0).replace(";E;", ";R;"),
    run_record("1", 100, 400, "a/0", queued=0)], ids=["bare", "full", "ended"])
def test_a_requeued_run_is_load_and_no_wait(log, requeue):
    records = [OPENING, run_record("1", 100, None, "a/0", queued=0), requeue,
               run_record("1", 450, None, "a/0", queued=0),
               run_record("1", 450, 500, "a/0", queued=0)]
    result = log(records)
    assert runs_of(result) == [("1", "requeued", 0, 300, "0")]
    assert (result.starts(NOON), result.jobs["1"]["recorded_wait"]) == ({"1": 300}, "150")
    assert (result.summary["mean_wait"], result.summary["recorded_utilization"]) == (0, 0.7)
    recorded = log(records + records, "--discipline", "recorded")
    assert runs_of(recorded) == [("1", "requeued", 100, 400, "0")]
    assert (recorded.starts(NOON), recorded.summary["wait_error"]) == ({"1": 450}, 0)


def test_a_start_that_is_tried_again_is_no_run(log):
    result = log([OPENING, run_record("1", 10, None, "a/0", queued=0),
                  run_record("1", 70, 80, "b/0", queued=0)])
    assert (result.summary["grid"]["cores"], result.jobs["1"]["recorded_wait"]) == (1, "70")


@pytest.mark.parametrize("discipline", ["easy", "fcfs", "conservative", "recorded"])
def test_a_suspended_job_holds_no_cores(log, discipline):
    result = log([run_record("1", 0, None, "a/0*8"), record(30, "z", "1"),
                  run_record("2", 30, 150, "a/1*8"), record(150, "r", "1"),
                  run_record("1", 0, 180, "a/0*8", extra="Exit_status=3"),
                  run_record("3", 180, 190, "a/0*8", queued=0,
                             extra=f"etime={NOON + 180} depend=afternotok:1")],
                 "--discipline", discipline)
    assert runs_of(result) == [("1", "part", 0, 30, "0-7"), ("1", "part", 150, 180, "0-7")]
    assert result.starts(NOON) == {"1": 0, "2": 30, "3": 180}
    assert (result.jobs["1"]["finish_time"], result.jobs["1"]["reason"]) == (
        str(NOON + 180), "exit status 3")
    assert (result.summary["core_seconds"], result.summary["utilization"]) == (8 * 190, 1)


@pytest.mark.parametrize("discipline", ["easy", "conservative", "recorded"])
def test_a_released_node_is_free_and_the_job_keeps_the_rest(log, discipline):
    extra = asking("select=2:ncpus=8:mem=1gb place=scatter")
    result = log([run_record("1", 0, None, "a/0*8+b/0*8", extra=extra),
                  record(60, "c", "1", f"ctime={NOON} start={NOON} exec_host=a/0*8"),
                  run_record("2", 60, 100, "b/0*8", queued=10),
                  run_record("1", 0, 100, "a/0*8+b/0*8", extra=extra)], "--discipline", discipline)
    assert runs_of(result) == [("1", "part", 0, 60, "0-15"), ("1", "part", 60, 100, "0-7")]
    assert (result.starts(NOON), result.summary["utilization"]) == ({"1": 0, "2": 60}, 1)
    assert [row["memory"] for row in result.read("shares.csv")] == [str(1 << 30)] * 3


def test_an_id_that_comes_again_is_another_job(log):
    result = log([run_record("7", 0, None, "a/0"), record(5, "D", "7"),
                  run_record("7", 100, 110, "a/0"), run_record("7", 200, 230, "a/0"),
                  run_record("8", 230, 240, "a/0", queued=210, extra="depend=afterok:7")])
    assert runs_of(result) == [("7", "background", 0, 5, "0")]
    assert result.column("execution_time") == {"7#2": "10", "7#3": "30", "8": "10"}
    assert [row["name"] for row in result.read("needs.csv")] == ["7#3"]


WIDE = asking("nodes=1:ppn=2 walltime=100")


@pytest.mark.parametrize("deleted, start", [
    ([queued(10, "2", WIDE), record(500, "D", "2")], 500),
    ([record(500, "E", "2", f"qtime={NOON + 10} etime={NOON + 10} start=0 end={NOON + 500} "
             + WIDE)], 500),
    ([record(500, "E", "2", f"qtime={NOON + 10} etime=0 start=0 end={NOON + 500} " + WIDE)], 20),
    ([record(10, "Q", "2", "queue=batch"), record(500, "D", "2")], 20),
], ids=["Q and D", "E", "held", "no request"])
def test_a_deleted_job_stands_in_the_queue_until_then(log, deleted, start):
    records = [run_record("1", 0, None, "a/0"), *deleted, run_record("1", 0, 1000, "a/0"),
               run_record("3", 500, 600, "a/1", queued=20)]
    result = log(records, "--discipline", "fcfs")
    assert result.starts(NOON) == {"1": 0, "3": start}
    assert (result.counts["submitted"], result.counts["rejected"]) == (2, 0)
    roomy = log(records, nodes='<nodes cores="9"/>').summary
    assert (roomy["core_seconds"], roomy["background_core_seconds"]) == (1100, 0)


def test_a_copy_of_the_records_invents_no_gap(log):
    records = [run_record(i, at, at + 50, "a/0")
               for i in range(1200) for at in [i * 30 + i // 600 * 21600]]
    assert log(records + records).summary["warnings"] == log(records).summary["warnings"]


def random_log(seed):
    """Jobs with every kind of life, on hosts that nothing keeps them from overfilling."""
    draw = random.Random(seed)
    records, starts = [OPENING], {}
    for job in range(40):
        submit = draw.randrange(500)
        start = submit + draw.randrange(300)
        hosts = [f"{host}/0*2" for host in draw.sample("abcd", draw.randint(1, 2))]
        extra = asking(f"select={len(hosts)}:ncpus=2" + draw.choice(
            ["", ":mem=1gb", ":ngpus=1", ":kind=x"]) + " place=" + draw.choice(
            ["free", "scatter", "scatter:excl"]))
        extra += f" depend={draw.choice(['after', 'afterok', 'afterany'])}:{draw.randrange(40)}"
        fate = draw.choice(["plain", "requeued", "suspended", "released", "deleted", "unended"])
        if fate == "deleted":
            records += [queued(submit, job, extra), record(start, "D", job)]
            continue
        records.append(run_record(job, start, None, "+".join(hosts), submit, extra))
        turn = start + draw.randint(1, 50)
        if fate == "requeued":
            records.append(record(turn, "R", job))
            start = turn = turn + draw.randrange(20)
        elif fate == "suspended":
            records += [record(turn, "z", job), record(turn + 20, "r", job)]
        elif fate == "released":
            records.append(record(turn, "c", job, f"exec_host={hosts[-1]}"))
        if fate != "unended":
            end = turn + draw.randint(1, 90)
            records.append(run_record(job, start, end, "+".join(hosts), submit, extra))
            starts[str(job)] = start
    return sorted(records, key=lambda line: line[:19]), starts


@pytest.mark.parametrize("seed", range(6))
def test_random_lives_pass_the_audit(log, seed):
    records, starts = random_log(seed)
    recorded = log(records, "--discipline", "recorded")
    assert recorded.starts(NOON) == starts
    assert recorded.summary["utilization"] == recorded.summary["recorded_utilization"]
    result = log(records, "--model", seed % 4 + 1,
                 "--discipline", ["easy", "fcfs", "conservative"][seed % 3])
    assert result.summary["core_seconds"] == recorded.summary["core_seconds"]
    log(records, "--from", 300, "--load", 2)
    log(records, nodes='<nodes names="a b" cores="4"/>',
        rest='<fail nodes="a" at="400" until="500"/><cycle every="30"/>')
