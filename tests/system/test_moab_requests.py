"""What a job asks of Maui or Moab, and its virtual memory, bear on where and when it runs."""
import json

import pytest

from replaying import NOON, asking, record, replay_log, run_record

pytest_plugins = ["live"]

GRID = """<grid><site name="s"><nodes names="n[1-4] nid0000[7-9]" cores="4" memory="8gb"/>
<nodes name="f" cores="4" memory="8gb" consumables="fpga=2" properties="partition=cards"/></site>
<reservation name="course" hosts="n3" at="2h" until="4h" max-overlap="2h"/>
<limit resource="matlab" amount="3"/></grid>"""


@pytest.fixture
def site(live, tmp_path):
    (tmp_path / "site.xml").write_text(GRID)
    return live("--grid", "site.xml")


def states(system, *requests):
    return "".join(system.job(system.qsub(*request.split()))["job_state"] for request in requests)


@pytest.mark.parametrize("options, nodes, start", [
    ("-l nodes=2,hostlist=n4+n2", {"n2": 1, "n4": 1}, 0),
    ("-l procs=6 -W x=HOSTLIST:n[2,4]^", {"n2": 4, "n4": 2}, 0),
    ("-l procs=4,tpn=2", {"n1": 2, "n2": 2}, 0),
    ("-W 'x=TPN:2;EXCLUDENODES:n1:n2' -l procs=2", {"n3": 2}, 0),
    ("-l mppwidth=5,mppnodes=8-9", {"nid00008": 4, "nid00009": 1}, 0),
    ("-l gres=fpga+2", {"f": 1}, 0), ("-L tasks=2:gres=fpga=1", {"f": 2}, 0),
    ("-l partition=cards", {"f": 1}, 0),
    ("-l advres=course", {"n3": 1}, 7200), ("-W x=FLAGS:ADVRES:course.0.0", {"n3": 1}, 7200)])
def test_where_a_script_lands(run, tmp_path, options, nodes, start):
    (tmp_path / "site.xml").write_text(GRID)
    printed = run("pbsgrid", "place", "--json", "--model", "1", "--grid", "site.xml", "-",
                  input=f"#PBS -l walltime=60 {options}\n").stdout
    placed, = json.loads(printed)["scripts"][0]["placements"]
    assert {node["name"]: node["cores"] for node in placed["nodes"]} == nodes
    assert (placed["start"], placed["notes"]) == (start, [])


@pytest.mark.parametrize("discipline", ["fcfs", "easy", "conservative", "maui"])
def test_a_delayed_job_starts_only_in_its_reservation(live, tmp_path, discipline):
    (tmp_path / "site.xml").write_text("""<grid><site name="s"><nodes names="n[1-2]" cores="1"/>
        </site><reservation name="once" hosts="n1" at="2h" until="4h" queues="batch"/>
        <reservation name="daily" hosts="n2" from="03:00" to="04:00" queues="batch"/></grid>""")
    system = live("--grid", "site.xml", "--discipline", discipline)
    for name in "once", "daily":
        system.qsub("-t", "1-2", "-l", f"advres={name},walltime=3:00:00")
    system.restart()
    system.drain()
    system.run("qsub", "-l", "nodes=2", input=":")
    system.drain()
    hours = {record[2].split(".")[0]: record[0][11:13]
             for record in system.log() if record[1] == "S"}
    assert sorted(hours) == ["0[1]", "1[1]", "1[2]", "2"]
    assert hours["1[1]"] == hours["1[2]"] == "03"
    late = system.job("0[2]")
    assert late["job_state"] == "Q" and "its reservation ended" in late["comment"]


def test_jobs_wait_for_their_hosts_and_generic_resources(site):
    assert states(site, *["-l ncpus=4,hostlist=n2"] * 2, *["-l gres=fpga"] * 3,
                  "-W x=GRES:matlab+2", "-l gres=matlab:2", "-l gres=matlab") == "RQRRQRQR"
    site.restart()
    assert site.job("1")["job_state"] == "Q"
    site.run("qsub", "-l", "nodes=2,hostlist=n1", input=":", status=190)


@pytest.mark.parametrize("limit, asked", [
    ("resources_available.mem = 5gb", "mem=2gb"),
    ("max_run_res.vmem = [u:PBS_GENERIC=5gb]", "select=2:mem=1mb:vmem=1gb"),
    ("max_run_res.nodect = [o:PBS_ALL=5]", "nodes=2"),
    ("max_run_res.mpiprocs = [o:PBS_ALL=9]", "select=2:ncpus=1:mpiprocs=2"),
    ("max_run_res.walltime = [u:PBS_GENERIC=05:00:00]", "walltime=2:00:00")])
def test_a_run_limit_on_any_resource(site, limit, asked):
    name, value = limit.split(" = ")
    assert site.run("qmgr", "-c", f'set queue batch {name} = "{value}"').stderr == ""
    assert states(site, *[f"-l {asked}"] * 3) == "RRQ"


@pytest.mark.parametrize("owner", ["server", "queue batch"])
def test_a_new_limit_counts_the_jobs_that_are_there(site, owner):
    for resource, amount in [("vmem", "1gb"), ("pmem", "1gb"), ("pvmem", "1gb"), ("cput", "60"),
                             ("walltime", "60"), ("mpiprocs", "2")]:
        asked = "-l", f"{'select=1:' * (resource == 'mpiprocs')}{resource}={amount}"
        running, held = site.qsub(*asked), site.qsub("-h", *asked)
        site.qmgr(f'set {owner} max_run_res.{resource} = "[o:PBS_ALL={amount}]"')
        if resource == "vmem":
            site.restart()
        site.run("qrls", held)
        assert site.states()[-2:] == "RQ", resource
        site.run("qdel", running)
        assert site.job(held)["job_state"] == "R"
        site.run("qdel", held)
        site.qmgr(f"unset {owner} max_run_res.{resource}")


def test_a_limit_counts_a_running_jobs_new_walltime(site):
    site.qmgr('set server max_run_res.walltime = "[o:PBS_ALL=100]"')
    assert states(site, "-l walltime=60", "-l walltime=60") == "RQ"
    site.run("qalter", "-l", "walltime=40", "0")
    assert site.states() == "RR"


def test_virtual_memory_fills_a_node_and_is_no_request_for_memory(site):
    site.qmgr("set server resources_max.mem = 1gb")
    assert states(site, *["-l host=n1,vmem=3gb"] * 3) == "RRQ"


@pytest.mark.parametrize("extra", [
    asking("hostlist=a+c"), "x=HOSTLIST:a+c", "x=FLAGS:ADVRES:course"])
def test_a_logs_jobs_keep_to_them(run, tmp_path, extra):
    result = replay_log(run, tmp_path, [
        record(0, "Q", "0"), run_record("other", 900, 910, "b/0-1", extra=asking("mem=1gb")),
        run_record("wide", 900, 910, "a/0"),
        run_record("1", 0, 100, "a/0", extra=extra),
        run_record("2", 100, 200, "a/0", queued=0, extra=extra)])
    assert (result.starts(NOON)["2"], result.summary["unused"]) == (100, {})


def test_jobs_with_little_memory_spare_the_hosts_with_much(run, tmp_path):
    small, large = asking("mem=1gb"), asking("mem=8gb")
    result = replay_log(run, tmp_path, [
        record(0, "Q", "0"),
        *[run_record(host, 0, 100, f"{host}/0", extra=small) for host in "xyz"],
        *[run_record(host, 10, 20, f"{host}/0", extra=large) for host in "ab"]])
    assert result.starts(NOON) == {"x": 0, "y": 0, "z": 0, "a": 10, "b": 10}


def test_import_keeps_the_amounts_that_jobs_use_up(run, tmp_path):
    (tmp_path / "nodes.txt").write_text("".join(
        f"n1[{vnode}]\n     state = free\n     resources_available.ncpus = 4\n"
        "     resources_available.fpga = 2\n     resources_available.mhz = 2400\n"
        "     resources_assigned.fpga = 0\n\n" for vnode in (0, 1)))
    done = run("pbsgrid", "import", "nodes.txt")
    assert 'consumables="fpga=4"' in done.stdout
    assert "mhz" in done.stderr and "fpga" not in done.stderr
