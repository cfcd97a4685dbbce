"""maui.cfg: how it is read, and that its schedules are those of real Maui."""
import csv
import json
import re
from xml.etree import ElementTree

import pytest
from conftest import ROOT
from live import epoch
from replaying import replay, replay_table, swf_line

pytest_plugins = ["live"]

MONDAY = 1704067200  # the first midnight of every recorded case
CASES = """backfill-bestfit backfill-depth100 backfill-depth3 backfill-firstfit
backfill-lastavailable backfill-none cores-defaults cores-exactnode cores-minresource
cores-singlejob fairshare-groups fairshare-mix fairshare-small limits-group limits-mix
limits-small limits-user priority-mix priority-small reservation-small site-classes site-large
site-shares standing-daily standing-maxtime standing-weekly xfactor-small""".split()

ONE_CORE = '<site name="s"><nodes name="n1"/></site>'
THREE = "id,submit,runtime,user\na,0,100,ann\nb,1,100,ann\nc,2,100,bob\n"
BOB_FIRST = "RMPOLLINTERVAL 30\nUSERWEIGHT 1\nUSERCFG[bob] PRIORITY=100\n"


def table(path, **options):
    return list(csv.DictReader(path.read_text().splitlines(), **options))


def recorded(case):
    return {row["id"]: (int(row["start"]), set(re.findall(r"[a-z][\w-]*", row["hosts"])))
            for row in table(case / "starts.tsv", delimiter="\t")}


def simulated(result, case):
    hosts = [name for nodes in ElementTree.parse(case / "grid.xml").iter("nodes")
             for name in nodes.get("names").split() for _ in range(int(nodes.get("cores", 1)))]

    def hosts_of(ranges):
        ends = ([int(end) for end in part.split("-")] for part in ranges.split())
        return {hosts[core] for pair in ends for core in range(pair[0], pair[-1] + 1)}

    return {job: (float(row["starting_time"]) - MONDAY, hosts_of(row["allocated_resources"]))
            for job, row in result.jobs.items()}


@pytest.mark.parametrize("name", CASES)
def test_a_replay_has_mauis_starts_and_hosts(run, shared, tmp_path, name):
    case = shared(f"maui/cases/{name}")
    result = replay(run, tmp_path / "out", case / "jobs.csv", "--grid", case / "grid.xml",
                    "--maui", case / "maui.cfg")
    assert simulated(result, case) == recorded(case)
    run("pbsgrid", "replay", case / "jobs.csv", "--grid", "out/grid.xml", "--out", "again")
    assert table(tmp_path / "again/jobs.csv") == result.rows


@pytest.mark.parametrize("name", ["xfactor-small", "backfill-depth3", "cores-exactnode"])
def test_a_live_system_has_them_too_across_a_crash(live, shared, name):
    case = shared(f"maui/cases/{name}")
    system = live("--grid", case / "grid.xml", "--maui", case / "maui.cfg", "--lenient")
    system.qmgr("set server keep_completed = 10000000")
    clock = system.status()["clock"]["time"]
    midnight = (int(clock) // 86400 + 1) * 86400
    system.advance(f"{midnight - clock:.6f}")
    rows, ids, now = table(case / "jobs.csv"), {}, 0
    for row in rows:
        hours, minutes, seconds = map(int, row["submit"].split()[1].split(":"))
        submit = hours * 3600 + minutes * 60 + seconds
        if submit > now:
            system.advance(submit - now)
        now = submit
        asked = ",".join(f"{key}={row[key]}" for key in ("nodes", "walltime", "runtime"))
        ids[system.qsub("-l", asked)] = row["id"]
        if len(ids) == len(rows) // 2:
            system.kill()
            system.up("--clock", "manual")
    system.drain()
    assert {ids[job]: (epoch(shown["start_time"]) - midnight,
                       set(re.findall(r"([\w-]+)/", shown["exec_host"])))
            for job, shown in system.jobs().items()} == recorded(case)


@pytest.mark.parametrize("name, named", [
    ("arctur", "NODESETPOLICY"), ("csg-2012", None), ("egi-cream", "DEFERTIME"),
    ("it4i-salomon", "NODEACCESSPOLICY SINGLETASK"), ("puppet-default", None),
    ("unsw-gauss", "MAXPROC[USER:user003]")])
def test_a_real_sites_file_loads(run, shared, tmp_path, name, named):
    result = replay_table(run, tmp_path, ONE_CORE, THREE,
                          "--maui", shared(f"more/maui-configs/{name}.cfg"))
    assert result.counts["completed"] == 3
    assert named in result.printed if named else "not modelled" not in result.printed


def test_the_csg_log_replays_under_its_own_file(run, shared, tmp_path):
    log = shared("more/accounting/torque-csg-2012")
    result = replay(run, tmp_path / "out", log, "--maui", shared("more/maui-configs/csg-2012.cfg"))
    plain = json.loads(run("pbsgrid", "replay", log, "--json").stdout)
    assert result.counts["completed"] == plain["jobs"]["completed"] > 0
    since = result.summary["window"]["start"]
    assert {start % 30 for start in result.starts().values() if start > since} == {0}


@pytest.fixture
def under(run, tmp_path):
    def replay_under(text, *words, grid=ONE_CORE, jobs=THREE):
        (tmp_path / "maui.cfg").write_bytes(text.encode())
        return replay_table(run, tmp_path, grid, jobs, "--maui", "maui.cfg", *words)
    return replay_under


@pytest.mark.parametrize("text", [
    BOB_FIRST,
    "\ufeff" + BOB_FIRST.replace("\n", " # why\r\n\r\n"),
    "rmpollinterval\t0:30\n  UserWeight[0] 1\nusercfg[bob]\tpriority = 100",
    "RMPOLLINTERVAL=00:00:30\nUSERWEIGHT 7\nUSERWEIGHT 1\nUSERCFG[bob] MAXJOB=2, 3 \\\n PRIORITY=9",
])
def test_a_file_as_people_type_it(under, text):
    assert under(text).starts() == {"a": 0, "c": 120, "b": 240}


def test_another_discipline_takes_the_files_priorities(under):
    assert under(BOB_FIRST, "--discipline", "fcfs").starts() == {"a": 0, "c": 100, "b": 200}


def test_the_grid_keeps_what_the_file_does_not_state(under):
    grid = ONE_CORE + '<hours from="00:10" to="23:00"/><credential user="ann" priority="900"/>'
    assert under(BOB_FIRST, grid=grid).starts() == {"a": 600, "b": 720, "c": 840}
    grid = ONE_CORE + '<reservation name="r" hosts="n1" from="00:00" to="00:10"/>'
    assert under(BOB_FIRST, grid=grid).starts() == {"c": 600, "a": 720, "b": 840}


def test_what_the_file_replaces_is_named(under):
    result = under(BOB_FIRST, grid=ONE_CORE + '<priority cores="1"/>'
                   '<credential user="bob" jobs="1"/><credential user="ann" jobs="1"/>')
    assert result.summary["inferred"]["policy"] == (
        """maui.cfg: it replaces the grid's <priority>, <credential user="bob">""")


def test_a_file_replaces_all_of_an_earlier_one(run, under, tmp_path):
    under(BOB_FIRST + "SRCFG[r] HOSTLIST=n1 STARTTIME=0 ENDTIME=10:00")
    (tmp_path / "other.cfg").write_text("RMPOLLINTERVAL 30\nUSERWEIGHT 1")
    result = replay(run, tmp_path / "b", "jobs.csv", "--grid=out/grid.xml", "--maui=other.cfg")
    assert result.starts() == {"a": 0, "b": 120, "c": 240}


def test_a_mistyped_name_and_an_idle_order_are_pointed_out(under):
    assert under("USERCFG[anne] MAXJOB=1", "--order", "sjf").summary["warnings"] == [
        "the site policy has rules for names that no job has, so they do nothing: "
        'user "anne" (did you mean "ann"?)',
        "--order is ignored, because the site policy's priorities order the queue"]


def test_what_is_left_out_is_named_once(under):
    result = under("SERVERHOST x\nDEFERTIME 0\nDEFERTIME 1\nFSPOLICY PSDEDICATED\nQOSWEIGHT 0\n"
                   "USERCFG[ann] MAXMEM=1\nFSWEIGT 2\nSRCFG[r] HOSTLIST=other\n")
    note = ("maui.cfg: not modelled: DEFERTIME (line 2); FSPOLICY PSDEDICATED, which Maui ignores "
            'too (line 4); USERCFG MAXMEM (line 6); FSWEIGT (did you mean "FSWEIGHT"?) (line 7); '
            "SRCFG[r], whose HOSTLIST matches no node")
    assert result.summary["inferred"]["policy"] == note and note in result.printed


@pytest.mark.parametrize("line, cause", [
    ("FSDECAY 0,8", 'FSDECAY: "0,8" is not a number'),
    ("RMPOLLINTERVAL 0", "less than a second"),
    ("QUEUETIMEWEIGHT", "is not a number"),
    ("BACKFILLPOLICY FIRSTFT", 'did you mean "FIRSTFIT"'),
    ("RESERVATIONDEPTH -1", "RESERVATIONDEPTH"),
    ("USERCFG[ann] MAXJOB=5,2", "soft limit is above"),
    ("USERCFG[ann] MAXJOB", "not KEY=value"),
    ("USERCFG MAXJOB=1", "needs a name"),
    ("SRCFG[r] HOSTLIST=n[1", "not a regular expression"),
    ("SRCFG[r] DAYS=MON,FUN", "DAYS"),
    ("<grid/>", "not a parameter"),
])
def test_a_bad_value_is_refused_with_its_line(run, tmp_path, line, cause):
    (tmp_path / "maui.cfg").write_text(f"# first\n\n{line}\n")
    (tmp_path / "jobs.csv").write_text(THREE)
    message = run("pbsgrid", "replay", "jobs.csv", "--maui", "maui.cfg", status=1).stderr
    assert message.startswith("pbsgrid: maui.cfg:3: ") and cause in message


def test_import_gives_the_same_policy(run, under, tmp_path):
    given = under(BOB_FIRST + "SRCFG[r] HOSTLIST=n1 USERLIST=bob STARTTIME=4:00 ENDTIME=10:00\n")
    (tmp_path / "nodes").write_text("n1 np=1\n")
    (tmp_path / "imported.xml").write_text(run("pbsgrid", "import", "nodes", "maui.cfg").stdout)
    imported = replay(run, tmp_path / "again", "jobs.csv", "--grid", "imported.xml")
    assert imported.starts() == given.starts() == {"a": 0, "c": 120, "b": 600}


def test_compare_runs_a_changed_file_again(run, under, tmp_path):
    under(BOB_FIRST)

    def waits(other):
        (tmp_path / "other.cfg").write_text(other)
        run("pbsgrid", "compare", "jobs.csv", "--grid", "grid.xml", "--maui", "maui.cfg,other.cfg",
            "--out", "both")
        rows = table(tmp_path / "both/compare.csv")
        return {row["maui"]: float(row["mean_wait"]) for row in rows}

    assert waits("RMPOLLINTERVAL 50") == {"maui.cfg": 119, "other.cfg": 99}
    assert waits("RMPOLLINTERVAL 150") == {"maui.cfg": 119, "other.cfg": 149}


def test_place_obeys_the_file(run, tmp_path):
    (tmp_path / "grid.xml").write_text('<grid><site name="s"><nodes names="n1 n2"/></site></grid>')
    (tmp_path / "maui.cfg").write_text(
        "SRCFG[r] HOSTLIST=n1 PERIOD=INFINITY CLASSLIST=x\nNODEALLOCATIONPOLICY FIRSTAVAILABLE\n"
        "DEFERTIME 0\n")
    done = run("pbsgrid", "place", "-", "--grid", "grid.xml", "--maui", "maui.cfg", "--model", 1,
               input="true\n")
    assert "n2" in done.stdout and "n1" not in done.stdout and "DEFERTIME" in done.stderr


def test_forecast_and_explain_under_a_file(live, tmp_path):
    (tmp_path / "grid.xml").write_text(f"<grid>{ONE_CORE}</grid>")
    (tmp_path / "long.cfg").write_text("WALLTIMEWEIGHT 2\nRMPOLLINTERVAL 1\n")
    (tmp_path / "short.cfg").write_text("WALLTIMEWEIGHT -2\nENABLENEGJOBPRIORITY TRUE\n")
    system = live("--grid", "grid.xml", "--maui", "long.cfg")
    for walltime in 1000, 100, 500:
        system.qsub("-l", f"walltime={walltime}")
        system.advance(2)

    def order(*words):
        jobs = json.loads(system.run("pbsgrid", "forecast", "--json", *words).stdout)["jobs"]
        return [job["id"][0] for job in sorted(jobs, key=lambda job: job["start"])]

    assert order("--maui", "short.cfg") == ["0", "1", "2"]
    assert order() == ["0", "2", "1"]
    shown = " ".join(system.run("pbsgrid", "explain", 2).stdout.split())
    assert re.search(r"Priority 1000: service 0\.\d, credential 0.0, fair share 0.0, "
                     r"resource 1000.0 nodes are reserved", shown), shown
    system.up("--maui", "long.cfg", "--clock", "manual")
    assert "another policy" in system.up("--maui", "short.cfg", status=1).stderr


def test_a_file_alone_leaves_a_live_system_lenient(live):
    system = live("--maui", ROOT / "etc/tutorial/today.cfg")
    system.qsub("-q", "elsewhere")
    system.advance(30)
    assert system.states() == "R" and system.status()["options"]["discipline"] == "maui"


GAP = "r,0,600,2,ann\nw,0,100,4,ann\nv,0,100,4,ann\nx,0,500,1,ann\ny,0,100,2,ann\n"
LINE = "a,0,100,4,ann\nb,1,100,4,ann\nc,2,100,4,bob\n"
LOW = "USERWEIGHT 1\nUSERCFG[ann] PRIORITY=-100\n"
MORNING = "SRCFG[m] HOSTLIST=n STARTTIME=0:10:00 ENDTIME=1:00:00 "


# Worked out from Maui's rules, and not recorded.
@pytest.mark.parametrize("text, jobs, starts", [
    ("BACKFILLPOLICY ON", GAP, [0, 600, 720, 0, 840]),
    ("BACKFILLPOLICY BESTFIT", GAP, [0, 600, 720, 840, 0]),
    ("BACKFILLPOLICY BESTFIT\nBACKFILLMETRIC PROCSECONDS", GAP, [0, 600, 720, 0, 840]),
    ("BACKFILLPOLICY BESTFIT\nBACKFILLDEPTH 1", GAP, [0, 600, 720, 0, 840]),
    ("RESERVATIONPOLICY NEVER", GAP, [0, 660, 780, 0, 540]),
    (LOW, LINE, [0, 120, 240]),
    (LOW + "ENABLENEGJOBPRIORITY TRUE", LINE, [0, 240, 120]),
    ("USERCFG[DEFAULT] MAXPS=1500", "a,0,1000,1,ann\nb,0,1000,1,ann\n", [0, 540]),
    ("USERCFG[ann] MAXNODE=3", "r,0,600,2,ann\nw,0,100,2,ann\nx,0,500,1,ann\n", [0, 600, 0]),
    (MORNING + "MAXTIME=0:05:00", "a,0,900,1,ann\nb,0,901,1,ann\n", [0, 3300]),
    (MORNING + "DAYS=FRI", "a,0,900,1,ann\nb,86400,900,1,ann\n", [0, 90000])])
def test_small_cases_of_each_rule(run, tmp_path, text, jobs, starts):
    (tmp_path / "maui.cfg").write_text(text + "\n")
    result = replay_table(run, tmp_path, '<site name="s"><nodes names="n1 n2 n3 n4"/></site>',
                          "id,submit,runtime,cores,user\n" + jobs, "--maui", "maui.cfg")
    assert [result.starts()[row[0]] for row in jobs.split()] == starts


def compare_files(run, tmp_path, workload, **files):
    (tmp_path / "g.xml").write_text('<grid><site name="s"><nodes names="n1 n2"/></site></grid>')
    (tmp_path / "w").write_text(workload)
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    done = run("pbsgrid", "compare", "w", "--grid", "g.xml", "--maui", ",".join(files))
    return " ".join(done.stdout.split())


def test_compare_says_who_pays_and_what_it_did_not_test(run, tmp_path):
    printed = compare_files(
        run, tmp_path, "id,submit,runtime,user\na,0,600,ann\nb,0,600,ann\nd,0,600,ann\nc,0,60,bob",
        today="", cap="USERCFG[ann] MAXPROC=1", typo="USERCFG[anne] MAXPROC=1", idle="DEFERTIME 1")
    assert ("From maui today to maui cap, the mean wait of user ann goes from 3m 20s to 10m 00s, "
            "and that of the other users' jobs from 10m 00s to 0s.") in printed
    assert "today and idle differ in nothing that is modelled" in printed
    assert 'do nothing: user "anne" (did you mean "ann"?)' in printed


def test_a_what_if_that_resembles_the_record_does_not_vouch_for_today(run, tmp_path):
    trace = swf_line(1, 0, 600, 1, wait=0) + swf_line(2, 0, 600, 1, wait=600)
    printed = compare_files(run, tmp_path, trace, today="", cap="USERCFG[DEFAULT] MAXJOB=1")
    assert "with maui today, which stands for today, the replay is no better" in printed
