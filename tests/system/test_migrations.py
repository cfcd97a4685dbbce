"""Stores that a release wrote are upgraded whole, or not at all. frozen/freeze made them."""
import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

pytest_plugins = ["live"]

RELEASE = Path(__file__).parent / "frozen" / "0.1.0"
# A node also shows the time, its site as a property, and a figure for memory that has no limit.
NOT_STORED = re.compile(r"rectime|properties \+?= (north|south|east)$|mem=1073741823kb")


def restore(live, name):
    system = live.stopped()
    system.env["HOME"] = str(system.folder.parent)
    (system.folder / "server_priv").mkdir(0o700, parents=True)
    shutil.copyfile(RELEASE / name / "server.db", store_of(system))
    return system


def store_of(system):
    return system.folder / "server_priv" / "server.db"


def query(system, statement):
    with closing(sqlite3.connect(store_of(system))) as store, store:
        return store.execute(statement).fetchall()


def assert_is_as_frozen(system, name):
    system.assert_shows(RELEASE / name / "stopped.txt")
    status, expected = system.status(), json.loads((RELEASE / name / "status.json").read_text())
    for key in "clock", "sites", "transfers", "moving", "execute":
        assert status[key] == expected[key]
    nodes = system.qmgr("print node @default").stdout.splitlines()
    assert [line for line in nodes if not NOT_STORED.search(line)] == (
        RELEASE / name / "nodes.txt").read_text().splitlines()


def test_changed_nodes_an_added_site_and_transfers_are_kept(live):
    system = restore(live, "changed")
    system.up("--clock", "manual")
    assert_is_as_frozen(system, "changed")
    system.restart()
    assert_is_as_frozen(system, "changed")
    system.drain()
    # Job 5 wants no GPU, and that release gave it a GPU node.
    system.assert_shows(RELEASE / "changed" / "drained.txt", placed_anew=["5"])
    transfers = system.status()["transfers"]
    system.restart()
    assert system.status()["transfers"] == transfers and len(transfers) == 3
    system.down()
    assert query(system, "PRAGMA user_version") == [(4,)]


def test_executed_jobs_are_kept_and_more_run(live):
    system = restore(live, "executed")
    system.up("--clock", "manual")
    assert_is_as_frozen(system, "executed")
    job = system.qsub(script="exit 5\n")
    system.run("pbsgrid", "wait", job, status=None)
    assert system.job(job)["exit_status"] == "5"


@pytest.mark.parametrize("damage", [
    "UPDATE server SET value = replace(value, '\"state\":6', '\"state\":7') WHERE kind = 'job'",
    "UPDATE server SET value = '[[\"short\"]]' WHERE kind = 'nodes'",
    "UPDATE server SET value = '[7]' WHERE kind = 'transfers'",
    "DELETE FROM server WHERE kind = 'attributes'",
], ids=["first step", "later step", "last step", "loading"])
def test_a_failed_upgrade_leaves_the_store_as_it_was(live, damage):
    system = restore(live, "changed")
    query(system, damage)
    before = store_of(system).read_bytes()
    assert "the store is damaged" in system.up(status=1).stderr
    assert store_of(system).read_bytes() == before
    assert query(system, "PRAGMA user_version") == [(3,)]


def test_a_start_that_is_refused_upgrades_nothing(live):
    system = restore(live, "changed")
    assert "was made with --name" in system.up("--name", "other", status=1).stderr
    assert query(system, "PRAGMA user_version") == [(3,)]
    system.up("--clock", "manual")
    assert_is_as_frozen(system, "changed")


def test_only_changed_nodes_are_stored_beside_the_grid_file(live):
    system = restore(live, "changed")
    system.up("--clock", "manual")
    system.qmgr("set node spare np = 5")
    nodes = system.run("pbsnodes", "-a").stdout
    system.restart()
    assert system.run("pbsnodes", "-a").stdout == nodes
    system.down()
    [(row,)] = query(system, "SELECT value FROM server WHERE kind = 'nodes'")
    assert [item["name"] for item in json.loads(row)["nodes"] if "name" in item] == [
        "north02", "spare", "east01", "east02"]
