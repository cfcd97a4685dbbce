"""pbsgrid size."""
import json
import random

import pytest

from replaying import swf_line

SIX = "id,submit,runtime,user\n" + "".join(f"{i},0,100,ann\n" for i in range(6))


def size(run, tmp_path, jobs, nodes, *words, rest=""):
    (tmp_path / "grid.xml").write_text(f'<grid><site name="s">{nodes}</site>{rest}</grid>')
    (tmp_path / "jobs.csv").write_text(jobs)
    words = ("pbsgrid", "size", "jobs.csv", "--grid", "grid.xml", *words)
    answer = json.loads(run(*words, "--json").stdout)
    assert answer["answer"] in " ".join(run(*words).stdout.split())
    return answer


@pytest.mark.parametrize("today", [1, 3, 20])
@pytest.mark.parametrize("target, nodes", [("p90_wait=0", 6), ("p90_wait=100", 3),
                                           ("mean_wait=1h", 1), ("makespan=5m,mean_wait=40", 4)])
def test_the_fewest_nodes_are_found_from_any_start(run, tmp_path, today, target, nodes):
    answer = size(run, tmp_path, SIX, f'<nodes count="{today}"/>', "--target", target)
    assert (answer["nodes"], answer["add_nodes"]) == (nodes, str(nodes - today))


def test_the_answer_is_that_of_trying_every_size(run, tmp_path):
    draw = random.Random(3)
    jobs = "id,submit,runtime,nodes\n" + "".join(
        f"{i},{100 * i},{draw.randint(60, 3000)},{draw.randint(1, 3)}:ppn={draw.choice([2, 4])}\n"
        for i in range(200))
    answer = size(run, tmp_path, jobs, '<nodes count="5" cores="4"/>', "--target", "p90_wait=20m")
    every = json.loads(run("pbsgrid", "compare", "jobs.csv", "--grid", "grid.xml", "--json",
                           "--add-nodes", ",".join(map(str, range(30)))).stdout)["ranking"]
    assert answer["nodes"] == 5 + min(int(row["options"]["add-nodes"]) for row in every
                                      if row["figures"]["p90_wait"]["mean"] <= 1200)


def test_a_target_is_not_met_by_rejecting_jobs(run, tmp_path):
    jobs = "id,submit,runtime,cores\na,0,1,1\nwide,10,1,11\n"
    assert size(run, tmp_path, jobs, "<nodes/>", "--target", "mean_wait=0")["nodes"] == 11


def test_a_job_that_no_size_runs_is_named_in_the_answer(run, tmp_path):
    answer = size(run, tmp_path, "id,submit,runtime,nodes\na,0,1,1\nb,0,1,1:ppn=2\n", "<nodes/>",
                  "--target", "mean_wait=0")
    assert answer["nodes"] == 1 and "do not run there: 1" in answer["answer"]


def test_it_says_when_nodes_cannot(run, tmp_path):
    answer = size(run, tmp_path, SIX, "<nodes/>", "--target", "p90_wait=1m",
                  rest='<limit per="user" jobs="2"/>')
    assert answer["nodes"] is None and "nodes cannot meet the target" in answer["answer"]


def test_one_kind_of_node_is_sized(run, tmp_path):
    jobs = "id,submit,runtime,nodes\n" + "".join(f"{i},0,100,1:gpus=1\n" for i in range(3))
    answer = size(run, tmp_path, jobs, '<nodes count="9"/><nodes gpus="1" properties="gpu"/>',
                  "--target", "p90_wait=0", "--like", "gpu")
    assert (answer["nodes"], answer["cores"], answer["add_nodes"]) == (3, 12, "2@gpu")


def test_a_traces_pool_is_sized(run):
    trace = "; MaxProcs: 8\n" + swf_line(1, 0, 10, 8) + swf_line(2, 0, 10, 5)
    assert json.loads(run("pbsgrid", "size", "-", "--target", "p90_wait=0", "--json",
                          input=trace).stdout)["cores"] == 13


@pytest.mark.parametrize("words, cause", [
    ("", "needs a workload and a target"), ("--target 1h", "MEASURE=VALUE"),
    ("--target luck=1", "p90_wait"), ("--target p90_wait=soon", "soon"),
    ("--target utilization=0.5", "does not get better"),
    ("--target deadline_satisfaction=95", "not a share"),
    ("--target deadline_satisfaction=95%", "no figure"),
    ("--target p90_wait=0 --like far", '"far"'), ("--target p90_wait=0 --add-nodes 1", "--like"),
])
def test_bad_usage(run, words, cause):
    assert cause in run("pbsgrid", "size", "-", *words.split(), input=SIX, status=2).stderr
