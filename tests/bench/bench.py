"""Runs the benchmark's cases, or those named, each beside its baseline
(docs/reference/performance.md).
"""
import sys
import tempfile
import time
from pathlib import Path

import calibration
import live
import replays
import sharing
from measure import begin_case, heading

CASES = {case.__name__ + (f"-{suffix}" if suffix else ""): (case, arguments)
         for case in replays.CASES + calibration.CASES + sharing.CASES + live.CASES
         for suffix, arguments in getattr(case, "variants", {"": ()}).items()}


def cases_called(word):
    """A word such as lcg stands for lcg-1, lcg-2 and so on."""
    names = [name for name in CASES if word in (name, name.partition("-")[0])]
    if not names:
        raise SystemExit(f"{word} is no case. The cases are: {' '.join(CASES)}")
    return names


def main(words):
    names = [name for word in words for name in cases_called(word)] or CASES
    began = time.monotonic()
    heading()
    # Not in /tmp, which may be memory.
    with tempfile.TemporaryDirectory(prefix="bench-", dir=".") as work:
        for name in names:
            case, arguments = CASES[name]
            begin_case(name)
            try:
                case(Path(work).resolve(), *arguments)
            except FileNotFoundError as missing:
                print(f"{name}: skipped, for it needs {missing.filename}", file=sys.stderr)
    print(f"\nIt took {(time.monotonic() - began) / 60:.1f} minutes.")


if __name__ == "__main__":
    main(sys.argv[1:])
