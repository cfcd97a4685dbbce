"""A site's policy in the grid file: that it is read and written whole, and that it is audited."""
import re
from xml.etree import ElementTree

import pytest
from auditing import Folder
from conftest import ROOT
from replaying import replay, replay_table

SITE = '<site name="s"><nodes names="n1 n2"/></site>'
JOBS = "id,submit,runtime,user,group,queue\na,0,100,ann,g,q\nb,0,100,ann,g,q\n"

EVERYTHING = """
<scheduler poll="5" backfill="best-fit" backfill-metric="seconds" backfill-depth="4"
  reservation-depth="3" node-order="least-memory" exact-nodes="yes" whole-nodes="yes"/>
<priority service="2" queue-time="0.1" expansion="3" credential="4" user="5" group="6" queue="7"
  fair-share="8" user-share="9" group-share="10" queue-share="11" resource="12" nodes="13"
  cores="-14" walltime="15" negative="yes" fitted="yes"/>
<fair-share usage="equivalent" interval="60" depth="3" decay="0.7" fitted="yes"/>
<preemption by="suspend"/>
<credential per="user" priority="-3" target="12.5+" jobs="2,3" cores="4" nodes="5"
  core-seconds="6000" waiting="7,8" wide-alone="yes" fitted="yes"/>
<credential queue="a&amp;b" target="1-" preempts="yes" preemptible="yes"/>
<reservation name="d" owner="bo" hosts="n1" users="x,y" groups="z" queues="w" max-overlap="9"
  depth="3" days="sun,sat" from="22:00:00" to="00:00:00"/>
<reservation name="w" host-patterns="^n" from="fri 18:00:00" to="sun 00:00:00"/>
<reservation name="o" hosts="s" at="5000" until="6000"/>
<hours queue="x" longer-than="60" wider-than="2" from="18:00:00" to="06:00:00" fitted="yes"/>"""


def test_a_result_states_every_attribute_again(run, tmp_path):
    replay_table(run, tmp_path, SITE + EVERYTHING, JOBS)
    given, written = ([(element.tag, element.attrib) for element in
                       ElementTree.parse(tmp_path / name).getroot()[1:]]
                      for name in ("grid.xml", "out/grid.xml"))
    assert written == given


def test_a_job_wider_than_the_limit_may_run_alone(run, tmp_path):
    result = replay_table(run, tmp_path, '<site name="s"><nodes cores="16"/></site>'
                          '<credential per="user" cores="4" wide-alone="yes"/>',
                          "id,submit,runtime,cores,user\na,0,100,2,ann\nwide,1,100,8,ann\n"
                          "b,150,100,1,ann\nc,150,100,1,bob\n")
    assert result.starts() == {"a": 0, "wide": 100, "b": 200, "c": 150}


@pytest.mark.parametrize("fitted, order, first", [("yes", "fifo", "high"), ("yes", "sjf", "short"),
                                                  ("no", "sjf", "high")])
def test_a_fitted_priority_yields_to_an_order(run, tmp_path, fitted, order, first):
    result = replay_table(run, tmp_path, '<site name="s"><nodes cores="1"/></site>'
                          f'<priority queue="1" fitted="{fitted}"/>'
                          '<credential queue="h" priority="99"/>',
                          "id,submit,runtime,queue\na,0,100,l\nold,1,90,l\nshort,2,10,l\n"
                          "high,3,80,h\n", "--order", order)
    assert result.starts()[first] == 100


@pytest.mark.parametrize("element", [
    '<outage site="s" at="2000" until="3000" fitted="{}"/>',
    '<offline site="s" at="2000" until="3000" fitted="{}"/>',
    '<join site="s" at="3000" fitted="{}"/>'])
def test_the_load_moves_fitted_dates_alone(run, tmp_path, element):
    jobs = "id,submit,runtime\na,1000,1\nb,2500,1\n"
    moved = replay_table(run, tmp_path, SITE + element.format("yes"), jobs, "--load", "2")
    again = replay(run, tmp_path / "again", "jobs.csv", "--grid", "out/grid.xml", "--load", "2")
    stated = replay_table(run, tmp_path, SITE + element.format("no"), jobs, "--load", "2")
    assert moved.starts()["b"] == again.starts()["b"] == 2000
    assert stated.starts()["b"] == (3000 if "join" in element else 1750)


def test_rules_for_names_that_no_job_has_are_pointed_out(run, tmp_path):
    result = replay_table(run, tmp_path, SITE + """
        <limit user="anne" jobs="1"/><limit user="anne" cores="1"/><limit user="ann" jobs="1"/>
        <limit user="gone" jobs="1" fitted="yes"/><queue name="ann" property="n1"/>
        <credential group="staff" target="5"/><hours queue="night" days="sat"/>""", JOBS)
    [warning] = result.summary["warnings"]
    assert warning.endswith('user "anne" (did you mean "ann"?), queue "ann", group "staff", '
                            'queue "night"') and warning in result.printed


def test_the_documented_example(run, tmp_path):
    page = (ROOT / "docs/reference/site-policy.md").read_text()
    (tmp_path / "grid.xml").write_text(re.search(r"```xml\n(.*?)```", page, re.S)[1])
    (tmp_path / "jobs.csv").write_text(
        "id,submit,runtime\nweekday,2024-01-01 12:00,5h\nweekend,2024-01-06 12:00,5h\n")
    result = replay(run, tmp_path / "out", "jobs.csv", "--grid", "grid.xml")
    assert result.column("waiting_time") == {"weekday": "21600", "weekend": "0"}


@pytest.mark.parametrize("element, cause", [
    ('<priority user="x"/>', 'user: "x" is not a number'),
    ('<priority/><priority/>', "has a <priority> already"),
    ('<credential jobs="1"/>', "just one of"),
    ('<credential user="a" preempts="yes"/>', "need a queue's name"),
    ('<reservation name="r"/>', "needs a name, and hosts"),
    ('<reservation name="r" hosts="n9"/>', "names no node"),
    ('<reservation name="r" hosts="n1" at="5"/>', "go together"),
    ('<hours from="fri 18:00" to="06:00"/>', "name a day in both"),
    ('<hours from="8"/>', "not a time of day"),
    ('<hours queue="q"/>', "needs from and to"),
])
def test_a_bad_element_is_refused_with_its_line(run, tmp_path, element, cause):
    (tmp_path / "grid.xml").write_text(f"<grid>{SITE}\n{element}</grid>")
    (tmp_path / "jobs.csv").write_text(JOBS)
    message = run("pbsgrid", "replay", "jobs.csv", "--grid", "grid.xml", status=1).stderr
    assert message.startswith("pbsgrid: grid.xml:2: ") and cause in message


# The clock of a table without dates begins on a Thursday.
@pytest.mark.parametrize("kept, broken, cause", [
    ('<credential per="user" jobs="1,2"/>', '<credential per="user" jobs="1"/>', "2 jobs"),
    ('<credential group="h" cores="1"/>', '<credential group="g" cores="1"/>', "2 cores"),
    ('<credential queue="q" nodes="2"/>', '<credential queue="q" nodes="1"/>', "2 nodes"),
    ('<credential user="ann" core-seconds="200"/>', '<credential user="ann" core-seconds="199"/>',
     "200 core-seconds"),
    ('<reservation name="r" hosts="n2" groups="g"/>', '<reservation name="r" hosts="n2"/>',
     "reservation r does not"),
    ('<reservation name="r" hosts="n2" at="90" until="200" max-overlap="10"/>',
     '<reservation name="r" hosts="n2" at="89" until="200" max-overlap="10"/>', "reservation r"),
    ('<reservation name="r" hosts="n2" days="thu" from="23:00" to="01:00"/>',
     '<reservation name="r" hosts="n2" days="wed" from="23:00" to="01:00"/>', "reservation r"),
    ('<hours days="thu"/><hours days="fri"/>', '<hours days="fri"/>', "outside its hours"),
    ('<hours longer-than="100" days="fri"/>', '<hours longer-than="99" days="fri"/>', "its hours"),
])
def test_the_audit_holds_a_run_to_the_policy(run, tmp_path, kept, broken, cause):
    assert replay_table(run, tmp_path, SITE + kept, JOBS).starts() == {"a": 0, "b": 0}
    (tmp_path / "out/grid.xml").write_text(f"<grid>{SITE}{broken}</grid>")
    Folder(run, tmp_path / "out").names("jobs.csv:3", cause)


def test_scattered_cores_of_a_node_count_as_one_node(run, tmp_path):
    result = replay_table(
        run, tmp_path, '<site name="s"><nodes cores="3"/></site><credential user="bo" nodes="1"/>',
        "id,submit,runtime,cores,user\na,0,5,1,ann\nb,0,50,1,ann\nc,10,5,2,bo\n")
    assert result.jobs["c"]["allocated_resources"] == "0 2"


def test_the_audit_holds_maui_without_backfill_to_soft_limits(run, tmp_path):
    limit = '<credential per="user" jobs="1,2"/>'
    result = replay_table(run, tmp_path, SITE + limit, JOBS, "--discipline", "maui")
    assert result.starts()["b"] == 0
    (tmp_path / "out/grid.xml").write_text(
        f'<grid>{SITE}{limit}<scheduler backfill="none"/></grid>')
    Folder(run, tmp_path / "out").names("jobs.csv:3", "soft limit of 1")


@pytest.mark.parametrize("added, cause", [
    ('<credential user="ann" jobs="1"/>', "hard limit of 1"),
    ('<reservation name="r" hosts="n1" at="150" until="160"/>', "reservation r"),
    (None, "other nodes")])
def test_the_audit_holds_a_resumption_to_the_policy(run, tmp_path, added, cause):
    grid = (SITE + '<preemption by="suspend"/><credential queue="high" preempts="yes"/>'
            '<credential queue="low" preemptible="yes"/>')
    result = replay_table(run, tmp_path, grid, "id,submit,runtime,nodes,user,queue\n"
                          "a,0,100,n1,ann,low\nb,10,90,n1,bo,high\nc,50,60,n2,ann,q\n")
    assert result.jobs["a"]["finish_time"] == "190"
    folder = Folder(run, tmp_path / "out")
    if added:
        (tmp_path / "out/grid.xml").write_text(f"<grid>{grid}{added}</grid>")
    else:
        folder.set("runs.csv", "a 100", allocated_resources="1")
    folder.names("runs.csv:3", cause)
