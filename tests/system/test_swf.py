"""SWF traces, as the archive defines them and as Alea has them (docs/guides/replay.md)."""
import gzip
import os

import pytest

from replaying import replay

NAMES = ("id submit wait runtime cpus cputime usedmem cpusreq walltime memreq status user group "
         "application queue partition precjob thinktime")


def line(job, submit, wait, runtime, size, status=1, memory=-1, group=1, after=-1, think=-1,
         more=""):
    return (f"{job} {submit} {wait} {runtime} {size} -1 -1 {size} {runtime} {memory} {status} 1 "
            f"{group} -1 1 1 {after} {think} {more}").rstrip() + "\n"


@pytest.fixture
def simulate(run, tmp_path):
    def replay_lines(*lines, options="", site=None, rules=""):
        (tmp_path / "w").write_text("".join(lines))
        (tmp_path / "g").write_text(f'<grid><site name="a">{site}</site>{rules}</grid>')
        return replay(run, tmp_path / "out", "w", *options.split(),
                      *(["--grid", "g"] if site else []))
    return replay_lines


@pytest.mark.parametrize("separator", " \t,;")
@pytest.mark.parametrize("mark", [None, "", "# ", ";"])
def test_column_names_and_separators_change_nothing(simulate, separator, mark):
    jobs = line(1, 0, 0, 60, 5) + line(2, 5, 55, 9, 3)
    head = "" if mark is None else mark + NAMES.replace(" ", separator) + "\n"
    result = simulate(head, jobs.replace(" ", separator))
    assert (result.starts(), result.summary["core_seconds"]) == ({"1": 0, "2": 60}, 327)
    assert result.summary["warnings"] == []


def test_a_table_of_many_numbers_stays_a_table(simulate):
    result = simulate("id\tsubmit\truntime\tcores" + "\tx" * 14 + "\n1\t0\t7\t2" + "\t0" * 14)
    assert (result.summary["workload"], result.summary["core_seconds"]) == ("table", 14)


def test_further_fields_are_counted(simulate):
    result = simulate(line(1, 0, 0, 60, 2, more="word " * 20), line(2, 0, 0, 60, 2, more="7"))
    assert result.summary["core_seconds"] == 240
    assert result.summary["unused"] == {"fields after the 18th": 2}


@pytest.mark.parametrize("header, wait, discipline, cores", [
    ("", 0, "easy", 12), ("", -1, "easy", 4), ("; MaxNodes: 128\n", 0, "easy", 128),
    ("; MaxNodes: 2\n", 0, "easy", 12), ("; MaxNodes: 99\n; MaxProcs: 8\n", 0, "easy", 8),
    ("; MaxProcs: 8\n", 0, "recorded", 12), ("; MaxProcs: 8\n", -1, "recorded", 8)])
def test_the_size_of_the_pool(simulate, header, wait, discipline, cores):
    result = simulate(header, line(1, 0, wait, 9, 4), line(2, 0, wait, 9, 4),
                      line(3, 5, wait, 0, 4), line(4, 9, wait, 9, 4),
                      options=f"--discipline {discipline}")
    assert result.summary["grid"]["cores"] == cores


@pytest.mark.parametrize("runtime", [-1, 0])
def test_a_job_that_is_cancelled_stands_in_the_queue_until_then(simulate, runtime):
    trace = ("; MaxProcs: 4\n", line(1, 0, 0, 1000, 2),
             f"2 10 490 {runtime} -1 -1 -1 4 100 -1 5 2 1 -1 1 1 -1 -1\n", line(3, 20, 7, 100, 1))
    assert simulate(*trace, options="--discipline fcfs").starts() == {"1": 0, "3": 500}
    assert simulate(*trace, options="--discipline recorded").starts() == {"1": 0, "3": 27}


@pytest.mark.parametrize("place", [None, 0, 2])
@pytest.mark.parametrize("discipline", ["easy", "recorded"])
def test_a_split_job_frees_its_cores_between_its_parts(simulate, place, discipline):
    lines = [line(1, 0, 0, 600, 4, status=2), line(1, -1, 60, 500, 4, status=4)]
    if place is not None:
        lines.insert(place, line(1, 0, 0, 1101, 4, status=0))
    result = simulate(*lines, line(2, 600, 0, 60, 4), options=f"--discipline {discipline}")
    assert (result.summary["grid"]["cores"], result.summary["unused"]) == (4, {})
    assert (result.starts(), result.summary["core_seconds"]) == ({"1": 0, "2": 600}, 4 * 1160)
    assert result.column("finish_time") == {"1": "1160", "2": "660"}
    assert result.column("success") == {"1": "0", "2": "1"}


def test_parts_may_lie_apart_and_be_waited_for(simulate):
    result = simulate(line(1, 0, 0, 100, 4, status=2), line(2, 100, 0, 50, 4),
                      line(1, 150, 0, 100, 4, status=3), line(3, 160, -1, 10, 1, after=1, think=5),
                      line(4, 160, -1, 10, 1, after=3))
    assert result.starts() == {"1": 0, "2": 100, "3": 255, "4": 265}


def test_memory_that_a_pool_ignores_is_counted(simulate):
    result = simulate(line(1, 0, 0, 10, 1, memory=1024), line(2, 0, 0, 10, 1))
    assert result.summary["unused"] == {"memory (no node states its own)": 1}


def test_a_job_follows_its_preceding_job_by_the_think_time(simulate):
    result = simulate("; MaxProcs: 8\n", line(1, 0, -1, 100, 1, status=0),
                      line(2, 0, -1, 10, 1, after=1, think=30), line(3, 0, -1, 10, 1, after=2),
                      line(4, 500, -1, 1, 1, after=1, think=5), line(5, 500, -1, 1, 1, after=5))
    assert result.starts() == {"1": 0, "2": 130, "3": 140, "4": 500, "5": 500}
    assert result.summary["mean_wait"] == 0
    assert result.summary["unused"] == {"preceding job (field 17) that is no earlier job": 1}


def test_the_record_beats_a_preceding_job(simulate):
    assert simulate(line(1, 0, 0, 100, 1), line(2, 0, 3, 10, 1, after=1),
                    options="--discipline recorded").starts() == {"1": 0, "2": 3}


def test_memory_and_groups_bind_on_a_grid(simulate):
    jobs = [line(job, 0, 0, 10, 2, memory=1 << 20, group=7) for job in (1, 2)]
    assert simulate(*jobs).starts() == {"1": 0, "2": 0}
    assert simulate(*jobs, site='<nodes cores="4" memory="3gb"/>').starts() == {"1": 0, "2": 10}
    assert simulate(*jobs, site='<nodes cores="4"/>',
                    rules='<limit per="group" jobs="1"/>').starts() == {"1": 0, "2": 10}


def test_aleas_form(simulate):
    def alea(job, size, nodes):
        return line(job, 0, 0, 10, size, memory=3 << 30, after=1, think=1,
                    more=f"{{7,7}} q_1d {nodes}")
    jobs = alea(1, 4, "2:ppn=2:brno#excl"), alea(2, 1, "1:ppn=1.5")
    assert simulate(*jobs).starts() == {"1": 0, "2": 0}
    result = simulate(*jobs, site='<nodes count="2" cores="4" memory="4gb"/>')
    assert (result.starts(), list(result.summary["queues"])) == ({"1": 0, "2": 10}, ["q_1d"])
    assert result.summary["unused"] == {"property brno (no node has it)": 1}


def test_aleas_properties_and_exclusivity_bind_where_there_are_nodes(simulate):
    jobs = [line(job, 0, 0, 10, 1, more=f"{{7}} q {nodes}") for job, nodes in enumerate(
        ["1:ppn=1:cl_b#excl", "1:ppn=1:cl_b", "a1.example.org:ppn=1", "1:ppn=1:^cl_b"], 1)]
    result = simulate(*jobs, site='<nodes names="a1" cores="4"/>'
                                  '<nodes names="b1" cores="4" properties="cl_b"/>')
    assert result.starts() == {"1": 0, "2": 10, "3": 0, "4": 0}
    assert result.summary["unused"] == {"excluded nodes and other resources (field 21)": 1}
    pooled = simulate(*jobs)
    assert set(pooled.starts().values()) == {0}
    assert pooled.summary["unused"]["exclusivity (a pool has no nodes)"] == 1


@pytest.mark.parametrize("zone, first, kept", [
    ("Europe/Stockholm", "2016-06-10", "1234"), ("Europe/Stockholm", "2016-10-29 23:00", "234"),
    ("Europe/Stockholm", "2016-11-01", "4"), ("Nowhere/Land", "2016-06-10", "234")])
def test_dates_follow_the_named_zone(simulate, zone, first, kept):
    hours = {1: 0, 2: 141 * 24 + 23, 3: 144 * 24, 4: 144 * 24 + 1}
    result = simulate(f"; UnixStartTime: 1465509600\n; TimeZone: 3600\n; TimeZoneString: {zone}\n",
                      *(line(job, hour * 3600, 0, 1, 1) for job, hour in hours.items()),
                      options="--from " + first.replace(" ", "T"))
    assert "".join(result.jobs) == kept
    assert bool(result.summary["warnings"]) == (zone == "Nowhere/Land")


# ---- Real traces ----

@pytest.mark.parametrize("name, jobs, cores", [
    ("HPC2N-2002-head", 3145, 240), ("LLNL-Atlas-2006-2.1-cln", 39190, 9216),
    ("wagap-2013", 17898, 1531)])
def test_real_traces_replay_with_no_option(run, tmp_path, shared, name, jobs, cores):
    result = replay(run, tmp_path / "out", shared(f"more/swf/{name}.swf.gz"))
    assert result.counts["completed"] == result.counts["submitted"] == jobs
    assert (result.summary["grid"]["cores"], result.summary["warnings"]) == (cores, [])


@pytest.mark.parametrize("path", ["data/swf/KTH-SP2-1996", "more/swf/HPC2N-2002-head",
                                  "more/swf/wagap-2013", "more/reference/cea-curie"])
def test_real_traces_keep_their_recorded_starts(run, tmp_path, shared, path):
    result = replay(run, tmp_path / "out", shared(f"{path}.swf.gz"), "--discipline", "recorded")
    assert result.rows
    assert [row for row in result.rows if row["waiting_time"] != row["recorded_wait"]][:3] == []


def test_a_trace_of_alea_on_its_own_machines(run, tmp_path, shared):
    (tmp_path / "g").write_text(
        run("pbsgrid", "import", shared("more/swf/wagap-2013.swf.machines")).stdout)
    result = replay(run, tmp_path / "out", shared("more/swf/wagap-2013.swf.gz"), "--grid", "g")
    # One job asks for 512 GiB, which is more than the file gives its node.
    assert (result.summary["grid"]["cores"], result.counts["completed"]) == (2176, 17897)


@pytest.mark.parametrize("model", "1234" if os.environ.get("CI") else "1")
@pytest.mark.parametrize("discipline", ["fcfs", "easy", "conservative"])
def test_the_curie_reference_schedules(run, tmp_path, shared, discipline, model):
    result = replay(run, tmp_path / "out", shared("more/reference/cea-curie.swf.gz"),
                    "--discipline", discipline, "--model", model)
    with gzip.open(shared(f"more/reference/cea-curie.{discipline}.tsv.gz"), "rt") as file:
        wanted = dict(row.split() for row in file)
    starts = result.column("starting_time")
    assert len(starts) == len(wanted) == 29998
    assert [job for job in wanted if starts[job] != wanted[job]][:5] == []


def test_jobs_of_one_id_are_told_apart(simulate):
    result = simulate(line(1, 0, 0, 10, 1, memory=1), line(2, 0, 0, 10, 1),
                      line(1, 5, 0, 20, 1, memory=1), line(3, 5, 20, 10, 1, after=1, think=0),
                      site='<nodes cores="4" memory="1gb"/>')
    assert result.starts() == {"1": 0, "2": 0, "1#2": 5, "3": 25}
