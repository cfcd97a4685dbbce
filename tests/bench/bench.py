"""Runs the benchmark's cases, or those named, each beside its baseline (docs/performance.md)."""
import sys
import tempfile
from pathlib import Path

import calibration
import live
import replays
import sharing
from measure import heading

CASES = {case.__name__: case
         for case in replays.CASES + calibration.CASES + sharing.CASES + live.CASES}


def main(names):
    if set(names) - set(CASES):
        raise SystemExit(f"the cases are: {' '.join(CASES)}")
    heading()
    # Not in /tmp, which may be memory.
    with tempfile.TemporaryDirectory(prefix="bench-", dir=".") as work:
        for name in names or CASES:
            try:
                CASES[name](Path(work).resolve())
            except FileNotFoundError as missing:
                print(f"{name}: skipped, for it needs {missing.filename}")


if __name__ == "__main__":
    main(sys.argv[1:])
