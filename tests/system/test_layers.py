"""The check of the folders' order finds each kind of fault in a small tree."""
from pathlib import Path

import pytest

LAYERS = Path(__file__).resolve().parents[2] / ".ci" / "layers"

SOUND = {
    "docs/internals/architecture.md": """| Folder | Holds |
| --- | --- |
| `lib/include` | headers |
| `src/grid/low` | state |
| `src/grid/left`, `src/grid/right` | services |
| `src/grid` | wiring |
""",
    "lib/include/pbsgrid_policy.h": "int callback(void);\n",
    "src/grid/low/a.h": "int a(void);\n",
    "src/grid/low/a.c": "int callback(void); int a(void) { return callback(); }\n",
    "src/grid/low/b.h": '#include "grid/low/a.h"\n',
    "src/grid/low/b.c": '#include "grid/low/b.h"\nint b(void) { return a(); }\n',
    "src/grid/left/l.h": "int l(void);\n",
    "src/grid/left/l.c": "int b(void); int l(void) { return b(); }\n",
    "src/grid/right/r.c": "int r(void) { return 1; }\n",
    "src/grid/top.h": "int top(void);\n",
    "src/grid/top.c": "int l(void); int top(void) { return l(); }\n"
                      "int callback(void) { return 0; }\n",
}


@pytest.fixture
def check(run, tmp_path):
    def check_tree(additions, status):
        files = {name: SOUND.get(name, "") + additions.get(name, "") for name in SOUND | additions}
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text if name[-1] != "h" else "#pragma once\n" + text)
        for name in files:
            if name.endswith(".c"):
                target = (tmp_path / "build" / name).with_suffix(".o")
                target.parent.mkdir(parents=True, exist_ok=True)
                run("cc", "-Isrc", "-c", name, "-o", target)
        return run(LAYERS, "build", ".", status=status).stdout
    return check_tree


def test_a_sound_tree_passes(check):
    assert check({}, 0) == ""


@pytest.mark.parametrize("file, text, faults", [
    ("src/grid/low/b.c", '#include "grid/top.h"\n',
     ["b.c includes grid/top.h, but src/grid does not stand above src/grid/low"]),
    ("src/grid/right/r.c", '#include "grid/left/l.h"\n',
     ["src/grid/left does not stand above src/grid/right"]),
    ("src/grid/low/b.c", "int r(void); int up(void) { return r(); }\n",
     ["b.c uses r of src/grid/right/r.c, but"]),
    ("src/grid/low/a.h", '#include "grid/low/b.h"\n',
     ["a circle: ", "a.h includes grid/low/b.h", "b.h includes grid/low/a.h"]),
    ("src/grid/low/a.c", "int b(void); int back(void) { return b(); }\n",
     ["a circle: ", "a.c uses b of", "b.c uses a of"]),
    ("src/grid/new/n.h", "", ["does not list src/grid/new"]),
    ("docs/internals/architecture.md", "| `src/gone` | nothing |\n",
     ["lists src/gone, which has no"]),
], ids=["include", "same row", "symbol", "circle of headers", "circle of symbols", "unlisted",
        "gone"])
def test_a_planted_fault_is_named(check, file, text, faults):
    [line] = check({file: text}, 1).splitlines()
    assert [fault for fault in faults if fault not in line] == []
