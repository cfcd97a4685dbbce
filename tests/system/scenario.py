"""Torque's recorded transcripts, and a machine that looks like the one they were recorded on."""
import re
import shutil
import subprocess
from dataclasses import dataclass

from conftest import BIN
from live import parse_jobs

SERVER = "head01"
FOLDER = "/var/spool/torque"
ACCOUNTS = {"root": (0, 0), "alice": (54321, 100), "bob": (54322, 100)}

# Run in new mount, host name, network and process namespaces, so the real machine is untouched.
FURNISH = f"""
hostname {SERVER}
ip link set lo up
mount --bind "$1" /usr/local/bin
for place in etc/passwd etc/group etc/hosts home var/spool tmp; do
    mount --bind "$2/$place" "/$place"
done
echo ready
read -r _
"""


@dataclass(frozen=True)
class Step:
    number: int
    user: str
    command: str
    result: str  # the output, then lines that start with [stderr], then [exit STATUS]
    before: tuple  # what was done or awaited since the step before


def postponed(text):
    """The recorded start time must lie ahead. The calendar repeats after 400 years."""
    return (text.replace("203501011200", "243501011200").replace("12:00:00 2035", "12:00:00 2435")
            .replace("2051265600", str(2051265600 + 146097 * 86400)))


def read_transcript(path):
    steps, notes = [], []
    for entry in re.split(r"^### ", postponed(path.read_bytes().decode()), flags=re.M)[1:]:
        head, result = entry.split("\n", 1)
        if head.startswith("("):
            notes.append(head[1:-1])
            continue
        number, user, command = re.fullmatch(r"(\d+) (\w+)\$ (.*)", head).groups()
        steps.append(Step(int(number), user, command, result, tuple(notes)))
        notes = []
    return steps


class Machine:
    """The recorded host: its name, accounts, homes, Torque folder and port."""

    def __init__(self, run, env, root, scripts):
        self._run = run
        self._env = {name: value for name, value in env.items() if name.endswith("SAN_OPTIONS")}
        self.root = root
        self.owner = None
        self._options = ()
        self._lay_out(scripts)
        self._holder = subprocess.Popen(
            ["unshare", "--mount", "--uts", "--net", "--pid", "--mount-proc", "--kill-child",
             "sh", "-ec", FURNISH, "sh", BIN, root], text=True, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE)
        assert self._holder.stdout.readline() == "ready\n"

    def _lay_out(self, scripts):
        for place in ("etc", "tmp", "var/spool/torque"):
            (self.root / place).mkdir(parents=True)
        (self.root / "tmp").chmod(0o1777)
        (self.root / "etc/passwd").write_text("".join(
            f"{name}:x:{uid}:{gid}::/home/{name}:/bin/bash\n"
            for name, (uid, gid) in ACCOUNTS.items()))
        (self.root / "etc/group").write_text("root:x:0:\nusers:x:100:\n")
        (self.root / "etc/hosts").write_text(f"127.0.0.1 localhost {SERVER}\n")
        for name, ids in ACCOUNTS.items():
            home = self.root / "home" / name
            shutil.copytree(scripts, home)
            for path in (home, *home.iterdir()):
                path.chmod(0o755)
                shutil.chown(path, *ids)

    def close(self):
        """Every process of the machine is killed as its first ends, so the daemons exit before."""
        try:
            if self.owner:
                self.manage("pbsgrid down")
        finally:
            self._holder.communicate()

    def shell(self, user, command, status=None):
        """Returns the result as a transcript has it."""
        uid, gid = ACCOUNTS[user]
        home = "/home/alice" if user == "root" else f"/home/{user}"
        # The system's folder is private, so others use its port.
        system = (f"PBSGRID_DIR={FOLDER}"
                  if user in ("root", self.owner) and not command.startswith("PBS_DEFAULT=")
                  else f"PBS_DEFAULT={SERVER}:15001")
        spaces = f"/proc/{self._holder.pid}/ns"
        done = self._run(
            "nsenter", f"--mount={spaces}/mnt", f"--uts={spaces}/uts", f"--net={spaces}/net",
            f"--pid={spaces}/pid_for_children", f"--setuid={uid}", f"--setgid={gid}",
            "env", "-i", f"--chdir={home}", f"HOME={home}", f"LOGNAME={user}", "SHELL=/bin/bash",
            "PATH=/usr/local/bin:/usr/bin:/bin", "LANG=C", system,
            *map("=".join, self._env.items()), "bash", "-c", command, status=status)
        errors = "".join(f"[stderr] {line}" for line in done.stderr.splitlines(keepends=True))
        # qsub -V passes on the sanitizers' settings too.
        output = re.sub(r",\w+SAN_OPTIONS=[^,\n]*", "", done.stdout)
        return f"{output}{errors}[exit {done.returncode}]\n"

    def start(self, owner, options):
        self.owner, self._options = owner, options
        shutil.chown(self.root / FOLDER[1:], *ACCOUNTS[owner])
        self.manage(self.up)

    @property
    def up(self):
        return f"pbsgrid up --empty --name {SERVER} --port 15001 {self._options}"

    def manage(self, command):
        return self.shell(self.owner, command, status=0)

    def state_of(self, job):
        (attributes,) = parse_jobs(self.manage(f"qstat -f '{job}'")).values()
        return attributes["job_state"]

    def try_out(self, step):
        """Runs a step and takes its effects back."""
        self.manage(f"pbsgrid down && cp -a {FOLDER} /tmp/saved && {self.up}")
        result = self.shell(step.user, step.command)
        self.manage(f"pbsgrid down && rm -r {FOLDER}/* && mv /tmp/saved/* {FOLDER} && "
                    f"rmdir /tmp/saved && {self.up}")
        return result
