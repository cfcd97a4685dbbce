"""A site's prologues and epilogues of every kind, its torque.cfg, and wildcards in stage-out."""
import copy

import pytest
from executing import script
from test_live_tls import certify
from test_live_wire import stored_scripts

pytest_plugins = ["live", "executing"]


def test_hooks_run_in_order_on_each_node_and_by_type(cluster):
    hooks = cluster.folder / "mom_priv"
    for kind in "prologue", "epilogue":
        for suffix in "", ".user", ".parallel", ".user.parallel", ".user.big":
            script(hooks / (kind + suffix), f"echo {kind[0]}{suffix}@$PBS_NODENUM")
    script(hooks / "first", "echo unseen; echo $PBS_RESOURCE_NODES >first")
    (hooks / "config").write_text("$logevent 255\n$presetup_prologue first # a comment\n")
    _, output, _ = cluster.finish("cat first", "-l", "nodes=2", "-T", "big")
    assert output.split() == ["p.parallel@1", "p.user.parallel@1", "p@0", "p.user.big@0", "2",
                              "e.user.big@0", "e@0", "e.user.parallel@1", "e.parallel@1"]


@pytest.mark.parametrize("ending", ["true", "exec sleep 1000"])
def test_precancel_finds_the_script_alive_and_cannot_save_it(cluster, ending):
    script(cluster.folder / "mom_priv" / "epilogue.precancel",
           f"kill -0 $5 && echo ${{10}} >seen; {ending}")
    if ending != "true":
        (cluster.folder / "mom_priv" / "config").write_text("$prologalarm 1\n")
    name, _ = cluster.start()
    cluster.run("qdel", name)
    cluster.wait(name)
    assert cluster.job(name)["exit_status"] == "271"
    assert ending != "true" or (cluster.home / "seen").read_text() == "271\n"


@pytest.mark.parametrize("way", ["folder", "port", "tls"])
def test_a_filter_rewrites_or_stops_a_script(live, way):
    system = user = live.small(*{"folder": [], "port": ["--port", "0"]}.get(
        way, ["--tls", "127.0.0.1:0"]))
    if way == "port":
        user = copy.copy(system)
        user.env = {**user.env, "PBSGRID_DIR": "",
                    "PBS_DEFAULT": f"localhost:{system.status()['port']}"}
    if way == "tls":
        user = live.stopped()
        user.run("pbsgrid", "connect", system.status()["tls"], certify(system))
    script(system.folder / "filter", 'case $2 in no) echo why >&2; exit 255;; bad) exit 1;;'
           ' none) exit;; esac; echo "#PBS -A $#"; cat')
    (system.folder / "torque.cfg").write_bytes(
        b"\xef\xbb\xbfSUBMITFILTER filter\r\n#QSUBSLEEP 999\rRERUNNABLEBYDEFAULT = false\r\n"
        b"QSUBHOST login\nHOST_NAME_SUFFIX -ib\n")
    text = "true\n" * 50000 + "\0\1\2\1"
    job = system.job(user.qsub("-N", "a;b", script=text))
    assert (job["Account_Name"], job["Rerunable"], job["submit_host"]) == ("2", "False", "login-ib")
    for name, said in ("no", "why\nqsub: Your job"), ("bad", "error code"), ("none", "empty"):
        assert said in user.run("qsub", "-N", name, input="true\n", status=3).stderr
    assert len(system.jobs()) == 1
    (system.folder / "filter").chmod(0o777)
    assert "other users can write" in user.run("qsub", input="true\n", status=1).stderr
    assert stored_scripts(system) == [f"#PBS -A 2\n{text}".encode()]


@pytest.mark.parametrize("loose", ["filter", "torque.cfg"])
def test_a_filter_that_others_could_write_is_not_run(live, tmp_path, loose):
    system = live.small()
    script(system.folder / "filter", "touch ran; cat")
    (system.folder / "torque.cfg").write_text("SUBMITFILTER filter\n")
    (system.folder / loose).chmod(0o777)
    assert "other users can write" in system.run("qsub", input="true\n", status=1).stderr
    assert not (tmp_path / "ran").exists() and not system.jobs()


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_wildcard_stages_out_what_the_job_wrote(cluster):
    (cluster.work / "out").mkdir()
    for name in "old.dat", "grown.dat", "rival.dat":
        (cluster.home / name).write_text("before\n")
    job, _, error = cluster.finish(
        "mkdir d1; cat old.dat >>grown.dat; echo >>$HOME/rival.dat;"
        "touch a.dat 'b c.dat' other d1/x.log $HOME/z.txt",
        "-W", "stageout=*.dat@east:out,d?/*.log@east:out/,$HOME/*.txt@east:out")
    assert (error, job.get("sched_hint")) == ("", None)
    assert names(cluster.work / "out") == ["a.dat", "b c.dat", "grown.dat", "x.log", "z.txt"]
    assert names(cluster.home) == ["d1", "grown.dat", "old.dat", "other", "rival.dat", "z.txt"]
    assert (cluster.work / "out" / "grown.dat").read_text() == "before\n" * 2
    assert (cluster.home / "grown.dat").read_text() == "before\n"


def test_the_brackets_of_a_members_id_are_not_wild(cluster):
    (cluster.work / "out").mkdir()
    cluster.wait(cluster.qsub("-t", "1", "-W", "stageout=$PBS_JOBID.*@east:out",
                              script='touch "$PBS_JOBID.a"'))
    assert names(cluster.work / "out") == ["0[1].pbsgrid.a"]


@pytest.mark.parametrize("text, cause", [("true", "no file that matches"),
                                         ("touch a.dat b.dat", "no folder")])
def test_a_wildcard_that_cannot_be_delivered(cluster, text, cause):
    job, _, _ = cluster.finish(text, "-W", "stageout=*.dat@east:one")
    assert cause in job["comment"] and not (cluster.work / "one").exists()
