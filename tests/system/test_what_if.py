"""The one-command what-ifs: --add-nodes, --max-walltime, --estimates and --shake."""
import collections
import xml.etree.ElementTree as ET

import pytest

from replaying import NOON, replay, replay_log, replay_table, run_record, swf_line

MIXED = ('<site name="s"><nodes name="n" count="6" cores="8" memory="32gb"/>'
         '<nodes name="g" count="2" cores="4" gpus="1" properties="gpu"/></site>')
ONE_CORE = '<site name="s"><nodes/></site>'
ONE_JOB = "id,submit,runtime\na,0,10\n"


def nodes_of(result):
    """How many nodes the result's grid has of each cores, memory and GPUs."""
    kinds = collections.Counter()
    for nodes in ET.parse(result.folder / "grid.xml").iter("nodes"):
        kinds[int(nodes.get("cores")), nodes.get("memory"), nodes.get("gpus")] += int(
            nodes.get("count", 1))
    return kinds


PLAIN, GPU = (8, "32gb", None), (4, None, "1")


@pytest.mark.parametrize("spec, kinds", [
    ("0", {PLAIN: 6, GPU: 2}), ("1", {PLAIN: 7, GPU: 2}), ("+4", {PLAIN: 9, GPU: 3}),
    ("50%", {PLAIN: 9, GPU: 3}), ("1%", {PLAIN: 7, GPU: 2}), ("-4", {PLAIN: 3, GPU: 1}),
    ("-50%", {PLAIN: 3, GPU: 1}), ("3@gpu", {PLAIN: 6, GPU: 5}), ("-2@gpu", {PLAIN: 6}),
    ("-1x4", {PLAIN: 6, GPU: 1}), ("2x16", {PLAIN: 6, GPU: 2, (16, "64gb", None): 2}),
    ("2:ppn=2:mem=1tb:gpus=4", {PLAIN: 6, GPU: 2, (2, "1tb", "4"): 2}),
])
def test_nodes_come_and_go_in_the_clusters_own_mix(run, tmp_path, spec, kinds):
    assert nodes_of(replay_table(run, tmp_path, MIXED, ONE_JOB, "--add-nodes", spec)) == kinds


def test_added_nodes_run_jobs_and_the_results_grid_repeats_the_run(run, tmp_path):
    jobs = "id,submit,runtime\na,0,10\nb,0,10\nc,0,10\n"
    first = replay_table(run, tmp_path, ONE_CORE, jobs, "--add-nodes", "1")
    assert first.starts() == {"a": 0, "b": 0, "c": 10}
    assert "What if 1 node with 1 core in all is added" in first.printed
    again = replay(run, tmp_path / "again", "jobs.csv", "--grid", "out/grid.xml")
    assert again.starts() == first.starts()


def test_a_host_that_a_job_names_is_removed_last(run, tmp_path):
    result = replay_table(run, tmp_path, '<site name="s"><nodes names="a b"/></site>',
                          "id,submit,runtime,nodes\nj,0,10,b\n", "--add-nodes=-1")
    assert result.starts() == {"j": 0}


@pytest.mark.parametrize("header, spec, cores", [
    ("", "2", 102), ("", "20%", 120), ("", "-10", 90), ("", "2x16", 132),
    ("; MaxNodes: 25\n", "2", 108)])
def test_a_traces_pool_grows_by_the_nodes_that_it_stands_for(run, tmp_path, header, spec, cores):
    (tmp_path / "t.swf").write_text(f"; MaxProcs: 100\n{header}" + swf_line(1, 0, 10, 1))
    assert replay(run, tmp_path / "out", "t.swf", "--add-nodes", spec).summary["grid"][
        "cores"] == cores


def test_a_log_gets_nodes_like_its_own_and_no_caution_for_the_change(run, tmp_path):
    result = replay_log(run, tmp_path, [run_record("0.s", 0, 0, "n/0"),
                                        run_record("1.s", 0, 100, "n/0"),
                                        run_record("2.s", 100, 200, "n/0", queued=0)],
                        "--add-nodes", "100%")
    assert result.starts(NOON) == {"0.s": 0, "1.s": 0, "2.s": 0}
    assert result.summary["caution"] is None


WALLTIMES = "id,submit,runtime,walltime\na,0,10,100\nb,0,60,70\nc,0,30,20\n"


@pytest.mark.parametrize("words, walltimes, runs", [
    ("--max-walltime 50", [50, 50, 20], [10, 50, 20]),
    ("--estimates exact", [10, 60, 20], [10, 60, 20]),
    ("--estimates 2.5", [25, 150, 20], [10, 60, 20]),
    ("--estimates 2 --max-walltime 1m", [20, 60, 20], [10, 60, 20]),
    ("--estimates given --max-walltime none", [100, 70, 20], [10, 60, 20]),
])
def test_walltimes_are_capped_or_estimated(run, tmp_path, words, walltimes, runs):
    result = replay_table(run, tmp_path, ONE_CORE, WALLTIMES, *words.split())
    assert [float(row["requested_time"]) for row in result.rows] == walltimes
    assert [float(row["execution_time"]) for row in result.rows] == runs


def test_a_shake_moves_submissions_by_the_seed_within_its_reach(run, tmp_path):
    jobs = "id,submit,runtime\n" + "".join(f"{i},{20 * i},15\n" for i in range(200))

    def shifts(seed):
        result = replay_table(run, tmp_path, ONE_CORE, jobs, "--shake", "1m", "--seed", seed)
        return [float(result.jobs[str(i)]["submission_time"]) - 20 * i for i in range(200)]

    first = shifts(1)
    assert -60 <= min(first) < -50 and 50 < max(first) <= 60 and first[0] >= 0
    assert shifts(1) == first != shifts(2)


@pytest.mark.parametrize("words, cause", [
    ("--add-nodes many", "write it as 4, -2"), ("--add-nodes 2x", "write it as"),
    ("--add-nodes 2:disk=1", "not one of ppn="), ("--add-nodes 1@far", '"far"'),
    ("--add-nodes -1", "leaves no node"), ("--add-nodes -5", "only 1 to remove"),
    ("--max-walltime 0", "above 0"), ("--estimates 0.5", "at least 1"),
    ("--shake soon", "--shake"), ("--shake 1m --discipline recorded", "recorded arrivals"),
])
def test_bad_usage(run, words, cause):
    assert cause in run("pbsgrid", "replay", "-", *words.split(), input=ONE_JOB, status=2).stderr
