"""A log's jobs are replayed with what they asked for, on a cluster that is inferred to match."""
import xml.etree.ElementTree as ElementTree

import pytest

from replaying import NOON, asking, record, replay_log, run_record

OPENING = record(0, "L", "license")


@pytest.fixture
def log(run, tmp_path):
    return lambda records, *options, **grid: replay_log(run, tmp_path, records, *options, **grid)


def nodes_of(result):
    return {node.get("name") or node.get("names"): node.attrib
            for node in ElementTree.parse(result.folder / "grid.xml").iter("nodes")}


def needs_of(result, job):
    return {" ".join(filter(None, (row["need"], row["name"], row["amount"])))
            for row in result.read("needs.csv") if row["job_id"] == job}


def in_turn(count, hosts, extra, server=""):
    """Jobs that are submitted together, and ran one after the other."""
    return [record(0, "Q", "0")] + [
        run_record(f"{i}{server}", 100 * i, 100 * i + 100, hosts, queued=0, extra=extra)
        for i in range(count)]


GB = 1 << 30


@pytest.mark.parametrize("asked, hosts, needs", [
    ("nodes=2:ppn=2:fast:gpus=1:default mem=4gb", "a/0-1+b/0-1",
     {f"memory {4 * GB}", "gpus 2", "properties fast 4", "nodes 2"}),
    ("nodes=1:ppn=2 pmem=1gb feature=big partition=p", "a/0-1",
     {f"memory {2 * GB}", "properties big:partition=p 2"}),
    ("nodes=2:ppn=2", "a/0-3", set()),
    ("nodes=a:ppn=2+1:ib", "a/0-1+b/0", {"properties a 2", "properties ib 1"}),
    ("nodes=1 naccesspolicy=singlejob", "a/0", {"exclusive"}),
    ("nodes=1:gpus=1:k40 mem=1gb", "a/0-7", {f"memory {GB}", "gpus 1", "properties k40 8"}),
    ("nodes=1:ppn=x pmem=1gb", "a/0-1", {f"memory {2 * GB}"}),
    ("ncpus=4 ngpus=2 pmem=1gb", "a/0-1+b/0-1", {f"memory {4 * GB}", "gpus 2"}),
    ("select=1:ncpus=2:mem=2gb:ngpus=1+2:ncpus=1:model=x:big=True place=scatter:excl nodes=3",
     "a/0*2+b/0+c/0",
     {f"memory {2 * GB}", "gpus 1", "properties model=x:big 2", "nodes 3", "exclusive"}),
    ("select=2:ncpus=2 place=pack", "a/0*2+a/1*2", {"pack"}),
    ("select=2:ncpus=2 place=free", "a/0*2+b/0*2", set()),
    ("size=64 mppmem=1gb", "login/0", {f"memory {64 * GB}"}),
    ("mppwidth=32 mppdepth=2 mppmem=2gb", "login/0", {f"memory {64 * GB}"}),
    ("mppwidth=64 mppmem=1gb nodes=1", "login/0", {f"memory {64 * GB}"}),
])
@pytest.mark.parametrize("discipline", ["easy", "recorded"])
def test_forms_of_request(log, asked, hosts, needs, discipline):
    result = log([run_record("1", 0, 10, hosts, extra=asking(asked))], "--discipline", discipline)
    assert result.starts(NOON) == {"1": 0}
    assert needs_of(result, "1") == needs


@pytest.mark.parametrize("asked, hosts, needs", [
    ("-L tasks=2:lprocs=2:memory=1GB:allowthreads", "a/0-3", {f"memory {2 * GB}"}),
    ("-L tasks=1:lprocs=2:gpus=1:default -L tasks=2:feature=ib", "a/0-1+b/0-1",
     {"gpus 1", "properties ib 2"}),
    ("-L tasks=2:place=node", "a/0+b/0", {"nodes 2", "exclusive"}),
])
def test_a_request_for_tasks(log, asked, hosts, needs):
    result = log([run_record("1", 0, 10, hosts, extra=f"Resource_Request_2.0={asked} ")])
    assert result.starts(NOON) == {"1": 0}
    assert needs_of(result, "1") == needs


@pytest.mark.parametrize("asked, nodes", [
    ("mem=60gb", '<nodes name="a" cores="8" memory="64gb"/>'),
    ("nodes=1:gpus=1", '<nodes name="a" cores="8" gpus="1"/><nodes count="3" cores="8"/>'),
    ("nodes=1:big", '<nodes name="b" properties="big"/><nodes count="3" cores="8"/>'),
    ("select=1:model=x", '<nodes name="b" properties="x"/><nodes count="3" cores="8"/>'),
    # The rest is not described, and is inferred for the host that the log names.
    ("nodes=1:big", '<nodes name="a"/><nodes count="3" cores="8"/>'),
    ("nodes=1:gpus=1", '<nodes name="a" cores="8"/><nodes count="3" cores="8"/>'),
])
def test_scarce_resources_make_jobs_wait(log, asked, nodes):
    result = log(in_turn(3, "a/0", asking(asked)), nodes=nodes)
    assert result.starts(NOON) == {"0": 0, "1": 100, "2": 200}
    assert result.summary["unused"] == {}


def test_what_a_grid_does_not_describe_is_counted_and_rejects_nothing(log):
    records = in_turn(3, "a/0", asking("nodes=1:gpus=1:big mem=1gb partition=p"))
    for discipline, starts in ("easy", [0, 0, 0]), ("recorded", [0, 100, 200]):
        result = log(records, "--discipline", discipline, nodes='<nodes count="3"/>')
        assert sorted(result.starts(NOON).values()) == starts
        assert result.summary["unused"] == {
            "gpus (no node has any)": 3, "memory (no node states its own)": 3,
            "property big (no node has it)": 3, "property partition=p (no node has it)": 3}


def test_a_node_in_no_partition_joins_the_largest(log):
    records = [*in_turn(3, "a/0+b/0", asking("nodes=2 partition=main")),
               *in_turn(2, "g/0", asking("nodes=1 partition=gpu"), "g")]
    result = log(records, nodes='<nodes names="a b" properties="partition=main"/>'
                 '<nodes name="g" properties="partition=gpu"/><nodes names="new[1-3]"/>')
    assert result.starts(NOON) == {"0": 0, "1": 0, "2": 100, "0g": 0, "1g": 100}
    assert "partition=main for the nodes in no partition" in result.printed


def test_cores_alone_take_any_shape(log):
    for asked in "procs=4", "ncpus=4", "select=2:ncpus=2 place=free":
        result = log([run_record("1", 0, 10, "a/0-1+b/0-1", extra=asking(asked))],
                     nodes='<nodes name="new" cores="4"/>')
        assert result.counts["succeeded"] == 1


def test_hosts_get_the_peak_of_what_ran_there(log):
    records = [
        run_record("1", 0, 50, "a/0", extra=asking("nodes=1:ib mem=3gb partition=p")),
        run_record("2", 40, 90, "a/1", extra=asking("nodes=1:gpus=1 pmem=2gb")
                   + " exec_gpus=a-gpu/3"),
        run_record("3", 90, 99, "a/0+b/0", extra=asking("nodes=2 mem=2gb")),
        run_record("4", 0, 9, "c/0-2")]
    result = log(records)
    assert nodes_of(result) == {
        "a": {"name": "a", "cores": "2", "memory": "5gb", "gpus": "4",
              "properties": "ib partition=p"},
        "b": {"name": "b", "cores": "1", "memory": "1gb"},
        "c": {"name": "c", "cores": "3", "memory": "1gb"}}


def one_job_each(memories):
    return [run_record(str(i), 0, 500, f"n{i}/0", extra=asking(f"nodes=1 mem={memory}gb"))
            for i, memory in enumerate(memories, 1)]


@pytest.mark.parametrize("shown, more, nodes", [
    ([8, 8, 8, 2, 1], [], {"n[1-5]": "8gb"}),
    ([8, 8, 2, 2, 2], [], {"n[1-2]": "8gb", "n[3-5]": "2gb"}),
    ([8] * 3 + [2] * 10, [], {"n[1-3]": "8gb", "n[4-13]": "2gb"}),
    ([8, 8, 8, 2, 2], [run_record("9", 500, 600, "n1/0", queued=0, extra=asking("mem=8gb"))],
     {"n[1-3]": "8gb", "n[4-5]": "2gb"}),
    ([8, 8, 8], [run_record("8", 0, 9, "m1/0", extra=asking("mem=1gb")),
                 run_record("9", 0, 9, "n4/0-1", extra=asking("mem=2gb"))],
     {"n[1-3]": "8gb", "m1": "1gb", "n4": "2gb"})],
    ids=["alike", "too few", "too rare", "queued for", "other kinds"])
def test_hosts_of_a_kind_share_their_memory(log, shown, more, nodes):
    result = log(one_job_each(shown) + more)
    assert {name: node["memory"] for name, node in nodes_of(result).items()} == nodes


@pytest.mark.parametrize("asked", ["nodes=a", "nodes=1:big", "nodes=1 mem=9gb", "nodes=1 host=a"])
def test_a_scarce_host_is_taken_last(log, asked):
    result = log([run_record("1", 0, 900, "b/0", extra=asking("nodes=1 mem=1gb")),
                  run_record("2", 10, 20, "a/0", extra=asking(asked))])
    assert result.starts(NOON) == {"1": 0, "2": 10}


def test_vnodes_are_the_place(log):
    result = log([run_record("1", 0, 10, "mom/0*4+mom/1*2", extra=(
        "exec_vnode=(c1[0]:ncpus=2:mem=1gb:ngpus=1+c1[1]:ncpus=2:mem=1gb)+(c2:ncpus=2:mem=1gb)"))])
    assert {name: (node["cores"], node["memory"], node.get("gpus"))
            for name, node in nodes_of(result).items()} == {"c1": ("4", "2gb", "1"),
                                                            "c2": ("2", "1gb", None)}


def test_a_crays_nodes_are_a_pool(log):
    result = log([run_record(f"{width}.x", 0, 10, f"login/{width // 64}",
                             extra=asking(f"mppwidth={width} mppnppn=2 ncpus=1"))
                  for width in (32, 64)])
    assert (result.summary["core_seconds"], result.summary["grid"]["cores"]) == (960, 96)
    assert result.summary["unused"] == {"Resource_List.mppnppn": 2}


def test_what_is_not_used_is_counted_by_name(log):
    extra = asking("select=1:scratch=9gb:mps=0 place=group=rack signal=j nvpus=0 nodect=1 mem=x")
    result = log([run_record(job, 0, 9, f"{job}/0", extra=extra + " project=k") for job in "ab"]
                 + [record(9, "D", "c"), record(9, "a", "a", "Priority=1")])
    assert result.summary["unused"] == {
        "Resource_List.signal": 2, "Resource_List.mem": 2, "Resource_List.place: group": 2,
        "node resource scratch": 2, "project": 2, "a records (altered attributes)": 1,
        "jobs deleted in the queue, with no request": 1}
    assert "Not used 2 Resource_List.mem" in result.printed


def two_clusters(other_host):
    return in_turn(3, "n/0", "", ".a") + [
        run_record("0.b", 0, 90, f"{other_host}/0"), run_record("1.b", 900, 990, "b1/0+b2/0")]


@pytest.mark.parametrize("model", "1234")
@pytest.mark.parametrize("other_host", ["b1", "n"])
def test_each_servers_jobs_stay_on_its_cluster(log, model, other_host):
    result = log(two_clusters(other_host), "--model", model)
    assert result.column("site") == {job: job[-1] for job in result.jobs}
    assert result.starts(NOON) == {"0.a": 0, "1.a": 100, "2.a": 200, "0.b": 0, "1.b": 900}


@pytest.mark.parametrize("options, last", [
    ("", 200), ("--load 1", 200), ("--placement earliest", 0), ("--sites-from server", 0)])
def test_a_placement_or_a_study_lets_jobs_move(log, tmp_path, options, last):
    records = two_clusters("b3")
    result = log(records, *options.split())
    assert result.starts(NOON)["2.a"] == last
    (result.folder / "grid.xml").rename(tmp_path / "used.xml")
    assert log(records, "--grid", "used.xml").rows == result.rows


def test_a_renamed_server_is_the_same_cluster(log):
    result = log(two_clusters("b1") + [run_record("5.new", 500, 510, "n/0")])
    assert (result.summary["grid"]["sites"], result.jobs["5.new"]["site"]) == (2, "a")


@pytest.mark.parametrize("hosts, sites", [
    ({"a": "n1 a2", "b": "n1 b2"}, {"a": 2, "b": 2}),
    ({"a": "n1 n2 n3", "b": "n1 n2 b3"}, {"cluster": 4}),
    ({"a": "n1 a2", "a.example.org": "n1 a3"}, {"cluster": 3}),
    ({"a": "n1 a2 a3", "b": "n1 b2 b3", "new": "n1 a2 a3"}, {"a": 3, "b": 3})])
def test_servers_are_one_cluster_only_if_they_share_most_hosts(log, hosts, sites):
    uses = [(server, host) for server in hosts for host in hosts[server].split()]
    result = log([run_record(f"{n}.{server}", 100 * n, 100 * n + 50, f"{host}/0")
                  for n, (server, host) in enumerate(uses)], "--discipline", "recorded")
    grid = ElementTree.parse(result.folder / "grid.xml")
    assert [site.get("name") for site in grid.iter("site")] == list(sites)
    assert result.summary["grid"]["cores"] == sum(sites.values())
    assert set(result.column("waiting_time").values()) == {"0"}


def test_servers_that_overlap_in_their_first_slots_are_apart(log):
    result = log([run_record("1.a", 0, 900, "n1/0-7"), run_record("1.b", 0, 900, "n1/0-3")])
    assert result.summary["grid"]["cores"] == 12


@pytest.mark.parametrize("first, second, unused", [
    ('gpus="2" properties="ib ssd"', 'gpus="2" properties="ib ssd"', []),
    ('gpus="2" properties="ib ssd"', 'properties="ib ssd"', ["gpus (too few nodes state enough)"]),
    ('gpus="2" properties="ib ssd"', 'gpus="2" properties="ssd"',
     ["property ib (too few nodes state it)"]),
    ('gpus="1" properties="ib ssd"', 'properties="ib"',
     ["gpus (too few nodes state enough)", "property ssd (too few nodes state it)"])])
def test_a_partly_stated_grid_rejects_nothing(log, first, second, unused):
    job = run_record("1.s", 0, 60, "g1/0+g2/0", extra=asking("nodes=2:gpus=2:ib:ssd"))
    result = log([OPENING, job], nodes=f'<nodes names="g1" {first}/><nodes names="g2" {second}/>')
    assert (result.counts["completed"], sorted(result.summary["unused"])) == (1, unused)


def test_a_grid_that_states_too_few_gpus_everywhere_rejects(log):
    job = run_record("1.s", 0, 60, "g1/0", extra=asking("nodes=1:gpus=2"))
    assert log([OPENING, job], nodes='<nodes names="g1" gpus="1"/>').counts["rejected"] == 1


def on_vnodes(job, start, vnodes, place):
    chunks = "+".join(f"(h[{vnode}]:ncpus=2)" for vnode in vnodes)
    return run_record(job, start, start + 100, "+".join(f"h/{vnode}*2" for vnode in vnodes),
                      extra=f"exec_vnode={chunks} "
                      + asking(f"select={len(vnodes)}:ncpus=2 place={place}"))


def test_excl_takes_a_host_only_with_all_its_vnodes(log):
    result = log([OPENING, on_vnodes("1.s", 0, "0", "excl"),
                  on_vnodes("2.s", 0, "1", "free:excl"),
                  on_vnodes("3.s", 200, "01", "excl"), on_vnodes("4.s", 400, "0", "exclhost")])
    assert result.starts(NOON) == {"1.s": 0, "2.s": 0, "3.s": 200, "4.s": 400}
    assert {job for job in result.jobs if "exclusive" in needs_of(result, job)} == {"3.s", "4.s"}
    assert result.summary["unused"] == {"Resource_List.place: excl on part of a host": 2}


@pytest.mark.parametrize("discipline, second", [("easy", 100), ("recorded", 0)])
def test_exclusivity_is_listed_whenever_the_replay_keeps_it(log, discipline, second):
    result = log([OPENING, on_vnodes("1.s", 0, "0", "exclhost"),
                  on_vnodes("2.s", 0, "1", "free")],
                 "--discipline", discipline)
    assert result.starts(NOON)["2.s"] == second
    assert ("exclusive" in needs_of(result, "1.s")) == (second > 0)


@pytest.mark.parametrize("asked", ["nodes=1:ppn=1:gpus=1:shared", "procs=1 gpus=1:shared"])
@pytest.mark.parametrize("nodes", [None, '<nodes names="c" cores="4"/>'
                                         '<nodes names="other" cores="4" gpus="1"/>'])
def test_jobs_share_a_gpu_in_shared_mode(log, asked, nodes):
    jobs = [run_record(f"{n}.s", 0, 100, f"g/{n}", extra="exec_gpus=g-gpu/0 " + asking(asked))
            for n in range(4)]
    result = log([OPENING, *jobs, run_record("9.s", 200, 300, "c/0-3")], nodes=nodes)
    assert [node["gpus"] for node in nodes_of(result).values() if "gpus" in node] == ["1"]
    assert [(result.starts(NOON)[f"{n}.s"], result.jobs[f"{n}.s"]["allocated_resources"])
            for n in range(4)] == [(0, str(4 + n)) for n in range(4)]
