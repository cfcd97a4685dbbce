"""Loopback TCP, who is admitted on it, and trqauthd."""
import json
import os
import pwd
import random
import resource
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from live import wait_until
from test_live_wire import QUEUE2, SHUTDOWN, STATUS_JOB, STATUS_SERVER, Client, encode, message

pytest_plugins = ["live"]

AUTHENTICATE = 49
GUEST, OTHER_GUEST = 54321, 54322
ME = {user.pw_uid: user.pw_name for user in pwd.getpwall()}.get(os.geteuid(), str(os.geteuid()))
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to act as other users")


@contextmanager
def acting_as(uid):
    own = os.geteuid()
    os.seteuid(own if uid is None else uid)
    try:
        yield
    finally:
        os.seteuid(own)


def dial(port, uid=None):
    with acting_as(uid):
        connection = socket.socket()
    connection.settimeout(120)
    connection.connect(("127.0.0.1", port))
    return connection


def read_all(connection):
    with connection.makefile("rb") as stream:
        return stream.read()


def tcp_sockets():
    """Columns 1 and 2 are the addresses, 7 is the user and 9 the inode."""
    return [row.split() for row in Path("/proc/net/tcp").read_text().splitlines()]


class TcpClient(Client):
    def __init__(self, port, uid=None, version=2):
        super().__init__(SimpleNamespace(connect=lambda: dial(port, uid)), version)
        self.port = self.socket.getsockname()[1]

    def vouch(self, client, user=ME):
        self.socket.sendall(b"".join(map(encode, (2, self.version, AUTHENTICATE, str(user),
                                                  client.port, 0))))
        return self.reply()[0]

    def is_served(self):
        return self.ask(STATUS_SERVER, "", {})[0]


@pytest.fixture
def serve(live):
    """Starts a system on a free port, which becomes its attribute."""
    def start(*options):
        system = live("--port", "0", *options)
        system.port = system.status()["port"]
        return system
    return start


@pytest.fixture
def connect():
    with ExitStack() as stack:
        yield lambda system, **more: stack.enter_context(closing(TcpClient(system.port, **more)))


class Trqauthd:
    def __init__(self, system, path):
        self.path = path
        self.run = lambda *words, **more: system.run("trqauthd", "--socket", path, *words, **more)

    def connect(self, uid=None):
        connection = socket.socket(socket.AF_UNIX)
        with acting_as(uid):
            connection.connect(str(self.path))
        connection.settimeout(120)
        return connection

    def ask(self, question, uid=None):
        with self.connect(uid) as connection:
            connection.sendall(question)
            return read_all(connection)

    def vouch(self, client, user=ME, pid=None, uid=None):
        server = client.socket.getpeername()[1]
        return self.ask(f"1|6|head01|{server}|1|{len(str(user))}|{user}|{pid or os.getpid()}|"
                        f"{client.port}|".encode(), uid)


@pytest.fixture
def socket_path():
    """Short enough for a socket's address, and within other users' reach."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o711)
        yield Path(folder) / "socket"


@pytest.fixture
def trqauthd(socket_path):
    """Runs it in the foreground, so that a crash or a leak fails the test."""
    running = []

    def start(system):
        daemon = Trqauthd(system, socket_path)
        running.append(subprocess.Popen(["trqauthd", "-F", "--socket", socket_path],
                                        env=system.env, stderr=subprocess.PIPE))
        daemon.process = running[-1]

        def answers():
            with suppress(OSError):
                return daemon.ask(b"5|").startswith(b"0|")
        wait_until(answers)
        return daemon
    yield start
    for process in running:
        if process.returncode is None:
            process.terminate()
            assert process.communicate()[1] == b"" and process.returncode == 0
    assert not socket_path.exists()


# ---- Options, and our own commands ----

def test_commands_reach_a_port(run, env, serve):
    system = serve()
    address = f"localhost:{system.port}"
    assert f"TCP     {address}\n" in system.run("pbsgrid", "status").stdout
    assert address in system.up().stdout
    remote = {**env, "PBS_DEFAULT": address}
    assert run("qsub", input="true\n", env=remote).stdout == "0.pbsgrid\n"
    assert run("qsub", "-q", f"batch@head01:{system.port}", input="true\n").stdout == "1.pbsgrid\n"
    assert "0.pbsgrid" in run("qstat", "0", env=remote).stdout
    run("qdel", f"1@127.0.0.1:{system.port}")
    assert system.job("1")["job_state"] in "EC"
    run("pbsgrid", "clock", "drain", env=remote)
    status = json.loads(run("pbsgrid", "status", "--json", env=remote).stdout)
    assert (status["jobs"]["C"], status["port"], status["dir"]) == (2, system.port, None)
    assert "PBSGRID_DIR" in run("pbsgrid", "down", env=remote, status=1).stderr


def test_a_port_that_nobody_listens_on(run):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        done = run("qstat", f"@head01:{reserved.getsockname()[1]}", status=111)
    assert "cannot connect to server head01 (errno=111) Connection refused" in done.stderr


def test_with_names_its_port(run):
    done = run("pbsgrid", "with", "--port", "0", "--", "sh", "-c",
               "unset PBSGRID_DIR; echo true | qsub")
    assert done.stdout == "0.pbsgrid\n"


def test_access_lasts_for_one_run(live, serve, connect):
    system = serve("--shared")
    assert system.status()["shared"] is True
    system.up("--port", system.port, "--shared")
    assert "with --shared" in system.up("--port", "0", status=1).stderr
    assert f"on port {system.port}" in system.up("--port", "1", status=1).stderr

    other = live.stopped()
    assert "Address already in use" in other.up("--port", system.port, status=1).stderr
    assert "needs --port" in other.up("--shared", status=2).stderr
    if os.geteuid() != 0:
        assert "needs root" in other.up("--shared", "--port", "0", "--execute", status=2).stderr
    other.up("--name", "still-free-to-choose")

    assert connect(system).is_served() == 15021
    system.kill()
    system.up("--port", system.port)
    system.kill()
    system.up()
    assert (system.status()["port"], system.status()["shared"]) == (None, False)
    assert "without --port" in system.up("--port", "0", status=1).stderr


def test_it_listens_on_one_address_alone(serve):
    system = serve()
    sockets = {os.readlink(fd) for fd in Path(f"/proc/{system.pid}/fd").iterdir()}
    address = int.from_bytes(socket.inet_aton("127.0.0.1"), sys.byteorder)
    assert [row[1] for row in tcp_sockets() if f"socket:[{row[9]}]" in sockets] == [
        f"{address:08X}:{system.port:04X}"]


# ---- Identity ----

@pytest.mark.parametrize("version", [1, 2])
def test_a_connection_must_be_vouched_for(serve, connect, version):
    system = serve()
    client, voucher = connect(system, version=version), connect(system, version=version)
    assert client.ask(QUEUE2, "", "", {}) == (15021, 7, "Invalid credential")
    assert voucher.vouch(client, "impostor") == 15021
    for port in 0, system.port, 65536 + client.port:
        assert voucher.vouch(SimpleNamespace(port=port)) == 15135
    assert client.is_served() == 15021
    assert voucher.vouch(client) == 0
    assert system.job(client.submit({}).split(".")[0])["Job_Owner"].startswith(f"{ME}@")
    assert voucher.ask(SHUTDOWN, 2)[0] == 15021
    voucher.disconnect()


def test_little_is_read_from_an_unknown_sender(serve, connect):
    client = connect(serve())
    client.socket.sendall(message(STATUS_JOB, "", {"a": "x" * 2 ** 20})[:128 * 1024 + 1])
    assert client.reply()[0] == 15021 and client.input.read() == b""


@needs_root
def test_only_the_owner_is_admitted(serve, connect):
    system = serve()
    guest, owner = connect(system, uid=GUEST), connect(system)
    assert [guest.vouch(guest, GUEST), guest.vouch(guest, ME), guest.vouch(owner, ME),
            owner.vouch(guest, GUEST), owner.vouch(guest, ME)] == [15007] * 4 + [15021]
    assert guest.is_served() == owner.is_served() == 15021
    crowd = [connect(system, uid=GUEST) for _ in range(16)]
    assert crowd[-2].is_served() == 15021 and crowd[-1].input.read() == b""


@needs_root
def test_a_shared_system_knows_its_users_apart(serve, connect):
    system = serve("--shared")
    guest, other = connect(system, uid=GUEST), connect(system, uid=OTHER_GUEST)
    assert [other.vouch(guest, GUEST), guest.vouch(guest, ME), guest.vouch(guest, GUEST),
            other.vouch(other, OTHER_GUEST)] == [15021, 15021, 0, 0]
    job = guest.submit({})
    assert system.job("0")["Job_Owner"].startswith(f"{GUEST}@")
    assert other.ask(6, 1, 2, job, {})[0] == 15007
    assert guest.ask(SHUTDOWN, 2)[0] == guest.ask(7000, "drain", {})[0] == 15007
    assert system.states() == "R"


@needs_root
def test_a_closed_socket_is_not_taken_for_roots(serve):
    system = serve()
    os.kill(system.pid, signal.SIGSTOP)
    try:
        with closing(TcpClient(system.port, GUEST)) as guest:
            guest.socket.sendall(b"".join(map(encode, (2, 2, AUTHENTICATE, ME, guest.port, 0))) +
                                 message(QUEUE2, "", "", {}))
        ports = f":{guest.port:04X}", f":{system.port:04X}"
        wait_until(lambda: any((row[1][-5:], row[2][-5:]) == ports and row[7] == "0"
                               for row in tcp_sockets()))
    finally:
        os.kill(system.pid, signal.SIGCONT)
    for _ in range(3):
        system.status()
    assert system.qsub() == "0"


def test_idle_slow_and_deaf_clients_hold_up_nobody(serve, connect, trqauthd):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    system = serve()
    daemon = trqauthd(system)
    system.qsub("-t", "1-2000")
    idle = [connect(system) for _ in range(1000)]
    slow, deaf, busy = connect(system), connect(system), connect(system)
    with ExitStack() as stack:
        for _ in range(1000):
            stack.enter_context(daemon.connect()).sendall(b"1|6|he")
        assert [daemon.vouch(client) for client in (slow, deaf, busy)] == [b"0|0||"] * 3
    deaf.socket.sendall(message(STATUS_JOB, "", {}) * 100)
    for byte in message(STATUS_SERVER, "", {}):
        assert busy.is_served() == 0
        slow.socket.sendall(bytes([byte]))
    assert slow.reply()[0] == 0
    assert all(client.vouch(client) == client.is_served() == 0 for client in idle)


# ---- trqauthd ----

def test_trqauthd_follows_the_system(live, trqauthd):
    system = live.stopped()
    daemon = trqauthd(system)
    assert daemon.ask(b"2|").startswith(b"15133|")
    system.up("--port", "0")
    expected = f"0|9|localhost|{system.status()['port']}|".encode()
    assert [daemon.ask(question) for question in (b"2|", b"3|", b"5|")] == [expected] * 3
    system.kill()
    wait_until(lambda: not system.is_locked())
    assert daemon.ask(b"2|").startswith(b"15133|")


def test_trqauthd_believes_only_the_kernel(serve, connect, trqauthd):
    system = serve()
    daemon, client = trqauthd(system), connect(system)
    assert daemon.vouch(client, user="impostor").startswith(b"15008|")
    assert daemon.vouch(client, pid=os.getpid() + 1).startswith(b"15008|")
    assert daemon.vouch(SimpleNamespace(socket=client.socket, port=system.port))[:6] == b"15135|"
    assert client.is_served() == 15021
    assert daemon.vouch(client) == b"0|0||" and client.is_served() == 0


@needs_root
@pytest.mark.parametrize("options, code", [([], b"15007|"), (["--shared"], b"0|")])
def test_trqauthd_and_other_users(serve, connect, trqauthd, options, code):
    system = serve(*options)
    daemon = trqauthd(system)
    assert daemon.vouch(connect(system, uid=GUEST), GUEST, uid=GUEST).startswith(code)
    assert daemon.vouch(connect(system), GUEST, uid=GUEST).startswith(b"15135|")
    assert daemon.ask(f"4|5|{GUEST}|{os.getpid()}|".encode(), GUEST).startswith(b"15007|")


@pytest.mark.parametrize("reply, code", [(b"", b"15133|"), (b"HTTP/1.1 400", b"15033|")])
def test_trqauthd_and_a_server_that_is_not_ours(live, trqauthd, reply, code):
    daemon = trqauthd(live.stopped())
    with socket.create_server(("127.0.0.1", 0)) as mock, dial(mock.getsockname()[1]) as client, \
            mock.accept()[0], daemon.connect() as caller:
        caller.sendall(f"1|1|h|{client.getpeername()[1]}|1|{len(ME)}|{ME}|{os.getpid()}|"
                       f"{client.getsockname()[1]}|".encode())
        with mock.accept()[0] as accepted:
            assert daemon.ask(b"5|").startswith(b"0|")
            accepted.sendall(reply)
            accepted.shutdown(socket.SHUT_WR)
            assert read_all(caller).startswith(code)


@contextmanager
def guests_port():
    """Another user's listener, which says yes to every request. Gives what it was sent, too."""
    heard = []

    def agree(connection):
        with connection, suppress(OSError):
            while data := connection.recv(1 << 16):
                heard.append(data)
                connection.sendall(b"".join(map(encode, (2, 2, 0, 0, 1))))

    def accept():
        with suppress(OSError):
            while True:
                connection = listener.accept()[0]
                os.fchown(connection.fileno(), GUEST, -1)
                threading.Thread(target=agree, args=[connection], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield listener.getsockname()[1], heard
        listener.shutdown(socket.SHUT_RDWR)


@needs_root
def test_no_job_goes_to_another_users_port(run, env, live, trqauthd):
    with guests_port() as (port, heard):
        env = {**env, "PBS_DEFAULT": f"localhost:{port}", "TOKEN": "secret"}
        env.pop("PBSGRID_DIR", None)
        done = run("qsub", "-V", input="echo secret", env=env, status=None)
        assert done.returncode and f"PBSGRID_OWNER={GUEST}" in done.stderr
        assert heard and b"secret" not in b"".join(heard)
        with closing(TcpClient(port)) as client:
            assert client.is_served() == 0
            assert trqauthd(live.stopped()).vouch(client).startswith(b"15007|")
        run("qdel", "7", env={**env, "PBSGRID_OWNER": f"nobody,{GUEST}"})


def test_trqauthd_survives_garbage(live, trqauthd):
    daemon, rng = trqauthd(live.stopped()), random.Random(4)
    whole = b"1|6|head01|1|1|8|impostor|218|2|"
    for question in b"0|", b"6|", b"|", b"-1|", b"1|2000000000|", b"1|1|ab|", b"0" * 11:
        assert daemon.ask(question).startswith(b"15004|")
    for at in range(len(whole)):
        for sample in whole[:at], whole[:at] + rng.randbytes(1) + whole[at + 1:]:
            with daemon.connect() as connection:
                connection.sendall(sample)
                connection.shutdown(socket.SHUT_WR)
                assert read_all(connection)[:6] in (b"", b"15004|", b"15008|", b"15133|")


def test_trqauthd_starts_and_stops(live, trqauthd, socket_path):
    system = live.stopped()
    daemon = trqauthd(system)
    assert "already answers" in daemon.run(status=1).stderr
    daemon.process.kill()
    daemon.process.communicate()
    daemon.run()
    try:
        assert daemon.ask(b"5|") == b"0|9|localhost|0|"
    finally:
        daemon.run("-d")
    assert "cannot find" in daemon.run("-d", status=1).stderr
    socket_path.write_text("someone's file")
    assert "cannot listen" in daemon.run(status=1).stderr
    assert socket_path.read_text() == "someone's file"
    socket_path.unlink()


# ---- What Torque's own commands sent ----

def as_ours(recorded, **fields):
    """Recorded bytes with fields replaced, each by (theirs, ours)."""
    for theirs, ours in fields.values():
        assert theirs in recorded
        recorded = recorded.replace(theirs, ours)
    return recorded


def replay(client, capture, count):
    """Sends a whole capture, and gives (code, choice, payload) of its replies."""
    client.socket.sendall(capture.read_bytes())
    replies = [client.reply() for _ in range(count)]
    assert client.input.read() == b""
    return replies


def test_torque_6_commands(serve, connect, trqauthd, shared):
    wire, system = shared("torque/wire"), serve("--name", "head01")
    daemon = trqauthd(system)
    port = b"15001", b"%d" % system.port

    def vouched():
        assert daemon.ask((wire / "trqauthd-client.request").read_bytes()) == as_ours(
            (wire / "trqauthd-client.reply").read_bytes(), port=port,
            host=(b"6|head01", b"9|localhost"))
        client = connect(system)
        question = as_ours((wire / "trqauthd-client.2.request").read_bytes(), server=port,
                           rest=(b"5|alice|218|52260",
                                 f"{len(ME)}|{ME}|{os.getpid()}|{client.port}".encode()))
        assert daemon.ask(question) == (wire / "trqauthd-client.2.reply").read_bytes()
        return client

    for name in "qstat-empty", "qsub-plain":
        client = vouched()
        client.socket.sendall((wire / f"{name}.request").read_bytes())
        assert client.input.read() == (wire / f"{name}.reply").read_bytes()
    ((code, _, jobs),) = replay(vouched(), wire / "qstat.request", 1)
    assert code == 0 and dict(jobs["0.head01"])["Job_Owner"].startswith(f"{ME}@")
    assert replay(vouched(), wire / "qdel-unknown-id.request", 1)[0][0] == 15001
    assert replay(connect(system), wire / "qstat.request", 1) == [(15021, 7, "Invalid credential")]


@pytest.mark.parametrize("version, voucher, port, submit", [
    (2, "wire/trqauthd-server", 52260, "wire/qsub-plain"),
    (1, "v2.5/wire/v1-qsub.2", 39314, "v2.5/wire/v1-qsub"),
])
def test_torques_own_vouchers(serve, connect, shared, version, voucher, port, submit):
    torque, system = shared("torque"), serve("--name", "head01")
    client, helper = connect(system, version=version), connect(system)
    name = b"1+5alice" if version == 2 else b"+5alice"
    helper.socket.sendall(as_ours((torque / f"{voucher}.request").read_bytes(),
                                  who=(name + encode(port), encode(ME) + encode(client.port))))
    assert helper.input.read() == (torque / f"{voucher}.reply").read_bytes()
    client.socket.sendall((torque / f"{submit}.request").read_bytes())
    assert client.input.read() == (torque / f"{submit}.reply").read_bytes()
    assert system.states() == "R"
