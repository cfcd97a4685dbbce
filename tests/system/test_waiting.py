"""Why a log's jobs waited, waits by user, and energy."""
import json
import random

import pytest

from replaying import asking, record, replay, replay_log, replay_table, run_record, swf_line

HOUR, DAY = 3600, 86400


def job(number, queued, start, end, hosts, resources="", user="ann"):
    return run_record(f"{number}.s", start, end, hosts, queued, asking(resources)).replace(
        "user=ann", f"user={user}")


def explain(run, tmp_path, jobs, *words, **grid):
    return replay_log(run, tmp_path, [record(0, "Q", "1.s", "queue=batch"), *jobs], *words, **grid)


def above_zero(shares):
    return {cause: share for cause, share in shares.items() if share}


# It shows that the host has four cores.
WHOLE = job(99, 20000, 20000, 20001, "n/0-3", user="wide")
ONE_AT_A_TIME = [job(i, 0, 100 * i, 100 * i + 100, "n/0") for i in range(4)]
CASES = {
    "cores": ([job(1, 0, 0, 100, "n/0-3"), job(2, 0, 100, 110, "n/0")],
              {"no_room": 1}, {"cores": 1}),
    "memory": ([WHOLE, job(1, 0, 0, 100, "n/0", "mem=8gb"), job(2, 0, 100, 110, "n/0", "mem=8gb")],
               {"no_room": 1}, {"memory": 1}),
    "gpus": ([WHOLE, job(1, 0, 0, 100, "n/0", "nodes=1:gpus=1"),
              job(2, 0, 100, 110, "n/0", "nodes=1:gpus=1")], {"no_room": 1}, {"gpus": 1}),
    "free cores on the wrong hosts": (
        [job(1, 0, 0, 100, "a/0"), job(2, 0, 0, 100, "b/0"), job(3, 200, 200, 210, "b/0-1"),
         job(4, 0, 100, 110, "a/0-1", "nodes=1:ppn=2")], {"no_room": 1}, {"cores": 1}),
    "late after room": ([job(1, 0, 0, 100, "n/0-3"), job(2, 0, 400, 410, "n/0")],
                        {"no_room": 0.25, "other": 0.75}, {"cores": 0.25}),
    "standstill": ([job(1, 0, 2 * HOUR, 3 * HOUR, "n/0")], {"no_starts": 1}, {}),
    "user": ([WHOLE, *ONE_AT_A_TIME], {"user_ceiling": 1}, {}),
    "queue": ([WHOLE.replace("batch", "wide"),
               *(line.replace("ann", f"u{i}") for i, line in enumerate(ONE_AT_A_TIME))],
              {"queue_ceiling": 1}, {}),
    "head of the line": ([job(1, 0, 0, 100, "n/0"), job(2, 0, 100, 100, "n/0-3"),
                          job(3, 0, 100, 110, "n/0")],
                         {"no_room": 0.5, "behind_blocked_job": 0.5}, {"cores": 0.5}),
    "a host that came late": ([job(1, 0, 0, 100, "a/0"), job(2, 0, 100, 110, "a/0"),
                               job(3, 2 * DAY, 2 * DAY, 2 * DAY + 1, "b/0")],
                              {"absent_hosts": 1}, {}),
}


@pytest.mark.parametrize("jobs, shares, shortage", CASES.values(), ids=CASES)
def test_each_cause_is_told(run, tmp_path, jobs, shares, shortage):
    result = explain(run, tmp_path, jobs)
    assert above_zero(result.summary["recorded_waiting"]) == pytest.approx(shares)
    assert above_zero(result.summary["recorded_shortage"]) == pytest.approx(shortage)
    assert result.printed.startswith("Why waiting")


@pytest.mark.parametrize("words", ["", "--add-nodes 3", "--load 2", "--shake 1m", "--calibrate"])
def test_the_causes_are_the_records_whatever_is_replayed(run, tmp_path, words):
    result = explain(run, tmp_path, CASES["late after room"][0], *words.split(),
                     nodes='<nodes names="n m" cores="64"/>' if not words else None)
    assert result.summary["recorded_waiting"]["no_room"] == 0.25
    assert "More nodes would have removed at most 25% of this waiting." in result.printed


def test_a_trace_is_explained_by_its_pool(run, tmp_path):
    (tmp_path / "t.swf").write_text("; MaxProcs: 4\n" + swf_line(1, 0, 100, 3, wait=0)
                                    + swf_line(2, 0, 10, 2, wait=200))
    assert above_zero(replay(run, tmp_path / "out", "t.swf").summary["recorded_waiting"]) == {
        "no_room": 0.5, "other": 0.5}


@pytest.mark.parametrize("discipline, nodes, rule, conclusion, cause", [
    ("fcfs", 4, "", "Enough nodes could", "no_room"),
    ("easy", 4, "", "Enough nodes could", "no_room"),
    ("easy", 40, '<limit per="user" jobs="2"/>', "the limits for each user", "user_ceiling"),
])
def test_a_made_up_sites_true_cause_comes_out(run, tmp_path, discipline, nodes, rule, conclusion,
                                              cause):
    draw = random.Random(1)
    jobs = "id,submit,runtime,nodes,user\n" + "".join(
        f"{i},{400 * i},{draw.randint(60, 5000)},1:ppn={draw.choice([1, 2, 4, 8])},"
        f"u{draw.randrange(4)}\n" for i in range(500)) + f"all,900000,1,{nodes}:ppn=8,root\n"
    replay_table(run, tmp_path, f'<site name="s"><nodes count="{nodes}" cores="8"/></site>{rule}',
                 jobs, "--accounting", "--discipline", discipline)
    summary = json.loads(run("pbsgrid", "replay", "out/accounting", "--json").stdout)
    shares = summary["recorded_waiting"]
    assert sum(shares.values()) == pytest.approx(1) and shares[cause] > 0.5
    assert conclusion in summary["recorded_conclusion"]


def test_waits_by_user(run, tmp_path):
    result = explain(run, tmp_path, [job(1, 0, 0, 100, "n/0"),
                                     job(2, 0, 400, 410, "n/0", user="bo"),
                                     job(3, 0, 500, 510, "n/0", user="bo")])
    assert result.summary["users"]["bo"] == {
        "simulated": {"jobs": 2, "mean": 105, "longest": 110},
        "recorded": {"jobs": 2, "mean": 450, "longest": 500}}
    assert "bo 2 1m 45s 1m 50s 7m 30s 8m 20s ann 1 0s" in result.printed


POWERED = '<nodes names="a b" cores="4" idle-power="100" busy-power="300 W"/>'


@pytest.mark.parametrize("nodes, rest, words, energy", [
    (POWERED, "", "", 3), (POWERED, "", "--add-nodes 1", 4),
    (POWERED, '<fail nodes="b" at="5h"/>', "", 2.5),
    (POWERED + "<nodes/>", "", "", 3),
    ('<nodes cores="4" idle-power="0" busy-power="50.5"/>', "", "", 0.2525),
    ('<nodes cores="4"/>', "", "", None),
])
def test_energy_is_idle_power_and_the_busy_cores_part(run, tmp_path, nodes, rest, words, energy):
    result = replay_table(run, tmp_path, f'<site name="s">{nodes}</site>{rest}',
                          "id,submit,runtime,cores\na,0,10h,2\n", *words.split())
    assert result.summary["energy_kwh"] == pytest.approx(energy)
    assert result.summary["recorded_waiting"] is None
    assert ("only 2 of the 3 nodes state" in result.printed) == nodes.endswith("<nodes/>")
    again = run("pbsgrid", "replay", "jobs.csv", "--grid", "out/grid.xml", "--json").stdout
    assert json.loads(again)["energy_kwh"] == pytest.approx(energy)


@pytest.mark.parametrize("power, cause", [('idle-power="2kW"', "not a number of watts"),
                                          ('idle-power="9" busy-power="8"', "below idle-power")])
def test_bad_power(run, tmp_path, power, cause):
    (tmp_path / "grid.xml").write_text(f'<grid><site name="s"><nodes {power}/></site></grid>')
    assert cause in run("pbsgrid", "replay", "-", "--grid", "grid.xml", status=1,
                        input="id,submit,runtime\na,0,1\n").stderr
