"""Nodes that join, here on loopback and on one disk. test_join_network.py has the networks."""
import fcntl
import hashlib
import os
import re
import signal
import socket
import struct
import termios
from contextlib import ExitStack
from pathlib import Path

import pytest
from conftest import built_with
from executing import STAY, Cluster, is_alive, script
from joining import PAIR, Node, await_state, node_attributes, stay_on
from live import wait_until
from namespaces import require
from test_execute_parallel import Terminal
from test_live_tls import dial, tls_context
from test_preemption import system_on

pytest_plugins = ["live", "executing", "joining"]

# As src/mom/protocol.x numbers them.
END, GREETING, REFUSAL, ARRIVE, FILES, BEAT = 7, 8, 9, 10, 11, 12
FETCH, OUTPUT, _, _, RECEIPT, FILE, _, BYTES, DIGEST, LINK, FOLDER, UP, _ = range(13)


def test_a_new_node_is_this_machine_and_leaves_with_its_mom(head):
    node = head.node("new").join()
    shown = node_attributes(head, "new")
    status = dict(item.split("=") for item in shown["status"].split(","))
    memory = re.search(r"MemTotal: *(\d+)", Path("/proc/meminfo").read_text())[1] + "kb"
    assert (shown["state"], shown["joined"]) == ("free", "connected")
    assert shown["np"] == status["ncpus"] == str(len(os.sched_getaffinity(0)))
    assert shown["resources_available.mem"] == status["physmem"] == memory
    assert status["availmem"] != status["totmem"] and float(status["loadave"]) >= 0
    answers = head.run("momctl", "-h", "new", "-q", "physmem", "-q", "phys", "-q", "ncpus").stdout
    assert re.findall("'(.*)'", answers) == [f"physmem={memory}", "phys=? 15201",
                                             f"ncpus={shown['np']}"]
    head.run("momctl", "-h", "new", "-s", status=1)

    job, output, error = head.finish("pwd; cat $PBS_NODEFILE; echo bad >&2; exit 3",
                                     "-l", "nodes=new")
    assert (job["exit_status"], output, error) == ("3", f"{node.home}\nnew\n", "bad\n")
    wait_until(lambda: node.runs() == [])

    name, pid = stay_on(head, node, "-r", "n", before="echo so far")
    head.run("pbsnodes", "-o", "new")
    node.stop()
    head.wait(name)
    assert not is_alive(pid) and head.job(name)["exit_status"] == "-4"
    assert (head.work / f"STDIN.o{name}").read_text() == "so far\n"
    await_state(head, "new", "down,offline")
    node.join()
    assert node_attributes(head, "new")["state"] == "offline"
    head.qmgr("delete node new")
    assert "the node new has been deleted" in node.refusal()


def test_staging(head):
    node, work = head.node("n1").join(), head.work
    (work / "tree" / "inner").mkdir(parents=True)
    script(work / "tree" / "inner" / "tool", "echo ran")
    (work / "tree" / "link").symlink_to("inner/tool")
    (work / "empty").touch()
    (work / "out").write_text("earlier")
    (work / "many").mkdir()
    job, _, error = head.finish(
        f"tree/link >out; cp -a tree made; cat empty >a.dat; echo b >b.dat; echo x >{work}/same",
        "-l", "nodes=n1", "-W", "stagein=tree@h:tree,empty@h:empty",
        "-W", f"stageout=out@h:out,made@h:back,*.dat@h:many,{work}/same@h:same")
    assert (job["exit_status"], "sched_hint" in job) == ("0", False)
    assert error == f"PBS: the earlier {work}/out is now {work}/out.~1~\n"
    assert [(work / name).read_text() for name in ["out", "out.~1~", "many/b.dat", "same"]] == [
        "ran\n", "earlier", "b\n", "x\n"]
    assert os.readlink(work / "back" / "link") == "inner/tool"
    assert os.access(work / "back" / "link", os.X_OK) and (work / "many" / "a.dat").exists()
    assert list(node.home.iterdir()) == [] == list(work.rglob(".pbsgrid-*"))

    job, _, _ = head.finish("echo kept >out", "-l", "nodes=n1", "-W", "stageout=out@h:no/where")
    assert "No such file or directory" in job["comment"]
    assert next(node.folder.glob("undelivered/*/out")).read_text() == "kept\n"
    name = head.qsub("-l", "nodes=n1", "-W", "stagein=in@h:missing")
    head.wait(name, state="W")
    assert f"Unable to copy file {work}/missing to in: No such" in head.job(name)["comment"]


def test_tasks_on_each_machine(head):
    one, two = head.node("n1").join(), head.node("n2").join()
    flags = head.run("pbs-config", "--cflags", "--libs").stdout.split()
    head.run(*built_with("CC"), *built_with("CFLAGS"), *built_with("LDFLAGS"),
             Path(__file__).with_name("task_user.c"), "-o", one.home / "task_user", *flags)
    job, output, error = head.finish("./task_user", "-l", "nodes=2:ppn=2")
    assert error == "PBS: cannot run no-such-program: No such file or directory\n"
    assert (job["exec_host"], job["exit_status"]) == ("n1/0+n1/1+n2/0+n2/1", "0")
    assert output == "1 3 2 0.pbsgrid a b\n"

    for kind in "prologue", "epilogue":
        script(two.hook(f"{kind}.parallel"), f"echo {kind} $PBSGRID_NODE")
    job, output, error = head.finish("""pbsdsh -us sh -c 'pwd; test -r $PBS_NODEFILE'
        pbs_tmrsh n2 'pbsdsh -h own pwd | tr a-z A-Z; pbs_tmrsh n1 exit 5'; echo $?
        pbs_tmrsh n2 seq 200000 | cksum; pbs_tmrsh n2 yes | head -1
        pbsdsh -h n2 dd if=/dev/zero of=/dev/null bs=64M count=1 status=none""",
                                     "-l", "nodes=n1+n2+own")
    assert (job["exit_status"], error) == ("0", "")
    assert output.splitlines() == [
        "prologue n2", str(one.home), str(two.home), str(head.home), str(head.home).upper(), "5",
        head.run("sh", "-c", "seq 200000 | cksum").stdout.strip(), "y", "epilogue n2"]
    assert int(job["resources_used.mem"].removesuffix("kb")) >= 64 << 10

    script(two.hook("prologue.parallel"), "exit 1")
    assert head.finish("true", *PAIR)[0]["exit_status"] == "-2"


def test_a_job_ends_on_all_its_machines(head):
    one, two = head.node("n1").join(), head.node("n2").join()
    script(two.home / "stay", STAY)
    script(two.home / "trap", "trap 'echo told; exit' TERM; touch ready; sleep 1000 & wait")
    name = head.qsub(*PAIR, script="pbsdsh -h n2 ./trap & pbsdsh -h n2 ./stay")
    task = two.started()
    wait_until((two.home / "ready").exists)
    head.run("qsig", "-s", "suspend", name)
    wait_until(lambda: ") T " in Path(f"/proc/{task}/stat").read_text())
    head.run("qdel", name)
    head.wait(name)
    assert not is_alive(task) and (head.work / f"STDIN.o{name}").read_text() == "told\n"

    name = head.qsub(*PAIR, script=f"pbsdsh -h n2 ./stay &\n{STAY}")
    pids = one.started(), two.started()
    two.stop()
    wait_until(lambda: head.job(name)["job_state"] == "Q")
    assert not any(map(is_alive, pids)) and head.history(name) == "QSR"
    wait_until(lambda: one.runs() == [])


def test_down_ends_the_jobs_of_joined_nodes(head):
    one, two = head.node("n1").join(), head.node("n2").join()
    script(two.home / "stay", STAY)
    once, first = stay_on(head, one, "-r", "n", before="echo so far")
    again = head.qsub("-l", "nodes=own+n2", script="pbsdsh -h n2 ./stay")
    task = two.started()
    head.down()
    assert not is_alive(first) and not is_alive(task)
    assert (head.work / f"STDIN.o{once}").read_text() == "so far\n"
    assert head.history(once) == head.history(again) == "QS"
    head.up("--tls", head.address)
    head.wait(once)
    assert two.started() != task
    assert (head.history(once), head.history(again)) == ("QSE", "QSRS")


@pytest.mark.parametrize("stop", ["qterm", "crash", "restart"])
def test_down_reaches_the_nodes_of_a_server_that_has_stopped(head, stop):
    one = head.node("n1").join()
    head.qmgr("set server node_check_rate = 30")
    name, pid = stay_on(head, one, "-r", "n", before="echo so far")
    waiting = head.qsub("-l", "nodes=n1:ppn=2")
    if stop == "qterm":
        head.run("qterm")
    else:
        head.kill()
    wait_until(lambda: not head.is_locked())
    if stop == "restart":
        head.up("--tls", head.address)
    head.down()
    assert not is_alive(pid) and not head.is_locked() and head.history(waiting) == "Q"
    assert (head.work / f"STDIN.o{name}").read_text() == "so far\n"


def test_down_names_the_node_that_it_cannot_reach(head):
    one, two = head.node("n1").join(), head.node("n2").join()
    script(two.home / "stay", STAY)
    head.qsub("-l", "nodes=n1+n2", script=f"pbsdsh -h n2 {two.home}/stay &\n{STAY}")
    first, task = one.started(), two.started()
    one.process.send_signal(signal.SIGSTOP)
    try:
        head.kill()
        head.up("--tls", head.address)
        head.qmgr("set server node_check_rate = 3")
        assert "may still run on n1," in head.run("pbsgrid", "down", status=1).stderr
        assert not is_alive(task)
    finally:
        one.process.send_signal(signal.SIGCONT)
    head.down()
    assert not is_alive(first)


@pytest.mark.parametrize("discipline", ["easy", "conservative"])
def test_max_running_bounds_each_machine(home, live, tmp_path, discipline):
    system = live.stopped()
    system.up("--execute", "--nodes", "3x4", "--max-running", "2", "--discipline", discipline,
              "--tls", "127.0.0.1:0")
    head = Cluster(system, tmp_path, home)
    head.address = system.status()["tls"]
    head.qmgr("create node n1 np=4")

    def joined_runs():
        return [job.get("exec_host", "").startswith("n1/") for job in head.jobs().values()
                if job["job_state"] == "R"]

    with ExitStack() as stops:
        node = Node(head, "n1", tmp_path / "n1").certify()
        stops.callback(node.stop)
        node.join()
        for _ in range(6):
            head.qsub(script="exec sleep 1000")
        assert head.states() == "RRRRQQ" and joined_runs() == [False, False, True, True]
        assert "limit of 2 running" in head.job("4")["comment"]
        system.kill()
        system.up("--tls", head.address)
        for gone, next_one in ("2", "4"), ("0", "5"):
            head.run("qdel", gone)
            head.wait(next_one, state="R")
            assert sorted(joined_runs()) == [False, False, True, True]
        head.run("qdel", "1")
        head.wait("1")
        assert "limit of 2 running" in head.job(head.qsub("-l", "nodes=n1"))["comment"]


def test_a_mom_that_was_killed_accounts_for_its_runs(head):
    node = head.node("n1").join()
    name, pid = stay_on(head, node, before="echo so far")
    node.process.kill()
    node.process.wait()
    await_state(head, "n1", "state-unknown")
    assert node.join().started() != pid and not is_alive(pid)
    assert (node.folder / "undelivered" / f"{name}.pbsgrid.OU").read_text() == "so far\n"
    assert head.history(name) == "QSRS"


def test_an_interactive_job(head):
    node = head.node("n1").join()
    user = Terminal(head, "-l", "nodes=n1")
    with user.qsub, open(user.master), open(user.slave):
        user.expect("qsub: job 0.pbsgrid ready")
        user.type("echo $PWD $(stty size); sh -c 'echo $((6 * 7))!; exec sleep 1000'\n")
        user.expect(f"{node.home} 31 97\r\n42!\r\n")
        fcntl.ioctl(user.slave, termios.TIOCSWINSZ, struct.pack("4H", 20, 60, 0, 0))
        user.qsub.send_signal(signal.SIGWINCH)
        user.type("\x03")
        user.expect("^C")
        user.type("until [ \"$(stty size)\" = '20 60' ]; do sleep 0.05; done; seq 9999; exit 5\n")
        user.expect("9998\r\n9999\r\n")
        user.expect("qsub: job 0.pbsgrid completed")
    head.wait("0")
    assert head.job("0")["exit_status"] == "5"


def test_a_preempted_job_outlasts_a_crash_of_the_server(home, live, tmp_path):
    system = system_on(live, tmp_path, "suspend", "--execute", "--tls", "127.0.0.1:0", clock="real")
    head = Cluster(system, tmp_path, home)
    head.address = system.status()["tls"]
    node = Node(head, "s01", tmp_path / "s01").certify()
    with ExitStack() as stops:
        stops.callback(node.stop)
        low, pid = stay_on(head, node.join(), "-q", "low")
        high, _ = stay_on(head, node, "-q", "high")
        system.kill()
        system.up("--tls", head.address)
        head.run("qdel", high)
        head.wait(high)
        wait_until(lambda: head.job(low)["job_state"] == "R")
        assert is_alive(pid) and head.history(low) == "QS"


def test_who_may_join(head, live, run):
    _, local = head.start("", "-l", "nodes=n1")
    node = head.node("n1").start().says("still has jobs that run on the server's machine")
    os.kill(local, signal.SIGTERM)
    node.says("This machine is node n1")
    head.node("n1", disk="rival").start().says("n1 has another mom")
    assert "joined from this machine already" in run(
        "pbsgrid", "join", head.address, node.certificate, env=node.env, status=1).stderr
    assert "of node n1, and not of n2" in head.node("n2").start(node.certificate).refusal()
    head.run("pbsgrid", "certify", "user.pem")
    assert "not a node's certificate" in head.run("pbsgrid", "join", head.address, "user.pem",
                                                  status=1).stderr

    simulated = live("--tls", "127.0.0.1:0")
    simulated.run("pbsgrid", "certify", "--node", "n3", "n3.pem")
    assert "made without --execute" in simulated.run(
        "pbsgrid", "join", simulated.status()["tls"], "n3.pem", status=1).stderr


def test_a_mom_takes_only_its_own_accounts_jobs(head, run):
    require(run, "--mount", "true")
    other = head.node("other", enter=["unshare", "--user", "--map-user=54321"])
    assert "a mom takes only the jobs of its own account" in other.start().refusal()
    assert node_attributes(head, "other") == {}


# ---- A node that speaks for itself ----

def text(value):
    data = value.encode()
    return struct.pack(">I", len(data)) + data + bytes(-len(data) % 4)


class Call:
    def __init__(self, head, node, version=1):
        self.socket = tls_context(node.certificate).wrap_socket(dial(head))
        self.input = self.socket.makefile("rb")
        self.greeting = self.ask(GREETING, struct.pack(">I", version))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.input.close()
        self.socket.close()

    def send(self, kind, body=b"", key=b""):
        frame = key + struct.pack(">I", kind) + body
        self.socket.sendall(struct.pack(">I", len(frame)) + frame)

    def receive(self):
        """Empty if the other end has hung up."""
        try:
            head = self.input.read(4)
        except (ConnectionError, socket.timeout):
            head = b""
        return self.input.read(int.from_bytes(head, "big"))

    def ask(self, kind, body=b"", key=bytes(12)):
        self.send(kind, body, key)
        answer = self.receive()
        return int.from_bytes(answer[12:16], "big"), answer[16:]

    def item(self, kind, name, content=""):
        self.send(kind, text(name) + struct.pack(">IqqI", 0o700, len(content), 0, 0) +
                  text(content))
        if kind == FILE:
            self.send(BYTES, text(content))
            self.send(DIGEST, text(hashlib.sha256(content.encode()).hexdigest()))

    def output(self, index, path, matches=0):
        self.send(OUTPUT, struct.pack(">I", index) + text(path) + struct.pack(">I", matches))


def test_a_certificate_reaches_only_its_own_nodes_files(head):
    one, two, work = head.node("n1").join(), head.node("n2"), head.work
    (work / "outside").mkdir()
    name, _ = stay_on(head, one, "-W", f"stageout=tree@h:tree,*.dat@h:{work}", before="cd")
    run = struct.pack(">qi", *map(int, one.runs()[0].name.split(".")))
    with Call(head, two, version=2) as call:
        assert call.greeting[0] == REFUSAL and b"use the same release" in call.greeting[1]
    with Call(head, two) as call:
        assert call.ask(FILES, key=run)[0] == REFUSAL
    with Call(head, two) as call:
        account = head.job(name)["euser"]
        arrival = bytes(12) + text(account) + struct.pack(">IIIQQQ", 0, 1, 0, 1, 1, 1)
        assert call.ask(ARRIVE, arrival)[0] == BEAT
        call.send(END, bytes(56), run)
        call.socket.sendall(b"\xff" * 4)
    await_state(head, "n2", "state-unknown")
    assert head.job(name)["job_state"] == "R"

    def deliver(index, path, matches, *items):
        with Call(head, one) as call:
            assert call.ask(FILES, key=run)[0] == FILES
            call.output(index, path, matches)
            for item in items:
                call.send(UP) if item == UP else call.item(*item)
            return call.receive()

    delivered = struct.pack(">II", RECEIPT, 0)
    assert deliver(2, "tree", 0) == b""
    assert deliver(0, "tree", 0, (FOLDER, ""), (FOLDER, "..")) == b""
    assert b"no such name" in deliver(1, ".profile", 1, (FILE, "", "x"))
    assert deliver(0, "tree", 0, (FOLDER, ""), (LINK, "way", "../outside"),
                   UP).startswith(delivered)
    assert deliver(0, "tree", 0, (FOLDER, ""), (FOLDER, "way"), (FILE, "file", "x"), UP,
                   UP).startswith(delivered)
    assert (work / "tree" / "way" / "file").read_text() == "x"
    assert list((work / "outside").iterdir()) == [] and not (work / ".profile").exists()

    with Call(head, one) as call:
        assert call.ask(FILES, key=run)[0] == FILES
        call.output(1, "a.dat", 1)
        call.send(FILE, text("") + struct.pack(">IqqI", 0o600, 1, 0, 0) + text(""))
        call.send(BYTES, text("x"))
        call.send(DIGEST, text(hashlib.sha256(b"y").hexdigest()))
        assert b"SHA-256 is not the original's" in call.receive()
    assert not (work / "a.dat").exists()
