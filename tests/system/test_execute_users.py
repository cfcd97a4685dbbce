"""A system that root shares runs each job as its owner. The accounts exist only in a mount
namespace of the test's own."""
import os
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from conftest import BIN
from executing import STAY, Cluster, is_alive, parent_of, script
from joining import Node, await_state
from live import System, wait_until
from serving import serving
from test_execute_parallel import Terminal
from test_live_tcp import GUEST, needs_root
from test_routing import route, start, trust

pytest_plugins = ["live", "executing"]
pytestmark = needs_root

IDS = {"ann": 54401, "bob": 54402}
LAB = 54400
PASSWD = "root:x:0:0::/mnt/root:/bin/sh\n" + "".join(
    f"{name}:x:{uid}:{uid}::/mnt/{name}:/bin/sh\n" for name, uid in IDS.items())
GROUP = f"root:x:0:\nlab:x:{LAB}:ann\n" + "".join(f"{name}:x:{uid}:\n" for name, uid in IDS.items())
PREPARE = """set -e
mount --bind "$1" /usr/local/bin
mount --bind passwd /etc/passwd
mount --bind group /etc/group
mount --bind mnt /mnt
mount --bind spool /var/tmp
echo
exec cat
"""
# For root, then for bob: a file that only they may use, and a link of ann's to it or its folder.
VICTIMS = ["/mnt/root/secret", "/mnt/bob/secret", "to-root", "to-bob", "into-bob/secret"]


class User(Cluster):
    """The commands as one account runs them, from its home folder."""

    def __init__(self, site, name, uid):
        home = site.disk / name
        self.enter = [*site.enter, "setpriv", f"--reuid={uid}", f"--regid={uid}",
                      "--init-groups" if name in IDS else "--clear-groups",
                      "env", f"--chdir=/mnt/{name}"]
        system = System(lambda *words, **more: site.plain_run(*self.enter, *words, **more), {},
                        site.folder)
        system.env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": f"/mnt/{name}",
                      "PBS_DEFAULT": f"localhost:{site.status()['port']}"}
        super().__init__(system, home, home)
        self.site = site

    def wait(self, *jobs, state="C"):
        self.site.wait(*jobs, state=state)

    def refusal(self, *words):
        done = self.run(*words, status=None)
        assert done.returncode != 0, words
        return done.stderr


def furnish(disk):
    disk.mkdir()
    disk.chmod(0o755)
    for name, uid in {"root": 0, "nameless": GUEST, **IDS}.items():
        (disk / name).mkdir(0o700)
        script(disk / name / "secret", f"echo {name}-secret")
        for path in disk / name, disk / name / "secret":
            os.chown(path, uid, uid)
    for name, target in ("to-root", "root/secret"), ("to-bob", "bob/secret"), ("into-bob", "bob"):
        (disk / "ann" / name).symlink_to(f"/mnt/{target}")
        os.lchown(disk / "ann" / name, IDS["ann"], IDS["ann"])


def survey(disk):
    return {path: (path.read_text(), path.stat().st_uid, path.stat().st_mode)
            for name in ["root", "bob"] for path in (disk / name).iterdir()}


@pytest.fixture
def site(run, env, tmp_path, request):
    """Root's system, in a folder that its users site.ann and site.bob cannot reach."""
    if run("unshare", "--mount", "true", status=None).returncode:
        pytest.skip("needs a kernel that grants unshare --mount")
    (tmp_path / "passwd").write_text(PASSWD)
    (tmp_path / "group").write_text(GROUP)
    (tmp_path / "spool").mkdir()
    for name, mode in {"passwd": 0o644, "group": 0o644, "spool": 0o1777}.items():
        (tmp_path / name).chmod(mode)
    furnish(tmp_path / "mnt")
    env.update(PATH="/usr/local/bin:/usr/bin:/bin", HOME="/mnt/root", ROOTS_OWN="root-secret")
    with ExitStack() as stops:
        holder = stops.enter_context(subprocess.Popen(
            ["unshare", "--mount", "sh", "-c", PREPARE, "sh", BIN], cwd=tmp_path,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert holder.stdout.readline()
        enter = ["nsenter", f"--target={holder.pid}", "--mount", f"--wdns={tmp_path}"]
        system = System(lambda *words, **more: run(*enter, *words, **more), env, tmp_path / "pbs")
        system.up("--shared", "--execute", "--no-profile", "--nodes", "2x4", "--port", "0", "--tls",
                  "127.0.0.1:0", *getattr(request, "param", ()))
        stops.callback(system.down)
        made = Cluster(system, tmp_path, tmp_path / "mnt/root")
        made.enter, made.disk, made.plain_run, made.stops = enter, tmp_path / "mnt", run, stops
        made.address, made.spool = system.status()["tls"], tmp_path / "spool"
        made.ann, made.bob = (User(made, name, uid) for name, uid in IDS.items())
        yield made
    assert (system.folder / "server_logs" / "messages").read_text() == ""


def join_as_root(site, *within):
    node = Node(site, "far", site.work / "far", enter=[*site.enter, *within]).certify()
    site.stops.callback(node.stop)
    await_state(site, node.join().name, "free")
    return node


def join_as_ann(site):
    node = Node(site, "anns", site.work / "anns", enter=site.ann.enter).certify()
    node.env = {**site.ann.env, "PBSGRID_DIR": "/mnt/ann/state"}
    os.chown(node.certificate.rename(site.ann.home / "node.pem"), IDS["ann"], IDS["ann"])
    node.certificate = "node.pem"
    site.stops.callback(node.stop)
    await_state(site, node.join().name, "free")


@pytest.fixture(params=["here", "joined"])
def where(site, request):
    """The options that put a job on the server's machine, or on a node that root has joined."""
    return ["-l", f"nodes={join_as_root(site).name}"] if request.param == "joined" else []


def test_a_job_is_its_owners(site, where):
    ann = site.ann
    (ann.home / "input").write_text("given\n")
    (ann.home / "input").chmod(0o644)
    job, output, error = ann.finish(
        "echo $(id -un) $(id -Gn) $USER $HOME ${ROOTS_OWN-clean}; pbsdsh -c 1 id -un; cat in >out\n"
        "grep -E '^(Uid|CapPrm)' /proc/$PPID/status; cat /proc/$PPID/environ 2>&- || echo closed",
        *where, "-W", "stagein=in@h:input,stageout=out@h:result", "-W", "group_list=lab")
    assert (job["exit_status"], error) == ("0", "")
    assert output.split() == ["ann", "lab", "ann", "ann", "/mnt/ann", "clean", "ann", "Uid:",
                              *[str(IDS["ann"])] * 4, "CapPrm:", "0" * 16, "closed"]
    for name in "result", "STDIN.o0":
        status = (ann.home / name).stat()
        assert (status.st_uid, status.st_gid) == (IDS["ann"], LAB)
    assert (ann.home / "result").read_text() == "given\n"
    assert site.bob.finish("id -un; id -Gn; pwd", *where)[1] == "bob\nbob\n/mnt/bob\n"
    assert site.finish("id -un", *where)[1] == "root\n"
    wait_until(lambda: not any(site.spool.iterdir()))


def test_no_named_file_of_anothers_is_read_or_written(site, where):
    ann, before = site.ann, survey(site.disk)

    def submit(*options, text="echo mine; echo mine >made"):
        return ann.qsub(*where, *options, script=text)

    reads = [submit("-W", f"stagein=copy@h:{path}", text="cat copy") for path in VICTIMS]
    hooks = [submit("-l", f"prologue={path}") for path in VICTIMS]
    writes = [submit(*options) for path in VICTIMS for options in (
        ["-o", path], ["-k", "od", "-o", path],
        ["-W", f"stageout={Path('/mnt/ann', path)}@h:loot"])]
    writes += [submit("-W", f"stageout=made@h:{path}") for path in VICTIMS if "/" in path]
    # The spool is the job's to replace.
    swap = submit("-o", "loot", text='ln -sf /mnt/bob/secret "$(readlink /proc/$$/fd/1)"')
    start = submit("-v", "PBS_O_INITDIR=/mnt/bob", text="cat secret")
    ann.wait(*hooks, *writes, swap, start)
    ann.wait(*reads, state="W")

    # This one only takes the place of her link.
    ann.wait(submit("-W", "stageout=made@h:to-root"))
    assert (ann.home / "to-root.~1~").is_symlink()

    jobs = site.jobs()
    assert {jobs[name]["exit_status"] for name in hooks} == {"-2"}
    assert jobs[start]["exit_status"] == "254"
    for name in reads + writes:
        assert "Permission denied" in jobs[name]["comment"] + jobs[name].get("sched_hint", "")
    assert survey(site.disk) == before
    assert ann.run("grep", "-rsl", "-e", "root-secret", "-e", "bob-secret", ".", "/var/tmp",
                   status=None).stdout == ""
    kept = ann.home / f"{writes[0]}.pbsgrid.OU"
    assert (kept.read_text(), kept.stat().st_uid) == ("mine\n", IDS["ann"])


def test_a_running_job_is_out_of_anothers_reach(site, where):
    ann, bob = site.ann, site.bob
    name, pid = bob.start("env >env; pbsdsh -c 1 true", *where)
    seen = dict(line.split("=", 1) for line in (bob.home / "env").read_text().splitlines())
    folder = Path(seen["PBS_NODEFILE"]).parents[1]
    shepherd = parent_of(pid)
    attempts = [
        *(f"kill -0 {target}" for target in [pid, shepherd, parent_of(shepherd)]),
        f"cat /proc/{pid}/environ", f"ls {folder}", f"cat {folder}/script", f"touch {folder}/OU",
        f"mv {folder} {folder}.mine", f"touch {folder.parent}/hooks/epilogue",
        f"ls {site.folder}", f"qdel {name}", f"qsig -s KILL {name}", f"qalter -o /tmp/x {name}",
        "env " + " ".join(f"{key}={value}" for key, value in seen.items()
                          if key.startswith("PBS") and " " not in value) + " pbsdsh -c 1 true"]
    text = "".join(f"{line} >/dev/null 2>&1 && echo '{line}'\n" for line in attempts)
    assert ann.finish(f"{text}echo tried", *where)[1] == "tried\n"
    assert bob.run("sh", "-c", f"{attempts[-1]} && {attempts[5]}").stdout.endswith(STAY)
    assert is_alive(pid) and site.job(name)["job_state"] == "R"

    # Stopping its shepherd does not save a job.
    bob.run("sh", "-c", f"kill -STOP {shepherd}; qdel {name}")
    bob.wait(name)
    assert not is_alive(pid)


def test_a_killed_shepherd_is_cleared_up_after_as_the_owner(site):
    ann, before = site.ann, survey(site.disk)
    name, pid = ann.start('echo so far; run=$(dirname "$(readlink /proc/$$/fd/1)")\n'
                          'ln -s /mnt/bob "$run/jobdir"; ln -s /mnt/root "$run/other"', "-r", "n")
    ann.run("sh", "-c", f"kill -KILL {parent_of(pid)}")
    ann.wait(name)
    assert not is_alive(pid) and "its shepherd was killed" in site.job(name)["comment"]
    assert (ann.home / f"{name}.pbsgrid.OU").read_text() == "so far\n"
    assert survey(site.disk) == before and not any(site.spool.iterdir())

    name, pid = ann.start("echo so far", "-r", "n")
    os.kill(parent_of(parent_of(pid)), signal.SIGKILL)
    ann.wait(name)
    (left,) = site.spool.iterdir()
    assert f"kept in /var/tmp/{left.name}/run" in site.job(name)["comment"]
    assert (left / "run/OU").read_text() == "so far\n" and not is_alive(pid)


def test_jobs_outlast_the_server_and_submit_more(site):
    ann = site.ann
    assert ann.finish("echo $PBSGRID_DIALECT; echo 'id -un' | qsub")[1] == "torque\n1.pbsgrid\n"
    ann.wait("1")
    assert (ann.home / "STDIN.o1").read_text() == "ann\n"
    name, pid = ann.start()
    site.down()
    assert not is_alive(pid) and not any(site.spool.iterdir())
    site.up()
    assert Path(f"/proc/{ann.started()}").stat().st_uid == IDS["ann"]
    assert site.history(name) == "QSRS"


def test_a_job_on_two_machines_and_where_its_owner_cannot_work(site):
    ann, node = site.ann, join_as_root(site)
    assert ann.finish("pbsdsh id -un", "-l", "nodes=far+1")[1] == "ann\nann\n"

    # The node has room for her, and the server's machine has none that is safe.
    (site.disk / "open").mkdir()
    (site.disk / "open").chmod(0o777)
    (site.folder / "mom_priv/users").symlink_to("/mnt/open")
    job = ann.finish("echo mine", "-l", "nodes=far")[0]
    assert "as the job's owner: other users can write /mnt/open" in job["comment"]
    assert (ann.home / "1.pbsgrid.OU").read_text() == "mine\n"
    node.stop()
    name = ann.qsub()
    ann.wait(name, state="W")
    assert "cannot run it as ann: other users can write /mnt/open" in site.job(name)["comment"]
    (site.disk / "open").chmod(0o755)
    assert ann.finish("echo $PBS_NODEFILE")[1].startswith("/mnt/open/pbsgrid-run-")


def test_an_owner_who_is_root_or_unknown_on_the_node(site):
    (site.work / "other").write_text("root:x:0:0::/mnt/root:/bin/sh\nann:x:0:0::/mnt/ann:/bin/sh\n")
    join_as_root(site, "unshare", "--mount", "sh", "-c",
                 'mount --bind other /etc/passwd && exec "$@"', "sh")
    for user, cause in (site.ann, "is another name for root"), (site.bob, "no account bob"):
        name = user.qsub("-l", "nodes=far")
        site.wait(name, state="W")
        assert cause in site.job(name)["comment"]


@pytest.mark.parametrize("site", [("--dialect", "openpbs")], indirect=True)
def test_jobdir_is_the_owners_home(site):
    site.ann.env["PBSGRID_DIALECT"] = "openpbs"
    job = site.ann.run("qsub", input="true\n").stdout.strip()
    site.wait(job)
    assert "jobdir = /mnt/ann\n" in site.ann.run("qstat", "-fx", job).stdout


def test_a_user_with_no_account(site):
    output = User(site, "nameless", GUEST).finish("id -u; id -G; echo mine >~/made")[1]
    assert output == f"{GUEST}\n65534\n"
    assert [path.read_text() for path in site.spool.glob("*/kept/made")] == ["mine\n"]


def test_the_sites_hooks_run_as_root_with_nothing_that_the_job_has_chosen(site):
    ann, hooks, seen = site.ann, site.folder / "mom_priv", site.home / "seen"
    for path in hooks / "prologue", hooks / "epilogue", site.home / "first":
        script(path, f"echo {path.name} $(id -un) $2 ${{10}} ${{MINE-clean}} $SHELL $(pwd)"
               " $(cat $PBS_NODEFILE) | tee -a ~/seen; [ $4 != barred ]").chmod(0o500)
    script(hooks / "prologue.user", "id -un").chmod(0o755)
    (hooks / "config").write_text("$presetup_prologue /mnt/root/first\n")
    script(ann.home / "own", "id -un").chmod(0o755)
    _, output, _ = ann.finish("exit 3", "-v", "MINE=1,HOME=/mnt/ann,PATH=/mnt/ann:/usr/bin", "-d",
                              "/mnt/ann", "-S", "/bin/bash", "-T", "user", "-l", "prologue=own")
    lines = [f"{hook} clean /bin/sh /mnt/root localhost\n"
             for hook in ("first root ann", "prologue root ann", "epilogue root ann 3")]
    assert seen.read_text() == "".join(lines) and output == f"{lines[1]}ann\nann\n{lines[2]}"
    assert ann.finish("true", "-N", "barred")[0]["exit_status"] == "-2"

    name, pid = ann.start("", "-r", "n")
    ann.run("sh", "-c", f"kill -KILL {parent_of(pid)}")
    ann.wait(name)
    assert seen.read_text().splitlines()[-1].startswith("epilogue root ann -4 ")
    os.chown(hooks / "prologue", IDS["ann"], 0)
    assert f"{hooks}/prologue belongs to another user" in ann.finish("true")[2]
    (hooks / "epilogue").chmod(0o720), os.chown(hooks / "epilogue", 0, LAB)
    (hooks / "prologue").unlink()
    assert f"other users can write {hooks}/epilogue" in ann.finish("true")[2]


def test_user_hooks_and_the_mailer_run_as_the_owner(site):
    ann, hooks = site.ann, site.folder / "mom_priv"
    for path in hooks / "prologue.user", hooks / "epilogue.user":
        script(path, f"echo {path.name} $(id -un) >>$HOME/hooks").chmod(0o755)
    (hooks / "config").write_text("$prologalarm 60\n")
    (hooks / "config").chmod(0o600)
    script(site.disk / "mailer", "echo $(id -un) ${ROOTS_OWN-clean} >~/draft; mv ~/draft ~/mail"
           ).chmod(0o755)
    site.qmgr("set server sendmail_path = /mnt/mailer")
    ann.finish("true", "-m", "e")
    assert (ann.home / "hooks").read_text() == "prologue.user ann\nepilogue.user ann\n"
    wait_until((ann.home / "mail").exists)
    assert (ann.home / "mail").read_text() == "ann clean\n"

    (hooks / "prologue.user").chmod(0o700)
    job, _, error = ann.finish("true")
    assert job["exit_status"] == "-2" and f"other users may not read {hooks}/prologue" in error
    (hooks / "config").chmod(0o666)
    assert f"other users can write {hooks}/config" in ann.finish("true")[2]


def test_the_submit_filter_runs_as_a_user_who_comes_by_the_port(site):
    script(site.folder / "filter", 'echo "#PBS -A $(id -un)$(pwd)${ROOTS_OWN-}"; cat').chmod(0o755)
    (site.folder / "torque.cfg").write_text("SUBMITFILTER filter\n")
    assert site.job(site.ann.qsub("-h"))["Account_Name"] == "ann/mnt/ann"


def test_a_manager_chooses_nothing_that_others_run(site):
    ann, bob = site.ann, site.bob
    site.qmgr("set server managers = bob@*")
    for setting in ["server sendmail_path = /mnt/bob/secret", "server mail_from = x",
                    "server default_qsub_arguments = -V", "server resources_default.prologue = /x",
                    "queue batch resources_default.epilogue = /x",
                    "queue batch resources_max.prologue = /x"]:
        assert "Unauthorized Request" in bob.refusal("qmgr", "-c", f"set {setting}")
    bob.qmgr("set queue batch max_running = 3")
    for name in site.qsub("-h"), ann.qsub("-h"):
        for change in ["-v A=b", "-S /mnt/bob/secret", "-o /etc/x", "-N x", "-l prologue=/x",
                       "-W stageout=a@h:b", "-W group_list=root", "-k o", "-M x"]:
            assert "only the job's owner and root" in bob.refusal("qalter", *change.split(), name)
        bob.run("qalter", "-p", "5", "-l", "walltime=60", name)
    site.run("qalter", "-o", "/mnt/ann/other", name)
    job, output, _ = bob.finish("id -Gn", "-W", "group_list=root")
    assert (job["egroup"], output) == ("bob", "bob\n")


def test_sizes_are_looked_up_as_the_owner(site):
    for path in VICTIMS:
        name = site.ann.qsub("-h", "-W", f"stagein=copy@h:{path}")
        assert "is taken to be" in site.job(name)["comment"]
    name = site.bob.qsub("-h", "-W", "stagein=copy@h:secret")
    assert "is taken to be" not in site.job(name).get("comment", "")


def test_a_mom_without_root_gets_only_its_own_accounts_jobs(site):
    join_as_ann(site)
    assert site.ann.finish("id -un", "-l", "nodes=anns")[1] == "ann\n"
    simulated = site.run("pbsnodes", "-l", "all").stdout.split()[:4:2]
    site.qmgr(*(f"delete node {name}" for name in simulated), "create node last")
    assert site.ann.finish("true")[0]["exec_host"] == "anns/0"
    assert site.bob.finish("true")[0]["exec_host"] == "last/0"
    for user in site.bob, site:
        name = user.qsub("-l", "nodes=anns")
        site.wait(name, state="W")
        assert "takes only the jobs of the account ann" in site.job(name)["comment"]


def test_another_server_gets_nothing_run_as_root(site):
    front = System(site.system._run, site.env, site.work / "front")
    site.stops.callback(front.down)
    site.system.name, site.system.address = "pbsgrid", site.address
    trust(start(front, "front", "--shared", "--port", "0"), site.system)
    route(front, "batch@pbsgrid")
    site.ann.run("qsub", "-q", f"out@localhost:{front.status()['port']}", "-o", "routed",
                 input="id -un")
    front.qsub("-q", "out", script="touch /mnt/root/made")
    wait_until(lambda: "run as root" in front.job("1").get("comment", ""))
    front.run("pbsgrid", "wait", "0")
    assert (site.ann.home / "routed").read_text() == "ann\n"
    assert (site.ann.home / "routed").stat().st_uid == IDS["ann"]
    assert not (site.home / "made").exists()

    before, out = survey(site.disk), f"out@localhost:{front.status()['port']}"
    site.ann.run("qsub", "-q", out, "-j", "oe", "-o", "to-bob", input="id -un")
    assert "Permission denied" in front.run("pbsgrid", "wait", "--exit-status", "2",
                                            status=1).stderr
    kept, = site.spool.glob("pbsgrid-routed-*/*")
    assert kept.read_text() == "ann\n" and survey(site.disk) == before

    front.qmgr("set server managers = bob@*")
    site.ann.run("qsub", "-q", out, "-h", input="true")
    wait_until(lambda: front.job("3")["server"] == "pbsgrid")
    assert "only the job's owner and root" in site.bob.refusal("qalter", "-o", "x", f"3{out[3:]}")


def test_the_live_page_finds_an_owners_output(site):
    name, _ = site.ann.start("echo early", "-e", "/mnt/bob")
    with serving(site.ann, enter=site.ann.enter) as web:
        assert web.call("output", job=name)["output"]["text"] == "early\n"
        site.run("qdel", name)
        site.wait(name)
        assert web.call("output", job=name)["output"]["path"] == f"/mnt/ann/STDIN.o{name}"


def test_an_interactive_job(site, where):
    user = Terminal(site.ann, *where, enter=site.ann.enter)
    with user.qsub, open(user.master), open(user.slave):
        user.expect("ready")
        user.type("echo $(id -un)@$HOME; exit\n")
        user.expect("ann@/mnt/ann")
        user.expect("completed")
