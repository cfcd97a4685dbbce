"""Servers that are killed while they hand jobs over. PBSGRID_ROUTING_KILLS says how often."""
import json
import os
import random
import shutil
import sqlite3
import time
from collections import Counter
from contextlib import closing

from live import wait_until
from test_live_tls import SERVER_ADDRESS, certify, gate_of, machines  # noqa: F401
from test_live_wire import Client
from test_routing import ROUTE, ids

pytest_plugins = ["live"]

KILLS = int(os.environ.get("PBSGRID_ROUTING_KILLS", "20"))
ADDRESS = f"{SERVER_ADDRESS}:15002"
BACKLOG = 24


def stored(system, kind, copy):
    """Rows of a system that is dead or idle, read from a copy so that its recovery is its own."""
    shutil.rmtree(copy, ignore_errors=True)
    copy.mkdir()
    for path in (system.folder / "server_priv").glob("server.db*"):
        shutil.copy(path, copy)
    with closing(sqlite3.connect(copy / "server.db")) as store:
        return [row[0] for row in store.execute("SELECT value FROM server WHERE kind = ?", (kind,))]


def moment(a, b, copy):
    """Where the last hand-over stood."""
    undecided = [row["token"] for row in map(json.loads, stored(a, "family", copy))
                 if "token" in row and not row.get("taken")]
    if not undecided:
        return "before a commit"
    taken = undecided[0] in {json.loads(row)["token"] for row in stored(b, "guest", copy)}
    return "commit not acknowledged" if taken else "commit not made"


def histories(system):
    """The letters of each job's accounting records."""
    found = {}
    for _, kind, job, _ in system.log():
        found[job] = found.get(job, "") + kind
    return found


def test_no_job_is_lost_or_doubled(machines, tmp_path):  # noqa: F811
    b, a = machines
    rng = random.Random(21)
    a.up("--clock", "manual", "--name", "a", "--nodes", "1x1")
    b.up("--clock", "manual", "--name", "b", "--nodes", "16x16", "--tls", ADDRESS)
    a.run("pbsgrid", "partner", ADDRESS, certify(b, "--server", "a"))
    a.qmgr(f"create queue out {ROUTE},route_destinations=batch@b", "set server default_queue=out")
    logs = b.folder / "server_priv" / "accounting"
    scripts, deleted, moments = {}, set(), Counter()

    def logged():
        return sum(path.stat().st_size for path in logs.glob("*"))

    def arrived():
        return sum(kind == "Q" for _, kind, *_ in b.log())

    while moments.total() < KILLS:
        a.run("qstop", "out")
        with closing(Client(a)) as client:
            for _ in range(BACKLOG - len(scripts) + arrived()):
                script = f"echo {rng.random()}\n".encode() + b"#" * rng.choice((0, 1000, 100000))
                scripts[client.submit({"Resource_List.walltime": "10"}, script)] = script
        victims = rng.choice(([a], [a], [b], [b], [a, b]))
        before = logged()
        a.run("qstart", "out")
        limit = time.monotonic() + 120
        while logged() == before:
            assert time.monotonic() < limit, "routing does not go on"
            time.sleep(0.0005)
        time.sleep(rng.uniform(0, 0.02))
        for system in victims:
            system.kill()
        wait_until(lambda: not any(system.is_locked() for system in victims))
        if b in victims:
            wait_until(lambda: not gate_of(b))
        # A kill that came after the last hand-over does not count.
        if arrived() < len(scripts):
            when = moment(a, b, tmp_path / "copy")
            moments[when] += 1
            if victims == [b] and when != "before a commit" and rng.random() < 0.5:
                job, = (f"{name}.a" for name, shown in a.jobs().items()
                        if shown["comment"].startswith("on its way"))
                a.run("qdel", job)
                deleted.add(job)
                if when == "commit not made":
                    del scripts[job]
        for system in victims:
            system.up(*(["--tls", ADDRESS] if system is b else []))
        if b in victims:
            a.run("qstat", "-f", next(iter(scripts)))  # It dials at once.

    wait_until(lambda: arrived() >= len(scripts))
    assert sorted(ids(b)) == sorted(scripts)
    assert sorted(stored(b, "script", tmp_path / "copy")) == sorted(scripts.values())
    if deleted:
        a.run("pbsgrid", "wait", "--timeout", "120", *deleted)
    b.drain()
    a.run("pbsgrid", "wait", "--timeout", "120", "--exit-status", *(scripts.keys() - deleted))
    there = histories(b)
    assert there.keys() == scripts.keys()
    assert all(there[job] in (("QD", "QSDE") if job in deleted else ("QSE",)) for job in there)
    assert histories(a) == dict.fromkeys(scripts, "Q") | dict.fromkeys(deleted, "QD")
    print(f"{len(scripts)} jobs, {len(deleted)} deleted in transit; kills: {dict(moments)}")
