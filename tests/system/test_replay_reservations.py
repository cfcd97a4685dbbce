"""A log's advance reservations hold their cores in a replay, and their jobs run in them."""
import pytest

from replaying import NOON, asking, record, replay_log, run_record

OPENING = record(0, "L", "license")
ALL_DAY = record(80000, "L", "license")


def held(at, start, end, nodes="(a:ncpus=4)", name="R1", kind="Y", extra=""):
    return record(at, kind, f"{name}.x",
                  f"requestor=S@x start={NOON + start} end={NOON + end} nodes={nodes} {extra}")


def job(name, queued, start, end, cores=4, host="a", queue=None, walltime=None, extra=""):
    member = f"queue={queue} resvID={queue}.x " if queue else ""
    return run_record(name, start, end, f"{host}/0*{cores}", queued, member + extra + " " + asking(
        f"select=1:ncpus={cores} place=free walltime={walltime or end - start}"))


@pytest.fixture
def log(run, tmp_path):
    return lambda records, *options, **grid: replay_log(
        run, tmp_path, [OPENING, *records, ALL_DAY], *options, **grid)


DAY = [held(10, 1000, 2000), held(1000, 1000, 2000, kind="B"), record(2000, "F", "R1.x"),
       job("first", 20, 1000, 1300, queue="R1"), job("second", 30, 1300, 1400, queue="R1"),
       job("long", 40, 2000, 3500), job("short", 50, 50, 150), job("inside", 1500, 3500, 3600)]
STARTS = {"first": 1000, "second": 1300, "long": 2000, "short": 50, "inside": 3500}


@pytest.mark.parametrize("options", [
    (), ("--discipline", "conservative"), ("--discipline", "recorded"), ("--model", "2"),
    ("--model", "4"), ("--from", f"@{NOON + 1100}"), ("--calibrate",)])
def test_its_jobs_wait_for_it_and_others_keep_off(log, options):
    result = log(DAY, *options)
    assert result.starts(NOON) == {name: start for name, start in STARTS.items()
                                   if name != "short" or "--from" not in options}
    assert result.summary["unused"] == {}


def test_on_a_grid_with_other_hosts_and_rules(log):
    result = log(DAY, "--from", f"@{NOON + 45}", nodes='<nodes name="z" cores="4"/>',
                 rest='<cycle every="10"/>')
    assert result.starts(NOON) == STARTS


def test_a_study_leaves_its_jobs_in_it(log):
    starts = log(DAY, "--load", "2", "--slack", "100").starts(NOON)
    assert (starts["first"], starts["second"], starts["long"]) == (500, 800, 1500)


def test_more_nodes_do_not_help_its_jobs(log):
    result = log(DAY[:5], "--add-nodes", "3")
    assert result.starts(NOON) == {"first": 1000, "second": 1300}
    assert result.summary["recorded_waiting"]["other"] == 1


@pytest.mark.parametrize("changes, start", [
    ([], 2000), ([record(500, "k", "R1.x")], 600), ([record(1200, "K", "R1.x")], 1200),
    ([held(500, 5000, 6000)], 600), ([held(1500, 1000, 2500)], 2500),
    ([record(500, "k", "R1.x"), held(510, 1000, 1700, name="R2")], 1700)])
def test_one_that_is_deleted_or_altered(log, changes, start):
    result = log([held(10, 1000, 2000), *changes, job("j", 600, 7000, 8000)])
    assert result.starts(NOON) == {"j": start}


def test_a_standing_one_keeps_each_job_to_its_occurrence(log):
    result = log([held(10, 1000, 2000, name="S1", extra="count=2"),
                  held(5000, 5000, 6000, name="S1", kind="B"),
                  job("1", 20, 1000, 1900, queue="S1"), job("2", 20, 5000, 5900, queue="S1"),
                  job("between", 30, 2000, 3000), job("after", 40, 6000, 9000)])
    assert result.starts(NOON) == {"1": 1000, "2": 5000, "between": 2000, "after": 6000}


def test_a_host_has_room_for_idle_reserved_cores_beside_its_jobs(log):
    result = log([held(10, 1000, 9000, "(a[0]:ncpus=2)+(a[1]:ncpus=2)+(unused:ncpus=64)"),
                  job("1", 2000, 2000, 3000), job("2", 2000, 3000, 4000)])
    assert (result.summary["grid"]["cores"], result.starts(NOON)) == (8, {"1": 2000, "2": 3000})


def test_an_exclusive_one_takes_whole_hosts(log):
    result = log([held(1000, 1000, 2000, "(a:ncpus=1)", kind="B", extra=asking("place=excl")),
                  job("wide", 0, 0, 10), job("j", 1100, 2000, 2100, cores=1)])
    assert result.starts(NOON)["j"] == 2000


def test_maintenance_lets_running_jobs_end(log):
    result = log([job("running", 5, 5, 1500), job("before", 0, 0, 5, host="b"),
                  held(10, 1000, 2000, "(a:ncpus=4)+(b:ncpus=4)", name="M1"),
                  job("j", 1100, 2000, 2100)])
    assert result.starts(NOON) == {"running": 5, "before": 0, "j": 2000}


def test_without_its_records_it_held_what_its_jobs_used(log):
    result = log([line for line in DAY if ";E;" in line])
    assert result.starts(NOON) == {**STARTS, "long": 1400, "inside": 2900}


def test_jobs_that_are_killed_at_its_end_fit_it_and_the_next(log):
    result = log([held(10, 1000, 2000), held(10, 2000, 3000, name="R2"),
                  job("1", 20, 1000, 2004, queue="R1"), job("2", 20, 2004, 3000, queue="R2")])
    assert result.starts(NOON) == {"1": 1000, "2": 2004}


@pytest.mark.parametrize("rest, start", [
    ("", 2000), (f'<fail nodes="a" at="@{NOON + 1900}" until="@{NOON + 1901}"/>', 2000)])
def test_a_job_that_the_replay_leaves_no_time_runs_as_any_other(log, rest, start):
    result = log([held(10, 1000, 2000), job("1", 20, 1000, 1950, queue="R1"),
                  job("2", 30, 1000, 1600, host="b", queue="R1")],
                 nodes='<nodes name="a" cores="4"/>' * bool(rest) or '<nodes name="z" cores="4"/>',
                 rest=rest)
    assert result.counts["succeeded"] == 2
    assert min(time for time in result.starts(NOON).values() if time > 1000) == start


def test_a_job_is_deleted_though_it_came_before_a_window_with_rules(log):
    deleted = [record(10, "Q", "gone", f"queue=batch ctime={NOON + 10} qtime={NOON + 10} "
                      f"etime={NOON + 10} " + asking("ncpus=4 walltime=1000")),
               record(200, "D", "gone")]
    result = log([job("1", 0, 0, 500), *deleted], "--from", f"@{NOON + 100}",
                 nodes='<nodes name="a" cores="4"/>', rest='<cycle every="10"/>')
    assert [row["start"] for row in result.read("runs.csv")] == [""]
