"""The accounting log and the server log."""
import os
import random
import re
from contextlib import closing

from live import epoch
from replaying import replay
from test_live_wire import Client

pytest_plugins = ["live"]


def keys(record):
    return dict(word.split("=", 1) for word in record[3].split())


def test_records(live):
    system = live.small()
    system.qmgr("create queue in queue_type=r,route_destinations=batch,enabled=true,started=true")
    system.qsub("-q", "in", "-A", "lab", "-l", "nodes=2:ppn=2,walltime=100")
    system.qsub("-h")
    system.qsub("-W", "depend=afternotok:0")
    system.advance(10)
    system.run("qrerun", "0")
    system.run("qdel", "1")
    system.drain()
    log, job = system.log(), system.job("0")
    assert [record[1] + record[2][0] for record in log] == [
        "Q0", "Q0", "S0", "Q1", "Q2", "R0", "S0", "D1", "E0", "A2"]
    assert [record[3] for record in (log[0], log[1], log[5], log[9])] == [
        "queue=in", "queue=batch", "", ""]
    assert log[7][3] == f"requestor={job['euser']}@pbsgrid"
    assert log[8][3].startswith(log[6][3]) and log[6][3].endswith(" ")
    ended = keys(log[8])
    assert list(ended)[:12] == ["user", "group", "account", "jobname", "queue", "ctime", "qtime",
                                "etime", "start_count", "start", "owner", "exec_host"]
    assert int(ended["start"]) == epoch(job["start_time"]) == int(ended["end"]) - 100
    assert [ended[key] for key in ("exec_host", "total_execution_slots", "unique_node_count",
                                   "Exit_status", "resources_used.cput")] == [
        job["exec_host"], "4", "2", "0", "400"]
    lines = [";".join(line[1:]) for line in system.log("server_logs")]
    for code, number, words in (("0008", 0, "Job Queued at"), ("0008", 0, "Job Run"),
                                ("0008", 1, "Job deleted"), ("0008", 2, "Job deleted"),
                                ("0010", 0, "Exit_status=0 ")):
        start = f"{code};PBS_Server;Job;{number}.pbsgrid;{words}"
        assert any(line.startswith(start) for line in lines), start


def test_no_value_breaks_a_record(live):
    system = live()
    with closing(Client(system)) as client:
        client.submit({"Job_Name": "'a;b c\n", "Account_Name": "x end=1'",
                       "Resource_List.odd name": "1;2"})
    system.drain()
    assert {len(record) for record in system.log()} == {4}
    assert {len(line) for line in system.log("server_logs")} == {6}
    ended = keys(system.log()[-1])
    assert (ended["jobname"], ended["account"]) == ("%27a%3Bb%20c%0A", "x%20end=1%27")


def test_the_logs_are_utf8_without_controls(live):
    system = live.small()
    text = "é\u009b\u0085\u2028漢" + os.fsdecode(b"\x9b\xff\xe2\x80")
    system.run("qmsg", text, system.qsub("-A", text))
    escaped = "é%C2%9B%C2%85%E2%80%A8漢%9B%FF%E2%80"
    assert f" account={escaped} " in system.log()[-1][3]
    assert system.log("server_logs")[-1][-1].endswith(escaped)


def test_a_crash_neither_loses_nor_repeats_a_record(live):
    system, rng = live.small(), random.Random(4)
    system.qsub("-t", "1-9", "-l", "walltime=10:00:00")
    system.drain()
    paths = sorted((system.folder / "server_priv" / "accounting").iterdir())
    whole = [path.read_bytes() for path in paths]
    assert len(paths) > 1 and all(re.fullmatch(r"\d{8}", path.name) for path in paths)
    # As if the server had died after a commit, at some point of writing what followed from it.
    for _ in range(5):
        system.kill()
        for path, text in zip(paths, whole):
            path.write_bytes(text[:rng.choice([0, rng.randrange(len(text)), len(text)])])
        system.up()
        assert [path.read_bytes() for path in paths] == whole
    assert [record[1] for record in system.log()].count("E") == 9
    system.down()
    paths[0].unlink()
    system.up()
    assert not paths[0].exists()


def test_log_events_chooses_the_lines(live):
    system = live.small()
    system.qmgr("set server log_events = 16")
    before = len(system.log("server_logs"))
    system.qsub()
    system.drain()
    assert [line[1] for line in system.log("server_logs")[before:]] == ["0010"]


def test_replay_reads_the_log_back_to_the_same_schedule(live, run, tmp_path):
    system, rng = live.small(), random.Random(5)
    for number in range(40):
        request = rng.choice(["nodes=1", "nodes=2:ppn=2", "select=3", "nodes=2", "procs=2"])
        extra = rng.choice([(), (), ("-t", "1-3%2"), ("-W", "stagein=a@far:/data/a"),
                            ("-W", f"depend=afterany:{number - 1}") if number else ()])
        system.qsub("-l", f"{request},walltime=300,runtime={rng.uniform(1, 400):.2f}", *extra)
        system.advance(f"{rng.uniform(0, 90):.3f}")
        if number % 10 == 9:
            running = [name for name, job in system.jobs().items() if job["job_state"] == "R"]
            system.run(rng.choice(["qrerun", "qdel"]), running[0])
            system.restart()
    system.drain()
    ran = {f"{name}.pbsgrid": job for name, job in system.jobs().items() if "exec_host" in job}
    result = replay(run, tmp_path / "out", "--discipline", "recorded",
                    system.folder / "server_priv" / "accounting")
    assert len(ran) > 40
    assert result.starts() == {name: epoch(job["start_time"]) for name, job in ran.items()}
    assert {name: float(end) for name, end in result.column("finish_time").items()} == {
        name: epoch(job["comp_time"]) for name, job in ran.items()}
