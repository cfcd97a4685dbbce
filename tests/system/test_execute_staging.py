"""Staging costs no file, and no job sees another's."""
import os
import shutil
import signal

import pytest
from executing import parent_of, script
from live import epoch, wait_until

pytest_plugins = ["live", "executing"]


def tree(folder):
    return {str(path.relative_to(folder)): path.read_text()
            for path in folder.rglob("*") if path.is_file()}


def plant(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def settle(cluster, condition):
    """Simulated transfers wait for the clock, and scripts do not."""
    wait_until(lambda: (cluster.advance("10m"), condition())[1])


def finish(cluster, text, *options):
    name = cluster.qsub(*options, script=text)
    settle(cluster, lambda: cluster.job(name)["job_state"] == "C")
    return cluster.job(name), *((cluster.work / f"STDIN.{letter}{name}").read_text()
                                for letter in "oe")


def stay(cluster):
    """Script that makes cluster.started() return, from any folder."""
    return f"\ncd {cluster.home}; echo $$ >pid.$$; mv pid.$$ started; exec sleep 1000"


def test_staging_is_timed_and_then_copied(cluster):
    data = os.urandom(2 << 20)
    (cluster.work / "data").write_bytes(data)
    name = cluster.qsub("-W", "stagein=in@far:data", "-W", "stageout=out@far:result",
                        script="cat in in >out")
    cluster.advance("1s")
    assert cluster.states() == "Q" and list(cluster.home.iterdir()) == []
    cluster.advance("1s")
    cluster.wait(name, state="E")
    assert cluster.states() == "E"
    cluster.drain()
    assert cluster.job(name)["exit_status"] == "0" and cluster.states() == "C"
    assert (cluster.work / "result").read_bytes() == data * 2
    assert (cluster.work / "data").exists() and list(cluster.home.iterdir()) == []


def test_a_failed_stage_in_waits_half_an_hour(cluster):
    name = cluster.qsub("-W", "stagein=in@east:absent", script="cat in")
    cluster.drain()
    cluster.wait(name, state="W")
    job = cluster.job(name)
    assert job["substate"] == "37" and "Unable to copy file" in job["comment"]
    assert epoch(job["Execution_Time"]) - epoch(job["mtime"]) == 1800
    assert not (cluster.work / "STDIN.o0").exists() and list(cluster.home.iterdir()) == []
    (cluster.work / "absent").write_text("here now")
    cluster.drain()
    cluster.wait(name)
    assert (cluster.work / "STDIN.o0").read_text() == "here now"


def test_relative_names_leave_the_home_folder_alone(cluster):
    own = {"in": "mine", "out": "old ", "tree/x": "mine", "sub/in": "mine", "plain": "P"}
    plant(cluster.home, own)
    (cluster.home / "link").symlink_to("plain")
    plant(cluster.work, {"source": "S", "data/x": "X"})
    job, output, error = finish(
        cluster, "cat in tree/x sub/in sub/source link plain; echo new >>out\n"
        "echo changed >in; sed -i s/X/Y/ tree/x; printf made >tree/made; printf log >log",
        "-W", "stagein=in@east:source,tree@east:data,sub/in@east:source,sub@east:source,"
        "link@east:source", "-W", "stageout=out@east:result")
    assert output == "SXSSSP" and "sched_hint" not in job
    assert error.splitlines() == [
        f"PBS: {cluster.home}/{name} is not the staged input, which was $PBS_JOBDIR/{name}"
        for name in ("in", "tree", "sub/in", "link")]
    assert tree(cluster.home) == {**own, "link": "P", "tree/made": "made", "log": "log"}
    assert (cluster.work / "result").read_text() == "old new\n"


def test_tools_treat_the_start_folders_files_as_files(cluster):
    plant(cluster.home, {name: name for name in ("a", "gone", "moved", "edited", "log", "late")})
    script(cluster.home / "tool", 'cat "$1"')
    plant(cluster.work, {"source": "S"})
    cluster.qsub("-d", cluster.home, "-j", "oe", "-o", cluster.work / "told",
                 "-W", "stagein=in@east:../source", script="""set -e; cd $PBS_O_WORKDIR; ./tool in
        cp -r a copy; printf 2 >>copy; tar cf - a | tar xOf -; find . -type f -name a
        rm gone; mv moved there; sed -i s/ed$/or/ edited in ~/late; printf + >>log""")
    settle(cluster, lambda: cluster.states() == "C")
    cluster.run("pbsgrid", "wait", "--exit-status")
    (cluster.home / "tool").unlink()
    assert tree(cluster.home) == {
        "a": "a", "copy": "a2", "gone.~1~": "gone", "moved.~1~": "moved", "there": "moved",
        "edited": "editor", "edited.~1~": "edited", "log": "log+", "late": "late"}
    assert (cluster.home / "a").stat().st_nlink == 1
    told = (cluster.work / "told").read_text()
    assert told.startswith("Sa./a\n") and "gone.~1~" in told


def test_a_job_sees_the_files_that_others_make_replace_and_remove(cluster):
    plant(cluster.home, {"lock": "", "state": "early", "log": ""})
    plant(cluster.work, {"source": "S", "results/old": ""})
    name = cluster.qsub("-W", "stagein=in@east:source", "-W", "stageout=*.out@east:results",
                        script="""exec 3>>log; rm in; echo $$ >~/pid; mv ~/pid ~/started
        until [ -e go ] && [ ! -e lock ] && [ ! -e log ] && grep -q late state; do sleep .02; done
        echo kept >&3; cat go in *.out >seen; mv seen mine.out""")
    settle(cluster, (cluster.home / "started").exists)
    plant(cluster.home, {"in": "namesake", "other.out": "other", "next": "late", "go": "now"})
    (cluster.home / "next").rename(cluster.home / "state")
    for gone in "lock", "log", "started":
        (cluster.home / gone).unlink()
    settle(cluster, lambda: cluster.job(name)["job_state"] == "C")
    assert tree(cluster.work / "results") == {"old": "", "mine.out": "now"}
    left = tree(cluster.home)
    assert [left.pop(name) for name in list(left) if name.startswith(".")] == ["kept\n"]
    assert left == {"in": "namesake", "other.out": "other", "state": "late", "go": "now"}


def test_a_job_that_fails_is_told_where_it_ran(cluster):
    plant(cluster.home, {"data/x": "mine"})
    plant(cluster.work, {"source": "S"})
    job, _, error = finish(cluster, "cp -r data work && echo spoilt >work/x; cat ~/in",
                           "-W", "stagein=in@east:source")
    assert job["exit_status"] == "1"
    assert tree(cluster.home) == {"data/x": "mine", "work/x": "spoilt\n"}
    assert f"private folder {cluster.home}/" in error and "$HOME" in error.splitlines()[-1]


def test_a_job_has_the_start_folders_subfolders(cluster):
    plant(cluster.home, {"data/deep/x": "X", "data/log": "L", "data/in": "mine", "data/a.out": "A",
                         ".hidden/h": "H", "build/old": "O", "results/old": "R", "bin/gone": "G"})
    script(cluster.home / "bin/tool", 'cat "$@"')
    plant(cluster.work, {"source": "S", "box/far": "F"})
    (cluster.home / "near").symlink_to("data/deep")
    (cluster.home / "far").symlink_to(os.path.relpath(cluster.work / "box", cluster.home))
    job, output, _ = finish(
        cluster, """set -e; ./bin/tool near/x far/far .hidden/h data/a.out
        rm -r build results bin/gone; mkdir build; printf N >build/new
        cd data; cat in ../top; printf + >>log; printf M >deep/made; printf B >b.out""",
        "-W", "stagein=top@east:source,data/in@east:source",
        "-W", "stageout=data/*.out@east:$HOME/results")
    assert (job["exit_status"], output) == ("0", "XFHASS") and "sched_hint" not in job
    (cluster.home / "bin/tool").unlink()
    assert tree(cluster.home) == {
        "data/deep/x": "X", "data/deep/made": "M", "data/log": "L+", "data/in": "mine",
        "data/a.out": "A", ".hidden/h": "H", "build.~1~/old": "O", "build/new": "N",
        "results/old.~1~": "R", "results/b.out": "B", "bin/gone.~1~": "G"}
    assert (cluster.home / "data/log").stat().st_nlink == 1


def test_a_job_sees_subfolders_change(cluster):
    plant(cluster.home, {"dir/lock": "", "old/deep/x": ""})
    plant(cluster.work, {"source": "S"})
    name = cluster.qsub("-W", "stagein=in@east:source", script="""touch ~/started
        until [ -e dir/go -a -e new/deep/go -a ! -e dir/lock -a ! -e old ]; do sleep .02; done""")
    settle(cluster, (cluster.home / "started").exists)
    plant(cluster.home, {"dir/go": "", "new/deep/go": ""})
    (cluster.home / "dir/lock").unlink()
    shutil.rmtree(cluster.home / "old")
    settle(cluster, lambda: cluster.job(name)["job_state"] == "C")
    assert sorted(str(path.relative_to(cluster.home)) for path in cluster.home.rglob("*")) == [
        "dir", "dir/go", "new", "new/deep", "new/deep/go", "started"]


def test_a_large_folder_is_a_link_unless_the_script_names_it(cluster):
    files = {f"{folder}/{index}": "x" for folder in ("large", "named") for index in range(1001)}
    plant(cluster.home, files)
    plant(cluster.work, {"source": "S"})
    _, output, _ = finish(cluster, "cat large/7; find . -type l; find named -type f | wc -l",
                          "-W", "stagein=in@east:source")
    assert output == "x./large\n1001\n" and tree(cluster.home) == files


def test_another_jobs_links_make_no_old_file_an_output(cluster):
    plant(cluster.home, {"out/old": "O"})
    plant(cluster.work, {"source": "S"})
    name = cluster.qsub("-W", "stageout=$HOME/out@east:result", script="touch ~/started\n"
                        "until [ -e ~/go ]; do sleep .02; done; printf N >~/out/new")
    settle(cluster, (cluster.home / "started").exists)
    finish(cluster, "touch ~/go", "-W", "stagein=in@east:source")
    settle(cluster, lambda: cluster.job(name)["job_state"] == "C")
    assert tree(cluster.work / "result") == {"new": "N"}


def test_jobs_that_meant_to_share_a_new_file_fail(cluster):
    plant(cluster.work, {"source": "S"})
    cluster.qsub("-t", "0-1", "-W", "stagein=in@east:source", script="echo x >>all.log\n"
                 "touch ~/on.$PBS_ARRAYID; until [ -e ~/on.0 -a -e ~/on.1 ]; do sleep 0.02; done")
    settle(cluster, lambda: "all.log.~1~" in tree(cluster.home))
    assert "needs its full path" in cluster.run("pbsgrid", "wait", "--exit-status", status=1).stderr


@pytest.mark.parametrize("local", ["out", "$HOME/out"])
def test_a_folder_leaves_with_all_that_the_job_wrote_and_nothing_older(cluster, local):
    for run in "12":
        job, _, _ = finish(cluster, f"mkdir -p {local} ~/out; printf A >{local}/a{run}\n"
                           f"printf B >~/out/b{run}", "-W", f"stageout={local}@east:result{run}")
        assert "sched_hint" not in job
        assert tree(cluster.work / f"result{run}") == {f"a{run}": "A", f"b{run}": "B"}
    job, _, _ = finish(cluster, "true", "-W", f"stageout={local}@east:result3")
    assert "from before the job" in job["comment"] and not (cluster.work / "result3").exists()


@pytest.mark.parametrize("local", ["out", "$HOME/out"])
def test_an_output_is_the_jobs_if_it_was_touched_or_staged_in(cluster, local):
    plant(cluster.home, {"out": "old"})
    plant(cluster.work, {"source": "old"})
    for remote in "result", "$HOME/out":
        job, _, _ = finish(cluster, "true", "-W", f"stageout={local}@east:{remote}")
        assert "from before the job" in job["comment"] and "sched_hint" in job
    assert not (cluster.work / "result").exists()
    for name, text, options in [("touched", f"touch {local}", []),
                                ("passed", "true", ["-W", f"stagein={local}@east:source"])]:
        job, _, _ = finish(cluster, text, "-W", f"stageout={local}@east:{name}", *options)
        assert "sched_hint" not in job and (cluster.work / name).read_text() == "old"


def test_jobs_from_home_fill_one_folder_together(cluster):
    cluster.run("qsub", "-t", "0-3", "-o", "/dev/null", "-e", "/dev/null",
                "-W", "stageout=results@east:results", cwd=cluster.home,
                input="cd $PBS_O_WORKDIR; mkdir -p results; printf R >results/$PBS_ARRAYID")
    settle(cluster, lambda: cluster.states() == "CCCC")
    cluster.run("pbsgrid", "wait", "--exit-status")
    assert tree(cluster.home) == {f"results/{index}": "R" for index in range(4)}


def test_a_second_run_does_not_nest_its_folders(cluster):
    plant(cluster.work, {"data/x": "X"})
    for run in "12":
        finish(cluster, f"mkdir out; cp ~/abs/x out/{run}; touch ~/abs/left",
               "-W", "stagein=$HOME/abs@east:data", "-W", "stageout=out@east:results")
    assert tree(cluster.work / "results") == {"1": "X", "2": "X"}


@pytest.mark.parametrize("local", ["in", "$HOME/in", "../in"])
def test_jobs_that_stage_one_name_each_get_their_own(cluster, local):
    plant(cluster.work, {"a": "A", "b": "B"})
    out = local.replace("in", "out")
    # Relative names let both run at once, and each waits for the other.
    meet = "touch ~/here.$PBS_JOBID; until [ -e ~/here.0.* -a -e ~/here.1.* ]; do sleep 0.02; done"
    for name in "ab":
        cluster.qsub("-h", "-W", f"stagein={local}@east:{name}",
                     "-W", f"stageout={out}@east:{name}.out",
                     script=f"cat {local} >{out}; {meet if local == 'in' else 'sleep 0.1'}\n"
                     f"cat {local} >>{out}")
    cluster.run("qrls", "0", "1")
    settle(cluster, lambda: cluster.states() == "CC")
    assert [(cluster.work / f"{name}.out").read_text() for name in "ab"] == ["AA", "BB"]
    assert not [path for folder in (cluster.home, cluster.work) for path in folder.iterdir()
                if path.name in ("in", "out")]


def test_an_absolute_name_that_is_taken(cluster):
    plant(cluster.home, {"same": "S", "other": "mine", "tree/x": "X"})
    plant(cluster.work, {"source": "S"})
    before = tree(cluster.home)
    job, output, error = finish(
        cluster, "cat same tree/source", "-W",
        "stagein=$HOME/same@east:source,$HOME/tree@east:source,"
        f"$HOME/other@east:{cluster.home}/other",
        "-W", "stageout=$HOME/other@east:copy")
    assert (output, (cluster.work / "copy").read_text()) == ("SS", "mine")
    assert "sched_hint" not in job and error == ""
    name = cluster.qsub("-W", "stagein=$HOME/new@east:source,$HOME/other@east:source")
    wait_until(lambda: (cluster.advance("1s"), cluster.job(name)["job_state"] == "W")[1])
    assert "another file has that name" in cluster.job(name)["comment"]
    assert tree(cluster.home) == before


def test_a_second_run_is_fresh_and_keeps_the_earlier_result(cluster):
    for version in "1", "2", "2":
        plant(cluster.work, {"data/x": version})
        job, _, error = finish(cluster, "mkdir out; cp in/x out/y; cp ~/abs/x one",
                               "-W", "stagein=in@east:data,$HOME/abs@east:data",
                               "-W", "stageout=out@east:results,one@east:single")
        assert "sched_hint" not in job and list(cluster.home.iterdir()) == []
    assert error == "" and "single.~1~" in (cluster.work / "STDIN.e1").read_text()
    assert tree(cluster.work / "results") == {"y": "2", "y.~1~": "1"}
    assert [path.read_text() for path in sorted(cluster.work.glob("single*"))] == ["2", "1"]


def test_outputs_go_into_folders_and_through_links(cluster):
    plant(cluster.work, {"box/kept": "K", "real": "old"})
    (cluster.work / "link").symlink_to("real")
    finish(cluster, "mkdir d; printf D >d/x; ln -s x d/l; printf F >f",
           "-W", "stageout=d@east:box,f@east:box,f@east:link")
    assert tree(cluster.work / "box") == {"kept": "K", "d/x": "D", "d/l": "D", "f": "F"}
    assert (cluster.work / "link").is_symlink() and (cluster.work / "box/d/l").is_symlink()
    assert [path.read_text() for path in sorted(cluster.work.glob("real*"))] == ["F", "old"]


def test_scripts_that_change_their_folder(cluster):
    plant(cluster.work, {"source": "S", "project/in": "mine", "project/tool": "T"})
    project = cluster.work / "project"
    finish(cluster, 'cd; cat "$PBS_JOBDIR/in" >out', "-W", "stagein=in@east:source",
           "-W", "stageout=out@east:first")
    assert (cluster.work / "first").read_text() == "S" and list(cluster.home.iterdir()) == []
    cluster.qsub("-d", project, "-W", "stagein=in@east:../source", "-W", "stageout=out@east:second",
                 script='cd "$PBS_O_WORKDIR"; cat in tool >out; echo "printf C" | qsub -z -j oe')
    settle(cluster, lambda: cluster.states() == "CCC")
    files = tree(project)
    assert files.pop("STDIN.e1").count("in is not the staged input") == 1
    assert files == {"in": "mine", "tool": "T", "second": "ST", "STDIN.o1": "", "STDIN.o2": "C"}


def test_an_output_that_could_be_another_jobs_is_not_delivered(cluster):
    cluster.qsub("-W", "stageout=out@east:first", script="echo first >~/out" + stay(cluster))
    cluster.started()
    job, _, _ = finish(cluster, "true", "-W", "stageout=other@east:x")
    assert "No such file" in job["comment"]
    job, _, _ = finish(cluster, "echo second >~/out", "-W", "stageout=out@east:second")
    assert "another running job's" in job["comment"] and not (cluster.work / "second").exists()


def test_a_sandbox_starts_empty_and_goes_whole(cluster):
    plant(cluster.home, {"mine": "M"})
    job, output, _ = finish(cluster, 'test "$PWD" = "$PBS_JOBDIR" && ls -A; touch x; echo R >r',
                            "-W", "sandbox=PRIVATE", "-W", "stagein=in@east:$HOME/mine",
                            "-W", "stageout=$PBS_JOBDIR/r@east:r")
    assert (job["sandbox"], output, (cluster.work / "r").read_text()) == ("PRIVATE", "in\n", "R\n")
    assert finish(cluster, "ls -A; touch x", "-W", "sandbox=private")[1] == ""
    assert [path.name for path in cluster.home.iterdir()] == ["mine"]
    assert "sandbox" in cluster.run("qsub", "-W", "sandbox=other", input="true", status=None).stderr


@pytest.mark.parametrize("end", ["failure", "qdel", "requeue", "shepherd"])
def test_what_cannot_leave_is_kept(cluster, end):
    plant(cluster.work, {"source": "S"})
    name = cluster.qsub("-W", "stagein=in@east:source,$HOME/abs@east:source",
                        "-W", "stageout=out@east:nowhere/out",
                        script="cat in ~/abs >>out; cp out ~/seen"
                        + ("" if end == "failure" else stay(cluster)))
    kept = cluster.folder / "undelivered" / "0.pbsgrid.files"
    settle(cluster, (cluster.home / "seen").exists)
    pid = end == "failure" or cluster.started()
    if end == "shepherd":
        os.kill(parent_of(pid), signal.SIGKILL)
    elif end != "failure":
        cluster.run(*{"qdel": ["qdel"], "requeue": ["pbsgrid", "requeue"]}[end], name)
    if end in ("requeue", "shepherd"):
        settle(cluster, (cluster.home / "started").exists)
    else:
        settle(cluster, lambda: cluster.states() == "C")
        assert str(kept) in cluster.job(name)["comment"] and "sched_hint" in cluster.job(name)
    cluster.down()
    assert tree(kept) == {"out": "SS"} and (cluster.home / "seen").read_text() == "SS"
    assert {path.name for path in cluster.home.iterdir()} <= {"seen", "started"}


def test_workflows_and_rsl_run_twice_in_a_folder_with_a_dollar(cluster):
    folder = cluster.work / "a$HOME"
    plant(folder, {"flow.xml": """<workflow name="w">
        <task name="a" runtime="1s" program="cat" stdin="source" stdout="made">
          <input name="source"/><output name="made" size="1kb"/></task></workflow>""",
                   "job.rsl": "&(executable=/bin/cat)(stdin=in)(stdout=out)"
                   "(file_stage_in=(source in))(file_stage_out=(out result))"})
    for version in "12":
        plant(folder, {"source": version})
        for file in "flow.xml", "job.rsl":
            cluster.run("pbsgrid", "submit", file, cwd=folder)
        settle(cluster, lambda: set(cluster.states()) == {"C"})
        assert [(folder / name).read_text() for name in ("made", "result")] == [version] * 2
    assert not any("sched_hint" in job for job in cluster.jobs().values())
    assert not (folder / "in").exists() and not (folder / "out").exists()


def test_workflows_in_one_folder_take_turns_with_a_file(cluster):
    cluster.run("qstop", "batch")
    for name, program in ("a", "echo"), ("b", "false"), ("c", "echo"):
        (cluster.work / "flow.xml").write_text(f"""<workflow name="{name}">
          <task name="make" program="{program}" arguments="{name}" stdout="between">
            <output name="between" size="1kb"/></task>
          <task name="use" program="cat" arguments="between" stdout="{name}.txt">
            <input name="between"/></task></workflow>""")
        cluster.run("pbsgrid", "submit", "flow.xml", cwd=cluster.work)
    cluster.run("qstart", "batch")
    settle(cluster, lambda: set(cluster.states()) == {"C"})
    assert {path.name: path.read_text() for path in cluster.work.glob("?.txt")} == {
        "a.txt": "a\n", "c.txt": "c\n"}


def test_a_staged_program_runs(cluster):
    script(cluster.work / "tool", "echo ran")
    assert finish(cluster, "./tool", "-W", "stagein=.@east:tool")[1] == "ran\n"
