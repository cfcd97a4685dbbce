"""Replays, each a whole process that writes its result folder. Times are CPU times."""
import functools
import gzip
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from measure import BIN, SHARED, best, once, row, variants

PBSGRID = BIN / "pbsgrid"


@functools.cache
def plain_kth(work):
    path = work / "kth.swf"
    path.write_bytes(gzip.decompress((SHARED / "reference" / "kth-sp2.swf.gz").read_bytes()))
    return path


def replay(work, *words):
    return best(PBSGRID, "replay", "--out", work / "out", *words)


def gzip_time(work):
    return best("gzip", "-6", "-c", plain_kth(work), seconds=0.7).cpu


def beside_gzip(work, case, target, *words, most_megabytes=None):
    baseline = gzip_time(work)
    cost = replay(work, *words)
    row(f"{case} (G = {baseline:.3f} s)", cost.cpu, cost.megabytes, cost.cpu / baseline, target,
        "G", most_megabytes)


@variants({"easy": ("easy", 0.7), "fcfs": ("fcfs", 0.6), "conservative": ("conservative", 2)})
def kth(work, discipline, target):
    beside_gzip(work, f"KTH, {discipline}", target, plain_kth(work), "--discipline", discipline)


def write_trace(path, cores, jobs):
    """jobs gives submission, run time, size and walltime."""
    with open(path, "w") as file:
        file.write(f"; MaxProcs: {cores}\n")
        for number, (submit, runtime, size, walltime) in enumerate(jobs, 1):
            file.write(f"{number} {submit:.0f} -1 {runtime} {size} -1 -1 {size} {walltime} -1 1 "
                       f"{number % 100} 1 -1 1 1 -1 -1\n")
    return path


def random_jobs(count, widest, cores, load):
    """Sizes and run times are log-uniform, and walltimes up to five times too long."""
    chance = random.Random(1)
    shapes = [(round(widest ** chance.random()), round(10 * 8640 ** chance.random()))
              for _ in range(count)]
    gap = sum(size * runtime for size, runtime in shapes) / count / cores / load
    now = 0
    for size, runtime in shapes:
        now += chance.expovariate(1 / gap)
        yield now, runtime, size, round(runtime * chance.uniform(1, 5))


def wide(work):
    trace = write_trace(work / "wide.swf", 93000, random_jobs(30000, 77000, 93000, 0.7))
    beside_gzip(work, "93,000 cores", 1.5, trace)


def log(work):
    beside_gzip(work, "KU Leuven", 1.5, SHARED / "data" / "accounting" / "torque-kuleuven-2016")


@variants({"easy": ("easy", 3), "conservative": ("conservative", 40)})
def unl(work, discipline, target):
    log = SHARED / "data" / "accounting" / "torque-unl-2011"
    beside_gzip(work, f"UNL, {discipline}", target, log, "--discipline", discipline)


def maui(work):
    case = SHARED / "maui" / "cases" / "site-large"
    beside_gzip(work, "Maui's site-large", 3, (case / "jobs.csv").resolve(strict=True),
                "--grid", case / "grid.xml", "--maui", case / "maui.cfg")


@variants({model: (model,) for model in "1234"})
def lcg(work, model):
    beside_gzip(work, f"LCG, model {model}", 50, SHARED / "data" / "swf" / "LCG-2005-1.swf.gz",
                "--sites-from", "partition", "--slack", 3, "--model", model, "--data",
                "files=5000,size=2gb,per-job=3,popularity=zipf", most_megabytes=300)


def generate(work, *words):
    """Returns the arguments that replay what it made."""
    once(PBSGRID, "generate", "--out", work / "made", *words)
    return "--grid", work / "made" / "grid.xml", work / "made" / "jobs.csv"


def generated(work, *words):
    return replay(work, *generate(work, *words))


@variants({"default": ("widest-shortest", 20), "multipath": ("multipath", None)})
def mesh(work, routing, target):
    beside_gzip(work, f"30 sites on a random mesh, {routing}", target,
                *generate(work, "--topology", "random", "--sites", 30, "--jobs", 20000),
                "--model", 3, "--routing", routing)


def growth(case, small, large, target, most_megabytes=None):
    row(f"{case} (from {small.cpu:.3g} s)", large.cpu, large.megabytes, large.cpu / small.cpu,
        target, "times", most_megabytes)


def jobs(work):
    growth("1 to 10 million jobs", *(generated(work, "--jobs", n) for n in (10**6, 10**7)), 12, 500)


def sites(work):
    growth("100 to 1,000 sites", *(
        generated(work, "--jobs", 50000, "--sites", n, "--topology", "star", "--data",
                  "files=5000,popularity=uniform") for n in (100, 1000)), 15)


def files(work):
    growth("20,000 to 200,000 files", *(
        generated(work, "--jobs", 50000, "--data", f"files={n}") for n in (20000, 200000)), 15)


def depth(work):
    growth("5,000 to 50,000 waiting", *(
        replay(work, write_trace(work / "deep.swf", 1000, random_jobs(n, 800, 1000, 1e9)))
        for n in (5000, 50000)), 15)


def queue_table(path, count, by_nodes):
    """Jobs of 100 users that arrive a second apart, so that nearly all of them wait."""
    chance = random.Random(1)
    with open(path, "w") as file:
        print("id,submit,runtime,walltime,user", "nodes,mem" if by_nodes else "cores", sep=",",
              file=file)
        for number in range(count):
            runtime = chance.randint(60, 7200)
            size = (f"{chance.choice([1, 1, 2, 4])}:ppn={2 ** chance.randrange(6)},"
                    f"{chance.choice([1, 4, 16, 60])}gb" if by_nodes
                    else chance.choice([1, 1, 2, 4, 8, 16, 32, 64]))
            print(number, number, runtime, round(runtime * chance.uniform(1, 3)),
                  f"u{chance.randrange(100)}", size, sep=",", file=file)
    return path


@variants({"fairshare": ("fair share", "", ("--order", "fairshare")),
           "limit": ("a limit", '<limit per="user" jobs="1"/>', ()),
           "memory": ("memory", "", ()),
           "exclusive": ("one user a node", "<one-user-per-node/>", ()),
           "conservative": ("conservative", "", ("--discipline", "conservative"), 500, 120)})
def rules(work, name, rule, options, few=5000, target=20):
    (work / "rules.xml").write_text(
        f'<grid><site name="s"><nodes count="32" cores="32" memory="64gb"/></site>{rule}</grid>')
    growth(f"{few:,} to {10 * few:,} waiting, {name}", *(
        replay(work, queue_table(work / "queue.csv", n, name == "memory"),
               "--grid", work / "rules.xml", *options) for n in (few, 10 * few)), target)


def sharing_one_link(work, count):
    chance = random.Random(1)
    (work / "link.xml").write_text(
        '<grid><site name="a"><nodes cores="64"/></site><site name="s"><storage name="d"/></site>'
        '<link from="s" to="a" rate="1gbit/s"/>'
        + "".join(f'<file name="f{n}" size="{chance.randint(1000, 2000)}mb" at="d"/>'
                  for n in range(count)) + "</grid>")
    (work / "link.csv").write_text("id,submit,runtime,inputs\n" + "".join(
        f"{n},{n / 100},10,f{n}\n" for n in range(count)))
    return replay(work, work / "link.csv", "--grid", work / "link.xml")


def transfers(work):
    growth("5,000 to 50,000 transfers on one link",
           *(sharing_one_link(work, n) for n in (5000, 50000)), 15)


def side_by_side(commands):
    began = time.perf_counter()
    with ThreadPoolExecutor(len(commands)) as pool:
        list(pool.map(lambda words: once(*words), commands))
    return time.perf_counter() - began


def compare(work):
    """Elapsed times. The independent replays show what two cores of this machine can give."""
    study = [plain_kth(work), "--discipline", "conservative", "--data", "files=500"]
    pair = [(PBSGRID, "replay", *study, "--seed", seed) for seed in (1, 2)]
    rounds = [(side_by_side(pair[:1]) + side_by_side(pair[1:]), side_by_side(pair),
               *(once(PBSGRID, "compare", *study, "--model", 1, "--seeds", 8, "--workers", n).wall
                 for n in (1, 2))) for _ in range(15)]
    # Medians, for the least times of different rounds can give two cores more than twice the speed.
    in_turn, together, one_worker, two_workers = map(statistics.median, zip(*rounds))
    row(f"compare on two cores ({one_worker / two_workers:.2f} against "
        f"{in_turn / together:.2f} times)", two_workers, None,
        one_worker / two_workers / (in_turn / together), 0.9, "times", at_least=True)


CASES = [kth, wide, log, unl, maui, lcg, mesh, jobs, sites, files, depth, rules, transfers, compare]
