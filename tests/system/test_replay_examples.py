"""The worked cases in etc/examples. Their results were derived from the models, not by running."""
import pytest

from conftest import ROOT
from replaying import replay

MB = 1 << 20
DIAMOND = "2 a 0; 6 a 0; 3 a 10; 1 a 20; 4 a 20; 5 a 20; 7 a 30"

# case, models, options, the jobs as "id site start" or "id rejected", and the transfers as
# (job, kind, file, route, start, end, MB)
CASES = [
    ("paced", "1234", "", "j1 a 0; j2 a 200", [("j2", "stagein", "f", "b a", 0, 200, 1000)]),
    ("paced", "1234", "--transfers eager", "j1 a 0; j2 a 200",
     [("j2", "stagein", "f", "b a", 0, 100, 1000)]),
    ("too-late", "1234", "", "j1 rejected; j2 a 100",
     [("j2", "stagein", "f", "b a", 0, 100, 1000)]),
    ("pull", "14", "--replication none", "j1 a 100; j2 a 1100",
     [("j1", "stagein", "f", "b a", 0, 100, 1000),
      ("j2", "stagein", "f", "b a", 1000, 1100, 1000)]),
    ("pull", "14", "--replication pull", "j1 a 100; j2 a 1000",
     [("j1", "stagein", "f", "b a", 0, 100, 1000)]),
    ("stage-out", "1234", "", "j1 a 100; j2 a 150",
     [("j1", "stagein", "f", "b a", 0, 100, 1000), ("j1", "stageout", "o", "a b", 150, 200, 500)]),
    ("joint", "2", "--on-failure drop --placement nearest-data", "j1 a 50; j2 rejected",
     [("j1", "stagein", "f", "b a", 0, 50, 1000)]),
    ("joint", "3", "--on-failure drop", "j1 a 50; j2 c 100",
     [("j1", "stagein", "f", "b a", 0, 50, 1000), ("j2", "stagein", "g", "b c", 0, 100, 1000)]),
    *[("booked-ahead", models, "", jobs,
       [("j1", "stagein", "f", "b r a", 0, 100, 1000),
        ("j2", "stagein", "g", "b r c", 0, 100, 1000),
        ("j2", "stagein", "g", "b r c", 100, 200, 2000), *more])
      for models, jobs, more in [
          ("2", "j1 a 100; j2 c 200; j3 rejected", []),
          ("3", "j1 a 100; j2 c 200; j3 c 225", [("j3", "stagein", "h", "d r c", 0, 100, 1000),
                                                 ("j3", "stagein", "h", "d r c", 200, 225, 500)])]],
    ("forward", "4", "", "j1 a 0; j2 b 0; j3 rejected", []),
    ("forward", "123", "", "j1 a 0; j2 b 0; j3 c 0", []),
    ("slow-disk", "14", "", "j1 a 0; j2 rejected", []),
    ("slow-disk", "23", "", "j1 a 100; j2 rejected", []),
    ("diamond", "1234", "", DIAMOND, []),
]


def outcome(row):
    if row["final_state"] == "REJECTED":
        return f"{row['job_id']} rejected"
    return f"{row['job_id']} {row['site']} {row['starting_time']}"


@pytest.mark.parametrize("case, model, options, jobs, transfers", [
    pytest.param(case, model, options, *wanted, id=f"{case} {model} {options}".strip())
    for case, models, options, *wanted in CASES for model in models])
def test_worked_case(run, tmp_path, case, model, options, jobs, transfers):
    folder = ROOT / "etc" / "examples" / case
    result = replay(run, tmp_path / "out", "--grid", folder / "grid.xml", folder / "jobs.csv",
                    "--model", model, *options.split())
    assert sorted(map(outcome, result.rows)) == sorted(jobs.split("; "))
    assert [(row["job_id"], row["kind"], row["file"], row["route"], float(row["start"]),
             float(row["end"]), int(row["bytes"]) / MB) for row in result.transfers] == transfers
    assert result.summary["wan_bytes"] == sum(transfer[-1] for transfer in transfers) * MB
