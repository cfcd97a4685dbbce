"""What the tests of pbsgrid replay share: running it, reading its results, and writing logs."""
import csv
import json
import time

NOON = 1700049600  # 2023-11-15 12:00:00 UTC


class Result:
    """A result folder, and what the command printed."""

    def __init__(self, folder, printed):
        self.folder = folder
        self.printed = " ".join(printed.split())
        self.summary = json.loads((folder / "summary.json").read_text())
        self.counts = self.summary["jobs"]
        self.rows = self.read("jobs.csv")
        self.jobs = {row["job_id"]: row for row in self.rows}
        self.transfers = self.read("transfers.csv")

    def read(self, name):
        with open(self.folder / name, newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def column(self, name):
        return {job: row[name] for job, row in self.jobs.items()}

    def starts(self, origin=0):
        """Of the jobs that ran, counted from origin."""
        return {job: float(start) - origin
                for job, start in self.column("starting_time").items() if start}

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir()}


def replay(run, folder, *words, **options):
    """Every result that a test looks at has passed the audit."""
    printed = run("pbsgrid", "replay", "--out", folder, *words, **options).stdout
    run("pbsgrid", "audit", folder)
    return Result(folder, printed)


def replay_table(run, folder, grid, jobs, *words):
    """Replays a job table on a grid, both given as text; grid is what stands inside <grid>."""
    (folder / "grid.xml").write_text(f"<grid>{grid}</grid>")
    (folder / "jobs.csv").write_text(jobs)
    return replay(run, folder / "out", "--grid", "grid.xml", "jobs.csv", *words)


def record(at, kind, job, message="", zone=0):
    """An accounting record, written at seconds after NOON at a site zone hours east."""
    stamp = time.strftime("%m/%d/%Y %H:%M:%S", time.gmtime(NOON + at + zone * 3600))
    return f"{stamp};{kind};{job};{message}\n"


def run_record(job, start, end, hosts, queued=None, extra="", zone=0):
    """An E record, or with end None an S record."""
    queued = NOON + (start if queued is None else queued)
    message = (f"user=ann queue=batch ctime={queued} qtime={queued} etime={queued} "
               f"start={NOON + start} exec_host={hosts} ")
    if end is None:
        return record(start, "S", job, message + extra, zone)
    return record(end, "E", job, f"{message}end={NOON + end} Exit_status=0 {extra}", zone)


def swf_line(job, submit, runtime, size, wait=-1, asked=-1, walltime=-1, status=1):
    return (f"{job} {submit} {wait} {runtime} {size} -1 -1 {asked} {walltime} -1 {status} "
            "7 1 -1 1 1 -1 -1\n")


def asking(resources):
    """The fields of a record for resources such as "nodes=2 mem=1gb"."""
    return " ".join(f"Resource_List.{resource}" for resource in resources.split())


def replay_log(run, folder, records, *words, nodes=None, rest=""):
    """With nodes, on a grid of one site that has them, and the rest after it."""
    (folder / "log").write_text("".join(records))
    if nodes:
        (folder / "site.xml").write_text(f'<grid><site name="s">{nodes}</site>{rest}</grid>')
    return replay(run, folder / "out", "log", *words, *(["--grid", "site.xml"] if nodes else []))
