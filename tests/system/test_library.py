"""libtorque as other programs use it: through ctypes, and from C after an installation."""
import re
import socket
import sys
import textwrap
import threading
from pathlib import Path

import pytest

from conftest import BIN, ROOT, built_with
from mock_server import DONE, UNKNOWN, dis, job, refusal, unordered

pytest_plugins = ["live", "mock_server"]

HERE = Path(__file__).parent
BUILD = BIN.parent
LIBRARY = BUILD / "lib" / "libtorque.so"

# What ood_core, Galaxy, pbs_python, pbs-drmaa and Maui bind.
BOUND = """
    pbs_errno pbs_server pbs_strerror pbse_to_txt pbs_default pbs_connect pbs_disconnect pbs_submit
    pbs_deljob pbs_holdjob pbs_rlsjob pbs_statjob pbs_statnode pbs_statque pbs_statserver
    pbs_selstat pbs_statfree pbs_manager pbs_alterjob pbs_runjob pbs_asyrunjob pbs_selectjob
    pbs_sigjob pbs_movejob pbs_orderjob pbs_msgjob pbs_locjob pbs_rerunjob pbs_terminate
    pbs_rescquery pbs_rescreserve pbs_rescrelease pbs_geterrmsg pbs_stagein avail totpool usepool
    get_svrport openrm closerm downrm configrm addreq allreq getreq flushreq activereq fullresp
    log_open log_close log_err log_event log_record setup_env chk_file_sec rpp_fd log_event_mask
    log_buffer chk_file_sec_stderr log_mutex job_log_mutex begin_rm_req pbs_submit_hash_ext
    trq_get_if_name trq_set_preferred_network_interface
""".split()
BOUND_IN_CXX = """
    _Z10log_recordiiPKcS0_ _Z7log_erriPKcS0_ _Z9log_eventiiPKcS0_ _Z12chk_file_secPKciiiiPc
    _Z13log_availablei _Z7log_extiPKcS0_i _Z8log_initPKcS0_
""".split()


def sanitized():
    return any(flag.startswith("-fsanitize") for flag in built_with("CFLAGS"))


@pytest.fixture
def python(run, env):
    """Runs a snippet in its own process, where a crash is an ordinary failure."""
    def run_snippet(code, **variables):
        variables.update(LIBTORQUE=str(LIBRARY), PYTHONPATH=str(HERE), PYTHONDONTWRITEBYTECODE="1")
        if sanitized():
            runtimes = [run(*built_with("CC"), f"-print-file-name=lib{name}.so").stdout.strip()
                        for name in ("asan", "ubsan")]
            # Python itself leaks; the C program below is checked for leaks.
            variables.update(LD_PRELOAD=" ".join(runtimes), ASAN_OPTIONS="detect_leaks=0")
        return run(sys.executable, "-c", "from libtorque import *\n" + textwrap.dedent(code),
                   env={**env, **variables})
    return run_snippet


def test_exports_what_the_headers_declare_and_needs_only_libc(run):
    exported = {line.split()[-1] for line in run("nm", "-D", "--defined-only", LIBRARY)
                .stdout.splitlines()}
    headers = "".join(path.read_text() for path in (ROOT / "lib" / "include").glob("*.h")
                      if path.name != "pbsgrid_policy.h")
    declared = re.findall(r"^(?!typedef|enum)\w[\w *]*?[ *](\w+)[(;[]", headers, re.M)
    declared = set(declared) - {"sockaddr"} | set(BOUND_IN_CXX)
    assert exported == declared >= set(BOUND) and "pbs_submit_hash" not in exported
    dynamic = run("readelf", "-d", LIBRARY).stdout
    needed = set(re.findall(r"NEEDED.*\[(?!ld-)(\w+)", dynamic))
    runtimes = {"libasan", "libubsan", "libgcc_s"} if sanitized() else set()
    assert needed - runtimes == {"libc"} and "[libtorque.so.2]" in dynamic


def test_a_program_built_against_the_installed_library(run, env, live, tmp_path):
    prefix = tmp_path / "prefix"
    plain = {name: value for name, value in env.items() if not name.startswith(("MAKE", "MFLAGS"))}
    run("make", "-C", BUILD, "install", f"prefix={prefix}", env=plain)
    flags = run(prefix / "bin" / "pbs-config", "--cflags", "--libs").stdout.split()
    assert str(BUILD) not in " ".join(flags)
    packaged = run("pkg-config", "--cflags", "--libs", "torque",
                   env={**env, "PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig")})
    assert set(packaged.stdout.split()) == {flag for flag in flags if "rpath" not in flag}
    run(*built_with("CC"), *built_with("CFLAGS"), *built_with("LDFLAGS"), "-std=c99", "-pedantic",
        "-Wall", "-Werror", HERE / "library_user.c", "-o", "user", *flags)
    (tmp_path / "job.sh").write_text("true\n")
    assert live("--name", "head").run("./user", "job.sh").stdout.splitlines() == [
        "40 32 40 32 head", "0.head from_c W", "0.head from_c H", "0.head from_c C"]
    run("make", "-C", BUILD, "uninstall", f"prefix={prefix}", env=plain)
    assert [path for path in prefix.rglob("*") if not path.is_dir()] == []


def test_pbs_config_also_serves_the_build_folder(run):
    assert (Path(run("pbs-config", "--libdir").stdout.strip()) / "libtorque.so").exists()
    assert (Path(run("pbs-config", "--includedir").stdout.strip()) / "pbs_ifl.h").exists()
    assert run("pbs-config", "--version").stdout == "6.1.3\n"
    assert "unknown option" in run("pbs-config", "--bogus", status=2).stderr


def test_does_what_torques_did_in_the_recording(python, server, torque):
    server.replies = torque.replies("probes/api-demo")
    python(f"""
        c = lib.pbs_connect(None)
        assert (c, c_char_p.in_dll(lib, "pbs_server").value, lib.pbs_default()) == (
            1, b"head01", b"head01")
        given = attributes((b"Job_Name", None, b"api_job"), (b"Hold_Types", None, b"u"),
                           (b"Resource_List", b"walltime", b"120"))
        script = {bytes(torque.folder / "probes" / "scripts" / "hello.sh")}
        id = taken(lib.pbs_submit(c, given, script, None, None))
        assert (id, errno.value) == (b"99.head01", 0)
        wanted = attributes((b"job_state", None, None), (b"Resource_List", b"walltime", None))
        assert read(lib.pbs_statjob(c, id, wanted, None)) == {{
            id: [(b"job_state", None, b"H"), (b"Resource_List", b"walltime", b"00:02:00")]}}
        assert len(read(lib.pbs_statjob(c, id, None, None))[id]) == 18
        assert taken(lib.pbs_locjob(c, id, None)) == b"head01"
        named = attributes((b"Job_Name", None, b"api_job"), op=4)
        assert list(read(lib.pbs_selstat(c, named, None))) == [id]
        assert not lib.pbs_statjob(c, b"999.head01", None, None)
        assert (errno.value, lib.pbs_geterrmsg(c)) == (15001, b"Unknown Job Id Error")
        assert not lib.pbs_statjob(c, id, attributes((b"nonesuch", None, None)), None)
        assert errno.value == 15002
        assert (lib.pbs_deljob(c, b"999.head01", None), errno.value) == (15001, 15001)
        assert (lib.pbs_deljob(c, id, None), errno.value, lib.pbs_geterrmsg(c)) == (0, 0, None)
        assert lib.pbs_disconnect(c) == 0
    """)
    assert unordered(server.requests) == unordered(torque.requests("probes/api-demo"))


def test_serves_ood_cores_habits(python, server, tmp_path):
    (tmp_path / "job.sh").write_text("true\n")
    server.replies = [dis(2, 2, 0, 0, 2, "1.head01"), DONE, UNKNOWN]
    python("""
        c = lib.pbs_connect(b"head01")
        lib.pbs_submit(c, attributes((b"Job_Name", b"", b"a"), op=4), b"job.sh", b"q@head01", None)
        statuses = lib.pbs_statjob(c, b"", None, None)
        lib.pbs_disconnect(c)
        lib.pbs_statfree(statuses)
        assert not statuses and errno.value == 15001
        assert lib.pbs_strerror(15001) == lib.pbse_to_txt(15001) == b"Unknown Job Id Error"
    """)
    assert (server.requests[0]["text"], server.requests[0]["attributes"]) == (
        "q@head01", [("Job_Name", "a", 0)])


def test_a_second_statfree_never_harms_a_later_list(python, server):
    server.usual = job("1", a="b")
    python("""
        c = lib.pbs_connect(None)
        freed = []
        for _ in range(5000):
            statuses = lib.pbs_statjob(c, None, None, None)
            for old in freed[:1] + freed[-3:]:
                lib.pbs_statfree(old)
            assert read(statuses) == {b"1": [(b"a", None, b"b")]}
            lib.pbs_statfree(statuses)
            freed.append(statuses)
        assert len({ctypes.addressof(old.contents) for old in freed}) == len(freed)
    """)


def test_statfree_takes_lists_that_a_program_joined_or_made(python, server):
    server.usual = job("1", a="b")
    python("""
        c = lib.pbs_connect(None)
        own = ctypes.cast(libc.calloc(1, ctypes.sizeof(Status)), POINTER(Status))
        first, second = (lib.pbs_statjob(c, None, None, None) for _ in range(2))
        own.contents.next, first.contents.next = first, second
        lib.pbs_statfree(own)
        assert read(second) == {None: []}
    """)


def test_a_failed_connection_is_the_negated_number(python):
    python("""
        assert (lib.pbs_connect(None), errno.value) == (-111, 111)
        assert b"cannot connect to server" in lib.pbs_geterrmsg(-111)
        assert lib.pbs_strerror(111) == lib.pbs_strerror(-111) == b"Connection refused"
        assert lib.pbs_default()
    """)


def test_mistakes_are_errors_and_not_crashes(python, server):
    python("""
        c = lib.pbs_connect(None)
        assert not lib.pbs_submit(c, None, b"missing.sh", None, None) and errno.value == 15044
        assert b"missing.sh" in lib.pbs_geterrmsg(c)
        assert not lib.pbs_submit(c, None, b"/dev/zero", None, None) and errno.value == 15044
        assert lib.pbs_alterjob(c, b"1", attributes((None, None, None)), None) == 15034
        circle = attributes((b"a", None, b"b"))
        circle.contents.next = circle
        assert lib.pbs_alterjob(c, b"1", circle, None) == 15034
        lib.pbs_disconnect(c)
        for stale in c, 0, -1, 2**31 - 1:
            assert lib.pbs_deljob(stale, b"1", None) == lib.pbs_disconnect(stale) == 15004
            assert not lib.pbs_statserver(stale, None, None) and not lib.getreq(stale)
    """)
    assert server.requests == []


def test_threads_share_connections_and_make_their_own(python, live):
    system = live()
    for _ in range(8):
        system.qsub("-h")
    python("""
        from concurrent.futures import ThreadPoolExecutor
        shared = lib.pbs_connect(None)

        def ask(turn):
            c = shared if turn % 2 else lib.pbs_connect(None)
            statuses = lib.pbs_statjob(c, b"%d" % (turn % 8), None, None)
            (name,) = read(statuses)
            lib.pbs_statfree(statuses)
            if c != shared:
                lib.pbs_disconnect(c)
            return int(name.split(b".")[0])
        assert list(ThreadPoolExecutor(8).map(ask, range(800))) == list(range(8)) * 100
    """, PBSGRID_DIR=str(system.folder))


def test_a_schedulers_calls(python, server):
    amounts = dis(2, 2, 0, 0, 9, 1, 3, 2, 1, 4)
    server.replies = [dis(2, 2, 0, 2, 5, 2, "1.h", "2.h"), DONE, DONE,
                      dis(2, 2, 0, 0, 9, 2, 1, 2, 3, 4, 5, 6, 7, 8), amounts, amounts, amounts,
                      refusal(15031, "no"), dis(2, 2, 0, 7, 1), DONE, amounts]
    python("""
        c = lib.pbs_connect(None)
        ids = lib.pbs_selectjob(c, None, None)
        assert ids[:3] == [b"1.h", b"2.h", None]
        libc.free(ids)
        assert lib.pbs_stagein(c, b"1.h", b"n1", None) == lib.pbs_gpumode(c, b"n1", b"0", 3) == 0
        names, arrays = (c_char_p * 2)(b"nodes", b"nodes=2"), [(c_int * 2)() for _ in range(4)]
        assert lib.pbs_rescquery(c, names, 2, *arrays) == 0
        assert [list(array) for array in arrays] == [[1, 2], [3, 4], [5, 6], [7, 8]]
        assert (lib.totpool(c, 1), lib.usepool(c, 1)) == (10, 7)
        assert (lib.avail(c, b"nodes=1"), lib.avail(c, b"nodes=1")) == (b"yes", b"?")
        handle = c_int(0)
        assert lib.pbs_rescreserve(c, names, 1, ctypes.byref(handle)) == 0
        assert lib.pbs_rescrelease(c, handle) == 0
        assert lib.pbs_rescquery(c, names, 2, *arrays) == 15033
    """)
    assert [sent["type"] for sent in server.requests] == [16, 48, 62] + [24] * 5 + [25, 26, 24]
    assert server.requests[3]["resources"] == ["nodes", "nodes=2"]
    assert server.requests[9]["handle"] == 7


def monitor_session(python, exchanges, code):
    """Runs the code with `stream` open to a monitor that expects and gives those bytes."""
    heard = []

    def serve(listener):
        with listener.accept()[0] as peer:
            for request, reply in exchanges:
                heard.append(peer.recv(len(request), socket.MSG_WAITALL))
                for byte in reply:
                    peer.send(bytes([byte]))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(120)
        thread = threading.Thread(target=serve, args=(listener,))
        thread.start()
        python(f"stream = lib.openrm(b'127.0.0.1', {listener.getsockname()[1]})\n"
               + textwrap.dedent(code))
        thread.join()
    assert heard == [request for request, _ in exchanges]


CLOSE = (dis(1, 2, 1, 1), b"")


def test_the_monitor_client_sends_the_recorded_bytes(python, shared):
    request, reply = (shared(f"torque/wire/rm-query.{part}").read_bytes()
                      for part in ("request", "reply"))
    monitor_session(python, [(request.removesuffix(CLOSE[0]), reply), CLOSE], """
        assert lib.addreq(stream, b"ncpus") == 0
        assert taken(lib.getreq(stream)) == b"ncpus=2"
        assert lib.closerm(stream) == 0
    """)


def test_the_monitor_client_gathers_queries(python):
    monitor_session(python, [
        (dis(1, 2, 3, 2, "a", "size[fs=/]", "c"), dis(100, "a=1", "size[fs=/]=2kb", "c=3")),
        (dis(1, 2, 1, 2, "d"), dis(999)), (dis(1, 2, 1, 3, "file"), dis(100)),
        (dis(1, 2, 1, 4), dis(100)), CLOSE,
    ], """
        assert lib.activereq() == -2
        lib.addreq(stream, b"a"), lib.addreq(stream, b"size[fs=/]")
        assert lib.allreq(b"c") == 1 and lib.flushreq() == 0 and lib.activereq() == stream
        assert taken(lib.getreq(stream)) == b"a=1"
        lib.fullresp(0)
        assert taken(lib.getreq(stream)) == b"2kb"
        lib.addreq(stream, b"d")
        assert not lib.getreq(stream) and errno.value == 15043
        assert not lib.getreq(stream) and errno.value == 0
        assert lib.configrm(stream, None, b"file") == lib.downrm(None, stream) == 0
        assert (lib.closerm(stream), lib.closerm(stream)) == (0, -1)
        assert lib.get_svrport(b"no-such-service", b"tcp", 15003) == 15003
    """)


def test_what_only_pbs_python_binds(python, tmp_path):
    python("""
        assert ctypes.c_int.in_dll(lib, "rpp_fd").value == lib.begin_rm_req(77, None, 1) == -1
        assert lib.pbs_submit_hash_ext(1, *[None] * 7) == 15031 and not lib.trq_get_if_name()
        assert lib.trq_set_preferred_network_interface(b"lo", None) == 15031
        lib._Z13log_availablei.restype = ctypes.c_bool
        assert lib._Z8log_initPKcS0_(b"%h", b"head") == 0 and not lib._Z13log_availablei(1)
        assert lib.log_open(None, b".") == 0 and lib._Z13log_availablei(1)
        ctypes.POINTER(ctypes.c_long).in_dll(lib, "log_event_mask")[0] = 1
        lib._Z9log_eventiiPKcS0_(8, 3, b"1.h", b"masked")
        lib._Z9log_eventiiPKcS0_(0x8008, 3, b"1.h", b"forced")
        lib._Z7log_extiPKcS0_i(-1, b"main", b"odd", 4)
    """)
    assert [line.split(";")[-1] for path in sorted(tmp_path.glob("*.head"))
            for line in path.read_text().splitlines()] == [
                "Log opened", "forced", "LOG_WARNING::main, odd"]


def test_a_daemons_calls(python, tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "environment").write_text("# kept\nA=1=2\r\nTZ\nUNSET\n")
    python("""
        assert lib.log_open(None, b"missing") == -1 and lib.log_open(None, b"logs") == 0
        lib.log_event(8, 3, b"1.h;", b"Job Run\\nforged")
        lib.log_err(15001, b"main", b"lost")
        lib.log_close(1)
        lib.log_record(8, 3, b"1.h", b"after the end")
        os.chmod("environment", 0o644)
        assert lib.chk_file_sec(b"environment", 0, 0, 0o022, 0, None) == 0
        os.chmod("logs", 0o777)
        message = ctypes.create_string_buffer(1024)
        assert lib.chk_file_sec(b"logs", 1, 1, 0o022, 1, message) and b"logs" in message.value
        libc.getenv.restype = c_char_p
        assert lib.setup_env(b"environment") == 2
        assert [libc.getenv(name) for name in (b"A", b"TZ", b"PATH")] == [b"1=2", b"UTC", None]
    """)
    lines = [line.split(";") for path in sorted((tmp_path / "logs").iterdir())
             for line in path.read_text().splitlines()]
    assert [fields[-1] for fields in lines] == [
        "Log opened", "Job Run forged", "LOG_ERROR::Unknown Job Id Error (15001) in main, lost",
        "Log closed"]
    assert (lines[1][1], lines[1][3:5]) == ("0008", ["Job", "1.h "])


def test_what_ood_core_galaxy_drmaa_and_maui_read_of_a_real_server(python, live, tmp_path):
    system = live.small()
    system.qmgr("set server scheduling = false", "set node ALL properties = fast")
    (tmp_path / "job.sh").write_text("true\n")
    python("""
        import re

        def one(statuses):
            [items] = read(statuses).values()
            return {(name + b"." + resource if resource else name).decode(): value.decode()
                    for name, resource, value in items}
        c = lib.pbs_connect(lib.pbs_default())
        assert c > 0
        wanted = attributes((b"Resource_List", b"nodes", b"1"), (b"Job_Name", b"", b"a"), op=4)
        name = taken(lib.pbs_submit(c, wanted, b"job.sh", b"", None))
        assert lib.pbs_holdjob(c, name, b"u", None) == lib.pbs_rlsjob(c, name, b"u", None) == 0
        job = one(lib.pbs_statjob(c, None, None, b"exec_queue_only"))
        assert {"euser", "egroup", "qtime", "etime"} <= set(job) and job["job_state"] == "Q"
        assert one(lib.pbs_statserver(c, None, None))["pbs_version"] < "7.1.0"

        host = list(read(lib.pbs_statnode(c, None, None, None)))[1]
        placed = attributes((b"Resource_List", b"neednodes", host))
        assert lib.pbs_alterjob(c, name, placed, None) == 0
        assert lib.pbs_asyrunjob(c, name, host, None) == 0
        node = one(lib.pbs_statnode(c, host, None, None))
        assert {"state", "np", "ntype", "properties", "jobs", "status"} <= set(node)

        mine = attributes((b"User_List", None, job["euser"].encode()), op=4)
        job = one(lib.pbs_selstat(c, mine, None))
        assert job["exec_host"] == f"{host.decode()}/0" and job["submit_host"]
        assert "@" in job["Job_Owner"] and int(job["ctime"]) <= int(job["start_time"])
        assert [lib.pbs_sigjob(c, name, sent, None) for sent in (b"SIGSTOP", b"SIGCONT")] == [0, 0]
        assert lib.pbs_deljob(c, name, None) == 0
        assert os.system("pbsgrid clock drain") == 0
        job = one(lib.pbs_statjob(c, b"", None, None))
        assert (job["job_state"], job["exit_status"]) == ("C", "271")
        assert re.fullmatch(r"\\d+:\\d\\d:\\d\\d", job["resources_used.walltime"])
        assert lib.pbs_deljob(c, name, None) in (0, 15018)
        assert not lib.pbs_statjob(c, b"99", None, None) and errno.value == 15001
    """, PBSGRID_DIR=str(system.folder))
