"""On generated studies, faster links and more cores do no harm, and asking a service pays."""
import json
import re

import pytest

STUDIES = [("tiered", 1), ("star", 2), ("random", 3)]
ASKING_NOTHING = {"origin", "round-robin", "random"}
# These send jobs in a row to one site, or by chance, and never ask whether its link is full.
BLIND_TO_LINKS = {"first-feasible", "random-feasible", "least-used"}


def summary(run, grid, *options):
    return json.loads(run("pbsgrid", "replay", "--grid", grid, "1/jobs.csv", "--json",
                          *options).stdout)


def grids(run, tmp_path, topology, seed, slack):
    """Pairs of a grid and a better one, for the jobs in 1/jobs.csv."""
    for gbit in (1, 10, 100):
        run("pbsgrid", "generate", "--out", gbit, "--topology", topology, "--seed", seed,
            "--jobs", 300 if topology == "random" else 1000,  # routes on a mesh cost more
            "--slack", slack, "--data", f"link={gbit}gbit/s")
    plain = (tmp_path / "1" / "grid.xml").read_text()
    assert 'cores="8"' in plain
    (tmp_path / "big.xml").write_text(plain.replace('cores="8"', 'cores="128"', 1))
    return [("1/grid.xml", "10/grid.xml"), ("10/grid.xml", "100/grid.xml"),
            ("1/grid.xml", "big.xml")]


def measure(run, pairs, key, *options):
    values = {grid: summary(run, grid, *options)[key] for grid in set(sum(pairs, ()))}
    return [(better, values[grid], values[better]) for grid, better in pairs]


@pytest.mark.parametrize("topology, seed", STUDIES)
def test_no_fewer_deadlines_are_met(run, tmp_path, topology, seed):
    pairs = grids(run, tmp_path, topology, seed, 3)
    for model in "1234":
        for on_failure in ("retry", "drop"):
            for better, before, after in measure(run, pairs, "deadline_satisfaction", "--model",
                                                 model, "--on-failure", on_failure):
                assert after >= before - 0.02, (better, model, on_failure)


@pytest.mark.parametrize("topology, seed", STUDIES)
def test_jobs_without_deadlines_wait_no_longer(run, tmp_path, topology, seed):
    pairs = grids(run, tmp_path, topology, seed, "none")
    for model in "1234":
        for better, before, after in measure(run, pairs, "mean_wait", "--model", model):
            assert after <= 1.1 * before, (better, model)


@pytest.mark.parametrize("model, on_failure", [
    *((model, "retry") for model in "1234"), ("1", "drop"), ("2", "drop")])
def test_a_placement_that_asks_a_service_meets_most_deadlines(run, model, on_failure):
    run("pbsgrid", "generate", "--out", 1)
    listed = re.search(r"--placement=\S+ +[^:\n]*: (.*)", run("pbsgrid", "replay", "--help").stdout)
    met = {name: summary(run, "1/grid.xml", "--model", model, "--on-failure", on_failure,
                         "--placement", name)["deadline_satisfaction"]
           for name in set(listed[1].replace(" (default)", "").split(", ")) - ASKING_NOTHING}
    assert len(met) >= 11
    poor = {name for name, share in met.items() if share < 0.9}
    assert poor <= (BLIND_TO_LINKS if on_failure == "drop" else set()), met
