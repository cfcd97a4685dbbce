"""pbsgrid policies, and the refusal of what it says that a model does not allow."""
import json
import re

import pytest

from conftest import ROOT

EXAMPLE = ROOT / "etc" / "examples" / "pull"
NUMERALS = ["I", "II", "III", "IV"]
NAMES = {
    "model": "1 2 3 4",
    "discipline": "easy fcfs conservative greedy maui recorded",
    "placement": "earliest origin round-robin random least-loaded least-used most-space "
                 "nearest-data most-data first-feasible random-feasible data-earliest "
                 "both-feasible earliest-with-data",
    "order": "fifo sjf edf priority fairshare min-min max-min",
    "routing": "widest-shortest widest min-hop min-delay least-contended multipath",
    "replication": "none pull push-local push-central",
    "eviction": "lru lfu least-urgent",
    "transfers": "paced eager",
    "on-failure": "retry drop",
}
REFUSED = [(model, "replication", name, f"model {model} does not allow replication {name}: its")
           for model in ("II", "III") for name in ("pull", "push-local")]
OFFLINE = [(model, "order", name, f"order {name} sorts offline batches, so it needs a period")
           for model in NUMERALS for name in ("min-min", "max-min")]


@pytest.fixture
def listed(run):
    """{option: {name: (models, help)}}"""
    options = {}
    for line in run("pbsgrid", "policies").stdout.splitlines()[1:]:
        if line.startswith("--"):
            choices = options[line[2:].split(":")[0]] = {}
        elif line:
            name, models, words = re.fullmatch(r"  (\S+) +((?:[IV]+ )+) *(.{10,})", line).groups()
            choices[name] = models.split(), words
    return options


def test_it_lists_every_name_and_each_default(listed, run):
    for option, names in NAMES.items():
        assert set(listed[option]) == set(names.split())
        assert [name for name, (_, words) in listed[option].items()
                if "(default)" in words] == names.split()[:1]
    run("pbsgrid", "policies", "more", status=2)


def test_it_says_what_is_not_allowed(listed):
    lines = [(option, name, *line) for option in listed.keys() - {"model"}
             for name, line in listed[option].items()]
    assert {(model, option, name) for option, name, models, _ in lines for model in NUMERALS
            if model not in models} == {case[:3] for case in REFUSED}
    assert {name for _, name, _, words in lines if "needs --period" in words} == {
        case[2] for case in OFFLINE}


def test_all_else_is_allowed(listed, run):
    for option in listed.keys() - {"model"}:
        for name, (models, words) in listed[option].items():
            done = run("pbsgrid", "place", "--json", f"--{option}", name, "-", input="true\n",
                       *(["--period", "10"] if "--period" in words else []))
            placements = json.loads(done.stdout)["scripts"][0]["placements"]
            assert [model for model, got in zip(NUMERALS, placements) if got["placed"]] == models


@pytest.mark.parametrize("verb", [["replay", EXAMPLE / "jobs.csv"], ["place", "-"],
                                  ["up", "--dir", "system"]], ids=lambda verb: verb[0])
@pytest.mark.parametrize("model, option, name, reason", REFUSED + OFFLINE)
def test_refusal(run, tmp_path, verb, model, option, name, reason):
    done = run("pbsgrid", *verb, "--grid", EXAMPLE / "grid.xml", "--model", model, f"--{option}",
               name, status=2, input="true\n")
    assert reason in done.stderr and done.stdout == ""
    assert not (tmp_path / "system" / "server_priv" / "server.lock").exists()
