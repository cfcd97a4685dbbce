"""One workload starts at the same times under replay, place and a live system."""
import csv
import json
import random

import pytest
from live import epoch

pytest_plugins = ["live"]

SITES = ["east", "west", "south"]
QUEUES = ["", "", "fat", "short"]
MODELS = ["1", "2", "3", "4"]
COLUMNS = ["id", "submit", "runtime", "walltime", "nodes", "queue", "priority", "deadline",
           "origin", "inputs", "outputs", "after", "rerunnable", "checkpoint", "checkpoint_size",
           "cancel"]


def random_grid(rng):
    """Small enough for jobs to queue, with queues, limits, an outage and failures."""
    sites = "".join(
        f'<site name="{site}"><nodes names="{site}1" cores="2" properties="big"/>'
        f'<nodes names="{site}2" cores="{rng.choice([2, 4])}" speed="{rng.choice([1, 2])}"/>'
        f'<storage name="{site}-disk"/></site>' for site in SITES)
    links = "".join(f'<link from="east" to="{site}" rate="{rng.choice([1, 4])}mb/s"/>'
                    for site in SITES[1:])
    files = "".join(f'<file name="/data/{i}" size="{rng.randint(1, 30) * 4}mb" '
                    f'at="{rng.choice(SITES)}-disk"/>' for i in range(4))
    rules = (f'<queue name="fat" property="big"/><limit queue="short" jobs="{rng.randint(1, 2)}"/>'
             f'<limit cores="{rng.randint(6, 12)}"/>')
    faults = ""
    for node in rng.sample([f"{site}{i}" for site in SITES for i in (1, 2)], 2):
        down = rng.randint(20, 300)
        faults += (f'<fail nodes="{node}" at="{down}s"/>'
                   f'<return nodes="{node}" at="{down + rng.randint(10, 200)}s"/>')
    return f"<grid>{sites}{links}{files}{rules}{faults}</grid>"


def random_row(rng, number, written):
    runtime = rng.randint(5, 100) * 2
    row = {"id": f"t{number}", "submit": rng.choice([0, 0, rng.randint(1, 200)]),
           "runtime": runtime,
           "walltime": runtime + rng.choice([0, 0, 60, 200, -4]), "queue": rng.choice(QUEUES),
           "nodes": rng.choice(["1", "1", "1:ppn=2", "2"]), "priority": rng.randint(0, 2),
           "origin": rng.choice(SITES), "rerunnable": rng.choice(["yes", "yes", "no"])}
    if row["queue"] == "fat":
        row["nodes"] = "1"
    if rng.random() < 0.2:
        row["deadline"] = rng.randint(200, 1500)
    if rng.random() < 0.2:
        row.update(checkpoint=rng.randint(10, 40), checkpoint_size="4mb")
    if rng.random() < 0.15:
        row["cancel"] = rng.choice([0, rng.randint(1, 100), rng.randint(100, 600)])
    inputs = rng.sample([f"/data/{i}" for i in range(4)] + written[-2:], rng.choice([0, 1, 1, 2]))
    row["inputs"] = " ".join(inputs)
    if rng.random() < 0.4:
        written.append(f"/out/{number}")
        row["outputs"] = f"{written[-1]}:{rng.randint(1, 20) * 4}mb@{rng.choice(SITES)}"
    if number and rng.random() < 0.4:
        row["after"] = f"t{rng.randrange(number)}"
    return row


def write_table(rng, path):
    """Shuffled, so that a row may come before its parent."""
    written = []
    rows = [random_row(rng, number, written) for number in range(30)]
    rows[0]["submit"] = 0
    rng.shuffle(rows)
    with path.open("w") as file:
        writer = csv.DictWriter(file, COLUMNS)
        writer.writeheader()
        writer.writerows(rows)


def replayed_starts(run, folder, *words):
    run("pbsgrid", "replay", *words, "--out", folder / "out")
    with (folder / "out" / "jobs.csv").open() as file:
        return {row["job_id"]: float(row["starting_time"])
                for row in csv.DictReader(file) if row["starting_time"]}


def placed(run, *words):
    done = run("pbsgrid", "place", *words, "--json", status=None)
    return json.loads(done.stdout)["scripts"][0]["placements"][0]


def live_starts(system, zero):
    """By name. qstat gives whole seconds."""
    system.drain()
    jobs = system.jobs().values()
    assert {job["job_state"] for job in jobs} == {"C"}
    return {job["Job_Name"]: epoch(job["start_time"]) - zero for job in jobs if "exec_host" in job}


def whole(starts):
    return {name: int(start) for name, start in starts.items()}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("model", MODELS)
def test_a_table_starts_at_the_same_times(run, live, tmp_path, model, seed):
    rng = random.Random(seed * 10 + int(model))
    (tmp_path / "grid.xml").write_text(random_grid(rng))
    write_table(rng, tmp_path / "jobs.csv")
    options = ["--grid", "grid.xml", "--model", model,
               "--discipline", ["easy", "fcfs", "conservative"][seed % 3],
               "--order", rng.choice(["fifo", "priority", "sjf"]),
               "--dispatch", "segments" if seed == 5 else "ready"]
    starts = replayed_starts(run, tmp_path, "jobs.csv", *options)
    assert len(starts) > 8 and len(set(starts.values())) > 5

    tasks = placed(run, "jobs.csv", *options)["tasks"]
    assert {task["id"]: task["start"] for task in tasks if task["start"] is not None} == starts

    system = live(*options)
    zero = system.status()["clock"]["time"]
    system.run("pbsgrid", "submit", "jobs.csv")
    system.advance(rng.randint(1, 300))
    system.restart()
    assert live_starts(system, zero) == whole(starts)


def random_array(rng, name, limited):
    """A script, and the rows of a table that say the same of an array without a slot limit."""
    size, runtime = rng.randint(3, 9), rng.randint(5, 100) * 2
    queue, cores = rng.choice(["batch", "fat", "short"]), rng.randint(1, 2)
    data = f"/data/{rng.randrange(4)}"
    limit = f"%{rng.randint(1, 3)}" if limited else ""
    script = (f"#PBS -N {name} -t 1-{size}{limit} -q {queue} -W stagein=in@east:{data}\n"
              f"#PBS -l nodes=1:ppn={cores},walltime={runtime + 50},runtime={runtime}\ntrue\n")
    return script, [f"{name}-{i},0,{runtime},{runtime + 50},1:ppn={cores},{queue},{data}\n"
                    for i in range(1, size + 1)]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("model", MODELS)
def test_arrays_start_at_the_same_times(run, live, tmp_path, model, seed):
    """A table has no slot limits, so the replay joins in only where there are none."""
    rng = random.Random(seed * 10 + int(model))
    (tmp_path / "grid.xml").write_text(random_grid(rng))
    options = ["--grid", "grid.xml", "--model", model]
    limited = seed > 0
    ahead, ahead_rows = random_array(rng, "ahead", limited)
    mine, _ = random_array(rng, "mine", limited)
    (tmp_path / "ahead.pbs").write_text(ahead)
    (tmp_path / "mine.pbs").write_text(mine)

    system = live(*options)
    zero = system.status()["clock"]["time"]
    system.qsub(script=ahead)
    system.qsub(script=mine)
    starts = live_starts(system, zero)
    members = [job for job in system.jobs().values() if job["Job_Name"].startswith("mine")]
    placement = placed(run, "mine.pbs", "--behind", "ahead.pbs", *options)
    assert int(placement["start"]) == starts["mine-1"]
    assert int(placement["array"]["done"]) == max(epoch(job["comp_time"]) for job in members) - zero
    if limited:
        return

    alone = live(*options)
    zero = alone.status()["clock"]["time"]
    alone.qsub(script=ahead)
    (tmp_path / "jobs.csv").write_text("id,submit,runtime,walltime,nodes,queue,inputs\n" +
                                       "".join(ahead_rows))
    assert live_starts(alone, zero) == whole(replayed_starts(run, tmp_path, "jobs.csv", *options))


def test_a_dependant_goes_before_a_later_row(run, live, tmp_path):
    (tmp_path / "one.xml").write_text('<grid><site name="s"><nodes count="1"/></site></grid>')
    (tmp_path / "jobs.csv").write_text("id,submit,runtime,after\na,0,10,\nb,0,10,a\nc,0,10,\n")
    system = live("--grid", "one.xml")
    zero = system.status()["clock"]["time"]
    printed = json.loads(system.run("pbsgrid", "submit", "--json", "jobs.csv").stdout)["jobs"]
    assert [job["task"] for job in printed] == ["a", "b", "c"]
    assert live_starts(system, zero) == {"a": 0, "b": 10, "c": 20}
    assert replayed_starts(run, tmp_path, "jobs.csv", "--grid", "one.xml") == {
        "a": 0, "b": 10, "c": 20}


def test_a_dependant_waits_for_its_parents_stage_out(run, live, tmp_path):
    (tmp_path / "jobs.csv").write_text("id,submit,runtime,outputs,after\n"
                                       "b,0,50,,a\na,0,100,/out/big:1000mb@far,\n")
    system = live.small()
    zero = system.status()["clock"]["time"]
    assert system.run("pbsgrid", "submit", "jobs.csv").stdout.split() == ["0.pbsgrid", "1.pbsgrid"]
    assert live_starts(system, zero) == {"a": 0, "b": 1100}
    assert replayed_starts(run, tmp_path, "jobs.csv", "--grid", live.grid) == {"a": 0, "b": 1100}


@pytest.mark.parametrize("discipline, nodes", [("conservative", "2:ppn=2"),
                                               ("easy", "1:ppn=2:near+1:other")])
def test_a_drain_stops_at_a_suspended_job(live, tmp_path, discipline, nodes):
    (tmp_path / "two.xml").write_text(
        '<grid><site name="near"><nodes count="2" cores="2"/></site>'
        '<site name="other"><nodes count="1"/></site>'
        '<link from="near" to="other" rate="1mb/s"/></grid>')
    system = live("--grid", "two.xml", "--discipline", discipline)
    zero = system.status()["clock"]["time"]
    first = system.qsub("-l", "nodes=2:ppn=2,walltime=100")
    system.qsub("-l", f"nodes={nodes},walltime=100")
    system.run("qsig", "-s", "suspend", first)
    system.drain()
    assert (system.states(), system.status()["clock"]["time"]) == ("SQ", zero)
    system.run("qsig", "-s", "resume", first)
    system.drain()
    assert [job["exit_status"] for job in system.jobs().values()] == ["0", "0"]


RULED = """<grid><site name="s"><nodes name="n1" cores="2"/>
<nodes name="b1" cores="2" properties="big"/></site>
<queue name="fat" property="big"/><limit queue="fat" jobs="1"/>
<limit user="nobody" cores="3"/></grid>"""


def test_a_grid_files_queues_are_qmgrs(live, tmp_path):
    (tmp_path / "ruled.xml").write_text(RULED)
    system = live("--grid", "ruled.xml")
    printed = system.qmgr("print server").stdout
    for line in ("set queue fat resources_default.neednodes = big", "set queue fat max_running = 1",
                 "set server max_run_res.ncpus = [u:nobody=3]"):
        assert line in printed.replace('"', "")
    first, second = system.qsub("-q", "fat"), system.qsub("-q", "fat")
    assert system.states() == "RQ" and system.job(first)["exec_host"] == "b1/0"
    system.run("qsub", "-q", "fat", "-l", "nodes=2:ppn=2", input="true\n", status=190)

    system.qmgr("unset queue fat max_running", "unset queue fat resources_default.neednodes")
    system.restart()
    assert system.job(second)["exec_host"] == "b1/1"
    assert system.job(system.qsub("-q", "fat"))["exec_host"] == "n1/0"


def test_a_grid_files_queue_may_be_created_again(live, tmp_path):
    (tmp_path / "ruled.xml").write_text(RULED)
    system = live("--grid", "ruled.xml")
    system.qmgr("create queue fat queue_type=execution,enabled=true,started=true")
    first, _ = system.qsub("-q", "fat"), system.qsub("-q", "fat")
    assert system.states() == "RQ" and system.job(first)["exec_host"] == "b1/0"
