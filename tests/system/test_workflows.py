"""Workflows in replay, place and analyze (docs/guides/workflows.md)."""
import gzip
import json
import os
import random
import shutil
from xml.etree import ElementTree

import pytest
from conftest import ROOT
from replaying import replay

EXAMPLES = ROOT / "etc" / "examples"
DIAMOND = EXAMPLES / "diamond"
MODELS = ["1", "2", "3", "4"]
REAL = {"1000genome-chameleon-2ch-100k-001.json": 52, "CyberShake_30.dax.xml": 30,
        "epigenomics-chameleon-hep-1seq-100k-001.json": 41,
        "montage-chameleon-2mass-005d-001.json": 58}
TWO_SITES = """<grid>
  <site name="a"><nodes cores="2" memory="4gb" arch="x86_64" os="linux"/><storage name="da"/></site>
  <site name="b"><nodes cores="2" memory="16gb" speed="2" arch="arm" os="bsd" properties="lustre"/>
    <storage name="db"/></site>
  <link from="a" to="b" rate="1mb/s"/><file name="held" size="10mb" at="db"/></grid>"""


def own(*tasks):
    return "<workflow>\n" + "\n".join(tasks) + "\n</workflow>\n"


def task(name, runtime=10, inner="", **attributes):
    words = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f'<task name="{name}" runtime="{runtime}"{words}>{inner}</task>'


def wfformat(tasks, files=None):
    """tasks maps an id to its run time and the members of its specification."""
    return json.dumps({"name": "w", "schemaVersion": "1.5", "workflow": {
        "specification": {
            "tasks": [{"id": name, **members} for name, (_, members) in tasks.items()],
            "files": [{"id": name, "sizeInBytes": size} for name, size in (files or {}).items()]},
        "execution": {"tasks": [{"id": name, "runtimeInSeconds": runtime}
                                for name, (runtime, _) in tasks.items()]}}}, indent=1)


def dax(*elements):
    return '<adag xmlns="http://pegasus.isi.edu/schema/DAX">\n' + "\n".join(elements) + "\n</adag>"


def in_each_format(graph):
    """graph maps an id to its run time and its parents."""
    return {
        "own": own(*(task(name, runtime, after=" ".join(after))
                     for name, (runtime, after) in graph.items())),
        "wfformat": wfformat({name: (runtime, {"parents": after})
                              for name, (runtime, after) in graph.items()}),
        "dax": dax(*(f'<job id="{name}" runtime="{time}"/>' for name, (time, _) in graph.items()),
                   *(f'<child ref="{name}"><parent ref="{parent}"/></child>'
                     for name, (_, after) in graph.items() for parent in after)),
        "table": "id,submit,runtime,after\n" + "".join(
            f"{name},0,{runtime},{' '.join(after)}\n" for name, (runtime, after) in graph.items()),
    }


FORMATS = list(in_each_format({}))


@pytest.fixture
def write(tmp_path):
    def write_file(text, name="flow"):
        (tmp_path / name).write_text(text)
        return name
    return write_file


@pytest.fixture
def simulate(run, tmp_path):
    return lambda *words: replay(run, tmp_path / "out", *words)


@pytest.fixture
def analyze(run):
    return lambda *words: json.loads(run("pbsgrid", "analyze", "--json", *words).stdout)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("dispatch, starts", [
    ("ready", {"2": 0, "6": 0, "3": 10, "1": 20, "4": 20, "5": 20, "7": 30}),
    ("segments", {"2": 0, "6": 0, "3": 25, "1": 35, "4": 35, "5": 35, "7": 45})])
def test_diamond(simulate, model, dispatch, starts):
    assert simulate("--grid", DIAMOND / "grid.xml", DIAMOND / "jobs.csv", "--model", model,
                    "--dispatch", dispatch).starts() == starts


def test_analysis_of_the_diamond(run, analyze):
    result = analyze(DIAMOND / "jobs.csv")
    assert result["segments"] == [["2", "6"], ["3"], ["1", "4", "5"], ["7"]]
    assert result["critical_path"] == {"seconds": 40, "tasks": ["2", "3", "4", "7"]}
    assert (result["edges"], result["core_seconds"]) == (7, 85)
    printed = run("pbsgrid", "analyze", DIAMOND / "jobs.csv").stdout
    assert "  3: 1 4 5\n" in printed and "Critical path: 40 s\n" in printed


@pytest.mark.parametrize("model", MODELS)
def test_a_segment_goes_shortest_first_to_the_site_with_room(simulate, write, model):
    grid = write('<grid><site name="a"><nodes/></site><site name="b"><nodes/></site>'
                 '<link from="a" to="b"/></grid>', "grid.xml")
    flow = write(own(task("long", 30), task("short", 10), task("middle", 20),
                     task("last", after="short")))
    result = simulate("--grid", grid, flow, "--dispatch", "segments", "--model", model)
    assert result.starts() == {"short": 0, "middle": 0, "long": 10, "last": 40}
    assert result.column("site") == {"short": "a", "middle": "b", "long": "a", "last": "a"}


def test_a_segment_waits_for_a_row_that_is_submitted_late(simulate, write):
    table = write("id,submit,runtime,after\na,0,10,\nb,0,10,a\nlate,100,5,\n")
    assert simulate(table, "--dispatch", "segments").starts() == {"a": 0, "late": 100, "b": 105}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("name", REAL)
def test_real_workflows(simulate, analyze, shared, model, name):
    path = shared("data/workflows") / name
    analysis = analyze(path)
    free = simulate(path, "--model", model)
    assert free.summary["makespan"] == pytest.approx(analysis["critical_path"]["seconds"])
    for dispatch in ("ready", "segments"):
        result = simulate(path, "--grid", ROOT / "etc" / "builtin-grid.xml", "--model", model,
                          "--dispatch", dispatch)
        assert list(result.column("success").values()) == ["1"] * REAL[name]
    ends = result.column("finish_time")
    for before, after in zip(analysis["segments"], analysis["segments"][1:]):
        assert max(float(ends[id]) for id in before) <= min(result.starts()[id] for id in after)


@pytest.mark.parametrize("seed, model", enumerate(MODELS))
@pytest.mark.parametrize("form", FORMATS)
def test_on_an_unlimited_grid_the_makespan_is_the_critical_path(simulate, analyze, write, form,
                                                                seed, model):
    draw = random.Random(seed)
    graph, ends = {}, {}
    for number in range(60):
        runtime = draw.randrange(50)
        after = draw.sample(list(graph), min(number, draw.randrange(4)))
        graph[f"t{number}"] = runtime, after
        ends[f"t{number}"] = runtime + max((ends[parent] for parent in after), default=0)
    flow = write(in_each_format(dict(draw.sample(list(graph.items()), len(graph))))[form])
    wide = write('<grid><site name="a"><nodes cores="60"/></site></grid>', "grid.xml")
    result = simulate(flow, "--model", model, *(["--grid", wide] if form == "table" else []))
    path = analyze(flow)["critical_path"]
    assert result.summary["makespan"] == path["seconds"] == max(ends.values())
    assert sum(graph[name][0] for name in path["tasks"]) == path["seconds"]
    assert result.starts() == {name: ends[name] - graph[name][0] for name in graph}
    assert form == "table" or "invented: one node" in result.printed


@pytest.mark.parametrize("shape", ["chain", "parents"])
def test_a_hundred_thousand_tasks(run, simulate, write, shape):
    count = 100_000
    if shape == "chain":
        graph = {f"t{i}": (1, [f"t{i + 1}"] if i + 1 < count else []) for i in range(count)}
    else:
        graph = {"last": (1, [f"t{i}" for i in range(count)])}
        graph.update({f"t{i}": (1, []) for i in range(count)})
    flow = write(in_each_format(graph)["own"])
    length = count if shape == "chain" else 2
    assert simulate(flow).summary["makespan"] == length
    assert f"Critical path: {length} s" in run("pbsgrid", "analyze", flow).stdout


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("graph, named", [
    ({"a": (1, ["c"]), "b": (1, ["a"]), "c": (1, ["b"])}, "cycle: a -> c -> b -> a"),
    ({"a": (1, ["a"])}, "cycle: a -> a"),
    ({"a": (1, []), "b": (1, ["ghost"])}, '"ghost"')])
@pytest.mark.parametrize("verb", ["replay", "analyze", "place"])
def test_bad_edges_are_refused_by_name(run, write, form, graph, named, verb):
    done = run("pbsgrid", verb, write(in_each_format(graph)[form]), status=1)
    message = done.stdout + done.stderr
    assert named in message and message.split("flow:")[1].split(":")[0].isdigit()


@pytest.mark.parametrize("text, line, cause", [
    (own(task("a", inner='<input name="lost"/>')), 2, 'the input "lost" has no size'),
    (wfformat({"a": (1, {"inputFiles": ["lost"]})}), 8, 'the input "lost" has no size'),
    (dax('<job id="a"><uses file="lost" link="input"/></job>'), 2, 'the input "lost" has no size'),
    (own(task("a"), task("a")), 3, 'two tasks are called "a"'),
    (own(task("a", "soon")), 2, 'runtime: "soon"'),
    (own(task("a", colour="red")), 2, 'no attribute "colour"'),
    (own(task("a", arguments="it's")), 2, "a quote that is never closed"),
    (own(task("a", inner='<requires arch="a b"/>')), 2, '"a b" is not one word'),
    (own(task("a", inner="<requires/><requires/>")), 2, "at most one <requires>"),
    (own(task("a", origin="mars")), 2, 'no site "mars"'),
    (own(task("a", inner='<input name="g"/><output name="f" size="1"/>'),
         task("b", inner='<input name="f"/><output name="g" size="1"/>')), 2, "a -> b -> a"),
    (wfformat({"a": (-1, {})}), 8, "runtimeInSeconds must be a number"),
    (wfformat({"a": (1, {"parents": "b"})}), 8, "parents must be a list of strings"),
    (wfformat({"a": (1, {"children": ["b"]})}), 8, 'there is no task "b"'),
    ('{"workflow":\n{]', 2, "not valid JSON"),
    (dax('<job id="a"><uses file="f" link="in"/></job>'), 2, 'link: "in"'),
    (dax('<job id="a">', '<profile namespace="pegasus" key="cores">x</profile></job>'), 3, '"x"'),
], ids=lambda value: str(value)[:24])
def test_faults_name_line_and_cause(run, write, text, line, cause):
    message = run("pbsgrid", "replay", "--grid", write(TWO_SITES, "grid.xml"), write(text),
                  status=1).stderr
    assert message.startswith(f"pbsgrid: flow:{line}: ") and cause in message


@pytest.mark.parametrize("dispatch", ["ready", "segments"])
def test_a_failed_task_ends_its_descendants(simulate, write, dispatch):
    flow = write(own(task("bad", 20, '<output name="f" size="1"/>', walltime=5), task("other"),
                     task("child", inner='<input name="f"/>'), task("grandchild", after="child"),
                     task("cousin", after="other")))
    result = simulate(flow, "--dispatch", dispatch)
    assert result.starts() == {"bad": 0, "other": 0, "cousin": 10}
    for name in ("child", "grandchild"):
        assert result.jobs[name]["reason"] == "a job that it depends on did not succeed"


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("requirement", ['speed="1.5"', 'arch="arm"', 'os="bsd"', 'memory="5gb"',
                                         'virtual-memory="5gb"', 'file-system="lustre"'])
def test_an_output_moves_to_the_node_that_meets_the_requirement(simulate, write, model,
                                                                requirement):
    flow = write(own(task("first", 10, '<requires arch="x86_64"/><output name="f" size="20mb"/>'),
                     task("next", 10, f'<requires {requirement}/><input name="f"/>'
                                      '<input name="held"/>')))
    result = simulate("--grid", write(TWO_SITES, "grid.xml"), flow, "--model", model)
    assert result.column("site") == {"first": "a", "next": "b"}
    assert result.starts() == {"first": 0, "next": 30}
    assert [(row["file"], row["route"]) for row in result.transfers] == [("f", "a b")]


def test_an_input_with_a_size_starts_at_the_origin(simulate, write):
    flow = write(own(task("t", inner='<requires os="bsd"/><input name="new" size="7mb"/>')))
    assert simulate("--grid", write(TWO_SITES, "grid.xml"), flow).starts() == {"t": 7}


def test_the_inferred_grid_meets_every_requirement(simulate, write):
    needs = '<requires cores="3" gpus="2" speed="2" arch="arm" memory="1tb" file-system="zfs"/>'
    result = simulate(write(own(task("a", inner=needs), task("b", inner=needs))))
    assert (result.starts(), result.summary["makespan"]) == ({"a": 0, "b": 0}, 5)


def test_dax_3(simulate, analyze, write):
    flow = write(dax(
        '<file name="in"><metadata key="size">2048</metadata><pfn url="file:///in"/></file>',
        '<executable name="cut" arch="x86_64" os="linux"><pfn url="file:///bin/cut"/></executable>',
        '<job id="one" name="cut"><argument>-d " " <file name="in"/> <file name="o t"/></argument>',
        '<profile namespace="pegasus" key="runtime">7.5</profile>',
        '<profile namespace="pegasus" key="cores">2</profile>',
        '<profile namespace="dagman" key="RETRY">3</profile>',
        '<uses name="in" link="input"/><uses name="o t" link="output"/></job>',
        '<job id="two" name="tr"><uses name="o t" link="inout"/></job>'))
    result = analyze(flow)
    one, two = result["tasks"]
    assert (one["program"], one["arguments"]) == ("/bin/cut", ["-d", " ", "in", "o t"])
    assert (two["parents"], two["start"], two["end"]) == (["one"], 7.5, 3607.5)
    notes = " ".join(result["notes"])
    assert all(word in notes for word in ("dagman.retry", "without a size", "without a run time"))
    assert simulate(flow).summary["core_seconds"] == 3615


def profile(key, value):
    return '<profile namespace="{}" key="{}">{}</profile>'.format(*key.split("."), value)


def test_a_dax_job_takes_the_executable_of_its_namespace_and_version(simulate, analyze, write):
    def executable(seconds, inner="", **names):
        words = "".join(f' {key}="{value}"' for key, value in names.items())
        return (f'<executable name="p"{words}>{profile("pegasus.runtime", seconds)}{inner}'
                "</executable>")
    flow = write(dax(
        executable(1, namespace="m", version="1"), executable(2, namespace="n"),
        executable(3, f'<pfn url="file:///bin/p">{profile("pegasus.cores", 2)}</pfn>',
                   namespace="n", version="1", arch="x86"),
        executable(4, namespace="n", version="1", arch="ppc"),
        '<job id="a" namespace="m" name="p"/><job id="b" namespace="n" name="p" version="7"/>',
        '<job id="c" namespace="n" name="p" version="1"/>',
        '<job id="d" namespace="o" name="p" runtime="5"/>'))
    assert [(each["end"], each["program"]) for each in analyze(flow)["tasks"]] == [
        (1, "p"), (2, "p"), (3, "/bin/p"), (5, "p")]
    result = simulate("--grid", write(TWO_SITES, "grid.xml"), flow)
    assert (result.counts["succeeded"], result.jobs["c"]["requested_number_of_resources"]) == (
        4, "2")


def test_what_a_dax_leaves_free_does_not_make_it_unreadable(analyze, write):
    result = analyze(write(dax(
        '<job id="a" name="p" runtime="5"><argument>it\'s odd</argument>',
        '<metadata key="time">noon</metadata>', profile("condor.request_cpus", "$(n)"),
        profile("condor.request_memory", "ifthenelse(NumJobStarts == 0, 500, 2000)"), "</job>",
        '<job id="b" name="p" runtime="-0.3"><uses file="f" link="output" size="-12"/></job>')))
    assert (result["core_seconds"], result["tasks"][0]["arguments"]) == (5, ["it's", "odd"])
    notes = " ".join(result["notes"])
    assert all(word in notes for word in ("request_memory is ignored", "negative runtime"))


def test_the_files_of_a_dax_job(simulate, write):
    flow = write(dax(
        '<transformation name="p"><uses name="helper"/><uses name="held" executable="false"/>'
        "</transformation>",
        '<job id="a" name="p" runtime="1"><stdout name="text"/><stderr name="noise"/>',
        '<uses name="perhaps" link="input" optional="true"/>',
        '<uses file="tool" link="input" type="executable"/>',
        '<uses name="library" link="input" executable="1"/></job>',
        '<job id="b" name="q" runtime="1"><stdin name="text"/></job>'))
    result = simulate("--grid", write(TWO_SITES, "grid.xml"), flow)
    assert {(row["job_id"], row["need"], row["name"]) for row in result.read("needs.csv")} == {
        ("a", "input", "held"), ("a", "output", "text"), ("b", "input", "text"),
        ("b", "after", "a")}


def test_a_dax_leaves_its_inputs_to_a_catalogue(simulate, analyze, write):
    flow = write(dax('<job id="a" name="p" runtime="5"><uses name="in" link="input"/></job>'))
    assert analyze(flow)["core_seconds"] == 5
    assert "files without a size" in simulate(flow).printed


def test_a_file_is_changed_in_the_order_of_the_edges(analyze, write):
    job = '<job id="{}" name="p" runtime="1"><uses name="f" link="inout" size="1"/></job>'
    flow = write(dax(job.format("b"), job.format("a"), '<child ref="b"><parent ref="a"/></child>'))
    assert analyze(flow)["segments"] == [["a"], ["b"]]


def test_wfformat_1_4_tells_tasks_by_id_and_files_by_path(run, analyze, write):
    def flow(*tasks):
        return write(json.dumps({"schemaVersion": "1.4", "workflow": {"tasks": [
            {"name": name, "id": id, "runtimeInSeconds": 1, "parents": parents,
             "files": [{"link": link, "path": path, "name": "f", "sizeInBytes": 1}]}
            for name, id, parents, link, path in tasks]}}))
    trims = ("trim", "1", [], "output", "/a/"), ("trim", "2", [], "output", "/b")
    tasks = analyze(flow(*trims, ("sum", "3", [], "input", "/b/"),
                         ("plot", "4", ["sum", "1"], "input", "/given")))["tasks"]
    assert [(each["id"], sorted(each["parents"])) for each in tasks] == [
        ("1", []), ("2", []), ("3", ["2"]), ("4", ["1", "3"])]
    assert analyze(flow(trims[0], ("sum", "3", ["1"], "input", "/c")))["segments"] == [
        ["trim"], ["sum"]]
    assert 'several tasks are named "trim"' in run(
        "pbsgrid", "analyze", flow(*trims, ("sum", "3", ["trim"], "input", "/c")), status=1).stderr


@pytest.mark.parametrize("name, tasks", [("blast-chameleon-small-001.json", 43),
                                         ("srasearch-chameleon-10a-001.json", 22)])
def test_more_real_workflows(simulate, shared, name, tasks):
    assert simulate(shared("more/workflows") / name).counts["succeeded"] == tasks


def test_wfformat_before_version_1_5(analyze, write):
    tasks = [{"name": "a", "id": "ID1", "runtime": 1.1, "cores": 2, "parents": [],
              "files": [{"name": "f", "link": "output", "size": 5}]},
             {"name": "b", "id": "ID2", "runtimeInSeconds": 2, "parents": ["a"]}]
    result = analyze(write(json.dumps({"schemaVersion": "1.2", "workflow": {"jobs": tasks}})))
    assert result["critical_path"] == {"seconds": 3.1, "tasks": ["a", "b"]}
    assert result["core_seconds"] == 4.2


@pytest.mark.parametrize("form", FORMATS)
def test_files_as_they_are_saved(run, analyze, tmp_path, form):
    text = in_each_format({"a": (1, []), "b": (2, ["a"])})[form]
    (tmp_path / "flow").write_bytes(gzip.compress(("\ufeff" + text).replace("\n", "\r\n").encode()))
    assert analyze("flow")["critical_path"]["seconds"] == 3
    assert "Critical path: 3 s" in run("pbsgrid", "analyze", "-", input=text).stdout


def test_several_workflows_stay_apart(simulate, write):
    for name, runtime in (("x", 10), ("y", 50)):
        write(own(task("a", runtime, '<output name="f" size="1"/>'),
                  task("b", inner='<input name="f"/>')), name)
    assert simulate("x", "y", "--dispatch", "segments").starts() == {
        "1/a": 0, "1/b": 10, "2/a": 0, "2/b": 50}


def test_graphviz_shows_names_as_they_are(run, write, tmp_path):
    if not shutil.which("dot"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs dot")
    names = ['a"]; x -> y [z="', "back\\N\\", "<b>&amp;</b>", "näme{|}"]
    flow = write(wfformat({name: (i + 1, {"parents": names[:i]}) for i, name in enumerate(names)}))
    assert "Segments" in run("pbsgrid", "analyze", flow, "--dot", "g.dot").stdout
    assert run("pbsgrid", "analyze", flow, "--dot", "-").stdout == (tmp_path / "g.dot").read_text()
    drawn = ElementTree.fromstring(run("dot", "-Tsvg", "g.dot").stdout)
    nodes = drawn.findall(".//{*}g[@class='node']")
    assert [node.find("{*}text").text for node in nodes] == names
    assert len(drawn.findall(".//{*}g[@class='edge']")) == 6
    run("pbsgrid", "analyze", flow, "--dot", flow, status=2)


def test_place(run, write):
    example = EXAMPLES / "numbers" / "workflow.xml"
    printed = run("pbsgrid", "place", example).stdout
    assert "4 tasks in 3 segments" in printed and "moves 4.0 GiB between sites" in printed
    placements = json.loads(run("pbsgrid", "place", "--json", example).stdout)["scripts"][0][
        "placements"]
    assert [placement["model"] for placement in placements] == MODELS
    for placement in placements:
        make, count, total, report = placement["tasks"]
        assert total["site"] == "ridge" and total["end"] - total["start"] == pytest.approx(240)
        fetched = count["remote_bytes"] + total["remote_bytes"]
        assert make["site"] != "ridge" and fetched == 4 << 30
        assert placement["wan_bytes"] == fetched + report["remote_bytes"]
    refused = run("pbsgrid", "place", write(own(task("t", inner='<requires arch="vax"/>'))),
                  status=1).stdout
    assert "task t would never start" in refused and "vax" in refused
    assert "only from a file" in run("pbsgrid", "place", "-", input=own(task("t")), status=1).stdout


def test_segments_need_a_workflow(run, write):
    trace = write("1 0 0 10 1 -1 -1 1 10 -1 1 1 1 -1 1 1 -1 -1\n")
    assert "needs a workflow" in run("pbsgrid", "replay", trace, "--dispatch", "segments",
                                     status=2).stderr
