"""pbsgrid compare on one machine."""
import json
import math
import os
import pty
import statistics
import subprocess

import pytest

from comparing import BACKFILL, RANDOM_STUDY, compare, generate, write_grid
from replaying import run_record, swf_line


@pytest.fixture
def out(tmp_path):
    (tmp_path / "jobs.csv").write_text(BACKFILL)
    return tmp_path / "out"


def test_the_four_models_are_compared_by_default(run, out):
    result = compare(run, out, "jobs.csv")
    assert result.order == ["model 1", "model 2", "model 3", "model 4"]
    assert [row["rank"] for row in result.rows] == ["1"] * 4
    assert "No winner: all 4 combinations give the same mean wait" in result.printed
    assert "only one seed" in result.printed
    assert "+/-" not in result.printed


def test_a_list_replaces_the_default_and_waits_decide(run, out):
    result = compare(run, out, "jobs.csv", "--discipline", "FCFS, easy,fcfs,", "--seeds", 3)
    assert result.order == ["discipline easy", "discipline fcfs"]
    assert [float(row["mean_wait"]) for row in result.rows] == pytest.approx(
        [100 / 3] * 3 + [70] * 3)
    assert "Best on mean wait: discipline easy, with 33s." in result.printed
    assert "ahead of discipline fcfs (1m 10s) by 37s" in result.printed
    assert "Seeds change nothing" in result.printed
    assert "+/-" not in result.printed


def test_nothing_is_written_without_out_and_json_is_the_summary(run, out, tmp_path):
    printed = run("pbsgrid", "compare", "-", "--json", input=BACKFILL).stdout
    assert [path.name for path in tmp_path.iterdir()] == ["jobs.csv"]
    compare(run, out, "jobs.csv")
    assert printed == (out / "summary.json").read_text().replace('"jobs.csv"', '"-"')


def test_each_row_is_what_replay_gives(run, out):
    generate(run)
    result = compare(run, out, *RANDOM_STUDY, "--seed", 7, "--seeds", 2)
    assert result.summary["ranked_by"] == "deadline_satisfaction"
    assert len(result.rows) == 8 and {row["seed"] for row in result.rows} == {"7", "8"}
    for row in result.rows:
        options = [f"--{name}={row[name]}"
                   for name in ("grid", "model", "placement", "data", "seed")]
        alone = json.loads(run("pbsgrid", "replay", "g/jobs.csv", "--json", *options).stdout)
        for key in "deadline_satisfaction", "mean_wait", "makespan", "utilization", "wan_bytes":
            assert float(row[key]) == alone[key]
        assert int(row["rejected"]) == alone["jobs"]["rejected"]


@pytest.mark.parametrize("measure, sign", [("deadline_satisfaction", -1), ("mean_wait", 1)])
def test_intervals_are_students_and_differences_are_paired(run, out, measure, sign):
    generate(run)
    result = compare(run, out, *RANDOM_STUDY, "--seeds", 5, "--rank-by", measure.replace("_", "-"))
    samples = [[float(row[measure]) for row in result.rows if row["combination"] == name]
               for name in result.order]

    def estimate(values, t=2.776445):
        return pytest.approx({"mean": statistics.mean(values),
                              "ci95": t * statistics.stdev(values) / math.sqrt(5)}, rel=1e-4)

    costs = [(standing["figures"]["unrun"]["mean"], sign * statistics.mean(sample))
             for standing, sample in zip(result.ranking, samples)]
    assert costs == sorted(costs) and costs[0] < costs[-1]
    for standing, sample in zip(result.ranking, samples):
        gap = standing["gap"]
        assert standing["figures"][measure] == estimate(sample)
        # Four combinations make six pairs, so each interval leaves out 5% / 6.
        assert gap == estimate([sign * (x - y) for x, y in zip(sample, samples[0])], t=4.8510)
        assert (standing["verdict"] == "worse") == (gap["mean"] > gap["ci95"])
    assert "95% confidence intervals over 5 seeds" in result.printed


def test_a_difference_within_noise_has_no_winner(run, out, tmp_path):
    """The two grids are mirror images, so chance alone sets them apart."""
    for name, speeds in ("a", (1, 2)), ("b", (2, 1)):
        sites = "".join(f'<site name="s{i}"><nodes speed="{speed}"/></site>'
                        for i, speed in enumerate(speeds))
        (tmp_path / f"{name}.xml").write_text(f"<grid>{sites}</grid>")
    (tmp_path / "jobs.csv").write_text(
        "id,submit,runtime\n" + "".join(f"{i},0,100\n" for i in range(40)))
    result = compare(run, out, "jobs.csv", "--grid", "a.xml,b.xml", "--placement", "random",
                     "--seeds", 10)
    assert result.ranking[1]["verdict"] == "within noise"
    assert "No clear winner on mean wait" in result.printed
    assert "Best" not in result.printed


def test_workers_change_no_byte(run, tmp_path):
    generate(run)
    results = [compare(run, tmp_path / str(workers), *RANDOM_STUDY, "--seeds", 3, "--workers",
                       workers).everything() for workers in (1, 2, 7)]
    assert results[0] == results[1] == results[2]


def test_combinations_that_are_not_allowed_are_named(run, out):
    result = compare(run, out, "jobs.csv", "--model", "I,II", "--replication", "none,pull",
                     "--discipline", "easy,recorded")
    assert len(result.order) == 3 and len(result.summary["left_out"]) == 5
    assert ("Left out model 2, discipline easy, replication pull: model II does not allow"
            in result.printed)
    assert "model 1, discipline recorded, replication none: the discipline" in result.printed


def test_data_keeps_its_commas_and_all_is_every_choice(run, out):
    specs = ["files=4,size=1gb,link=1gbit/s", "files=4,size=1gb,link=10gbit/s"]
    result = compare(run, out, "jobs.csv", "--data", specs[0], "--data", specs[1],
                     "--on-failure", "all")
    assert [(row["data"], row["on-failure"]) for row in result.rows] == [
        (spec, choice) for spec in reversed(specs) for choice in ("retry", "drop")]


def test_several_grids_with_their_own_attributes(run, out, tmp_path):
    write_grid(tmp_path / "=small,old.xml", 2, 'discipline="fcfs" seed="5"')
    write_grid(tmp_path / "same.xml", 2)
    write_grid(tmp_path / "large.xml", 4)
    result = compare(run, out, "jobs.csv", "--grid", "=small,old.xml", "--grid",
                     "same.xml,large.xml")
    assert [(row["grid"], round(float(row["mean_wait"])), row["seed"]) for row in result.rows] == [
        ("large.xml", 0, "5"), ("same.xml", 33, "5"), ("'=small,old.xml", 70, "5")]


@pytest.mark.parametrize("column, cell, cause", [("origin", "t", 'no site "t"'),
                                                 ("outputs", "o:1gb@t", 'no site "t"'),
                                                 ("inputs", "/f", 'no file "/f"')])
def test_every_grid_must_have_what_the_jobs_name(run, tmp_path, column, cell, cause):
    (tmp_path / "jobs.csv").write_text(f"id,submit,runtime,{column}\na,0,1,{cell}\n")
    (tmp_path / "a.xml").write_text('<grid><site name="t"><nodes/><storage/></site>'
                                    '<file name="/f" size="1" at="t-disk"/></grid>')
    write_grid(tmp_path / "b.xml", 1)
    done = run("pbsgrid", "compare", "jobs.csv", "--grid", "a.xml,b.xml", status=1)
    assert f"b.xml: there is {cause}" in done.stderr


def test_workflows_are_compared_like_tables(run, shared, out):
    path = shared("data/workflows/CyberShake_30.dax.xml")
    for row in compare(run, out, path, "--dispatch", "all", "--rank-by", "makespan").rows:
        alone = run("pbsgrid", "replay", path, "--json", "--dispatch", row["dispatch"]).stdout
        assert float(row["makespan"]) == json.loads(alone)["makespan"]


def test_rejecting_jobs_wins_nothing(run, out, tmp_path):
    (tmp_path / "jobs.csv").write_text("id,submit,runtime,cores\na,0,9,2\nb,0,9,2\nc,0,9,1\n")
    write_grid(tmp_path / "1.xml", 1)
    write_grid(tmp_path / "2.xml", 2)
    result = compare(run, out, "jobs.csv", "--grid", "1.xml,2.xml")
    assert [(row["grid"], row["rank"], row["verdict"]) for row in result.rows] == [
        ("2.xml", "1", "best"), ("1.xml", "2", "finishes fewer jobs")]
    assert "grid 1.xml leaves more jobs unrun than grid 2.xml (2 against 0)" in result.printed


def test_killing_jobs_wins_nothing(run, out):
    result = compare(run, out, "jobs.csv", "--max-walltime", "10,1h")
    assert [(row["max-walltime"], row["cut_short"]) for row in result.rows] == [
        ("1h", "0"), ("10", "2")]
    assert "cuts more runs short" in result.printed


@pytest.mark.parametrize("baseline", ["fcfs", "discipline=FCFS,0", "first", "add-nodes 0, fcfs"])
def test_gaps_are_from_the_baseline(run, out, baseline):
    result = compare(run, out, "jobs.csv", "--discipline", "fcfs,easy", "--add-nodes", "0,1",
                     "--baseline", baseline)
    assert [(row["verdict"], round(float(row["gap"]))) for row in result.rows] == [
        ("ahead", -70), ("ahead", -70), ("ahead", -37), ("baseline", 0)]
    assert result.summary["baseline"] == "discipline fcfs, add-nodes 0"
    assert "takes the mean wait from 1m 10s to 0s" in result.printed
    run("pbsgrid", "report", out)


def test_a_lone_what_if_is_compared_with_today(run, out):
    result = compare(run, out, "jobs.csv", "--add-nodes", "1")
    assert [(row["add-nodes"], row["verdict"]) for row in result.rows] == [
        ("1", "ahead"), ("0", "baseline")]


def test_a_shake_gives_a_real_workload_intervals(run, out):
    result = compare(run, out, "jobs.csv", "--discipline", "fcfs,easy", "--shake", "20",
                     "--seeds", 4)
    assert all(standing["figures"]["mean_wait"]["ci95"] > 0 for standing in result.ranking)


def test_each_seed_redraws_the_jobs_that_generate_would_give(run, out, tmp_path):
    recipe = ("--jobs", 60, "--sites", 1, "--slack", "none", "--data", "none", "--load", 2)
    run("pbsgrid", "generate", "--out", "g", *recipe)
    run("pbsgrid", "generate", "--out", "h", "--seed", 2, *recipe)
    words = ("g/jobs.csv", "--grid", "g/grid.xml", "--model", 1, "--seeds", 2)
    fixed = [row["mean_wait"] for row in compare(run, out, *words).rows]
    drawn = [row["mean_wait"] for row in compare(run, out, *words, "--redraw").rows]
    other = run("pbsgrid", "replay", "h/jobs.csv", "--grid", "g/grid.xml", "--json").stdout
    assert fixed[0] == fixed[1] == drawn[0] != drawn[1]
    assert float(drawn[1]) == json.loads(other)["mean_wait"]
    with open(tmp_path / "g/jobs.csv", "a") as table:
        table.write("61,0,1,1,1,site1,user1\n")
    assert "unedited" in run("pbsgrid", "compare", *words, "--redraw", status=2).stderr


def test_rules_are_fitted_once_and_hold_for_every_combination(run, out, tmp_path):
    """A limit for each user is the cause, so more nodes must not help."""
    (tmp_path / "site.xml").write_text(
        '<grid><site name="s"><nodes count="4" cores="8"/></site>'
        '<limit per="user" jobs="2"/></grid>')
    (tmp_path / "jobs.csv").write_text("id,submit,runtime,user,cores\nall,0,1,root,32\n" + "".join(
        f"{i},{9 + i // 12 * 9000},{600 + i * 37 % 500},u{i // 12 % 3},1\n" for i in range(360)))
    run("pbsgrid", "replay", "jobs.csv", "--grid", "site.xml", "--out", "site", "--accounting")
    for name, count in ("today", 4), ("more", 8):
        (tmp_path / f"{name}.xml").write_text(
            f'<grid><site name="s"><nodes count="{count}" cores="8"/></site></grid>')
    words = ("site/accounting", "--grid", "more.xml,today.xml", "--baseline", "today.xml")
    plain = compare(run, out, *words)
    assert "Try --calibrate" in plain.printed and "removed none of this waiting" in plain.printed
    fitted = compare(run, out, *words, "--calibrate")
    assert [row["verdict"] for row in fitted.rows] == ["the same", "baseline"]
    alone = run("pbsgrid", "replay", "site/accounting", "--grid=today.xml", "--calibrate", "--json")
    assert float(fitted.rows[0]["mean_wait"]) == json.loads(alone.stdout)["mean_wait"] > 0
    assert "for each user" in fitted.printed and "second half" in fitted.printed


def test_a_poor_likeness_to_the_record_is_pointed_out(run, out, tmp_path):
    (tmp_path / "t.swf").write_text(
        swf_line(1, 0, 10, 1, wait=500) + swf_line(2, 50, 10, 1, wait=900))
    assert ("nearest to the record, the replay is no better than predicting no wait"
            in compare(run, out, "t.swf").printed)


def test_each_load_gets_its_own_first(run, out):
    result = compare(run, out, "jobs.csv", "--load", "1,2", "--discipline", "fcfs,easy")
    assert [(row["load"], row["discipline"], row["rank"], round(float(row["gap"])))
            for row in result.rows] == [("1", "easy", "1", 0), ("1", "fcfs", "2", 37),
                                        ("2", "easy", "1", 0), ("2", "fcfs", "2", 37)]
    assert "With load 2: best on mean wait: discipline easy, load 2" in result.printed


def test_a_measure_without_a_value_ranks_nothing(run, out):
    result = compare(run, out, "jobs.csv", "--rank-by", "deadline_satisfaction")
    assert "There is no figure for deadlines met" in result.printed


def test_a_killed_study_resumes_to_the_same_bytes(run, env, out, tmp_path):
    generate(run, jobs=100)
    words = (*RANDOM_STUDY, "--seeds", "25", "--workers", "1")
    with subprocess.Popen(["pbsgrid", "compare", "--out", out, *words], cwd=tmp_path, env=env,
                          stdout=subprocess.DEVNULL) as study:
        while len(list(out.glob("cells/*.json"))) < 2:
            assert study.poll() is None
        study.kill()
    kept = {path: path.stat().st_ino for path in out.glob("cells/*.json")}
    damaged, _ = kept.popitem()
    damaged.write_text(damaged.read_text()[:100])
    resumed = compare(run, out, *words)
    assert f"resuming: {len(kept)} of 100 replays are done" in resumed.stderr
    assert all(path.stat().st_ino == inode for path, inode in kept.items())
    whole = compare(run, tmp_path / "whole", *words)
    assert (resumed.stdout, resumed.rows, resumed.summary) == (whole.stdout, whole.rows,
                                                               whole.summary)


def test_only_cells_of_the_same_inputs_and_options_are_reused(run, out, tmp_path):
    write_grid(tmp_path / "grid.xml", 2)
    # The change comes after the reader's first block, and keeps the file's size.
    table = BACKFILL.replace("c,0,50,1\n", "\n" * 300000 + "c,0,50,1\n")
    (tmp_path / "jobs.csv").write_text(table)

    def again(*words):
        result = compare(run, out, "jobs.csv", "--grid", "grid.xml", "--model", 1, *words)
        return round(float(result.rows[0]["mean_wait"])), result.stderr

    assert again() == (33, "")
    assert again("--seeds", 3) == (33, "pbsgrid: resuming: 1 of 3 replays are done\n")
    assert again("--discipline", "fcfs") == (70, "")
    (tmp_path / "jobs.csv").write_text(table.replace("c,0,50,1", "c,0,50,2"))
    assert again() == (70, "")
    write_grid(tmp_path / "grid.xml", 8)
    assert again() == (0, "")
    write_grid(tmp_path / "grid.xml", 8, 'period="60"')
    assert again()[1] == ""


@pytest.mark.parametrize("name", ["compare.csv", "summary.json", "cells", "cells/README",
                                  "cells/mine.json"])
def test_out_replaces_no_file_of_another(run, out, name):
    (out / name).parent.mkdir(parents=True)
    (out / name).write_text("precious")
    before = list(out.rglob("*"))
    assert "not from an earlier comparison" in run(
        "pbsgrid", "compare", "jobs.csv", "--out", out, status=1).stderr
    assert list(out.rglob("*")) == before and (out / name).read_text() == "precious"


def test_a_replay_and_a_comparison_keep_out_of_each_others_folders(run, out, tmp_path):
    run("pbsgrid", "replay", "jobs.csv", "--out", "replayed")
    run("pbsgrid", "compare", "jobs.csv", "--out", "replayed", status=1)
    compare(run, out, "jobs.csv")
    run("pbsgrid", "replay", "jobs.csv", "--out", out, status=1)


def test_a_failed_replay_is_named_and_nothing_is_ranked(run, out):
    done = run("pbsgrid", "compare", "jobs.csv", "--from", "0,9d", "--out", out, status=1)
    assert "from 9d, seed 1: --from: that leaves no job" in done.stderr
    assert "1 of 2 replays failed" in done.stderr
    assert not done.stdout and not (out / "summary.json").exists()


@pytest.mark.parametrize("words, cause", [
    ("--discipline easy,best", '"best" is not one of'),
    ("--load 1,fast", "--load"),
    ("--model ,", "--model needs a value"),
    ("--model 2 --replication pull", "no combination is allowed"),
    ("--seeds 0", "--seeds"),
    ("--seed 1,2 --seeds 2", "not both"),
    ("--seed 9223372036854775807 --seeds 2", "largest seed"),
    ("--seeds 30000", "limit of 100000"),
    ("--rank-by luck", "mean_wait"),
    ("--discipline easy,fcfs --baseline maui", "not among the values"),
    ("--load 1,2 --baseline 1", "not among the values"),
    ("--model 1,2 --add-nodes 1,2 --baseline 1", "two options"),
    ("--model 2,1 --replication pull --baseline 2", "not allowed"),
    ("--redraw", "from pbsgrid generate"),
    ("--calibrate", "job table"),
    ("--from soon", '"soon" is not a time'),
    ("--cluster lsf --out o", "slurm, pbs"),
    ("--cluster slurm", "needs --out"),
    ("--cluster slurm --out o -", "cannot read a pipe"),
    ("--cluster-option=-x", "needs --cluster"),
])
def test_bad_usage(run, out, words, cause):
    assert cause in run("pbsgrid", "compare", "jobs.csv", *words.split(), status=2).stderr


def test_a_terminal_is_shown_progress(run, env, tmp_path):
    generate(run, jobs=3000)
    terminal, line = pty.openpty()
    words = (*RANDOM_STUDY, "--seeds", "9999", "--workers", "1")
    with subprocess.Popen(["pbsgrid", "compare", *words], cwd=tmp_path, env=env,
                          stderr=line) as study:
        os.close(line)
        shown = b""
        try:
            while b"%)" not in shown:
                shown += os.read(terminal, 100)
        finally:
            study.kill()
            os.close(terminal)
    assert b" of 119988000 jobs (" in shown


def test_losing_jobs_wins_nothing(run, out, tmp_path):
    (tmp_path / "jobs.csv").write_text("id,submit,runtime\na,0,10\nb,0,100\n")
    write_grid(tmp_path / "whole.xml", 1)
    (tmp_path / "broken.xml").write_text(
        '<grid><site name="s"><nodes cores="1"/></site><fail site="s" at="50"/></grid>')
    result = compare(run, out, "jobs.csv", "--grid", "whole.xml,broken.xml")
    assert [row["lost"] for row in result.rows] == ["0", "1"]
    assert "broken.xml leaves more jobs unrun than grid whole.xml (1 against 0)" in result.printed


def test_the_wait_that_replay_prints_is_the_measure(run, out, tmp_path):
    (tmp_path / "20231115").write_text(run_record("1.s", 0, 10, "b/0")
                                       + run_record("2.s", -500, 1000, "a/0", queued=-900)
                                       + run_record("3.s", 20, 30, "b/0"))
    result = compare(run, out, "20231115", "--discipline", "easy,fcfs")
    assert (float(result.rows[0]["mean_wait"]), result.rows[0]["window_wait"]) == (
        pytest.approx(400 / 3), "0")
    assert (result.summary["ranked_by"], result.rows[0]["mean"]) == ("window_wait", "0")
    over_all = compare(run, out, "20231115", "--rank-by", "mean_wait")
    assert "--rank-by window_wait" in over_all.printed


def test_fitted_limits_and_doubled_inputs_are_stated(run, out, tmp_path):
    generate(run, 20)
    grid = tmp_path / "g" / "grid.xml"
    grid.write_text(grid.read_text().replace("</grid>",
                                             '<limit per="user" jobs="9" fitted="yes"/></grid>'))
    printed = compare(run, out, "--grid", grid, "g/jobs.csv", "--data", "size=20gb").printed
    assert "fitted limits do not grow with new nodes" in printed
    assert "beside the inputs that the workload gives it" in printed
