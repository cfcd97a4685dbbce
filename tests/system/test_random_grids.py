"""Seeded random grids, workloads, policies and faults: every replay must pass the audit.

The audit also finds space that stays booked at the end. A failure leaves its grid.xml and
jobs.csv in the test's folder, and PBSGRID_SEEDS=FIRST:PAST chooses other seeds.
"""
import collections
import json
import os
import random
import re

FIRST, PAST = map(int, os.environ.get("PBSGRID_SEEDS", "0:600").split(":"))
FILES = ["f0", "f1", "f2", "f3"]
STUCK = re.compile("the last replica|at the end it was still waiting for (nodes|its inputs)")
PLACEMENTS = """origin round-robin random least-loaded least-used most-space nearest-data most-data
    first-feasible random-feasible data-earliest both-feasible earliest earliest earliest
    earliest-with-data""".split()


class Case:
    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.pick = self.dice.choice
        self.sites = [f"s{number}" for number in range(self.dice.randint(1, 4))]
        self.nodes, self.disks, self.links = [], [], []
        self.faulty, self.ruled = self.chance(0.6), self.chance(0.3)
        self.governed = self.chance(0.4)
        self.span = 60 if self.governed else 300  # preemption needs a crowd
        self.all_returns = True

    def chance(self, odds):
        return self.dice.random() < odds

    def maybe(self, name, *values):
        return f' {name}="{self.pick(values)}"' if self.chance(0.7) else ""

    def site(self, name):
        first = name == self.sites[0]
        yield f'<site name="{name}">'
        for _ in range(self.dice.randint(1, 3) if first or self.chance(0.8) else 0):
            self.nodes.append(f"n{len(self.nodes)}")
            scratch = f' scratch="{self.pick(["160mb", "400mb"])}"' if self.chance(0.3) else ""
            yield (f'<nodes name="{self.nodes[-1]}" cores="{self.pick([2, 4])}" '
                   f'gpus="{self.pick([0, 1, 2])}"{self.maybe("memory", "4gb", "8gb")}'
                   f'{self.maybe("speed", 1, 2, 0.7)}{self.maybe("rate", "7mb/s", "30mb/s")}'
                   f'{scratch}/>')
        for _ in range(self.dice.randint(first, 2)):
            self.disks.append(f"d{len(self.disks)}")
            yield (f'<storage name="{self.disks[-1]}"{self.maybe("capacity", "400mb", "900mb")}'
                   f'{self.maybe("rate", "9mb/s", "50mb/s")}/>')
        yield "</site>"

    def link(self, ends):
        self.links.append(" ".join(ends))
        rate = self.maybe("rate", "3mb/s", "10mb/s")
        daily = '<daily from="00:01" to="00:03" rate="1mb/s"/>' if rate and self.chance(0.3) else ""
        back = ' rate-back="5mb/s"' if self.chance(0.3) else ""
        active = f' active="{self.pick([1, 2])}"' if self.chance(0.3) else ""
        return (f'<link from="{ends[0]}" to="{ends[1]}"{rate}{back}{active}'
                f'{self.maybe("latency", 0.01, 1)}>{daily}</link>')

    def change(self):
        subjects = {"site": self.sites, "nodes": self.nodes, "storage": self.disks,
                    "link": self.links}
        kind = self.pick([kind for kind, names in subjects.items() if names])
        verb = self.pick(["fail"] * 5 + ["offline", "offline", "join", "leave", "return"])
        at = self.dice.randrange(0, 400, self.pick([1, 20]))
        returns = verb in ("fail", "offline") and self.chance(0.8)
        self.all_returns &= returns or verb in ("join", "return")
        until = f' until="{at + self.pick([1, 20, 150])}"' if returns else ""
        return f'<{verb} {kind}="{self.pick(subjects[kind])}" at="{at}"{until}/>'

    def rules(self):
        at = self.dice.randrange(300)
        return self.dice.sample([
            '<limit per="user" jobs="1"/>', '<limit per="group" cores="3"/>',
            '<limit queue="short" jobs="2"/>', '<limit user="ann" queue="long" cores="2"/>',
            '<queue name="long" property="s0"/>', '<cycle every="15"/>', "<one-user-per-node/>",
            f'<outage site="{self.pick(self.sites)}" at="{at}" until="{at + 70}"/>',
            f'<outage nodes="{self.pick(self.nodes)}" at="{at + 30}" until="{at + 130}"/>',
        ], self.dice.randint(1, 3))

    def reservation(self, name):
        at = self.dice.randrange(300)
        when = self.pick([f'at="{at}" until="{at + self.pick([10, 90])}"',
                          'from="00:02" to="00:04"'])
        hosts = " ".join(self.dice.sample(self.nodes, min(len(self.nodes), self.pick([1, 2]))))
        whom = self.pick(['users="ann"', 'groups="red"', 'queues="short"', 'max-overlap="20"'])
        return f'<reservation name="{name}" hosts="{hosts}" {when} {whom}/>'

    def policy(self):
        lines = [self.reservation(f"r{number}") for number in range(self.pick([0, 1, 1, 2]))]
        if self.chance(0.7):
            lines += [f'<preemption by="{self.pick(["requeue", "suspend"])}"/>',
                      '<credential queue="short" preempts="yes" priority="500"/>',
                      '<credential queue="long" preemptible="yes"/>']
        return lines + self.dice.sample([
            '<priority queue="1" user-share="5"/>', '<fair-share interval="60" decay="0.5"/>',
            '<credential per="user" target="30" cores="3,6"/>',
            '<credential group="blue" jobs="1,2" nodes="2"/>',
            '<hours longer-than="50" from="00:01" to="23:00"/>',
        ], self.dice.randint(0, 3))

    def grid(self):
        lines = ['<grid><router name="r"/>']
        for name in self.sites:
            lines += self.site(name)
        places = self.sites + ["r"]
        lines += [self.link((a, b)) for a in places for b in places if a < b and self.chance(0.7)]
        for name in FILES:
            at = self.dice.sample(self.disks, min(len(self.disks), self.pick([1, 2])))
            lines.append(f'<file name="{name}" size="{self.pick([0, 1, 33, 100])}mb" '
                         f'at="{" ".join(at)}"/>')
        lines += [self.change() for _ in range(self.dice.randint(2, 8) * self.faulty)]
        lines += self.rules() if self.ruled else []
        lines += self.policy() if self.governed else []
        return "\n".join(lines + ["</grid>\n"])

    def job(self, number, files):
        runtime = self.pick([0, 5, 20, 60, 60])
        inputs = " ".join(self.dice.sample(files, self.pick([0, 0, 1, 2, 3])))
        output = ""
        if self.chance(0.25):
            files.append(f"o{number}")
            target = self.pick(["", f"@{self.pick(self.sites)}"])
            output = f"o{number}:{self.pick([0, 20, 150])}mb{target}"
        together = f"1:{self.pick(self.sites)}+1:ppn=2:{self.pick(self.sites)}"
        return {
            "id": f"j{number}", "submit": self.dice.randrange(self.span), "runtime": runtime,
            "walltime": self.pick([runtime, runtime, runtime + 30, runtime + 30, 10]),
            "nodes": self.pick(["1", "1", "1:ppn=2", "2:ppn=1", "1:gpus=1", together]),
            "mem": self.pick(["", "", "3gb"]), "deadline": self.pick(["", "", 100, 400]),
            "origin": self.pick(self.sites), "inputs": inputs, "outputs": output,
            "after": f"j{self.dice.randrange(number)}" if number and self.chance(0.15) else "",
            "user": self.pick(["ann", "bob", "cy"]), "group": self.pick(["", "red", "blue"]),
            "queue": self.pick(["short", "long"]), "priority": self.pick([0, 0, 5]),
            "checkpoint": self.pick(["", "", 7, 25]), "checkpoint_size": self.pick([0, "20mb"]),
            "rerunnable": self.pick(["yes", "no"]),
        }

    def jobs(self):
        files = list(FILES)
        rows = [self.job(number, files) for number in range(25)]
        return "".join(",".join(map(str, cells)) + "\n"
                       for cells in [rows[0], *(row.values() for row in rows)])

    def options(self):
        model, period = self.pick("1234"), self.pick([0, 0, 0, 30])
        choices = {
            "model": [model], "period": [period], "placement": PLACEMENTS,
            "order": ["fifo", "fifo", "sjf", "edf", "priority", "fairshare"] +
            (["min-min", "max-min"] if period else []),
            "replication": ["none", "push-central"] +
            (["pull", "pull", "push-local"] if model in "14" else []),
            "replication-period": [50], "replication-threshold": [1],
            "eviction": ["lru", "lfu", "least-urgent"],
            "routing": ["widest", "multipath", "min-hop", "min-delay", "least-contended",
                        "widest-shortest"],
            "transfers": ["paced", "eager"], "on-failure": ["drop", "retry"],
            "control-latency": [0, 0, 2], "from": ["@0", "@0", f"@{self.span // 5}"],
            "discipline": ["easy", "fcfs", "conservative"] * 2 + ["greedy", "maui"],
        }
        return [f"--{name}={self.pick(values)}" for name, values in choices.items()]


def test_random_grids_pass_the_audit(run, tmp_path):
    seen = collections.Counter()
    failures = []
    for seed in range(FIRST, PAST):
        case, folder = Case(seed), tmp_path / str(seed)
        folder.mkdir()
        (folder / "grid.xml").write_text(case.grid())
        (folder / "jobs.csv").write_text(case.jobs())
        options = case.options()
        done = run("pbsgrid", "replay", "--grid=grid.xml", "jobs.csv", "--out=out", "--json",
                   *options, cwd=folder, status=None, timeout=60)
        if done.returncode == 0:
            summary = json.loads(done.stdout)
            faults = {key: value for key, value in summary["faults"].items()
                      if key != "loss_reasons"}
            assert case.faulty or not any([*faults.values(), summary["jobs"]["lost"]]), seed
            reasons = [*summary["rejection_reasons"], *summary["faults"]["loss_reasons"]]
            assert not (case.all_returns and any(map(STUCK.match, reasons))), seed
            seen.update({**summary["jobs"], **faults, **summary["preemption"]})
            done = run("pbsgrid", "audit", "out", cwd=folder, status=None)
        if done.returncode != 0:
            failures.append(f"{folder}: status {done.returncode}: {done.stdout}{done.stderr}")
    assert not failures, f"{len(failures)} failed\n" + "\n".join(failures[:20])

    # Rejecting everything would pass any audit.
    assert seen["completed"] > seen["submitted"] / 2
    for key in "met_deadline", "lost", "missed_deadlines", "interruptions", "failed_runs":
        assert seen[key] > (PAST - FIRST) / 10, seen
    for key in "suspensions", "requeued_runs":
        assert seen[key] > (PAST - FIRST) / 100, seen
