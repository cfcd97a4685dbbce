"""Nothing that another user has put in a system's folder is used."""
import os
import socket
import stat

import pytest

pytest_plugins = ["live"]
pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to act as another user")

STRANGER = 54330


def give_away(path):
    os.chown(path, STRANGER, STRANGER, follow_symlinks=False)


@pytest.fixture
def system(live):
    """A stopped one, in a folder that anyone may write."""
    stopped = live.stopped("open")
    live.made.remove(stopped)
    stopped.folder.mkdir()
    stopped.folder.chmod(0o1777)
    yield stopped
    stopped.run("pbsgrid", "down", status=None)


@pytest.mark.parametrize("name", [
    "server_name", "server_priv/", "server_priv/server.db", "server_priv/server.db-wal",
    "server_priv/nodes", "server_priv/tls/system.pem", "server_priv/tls/0/1",
    "server_priv/accounting/20240101", "server_logs/", "server_logs/messages", "mom_priv/",
    "mom_priv/sites/near/mom.lock", "undelivered/", "undelivered/0.pbsgrid.OU", "./"])
def test_a_strangers_file_stops_the_start(system, name):
    path = system.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if name.endswith("/"):
        path.mkdir(exist_ok=True)
    else:
        path.touch()
    give_away(path)
    assert f"{path} belongs to another user" in system.up(status=1).stderr


@pytest.mark.parametrize("name", ["server_name", "server_priv", "server_logs", "mom_priv",
                                  "undelivered"])
def test_a_strangers_link_is_not_followed(live, system, name):
    other = live.small("--name", "other")
    (system.folder / name).symlink_to(other.folder / name)
    give_away(system.folder / name)
    assert "belongs to another user" in system.up(status=1).stderr
    refusal = system.run("qstat", status=None)
    assert refusal.returncode and "server other" not in refusal.stderr
    other.qsub()
    assert system.run("tracejob", 0).stdout == ""
    system.run("pbsgrid", "down", status=None)
    assert other.states() == "R" and (other.folder / "server_name").read_text() == "other\n"


def test_a_folder_within_a_strangers_is_refused(run, tmp_path):
    (tmp_path / "theirs/mine").mkdir(parents=True)
    (tmp_path / "link").symlink_to("theirs/mine")
    give_away(tmp_path / "theirs")
    for folder in "theirs/mine/system", "link/system":
        refusal = run("pbsgrid", "up", "--dir", folder, status=1).stderr
        assert f"{tmp_path}/theirs belongs to another user" in refusal


def test_a_client_tells_a_strangers_socket_nothing(system):
    (system.folder / "server_priv").mkdir()
    with socket.socket(socket.AF_UNIX) as listener:
        folder = os.open(system.folder, os.O_PATH)
        listener.bind(f"/proc/self/fd/{folder}/server_priv/socket")
        os.close(folder)
        os.seteuid(STRANGER)
        try:
            listener.listen()
        finally:
            os.seteuid(0)
        assert "another user listens" in system.run("qsub", "-V", input="true\n", status=13).stderr
        with listener.accept()[0] as connection:
            assert connection.recv(1) == b""


def test_a_strangers_logs_are_not_traced(system):
    (system.folder / "mom_logs").mkdir()
    (system.folder / "mom_logs/20240302").write_text("03/02/2024 10:00:00;08;m;Job;1.s;forged\n")
    assert "forged" in system.run("tracejob", 1).stdout
    give_away(system.folder / "mom_logs")
    done = system.run("tracejob", 1)
    assert done.stdout == "" and "belongs to another user" in done.stderr


def test_others_cannot_replace_what_is_in_an_open_folder(system):
    system.folder.chmod(0o777)
    (system.folder / "mom_priv").mkdir()
    (system.folder / "mom_priv").chmod(0o777)
    system.up()
    assert stat.S_IMODE(system.folder.stat().st_mode) == 0o1777
    assert {path.stat().st_mode & 0o77 for path in system.folder.iterdir()} == {0}
