"""A site's own resources: matched, counted on nodes and by the server, under every driver."""
import csv
import json
import random
import re

import pytest

pytest_plugins = ["live"]

GRID = """<grid><site name="s"><nodes names="n1" cores="8"/>
<nodes names="f[1-2]" cores="8" {}/></site>{}</grid>"""
COUNTING = GRID.format('consumables="fpga=2 ssd=1tb"', '<limit resource="matlab" amount="3"/>')


@pytest.fixture
def site(live, tmp_path):
    (tmp_path / "site.xml").write_text(GRID.format("", ""))
    return live("--grid", "site.xml")


def host(system, *options):
    """Where such a job starts, or None if it waits."""
    return system.job(system.qsub(*options)).get("exec_host", "").split("/")[0] or None


def refusal(system, request):
    return system.run("qsub", "-l", request, input=":", status=None).returncode


def test_values_are_matched_by_type(site):
    site.qmgr(*[f"create resource {name} type={kind},flag=h" for name, kind in [
        ("model", "string"), ("apps", "string_array"), ("old", "boolean"), ("ghz", "float")]],
        "set node n1 resources_available.old = true, resources_available.ghz = 2.4",
        "set node f1 resources_available.model = T4, resources_available.apps = 'a,b'",
        "set node f2 resources_available.model = L4, resources_available.ghz = 3.1")
    site.restart()
    for request, where in {"select=1:model=L4": "f2", "select=1:apps=b": "f1", "old=False": "f1",
                           "select=1:old=True": "n1", "select=1:ghz=2.5": "f2", "ghz=2": "n1",
                           "nodes=1:model=T4": "f1"}.items():
        assert host(site, "-l", request) == where, request
    assert [refusal(site, f"select=1:{field}") for field in ("model=V100", "ghz=4", "old=maybe")
            ] == [190, 190, 168]


def test_consumables_are_counted_on_nodes(site):
    site.qmgr("set node f1 resources_available.fpga = 2", "create resource fpga type=long,flag=nh",
              "set node f2 resources_available.fpga = 1")
    assert [host(site, "-l", f"select={count}:fpga=1") for count in (1, 2)] == ["f1"] * 2
    job = site.job("1")
    assert (job["exec_vnode"], job["Resource_List.fpga"]) == (
        "(f1:fpga=1:ncpus=1)+(f2:fpga=1:ncpus=1)", "2")
    site.restart()
    assert host(site, "-l", "fpga=1") is None
    assert "resources_assigned.fpga = 2" in site.run("pbsnodes", "f1").stdout
    assert site.run("qrun", "-H", "f2", "2", status=None).returncode != 0
    for change in "set node f1 resources_available.fpga = 1", "delete resource fpga":
        assert "a job is using" in site.qmgr(change, status=None).stderr
    site.run("qdel", "0")
    assert site.states() == "CRR"
    assert refusal(site, "select=3:fpga=1,place=pack") == refusal(site, "select=4:fpga=1") == 190


def test_exec_vnode_adds_up_to_what_each_node_has(site):
    site.qmgr("create resource fpga type=long,flag=nh",
              "set node n1,f1,f2 resources_available.fpga = 3")
    dice, rounds = random.Random(2), 0
    for _ in range(25):
        site.qsub("-l", "walltime=60,select=" + "+".join(
            f"{dice.randint(1, 2)}:ncpus={dice.randint(1, 3)}:fpga={each}" for each in (0, 2, 1)))
    while running := [job for job in site.jobs().values() if job["job_state"] == "R"]:
        text = "+".join(job["exec_vnode"] for job in running)
        chunks = re.findall(r"(\w+):ncpus=\d:fpga=(\d)", text)
        assert len(chunks) == sum(int(job["Resource_List.nodect"]) for job in running)
        for node in "n1", "f1", "f2":
            assert sum(int(each) for where, each in chunks if where == node) <= 3
        site.advance("60")
        rounds += 1
    assert rounds > 10


def test_licences_are_counted_by_the_server_and_for_each_user(site):
    site.qmgr("create resource lic type=long,flag=q", "set server resources_available.lic = 3")
    assert [host(site, "-l", f"lic={count}") for count in (2, 2, 1)] == ["n1", None, "n1"]
    site.restart()
    assert "the limit on lic" in site.job("1")["comment"]
    assert "resources_assigned.lic = 3" in site.qmgr("list server").stdout
    site.qmgr("set server max_run_res.lic = [u:PBS_GENERIC=2]")
    site.run("qdel", "0")
    assert site.states() == "CQR"
    site.run("qdel", "2")
    assert site.states() == "CRC" and refusal(site, "select=1:lic=1") == 168


def test_declarations_are_checked_and_printed(site, live):
    site.qmgr("create resource ssd", "set resource ssd type = size", "set resource ssd flag = nh",
              "set queue batch resources_max.ssd = 1gb",
              "set node n1 resources_available.ssd = 1tb")
    assert refusal(site, "select=2:ssd=600mb") == 190
    for bad in ["create resource ssd", "create resource x type=colour", "delete resource x",
                "create resource x type=string,flag=nh", "create resource x type=long,flag=n",
                "set node n1 resources_available.ssd = much", "set node n1 sharing = maybe"]:
        assert site.qmgr(bad, status=None).returncode != 0, bad
    copy = live("--empty")
    copy.qmgr(site.qmgr("print server").stdout)
    assert copy.qmgr("list resource").stdout == "Resource ssd\n    type = size\n    flag = nh\n\n"


def test_default_chunks_and_nodes_of_a_queue(site):
    site.qmgr(*[f"create queue {name} queue_type=e,enabled=true,started=true" for name in "ab"],
              "set queue a default_chunk.Qlist = big", "set server default_chunk.ncpus = 2",
              "set node f2 resources_available.Qlist = 'big,other'", "set node n1 queue = b")
    assert [host(site, *words.split()) for words in ("-q a -l select=1", "-q a", "-q b", "-N n")
            ] == ["f2", "f2", "n1", "f1"]
    job = site.job("0")
    assert (job["Resource_List.select"], job["Resource_List.ncpus"]) == ("1", "2")


@pytest.mark.parametrize("sharing, place, states", [
    ("force_exclhost", "shared", "RRRQ"), ("default_excl", "free", "RRRQ"),
    ("default_excl", "shared", "RRRR"), ("ignore_excl", "excl", "RRRR")])
def test_a_node_s_sharing(site, sharing, place, states):
    site.qmgr(f"set node n1,f1,f2 sharing = {sharing}")
    for _ in states:
        site.qsub("-l", f"place={place}")
    site.restart()
    assert site.states() == states


@pytest.mark.parametrize("discipline", ["fcfs", "easy", "conservative"])
def test_every_driver_counts_a_grid_s_consumables(live, run, tmp_path, discipline):
    def replayed(workload):
        run("pbsgrid", "replay", workload, *options, "--out", f"out-{len(str(workload))}")
        with (tmp_path / f"out-{len(str(workload))}" / "jobs.csv").open() as rows:
            waited = {int(row["job_id"].split(".")[0]): float(row["waiting_time"])
                      for row in csv.DictReader(rows)}
        return [waited[job] for job in sorted(waited)]

    (tmp_path / "site.xml").write_text(COUNTING)
    options = ["--grid", "site.xml", "--discipline", discipline]
    dice = random.Random(1)
    jobs = [(dice.randint(1, 2), dice.randint(1, 2), 60 * dice.randint(1, 9)) for _ in range(12)]
    system = live(*options)
    for count, each, length in jobs:
        system.qsub("-l", f"nodes={count}:fpga={each},walltime={length}")
    system.drain()
    (tmp_path / "jobs.csv").write_text("id,submit,runtime,walltime,nodes\n" + "".join(
        f"{i},0,{length},{length},{count}:fpga={each}\n"
        for i, (count, each, length) in enumerate(jobs)))
    waits = replayed("jobs.csv")
    ends = {int(row[2].split(".")[0]): dict(word.split("=", 1) for word in row[3].split())
            for row in system.log() if row[1] == "E"}
    assert [int(ends[i]["start"]) - int(ends[i]["qtime"]) for i in range(12)] == waits
    assert replayed(system.folder / "server_priv" / "accounting") == waits
    for now in waits:
        assert sum(count * each for (count, each, length), start in zip(jobs, waits)
                   if start <= now < start + length) <= 4


@pytest.mark.parametrize("request_", ["select=2:ssd=600gb", "matlab=2"])
def test_place_waits_for_what_is_used_up(run, tmp_path, request_):
    (tmp_path / "site.xml").write_text(COUNTING)
    (tmp_path / "job.pbs").write_text(f"#PBS -l {request_},walltime=100\ntrue\n")
    answer = run("pbsgrid", "place", "--grid", "site.xml", "--json",
                 "--behind", "job.pbs", "job.pbs")
    placement = json.loads(answer.stdout)["scripts"][0]["placements"][0]
    assert (placement["start"], placement["notes"]) == (100, [])


@pytest.mark.parametrize("nodes, rule, cause", [
    ('consumables="fpga"', "", "with its amount"), ('consumables="mem=1gb"', "", "own resource"),
    ('consumables="fpga=x"', "", "fpga"), ("", '<limit resource="lic"/>', "together"),
    ('consumables="fpga=2"', "", "more fpga on one node")])
def test_what_a_grid_cannot_count_is_refused(run, tmp_path, nodes, rule, cause):
    (tmp_path / "site.xml").write_text(GRID.format(nodes, rule))
    done = run("pbsgrid", "place", "--grid", "site.xml", "-", input="#PBS -l fpga=3", status=1)
    assert cause in done.stdout + done.stderr
