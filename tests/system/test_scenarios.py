"""Torque's recorded scenarios, step by step, through our commands and a live system.

Each is played twice. A shared system with a manual clock serves the recorded users, and most
steps are judged there. Those that need a script's real effects are judged on an executing system,
which belongs to alice and serves no other user.
"""
import difflib
import os
import re
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from conftest import ROOT
from live import wait_until
from scenario import Machine, read_transcript
from scenario_results import DIFFERENCES, EXECUTED, MASKS, SIMULATED, edit

NEEDS_EXECUTION = {"cli": {110, *range(187, 195), 199, *range(201, 206)},
                   "probes": {*range(141, 146), 180, 230, 244, 245}}
# Torque refused these and we do not. They are taken back, so that later job ids are as recorded.
TAKEN_BACK = {"cli": {161, 164}, "probes": {36, 37, 95}}
# The recorded wait before these let every script end. Simulated ones last for an hour.
AFTER_ALL_ENDED = {"cli": set(), "probes": {160, 178, 230}}
# Programs that the recording lacks, and what leaves the same jobs behind.
STAND_INS = {"api-demo": "qdel $(qsub -h hello.sh)", "api-four-step": "qsub -h hello.sh"}
BIG_SCRIPT = ("{ echo '#!/bin/sh'; yes \"#$(printf 'x%.0s' {1..98})\" | head -n 700; "
              "echo 'echo end of big script'; } > big.sh")


@pytest.fixture
def machine(run, env, shared, tmp_path, scenario):
    if subprocess.run(["unshare", "--mount", "--uts", "--net", "--pid", "--fork", "true"],
                      capture_output=True).returncode:
        pytest.skip("needs root and namespaces, to act as the recorded users")
    machine = Machine(run, env, tmp_path, shared(f"torque/{scenario}/scripts"))
    yield machine
    machine.close()
    assert (tmp_path / "var/spool/torque/server_logs/messages").read_text() == ""


def recorded_here(step):
    """The recorded result, with this machine's cores and memory where momctl measures them."""
    memory = re.search(r"MemTotal: +(\d+)", Path("/proc/meminfo").read_text())[1]
    return edit(step.result, [(r"(?<= = 'ncpus=)\d+", str(len(os.sched_getaffinity(0)))),
                              (r"(?<= = 'physmem=)\d+", memory), *MASKS])


class Judge:
    def __init__(self, scenario, differences):
        self.scenario, self.differences = scenario, differences
        self.tally, self.failures = Counter(), []

    def compare(self, step, result):
        """Returns the rows that explain a difference, and what they leave unexplained."""
        expected, ours = recorded_here(step), edit(result, MASKS)
        rows, faults = set(), []
        for difference in self.differences:
            if difference.steps and not difference.names(self.scenario, step.number):
                continue
            edited = edit(expected, difference.torque), edit(ours, difference.ours)
            if edited != (expected, ours):
                rows.add(difference.row)
            elif difference.steps:
                faults.append(f"the row {difference.row} changes nothing")
            expected, ours = edited
        lines = (text.replace("><", ">\n<").split("\n") for text in (expected, ours))
        return rows, [*faults, *difflib.unified_diff(*lines, "expected", "ours", n=1, lineterm="")]

    def judge(self, step, result):
        rows, faults = self.compare(step, result)
        if faults:
            self.failures.append("\n".join([f"step {step.number}: {step.command}", *faults]))
        if recorded_here(step) == edit(result, MASKS):
            self.tally["match"] += 1
        else:
            self.tally["differ deliberately"] += 1
            self.tally.update(f"- {row}" for row in rows)

    def conclude(self):
        print(f"\n{self.scenario}:", *(f"{count:5} {what}" for what, count in sorted(
            self.tally.items(), reverse=True)), sep="\n")
        if self.failures:
            pytest.fail("\n\n".join(self.failures), pytrace=False)


def awaited_states(step):
    return re.findall(r"^wait until (\S+) is in state (.)$", "\n".join(step.before), re.M)


def awaited_seconds(step):
    return sum(map(int, re.findall(r"^wait (\d+) s$", "\n".join(step.before), re.M)))


def prepare(machine, step):
    if any("the server is restarted" in note for note in step.before):
        machine.manage(f"pbsgrid down && {machine.up}")
    if step.command == "qsub big.sh":
        machine.shell("alice", BIG_SCRIPT, status=0)
    if step.command == "qstat 12.head01":
        # Torque used up a number for the empty script that it lost.
        machine.manage("qmgr -c 'set server next_job_number = 13'")


def simulate_waits(machine, step, scenario):
    for job, state in awaited_states(step):
        if machine.state_of(job) != state:
            machine.manage(f"pbsgrid clock {'drain' if state == 'C' else 'advance 1m'}")
        assert machine.state_of(job) == state, step
    if step.number in AFTER_ALL_ENDED[scenario]:
        machine.manage("pbsgrid clock drain")
    elif awaited_seconds(step):
        # After qterm there is no clock, and the wait was for the server to end.
        machine.manage(f"pbsgrid clock advance {awaited_seconds(step)} || pbsgrid down")


def as_in_one_day(machine, result):
    """Late in the day the simulated hours pass midnight, and tracejob tells of each day's files."""
    days = sorted(day.name for day in (machine.root / "var/spool/torque/server_logs").glob("2*"))
    if len(days) < 2:
        return result
    return re.sub(rf"^\[stderr\] \S+/({days[1]}: .*|\d+: No matching job records located)\n", "",
                  result, flags=re.M)


@pytest.mark.parametrize("scenario", NEEDS_EXECUTION)
def test_as_the_recorded_users(machine, shared, scenario):
    judge = Judge(scenario, SIMULATED + DIFFERENCES)
    machine.start("root", "--shared --clock manual")
    user = None
    for step in read_transcript(shared(f"torque/{scenario}/transcript.txt")):
        prepare(machine, step)
        simulate_waits(machine, step, scenario)
        if step.command in STAND_INS:
            machine.shell(step.user, STAND_INS[step.command], status=0)
            judge.tally["not run"] += 1
        elif step.number in TAKEN_BACK[scenario]:
            judge.judge(step, machine.try_out(step))
        elif step.number not in NEEDS_EXECUTION[scenario]:
            result = machine.shell(user or step.user, step.command)
            judge.judge(step, as_in_one_day(machine, result))
        # A bare pbs_server has no port, so only its owner reaches it.
        if step.command.endswith("; pbs_server"):
            user = machine.owner
    judge.conclude()


def settled_result(machine, judge, step):
    """For a step that the recording took after a pause. The limit only ends a hang."""
    limit = time.monotonic() + 60
    while True:
        result = machine.shell(step.user, step.command)
        if not judge.compare(step, result)[1] or time.monotonic() > limit:
            return result
        time.sleep(0.1)


@pytest.mark.parametrize("scenario", NEEDS_EXECUTION)
def test_with_scripts_that_run(machine, shared, scenario):
    judge, judged = Judge(scenario, DIFFERENCES + EXECUTED), NEEDS_EXECUTION[scenario]
    machine.start("alice", "--execute")
    for step in read_transcript(shared(f"torque/{scenario}/transcript.txt"))[:max(judged)]:
        prepare(machine, step)
        for job, state in awaited_states(step):
            wait_until(lambda: machine.state_of(job) == state)
        if step.number in judged:
            judge.judge(step, settled_result(machine, judge, step) if awaited_seconds(step)
                        else machine.shell(step.user, step.command))
        # Here alice is a manager, and would be granted what she was refused.
        elif step.number not in TAKEN_BACK[scenario] and "Unauthorized" not in step.result:
            machine.shell("root" if step.user == "root" else "alice",
                          STAND_INS.get(step.command, step.command))
    judge.conclude()


def test_each_difference_has_its_row():
    table = (ROOT / "docs/reference/differences.md").read_text()
    rows = {difference.row for difference in SIMULATED + DIFFERENCES + EXECUTED}
    assert rows - set(re.findall(r"^\| (.*?) \| ", table, re.M)) == set()
