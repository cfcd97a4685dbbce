"""Torque's settings that bear on placement, limits and ids, and the report of all others."""
import pytest

pytest_plugins = ["live", "executing"]

GRID = """<grid><site name="one"><nodes names="n[1-2]" cores="4"/>
<nodes name="big" cores="4" properties="fat"/></site></grid>"""


@pytest.fixture
def system(live, tmp_path):
    (tmp_path / "three.xml").write_text(GRID)
    return live("--grid", tmp_path / "three.xml")


def first_hosts(system):
    return [job.get("exec_host", "-").split("/")[0] for job in system.jobs().values()]


@pytest.mark.parametrize("setting, hosts", [
    ("queue batch features_required=fat", "big big"), ("server default_node=1:fat", "big big"),
    ("server node_pack=false", "n1 n2"), ("server node_pack=true", "n1 n1"),
    ("server job_exclusive_on_use=true", "n1 n2"), ("node n1 power_state=Sleep", "n2 n2")])
def test_placement(system, setting, hosts):
    assert system.qmgr(f"set {setting}", "create node extra").stderr == ""
    system.qmgr("delete node extra")
    system.qsub()
    system.restart()
    system.qsub()
    assert first_hosts(system) == hosts.split()


def test_a_job_keeps_the_suffix_that_it_was_given(system):
    printed = []
    for setting in ("display_job_server_suffix=false", "job_suffix_alias=hpc",
                    "display_job_server_suffix=true"):
        system.qmgr(f"set server {setting}")
        printed.append(system.run("qsub", input="true\n").stdout.strip())
    system.restart()
    system.drain()
    assert printed == ["0", "1.hpc", "2.pbsgrid.hpc"] == system.run("qselect").stdout.split()
    assert {record[2] for record in system.log()} == set(printed)
    system.qmgr("set server job_suffix_alias='a b'", status=2)


def test_a_job_waits_for_nodes_that_are_expected(system):
    system.qmgr("set server resources_available.nodect=4,np_default=2")
    for beyond in "nodes=5", "nodes=4:ppn=5":
        system.run("qsub", "-l", beyond, input="true\n", status=190)
    system.qsub("-l", "nodes=4:ppn=2")
    assert system.states() == "Q"
    system.qmgr("create node n4")
    assert system.states() == "R"


def test_limits_and_defaults_for_tasks(system):
    system.qmgr("set queue batch req_information_max.lprocs=3,req_information_min.memory=1gb",
                "set queue batch req_information_default.lprocs=2")
    system.qmgr("set queue batch req_information_max.colour=3", status=2)
    for beyond in "tasks=1:lprocs=4", "tasks=1:memory=1mb", "tasks=1:lprocs=all:place=node":
        system.run("qsub", "-L", beyond, input="true\n", status=190)
    job = system.job(system.qsub("-L", "tasks=2", "-L", "tasks=1:lprocs=3:memory=2gb"))
    assert job["exec_host"].count("/") == 7


def test_route_lifetime(system):
    system.qmgr("set queue batch enabled=false", "create queue r queue_type=route,enabled=true,"
                "started=true,route_destinations=batch,route_lifetime=100")
    system.qsub("-q", "r")
    system.advance("50s")
    system.qsub("-q", "r")
    system.restart()
    for interval, aborted in ("49s", 0), ("1s", 1), ("50s", 2):
        system.advance(interval)
        assert [record[1] for record in system.log()].count("A") == aborted


def test_the_status_of_a_deleted_job(system):
    system.qmgr("set server exit_code_canceled_job=99")
    system.qsub()
    system.qsub("-h")
    system.run("qdel", "all")
    assert [job["exit_status"] for job in system.jobs().values()] == ["99", "99"]


def test_a_reset_node_keeps_its_job(system):
    system.qsub()
    for option in "-o", "-r":
        system.run("pbsnodes", option, "n1")
    assert "state = free" in system.run("pbsnodes", "n1").stdout
    assert system.job("0")["start_count"] == "1" and first_hosts(system) == ["n1"]


def test_what_is_only_kept_is_reported(system):
    said = system.qmgr("set server keep_completed=9,resources_available.ncpus=9",
                       "set server mail_body_fmt=x,resources_available.file=1gb",
                       "set server scheduler_iteration=5", "unset server mail_body_fmt").stderr
    assert said == ("qmgr: mail_body_fmt has no effect: it is only kept; "
                    "resources_available.file has no effect: it is only kept (line 2)\n")
    assert sum("no effect" in line[-1] for line in system.log("server_logs")) >= 2


def test_an_exit_code_that_requeues(cluster):
    cluster.qmgr("set server automatic_requeue_exit_code=42")
    job, _, _ = cluster.finish("test -e again || { touch again; exit 42; }")
    assert (job["exit_status"], job["start_count"]) == ("0", "2")


def test_limits_on_each_process(cluster):
    _, output, _ = cluster.finish('ulimit -t; ulimit -f; nice; echo "$A"', "-S", "/bin/bash",
                                  "-l", "pcput=1:00,file=1mb,nice=19", "-v", r"A=b\ c")
    assert output.splitlines() == ["60", "1024", "19", "b c"]


def test_kept_output_of_a_member(cluster):
    cluster.wait(cluster.qsub("-N", "x", "-k", "oe", "-t", "3"))
    assert sorted(path.name for path in cluster.home.iterdir()) == ["x-3.e0", "x-3.o0"]
