"""pbsgrid import, on the project's own dumps and on real sites'."""
import gzip
import re
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

from replaying import run_record

pytest_plugins = ["live"]

DUMPS = Path(__file__).parent / "dumps"
SMALL = {"names": "n[01-02]", "count": "2", "cores": "8", "properties": "ib fast"}
GPU = {"name": "gpu1", "cores": "32", "gpus": "2", "properties": "gpu"}
CLUSTER = [{**SMALL, "memory": "16gb", "os": "linux"}, {**GPU, "memory": "256gb", "os": "linux"}]


def elements(done, tag):
    return [element.attrib for element in ElementTree.fromstring(done.stdout).iter(tag)]


def cores(done):
    return {nodes.get("name") or nodes["names"]: int(nodes["cores"])
            for nodes in elements(done, "nodes")}


@pytest.fixture
def load(run):
    return lambda *words, **more: run("pbsgrid", "import", *words, **more)


@pytest.fixture
def start(live, tmp_path):
    """Starts a system on an imported grid."""
    def start_system(done):
        (tmp_path / "imported.xml").write_text(done.stdout)
        return live("--grid", tmp_path / "imported.xml")
    return start_system


@pytest.mark.parametrize("name", ["pbsnodes-a.txt", "pbsnodes-x.xml", "qmgr.txt"])
def test_a_cluster_becomes_a_working_copy(load, start, name):
    done = load(DUMPS / name)
    assert elements(done, "nodes") == CLUSTER
    assert "pbsnodes -o n02\n" in done.stderr and "1 node given the memory" in done.stderr
    assert "not understood" not in done.stderr
    system = start(done)
    assert system.job(system.qsub("-l", "nodes=1:gpus=2,mem=100gb"))["exec_host"] == "gpu1/0"
    system.run("qsub", "-l", "nodes=3:fast", input="true\n", status=190)


def test_a_nodes_file(load):
    done = load(DUMPS / "nodes")
    assert (elements(done, "nodes"), done.stderr) == ([SMALL, GPU], "")
    assert elements(load("-", input="n1\nn2:ts fast\n"), "nodes") == [
        {"name": "n1", "cores": "1"}, {"name": "n2", "cores": "1", "properties": "fast"}]


def test_vnodes_are_joined_into_their_host(load):
    done = load(DUMPS / "pbsnodes.json")
    assert elements(done, "nodes") == [{"name": "big", "cores": "32", "memory": "128gb",
                                        "gpus": "2", "properties": "ssd", "arch": "linux"}]
    assert "1 node left out" in done.stderr
    assert cores(load("-", input='{"nodes": {"n1": {"pcpus": 16.0}}}')) == {"n1": 16}


def vnode(name, host, ncpus, called=None):
    facts = {"host": host, "ncpus": ncpus, "mem": f"{ncpus}gb", "vnode": called or name}
    return f"{name}\n     state = free\n" + "".join(
        f"     resources_available.{key} = {value}\n" for key, value in facts.items()) + "\n"


def test_a_vnode_belongs_to_the_host_that_it_names(load, tmp_path):
    vnodes = (vnode("big", "big", 0) + vnode("left", "big", 32) + vnode("right", "big", 32) +
              vnode("only", "small", 4))
    wanted = [{"name": "big", "cores": "64", "memory": "64gb"},
              {"name": "only", "cores": "4", "memory": "4gb"}]
    assert elements(load("-", input=vnodes), "nodes") == wanted
    (tmp_path / "hosts").write_text(vnode("big", "big", 64, called="<various>"))
    assert elements(load("-", "hosts", input=vnodes), "nodes") == wanted


@pytest.mark.parametrize("line, wanted", [
    ("big np=24 num_node_boards=2", {"big-[0-1]": 12}),
    ("big num_node_boards=3 numa_board_str=12,16", {"big-0": 12, "big-[1-2]": 16})])
def test_numa_boards_are_the_nodes_of_a_log(load, tmp_path, line, wanted):
    (tmp_path / "log").write_text(run_record("1.s", 0, 9, "big-0/0-11+big-1/0-3"))
    done = load("-", "log", input=line + " fast\n")
    assert cores(done) == wanted
    assert {nodes["properties"] for nodes in elements(done, "nodes")} == {"fast"}


def test_a_copy_or_a_dangling_link_in_a_folder_changes_nothing(load, tmp_path):
    (tmp_path / "in").mkdir()
    jobs = "Job Id: 1.s\n    job_state = R\n    exec_host = n1/0+n1/1\n"
    (tmp_path / "in/jobs").write_text(jobs)
    (tmp_path / "in/jobs.gz").write_bytes(gzip.compress(jobs.encode()))
    (tmp_path / "in/latest").symlink_to("gone")
    assert cores(load("in")) == {"n1": 2}


@pytest.mark.parametrize("name, nodes", [
    ("csg", 12), ("pbspro-2013", 6), ("pbspro-queues", 1), ("ral", 829), ("ral/qstat-q.txt", 1)])
def test_more_real_dumps(load, shared, name, nodes):
    done = load(shared(f"more/topology/{name}"))
    assert "not understood" not in done.stderr and "not read" not in done.stderr
    assert sum(int(each.get("count", 1)) for each in elements(done, "nodes")) == nodes


def test_what_qmgr_lists(load):
    done = load("-", input="Queue short\n\tqueue_type = Execution\n\nNode n1\n\tstate = free\n"
                           "\tstatus = opsys=linux,\n          physmem=1024kb,ncpus=2\n\tnp = 4\n")
    assert elements(done, "nodes") == [{"name": "n1", "cores": "4", "memory": "1mb", "os": "linux"}]
    assert "print server" in done.stderr


def test_queues_are_left_to_qmgr(load, tmp_path):
    assert f"' '{DUMPS}/qmgr.txt' | qmgr\n" in load(DUMPS / "qmgr.txt").stderr
    (tmp_path / "my queues").write_text("create queue a\ncreate queue b\n")
    done = load("my queues")
    assert "2 queues" in done.stderr and "qmgr < 'my queues'\n" in done.stderr
    assert cores(done) == {"cluster01": 1} and "invented" in done.stderr
    assert elements(load("my queues", DUMPS / "nodes"), "nodes") == [SMALL, GPU]


def test_jobs_show_only_the_nodes_that_no_dump_states(load):
    log = DUMPS / "accounting.log"
    assert cores(load(DUMPS / "qstat-f.txt")) == {"n01": 2, "n02": 8, "n03": 6}
    assert cores(load(log)) == cores(load("-", input=log.read_text())) == {"n01": 4, "n09": 12}
    assert cores(load(log, DUMPS / "nodes")) == {"n[01-02]": 8, "gpu1": 32, "n09": 12}
    assert cores(load("-", input="<Data><Job><exec_host>n5/0-2</exec_host></Job><Job/></Data>")) \
        == {"n5": 3}


def test_several_sites(load, start):
    done = load("--site", "a", DUMPS / "nodes", "--site", "b", DUMPS / "pbsnodes.json")
    assert len(elements(done, "link")) == 2 and "unlimited rates" in done.stderr
    assert [(site["name"], site["cores"]) for site in start(done).status()["sites"]] == [
        ("a", 48), ("b", 32)]
    assert 'site b: there is already a node named "n01"' in load(
        "--site", "a", DUMPS / "nodes", "--site", "b", DUMPS / "nodes", status=1).stderr


def test_optorsim(load, start, tmp_path):
    files = DUMPS / "optorsim-jobs.conf", DUMPS / "optorsim-grid.conf"
    done = load(*files)
    assert elements(done, "nodes") == [
        {"count": "2", "names": "north-[01-02]", "cores": "1", "speed": "0.5"},
        {"name": "far-south-01", "cores": "1", "speed": "2"}]
    assert [tuple(store.values()) for store in elements(done, "storage")] == [
        ("North-disk", "3000mb"), ("Far-South-disk", "1000mb"), ("Far-South-disk2", "500mb"),
        ("Store-disk", "2500mb")]
    assert [tuple(link.values()) for link in elements(done, "link")] == [
        ("North", "Main-router", "622mbit/s"), ("Far-South", "Main-router", "100mbit/s"),
        ("Store", "Main-router", "1gbit/s")]
    assert [file["at"] for file in elements(done, "file")] == ["Store-disk"] * 2 + ["North-disk"]
    assert "differs by direction" in done.stderr and "job table" in done.stderr
    system = start(done)
    job = system.qsub("-l", "nodes=1:North", "-W", "stagein=a@Store:a")
    system.drain()
    assert system.job(job)["stagein_time"] == "00:00:14"

    (tmp_path / "parameters").write_text("initial.file.distribution = 0,2\n")
    assert [file["at"] for file in elements(load(*files, "parameters"), "file")] == [
        "North-disk", "Store-disk", "North-disk"]


@pytest.mark.parametrize("change", [
    lambda text: text.replace("\n", "\r\n"), lambda text: text.replace("\n", "\r"),
    lambda text: "\ufeff" + text.rstrip(), lambda text: text.replace("\n", " \n\n"),
    lambda text: "$ cat dump\n" + text, lambda text: "Our cluster, May 2024\n\n" + text,
    lambda text: re.sub("(?m)^", "  ", text), lambda text: text.replace("\n\n", "\n"),
], ids=["crlf", "cr", "bom", "spaced", "prompt", "title", "indented", "packed"])
@pytest.mark.parametrize("name", ["pbsnodes-a.txt", "pbsnodes-x.xml", "pbsnodes.json", "qmgr.txt",
                                  "nodes", "optorsim-grid.conf"])
def test_files_as_people_save_them(load, tmp_path, name, change):
    (tmp_path / "saved").write_bytes(gzip.compress(change((DUMPS / name).read_text()).encode()))
    assert load("saved").stdout == load(DUMPS / name).stdout


@pytest.mark.parametrize("text, cause", [
    ("", "no file has anything"), ("Dear all,\nthe cluster is down.\n", "bad:1: it is not the"),
    ("n\0" "1\0", "not plain text"),
    ("n1\n  state = free\n  np = many\n", "bad:3: np of node n1: "),
    ("  state = free\n", "bad:1: a line with the node's name is missing"),
    ("n1\n np = 1\n\nn2;rm\n np = 1\n", 'bad:4: "n2;rm" is not a node\'s name'),
    ("n1 np=2\nn1 np=2\n", "bad:2: node n1 is listed twice"),
    ("n[1-2000000] np=2\n", "bad:1: "), ("n1 np=-2\n", "bad:1: np of node n1"),
    ("\n<Data><Node><name>n1</name>\n", "bad:3: "), ("<Data><Node/></Data>", "not a node's name"),
    ('<?xml version="1.0"?><!DOCTYPE a><Data/>', "DOCTYPE"),
    ('<grid><site name="a"/></grid>', "bad:1: <site> is neither"),
    ('{"Jobs": {}}', 'no "nodes"'), ('{"nodes": {\n"n1": }', "bad:2: "),
    ("1 1.0 1 10 0. 5.\n0 0 0 5.\n", "bad:2: the row has 4 numbers, not 5"),
    ("1 1.0 1 10 0. 5.\n0 0 0 5,5 0\n", 'bad:2: "5,5" is not a number'),
    ("0 0 1 10 0.\n", "no site has workers"),
    ("\\begin{filetable}\na 1 1\n\\end\n", "name that file too"),
])
def test_bad_input_names_its_cause(load, tmp_path, text, cause):
    (tmp_path / "bad").write_text(text)
    done = load("bad", status=1)
    assert cause in done.stderr and done.stdout == ""


def test_bad_usage(load):
    nodes, optorsim = DUMPS / "nodes", DUMPS / "optorsim-grid.conf"
    assert "needs a file" in load(status=2).stderr
    assert "before its files" in load(nodes, "--site", "a", status=2).stderr
    assert "takes letters" in load("--site", "a b", nodes, status=2).stderr
    assert "its own sites" in load("--site", "a", optorsim, status=2).stderr
    assert "import them apart" in load(nodes, optorsim, status=1).stderr
    assert "one at a time" in load(optorsim, optorsim, status=1).stderr
    assert "missing: No such file" in load("missing", status=1).stderr


@pytest.mark.parametrize("pattern, sites, nodes, total", [
    ("kuleuven/pbsnodes-a-breniac.txt", 1, 988, 988 * 28),
    ("kuleuven/pbsnodes-a-genius.txt", 1, 243, 238 * 36 + 4 * 64 + 112),
    ("kuleuven/pbsnodes-a-thinking.txt", 1, 149, 144 * 24 + 5 * 20),
    ("kuleuven/pbsnodes-a-down.txt", 1, 2, 72), ("kuleuven/pbsnodes-a-message.txt", 1, 1, 20),
    ("kuleuven/pbsnodes-a-superdome.txt", 1, 1, 112), ("kuleuven/qstat-f-2014.txt", 1, 144, None),
    ("prague-fzu", 1, 336, None), ("prague-fzu/qstat-x.xml.gz", 1, 233, None),
    ("pbspro14-small", 1, 2, 2), ("pbspro2024", 1, 1, 376),
    ("optorsim/cms_*", 20, 1800, 1800), ("optorsim/simple_*", 10, 2, 2),
])
def test_real_dumps(load, start, shared, pattern, sites, nodes, total):
    done = load(*shared("data/topology").glob(pattern))
    assert "not understood" not in done.stderr and "not read" not in done.stderr
    found = start(done).status()["sites"]
    assert (len(found), sum(site["nodes"] for site in found)) == (sites, nodes)
    assert total in (None, sum(site["cores"] for site in found))


def test_the_commands_in_the_messages_complete_the_copy(load, start):
    done = load(DUMPS / "qmgr.txt")
    system = start(done)
    for command in re.findall(r": ((?:zgrep|pbsnodes) .*)", done.stderr):
        system.run("sh", "-c", command)
    assert system.job(system.qsub())["queue"] == "short"
    assert system.run("pbsnodes", "-l").stdout.split() == ["n02", "offline"]


def test_the_cms_testbed(load, shared):
    folder = shared("data/topology/optorsim")
    done = load(*folder.glob("cms_*"), folder / "bw_data")
    assert len(elements(done, "router")) == 8 and "time of day" in done.stderr
    assert {"from": "CERN", "to": "Lyon", "rate": "1gbit/s"} in elements(done, "link")
    assert {"name": "jpsi2", "size": "1100mb", "at": "CERN-disk"} in elements(done, "file")
    assert len(elements(done, "file")) == 97 and "not read" not in done.stderr


def test_real_logs_give_the_nodes_that_a_replay_infers(load, run, shared, tmp_path):
    logs = shared("data/accounting/torque-unl-2011")
    run("pbsgrid", "replay", logs, "--out", "result")
    inferred = ElementTree.parse(tmp_path / "result" / "grid.xml").iter("nodes")
    assert elements(load(logs), "nodes") == [nodes.attrib for nodes in inferred]


def test_a_sites_own_resources_are_properties_or_are_named(run, tmp_path):
    (tmp_path / "nodes").write_text("n1\n" + "".join(f"     {line}\n" for line in (
        "state = free", "resources_available.ncpus = 4", "resources_available.model = sky",
        "resources_available.Qlist = a,b", "resources_available.scratch = 10gb",
        "resources_available.hpmem = 0b", "resources_available.big = False", "partition = p1",
        "queue = fast", "sharing = default_shared")))
    done = run("pbsgrid", "import", "nodes")
    assert 'properties="model=sky Qlist=a Qlist=b partition=p1"' in done.stdout
    assert "count of nodes: resources_available.scratch (1), queue (1)\n" in done.stderr
