"""OptorSim's jobs and bandwidth data, and the study of docs/guides/optorsim.md."""
import csv
import re
import statistics
import xml.etree.ElementTree as ElementTree

import pytest
from conftest import ROOT
from pages import run_page
from replaying import replay

# Rows 0 and 1 have workers, and 2 has the files.
GRID = """2 0.5 1 3000 0. 0. 8.
4 1.0 1 3000 0. 0. 8.
0 0 1 3000 8. 8. 0.
"""
JOBS = r"""\begin{filetable}
a 100 0
b 200 1
c 300 2
\end
\begin{jobtable}
skim a b c
fit c
\end
\begin{cescheduletable}
0 skim
1 fit
\end
\begin{jobselectionprobability}
skim 0.75
fit 0.25
\end
\begin{jobexecutiontime}
skim 1000 10
fit 0 40
\end
\begin{filesetfraction}
skim 0.7
\end
"""


@pytest.fixture
def load(run, tmp_path):
    def load_files(parameters, *words, jobs=JOBS, status=0):
        files = {"grid.conf": GRID, "jobs.conf": jobs,
                 "parameters": f"initial.file.distribution = 2\n{parameters}"}
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        return run("pbsgrid", "import", *files, "--out-jobs", "jobs.csv", *words, status=status)
    return load_files


def rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_jobs_are_drawn_by_kind(load, tmp_path):
    load("number.jobs = 400\njob.delay = 1500\n")
    jobs = rows(tmp_path / "jobs.csv")
    assert [float(job["submit"]) for job in jobs] == [1.5 * n for n in range(1, 401)]
    assert {tuple(job[key] for key in ("queue", "nodes", "runtime", "inputs")) for job in jobs} == {
        ("skim", "2:skim", "2.5", "a b"), ("fit", "4:fit", "3", "c")}
    assert 270 < sum(job["queue"] == "skim" for job in jobs) < 330


def test_the_seed_decides_the_draw(load, tmp_path):
    def draw(seed):
        load("number.jobs = 50\nusers = 2\n", "--seed", seed)
        return (tmp_path / "jobs.csv").read_text()
    assert draw("1") == draw("1") != draw("2")


def test_a_kind_runs_where_it_is_accepted(load, run, tmp_path):
    (tmp_path / "grid.xml").write_text(load("number.jobs = 20\njob.delay = 1000000\n").stdout)
    plain, pulled = (replay(run, tmp_path / name, "--grid", "grid.xml", "jobs.csv",
                            "--replication", name) for name in ("none", "pull"))
    assert plain.column("site") == {job["id"]: {"skim": "site0", "fit": "site1"}[job["queue"]]
                                    for job in rows(tmp_path / "jobs.csv")}
    # Each kind reads 300 MB, and with replication fetches them once.
    assert (plain.summary["network_usage"], pulled.summary["network_usage"]) == (1, 2 / 20)
    assert pulled.summary["mean_turnaround"] == pytest.approx(
        statistics.mean(float(job["turnaround_time"]) for job in pulled.rows))


def test_links_vary_by_time_of_day(load, tmp_path):
    (tmp_path / "bandwidths.conf").write_text("-,0 -,0 -,0\n-,0 -,0 -,0\nday.dat,-6 -,0 -,0\n")
    (tmp_path / "day.dat").write_text("0.0,0.5,0.1\n12.0,0.25,0.1\n")
    done = load("background.bandwidth = yes\n", "bandwidths.conf", "day.dat")
    assert [[(daily.get("from"), daily.get("rate")) for daily in link]
            for link in ElementTree.fromstring(done.stdout).iter("link")] == [
        [("06:00:00", "4mbit/s"), ("18:00:00", "2mbit/s")], []]
    assert "1 of 2 links have no data" in done.stderr


@pytest.mark.parametrize("old, new, complaint", [
    ("fit c", "fit d", 'jobs.conf:8: the filetable above has no "d"'),
    ("1 fit", "2 fit", "gives fit no site with workers"),
    ("skim 0.7\n", "skim 7\n", "jobs.conf:23: a fraction is at most 1"),
])
def test_a_faulty_job_configuration(load, tmp_path, old, new, complaint):
    done = load("", jobs=JOBS.replace(old, new), status=1)
    assert complaint in done.stderr and not done.stdout and not (tmp_path / "jobs.csv").exists()


def test_another_file_is_not_replaced(load, tmp_path):
    (tmp_path / "jobs.csv").write_text("mine\n")
    assert "would replace" in load("", status=1).stderr
    assert (tmp_path / "jobs.csv").read_text() == "mine\n"


def test_the_study_gives_the_figures_on_its_page(run, shared, tmp_path):
    for path in shared("data/topology/optorsim").glob("cms_*"):
        (tmp_path / path.name).symlink_to(path)
    run_page("docs/guides/optorsim.md", run, tmp_path, languages=["sh"])
    cells = rows(tmp_path / "cms" / "compare.csv")

    def mean(measure, replication, placement="earliest"):
        return statistics.mean(float(cell[measure]) for cell in cells if (
            cell["replication"], cell["placement"]) == (replication, placement))
    best = mean("mean_turnaround", "pull")
    page = (ROOT / "docs/guides/optorsim.md").read_text()
    shown = re.search(r"\| pbsgrid, as above \| (.*) \|", page)
    assert shown[1].split(" | ") == [
        f"{mean('network_usage', 'none'):.2f}", f"{mean('network_usage', 'pull'):.2f}",
        f"{mean('mean_turnaround', 'none') / best:.1f}",
        f"{mean('mean_turnaround', 'pull', 'random') / best:.0f}"]
