"""--calibrate: planted rules are recovered, others are not invented, and real logs are fitted."""
import json
from xml.etree import ElementTree

import pytest

from planting import DAY, HOUR, arrivals, log_text, schedule, swf_text
from replaying import NOON, replay, run_record, swf_line

DOWN, UP = 5 * DAY, 5 * DAY + 10 * HOUR
GRID = '<grid name="g"><site name="s"><nodes names="n[00-{:02}]" cores="8"/></site>{}</grid>'


def at_most(most, key, size=lambda job: 1):
    """A limit on each set of jobs that have the same key, unless that is None."""
    def may_start(job, now, running):
        return key(job) is None or size(job) + sum(
            size(other) for other in running if key(other) == key(job)) <= most
    return may_start


def drained(job, now, running):
    return now >= UP or now + job.walltime <= DOWN


TWO_EACH = at_most(2, lambda job: job.user)


def fitted(result):
    """The fitted elements of grid.xml, without the mark."""
    return [(element.tag, element.attrib)
            for element in ElementTree.parse(result.folder / "grid.xml").getroot()
            if element.attrib.pop("fitted", None) == "yes"]


def kinds(result):
    return [rule["kind"] for rule in result.summary["calibration"]["fitted"]]


def moment(text):
    return int(text.lstrip("@")) - NOON


@pytest.fixture
def calibrate(run, tmp_path):
    def fit(text, *words, grid=None):
        (tmp_path / "log").write_text(text)
        if grid:
            (tmp_path / "grid.xml").write_text(grid)
            words += ("--grid", "grid.xml")
        return replay(run, tmp_path / "out", "log", "--calibrate", *words)
    return fit


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("may_start, stream, wanted", [
    (TWO_EACH, {}, {"per": "user", "jobs": "2"}),
    (at_most(3, lambda job: job.user == "u1" or None), {}, {"user": "u1", "jobs": "3"}),
    (at_most(4, lambda job: job.queue == "long" or None), {"queues": ("long", "short")},
     {"queue": "long", "jobs": "4"}),
    (at_most(1, lambda job: job.user if job.queue == "long" else None),
     {"queues": ("long", "short", "short")}, {"per": "user", "queue": "long", "jobs": "1"}),
    (at_most(8, lambda job: job.user, lambda job: job.cores), {"sizes": (2, 2, 4)},
     {"per": "user", "cores": "8"}),
], ids=["each user", "one user", "queue", "each user in a queue", "cores"])
def test_a_planted_limit_is_recovered(calibrate, may_start, stream, wanted, seed):
    result = calibrate(log_text(schedule(arrivals(seed, **stream), may_start)))
    assert fitted(result) == [("limit", wanted)]
    assert result.summary["wait_error"] < 0.05
    half = result.summary["calibration"]["second_half"]
    assert half["wait_error"] < 0.05 and half["uncalibrated_wait_error"] > 0.9


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_an_outage_with_draining_is_recovered(calibrate, seed):
    result = calibrate(log_text(schedule(arrivals(seed), drained, wake=[UP])))
    [(tag, outage)] = fitted(result)
    assert tag == "outage" and moment(outage["until"]) == UP
    assert moment(outage["at"]) == pytest.approx(DOWN, abs=HOUR)
    assert result.summary["wait_error"] < 0.05
    assert "outage with draining from 2023-11-20" in result.printed
    assert "no guide to other times" in result.printed


def test_an_outage_of_every_site_is_recovered(calibrate):
    jobs = schedule(arrivals(queues=("a", "b")), drained, wake=[UP])
    result = calibrate(log_text(jobs), "--sites-from", "queue")
    assert [(tag, rule["site"]) for tag, rule in fitted(result)] == [("outage", "a"),
                                                                     ("outage", "b")]
    assert result.summary["wait_error"] < 0.05


def test_a_stoppage_is_recovered(calibrate):
    jobs = schedule(arrivals(), lambda job, now, running: not DOWN <= now < UP, wake=[UP])
    result = calibrate(log_text(jobs))
    (first, offline), (second, back) = fitted(result)
    assert (first, second, moment(back["at"])) == ("offline", "return", UP)
    assert moment(offline["at"]) == pytest.approx(DOWN, abs=HOUR)
    assert result.summary["wait_error"] < 0.05


def test_an_administrators_test_jobs_do_not_hide_an_outage(calibrate):
    jobs = arrivals()
    tests = [job for job in jobs if UP - 3 * HOUR < job.submit < UP - HOUR][::2]
    for job in tests:
        job.user, job.cores = "root", 8
    schedule(jobs, lambda job, now, running: job.user == "root" or drained(job, now, running),
             wake=[UP])
    result = calibrate(log_text(jobs))
    assert len(tests) > 2 and kinds(result) == ["outage"]
    assert result.summary["wait_error"] < 0.1


@pytest.mark.parametrize("cycle", [15, 120, 600])
def test_the_cycle_is_recovered(calibrate, cycle):
    result = calibrate(log_text(schedule(arrivals(), cycle=cycle)))
    assert fitted(result) == [("cycle", {"every": str(cycle)})]
    assert result.summary["wait_error"] == 0


def test_a_queues_own_hosts_are_recovered(calibrate):
    jobs = schedule(arrivals(queues=("big.mem", "batch", "batch"), sizes=(4, 8)),
                    may_use=lambda job, host, _: (host < "n03") == (job.queue != "batch"), hosts=24)
    result = calibrate(log_text(jobs))
    assert fitted(result) == [("queue", {"name": "big.mem", "property": "queue-big_mem"}),
                              ("queue", {"name": "batch", "property": "other-queues"})]
    assert "queue big.mem runs on 3 of the 24 nodes" in result.printed
    assert result.summary["wait_error"] < 0.4


def test_one_user_per_node_is_recovered(calibrate):
    jobs = schedule(arrivals(users=8), hosts=4, may_use=lambda job, host, running: all(
        other.user == job.user for other in running if other.host == host))
    result = calibrate(log_text(jobs), grid=GRID.format(3, ""))
    assert kinds(result)[0] == "one_user_per_node"
    assert result.summary["wait_error"] < 0.7 * result.summary["calibration"][
        "uncalibrated_wait_error"]


def test_rules_are_recovered_together(calibrate):
    jobs = schedule(arrivals(), lambda *now: drained(*now) and at_most(
        3, lambda job: job.user)(*now), cycle=60, wake=[UP])
    result = calibrate(log_text(jobs))
    assert sorted(kinds(result)) == ["cycle", "limit", "outage"]
    assert ("limit", {"per": "user", "jobs": "3"}) in fitted(result)
    assert result.summary["wait_error"] < 0.05


def test_a_trace_with_recorded_waits_is_fitted(calibrate):
    result = calibrate(swf_text(schedule(arrivals(), lambda *now: drained(*now) and TWO_EACH(*now),
                                         wake=[UP])))
    assert sorted(kinds(result)) == ["limit", "outage"]
    assert result.summary["wait_error"] < 0.05


def test_a_limit_for_all_is_found_though_some_jobs_were_let_past_it(calibrate):
    jobs = schedule(arrivals(), lambda *now: now[0].number % 100 == 0 or TWO_EACH(*now))
    result = calibrate(log_text(jobs))
    assert fitted(result)[0] == ("limit", {"per": "user", "jobs": "2"})
    assert "for each user (in effect" in result.printed


def test_a_job_wider_than_the_limit_runs_alone(calibrate):
    limit = at_most(5, lambda job: job.user, lambda job: job.cores)
    jobs = schedule(arrivals(gap=900, sizes=(1, 2, 2, 2, 8)), lambda job, now, running: limit(
        job, now, running) or all(other.user != job.user for other in running))
    result = calibrate(log_text(jobs))
    assert fitted(result) == [("credential", {"per": "user", "cores": "5", "wide-alone": "yes"})]
    assert result.summary["wait_error"] < 0.05


def test_a_limit_that_one_user_met_for_some_days_is_not_kept(calibrate):
    limit = at_most(2, lambda job: job.user == "u1" or None)
    result = calibrate(log_text(schedule(arrivals(), lambda *now: now[1] > 3 * DAY or limit(*now))))
    assert result.summary["waits"]["recorded"]["mean"] > 120
    assert kinds(result) == [] and result.summary["caution"]


def at_night(job, now, running):
    return job.walltime <= 4 * HOUR or not 7 * HOUR <= (NOON + now) % DAY < 18 * HOUR


def test_times_of_day_are_recovered(calibrate):
    jobs = schedule(arrivals(), at_night, wake=range(6 * HOUR, 9 * DAY, DAY))
    result = calibrate(log_text(jobs))
    assert fitted(result) == [
        ("hours", {"longer-than": "14400", "from": "18:00:00", "to": "07:00:00"})]
    assert "jobs of over 4h 00m start only from 18:00 to 07:00" in result.printed
    assert result.summary["wait_error"] < 0.05


@pytest.mark.parametrize("since, elements", [(0, ["join"]), (2 * DAY, ["offline", "return"])])
def test_an_absent_host_is_recovered(run, tmp_path, calibrate, since, elements):
    jobs = schedule(arrivals(sizes=(4,), gap=1200), hosts=3, may_use=lambda job, host, _: (
        host != "n01" or not since <= job.submit < since + 2 * DAY))
    result = calibrate(log_text(jobs))
    assert [(tag, rule["nodes"]) for tag, rule in fitted(result)] == [
        (tag, "n01") for tag in elements]
    assert moment(fitted(result)[-1][1]["at"]) == pytest.approx(since + 2 * DAY, abs=2 * HOUR)
    assert result.summary["wait_error"] < 0.2
    assert replay(run, tmp_path / "again", "log", "--grid", "out/grid.xml").rows == result.rows


def test_hosts_that_a_limit_leaves_idle_are_not_absent(calibrate):
    result = calibrate(log_text(schedule(arrivals(), TWO_EACH, hosts=2)), grid=GRID.format(11, ""))
    assert kinds(result) == ["limit"]


def test_every_outage_of_a_long_log_is_found(calibrate):
    ends = range(3 * DAY, 60 * DAY, 3 * DAY + HOUR)
    jobs = schedule(arrivals(days=60, gap=1800), wake=ends, may_start=lambda job, now, _: not any(
        end - 16 * HOUR <= now < end for end in ends))
    result = calibrate(log_text(jobs))
    assert [moment(rule["at"]) for tag, rule in fitted(result) if tag == "return"] == list(ends)
    assert "and 13 more outages or stoppages" in result.printed


def test_load_moves_the_fitted_dates_with_the_arrivals(calibrate):
    jobs = schedule(arrivals(), lambda job, now, running: not DOWN <= now < UP, wake=[UP])
    starts = calibrate(log_text(jobs), "--load", "2").starts(NOON).values()
    assert not [start for start in starts if DOWN / 2 + HOUR < start < UP / 2]
    assert list(starts).count(UP / 2) > 10


def test_the_second_half_and_its_caution_go_with_every_fitted_figure(run, tmp_path, calibrate):
    result = calibrate(log_text(schedule(arrivals(), drained, wake=[UP])), "--add-nodes", "2")
    half = result.summary["calibration"]["second_half"]
    assert (half["wait_error"], half["wait_distance"], half["mean_wait_ratio"]) == (1, 1, 0)
    assert "Second half wait error 1.00 and distance 1.00" in result.printed
    run("pbsgrid", "report", "out")
    texts = [(tmp_path / "out" / "report.html").read_text(),
             run("pbsgrid", "compare", "log", "--calibrate", "--add-nodes", "2").stdout,
             run("pbsgrid", "size", "log", "--calibrate", "--target", "mean_wait=1h").stdout]
    for text in (" ".join(text.split()) for text in texts):
        assert "a wait error of 1.00 and a distance of 1.00" in text
        assert "no guide to other times" in text


@pytest.mark.parametrize("waits, cautioned", [((0, 3000, 2000, 1000), False),
                                              ((0, 1600, 3200, 4800), True)])
def test_the_caution_follows_the_distribution_and_not_the_error(run, tmp_path, waits, cautioned):
    """The replay's waits are 0, 1000, 2000 and 3000."""
    (tmp_path / "log").write_text("; MaxProcs: 1\n" + "".join(
        swf_line(job, 0, 1000, 1, wait=wait) for job, wait in enumerate(waits, 1)))
    summary = replay(run, tmp_path / "out", "log").summary
    assert (summary["wait_error"] < 0.4, bool(summary["caution"])) == (cautioned, cautioned)


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("hours", [6, 12, 48])
def test_a_gap_in_the_log_is_no_outage(calibrate, hours, seed):
    """The queue is long, so jobs seem to wait through the gap on an empty machine."""
    jobs = schedule(arrivals(seed, days=5, gap=420), hosts=1)
    result = calibrate(log_text(jobs, without=(2 * DAY, 2 * DAY + hours * HOUR)))
    assert result.summary["calibration"]["uncalibrated_wait_error"] > 0
    assert not {"outage", "stoppage"} & set(kinds(result))


def test_an_outage_is_not_fitted_where_the_log_cannot_show_it(calibrate):
    text = log_text(schedule(arrivals(), drained, wake=[UP]), without=(DOWN - HOUR, UP - 60))
    assert not {"outage", "stoppage"} & set(kinds(calibrate(text)))


def test_a_full_machine_needs_no_rule(calibrate):
    result = calibrate(log_text(schedule(arrivals(days=4, gap=480), hosts=1)))
    assert result.summary["waits"]["recorded"]["mean"] > 600
    assert (fitted(result), result.summary["wait_error"]) == ([], 0)


def test_no_rule_is_made_for_a_few_jobs(calibrate):
    text = "".join(run_record(job, 5000 * job + 4000, 5000 * job + 4100, "n1/0", 5000 * job)
                   for job in range(9))
    result = calibrate(text)
    assert result.summary["calibration"] == {
        "wait_error": 1, "uncalibrated_wait_error": 1, "wait_distance": 1,
        "uncalibrated_wait_distance": 1, "mean_wait_ratio": 0, "p90_wait_ratio": 0, "fitted": [],
        "second_half": None}
    assert "Fitted nothing" in result.printed and "too few jobs" in result.printed
    assert "Try a longer log" in result.summary["caution"]


def test_the_saved_grid_repeats_the_run_and_can_be_edited(run, tmp_path, calibrate):
    jobs = schedule(arrivals(), lambda *now: not DOWN <= now[1] < UP and TWO_EACH(*now), cycle=30,
                    wake=[UP])
    first = calibrate(log_text(jobs))
    files = first.files()
    assert calibrate(log_text(jobs)).files() == files
    again = replay(run, tmp_path / "again", "log", "--grid", "out/grid.xml")
    assert again.rows == first.rows and fitted(again) == fitted(first)
    assert "rules that were estimated from a log" in again.printed
    (tmp_path / "more.xml").write_text(files["grid.xml"].decode().replace('jobs="2"', 'jobs="9"'))
    edited = replay(run, tmp_path / "edited", "log", "--grid", "more.xml")
    assert edited.summary["mean_wait"] < first.summary["mean_wait"] / 2


def test_a_grids_own_rules_stand(calibrate):
    result = calibrate(log_text(schedule(arrivals(), TWO_EACH, cycle=120)),
                       grid=GRID.format(11, '<cycle every="60"/>'))
    assert fitted(result) == [("limit", {"per": "user", "jobs": "2"})]
    assert '<cycle every="60"/>' in (result.folder / "grid.xml").read_text()


def test_a_limit_from_a_part_of_the_log_lets_the_rest_run(run, tmp_path, calibrate):
    jobs = arrivals(sizes=(1, 2))
    jobs[-1].cores = 8
    limit = at_most(4, lambda job: job.user, lambda job: job.cores)
    schedule(jobs, lambda *now: now[0].cores == 8 or limit(*now))
    assert "limit" in kinds(calibrate(log_text(jobs), "--to", "4d"))
    whole = replay(run, tmp_path / "whole", "log", "--grid", "out/grid.xml", "--to", "99d")
    assert whole.counts["completed"] == len(jobs)


def test_only_the_window_is_fitted(calibrate):
    text = log_text(schedule(arrivals(), drained, wake=[UP]))
    assert kinds(calibrate(text, "--to", "3d")) == []
    assert kinds(calibrate(text, "--from", "3d")) == ["outage"]


@pytest.mark.parametrize("words", [("--load", "1.2"), ("--slack", "50"), ("--data", "files=5"),
                                   ("--model", "3"), ("--discipline", "conservative")])
def test_the_rules_are_fitted_first_and_then_studied(calibrate, words):
    result = calibrate(log_text(schedule(arrivals(days=4), TWO_EACH)), *words)
    assert fitted(result) == [("limit", {"per": "user", "jobs": "2"})]
    assert result.summary["calibration"]["wait_error"] < 0.05


def test_the_second_half_is_what_two_commands_give(run, tmp_path, calibrate):
    jobs = schedule(arrivals(), lambda *now: now[1] > 7.8 * DAY or TWO_EACH(*now))
    half = calibrate(log_text(jobs)).summary["calibration"]["second_half"]
    split = f"@{half['from']:.0f}"
    replay(run, tmp_path / "first", "log", "--calibrate", "--to", split)
    second = replay(run, tmp_path / "second", "log", "--grid", "first/grid.xml", "--from", split,
                    "--to", "99d")
    plain = replay(run, tmp_path / "plain", "log", "--from", split)
    assert half["wait_error"] == second.summary["wait_error"] > 0.1
    assert half["uncalibrated_wait_error"] == plain.summary["wait_error"]


@pytest.mark.parametrize("text, words, cause", [
    ("id,submit,runtime\n1,0,10\n", (), "a job table does not have"),
    ('<adag><job id="a" name="a" runtime="10"/></adag>\n', (), "a workflow does not have"),
    (swf_line(1, 0, 10, 1), (), "field 3"),
    (swf_line(1, 0, 10, 1, wait=5), ("--discipline", "recorded"), "simply repeats"),
])
def test_nothing_to_fit_is_refused(run, tmp_path, text, words, cause):
    done = run("pbsgrid", "replay", "-", "--calibrate", "--out", "out", *words, input=text,
               status=2)
    assert cause in done.stderr and not (tmp_path / "out").exists()


def test_the_distance_compares_the_waits_whichever_jobs_have_them(run, tmp_path):
    """The site ran the last job first. The replay's waits are 0, 90 and 380, and the first job's
    recorded wait is unknown."""
    (tmp_path / "log").write_text("; MaxProcs: 1\n" + swf_line(1, 0, 1, 1) + "".join(
        swf_line(job, submit, runtime, 1, wait=wait)
        for job, submit, runtime, wait in [(2, 10, 100, 0), (3, 20, 300, 290), (4, 30, 200, 80)]))
    summary = replay(run, tmp_path / "out", "log").summary
    assert [summary[key] for key in ("wait_error", "wait_distance", "mean_wait_ratio",
                                     "p90_wait_ratio")] == pytest.approx(
        [500 / 370, 100 / 370, 470 / 370, 380 / 290])


def test_a_poor_replay_says_so_and_names_the_queue(run, tmp_path):
    jobs = schedule(arrivals(queues=("long", "short")),
                    at_most(4, lambda job: job.queue == "long" or None))
    (tmp_path / "log").write_text(log_text(jobs))
    result = replay(run, tmp_path / "out", "log")
    waits = sorted(job.start - job.submit for job in jobs if job.queue == "long")
    queues = result.summary["queues"]
    assert (queues["long"]["wait_error"], queues["short"]["wait_error"]) == (1, 0)
    assert queues["long"]["recorded"] == {
        "jobs": len(waits), "mean": pytest.approx(sum(waits) / len(waits)), "longest": waits[-1],
        "median": waits[(len(waits) - 1) // 2], "p90": waits[(9 * len(waits) - 1) // 10]}
    assert f"long {len(waits)} 0s 0s 0s simulated 1.00" in result.printed
    assert "is no better than predicting no wait" in result.printed
    assert "--calibrate" in result.summary["caution"]
    good = json.loads(run("pbsgrid", "replay", "log", "--calibrate", "--json").stdout)
    assert good["caution"] is None


@pytest.mark.parametrize("name, most, second_half", [
    ("data/accounting/torque-kuleuven-2016", 0.70, None),
    ("data/accounting/torque-unl-2011", 0.85, (0.60, 0.40)),
    ("data/accounting/torque-infn-2006", 1, None), ("data/accounting/mixed-xdmod", 1, None),
    ("data/accounting/pbspro-ncar-casper-2025", 1, None),
    ("data/accounting/pbspro-ncar-casper-2026", 1, None),
    ("data/accounting/pbspro-ncar-derecho-2026", 1, None),
    ("data/swf/KTH-SP2-1996.swf.gz", 0.9, (0.85, 0.45)),
    ("more/accounting/torque-csg-2012", 0.05, None),
    ("more/swf/HPC2N-2002-head.swf.gz", 0.7, (0.70, 0.45))])
def test_real_logs(run, tmp_path, shared, name, most, second_half):
    log = shared(name)
    result = replay(run, tmp_path / "out", log, "--calibrate")
    plain = json.loads(run("pbsgrid", "replay", log, "--json").stdout)
    calibration = result.summary["calibration"]
    assert calibration["uncalibrated_wait_error"] == plain["wait_error"]
    assert calibration["wait_error"] == result.summary["wait_error"] <= min(most,
                                                                            plain["wait_error"])
    assert result.counts == plain["jobs"]
    assert replay(run, tmp_path / "again", log, "--grid", "out/grid.xml").rows == result.rows
    if second_half:
        assert calibration["second_half"]["wait_error"] <= second_half[0]
        assert calibration["second_half"]["wait_distance"] <= second_half[1]
    if "ncar" in name:  # excerpts, with most of each day missing
        assert not {"outage", "stoppage", "hours"} & set(kinds(result))


def test_nodes_that_seem_to_cure_a_limit_get_a_caution(run, tmp_path):
    (tmp_path / "log").write_text(log_text(schedule(arrivals(days=4), TWO_EACH)))
    caution = replay(run, tmp_path / "out", "log", "--add-nodes", "2").summary["caution"]
    assert "100.0% would stay however many nodes there were. Try --calibrate" in caution


def test_a_rule_that_harms_the_second_half_is_left_out(calibrate):
    def lifted(job, now, running):
        return now >= 4 * DAY or TWO_EACH(job, now, running)

    def later(job, now, running):
        return lifted(job, now, running) and (now < 4 * DAY or now >= job.submit + 600)

    jobs = arrivals()
    result = calibrate(log_text(schedule(jobs, later, wake=[job.submit + 600 for job in jobs])))
    half = result.summary["calibration"]["second_half"]
    assert [rule.split(" (")[0] for rule in half["harmful"]] == [
        "at most 2 running jobs for each user"]
    assert "left out of both fits" in result.printed
    assert not [rule for _, rule in fitted(result) if rule.get("per") == "user" and "jobs" in rule]
    assert half["wait_distance"] <= half["uncalibrated_wait_distance"] + 0.05
