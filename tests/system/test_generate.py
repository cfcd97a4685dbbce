"""pbsgrid generate: the grids' shapes, the jobs' distributions, and the files that it leaves alone.

Seeds are fixed. Each statistical bound is the 0.1% point of its test."""
import collections
import csv
import math
import resource
import signal
import statistics
import xml.etree.ElementTree as ElementTree

import pytest

from replaying import replay


class Generated:
    def __init__(self, folder):
        self.folder = folder
        self.grid = ElementTree.parse(folder / "grid.xml").getroot()
        with open(folder / "jobs.csv", newline="") as file:
            self.jobs = list(csv.DictReader(file))
        self.links = {(link.get("from"), link.get("to")): link.get("rate")
                      for link in self.grid.iter("link")}
        self.places = collections.Counter(file.get("at") for file in self.grid.iter("file"))

    def numbers(self, column):
        return [float(job[column]) for job in self.jobs]

    def neighbours(self, name):
        return {end for link in self.links if name in link for end in link} - {name}

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir()}


@pytest.fixture
def generate(run, tmp_path):
    def generate_into(options="", name="made"):
        run("pbsgrid", "generate", "--out", name, *options.split())
        return Generated(tmp_path / name)
    return generate_into


def assert_exponential(values, mean):
    """Kolmogorov-Smirnov."""
    distance = max(abs(1 - math.exp(-value / mean) - (rank + 0.5) / len(values))
                   for rank, value in enumerate(sorted(values)))
    assert distance < 1.95 / math.sqrt(len(values))


def assert_distributed(values, weights):
    """Chi-squared, with Wilson and Hilferty's bound."""
    counts = collections.Counter(values)
    assert set(counts) <= set(weights)
    scale = len(values) / sum(weights.values())
    squares = sum((counts[key] - scale * weight) ** 2 / (scale * weight)
                  for key, weight in weights.items())
    freedom = len(weights) - 1
    assert squares < freedom * (1 - 2 / (9 * freedom) + 3.09 * math.sqrt(2 / (9 * freedom))) ** 3


@pytest.mark.parametrize("model", "1234")
@pytest.mark.parametrize("options", ["", "--topology star --outputs 1gb",
                                     "--topology random --job-cores 4 --data masters=root"])
def test_what_it_writes_is_replayed(generate, run, tmp_path, options, model):
    generate(f"--jobs 60 --slack none {options}")
    result = replay(run, tmp_path / "out", "--grid", "made/grid.xml", "made/jobs.csv",
                    "--model", model)
    assert result.counts["succeeded"] == 60
    assert result.summary["wan_bytes"] > 0 and result.summary["warnings"] == []


def test_the_defaults(generate):
    made = generate()
    assert len(made.jobs) == 1000 and made.places == {"archive-disk": 500}
    assert made.numbers("deadline") == pytest.approx([3 * t for t in made.numbers("runtime")])
    assert {len(set(job["inputs"].split())) for job in made.jobs} == {3}
    assert set(made.grid.attrib) == {"name", "format"}, "a replay would apply its options again"


def test_arrivals_are_poisson_at_the_offered_load(generate):
    jobs, gaps = [], []
    for seed in range(1, 6):
        made = generate(f"--jobs 10000 --load 0.5 --runtime 10m --job-cores 5 --sites 4 "
                        f"--data none --seed {seed}")
        submits = made.numbers("submit")
        gaps += [later - earlier for earlier, later in zip(submits, submits[1:])]
        jobs += made.jobs
    assert_exponential(gaps, (1 + 2 + 4) / 3 * 600 / (0.5 * 64))
    assert abs(statistics.correlation(gaps[1:], gaps[:-1])) < 3.3 / math.sqrt(len(gaps))
    assert_exponential([float(job["runtime"]) for job in jobs], 600)
    assert_distributed([int(job["cores"]) for job in jobs], {1: 1, 2: 1, 4: 1})
    assert_distributed([job["origin"] for job in jobs], {f"site{n}": 1 for n in range(1, 5)})
    work = sum(int(job["cores"]) * float(job["runtime"]) for job in jobs)
    assert work / (64 * sum(gaps)) == pytest.approx(0.5, rel=0.025)


@pytest.mark.parametrize("law, weight", [
    ("uniform", lambda rank: 1),
    ("zipf", lambda rank: 1 / rank),
    ("zipf,skew=0.6", lambda rank: rank ** -0.6),
    ("geometric", lambda rank: 0.5 ** (rank / 4)),
    ("geometric,skew=0.5", lambda rank: 0.5 ** (rank / 8)),
])
def test_popularity(generate, law, weight):
    made = generate(f"--jobs 30000 --data files=40,per-job=1,popularity={law}")
    assert_distributed([job["inputs"] for job in made.jobs],
                       {f"/synthetic/f{rank}": weight(rank) for rank in range(1, 41)})


def test_a_job_can_read_every_file_however_steep_the_law(generate):
    made = generate("--jobs 20 --data files=100,per-job=100,popularity=geometric,skew=10")
    assert {len(set(job["inputs"].split())) for job in made.jobs} == {100}


def test_a_tiered_grid(generate):
    made = generate("--sites 9 --data link=2gbit/s")
    assert made.neighbours("core") == {"archive", "region1", "region2", "region3"}
    assert made.neighbours("region2") == {"core", "site4", "site5", "site6"}
    assert made.links["site4", "region2"] == "2gbit/s"
    assert made.links["region2", "core"] == made.links["archive", "core"] == "20gbit/s"


def test_a_star_with_spread_masters(generate):
    made = generate("--topology star --sites 5")
    assert made.links == {(f"site{n}", "hub"): "1gbit/s" for n in range(1, 6)}
    assert made.places == {f"site{n}-disk": 100 for n in range(1, 6)}


@pytest.mark.parametrize("sites, degree, links",
                         [(1, 3, 0), (2, 3, 1), (5, 9, 10), (60, 2, 60), (60, 5, 150)])
def test_a_random_graph_is_connected(generate, sites, degree, links):
    for seed in range(5):
        made = generate(f"--topology random --sites {sites} --degree {degree} --jobs 1 "
                        f"--seed {seed}")
        reached = {"site1"}
        while more := set().union(*map(made.neighbours, reached)) - reached:
            reached |= more
        assert (len(reached), len(made.links)) == (sites, links)
        for site in made.grid.iter("site"):
            assert set(site.get("partners").split()) == made.neighbours(site.get("name"))


def test_walltimes_deadlines_and_outputs(generate):
    made = generate("--jobs 50 --overestimate 1.5 --slack 2 --outputs 10mb --data none")
    runtimes = made.numbers("runtime")
    assert made.numbers("walltime") == pytest.approx([1.5 * time for time in runtimes])
    assert made.numbers("deadline") == pytest.approx([3 * time for time in runtimes])
    assert made.jobs[6]["outputs"] == "/output/7:10mb@archive"
    assert "inputs" not in made.jobs[0] and not made.places


def test_the_seed_decides_and_the_load_changes_only_arrivals(generate):
    first = generate("--topology random", "a")
    assert generate("--topology random", "b").files() == first.files()
    other = generate("--topology random --seed 2", "c")
    assert other.links != first.links and other.jobs != first.jobs
    busier = generate("--topology random --load 1.4", "d")
    assert busier.numbers("submit") == pytest.approx([t / 2 for t in first.numbers("submit")],
                                                     abs=0.001)
    assert [{**job, "submit": 0} for job in busier.jobs] == [
        {**job, "submit": 0} for job in first.jobs]


def test_it_replaces_its_own_files_and_leaves_others(generate, tmp_path):
    generate()
    (tmp_path / "made" / "notes").write_text("mine")
    made = generate("--jobs 3")
    assert len(made.jobs) == 3 and set(made.files()) == {"grid.xml", "jobs.csv", "notes"}


@pytest.mark.parametrize("name", ["grid.xml", "jobs.csv"])
@pytest.mark.parametrize("edited", [False, True])
def test_it_keeps_a_foreign_or_edited_file(generate, run, tmp_path, name, edited):
    path = tmp_path / "made" / name
    if edited:
        generate()
        path.write_text(path.read_text().replace("site3", "paris"))
    else:
        path.parent.mkdir()
        path.write_text("mine")
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    assert f"made/{name} was edited or is not from" in run(
        "pbsgrid", "generate", "--out", "made", status=1).stderr
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before


def test_a_failed_write_keeps_the_earlier_files(generate, run):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50000, 50000))

    made = generate("--jobs 3")
    before = made.files()
    assert "cannot write made/jobs.csv" in run("pbsgrid", "generate", "--out", "made", status=1,
                                               preexec_fn=limit_file_size).stderr
    assert made.files() == before


@pytest.mark.parametrize("options, message", [
    ("--topology ring", "tiered, star, random"),
    ("--degree 4", "needs --topology random"),
    ("--jobs 0", "--jobs: "),
    ("--overestimate 0.5", "below the least, 1"),
    ("--job-cores 17", "would not fit a site of 16"),
    ("--load 0.000001 --jobs 100000", "could last more than"),
    ("--data files=2,per-job=3", "--data: per-job is 3"),
    ("stray", "takes only options"),
])
def test_bad_usage_writes_nothing(run, tmp_path, options, message):
    assert message in run("pbsgrid", "generate", "--out", "made", *options.split(),
                          status=2).stderr
    assert not (tmp_path / "made").exists()


def test_lognormal_sizes(generate):
    made = generate("--topology star --jobs 1 --data files=2000,size=1000000,size-sigma=1")
    logs = [math.log(bytes_of(file.get("size")) / 1e6) for file in made.grid.iter("file")]
    assert abs(statistics.mean(logs) + 0.5) < 3.3 / math.sqrt(2000)
    assert abs(statistics.stdev(logs) - 1) < 3.3 / math.sqrt(2 * 2000)


def bytes_of(text):
    digits = text.rstrip("kmgb")
    return int(digits) << 10 * ["b", "kb", "mb", "gb"].index(text[len(digits):] or "b")


def test_unequal_sites_keep_the_load(generate):
    equal = generate("--nodes 10 --jobs 20", "equal")
    made = generate("--nodes 10 --jobs 20 --site-sigma 1 --data site-sigma=1")
    counts = [int(nodes.get("count", 1)) for nodes in made.grid.iter("nodes")]
    assert sum(counts) == 100 and max(counts) > 3 * min(counts) and made.jobs == equal.jobs
    assert len({rate for ends, rate in made.links.items() if "site" in ends[0]}) == 10
