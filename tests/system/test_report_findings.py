"""What a report says, as read without scripts, and pbsgrid explain on a result folder: each against
the folder's CSV files."""
import base64
import html
import json
import random
import re
import zlib

import pytest

from replaying import record, replay, replay_log, replay_table, run_record, swf_line

TWO_NODES = '<site name="s"><nodes name="a"/><nodes name="b"/></site>'


class Page:
    def __init__(self, run, result):
        run("pbsgrid", "report", result.folder)
        self.source = (result.folder / "report.html").read_text()

    def section(self, name):
        return re.search(f'<section id="{name}">(.*?)</section>', self.source, re.S)[1]

    def text(self, name="findings"):
        return html.unescape(" ".join(re.sub("<[^>]*>", " ", self.section(name)).split()))

    def rows(self, name):
        return [[re.sub("<[^>]*>", "", cell) for cell in re.findall("<td.*?>(.*?)</td>", row)]
                for row in re.findall("<tr>(<td.*?)</tr>", self.section(name))]

    def mean(self, name, style="blue"):
        """Of a curve that counts jobs."""
        top = re.findall(r'class="left"[^>]*>([\d,]+)<', self.section(name))[-1]
        packed = re.search(f'<g class="{style}" data-points="(.*?)"', self.section(name))[1]
        depths = json.loads(zlib.decompress(base64.b64decode(packed)))
        return int(top) * (1 - sum(depths) / len(depths) / 1000)


def span(seconds):
    """As the commands round it."""
    seconds = int(seconds + 0.5)
    for large, small, names in (86400, 3600, "dh"), (3600, 60, "hm"), (60, 1, "ms"):
        if seconds >= large:
            return f"{seconds // large}{names[0]} {seconds % large // small:02}{names[1]}"
    return f"{seconds}s"


def explain(run, result, job):
    return json.loads(run("pbsgrid", "explain", "--json", result.folder, job).stdout)


def course(run, result, job):
    return [(phase["kind"], phase["start"], phase["end"], phase["job"] or phase["file"])
            for phase in explain(run, result, job)["phases"]]


def test_the_waits_of_a_real_log(run, shared, tmp_path):
    result = replay(run, tmp_path / "out", shared("data/accounting/torque-unl-2011"))
    page, window = Page(run, result), result.summary["window"]
    waits = [float(row["starting_time"]) - float(row["eligible_time"]) for row in result.rows]
    inside = sorted((wait, row["user"]) for wait, row in zip(waits, result.rows)
                    if window["start"] <= float(row["eligible_time"]) <= window["end"])
    assert f"{len(inside):,} of the jobs that ran became eligible within the window" in page.text()
    assert f"and all within {span(inside[-1][0])}." in page.text()
    assert (f"the mean wait was {span(sum(waits) / len(waits))} and the longest wait was "
            f"{span(max(waits))}.") in page.text()
    assert f"in the window {span(sum(wait for wait, _ in inside) / len(inside))}" in page.text()
    assert f"{sum(row['success'] == '0' for row in result.rows):,} failed" in page.text()
    assert "That is the simulation. In the record" in page.text()
    users = {row[0]: row[1:4] for row in page.rows("waits") if row[0].startswith("user")}
    for user in {user for _, user in inside}:
        own = [wait for wait, name in inside if name == user]
        assert users[user] == [f"{len(own):,}", span(sum(own) / len(own)), span(own[-1])]
    share = result.summary["recorded_waiting"]["user_ceiling"]
    assert f"its user was at a ceiling {share:.1%}" in page.text("causes")
    assert "20110908.gz" in page.source and all(job in page.source for job in result.jobs)


def test_times_are_the_sites_own_and_the_worst_queue_is_first(run, tmp_path):
    result = replay_log(run, tmp_path, [record(0, "Q", "0.s", "queue=q0", zone=-6)] + [
        run_record(f"{i}.s", 500 * i, 500 * i + 9, "n1/0", queued=400 * i, zone=-6).replace(
            "batch", f"q{i}") for i in range(1, 21)])
    page = Page(run, result)
    assert "Window 2023-11-15 06:00:00 to" in result.printed
    assert "from 2023-11-15 06:00:00" in page.source and ">06:30<" in page.section("utilisation")
    assert [row[0] for row in page.rows("waits")] == [f"q{i}" for i in range(20, 0, -1)]
    assert "Submitted    2023-11-15 06:06:40" in run("pbsgrid", "explain", "out", "1").stdout


def test_a_link_is_judged_by_its_daily_rate(run, tmp_path):
    result = replay_table(
        run, tmp_path,
        '<site name="s"><nodes cores="40"/></site><site name="far"><storage name="tape"/></site>'
        '<link from="far" to="s" rate="1gb/s"><daily from="00:00" to="12:00" rate="64mb/s"/></link>'
        + "".join(f'<file name="f{i}" size="10gb" at="tape"/>' for i in range(20)),
        "id,submit,runtime,inputs\n" + "".join(f"j{i},0,9,f{i}\n" for i in range(20)))
    page = Page(run, result)
    assert "The bottleneck is the link from far to s. It was " in page.text()
    assert re.search(r"It was (100.0|>99.9)% in use", page.text())
    assert "That is of the daily rate, which was 6.2% of the full one." in page.text()
    load = sum(int(row["bytes"]) for row in result.transfers) / 2 ** 26 / (3200 + 9)
    assert page.rows("network") == [["far → s", "up to 1gb/s", "200.0 GiB", f"{load:.1%}"]]
    assert course(run, result, "j1") == [("input", 0, pytest.approx(3200), "f1"),
                                         ("run", pytest.approx(3200), pytest.approx(3209), None)]


@pytest.mark.parametrize("grid, asks, finding", [
    (TWO_NODES + '<fail nodes="b" at="0"/>', "1,",
     "The bottleneck is the cores. They were 100.0% in use while jobs waited for them, and those "
     "waits are 100.0% of all waiting. That is of what was in service: 50.0% of the capacity"),
    (TWO_NODES + '<outage site="s" at="0" until="9000"/>', "1,", "out of service while jobs"),
    (TWO_NODES + '<offline site="s" at="0" until="300"/>', "1,",
     "The bottleneck is downtime: jobs waited while the cores were out of service."),
    ('<site name="s"><nodes cores="8" gpus="1"/></site>', "1:gpus=1,", "bottleneck is the GPUs."),
    ('<site name="s"><nodes cores="8" memory="1"/></site>', "1,1", "bottleneck is the memory."),
])
def test_what_was_full_is_named(run, tmp_path, grid, asks, finding):
    result = replay_table(run, tmp_path, grid, "id,submit,runtime,nodes,mem\n" + "".join(
        f"j{i},0,100,{asks}\n" for i in range(4)))
    assert finding in Page(run, result).text()


def test_faults_and_failures_appear_and_a_lost_run_is_no_wait(run, tmp_path):
    result = replay_table(
        run, tmp_path, '<site name="s"><nodes name="a" cores="2"/><nodes name="b"/></site>'
        '<site name="t"><nodes name="c" properties="rare"/></site><link from="s" to="t"/>'
        '<fail nodes="a" at="50"/><fail nodes="c" at="50"/>',
        "id,submit,runtime,walltime,rerunnable,nodes\n"
        "again,0,100,,,1:s\ncut,0,100,,no,1:s\nslow,0,90,60,,1:s\nlost,0,100,,,1:rare\n"
        "late,200,10,,,1:s\nwide,0,10,,,1:ppn=9\n")
    page = Page(run, result)
    assert (result.counts["lost"], result.summary["faults"]["failed_runs"]) == (1, 1)
    assert ("Outcomes: 2 succeeded, 1 reached the walltime, 1 ended in a fault, "
            "1 got rejected, 1 got lost after a fault.") in page.text()
    assert "Findings Faults left 16.7% of the jobs without a run." in page.text()
    assert f"Faults interrupted {len(result.read('runs.csv'))} runs" in page.text()
    assert f"took {3 * 160 / (4 * 210):.1%} of the window's core time" in page.text()
    assert page.rows("downtime") == [["2 nodes, from a", "down", "50 s", "the end", "2m 40s"]]
    assert course(run, result, "again") == [
        ("interrupted", 0, 50, None), ("queued", 50, 60, "slow"), ("run", 60, 160, None)]
    assert page.mean("queue") == pytest.approx(10 / 210, abs=0.002)
    assert "again: ran 50s, interrupted" in page.text("gantt")
    assert "it got lost after a fault" in run("pbsgrid", "explain", "out", "lost").stdout


def test_a_task_does_not_queue_while_its_parents_run(run, tmp_path):
    result = replay_table(run, tmp_path, TWO_NODES, "id,submit,runtime,after\nfirst,0,100,\n"
                          "x,0,50,first\ny,0,200,first\nz,0,30,first\nlast,0,10,x y z\n")
    page = Page(run, result)
    assert course(run, result, "z") == [("parent", 0, 100, "first"), ("queued", 100, 150, "x"),
                                        ("run", 150, 180, None)]
    assert page.mean("queue") == pytest.approx(50 / 310, abs=0.01)
    assert page.mean("queue", "grey") == pytest.approx(600 / 310, abs=0.01)
    assert (result.summary["mean_wait"], result.jobs["last"]["eligible_time"]) == (10, "300")
    assert "mean wait 10s makespan 5m 10s" in page.text() and "Without that" not in page.text()
    assert "has 3 jobs that ran for 5m 10s" in page.text("path")
    assert [row[0] for row in page.rows("path")] == ["first", "y", "last"]


@pytest.mark.parametrize("seed", range(3))
def test_the_time_without_room_is_what_the_tables_give(run, tmp_path, seed):
    dice = random.Random(seed)
    result = replay_table(
        run, tmp_path,
        '<site name="s"><nodes name="a" cores="4"/><nodes name="b" cores="4"/></site>'
        '<offline nodes="b" at="60"/><return nodes="b" at="150"/>', "id,submit,runtime,cores\n" +
        "".join(f"j{i},{dice.randrange(99)},{dice.randint(5, 40)},{dice.randint(1, 6)}\n"
                for i in range(20)), "--discipline", "fcfs")

    def free(second):
        cores = set(range(4 if 60 <= second < 150 else 8))
        for row in result.rows:
            if int(row["starting_time"]) <= second < int(row["finish_time"]):
                for first, last in re.findall(r"(\d+)-?(\d*)", row["allocated_resources"]):
                    cores -= set(range(int(first), int(last or first) + 1))
        return len(cores)

    for row in result.rows[5::3]:
        told = explain(run, result, row["job_id"])
        waited = range(int(row["submission_time"]), int(row["starting_time"]))
        assert (told["waited"], sum(phase["no_room"] or 0 for phase in told["phases"])) == (
            len(waited), sum(free(second) < told["cores"] for second in waited))
        assert sum(told["phases"][-1]["nodes"].values()) == told["cores"]


def test_explain_refuses_what_it_cannot_tell(run, tmp_path):
    (tmp_path / "t.swf").write_text(swf_line(1, 0, 9, 1))
    replay(run, tmp_path / "out", "t.swf")
    run("pbsgrid", "compare", "t.swf", "--out", "study")
    for folder, cause in ("out", "out has no job 2"), ("study", "keeps no jobs"), (".", "summary"):
        assert cause in run("pbsgrid", "explain", folder, "2", status=1).stderr


def test_the_heaviest_users_are_named(run, tmp_path):
    result = replay_table(run, tmp_path, TWO_NODES, "id,submit,runtime,cores,user\n"
                          "a,0,100,1,ann\nb,0,300,2,bob\nc,0,50,1,cy\nd,0,250,1,dee\n")
    assert list(result.summary["user_core_seconds"].items()) == [
        ("bob", 600), ("dee", 250), ("ann", 100), ("cy", 50)]
    for text in result.printed, Page(run, result).text():
        assert "are bob (60.0%), dee (25.0%), ann (10.0%)" in text
