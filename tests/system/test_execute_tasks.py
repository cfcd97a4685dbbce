"""The task manager: through tm.h, through our commands, and on the wire."""
import os
import select
import socket
import time
from pathlib import Path

import pytest
from conftest import built_with
from executing import STAY, is_alive, script
from mock_server import dis

pytest_plugins = ["live", "executing"]

PAIR = ["-l", "nodes=2:ppn=2"]


def test_a_c_program_spawns_signals_and_awaits_tasks(cluster):
    flags = cluster.run("pbs-config", "--cflags", "--libs").stdout.split()
    cluster.run(*built_with("CC"), *built_with("CFLAGS"), *built_with("LDFLAGS"), "-Wall",
                "-Werror", Path(__file__).with_name("task_user.c"), "-o", "task_user", *flags)
    job, output, error = cluster.finish("./task_user", "-d", cluster.work, *PAIR)
    assert error == "PBS: cannot run no-such-program: No such file or directory\n"
    assert (job["exit_status"], output) == ("0", "1 3 2 0.pbsgrid a b\n")
    assert "17005 is not 0" in cluster.run("./task_user", status=1).stderr


def test_tasks_count_in_the_jobs_usage_and_die_with_it(cluster):
    script(cluster.home / "stay", STAY)
    job, _, _ = cluster.finish("""pbsdsh -n 0 dd if=/dev/zero of=/dev/null bs=64M count=1
        pbsdsh -n 1 ./stay &
        until [ -e started ]; do sleep 0.01; done; kill -KILL $!""", *PAIR)
    assert not is_alive(cluster.started())
    assert int(job["resources_used.mem"].removesuffix("kb")) >= 64 << 10


def test_pbsdsh_shares_its_folder_variables_and_streams(cluster):
    (cluster.home / "inner").mkdir()
    job, output, error = cluster.finish("""cd inner; export A=1; unset PBS_QUEUE
        pbsdsh -ue B=2,C sh -c 'echo $A $B ${C-no} ${PBS_QUEUE-none} ${PWD##*/} >&2' 2>&1 | uniq -c
        tail -1 "$PBS_NODEFILE" >few; PBS_NODEFILE=few pbsdsh printenv PBS_NODENUM
        cmp "$PBS_NODEFILE" "${PBS_NODEFILE%/*}/$PBS_JOBID" """, *PAIR)
    assert (job["exit_status"], output.split(), error) == ("0", "2 1 2 none inner 1".split(), "")


def test_pbsdsh_passes_a_signal_on(cluster):
    script(cluster.home / "stay", STAY)
    job, _, error = cluster.finish(
        "pbsdsh ./stay & until [ -e started ]; do sleep 0.01; done; kill $!; wait $!")
    assert (job["exit_status"], error) == ("143", "pbsdsh: task 0 exit status 143\n")


def test_each_part_has_its_own_slots_and_an_epilogue_has_them_too(cluster):
    epilogue = script(cluster.home / "epilogue", "pbsdsh -n 0 echo last")
    _, output, _ = cluster.finish("pbsdsh printenv PBSGRID_SITE", "-l",
                                  f"nodes=1:ppn=2:east+1:west,epilogue={epilogue}")
    assert sorted(output.split()) == ["east", "east", "last", "west"]


def test_pbs_tmrsh(cluster):
    job, output, error = cluster.finish("""pbs_tmrsh elsewhere true
        pbs_tmrsh -n $(tail -1 "$PBS_NODEFILE") echo '$PBS_NODENUM;' exit 4""", *PAIR)
    assert (job["exit_status"], output) == ("4", "1\n")
    assert error == "pbs_tmrsh: the job has no host elsewhere\n"


class Wire:
    """A running job's port, as a program with Torque's own library uses it."""

    def __init__(self, cluster):
        cluster.start("echo $PBS_MOMPORT $PBS_JOBCOOKIE >told", "-l", "nodes=1:ppn=2")
        port, self.cookie = (cluster.home / "told").read_text().split()
        self.address = "127.0.0.1", int(port)

    def request(self, command, *values, cookie=None):
        return dis(5, 2, "0.pbsgrid", cookie or self.cookie, command, 9, 1, *values)

    def exchange(self, request, owner=None):
        if owner:
            os.seteuid(owner)
        connection = socket.socket()
        if owner:
            os.seteuid(0)
        with connection:
            connection.settimeout(120)
            connection.connect(self.address)
            try:
                connection.sendall(request)
                connection.shutdown(socket.SHUT_WR)
                return b"".join(iter(lambda: connection.recv(4096), b""))
            except OSError:
                return b""


def test_the_wire(cluster):
    wire = Wire(cluster)
    init = wire.request(100)
    assert wire.exchange(b"nonsense") == wire.exchange(init[:-1]) == b""
    assert wire.exchange(wire.request(100, cookie="WRONG") + init) == dis(5, 2, 999, 9, 17008)
    assert wire.exchange(wire.request(555) + init) == dis(5, 2, 999, 9, 17003)
    assert wire.exchange(init + wire.request(101, 1) + wire.request(104, 0, 77)) == (
        dis(5, 2, 0, 9, 2, 0, 1, "0.pbsgrid", -1, 0) + dis(5, 2, 0, 9, 1, 0)
        + dis(5, 2, 999, 9, 17006))
    with socket.create_server(("127.0.0.1", 0)) as collector:
        collector.settimeout(120)
        variable = f"TM_STDOUT_PORT={collector.getsockname()[1]}"
        assert wire.exchange(wire.request(102, 1, 2, "printenv", "PBS_VNODENUM", variable, "")) == (
            dis(5, 2, 0, 9, 2))
        with collector.accept()[0] as stream:
            assert stream.recv(100) == b"1\n"


def test_a_task_waits_for_its_collector(cluster):
    wire = Wire(cluster)
    with socket.create_server(("127.0.0.1", 0)) as collector, \
            socket.create_connection(wire.address) as mom:
        variable = f"TM_STDOUT_PORT={collector.getsockname()[1]}"
        mom.sendall(wire.request(102, 0, 2, "touch", "ran", variable, ""))
        assert select.select([collector], [], [], 120)[0]
        time.sleep(0.1)
        assert not (cluster.home / "ran").exists()
        with collector.accept()[0] as stream:
            assert stream.recv(1) == b"" and (cluster.home / "ran").exists()


def test_another_user_cannot_use_the_cookie(cluster):
    if os.geteuid():
        pytest.skip("needs root")
    wire = Wire(cluster)
    assert wire.exchange(wire.request(100), owner=65534) == b"" != wire.exchange(wire.request(100))
