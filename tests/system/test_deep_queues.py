"""A deep queue is walked by lines. A site policy turns that off, so an idle one is the oracle."""
import random

import pytest

from replaying import replay_table

NODES = '<nodes count="5" cores="8" memory="16gb"/><nodes count="2" cores="16" memory="64gb"/>'
IDLE_POLICY = '<credential user="nobody" priority="1"/>'
RULES = ["", '<limit per="user" jobs="2"/>', '<limit per="user" cores="24"/>',
         "<one-user-per-node/>"]


def deep_queue(dice):
    rows = ["id,submit,runtime,walltime,user,cores,nodes,mem,deadline"]
    for number in range(300):
        runtime = dice.randint(1, 900)
        size = dice.choice([f"{dice.choice([1, 2, 5, 12, 20])},,",
                            f",{dice.randint(1, 3)}:ppn={dice.choice([1, 4, 8])},"
                            f"{dice.choice([1, 12])}gb"])
        rows.append(f"{number},{number // 2},{runtime},{runtime * dice.randint(1, 3)},"
                    f"u{dice.randrange(6)},{size},{90000 if dice.random() < 0.02 else ''}")
    return "\n".join(rows) + "\n"


@pytest.mark.parametrize("options", [(), ("--order", "fairshare"), ("--order", "sjf"),
                                     ("--order", "fairshare", "--discipline", "fcfs")])
@pytest.mark.parametrize("rule", RULES)
def test_lines_change_no_schedule(run, tmp_path, rule, options):
    jobs = deep_queue(random.Random(f"{rule}{options}"))
    schedules = []
    for policy in "", IDLE_POLICY:
        result = replay_table(run, tmp_path, f'<site name="s">{NODES}</site>{rule}{policy}', jobs,
                              *options)
        assert result.counts["completed"] == 300
        schedules.append({job: (row["starting_time"], row["allocated_resources"])
                          for job, row in result.jobs.items()})
    assert schedules[0] == schedules[1]


def test_a_short_job_passes_the_long_ones_that_an_outage_holds(run, tmp_path):
    jobs = "id,submit,runtime\n" + "".join(f"{n},0,2000\n" for n in range(100)) + "short,5,10\n"
    grid = f'<site name="s">{NODES}</site><outage site="s" at="1000" until="1500"/>'
    starts = replay_table(run, tmp_path, grid, jobs).starts()
    assert (starts["short"], starts["0"]) == (5, 1500)


def test_counts_move_up_as_after_a_full_search(run, tmp_path):
    dice = random.Random(1)
    jobs = "id,submit,runtime,walltime,cores\n" + "".join(
        f"{number},{number},{dice.randint(1, 900)},{dice.randint(900, 2000)},"
        f"{dice.choice([1, 2, 5, 12, 20])}\n" for number in range(300))
    plain, ruled = ({job: row["starting_time"] for job, row in replay_table(
        run, tmp_path, f'<site name="s">{NODES}</site>{policy}', jobs,
        "--discipline", "conservative").jobs.items()} for policy in ("", IDLE_POLICY))
    assert len(set(plain.values())) > 100 and plain == ruled
