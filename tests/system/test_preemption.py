"""Preemption by requeue and by suspension."""
import random

import pytest
from live import wait_until
from replaying import replay_table

pytest_plugins = ["live"]

QUEUES = ('<credential queue="high" preempts="yes" priority="1000"/>'
          '<credential queue="low" preemptible="yes"/><scheduler poll="10"/>')
each_discipline = pytest.mark.parametrize("discipline", ["easy", "fcfs", "conservative", "maui"])


def grid(by, nodes='cores="4"', more=""):
    return (f'<site name="s"><nodes {nodes}/></site>{QUEUES}<preemption by="{by}"/>'
            f'{more or PRIORITY}')


PRIORITY = '<priority queue="1"/>'
HEADER = "id,submit,runtime,cores,queue\n"
JOBS = HEADER + "old,0,100,2,low\nnew,10,100,2,low\nurgent,30,20,2,high\n"


@each_discipline
def test_a_requeued_job_loses_its_work(run, tmp_path, discipline):
    result = replay_table(run, tmp_path, grid("requeue"), JOBS, "--discipline", discipline)
    assert result.starts() == {"old": 0, "urgent": 30, "new": 50}
    assert result.summary["preemption"] == {"suspensions": 0, "requeued_runs": 1,
                                            "requeued_core_seconds": 40, "lost_core_seconds": 40}
    assert result.summary["faults"]["interruptions"] == 0
    assert "1 run requeued, 0 suspensions; 0.01 core-hours lost" in result.printed


@each_discipline
def test_a_suspended_job_goes_on_where_it_stopped(run, tmp_path, discipline):
    result = replay_table(run, tmp_path, grid("suspend"), JOBS + "next,40,10,2,other\n",
                          "--discipline", discipline, "--accounting")
    assert result.starts() == {"old": 0, "new": 10, "urgent": 30, "next": 100}
    assert [(row["kind"], row["start"], row["end"]) for row in result.read("runs.csv")] == [
        ("part", "10", "30"), ("part", "50", "130")]
    assert result.summary["preemption"]["suspensions"] == 1
    assert result.summary["core_seconds"] == 460
    log = "".join(path.read_text() for path in (result.folder / "accounting").iterdir())
    assert [line.split(";")[1] for line in log.splitlines() if ";new" in line] == list("QSzrE")


@pytest.mark.parametrize("jobs, more", [
    ("a,0,100,2,low\nb,0,100,2,other\nurgent,30,20,4,high\n", ""),
    ("a,0,100,4,low\nurgent,30,20,4,other\n", ""),
    ("a,0,100,4,low\nurgent,30,20,4,high\n", '<priority queue="-1" negative="yes"/>'),
], ids=["it would not suffice", "its queue may not", "its priority is lower"])
def test_nothing_is_displaced(run, tmp_path, jobs, more):
    result = replay_table(run, tmp_path, grid("requeue", more=more), HEADER + jobs)
    assert result.starts()["urgent"] == 100 and result.read("runs.csv") == []


def test_a_fault_takes_a_suspended_jobs_work(run, tmp_path):
    fault = PRIORITY + '<fail nodes="s01" at="40"/><return nodes="s01" at="45"/>'
    result = replay_table(run, tmp_path, grid("suspend", more=fault),
                          HEADER + "a,0,100,4,low\nurgent,30,20,4,high\n")
    assert result.starts() == {"urgent": 45, "a": 65}
    assert result.summary["preemption"]["lost_core_seconds"] == 120


def test_a_suspended_job_waits_out_a_reservation(run, tmp_path):
    kept = PRIORITY + '<reservation name="r" hosts="s" at="110" until="200"/>'
    result = replay_table(run, tmp_path, grid("suspend", more=kept),
                          HEADER + "a,0,100,4,low\nurgent,30,20,4,high\n")
    assert result.jobs["a"]["finish_time"] == "270"


@each_discipline
@pytest.mark.parametrize("by", ["requeue", "suspend"])
def test_a_busy_site_passes_the_audit_and_does_all_its_work(run, tmp_path, discipline, by):
    rng = random.Random(f"{discipline} {by}")
    jobs = [(i, i * 15, rng.randint(1, 200), rng.randint(1, 8),
             rng.choice(["low", "low", "high", "other"]), rng.choice("ab")) for i in range(150)]
    rules = (PRIORITY + '<credential per="user" cores="8,10"/>'
             '<fail nodes="s02" at="700"/><return nodes="s02" at="900"/>'
             '<reservation name="r" hosts="s03" users="a" from="00:20" to="00:30"/>')
    result = replay_table(run, tmp_path, grid(by, 'count="3" cores="4"', rules),
                          "id,submit,runtime,cores,queue,user\n" +
                          "".join(",".join(map(str, job)) + "\n" for job in jobs),
                          "--discipline", discipline)
    assert result.summary["core_seconds"] == sum(job[2] * job[3] for job in jobs)
    assert result.summary["preemption"]["suspensions" if by == "suspend" else "requeued_runs"] > 1


@pytest.mark.parametrize("seed", range(24))
def test_a_grid_with_data_faults_and_rules_passes_the_audit(run, tmp_path, seed):
    rng = random.Random(seed)
    sites = "".join(f'<site name="{name}"><nodes count="2" cores="4"/><storage/></site>'
                    for name in "ab")
    rules = [PRIORITY, '<fail nodes="a01" at="300"/><return nodes="a01" at="500"/>',
             '<offline nodes="b01" at="200"/><return nodes="b01" at="600"/>',
             '<limit per="user" jobs="3"/>', "<one-user-per-node/>"]
    jobs = "".join(
        f"{i},{i * 12},{rng.randint(0, 200)},{rng.randint(1, 6)},"
        f"{rng.choice(['low', 'low', 'high'])},{rng.choice('xy')},{rng.choice(['', '', 'f'])},"
        f"{rng.choice(['', '', '', 150])},{rng.choice([''] * 9 + [i * 12 + 900])}\n"
        for i in range(60))
    result = replay_table(
        run, tmp_path,
        f'{sites}<link from="a" to="b" rate="10mb/s"/><file name="f" size="100mb" at="a-disk"/>'
        f'{QUEUES}<preemption by="{"suspend" if seed % 3 else "requeue"}"/>' +
        "".join(rng.sample(rules, 3)),
        "id,submit,runtime,cores,queue,user,inputs,cancel,deadline\n" + jobs,
        "--model", rng.choice("1234"),
        "--discipline", rng.choice(["easy", "fcfs", "conservative", "maui"]))
    assert result.counts["submitted"] == 60


def system_on(live, tmp_path, by, *options, **more):
    (tmp_path / "grid.xml").write_text(f"<grid>{grid(by, 'cores=' + repr('1'))}</grid>")
    return live("--grid", "grid.xml", "--lenient", *options, **more)


def test_a_suspension_outlasts_a_crash(live, tmp_path):
    system = system_on(live, tmp_path, "suspend")
    system.qsub("-q", "low", "-l", "walltime=100")
    system.advance(30)
    system.qsub("-q", "high", "-l", "walltime=20")
    system.kill()
    system.up("--clock", "manual")
    assert system.states() == "SR"
    assert "/0.pbsgrid" not in system.run("pbsnodes", "s01").stdout
    assert system.run("qsig", "-s", "resume", 0, status=None).returncode != 0
    system.advance(89)
    assert system.states() == "RC"
    system.advance(1)
    assert system.states() == "CC"


@pytest.mark.parametrize("by, runs", [("requeue", 2), ("suspend", 1)])
def test_real_scripts_give_way(live, env, tmp_path, by, runs):
    env["HOME"] = str(tmp_path)
    system = system_on(live, tmp_path, by, "--execute", clock="real")
    log = tmp_path / "log"
    system.qsub("-q", "low", script=f"echo low >> {log}\n"
                f"until grep -q high {log}; do sleep 0.05; done\n")
    wait_until(log.exists)
    system.qsub("-q", "high", script=f"echo high >> {log}\n")
    system.run("pbsgrid", "wait", "--timeout", 10)
    assert log.read_text().split() == ["low", "high", "low"][:runs + 1]
