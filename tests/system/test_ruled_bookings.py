"""Run limits and one-user-per-node bind the jobs that are booked ahead too."""
import random

import pytest

from live import epoch
from replaying import replay

pytest_plugins = ["live"]

SITES = ('<site name="a"><nodes count="2" cores="4"/></site>'
         '<site name="b"><nodes count="2" cores="4"/></site><link from="a" to="b" rate="1gb/s"/>')
ONE_JOB = '<limit per="user" jobs="1"/>'


@pytest.fixture
def play(run, tmp_path):
    def play_table(rules, rows, *options):
        (tmp_path / "grid.xml").write_text(f"<grid>{SITES}{rules}</grid>")
        (tmp_path / "jobs.csv").write_text(
            "id,submit,runtime,walltime,user,deadline,nodes\n" + rows)
        return replay(run, tmp_path / "out", "--grid", "grid.xml", "jobs.csv", *options)
    return play_table


def ran(done):
    return {row["job_id"]: float(row["starting_time"]) for row in done.read("jobs.csv")
            if row["starting_time"]}


@pytest.mark.parametrize("model", [1, 2, 3, 4])
def test_a_booking_waits_for_the_limit_and_moves_up(play, model):
    rows = ("first,0,60,100,u,1h,1:a\nsecond,1,100,100,u,1h,1:b\nlate,2,100,100,u,120,1\n"
            "together,3,10,10,u,,1:a+1:b\nother,4,10,10,v,1h,1\n")
    assert ran(play(ONE_JOB, rows, "--model", model)) == {
        "first": 0, "second": 60, "together": 160, "other": 4}


def test_a_queued_job_leaves_a_booking_its_room(play):
    rows = ("full,0,100,100,v,,2:ppn=4:a\nbooked,1,50,50,u,1h,1:a\n"
            "long,2,200,200,u,,1:b\nshort,3,20,20,u,,1:b\n")
    assert ran(play(ONE_JOB, rows)) == {"full": 0, "booked": 100, "long": 150, "short": 3}


def test_a_job_that_is_wider_than_the_limit_is_told_so(play):
    (row,) = play('<limit cores="2"/>', "wide,0,10,10,u,100,1:ppn=4\n").read("jobs.csv")
    assert row["final_state"] == "REJECTED" and "limit of 2 running cores" in row["reason"]


def test_booked_jobs_share_a_node_only_with_their_user(play):
    rows = "".join(f"{name},{i},100,100,{name[0]},1h,1:a\n"
                   for i, name in enumerate(["u1", "v1", "u2", "w1"]))
    assert ran(play("<one-user-per-node/>", rows)) == {"u1": 0, "v1": 1, "u2": 2, "w1": 101}


@pytest.mark.parametrize("seed, options", enumerate([
    "--model 1", "--model 2 --discipline conservative", "--model 3 --control-latency 5",
    "--model 4 --discipline greedy --control-latency 5", "--discipline maui --on-failure drop",
    "--discipline conservative --period 20"]))
def test_no_mix_of_jobs_breaks_the_rules(play, seed, options):
    draw = random.Random(seed)
    rows = "".join(
        f"{i},{i * 9},{draw.randint(1, 60)},{draw.randint(60, 90)},{draw.choice('uvw')},"
        f"{draw.choice(['', 150, 2000])},{draw.choice(['1', '1', '1:ppn=3', '2', '1:a+1:b'])}\n"
        for i in range(200))
    done = play('<limit per="user" jobs="2"/><limit cores="9"/><one-user-per-node/>', rows,
                *options.split())
    runs = [(float(row["starting_time"]), float(row["finish_time"]), row["user"],
             [core for part in row["allocated_resources"].split()
              for core in range(int(part.split("-")[0]), int(part.split("-")[-1]) + 1)])
            for row in done.read("jobs.csv") if row["starting_time"]]
    assert len(runs) > 120
    for time, _, user, _ in runs:
        now = [(other, cores) for start, end, other, cores in runs if start <= time < end]
        tenants = {(core // 4, other) for other, cores in now for core in cores}
        assert [other for other, _ in now].count(user) <= 2
        assert sum(len(cores) for _, cores in now) <= 9
        assert len(tenants) == len({node for node, _ in tenants})


def test_a_deadline_is_no_way_round_a_live_limit(live):
    system = live()
    system.run("qmgr", "-c", "set server max_user_run=1")
    for _ in range(3):
        system.qsub("-l", "walltime=60,deadline=1:00:00")
        system.restart()
    system.advance(170)
    assert [epoch(job["start_time"]) - epoch(job["ctime"]) for job in system.jobs().values()] == [
        0, 60, 120]
