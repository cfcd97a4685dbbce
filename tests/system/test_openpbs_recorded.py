"""The recorded sessions of OpenPBS, given to a system of that dialect. They sleep for half a
minute, so they run with the recipes.

Each deliberate difference is named by its row in docs/reference/openpbs.md. It is an edit of the
recording, or else the step is left out."""
import calendar
import getpass
import itertools
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import ROOT
from live import wait_until
from openpbs_sessions import Step, folded_values, mask, read_marked, read_prompted

pytest_plugins = ["live"]

AT_ONCE = "Starting and ending"
SEVERAL_IDS = "`qstat` with several ids"
ARRAY_STATUS = "An array's `Exit_status`"
OWNER = "The system's owner"
OWN_VARIABLES = "A job's environment"
TASKS = "`pbsdsh`"
BACKSLASH = "A backslash in `qsub -v`"
TRACEJOB = "`tracejob`"
SITE = "The recorded sites' own set-up"
UNKNOWN_PARENT = "A parent job that is unknown or has finished"
SHRINKING = "`min_walltime` and `max_walltime`"
ESTIMATES = "`qstat -T`"
ROWS = [AT_ONCE, SEVERAL_IDS, ARRAY_STATUS, OWNER, OWN_VARIABLES, TASKS, BACKSLASH, TRACEJOB, SITE,
        UNKNOWN_PARENT, SHRINKING, ESTIMATES]

HEADER = ("Job id            Name             User              Time Use S Queue\n"
          "----------------  ---------------- ----------------  -------- - -----\n")
# Made to both sides: (row, what to find, what to put there).
EVERYWHERE = [
    (AT_ONCE, r"\n\W+session_id\W+PID,?", ""),
    (OWN_VARIABLES, r"\n(PBSGRID_|OMPI_)\w+=.*", ""),
    (TRACEJOB, r"\nTIME  (L|M|A|S    (Obit|check_block|delete job|enqueuing)).*", ""),
    (TRACEJOB, r" on exec_vnode .*", ""),
    (ESTIMATES, r"(  Est\n(?s:.*)\n11\.n1 .*\n)",
     lambda table: re.sub(r"11\.n1 .*\n", "", table[0])),
]
MEMBER_1_GONE = [
    (r"(16\[1\].*) R ", r"\1 X "), (r"(16\[3\].*?) +0 Q ", r"\1              USE R "),
    (r"(16\[\].*)  0  B", r"\1 33  B"), (r"Queued:1 (.*)Expired:0", r"Queued:0 \1Expired:1"),
    (r"(remaining = )3", r"\1-"), (r"(remaining\":\t)3", r'\1"-"'),
]
# Made to the recording: (row, the command, [(what to find, what to put there)]).
ONE_NODE = [
    (SEVERAL_IDS, r"qstat -f 0.pbs -f 2.pbs", None),
    (AT_ONCE, r"qstat .* 5.pbs", [('"E"', '"F"'), ("51", "91")]),
    (AT_ONCE, r"qstat -f '16\[1\]",
     [("state = R", "state = X"), ("(stime = TIME)", r"\1\n    obittime = TIME"), ("= 42", "= 91"),
      ("(run_count = 1)", r"\1\n    Stageout_status = 1\n    Exit_status = 271")]),
    (AT_ONCE, r"qstat (-t|-J -t|-p|.*'16\[\].pbs')$", MEMBER_1_GONE),
    (AT_ONCE, r"ls arr.\[oe\]", [(r"(arr.\w16.)2", r"\g<0>\n\g<1>3")]),
    (SITE, r"cat dsh.out", [(r"\n/var.*", r"\ntask\ntask")]),
]
MORE = [
    (AT_ONCE, r"qstat -xfw '12.n1'", [("= 41", "= 42")]),
    (SEVERAL_IDS, r"qstat 999 15", [(r"\n15", "\n" + HEADER + "15")]),
    (SEVERAL_IDS, r"qstat -f -F json 17",
     [(r"\n\[", '\n--\n\t\t"15.n1":\t{\n\t\t\t"Job_Name":\t"ok.sh",\n[')]),
    (ARRAY_STATUS, r"echo .* == 1", [(r"\[0\]", "[1]")]),
    (ARRAY_STATUS, r"qstat -xfw '23", [("Exit_status = 0", "Exit_status = 1")]),
]
# Steps that are not given to the system at all: (row, who, the command).
NOT_RUN = [
    (AT_ONCE, "ann", r"qstat 0$|qdel 8\[\] 10|qsub .*sandbox=PRIVATE|qstat -xt -J"),
    (OWNER, "ann", r"qsig -s suspend|qalter -l walltime=50"),
    (OWNER, "bob", r""),
    (SITE, "root", r"pbsnodes .* n2"),
]
BY_HAND = [
    (BACKSLASH, r"cat env.out", [(r"B=b\\\\ c", "B=b c")]),
    (OWNER, r"qsub -- /bin/true", [(r"\n(?s:.*)", r"\n22.n1\n[0]")]),
    (TASKS, r"cat dsh.out", [(r"0000000(?=\d )", ""), ("20000001", "4"), ("20000002", "5")]),
    (AT_ONCE, r"qstat -xf (6|9|8\[1\])#late", None),
    (AT_ONCE, r"qstat( -t 8\[\])?#late", None),
    (AT_ONCE, r"qstat -xf 8\[\]", [(r"Queued:2(.*):2", r"Queued:1\1:3")]),
]
# Made to the recorded accounting log: (row, the job, [(what to find, what to put there)]).
RECORDS = [
    (AT_ONCE, r"16\[\d\].pbs", None),
    (UNKNOWN_PARENT, r"33.pbs",
     [("Reject .*", "Job deleted as result of dependency on job 999.pbs")]),
    (SHRINKING, r"34.pbs", [(";Q;.*", r"\g<0>Resource_List.walltime=00:01:40 ")]),
    (SITE, r"40.pbs", [("status=127", "status=0")]),
    (ARRAY_STATUS, r"23\[\].n1", [("status=0", "status=1")]),
]


def amend(command, text, amendments):
    """None if the step is not compared."""
    for _, step, edits in amendments:
        if re.match(step, command):
            if edits is None:
                return None
            for old, new in edits:
                text = re.sub(old, new, text)
    return text


def level(text):
    for _, old, new in EVERYWHERE:
        text = re.sub(old, new, text)
    return text


def unnumbered(text):
    """Where jobs follow each other closely, the recorded ones were numbered beside those that were
    still leaving the node."""
    return re.sub(r"(exec_host\W+|jobs ?= ?)[^\s|\"]+( \d\S+)*",
                  lambda places: re.sub(r"/\d+", "/N", places[0]), text)


class Session:
    """A system with the recorded nodes, and a user's empty home folder."""

    def __init__(self, live, recordings, home, name, variables):
        self.recordings, self.home = recordings, home
        self.user, self.recorded_home = (("pbsuser", "/home/pbsuser") if name == "pbs"
                                         else ("ann", "/home/cluster/user/ann"))
        home.mkdir()
        self.system = live.stopped()
        kept = {key: value for key, value in self.system.env.items()
                if key in ("PATH", "PBSGRID_DIR") or "SAN_" in key}
        me = getpass.getuser()
        self.system.env = {**kept, "HOME": str(home), "USER": me, "LOGNAME": me,
                           "SHELL": "/bin/bash", "PBSGRID_DIALECT": "openpbs", "PBS_SERVER": name,
                           **variables}
        self.system.up("--dialect", "openpbs", "--execute", "--name", name, "--grid",
                       recordings / "grid.xml")

    def shell(self, line, timeout=60, **options):
        return self.system.run("bash", "-c", line, cwd=self.home, timeout=timeout, **options)

    def ours(self, text):
        return level(mask(text, getpass.getuser(), str(self.home)))

    def theirs(self, text):
        return level(mask(text, self.user, self.recorded_home))

    def mismatches(self, recorded, ours, amendments, late="", loosen=str):
        expected = amend(recorded.command + late, loosen(self.theirs(str(recorded))), amendments)
        got = loosen(self.ours(str(ours)))
        if expected is None:
            return []
        theirs, own = folded_values(str(recorded)), folded_values(str(ours))
        return ([(expected, got)] * (expected != got) +
                [(theirs[value], own[value]) for value in theirs.keys() & own.keys()
                 if theirs[value] != own[value]])


def assert_none(mismatches):
    for expected, got in mismatches:
        print(f"---- recorded\n{expected}\n---- ours\n{got}")
    assert not mismatches


def still_ahead(text):
    """The recorded reservations begin on a Thursday, the first day of 2037."""
    year = next(year for year in itertools.count(max(2037, time.gmtime().tm_year + 2))
                if calendar.weekday(year, 1, 1) == calendar.THURSDAY)
    return re.sub(r"(?<= )2037(?=0101|\b)", str(year), text)


def replay_script(session, name, amendments):
    output = session.shell(still_ahead((session.recordings / f"{name}.sh").read_text()),
                           timeout=400).stdout
    recorded = read_marked(still_ahead((session.recordings / f"{name}.txt").read_text()))
    ours = read_marked(output)
    assert len(recorded) == len(ours) >= 90
    return [found for pair in zip(recorded, ours)
            for found in session.mismatches(*pair, amendments)]


def accounting(session, name):
    """Job by job, for jobs that end together do so in any order."""
    def by_job(text):
        records = {}
        for line in unnumbered(text).splitlines():
            records.setdefault(line.split(";")[2], []).append(line)
        return records

    theirs = by_job(session.theirs((session.recordings / name).read_text()))
    ours = by_job(session.ours("\n".join(";".join(fields) for fields in session.system.log())))
    assert len(theirs) > 20
    pairs = [(amend(job, "\n".join(theirs.get(job, [])), RECORDS), "\n".join(ours.get(job, [])))
             for job in sorted(theirs.keys() | ours.keys())]
    return [(expected, got) for expected, got in pairs if expected not in (None, got)]


def one_node(session):
    def printed(statement, name):
        return (session.shell(f"qmgr -c '{statement}'").stdout,
                (session.recordings / name).read_text())

    server, new_server = printed("print server", "qmgr-print-server-new.txt")
    assert server.replace("set server job_history_enable = True\n", "") == new_server
    node, recorded_node = printed("print node pbs", "qmgr-print-node.txt")
    assert node == recorded_node
    session.shell("qmgr -c 'set server scheduler_iteration = 5'")
    return replay_script(session, "session", ONE_NODE) + accounting(session, "accounting.txt")


def more(session):
    return replay_script(session, "5-more", MORE) + accounting(session, "5-accounting.txt")


# ---- The files that were typed ----

SUMMARY = "job_state|Hold_Types|substate|comment|run_count|Exit_status|array_state_count"
# What the recordings leave out, before the step that begins so.
INTERLUDES = {
    "qstat --version": "qmgr -c 'set server job_history_enable = false, flatuid = true'",
    # Job 5 was still leaving n1 when the array began.
    "qsub -J 1-6%2": "qmgr -c 'set node n1 resources_available.ncpus = 3'",
    "qsub -W depend=afterok:6": "qmgr -c 'set node n1 resources_available.ncpus = 4'",
    "qsub -W block=true -j oe -o dsh.out -l select=2:ncpus=2:mpiprocs=2 -l place=scatter -- pbsdsh":
        "qmgr -c 'set server next_job_number = 26'",
    "qsub -W depend=afterok:2 ": "qmgr -c 'set server next_job_number = 30'",
    "qdel 41.n1": """qdel $(qselect); pbsgrid wait --timeout 60
        qmgr -c 'set server next_job_number = 41'
        qsub -- /bin/sleep 300
        qsub -W depend=afterok:41 -- /bin/true; qsub -W depend=afternotok:41 -- /bin/true""",
    "qstat -xf 43": "pbsgrid wait --timeout 60 43",
    "qdel 44[]": "qsub -J 1-3%1 -- /bin/sleep 300",
}


def settle(session):
    """Until each job that runs has its process, and each that was deleted is gone."""
    def is_settled():
        done = session.shell("qstat -f -t -F json", status=None)
        jobs = json.loads(done.stdout).get("Jobs", {}).values()
        return all("session_id" in job and "terminated" not in job["comment"]
                   for job in jobs if job["job_state"] in "RE")
    wait_until(is_settled)


def take_step(session, step):
    command = re.sub(r"\bann\b", getpass.getuser(), step.command)
    line = command.replace("/opt/pbs/bin/pbsdsh", "$(command -v pbsdsh)")
    if line == "cat dsh.out":
        line = "sort dsh.out"
    if step.who == "summary":
        line = f"{line} -w | grep -E '^    ({SUMMARY}) '"
    done = session.shell(f"set -f; {line}", status=None)
    return Step(command, step.who, done.stdout.splitlines(), done.stderr.splitlines(),
                None if step.who == "summary" else done.returncode)


def by_hand(session):
    def read(name):
        return read_prompted((session.recordings / name).read_text())

    for script in "s.pbs", "e.pbs":
        (session.home / script).write_text((session.recordings / script).read_text())
    last = read("3-reservations.txt")
    steps = (read("1-status.txt") + read("2-control.txt") + read("4-ending.txt") +
             last[[step.command[:4] for step in last].index("qmgr"):])
    interludes, mismatches, late = dict(INTERLUDES), [], ""
    for step in steps:
        for start in [start for start in interludes if step.command.startswith(start)]:
            session.shell(interludes.pop(start), status=None)
            settle(session)
        if any(who == step.who and re.match(command, step.command) for _, who, command in NOT_RUN):
            continue
        ours = take_step(session, step)
        mismatches += session.mismatches(step, ours, BY_HAND, late, unnumbered)
        # From here on, the recorded server still had jobs that had been deleted.
        late = "#late" if step.command == "qdel 8[1]" else late
        if re.match(r"q(?!stat|select|term)", step.command) and ours.status == 0:
            settle(session)
    assert not interludes
    return mismatches


def test_the_recorded_sessions(live, shared, tmp_path):
    """Side by side, for they mostly sleep."""
    plans = [
        (one_node, "one-node", "pbs", {"LANG": "C.UTF-8", "MAIL": "/var/mail/pbsuser"}),
        (more, "two-nodes", "n1", {"LANG": "C"}),
        (by_hand, "two-nodes", "n1", {"LANG": "C"}),
    ]
    with ThreadPoolExecutor() as pool:
        results = [pool.submit(replay, Session(live, shared(f"openpbs/{folder}"),
                                               tmp_path / replay.__name__, name, variables))
                   for replay, folder, name, variables in plans]
        assert_none([found for result in results for found in result.result()])


@pytest.mark.parametrize("row", ROWS)
def test_each_difference_is_in_the_manual(row):
    assert f"\n| {row} | " in (ROOT / "docs/reference/openpbs.md").read_text()
