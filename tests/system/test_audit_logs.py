"""pbsgrid audit on a log's requests and lives, and on cancelled jobs: each fault is named."""
import pytest

from auditing import Folder
from replaying import NOON, asking, record, replay_log, replay_table, run_record

# Cores 0-1 are a's, 2-3 b's, 4-5 c's, and 6-7 d's.
NODES = ('<nodes names="a b" cores="2" memory="2gb" properties="fast"/>'
         '<nodes names="c d" cores="2" memory="2gb"/>')
RECORDS = [
    record(0, "Q", "0"),
    run_record("fast", 0, 10, "a/0", extra=asking("nodes=1:fast")),
    run_record("wide", 20, 30, "a/0+b/0", extra=asking("nodes=2")),
    run_record("packed", 40, 50, "a/0*2", extra=asking("select=2:ncpus=1 place=pack")),
    run_record("1", 100, 110, "a/0", extra="Exit_status=1"),
    *[run_record(kind, 110, 120, f"{host}/0", queued=90,
                 extra=f"etime={NOON + 110} depend={kind}:1")
      for kind, host in (("afterany", "b"), ("afternotok", "c"), ("after", "d"))],
    run_record("again", 200, None, "a/0", extra=asking("mem=2gb")), record(210, "R", "again"),
    run_record("again", 210, 220, "a/0", queued=200),
    record(310, "z", "paused"), record(320, "r", "paused"), run_record("paused", 300, 330, "a/0")]


@pytest.fixture
def folder(run, tmp_path):
    return Folder(run, replay_log(run, tmp_path, RECORDS, nodes=NODES).folder)


@pytest.mark.parametrize("job, cores, cause", [
    ("fast", "4", "runs on a node that lacks fast"), ("wide", "0-1", "on 1 node, and asked for 2"),
    ("packed", "1-2", "on 2 nodes, and asked for 1")])
def test_a_job_on_the_wrong_nodes(folder, job, cores, cause):
    folder.names(folder.set("jobs.csv", job, allocated_resources=cores), cause)


@pytest.mark.parametrize("job, start, cause", [
    ("afterany", 109, "before its parent 1 ends"), ("afternotok", 109, "before its parent 1 ends"),
    ("after", 99, "before its parent 1 starts")])
def test_a_dependant_that_starts_too_soon(folder, job, start, cause):
    folder.names(folder.move(job, NOON + start), cause)


def test_a_dependant_of_a_failure_that_did_not_come(folder):
    folder.set("jobs.csv", "1 COMPLETED_FAILED", final_state="COMPLETED_SUCCESSFULLY", success=1)
    folder.names(folder.set("jobs.csv", "afternotok"), "its parent 1 did not fail")


def test_a_delay_that_is_not_kept(folder):
    folder.set("needs.csv", "afterany", amount=5)
    folder.names(folder.set("jobs.csv", "afterany"), "within 5 s of its parent 1")


def test_a_requeued_run_that_overlaps_the_last(folder):
    folder.names(folder.set("runs.csv", "again", end=NOON + 211), "overlaps another")


def test_load_that_overfills_a_nodes_memory(folder):
    folder.names(folder.set("shares.csv", "again", memory=3 << 30), "memory")


@pytest.mark.parametrize("part, cells, cause", [
    (320, {"end": NOON + 329}, "parts of job paused last from"),
    (320, {"start": NOON + 312}, "run past its walltime"),
    (300, {"allocated_resources": "0-1"}, "holds 2 cores, and asked for 1")])
def test_parts_that_do_not_make_up_their_job(folder, part, cells, cause):
    folder.set("runs.csv", f"paused {NOON + part}", **cells)
    folder.names(folder.set("jobs.csv", "paused"), cause)


def test_cancellations(run, tmp_path):
    result = replay_table(run, tmp_path, '<site name="s"><nodes/></site>',
                          "id,submit,runtime,cancel\nruns,0,50,20\nwaits,0,50,10\n")
    assert result.column("final_state") == {"runs": "COMPLETED_KILLED", "waits": "CANCELLED"}
    folder = Folder(run, result.folder)
    folder.set("needs.csv", "runs", amount=19)
    folder.names(folder.set("jobs.csv", "runs"), "runs until 20, and is cancelled at 19")
    folder.names(folder.drop("needs.csv", "waits", ("jobs.csv", "waits")), "without its owner")


@pytest.fixture
def consuming(run, tmp_path):
    records = [record(0, "Q", "0")] + [
        run_record(name, start, start + 10, "a/0", queued=0, extra=asking(asked))
        for name, start, asked in (
            ("card", 0, "select=1:fpga=2"), ("next", 10, "select=1:fpga=1"),
            ("licence", 0, "select=1 matlab=3"), ("more", 10, "select=1 matlab=2"))]
    return Folder(run, replay_log(
        run, tmp_path, records, nodes='<nodes name="a" cores="8" consumables="fpga=2"/>',
        rest='<limit resource="matlab" amount="4"/>').folder)


def test_more_of_a_consumable_than_the_node_has(consuming):
    consuming.names(consuming.set("shares.csv", "next", consumed="fpga=3"), "3 fpga on node a")


def test_less_of_a_consumable_than_was_asked_for(consuming):
    consuming.set("shares.csv", "card", consumed="fpga=1")
    consuming.names(consuming.set("needs.csv", "card uses"), "holds 1 fpga, and asked for 2")


def test_a_limit_on_a_resource_that_is_passed(consuming):
    consuming.names(consuming.move("more", NOON + 5), "5 matlab in use under a limit of 4")


def test_an_interrupted_run_on_a_node_without_its_property(run, tmp_path):
    folder = Folder(run, replay_log(run, tmp_path, RECORDS[:2], nodes=NODES,
                                    rest='<fail nodes="a" at="5"/>').folder)
    folder.names(folder.set("runs.csv", "fast", allocated_resources="4"), "lacks fast")
