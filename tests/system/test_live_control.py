"""Holding, altering, running and signalling jobs, dependencies, and nodes."""
from contextlib import closing

import pytest
from live import epoch
from test_live_jobs import start
from test_live_wire import STATUS_JOB, Client, encode

pytest_plugins = ["live"]

MODIFY, RUN, SELECT_IDS, QUERY, STAGE_IN, STATUS_NODE = 11, 15, 16, 24, 48, 58
WHOLE = "-l", "nodes=2:ppn=2"


def nodes(system, name=""):
    with closing(Client(system)) as client:
        return {node: dict(values) for node, values in client.ask(STATUS_NODE, name, {})[2].items()}


def test_holds(live):
    system = live.small()
    system.qsub("-h", "-a", "209001011200")
    system.qsub()
    system.run("qhold", "-h", "os", "0", "1")
    system.restart()
    assert system.states() == "HR" and system.job("0")["Hold_Types"] == "sou"
    system.run("qrls", "-h", "uo", "0")
    assert system.states() == "HR"
    system.run("qrls", "-h", "s", "0")
    system.run("qrerun", "1")
    assert system.states() == "WH"
    system.advance(10)
    system.run("qalter", "-a", "200001011200", "0")
    system.run("qalter", "-h", "n", "1")
    assert system.states() == "RR" and system.job("1")["start_count"] == "2"
    assert epoch(system.job("0")["etime"]) - epoch(system.job("0")["ctime"]) == 10


def test_parts_of_an_array(live):
    system = live.small()
    system.qsub("-h", "-t", "1-6%1", "-N", "a")
    system.run("qrls", "-t", "1-4", "0[]")
    assert system.states() == "RHHHHH"
    system.run("qalter", "-t", "1-6%3", "0[]")
    assert system.states() == "RRRHHH"
    system.run("qalter", "-N", "own", "-l", "walltime=5", "0[5]")
    system.run("qdel", "0[1]")
    system.run("qalter", "-m", "n", "-l", "walltime=7", "0[]")
    system.restart()
    assert [(job["job_state"], job["Job_Name"], job["Resource_List.walltime"])
            for job in system.jobs().values()] == [
        ("C", "a-1", "01:00:00"), ("R", "a-2", "00:00:07"), ("R", "a-3", "00:00:07"),
        ("R", "a-4", "00:00:07"), ("H", "own", "00:00:07"), ("H", "a-6", "00:00:07")]
    system.run("qalter", "-l", "nodes=2", "0[]", status=169)
    assert "Resource_List.nodes" not in system.job("0[6]")


def test_altering(live):
    system = live.small()
    system.qsub("-l", "nodes=1:ppn=2,walltime=100,runtime=90")
    system.qsub(*WHOLE)
    system.run("qalter", "-l", "nodes=3", "1", status=190)
    system.run("qalter", "-W", "exit_status=1", "1", status=155)
    system.run("qalter", "-N", "smaller", "-l", "nodes=1", "1")
    job = system.job("1")
    assert (job["job_state"], job["Job_Name"], job["Resource_List.nodect"]) == ("R", "smaller", "1")
    assert job["Output_Path"].endswith("STDIN.o1")
    assert "Resource_List.nodes" in system.run("qalter", "-l", "nodes=2", "0", status=169).stderr
    system.run("qalter", "-l", "walltime=30", "0")
    system.drain()
    job = system.job("0")
    assert (job["exit_status"], job["resources_used.walltime"]) == ("-11", "00:00:30")
    system.run("qalter", "-N", "late", "0", status=170)


def test_ordering(live):
    system = live.small()
    for _ in range(3):
        system.qsub(*WHOLE, "-l", "walltime=10")
    system.run("qorder", "0", "1", status=170)
    system.run("qorder", "1", "2")
    system.restart()
    system.drain()
    assert [(name, start(job)) for name, job in system.jobs().items()] == [
        ("0", 0), ("2", 10), ("1", 20)]


@pytest.mark.parametrize("signal, state, status", [
    ("TERM", "C", "271"), ("KILL", "C", "271"), ("SIGUSR1", "C", "266"), ("2", "C", "258"),
    ("CONT", "R", None), ("0", "R", None), ("SIGSTOP", "S", None), ("suspend", "S", None)])
def test_signals(live, signal, state, status):
    system = live.small()
    system.qsub()
    system.run("qsig", "-s", signal, "0")
    assert (system.job("0")["job_state"], system.job("0").get("exit_status")) == (state, status)


def test_a_suspended_job_keeps_its_nodes_and_its_time(live):
    system = live.small()
    system.qsub(*WHOLE, "-l", "walltime=100")
    system.qsub()
    system.advance(40)
    system.run("qsig", "-s", "BOGUS", "0", status=167)
    system.run("qsig", "-s", "suspend", "0")
    system.run("qsig", "-s", "CONT", "0")
    system.advance(1000)
    system.restart()
    assert system.states() == "SQ" and system.job("0")["resources_used.walltime"] == "00:00:40"
    system.run("qsig", "-s", "resume", "0")
    system.run("qsig", "-s", "STOP", "0")
    system.run("qsig", "-s", "CONT", "0")
    system.drain()
    assert system.job("0")["resources_used.walltime"] == "00:01:40"
    assert start(system.job("1")) == 1100


def test_rerun_message_and_checkpoint(live):
    system = live.small()
    system.qsub("-r", "n")
    system.run("qrerun", "0", status=15040 % 256)
    system.run("qchkpt", "0", status=15031 % 256)
    system.run("qmsg", "hello; there", "0")
    assert system.log("server_logs")[-1][-1].endswith("error file: hello%3B there")
    system.run("qrerun", "-f", "0")
    assert system.job("0")["start_count"] == "2"


def test_an_outside_scheduler(live):
    system = live.small()
    first, second = nodes(system)
    system.qmgr("set server scheduling = false")
    for options in WHOLE, WHOLE, ("-l", "nodes=2"), ("-W", "stagein=a@far:/data/a"):
        system.qsub(*options)
    system.drain()
    assert system.states() == "QQQQ" and "scheduling is off" in system.job("0")["comment"]
    with closing(Client(system)) as client:
        assert client.ask(QUERY, 0, 2, "nodes", "nodes=2:ppn=2")[2] == [2, 2, 0, 0, 0, 0, 0, 0]
        assert client.ask(RUN, "1", "", 0)[0] == 0
        assert client.ask(QUERY, 0, 2, "nodes", "nodes=1")[2] == [0, 0, 2, 2, 0, 0, 0, 0]
        assert [client.ask(RUN, job, where, 0)[0] for job, where in
                (("0", ""), ("1", ""), ("0", "nosuch"))] == [15046, 15018, 15064]
        assert {node["state"] for node in nodes(system).values()} == {"job-exclusive"}
        system.drain()
        # As Maui does it.
        assert client.ask(MODIFY, 2, 2, "2", {"Resource_List.neednodes": f"{second}:ppn=2"})[0] == 0
        assert client.ask(RUN, "2", "", 0)[0] == 0
        restored = {"Resource_List.neednodes": "2", "comment": "Go"}
        assert client.ask(MODIFY, 2, 2, "2", restored)[0] == 0
        assert client.ask(STAGE_IN, "3", "", 0)[0] == 0
        assert client.ask(RUN, "3", f"{first}/0-1", 0)[0] == 0
    assert nodes(system)[second]["jobs"] == "0-1/2.pbsgrid"
    assert system.job("2")["comment"].startswith("Go; ")
    system.restart()
    system.drain()
    assert system.states() == "QCCC" and system.job("3")["exec_host"] == f"{first}/0+{first}/1"
    system.qmgr("set server scheduling = true")
    assert system.states() == "RCCC"


@pytest.mark.parametrize("criteria, numbers", [
    ({"Resource_List.walltime": (7, "1:00:00")}, [1]),
    ({"Resource_List.walltime": (6, "3600")}, [1, 2]),
    ({"Resource_List.mem": (9, "1gb")}, [0]),
    ({"Resource_List.mem": (8, "1024mb")}, [0, 1]),
    ({"Resource_List.mem": (5, "1G")}, [0, 2]),
    ({"Priority": (9, "0")}, [2]),
    ({"Rerunable": "n"}, [1]),
    ({"Hold_Types": "u", "job_state": "QH"}, [2]),
    ({"job_state": (5, "R"), "destination": "batch@pbsgrid"}, [2]),
])
def test_selecting(live, criteria, numbers):
    system = live.small()
    system.qsub("-l", "walltime=59:00,mem=900mb")
    system.qsub("-l", "walltime=100:00:00,mem=1gb", "-r", "n")
    system.qsub("-h", "-p", "-5")
    with closing(Client(system)) as client:
        assert client.ask(SELECT_IDS, criteria)[2] == [f"{number}.pbsgrid" for number in numbers]
        assert client.ask(SELECT_IDS, {"Resource_List.walltime": "soon"})[0] == 15016


def test_before_and_on(live):
    system = live.small()
    system.qsub("-W", "depend=on:2")
    system.qsub("-l", "walltime=10", "-W", "depend=beforeok:0")
    assert [job["depend"] for job in system.jobs().values()] == [
        "afterok:1.pbsgrid,on:1", "beforeok:0.pbsgrid"]
    system.drain()
    system.restart()
    system.run("qsub", "-W", "depend=afterok:0,before:0", input="true\n", status=208)
    system.qsub("-l", "walltime=10", "-W", "depend=beforeany:0")
    system.run("qsub", "-W", "depend=beforeok:0", input="true\n", status=208)
    system.drain()
    assert start(system.job("0")) == 20 and "depend" not in system.job("0")


def test_a_counted_dependency_names_its_array_by_its_id(live):
    system = live()
    system.qmgr("set server job_suffix_alias=hpc")
    system.run("qsub", "-h", "-t", "1-3", input="true\n")
    system.run("qsub", "-W", "depend=afterokarray:0[][2]", input="true\n")
    assert system.job("1")["depend"] == "afterokarray:0[][2].pbsgrid.hpc"


def test_dependencies_on_arrays(live):
    system = live.small()
    system.qmgr("create node wide np=32")
    system.qsub("-h", "-t", "1-4%1", "-l", "walltime=10")
    cases = {"afterstartarray:0[]": 30, "afterstartarray:0[][2]": 10, "afterokarray:0[]": None,
             "afterokarray:0[][2]": 30, "afterokarray:0[][4]": None, "afternotokarray:0[][1]": 20,
             "afternotokarray:0[]": None, "afteranyarray:0[][3]": 30, "afteranyarray:0[]": 40,
             "beforeokarray:0[][1]": 0, "afterany:0[2],beforeokarray:0[][1]": None,
             "afterany:0[2],beforeokarray:0[][2]": 20}
    children = [system.qsub("-l", "walltime=1", "-W", f"depend={case}") for case in cases]
    assert system.job(children[3])["depend"] == "afterokarray:0[][2].pbsgrid"
    system.run("qsub", "-W", "depend=afterokarray:0[][5]", input="true\n", status=208)
    system.run("qalter", "-l", "runtime=99", "0[2]")
    system.run("qrls", "0[]")
    system.advance(15)
    system.restart()
    system.drain()
    jobs = [system.job(child) for child in children]
    assert [start(job) if "start_time" in job else None for job in jobs] == list(cases.values())
    assert set(system.states()) == {"C"}


def test_parents_that_never_ran_or_have_ended(live):
    system = live.small()
    system.qsub("-h")
    for kind in "after", "afterok", "afternotok", "afterany":
        system.qsub("-W", f"depend={kind}:0")
    system.qsub("-W", "depend=afterok:2")
    assert system.job("0")["depend"] == (
        "before:1.pbsgrid,beforeok:2.pbsgrid,beforenotok:3.pbsgrid,beforeany:4.pbsgrid")
    system.run("qdel", "-p", "0")
    system.restart()
    assert system.states() == "CCRRC"
    assert (system.job("5")["substate"], system.job("5")["depend"]) == ("55", "afterok:2.pbsgrid")
    system.drain()
    late = [system.qsub("-W", f"depend={kind}:3") for kind in ("after", "afterok", "afternotok")]
    assert [system.job(job)["job_state"] for job in late] == ["R", "R", "C"]


def test_changing_dependencies(live):
    system = live.small()
    system.qsub("-h")
    system.qsub("-W", "depend=afterok:0")
    system.qsub("-W", "depend=afterok:1")
    for circle in "afterok:2", "after:0":
        system.run("qalter", "-W", f"depend={circle}", "0", status=208)
    system.run("qrls", "-h", "s", "1")
    system.run("qalter", "-W", "depend=after:1", "2")
    system.run("qalter", "-h", "n", "-W", "depend=afterok:2", "0")
    assert system.states() == "HRR"
    system.drain()
    assert start(system.job("0")) == 3600


def test_select_and_place_are_allocated(live):
    system = live.small()
    system.qsub("-l", "select=2:ncpus=1", "-l", "place=scatter")
    system.qsub("-l", "select=1:ncpus=1", "-l", "place=excl")
    assert [node["jobs"] for node in nodes(system).values()] == ["0/0.pbsgrid"] * 2
    system.run("qdel", "0")
    assert [node["state"] for node in nodes(system).values()] == ["job-exclusive", "free"]


def test_an_empty_system_is_built_with_qmgr(live):
    system = live("--empty")
    with closing(Client(system)) as client:
        assert client.ask(STATUS_NODE, "", {})[0] == 15066
    system.run("qsub", input="true\n", status=191)
    system.qmgr("create queue q queue_type=e,enabled=true,started=true",
                "set server default_queue=q,scheduling=true")
    job = system.qsub()
    assert system.states() == "Q"
    system.qmgr("create node b np=2,properties=red", "create node a", "set node a properties+=blue",
                "set node a gpus=1")
    assert system.job(job)["exec_host"] == "b/0"
    for refused in ("create node a", "create node x+y", "delete node b", "set node a np=0",
                    "set node a state=asleep", "set node nosuch np=1", "set node a site=mars"):
        system.qmgr(refused, status=2)
    system.restart()
    assert system.job(system.qsub("-l", "nodes=1:blue:gpus=1"))["exec_host"] == "a/0"
    system.run("qdel", job)
    system.qmgr("delete node b")
    system.down()
    system.up("--empty")
    assert list(nodes(system, ":blue")) == list(nodes(system)) == ["a"]
    assert system.job(job)["exec_host"] == "b/0" and system.states() == "CR"


def test_offline_and_down(live):
    system = live.small()
    first, second = nodes(system)
    system.qsub("-l", f"nodes={first}")
    system.qsub("-l", f"nodes={first}", "-r", "n")
    system.run("pbsnodes", "-o", "-N", "bad disk", first, second)
    system.qsub()
    system.restart()
    assert system.states() == "RRQ"
    assert [(node["state"], node["note"]) for node in nodes(system).values()] == [
        ("offline,job-exclusive", "bad disk"), ("offline", "bad disk")]
    system.qmgr(f"set node {first} state = down")
    system.run("pbsnodes", "-c", "-N", "", second)
    assert system.states() == "QCR" and "note" not in nodes(system)[second]
    system.qmgr(f"set node {first} state = free")
    assert system.states() == "RCR"


def test_jobs_in_routing_queues_can_be_left_out(live):
    system = live.small()
    system.qmgr("create queue r queue_type=route,route_destinations=batch,enabled=true")
    system.qsub("-q", "r")
    system.qsub()
    with closing(Client(system)) as client:
        client.socket.sendall(b"".join(map(encode, (2, 2, STATUS_JOB, "me", "", {}, 1,
                                                    "exec_queue_only"))))
        assert list(client.reply()[2]) == ["1.pbsgrid"]
        assert client.ask(RUN, "0", "", 0)[0] == 15004


def test_the_nodes_file(live):
    system = live("--empty")
    path = system.folder / "server_priv" / "nodes"
    system.qmgr("create node a np=2,properties=red,note=mine", "create node b")
    stale = path.read_text()
    assert stale.splitlines()[1:] == ["a np=2 red", "b np=1"]
    system.qmgr("create node c")
    system.kill()
    path.write_text(stale)
    system.up()
    assert list(nodes(system)) == ["a", "b", "c"]
    system.down()
    path.write_text("a\n\nb np=many\n")
    assert "nodes: line 3: a bad value for np" in system.up(status=1).stderr
    path.write_bytes(b"\xef\xbb\xbf# mine\r\n\r\na np=8 gpus=2 green  blue # fast\r\nd\r\n")
    system.up()
    assert {name: [node.get(key) for key in ("np", "gpus", "properties", "note")]
            for name, node in nodes(system).items()} == {
        "a": ["8", "2", "green,blue", "mine"], "d": ["1", None, None, None]}


def test_the_grids_timeline_and_rules_outlast_a_change_of_nodes(live, tmp_path):
    grid = tmp_path / "faulty.xml"
    grid.write_text("""<grid name="faulty">
      <site name="s"><nodes name="a" cores="1"/><nodes name="b" cores="1"/></site>
      <fail nodes="b" at="100" until="200"/><limit jobs="1"/></grid>""")
    system = live("--grid", grid)
    system.qmgr("delete node a", "create node c np=2")
    system.advance(150)
    system.qmgr("set node b note = broken", "create node d")
    system.restart()
    system.qsub("-t", "1-2")
    assert system.states() == "RQ" and nodes(system)["b"]["state"] == "down"
    system.advance(50)
    assert nodes(system)["b"]["state"] == "free"
