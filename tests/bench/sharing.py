"""Shared transfers on a tree, beside SimGrid with the same links and flows."""
import collections
import errno
import importlib.util
import json
import random
import sys
from pathlib import Path

from measure import best, row, variants
from replays import beside_gzip, gzip_time

SITES, REGIONS = 30, 5
SITE_RATE, REGION_RATE = 125 * 10**6, 1250 * 10**6


def route(source, target):
    """Each site hangs from its region's router, and those from one more."""
    up, down = source % REGIONS, target % REGIONS
    return [f"s{source} up", *([f"r{up} up", f"r{down} down"] if up != down else []),
            f"s{target} down"]


def write_tree(stem, count, load):
    """A grid, a job for each flow, and both for SimGrid. Without a load all begin at once."""
    chance = random.Random(1)
    uplinks = [(f"s{n}", f"r{n % REGIONS}", SITE_RATE) for n in range(SITES)]
    uplinks += [(f"r{n}", "top", REGION_RATE) for n in range(REGIONS)]
    links = {f"{name} {way}": (rate, 0) for name, _, rate in uplinks for way in ("up", "down")}
    pairs = [chance.sample(range(SITES), 2) for _ in range(count)]
    flows = [{"bytes": round(10**9 * chance.lognormvariate(0, 1)), "route": route(*pair)}
             for pair in pairs]
    busy = collections.Counter()
    for flow in flows:
        busy.update({link: flow["bytes"] / links[link][0] for link in flow["route"]})
    span = max(busy.values()) / load if load else 0
    for flow, start in zip(flows, sorted(chance.uniform(0, span) for _ in flows)):
        flow["start"] = round(start, 3)
    stem.with_suffix(".json").write_text(json.dumps({"links": links, "flows": flows}))
    stem.with_suffix(".xml").write_text("\n".join([
        '<grid><router name="top"/>', *(f'<router name="r{n}"/>' for n in range(REGIONS)),
        *(f'<site name="s{n}"><nodes cores="64"/><storage name="d{n}"/></site>'
          for n in range(SITES)),
        *(f'<link from="{name}" to="{to}" rate="{rate}b/s"/>' for name, to, rate in uplinks),
        *(f'<file name="f{n}" size="{flow["bytes"]}b" at="d{pairs[n][0]}"/>'
          for n, flow in enumerate(flows)), "</grid>"]))
    stem.with_suffix(".csv").write_text("id,submit,runtime,origin,inputs\n" + "".join(
        f"{n},{flow['start']},1,s{pairs[n][1]},f{n}\n" for n, flow in enumerate(flows)))


def beside_simgrid(work, flows):
    if not importlib.util.find_spec("simgrid"):
        raise FileNotFoundError(errno.ENOENT, "", "python3-simgrid for SimGrid's row")
    cost = best(sys.executable, Path(__file__).with_name("simgrid_peer.py"), flows)
    row("the same in SimGrid", cost.cpu, cost.megabytes, cost.cpu / gzip_time(work), None, "G")


# SimGrid needs minutes for the last.
@variants({"50000": ("50,000 transfers on a tree", 50000, 0.7, 8, True),
           "3000": ("3,000 transfers at once", 3000, None, 3, True),
           "30000": ("30,000 transfers at once", 30000, None, 40, False)})
def tree(work, case, count, load, target, with_peer):
    stem = work / "tree"
    write_tree(stem, count, load)
    beside_gzip(work, case, target, stem.with_suffix(".csv"), "--grid", stem.with_suffix(".xml"),
                "--placement", "origin")
    if with_peer:
        beside_simgrid(work, stem.with_suffix(".json"))


CASES = [tree]
