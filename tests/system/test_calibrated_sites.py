"""Made-up sites whose true rule is known. From a site's log and its nodes alone, calibration must
give its mean wait, both as it is and with a fifth more nodes."""
import json
import random
from dataclasses import dataclass

import pytest

NODES = 20


@dataclass
class Site:
    gap: int  # the mean time between submissions, which sets the load
    found: list
    rules: str = ""
    options: tuple = ()
    memory_users: int = 0
    gpu_users: int = 0


SITES = {
    "cores": Site(500, []),
    "memory": Site(700, [], memory_users=2),
    "GPUs": Site(620, [], gpu_users=2),
    "a limit for each user": Site(600, ["limit"], '<limit per="user" cores="96"/>'),
    "queue priority": Site(490, ["order"], '<priority queue="1"/><credential queue="high" '
                           'priority="100000"/><credential queue="usual" priority="600"/>'),
    "fair share": Site(490, ["order"], options=("--order", "fairshare")),
    "a soft limit": Site(490, ["soft_limit"], '<credential per="user" cores="64,1000"/>'),
}


def table(site, seed, count):
    chance = random.Random(seed)
    rows, now = ["id,submit,runtime,walltime,nodes,mem,user,queue"], 1767225600
    for number in range(count):
        now += 1 + int(chance.expovariate(1 / site.gap))
        user = chance.choices(range(8), [8, 5, 3, 2, 1, 1, 1, 1])[0]
        cores, runtime = chance.choice([4, 8, 8, 16]), 60 + int(chance.expovariate(1 / 16000))
        rows.append(f"{number},{now},{runtime},{runtime * chance.choice([2, 2, 5])},"
                    f"1:ppn={cores}{':gpus=1' if user < site.gpu_users else ''},"
                    f"{60 if user < site.memory_users else cores}gb,u{user},"
                    f"{chance.choice(['high', 'usual', 'usual', 'low'])}")
    return "\n".join(rows) + "\n"


def grid(rules=""):
    return (f'<grid><site name="s"><nodes names="n[1-{NODES}]" cores="16" memory="64gb" gpus="1"/>'
            f"</site>{rules}</grid>")


def measure(run, folder, site, seed, count=2000):
    """The true summaries before and after, and the calibrated ones."""
    def replay(*words):
        return json.loads(run("pbsgrid", "replay", "--json", *words).stdout)

    (folder / "jobs.csv").write_text(table(site, seed, count))
    (folder / "true.xml").write_text(grid(site.rules))
    (folder / "nodes.xml").write_text(grid())
    truth = ("jobs.csv", "--grid", "true.xml", *site.options)
    return ([replay(*truth, "--accounting", "--out", "true"), replay(*truth, "--add-nodes", "20%")],
            [replay("true/accounting", "--grid", "nodes.xml", "--calibrate", "--out", "fitted"),
             replay("true/accounting", "--grid", "fitted/grid.xml", "--add-nodes", "20%")])


@pytest.mark.parametrize("site", SITES.values(), ids=SITES)
def test_the_mean_wait_is_right_before_and_after_more_nodes(run, tmp_path, site):
    truths, answers = measure(run, tmp_path, site, seed=1)
    assert truths[0]["mean_wait"] > 1800, "the site must have waits that five minutes cannot hide"
    for truth, answer in zip(truths, answers):
        assert answer["mean_wait"] == pytest.approx(truth["mean_wait"], rel=0.25, abs=300)
    assert [rule["kind"] for rule in answers[0]["calibration"]["fitted"]] == site.found
    assert answers[0]["caution"] is None


def test_a_site_that_does_not_backfill_gets_no_rule_but_a_hint(run, tmp_path):
    _, (answer, _) = measure(run, tmp_path, Site(530, [], options=("--discipline", "fcfs")), 2)
    assert answer["calibration"]["fitted"] == []
    assert "--discipline fcfs" in answer["caution"]
