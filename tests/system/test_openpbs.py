"""The rules of the OpenPBS dialect, on simulated jobs."""
import getpass
import json
import time
from contextlib import closing

import pytest
from live import parse_jobs
from test_live_tcp import GUEST, TcpClient, needs_root
from test_live_users import MODIFY, PERMISSION

pytest_plugins = ["live"]

GRID = """<grid name="two"><site name="main">
  <nodes names="n1 n2" cores="4" memory="8gb"/></site></grid>"""


@pytest.fixture
def system(live, tmp_path):
    (tmp_path / "two.xml").write_text(GRID)
    (tmp_path / "job.sh").write_text("true\n")
    return live("--dialect", "openpbs", "--name", "pbs", "--grid", tmp_path / "two.xml")


def jobs(system):
    return parse_jobs(system.run("qstat", "-xftw").stdout)


def shown(system, job, *names):
    return [jobs(system)[job].get(name) for name in names]


def test_qstat_T_gives_the_queued_jobs_in_the_order_of_their_starts(live):
    system = live("--dialect", "openpbs", "--clock", "manual", "--nodes", "1x1")
    system.advance(f"{86400 - int(system.status()['clock']['time']) % 86400}s")
    now = system.status()["clock"]["time"]
    for options in "-h", "-l walltime=1:30:00", "-l walltime=48:00:00", "-l ncpus=2", "-N last":
        system.qsub(*options.split())
    rows = system.run("qstat", "-T").stdout.splitlines()[6:]
    assert [(row[0], row[-5:].strip()) for row in rows] == [
        ("1", "--"), ("2", "01:30"), ("4", time.strftime("%a", time.gmtime(now + 2 * 86400))[:2]
                                      + " 01"), ("0", "--"), ("3", "--")]


def test_qsubs_refusals(system):
    for words, status, message in [
        ("-t 1-2", 2, "invalid option -- 't'"), ("-J 3-3", 2, "illegal -J value"),
        ("-N a/b", 2, "illegal -N value"), ("-m x", 2, "illegal -m value"),
        ("-c enabled", 2, "illegal -c value"),
        ("-W depend=afterokarray:1[]", 2, "illegal -W value"),
        ("-J 1-2 -r n", 2, " cannot submit non-rerunable Array Job"),
        ("-v NEVER_SET", 1, "cannot send environment with the job"),
        ("-W x=a", 154, "Undefined attribute "), ("-q none", 170, "Unknown queue"),
        ("-l mem=1.5gb", 166, "Illegal attribute or resource value Resource_List.mem"),
        ("-l select=1:mem=lots", 166, "Illegal attribute or resource value select.mem"),
        ("-l procs=2", 187, "Unknown resource Resource_List.procs"),
        ("-l select=1:ngpus=1", 187, "Unknown resource: ngpus"),
        ("-l nodes=1:fast", 187, "Unknown resource: fast"),
        ("-l select=1:walltime=1", 4, 'Resource invalid in "select" specification: walltime'),
        ("-l select=1,mem=1gb", 5,
         '"-lresource=" cannot be used with "select" or "place", resource is: mem'),
        ("-l select=1,nodes=1", 6, "Cannot be used with select or place: nodes"),
        ("-l place=pack", 7, 'Cannot have "place" without "select"'),
        ("-l nodes=1:gpus=1", 241, "node(s) specification error"),
        ("-J 0-10000", 3, "Array job exceeds server or queue size limit"),
    ]:
        done = system.run("qsub", *words.split(), "job.sh", status=status)
        assert done.stderr.splitlines()[0] == f"qsub: {message}"
    done = system.run("qsub", input="#PBS -N a\n#PBS -d /tmp\ntrue\n", status=1)
    assert done.stderr == "qsub: invalid option -- 'd'\nqsub: directive error: -d /tmp \n"
    assert jobs(system) == {}


def test_every_job_has_a_select_which_follows_its_changes(system):
    names = [f"Resource_List.{name}" for name in ("select", "place", "ncpus", "mem", "nodes")]
    system.qmgr("set queue workq resources_default.mem = 1gb")
    system.qsub("-h", "-l", "nodes=2:ppn=3")
    system.qsub("-h", "-l", "ncpus=2")
    assert shown(system, "0", *names) == [
        "2:ncpus=3:mem=524288KB:mpiprocs=3", "scatter", "6", "1gb", "2:ppn=3"]
    system.restart()
    system.run("qalter", "-l", "ncpus=4", "1")
    assert shown(system, "1", *names) == ["1:mem=1gb:ncpus=4", "pack", "4", "1gb", None]
    system.run("qalter", "-l", "select=2", "1")
    assert shown(system, "1", *names) == ["2", "pack", "2", None, None]
    system.run("qalter", "-l", "ncpus=1", "1", status=5)


def test_a_job_that_fits_passes_one_that_waits_and_each_says_why(system):
    for select in "1:ncpus=3", "2:ncpus=4", "1:ncpus=5", "1:mem=9gb", "1:host=n9", "1:ncpus=4", "2":
        system.qsub("-l", f"select={select}")
    lack = "Insufficient amount of resource:"
    assert [job["comment"].split(" on ")[-1] for job in jobs(system).values()] == [
        "(n1:ncpus=3)", f"Not Running: {lack} ncpus (R: 8 A: 1 T: 8)",
        f"Can Never Run: {lack} ncpus (R: 5 A: 4 T: 4)",
        f"Can Never Run: {lack} mem (R: 9gb A: 8gb T: 8gb)", f"Can Never Run: {lack} host ",
        "(n2:ncpus=4)", f"Not Running: {lack} ncpus (R: 2 A: 1 T: 8)"]
    system.drain()
    assert "".join(job["job_state"] for job in jobs(system).values()) == "FFQQQFF"


def test_what_a_job_shows_of_its_past_outlasts_a_restart(system):
    me = getpass.getuser()
    for select in "2:ncpus=1", "1:ncpus=2", "2:ncpus=4":
        system.qsub("-l", f"select={select}")
    system.run("qdel", "0")
    system.qsub("-l", "select=2")
    system.run("qhold", "2")
    before = jobs(system)
    system.restart()
    assert jobs(system) == before
    assert [job.get("exec_host") for job in before.values()] == ["n1/0+n1/1", "n1/2*2", None,
                                                                 "n1/0+n1/1"]
    assert before["0"]["comment"].endswith(f" and terminated by {me}@pbs")
    assert before["2"]["comment"].startswith(f"Job held by {me} on ")


def test_history(system):
    system.qsub("-l", "walltime=0")
    system.advance("5")
    assert shown(system, "0", "job_state", "substate", "Exit_status") == ["F", "93", "-29"]
    assert system.run("qstat").stdout == system.run("qselect").stdout == ""
    for command in "qstat", "qdel", "qhold", "qrerun":
        assert "Job has finished" in system.run(command, "0", status=35).stderr
    system.qmgr("set server job_history_enable = false")
    system.run("qstat", "0", status=153)
    assert "not configured to maintain job history" in system.run("qstat", "-x").stderr
    system.qmgr("set server job_history_enable = true")
    system.qsub("-W", "depend=afterany:0")
    assert shown(system, "1", "job_state", "Hold_Types", "Exit_status") == ["F", "s", None]
    system.qmgr("delete queue workq")


def test_arrays(system):
    def states():
        return "".join(job["job_state"] for job in jobs(system).values())

    system.qsub("-h", "-J", "1-9:2", "-W", "max_run_subjobs=2")
    assert states() == "HQQQQQ"
    system.run("qrls", "0", status=153)
    system.run("qrls", "0[]")
    system.run("qdel", "0[1]")
    system.run("qalter", "-W", "max_run_subjobs=3", "0[]")
    assert states() == "BXRRRQ" and shown(system, "0[]", "array_indices_remaining") == ["9"]
    assert system.run("qselect", "-T", "-s", "QX").stdout.split() == ["0[1].pbs", "0[9].pbs"]
    system.drain()
    assert states() == "FFFFFF" and shown(system, "0[]", "substate", "Exit_status") == ["93", "1"]
    assert "".join(fields[1] for fields in system.log() if fields[2] == "0[].pbs") == "QSaE"


@needs_root
def test_only_an_operator_raises_a_running_jobs_limit(live):
    system = live("--dialect", "openpbs", "--port", "0", "--shared")
    with closing(TcpClient(system.status()["port"], GUEST)) as owner:
        owner.vouch(owner, GUEST)
        job = owner.submit({"Resource_List.walltime": "100"})
        assert [owner.ask(MODIFY, 2, 2, job, {"Resource_List.walltime": time})[0]
                for time in ("50", "60")] == [0, PERMISSION]
    system.run("qalter", "-l", "walltime=200", "0")
    done = system.run("qalter", "-l", "select=1", "0", status=167)
    assert done.stderr == ("qalter: Cannot modify attribute while job running  "
                           "Resource_List.select 0.pbsgrid\n")


def test_qmgr_and_pbsnodes(system, live):
    done = system.qmgr("set server keep_completed = 5", status=154)
    assert done.stderr.endswith("qmgr: Error (15002) returned from server\n")
    system.qmgr("create queue long queue_type = execution, resources_max.walltime = 2:00:00")
    system.run("pbsnodes", "-o", "-C", "bad disk", "n2")
    system.qsub("-l", "select=1:ncpus=4:mem=2gb")
    assert system.run("pbsnodes", "-l").stdout == "n2                   offline bad disk\n"
    summary = json.loads(system.run("pbsnodes", "-aSj", "-F", "json").stdout)["nodes"]["n1"]
    assert [summary[key] for key in ("State", "mem f/t", "jobs")] == [
        "job-busy", "6gb/8gb", ["0.pbs"]]

    def printed(source):
        return source.qmgr("print server", "print node @default").stdout.replace("job-busy", "free")

    copy = live("--dialect", "openpbs", "--name", "pbs", "--empty")
    assert copy.qmgr(printed(system)).stderr == "" and printed(copy) == printed(system)


def test_a_resource_is_unknown_until_it_is_created(system):
    system.run("qsub", "-l", "fpgas=1", "job.sh", status=187)
    system.qmgr("create resource fpgas type = long, flag = nh",
                "set node n2 resources_available.fpgas = 2")
    system.qsub("-l", "fpgas=2")
    assert shown(system, "1", "exec_vnode") == ["(n2:fpgas=2:ncpus=1)"]
    assert "resources_assigned.fpgas = 2\n" in system.run("pbsnodes", "n2").stdout
    assert "create resource fpgas\n" in system.qmgr("print server").stdout
    assert "resource_type" not in system.run("qstat", "-Bf").stdout


def test_the_commands_know_the_dialect_while_the_system_is_down(system):
    system.down()
    assert system.run("qstat", "--version").stdout == "pbs_version = 23.06.06\n"
    for words, status in (["qstat"], 255), (["qsub", "job.sh"], 162), (["pbsnodes", "-a"], 1):
        assert system.run(*words, status=status).stderr.startswith("Connection refused\n")


def test_a_replay_reads_its_accounting_log(system, tmp_path):
    system.qsub("-A", "a b", "-l", "select=2:ncpus=3:mem=1gb,walltime=100")
    system.qsub("-J", "1-3", "-l", "nodes=1:ppn=4,walltime=50")
    system.drain()
    system.run("pbsgrid", "replay", system.folder / "server_priv" / "accounting", "--out", "result")
    assert len((tmp_path / "result" / "jobs.csv").read_text().splitlines()) == 1 + 4
