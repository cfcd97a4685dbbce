"""Jobs that really run: what they see, what becomes of their files, and how they end."""
import json
import os
import signal
import xml.etree.ElementTree as ElementTree

import pytest
from executing import STAY, is_alive, script
from live import wait_until

pytest_plugins = ["live", "executing"]


def variables(text):
    return dict(entry.split("=", 1) for entry in text.split("\0") if entry)


def test_a_job_has_torques_environment(cluster):
    job, output, error = cluster.finish('pwd >&2; cat "$PBS_NODEFILE" >&2; env -0', "-v", "A=b c",
                                        "-l", "nodes=2:ppn=2,walltime=20:00")
    seen = variables(output)
    hosts = [slot.split("/")[0] for slot in job["exec_host"].split("+")]
    assert error.splitlines() == [str(cluster.home), *hosts]
    assert seen.items() >= {
        "A": "b c", "ENVIRONMENT": "BATCH", "PBS_ENVIRONMENT": "PBS_BATCH", "PBS_NP": "4",
        "PBS_JOBID": "0.pbsgrid", "PBS_JOBNAME": "STDIN", "PBS_QUEUE": "batch", "NCPUS": "2",
        "PBS_O_QUEUE": "batch", "PBS_NUM_NODES": "2", "PBS_NUM_PPN": "2", "PBS_WALLTIME": "1200",
        "PBS_O_WORKDIR": str(cluster.work), "PBS_VERSION": "TORQUE-6.1.3",
        "PBSGRID_PARTS": "1"}.items()
    assert not {"PBS_ARRAYID", "XDG_STATE_HOME"} & seen.keys()
    assert job["exit_status"] == "0" and "Simulated" not in job["comment"]
    assert (cluster.work / "STDIN.o0").stat().st_mode & 0o777 == 0o600


def test_every_variable_of_the_recording_is_set(cluster, shared):
    lines = shared("torque/cli/files/job.env").read_text().splitlines()
    cluster.env.update(LOGNAME="alice", SHELL="/bin/bash", LANG="C")
    _, output, _ = cluster.finish("env -0", "-v", "COLOUR=blue", "-l", "walltime=20:00")
    assert {line.split("=")[0] for line in lines} <= variables(output).keys()


def test_exported_values_arrive_exactly_and_forge_nothing(cluster):
    values = {b"BASH_FUNC_greet%%": b'() {  echo "hello, $1"\n}', b"COMMAS": b"a,b,,C=d,",
              b"LINES_": b"one\n    exit_status = 9\nJob Id: 7.forged\n", b"MARKUP": b"<a>&b;",
              b"BYTES": b"\x01\xff", b"SLASH": b"ends\\",
              b"MIXED": b"\\,\\\\,a\\b\\\\", b"NONE": b""}
    env = {**{os.fsencode(name): os.fsencode(text) for name, text in cluster.env.items()}, **values}
    cluster.run("qsub", "-V", "-S", "/bin/bash", input="env -0; greet you >&2", env=env)
    cluster.wait("0")
    seen = dict(entry.split(b"=", 1)
                for entry in (cluster.work / "STDIN.o0").read_bytes().split(b"\0") if entry)
    assert {name: seen.get(name) for name in values} == values
    assert seen[b"PATH"] == env[b"PATH"]
    assert (cluster.work / "STDIN.e0").read_text() == "hello, you\n"
    assert len(ElementTree.fromstring(cluster.run("qstat", "-x", text=False).stdout)) == 1
    assert len(json.loads(cluster.run("qstat", "-f", "-F", "json", text=False).stdout)["Jobs"]) == 1
    lines = cluster.run("qstat", "-f", text=False).stdout.splitlines()
    assert [line for line in lines if line.startswith((b"Job Id", b"    exit_status"))] == [
        b"Job Id: 0.pbsgrid", b"    exit_status = 0"]


def test_no_jobs_give_empty_documents(cluster):
    assert len(ElementTree.fromstring(cluster.run("qstat", "-x").stdout)) == 0
    assert json.loads(cluster.run("qstat", "-f", "-F", "json").stdout)["Jobs"] == {}


def test_a_job_submits_after_its_profile_has_reset_the_path(cluster):
    (cluster.home / ".profile").write_text("PATH=/usr/bin:/bin; export PROFILED=yes\n")
    cluster.qsub("-t", "3", "-S", "/bin/sh", "-d", cluster.work, script="""
        echo $PROFILED $PBS_ARRAYID $PBS_ARRAY_INDEX $PBS_ARRAY_ID $PBS_JOBNAME
        echo 'echo "<$PBS_ARRAYID$PBS_ARRAY_INDEX>" $PBS_JOBID' | qsub -V -N child""")
    cluster.wait()
    assert (cluster.work / "STDIN.o0-3").read_text() == "yes 3 3 0[].pbsgrid STDIN-3\n1.pbsgrid\n"
    assert (cluster.work / "child.o1").read_text() == "<> 1.pbsgrid\n"


@pytest.mark.parametrize("text, options, status, output", [
    ("exit 3", [], 3, ""),
    ("kill -KILL $$", [], 137, ""),
    ("#!/usr/bin/awk -f\nBEGIN { print 6 * 7 }", [], 0, "42\n"),
    ("BEGIN", ["-S", "/bin/true"], 0, ""),
    ("true", ["-S", "/no/such/shell"], 254, ""),
    ("#!/bin/sh\r\necho one\r\n", [], 0, "one\n"),
    ("#!/bin/sh\necho one\r\necho 'a\rb' | wc -c\r", [], 0, "one\n4\n"),
    ("#!/bin/sh\nwc -c <<END\na\r\nEND\n", [], 0, "3\n"),
    ('printf "<%s>" "$@"', ["-F", "a 'b c' $(d)"], 0, "<a><b c><$(d)>"),
    ("pwd; cat; umask", ["-d", "/usr", "-w", "."], 0, "/usr\n0022\n"),
    ("yes | head -1", [], 0, "y\n"),
    ("#!/bin/bash\nexec > >(tac); echo late", [], 0, "late\n"),
])
def test_shell_rules_and_exit_statuses(cluster, text, options, status, output):
    job, seen, error = cluster.finish(text, *options)
    assert (int(job["exit_status"]), seen) == (status, output)
    assert ("shell '/no/such/shell' failed" in error) if status == 254 else error == ""


@pytest.mark.parametrize("options, files", [
    (["-j", "oe"], {"STDIN.o0": "out\nerr\n"}),
    (["-j", "eo"], {"STDIN.e0": "out\nerr\n"}),
    (["-o", "logs", "-e", "logs/"], {"logs/STDIN.o0": "out\n", "logs/STDIN.e0": "err\n"}),
    (["-o", "logs/${PBS_JOBID}.$PBS_JOBNAME", "-e", "/dev/null"],
     {"logs/0.pbsgrid.STDIN": "out\n"}),
    (["-o", "both", "-e", "both"], {"both": "out\nerr\n"}),
    (["-k", "o", "-o", "ignored"], {"home/STDIN.o0": "out\n", "STDIN.e0": "err\n"}),
    (["-t", "2", "-j", "oe", "-o", "fixed"], {"fixed-2": "out\nerr\n"}),
])
def test_where_output_goes(cluster, options, files):
    (cluster.work / "logs").mkdir()
    before = set(cluster.work.glob("*"))
    cluster.wait(cluster.qsub(*options, script="echo out; echo err >&2"))
    made = {*cluster.work.glob("*"), *cluster.work.glob("logs/*"), *cluster.home.glob("*")} - before
    assert {str(path.relative_to(cluster.work)): path.read_text() for path in made} == files


def test_ten_megabytes_are_whole_at_the_first_sight_of_c(cluster):
    (cluster.work / "old").write_text("replaced")
    cluster.qsub("-e", "old", script="head -c 10000000 /dev/zero | tee /dev/fd/2")
    wait_until(lambda: cluster.states() == "C")
    assert [(cluster.work / name).stat().st_size for name in ("STDIN.o0", "old")] == [10**7] * 2


def test_output_in_a_pipe_outlasts_the_script_and_daemons_do_not(cluster):
    texts = ["exec > >(sleep 0.6; cat); echo late",
             "exec > >(sleep 0.4; gzip | (sleep 0.4; gunzip)); echo late",
             "exec > >(tac); echo late; sleep 1000 & echo $! >daemon",
             "mkfifo fifo; (sleep 0.6; cat <&3) 3<fifo & echo late >fifo"]
    names = [cluster.qsub(script=f"#!/bin/bash\n{text}") for text in texts]
    cluster.run("pbsgrid", "wait", "--exit-status")
    assert [(cluster.work / f"STDIN.o{name}").read_text() for name in names] == ["late\n"] * 4
    assert not is_alive(int((cluster.home / "daemon").read_text()))


@pytest.mark.parametrize("reader", ["sleep 1000", "read -r line; sleep 1000; echo $line"])
def test_output_that_is_stuck_in_a_pipe_is_told(cluster, reader):
    job, _, _ = cluster.finish(f"#!/bin/bash\nexec > >({reader}); echo lost", "-l", "walltime=1",
                               "-S", "/bin/sh")
    assert "sched_hint" in job and "Output is missing" in job["comment"]


def test_output_that_cannot_be_delivered_is_kept(cluster):
    job, _, _ = cluster.finish("echo kept; exit 4", "-o", "nowhere/out")
    assert job["exit_status"] == "4" and "Unable to copy files back" in job["sched_hint"]
    assert (cluster.folder / "undelivered" / "0.pbsgrid.OU").read_text() == "kept\n"


def test_odd_names_break_neither_folders_nor_records(cluster):
    folder = cluster.work / "a, b\\c 'd'"
    folder.mkdir()
    cluster.run("qsub", "-N", "x;y", "-A", "p q;Exit_status=9", cwd=folder,
                input='cd "$PBS_O_WORKDIR" && pwd')
    cluster.wait("0")
    assert (folder / "x;y.o0").read_text() == f"{folder}\n"
    words = [word.split("=", 1) for word in dict(cluster.records("0"))["E"].split()]
    assert [value for key, value in words if key == "Exit_status"] == ["0"]


def test_usage_is_measured_and_cput_is_enforced(cluster):
    job, output, error = cluster.finish(
        "echo $$; exec awk 'BEGIN { for (s = \"x\"; i++ < 25;) s = s s; while (1); }'",
        "-l", "cput=1")
    assert job["exit_status"] == "-12" and "job killed: cput" in error
    assert job["session_id"] == output.strip() and "ignored" not in job["comment"]
    assert job["resources_used.cput"] >= "00:00:01" <= job["resources_used.walltime"]
    assert int(job["resources_used.mem"][:-2]) > 32 * 1024
    assert f"session={job['session_id']} " in dict(cluster.records("0"))["E"]


def test_walltime_is_real_time(cluster):
    name, pid = cluster.start("", "-l", "walltime=10:00")
    cluster.advance("2h")
    assert cluster.states() == "R"
    cluster.run("qalter", "-l", "walltime=1", name)
    cluster.wait(name)
    assert cluster.job(name)["exit_status"] == "-11" and not is_alive(pid)
    assert "=>> PBS: job killed: walltime" in (cluster.work / "STDIN.e0").read_text()


def test_the_default_hour_is_no_limit(cluster):
    assert cluster.finish('echo "<$PBS_WALLTIME>"')[1] == "<>\n"
    assert cluster.finish('echo "<$PBS_WALLTIME>"', "-l", "walltime=1:00:00")[1] == "<3600>\n"


LOOP = "echo $$ >pid; mv pid started; while :; do sleep 1000 & wait; done\n"


@pytest.mark.parametrize("trap, output", [("'echo bye; exit 0'", "bye\n"), ("''", "")])
def test_qdel_terminates_and_then_kills(cluster, trap, output):
    name = cluster.qsub("-K", "1", script=f"trap {trap} TERM\n{LOOP}")
    pid = cluster.started()
    cluster.run("qdel", name)
    cluster.wait(name)
    assert cluster.job(name)["exit_status"] == "271" and not is_alive(pid)
    assert (cluster.work / "STDIN.o0").read_text() == output
    assert cluster.history(name) == "QSDE"


def test_signals_suspension_and_messages(cluster):
    name = cluster.qsub(script=f"trap 'echo $$ >pid; mv pid started' USR1\n{LOOP}")
    pid = cluster.started()
    cluster.run("qsig", "-s", "USR1", name)
    assert cluster.started() == pid

    def stopped():
        with open(f"/proc/{pid}/stat") as status:
            return status.read().rpartition(")")[2].split()[0] == "T"
    for word, letter in [("suspend", "S"), ("resume", "R"), ("STOP", "S"), ("CONT", "R")]:
        cluster.run("qsig", "-s", word, name)
        assert cluster.states() == letter
        wait_until(lambda: stopped() == (letter == "S"))
    cluster.run("qmsg", "-O", "a note", name)
    cluster.run("qsig", "-s", "USR2", name)
    cluster.wait(name)
    assert int(cluster.job(name)["exit_status"]) == 256 + signal.SIGUSR2
    assert (cluster.work / "STDIN.o0").read_text() == "a note\n"


def test_prologues_and_epilogues(cluster):
    show = 'echo "${0##*/}" "$#" "$1" "$4" "${10}"'
    for path in [cluster.work / "before", cluster.work / "after",
                 cluster.folder / "mom_priv" / "prologue",
                 cluster.folder / "mom_priv" / "epilogue"]:
        cluster.mom()
        script(path, show)
    _, output, _ = cluster.finish("echo job; exit 5", "-A", "x", "-l",
                                  "prologue=before,epilogue=after")
    assert output.splitlines() == [
        "prologue 8 0.pbsgrid STDIN ", "before 8 0.pbsgrid STDIN ", "job",
        "after 11 0.pbsgrid STDIN 5", "epilogue 11 0.pbsgrid STDIN 5"]


def test_a_prologue_aborts_or_puts_off(cluster):
    hook = script(cluster.work / "hook", "exit 1")
    job, output, _ = cluster.finish("echo ran", "-l", f"prologue={hook}")
    assert (job["exit_status"], output) == ("-2", "")
    script(hook, "exit 2")
    name = cluster.qsub("-l", f"prologue={hook}", script="echo ran")
    cluster.wait(name, state="W")
    script(hook, "exit 0")
    cluster.advance("1m")
    cluster.wait(name)
    assert (cluster.work / "STDIN.o1").read_text() == "ran\n"


def test_dependencies_on_jobs_that_have_ended(cluster):
    good, array = cluster.qsub(), cluster.qsub("-t", "1-3")
    bad = cluster.qsub(script="false")
    cluster.wait()
    runs = {f"afterok:{good}": True, f"afterany:{bad}": True, f"afternotok:{bad}": True,
            f"after:{good}": True, f"afterok:{bad}": False, f"afternotok:{good}": False,
            f"afterokarray:{array}": True, f"afternotokarray:{array}": False}
    names = {depend: cluster.qsub("-W", f"depend={depend}") for depend in runs}
    cluster.wait()
    assert {depend: (cluster.work / f"STDIN.o{name}").exists()
            for depend, name in names.items()} == runs


def test_a_dependency_on_an_unknown_job_holds_nothing(cluster, live):
    for system, status, states in (cluster, 208, ""), (live("--execute"), 0, "C"):
        system.run("qsub", "-W", "depend=afterok:7", input="true", status=status)
        system.run("pbsgrid", "wait", "--timeout", "120")
        assert system.states() == states


def test_afternotokarray_ends_unrun_when_all_succeed(cluster):
    array = cluster.qsub("-h", "-t", "1-3")
    child = cluster.qsub("-W", f"depend=afternotokarray:{array}")
    cluster.run("qrls", array)
    cluster.wait()
    assert cluster.history(child) == "QA"


def test_qdel_of_a_bare_number_ends_the_array(cluster):
    cluster.qsub("-t", "1-8", "-l", "nodes=2:ppn=2", script=f"echo $PBS_ARRAYID >>ran\n{STAY}")
    pid = cluster.started()
    cluster.run("qdel", "0")
    cluster.wait("0")
    assert (cluster.home / "ran").read_text() == "1\n" and not is_alive(pid)
    assert cluster.states() == "C" * 8


def test_mail_is_off_until_a_command_is_set(cluster):
    box = cluster.work / "box"
    box.mkdir()
    mailer = script(cluster.work / "mailer",
                    f'{{ echo "$@"; cat; }} >{box}/.$$; mv {box}/.$$ {box}/$$')
    assert "no mail is sent" in cluster.finish("true", "-m", "abe")[0]["comment"]
    cluster.run("qmgr", "-c", f"set server sendmail_path = {mailer}")
    cluster.finish("true", "-m", "a")
    job, _, _ = cluster.finish("exit 3", "-m", "be", "-M", "ann@example.org,-Xfile")
    cluster.finish("true", "-o", "nowhere/out")
    assert "no mail" not in job["comment"]
    wait_until(lambda: len(list(box.glob("[0-9]*"))) >= 3)
    letters = [path.read_text() for path in box.glob("[0-9]*")]
    own = [text for text in letters if text.startswith(
        "-f adm ann@example.org\nTo: ann@example.org\nSubject: PBS JOB 2.pbsgrid\n")]
    assert len(letters) == 3 and sorted("Begun execution" in text for text in own) == [False, True]
    assert any("Execution terminated\nExit_status=3\n" in text for text in own)
    assert any("PBS JOB 3.pbsgrid" in text and "Unable to copy file" in text for text in letters)
