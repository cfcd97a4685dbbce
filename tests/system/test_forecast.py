"""pbsgrid forecast, explain and status --watch."""
import json
import os
import pty
import random
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from live import epoch, wait_until
from test_live_tcp import GUEST, OTHER_GUEST, TcpClient, needs_root
from test_live_wire import Client, message

pytest_plugins = ["live", "executing"]

CONTROL = 7000
GRID = """<grid name="three">
  <site name="east"><nodes count="2" cores="2"/><storage name="east-disk"/></site>
  <site name="west"><nodes count="2" cores="2" speed="2"/><storage name="west-disk"/></site>
  <site name="far"><storage name="far-disk"/></site>
  <link from="east" to="west" rate="2mb/s"/>
  <link from="east" to="far" rate="1mb/s"/>
  <file name="/data/a" size="100mb" at="far-disk"/>
  <file name="/data/b" size="300mb" at="far-disk"/>
  <file name="/data/c" size="200mb" at="west-disk"/>
  <outage site="east" at="900" until="1000"/>
</grid>
"""
OPTIONS = [
    [],
    ["--model", "2", "--discipline", "conservative"],
    ["--model", "3", "--discipline", "fcfs", "--replication", "push-central",
     "--replication-period", "100", "--replication-threshold", "1"],
    ["--model", "4", "--control-latency", "2"],
    ["--placement", "random", "--period", "60"],
]


@pytest.fixture
def three(live, tmp_path):
    (tmp_path / "three.xml").write_text(GRID)
    return lambda *options: live("--grid", tmp_path / "three.xml", *options)


def ask(system, *words):
    return json.loads(system.run("pbsgrid", *words, "--json").stdout)


def short(job):
    return job["id"].split(".")[0]


def starts(system, *words, key="start"):
    """Seconds from now, by job."""
    forecast = ask(system, "forecast", *words)
    return {short(job): job[key] and job[key] - forecast["time"] for job in forecast["jobs"]}


def explain(system, job):
    return " ".join(system.run("pbsgrid", "explain", job).stdout.split())


def random_options(rng, earlier):
    shape = rng.choice(["1", "1:ppn=2", "2:ppn=2", "2", "1:east+1:west", "1:ppn=2:east"])
    options = ["-l", f"nodes={shape},walltime={rng.randrange(2, 400, 2)}"]
    for chance, more in [
        (.4, ["-W", f"stagein=in@any:/data/{rng.choice('abc')}"]),
        (.2, ["-l", f"deadline={rng.randrange(300, 3000)}"]),
        (.15, ["-t", "1-3%2"]),
        (.05, ["-h"]),
        (.2 if earlier else 0, ["-W", f"depend=afterok:{rng.choice(earlier or ['0'])}"]),
    ]:
        options += more if rng.random() < chance else []
    return options


def fill(system, seed):
    rng = random.Random(seed)
    system.qmgr("set server max_user_run = 5")
    plain = []
    for number in range(14):
        job = system.qsub(*random_options(rng, plain))
        plain += [job] if "[" not in job else []
        if number % 5 == 3:
            system.advance(rng.randrange(1, 60))
    return rng


def runs_of(system):
    """Drains, and gives each job's start, end and hosts; None if it never ran."""
    system.drain()
    return {name: (epoch(job["start_time"]), epoch(job["comp_time"]),
                   sorted({part.split("/")[0] for part in job["exec_host"].split("+")}))
            if "exit_status" in job and "exec_host" in job else None
            for name, job in system.jobs().items()}


def runs_foreseen(forecast):
    return {short(job): job["start"] and (int(job["start"]), int(job["end"]), sorted(job["hosts"]))
            for job in forecast["jobs"]}


def files_of(system):
    return {path: path.read_bytes() for path in system.folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("seed, options", enumerate(OPTIONS))
def test_a_forecast_comes_true_and_changes_nothing(three, tmp_path, seed, options):
    system = three(*options)
    rng = fill(system, seed)
    for name in "ab":
        (tmp_path / name).write_text(f"#PBS {' '.join(random_options(rng, []))}\ntrue\n")
    before = system.jobs(), system.status(), files_of(system)

    plain = ask(system, "forecast")
    assert {short(job) for job in plain["jobs"]} == {
        name for name, job in before[0].items() if job["job_state"] != "C"}
    for job in plain["jobs"]:
        told = ask(system, "explain", job["id"])
        assert {**told, **job} == {**told, "script": None}
    for other in OPTIONS[1:]:
        changed = ask(system, "forecast", "--replication", "none", *other, "a")
        for job, old in zip(changed["jobs"], plain["jobs"]):
            assert job["state"] != "R" or (job["start"], job["end"]) == (old["start"], old["end"])
            assert job["start"] or job["obstacle"]
    forecast = ask(system, "forecast", "a", "b")
    assert (system.jobs(), system.status(), files_of(system)) == before

    ids = [system.run("qsub", name).stdout.strip() for name in "ab"]
    firsts = [next(job for job in forecast["jobs"] if job["script"] == name) for name in "ab"]
    assert [job["id"].replace("[1]", "[]") for job in firsts] == ids
    foreseen = runs_foreseen(forecast)
    assert sum(run is not None for run in foreseen.values()) > 8
    assert {name: run for name, run in runs_of(system).items() if name in foreseen} == foreseen


@pytest.mark.parametrize("own, other", [(0, 1), (1, 3), (3, 0)])
def test_other_options_give_what_a_system_with_them_does(three, tmp_path, own, other):
    rng = random.Random(own)
    names = [f"s{number}" for number in range(12)]
    for name in names:
        (tmp_path / name).write_text(f"#PBS {' '.join(random_options(rng, []))}\ntrue\n")
    wanted = ["--model", "1", "--discipline", "easy", "--control-latency", "0", *OPTIONS[other]]
    system = three(*OPTIONS[own])
    assert starts(system, *wanted, *names) == pytest.approx(starts(three(*wanted), *names))
    assert starts(system, *wanted, *names, key="start_as_is") == starts(system, *names)
    assert starts(system, *wanted, *names) != starts(system, *names)


def crowd(system):
    """Of four cores, job 0 holds two for 100 s, 1 wants all, and 2 would fit beside 0."""
    for shape, walltime in (("1:ppn=2", 100), ("2:ppn=2", 50), ("1", 200)):
        system.qsub("-l", f"nodes={shape},walltime={walltime}")
    return system


@pytest.mark.parametrize("own", ["easy", "fcfs", "conservative"])
def test_another_discipline_acts_on_the_jobs_that_wait(live, own):
    system = crowd(live.small("--discipline", own))
    system.qsub("-l", "walltime=150", "-W", "stagein=in@far:/data/a")
    system.advance(40)
    assert starts(system) == {"0": -40, "1": 60, "2": 110, "3": 110}
    (system.folder.parent / "brief").write_text("#PBS -l walltime=10\n")
    assert {name: starts(system, "--discipline", name, "brief")["4"]
            for name in ("easy", "conservative", "fcfs")} == {
                "easy": 0, "conservative": 0, "fcfs": 110}


def test_only_another_way_of_placing_restarts_transfers(live):
    system = live.small()
    system.qsub("-W", "stagein=in@far:/data/a")
    system.advance(40)
    assert [starts(system, *options)["0"] for options in (
        [], ["--model", "I"], ["--discipline", "fcfs"], ["--model", "2"])] == [60, 60, 60, 100]
    assert "40s later" in system.run("pbsgrid", "forecast", "--model", "2").stdout


def test_a_forecast_knows_only_walltimes(live, tmp_path):
    system = live.small()
    wide = "nodes=2:ppn=2,walltime=100"
    system.qsub("-l", f"{wide},runtime=30")
    system.qsub("-l", f"{wide},runtime=500")
    system.qsub("-l", wide, "-W", "depend=afterok:1")
    (tmp_path / "job").write_text(f"#PBS -l {wide},runtime=1\n#PBS -W depend=afterok:2\n")
    assert starts(system, "job", key="end") == {"0": 100, "1": 200, "2": 300, "3": 400}
    system.advance(10)
    system.run("qsig", "-s", "suspend", "0")
    system.advance(1000)
    assert starts(system, key="end") == {"0": 90, "1": 190, "2": 290}
    assert "if it is resumed now" in explain(system, "0")
    assert system.states() == "SQH"


def test_a_forecast_runs_no_script_and_ends_no_process(cluster):
    _, pid = cluster.start("", "-l", "nodes=2:ppn=2:east,walltime=1000")
    cluster.qsub("-l", "nodes=1:east,walltime=50", script="touch ran\n")
    (cluster.work / "job").write_text("#PBS -l nodes=1:west,walltime=70\ntouch ran\n")
    assert starts(cluster, "--model", "2", "job", key="end") == {"0": 1000, "1": 1050, "2": 70}
    assert "Behind 0.pbsgrid" in explain(cluster, "1")
    os.kill(pid, 0)
    assert cluster.states() == "RQ" and not (cluster.home / "ran").exists()


def test_what_never_starts_is_told_why(live, tmp_path):
    system = live.small()
    system.qsub("-h")
    system.qsub("-W", "depend=afterok:0")
    system.qsub()
    system.qsub("-W", "depend=afternotok:2")
    (tmp_path / "job").write_text("#PBS -l walltime=100,deadline=10\n")
    obstacles = [job["obstacle"] for job in ask(system, "forecast", "job")["jobs"]]
    assert obstacles[:3] == ["it is held", "it waits for the jobs that it depends on", None]
    assert [text.split(":")[0] for text in obstacles[3:]] == ["aborted", "rejected"]
    assert "never  it is held" in system.run("pbsgrid", "forecast").stdout
    assert "Holds user; see qrls Forecast it never starts" in explain(system, "0")
    assert "Depends on afterok:0.pbsgrid" in explain(system, "1")


def test_scripts_are_read_as_qsub_reads_them(live, tmp_path):
    system = live.small("--lenient")
    system.qmgr("create queue short queue_type=e,enabled=true,started=true",
                "set queue short resources_default.walltime = 77")
    (tmp_path / "job").write_text("#PBS -q short\n#PBS -N mine\n#PBS -l nodes=1:nonesuch\n")
    forecast = ask(system, "forecast", "job")
    job, = forecast["jobs"]
    assert (job["name"], job["queue"], job["end"] - job["start"]) == ("mine", "short", 77)
    assert "nonesuch" in forecast["notes"][0]
    assert starts(system, "--qsub", "-l walltime=5", "job", key="end") == {"0": 5}
    assert "STDIN" in system.run("pbsgrid", "forecast", "-", input="true\n").stdout
    assert "No job waits or runs." in system.run("pbsgrid", "forecast").stdout


@pytest.mark.parametrize("words, status, complaint", [
    (["forecast", "absent"], 1, "absent"),
    (["forecast", "bad"], 1, "bad:2: "),
    (["forecast", "wide"], 1, "wide would be refused: "),
    (["forecast", "--model", "9"], 2, "is not one of 1, 2, 3, 4"),
    (["forecast", "--model", "2", "--replication", "pull"], 2, "does not allow replication pull"),
    (["forecast", "--seed", "2"], 2, "--seed"),
    (["forecast", "--qsub", "-h"], 2, "needs a script"),
    (["explain"], 2, "one job id"),
    (["explain", "7"], 1, 'there is no job "7"'),
    (["explain", "what"], 1, 'there is no job "what"'),
    (["explain", "0", "--dir", "elsewhere"], 1, "elsewhere"),
])
def test_bad_input(live, tmp_path, words, status, complaint):
    system = live.small()
    (tmp_path / "bad").write_text("#!/bin/sh\n#PBS -l walltime=soon\n")
    (tmp_path / "wide").write_text("#PBS -l nodes=99\n")
    done = system.run("pbsgrid", *words, status=status)
    assert complaint in done.stderr and done.stdout == ""
    assert system.qsub() == "0"


def test_explain_names_what_is_in_the_way(live):
    system = crowd(live.small())
    system.advance(10)
    first, second = ask(system, "explain", "1"), ask(system, "explain", "2")
    assert [[short(job) for job in told["blockers"]] for told in (first, second)] == [
        ["0"], ["1", "0"]]
    assert [told["sites"][0]["room"] - told["time"] for told in (first, second)] == [90, 0]
    assert "In line it is first Sites near (its site): 2 of 4 cores busy; room for it in 1m 30s " \
        "Forecast starts in 1m 30s" in explain(system, "1")
    assert "1 job is ahead of it, led by 1.pbsgrid it would fit now, but by its walltime it " \
        "could delay the first in line" in explain(system, "2")
    assert "State running Started 10s ago" in explain(system, "0")
    system.run("qdel", "2")
    system.drain()
    assert "complete, with exit status 0 Started 50s ago" in explain(system, "1")
    assert explain(system, "2").endswith("State complete: deleted")


def test_explain_tells_a_limit_from_a_lack_of_room(live):
    system = live.small()
    system.qmgr("set queue batch max_user_run = 1")
    system.qsub("-t", "1-3", "-l", "walltime=60")
    text = explain(system, "0[]")
    assert text.startswith("Job 0[2].pbsgrid") and "3 members, 1 run and 0 are complete" in text
    assert "under the limit of 1 running job" in text and "starts in 1m 00s" in text
    assert "would fit now" not in explain(system, "0[3]")
    system.run("qstop", "batch")
    assert "never starts as things are: its queue is stopped" in explain(system, "0[3]")


def test_explain_shows_transfers_outages_and_unfit_sites(three):
    system = three()
    for _ in range(2):
        system.qsub("-l", "nodes=1:east,walltime=850", "-W", "stagein=in@far:/data/a")
    system.advance(25)
    for job in "01":
        assert "a (100.0 MiB), far > east: 25.0% sent, arrives in 1m 15s" in explain(system, job)
    system.advance(75)
    text = explain(system, "0")
    assert "0 of 4 cores busy; room for it in 15m 00s; an outage from" in text
    assert "west cannot run it: " in text


def test_explain_times_a_transfer_as_the_forecast_does(live):
    """The two files share the link until the small one has passed, after 20 s."""
    system = live.small()
    system.qsub("-W", "stagein=in@far:/data/a")
    system.qsub("-W", "stagein=in@far:/small", "-W", "file_sizes=/small:10mb")
    text = explain(system, "0")
    assert "arrives in 1m 50s" in text and "starts in 1m 50s" in text


def test_explain_shows_a_site_that_was_chosen_for_its_walltimes(three):
    system = three()
    system.qsub("-l", "nodes=2:ppn=2:east,walltime=800,runtime=10")
    system.qsub("-l", "nodes=2:ppn=2:west,walltime=200")
    system.qsub("-l", "walltime=20", "-W", "stagein=in@west:/data/c")
    system.advance(10)
    text = explain(system, "2")
    assert "east: 0 of 4 cores busy; room for it now; 200.0 MiB of its input is elsewhere" in text
    assert "west (its site): 4 of 4 cores busy" in text and "keeps the site" in text


def test_explain_shows_the_schedulers_cycle(live, tmp_path):
    (tmp_path / "slow.xml").write_text(GRID.replace("</grid>", '<cycle every="100"/></grid>'))
    system = live("--grid", tmp_path / "slow.xml")
    system.advance(110 - int(system.status()["clock"]["time"]) % 100)
    for _ in range(2):
        system.qsub("-l", "nodes=1:west,walltime=10")
    text = explain(system, "1")
    assert "next cycle is in 1m 30s" in text and "would fit now" not in text


def children(system):
    return [path.parent.name for path in Path("/proc").glob("[0-9]*/stat")
            if parent_in(path) == system.pid]


def parent_in(stat):
    try:
        return int(stat.read_text().rpartition(")")[2].split()[1])
    except (FileNotFoundError, ProcessLookupError):
        return None


def test_clients_that_do_not_read_hold_four_copies_and_nothing_else(live):
    system = live.small()
    system.qsub("-h", "-t", "1-3000")
    with ExitStack() as stack:
        clients = [stack.enter_context(closing(Client(system))) for _ in range(6)]
        for client in clients:
            client.socket.sendall(message(CONTROL, "forecast", {}))
        assert system.qsub() == "1"
        assert len(children(system)) == 4
        for client in clients[:4]:
            client.close()
        assert clients[4].reply()[0] == 0
        wait_until(lambda: len(children(system)) == 1)
        last, = children(system)
        system.down()
        assert not Path(f"/proc/{last}").exists()


@needs_root
def test_a_user_learns_nothing_of_hidden_jobs(live):
    system = live.small("--port", "0", "--shared")
    system.qmgr("set server query_other_jobs = false")

    def as_user(uid, action):
        with closing(TcpClient(system.status()["port"], uid)) as client:
            assert client.vouch(client, uid) == 0
            return action(client)

    def control(*request):
        return as_user(GUEST, lambda client: client.ask(CONTROL, *request))

    for uid in (OTHER_GUEST, OTHER_GUEST, GUEST):
        as_user(uid, lambda client: client.submit({"Resource_List.nodes": "2:ppn=2"}))
    assert control("explain", {"job": "0"})[0] == 15007
    assert [name for name in control("forecast", {})[2] if name] == ["2.pbsgrid"]
    told = json.loads(control("explain", {"job": "2"})[2]["2.pbsgrid"][0][1])
    assert (told["blockers"], told["blocker_count"], told["place"]["head"]) == ([], 2, None)


def test_status_shows_queues_and_transfers_under_way(live):
    system = live.small()
    system.qmgr("create queue idle queue_type=e")
    system.qsub("-h")
    system.qsub("-W", "stagein=in@far:/data/a")
    system.advance(30)
    status = system.status()
    assert [(queue["name"], queue["started"], queue["jobs"]["Q"], queue["jobs"]["H"])
            for queue in status["queues"]] == [("batch", True, 1, 1), ("idle", False, 0, 0)]
    moving, = status["moving"]
    assert (moving["job"], moving["route"], moving["sent"], moving["end"] - moving["start"]) == (
        "1.pbsgrid", ["far", "hub", "near"], 30 << 20, 100)
    text = " ".join(system.run("pbsgrid", "status").stdout.split())
    assert "batch 1 1 0 0 0 idle 0 0 0 0 0 disabled stopped" in text
    assert "30.0% far > hub > near" in text
    system.advance(70)
    assert (system.status()["moving"], len(system.status()["transfers"])) == ([], 1)


def watch(system, *options, stdout=subprocess.PIPE):
    return subprocess.Popen(["pbsgrid", "status", "--watch", *options], env=system.env, text=True,
                            stdout=stdout, stderr=subprocess.PIPE)


def test_watch_prints_each_change_until_the_system_goes_down(live):
    system = live.small(clock="real")
    with watch(system, "--json") as watcher:
        try:
            assert json.loads(watcher.stdout.readline())["sites"][0]["busy_cores"] == 0
            with pytest.raises(subprocess.TimeoutExpired):
                watcher.wait(1.1)  # Two more looks find nothing new but the time.
            system.qsub("-l", "nodes=2")
            assert json.loads(watcher.stdout.readline())["sites"][0]["busy_cores"] == 2
        finally:
            system.down()
        assert [json.loads(line)["up"] for line in watcher.stdout] == [False]
        assert watcher.wait() == 1


def test_follow_tells_every_change_however_brief(live):
    system = live.small()
    with subprocess.Popen(["pbsgrid", "status", "--follow", "--json"], env=system.env, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as follower:
        try:
            site = json.loads(follower.stdout.readline())["sites"][0]["name"]
            job = system.qsub("-h")
            system.run("qrls", job)
            array = system.qsub("-t", "1-600")
            system.run("pbsgrid", "clock", "drain")
            system.run("pbsgrid", "set", "site", site, "down")
            changes = []
            while not changes or changes[-1]["kind"] != "site":
                changes.append(json.loads(follower.stdout.readline()))
        finally:
            system.down()
        assert follower.wait() == 1
    states = {}
    for change in changes:
        name = change["name"].removesuffix(".pbsgrid")
        states[name] = states.get(name, "") + change["state"]
    assert [change["number"] for change in changes] == list(range(len(changes)))
    assert (states.pop(job), states.pop(site)) == ("HQRC", "down")
    assert states == {array.replace("[]", f"[{index}]"): "QRC" for index in range(1, 601)}


def test_watch_ends_with_its_reader(live):
    with watch(live.small()) as watcher:
        assert watcher.stdout.readline().startswith("Server ")
        watcher.stdout.close()
        assert (watcher.wait(120), watcher.stderr.read()) == (0, "")


def test_watch_redraws_a_terminal(live):
    system = live.small()
    screen, line = pty.openpty()
    with watch(system, stdout=line) as watcher, open(screen, "rb") as shown:
        os.close(line)
        try:
            assert shown.readline().startswith(b"\033[H\033[2JServer ")
            system.qsub()
            assert next(text for text in shown if b"Server " in text).startswith(b"\033[H\033[2J")
        finally:
            system.down()
        assert watcher.wait() == 1 and "is down" in watcher.stderr.read()
