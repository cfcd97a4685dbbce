"""Accounts and QOS as credentials, from a maui.cfg (docs/reference/site-policy.md)."""
import pytest
from replaying import NOON, asking, record, replay, replay_log, replay_table, run_record

pytest_plugins = ["live"]

HEADER = "id,submit,runtime,user,group,queue,account,qos\n"
# b and c wait for a.
JOBS = HEADER + "a,0,100,ann,g,q,sea,\nb,1,100,bob,g,q,sea,\nc,2,100,cy,h,r,sky,\n"
HIGH = "QOSWEIGHT 1\nQOSCFG[high] PRIORITY=100\nQOSCFG[low] PRIORITY=-1\n"
SHARES = "FSPOLICY DEDICATEDPS\n"


def starts(run, tmp_path, text, jobs=JOBS, nodes="n1"):
    (tmp_path / "maui.cfg").write_text("RMPOLLINTERVAL 10\n" + text)
    result = replay_table(run, tmp_path, f'<site name="s"><nodes names="{nodes}"/></site>', jobs,
                          "--maui", "maui.cfg")
    assert "not modelled" not in result.printed and "no job has" not in result.printed
    again = replay(run, tmp_path / "again", "jobs.csv", "--grid", "out/grid.xml")
    assert again.rows == result.rows
    return result.starts()


@pytest.mark.parametrize("text, second", [
    ("ACCOUNTWEIGHT 1\nACCOUNTCFG[sky] PRIORITY=100", "c"),
    ("ACCOUNTCFG[sky] PRIORITY=100", "b"),
    (SHARES + "FSACCOUNTWEIGHT 1\nACCOUNTCFG[DEFAULT] FSTARGET=50", "c"),
    (SHARES + "FSQOSWEIGHT 1\nQOSCFG[DEFAULT] FSTARGET=50\nUSERCFG[cy] QDEF=own", "c"),
    (HIGH + "CLASSCFG[r] QDEF=high\nUSERCFG[ann] QDEF=low", "c"),
    (HIGH + "CLASSCFG[r] QDEF=high\nACCOUNTCFG[sky] QDEF=low", "b"),
    (HIGH + "GROUPCFG[h] QDEF=high\nACCOUNTCFG[sky] QDEF=low", "c"),
    (HIGH + "GROUPCFG[h] QDEF=high\nUSERCFG[DEFAULT] QDEF=low", "b"),
    ("QOSWEIGHT 1\nQOSCFG[DEFAULT] PRIORITY=100\nUSERCFG[bob] QDEF=plain", "c"),
])
def test_who_goes_first(run, tmp_path, text, second):
    assert starts(run, tmp_path, text)[second] == 100


@pytest.mark.parametrize("text, expected", [
    ("ACCOUNTCFG[sea] MAXPROC=1", [0, 100, 0, 0]),
    ("ACCOUNTCFG[DEFAULT] MAXJOB=1\nUSERCFG[dee] ADEF=sky", [0, 100, 0, 100]),
    ("QOSCFG[debug] MAXJOB=1", [0, 0, 100, 0]),
    ("QOSCFG[debug] MAXJOB=1\nCLASSCFG[r] QDEF=debug", [0, 0, 100, 200]),
    ("SRCFG[r] PERIOD=INFINITY HOSTLIST=n[234] ACCOUNTLIST=sky", [0, 100, 0, 200]),
    ("SRCFG[r] PERIOD=INFINITY HOSTLIST=n[234] QOSLIST=debug", [0, 0, 0, 100]),
])
def test_limits_and_reservations(run, tmp_path, text, expected):
    jobs = HEADER + ("a,0,100,ann,g,q,sea,debug\nb,0,100,bob,g,q,sea,\n"
                     "c,0,100,cy,g,q,sky,debug\nd,0,100,dee,g,r,,unknown\n")
    assert starts(run, tmp_path, text, jobs, "n[1-4]") == dict(zip("abcd", expected))


def test_a_qos_preempts(run, tmp_path):
    text = "QOSWEIGHT 1\nQOSCFG[high] PRIORITY=100 QFLAGS=PREEMPTOR\nQOSCFG[low] QFLAGS=PREEMPTEE"
    jobs = HEADER + "a,0,100,ann,g,q,,low\nb,20,30,ann,g,q,,high\n"
    assert starts(run, tmp_path, text, jobs) == {"b": 20, "a": 50}


@pytest.mark.parametrize("rule", ['account="sea"', 'qos="slow"'])
def test_a_log_gives_both_and_the_audit_checks_them(run, tmp_path, rule):
    records = [run_record(f"{n}.s", 0, 100, f"n{n}/0", extra="account=sea " + asking("qos=slow"))
               for n in (1, 2)]
    records.insert(0, record(-60, "Q", "9.s"))
    result = replay_log(run, tmp_path, records, nodes='<nodes names="n1 n2"/>',
                        rest=f'<credential {rule} jobs="1"/>')
    assert result.starts(NOON) == {"1.s": 0, "2.s": 100}
    replay_log(run, tmp_path, records, nodes='<nodes names="n1 n2"/>',
               rest=f'<credential {rule} jobs="2"/>')
    grid = tmp_path / "out/grid.xml"
    grid.write_text(grid.read_text().replace('jobs="2"', 'jobs="1"'))
    done = run("pbsgrid", "audit", "out", status=1)
    assert "2 jobs under a hard limit of 1" in done.stdout + done.stderr


def test_a_live_system_keeps_them_across_a_crash(run, live, tmp_path):
    (tmp_path / "g.xml").write_text(
        '<grid><site name="s"><nodes cores="8"/></site>'
        '<credential account="sea" jobs="1"/><credential qos="slow" jobs="1"/></grid>')
    system = live("--grid", tmp_path / "g.xml")
    ids = [system.qsub(*words) for words in [("-A", "sea")] * 2 + [("-l", "qos=slow")] * 2]
    system.advance(1)
    system.kill()
    system.up("--clock", "manual")
    jobs = system.jobs()
    assert [jobs[job]["job_state"] for job in ids] == ["R", "Q", "R", "Q"]
    assert "for account sea" in jobs[ids[1]]["comment"]
    assert "for QOS slow" in jobs[ids[3]]["comment"] and "ignored" not in jobs[ids[3]]["comment"]
    system.run("qalter", "-A", "sky", ids[1])
    system.advance(1)
    assert system.jobs()[ids[1]]["job_state"] == "R"
