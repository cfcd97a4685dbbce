"""Jobs of many processes, jobs with a terminal, and the moms' monitor."""
import fcntl
import os
import pty
import select
import shutil
import signal
import socket
import struct
import subprocess
import sys
import termios

import pytest
from conftest import lacking
from executing import is_alive, script

pytest_plugins = ["live", "executing"]

SUM = """#include <mpi.h>
#include <stdio.h>
int main(void)
{
    int rank, size, sum;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Reduce(&rank, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d ranks sum to %d\\n", size, sum);
    return MPI_Finalize();
}
"""
# Brings up loopback, names the host, and runs its arguments.
ISOLATED = """import fcntl, os, socket, struct, sys
SET_FLAGS, UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
socket.sethostname("nowhere.invalid")
os.execvp(sys.argv[1], sys.argv[1:])
"""


@pytest.fixture
def isolated(run, home):
    """Runs a script as a job, with only loopback and a host name that does not resolve."""
    unshare = ["unshare", "--net", "--uts", *(["--map-root-user"] if os.geteuid() else [])]
    if run(*unshare, "true", status=None).returncode != 0:
        lacking("network namespaces")
    return lambda text, *options: run(
        *unshare, sys.executable, "-c", ISOLATED, "pbsgrid", "with", "--execute", "--", "sh", "-c",
        'qsub -z -j oe -o out "$@" && pbsgrid wait --timeout 120 --exit-status; cat out', "sh",
        *options, input=text).stdout


def test_with_only_loopback_and_no_name(isolated):
    assert isolated("true") == "0.pbsgrid 0\n"


def test_mpich_needs_no_option(isolated, run, tmp_path):
    if not shutil.which("mpicc.mpich"):
        lacking("mpich and libmpich-dev")
    (tmp_path / "sum.c").write_text(SUM)
    run("mpicc.mpich", "-o", "sum", "sum.c")
    assert isolated("mpiexec.mpich ./sum", "-d", tmp_path, "-l", "nodes=2:ppn=2") == (
        "0.pbsgrid 0\n4 ranks sum to 6\n")


@pytest.mark.parametrize("nodes, options, ranks", [
    ("1:ppn=3", "", 3), ("2:ppn=2", "", 4), ("2:ppn=2", "-hostfile $PBS_NODEFILE -npernode 1", 2)])
def test_open_mpi_needs_no_option_and_no_ssh(isolated, run, tmp_path, nodes, options, ranks):
    if not shutil.which("mpicc.openmpi"):
        lacking("openmpi-bin and libopenmpi-dev")
    (tmp_path / "sum.c").write_text(SUM)
    run("mpicc.openmpi", "-o", "sum", "sum.c")
    script(tmp_path / "ssh", "touch called; exit 255")
    output = isolated(f"PATH=$PWD:$PATH mpirun.openmpi {options} ./sum", "-d", tmp_path,
                      "-l", f"nodes={nodes}").splitlines()
    assert {"0.pbsgrid 0", f"{ranks} ranks sum to {sum(range(ranks))}"} <= set(output)
    assert not (tmp_path / "called").exists()


def test_open_mpi_5s_launcher_is_given_one_host_with_all_the_slots(cluster):
    """This mpirun does what Open MPI 5's does before it starts its launcher."""
    (cluster.home / "bin").mkdir(), (cluster.home / "lib").mkdir()
    script(cluster.home / "bin" / "mpirun", """export OMPI_TOOL_NAME=mpirun OMPI_LIBDIR_LOC=~/lib
        exec ${OMPI_PRTERUN:-echo} "$@" """)
    lines = {
        "-hostfile $PBS_NODEFILE a -N 3 -H x": "--host localhost:4 a -N 3 -H x",
        "--mca a -N -np 4 --machinefile=once a": "--mca a -N -np 4 --host localhost:4 a",
        "--hostfile counted -npernode 3 a": "--host localhost:3 -N 3 a",
        "--pernode a : --map-by ppr:2:node:pe=1 b": "-N 2 a : --map-by ppr:4:node:pe=1 b",
        "-H $(paste -sd, once) --map-by ppr:1:core a": "--host localhost:2 --map-by ppr:1:core a",
        "-H elsewhere -N 1 a": "-H elsewhere -N 1 a", "-q -np": "-q -np"}
    output = cluster.finish('uniq $PBS_NODEFILE >once; sed "s/$/ slots=3 # c/; q" once >counted\n'
                            + "".join(f"bin/mpirun {line}\n" for line in lines),
                            "-l", "nodes=2:ppn=2")[1]
    assert output.splitlines() == list(lines.values())


def test_a_job_from_a_job_has_mpi_files_of_its_own(cluster):
    cluster.finish("export OMPI_MCA_mpi_yield_when_idle=0\npbsdsh -n 0 qsub -V -o inner inner.sh",
                   "-d", script(cluster.work / "inner.sh", "env | grep _MCA_").parent)
    cluster.wait("1")
    text = (cluster.work / "inner").read_text()
    assert "yield_when_idle=0" in text and "/jobs/1." in text and "/jobs/0." not in text


@pytest.mark.parametrize("options, tasks", [
    ("", "00 01 12 13"), ("-u", "00 12"), ("-n 3", "13"), ("-c 5", "00 00 01 12 13"),
    ('-h $(tail -1 "$PBS_NODEFILE")', "12"), ("-s -o", "00 01 12 13")])
def test_pbsdsh(cluster, options, tasks):
    job, output, _ = cluster.finish(f"pbsdsh {options} sh -c 'echo $PBS_NODENUM$PBS_VNODENUM'",
                                    "-l", "nodes=2:ppn=2")
    assert (job["exit_status"], sorted(output.split())) == ("0", tasks.split())


def test_pbsdsh_and_pbspart_tell_of_failure(cluster):
    job, _, error = cluster.finish("pbsdsh -n 1 true; pbspart send 1; pbsdsh sh -c 'exit 3'")
    assert job["exit_status"] == "3"
    assert all(text in error
               for text in ["no such slot", "ranks are 0 to 0", "task 0 exit status 3"])
    assert "not executing under PBS" in cluster.run("pbsdsh", "true", status=1).stderr
    assert "not a running job" in cluster.run("pbspart", "barrier", status=1).stderr


TOGETHER = ["-l", "nodes=2:ppn=2:east+1:west"]


def test_parts_meet_and_talk(cluster):
    job, output, error = cluster.finish("""set -e
        other=$((1 - PBSGRID_RANK))
        touch here.$PBSGRID_RANK
        pbspart barrier
        test -e here.$other
        echo $PBSGRID_SITE $(wc -l <"$PBS_NODEFILE") | pbspart send $other
        head -c 1000000 /dev/zero | pbspart send $other
        echo $PBSGRID_RANK/$PBSGRID_PARTS $PBSGRID_LAYOUT \\
            $(pbspart receive $other) $(pbspart receive $other | wc -c)
        pbspart barrier""", *TOGETHER)
    assert (job["exit_status"], error) == ("0", "")
    assert sorted(output.splitlines()) == ["0/2 east:4,west:1 west 1 1000000",
                                           "1/2 east:4,west:1 east 4 1000000"]


def test_the_job_ends_when_all_parts_have(cluster):
    job, output, error = cluster.finish(
        '[ $PBSGRID_RANK = 0 ] || exit 9\npbspart barrier || echo alone', *TOGETHER)
    assert (job["exit_status"], output, error) == ("9", "alone\n", "pbspart: part 1 has ended\n")


class Terminal:
    """qsub -I, as someone at a keyboard sees it."""

    def __init__(self, cluster, *options, enter=()):
        self.master, self.slave = pty.openpty()
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("4H", 31, 97, 0, 0))
        self.unread = b""
        self.qsub = subprocess.Popen([*enter, "qsub", "-I", *options], env=cluster.env,
                                     cwd=cluster.work, stdin=self.slave, stdout=self.slave,
                                     stderr=self.slave)

    def expect(self, text):
        while text.encode() not in self.unread:
            assert select.select([self.master], [], [], 120)[0], self.unread
            self.unread += os.read(self.master, 4096)
        self.unread = self.unread.partition(text.encode())[2]

    def type(self, text):
        os.write(self.master, text.encode())


@pytest.fixture
def terminal(cluster):
    """A test waits for each qsub: a kill during its leak check would leave a sanitizer's report."""
    made = []
    yield lambda *options: made.append(Terminal(cluster, *options)) or made[-1]
    unawaited = [one.qsub.args for one in made if one.qsub.returncode is None]
    for one in made:
        one.qsub.kill()
        one.qsub.wait()
        os.close(one.master)
        os.close(one.slave)
    assert unawaited == []


def test_an_interactive_job_has_a_terminal(cluster, terminal):
    user = terminal()
    user.expect("qsub: waiting for job 0.pbsgrid to start")
    user.expect("qsub: job 0.pbsgrid ready")
    user.type("echo $PBS_ENVIRONMENT $(stty size) $(qselect -s R)\n")
    user.expect("PBS_INTERACTIVE 31 97 0.pbsgrid")
    user.type("sh -c 'echo $((6 * 7))!; exec sleep 1000'\n")
    user.expect("42!")
    user.type("\x03")
    user.expect("^C")
    user.type("exit 5\n")
    user.expect("qsub: job 0.pbsgrid completed")
    assert user.qsub.wait(120) == 0 and termios.tcgetattr(user.slave)[3] & termios.ICANON
    cluster.wait("0")
    assert cluster.job("0")["exit_status"] == "5" and not list(cluster.work.glob("STDIN.*"))


def test_an_interactive_command_ends_with_its_qsub(cluster, terminal):
    user = terminal("-x", "echo $$ >pid; mv pid started; exec sleep 1000")
    pid = cluster.started()
    user.qsub.kill()
    user.qsub.wait()
    cluster.wait("0")
    assert not is_alive(pid)


def test_a_queue_may_refuse_interactive_jobs(cluster, terminal):
    cluster.run("qmgr", "-c", "set queue batch disallowed_types = interactive")
    user = terminal()
    user.expect("does not allow interactive jobs")
    assert user.qsub.wait(120) == 15078 % 256 and cluster.states() == ""


def test_an_interactive_job_that_never_starts(cluster, terminal):
    interrupted = terminal("-h")
    interrupted.expect("waiting for job 0")
    interrupted.qsub.send_signal(signal.SIGINT)
    assert interrupted.qsub.wait(120) == 1 and cluster.states() == "C"
    deleted = terminal("-h")
    deleted.expect("waiting for job 1")
    cluster.run("qdel", "1")
    deleted.expect("apparently deleted")
    assert deleted.qsub.wait(120) == 1
    gone = terminal("-h")
    gone.expect("waiting for job 2")
    gone.qsub.kill()
    gone.qsub.wait()
    cluster.run("qrls", "2")
    cluster.wait("2")
    assert "the qsub that asked for it is gone" in cluster.job("2")["comment"]


def test_momctl(cluster):
    node = cluster.run("pbsnodes", "-l", "all").stdout.split()[0]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") // 1024
    first = cluster.mom()
    assert cluster.run("momctl", "-h", node, "-q", "physmem", "-q", "nonesuch").stdout == (
        f"{node:>12}:      physmem = 'physmem={memory}kb'\n"
        f"{node:>12}:     nonesuch = 'nonesuch=? 15201'\n")
    names = "ncpus availmem totmem loadave nsessions nusers idletime uname opsys".split()
    answers = cluster.run("momctl", "-h", node, *(f"-q{name}" for name in names)).stdout
    assert len(answers.splitlines()) == len(names) and "?" not in answers
    cluster.run("momctl", "-h", node, "-s")
    assert cluster.finish("true", "-l", "nodes=1:east")[0]["exit_status"] == "0"
    assert cluster.mom() != first


def test_momctl_on_a_grid_of_one_site(live):
    system = live("--execute", "--empty")
    system.run("qmgr", "-c", "create node only")
    assert "'opsys=linux'" in system.run("momctl", "-h", "only", "-q", "opsys").stdout


@pytest.mark.parametrize("request_, reply", [
    (b"+1+2+1+2+5opsys+1+2+1+1", b"3+1002+11opsys=linux"), (b"nonsense", b""),
    (b"+1+2210+2000000000+2", b"")])
def test_the_monitors_wire(cluster, monkeypatch, request_, reply):
    mom = cluster.mom()
    monkeypatch.chdir(cluster.folder / "mom_priv" / "sites" / "east")
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(120)
        connection.connect("monitor")
        connection.sendall(request_)
        assert b"".join(iter(lambda: connection.recv(4096), b"")) == reply
    assert is_alive(mom)
