"""pbsgrid place, on real scripts and on scripts of the same kinds."""
import json

import pytest

# What each real script should come to, by its number. The list is model-labelled, from the
# scripts' text: the cores of one job, and the members if it is an array.
CORES = {
    1: 512, 2: 2, 3: 12, 4: 1, 5: 24, 6: 1, 8: 16, 9: 24, 10: 1, 11: 1, 12: 1, 13: 1, 14: 8,
    15: 8, 16: 40, 17: 4, 18: 1, 19: 10, 20: 4, 21: 1, 22: 1, 24: 16, 25: 7, 26: 1, 27: 6, 28: 16,
    29: 16, 30: 16, 31: 20, 32: 28, 33: 1, 34: 20, 35: 20, 36: 100, 37: 2, 38: 20, 39: 1, 40: 160,
    41: 24, 42: 48, 43: 24, 44: 1, 45: 16, 46: 1, 47: 1, 48: 1, 49: 1, 50: 1, 51: 2, 52: 5, 53: 1,
    54: 1, 55: 96, 56: 1, 57: 1, 58: 1, 59: 2, 60: 256, 61: 4, 63: 4, 65: 24, 66: 4, 67: 4,
    68: 24, 69: 32, 70: 16, 72: 1, 76: 1, 77: 1, 78: 48, 79: 48, 80: 16, 81: 1, 82: 16, 83: 32,
}
MEMBERS = {6: 25, 12: 10, 21: 5, 22: 8, 43: 4, 46: 1000, 47: 1000, 48: 5, 53: 5, 57: 5,
           58: 1025, 59: 2200}
REFUSED = {
    7: (2, "en dash"),
    23: (3, "-N has no argument"),
    62: (7, "en dash"),
    64: (7, "LOCAL@HOST:REMOTE"),
    71: (2, "-N has no argument"),
    73: (24, "-P has no argument"),
    74: (24, "-P has no argument"),
    75: (25, "-P has no argument"),
}

GRID = """<grid name="two">
  <site name="slow"><nodes count="2" cores="4"/><storage name="slow-disk"/></site>
  <site name="fast"><nodes count="1" cores="4" speed="2" properties="ssd"/>
    <storage name="fast-disk"/></site>
  <link from="slow" to="fast" rate="1mb/s"/>
  <file name="/small" size="10mb" at="slow-disk"/>
  <file name="/large" size="1000mb" at="slow-disk"/>
</grid>
"""


def script(*directives):
    return "".join(["#!/bin/sh\n", *(f"#PBS {line}\n" for line in directives), "touch ran\n"])


def placements(done):
    return [entry["placements"][0] for entry in json.loads(done.stdout)["scripts"]]


@pytest.fixture
def place(run, tmp_path):
    """Places one script on the two-site grid; gives its placement, or with text=True the words."""
    (tmp_path / "grid.xml").write_text(GRID)

    def place_script(*directives, options=(), status=0, text=False):
        (tmp_path / "job.pbs").write_text(script(*directives), encoding="utf-8")
        done = run("pbsgrid", "place", "--grid", "grid.xml", *options,
                   *([] if text else ["--json"]), "job.pbs", status=status)
        assert not (tmp_path / "ran").exists()
        return done.stdout if text else placements(done)[0]
    return place_script


def test_real_scripts(run, shared):
    paths = sorted(shared("data/scripts").glob("*.pbs"))
    assert [int(path.name[:3]) for path in paths] == sorted([*CORES, *REFUSED])
    found = placements(run("pbsgrid", "place", "--json", *paths, status=1))
    assert len(found) == 83
    for number, got in enumerate(found, 1):
        if number in REFUSED:
            line, cause = REFUSED[number]
            assert not got["placed"] and got["line"] == line and cause in got["cause"], number
            continue
        assert got["placed"], (number, got)
        assert got["cores"] == CORES[number], number
        assert sum(node["cores"] for node in got["nodes"]) >= CORES[number], number
        assert (got["array"] or {}).get("placed") == MEMBERS.get(number), number


@pytest.mark.parametrize("directives, cores, nodes, note", [
    (["-l nodes=3:ppn=16:westmere"], 48, 3, "line 2: property westmere ignored"),
    (["-l nodes=cn1:ppn=8+cn2:ppn=8"], 16, 2, "line 2: host cn2 ignored"),
    (["-l select=2:ncpus=6:ngpus=1:net=opa", "-l place=scatter"], 12, 2, "net=opa ignored"),
    (["-l ncpus=4,mem=900GB,jobfs=1GB,wd -q huge"], 4, 1, "line 2: queue huge ignored"),
    (["-l ncpus=4", "-l nodes=1:ppn=2"], 2, 1, "line 2: ncpus=4 ignored"),
    (["-W depend=afterany:77[]"], 1, 1, "no other job exists"),
    (["-h"], 1, 1, "hold ignored"),
    (["-a 200001010000"], 1, 1, "start time ignored"),
    (["-N a\nmodule load x\n#PBS -l nodes=9"], 1, 1, "line 4: directive ignored"),
    (["-l nodes=2, walltime=9 # -j oe"], 2, 2, '"walltime=9" ignored'),
])
def test_another_clusters_script(run, directives, cores, nodes, note):
    text = script(*directives)
    got = placements(run("pbsgrid", "place", "--json", "-", input=text))[0]
    assert (got["cores"], len(got["nodes"]), got["start"]) == (cores, nodes, 0)
    assert note in run("pbsgrid", "place", "-", input=text).stdout


def test_small_input_goes_to_the_faster_site(place):
    directives = ["-l walltime=100", "-W stagein=in@any:/small"]
    got = place(*directives)
    assert (got["site"], got["start"], got["end"]) == ("fast", 10, 60)
    assert got["transfers"] == [{"kind": "stagein", "file": "/small", "bytes": 10 << 20,
                                 "from": "slow", "to": "fast", "start": 0, "end": 10}]
    words = place(*directives, text=True)
    assert "input /small, 10.0 MiB, from slow to fast in 10s" in words
    assert "fast is chosen: the job ends soonest there" in words
    assert "slow would end 40s later" in words


def test_large_input_keeps_the_job_beside_it(place):
    got = place("-l walltime=100", "-W stagein=in@any:/large")
    assert (got["site"], got["start"], got["end"], got["transfers"]) == ("slow", 0, 100, [])
    assert got["sites"][1]["expected_end"] == 1050
    assert "/large over slow-fast" in got["sites"][1]["why"]
    assert [got["sites"][1][key] for key in ("slowest_file", "slowest_link", "data_ready")] == [
        "/large", ["slow", "fast"], 1000]


def models(run, *options, status=0):
    """The placements of job.pbs, as the place fixture left it."""
    return json.loads(run("pbsgrid", "place", "--grid", "grid.xml", "--json", *options, "job.pbs",
                          status=status).stdout)["scripts"][0]["placements"]


def test_the_models_side_by_side(place, run, tmp_path):
    place("-l walltime=10,nodes=1:ppn=4:ssd")
    (tmp_path / "job.pbs").rename(tmp_path / "ahead.pbs")
    behind = ["--behind", "ahead.pbs"]
    words = place("-l walltime=100", options=behind, text=True)
    assert [line.split() for line in words.splitlines()[:5]] == [line.split() for line in [
        "job.pbs asks for 1 core, walltime 00:01:40", "model I II III IV",
        "site fast slow slow fast", "starts 5s at once at once 5s", "ends 55s 1m 40s 1m 40s 55s"]]
    central, distributed = words.split("Models II and III differ:")[1].split("Model IV differs:")
    assert "slow is chosen: it is the first site with room" in central
    assert "fast would end 45s sooner, but has no room when the job's turn comes" in central
    assert "forwarded from its origin, slow" in distributed and "where" not in distributed
    assert [(got["model"], got["site"], got["end"]) for got in models(run, *behind)] == [
        ("1", "fast", 55), ("2", "slow", 100), ("3", "slow", 100), ("4", "fast", 55)]


def test_the_model_of_the_grid_file(place, run, tmp_path):
    (tmp_path / "grid.xml").write_text(GRID.replace('name="two"', 'model="3"'))
    assert place("-l walltime=100")["model"] == "3" and len(models(run)) == 1
    assert [got["model"] for got in models(run, "--model", "1")] == ["1"]


@pytest.mark.parametrize("name, text", [
    ("busy.csv", "id,submit,runtime,cores,after\na,0,2000,4,\nb,0,700,8,\nc,500,200,8,b\n"),
    ("busy.swf", "".join(f"{n} {submit} -1 {run} {cores} -1 -1 {cores} {run} -1 1"
                         + " -1" * 7 + "\n"
                         for n, submit, run, cores in ((1, 0, 2000, 4), (2, 0, 700, 8),
                                                       (3, 500, 200, 8))))])
def test_behind_a_workload(place, tmp_path, name, text):
    """The script comes at 500 s, when fast is busy for 500 s more and slow for 200 s."""
    (tmp_path / name).write_text(text)
    got = place("-l walltime=1000,nodes=1:ssd,deadline=5000", "-t 1-3%1",
                options=["--behind", name])
    assert (got["site"], got["start"], got["end"]) == ("fast", 500, 1000)
    assert got["sites"][1]["cores_free"] == 500 and got["array"]["done"] == 2000


@pytest.mark.parametrize("dispatch", ["ready", "segments"])
@pytest.mark.parametrize("behind, free", [([], 0), (["busy.csv"], 200), (["hog"], 600),
                                          (["busy.csv", "hog"], 800)])
def test_a_workflow_behind_others(run, tmp_path, behind, free, dispatch):
    (tmp_path / "one.xml").write_text('<grid><site name="a"><nodes/><storage/></site></grid>')
    (tmp_path / "busy.csv").write_text("id,submit,runtime,after\na,0,100,\nb,500,200,a\n")
    (tmp_path / "hog").write_text(script("-l walltime=600"))
    (tmp_path / "flow.csv").write_text(
        "id,submit,runtime,after,outputs,inputs\nx,50,10,,f:1mb,\ny,50,20,x,,f\nz,5050,30,y,,\n")
    done = run("pbsgrid", "place", "--grid", "one.xml", "--json", "--dispatch", dispatch,
               "flow.csv", *(f"--behind={name}" for name in behind))
    for got in json.loads(done.stdout)["scripts"][0]["placements"]:
        assert [task["start"] for task in got["tasks"]] == [free, free + 10, 5000]
        assert [task["released"] for task in got["tasks"]] == [0, free + 10, 5000]
        assert got["done"] == 5030 and got["notes"] == []


@pytest.mark.parametrize("behind", [[], ["--behind=busy.csv"]])
def test_a_cancelled_task_says_so(run, tmp_path, behind):
    (tmp_path / "busy.csv").write_text("id,submit,runtime\na,0,100\n")
    (tmp_path / "flow.csv").write_text("id,submit,runtime,after,cancel\nx,0,10,,\ny,0,20,x,5\n")
    done = run("pbsgrid", "place", "--json", "flow.csv", *behind)
    for got in json.loads(done.stdout)["scripts"][0]["placements"]:
        assert [task["reason"] for task in got["tasks"]] == [None, "cancelled"]


def test_a_faulty_workload_ahead(place, run, tmp_path):
    place("-l walltime=1")
    (tmp_path / "busy.csv").write_text("id,submit,runtime\na,0,soon\n")
    assert "busy.csv:2" in run("pbsgrid", "place", "--behind", "busy.csv", "job.pbs",
                               status=1).stderr


def test_gpu_nodes_are_left_alone(run, tmp_path):
    (tmp_path / "job.pbs").write_text(script("-l walltime=1000"))
    words = run("pbsgrid", "place", "job.pbs").stdout
    assert words.splitlines()[2].split() == ["site"] + ["north"] * 4
    assert "ridge would end 3m 20s sooner, but its GPU nodes are left for jobs that need" in words


def test_one_model_if_it_is_named(place, run):
    words = place("-N sum", options=["--model", "II"], text=True)
    assert words.startswith("job.pbs: sum asks for") and "odel" not in words
    assert [got["model"] for got in models(run, "--model", "II")] == ["2"]


def test_models_that_agree_are_told_once(place):
    words = place("-l nodes=1:ssd", text=True)
    assert "In every model:" in words and words.count("slow cannot run it") == 1


def test_a_model_that_is_ruled_out(place, run):
    words = place(options=["--replication", "pull"], text=True)
    assert "site fast not allowed not allowed fast" in " ".join(words.split())
    assert "Not allowed: model III does not allow replication pull: its sites" in words
    got = models(run, "--replication", "pull")
    assert [(entry["allowed"], entry["placed"]) for entry in got] == [
        (True, True), (False, False), (False, False), (True, True)]
    assert "model II does not allow" in got[1]["cause"]


def test_model_four_keeps_to_its_origin_and_partners(place, tmp_path):
    assert place("-l walltime=100,deadline=200", options=["--model", "4"])["sites"][1][
        "why"].startswith("would end 50s sooner, but the job stays at its origin")
    (tmp_path / "grid.xml").write_text(GRID.replace('name="slow"', 'name="slow" partners=""'))
    assert "but is no partner of slow" in place(options=["--model", "4"])["sites"][1]["why"]
    words = place("-l walltime=100,deadline=60", text=True)
    assert "site fast fast fast refused" in " ".join(words.split())
    assert "slow would miss the deadline by 40s" in words
    assert "Model IV differs:\n  refused  it would never start" in words


def test_behind_other_scripts(place, tmp_path):
    (tmp_path / "hog").write_text(script("-l nodes=1:ppn=4:ssd,walltime=600"))
    got = place("-l walltime=100", options=["--behind", "hog"])
    assert (got["site"], got["start"]) == ("slow", 0)
    assert (got["sites"][1]["cores_free"], got["sites"][1]["expected_end"]) == (300, 350)
    assert "its cores are busy until 5m 00s" in got["sites"][1]["why"]
    got = place("-l nodes=1:ssd", options=["--behind", "hog", "--behind", "hog"])
    assert got["start"] == 600 and "of work is queued there" in got["sites"][1]["why"]


@pytest.mark.parametrize("members, start", [("1-4", 300), ("1-4%3", 0)])
def test_behind_an_array(place, tmp_path, members, start):
    (tmp_path / "hog").write_text(script("-l nodes=1:ssd,walltime=600", f"-t {members}"))
    assert place("-l nodes=1:ssd", options=["--behind", "hog"])["start"] == start


def test_behind_a_faulty_script(place, run, tmp_path):
    (tmp_path / "hog").write_text(script("-l nodes=9"))
    assert "--behind hog: " in place(options=["--behind", "hog"], status=1)["cause"]
    (tmp_path / "hog").write_text(script("-P"))
    done = run("pbsgrid", "place", "--behind", "hog", "job.pbs", status=1)
    assert "--behind hog: line 2: " in done.stderr and done.stdout == ""


def test_a_real_file_gives_its_size_and_goes_back(place, tmp_path):
    (tmp_path / "data").write_bytes(bytes(2 << 20))
    got = place("-l nodes=1:ssd,walltime=100", "-W stagein=d@x:data", "-W stageout=d@x:data")
    assert [(move["kind"], move["bytes"], move["to"]) for move in got["transfers"]] == [
        ("stagein", 2 << 20, "fast"), ("stageout", 2 << 20, "slow")]
    assert (got["start"], got["end"], got["done"]) == (2, 52, 54)
    assert not got["sites"][0]["able"] and "ssd" in got["sites"][0]["why"]


@pytest.mark.parametrize("members, done", [("1-8", 100), ("1-9", 200), ("1-8%3", 300)])
def test_array(place, members, done):
    array = place("-l nodes=1:slow,walltime=100", f"-t {members}")["array"]
    assert array["done"] == done and array["sites"] == {"slow": array["members"]}


def test_huge_array_places_its_first_member(place):
    assert "50000 members: over 10000, so only the first" in place("-J 1-50000", text=True)


def test_killed_at_its_walltime(place):
    got = place("-l nodes=2,walltime=10,runtime=20")
    assert (got["outcome"], got["end"]) == ("killed", 10)


@pytest.mark.parametrize("directive, cause", [
    ("\u2013l nodes=1", "en dash"),
    ("-P", "-P has no argument"),
    ("-l ncpus={{n}}", "placeholder"),
    ("-l nodes=3", "cannot locate feasible nodes"),
    ("-l nodes=1:slow:fast", "pinned to both slow and fast"),
    ("-l walltime=100,deadline=10", "deadline"),
    ("-t 1-999999999", "at most 100000 members"),
])
def test_refusal_gives_line_and_cause(place, directive, cause):
    words = place("-N job", directive, status=1, text=True)
    assert words.startswith("job.pbs:3: refused: ") and cause in words


def test_qsub_options_beat_the_script(place):
    got = place("-l nodes={{n}},walltime=7", options=["--qsub", "-l nodes=2"])
    assert (got["cores"], got["walltime"]) == (2, 7)
    assert place(options=["--qsub", "-j x"], status=2, text=True) == ""


@pytest.mark.parametrize("start, end", [("", "\r\n"), ("\ufeff", "\n"), ("\ufeff", "\r")])
def test_line_ends_and_byte_order_mark(run, tmp_path, start, end):
    text = start + end.join(["#PBS -l nodes=2", "", "#PBS -l walltime=9", "true", ""])
    (tmp_path / "job").write_bytes(text.encode())
    got = placements(run("pbsgrid", "place", "--json", "job"))[0]
    assert (got["cores"], got["walltime"], got["notes"]) == (2, 9, [])


def test_goes_on_after_a_refusal(run, tmp_path):
    (tmp_path / "empty").write_text("\n")
    (tmp_path / "wide").write_text(script(), encoding="utf-16")
    (tmp_path / "good").write_text(script())
    words = run("pbsgrid", "place", "missing", "empty", "wide", ".", "good", status=1).stdout
    for part in "No such file", "is empty", "UTF-16", "Is a directory", "1 placed, 4 refused":
        assert part in words
    run("pbsgrid", "place", status=2)


def test_a_scripts_bytes_stay_text(run, tmp_path):
    (tmp_path / "job").write_bytes(b"#PBS -q '\x1b[2J\xff'\ntrue\n")
    assert "queue \\x1b[2J\ufffd ignored" in run("pbsgrid", "place", "job").stdout
    assert placements(run("pbsgrid", "place", "--json", "job"))[0]["placed"]
