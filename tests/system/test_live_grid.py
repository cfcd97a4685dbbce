"""A live grid that grows and fails by command, and workflows that really run
(docs/reference/grid-file.md).
"""
import pytest
from live import epoch
from test_workflows import MODELS

pytest_plugins = ["live", "executing"]

# f takes 100 s to reach a, or 200 s by way of the hub.
GRID = """<grid>
  <site name="a"><nodes/><storage/></site>
  <site name="store"><storage/></site>
  <router name="hub"/>
  <link from="store" to="a" rate="1mb/s"/>
  <link from="store" to="hub" rate="512kb/s"/>
  <link from="hub" to="a" rate="512kb/s"/>
  <file name="/f" size="100mb" at="store-disk"/>
</grid>"""
SITE_B = """<site name="b"><nodes cores="2" speed="2"/><storage/></site>
            <link from="b" to="store" rate="2mb/s"/>"""
READS_F = ["-W", "stagein=f@store:/f"]


@pytest.fixture(params=MODELS)
def system(live, tmp_path, request):
    (tmp_path / "grid.xml").write_text(GRID)
    return live("--grid", "grid.xml", "--model", request.param)


def add(system, elements, status=0):
    return system.run("pbsgrid", "add", "-", input=f"<grid>\n{elements}</grid>", status=status)


def since_submission(system, name, event):
    job = system.job(name)
    return epoch(job[event]) - epoch(job["ctime"])


def test_a_site_joins_while_a_file_is_on_its_way(system):
    first = system.qsub(*READS_F, "-l", "walltime=1000")
    system.advance("40")
    add(system, SITE_B)
    second = system.qsub(*READS_F, "-l", "nodes=1:b,walltime=100")
    system.restart()
    system.drain()
    assert since_submission(system, first, "start_time") == 100
    assert since_submission(system, second, "start_time") == 50
    assert since_submission(system, second, "comp_time") == 100


def test_a_job_that_waits_takes_a_node_that_joins(system):
    system.qsub()
    waiting = system.qsub()
    add(system, '<nodes site="a"/>')
    assert system.job(waiting)["exec_host"] == "a02/0"


def test_a_new_link_serves_a_job_that_had_no_route(system):
    system.run("pbsgrid", "set", "link", "store", "a", "down")
    system.run("pbsgrid", "set", "link", "store", "hub", "down")
    name = system.qsub(*READS_F)
    system.advance("10")
    add(system, '<router name="spare"/><link from="store" to="spare"/>'
                '<link from="spare" to="a" rate="9mb/s">'
                '<daily from="00:00" rate="5mb/s"/></link>')
    system.drain()
    assert since_submission(system, name, "start_time") == 30


def test_additions_and_changes_to_nodes_outlast_a_restart(live):
    system = live.small()
    add(system, '<site name="b"><nodes count="2" cores="2"/></site><link from="b" to="hub"/>')
    system.qmgr("delete node b01", "create node extra np=5,site=b")
    add(system, '<storage site="b" name="new"/>')
    system.run("pbsgrid", "set", "link", "b", "hub", "down")
    system.down()
    system.up("--grid", live.grid)
    assert [(site["name"], site["cores"]) for site in system.status()["sites"]] == [
        ("near", 4), ("far", 0), ("b", 7)]
    system.run("pbsgrid", "set", "storage", "new", "offline")
    system.qsub("-l", "nodes=1:b", "-W", "stagein=a@far:/data/a")
    system.drain()
    assert system.states() in "QH"
    system.run("pbsgrid", "set", "link", "b", "hub", "up")
    system.drain()
    assert system.job("0")["exit_status"] == "0"


def test_a_faulty_addition_adds_nothing(live):
    system = live.small()
    for element, cause in [('<site name="near"/>', "near"),
                           ('<link from="b" to="nowhere"/>', "nowhere"),
                           ('<link from="hub" to="far"/>', "far"),
                           ('<file name="x" size="1" at="far-disk"/>', "<file> cannot be added"),
                           ('<fail site="near" at="1"/>', "<fail> cannot be added")]:
        message = add(system, f'<site name="b"/>\n{element}', status=1).stderr
        assert message.startswith("pbsgrid: STDIN:3: ") and cause in message
    assert "model: the options" in system.run("pbsgrid", "add", "-", input='<grid model="2"/>',
                                              status=1).stderr
    system.run("pbsgrid", "add", status=2)
    assert len(system.status()["sites"]) == 2


def test_a_cut_link_is_routed_around(system):
    name = system.qsub(*READS_F)
    system.advance("40")
    system.run("pbsgrid", "set", "link", "a", "store", "down")
    system.drain()
    assert since_submission(system, name, "start_time") == 240


def test_a_failed_sites_job_resumes_elsewhere(system):
    name = system.qsub("-c", "enabled,interval=1", "-l", "walltime=1000")
    add(system, '<site name="b"><nodes/><storage/></site><link from="b" to="store"/>')
    system.advance("500")
    system.run("pbsgrid", "set", "site", "a", "down")
    system.drain()
    assert system.job(name)["exec_host"] == "b01/0"
    assert 1000 < since_submission(system, name, "comp_time") < 1500


def test_losing_the_last_replica_fails_the_job(system):
    name = system.qsub(*READS_F)
    system.advance("40")
    system.run("pbsgrid", "set", "storage", "store-disk", "down")
    assert "the last replica of its input /f was lost" in system.job(name)["comment"]
    system.run("pbsgrid", "set", "storage", "store-disk", "up")
    again = system.qsub(*READS_F)
    system.drain()
    assert system.job(again)["exit_status"] == "0"


# ---- With --execute ----

def test_a_real_job_moves_to_a_site_that_has_just_joined(cluster):
    cluster.run("pbsgrid", "set", "site", "west", "down")
    name, _ = cluster.start("echo $PBSGRID_SITE >>sites")
    add(cluster, '<site name="new"><nodes/></site><link from="new" to="far"/>')
    cluster.run("pbsgrid", "set", "site", "east", "down")
    cluster.started()
    assert (cluster.home / "sites").read_text() == "east\nnew\n"
    assert cluster.history(name) == "QSRS"


def test_a_workflow_really_runs_across_sites(home, live, tmp_path):
    (tmp_path / "flow.xml").write_text("""<workflow name="numbers">
      <task name="make" program="seq" arguments="1 1000" stdout="numbers">
        <requires file-system="east"/><output name="numbers" size="1mb"/></task>
      <task name="count" program="wc" arguments="-l numbers" stdout="count">
        <requires file-system="west"/><input name="numbers"/></task>
      <task name="bad" program="false" after="count"/>
      <task name="child" program="touch" arguments="ran" after="bad"/>
      <task name="grandchild" program="touch" arguments="ran" after="child"/></workflow>""")
    (tmp_path / "grid.xml").write_text("""<grid><link from="east" to="west" rate="10mb/s"/>
      <site name="east"><nodes/><storage/></site>
      <site name="west"><nodes/><storage/></site></grid>""")
    system = live("--execute", "--grid", "grid.xml", clock="real")
    system.run("pbsgrid", "submit", "flow.xml")
    assert len(system.run("qselect", "-P", "numbers").stdout.split()) == 5
    system.run("pbsgrid", "wait", "--timeout", "120")
    assert (tmp_path / "count").read_text() == "1000 numbers\n"
    assert [moved["bytes"] for moved in system.status()["transfers"]] == [1 << 20]
    assert not (tmp_path / "ran").exists()
    for name, parent in ("32", "43"):
        assert f"dependency on job {parent}." in system.job(name)["comment"]


def test_the_parts_of_an_rsl_job_really_meet(cluster, tmp_path):
    parts = {"east": "echo hello | pbspart send 1; pbspart barrier",
             "west": "pbspart barrier; echo $PBSGRID_RANK $PBSGRID_LAYOUT `pbspart receive 0` >got"}
    (tmp_path / "job.rsl").write_text("+" + "".join(
        f"(&(resourceManagerContact={site})(executable=/bin/sh)(arguments=-c '{text}'))"
        for site, text in parts.items()))
    cluster.run("pbsgrid", "submit", "job.rsl")
    cluster.run("pbsgrid", "wait", "--timeout", "120", "--exit-status")
    assert (tmp_path / "got").read_text() == "1 east:1,west:1 hello\n"
