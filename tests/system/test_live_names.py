"""Names as real sites have them: a server's with dots, and a user's with an @."""
import json

import pytest
from executing import script
from live import wait_until
from namespaces import confined_system, require

pytest_plugins = ["live", "executing"]

SERVER = "login.hpc.example.org"
USER = "ann@example.org"


def test_a_server_name_with_dots(live):
    system = live.small("--name", SERVER)
    assert system.run("qsub", "-q", f"batch@{SERVER}", input="true\n").stdout == f"0.{SERVER}\n"
    system.qsub("-t", "1-2", "-W", f"depend=afterok:0.{SERVER}@{SERVER}")
    system.qsub("-W", "depend=afterokarray:1[].login")
    ids = [f"{job}.{SERVER}" for job in ("0", "1[1]", "1[2]", "2")]
    assert system.states() == "RHHH" and system.job("1[1]")["depend"] == f"afterok:{ids[0]}"
    assert system.run("qselect").stdout.split() == ids
    for form in [], ["-a"]:
        rows = system.run("qstat", "-t", *form).stdout.splitlines()
        assert [row.split()[0] for row in rows[-4:]] == ids
    for name in "0", "0.login", "0.login.hpc", ids[0], f"{ids[0]}@{SERVER}":
        assert list(json.loads(system.run("qstat", "-f", "-F", "json", name).stdout)["Jobs"]) == [
            ids[0]]
        assert f"Job: {ids[0]}\n" in system.run("tracejob", "-n", 2, name).stdout
    assert ids[3] in system.run("pbsgrid", "explain", ids[3]).stdout
    system.qmgr(f"set server {SERVER} comment = here", f"set queue batch@{SERVER} priority = 1")
    assert "comment = here" in system.qmgr(f"list server {SERVER}").stdout
    system.restart()
    system.drain()
    assert system.run("pbsgrid", "wait", "--exit-status", *ids).stdout.split()[::2] == ids
    system.run("pbsgrid", "replay", "--discipline", "recorded", "--out", "out",
               system.folder / "server_priv/accounting")
    rows = (system.folder.parent / "out/jobs.csv").read_text().splitlines()[1:]
    assert sorted(row.split(",")[0] for row in rows) == ids


@pytest.mark.parametrize("host", [SERVER, "login"])
def test_routes_and_access_lists_take_either_form(live, host):
    system = live.small("--name", SERVER)
    system.qmgr(f"set queue batch acl_host_enable = true, acl_hosts = {host}",
                f"create queue in queue_type = r, route_destinations = batch@{host}",
                "set queue in enabled = true, started = true")
    assert system.job(system.qsub("-q", "in"))["queue"] == "batch"


@pytest.fixture
def anns(run, env, home, tmp_path):
    """A stopped system, on a machine where the tester's account is called USER."""
    (tmp_path / "passwd").write_text(f"{USER}:x:0:0::{home}:/bin/sh\n")
    (tmp_path / "group").write_text("staff@example.org:x:0:\nlab@example.org:x:7:\n")
    require(run, "--mount", "mount", "--bind", "passwd", "/etc/passwd")
    with confined_system(run, env, tmp_path / "anns", "--mount") as system:
        for name in "passwd", "group":
            system.run("mount", "--bind", name, f"/etc/{name}")
        yield system


def test_a_user_name_with_an_at_sign(anns):
    anns.up("--clock", "manual", "--strict")
    anns.qmgr(f"set queue batch acl_user_enable = true, acl_users = {USER}, max_user_run = 1")
    anns.qsub("-u", USER, "-W", "group_list=lab@example.org")
    anns.qmgr(f"set queue batch acl_users = {USER}@localhost, acl_group_enable = true",
              "set queue batch acl_groups = staff@example.org")
    anns.qsub("-u", f"{USER}@head")
    assert anns.states() == "RQ" and anns.job("0")["egroup"] == "lab@example.org"
    for wanted, count in (USER, 2), (f"bob,{USER}@head", 2), ("ann", 0), ("ann@example.com", 0):
        assert len(anns.run("qselect", "-u", wanted).stdout.split()) == count
        assert anns.run("qstat", "-u", wanted).stdout.count(".pbsgrid") == count
    assert anns.run("qstat").stdout.splitlines()[-1].split()[2] == USER
    assert anns.log()[1][3].startswith(f"user={USER} group=lab@example.org ")
    for others in "ann", "ann@*", f"{USER}@elsewhere":
        anns.qmgr(f"set queue batch acl_group_enable = false, acl_users = {others}")
        assert "Unauthorized" in anns.run("qsub", input="true\n", status=None).stderr


def test_an_entry_that_names_an_account_is_not_a_user_at_a_host(anns, tmp_path, home):
    (tmp_path / "passwd").write_text(f"ann:x:0:0::{home}:/bin/sh\n{USER}:x:7:7::/:/bin/sh\n")
    anns.up("--clock", "manual", "--name", "example.org")
    anns.qmgr(f"set queue batch acl_user_enable = true, acl_users = {USER}")
    assert "Unauthorized" in anns.run("qsub", input="true\n", status=None).stderr
    anns.qmgr("set queue batch acl_users = ann@example")
    anns.qsub()


def test_mail_goes_to_that_name(anns, home):
    mailer = script(home / "mailer", f'echo "$3" >{home}/draft; mv {home}/draft {home}/recipient')
    anns.up("--execute")
    anns.qmgr(f"set server sendmail_path = {mailer}")
    anns.qsub("-m", "e")
    wait_until((home / "recipient").exists)
    assert (home / "recipient").read_text() == f"{USER}\n"
