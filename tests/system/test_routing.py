"""Routing and moving jobs between servers: "certify --server" and "partner"."""
import os
import resource
import signal
import uuid
from contextlib import closing, suppress
from pathlib import Path

import pytest
from live import System, parse_jobs, wait_until
from namespaces import require
from test_live_tcp import GUEST, ME
from test_live_tls import certify, gate_of, tls_client, tls_context
from test_live_wire import QUEUE2, SHUTDOWN, STATUS_JOB, Client, stored_scripts

pytest_plugins = ["live", "executing"]

CONTROL, HOLD = 7000, 7
ROUTE = "queue_type=route,enabled=true,started=true"
OPEN = "queue_type=execution,enabled=true,started=true"


def start(system, name, *options):
    system.up("--clock", "manual", "--name", name, "--tls", "127.0.0.1:0", *options)
    system.name, system.address = name, system.status()["tls"]
    return system


def trust(sender, receiver):
    """Lets the first hand jobs to the second."""
    sender.run("pbsgrid", "partner", receiver.address, certify(receiver, "--server", sender.name))


def route(system, *destinations, queue="out"):
    system.qmgr(f"create queue {queue} {ROUTE},route_destinations={destinations[0]}",
                *(f"set queue {queue} route_destinations += {more}" for more in destinations[1:]))


def stop(system):
    system.down()
    wait_until(lambda: not gate_of(system))


def dialler_of(system):
    """The process that carries the system's line to its partner, or None."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if b"pbs_tls\0dial\0" in (process / "cmdline").read_bytes() and \
                    (process / "cwd").samefile(system.folder):
                return int(process.name)
    return None


def shown(system, job):
    return parse_jobs(system.run("qstat", "-f", job).stdout).popitem()[1]


def ids(system):
    return system.run("qselect").stdout.split()


def records(system, job):
    return "".join(kind for _, kind, name, _ in system.log() if name == job)


def await_job(system, job, key, text):
    wait_until(lambda: text in shown(system, job).get(key, ""))
    return shown(system, job)


@pytest.fixture
def pair(live):
    """a has one core, and routes from its queue "out" to b's "batch"."""
    a = start(live.stopped(), "a", "--nodes", "1x1")
    b = start(live.stopped(), "b.example.org", "--nodes", "2x4")
    trust(a, b)
    route(a, "batch@b")
    return a, b


def test_a_job_keeps_its_id_and_is_followed(pair):
    a, b = pair
    b.qsub("-h", "-N", "native")
    a.qsub("-q", "out", "-N", "guest", "-l", "nodes=2:ppn=4,walltime=10:00", "-v", "X=1")
    a.qsub("-W", "depend=afterok:0")
    a.run("pbsgrid", "wait", "--state", "R", "0")
    assert ids(b) == ["0.b.example.org", "0.a"]
    assert shown(b, "0")["Job_Name"] == "native" and b.run("qstat", "1", status=153)
    b.advance("4m")
    here, there = shown(a, "0"), shown(b, "0.a")
    assert here.pop("comment") == there.pop("comment") + "; handed to server b.example.org"
    for key in "hashname", "queue_rank", "depend", "ctime", "Resource_List.neednodes":
        here.pop(key, None), there.pop(key, None)
    assert here == there
    assert (here["job_state"], here["queue"], here["server"]) == ("R", "batch", "b.example.org")
    assert here["resources_used.walltime"] == "00:04:00" and here["euser"] == ME
    assert here["Variable_List"].startswith("PBS_O_QUEUE=out,")
    assert here["Output_Path"].endswith(".o0")
    assert a.run("qselect", "-s", "R").stdout == "0.a\n"
    assert "not here: handed to server b" in a.run("pbsgrid", "explain", "0").stdout
    assert "jobs of this system are at" in a.run("pbsgrid", "partner", "--remove", b.name,
                                                 status=1).stderr

    b.drain()
    assert a.states() == "CR" and shown(a, "0")["exit_status"] == "0"
    a.run("pbsgrid", "wait", "--exit-status", "0")
    assert "complete, with exit status 0" in a.run("pbsgrid", "explain", "0").stdout
    assert (records(a, "0.a"), records(b, "0.a")) == ("Q", "QSE")

    b.run("qdel", "-c")
    b.restart()
    assert "nonexistent" in b.run("qdel", "0.a", status=None).stderr
    assert ids(b) == ["0.b.example.org"] and b.states() == "H"
    b.run("pbsgrid", "wait", "--exit-status", "0.a")
    a.run("pbsgrid", "partner", "--remove", b.name)
    assert a.run("pbsgrid", "partner").stdout == ""


def test_qmove_and_commands_reach_the_job(pair):
    a, b = pair
    script = bytes(range(256)) * 4000 + b"end"
    with closing(Client(a)) as client:
        client.submit({"Hold_Types": "u"}, script)
    a.qsub("-h", "-t", "1-4%2")
    a.qsub("-W", "depend=afterok:0")
    b.qmgr(f"create queue small {OPEN},resources_max.walltime=1:00")
    for destination, job, code, words in (
            ("none@b", "0", 15020, "none@b.example.org: Unknown queue"),
            ("small@b", "0", 15038, "small@b.example.org: "),
            ("batch@c", "0", 15020, "Unknown queue"),
            ("batch@b", "1[2]", 15018, "an array leaves as a whole"),
            ("batch@b", "2", 15018, "waits for the jobs that it depends on")):
        assert words in a.run("qmove", destination, job, status=code % 256).stderr
    assert ids(b) == []

    a.run("qdel", "1[2]")
    a.run("qmove", "@b", "0", "1[]")
    assert list(b.jobs()) == ["0", "1[1]", "1[3]", "1[4]"] and b.states() == "HHHH"
    a.run("qalter", "-N", "renamed", "0")
    assert "Illegal" in a.run("qalter", "-l", "walltime=soon", "0", status=None).stderr.title()
    a.run("qrls", "0", "1[]")
    assert shown(a, "0")["Job_Name"] == "renamed" and b.states() == "RRRH"
    a.run("qdel", "1[1]")
    a.run("qsig", "-s", "KILL", "0")
    assert a.states() == "CCCRRC" and b.states() == "CCRR"
    assert shown(a, "0")["exit_status"] == "271"
    a.run("qdel", "all")
    assert a.states() == "CCCCCC" and b.states() == "CCCC"
    assert stored_scripts(b)[0] == script


def test_servers_that_speak_as_openpbs(live):
    a, b = (start(live.stopped(), name, "--nodes", "1x4", "--dialect", "openpbs") for name in "ab")
    trust(a, b)
    job, array = a.qsub("-h", "-l", "select=1:ncpus=3"), a.qsub("-h", "-J", "1-2")
    a.run("qmove", "@b", job, array)
    assert a.states() == b.states() == "HHQQ"
    a.run("qrls", job, array)
    assert a.states() == b.states() == "RBRQ"
    for key in "exec_host", "resources_used.ncpus", "Resource_List.select":
        assert shown(a, job)[key] == shown(b, "0.a")[key]
    for key in "array_state_count", "array_indices_remaining":
        assert a.jobs()[array][key] == b.jobs()[array][key]


def test_destinations_are_tried_in_order(pair):
    a, b = pair
    b.qmgr(f"create queue two {OPEN},max_queuable=2,from_route_only=true")
    route(a, "none@b", "two@b", "batch", queue="first")
    route(a, "two@b", queue="only")
    for queue in "first", "first", "first", "only":
        a.qsub("-q", queue, "-l", "walltime=1:00")
    await_job(a, "3", "comment", "waits to be routed to two@b: ")
    assert [job["server"] for job in a.jobs().values()] == [b.name, b.name, "a", "a"]
    b.advance("1m")
    a.run("pbsgrid", "wait", "--state", "R", "3")
    assert ids(b) == ["0.a", "1.a", "3.a"]


def test_an_outage(pair):
    a, b = pair
    for _ in range(3):
        a.qsub("-q", "out", "-l", "walltime=1:00")
    a.run("pbsgrid", "wait", "--state", "R", "0", "1", "2")
    stop(b)
    a.run("qdel", "0")
    a.restart()
    a.qsub("-q", "out")
    a.qsub("-h")
    assert "Connection refused" in a.run("qmove", "batch@b", "4", status=None).stderr
    assert "Connection refused" in a.run("qhold", "1", status=None).stderr
    assert "3 jobs there; cannot connect" in a.run("pbsgrid", "partner").stdout
    a.run("qdel", "-p", "2")
    jobs = a.jobs()
    assert a.states() == "RRQH" and "Connection refused" in jobs["3"]["comment"]
    assert "no contact" in jobs["0"]["comment"] and "to be deleted" in jobs["0"]["comment"]

    # Job 1 ends and is forgotten where a cannot hear of it.
    b.up()
    b.run("pbsgrid", "fail", "--status", "7", "1.a")
    b.run("qdel", "-c")
    b.down()
    b.up("--tls", b.address)
    await_job(a, "3", "job_state", "R")
    assert a.states() == "CCRH" and shown(a, "1")["exit_status"] == "7"
    assert records(b, "0.a") == "QSDE"


@pytest.mark.parametrize("full", ["sender", "receiver"])
def test_a_full_disk(pair, full):
    a, b = pair
    pid = (a if full == "sender" else b).pid
    before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    os.kill(b.pid, signal.SIGSTOP)
    try:
        a.qsub("-q", "out")
        wait_until(lambda: dialler_of(a))
        first = dialler_of(a)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, before[1]))
    finally:
        os.kill(b.pid, signal.SIGCONT)
    if full == "receiver":
        wait_until(lambda: any("cannot write the store" in line[-1]
                               for line in a.log("server_logs")))
    else:
        # The sender loads itself anew, and so drops the line on which it made the offer.
        wait_until(lambda: dialler_of(a) != first)
    assert b.log() == []
    resource.prlimit(pid, resource.RLIMIT_FSIZE, before)
    await_job(a, "0", "job_state", "R")
    assert records(b, "0.a") == "QS"


def test_a_chain_and_a_loop(live, pair):
    a, b = pair
    c = start(live.stopped(), "c", "--nodes", "1x1")
    trust(b, c), trust(c, a)
    for name, last in ("on", "batch"), ("round", "round@a"):
        route(a, f"{name}@b", queue=name)
        route(b, f"{name}@c", queue=name)
        route(c, last, queue=name)
        a.qsub("-q", name)
    loop = "its route is a loop: a -> b.example.org -> c -> a"
    assert loop in a.run("pbsgrid", "wait", "--exit-status", "1", status=None).stderr
    assert loop in shown(a, "1")["comment"] and records(c, "1.a") == "QA"
    assert await_job(a, "0", "job_state", "R")["server"] == "c"
    a.run("qdel", "0")
    a.run("pbsgrid", "wait", "0")
    assert records(c, "0.a") == "QQSDE"


class Visitor:
    """Speaks as server a."""

    def __init__(self, system, certificate):
        self.client = tls_client(system, tls_context(certificate))
        assert self.say("hello", version="1", server="a") == "yes"

    def say(self, verb, **entries):
        code, _, reply = self.client.ask(CONTROL, verb, entries)
        return code or next(iter(reply))

    def offer(self, number, owner=ME, **job):
        token = str(uuid.uuid4())
        return token, self.say("offer", token=token, id=f"{number}.a", owner=owner, route="a",
                               attributes="", **job)


def test_a_commit_is_made_once_or_never(live):
    b = start(live.stopped(), "b", "--nodes", "1x1")
    certificate = certify(b, "--server", "a")
    old = Visitor(b, certificate)
    taken, verdict = old.offer(0)
    assert verdict == "yes" and ids(b) == []
    assert [old.say("commit", token=taken) for _ in range(2)] == ["yes", "yes"]
    late, _ = old.offer(1)
    new = Visitor(b, certificate)
    assert new.say("commit", token=late) == "absent"
    assert old.say("commit", token=late) == 15033
    b.run("qdel", "-p", "0.a")
    assert new.say("commit", token=taken) == "yes" and ids(b) == []

    # It is no user, and has only its own jobs.
    b.qsub()
    assert [new.offer(2, owner)[1] for owner in (str(GUEST), "no such user")] == ["no", "no"]
    assert [new.client.ask(*request)[0] for request in (
        (QUEUE2, "", "", {}), (STATUS_JOB, "", {}), (SHUTDOWN, 0), (CONTROL, "drain", {}),
        (HOLD, 2, 2, ids(b)[0], {}))] == [15007] * 4 + [15001]
    old.client.close(), new.client.close()


def test_a_shared_system_takes_other_users_jobs_with_no_more_rights(live):
    b = start(live.stopped(), "b", "--nodes", "1x1", "--shared", "--strict")
    visitor = Visitor(b, certify(b, "--server", "a"))
    assert [visitor.offer(0, owner, **job)[1] for owner, job in (
        (str(GUEST), {"euser": "root"}), (str(GUEST), {"User_List": "root"}),
        (str(GUEST), {"group_list": "root"}), ("0", {}), (ME, {"Hold_Types": "s"}))] == ["no"] * 5
    assert visitor.say("commit", token=visitor.offer(0, str(GUEST))[0]) == "yes"
    assert shown(b, "0.a")["euser"] == str(GUEST)
    visitor.client.close()


def test_certificates(live, pair):
    a, b = pair

    def refusal(certificate):
        return a.run("pbsgrid", "partner", b.address, certificate, status=1).stderr

    assert "not a server's certificate" in refusal(certify(b))
    assert "is for server z, not for a" in refusal(certify(b, "--server", "z"))
    assert "not the system that made" in refusal(certify(live.stopped(), "--server", "a"))
    assert "needs a user's" in live.stopped().run(
        "pbsgrid", "connect", b.address, certify(b, "--server", "z"), status=1).stderr
    b.run("pbsgrid", "certify", "--revoke", "--server", "a")
    a.qsub("-q", "out")
    await_job(a, "0", "comment", "your certificate has been revoked")
    trust(a, b)
    await_job(a, "0", "job_state", "R")


def test_a_silent_partner_holds_up_no_other_job(pair):
    a, b = pair
    os.kill(b.pid, signal.SIGSTOP)
    try:
        a.qsub("-q", "out")
        a.qsub()
        a.run("qdel", "0")
        assert a.states() == "CR"
    finally:
        os.kill(b.pid, signal.SIGCONT)
    a.qsub("-q", "out")
    a.run("pbsgrid", "wait", "--state", "R", "2")
    assert ids(b) == ["2.a"]


@pytest.fixture
def system_of(home, live, run, env, tmp_path):
    """Makes a system, still down, that belongs to a user id."""
    def make(uid, name):
        mapping = ["unshare", "--user", f"--map-user={uid}", f"--map-group={uid}"]
        live.made.append(System(lambda *words, **more: run(*mapping, *words, **more), env,
                                tmp_path / name))
        return live.made[-1]

    require(run, "--user", "true")
    return make


def test_output_comes_back_through_each_server_to_where_qsub_ran(system_of, tmp_path):
    a, b = (start(system_of(GUEST, name), name, "--nodes", "1x1") for name in "ab")
    c = start(system_of(GUEST, "c"), "c", "--nodes", "1x4", "--execute", "--no-profile")
    trust(a, b), trust(b, c)
    route(a, "out@b"), route(b, "batch@c")
    (tmp_path / "both").write_text("stale\n")
    for options, text in (
            ([], "seq 400000; echo oops >&2"),
            (["-o", "both", "-e", "both"], "echo one; echo two >&2"),
            (["-J", "1-2", "-j", "oe", "-o", "all"], "echo $PBS_ARRAY_INDEX"),
            (["-t", "1-2", "-j", "oe", "-o", "${PBS_JOBNAME}.log"], "echo $PBS_ARRAYID")):
        a.qsub("-q", "out", "-h", *options, script=text + "\n")
    wait_until(lambda: len(c.jobs()) == 6)
    a.run("qalter", "-e", "renamed", "0")
    stop(a)
    c.run("qrls", "0.a", "1.a", "2[].a", "3[].a")
    b.run("pbsgrid", "wait")
    assert not (tmp_path / "STDIN.o0").exists() and not list(c.folder.glob("undelivered/*"))
    b.run("qdel", "-c")
    stop(b)
    trust(start(a, "a"), start(b, "b"))
    a.run("pbsgrid", "wait", "--exit-status")
    assert (tmp_path / "STDIN.o0").read_text().split() == [str(n) for n in range(1, 400001)]
    assert (tmp_path / "STDIN.o0").stat().st_mode & 0o777 == 0o600
    assert sorted((tmp_path / "all").read_text().split()) == ["1", "2"]
    assert [(tmp_path / name).read_text() for name in ("renamed", "both", "STDIN-2.log-2")] == \
        ["oops\n", "one\ntwo\n", "2\n"]
    assert not list(b.folder.glob("undelivered/*"))


@pytest.mark.parametrize("sender, receiver, refusal", [
    (GUEST, GUEST, None),
    (0, 0, "no job of another server is run as root"),
    (0, GUEST, "no job of another server is run as root"),
    (GUEST, 0, "takes only its owner's jobs"),
])
def test_who_is_executed(system_of, tmp_path, sender, receiver, refusal):
    a = start(system_of(sender, "a"), "a", "--nodes", "1x1")
    b = start(system_of(receiver, "b"), "b", "--nodes", "1x1", "--execute")
    trust(a, b)
    route(a, "batch@b")
    b.qmgr("set server next_job_number = 7")
    a.qsub("-q", "out", script='echo "$PBS_JOBID $(id -u)"; exit 3\n')
    done = a.run("pbsgrid", "wait", "--exit-status", "0", status=None)
    if refusal:
        assert refusal in done.stderr and ids(b) == []
    else:
        assert done.returncode == 3 and (tmp_path / "STDIN.o0").read_text() == f"0.a {GUEST}\n"
        a.qsub("-q", "out", "-o", "/nowhere/out", script="echo kept\n")
        assert "/nowhere/out" in a.run("pbsgrid", "wait", "--exit-status", "1", status=1).stderr
        kept, = (b.folder / "undelivered").glob("*/*")
        assert kept.read_text() == "kept\n"
        assert f"{os.uname().nodename}:{kept}" in shown(a, "1")["comment"]


def test_qsub_to_a_partners_queue_gets_there_or_is_refused(pair):
    a, b = pair
    b.qmgr(f"create queue other {OPEN}")
    route(a, "other@b", "batch", queue="either")
    a.qsub("-q", "batch@b.example.org")
    assert await_job(a, "0", "server", b.name)["queue"] == "batch" and ids(b) == ["0.a"]
    a.qsub("-q", "batch@a")
    for destination in "other@b", "@b":
        assert f"no routing queue has {destination} as its only" in a.run(
            "qsub", "-q", destination, input="true\n", status=None).stderr
    assert ids(a) == ["0.a", "1.a"] and shown(a, "1")["server"] == "a"


def test_a_partners_name_is_not_taken_for_this_system(pair):
    a, b = pair
    a.qsub("-h")
    for words in ("qdel", "0@b"), ("qstop", f"batch@{b.name}"), ("qterm", "b"), ("qstat", "@b"):
        done = a.run(*words, status=None)
        assert done.returncode != 0 and "is another server" in done.stderr
    assert a.states() == "H"
    a.run("qstat", "0@head01")
    a.run("pbsgrid", "partner", "--remove", b.name)
    a.run("qstat", "0@b")
