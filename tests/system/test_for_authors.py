"""What helps to test a tool: a small cluster, bare shells, and failing requests."""
import socket

import pytest

pytest_plugins = ["live", "executing"]


def test_jobs_queue_on_a_small_cluster_whose_nodes_resolve(live):
    system = live("--nodes", "2x4")
    for _ in range(3):
        system.qsub("-q", "elsewhere", "-l", "nodes=1:ppn=4,mem=64gb")
    assert system.states() == "RRQ"
    hosts = [system.job(name)["exec_host"].split("/")[0] for name in "01"]
    assert [socket.gethostbyname(host) for host in hosts] == ["127.0.0.1", "127.0.0.2"]
    assert "." not in "".join(hosts)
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
