"""--sites-from, --load, --slack and --data, which make a data grid study of a log."""
import collections
import csv
import xml.etree.ElementTree as ElementTree

import pytest

from conftest import ROOT
from replaying import NOON, replay, run_record, swf_line

GIB = 1 << 30


def grid_line(job, submit, runtime, size, partition, wait=-1):
    return (f"{job} {submit} {wait} {runtime} {size} -1 -1 -1 {2 * runtime} -1 1 7 1 -1 "
            f"{job % 2} {partition} -1 -1\n")


# Job 3 starts as job 1 ends, so the peak of east is 2 + 3.
TRACE = ("; MaxProcs: 64\n; Partition: 1 east.example\n"
         + grid_line(1, 0, 1000, 2, 1) + grid_line(2, 100, 2000, 3, 1)
         + grid_line(3, 200, 1000, 2, 1, wait=800) + grid_line(4, 400, 1000, 4, 2)
         + grid_line(5, 800, 1000, 1, -1))
TWO_SITES = """<grid {}><site name="a"><nodes cores="8"/><storage capacity="{}"/></site>
<site name="b"><nodes cores="8"/><storage capacity="20gb"/></site>
<link from="a" to="b" rate="1gb/s"/><file name="own" size="1gb" at="b-disk"/></grid>"""


@pytest.fixture
def study(run, tmp_path):
    def replay_text(workload, options="", grid=None, name="out"):
        (tmp_path / "workload").write_text(workload)
        if grid:
            (tmp_path / "grid.xml").write_text(grid)
            options += " --grid grid.xml"
        return replay(run, tmp_path / name, "workload", *options.split())
    return replay_text


def elements(result, tag):
    return list(ElementTree.parse(result.folder / "grid.xml").iter(tag))


def cores_by_site(result):
    return {site.get("name"): sum(int(nodes.get("count", 1)) * int(nodes.get("cores"))
                                  for nodes in site.iter("nodes"))
            for site in elements(result, "site")}


def places(result):
    return collections.Counter(file.get("at") for file in elements(result, "file"))


def times(result, column, origin=0):
    return {job: float(time) - origin for job, time in result.column(column).items() if time}


def test_a_partition_is_a_site_of_its_peak_use(study):
    result = study(TRACE, "--sites-from partition --placement origin")
    assert cores_by_site(result) == {"east.example": 5, "partition-2": 4, "other": 1}
    assert result.column("site") == {"1": "east.example", "2": "east.example", "3": "east.example",
                                     "4": "partition-2", "5": "other"}
    assert "partition" in result.summary["inferred"]["origins"]
    assert result.summary["synthetic"] == {}
    assert cores_by_site(study(TRACE)) == {"cluster": 64}
    assert cores_by_site(study(TRACE, "--sites-from queue")) == {"queue-1": 3, "queue-0": 7}


def test_partitions_that_the_grid_lacks_take_its_sites_in_turn(study):
    result = study(TRACE, "--sites-from partition --placement origin", TWO_SITES.format("", "1tb"))
    assert result.column("site") == {"1": "a", "2": "a", "3": "a", "4": "b", "5": "a"}
    assert "invented: the 3 that the grid has no site for" in result.printed


def test_each_server_is_a_site_unless_they_share_hosts(study):
    log = run_record("1.east", 0, 100, "e1/0-3")
    apart = study(log + run_record("1.west", 10, 100, "w1/0-1"), "--model 4")
    assert cores_by_site(apart) == {"east": 4, "west": 2}
    assert apart.column("site") == {"1.east": "east", "1.west": "west"}
    renamed = study(log + run_record("2.east.example", 100, 200, "e1/0"))
    assert cores_by_site(renamed) == {"cluster": 4}


def test_a_host_of_two_queues_is_in_both_sites(study):
    log = (run_record("1.s", 0, 100, "n1/0-1")
           + run_record("2.s", 50, 100, "n1/2-3+n2/0", queued=0, extra="queue=long"))
    result = study(log, "--sites-from queue --discipline recorded")
    assert cores_by_site(result) == {"batch": 4, "long": 5}
    assert result.column("site") == {"1.s": "batch", "2.s": "long"}
    assert result.starts(NOON) == {"1.s": 0, "2.s": 50}
    assert "invented: 4 of the cores" in result.printed


def test_a_rows_own_origin_comes_before_its_queue(study):
    result = study("id,submit,runtime,queue,origin\n1,0,5,q1,\n2,0,5,q1,home\n",
                   "--sites-from queue --placement origin")
    assert result.column("site") == {"1": "q1", "2": "home"}


def test_load_divides_gaps_and_keeps_the_jobs_and_the_grid(study):
    options = "--sites-from partition --from 100 --to 800 --load "
    result = study(TRACE, options + "4")
    assert times(result, "submission_time") == {"2": 100, "3": 125, "4": 175}
    assert result.jobs["3"]["recorded_wait"] == "800"
    assert "divided by 4" in result.summary["synthetic"]["arrivals"]
    slower = study(TRACE, options + "0.5")
    assert times(slower, "submission_time") == {"2": 100, "3": 300, "4": 700}
    assert cores_by_site(slower) == cores_by_site(result)


def test_load_keeps_a_rows_time_to_its_deadline(study):
    result = study("id,submit,runtime,deadline\n1,10,5,50\n2,110,5,50\n", "--load 2")
    assert times(result, "deadline") == {"1": 60, "2": 110}


def test_slack_gives_deadlines_by_walltime(study):
    result = study(swf_line(1, 0, 50, 1, walltime=100) + swf_line(2, 10, 60, 1), "--slack 1.5")
    assert times(result, "deadline") == {"1": 150, "2": 100}
    assert result.starts() == {"1": 0} and result.summary["deadline_satisfaction"] == 0.5
    assert "Synthetic each job must end within 1.5 times" in result.printed


def test_jobs_running_as_the_window_begins_stay_as_recorded(study):
    log = (run_record("1.s", -500, 0, "n1/0") + run_record("2.s", -100, 900, "n1/1")
           + run_record("3.s", 400, 1000, "n1/0"))
    result = study(log, "--slack 2 --load 2 --data files=1,size=1mb")
    assert result.starts(NOON)["2.s"] == -100
    assert times(result, "deadline", NOON) == {"3.s": 200 + 1200}
    assert {row["job_id"] for row in result.transfers} == {"3.s"}
    assert result.summary["window"]["end"] == NOON + 500
    assert result.summary["recorded_utilization"] is None


def test_one_site_fetches_from_an_archive_over_the_stated_link(study):
    one_job = swf_line(1, 0, 100, 1)
    result = study(one_job, "--data size=125000000,per-job=2")
    assert result.starts()["1"] == pytest.approx(2.02)
    assert places(result) == {"archive-disk": 500}
    assert "invented: each site's link (rate 1gbit/s" in result.summary["inferred"]["grid"]
    assert "reads 2 of 500 files" in result.summary["synthetic"]["inputs"]
    result = study(one_job, "--data size=1gb,per-job=1,link=1mb/s,latency=0,storage=5gb")
    assert result.starts() == {"1": 1024}
    assert elements(result, "storage")[0].get("capacity") == "5gb"


def test_files_are_spread_over_a_grids_storage_as_far_as_they_fit(study):
    roomy = study(TRACE, "--data files=10,size=1gb", TWO_SITES.format("", "1tb"))
    assert places(roomy) == {"a-disk": 5, "b-disk": 5 + 1}
    tight = study(TRACE, "--data files=10,size=1gb,link=1mb/s", TWO_SITES.format("", "2gb"))
    assert places(tight) == {"a-disk": 2, "b-disk": 8 + 1}
    assert "links and storage are the grid file's" in tight.printed
    root = study(TRACE, "--data files=10,masters=root", TWO_SITES.format("", "1tb"))
    assert places(root) == {"a-disk": 10, "b-disk": 1}


def test_a_row_keeps_its_own_inputs(study):
    result = study("id,submit,runtime,inputs\n1,0,5,own\n",
                   "--data files=2,size=1gb,per-job=2 --placement origin",
                   TWO_SITES.format("", "1tb"))
    assert "own" in {row["file"] for row in result.transfers}
    assert result.summary["wan_bytes"] == 2 * GIB


def test_the_option_wins_over_the_grids_attribute(study):
    grid = TWO_SITES.format('slack="2" load="2" data="files=4"', "1tb")
    result = study(TRACE, "--slack 5", grid)
    assert times(result, "deadline")["2"] == 50 + 5 * 4000
    assert sum(places(result).values()) == 4 + 1


def test_the_seed_decides_the_inputs_and_the_window_does_not(study):
    def inputs(options):
        transfers = study(TRACE, f"--data popularity=uniform {options}").transfers
        return {row["file"] for row in transfers if row["job_id"] == "5"}

    assert len(inputs("")) == 3
    assert inputs("") == inputs("--from 500 --load 2") != inputs("--seed 2")


@pytest.mark.parametrize("options", [
    "--data files=20", "--sites-from partition --data files=20 --slack 3 --load 2 --seed 5",
    "--sites-from queue --data files=20,masters=spread,storage=4gb --replication pull",
    "--sites-from partition --data files=20,masters=root --model 4 --from 100"])
def test_the_results_grid_repeats_the_run(study, options):
    first = study(TRACE, options, name="first")
    again = study(TRACE, "--grid first/grid.xml")
    assert first.transfers and (again.rows, again.transfers) == (first.rows, first.transfers)
    assert again.summary["synthetic"].keys() == first.summary["synthetic"].keys()


def test_other_data_replaces_the_files_of_an_earlier_result(study):
    study(TRACE, "--data files=20", name="first")
    result = study(TRACE, "--grid first/grid.xml --data files=5,size=1gb")
    assert [file.get("size") for file in elements(result, "file")] == ["1gb"] * 5


def test_data_cannot_take_away_a_file_that_a_row_reads(run):
    run("pbsgrid", "generate", "--out", ".", "--jobs", "20")
    assert "a row reads /synthetic/f" in run("pbsgrid", "replay", "jobs.csv", "--grid", "grid.xml",
                                             "--data", "files=3", status=2).stderr


@pytest.mark.parametrize("options, message", [
    ("--data files=0", "--data: files: "),
    ("--data 500", "is not KEY=VALUE"),
    ("--data colour=red", "not one of files, size, size-sigma"),
    ("--data size=1gb,size=2gb", "size is given twice"),
    ("--data popularity=normal", "zipf, uniform, geometric"),
    ("--data popularity=uniform,skew=2", "has no skew"),
    ("--data link=0mb/s", "link: "),
    ("--data files=1000000,size=1pb", "may come to at most"),
    ("--data files=30,size=1gb --grid grid.xml", "room for only 21 of the 30 files"),
    ("--slack 0", "--slack: "),
    ("--load fast", "--load: "),
    ("--load 2 --discipline recorded", "needs the recorded arrivals"),
    ("--sites-from host", "server, partition, queue"),
    ("--sites-from server", "no job of this workload names a server"),
])
def test_bad_options_are_named(run, tmp_path, options, message):
    (tmp_path / "grid.xml").write_text(TWO_SITES.format("", "2gb"))
    assert message in run("pbsgrid", "replay", "-", *options.split(), input=TRACE, status=2).stderr


def test_a_bad_attribute_is_named_with_its_line(run, tmp_path):
    (tmp_path / "grid.xml").write_text(TWO_SITES.format('data="files=x"', "2gb"))
    assert "grid.xml:1: data: files: " in run("pbsgrid", "replay", "-", "--grid", "grid.xml",
                                              input=TRACE, status=1).stderr


def test_the_first_hour_of_a_real_grid(run, tmp_path, shared):
    result = replay(run, tmp_path / "out", shared("data/swf/LCG-2005-1.swf.gz"), "--to", "1h",
                    "--sites-from", "partition", "--slack", "3", "--placement", "origin",
                    "--data", "files=5000,size=2gb,per-job=3,popularity=zipf")
    assert result.summary["grid"]["sites"] == 170
    assert result.jobs["2"]["site"] == "lancs.ac.uk"
    assert result.counts["with_deadline"] == result.counts["submitted"] == 551


@pytest.mark.parametrize("size", ["2gb", "20gb"])
def test_documented_deadline_satisfaction(run, tmp_path, size):
    run("pbsgrid", "generate", "--out", "star", "--topology", "star", "--jobs", 4000, "--load", 1,
        "--data", f"size={size}")
    run("pbsgrid", "compare", "--grid", "star/grid.xml", "star/jobs.csv", "--model", "1,2,3,4",
        "--on-failure", "drop,retry", "--load", "0.7", "--out", "out")
    with open(tmp_path / "out" / "compare.csv") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: (row["on-failure"], row["model"]))
    figures = " | ".join(f"{float(row['deadline_satisfaction']):.3f}" for row in rows)
    assert f"| {size} | 0.7 | {figures} |" in (ROOT / "docs/reference/models.md").read_text()
