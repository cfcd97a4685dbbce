"""Nodes that join a system. A test file gets the fixture with
`pytest_plugins = ["live", "executing", "joining"]`."""
import subprocess
from contextlib import ExitStack

import pytest
from executing import STAY, Cluster
from live import wait_until

PAIR = ["-l", "nodes=n1:ppn=2+n2:ppn=2"]


def node_attributes(system, name):
    lines = system.run("pbsnodes", name, status=None).stdout.splitlines()
    return dict(line.strip().split(" = ", 1) for line in lines if " = " in line)


def await_state(system, name, state):
    wait_until(lambda: node_attributes(system, name).get("state") == state)


class Node:
    """A machine's "pbsgrid join". Its files are in disk, which it sees as seen."""

    def __init__(self, head, name, disk, seen=None, enter=()):
        self.head, self.name, self.enter, self.process = head, name, list(enter), None
        self.home, self.folder = disk / "home", disk / "state" / "nodes" / name
        self.home.mkdir(parents=True)
        self.log = disk / "log"
        seen = seen or disk
        self.env = {**head.env, "HOME": str(seen / self.home.name),
                    "PBSGRID_DIR": str(seen / "state")}

    def certify(self, *options):
        self.certificate = self.log.parent.with_name(f"{self.log.parent.name}.pem")
        self.certificate.unlink(missing_ok=True)
        self.head.run("pbsgrid", "certify", "--node", self.name, *options, self.certificate)
        return self

    def start(self, certificate=None):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*self.enter, "pbsgrid", "join", self.head.address,
                 certificate or self.certificate, "--node", self.name],
                env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        return self

    def says(self, text):
        wait_until(lambda: self.process.poll() is not None or text in self.log.read_text())
        assert text in self.log.read_text()
        return self

    def join(self):
        return self.start().says(f"This machine is node {self.name} ")

    def refusal(self):
        """What it said, once it has given up."""
        assert self.process.wait(120) == 1
        self.process = None
        return self.log.read_text()

    def stop(self):
        if self.process:
            self.process.terminate()
            assert self.process.wait(120) == 0, self.log.read_text()
        self.process = None

    def started(self):
        """The process id of a script of executing.STAY."""
        return Cluster.started(self)

    def runs(self):
        return list(self.folder.glob("mom_priv/sites/*/jobs/*"))

    def hook(self, name):
        return self.folder / "mom_priv" / name


def stay_on(head, node, *options, before=""):
    """A job that stays on the node, and its script's process id."""
    return head.qsub("-l", f"nodes={node.name}", *options,
                     script=f"{before}\n{STAY}"), node.started()


def make_head(system, work, home, listen):
    """Its nodes n1, n2 and own are simulated until a mom joins as one of them."""
    system.up("--execute", "--nodes", "1x1", "--tls", listen)
    system.qmgr("delete node ALL", *(f"create node {name} np=2" for name in ["n1", "n2", "own"]))
    head = Cluster(system, work, home)
    head.address = system.status()["tls"]
    return head


@pytest.fixture
def head(home, live, tmp_path):
    """A system on loopback. head.node(NAME) is a certified machine that has not joined yet."""
    head = make_head(live.stopped(), tmp_path, home, "127.0.0.1:0")
    with ExitStack() as stops:
        def node(name, disk=None, **more):
            made = Node(head, name, tmp_path / (disk or name), **more).certify()
            stops.callback(made.stop)
            return made
        head.node = node
        yield head
