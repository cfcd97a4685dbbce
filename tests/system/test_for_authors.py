"""What helps to test a tool: a small cluster, bare shells, and failing requests."""
import json
import socket
import subprocess
import sys

import pytest
from conftest import ROOT

pytest_plugins = ["live", "executing"]


def test_jobs_queue_on_a_small_cluster_whose_nodes_resolve(live):
    system = live("--nodes", "2x4")
    for _ in range(3):
        system.qsub("-q", "elsewhere", "-l", "nodes=1:ppn=4,mem=64gb")
    assert system.states() == "RRQ"
    hosts = [system.job(name)["exec_host"].split("/")[0] for name in "01"]
    # A bare system has no /etc/hosts, and so does not resolve even localhost.
    assert hosts[0] == "localhost"
    assert socket.gethostbyname(hosts[1]) == "127.0.0.2" and "." not in hosts[1]
    system.run("qdel", "all")
    assert system.job(system.qsub("-l", f"nodes={hosts[1]}"))["exec_host"] == f"{hosts[1]}/0"
    system.down()
    system.up("--nodes", "2x4")
    assert "other nodes" in system.up("--nodes", "2x8", status=1).stderr


@pytest.mark.parametrize("words", ["2", "0x4", "2x", "2x4x1", "2x-4", "99999x1", "2x4 --empty"])
def test_a_bad_cluster_is_refused(live, words):
    assert "--nodes" in live.stopped().up("--nodes", *words.split(), status=2).stderr


@pytest.mark.parametrize("options, output", [([], "profile\njob\n"), (["--no-profile"], "job\n")])
def test_the_profile_can_be_skipped(home, live, tmp_path, options, output):
    (home / ".profile").write_text("echo profile\n")
    system = live("--execute", "--nodes", "1x1", *options)
    system.qsub("-W", "block=true", "-S", "/bin/bash", "-o", "out", script="echo job")
    assert (tmp_path / "out").read_text() == output


def disrupt(system, words):
    system.run("pbsgrid", "disrupt", *words.split())


def test_the_next_requests_of_a_kind_fail_in_order(live):
    system = live.small()
    disrupt(system, "submit --times 2")
    disrupt(system, "submit --error 15023")
    disrupt(system, "delete")
    assert system.states() == ""
    assert [system.run("qsub", input=":", status=None).returncode for _ in range(4)] == [
        15012 % 256, 15012 % 256, 15023 % 256, 0]
    system.run("qdel", "0", status=15012 % 256)
    assert system.states() == "R"
    system.run("qdel", "0")


def test_a_lost_reply_leaves_the_job_submitted(live):
    system = live.small()
    disrupt(system, "submit --lose-reply")
    done = system.run("qsub", input=":", status=None)
    assert (done.returncode != 0, done.stdout, system.states()) == (True, "", "R")


def test_a_request_hangs_until_it_is_cleared_or_given_up(live):
    system = live.small()
    disrupt(system, "submit --hang --times 2")
    words = ["qsub", "--", "/bin/true"]
    with subprocess.Popen(words, env=system.env, stdout=subprocess.PIPE, text=True) as patient:
        assert system.run(*words, env={**system.env, "PBSAPITIMEOUT": "1"}, status=None).returncode
        assert (patient.poll(), system.states()) == (None, "")
        disrupt(system, "--clear")
        assert patient.communicate(timeout=120)[0] == "0.pbsgrid\n"
    assert system.states() == "R"


@pytest.mark.parametrize("words", ["", "qsub", "submit --times 0", "submit --error 1",
                                   "submit --hang --lose-reply", "submit --clear"])
def test_a_bad_disruption_is_refused(run, words):
    run("pbsgrid", "disrupt", *words.split(), status=2)


USERS_TESTS = """
import os, subprocess, pytest
folders = []

def test_jobs_run(pbs):
    folders.append(pbs.folder)
    job = subprocess.check_output("echo 'touch here; exit 3' | qsub", shell=True, text=True).strip()
    assert pbs.wait() == {job: 3} and (pbs.home / "here").exists()
    assert pbs.job(job)["job_state"] == "F"
    pbs.disrupt("status")
    assert subprocess.run(["qstat"]).returncode != 0

@pytest.mark.pbsgrid("--nodes", "1x1", "--name", "head")
def test_options(pbs):
    assert [pbs.qsub("exec sleep 1000") for _ in "ab"] == ["0.head", "1.head"]
    assert pbs.job("1")["job_state"] == "Q"

@pytest.mark.pbsgrid("--clock", "slow")
def test_a_system_that_cannot_start(pbs):
    pass

def test_nothing_is_left():
    assert not folders[0].exists() and "PBSGRID_DIR" not in os.environ
"""


def test_the_pytest_plug_in(home, run, env, tmp_path):
    (tmp_path / "test_tool.py").write_text(USERS_TESTS)
    (tmp_path / "conftest.py").write_text('pytest_plugins = ["pytest_pbsgrid"]')
    env.update(PYTHONPATH=str(ROOT / "contrib" / "pytest"), PYTHONDONTWRITEBYTECODE="1",
               PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    output = run(sys.executable, "-m", "pytest", "-q", "test_tool.py", status=1).stdout
    assert "3 passed, 1 error" in output and "--clock" in output, output


@pytest.mark.parametrize("manner, status, words", [
    ("--times 1", 162, "System error: "), ("--lose-reply", 183, "Premature end of message"),
    ("--error 15019", 171, "Invalid credential"), ("--error 15007", 159, "Unauthorized Request "),
    ("--error 15046", 198, "Maximum number of jobs already in queue"),
    ("--error 15139", 35, "Job has finished")])
def test_a_disruption_speaks_openpbs(live, manner, status, words):
    system = live("--dialect", "openpbs", "--nodes", "1x1")
    disrupt(system, f"submit {manner}")
    assert system.run("qsub", input=":", status=status).stderr == f"qsub: {words}\n"


def test_wait_speaks_openpbs(live):
    system = live("--dialect", "openpbs", "--nodes", "1x1")

    def wait(*words, timeout="120", status=0):
        return system.run("pbsgrid", "wait", "--timeout", timeout, *words, status=status).stdout

    system.qsub("-h", "-J", "1-3", "-l", "walltime=10,runtime=20")
    system.run("qdel", "0[1]")
    wait("--state", "X", "0[1]")
    wait("--state", "B", "0[]", timeout="0.1", status=124)
    system.run("qrls", "0[]")
    wait("--state", "B", "0[]")
    wait("--state", "F", "0[]", timeout="0.1", status=124)
    system.drain()
    assert wait("--state", "F", "--exit-status", "0[2]", status=1) == "0[2].pbsgrid -29\n"


def test_every_openpbs_node_has_memory(live):
    system = live("--dialect", "openpbs", "--nodes", "2x1")
    system.qmgr("set node localhost resources_available.mem = 4gb")
    text = system.run("pbsnodes", "-a", "-F", "json").stdout
    assert [node["resources_available"]["mem"] for node in json.loads(text)["nodes"].values()] == [
        "4gb", "1073741823kb"]
    assert system.run("pbsgrid", "import", "-", input=text).stdout.count("memory=") == 1
