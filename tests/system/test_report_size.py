"""Reports of many jobs. These take too long for make check."""
import random

import pytest

import browser
from replaying import swf_line

MOST_BYTES = 5 * 1000 * 1000


@pytest.fixture(scope="module")
def chromium():
    with browser.running() as running:
        yield running


def test_a_report_finds_50000_awkward_jobs_within_its_size(run, chromium, tmp_path):
    """Their ids do not compress, their times have microseconds, and their cores are scattered."""
    dice = random.Random(1)
    ids = [f"{dice.getrandbits(128):032x}" for _ in range(50000)]
    (tmp_path / "grid.xml").write_text('<grid><site name="s"><nodes count="500"/></site></grid>')
    (tmp_path / "jobs.csv").write_text("id,submit,runtime,cores\n" + "".join(
        f"{job},{20 * i + dice.random():.6f},{dice.uniform(1, 900):.6f},{dice.randint(1, 36)}\n"
        for i, job in enumerate(ids)))
    run("pbsgrid", "replay", "--grid", "grid.xml", "jobs.csv", "--out", "out")
    run("pbsgrid", "report", "out")
    assert (tmp_path / "out/report.html").stat().st_size < MOST_BYTES
    chromium.open(tmp_path / "out/report.html")
    assert chromium.texts(".pager .note") == ["1 to 12 of 50,000"]
    chromium.press(ids[-1][:10] + browser.ENTER, on="#jobs input")
    chromium.until_text("#job h3", ids[-1])


def test_a_report_of_more_jobs_is_no_larger(run, chromium, tmp_path):
    (tmp_path / "t.swf").write_text("; MaxProcs: 400\n" + "".join(
        swf_line(i, 3 * i, 1 + i * 7919 % 500, 1 + i % 8) for i in range(1, 300001)))
    run("pbsgrid", "replay", "t.swf", "--out", "out")
    run("pbsgrid", "report", "out")
    assert (tmp_path / "out/report.html").stat().st_size < MOST_BYTES
    chromium.open(tmp_path / "out/report.html")
    assert "holds the 50,000 of 300,000 jobs" in chromium.texts("#jobs")[0]
    chromium.push("Zoom in")
    assert chromium.errors() == []
