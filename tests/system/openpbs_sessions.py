"""Reads the recorded sessions of OpenPBS, and masks what no two runs have in common."""
import re
from dataclasses import dataclass, field

DATE = r"[A-Z][a-z]{2} [A-Z][a-z]{2} [ \d]\d"
# Times, process ids, paths and usage. A cookie and a port are drawn anew, like a process id.
MASKS = [
    (rf"{DATE} \d\d:\d\d:\d\d \d{{4}}", "TIME"),
    (rf"{DATE} at \d\d:\d\d", "TIME"),
    (r"^\d\d/\d\d/\d{4} \d\d:\d\d:\d\d", "TIME"),
    (r"\b1[7-9]\d{8}\b|\b2\d{9}\b", "TIME"),
    (r"(session_id\W+|session=|PBS_MOMPORT=|PBS_JOBCOOKIE=)\w+", r"\1PID"),
    (r"(resources_used\.(?!ncpus)\w+ ?= ?)[\w:]+", r"\1USE"),
    # pbs_rstat cuts the user's address to its column.
    (r"^(R\d+\.\S+ +R\d+ +)\S+ +(?=CO )", r"\1USER "),
    (r"(?<=job killed: walltime )\d+", "USE"),
    (r"(PBS_O_PATH\W+)[^,\"\n]+", r"\1PATH"),
    (r"(PBS_NODEFILE=|TMPDIR=)\S+", r"\1PATH"),
    (r"/\S+/bin/pbsdsh", "PATH"),
    (r'^(\t+"walltime":\t)"00:00:\d\d"\n(?=\t+"job_state")', r"\1USE\n"),
    (r"(?<=HOME)/[\w.]*pbs[\w.-]+", "/SANDBOX"),
]
USAGE_IN_JSON = re.compile(r'"resources_used":\t\{.*?\}', re.S)


@dataclass
class Step:
    command: str
    who: str = ""
    stdout: list = field(default_factory=list)
    stderr: list = field(default_factory=list)
    status: int = None

    def __str__(self):
        return "\n".join([f"$ {self.command}", *self.stdout, *(f"!{line}" for line in self.stderr),
                          f"[{self.status}]"])


def read_marked(text):
    """The steps that session.sh and its like print."""
    steps = []
    for line in text.splitlines():
        if line.startswith("$ "):
            steps.append(Step(line[2:]))
        elif line.startswith(("|", "!")):
            (steps[-1].stdout if line[0] == "|" else steps[-1].stderr).append(line[1:])
        elif line.startswith("[status "):
            steps[-1].status = int(line[8:-1])
        else:
            assert not line or line.startswith("#### "), line
    return steps


def read_prompted(text):
    """The steps of a file with prompts. A summary is one with no status; other prose is dropped."""
    steps, step = [], None
    for line in text.splitlines():
        if prompt := re.fullmatch(r"(\w+)\$ (.*?) ?", line):
            steps.append(step := Step(prompt[2], prompt[1]))
        elif summary := re.fullmatch(r"summary of (.*):", line):
            steps.append(step := Step(summary[1], "summary"))
        elif step is None:
            continue
        elif line.startswith("[exit "):
            step.status, step = int(line[6:-1]), None
        elif step.who == "summary" and not line:
            step = None
        elif line.startswith("[stderr] "):
            step.stderr.append(line[9:])
        else:
            step.stdout.append(line)
    return steps


def rename(text, old, new):
    """Within a table, the next column stays where it is."""
    def fit(found):
        return new.ljust(len(found[0]) - 1) + " " if len(found[1]) > 1 else new + found[1]
    return re.sub(rf"(?<![\w/]){old}\b( *)", fit, text)


def mask_row(line):
    """In qstat's tables: the time used, the time elapsed and the session id."""
    wide = re.match(r"(\d\S+ +\S+ +\S+ +\S+)( +(?:\d+|-- ))( .* [A-Z] )(\d\d:\d\d|(?= +--))(.*)",
                    line)
    if wide and (wide[4] or "--" not in wide[2]):
        return wide[1] + "PID".rjust(len(wide[2])) + wide[3] + (wide[4] and "USE") + wide[5]
    return re.sub(r"^(\d\S+ .*) \d\d:\d\d:\d\d( [A-Z] )", r"\1 USE\2", line)


def unfold(text):
    return re.sub(r"(?m)^    \S+ = .*(\n\t.*)+", lambda value: value[0].replace("\n\t", ""), text)


def mask(text, user, home):
    """Folded lines are joined first, for the length of a path decides where they break."""
    text = rename(unfold(text).replace(home, "HOME"), user, "USER")
    text = USAGE_IN_JSON.sub(
        lambda use: re.sub(r'("(?!ncpus|res)\w+":\t)[^,\n]+', r"\1USE", use[0]), text)
    for pattern, replacement in MASKS:
        text = re.sub(pattern, replacement, text, flags=re.M)
    return "\n".join(mask_row(line) for line in text.split("\n"))


def folded_values(text):
    """{whole: as folded} for each attribute of qstat -f."""
    return {unfold(found[0]): found[0]
            for found in re.finditer(r"(?m)^    \S+ = .*(\n\t.*)*", text)}
