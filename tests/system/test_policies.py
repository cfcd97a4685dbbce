"""Cases in which a policy decides differently from its neighbours, each worked out on paper.

Rates are in MiB/s and sizes in MiB, so a size over a rate is seconds."""
import csv
import dataclasses
import re
from collections.abc import Callable

import pytest

from replaying import replay

LAX = 100000  # a deadline that is never in the way
COLUMNS = "id submit runtime nodes deadline origin user group priority inputs".split()


def site(name, cores=0, speed=1, disk=""):
    nodes = f'<nodes cores="{cores}" speed="{speed}"/>' if cores else ""
    return f'<site name="{name}">{nodes}<storage {disk}/></site>'


def routers(*names):
    return "".join(f'<router name="{name}"/>' for name in names)


def path(names, rate, latency=0):
    stops = names.split()
    return "".join(f'<link from="{a}" to="{b}" rate="{rate}mb/s" latency="{latency}"/>'
                   for a, b in zip(stops, stops[1:]))


def store(**rates):
    """A site without nodes, linked to each site named."""
    return site("store") + "".join(path(f"store {name}", rate) for name, rate in rates.items())


def file(name, size, at="store"):
    places = " ".join(f"{place}-disk" for place in at.split())
    return f'<file name="{name}" size="{size}mb" at="{places}"/>'


def job(name, submit, runtime, inputs="", deadline=LAX, **cells):
    return {"id": name, "submit": submit, "runtime": runtime, "inputs": inputs,
            "deadline": deadline, **cells}


def load(at, cores, start, end, inputs=""):
    """A job that no policy can send elsewhere."""
    return job(f"load-{at}", start, end - start, inputs, nodes=f"1:ppn={cores}:{at}", origin=at)


@pytest.fixture
def simulate(run, tmp_path):
    def simulate_case(grid, jobs, options):
        (tmp_path / "grid.xml").write_text(f"<grid>{grid}</grid>")
        with open(tmp_path / "jobs.csv", "w", newline="") as table:
            writer = csv.DictWriter(table, COLUMNS)
            writer.writeheader()
            writer.writerows(jobs)
        return replay(run, tmp_path / "out", "--grid", "grid.xml", "jobs.csv", *options.split())
    return simulate_case


# What a case looks at. A rejected job's site is "-".

def probes(result):
    return [row for name, row in sorted(result.jobs.items()) if not name.startswith("load")]


def sites(result):
    return "".join(row["site"] if row["starting_time"] else "-" for row in probes(result))


def sites_used(result):
    return set(sites(result))


def starts(result):
    return [float(row["starting_time"]) if row["starting_time"] else None for row in probes(result)]


def site_and_start(result):
    return sites(result), *starts(result)


def routes(result):
    return {row["route"] for row in result.transfers if row["job_id"] == "j"}


def moves_of_f(result):
    rows = sorted(result.transfers, key=lambda row: float(row["start"]))
    return [(row["kind"], row["route"], float(row["start"])) for row in rows if row["file"] == "f"]


def fetched_again(result):
    return {row["file"] for row in result.transfers if row["job_id"] == "last"}


@dataclasses.dataclass
class Case:
    option: str
    grid: str
    jobs: list
    look: Callable
    expected: dict  # by the option's value
    models: str = "1234"
    options: str = ""


def without_deadlines(case, **changes):
    return dataclasses.replace(case, jobs=[{**row, "deadline": ""} for row in case.jobs], **changes)


CASES = {}

# ---- Placement. In IV it picks only a partner, which has a test below. ----

CASES["asking nothing"] = Case(
    "placement", site("a", 8) + site("b", 4) + site("c", 4),
    [job(f"j{n}", n, 100, origin="b") for n in range(4)],
    sites, {"origin": "bbbb", "round-robin": "abca", "earliest": "aaaa"}, "123")

# a has no core in time. Chance alone sends jobs there.
CASES["chance"] = Case(
    "placement", site("a", 1) + site("b", 40) + site("c", 40),
    [load("a", 1, 0, 5000)] + [job(f"j{n}", 1, 100, deadline=200) for n in range(30)],
    sites_used, {"random": set("-bc"), "random-feasible": set("bc"), "first-feasible": set("b")},
    "12", "--on-failure drop")

# At 1000, a is idle after hard work, and b has only just begun; the rest were always half full.
# Moving what is missing takes 15 s to d, 500 s to e and g, and 150 s elsewhere.
CASES["what each site is best at"] = Case(
    "placement",
    site("a", 4, disk='capacity="1gb"') + site("b", 4, disk='capacity="1gb"')
    + site("c", 4, disk='capacity="9gb"') + site("d", 4, disk='capacity="1gb"')
    + site("e", 4, disk='capacity="1gb"') + site("f", 4, 10, 'capacity="1gb"')
    + site("g", 4, 2, 'capacity="1gb"')
    + store(a=1, b=1, c=1, d=10, e=0.1, f=1, g=0.1)
    + file("big", 100, "store e g") + file("small", 50),
    [load("a", 4, 0, 900), *(load(name, 2, 0, 50000) for name in "cdefg"), load("b", 1, 950, 5000),
     job("j", 1000, 1000, "big small")],
    sites,
    {"least-loaded": "a", "least-used": "b", "most-space": "c", "nearest-data": "d",
     "most-data": "g", "earliest": "f", "earliest-with-data": "g"}, "123")
CASES["what each site is best at, with no deadline"] = without_deadlines(
    CASES["what each site is best at"])

CASES["first with cores in time"] = Case(
    "placement", site("a", 1) + site("b", 1) + site("c", 1),
    [load("a", 1, 0, 5000), load("b", 1, 0, 50), job("j", 1, 100, deadline=200)],
    site_and_start, {"first-feasible": ("b", 50), "earliest": ("c", 1), "origin": ("-", None)},
    "12", "--on-failure drop")

# The link to a is the faster, but is booked until 500.
CASES["a booked link"] = Case(
    "placement", site("a", 2) + site("b", 1) + store(a=2, b=1) + file("f", 100) + file("g", 1000),
    [load("a", 1, 0, 10, "g"), job("j", 1, 100, "f")],
    site_and_start, {"data-earliest": ("b", 101), "nearest-data": ("a", 550)}, "1")

# a lacks cores, and b bandwidth. c will just do, and d is better.
CASES["cores and data in time"] = Case(
    "placement",
    site("a", 1) + site("b", 2) + site("c", 1) + site("d", 1) + store(a=1, b=2, c=1, d=10)
    + file("f", 100) + file("g", 1000),
    [load("a", 1, 0, 5000), load("b", 1, 0, 10, "g"), job("j", 1, 100, "f", deadline=300)],
    site_and_start,
    {"both-feasible": ("c", 101), "data-earliest": ("d", 11), "first-feasible": ("-", None)},
    "12", "--on-failure drop")

# a's core is free first, but 1000 s of work wait for it.
CASES["queued work counts"] = without_deadlines(Case(
    "placement", site("a", 1) + site("b", 1),
    [load("a", 1, 0, 100), {**load("a", 1, 0, 1000), "id": "load-queued"}, load("b", 1, 0, 300),
     job("j", 1, 10)],
    site_and_start, {"earliest": ("b", 300), "origin": ("a", 1100)}, "1"))

# a cannot take j in time. Of the partners, c is the first, d the idlest and e the fastest.
CASES["the partner"] = Case(
    "placement", site("a", 1) + site("c", 2) + site("d", 2) + site("e", 2, 2),
    [load("a", 1, 0, 5000), load("c", 1, 0, 5000), load("e", 1, 0, 5000),
     job("j", 1, 100, deadline=200, origin="a")],
    sites, {"first-feasible": "c", "least-loaded": "d", "earliest": "e"}, "4")

# ---- Queue order ----

CASES["a queue"] = without_deadlines(Case(
    "order", site("a", 1),
    [{**load("a", 1, 0, 100), "user": "ann"}, job("j1", 1, 50, user="ann"),
     job("j2", 2, 10, user="ann", priority=-1), job("j3", 3, 30, user="ann", priority=5),
     job("j4", 4, 40, user="bob", group="physics")],
    starts,
    {"fifo": [100, 150, 160, 190], "sjf": [180, 100, 110, 140], "priority": [130, 220, 100, 180],
     "fairshare": [140, 190, 200, 100]}))

# j2 is the shortest, but with 15 s for its input it would end after j3.
CASES["a batch"] = Case(
    "order", site("a", 1) + store(a=1) + file("f", 15),
    [job("j1", 1, 30, deadline=1000), job("j2", 2, 10, "f", deadline=900),
     job("j3", 3, 20, deadline=500), job("j4", 4, 40, deadline=800)],
    starts,
    {"fifo": [100, 130, 140, 160], "edf": [170, 160, 100, 120], "sjf": [145, 115, 125, 175],
     "min-min": [130, 120, 100, 160], "max-min": [140, 190, 170, 100]},
    options="--period 100")

# ---- Source and route ----

CASES["three routes"] = Case(
    "routing",
    site("a", 1) + site("store") + routers("p", "q", "w") + path("store a", 1, latency=5)
    + path("store p q a", 2) + path("store w a", 10, latency=3) + file("f", 1300),
    [job("j", 0, 10, "f")], routes,
    {"min-hop": {"store a"}, "min-delay": {"store p q a"}, "widest": {"store w a"},
     "multipath": {"store a", "store p q a", "store w a"}})
CASES["three routes, with no deadline"] = without_deadlines(CASES["three routes"])

CASES["two replicas"] = Case(
    "routing",
    site("a", 1) + site("far") + site("near") + routers("r") + path("far r a", 3)
    + path("near a", 1) + file("f", 1200, "far near"),
    [job("j", 0, 10, "f")], lambda result: (routes(result), *starts(result)),
    {"min-hop": ({"near a"}, 1200), "widest": ({"far r a"}, 400),
     "multipath": ({"near a", "far r a"}, 300)})
CASES["two replicas, with no deadline"] = without_deadlines(CASES["two replicas"])

CASES["two short routes and a long one"] = Case(
    "routing",
    site("a", 1) + site("store") + routers("p", "q", "v", "w") + path("store p a", 1)
    + path("store q a", 2) + path("store v w a", 10) + file("f", 1300),
    [job("j", 0, 10, "f")], routes,
    {"min-hop": {"store p a"}, "widest-shortest": {"store q a"}, "widest": {"store v w a"}})

# g takes 4 of the 10 from w to a. That leaves more than the 2 by way of q, which nobody uses.
CASES["a shared link"] = Case(
    "routing",
    site("a", 2) + site("store") + site("w", disk='rate="4mb/s"') + routers("q")
    + path("store w a", 10) + path("store q a", 2) + file("f", 120) + file("g", 4000, "w"),
    [load("a", 1, 0, 10, "g"), job("j", 1, 10, "f")], routes,
    {"widest": {"store w a"}, "least-contended": {"store q a"}})
CASES["a shared link, with no deadline"] = without_deadlines(CASES["a shared link"])

# ---- Replication ----

# Three reads from s make f popular. When the hour ends, g is on the link from s until 4000: the
# site s can only send its own copy, while DM is free to take the one at t.
THREE_READS = [("stagein", "s a", time) for time in (0, 200, 400)]
CASES["a popular file"] = Case(
    "replication",
    site("a", 2) + site("s") + site("t") + path("s a", 2) + path("t a", 1.5)
    + file("f", 100, "s t") + file("g", 1000, "s"),
    [*(job(f"j{time}", time, 10, "f") for time in (0, 200, 400)), load("a", 1, 3500, 3510, "g"),
     job("last", 5000, 10, "f")],
    moves_of_f,
    {"none": [*THREE_READS, ("stagein", "s a", 5000)], "pull": THREE_READS[:1],
     "push-local": [*THREE_READS, ("replica", "s a", 3600)],
     "push-central": [*THREE_READS, ("replica", "t a", 3600)]}, "14")
CASES["a popular file, with no deadline"] = without_deadlines(CASES["a popular file"])

READS = [job(f"j{time}", time, 10, "f") for time in (0, 200, 400, 3700, 3900, 7500)]
ONE_FILE = site("a", 1) + store(a=2) + file("f", 100)


def count_moves(result):
    return len(moves_of_f(result))


for pushing in ("push-local", "push-central"):
    # No hour has four reads, and no 300 s have three.
    CASES[f"the threshold of {pushing}"] = Case(
        "replication-threshold", ONE_FILE, READS, count_moves, {"3": 3 + 1, "4": 6}, "14",
        f"--replication {pushing}")
    CASES[f"the period of {pushing}"] = Case(
        "replication-period", ONE_FILE, READS, count_moves, {"1h": 3 + 1, "300": 6}, "14",
        f"--replication {pushing}")

# Three reads make f popular, so the fourth is kept, long before the hour's pushes.
CASES["a kept input"] = Case(
    "replication", ONE_FILE, [job(f"j{n}", 200 * n, 10, "f") for n in range(6)], count_moves,
    {"none": 6, "push-central": 4}, "23")
CASES["a central push"] = Case(
    "replication", ONE_FILE, READS, lambda result: [move[0] for move in moves_of_f(result)],
    {"none": ["stagein"] * 6, "push-central": ["stagein"] * 3 + ["replica"]})

# ---- Eviction ----

# a holds its master copy, which nobody reads, and three more files. When w needs room, x is the
# longest unused, y was read least, and z only by jobs in no hurry.
CASES["a full disk"] = Case(
    "eviction",
    site("a", 1, disk='capacity="400mb"') + store(a=10) + file("master", 100, "a")
    + "".join(file(name, 100) for name in "xyzw"),
    [*(job(f"j{n}", 100 * n, 10, name, LAX if name == "z" else 50)
       for n, name in enumerate("xxxyzzw")), job("last", 1000, 10, "master x y z")],
    fetched_again, {"lru": {"x"}, "lfu": {"y"}, "least-urgent": {"z"}}, "14", "--replication pull")

# ---- Online and offline ----

# Online, j1 has the core before the urgent j2 is known.
CASES["an urgent latecomer"] = Case(
    "period", site("a", 1), [job("j1", 10, 200), job("j2", 20, 100, deadline=190)],
    starts, {"0": [10, None], "100": [200, 100]}, options="--order edf")

# ---- Drop and retry; paced and eager ----

TWO_FILES = site("a", 2) + store(a=1) + file("f", 100) + file("g", 100)

# f fills the link until 100, so no constant rate from now can carry g.
CASES["a full link"] = Case(
    "on-failure", TWO_FILES, [job("j1", 0, 10, "f"), job("j2", 0, 10, "g")],
    starts, {"drop": [100, None], "retry": [100, 200]}, "123")

# The cores are busy until 200. Paced, f takes half of the link until then, so g cannot be there
# before 300; eager, f has arrived when j2 comes.
HALF_A_LINK = [load("a", 2, 0, 200), job("j1", 0, 10, "f"), job("j2", 100, 10, "g")]
CASES["half a link"] = Case(
    "transfers", TWO_FILES, HALF_A_LINK, starts, {"paced": [200, 300], "eager": [200, 200]})
CASES["a proposal allows for the present load"] = Case(
    "on-failure", TWO_FILES, HALF_A_LINK, starts, {"drop": [200, 300], "retry": [200, 300]})

# ---- Control latency ----

# Both plans are made before either is booked, and name the same core at the same time.
CASES["two plans for one core"] = Case(
    "control-latency", site("a", 1), [job("j1", 0, 100), job("j2", 1, 100)],
    starts, {"0": [0, 100], "10": [10, None]}, options="--on-failure drop")
CASES["a plan made after the booking"] = Case(
    "control-latency", site("a", 1), [job("j1", 0, 100), job("j2", 11, 100)],
    starts, {"0": [0, 100], "10": [10, 110]}, options="--on-failure drop")
CASES["the loser tries again"] = Case(
    "on-failure", site("a", 1), [job("j1", 0, 100), job("j2", 1, 100)],
    starts, {"drop": [10, None], "retry": [10, 110]}, "123", "--control-latency 10")


@pytest.mark.parametrize("name, value, model", [
    (name, value, model) for name, case in CASES.items() for value in case.expected
    for model in case.models])
def test_case(simulate, name, value, model):
    case = CASES[name]
    result = simulate(case.grid, case.jobs,
                      f"--model {model} {case.options} --{case.option} {value}")
    assert case.look(result) == case.expected[value]


def test_random_follows_the_seed_and_no_turns(simulate):
    def choices(seed):
        return sites(simulate(site("a", 1) + site("b", 1) + site("c", 1),
                              [job(f"j{n:03}", 10 * n, 1) for n in range(300)],
                              f"--placement random --seed {seed}"))

    chosen = choices(1)
    assert chosen == choices(1) != choices(2)
    assert all(70 < chosen.count(name) < 130 and name * 3 in chosen for name in "abc")


@pytest.mark.parametrize("option", ["placement", "order", "routing", "replication", "eviction",
                                    "transfers", "on-failure"])
def test_every_policy_has_a_case_of_its_own(run, option):
    listed = re.search(rf"--{option}=\S+ +[^:\n]*: (.*)", run("pbsgrid", "replay", "--help").stdout)
    told_apart = {value for case in CASES.values() if case.option == option
                  for value, outcome in case.expected.items()
                  if len(case.expected) > 1 and list(case.expected.values()).count(outcome) == 1}
    # Since the soonest site wins every tie, these two are one rule.
    same = {"most-data", "earliest-with-data"}
    assert told_apart == set(listed[1].replace(" (default)", "").split(", ")) - same
