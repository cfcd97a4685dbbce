"""Advance reservations in a live system: pbs_rsub, pbs_rstat, pbs_ralter and pbs_rdel."""
import calendar
import time
from contextlib import closing

import pytest
from executing import is_alive
from live import epoch, wait_until
from test_live_tcp import GUEST, TcpClient, needs_root
from test_live_wire import QUEUE2

pytest_plugins = ["live", "executing"]

HOUR = 3600


def now(system):
    return int(system.status()["clock"]["time"])


def date(seconds):
    return time.strftime("%Y%m%d%H%M.%S", time.gmtime(seconds))


def reserve(system, start, duration, *options, verdict="CONFIRMED", **more):
    """Gives the name of its queue."""
    words = system.run("pbs_rsub", "-I", "1", "-R", date(start), "-D", duration, *options,
                       **more).stdout.split()
    assert words[1] == verdict
    return words[0].split(".")[0]


def shown(system, name):
    lines = system.run("pbs_rstat", "-f", name).stdout.splitlines()
    return dict(line.split(" = ", 1) for line in lines if " = " in line)


def starts(system, origin):
    return [epoch(job["start_time"]) - origin if "start_time" in job else None
            for job in system.jobs().values()]


def keeping(system):
    system.qmgr("set server keep_completed = 1000000")
    return system, now(system)


@pytest.mark.parametrize("options", [
    (), ("--discipline", "fcfs"), ("--discipline", "conservative"), ("--model", "2"),
    ("--model", "3"), ("--model", "4")])
def test_members_alone_get_the_reserved_cores(live, options):
    system, zero = keeping(live.small(*options))
    queue = reserve(system, zero + HOUR, HOUR, "-l", "select=3:ncpus=1")
    system.qsub("-l", "procs=1,walltime=3:00:00")
    system.qsub("-l", "procs=1,walltime=30:00")
    system.qsub("-l", "procs=2,walltime=1:30:00")
    for cores in 2, 2, 1:
        system.qsub("-q", queue, "-l", f"procs={cores},walltime=20:00")
    assert "its reservation to begin" in system.job("4")["comment"]
    system.advance("65m")
    assert "room in its reservation" in system.job("5")["comment"]
    system.restart()
    system.drain()
    assert starts(system, zero) == [0, 0, 2 * HOUR, HOUR, HOUR + 1200, HOUR]
    assert [line[1] for line in system.log() if line[2].startswith("R")] == list("UYBF")
    assert system.run("pbs_rstat").stdout == ""
    assert queue not in system.run("qstat", "-Q").stdout


def test_maui_leaves_the_reserved_cores_alone(live):
    system, zero = keeping(live.small("--discipline", "maui"))
    reserve(system, zero + HOUR, HOUR, "-l", "select=2:ncpus=2")
    system.qsub("-l", "procs=1,walltime=2:00:00")
    system.drain()
    assert 2 * HOUR <= starts(system, zero)[0] <= 2 * HOUR + 60


def test_a_reservation_needs_room_beside_runs_and_other_reservations(live):
    system, zero = keeping(live.small())
    system.qsub("-l", "nodes=1:ppn=2,walltime=2:00:00")
    reserve(system, zero + HOUR, HOUR, "-l", "select=2:ncpus=2", verdict="DENIED")
    first = reserve(system, zero + 2 * HOUR, HOUR, "-l", "select=2:ncpus=2")
    reserve(system, zero + 3 * HOUR - 1, HOUR, verdict="DENIED")
    reserve(system, zero + 3 * HOUR, HOUR)
    silent = system.run("pbs_rsub", "-R", date(zero + HOUR), "-D", "60", "-l", "select=9")
    assert silent.stdout.split()[1] == "UNCONFIRMED" and "denied" in silent.stderr
    assert shown(system, first)["resv_nodes"] == "(near01:ncpus=2)+(near02:ncpus=2)"
    assert "resv = R4.pbsgrid, R2.pbsgrid" in system.run("pbsnodes", "near01").stdout
    assert "has node near02" in system.qmgr("delete node near02", status=None).stderr
    assert first not in system.qmgr("print server").stdout


def test_the_end_deletes_runs_and_keeps_waiting_jobs_for_the_next_occurrence(live):
    system, zero = keeping(live.small())
    queue = reserve(system, zero + 60, 600, "-r", "FREQ=HOURLY;COUNT=2",
                    env={**system.env, "PBS_TZID": "UTC"})
    for _ in range(5):
        system.qsub("-q", queue, "-l", "walltime=400")
    system.drain()
    assert starts(system, zero) == [60, 460, HOUR + 60, HOUR + 460, None]
    assert system.states() == "CCCCC"
    cut = system.job("2")
    assert (cut["exit_status"], epoch(cut["comp_time"]) - zero) == ("271", 660)
    assert "its reservation ended" in cut["comment"]
    system.restart()
    assert queue not in system.run("qstat", "-Q").stdout
    system.run("qdel", "-c")
    system.restart()
    assert system.jobs() == {}


def test_a_clock_that_drains_does_not_use_up_an_idle_reservation(live):
    system, zero = keeping(live.small())
    queue = reserve(system, zero + 24 * HOUR, HOUR)
    system.qsub("-l", "walltime=60")
    system.qsub("-h")
    system.drain()
    assert now(system) == zero + 60
    assert shown(system, queue)["reserve_state"] == "RESV_CONFIRMED"


def test_memory_is_never_given_twice(live, tmp_path):
    grid = tmp_path / "one.xml"
    grid.write_text('<grid name="g"><site name="s"><nodes count="1" cores="4" memory="8gb"/></site>'
                    "</grid>")
    system, zero = keeping(live("--grid", grid))
    system.qsub("-l", "select=1:ncpus=1:mem=4gb,walltime=1000")
    bare = reserve(system, zero + 100, 2000)
    held = reserve(system, zero + 100, 2000, "-l", "select=1:ncpus=2:mem=3gb")
    system.qsub("-q", bare, "-l", "select=1:ncpus=1:mem=2gb,walltime=100")
    for _ in range(2):
        system.qsub("-q", held, "-l", "select=1:ncpus=1:mem=2gb,walltime=100")
    system.drain()
    assert starts(system, zero) == [0, 1000, 100, 200]


def test_its_length_does_not_depend_on_the_speed_of_its_nodes(live, tmp_path):
    grid = tmp_path / "slow.xml"
    grid.write_text('<grid name="g"><site name="s"><nodes count="1" cores="1" speed="0.5"/></site>'
                    "</grid>")
    system = live("--grid", grid)
    reserve(system, now(system) + 200, 100)
    reserve(system, now(system) + 100, 100)


def test_it_moves_off_a_node_that_fails(live):
    system, zero = keeping(live.small())
    queue = reserve(system, zero + HOUR, HOUR, "-l", "select=1:ncpus=2")
    system.run("pbsnodes", "-o", "near01")
    assert shown(system, queue)["resv_nodes"] == "(near02:ncpus=2)"
    system.run("pbsnodes", "-o", "near02")
    assert " DG " in system.run("pbs_rstat").stdout


def test_another_size(live):
    system, zero = keeping(live("--clock", "manual", "--nodes", "3x2"))
    queue = reserve(system, zero + HOUR, HOUR, "-l", "select=1:ncpus=2", "-l", "place=scatter")

    def resize(select, *options):
        verdict = system.run("pbs_ralter", "-I", "1", "-l", f"select={select}", *options, queue)
        return verdict.stdout.split()[-1], shown(system, queue)["Resource_List.ncpus"]

    assert resize("4:ncpus=1", "-D", "3:00:00") == ("DENIED", "2")
    assert shown(system, queue)["reserve_duration"] == "3600"
    assert resize("3:ncpus=2", "-D", "2:00:00") == ("CONFIRMED", "6")
    for minutes in 10, 60, 60:
        system.qsub("-q", queue, "-l", f"ncpus=2,walltime={minutes}:00")
    system.qsub("-l", "ncpus=2,walltime=5:00:00")
    system.advance("80m")
    assert system.states() == "CRRQ"
    assert resize("1:ncpus=2") == resize("3:ncpus=1") == ("DENIED", "6")
    assert resize("2:ncpus=2") == ("CONFIRMED", "4")
    assert "exceeds" in system.run("qsub", "-q", queue, "-l", "procs=5", input="true",
                                   status=None).stderr
    system.qsub("-q", queue, "-l", "ncpus=2,walltime=10:00")
    system.restart()
    system.drain()
    assert starts(system, zero) == [HOUR, HOUR, HOUR, HOUR + 1200, 2 * HOUR]
    traced = system.run("tracejob", "-q", queue).stdout
    assert traced.startswith(f"\nJob: {queue}.pbsgrid\n") and traced.count("Scheduler@") == 3


def test_altering(live):
    system, zero = keeping(live.small())
    queue = reserve(system, zero + HOUR, HOUR, "-l", "select=4")
    reserve(system, zero + 4 * HOUR, HOUR)

    def alter(*options, **more):
        return system.run("pbs_ralter", "-I", "1", *options, queue, **more).stdout.split()[-1:]

    def span():
        attributes = shown(system, queue)
        return [epoch(attributes[name]) - zero for name in ("reserve_start", "reserve_end")]

    assert alter("-R", date(zero + 600), "-N", "moved") == ["CONFIRMED"]
    assert span() == [600, HOUR + 600] and shown(system, queue)["Reserve_Name"] == "moved"
    system.advance("20m")
    assert alter("-D", "4:00:00") == ["DENIED"] and span() == [600, HOUR + 600]
    assert alter("-E", date(zero + 4 * HOUR)) == ["CONFIRMED"] and span() == [600, 4 * HOUR]
    assert alter("-R", date(zero + HOUR), status=238) == []
    system.qsub("-l", "walltime=60")
    assert alter("-D", "20:00") == ["CONFIRMED"]
    system.drain()
    assert starts(system, zero) == [1800]


@pytest.mark.parametrize("options, status, words", [
    ("-R 2330", 238, "two of"),
    ("-R 200001010000 -D 60", 238, "in the past"),
    ("-R 2330 -D 0", 238, "end after"),
    ("-R noon -D 60", 2, "not a date"),
    ("-R 2330 -D 60 -l file=1gb", 189, "takes select"),
    ("-R 2330 -D 60 -r FREQ=DAILY", 238, "COUNT or UNTIL"),
    ("-R 2330 -D 60 -r FREQ=YEARLY;COUNT=2", 238, "FREQ=YEARLY"),
    ("-R 2330 -D 60 -r FREQ=HOURLY;COUNT=5000", 238, "at most 4096"),
    ("-R 2330 -D 2:00:00 -r FREQ=HOURLY;COUNT=2", 238, "overlap"),
])
def test_refusals(live, options, status, words):
    system = live.small()
    done = system.run("pbs_rsub", *options.split(), env={**system.env, "PBS_TZID": "UTC"},
                      status=status)
    assert words in done.stderr and system.run("pbs_rstat").stdout == ""


def test_a_rule_follows_its_zone_through_a_change_of_the_clocks(live):
    system = live.small()
    year = time.gmtime(now(system)).tm_year + 1
    sunday = max(week[calendar.SUNDAY] for week in calendar.monthcalendar(year, 3))
    system.run("pbs_rsub", "-R", f"{year}03{sunday - 3}0800", "-D", "60", "-r",
               f"freq=weekly; byday=FR,MO; until={year}0430; count=3",
               env={**system.env, "PBS_TZID": "Europe/Stockholm"})
    seen = []
    for _ in range(3):
        start = epoch(shown(system, "S0")["reserve_start"])
        seen.append(time.strftime("%a %H", time.gmtime(start)))
        system.advance(str(start + 60 - now(system)))
    assert seen == ["Fri 07", "Mon 06", "Fri 06"] and system.run("pbs_rstat").stdout == ""


def test_what_its_queue_refuses(live):
    system = live.small()
    queue = reserve(system, now(system) + HOUR, HOUR, "-l", "select=2")
    for request in "walltime=2:00:00", "procs=3", "deadline=10:00:00":
        assert system.run("qsub", "-q", queue, "-l", request, input="true", status=None).returncode
    assert "pbs_rdel" in system.qmgr(f"delete queue {queue}", status=None).stderr
    system.run("pbs_rdel", "R99", status=236)
    system.qmgr("set server resv_enable = false")
    system.run("pbs_rsub", "-R", "2330", "-D", "60", status=159)


@needs_root
def test_other_users_need_to_be_named(live):
    system = live.small("--port", "0", "--shared")
    queue = reserve(system, now(system) + HOUR, HOUR)
    with closing(TcpClient(system.status()["port"], GUEST)) as guest:
        assert guest.vouch(guest, GUEST) == 0
        assert guest.ask(QUEUE2, "", queue, {})[0] == 15007
        system.run("pbs_ralter", "-U", str(GUEST), queue)
        assert guest.ask(QUEUE2, "", queue, {})[0] == 0
    system.qsub("-q", queue)


def test_deleting_ends_real_runs_before_their_cores_are_used_again(cluster):
    queue = reserve(cluster, now(cluster) + 1, HOUR, "-l", "select=2:ncpus=2")
    cluster.advance("2")
    member, pid = cluster.start("trap '' TERM", "-q", queue, "-l", "nodes=2:ppn=2")
    cluster.qmgr("set server kill_delay = 1")
    other = cluster.qsub("-l", "nodes=2:ppn=2", script=f"! kill -0 {pid}")
    cluster.run("pbs_rdel", queue)
    cluster.wait(member, other)
    wait_until(lambda: not is_alive(pid))
    assert cluster.job(other)["exit_status"] == "0"


def test_a_member_is_told_why_it_waits_and_why_it_is_gone(live):
    system, zero = keeping(live.small())
    ending, deleted = (reserve(system, zero + HOUR, HOUR) for _ in range(2))
    held = system.qsub("-q", ending, "-h")
    waiting = system.qsub("-q", deleted)
    assert "room for it" not in system.run("pbsgrid", "explain", waiting).stdout
    system.run("pbs_rdel", deleted)
    system.advance("3h")
    system.restart()
    assert "deleted: its reservation ended before" in system.job(held)["comment"]
    assert "deleted: its reservation was deleted" in system.job(waiting)["comment"]


def test_a_member_fetches_its_input_ahead_and_is_offered_no_other_room(live):
    system, zero = keeping(live())
    queue = reserve(system, zero + HOUR, HOUR)
    job = system.qsub("-q", queue, "-W", "stagein=run1@archive:/physics/run1")
    said = system.run("pbsgrid", "explain", job).stdout
    assert "its inputs are on their way" in said and "room for it" not in said
    system.advance("61m")
    assert starts(system, zero) == [HOUR]


def test_as_openpbs_shows_it(live):
    system = live.small("--dialect", "openpbs")
    queue = reserve(system, now(system) + HOUR, HOUR)
    assert f"resv = {queue}.pbsgrid" in system.run("pbsnodes", "near01").stdout
    assert system.run("qstat", "-Q", queue).stdout.split()[-8] == "no"
    assert queue not in system.qmgr("print server").stdout
