"""What an outside scheduler such as Maui needs of a live system."""
import socket

import pytest
from executing import GRID
from test_live_control import WHOLE, nodes

pytest_plugins = ["live", "executing"]

QUEUED, ENDED, TIME, FIRST = 1, 2, 3, 10


@pytest.fixture
def pair(live, tmp_path):
    (tmp_path / "pair.xml").write_text(GRID)
    system = live("--clock", "manual", "--grid", tmp_path / "pair.xml")
    system.qmgr("set server scheduling = false")
    return system


def test_a_scheduler_is_woken(pair):
    def cause():
        with scheduler.accept()[0] as call:
            return int.from_bytes(call.makefile("rb").read(), "big")

    with socket.create_server(("127.0.0.1", 0)) as scheduler:
        scheduler.settimeout(120)
        pair.qmgr(f"set server scheduler_port = {scheduler.getsockname()[1]}")
        assert cause() == FIRST
        pair.qsub("-h")
        pair.run("qrls", "0")
        assert cause() == QUEUED
        # What a scheduler does itself must not wake it again.
        pair.run("qalter", "-N", "other", "0")
        pair.run("qrun", "0")
        pair.drain()
        assert cause() == ENDED
        pair.restart()
        assert cause() == FIRST
        pair.qmgr("set server scheduler_iteration = 1")
        assert cause() == TIME
    pair.qsub()
    assert pair.states()[-1] == "Q"
    refusal = pair.run("qmgr", "-c", "set server scheduler_port = 65536", status=None)
    assert refusal.returncode and "at most 65535" in refusal.stderr


def test_a_nodes_free_memory_is_what_its_jobs_leave(live, tmp_path):
    (tmp_path / "g.xml").write_text('<grid name="g"><site name="s">'
                                    '<nodes names="a b" cores="4" memory="8gb"/></site></grid>')
    system = live("--grid", tmp_path / "g.xml")
    system.qsub("-l", "select=2:ncpus=1:mem=2gb,place=scatter")
    system.qsub("-l", "nodes=b:ppn=3,pmem=1gb")
    rows = system.run("pbsnodes", "-aSj").stdout.splitlines()[1:]
    assert [row.split()[5] for row in rows] == ["6gb/8gb", "3gb/8gb"]


def test_nodes_list_their_site_and_some_memory(pair):
    shown = nodes(pair)
    assert [node["properties"] for node in shown.values()] == ["east", "east", "west"]
    assert all("availmem=1073741823kb,physmem=1073741823kb" in node["status"]
               for node in shown.values())
    grid = pair.run("pbsgrid", "import", "-", input=pair.run("pbsnodes", "-a").stdout).stdout
    assert "memory=" not in grid


def test_slots_are_shown_in_ranges_or_one_by_one(live):
    system = live.small()
    first, second = nodes(system)
    system.qsub(*WHOLE)
    assert nodes(system)[first]["jobs"] == "0-1/0.pbsgrid"
    system.qmgr("set server exec_host_ranges = true")
    system.qmgr("set server node_jobs_ranges = false")
    assert nodes(system)[first]["jobs"] == "0/0.pbsgrid,1/0.pbsgrid"
    assert system.job("0")["exec_host"] == f"{first}/0-1+{second}/0-1"
    system.drain()
    assert any(f" exec_host={first}/0-1+{second}/0-1 " in log.read_text()
               for log in (system.folder / "server_priv" / "accounting").iterdir())


def test_a_host_list_across_sites(pair):
    east, _, west = nodes(pair)
    for _ in range(2):
        pair.qsub(*WHOLE)
    pair.run("qrun", "-H", f"{west}:ppn=2+{east}:ppn=2", "0")
    assert pair.job("0")["exec_host"] == f"{west}/0+{west}/1+{east}/0+{east}/1"
    assert "not free" in pair.run("qrun", "-H", f"{east}+{west}", "1", status=None).stderr
    pair.restart()
    assert pair.states() == "RQ"
    pair.drain()
    pair.run("qrun", "-H", f"{east}/0-1+{west}/0-1", "1")
    assert pair.states() == "CR"


def test_a_job_that_is_spread_over_sites_runs_its_script_once(cluster):
    east, _, west = nodes(cluster.system)
    cluster.qmgr("set server scheduling = false")
    cluster.qsub("-l", "nodes=2", script='echo $PBSGRID_PARTS $(cat "$PBS_NODEFILE")')
    cluster.run("qrun", "-H", f"{east}+{west}", "0")
    cluster.wait("0")
    assert (cluster.work / "STDIN.o0").read_text() == f"1 {east} {west}\n"
