"""What pbsgrid must give for each recorded step: Torque's result, but for
docs/reference/differences.md.
"""
import re
from dataclasses import dataclass

# ---- What varies between runs of Torque itself: times, process ids and usage figures ----

CLOCK = r"\d\d:\d\d:\d\d"


def in_order(pattern):
    return lambda found: "".join(sorted(re.findall(pattern, found[0])))


MASKS = [
    (rf"\w{{3}} \w{{3}} [ \d]\d {CLOCK} (?!2435)\d{{4}}|\b[1-3]\d{{9}}\b", "TIME"),
    (rf"^\d\d/\d\d/\d{{4}} {CLOCK}(\.\d+)? +", "TIME "),
    (r"_logs/\d{8}", "_logs/DAY"),
    (r"((?:Remaining|total_runtime|session_id)(?: = |>)|\bsession=|JOBCOOKIE=)[\w.]+", r"\1N"),
    (r"(resources_used\.\w+ ?= ?)[\w:]+", r"\1N"),
    (r"(    resources_used\..*\n)+", in_order(r".*\n")),
    (r"( resources_used\.\S+)+", in_order(r" \S+")),
    (r"(?<=<resources_used>).*?(?=</resources_used>)", in_order(r"</\w+>")),
    (r"killed: walltime \d+", "killed: walltime N"),
    # The columns Time Use, Elap Time and SessID.
    (rf"^(\d.{{59}})({CLOCK}(?= [RSC] )|       0(?= R ))", r"\1    USED"),
    (rf"(?<= R  ){CLOCK}", "    USED"),
    (r"^(\d.{61})[ \d]{5}\d(?= .{41})", r"\1   PID"),
    # A node's status, in pbsnodes and in qmgr.
    (r"status = opsys=.*(\n {17}.*)*(\nset node \w+ status \+= .*)*", "status = FIGURES"),
    (r"<status>.*?</status>", "<status>FIGURES</status>"),
    # How the test's users find the system, which qsub -V passes on.
    (r"PBS_DEFAULT=head01:15001,", ""),
    # An epilogue's arguments.
    (r"^(epi.sh [57]=).*", r"\1N"),
]


def edit(text, edits):
    for pattern, replacement in edits:
        text = re.sub(pattern, replacement, text, flags=re.M)
    return text


# ---- Deliberate differences ----

@dataclass
class Difference:
    """Turns Torque's result into ours. Where ours is only known in part, both are trimmed."""
    row: str  # the first cell of its row in docs/reference/differences.md
    steps: str  # as "cli 1 2, probes 3"; each must differ so. Empty: any step that does.
    torque: list
    ours: list = ()

    def names(self, scenario, number):
        return any(name == scenario and str(number) in numbers
                   for name, *numbers in map(str.split, filter(None, self.steps.split(","))))


def instead(output="", error="", status=0):
    text = (output and f"{output}\n") + (error and f"[stderr] {error}\n") + f"[exit {status}]\n"
    return [(r"(?s)\A.+", lambda _: text)]


def without(name, value=""):
    """An attribute, in qstat's text and XML and in qmgr's list."""
    return [(rf"^    {name} = {value}.*\n(\t.*\n)*|^\t{name} = .*\n|<{name}>{value}.*?</{name}>",
             "")]


def slot_by_slot(found):
    return "+".join(f"{found[1]}/{slot}" for slot in range(int(found[2]), int(found[3]) + 1))


def sorted_lines(found):
    return "".join(sorted(found[0].splitlines(keepends=True)))


def refused_at(port):
    return [(r"(?s)\A.*?(\[stderr\] q\w+: cannot connect.*?refused).*(?=\[exit)",
             rf"\1: at 127.0.0.1:{port}\n")]


def job_block(number, name, state):
    return rf"(Job Id: {number}.head01\n    Job_Name = {name}\n)(    .*\n)+", rf"\1{state}"


OUR_COMMENT = ("(Simulated: the script is not run|"
               "Not simulated: scripts run on this machine)")
ANY_SLOT = [(r"node0[123]/\d+", "HOST/SLOT"), (r"^node0[123]$", "HOST")]
SORTED_LOG = [(r"(^TIME .*\n)+", sorted_lines)]
SUCCEEDED = "    job_state = C\n    Hold_Types = n\n    substate = 59\n    exit_status = 0\n"
ABORTED = ("    job_state = C\n    depend = afterok:73.head01\n    Hold_Types = s\n"
           "    substate = 55\n    exit_status = 271\n")
USAGE = [(r"\[-P proxy_user \[-J <jobid\]\]", "[-P project] [-J range]")]
COMPLAINTS = "`qsub`'s own complaints about a script, an operand or `-l`"
ENDED_PARENT = "A dependency on a job that has ended"
SILENT = "`qhold`, `qrls`, `qalter`, `qmove` on an unknown id"
SAVED_SCRIPT = "`qsub`: a script with CRLF, or UTF-8 near its start"

SIMULATED = [
    Difference("A job's script, without `--execute`", "",
               [*without("session_id"), ("   PID", "   -- ")]),
]

DIFFERENCES = [
    Difference("`comment`", "",
               [*without("comment"), (r"^   Job (started on|deleted as) .*", "    -- ")],
               [*without("comment", OUR_COMMENT), (rf"^   {OUR_COMMENT}.*", "    -- ")]),
    Difference("`exec_host`", "", [(r"(node0\d)/(\d+)-(\d+)", slot_by_slot)]),
    Difference("Which slots a job gets", "",
               [(r"(node02/0\+node02/1)\+(node01/0\+node01/1)", r"\2+\1")]),
    Difference("Which slots a job gets", "cli 189 190 191 192 194 197 205, probes 142",
               ANY_SLOT, ANY_SLOT),
    Difference("`qsub -J`, `-P`, and the usage text", "", USAGE),
    Difference("`net_counter`", "cli 56 84, probes 6", without("net_counter")),
    Difference("`--version`", "probes 219", [(r"Commit: \w+", "Commit: pbsgrid")],
               [(r"(?<=Commit: pbsgrid)-[\d.]+", "")]),
    Difference("A new node", "cli 20", [("down,offline,MOM-list-not-sent", "free"), (
        "(ntype = cluster\n)", r"\1     status = FIGURES\n")]),
    Difference("A new node", "cli 21", instead()),
    Difference("A new node", "probes 253", [("state = down", "state = free")]),
    Difference("The order of queues", "cli 51 52 195",
               [(r"(^short .*\nroute .*\n)(batch .*\n)", r"\2\1")]),
    Difference("The order of queues", "cli 53",
               [(r"(?s)(Queue: short.*)(Queue: batch.*?\n\n)", r"\2\1")]),
    Difference("The order of queues", "cli 82", [(
        r"(?s)(# Create and define queue short.*)(# Create and define queue batch.*?True\n#\n)",
        r"\2\1")]),
    Difference("Further attributes", "cli 60", [("(?=    Join_Path)", "    Hold_Types = n\n")]),
    Difference("A requeued job", "cli 109", without("exit_status")),
    Difference("`qstat 'N[]'`", "cli 59", [(r"^\d+\.head01 .*\n", "")]),
    Difference("`qselect -l`", "cli 90", instead("1.head01\n9.head01")),
    Difference("`qselect -l`", "probes 223", instead("100.head01")),
    *(Difference(SILENT, f"cli {step}",
                 instead("", f"{name}: Unknown Job Id Error 999.head01", 153))
      for step, name in ((122, "qhold"), (125, "qrls"), (133, "qalter"))),
    Difference("A refused `pbsnodes -o`", "cli 145", [("exit 0", "exit 1")]),
    Difference("No server is up", "cli 207 208", refused_at(15001)),
    Difference("No server is up", "probes 216 217", refused_at(15099)),
    Difference("What the server logs", "cli 197 198 199", [
        (r"^TIME (L .*|S +(Not sending|Job Modified|Unauthorized|Request invalid).*)\n", ""),
        (r".*sched_logs/DAY: .*\n", ""),
        (r"(Job Run at request of) \w+", r"\1 WHO"), *SORTED_LOG], [
        (r"^TIME S +Job Queued at request of alice@head01, .*\n", ""),
        (", for its error file: hello job", ""), (r".*sched_logs/DAY: .*\n", ""),
        (r"(Job Run at request of) \w+", r"\1 WHO"), *SORTED_LOG]),
    Difference("What the server logs", "cli 200", instead()),

    Difference("`qsub` by root", "cli 164", instead("23.head01")),
    Difference(SAVED_SCRIPT, "cli 161", instead("23.head01")),
    Difference(SAVED_SCRIPT, "probes 36 37", instead("9.head01")),
    Difference("`qsub`: `#` in a directive", "probes 19", [("Join_Path = oe", "Join_Path = n")]),
    Difference(COMPLAINTS, "probes 24",
               instead("", 'qsub: d06.sh:1: unmatched ": close the quote', 1)),
    Difference(COMPLAINTS, "probes 26", instead("", "qsub: d07.sh:1: invalid option -- 'Z'", 2)),
    Difference(COMPLAINTS, "probes 44", [
        (r"\[index issues\]", 'qsub: "extra" is a second script; pass arguments with -F')]),
    Difference(COMPLAINTS, "probes 90", instead(
        "", "qsub: walltime has no value: write walltime=VALUE, without spaces", 1)),
    Difference("`qsub`: an empty script", "probes 45",
               instead("", "qsub: script file 'empty.sh' is empty", 1)),
    Difference("`qsub`: an empty script", "probes 142", [("queue_rank = 53", "queue_rank = 52")]),
    Difference("`select=`, `place=`", "probes 89",
               [(r"(?=\[exit)", "    Resource_List.nodect = 1\n    Resource_List.ncpus = 2\n"
                 "    Resource_List.place = free\n")]),
    Difference("`qsub -v UNSET`", "probes 94", [(",name=,", ",")]),
    Difference("`qsub -v 'A=\"x,y\"'`", "probes 95", instead("41.head01")),
    Difference("`qsub`: one `-W` with several attributes", "probes 240",
               [("^(    stagein = .*),stageout=", r"\1\n    stageout = ")]),
    Difference("`qsub -t -1`", "probes 188",
               instead("", "qsub: submit error (Bad Job Array Request)", 235)),
    Difference("`qsub -t -1`", "probes 189",
               instead("", "qstat: Unknown Job Id Error 91[].head01", 153)),

    Difference("A parent deleted before it ran", "probes 160", [
        job_block(74, "del_afterok", ABORTED), job_block(75, "del_afternotok", SUCCEEDED)]),
    *(Difference(ENDED_PARENT, f"probes {step}", instead(f"{job}.head01"))
      for step, job in ((161, 77), (162, 78), (166, 80))),
    Difference(ENDED_PARENT, "probes 164", [(" H batch", " C batch")]),
    Difference(ENDED_PARENT, "probes 165", instead("", (
        "qdel: Request invalid for state of job MSG=invalid state for job - COMPLETE 79.head01"),
        170)),
    # Three more jobs were taken, the array 91[] was not, and job 86 is no longer held.
    Difference(ENDED_PARENT, "probes 214", [(" 92 ", " 95 "), (" 14 ", " 13 "), (" 73 ", " 77 ")]),
    Difference("`qstat -B`", "probes 214", [(" 5 ", " 2 "), (" 77 ", " 80 ")]),
    Difference(ENDED_PARENT, "probes 218 220", instead("86")),
    Difference("`afterok:N[]` on a whole array", "probes 178 179",
               [("       0 H batch", "    USED C batch")]),
    Difference("A signal or `qdel` on a simulated job", "probes 237 238",
               [("USED R batch", "USED C batch")]),
]

ONE_USER = "Who submits under `--execute`"
FAILED_START = "A failed stage-in, or a prologue's call for a retry"
# The test deletes this job at once, and its script may not have begun.
BOBS_SESSION = [(r"(?<=bobs_job {10}).{6}", "      ")]
SPOOLED = [(r"/var/spool/torque/(aux|mom_priv)/\S+?(gpu|mic|)$", r"SPOOLED\2")]

EXECUTED = [
    Difference("The system's owner", "cli 190 191 192 193 194", [], [
        cut for name in ("substate", "hashname", "queue_rank", "Resource_List.neednodes",
                         "neednodes")
        for cut in without(name)]),
    Difference("The system's owner", "cli 199", [], [(r"^TIME A .*\n", "")]),
    Difference(ONE_USER, "cli 187 188 189", [(" bob  ", " alice"), *BOBS_SESSION], BOBS_SESSION),
    Difference(ONE_USER, "cli 201 203", [], [(r"^bobs_job.*\n|^==> bobs_job.*\n\n", "")]),
    Difference("`qmove`", "cli 188", [(r"(^10\.head01.*\n)(9\.head01.*\n)", r"\2\1")]),
    Difference("A job's variables", "cli 204, probes 145 180",
               [*SPOOLED, ("MOMPORT=15013", "MOMPORT=")],
               [*SPOOLED, (r"MOMPORT=[1-9]\d*", "MOMPORT="),
                (r"^PBS_(JOBDIR|ARRAY_ID|ARRAY_INDEX)=.*\n", "")]),
    Difference(FAILED_START, "probes 142", without("exec_host"),
               [*without("start_time"), *without("start_count")]),
    Difference("A prologue that ends the job", "probes 144", [], [(r"^hook1\..*\n", "")]),
]
