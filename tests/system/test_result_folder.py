"""What a replay writes into its result folder, and what it spares there
(docs/reference/results.md).
"""
import csv
import json
import shutil

import pytest

from conftest import ROOT
from replaying import NOON, replay, run_record

TABLE = "id,submit,runtime\na,0,5\n"
HELD_LOG = run_record("1.s", 0, 3600, "n/0") + run_record(
    "2.s", 4000, 5000, "n/0", queued=0).replace(f"etime={NOON}", f"etime={NOON + 3000}")


@pytest.fixture
def simulate(run, tmp_path):
    def replay_text(text, *options):
        (tmp_path / "w").write_text(text)
        return replay(run, tmp_path / "out", "w", *options)
    return replay_text


def test_waiting_time_counts_from_submission_and_the_summary_from_eligibility(simulate):
    result = simulate(HELD_LOG)
    held = result.jobs["2.s"]
    assert (held["waiting_time"], held["recorded_wait"]) == ("3600", "1000")
    assert (int(held["eligible_time"]) - NOON, result.summary["mean_wait"]) == (3000, 300)


def test_format_1_gives_the_same_report(simulate, run, tmp_path):
    result = simulate(HELD_LOG)
    run("pbsgrid", "report", "out")
    wanted = (result.folder / "report.html").read_text()
    for row in result.rows:
        row["waiting_time"] = int(row["starting_time"]) - int(row.pop("eligible_time"))
    with open(result.folder / "jobs.csv", "w", newline="") as file:
        csv.writer(file).writerows([result.rows[0], *(row.values() for row in result.rows)])
    (result.folder / "summary.json").write_text(json.dumps({**result.summary, "format": 1}))
    run("pbsgrid", "audit", "out")
    run("pbsgrid", "report", "out")
    assert (result.folder / "report.html").read_text() == wanted


def test_the_summary_names_its_inputs(simulate, run, tmp_path):
    assert simulate(TABLE).summary["inputs"] == {"workload": ["w"], "grid": None}
    shutil.copy(tmp_path / "out/grid.xml", tmp_path / "site.xml")
    (tmp_path / "more").write_text(TABLE.replace("a,", "b,"))
    result = simulate(TABLE, tmp_path / "more", "--grid", "./site.xml")
    assert result.summary["inputs"] == {"workload": ["more", "w"], "grid": "site.xml"}
    assert "Input more to w (2 files), on site.xml" in result.printed


def test_an_edited_grid_is_kept(simulate, run, tmp_path):
    grid = simulate(TABLE).folder / "grid.xml"
    assert "grid-kept-1.xml" not in simulate(TABLE, "--discipline", "fcfs").files()
    for number, edit in enumerate([lambda text: text.replace('cores="1"', 'cores="7"'),
                                   lambda text: text + "<!-- mine -->\n"], 1):
        edited = edit(grid.read_text())
        grid.write_text(edited)
        said = run("pbsgrid", "replay", "w", "--out", "out").stderr
        assert f"out/grid-kept-{number}.xml" in said
        assert (tmp_path / f"out/grid-kept-{number}.xml").read_text() == edited != grid.read_text()


def test_a_released_result_is_replaced_and_its_grid_kept(simulate, tmp_path):
    old = ROOT / "tests/system/frozen/0.1.0/result"
    shutil.copytree(old, tmp_path / "out")
    assert simulate(TABLE).files()["grid-kept-1.xml"] == (old / "grid.xml").read_bytes()


@pytest.mark.parametrize("verb", [["replay"], ["compare", "--discipline", "easy,fcfs"]])
def test_no_stale_report_stays(run, tmp_path, verb):
    (tmp_path / "w").write_text(TABLE)
    report = tmp_path / "out/report.html"
    run("pbsgrid", *verb, "w", "--out", "out")
    run("pbsgrid", "report", "out")
    run("pbsgrid", *verb, "w", "--out", "out")
    assert not report.exists()
    report.write_text("mine")
    run("pbsgrid", *verb, "w", "--out", "out")
    assert report.read_text() == "mine"
