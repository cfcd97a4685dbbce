"""Replays of real logs and traces, against figures that were counted without this program."""
import csv
import gzip
import json
import re

import pytest

from replaying import replay

LOGS = ["mixed-xdmod", "pbspro-ncar-casper-2025", "pbspro-ncar-casper-2026",
        "pbspro-ncar-derecho-2026", "torque-infn-2006", "torque-kuleuven-2016", "torque-unl-2011"]
MORE_LOGS = ["mixed-vpac-2010", "pbspro-purdue-miner-2010", "pbspro-purdue-steele-2010",
             "torque-csg-2012", "torque-travis-2013"]
# The facts count exec_host's slots. One job there has none, and 48 cores in its exec_vnode.
IN_VNODES_ALONE = {"accounting/mixed-xdmod/accounting-logs.log": 48 * 36072}
TRACES = ["KTH-SP2-1996.swf.gz", "LCG-2005-1.swf.gz", "NASA-iPSC-1993-3.1-cln.swf.gz"]
SLOWDOWNS = {"fcfs": 6814.9733, "easy": 92.6877, "conservative": 88.9666}


def facts(shared, prefix, folder="data"):
    lines = shared(f"{folder}/FACTS.tsv").read_text().splitlines()
    rows = csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t")
    found = [row for row in rows if row["file"].startswith(prefix)]
    assert found
    return found


@pytest.mark.parametrize("model, nodes",
                         [(1, False), (2, False), (3, False), (4, False), (1, True)])
@pytest.mark.parametrize("discipline", SLOWDOWNS)
def test_reference_schedule(run, tmp_path, shared, discipline, model, nodes):
    grid = tmp_path / "grid.xml"
    grid.write_text('<grid name="sp2"><site name="kth"><nodes count="25" cores="4"/></site></grid>')
    result = replay(run, tmp_path / "out", shared("reference/kth-sp2.swf.gz"), "--discipline",
                    discipline, "--model", model, *(["--grid", grid] if nodes else []))
    with gzip.open(shared(f"reference/kth-sp2.{discipline}.tsv.gz"), "rt") as file:
        wanted = dict(line.split() for line in file)
    starts = result.column("starting_time")
    assert len(result.rows) == len(wanted) == 28481
    assert [job for job in wanted if starts[job] != wanted[job]][:5] == []
    waits = sorted(int(wait) for wait in result.column("waiting_time").values())
    assert result.summary["mean_bounded_slowdown"] == pytest.approx(SLOWDOWNS[discipline], abs=1e-4)
    assert result.summary["waits"]["simulated"] == {
        "jobs": 28481, "mean": pytest.approx(sum(waits) / 28481), "median": waits[14240],
        "p90": waits[25632], "longest": waits[-1]}


@pytest.mark.parametrize("site", LOGS)
def test_each_file_and_folder_gives_its_facts(run, tmp_path, shared, site):
    for fact in facts(shared, f"accounting/{site}/"):
        path = shared("data/" + fact["file"].rstrip("*"))
        if fact["with_start_and_end"] == "0":
            refusal = run("pbsgrid", "replay", path, status=1).stderr
            assert f"no usable job; skipped records: {fact['jobs_with_E']}," in refusal
            continue
        result = replay(run, tmp_path / "out", path)
        assert result.summary["core_seconds"] == int(fact["core_seconds"]) + IN_VNODES_ALONE.get(
            fact["file"], 0), fact["file"]
        assert result.counts["rejected"] == 0
        assert result.counts["completed"] + result.counts["skipped"] == int(fact["jobs_with_E"])
        assert len(result.rows) == result.counts["submitted"]
        assert 0 <= result.summary["utilization"] <= 1


@pytest.mark.parametrize("site", MORE_LOGS)
def test_further_logs_give_their_facts(run, tmp_path, shared, site):
    result = replay(run, tmp_path / "out", shared(f"more/accounting/{site}"))
    each = facts(shared, f"accounting/{site}/", "more")
    whole = [fact for fact in each if fact["file"].endswith("*")] or each
    assert result.summary["core_seconds"] == sum(int(fact["core_seconds"]) for fact in whole)
    assert result.counts["rejected"] == 0


def last_records(folder):
    """The text of each job's last E record, by id."""
    found = {}
    for path in sorted(folder.iterdir()):
        data = path.read_bytes()
        text = (gzip.decompress(data) if path.suffix == ".gz" else data).decode(errors="replace")
        found.update(re.findall(r";E;([^;]*);(.*)", text))
    return found


@pytest.mark.parametrize("site", LOGS + MORE_LOGS)
def test_recorded_starts_are_kept(run, tmp_path, shared, site):
    logs = shared(f"{'data' if site in LOGS else 'more'}/accounting/{site}")
    result = replay(run, tmp_path / "out", logs, "--discipline", "recorded")
    records = last_records(logs)
    assert result.rows
    assert [job for job, start in result.column("starting_time").items()
            if f" start={start} " not in records[job]][:3] == []
    assert result.summary["utilization"] == result.summary["recorded_utilization"]


def test_gpu_jobs_run_on_gpu_hosts(run, tmp_path, shared):
    logs = shared("data/accounting/torque-kuleuven-2016")
    result = replay(run, tmp_path / "out", logs)
    records = last_records(logs)
    wanted = {job for job in result.jobs if "Resource_List.partition=gpu" in records[job]}
    hosts = {piece.partition("/")[0] for job in wanted
             for piece in re.search(r"exec_host=(\S+)", records[job])[1].split("+")}
    # Every job of this log asks for memory, so shares.csv names the nodes of each.
    on_them = {(row["job_id"], row["node"] in hosts) for row in result.read("shares.csv")
               if row["job_id"] in result.jobs}
    assert len(wanted) >= 202 and len(hosts) < 20
    assert {job for job, there in on_them if there} >= wanted
    assert not {job for job, there in on_them if not there} & wanted


@pytest.mark.parametrize("site, nodes, cores", [("torque-kuleuven-2016", 359, 7699),
                                                ("torque-unl-2011", 924, 3958)])
def test_inferred_cluster_is_reusable(run, tmp_path, shared, site, nodes, cores):
    logs = shared(f"data/accounting/{site}")
    inferred = replay(run, tmp_path / "inferred", logs)
    assert (inferred.summary["grid"]["nodes"], inferred.summary["grid"]["cores"]) == (nodes, cores)
    again = replay(run, tmp_path / "again", "--grid", inferred.folder / "grid.xml",
                   *sorted(logs.iterdir(), reverse=True))
    assert again.files()["jobs.csv"] == inferred.files()["jobs.csv"]


@pytest.mark.parametrize("trace", TRACES)
def test_trace_replays(run, tmp_path, shared, trace):
    fact, = facts(shared, f"swf/{trace}")
    result = replay(run, tmp_path / "out", shared(f"data/swf/{trace}"))
    assert result.counts["completed"] == len(result.rows) == int(fact["jobs"])
    # The facts count the processors that were given; a replay uses those that were asked for.
    with gzip.open(shared(f"data/swf/{trace}"), "rt") as file:
        jobs = [line.split() for line in file if not line.startswith(";")]
    assert result.summary["core_seconds"] == sum(
        int(job[3]) * int(job[7] if int(job[7]) > 0 else job[4]) for job in jobs)


@pytest.mark.parametrize("model", "1234")
def test_real_grid_becomes_a_data_grid_study(run, tmp_path, shared, model):
    study_lcg(run, tmp_path, shared, model, whole=False)


def study_lcg(run, tmp_path, shared, model, whole):
    """All 188,041 jobs, or the first day's."""
    run("pbsgrid", "replay", shared("data/swf/LCG-2005-1.swf.gz"), "--sites-from", "partition",
        "--slack", 3, "--data", "files=5000,size=2gb,per-job=3,popularity=zipf", "--model", model,
        "--out", "out", *([] if whole else ["--to", "1d"]))
    run("pbsgrid", "audit", "out")
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert summary["grid"]["sites"] == 170
    assert summary["jobs"]["submitted"] + summary["jobs"]["outside_window"] == 188041
    assert summary["jobs"]["met_deadline"] == summary["jobs"]["completed"]
    # On the first day every job has 540 s or more, and its inputs need 52 s of an idle link.
    assert (0.85 if whole else 0.995) < summary["deadline_satisfaction"] <= 1
    assert summary["wan_bytes"] > 0
