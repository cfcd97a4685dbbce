"""replay --accounting: the logs that it writes replay to the same schedule
(docs/reference/results.md).
"""
import random

import pytest

from replaying import NOON, record, replay, run_record, swf_line

YEAR_2000 = 946684800
NODES = ('<site name="a"><nodes names="a[1-3]" cores="4" memory="8gb"/>'
         '<nodes name="g" cores="4" gpus="2" memory="32gb" properties="big"/></site>')
DISCIPLINES = ["fcfs", "easy", "conservative"]


def table(draw):
    rows, now = ["id,submit,runtime,walltime,cores,nodes,mem,cancel,user,queue"], 0
    for job in draw.sample(range(150), 150):
        now += draw.choice([0, 0, 5, 900])
        runtime = draw.randrange(1, 3000)
        size = draw.choice(["1,", "3,", "9,", ",2:ppn=2", ",1:ppn=1:gpus=1", ",1:ppn=4:big", "99,"])
        rows.append(f"j{job},{now},{runtime},{draw.choice([runtime, runtime * 3, 500])},{size},"
                    f"{draw.choice(['', '', '6gb'])},{draw.choice(['', '', '', '0', '700'])},"
                    f"u{job % 3},q")
    return "\n".join(rows) + "\n"


def trace(draw):
    lines, now = ["; UnixStartTime: 1477699200\n; TimeZoneString: Europe/Stockholm\n"], 0
    for job in range(1, 150):
        now += draw.choice([0, 5, 4000])
        ran = draw.random() < 0.9
        fields = swf_line(job, now, draw.randrange(6000) if ran else -1, draw.randrange(1, 12),
                          wait=300, walltime=6000, status=1 if ran else 5).split()
        fields[9] = draw.choice(["-1", str(3 << 20)])
        lines.append(" ".join(fields) + "\n")
    return "".join(lines)


def log(draw):
    records = [run_record("0.srv", -500, 700, "g/0-3", queued=-900, zone=2)]
    for job in range(1, 60):
        id, queued, start = f"{job}.srv", 100 * job, 1000 * job
        hosts, asked = draw.choice([("g/0", "nodes=1:gpus=1"), ("a1/0-3+a2/0-3", "nodes=2:ppn=4"),
                                    ("a3/0-1", "procs=2")])
        more = {"queued": queued, "zone": 2, "extra": f"Resource_List.{asked} Resource_List.mem=5gb"
                                                      " Resource_List.walltime=00:20:00"}
        records.append(record(queued, "Q", id, "queue=batch", 2))
        if job % 7 == 0:
            records += [run_record(id, start, None, hosts, **more),
                        record(start + 200, "R", id, zone=2)]
        records += [run_record(id, start + 300, None, hosts, **more),
                    run_record(id, start + 300, start + draw.randrange(400, 1000), hosts, **more)]
    return "".join(sorted(records))


def schedule(result, origin=0):
    return {job: (int(row["starting_time"]) - origin, row["execution_time"], row["success"])
            for job, row in result.jobs.items() if row["starting_time"]}


@pytest.fixture
def simulate(run, tmp_path):
    def replay_text(text, *options, grid=NODES, **more):
        (tmp_path / "w").write_text(text)
        (tmp_path / "g").write_text(f"<grid>{grid}</grid>")
        return replay(run, tmp_path / "out", "w", "--grid", "g", "--accounting", *options, **more)
    return replay_text


@pytest.mark.parametrize("seed, discipline", enumerate(DISCIPLINES))
@pytest.mark.parametrize("make, origin", [(table, YEAR_2000), (trace, 1477699200), (log, 0)])
def test_the_logs_replay_to_the_same_schedule(simulate, run, tmp_path, make, origin, seed,
                                              discipline):
    first = simulate(make(random.Random(seed)), "--discipline", discipline)
    assert first.summary["mean_wait"] > 0
    for options in ["--discipline", "recorded"], ["--grid", "out/grid.xml"]:
        again = replay(run, tmp_path / "again", "out/accounting", *options)
        assert schedule(again, origin) == schedule(first)
        assert again.counts["rejected"] == 0


@pytest.mark.parametrize("path", ["data/accounting/torque-kuleuven-2016",
                                  "data/accounting/pbspro-ncar-casper-2026"])
def test_the_logs_of_a_real_site_replay_to_the_same_schedule(run, tmp_path, shared, path):
    first = replay(run, tmp_path / "out", shared(path), "--accounting")
    again = replay(run, tmp_path / "again", "out/accounting", "--grid", "out/grid.xml")
    assert set(schedule(again).items()) ^ set(schedule(first).items()) == set()


def test_a_run_that_a_fault_ends_is_requeued(simulate, run, tmp_path):
    first = simulate("id,submit,runtime,after\na,0,100,\nb,0,10,a\n",
                     grid='<site name="a"><nodes name="n"/></site>'
                          '<fail nodes="n" at="40" until="50"/>')
    lines = (first.folder / "accounting/20000101").read_text().splitlines()
    assert [line[17:23] for line in lines] == [
        "00;Q;a", "00;Q;b", "00;S;a", "40;R;a", "50;S;a", "30;E;a", "30;S;b", "40;E;b"]
    again = replay(run, tmp_path / "again", "out/accounting")
    assert again.starts(YEAR_2000)["b"] == 150 and again.summary["background_core_seconds"] == 40


def test_a_run_in_parts(simulate, run, tmp_path):
    asked = "Resource_List.select=2:ncpus=4 Resource_List.place=scatter"
    first = simulate("".join([
        run_record("1.s", 0, None, "a1/0*4+a2/0*4", extra=asked), record(100, "z", "1.s"),
        record(150, "r", "1.s"), record(200, "c", "1.s", "exec_host=a1/0*4"),
        run_record("1.s", 0, 500, "a1/0*4+a2/0*4", extra=asked)]))
    again = replay(run, tmp_path / "again", "out/accounting", "--grid", "out/grid.xml")
    assert again.read("runs.csv") == first.read("runs.csv")
    assert again.summary["core_seconds"] == 8 * 150 + 4 * 300


def test_a_record_is_the_same_in_any_zone(simulate, env):
    text = run_record("1.srv", 0, 60, "g/0-1", extra="Resource_List.nodes=1:ppn=2", zone=13)
    result = simulate(record(0, "Q", "1.srv", "queue=batch", 13) + text,
                      env={**env, "TZ": "America/Denver"})
    last = (result.folder / "accounting/20231116").read_text().splitlines()[-1]
    assert last.startswith("11/16/2023 01:01:00;E;1.srv;user=ann queue=batch ")
    assert all(f" {key} " in last for key in (
        f"start={NOON}", f"end={NOON + 60}", "exec_host=a1/0+a1/1", "Resource_List.nodes=1:ppn=2"))


def test_a_wide_job_has_ranges(simulate):
    result = simulate("id,submit,runtime,cores\na.b,0,5,9000\n",
                      grid='<site name="a"><nodes name="n" cores="9000"/></site>')
    text = (result.folder / "accounting/20000101").read_text()
    assert ";S;a%2Eb;" in text and " exec_host=n/0-8999 " in text


def test_only_simulated_logs_are_replaced(simulate, run, tmp_path):
    logs = simulate("id,submit,runtime\na,0,2d\n").folder / "accounting"
    assert "is this run's input" in run("pbsgrid", "replay", logs, "--out", "out", status=1).stderr
    simulate("id,submit,runtime\na,0,5\n")
    assert [path.name for path in logs.glob("2*")] == ["20000101"]
    run("pbsgrid", "replay", "w", "--out", "out")
    assert not logs.exists()
    logs.mkdir()
    (logs / "20000101").write_text("a server's own")
    run("pbsgrid", "replay", "w", "--out", "out")
    assert "not from an earlier replay" in run("pbsgrid", "replay", "w", "--out", "out",
                                               "--accounting", status=1).stderr
    assert (logs / "20000101").read_text() == "a server's own"
    assert "needs --out" in run("pbsgrid", "replay", "w", "--accounting", status=2).stderr
