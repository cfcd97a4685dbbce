"""What becomes of jobs in a live system."""
import json
import sqlite3
from contextlib import closing

import pytest
from live import epoch, parse_jobs, wait_until

pytest_plugins = ["live"]


def start(job):
    """Seconds from submission to start."""
    return epoch(job["start_time"]) - epoch(job["qtime"])


def test_one_line_from_script_to_complete_job(run, tmp_path):
    (tmp_path / "job.pbs").write_text(
        "#PBS -l nodes=2:ppn=2:north,walltime=1:0:0,runtime=600,mem=1G\n"
        "#PBS -W stagein=in@archive:/physics/run1\ntouch ran\n")
    done = run("pbsgrid", "with", "--clock", "manual", "--",
               "sh", "-c", "qsub job.pbs; pbsgrid clock drain; qstat -f")
    assert done.stderr == "" and done.stdout.startswith("0.pbsgrid\nJob Id: 0.pbsgrid\n")
    job = parse_jobs(done.stdout)["0"]
    assert (job["job_state"], job["exit_status"], job["site"]) == ("C", "0", "north")
    hosts = [slot.split("/")[0] for slot in job["exec_host"].split("+")]
    assert (len(hosts), len(set(hosts))) == (4, 2)
    assert job["stagein_time"] == "00:00:35"  # 20 GiB at 5 Gbit/s
    assert start(job) == 34
    assert epoch(job["comp_time"]) - epoch(job["start_time"]) == 600
    assert job["resources_used.walltime"] == "00:10:00"
    assert job["resources_used.cput"] == "00:40:00"
    assert job["Resource_List.walltime"] == "01:00:00"
    assert (job["Resource_List.mem"], job["Resource_List.nodect"]) == ("1gb", "2")
    assert job["Output_Path"].endswith(f":{tmp_path}/job.pbs.o0")
    assert "the script is not run" in job["comment"] and not (tmp_path / "ran").exists()


def test_a_job_passes_through_its_states(live, tmp_path):
    system = live.small()
    system.qsub("-l", "walltime=50", "-W", "stagein=a@far:/data/a", "-W", "stageout=o@far:/out")
    for state, busy, interval in ("Q", 0, 100), ("R", 1, 50), ("E", 0, 100), ("C", 0, 0):
        status = system.status()
        assert (system.states(), status["jobs"][state]) == (state, 1)
        assert status["sites"][0] == {"name": "near", "nodes": 2, "cores": 4, "busy_cores": busy}
        system.advance(interval)
    assert system.job("0")["stagein_time"] == "00:01:40"
    submitted = epoch(system.job("0")["qtime"])
    assert [(t["job"], t["kind"], t["file"], t["route"], t["bytes"], t["start"] - submitted,
             t["end"] - submitted) for t in system.status()["transfers"]] == [
        ("0.pbsgrid", "stagein", "/data/a", ["far", "hub", "near"], 100 << 20, 0, 100),
        ("0.pbsgrid", "stageout", "/out", ["near", "hub", "far"], 100 << 20, 150, 250)]
    table = system.run("pbsgrid", "status").stdout
    assert "(manual)" in table and "1 complete" in table and "far > hub > near" in table


def test_comments_say_why(live):
    system = live.small()
    system.qsub("-l", "nodes=2:ppn=2,walltime=100,runtime=200")
    system.qsub()
    system.qsub("-l", "walltime=100,deadline=10")
    system.qsub("-h", "-M", "someone")
    assert system.states() == "RQCH"
    comments = [job["comment"] for job in system.jobs().values()]
    assert "not running: " in comments[1]
    assert "rejected: " in comments[2] and "deadline" in comments[2]
    for clause in "it is held", "Mail_Users=someone ignored":
        assert clause in comments[3]
    system.drain()
    assert system.states() == "CCCH"
    assert system.job("0")["exit_status"] == "-11" and "walltime" in system.job("0")["comment"]
    assert system.job("3")["Hold_Types"] == "u"


def test_start_time(live):
    system = live.small()
    system.qsub("-a", "209001011200")
    assert system.states() == "W"
    system.drain()
    assert system.job("0")["start_time"] == "Sun Jan  1 12:00:00 2090"


@pytest.mark.parametrize("options, status, clause", [
    (["-q", "long"], 172, "queue long ignored"),
    (["-l", "nodes=1:nosuch"], 190, "nosuch ignored"),
    (["-l", "bogus=1"], 189, "bogus=1 ignored"),
    (["-W", "depend=afterok:77"], 208, "there is no such job"),
    (["-W", "exit_status=3"], 155, "exit_status=3 ignored"),
    (["-u", "somebody-else"], 177, "User_List=somebody-else ignored"),
    (["-W", "group_list=no-such-group"], 199, "group_list=no-such-group ignored"),
])
def test_strict_refuses_what_lenient_notes(live, options, status, clause):
    strict = live.small()
    assert strict.run("qsub", *options, input="true\n", status=status).stdout == ""
    assert strict.jobs() == {} and strict.qsub() == "1"
    lenient = live()
    job = lenient.job(lenient.qsub(*options))
    assert clause in job["comment"] and (job["job_state"], job["queue"]) == ("R", "batch")


def test_listing_a_queue(live):
    system = live()
    system.qsub("-q", "long")
    system.qsub()
    assert list(system.jobs("batch")) == ["0", "1"]
    assert list(system.jobs("long")) == ["0"]
    assert "Unknown queue" in system.run("qstat", "nosuch", status=172).stderr
    assert "Unknown Job Id" in system.run("qstat", "9", status=153).stderr


@pytest.mark.parametrize("option, name, output", [("-t", "sweep-3", "sweep.o0-3"),
                                                  ("-J", "sweep", "sweep.o0.3")])
def test_array_with_a_slot_limit(live, option, name, output):
    system = live.small()
    assert system.qsub(option, "1-5%2", "-N", "sweep", "-l", "walltime=10") == "0[]"
    assert system.states() == "RRHHH"
    member = system.job("0[3]")
    assert (member["Hold_Types"], member["Job_Name"]) == ("l", name)
    assert member["job_array_id"] == "3" and member["Output_Path"].endswith(output)
    summary = parse_jobs(system.run("qstat", "-f").stdout)
    assert list(summary) == ["0[]"] and summary["0[]"]["job_state"] == "R"
    system.advance(1000)
    assert [start(job) for job in system.jobs().values()] == [0, 0, 10, 10, 20]


def test_dependencies(live):
    system = live.small()
    good = system.qsub("-l", "walltime=10")
    bad = system.qsub("-l", "walltime=20,runtime=99")
    array = system.qsub("-t", "1-3%1", "-l", "walltime=10")
    cases = {f"after:{good}": 0, f"afterok:{good}": 10, f"afternotok:{good}": None,
             f"afterok:{bad}": None, f"afternotok:{bad}": 20, f"afterany:{good}:{bad}": 20,
             f"afterok:{array}": 30, f"afterokarray:{array}": 30, "afterok:2[2]": 20}
    children = [system.qsub("-l", "walltime=1", "-W", f"depend={case}") for case in cases]
    waiting = system.job(children[1])
    assert (waiting["job_state"], waiting["Hold_Types"]) == ("H", "s")
    system.drain()
    jobs = [system.job(child) for child in children]
    assert [start(job) if "start_time" in job else None for job in jobs] == list(cases.values())
    assert (jobs[2]["job_state"], jobs[2]["exit_status"]) == ("C", "271")
    assert "aborted" in jobs[2]["comment"]
    assert system.job(system.qsub("-W", f"depend=afterok:{good}"))["job_state"] == "R"


def test_deleting(live):
    system = live.small()
    system.qsub("-l", "nodes=2:ppn=2")
    system.qsub()
    system.qsub("-t", "1-4%1")
    system.run("qdel", "1")
    assert "exit_status" not in system.job("1")
    assert "invalid for state" in system.run("qdel", "1", status=170).stderr
    system.run("qdel", "9", status=153)
    system.run("qdel", "0")
    assert system.job("0")["exit_status"] == "271"
    system.run("qdel", "-t", "1-2", "2[]")
    assert system.states() == "CCCCRH"
    system.run("qdel", "2")
    assert system.states() == "CCCCCC" and "start_time" not in system.job("2[4]")
    system.qsub("-h")
    system.qsub("-W", "depend=afterany:3")
    system.run("qdel", "all")
    assert system.states() == "C" * 8 and "start_time" not in system.job("4")
    system.run("qdel", "-p", "0")
    assert "0" not in system.jobs()


def test_completed_jobs_stay_until_both_clocks_have_moved_on(live):
    system = live.small()
    system.qsub("-l", "walltime=10")
    system.advance("1h")
    system.qsub("-l", "walltime=10")
    system.drain()
    assert system.states() == "CC"
    system.down()
    # As if ten real minutes had passed.
    with closing(sqlite3.connect(system.folder / "server_priv" / "server.db")) as store, store:
        for key, text in list(store.execute("SELECT key, value FROM server WHERE kind = 'job'")):
            row = json.loads(text)
            row["really_done"] -= 600 * 10**6
            store.execute("UPDATE server SET value = ? WHERE kind = 'job' AND key = ?",
                          (json.dumps(row), key))
    system.up()
    assert list(system.jobs()) == ["1"]
    system.advance(300)
    assert system.jobs() == {} and system.qsub() == "2"


@pytest.mark.parametrize("clock", ["real", "manual", "10"])
def test_the_clock_can_be_moved_in_every_mode(live, clock):
    system = live.small(clock=clock)
    before = system.status()["clock"]
    assert before["mode"] == clock and (clock != "manual" or before["time"] % 1 == 0)
    system.qsub("-l", "walltime=100:00:00")
    system.advance("2h")
    assert system.status()["clock"]["time"] >= before["time"] + 7200 and system.states() == "R"
    system.drain()
    assert system.status()["clock"]["time"] >= before["time"] + 360000 and system.states() == "C"


def test_a_running_clock_ends_jobs_unasked(live):
    system = live.small(clock="100000")
    system.qsub("-l", "walltime=1:00:00")
    wait_until(lambda: system.states() == "C")
    assert system.job("0")["resources_used.walltime"] == "01:00:00"
