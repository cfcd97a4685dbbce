"""On seeded random trees, shared transfers end when SimGrid says (docs/reference/models.md)."""
import importlib.util
import json
import random
import sys
from pathlib import Path

import pytest

from conftest import lacking
from replaying import replay_table

FLOWS = 40


class Tree:
    """Sites on a tree of routers. Each job fetches a file of its own from another site."""

    def __init__(self, seed):
        self.dice = dice = random.Random(seed)
        self.sites = [f"s{number}" for number in range(dice.randint(3, 8))]
        routers = [f"r{number}" for number in range(dice.randint(1, 5))]
        # Only the two links at a route's ends have any, so all routes have the same.
        self.latency = dice.choice([0, 0.02])
        self.links, self.parents, self.flows = {}, {}, []
        self.grid = "".join(f'<router name="{router}"/>' for router in routers)
        self.jobs = "id,submit,runtime,origin,inputs\n"
        for number, router in enumerate(routers[1:], 1):
            self.join(router, dice.choice(routers[:number]), 0)
        for site in self.sites:
            self.links[site] = (self.rate(), 0)
            self.grid += (f'<site name="{site}"><nodes cores="{FLOWS}"/>'
                          f'<storage name="{site}-disk" rate="{self.links[site][0]}b/s"/></site>')
            self.join(site, dice.choice(routers), self.latency)
        for number in range(FLOWS):
            self.fetch(f"f{number}", *dice.sample(self.sites, 2))

    def rate(self):
        return self.dice.choice([10 ** 7, 125 * 10 ** 6, self.dice.randint(10 ** 6, 10 ** 9)])

    def join(self, child, parent, latency):
        up, down = self.rate(), self.rate()
        self.parents[child] = parent
        self.links.update({f"{child} up": (up, latency), f"{child} down": (down, latency)})
        self.grid += (f'<link from="{child}" to="{parent}" rate="{up}b/s" rate-back="{down}b/s" '
                      f'latency="{latency}"/>')

    def climb(self, vertex):
        return [vertex, *self.climb(self.parents[vertex])] if vertex in self.parents else []

    def fetch(self, name, source, target):
        size = int(10 ** self.dice.uniform(8, 10.5))
        start = self.dice.choice([0, self.dice.randrange(600000) / 1000])
        up, down = self.climb(source), self.climb(target)
        route = [source, *(f"{vertex} up" for vertex in up if vertex not in down),
                 *(f"{vertex} down" for vertex in reversed(down) if vertex not in up)]
        self.flows.append({"name": name, "start": start, "bytes": size, "route": route})
        self.grid += f'<file name="{name}" size="{size}b" at="{source}-disk"/>'
        self.jobs += f"{name},{start},1,{target},{name}\n"


@pytest.mark.parametrize("seed", range(12))
def test_every_transfer_ends_when_simgrid_says(run, tmp_path, seed):
    if not importlib.util.find_spec("simgrid"):
        lacking("python3-simgrid")
    tree = Tree(seed)
    starts = replay_table(run, tmp_path, tree.grid, tree.jobs, "--placement", "origin").starts()
    arrivals = json.loads(run(sys.executable, Path(__file__).with_name("simgrid_flows.py"),
                              input=json.dumps({"links": tree.links, "flows": tree.flows})).stdout)

    def durations(ends):
        return {flow["name"]: ends[flow["name"]] - flow["start"] for flow in tree.flows}
    assert durations(starts) == pytest.approx(durations(arrivals), rel=1e-4)
