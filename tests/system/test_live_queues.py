"""Queues, their limits, routing, and what qmgr sets."""
from contextlib import closing

import pytest
from live import epoch
from test_live_wire import STATUS_QUEUE, STATUS_SERVER, Client

pytest_plugins = ["live"]

MANAGER = 9
OPEN = "queue_type=execution,enabled=true,started=true"
ROUTE = "queue_type=route,enabled=true,started=true"


def submit(system, *options):
    """The exit status."""
    return system.run("qsub", *options, input="true\n", status=None).returncode


def queues(system):
    return [job["queue"] for job in system.jobs().values()]


def test_defaults(live):
    system = live.small()
    system.qmgr(f"create queue q {OPEN},resources_default.nodes=2,resources_default.mem=1G",
                "set server resources_default.mem=2gb,resources_default.walltime=90")
    for options in (), ("-l", "select=3,mem=5mb"):
        system.qsub("-q", "q", *options)
    assert [{name[14:]: value for name, value in job.items() if name.startswith("Resource_List")}
            for job in system.jobs().values()] == [
        {"nodes": "2", "neednodes": "2", "nodect": "2", "mem": "1gb", "walltime": "00:01:30"},
        {"select": "3", "nodect": "3", "mem": "5mb", "walltime": "00:01:30", "ncpus": "3",
         "place": "free"}]


@pytest.mark.parametrize("setting, within, beyond, code", [
    ("queue batch resources_max.walltime=60", "-l walltime=1:00", "-l walltime=61", 15038),
    ("queue batch resources_min.mem=1gb", "-l mem=1024mb", "-l select=2:mem=500mb", 15038),
    ("queue batch resources_max.nodect=1", "-l procs=2", "-l nodes=2", 15038),
    ("queue batch resources_max.ncpus=2", "-l nodes=2", "-l select=3", 15038),
    ("server resources_max.procct=2", "-l procs=2", "-l nodes=2:ppn=2", 15038),
    ("queue batch max_queuable=2", "-t 1-2", "-h", 15048),
    ("queue batch max_user_queuable=2", "-h", "-t 1-2", 15076),
    ("server max_user_queuable=1", "-h", "-h", 15076),
    ("server max_job_array_size=2", "-t 8-9", "-t 1-3", 15083),
    ("server max_slot_limit=2", "-t 1-9%2", "-t 1-9%3", 15083),
    ("queue batch disallowed_types=job_array", "-h", "-t 1", 15089),
    ("queue batch disallowed_types=nonrerunable", "-r y", "-r n", 15081),
    ("server extra_resc=tokens", "-l tokens=1", "-l coins=1", 15037),
])
def test_admission(live, setting, within, beyond, code):
    system = live.small()
    system.qmgr(f"set {setting}")
    assert [submit(system, *words.split()) for words in (within, beyond)] == [0, code % 256]


@pytest.mark.parametrize("setting, states", [
    ("queue batch max_running = 2", "RRQR"), ("queue batch max_running = 0", "RRRR"),
    ("queue batch max_user_run = 1", "RQQR"), ("queue batch started = false", "QQQR"),
    ("server max_group_run = 2", "RRQQ"), ("server resources_available.ncpus = 1", "RQQQ"),
    ('queue batch max_run = "[u:PBS_GENERIC=1]"', "RQQR"),
    ('server max_run_res.ncpus = "[o:PBS_ALL=3]"', "RRRQ"),
])
def test_run_limits(live, setting, states):
    system = live.small()
    system.qmgr(f"create queue other {OPEN}", f"set {setting}")
    system.restart()
    system.qsub("-t", "1-3")
    system.qsub("-q", "other")
    assert system.states() == states
    system.qmgr(f"unset {setting.split(' = ')[0]}", "set queue batch started = true")
    assert system.states() == "RRRR"


def test_queue_priority_counts_in_the_order_of_priority(live):
    system = live.small("--order", "priority")
    system.qmgr(f"create queue urgent {OPEN},priority=1")
    for options in (), ("-p", "1023"), ("-q", "urgent", "-p", "-1024"):
        system.qsub("-l", "nodes=2:ppn=2", *options)
    system.run("qdel", "0")
    assert system.states() == "CQR"


def test_routing(live):
    system = live.small()
    system.qmgr(f"create queue short {OPEN},resources_max.walltime=60,max_queuable=1",
                "set queue short from_route_only=true,resources_default.walltime=10",
                f"create queue long {OPEN},resources_min.walltime=61,resources_max.walltime=600",
                f'create queue in {ROUTE},route_destinations="short,long"')
    assert submit(system, "-q", "in", "-l", "walltime=601") == 15041 % 256
    assert submit(system, "-q", "short") == 15024 % 256
    for walltime in 10, 100, 20, 601, 30:
        system.qsub("-q", "in", "-l", f"walltime={walltime}")
    system.restart()
    assert (queues(system), system.states()) == (["short", "long", "in", "in", "in"], "RRQQQ")
    assert system.job("2")["Variable_List"].startswith("PBS_O_QUEUE=in,")
    system.drain()
    jobs = list(system.jobs().values())
    assert queues(system) == ["short", "long", "short", "short"]
    assert [epoch(job["qtime"]) - epoch(job["ctime"]) for job in jobs] == [0, 0, 10, 30]
    assert "rejected by all possible destinations" in system.run("tracejob", "5").stdout


def test_an_array_trickles_through_a_route(live):
    system = live.small()
    system.qmgr("set queue batch max_user_queuable = 2",
                f"create queue in {ROUTE},route_destinations=batch")
    system.qsub("-q", "in", "-t", "1-5")
    assert queues(system) == ["batch"] * 2 + ["in"] * 3
    system.advance("1h")
    system.restart()
    assert system.states() == "CCRRQ"


def test_routes_that_go_round_end(live):
    system = live.small()
    system.qmgr(f"create queue a {ROUTE},route_destinations=b",
                f"create queue b {ROUTE},route_destinations=a")
    assert submit(system, "-q", "a") == 15026 % 256
    system.qmgr("set queue a max_queuable=1,started=false", "set queue b max_queuable=1")
    system.qsub("-q", "a")
    system.run("qstart", "a")
    assert (system.states(), system.log()[-1][1]) == ("", "A")


def test_moving(live):
    system = live.small()
    system.qmgr(f"create queue short {OPEN},resources_max.walltime=60,resources_default.mem=1gb")
    system.run("qstop", "batch")
    system.qsub()
    system.advance(5)
    system.run("qmove", "nosuch", "0", status=172)
    system.run("qmove", "short", "0", status=190)
    system.run("qalter", "-l", "walltime=60", "0")
    system.run("qmove", "short", "0")
    job = system.job("0")
    assert (job["queue"], job["job_state"], job["Resource_List.mem"]) == ("short", "R", "1gb")
    assert epoch(job["qtime"]) == epoch(job["etime"]) == epoch(job["ctime"]) + 5
    system.run("qalter", "-l", "walltime=61", "0", status=190)
    system.run("qmove", "batch", "0", status=170)


def test_keep_completed_of_a_queue_beats_the_servers(live):
    system = live.small()
    system.qmgr(f"create queue kept {OPEN},keep_completed=3000", "set server keep_completed=0")
    system.qsub("-q", "kept", "-l", "walltime=1")
    system.qsub("-l", "walltime=2")
    system.qsub("-W", "depend=afterok:1")
    system.advance(2)
    system.restart()
    assert list(system.jobs()) == ["0", "2"] and system.states() == "CR"


@pytest.mark.parametrize("command, kind, name, attributes, code", [
    (2, 0, "", {"bogus": "1"}, 15002), (2, 0, "", {"total_jobs": "1"}, 15003),
    (2, 0, "", {"scheduling": "false", "keep_completed": "abc"}, 15016),
    (2, 0, "", {"next_job_number": "0"}, 15016), (2, 0, "", {"max_run": "4"}, 15016),
    (2, 1, "batch", {"resources_max.waltime": "1"}, 15037),
    (2, 1, "batch", {"resources_max.mem": "lots"}, 15016),
    (2, 1, "batch", {"route_destinations": "x"}, 15028),
    (2, 1, "batch", {"queue_type": "other"}, 15016), (2, 1, "nosuch", {}, 15020),
    (0, 1, "batch", {}, 15027), (1, 1, "batch", {}, 15029), (0, 1, "a" * 16, {}, 15030),
    (0, 1, "q", {"enabled": "true"}, 15032), (0, 1, "a;b", {}, 15004), (2, 2, "0", {}, 15004),
    (0, 1, "q", {"queue_type": "r", "enabled": "true"}, 15032), (0, 3, "n", {"bogus": "1"}, 15065),
])
def test_a_refused_statement_changes_nothing(live, command, kind, name, attributes, code):
    with closing(Client(live.small())) as client:
        client.submit({})
        before = client.ask(STATUS_SERVER, "", {}), client.ask(STATUS_QUEUE, "", {})
        assert client.ask(MANAGER, command, kind, name, attributes)[0] == code
        assert (client.ask(STATUS_SERVER, "", {}), client.ask(STATUS_QUEUE, "", {})) == before


def test_adding_and_taking_away(live):
    system = live.small()
    system.qmgr(*(f"set queue batch {change}" for change in (
        'acl_users = "a,b"', "acl_users += c", "acl_users += a", "acl_users -= b", "priority = 5",
        "priority -= 7", "resources_max.walltime = 60", "resources_max.walltime += 1:00",
        "resources_max.mem = 1gb")), "unset queue batch resources_max.mem")
    with closing(Client(system)) as client:
        wanted = {"acl_users": "", "Priority": "", "resources_max": ""}
        assert client.ask(STATUS_QUEUE, "batch", wanted)[2]["batch"] == [
            ("acl_users", "a,c"), ("Priority", "-2"), ("resources_max.walltime", "00:02:00")]


def statements(text):
    return {line for line in text.splitlines() if line and not line.startswith("#")}


def test_a_print_out_makes_a_copy(live):
    system, copy = live.small(), live("--empty")
    system.qmgr(f"create queue in {ROUTE},route_destinations=batch", "set server managers=a@*")
    system.qsub()
    printed = system.qmgr("print server").stdout + system.qmgr("print node @default").stdout
    copy.qmgr(printed.replace("site = near", "site = local"))
    assert copy.qmgr("print server").stdout == system.qmgr("print server").stdout
    assert copy.job(copy.qsub("-q", "in", "-l", "nodes=2:ppn=2"))["job_state"] == "R"


@pytest.mark.parametrize("site, dump, queue", [("prague-fzu", "pbsnodes-x.xml", "gridtest"),
                                               ("pbspro14-small", "pbsnodes-a.txt", "workq")])
def test_real_sites(live, run, shared, tmp_path, site, dump, queue):
    folder, grid = shared(f"data/topology/{site}"), tmp_path / "site.xml"
    grid.write_text(run("pbsgrid", "import", folder / dump).stdout)
    system, saved = live("--grid", grid), (folder / "qmgr-print-server.txt").read_text()
    said = system.qmgr(saved).stderr.splitlines()
    assert said and all(" has no effect: " in line for line in said)
    system.restart()
    assert statements(saved) <= statements(system.qmgr("print server").stdout)
    system.qmgr("set server scheduling = true")
    assert system.job(system.qsub("-q", queue))["job_state"] == "R"
