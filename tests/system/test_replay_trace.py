"""--trace: each model's messages come in the order that the model prescribes.

A message is written "TIME SENDER>RECEIVER MESSAGE", with a site's service as SSS@a. The queries
that a placement policy makes, and the lookups behind all queries, are tested apart."""
import csv

import pytest

from conftest import ROOT
from replaying import replay

OK, FAILED = "RESERVATION_OK", "RESERVATION_FAILED"
EXAMPLES = ROOT / "etc" / "examples"


def words(row):
    sender, receiver = ("@".join(filter(None, [row[party], row[f"{party}_site"]]))
                        for party in ("sender", "receiver"))
    return f"{row['time']} {sender}>{receiver} {row['message']}"


def topic_of(row):
    if row["sender"] in ("GSS", "SJDM") and row["message"] in ("QUERY", "LOCATE"):
        return "placement"
    if row["receiver"] in ("LIS", "RLI", "LRC") or row["message"] == "BANDWIDTH_QUERY":
        return "lookup"
    return "rejection" if row["message"] == "REJECTED" else "job"


@pytest.fixture
def trace(run, tmp_path):
    """Gives one job's messages, and then its site or "rejected". jobs replaces the case's table."""
    def trace_job(case, job, model, options="", jobs=None, topic="job"):
        table = EXAMPLES / case / "jobs.csv"
        if jobs:
            table = tmp_path / "jobs.csv"
            table.write_text(jobs)
        result = replay(run, tmp_path / "out", "--grid", EXAMPLES / case / "grid.xml", table,
                        "--model", model, "--trace", *options.split())
        rows = [row for row in result.read("trace.csv") if row["job_id"] == job]
        shown = [words(row) for row in rows if topic_of(row) == topic]
        if not job:
            return shown
        site = result.jobs[job]["site"]
        assert [row for row in rows if row["message"] == "REJECTED"] == ([] if site else rows[-1:])
        return shown + [site or "rejected"]
    return trace_job


def at(time, *steps):
    return [f"{time} {message}" for step in steps
            for message in ([step] if isinstance(step, str) else step)]


SUBMIT = ["user>GJSS SUBMIT", "GJSS>GSS SCHEDULE"]


def enter(sender, site):
    return [f"{sender}>SJSS@{site} SUBMIT", f"SJSS@{site}>SSS@{site} SCHEDULE"]


def dispatch(site):
    return ["GSS>GJDM DISPATCH", *enter("GJDM", site)]


def forward(site, partner):
    return [f"SSS@{site}>SJDM@{site} FORWARD", *enter(f"SJDM@{site}", partner)]


def reach(model, site):
    """How a job comes to a site that books for itself."""
    return SUBMIT + dispatch(site) if model == "1" else enter("user", site)


def reserve(client, service, answer=OK):
    return [f"{client}>{service} RESERVE", f"{service}>{client} {answer}"]


def site_nodes(site, answer=OK):
    return reserve(f"SSS@{site}", f"LRS@{site}", answer)


def grid_data(client, answer=OK):
    return [f"{client}>DM DATA_REQUEST", "DM>DMS SCHEDULE_DATA", "DMS>RLS LOCATE",
            *(["DMS>DRS KEEP_QUERY"] if client == "GSS" else []), *reserve("DMS", "RS", answer),
            *(["DMS>FTS TRANSFER"] if answer == OK else []), f"DM>{client} {answer}"]


def site_data(site, answer=OK, local=False):
    ldms = f"LDMS@{site}"
    return [f"SSS@{site}>LDM@{site} DATA_REQUEST", f"LDM@{site}>{ldms} SCHEDULE_DATA",
            f"{ldms}>LRLS@{site} LOCATE",
            *(reserve(ldms, f"LRS@{site}", answer) if local
              else [f"{ldms}>LDRS@{site} KEEP_QUERY", *grid_data(ldms, answer)]),
            f"LDM@{site}>SSS@{site} {answer}"]


def invoke(site):
    return [f"SSS@{site}>JIM@{site} INVOKE"]


def arrival(time, site):
    return [f"{time} FTS>JIM@{site} FILE_ARRIVED", site]


def site_books(site):
    return site_nodes(site) + site_data(site) + invoke(site)


def site_fails(site, local=False):
    return site_nodes(site) + site_data(site, FAILED, local) + [f"SSS@{site}>LRS@{site} CANCEL"]


def centre_books(site):
    return reserve("GSS", "RS") + grid_data("GSS") + dispatch(site) + invoke(site)


def jointly(site):
    return reserve("GSS", "RS") + dispatch(site) + ["GSS>FTS TRANSFER"] + invoke(site)


CENTRE_FAILS = reserve("GSS", "RS") + grid_data("GSS", FAILED) + ["GSS>RS CANCEL"]


@pytest.mark.parametrize("model, steps", [
    ("1", reach("1", "a") + site_books("a")),
    ("2", SUBMIT + centre_books("a")),
    ("3", SUBMIT + jointly("a")),
    ("4", reach("4", "a") + site_books("a")),
])
def test_success(trace, model, steps):
    assert trace("joint", "j1", model) == at(0, steps) + arrival(50, "a")


@pytest.mark.parametrize("model", "14")
def test_a_local_file_goes_to_lrs_and_not_to_dm(trace, model):
    assert trace("slow-disk", "j1", model) == at(
        0, reach(model, "a"), site_nodes("a"), site_data("a", local=True), invoke("a")) + ["a"]
    assert trace("slow-disk", "j2", model, "--on-failure drop") == at(
        0, reach(model, "a"), site_fails("a", local=True)) + ["rejected"]


@pytest.mark.parametrize("on_failure", ["drop", "retry"])
@pytest.mark.parametrize("model", "1234")
def test_no_cores(trace, model, on_failure):
    """j1 holds the only core past j2's deadline, and the query shows it: nothing is booked."""
    jobs = "id,submit,runtime,deadline\nj1,0,100,100\nj2,0,100,150\n"
    assert trace("too-late", "j2", model, f"--on-failure {on_failure}", jobs) == at(
        0, SUBMIT if model in "23" else reach(model, "a")) + ["rejected"]


@pytest.mark.parametrize("model, later", [
    ("1", site_nodes("a")), ("2", reserve("GSS", "RS") + dispatch("a")),
    ("3", reserve("GSS", "RS") + dispatch("a")), ("4", None)])
def test_cores_that_come_free_early(trace, model, later):
    """Under retry a job waits for them, but never in Model IV."""
    jobs = "id,submit,runtime,walltime,deadline\nj1,0,30,100,100\nj2,0,100,100,150\n"
    first = at(0, SUBMIT if model in "23" else reach(model, "a"))
    assert trace("too-late", "j2", model, "", jobs) == first + (
        at(30, later, invoke("a")) + ["a"] if later else ["rejected"])
    assert trace("too-late", "j2", model, "--on-failure drop", jobs) == first + ["rejected"]


@pytest.mark.parametrize("model, on_failure, wanted", [
    ("1", "drop", at(0, reach("1", "a"), site_fails("a")) + ["rejected"]),
    ("1", "retry", at(0, reach("1", "a"), site_fails("a")) + at(50, site_books("a")) +
     arrival(100, "a")),
    ("2", "drop", at(0, SUBMIT, CENTRE_FAILS) + ["rejected"]),
    ("2", "retry", at(0, SUBMIT, CENTRE_FAILS, centre_books("c")) + arrival(100, "c")),
    *[("3", either, at(0, SUBMIT, jointly("c")) + arrival(100, "c"))
      for either in ("drop", "retry")],
    ("4", "drop", at(0, reach("4", "a"), site_fails("a"), forward("a", "c"), site_books("c")) +
     arrival(100, "c")),
    ("4", "retry", at(0, reach("4", "a"), site_fails("a"), site_books("a")) + arrival(100, "a")),
])
def test_no_data_path(trace, model, on_failure, wanted):
    """j1's transfer fills the link to a, which this placement does not see."""
    options = f"--on-failure {on_failure} --placement nearest-data"
    assert trace("joint", "j2", model, options) == wanted


@pytest.mark.parametrize("on_failure", ["drop", "retry"])
@pytest.mark.parametrize("model", "1234")
def test_a_booking_lost_to_latency(trace, model, on_failure):
    """Both jobs plan on a's core, and j1's booking gets there first."""
    jobs = "id,submit,runtime,deadline,origin\nj1,0,100,1000,a\nj2,0,100,1000,a\n"
    if model in "23":
        lost = at(0, SUBMIT) + at(5, reserve("GSS", "RS", FAILED))
        site = "a" if model == "2" else "b"
        again = at(10, reserve("GSS", "RS"), dispatch(site), invoke(site)) + [site]
    else:
        lost = at(0, reach(model, "a")) + at(5, site_nodes("a", FAILED))
        again = at(10, site_nodes("a"), invoke("a")) + ["a"]
    dropped = ["rejected"] if model != "4" else (
        at(5, forward("a", "b")) + at(10, site_nodes("b"), invoke("b")) + ["b"])
    assert trace("forward", "j2", model, f"--control-latency 5 --on-failure {on_failure}",
                 jobs) == lost + (again if on_failure == "retry" else dropped)


@pytest.mark.parametrize("options", ["--on-failure drop", "--on-failure retry"])
def test_forwarding_ends_when_no_partner_is_left(trace, options):
    to_b = at(0, enter("user", "a"), forward("a", "b"))
    booked = at(0, site_nodes("b"), invoke("b"))
    assert trace("forward", "j2", "4", options) == to_b + booked + ["b"]
    assert trace("forward", "j3", "4", options) == to_b + ["rejected"]


@pytest.mark.parametrize("model", "1234")
def test_without_a_deadline_data_comes_before_nodes(trace, model):
    data = {"2": SUBMIT + grid_data("GSS"), "3": SUBMIT + reserve("GSS", "RS") + [
        "GSS>FTS TRANSFER"]}.get(model, reach(model, "a") + site_data("a"))
    nodes = reserve("GSS", "RS") + dispatch("a") if model in "23" else site_nodes("a")
    planner = "GSS" if model == "3" else "DMS"
    ask = ["JIM@a>GSS STAGE_OUT"] if model == "3" else ["JIM@a>DM STAGE_OUT",
                                                        "DM>DMS SCHEDULE_DATA"]
    assert trace("stage-out", "j1", model) == (
        at(0, data) + at(100, "FTS>JIM@a FILE_ARRIVED", nodes, invoke("a")) +
        at(150, ask, reserve(planner, "RS"), f"{planner}>FTS TRANSFER") +
        ["200 FTS>RLS REGISTER", "a"])


def test_an_offline_scheduler_takes_the_job_as_its_period_ends(trace):
    assert trace("too-late", "j1", "2", "--period 60", "id,submit,runtime,deadline\nj1,1,5,99\n")[
        :3] == ["1 user>GJSS SUBMIT", "60 GJSS>GSS SCHEDULE", "60 GSS>RS RESERVE"]


@pytest.mark.parametrize("model, policy, asks", [
    ("1", "push-local", ["LDRS@b>DM REPLICATE", "DM>DMS SCHEDULE_DATA"]),
    ("3", "push-central", ["DRS>DM REPLICATE", "DM>DMS SCHEDULE_DATA", "DMS>RLS LOCATE"])])
def test_a_push_has_no_job(trace, model, policy, asks):
    options = f"--replication {policy} --replication-threshold 1 --replication-period 500"
    assert trace("pull", "", model, options) == at(500, asks, reserve("DMS", "RS"),
                                                   "DMS>FTS TRANSFER") + [
        "600 FTS>RLS REGISTER"]


@pytest.mark.parametrize("policy, asked", [
    ("round-robin", []),
    ("nearest-data", ["GSS>GIS QUERY", "GSS>RLS LOCATE"]),
    ("first-feasible", ["GSS>RS QUERY"]),
    # These two find the sites equal, and so ask what earliest does.
    *((policy, ["GSS>GIS QUERY", "GSS>RLS LOCATE", "GSS>RS QUERY"])
      for policy in ("earliest", "least-loaded", "most-data"))])
def test_a_policy_asks_its_own_services(trace, policy, asked):
    messages = trace("joint", "j1", "1", f"--placement {policy}", topic="placement")
    assert messages[:-1] == at(0, asked)


def test_the_information_and_catalogue_services(trace):
    locate = ["RLS>RLI LOOKUP", "RLS>LRC@b LOOKUP"]
    assert trace("joint", "j1", "1", topic="lookup") == at(
        0, "GIS>LIS@a QUERY", "GIS>LIS@c QUERY", locate, "SSS@a>LIS@a QUERY",
        "SSS@a>GIS BANDWIDTH_QUERY", "LRLS@a>LRC@a LOOKUP", locate) + ["a"]
    assert trace("pull", "j1", "1", "--replication pull", topic="lookup")[-3:] == at(
        100, "RLS>LRC@a REGISTER", "LRC@a>RLI REGISTER") + ["a"]


@pytest.mark.parametrize("model, scheduler", zip("1234", ["SSS@a", "GSS", "GSS", "SSS@a"]))
def test_a_rejection_comes_from_the_scheduler_that_has_the_job(trace, model, scheduler):
    assert trace("too-late", "j1", model, topic="rejection") == [
        f"0 {scheduler}>user REJECTED", "rejected"]


def test_a_booking_that_moves_up(trace):
    jobs = "id,submit,runtime,walltime,deadline\nj1,0,30,100,100\nj2,0,100,100,500\n"
    assert trace("too-late", "j2", "1", "", jobs)[-4:] == at(
        30, "SSS@a>LRS@a MOVE_UP", f"LRS@a>SSS@a {OK}", invoke("a")) + ["a"]


def test_where_the_trace_goes(run, tmp_path):
    case = ["--grid", EXAMPLES / "joint" / "grid.xml", EXAMPLES / "joint" / "jobs.csv"]
    traced = replay(run, tmp_path / "out", *case, "--trace").files()
    printed = run("pbsgrid", "replay", *case, "--trace").stdout
    assert printed.encode() == traced.pop("trace.csv")
    assert words(next(csv.DictReader(printed.splitlines()))) == "0 user>GJSS SUBMIT"
    # Tracing changes no result, and no trace outlives its run.
    assert replay(run, tmp_path / "out", *case).files() == traced
    assert "add --out" in run("pbsgrid", "replay", *case, "--trace", "--json", status=2).stderr
