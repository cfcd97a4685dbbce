"""Past a limit of the manual the refusal names it, and needs little memory or time."""
import gzip
import resource
import struct
from contextlib import suppress

import pytest
from conftest import BIN
from executing import Cluster
from joining import Node
from serving import serving
from test_execute_tasks import Wire
from test_join import Call
from test_live_tls import certify
from test_live_wire import QUEUE2, SCRIPT2, STATUS_JOB, Client, encode, message
from test_routing import CONTROL, Visitor

pytest_plugins = ["live", "executing"]

MIB = 1 << 20
BILLION = 1_000_000_000
HEADER = "id,submit,runtime\n"
SITE = '<grid><site name="a">{}</site></grid>'
ENTITIES = ('<?xml version="1.0"?>\n<!DOCTYPE a [<!ENTITY e0 "ha">'
            + "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12)) + "]>\n")
ENTITY_REFUSAL = "w:2: <!DOCTYPE> is not allowed"
REPLAY, PLACE, IMPORT, GRID = ["replay"], ["place"], ["import"], ["replay", "/dev/null", "--grid"]
MAUI = ["replay", "/dev/null", "--maui"]


@pytest.fixture
def capped(env):
    """Options that give a command 1 GB, and end it if it computes for long.

    ASan reserves terabytes of addresses, so there its own limits stand in.
    """
    sanitized = "-fsanitize=address" in (BIN.parent / "config.status").read_text()
    if sanitized:
        env["ASAN_OPTIONS"] = (env.get("ASAN_OPTIONS", "")
                               + ":hard_rss_limit_mb=953:max_allocation_size_mb=953")

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        if not sanitized:
            resource.setrlimit(resource.RLIMIT_AS, (BILLION, BILLION))
    return {"preexec_fn": cap}


@pytest.fixture
def refusal(run, capped, tmp_path):
    def refuse(words, data):
        (tmp_path / "w").write_bytes(data.encode() if isinstance(data, str) else data)
        done = run("pbsgrid", *words, "w", status=1, **capped)
        return " ".join((done.stdout + done.stderr).split())
    return refuse


@pytest.fixture
def system(live, capped):
    made = live.stopped()
    made.up("--clock", "manual", "--grid", live.grid, **capped)
    return made


CASES = {
    "script": (PLACE, lambda: "true\n" * (4 * MIB), "16 MiB"),
    "directive": (PLACE, lambda: "#PBS -v a=" + "b" * 32768, "32768"),
    "options": (PLACE, lambda: "".join(f"#PBS -v a{i}=b\n" for i in range(10001)), "10000"),
    "array": (PLACE, lambda: f"#PBS -t 0-{BILLION - 1}\n", "100000"),
    "cores": (PLACE, lambda: f"#PBS -l nodes={BILLION}:ppn={BILLION}\n", str(BILLION)),
    "rsl-nesting": (PLACE, lambda: "&(executable=a)(arguments=" + "(" * MIB, "32"),
    "rsl-parts": (PLACE, lambda: "+" + "(&(executable=a))" * 257, "256"),
    "rsl-expansion": (PLACE, lambda: "&(rsl_substitution=(v0 ha)" + "".join(
        f"(v{i + 1} $(v{i})#$(v{i}))" for i in range(40)) + ")(executable=$(v40))", "4 MiB"),
    "line": (REPLAY, lambda: HEADER + "1" * 64 * MIB, "w:2: the line is over the limit of 64 MiB"),
    "row": (REPLAY, lambda: HEADER + '"' + ("a" * MIB + "\n") * 64,
            "w:2: the row is over the limit of 64 MiB"),
    "columns": (REPLAY, lambda: "id,submit,runtime" + "," * MIB, "at most 16384 columns"),
    "grid-entities": (GRID, lambda: ENTITIES + '<grid name="&e12;"/>', ENTITY_REFUSAL),
    "workflow-entities": (REPLAY, lambda: ENTITIES + '<workflow name="&e12;"/>', ENTITY_REFUSAL),
    "dump-entities": (IMPORT, lambda: ENTITIES + "<Data><Node>&e12;</Node></Data>", ENTITY_REFUSAL),
    "xml-nesting": (REPLAY, lambda: "<workflow>" + "<a>" * MIB, "limit of 256 deep"),
    "xml-text": (GRID, lambda: '<grid name="' + "a" * 11 * MIB + '"/>', "limit of 10 MB"),
    "json-nesting": (REPLAY, lambda: '{"workflow":' + "[" * MIB, "limit of 2048 deep"),
    "nodes": (GRID, lambda: SITE.format(f'<nodes count="{BILLION}" cores="1"/>'), "1000000"),
    "hosts": (GRID, lambda: SITE.format('<nodes names="n[1-999999999]" cores="1"/>'), "1000000"),
    "maui": (MAUI, lambda: "USERCFG[a] \\\n" * MIB, "limit of 4 MiB"),
    "host-pattern": (MAUI, lambda: "SRCFG[r] HOSTLIST=(((a{255}){255}){255}){255}", "too large"),
    "host-pattern-nesting": (MAUI, lambda: f"SRCFG[r] HOSTLIST={'(' * 30000}a{')' * 30000}",
                             "too large"),
}


@pytest.mark.parametrize("case", CASES)
def test_files(refusal, case):
    words, make, cause = CASES[case]
    assert cause in refusal(words, make())


def test_a_maui_cfg_of_many_names(run, capped, tmp_path):
    users = [f"u{number}" for number in range(40000)]
    (tmp_path / "maui.cfg").write_text(
        "".join(f"USERCFG[{user}] MAXJOB=1\n" for user in users)
        + f"SRCFG[r] PERIOD=INFINITY HOSTLIST=n1 USERLIST={','.join(users)}\n")
    (tmp_path / "nodes").write_text("n1 np=2\n")
    grid = run("pbsgrid", "import", "nodes", "maui.cfg", **capped).stdout
    assert grid.count("<credential ") == len(users) and ",".join(users) in grid.replace(" ", ",")


@pytest.mark.parametrize("words, head, filler", [
    (REPLAY, HEADER, "\0"), (REPLAY, HEADER, "1,0,1\n"), (REPLAY, "<workflow>\n", "<a/>\n"),
    (REPLAY, '{"workflow":[\n', "{},\n"), (IMPORT, "<Data><Node>\n", "<a/>\n"),
], ids=["zeros", "table", "xml", "json", "dump"])
def test_a_compression_bomb(refusal, words, head, filler):
    """4 GiB in 4 MB."""
    member = gzip.compress(filler.encode() * (MIB // len(filler)))
    assert "over the limit of 100 times" in refusal(words, gzip.compress(head.encode())
                                                    + member * 4096)


@pytest.mark.parametrize("words", [PLACE, REPLAY, GRID], ids=["script", "workload", "grid"])
def test_endless_input(run, capped, words):
    done = run("pbsgrid", *words, "/dev/zero", status=1, **capped)
    assert "/dev/zero" in done.stdout + done.stderr


@pytest.mark.parametrize("items, cause", [
    ((STATUS_JOB, "ann", 2 * BILLION), "4096"),
    ((STATUS_JOB, "ann", "", 2 * BILLION), "65536"),
    ((QUEUE2, "ann", "", "", 1, 9, "Job_Name", 0, 2 * BILLION), str(16 * MIB)),
    ((SCRIPT2, "ann", 0, 0, 2 * BILLION, "", 2 * BILLION), str(16 * MIB)),
    ((QUEUE2, "ann", "", "", 3, *(9, "Job_Name", 0, "a" * 12 * MIB, 0) * 3), str(32 * MIB)),
], ids=["id", "list", "value", "script", "whole"])
def test_a_count_of_two_billion_or_a_long_request(system, items, cause):
    client = Client(system)
    with suppress(BrokenPipeError, ConnectionResetError):
        client.socket.sendall(b"".join(map(encode, (2, 2, *items))))
    code, _, text = client.reply()
    client.close()
    assert code != 0 and cause in text
    assert system.qsub() == "0"


def test_an_array_of_a_billion(system, capped):
    members = f"0-{BILLION - 1}"
    done = system.run("qsub", "-t", members, input="true\n", status=None, **capped)
    assert done.returncode > 0 and "100000" in done.stderr
    client = Client(system)
    code, _, text = client.ask(QUEUE2, "", "", {"job_array_request": members})
    client.close()
    assert code != 0 and "100000" in text
    assert system.jobs() == {}


def test_openpbs_options(live, capped):
    system = live.stopped()
    system.up("--clock", "manual", "--dialect", "openpbs", **capped)
    for options in (["-J", f"1-{BILLION - 1}"], ["-l", f"select={BILLION}:ncpus=2"],
                    ["-l", f"select=1:ncpus=1:mpiprocs={BILLION}"]):
        assert system.run("qsub", *options, input="true\n", status=None, **capped).returncode > 0
    assert system.jobs() == {}


@pytest.fixture
def executing(live, home, capped, tmp_path):
    system = live.stopped()
    system.up("--clock", "manual", "--nodes", "1x2", "--execute", "--no-profile", "--tls",
              "127.0.0.1:0", **capped)
    system.address = system.status()["tls"]
    return Cluster(system, tmp_path, home)


def test_the_task_manager(executing):
    wire = Wire(executing)
    for spawn in (2 * BILLION, "true"), (1, 2 * BILLION), (2, "true", "a" * 5 * MIB, ""):
        assert wire.exchange(wire.request(102, 1, *spawn)) == b""
    assert wire.exchange(wire.request(100))


def test_a_nodes_frame_and_a_servers_offer(executing, tmp_path):
    with Call(executing, Node(executing, "n1", tmp_path / "n1").certify()) as call:
        call.socket.sendall(struct.pack(">I", 2 * BILLION))
        assert call.receive() == b""
    visitor = Visitor(executing.system, certify(executing.system, "--server", "a"))
    piece = "A" * 12 * MIB
    with suppress(OSError):
        visitor.client.socket.sendall(message(CONTROL, "offer", dict.fromkeys("abc", piece)))
    code, _, text = visitor.client.reply()
    visitor.client.close()
    assert code != 0 and str(32 * MIB) in text
    assert executing.jobs() == {} and executing.qsub("-h") == "0"


def test_the_live_page(system, capped):
    with serving(system, **capped) as web:
        assert web.send("/api/submit", "x" * (MIB + 1)).status == 413
        assert web.send("/api/view", "[" * (MIB - 1)).status == 400
        assert web.send("/api/view", "{}", Cookie="x" * 65536).status == 400
        assert web.call("view")["job_page"]["rows"] == []
