"""Shared transfers, their queue, and the reading of local inputs (docs/reference/models.md)."""
import json

import pytest

from auditing import MB, Folder
from live import epoch
from replaying import replay_table

pytest_plugins = ["live"]

each_model = pytest.mark.parametrize("model", "1234")
HEADER = "id,submit,runtime,deadline,inputs\n"


def one_link(attributes="", inside="", **sizes):
    """Nodes at a, files at s, and 10mb/s between them. The file "slow" is on a disk of 2mb/s."""
    return ('<site name="a"><nodes cores="64"/></site><site name="s"><storage name="fast"/>'
            '<storage name="slow" rate="2mb/s"/></site>'
            f'<link from="s" to="a" rate="10mb/s" {attributes}>{inside}</link>'
            + "".join(f'<file name="{name}" size="{size}mb" '
                      f'at="{"slow" if name == "slow" else "fast"}"/>'
                      for name, size in sizes.items()))


@pytest.fixture
def play(run, tmp_path):
    return lambda grid, jobs, *words: replay_table(run, tmp_path, grid, jobs, *words)


@each_model
def test_a_small_file_does_not_wait_for_a_large_one(play, model):
    result = play(one_link(f=1000, g=10), HEADER + "big,0,1,,f\nsmall,1,1,,g\n", "--model", model)
    assert result.starts() == {"small": 3, "big": 101}
    assert [(row["file"], row["start"], row["end"], row["rate"]) for row in result.transfers] == [
        ("g", "1", "3", ""), ("f", "0", "101", "")]


def test_thirds_add_up_to_a_whole(play):
    assert play(one_link(f=100, g=100, h=100), HEADER + "j,0,1,,f g h\n").starts() == {"j": 30}


def test_what_one_cannot_use_goes_to_the_others(play):
    result = play(one_link(f=80, slow=100), HEADER + "j,0,1,,f\nk,0,1,,slow\n")
    assert result.starts() == {"j": 10, "k": 50}


@each_model
def test_a_booking_goes_first(play, model):
    result = play(one_link(f=1000, g=100), HEADER + "bulk,0,1,,f\ntimed,5,1,11,g\n", "--model",
                  model)
    assert result.starts() == {"timed": 15, "bulk": 110}


def test_a_booking_that_is_given_back_is_shared_at_once(play):
    result = play(one_link(f=100, g=1000), "id,submit,runtime,deadline,inputs,cancel\n"
                  "bulk,0,1,,f,\ntimed,5,1,1h,g,20\n")
    assert result.starts() == {"bulk": 30}


def test_the_rate_follows_the_time_of_day_each_way(play):
    grid = one_link('rate-back="1mb/s"', '<daily from="00:01" to="00:02" rate="5mb/s"/>', f=1000)
    result = play(grid, "id,submit,runtime,inputs,outputs\nin,0,1,f,\nout,0,1,,o:100mb@s\n")
    assert {row["file"]: row["end"] for row in result.transfers} == {"f": "130", "o": "131"}


@pytest.mark.parametrize("active, order, starts", [
    (1, "fifo", {"long": 10, "middle": 20, "short": 30}),
    (1, "sjf", {"short": 10, "middle": 20, "long": 30}),
    (2, "sjf", {"short": 20, "middle": 20, "long": 30}),
])
def test_the_queue_is_in_order(play, active, order, starts):
    result = play(one_link(f'active="{active}"', f=100, g=100, h=100),
                  HEADER + "long,0,30,,f\nmiddle,0,20,,g\nshort,0,10,,h\n", "--order", order)
    assert result.starts() == starts


def test_each_direction_has_its_places_and_a_booking_needs_none(play):
    result = play(one_link('active="1"', f=1000, g=100), "id,submit,runtime,deadline,inputs,outputs"
                  "\nin,0,1,,f,\nout,0,1,,,o:100mb@s\ntimed,50,1,11,g,\n")
    assert {row["file"]: row["end"] for row in result.transfers} == {
        "o": "11", "g": "60", "f": "110"}


def test_a_cut_transfer_gives_its_place_to_the_next(play):
    result = play(one_link('active="1"', slow=100, f=100)
                  + '<fail storage="slow" at="5" until="100"/>', HEADER + "j,0,1,,slow\nk,1,1,,f\n")
    assert result.starts() == {"k": 15, "j": 150}
    assert [(row["bytes"], row["end"]) for row in result.transfers if row["cancelled"] == "1"] == [
        (str(10 * MB), "5")]


@pytest.mark.parametrize("attribute", ['active="0"', 'active="some"', 'rate-back="0mb/s"'])
def test_a_bad_attribute_is_named(run, tmp_path, attribute):
    (tmp_path / "g.xml").write_text(f"<grid>\n{one_link(attribute)}</grid>")
    (tmp_path / "jobs.csv").write_text(HEADER + "j,0,1,,\n")
    error = run("pbsgrid", "replay", "jobs.csv", "--grid", "g.xml", status=1).stderr
    assert "g.xml:2: " in error and attribute.split("=")[0] in error


def test_a_job_with_a_deadline_is_placed_by_the_bookings_alone(play):
    """The link to a is wider than that to b, and its shared transfers would give way."""
    grid = one_link(f=9000, g=9000, h=100) + ('<site name="b"><nodes/></site>'
                                              '<link from="s" to="b" rate="5mb/s"/>')
    result = play(grid, "id,submit,runtime,deadline,inputs,cores\nbulk,0,1,,f g,2\n"
                  "timed,1,1,1h,h,1\n", "--placement", "data-earliest")
    assert (result.jobs["timed"]["site"], result.starts()["timed"]) == ("a", 11)


def test_place_names_the_rate_of_the_direction_taken(run, tmp_path):
    grid = one_link('rate-back="1mb/s"', f=100).replace('from="s" to="a"', 'from="a" to="s"')
    (tmp_path / "g.xml").write_text(f"<grid>{grid}</grid>".replace('name="f"', 'name="/f"'))
    (tmp_path / "j.sh").write_text("#PBS -W stagein=f@s:/f\ntrue\n")
    printed = " ".join(run("pbsgrid", "place", "j.sh", "--grid", "g.xml").stdout.split())
    assert "1m 40s" in printed and "over a-s at 1mb/s" in printed


def test_the_default_routing_makes_no_detour(play):
    grid = one_link(f=100) + ('<router name="r"/><link from="s" to="r" rate="11mb/s"/>'
                              '<link from="r" to="a" rate="11mb/s"/>')
    assert [row["route"] for row in play(grid, HEADER + "j,0,1,,f\n").transfers] == ["s a"]


def test_progress_and_the_queue_survive_a_restart_and_are_forecast(live, tmp_path):
    grid = one_link('active="2"', f=100, g=300, h=100).replace('file name="', 'file name="/')
    (tmp_path / "grid.xml").write_text(f"<grid>{grid}</grid>")
    system = live("--grid", "grid.xml")
    jobs = [system.qsub("-W", f"stagein={name}@s:/{name}", "-l", "walltime=10") for name in "fgh"]
    system.advance("10")
    system.restart()
    assert {flow["file"]: flow["sent"] for flow in system.status()["moving"]} == {
        "/f": 50 * MB, "/g": 50 * MB, "/h": 0}
    forecast = json.loads(system.run("pbsgrid", "forecast", "--json").stdout)
    system.drain()
    starts = [epoch(system.job(job)["start_time"]) for job in jobs]
    assert [start - epoch(system.job(jobs[0])["ctime"]) for start in starts] == [20, 50, 40]
    assert sorted(int(job["start"]) for job in forecast["jobs"]) == sorted(starts)


# ---- Local inputs ----

def one_disk(port=""):
    return (f'<site name="a"><nodes cores="8" {port}/><storage name="d" rate="2mb/s"/></site>'
            '<file name="f" size="1000mb" at="d"/><file name="g" size="1000mb" at="d"/>')


@each_model
@pytest.mark.parametrize("deadline", ["", "365d"])
def test_local_inputs_take_their_disk_time(play, model, deadline):
    result = play(one_disk(), HEADER + f"j,0,100,{deadline},f g\n", "--model", model)
    assert result.starts() == {"j": 900 if deadline and model in "14" else 1000}
    assert sum(int(row["bytes"]) for row in result.read("local.csv")) == 2000 * MB


def test_a_slow_port_puts_the_rest_before_the_start(play, run):
    result = play(one_disk('rate="1mb/s"'), HEADER + "j,0,100,1d,f\n")
    assert result.starts() == {"j": 900}
    folder = Folder(run, result.folder)
    folder.set("local.csv", "stagein", bytes=899 * MB)
    folder.names(folder.set("local.csv", "read"), "cannot read f in its walltime")


def test_a_slow_cache_rejects_nothing(play):
    grid = one_link(f=1000).replace('cores="64"/>', 'cores="64"/><storage rate="5mb/s"/>')
    result = play(grid, HEADER + "keeps,0,10,30d,f\nreads,1000,10,30d,f\n", "--replication", "pull")
    assert result.starts() == {"keeps": 200, "reads": 1190}
    assert len(result.transfers) == 1
