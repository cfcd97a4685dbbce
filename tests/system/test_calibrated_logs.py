"""--calibrate on a public log that takes too long for make check."""
from replaying import replay


def test_purdue_steele_is_explained_by_the_limits_of_its_queues(run, tmp_path, shared):
    log = shared("more/accounting/pbspro-purdue-steele-2010")
    calibration = replay(run, tmp_path / "out", log, "--calibrate").summary["calibration"]
    assert calibration["second_half"]["wait_error"] <= 0.15
    assert calibration["second_half"]["wait_distance"] <= 0.10
    assert all("in queue" in rule["rule"] for rule in calibration["fitted"]
               if rule["kind"] == "limit")
