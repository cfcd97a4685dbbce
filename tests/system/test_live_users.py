"""What users, operators and managers may do on a shared system."""
from contextlib import ExitStack, closing

import pytest
from test_live_tcp import GUEST, OTHER_GUEST, TcpClient, needs_root
from test_live_wire import QUEUE2, SELECT, STATUS_JOB, STATUS_SERVER

pytest_plugins = ["live"]
pytestmark = needs_root

DELETE, HOLD, MANAGER, MODIFY, RERUN, RUN, SIGNAL = 6, 7, 9, 11, 14, 15, 18
PERMISSION, READ_ONLY = 15007, 15003
EQUAL = 4


@pytest.fixture
def site(live):
    """A system, and two users' connections to it."""
    system = live.small("--port", "0", "--shared")
    with ExitStack() as stack:
        clients = [stack.enter_context(closing(TcpClient(system.status()["port"], uid)))
                   for uid in (GUEST, OTHER_GUEST)]
        assert [client.vouch(client, uid)
                for client, uid in zip(clients, (GUEST, OTHER_GUEST))] == [0, 0]
        yield system, *clients


@pytest.mark.parametrize("setting, codes", [
    ("operators = nobody@*", [PERMISSION] * 9),
    (f"managers = {OTHER_GUEST}@elsewhere", [PERMISSION] * 9),
    (f"operators = {OTHER_GUEST}@pbsgrid", [0, PERMISSION, 0, 0, 0, 0, READ_ONLY, PERMISSION, 0]),
    (f"managers = {OTHER_GUEST}@*", [0] * 9),
])
def test_ranks(site, setting, codes):
    system, owner, other = site
    system.qmgr(f"set server {setting}")
    job = owner.submit({})
    assert [other.ask(*request)[0] for request in (
        (HOLD, 2, 2, job, {"Hold_Types": "o"}), (HOLD, 2, 2, job, {"Hold_Types": "s"}),
        (RERUN, job), (RUN, job, "", 0), (SIGNAL, job, "suspend"),
        (MANAGER, 2, 1, "batch", {"enabled": "false"}), (MANAGER, 2, 0, "", {"managers": (2, "x")}),
        (MANAGER, 0, 1, "new", {}), (DELETE, 1, 2, job, {}))] == codes


def test_an_owner_is_no_operator(site):
    system, owner, other = site
    job = owner.submit({"Hold_Types": "u", "Resource_List.nodes": "1"})
    other.submit({})
    system.run("qhold", "-h", "o", job)
    assert [owner.ask(*request)[0] for request in (
        (QUEUE2, "", "", {"Hold_Types": "s"}), (MODIFY, 2, 2, job, {"Hold_Types": "n"}),
        (MODIFY, 2, 2, job, {"comment": "mine"}), (MODIFY, 2, 2, job, {"Hold_Types": "o"}))] == [
        PERMISSION, PERMISSION, READ_ONLY, 0]
    hidden = {"substate", "hashname", "queue_rank", "Resource_List.neednodes"}
    assert hidden <= set(system.job("0"))
    assert not hidden & set(dict(owner.ask(STATUS_JOB, job, {})[2][job]))
    assert owner.ask(DELETE, 1, 2, "all", {})[0] == 0 and system.states() == "CR"


@pytest.mark.parametrize("arguments", ["-v A=secret", "-N a -vA=secret", "-hv B=x y,A=secret job",
                                       "-W variable_list=A=secret"])
def test_passed_values_are_hidden_from_others(site, arguments):
    system, owner, other = site
    job = owner.submit({"submit_args": arguments, "Variable_List": "A=secret"})
    assert dict(owner.ask(STATUS_JOB, job, {})[2][job])["submit_args"] == arguments
    assert "secret" not in str(other.ask(STATUS_JOB, job, {}))
    for name, value in ("submit_args", arguments), ("Variable_List", "A=secret"):
        assert other.ask(SELECT, {name: (EQUAL, value)}, {})[2] == {}
    assert list(owner.ask(SELECT, {"submit_args": (EQUAL, arguments)}, {})[2]) == [job]
    assert "secret" not in str(system.log() + system.log("server_logs"))
    for verb in ["explain", job], ["forecast"]:
        assert "secret" not in system.run("pbsgrid", *verb, "--json").stdout


def test_other_peoples_jobs_can_be_hidden(site):
    system, owner, other = site
    job = owner.submit({})
    assert list(other.ask(STATUS_JOB, "", {})[2]) == [job]
    system.qmgr("set server query_other_jobs = false")
    assert other.ask(STATUS_JOB, "", {})[2] == other.ask(SELECT, {}, {})[2] == {}
    assert other.ask(STATUS_JOB, job, {})[0] == PERMISSION
    assert list(owner.ask(STATUS_JOB, "", {})[2]) == [job]


@pytest.mark.parametrize("setting, codes", [
    (f"acl_users={GUEST}", [0, 0]),
    (f"acl_user_enable=true,acl_users={GUEST}@localhost", [0, PERMISSION]),
    (f'acl_user_enable=true,acl_users="+,-{GUEST}"', [PERMISSION, 0]),
    ("acl_group_enable=true,acl_groups=wheel", [PERMISSION] * 2),
    (f"acl_group_enable=true,acl_user_enable=true,acl_users={GUEST},acl_logic_or=true",
     [0, PERMISSION]),
    ("acl_host_enable=true,acl_hosts=*.example.org", [15010] * 2),
    ("acl_host_enable=true,acl_hosts=local*", [0, 0]),
])
def test_a_queues_access_lists(site, setting, codes):
    system, *clients = site
    system.qmgr(f"set queue batch {setting}")
    assert [client.ask(QUEUE2, "", "", {})[0] for client in clients] == codes


def test_the_servers_access_list_spares_its_owner(site):
    system, *clients = site
    system.qmgr(f"set server acl_user_enable=true,acl_users={GUEST}")
    assert [client.ask(STATUS_SERVER, "", {})[0] for client in clients] == [0, PERMISSION]
    assert system.qsub() == "0"


def test_limits_are_for_each_user(site):
    system, *clients = site
    system.qmgr("set queue batch max_user_run=1,max_user_queuable=2")
    for client in clients:
        client.submit({"job_array_request": "1-2"})
        assert client.ask(QUEUE2, "", "", {})[0] == 15076
    assert system.states() == "RQRQ"
