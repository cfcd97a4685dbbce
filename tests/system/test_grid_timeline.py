"""A grid file's timeline and rules: reading, writing, and their times under each driver."""
import json
import re

import pytest

from replaying import NOON, record, replay, replay_table, run_record

pytest_plugins = ["live"]

GRID = """<site name="a"><nodes names="n[1-4]"/><storage/></site><site name="b"><nodes/></site>
<router name="r"/>"""
EVERYTHING = """<link from="a" to="b" rate="9mb/s"><daily from="22:00" to="6h" rate="1mb/s"/>
  <daily from="12:30" rate="2mb/s"/></link>
<join nodes="n3,n4" at="+1m"/><fail link="b a" at="2016-06-10" until="2016-06-11T08:00"/>
<leave storage="a-disk" at="@5000"/><offline site="b" at="7"/><return site="b" at="9.5"/>
<outage nodes="n[1-2]" at="100" until="200" fitted="TRUE"/><limit per="User" jobs="2"/>
<limit group="g" queue="q" cores="3" fitted="yes"/><queue name="q" property="b"/>
<cycle every="7" fitted="no"/><one-user-per-node fitted="yes"/>"""
WRITTEN = """  <link from="a" to="b" rate="9mb/s">
    <daily from="06:00:00" rate="9mb/s"/>
    <daily from="12:30:00" rate="2mb/s"/>
    <daily from="22:00:00" rate="1mb/s"/>
  </link>
  <join nodes="n[3-4]" at="60"/>
  <fail link="a b" at="2016-06-10 00:00:00"/>
  <return link="a b" at="2016-06-11 08:00:00"/>
  <leave storage="a-disk" at="@5000"/>
  <offline site="b" at="7"/>
  <return site="b" at="9.5"/>
  <outage nodes="n[1-2]" at="100" until="200" fitted="yes"/>
  <limit per="user" jobs="2"/>
  <limit group="g" queue="q" cores="3" fitted="yes"/>
  <queue name="q" property="b"/>
  <cycle every="7"/>
  <one-user-per-node fitted="yes"/>
</grid>
"""


@pytest.mark.parametrize("study", [[], ["--data", "files=2,size=1mb"]])
def test_the_results_grid_repeats_the_run(run, tmp_path, study):
    first = replay_table(run, tmp_path, GRID + EVERYTHING, "id,submit,runtime,cores\nj,0,150,3\n",
                         *study)
    written = (first.folder / "grid.xml").read_text()
    assert re.sub(r"(  <file |<!-- ).*\n", "", written).endswith(WRITTEN)
    assert first.starts() == {"j": 203}
    again = replay(run, tmp_path / "again", "--grid", "out/grid.xml", "jobs.csv").files()
    assert all(again[name] == first.files()[name] for name in ("grid.xml", "jobs.csv"))


@pytest.mark.parametrize("element, cause", [
    ('<fail at="1"/>', "needs exactly one of site, nodes, storage and link"),
    ('<fail site="a" nodes="n1" at="1"/>', "needs exactly one of"),
    ('<fail site="a"/>', "'at' is required"),
    ('<fail site="" at="1"/>', "site: the list is empty"),
    ('<fail site="r" at="1"/>', 'no site named "r"'),
    ('<fail nodes="n[4-5]" at="1"/>', 'no node named "n5"'),
    ('<fail link="a" at="1"/>', "name its two ends"),
    ('<fail link="a r" at="1"/>', 'none joins "a" and "r"'),
    ('<fail site="a" at="2016-02-30"/>', "is not a time"),
    ('<fail site="a" at="5" until="5"/>', "not after the beginning"),
    ('<outage site="a" at="5" until="2016-06-01"/>', "both times in one way"),
    ('<outage link="a b" at="5" until="6"/>', 'no attribute "link"'),
    ('<link from="a" to="b"><daily from="8:00" rate="1mb/s"/></link>', "a rate of its own"),
    ('<link from="a" to="b" rate="1mb/s"><daily from="8:00" rate="2mb/s"/></link>', "within"),
    ('<link from="a" to="b" rate="2mb/s"><daily from="8" rate="1mb/s"/></link>', "time of day"),
    ('<link from="a" to="b" rate="2mb/s"><daily from="22:00" to="9:00" rate="1mb/s"/>'
     '<daily from="8:00" rate="1mb/s"/></link>', "overlap at 08:00:00"),
    ('<limit per="user"/>', "needs jobs or cores"),
    ('<limit per="host" jobs="1"/>', "neither user nor group"),
    ('<limit per="user" group="g" jobs="1"/>', "only one of"),
    ('<queue name="q" property="gpu"/>', "that a node has"),
    ('<queue name="q" property="a"/><queue name="q" property="b"/>', "hosts already"),
    ('<cycle every="1"/><cycle every="2"/>', "already"),
    ('<cycle every="1" fitted="maybe"/>', "neither yes nor no"),
])
def test_a_bad_element_is_named(run, tmp_path, element, cause):
    (tmp_path / "g.xml").write_text(f"<grid>{GRID}\n{element}</grid>")
    (tmp_path / "t.csv").write_text("id,submit,runtime\nj,0,1\n")
    error = run("pbsgrid", "replay", "--grid", "g.xml", "t.csv", status=1).stderr
    assert "g.xml:3: " in error and cause in error


@pytest.fixture
def replay_log(run, tmp_path):
    """The log begins at NOON, which its stamps call 14:00. Two jobs are running by then."""
    def job(name, start, end, host, queued):
        return run_record(name, start, end, host, queued, "Resource_List.walltime=02:00:00", 2)

    (tmp_path / "log").write_text(
        record(0, "Q", "9.s", "queue=batch", 2) + job("1.s", -1001, 300, "n1/0", -5000) +
        job("2.s", -503, 350, "n2/0", -600) + job("3.s", 405, 410, "n1/0", 401))

    def go(elements, *words):
        (tmp_path / "g.xml").write_text(
            f'<grid><site name="s"><nodes names="n[1-2]"/></site>{elements}</grid>')
        return replay(run, tmp_path / "out", "--grid", "g.xml", "log", *words)
    return go


@pytest.mark.parametrize("at, until", [("380", "500"), (f"@{NOON + 380}", f"@{NOON + 500}"),
                                       ("2023-11-15T14:06:20", "2023-11-15 14:08:20")])
def test_times_in_a_logs_replay(replay_log, at, until):
    result = replay_log(f'<offline site="s" at="{at}" until="{until}"/>')
    assert result.starts(NOON)["3.s"] == 500
    assert f'<return site="s" at="@{NOON + 500}"/>' in (result.folder / "grid.xml").read_text()


RULES = '<limit jobs="1"/><cycle every="60"/><outage site="s" at="100" until="1000"/>'


@pytest.mark.parametrize("discipline", ["easy", "fcfs", "conservative"])
def test_jobs_from_before_the_window_keep_their_times(replay_log, discipline):
    assert replay_log(RULES, "--discipline", discipline).starts(NOON) == {
        "1.s": -1001, "2.s": -503, "3.s": 1020}


def test_the_recorded_discipline_is_exempt(replay_log):
    assert replay_log(RULES + '<queue name="batch" property="n2"/>', "--discipline",
                      "recorded").starts(NOON) == {"1.s": -1001, "2.s": -503, "3.s": 405}


def test_a_failure_interrupts_background_jobs_too(run, tmp_path):
    (tmp_path / "log").write_text(
        run_record("1.s", 0, None, "n1/0", extra="Resource_List.walltime=00:01:40") +
        run_record("2.s", 10, 200, "n2/0"))
    (tmp_path / "g.xml").write_text('<grid><site name="s"><nodes names="n[1-2]"/></site>'
                                    '<fail site="s" at="50" until="60"/><limit jobs="2"/></grid>')
    result = replay(run, tmp_path / "out", "--grid", "g.xml", "log")
    assert result.starts(NOON) == {"2.s": 60}
    assert [(row["job_id"], row["kind"], int(row["start"]) - NOON)
            for row in result.read("runs.csv")] == [
        ("1.s", "interrupted", 0), ("2.s", "interrupted", 10), ("1.s", "background", 60)]


def test_times_of_day_are_the_logs_own(replay_log):
    result = replay_log('<site name="t"><storage/></site><link from="s" to="t" rate="10mb/s">'
                        '<daily from="14:00" to="15:00" rate="1mb/s"/></link>',
                        "--data", "files=1,size=100mb,per-job=1")
    assert result.starts(NOON)["3.s"] == 501


def test_place_obeys_them(run, tmp_path):
    (tmp_path / "g.xml").write_text(
        f'<grid>{GRID}<queue name="q" property="b"/><offline site="b" at="2002-01-01"/>'
        '<return site="b" at="2001-01-01"/><return site="b" at="10m"/></grid>')
    printed = run("pbsgrid", "place", "--grid", "g.xml", "--json", "-", input="#PBS -q q\n").stdout
    placements = json.loads(printed)["scripts"][0]["placements"]
    assert [(each["site"], each["start"]) for each in placements] == [("b", 600)] * 4
    assert "queue q ignored" not in printed


@pytest.mark.parametrize("reshaped", [False, True])
def test_a_live_system_obeys_them_besides_its_own(live, tmp_path, reshaped):
    (tmp_path / "g.xml").write_text(f'<grid>{GRID}<limit per="user" jobs="2"/>'
                                    '<fail site="a b" at="100" until="200"/></grid>')
    system = live("--grid", "g.xml")
    system.qmgr("set server max_running = 3")
    if reshaped:
        system.qmgr("create node extra np=1")
        system.restart()
    for _ in range(3):
        system.qsub("-l", "walltime=1000", script="sleep 900\n")
    states = []
    for _ in range(3):
        states.append(system.states())
        system.advance("100")
    assert states == ["RRQ", "QQQ", "RRQ"]


@pytest.mark.parametrize("timeline, start", [
    ("fail 10 100, fail 50 200", 200), ("fail 10 200, fail 50 100", 200),
    ("fail 100 200, fail 10 100", 200), ("fail 10 200, offline 50 100", 200),
    ("offline 10 200, fail 50 100", 200), ("join 200, offline 50 100", 200),
    ("leave 10, fail 50 100, return 200", 200), ("fail 10 200, return 70", 70),
    ("fail 10 100, return 20, fail 30 200", 200), ("fail 10 100, fail @50 @200", 200),
    ("leave 10, return @20, fail 30 100", 100), ("return 0, join 200", 60),
])
def test_an_until_ends_only_its_own_spell(run, tmp_path, timeline, start):
    elements = "".join(
        f'<{verb} nodes="n" at="{at}"' + "".join(f' until="{end}"' for end in until) + "/>"
        for verb, at, *until in map(str.split, timeline.split(",")))
    result = replay_table(run, tmp_path, '<site name="s"><nodes name="n"/></site>' + elements,
                          "id,submit,runtime\nj,60,5\n")
    again = replay(run, tmp_path / "again", "--grid", "out/grid.xml", "jobs.csv")
    assert result.starts() == again.starts() == {"j": start}
    run("pbsgrid", "audit", "out")


def test_a_live_system_settles_overlaps_between_dates_and_offsets(live, tmp_path):
    (tmp_path / "g.xml").write_text("""<grid><site name="s"><nodes name="n"/></site>
        <fail nodes="n" at="2001-01-01" until="2900-01-01"/>
        <fail nodes="n" at="10" until="20"/></grid>""")
    system = live("--grid", "g.xml")
    system.qsub()
    system.advance("30")
    assert system.states() == "Q"
