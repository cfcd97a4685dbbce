"""Policy plug-ins, compiled as docs/guides/plugins.md says and loaded by every command that takes
them.
"""
import csv
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from conftest import BIN, ROOT, built_with
from replaying import replay
from test_library import sanitized

pytest_plugins = ["live"]

HEADER = ROOT / "lib" / "include" / "pbsgrid_policy.h"
EXAMPLE = ROOT / "contrib" / "plugin" / "two_choices.c"

# "store" runs nothing, so it is never offered. It reaches "a" directly, or through a router.
GRID = """<grid>
  <site name="store"><storage/></site>
  <site name="a"><nodes/><storage capacity="45mb"/></site>
  <site name="b"><nodes/></site>
  <site name="c"><nodes/></site>
  <router name="hub"/>
  <link from="store" to="a" rate="10mb/s"/>
  <link from="store" to="hub" rate="1mb/s" latency="1ms"/>
  <link from="hub" to="a" rate="1mb/s" latency="1ms"/>
  <link from="hub" to="b" rate="1mb/s"/>
  <link from="hub" to="c" rate="1mb/s"/>
  <file name="f10" size="10mb" at="store-disk"/>
  <file name="f20" size="20mb" at="store-disk"/>
  <file name="f22" size="22mb" at="store-disk"/>
  <file name="f30" size="30mb" at="store-disk"/>
</grid>
"""


def compile_plugin(source, target):
    subprocess.run(["cc", "-shared", "-fPIC", f"-I{HEADER.parent}", source, "-o", target],
                   check=True)
    return target


@pytest.fixture(scope="module")
def kinds(tmp_path_factory):
    return compile_plugin(Path(__file__).parent / "plugin_of_each_kind.c",
                          tmp_path_factory.mktemp("plugin") / "kinds.so")


@pytest.fixture(scope="module")
def worth(tmp_path_factory):
    return compile_plugin(EXAMPLE.with_name("worth_copying.c"),
                          tmp_path_factory.mktemp("plugin") / "worth.so")


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    (tmp_path / "grid.xml").write_text(GRID)
    (tmp_path / "jobs.csv").write_text("id,submit,runtime\n1,0,10\n2,0,10\n")


@pytest.fixture
def play(run, tmp_path, kinds):
    def play_table(table, *options):
        (tmp_path / "jobs.csv").write_text(table)
        return replay(run, tmp_path / "out", "--plugin", kinds, "--grid", "grid.xml", "jobs.csv",
                      *options)
    return play_table


def edited_example(tmp_path, old, new):
    assert old in EXAMPLE.read_text()
    (tmp_path / "edited.c").write_text(EXAMPLE.read_text().replace(old, new))
    return compile_plugin(tmp_path / "edited.c", tmp_path / "edited.so")


def test_the_documented_example_against_an_installation(run, env, tmp_path):
    prefix = tmp_path / "prefix"
    plain = {name: value for name, value in env.items() if not name.startswith(("MAKE", "MFLAGS"))}
    run("make", "-C", BIN.parent, "install", f"prefix={prefix}", env=plain)
    for header in (prefix / "include").iterdir():
        if header.name != HEADER.name:
            header.unlink()
    page = (ROOT / "docs/guides/plugins.md").read_text()
    assert re.search(r"```c\n(.*?)```", page, re.S)[1] in EXAMPLE.read_text()
    shutil.copy(EXAMPLE, tmp_path)
    run("sh", "-ec", re.search(r"```sh\n(.*?)```", page, re.S)[1],
        env={**env, "PATH": f"{prefix / 'bin'}:{env['PATH']}"})
    run("cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only",
        f"-I{prefix / 'include'}", EXAMPLE)
    with open(tmp_path / "ranking" / "compare.csv", newline="") as file:
        waits = {row["placement"]: float(row["mean_wait"]) for row in csv.DictReader(file)}
    mine = waits.pop("two-choices")
    assert len(waits) >= 14 and mine not in waits.values()
    assert waits["least-loaded"] < mine < waits["random"]


@pytest.mark.parametrize("program", ["pbsgrid", "pbs_server"])
def test_programs_export_the_header_and_nothing_else(run, program):
    text = re.sub(r"/\*.*?\*/", "", HEADER.read_text(), flags=re.S)
    declared = set(re.findall(r"\b([a-z]\w+)\((?:const )?struct", text))
    lines = run("nm", "-D", "--defined-only", BIN / program).stdout.splitlines()
    copied = re.findall(r"_COPY +\w+ +(\w+)", run("readelf", "-rW", BIN / program).stdout)
    # The linker copies libraries' variables into a program, and a sanitizer adds its own hooks.
    exported = {name for name in (line.split()[-1] for line in lines)
                if "@" not in name and not name.startswith("_")} - set(copied)
    for name in ("asan", "ubsan") if sanitized() else ():
        archive = run(*built_with("CC"), f"-print-file-name=lib{name}.a").stdout.strip()
        exported -= set(run("nm", "--defined-only", "-j", archive).stdout.split())
    assert len(declared) > 30 and exported == declared


def test_built_in_policies_see_no_more_than_a_plug_in():
    for source in (ROOT / "src" / "policy").rglob("*.[ch]"):
        assert not re.search(r'#include "(grid|resource|engine)/', source.read_text()), source


def test_placement_and_its_view(play):
    table = "id,submit,runtime,queue\n1,5,10,b\n2,7,10,c\n"
    assert play(table, "--placement", "last").column("site") == {"1": "c", "2": "c"}
    assert play(table, "--placement", "named").column("site") == {"1": "b", "2": "c"}


def test_order(play):
    table = "id,submit,runtime,nodes\n1,0,10,1:a\n2,0,30,1:a\n3,0,20,1:a\n"
    assert play(table, "--order", "longest").starts() == {"2": 0, "3": 30, "1": 50}


@pytest.mark.parametrize("routing, route", [
    ("widest", "store a"), ("slow", "store hub a"), ("paid", "store a")])
def test_routing(play, routing, route):
    done = play("id,submit,runtime,nodes,inputs\n1,0,10,1:a,f10\n", "--routing", routing)
    assert [row["route"] for row in done.transfers] == [route]


@pytest.mark.parametrize("eviction, removed", [("lru", "f20"), ("smallest", "f10")])
def test_replication_and_eviction(play, eviction, removed):
    rows = (f"{i},{i * 100},1,1:a,{file}\n" for i, file in enumerate(["f30", "f20", "f10", "f22"]))
    done = play("id,submit,runtime,nodes,inputs\n" + "".join(rows), "--replication", "small",
                "--eviction", eviction)
    assert [(row["event"], row["file"]) for row in done.read("events.csv")
            if row["event"] != "booked"] == [
        ("stored", "f20"), ("stored", "f10"), ("removed", removed), ("stored", "f22")]


def test_policies_lists_those_of_each_plug_in_once(run, kinds, tmp_path):
    compile_plugin(EXAMPLE, tmp_path / "two.so")
    before = run("pbsgrid", "policies").stdout.splitlines()
    after = run("pbsgrid", "policies", "--plugin", kinds, "--plugin", "two.so", "--plugin",
                "./two.so").stdout.splitlines()
    assert [line.split()[0] for line in after if line not in before] == [
        "last", "named", "backwards", "stray", "two-choices", "longest", "slow", "paid", "small",
        "smallest"]


def test_place(run, kinds):
    words = "pbsgrid", "place", "--grid", "grid.xml", "--model", "1", "--plugin", kinds, "-"
    placed = json.loads(run(*words, "--placement", "last", "--json", input="true\n").stdout)
    assert re.findall(r'"site": "(\w+)"', json.dumps(placed))[0] == "c"
    refused = run(*words, "--placement", "stray", input="true\n", status=1)
    assert "answered with site 0" in refused.stdout + refused.stderr


@pytest.mark.parametrize("verb, model", [("replay", 1), ("replay", 3), ("compare", 1)])
def test_a_site_that_was_not_offered_ends_the_run(run, kinds, tmp_path, verb, model):
    (tmp_path / "jobs.csv").write_text("id,submit,runtime,inputs\n1,0,10,f10\n")
    done = run("pbsgrid", verb, "--plugin", kinds, "--placement", "stray", "--model", model,
               "--grid", "grid.xml", "jobs.csv", status=1)
    assert done.stdout == ""
    assert "placement stray answered with site 0 (store), which is not among the 3" in done.stderr


def test_a_result_names_the_policy_but_loads_no_code(play, run, kinds, tmp_path):
    first = play("id,submit,runtime\n1,0,10\n", "--placement", "last")
    again = "pbsgrid", "replay", "--json", "--grid", "out/grid.xml", "jobs.csv"
    assert re.search(r'out/grid.xml:\d+: placement: "last" is not one of .* needs --plugin',
                     run(*again, status=1).stderr)
    assert json.loads(run(*again, "--plugin", kinds).stdout)["options"] == first.summary["options"]
    run(*again, "--placement", "earliest")
    run("pbsgrid", "analyze", "--grid", "out/grid.xml", "jobs.csv")
    (tmp_path / "grid.xml").write_text(GRID.replace("<grid", f'<grid plugin="{kinds}"'))
    assert "plugin" in run("pbsgrid", "replay", "--grid", "grid.xml", "jobs.csv", status=1).stderr


@pytest.mark.parametrize("old, new, message", [
    ("= PBSGRID_PLUGIN_VERSION", "= 99", "built for version 99 of the interface"),
    ("= PBSGRID_PLUGIN_VERSION", "= 0", "must set .version"),
    ("pbsgrid_plugin =", "mine =", "lacks the symbol pbsgrid_plugin"),
    ("placement_load", "placement_luck", "undefined symbol: placement_luck"),
    ("placement_load", "engine_busy_cores", "undefined symbol: engine_busy_cores"),
    ('"two-choices"', '"random"', 'placement "random": that name is already taken'),
    ('"two-choices"', '"all"', "stands for every policy"),
    ('"two-choices"', '"Two, choices"', "lower-case letters, digits and hyphens"),
    ('"two-choices"', '"' + "x" * 32 + '"', "up to 31"),
    (".choose = choose,", "", "no choose function"),
    (".placement = POLICY_LIST(placement, &two_choices),", "", "lists no policy")])
def test_a_bad_plug_in_is_refused(run, tmp_path, old, new, message):
    if new.startswith(("placement_", "engine_")):
        new = f"({{ int {new}(void *, int); {new}; }})"
    edited_example(tmp_path, old, new)
    done = run("pbsgrid", "replay", "--plugin", "edited.so", "jobs.csv", status=1)
    assert done.stderr.startswith("pbsgrid: plug-in edited.so: ") and message in done.stderr


def test_what_is_no_plug_in_is_refused(run, kinds, tmp_path):
    shutil.copy(kinds, tmp_path / "twin.so")
    for path, message in [("gone.so", "No such file"), (".", "not a file"), (EXAMPLE, "cc -shared"),
                          ("twin.so", "already taken")]:
        assert message in run("pbsgrid", "policies", "--plugin", kinds, "--plugin", path,
                              status=1).stderr


def test_compare_does_not_resume_from_another_build(run, tmp_path):
    def compare():
        return run("pbsgrid", "compare", "--plugin", "edited.so", "--placement", "two-choices",
                   "--model", "1", "--grid", "grid.xml", "jobs.csv", "--out", "study").stderr
    edited_example(tmp_path, " < placement_load", " <= placement_load")
    assert ("resuming" in compare(), "resuming" in compare()) == (False, True)
    edited_example(tmp_path, " < placement_load", " > placement_load")
    assert "resuming" not in compare()


def test_a_live_system_loads_it_again_and_misses_it(live, kinds, tmp_path):
    def next_host():
        return system.job(system.qsub())["exec_host"][0]
    shutil.copy(kinds, tmp_path / "mine.so")
    system = live("--grid", "grid.xml", "--plugin", "mine.so", "--placement", "backwards")
    assert next_host() == "c"
    system.up("--plugin", "mine.so", "--placement", "backwards")
    assert "made without --plugin" in system.up("--plugin", kinds, status=1).stderr
    system.down()
    system.up(cwd="/")
    assert next_host() == "b"
    system.down()
    (tmp_path / "mine.so").rename(tmp_path / "away.so")
    assert (f"needs the plug-in {tmp_path / 'mine.so'}: No such file or directory; put it back"
            in system.up(status=1).stderr)
    (tmp_path / "away.so").rename(tmp_path / "mine.so")
    system.up()
    assert (next_host(), system.states()) == ("a", "RRR")


def test_a_live_system_logs_a_site_that_was_not_offered(live, kinds):
    system = live("--grid", "grid.xml", "--plugin", kinds, "--placement", "stray")
    assert system.job(system.qsub())["exec_host"].startswith("a")
    assert "placement stray answered with site 0" in str(system.log("server_logs"))


NIGHT_OWLS = """#include <pbsgrid_policy.h>
#include <string.h>
static int64_t rank(const struct job_view *job, const struct policy_state *state)
{
    const char *group = policy_parameter(state, "group");
    return !(group && !strcmp(group, job_view_group(job)) &&
             policy_now(state) >= policy_number(state, "from", 0) * POLICY_SECOND);
}
static const struct order_policy owls = { { "owls", "one group first" }, rank, .ages = true };
const struct pbsgrid_plugin pbsgrid_plugin = { PBSGRID_PLUGIN_VERSION,
                                               .order = POLICY_LIST(order, &owls) };
"""


def test_an_order_sees_the_clock_the_group_and_parameters(run, tmp_path):
    (tmp_path / "owls.c").write_text(NIGHT_OWLS)
    (tmp_path / "one.xml").write_text("<grid><site name='a'><nodes/></site></grid>")
    (tmp_path / "jobs.csv").write_text(
        "id,submit,runtime,group\n1,0,10,x\n2,1,10,x\n3,2,10,x\n4,3,10,y\n")
    words = ["jobs.csv", "--order", "owls", "--plugin",
             compile_plugin(tmp_path / "owls.c", tmp_path / "owls.so")]

    def last_start(*more):
        run("pbsgrid", "replay", *words, *more, "--out", "out")
        rows = csv.DictReader((tmp_path / "out/jobs.csv").read_text().splitlines())
        return {row["job_id"]: float(row["starting_time"]) for row in rows}["4"]

    assert last_start("--grid", "one.xml") == 30
    assert last_start("--grid", "one.xml", "--param", "group=y") == 10
    assert last_start("--grid", "one.xml", "--param", "group=y, from=15") == 20
    assert last_start("--grid", shutil.copy(tmp_path / "out/grid.xml", tmp_path / "2.xml")) == 20
    for value, status, cause in (("group=y,from=x", 1, "from must be a number"),
                                 ("group", 2, "is not NAME=VALUE")):
        assert cause in run("pbsgrid", "replay", *words, "--param", value, status=status).stderr
    run("pbsgrid", "compare", *words, "--grid", "one.xml", "--param", "group=y,from=15",
        "--param", "group=x", "--out", "both")
    rows = csv.DictReader((tmp_path / "both/compare.csv").read_text().splitlines())
    assert {row["param"] for row in rows} == {"group=y,from=15", "group=x"}


# A fetch of f10 takes 1 s to a. Each job ends before the next comes.
@pytest.mark.parametrize("policy, seconds, period, stored, fetches", [
    ("worth-keeping", 1, "1h", [1], 1), ("worth-keeping", 3, "1h", [201], 3),
    ("worth-keeping", 3.1, "1h", [301], 4), ("worth-keeping", 3, "150", [], 4),
    ("worth-pushing", 2, "150", [151], 3), ("worth-pushing", 2.1, "150", [], 4)])
def test_replication_by_demand_and_the_cost_of_the_route(run, tmp_path, worth, policy, seconds,
                                                         period, stored, fetches):
    (tmp_path / "jobs.csv").write_text("id,submit,runtime,nodes,inputs\n" + "".join(
        f"{i},{i * 100},1,1:a,f10\n" for i in range(4)))
    done = replay(run, tmp_path / "out", "--plugin", worth, "--grid", "grid.xml", "jobs.csv",
                  "--replication", policy, "--param", f"seconds={seconds}",
                  "--replication-period", period)
    assert [float(row["time"]) for row in done.read("events.csv")
            if row["event"] == "stored"] == stored
    assert len(done.transfers) == fetches and "unread_parameters" not in done.summary


def test_what_a_study_of_replication_is_told(run, tmp_path, worth):
    def said(verb, *more, status=0):
        done = run("pbsgrid", verb, "--plugin", worth, "--grid", "grid.xml", "jobs.csv", *more,
                   status=status)
        return " ".join((done.stdout + done.stderr).split())
    (tmp_path / "jobs.csv").write_text("id,submit,runtime,nodes,inputs\n1,0,1,1:a,f10\n")
    mine = "--replication", "worth-keeping"
    misspelt = said("replay", *mine, "--param", "seconds=1,secnds=2")
    assert misspelt.endswith("no policy read --param secnds")
    assert "replication worth-keeping, eviction lru" in misspelt
    assert "must be a number" in said("replay", *mine, "--param", "seconds=x", status=1)
    every = "compare", "--replication", "all", "--param"
    assert "no policy read" not in said(*every, "seconds=1")
    assert "no policy read --param secnds." in said(*every, "seconds=1,secnds=2")
    assert "--eviction decided nothing" in said("compare", "--eviction", "all", "--out", "all")
    assert "all holds a comparison" in run("pbsgrid", "audit", "all", status=1).stderr


PICKY = """#include <pbsgrid_policy.h>
#include <string.h>
static bool keeps(const struct demand_view *demand)
{
    return demand_view_site(demand) == 1 && strcmp(demand_view_file(demand), "f30");
}
static int64_t worth(const struct replica_view *replica)
{
    return replica_view_size(replica) * policy_number(replica_view_state(replica), "sign", 1);
}
static const struct replication_policy picky = { { "picky", "not f30" }, keeps };
static const struct eviction_policy sized = { { "sized", "by size" }, worth };
const struct pbsgrid_plugin pbsgrid_plugin = { PBSGRID_PLUGIN_VERSION,
    .replication = POLICY_LIST(replication, &picky), .eviction = POLICY_LIST(eviction, &sized) };
"""


def test_data_policies_see_the_file_the_site_and_parameters(play, tmp_path):
    (tmp_path / "picky.c").write_text(PICKY)
    picky = compile_plugin(tmp_path / "picky.c", tmp_path / "picky.so")
    rows = "".join(f"{i},{i * 100},1,1:a,f{n}\n" for i, n in enumerate([30, 20, 10, 22]))
    for sign, removed in (1, "f10"), (-1, "f20"):
        done = play("id,submit,runtime,nodes,inputs\n" + rows, "--plugin", picky, "--replication",
                    "picky", "--eviction", "sized", "--param", f"sign={sign}")
        assert [row["file"] for row in done.read("events.csv") if row["event"] != "booked"] == [
            "f20", "f10", removed, "f22"]
