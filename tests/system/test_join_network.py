"""A server and two nodes, each with a network, a host name and a disk of its own."""
import os
import random
import shutil
import signal
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from conftest import lacking
from executing import STAY, is_alive
from joining import PAIR, Node, await_state, make_head, node_attributes, stay_on
from live import System, wait_until
from namespaces import AS_ROOT, require
from test_execute_parallel import SUM
from test_live_tls import gate_of

pytest_plugins = ["live", "executing", "joining"]

# 192.0.2.0/24 is for examples, and here exists only between the test's namespaces.
ADDRESSES = {"head": "192.0.2.1", "n1": "192.0.2.11", "n2": "192.0.2.12"}
KINDS = ["--net", "--uts", "--mount"]
MB = 1 << 20


class Machines:
    """Each machine sees its own disk, tmp_path/NAME, as tmp_path/disk. A switch joins them."""

    def __init__(self, stack, run, env, folder):
        self.stack, self.run, self.seen = stack, run, folder / "disk"
        self.seen.mkdir()
        (folder / "hosts").write_text("127.0.0.1 localhost\n" + "".join(
            f"{address} {name}\n" for name, address in ADDRESSES.items()))
        self.switch, _ = self.make(AS_ROOT, "ip link add name switch up type bridge")
        self.enter = {name: self.plug_in(name, folder) for name in ADDRESSES}
        work = folder / "head"
        (work / "home").mkdir()
        system = System(lambda *words, **more: run(*self.enter["head"], *words, **more),
                        {**env, "HOME": str(self.seen / "home")}, folder / "system")
        stack.callback(self.stop, system)
        self.listen = f"{ADDRESSES['head']}:15443"
        self.head = make_head(system, work, work / "home", self.listen)
        self.nodes = [Node(self.head, name, folder / name, self.seen, self.enter[name]).certify()
                      for name in ["n1", "n2"]]
        for node in self.nodes:
            stack.callback(node.stop)

    def make(self, start, commands):
        """The words that enter new namespaces, and the process that holds those."""
        holder = self.stack.enter_context(subprocess.Popen(
            [*start, *KINDS, "sh", "-ec", f"{commands}; echo; exec cat"], stdin=subprocess.PIPE,
            stdout=subprocess.PIPE))
        assert holder.stdout.readline()
        return ["nsenter", f"--target={holder.pid}", "--user", *KINDS, "--preserve-credentials",
                "--wd"], holder.pid

    def plug_in(self, name, folder):
        (folder / name).mkdir()
        enter, pid = self.make([*self.switch, "unshare"], f"""hostname {name}; ip link set lo up
            mount --bind {folder}/hosts /etc/hosts; mount --bind {folder}/{name} {self.seen}
            cd {self.seen}""")
        self.run(*self.switch, "ip", "link", "add", "name", f"to-{name}", "master", "switch", "up",
                 "type", "veth", "peer", "name", "cable", "netns", pid)
        self.run(*enter, "sh", "-ec",
                 f"ip address add {ADDRESSES[name]}/24 dev cable; ip link set cable up")
        return enter

    @staticmethod
    def stop(system):
        system.down()
        assert (system.folder / "server_logs" / "messages").read_text() == ""

    def cut(self, node):
        """Its packets vanish, and nobody is told."""
        self.run(*self.switch, "ip", "link", "set", f"to-{node.name}", "nomaster")

    def mend(self, node):
        self.run(*self.switch, "ip", "link", "set", f"to-{node.name}", "master", "switch")

    def slow_down(self, name, verb="add"):
        """What goes to that machine crawls, until the verb is "del"."""
        self.run(*self.switch, "tc", "qdisc", verb, "dev", f"to-{name}", "root", "tbf",
                 "rate", "40mbit", "burst", "128kb", "latency", "50ms")

    def bytes_to(self, name):
        line = self.run(*self.enter[name], "grep", "cable:", "/proc/net/dev").stdout
        return int(line.split(":")[1].split()[0])


@pytest.fixture
def machines(run, env, tmp_path):
    if not shutil.which("ip") or not shutil.which("tc"):
        lacking("ip and tc, of iproute2")
    require(run, "--net", "sh", "-c", "ip link add type veth && ip link add type bridge")
    with ExitStack() as stack:
        yield Machines(stack, run, env, tmp_path)


@pytest.mark.parametrize("library, packages", [("mpich", "mpich and libmpich-dev"),
                                               ("openmpi", "openmpi-bin and libopenmpi-dev")])
def test_mpi_across_two_hosts(machines, run, library, packages):
    if not shutil.which(f"mpicc.{library}"):
        lacking(packages)
    head, nodes = machines.head, [node.join() for node in machines.nodes]
    run(f"mpicc.{library}", "-x", "c", "-o", head.work / "sum", "-", input=SUM)
    for node in nodes:
        shutil.copy(head.work / "sum", node.home)
        assert run(*node.enter, "ss", "-Hlnx", "-t", "-u").stdout == ""
        (node.home / "owner").write_text(f"disk-of-{node.name}\n")
    job, output, error = head.finish(f"""cat $PBS_NODEFILE; pbsdsh -us cat owner
        mpiexec.{library} sh -c 'hostname >>ranks; exec ./sum'""", *PAIR)
    assert (job["exit_status"], error) == ("0", "")
    assert output.splitlines() == ["n1", "n1", "n2", "n2", "disk-of-n1", "disk-of-n2",
                                   "4 ranks sum to 6"]
    assert [(node.home / "ranks").read_text() for node in nodes] == ["n1\nn1\n", "n2\nn2\n"]


def peak_memory(enter):
    """In kb, by process, for those of pbsgrid in that network."""
    network = Path(f"/proc/{enter[1].split('=')[1]}/ns/net").readlink()
    peaks = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            if (process / "ns" / "net").readlink() == network and \
                    (process / "comm").read_text().startswith("pbs_"):
                peaks[process.name] = int((process / "status").read_text().split("VmHWM:")[1]
                                          .split()[0])
    return peaks


def test_a_staged_gigabyte_takes_constant_memory(machines):
    head, node = machines.head, machines.nodes[0].join()
    with (head.work / "big").open("wb") as big:
        for place in range(0, 1025 * MB, 64 * MB):
            big.seek(place)
            big.write(random.Random(place).randbytes(4096))
    name = head.qsub("-l", "nodes=n1", "-W", "stagein=big@h:big", script="cksum <big")
    peaks = {}
    while head.job(name)["job_state"] != "C":
        peaks |= peak_memory(machines.enter["head"]) | peak_memory(node.enter)
        time.sleep(0.3)
    assert (head.work / f"STDIN.o{name}").read_text() == head.run("sh", "-c", "cksum <big").stdout
    # The server, its gate, its mom and the courier; the node's mom and the shepherd.
    assert len(peaks) >= 6 and max(peaks.values()) < 64 << 10


def test_a_partition_and_a_restart_that_jobs_outlast(machines):
    head, (_, two) = machines.head, [node.join() for node in machines.nodes]
    os.mkfifo(two.home / "gate")
    name = head.qsub(*PAIR, script="pbs_tmrsh n2 'echo $$ >pid; mv pid started; read line <gate;"
                                   "seq 20000; touch done; exit 7'")
    two.started()
    machines.cut(two)
    (two.home / "gate").write_text("go\n")
    wait_until((two.home / "done").exists)
    head.kill()
    head.up("--tls", machines.listen)
    await_state(head, "n2", "state-unknown,job-exclusive")
    assert head.job(name)["job_state"] == "R"
    machines.mend(two)
    head.wait(name)
    assert (head.job(name)["exit_status"], head.history(name)) == ("7", "QSE")
    assert (head.work / f"STDIN.o{name}").read_text().split() == [
        str(number) for number in range(1, 20001)]


def test_a_partition_that_outlasts_the_servers_patience(machines):
    head, (one, two) = machines.head, machines.nodes
    head.qmgr("delete node own", "delete node n2", "set node n1 np = 3")
    one.join()
    os.mkfifo(one.home / "gate")
    on_n1 = "hostname | tee result; [ $(hostname) = n1 ] || exit 0\n"
    endless = head.qsub(script=on_n1 + STAY)
    pid = one.started()
    once, other = stay_on(head, one, "-r", "n")
    late = head.qsub("-W", "stageout=result@h:result", script=f"{on_n1} read line <$HOME/gate")
    head.wait(late, state="R")
    head.qmgr("set server node_check_rate = 2")
    machines.cut(one)
    (one.home / "gate").write_text("go\n")
    await_state(head, "n1", "down")
    assert is_alive(pid) and is_alive(other) and head.states() == "QCQ"
    news = [line[-1].split(":")[0] for line in head.log("server_logs") if line[-2] == "n1"]
    assert news[-2:] == ["silent", "lost"]
    head.qmgr("set server node_check_rate = 3600")
    two.join()
    head.wait()

    machines.mend(one)
    await_state(head, "n1", "free")
    wait_until(lambda: one.runs() == [])
    assert not is_alive(pid) and not is_alive(other)
    assert [head.history(name) for name in (endless, once, late)] == ["QSRSE", "QSE", "QSRSE"]
    assert head.job(once)["exit_status"] == "-4"
    assert {path.name: path.read_text() for path in head.work.iterdir()
            if path.is_file() and path.stat().st_size} == {
        f"STDIN.o{endless}": "n2\n", f"STDIN.o{late}": "n2\n", "result": "n2\n"}
    assert next(one.folder.glob(f"undelivered/{late}.*/result")).read_text() == "n1\n"


def test_a_partition_during_a_transfer_each_way(machines):
    head, node = machines.head, machines.nodes[0].join()
    content = random.Random(1).randbytes(24 * MB)
    (head.work / "in").write_bytes(content)

    def interrupt(receiver, folder, drafts):
        wait_until(lambda: any(path.stat().st_size > 3 * MB for path in folder.glob(drafts)))
        head.qmgr("set server node_check_rate = 2")
        time.sleep(0.1)
        machines.cut(node)
        head.qmgr("set server node_check_rate = 3600")
        wait_until(lambda: node.log.read_text().endswith("the connection is lost\n"))
        arrived, before = next(folder.glob(drafts)).stat().st_size, machines.bytes_to(receiver)
        assert arrived < len(content) and not (head.work / "out").exists()
        machines.slow_down(receiver, "del")
        machines.mend(node)
        return before + len(content) - arrived / 2

    machines.slow_down("n1")
    machines.slow_down("head")
    name = head.qsub("-l", "nodes=n1", "-W", "stagein=in@h:in", "-W", "stageout=out@h:out",
                     script="cp in out")
    most_in = interrupt("n1", node.folder, "mom_priv/sites/*/jobs/*/fetched/0/in")
    most_out = interrupt("head", head.work, ".pbsgrid-*/out")
    head.run("pbsgrid", "wait", "--timeout", "120", "--exit-status")
    assert (head.work / "out").read_bytes() == content and head.history(name) == "QSE"
    assert machines.bytes_to("n1") < most_in and machines.bytes_to("head") < most_out
    assert list(head.work.glob(".pbsgrid-*")) == []


def test_no_byte_is_lost_or_doubled_while_connections_break(machines):
    head, nodes = machines.head, [node.join() for node in machines.nodes]
    rng = random.Random(int(os.environ.get("PBSGRID_SEED", "1")))
    content = rng.randbytes(3 * MB)
    (head.work / "in").write_bytes(content)
    head.qmgr("set server node_check_rate = 3600")
    talk = "for i in $(seq 30); do seq $((i * 1000 - 999)) $((i * 1000)); sleep 0.05; done"
    for shape in "n1+n2", "n2+own", "own+n1", "n1", "n2":
        head.qsub("-l", f"nodes={shape}", "-W", "stagein=in@h:in", "-W",
                  "stageout=out@h:out.$PBS_JOBID",
                  script=f"pbs_tmrsh $(tail -1 $PBS_NODEFILE) '{talk}' && cp in out")
    for _ in range(4):
        time.sleep(rng.uniform(0, 1.2))
        fault = rng.choice(["server", "gate", "node"])
        if fault == "server":
            head.kill()
            head.up("--tls", machines.listen)
        elif fault == "gate" and (gate := gate_of(head)):
            os.kill(gate, signal.SIGKILL)
        elif fault == "node":
            machines.cut(node := rng.choice(nodes))
            time.sleep(0.3)
            machines.mend(node)
    head.run("pbsgrid", "wait", "--timeout", "120", "--exit-status")
    for name in "01234":
        assert (head.work / f"out.{name}.pbsgrid").read_bytes() == content
        assert (head.work / f"STDIN.o{name}").read_text().split() == [
            str(number) for number in range(1, 30001)]
        assert (head.history(name), (head.work / f"STDIN.e{name}").read_text()) == ("QSE", "")
    wait_until(lambda: [path for node in nodes for path in node.runs()] == [])


def test_a_wrong_an_expired_and_a_revoked_certificate(machines, live):
    head, (one, two) = machines.head, machines.nodes
    two.certify("--valid", "1s")
    expiry = time.time() + 2
    live.stopped().run("pbsgrid", "certify", "--node", "n1", "foreign.pem")
    foreign = one.certificate.with_name("foreign.pem")
    assert "not the system that made your certificate" in one.start(foreign).refusal()
    # It trusts our system now, and so gets as far as showing the other's certificate.
    begin = "-----BEGIN CERTIFICATE-----"
    foreign.write_text(foreign.read_text().rpartition(begin)[0] + begin +
                       one.certificate.read_text().rpartition(begin)[2])
    assert "the server does not accept your certificate" in one.start(foreign).refusal()
    assert "joined" not in node_attributes(head, "n1")

    _, pid = stay_on(head, one.join())
    head.run("pbsgrid", "certify", "--revoke", "--node", "n1")
    assert "your certificate has been revoked" in one.refusal() and not is_alive(pid)
    assert "your certificate has been revoked" in one.start().refusal()
    time.sleep(max(0, expiry - time.time()))
    assert "your certificate has expired" in two.start().refusal()
    assert "joined" not in node_attributes(head, "n2")
    # Only now does the server give up the job, which down would otherwise try to reach.
    head.qmgr("set server node_check_rate = 1")
    await_state(head, "n1", "down")


def test_a_node_whose_clock_is_years_behind(head):
    library = next(Path("/usr/lib").glob("*/faketime/libfaketime.so.1"), None)
    if not library:
        lacking("faketime")
    head.node("n1", enter=["env", f"LD_PRELOAD={library}", "FAKETIME=-3y",
                           "DONT_FAKE_MONOTONIC=1"]).join()
    assert head.finish("echo here", "-l", "nodes=n1")[1] == "here\n"
