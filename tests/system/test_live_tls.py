"""Clients on other machines: "up --tls", "certify" and "connect"."""
import os
import random
import resource
import shutil
import signal
import socket
import ssl
import subprocess
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from conftest import BIN, lacking
from executing import is_alive
from live import wait_until
from namespaces import confined_system, require
from test_live_tcp import GUEST, ME
from test_live_wire import STATUS_JOB, STATUS_SERVER, Client, message

pytest_plugins = ["live", "executing"]

CONNECT = 0
# 192.0.2.0/24 is for examples, and here exists only between the test's two namespaces.
SERVER_ADDRESS, CLIENT_ADDRESS = "192.0.2.1", "192.0.2.2"


def certify(system, *options):
    path = system.folder.parent / f"{len(list(system.folder.parent.glob('*.pem')))}.pem"
    system.run("pbsgrid", "certify", *options, path)
    return path


@pytest.fixture
def serve(live):
    """Starts a system with TLS on a free port of loopback, which becomes its address."""
    def start(*options):
        system = live("--tls", "127.0.0.1:0", *options)
        system.address = system.status()["tls"]
        return system
    return start


@pytest.fixture
def connect(live):
    """Gives a folder that leads to the system, or with a status what "connect" complained of."""
    def start(system, certificate=None, status=0):
        remote = live.stopped()
        done = remote.run("pbsgrid", "connect", system.address, certificate or certify(system),
                          status=status)
        assert remote.is_locked() if status == 0 else not (remote.lock.exists() and
                                                           remote.is_locked())
        return done.stderr if status else remote
    return start


def dial(system):
    return socket.create_connection(("127.0.0.1", int(system.address.split(":")[1])), timeout=120)


def tls_context(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if certificate:
        context.load_cert_chain(certificate)
    return context


def tls_client(system, context):
    """Speaks TLS itself, without the proxy."""
    return Client(SimpleNamespace(connect=lambda: context.wrap_socket(dial(system))))


def refusals(system):
    return [line[-1] for line in system.log("server_logs") if "TLS handshake" in line[-1]]


def gate_of(system):
    """The process that ends the system's TLS, or None."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cmdline").read_bytes().endswith(b"pbs_tls\0gate\0") and \
                    (process / "cwd").samefile(system.folder):
                return int(process.name)
    return None


def test_a_nodes_certificate_is_no_users(serve, connect):
    system = serve()
    certificate = certify(system, "--node", str(os.geteuid()))
    assert "connect needs a user's" in connect(system, certificate, status=1)
    with tls_context(certificate).wrap_socket(dial(system)) as connection:
        connection.sendall(message(STATUS_SERVER, "", {}))
        with suppress(ConnectionError, ssl.SSLError):
            assert b"server_state" not in connection.recv(1 << 16)
    for name in "../0", "", "n" * 65:
        done = system.run("pbsgrid", "certify", "--node", name, "other.pem", status=2)
        assert "is no name for a host" in done.stderr
    assert "1 certificate is revoked" in system.run(
        "pbsgrid", "certify", "--revoke", "--node", os.geteuid()).stdout


# ---- Two machines ----

@pytest.fixture
def machines(run, env, tmp_path):
    """A server's and a client's folder, each in a network namespace, joined by one cable."""
    if not shutil.which("ip"):
        lacking("ip, of iproute2")
    require(run, "--net", "ip", "link", "add", "type", "veth")
    with confined_system(run, env, tmp_path / "server", "--net") as server, \
            confined_system(run, env, tmp_path / "client", "--net", within=server) as client:
        server.run("ip", "link", "add", "cable", "type", "veth", "peer", "name", "cable", "netns",
                   client.holder)
        for system, address in (server, SERVER_ADDRESS), (client, CLIENT_ADDRESS):
            system.run("ip", "address", "add", f"{address}/24", "dev", "cable")
            system.run("ip", "link", "set", "cable", "up")
            system.run("ip", "link", "set", "lo", "up")
        yield server, client


def test_two_machines(machines, live):
    server, client = machines
    address = f"{SERVER_ADDRESS}:15002"
    expired = certify(server, "--valid", "1s")
    expiry = time.time() + 2
    server.up("--clock", "manual", "--name", "head", "--port", "15001", "--tls", "0.0.0.0:15002")
    good, wrong = certify(server), certify(live.stopped())

    def refusal(where, certificate):
        return client.run("pbsgrid", "connect", where, certificate, status=1).stderr

    assert "Connection refused" in refusal(f"{SERVER_ADDRESS}:15001", good)
    assert "not the system that made your certificate" in refusal(address, wrong)
    wait_until(lambda: time.time() > expiry)
    assert "your certificate has expired" in refusal(address, expired)
    assert "Connection refused" in client.run("qsub", input="true", status=111).stderr

    client.run("pbsgrid", "connect", address, good)
    assert client.run("qsub", "-N", "afar", input="true").stdout == "0.head\n"
    assert server.job("0")["Job_Name"] == "afar"
    client.drain()
    assert client.jobs() == server.jobs() and client.states() == "C"


# ---- Use ----

def test_only_one_program_loads_openssl(run):
    programs = [path for path in BIN.iterdir() if path.read_bytes()[:4] == b"\x7fELF"]
    assert [path.name for path in programs if "libcrypto" in run("ldd", path).stdout] == ["pbs_tls"]


def test_large_scripts_and_replies_arrive_whole(home, serve, connect, tmp_path):
    system = serve("--execute")
    remote = connect(system)
    text = random.Random(1).randbytes(2 << 20).hex("\n", 32) + "\n"
    remote.qsub(script=f"cat <<END\n{text}END\n")
    remote.run("pbsgrid", "wait", "--exit-status", "0")
    assert (tmp_path / "STDIN.o0").read_text() == text
    remote.qsub("-h", "-t", "1-2000")
    assert remote.jobs() == system.jobs()


def test_the_proxy_is_no_system(serve, connect):
    system = serve()
    certificate = certify(system)
    remote = connect(system, certificate)
    assert [(status["remote"], status["tls"]) for status in (system.status(), remote.status())] == [
        (False, system.address), (True, None)]
    again = ("pbsgrid", "connect", system.address, certificate)
    assert "connected already" in remote.run(*again, status=1).stderr
    assert "a system of its own" in system.run(*again, status=1).stderr
    assert "another machine's" in remote.up("--clock", "real", status=1).stderr
    assert "certify there" in remote.run("pbsgrid", "certify", "new.pem", status=1).stderr
    assert "logs are there" in remote.run("tracejob", "0", status=1).stderr
    assert "goes on" in remote.run("pbsgrid", "down").stdout
    assert not remote.is_locked() and system.status()["clock"]["mode"] == "manual"


def test_it_outlasts_crashes_at_the_far_end(serve, connect):
    system = serve()
    remote = connect(system)
    remote.qsub()
    gate = gate_of(system)
    os.kill(gate, signal.SIGKILL)
    wait_until(lambda: not is_alive(gate))
    assert remote.qsub() == "1"
    system.kill()
    system.up("--tls", system.address)
    assert remote.qsub() == "2"
    remote.run("qterm")
    wait_until(lambda: not system.is_locked() and not gate_of(system))
    assert "Connection refused" in remote.run("qstat", status=111).stderr
    system.up()
    assert system.status()["tls"] is None and remote.run("qstat", status=111)


def test_mistakes(serve, live, connect, tmp_path):
    system = serve()
    certificate = certify(system)
    for status, cause, *words in [
            (2, "not HOST:PORT", "up", "--tls", "15001"),
            (2, "not a numeric address", "up", "--tls", "head:15001"),
            (1, f"up with --tls {system.address}", "up", "--tls", "127.0.0.2:0"),
            (1, "up without --shared", "up", "--tls", system.address, "--shared"),
            (1, "is not replaced", "certify", certificate),
            (2, "--valid takes", "certify", "--valid", "0", "new.pem"),
            (2, "no user", "certify", "--user", "no such user", "new.pem"),
            (1, "has no certificate", "certify", "--revoke", "--user", GUEST),
            (2, "needs HOST:PORT", "connect", certificate)]:
        assert cause in system.run("pbsgrid", *words, status=status).stderr
    assert "already in use" in live.stopped().up("--tls", system.address, status=1).stderr
    assert certificate.stat().st_mode & 0o777 == 0o600
    certificate.chmod(0o644)
    assert "chmod 600" in connect(system, certificate, status=1)
    (tmp_path / "cut").write_text(certificate.read_text()[:-100])
    assert "is damaged" in connect(system, tmp_path / "cut", status=1)


# ---- Who is admitted ----

def test_the_certificate_names_the_user(serve, connect):
    assert "serves only its owner" in connect(
        private := serve(), certify(private, "--user", GUEST), status=1)
    system = serve("--shared")
    guest = connect(system, certify(system, "--user", GUEST))
    own, other = guest.qsub(), connect(system).qsub()
    assert [job["euser"] for job in system.jobs().values()] == [str(GUEST), ME]
    for words in ["qdel", other], ["qmgr", "-c", "create queue mine"], ["qterm"]:
        assert "Unauthorized" in guest.run(*words, status=None).stderr
    guest.run("qdel", own)
    assert system.states() == "CR"


def test_a_guest_can_touch_nothing_of_anothers(serve, connect):
    system = serve("--shared")
    guest = connect(system, certify(system, "--user", GUEST))
    own = guest.qsub("-h")
    system.env["TOKEN"] = "secret"
    running, held = system.qsub("-v", "TOKEN"), system.qsub("-h", "-W", "depend=on:1")
    before = system.jobs()
    for command in [
            f"qdel -p {held}", f"qalter -N taken {held}", f"qhold {running}", f"qrls {held}",
            f"qmove batch {held}", f"qorder {own} {held}", f"qsig {running}", f"qrun {held}",
            f"qmsg text {running}", f"qrerun {running}", f"qchkpt {running}", "qstop batch",
            f"qalter -W depend=beforeok:{held} {own}", f"qsub -W depend=beforeok:{held}",
            f"pbsnodes -o {before[running]['exec_host'].split('/')[0]}"]:
        done = guest.run(*command.split(), input="true", status=None)
        assert done.returncode and "Unauthorized" in done.stderr, command
    for verb in f"fail {running}", f"requeue {running}", "clock drain", "set site north down":
        assert "only a manager" in guest.run("pbsgrid", *verb.split(), status=1).stderr
    assert system.jobs() == before
    assert "secret" in str(before) and "secret" not in str(guest.jobs())


def test_only_the_owners_jobs_are_executed(home, serve, connect):
    system = serve("--execute")
    assert "serves only its owner" in connect(system, certify(system, "--user", GUEST), status=1)
    system.down()
    shared = system.up("--tls", "127.0.0.1:0", "--shared", status=2 if os.geteuid() else 0)
    assert ("needs root" in shared.stderr) == (os.geteuid() != 0)


def test_a_revoked_certificate(serve, connect):
    system = serve("--shared")
    guest, owner = connect(system, certify(system, "--user", GUEST)), connect(system)
    system.run("pbsgrid", "certify", "--revoke", "--user", GUEST)
    assert "has been revoked" in guest.run("qsub", input="true", status=15021 % 256).stderr
    assert owner.qsub() == "0"
    assert set(refusals(system)) == {"TLS handshake with 127.0.0.1 failed: certificate revoked"}
    assert connect(system, certify(system, "--user", GUEST)).qsub() == "1"


def test_the_server_checks_for_itself(serve, live):
    """These clients, unlike the proxy, would go on whoever the server was."""
    system = serve()
    good, old = tls_context(certify(system)), tls_context(certify(system))
    old.maximum_version = ssl.TLSVersion.TLSv1_2
    for context, alert in [(tls_context(None), "certificate required"),
                           (tls_context(certify(live.stopped())), "unknown ca"),
                           (old, "protocol version")]:
        with pytest.raises(ssl.SSLError, match=alert), \
                closing(tls_client(system, context)) as client:
            client.submit({})
    with dial(system) as plain, plain.makefile("rb") as answer:
        plain.sendall(message(STATUS_SERVER, "", {}))
        assert b"pbsgrid" not in answer.read()
    with closing(tls_client(system, good)) as client:
        assert client.submit({}) == "0.pbsgrid"
    causes = ["did not return a certificate", "certificate", "unsupported protocol", "version"]
    assert [cause in line for cause, line in zip(causes, refusals(system))] == [True] * 4


def test_strangers_cannot_fill_the_log(serve, connect):
    system = serve()
    dial(system).close()
    for _ in range(30):
        with dial(system) as plain, plain.makefile("rb") as answer:
            plain.sendall(b"GET / HTTP/1.0\r\n\r\n")
            answer.read()
    connect(system).qsub()
    assert refusals(system) == ["TLS handshake with 127.0.0.1 failed: http request"] * 20


def test_a_user_cannot_pose_as_the_server(serve, live):
    system = serve()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certify(system, "--user", GUEST))
    with socket.create_server(("127.0.0.1", 0)) as listener, subprocess.Popen(
            ["pbsgrid", "connect", f"127.0.0.1:{listener.getsockname()[1]}", certify(system)],
            env=live.stopped().env, stderr=subprocess.PIPE, text=True) as command:
        listener.settimeout(120)
        with listener.accept()[0] as connection, pytest.raises(ssl.SSLError):
            context.wrap_socket(connection, server_side=True)
        assert "not the system that made your certificate" in command.stderr.read()


def test_idle_slow_and_deaf_clients_hold_up_nobody(serve, connect):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    system = serve()
    remote = connect(system)
    system.qsub("-t", "1-2000")
    with ExitStack() as stack:
        for _ in range(1000):
            stack.enter_context(dial(system)).sendall(b"\x16\x03")
        slow, deaf, busy = [stack.enter_context(closing(Client(remote))) for _ in range(3)]
        idle = []
        for _ in range(100):  # few, for a handshake can take 20 ms
            idle.append(stack.enter_context(closing(Client(remote))))
            assert idle[-1].ask(CONNECT)[0] == 0
        deaf.socket.sendall(message(STATUS_JOB, "", {}) * 100)
        for byte in message(STATUS_SERVER, "", {}):
            assert busy.ask(STATUS_SERVER, "", {})[0] == 0
            slow.socket.sendall(bytes([byte]))
        assert slow.reply()[0] == 0
        assert all(client.ask(CONNECT)[0] == 0 for client in idle)
