"""Bookings that move up, later starts, a site's choice of nodes, and pushes to an idle site.

Rates are in MiB/s and sizes in MiB, so a size over a rate is seconds."""
import pytest

from live import epoch
from replaying import replay, replay_table

pytest_plugins = ["live"]

HEAD = "id,submit,runtime,walltime,deadline,nodes,inputs\n"


def table(*rows):
    return HEAD + "".join(row + "," * (6 - row.count(",")) + "\n" for row in rows)


def two_sites(nodes="<nodes/>", link='rate="1mb/s"', disk=""):
    return (f'<site name="a">{nodes}</site><site name="store"><storage {disk}/></site>'
            f'<link from="store" to="a" {link}/><file name="f" size="100mb" at="store-disk"/>'
            '<file name="g" size="100mb" at="store-disk"/>')


@pytest.fixture
def starts(run, tmp_path):
    return lambda grid, jobs, options="": replay_table(run, tmp_path, grid, jobs,
                                                       *options.split()).starts()


@pytest.mark.parametrize("model", "1234")
def test_bookings_move_up_one_after_the_other(starts, model):
    jobs = table("j1,0,60,10h,30d", "j2,1,60,10h,30d", "j3,2,60,10h,30d")
    assert starts(two_sites(), jobs, f"--model {model}") == {"j1": 0, "j2": 60, "j3": 120}


def test_they_move_in_queue_order(starts):
    jobs = table("j1,0,60,20h,30d", "j2,1,60,10h,30d", "j3,2,60,10h,20d")
    assert starts(two_sites(), jobs, "--order edf") == {"j1": 0, "j3": 60, "j2": 120}


def test_a_move_delays_no_other_booking(starts):
    """A core is free from 10, but j4 would run into j3, which needs both from 100."""
    jobs = table("j1,0,10,100,1d", "j2,0,100,100,1d", "j3,0,50,50,150,1:ppn=2", "j4,0,95,95,1d")
    assert starts(two_sites('<nodes cores="2"/>'), jobs) == {
        "j1": 0, "j2": 0, "j3": 100, "j4": 150}


@pytest.mark.parametrize("model", "1234")
@pytest.mark.parametrize("link, transfers, start", [
    ('rate="1mb/s"', "eager", 100), ('rate="10mb/s"', "eager", 60),
    ('rate="10mb/s"', "paced", 69.4), ('rate="unlimited"', "paced", 60)])
def test_a_job_moves_only_with_its_data(starts, model, link, transfers, start):
    assert starts(two_sites(link=link), table("j1,0,60,1000,1d", "j2,0,10,10,1d,,f"),
                  f"--model {model} --transfers {transfers}") == {"j1": 0, "j2": start}


@pytest.mark.parametrize("model", "1234")
def test_under_drop_no_input_is_hastened_into_the_way_of_the_next_job(starts, model):
    jobs = table("j1,0,60,1000,1d", "j2,0,10,10,1d,,f", "j3,61,10,10,100,,g")
    started = starts(two_sites(link='rate="10mb/s"'), jobs, f"--model {model} --on-failure drop")
    assert started == pytest.approx({"j1": 0, "j2": 1000, "j3": 61 + 100 / 9.9}, abs=0.01)


@pytest.mark.parametrize("model", "1234")
def test_inputs_keep_their_pace_where_no_job_ends_early(run, tmp_path, model):
    """On loaded links many data requests fail, and their nodes are cancelled."""
    run("pbsgrid", "generate", "--out", "star", "--topology", "star", "--jobs", 200,
        "--data", "size=20gb")
    result = replay(run, tmp_path / "out", "--grid", "star/grid.xml", "star/jobs.csv",
                    "--model", model)
    stretches = [row["transfer"] for row in result.transfers]
    assert len(stretches) == len(set(stretches)) > 200


@pytest.mark.parametrize("model", "1234")
def test_only_as_many_inputs_are_hastened_as_cores_are_free(starts, model):
    """At 100 a tenth of f has been sent, and g takes 0.05mb/s of the link until its own turn."""
    jobs = table("j1,0,100,1000,1d", "j2,0,300,1000,1d,,f", "j3,0,10,10,1d,,g")
    started = starts(two_sites(link='rate="1.05mb/s"'), jobs, f"--model {model}")
    assert started == pytest.approx({"j1": 0, "j2": 190, "j3": 490 + 75.5 / 1.05}, abs=0.01)


@pytest.mark.parametrize("model, start", [("1", 60), ("2", 500)])
def test_data_that_went_to_a_node_keeps_the_job_on_it(starts, model, start):
    jobs = table("j1,0,500,500,1d", "j2,0,60,1000,1d", "j3,0,10,10,1d,,f")
    assert starts(two_sites('<nodes count="2"/>', 'rate="10mb/s"'), jobs,
                  f"--model {model} --transfers eager")["j3"] == start


def test_a_move_takes_its_reading_along(starts):
    """j3 has a core from 10, but j2 reads at the disk's full rate until it ends early, at 50."""
    grid = ('<site name="a"><nodes cores="2"/><storage rate="1mb/s"/></site>'
            '<file name="f" size="100mb" at="a-disk"/>')
    jobs = table("j1,0,10,1000,1d", "j2,0,50,100,1d,,f", "j3,0,100,100,1d,,f")
    assert starts(grid, jobs) == {"j1": 0, "j2": 0, "j3": 50}


def test_a_coallocated_job_moves_up_when_its_second_site_is_free(starts):
    grid = '<site name="a"><nodes/></site><site name="b"><nodes/></site><link from="a" to="b"/>'
    jobs = table("j1,0,60,1000,1d,1:b", "j2,1,10,10,1d,1:a+1:b")
    assert starts(grid, jobs) == {"j1": 0, "j2": 60}


def test_real_jobs_with_distant_deadlines_wait_about_as_under_conservative(run, tmp_path, shared):
    trace = shared("reference/kth-sp2.swf.gz")
    booked = replay(run, tmp_path / "out", trace, "--slack", 100000).summary
    queued = replay(run, tmp_path / "out", trace, "--discipline", "conservative").summary
    assert booked["deadline_satisfaction"] == 1
    assert booked["mean_wait"] <= 1.5 * queued["mean_wait"]


@pytest.mark.parametrize("model", "1234")
@pytest.mark.parametrize("size", ["100mb", "100001kb"])
def test_a_job_with_years_to_spare_goes_as_soon_as_the_link_is_free(starts, model, size):
    """Rounding may leave a few bytes a second of the link, over which g could crawl in time."""
    grid = two_sites('<nodes cores="2"/>', 'rate="1gbit/s"').replace("100mb", size)
    jobs = table("j1,0,1h,1h,3650d,,f", "j2,0.5,1h,1h,3650d,,g")
    started = starts(grid, jobs, f"--model {model}")
    assert started["j2"] == pytest.approx(2 * started["j1"])


@pytest.mark.parametrize("model", "1234")
@pytest.mark.parametrize("walltime, started", [(100, {"j1": 10, "j2": 20}), (80, {"j1": 10})])
def test_drop_bears_with_a_disk_that_is_briefly_full(starts, model, walltime, started):
    grid = two_sites('<nodes cores="2"/>', 'rate="1gb/s"', 'rate="10mb/s"')
    jobs = table("j1,0,100,100,1d,,f", f"j2,1,10,{walltime},1d,,g")
    assert starts(grid, jobs, f"--model {model} --on-failure drop") == started


NODES = ('<nodes name="big" cores="8" gpus="1"/><nodes name="wide" cores="16"/>'
         '<nodes name="half" cores="8"/><nodes name="small" cores="4"/>')


@pytest.mark.parametrize("deadline", ["", "1d"])
@pytest.mark.parametrize("choice, node", [
    ("first-fit", "big"), ("best-fit", "half"), ("worst-fit", "wide"), ("Smallest", "small")])
def test_a_site_chooses_its_nodes(run, tmp_path, choice, node, deadline):
    jobs = table("j1,0,100,100,,half:ppn=6", f"j2,1,10,10,{deadline},1:ppn=2")
    result = replay_table(run, tmp_path, f'<site name="a" node-choice="{choice}">{NODES}</site>',
                          jobs)
    again = replay(run, tmp_path / "again", "--grid", "out/grid.xml", "jobs.csv")
    first = {"big": 0, "wide": 8, "half": 30, "small": 32}[node]
    assert result.jobs["j2"]["allocated_resources"] == f"{first}-{first + 1}"
    assert again.rows == result.rows


@pytest.mark.parametrize("discipline", ["maui", "fcfs", "easy", "conservative"])
@pytest.mark.parametrize("choice, cores", [
    ("first-fit", "0-1"), ("best-fit", "30-31"), ("worst-fit", "8-9"), ("smallest", "32-33")])
def test_a_sites_choice_holds_under_a_policy(run, tmp_path, choice, cores, discipline):
    grid = f'<site name="a" node-choice="{choice}">{NODES}</site><priority queue-time="1"/>'
    jobs = table("j1,0,1000,1000,,half:ppn=6", "j2,200,10,10,,1:ppn=2")
    result = replay_table(run, tmp_path, grid, jobs, "--discipline", discipline)
    assert result.jobs["j2"]["allocated_resources"] == cores


def test_a_choice_of_nodes_never_keeps_a_job_out(starts):
    """Worst fit would give the narrow part the only node that holds the wide one."""
    grid = '<site name="a" node-choice="worst-fit"><nodes/><nodes cores="4" properties="x"/></site>'
    assert starts(grid, table("j1,0,10,10,,1:ppn=1+1:ppn=4:x")) == {"j1": 0}


def test_an_unknown_choice_of_nodes(run, tmp_path):
    (tmp_path / "g.xml").write_text('<grid>\n<site name="a" node-choice="x"><nodes/></site></grid>')
    (tmp_path / "jobs.csv").write_text(table("j1,0,1"))
    error = run("pbsgrid", "replay", "--grid", "g.xml", "jobs.csv", status=1).stderr
    assert "g.xml:2: " in error and "best-fit, worst-fit" in error


THREE = "".join(f'<site name="{name}"><nodes/><storage/></site>' for name in "abc") + (
    '<link from="a" to="b" rate="10mb/s"/><link from="a" to="c" rate="10mb/s"/>'
    '<file name="hot" size="100mb" at="a-disk"/>')


def pushes(result):
    return [(row["route"], row["start"]) for row in result.transfers if row["kind"] == "replica"]


@pytest.mark.parametrize("model, policy", [("1", "push-local"), ("2", "push-central")])
@pytest.mark.parametrize("runtime, pushed", [(1000, [("a c", "300")]), (10, [])])
def test_a_file_that_jobs_queue_for_goes_to_an_idle_site(run, tmp_path, model, policy, runtime,
                                                         pushed):
    jobs = table("busy,0,1d,1d,,1:b", *(f"j{n},{60 * n},{runtime},,,1:a,hot" for n in range(5)))
    assert pushes(replay_table(run, tmp_path, THREE, jobs, "--model", model, "--replication",
                               policy, "--replication-period", 300)) == pushed


@pytest.mark.parametrize("policy", ["push-local", "push-central"])
def test_the_reads_of_all_sites_make_a_file_popular(run, tmp_path, policy):
    jobs = table(*(f"j{name},0,1000,,,1:{name},hot" for name in "abc"))
    assert pushes(replay_table(run, tmp_path, THREE, jobs, "--replication", policy,
                               "--replication-period", 300)) == [("a b", "300"), ("a c", "300")]


def test_a_live_system_moves_up_and_chooses_nodes_after_a_crash(live, tmp_path):
    (tmp_path / "grid.xml").write_text(
        '<grid><site name="a" node-choice="worst-fit"><nodes name="small"/>'
        '<nodes name="big" cores="2"/></site></grid>')
    system = live("--grid", "grid.xml")
    first, second = (
        system.qsub("-l", f"nodes={nodes},walltime=10:00:00,runtime=60,deadline=100:00:00")
        for nodes in ("1", "1:ppn=2"))
    system.advance("30")
    system.restart()
    system.advance("100")
    third = system.qsub("-l", "walltime=10")
    jobs = system.jobs()
    assert jobs[first]["exec_host"] == "big/0"
    assert epoch(jobs[second]["start_time"]) - epoch(jobs[first]["start_time"]) == 60
    assert jobs[third]["exec_host"] == "big/0"
