"""A policy's times of day are the site's own, with daylight saving (docs/reference/site-policy.md).
"""
import calendar
import json

import pytest
from auditing import Folder
from replaying import record, replay, run_record, swf_line

pytest_plugins = ["live"]

HOUR, DAY = 3600, 86400
RULES = ['<hours from="08:00" to="09:00"/>',
         '<reservation name="r" hosts="n1" from="09:00" to="08:00"/>']


def write_grid(tmp_path, rule):
    (tmp_path / "g").write_text(f'<grid><site name="s"><nodes names="n1"/></site>{rule}</grid>')


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("discipline", ["easy", "maui"])
@pytest.mark.parametrize("day, hours", [((3, 25), [7, 7, 6, 6]), ((10, 28), [6, 6, 7, 7])])
def test_a_trace_follows_its_zone(run, tmp_path, rule, discipline, day, hours):
    write_grid(tmp_path, rule)
    (tmp_path / "w").write_text(
        f"; UnixStartTime: {calendar.timegm((2016, *day, 0, 0, 0))}\n"
        "; TimeZoneString: Europe/Stockholm\n"
        + "".join(swf_line(n + 1, n * DAY, 60, 1) for n in range(4)))
    result = replay(run, tmp_path / "out", "w", "--grid", "g", "--discipline", discipline)
    assert list(result.starts().values()) == [n * DAY + hours[n] * HOUR for n in range(4)]
    (tmp_path / "out/summary.json").write_text(json.dumps({**result.summary, "clock_changes": []}))
    Folder(run, tmp_path / "out").names("jobs.csv:4", "its hours|reservation r")


@pytest.mark.parametrize("day, hours", [((3, 25), [7, 7, 6, 6]), ((10, 28), [6, 6, 7, 7])])
def test_a_links_daily_rate_follows_the_zone(run, tmp_path, day, hours):
    """Each input waits for the link's one fast hour, and then takes about a second."""
    write_grid(tmp_path, '<site name="t"><storage/></site><link from="s" to="t" rate="1gb/s">'
               '<daily from="09:00" to="08:00" rate="1kb/s"/></link>')
    (tmp_path / "w").write_text(
        f"; UnixStartTime: {calendar.timegm((2016, *day, 0, 0, 0))}\n"
        "; TimeZoneString: Europe/Stockholm\n"
        + "".join(swf_line(n + 1, n * DAY, 60, 1) for n in range(4)))
    result = replay(run, tmp_path / "out", "w", "--grid", "g",
                    "--data", "files=1,size=1gb,per-job=1")
    assert list(result.starts().values()) == pytest.approx(
        [n * DAY + hours[n] * HOUR + 1 for n in range(4)], abs=0.1)


def test_a_log_follows_its_stamps(run, tmp_path):
    write_grid(tmp_path, '<hours from="18:00" to="19:00"/>')
    (tmp_path / "w").write_text(record(-60, "Q", "9.s", zone=1) + "".join(
        run_record(f"{n}.s", n * DAY, n * DAY + 60, "n1/0", zone=zone)
        for n, zone in enumerate([1, 1, 2, 2])))
    result = replay(run, tmp_path / "out", "w", "--grid", "g")
    assert [start % DAY for start in result.starts().values()] == [17 * HOUR] * 2 + [16 * HOUR] * 2


@pytest.mark.parametrize("rule", RULES)
def test_a_live_system_follows_the_servers_zone_across_a_restart(live, tmp_path, rule):
    write_grid(tmp_path, rule)
    system = live.stopped()
    system.env["TZ"] = "IST-5:30"
    system.up("--clock", "manual", "--grid", "g")
    now = system.status()["clock"]["time"]
    midnight = (int(now) // DAY + 1) * DAY
    system.advance(f"{midnight - now:.6f}")
    system.qsub("-l", "walltime=600")
    system.kill()
    system.up("--clock", "manual")
    system.advance(2 * HOUR + 1799)
    assert system.states() == "Q"
    system.advance(2)
    assert system.states() == "R"


def test_place_says_what_a_rule_does_to_a_site(run, tmp_path):
    (tmp_path / "s").write_text("true\n")
    write_grid(tmp_path, '<reservation name="r" hosts="n1" at="0" until="2h"/>')
    assert "closed to the job until 2h" in run("pbsgrid", "place", "s", "--grid", "g").stdout
    write_grid(tmp_path, '<reservation name="r" hosts="n1"/>')
    done = run("pbsgrid", "place", "s", "--grid", "g", status=1)
    assert "would never end it\n" in done.stdout + done.stderr
