"""What the choice of a site takes into account, in every model.

Rates are in MiB/s and sizes in MiB, so a size over a rate is seconds."""
import collections
import json

import pytest

from replaying import replay

pytest_plugins = ["live"]

MODELS = pytest.mark.parametrize("model", "1234")
DISCIPLINES = pytest.mark.parametrize("discipline", ["fcfs", "easy", "conservative"])
DEADLINES = pytest.mark.parametrize("deadline", ["", 1000000])


def site(name, nodes="", disk=""):
    return f'<site name="{name}"><nodes {nodes}/><storage {disk}/></site>'


def link(one, other, rate):
    return f'<link from="{one}" to="{other}" rate="{rate}mb/s"/>'


STORE = '<site name="store"><storage name="d"/></site>'
SLOW_AND_FAST = site("slow", 'cores="2" speed="0.1"') + site("fast", 'cores="2"')


@pytest.fixture
def simulate(run, tmp_path):
    def simulate_case(grid, columns, rows, options=""):
        (tmp_path / "grid.xml").write_text(f"<grid>{grid}</grid>")
        (tmp_path / "jobs.csv").write_text("\n".join([f"id,submit,runtime,{columns}", *rows, ""]))
        return replay(run, tmp_path / "out", "--grid", "grid.xml", "jobs.csv", *options.split())
    return simulate_case


def counts(result):
    return dict(collections.Counter(result.column("site").values()))


@pytest.mark.parametrize("model, deadline", [
    *((model, "") for model in "1234"), *((model, 410) for model in "123")])
def test_inputs_take_both_links(simulate, model, deadline):
    grid = (site("big", 'cores="64"') + site("small", 'cores="16"') + STORE
            + link("store", "big", 100) + link("store", "small", 100)
            + "".join(f'<file name="f{n}" size="10000mb" at="d"/>' for n in range(6)))
    result = simulate(grid, "deadline,inputs", [f"j{n},0,100,{deadline},f{n}" for n in range(6)],
                      f"--model {model}")
    assert counts(result) == {"big": 3, "small": 3}
    assert result.summary["makespan"] == pytest.approx(400, abs=0.01)


@MODELS
def test_stage_out_counts(simulate, model):
    grid = site("far", 'speed="2"') + site("home") + link("far", "home", 1)
    result = simulate(grid, "outputs", ["large,0,600,a:1000mb@home", "small,9000,600,b:9mb@home"],
                      f"--model {model}")
    assert result.column("site") == {"large": "home", "small": "far"}


@pytest.mark.parametrize("model", "123")
def test_stage_out_is_by_the_port_of_the_node_that_the_job_gets(simulate, model):
    grid = (site("even", 'rate="10mb/s"') + STORE + link("even", "store", 1000)
            + '<site name="mixed"><nodes name="slow" rate="1mb/s"/><nodes rate="100mb/s"/></site>'
            + link("mixed", "store", 1000) + '<file name="f" size="0" at="d"/>')
    result = simulate(grid, "nodes,deadline,inputs,outputs",
                      ["first,0,1000,slow,,,", "j,1,10,1,500,f,o:100mb@store"], f"--model {model}")
    assert result.column("site") == {"first": "mixed", "j": "mixed"}


@MODELS
def test_the_outputs_of_other_jobs_count(simulate, model):
    grid = (site("a", 'cores="8"') + site("b", 'cores="8"') + STORE + link("a", "store", 1)
            + link("b", "store", 1))
    result = simulate(grid, "outputs", [f"j{n},0,10,o{n}:1000mb@store" for n in range(6)],
                      f"--model {model}")
    assert counts(result) == {"a": 3, "b": 3}


@MODELS
@DEADLINES
@pytest.mark.parametrize("policy", ["earliest", "origin"])
def test_no_job_goes_where_its_output_has_no_space(simulate, model, deadline, policy):
    """The first site has room for one output, though neither is written when both are placed."""
    grid = (site("tiny", 'cores="4"', 'capacity="150mb"') + site("roomy", 'cores="4"')
            + link("tiny", "roomy", 1))
    rows = [f"{name},0,100,{deadline},{name}:{size}mb"
            for name, size in (("large", 200), ("first", 100), ("second", 100))]
    result = simulate(grid, "deadline,outputs", rows, f"--model {model} --placement {policy}")
    assert result.column("site") == {"large": "roomy", "first": "tiny", "second": "roomy"}
    assert result.summary["jobs"]["succeeded"] == 3


@MODELS
@DEADLINES
def test_files_must_fit_in_scratch_space(simulate, model, deadline):
    grid = (site("a", 'cores="4" speed="2" scratch="100mb"')
            + site("b", 'cores="4" scratch="200mb"') + '<link from="a" to="b"/>')
    rows = [f"make,0,10,{deadline},,x:100mb", f"use,0,10,{deadline},x,y:1mb",
            f"huge,0,10,{deadline},x,z:101mb"]
    result = simulate(grid, "deadline,inputs,outputs", rows, f"--model {model}")
    assert result.column("site") == {"make": "a", "use": "b", "huge": ""}
    assert result.summary["rejection_reasons"] == {
        "no site can run it: its files do not fit in the scratch space of a node, at most "
        "200.0 MiB": 1}


@MODELS
@DEADLINES
@DISCIPLINES
def test_jobs_on_one_node_share_its_scratch_space(simulate, model, deadline, discipline):
    rows = [f"{name},0,10,{deadline},{name}:{size}mb"
            for name, size in (("a", 60), ("b", 40), ("c", 41), ("d", 60))]
    result = simulate(site("a", 'cores="4" scratch="100mb"'), "deadline,outputs", rows,
                      f"--model {model} --discipline {discipline}")
    assert result.starts() == {"a": 0, "b": 0, "c": 10, "d": 20}


def test_the_audit_finds_overfilled_scratch_space(simulate, run, tmp_path):
    grid = site("a", 'cores="2" scratch="100mb"') + '<file name="f" size="30mb" at="a-disk"/>'
    simulate(grid, "inputs,outputs", ["a,0,10,f,x:20mb", "b,0,10,f,y:20mb"], "")
    written = tmp_path / "out" / "grid.xml"
    written.write_text(written.read_text().replace('scratch="100mb"', 'scratch="99mb"'))
    audit = run("pbsgrid", "audit", "out", status=1)
    assert f"{100 << 20} bytes of scratch space on node" in audit.stdout


def test_scratch_space_stays_booked_over_a_restart(live, tmp_path):
    (tmp_path / "scratch.xml").write_text(
        '<grid><site name="a"><nodes cores="2" scratch="100mb"/><storage/></site>'
        '<file name="/f" size="60mb" at="a-disk"/></grid>')
    system = live("--grid", tmp_path / "scratch.xml")
    system.qsub("-l", "walltime=100", "-W", "stagein=f@a:/f")
    system.restart()
    system.qsub("-l", "walltime=100", "-W", "stagein=f@a:/f")
    assert system.states() == "RQ"


def test_scratch_space_binds_after_a_restart(live, tmp_path):
    (tmp_path / "scratch.xml").write_text(
        '<grid><site name="a"><nodes names="small" scratch="1mb"/>'
        '<nodes names="large" scratch="1gb"/><storage/></site></grid>')
    system = live("--grid", tmp_path / "scratch.xml")
    for name in "xy":
        system.qsub("-l", "walltime=100", "-W", f"stageout={name}@a:/{name}")
    system.restart()
    assert system.states() == "RQ"
    system.advance(100)
    assert system.job("1")["exec_host"] == "large/0"


def test_most_space_counts_the_outputs_to_come(simulate):
    grid = (site("a", 'cores="4"', 'capacity="500mb"') + site("b", 'cores="4"', 'capacity="450mb"')
            + link("a", "b", 1))
    result = simulate(grid, "outputs", [f"j{n},0,100,o{n}:100mb" for n in range(4)],
                      "--placement most-space")
    assert counts(result) == {"a": 2, "b": 2}


@MODELS
@DISCIPLINES
def test_node_speed_counts(simulate, model, discipline):
    result = simulate(SLOW_AND_FAST, "cores", ["j,0,3600,1"],
                      f"--model {model} --discipline {discipline}")
    assert result.column("site") == {"j": "fast"}


@DISCIPLINES
def test_the_policy_chooses_for_the_central_queue(simulate, discipline):
    result = simulate(SLOW_AND_FAST, "cores", [f"j{n},{100 * n},1,1" for n in range(4)],
                      f"--model 2 --discipline {discipline} --placement round-robin")
    assert result.column("site") == {"j0": "slow", "j1": "fast", "j2": "slow", "j3": "fast"}


def test_a_backfilled_job_gets_the_faster_site(simulate):
    grid = SLOW_AND_FAST + site("wide", 'cores="8"')
    result = simulate(grid, "cores", ["runs,0,100,8", "head,0,100,8", "small,0,10,1"], "--model 3")
    assert result.column("site")["small"] == "fast"


@MODELS
@DISCIPLINES
def test_gpu_nodes_go_to_other_jobs_only_to_spare_a_wait(simulate, model, discipline):
    grid = site("plain") + site("gpu", 'cores="4" gpus="1" speed="2"')
    result = simulate(grid, "cores", ["first,0,100,1", "second,1,100,1"],
                      f"--model {model} --discipline {discipline}")
    assert result.column("site") == {"first": "plain", "second": "gpu"}


@pytest.mark.parametrize("policy", ["most-data", "nearest-data", "most-space", "data-earliest"])
def test_among_equal_sites_the_soonest_wins(simulate, policy):
    grid = site("a") + site("b") + link("a", "b", 1)
    result = simulate(grid, "cores", [f"j{n},0,100,1" for n in range(4)], f"--placement {policy}")
    assert result.summary["makespan"] == 200


def test_every_informed_policy_meets_nine_deadlines_in_ten(run, tmp_path):
    policies = ("least-loaded least-used most-space nearest-data most-data first-feasible "
                "random-feasible data-earliest both-feasible earliest earliest-with-data").split()
    run("pbsgrid", "generate", "--out", "study")
    run("pbsgrid", "compare", "--grid", "study/grid.xml", "study/jobs.csv", "--model", "1",
        "--placement", ",".join(policies), "--out", "all")
    cells = [json.loads(path.read_text()) for path in (tmp_path / "all/cells").glob("*.json")]
    met = {cell["options"]["placement"]: cell["deadline_satisfaction"] for cell in cells}
    assert set(met) == set(policies) and min(met.values()) >= 0.9, met


def test_the_figures_of_files(simulate):
    """The cache holds one file: f is fetched, read again, and pushed out by g."""
    grid = (site("a", "", 'capacity="150mb"') + STORE + link("a", "store", 10)
            + '<file name="f" size="100mb" at="d"/><file name="g" size="140mb" at="d"/>')
    result = simulate(grid, "inputs,outputs", ["j1,0,10,f,", "j2,100,10,f,",
                                               "j3,200,10,g,o:300mb@store"], "--replication pull")
    summary = result.summary
    assert summary["hit_ratio"] == pytest.approx(1 / 3)
    assert (summary["evictions"], summary["evicted_bytes"]) == (1, 100 << 20)
    assert summary["transfer_times"] == {
        "all": {"count": 3, "mean": 18, "longest": 30}, "replica": None,
        "stagein": {"count": 2, "mean": 12, "longest": 14},
        "stageout": {"count": 1, "mean": 30, "longest": 30}}
    assert summary["stage_out"] == {"count": 1, "mean": 30, "longest": 30}
    assert (summary["mean_time_until_stored"], summary["stored_makespan"]) == (28, 254)


@pytest.mark.parametrize("policy", ["nearest-data", "data-earliest"])
def test_no_job_queues_to_save_the_latency_of_a_link(simulate, policy):
    grid = (site("near") + site("far") + STORE + link("store", "near", 10)
            + '<link from="store" to="far" rate="10mb/s" latency="20ms"/>'
            + '<file name="f" size="100mb" at="d"/>')
    result = simulate(grid, "inputs", ["a,0,1000,f", "b,20,1000,f"], f"--placement {policy}")
    assert result.column("site") == {"a": "near", "b": "far"}
