"""The requests that a real Torque was sent, in their order, and the replies that it gave."""
import csv
import io
import shlex
import socket
from contextlib import closing
from types import SimpleNamespace

from test_live_tcp import TcpClient, needs_root
from test_live_wire import QUEUE2, Client

pytest_plugins = ["live"]

# User ids without accounts go by their numbers, and these are as long as the names.
USERS = {"alice": 54321, "bob": 543, "root": 0}
# docs/reference/differences.md gives the reasons for these three sets.
ABSENT = {"exec_port", "session_id", "net_counter"}
ADDED = {"comment", "site", "stagein_time", "Hold_Types", "qtime"}
OTHER_VALUES = {"exec_host", "pbs_version", "comment"}
VARYING = {"ctime", "mtime", "qtime", "etime", "start_time", "Walltime.Remaining", "status",
           "egroup"}
# Of jobs that the test submits itself, for no request was recorded.
SUBMITTED = {
    "031": {"Job_Name": "later", "Execution_Time": "4102444800"},
    "032": {"Job_Name": "bobs_job", "Resource_List.nodes": "1:ppn=2"},
    "034": {"Job_Name": "a_rather_long_job_name_here", "Resource_List.walltime": "03:00:00"},
    "183": {"Job_Name": "sweep", "job_array_request": "0-5", "Hold_Types": "u"},
}
MADE_UP = {"6.head01", "7.head01", "9.head01"}


def recording(path, users):
    data = path.read_bytes()
    for name, uid in users.items():
        data = data.replace(name.encode(), b"%d" % uid) if uid else data
    return data.replace(b"543s_job", b"bobs_job")


def replies(data, version):
    stream = io.BytesIO(data)
    client = Client(SimpleNamespace(connect=lambda: SimpleNamespace(makefile=lambda _: stream)),
                    version)
    found = []
    while stream.tell() < len(data):
        found.append(client.reply())
    return found


def compare_object(name, ours, theirs, lenient):
    def names(attributes):
        return [key for key, _ in attributes
                if key not in ABSENT | ADDED and not key.startswith("resources_used.")]

    if name in MADE_UP:
        assert all(dict(ours)[key] == value for key, value in theirs
                   if key in ("Job_Name", "job_state", "queue")), name
        return
    assert [key for key in names(ours) if not lenient or key in dict(theirs)] == names(theirs), name
    assert set(dict(theirs)) - ABSENT <= set(dict(ours)) | {"resources_used.energy_used"}, name
    for key, value in theirs:
        if key not in ABSENT | OTHER_VALUES | VARYING and not key.startswith("resources_used."):
            assert (name, key, dict(ours)[key]) == (name, key, value)


def exchange(client, path, users=None, only=None, lenient=False):
    """Sends a whole recorded connection, and holds the replies to the recorded ones."""
    with closing(client):
        client.socket.sendall(recording(path.with_name(path.name + ".request"), users or {}))
        client.socket.shutdown(socket.SHUT_WR)
        ours = replies(client.input.read(), client.version)
    theirs = replies(recording(path.with_name(path.name + ".reply"), users or {}), client.version)
    assert [reply[:2] for reply in ours] == [reply[:2] for reply in theirs], path.name
    for (code, choice, mine), (_, _, recorded) in zip(ours, theirs):
        if choice == 6 and only != "codes":
            assert sorted(mine) == sorted(only or recorded), path.name
            for name in mine:
                compare_object(name, mine[name], recorded[name], lenient)
        elif code == 15002 or client.version == 1 and code:
            assert mine.startswith(recorded), path.name
        elif only != "codes":
            assert mine == (only or recorded), path.name


def table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def as_user(system, name):
    client = TcpClient(system.port, USERS[name])
    assert client.vouch(client, USERS[name] or name) == 0
    return client


def shared_system(live):
    system = live("--empty", "--name", "head01", "--port", "0", "--shared")
    system.port = system.status()["port"]
    return system


@needs_root
def test_the_scenario_of_three_nodes(live, shared):
    torque, system, sent = shared("torque"), shared_system(live), 0
    captures = [row for row in table(torque / "wire/INDEX.tsv")
                if row["channel"] == "tcp/15001" and not row["name"].startswith("trqauthd")]
    # These two replies show defects of Torque's.
    corrected = {"qstat-array-id": ["3[].head01"], "qselect-resource": ["1.head01", "9.head01"]}
    for step in table(torque / "cli/STEPS.tsv"):
        number, words = step["step"], shlex.split(step["command"])
        own = [row for row in captures if row["step"] == number]
        for row in own:
            exchange(as_user(system, row["user"]), torque / "wire" / row["name"], USERS,
                     corrected.get(row["name"]))
            sent += 1
        if number == "183":
            system.qmgr("set server next_job_number = 30")
        if number in SUBMITTED:
            with closing(as_user(system, step["user"])) as client:
                job = client.ask(QUEUE2, "", "route" * (number == "034"), SUBMITTED[number])[2]
                client.send_script(31, job, b"true\n")
        elif number == "156":
            system.qmgr("set server next_job_number = 21")
        elif not own and step["user"] == "root" and words[0] in ("qmgr", "qenable"):
            system.run(*words, status=int(step["exit"]))
    assert sent == len(captures) > 60


@needs_root
def test_the_probes(live, shared):
    wire, system = shared("torque/probes/wire"), shared_system(live)
    system.qmgr("create queue batch queue_type=execution,enabled=true,started=true",
                "set server default_queue=batch,scheduling=true", "create node node01 np=16",
                "create queue q2 queue_type=e,enabled=true,resources_max.walltime=600",
                "create queue rt queue_type=r,route_destinations=q2,enabled=true,started=true")
    numbers = {"qsub-empty-script": 12, "qstat-default-with-port": 93, "api-demo": 99,
               "api-four-step": 105, "qrun-async": 106, "qsub-route-refused": 109}
    submitted = {"qstat-default-with-port": {"Job_Name": "hello.sh", "Hold_Types": "u"},
                 "qrun-async": {"Job_Name": "sleep.sh"}}
    rows = [row for row in table(wire / "INDEX.tsv") if row["channel"] == "tcp/15001"]
    for row in rows:
        name = row["name"]
        if name in numbers:
            system.qmgr(f"set server next_job_number = {numbers[name]}")
        if name == "qrun-async":
            system.qmgr("set server scheduling = false")
        if name in submitted:
            with closing(as_user(system, "alice")) as client:
                client.submit(submitted[name])
        # The real job outlived qdel by its delay; a simulated one has nothing to wait for.
        only = "codes" if name in ("qstat-condensed", "qstat-e") else None
        exchange(as_user(system, row["user"]), wire / name, USERS, only, lenient=True)
    assert len(rows) == 12 and set(system.states()) == {"C"}


def test_version_one(live, shared):
    wire, system = shared("torque/v2.5/wire"), live("--empty", "--name", "head01")
    exchange(Client(system, 1), wire / "v1-qmgr")
    system.qmgr("set server default_queue = batch")
    exchange(Client(system, 1), wire / "v1-qsub")
    for name in "qstat", "qstat-u", "qstat-unknown-id", "qstat-unknown-id.3", "qdel":
        exchange(Client(system, 1), wire / f"v1-{name}", only="codes")
    assert system.states() == "C"
