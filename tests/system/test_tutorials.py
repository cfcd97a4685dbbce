"""The tutorials' commands work, and print what their pages show."""
import pytest
from conftest import ROOT
from pages import run_page, shows


@pytest.mark.parametrize("name", sorted(page.name for page in ROOT.glob("docs/tutorials/*.md")))
def test_a_tutorial(run, tmp_path, name):
    run_page(f"docs/tutorials/{name}", run, tmp_path)


@pytest.mark.parametrize("shown, printed, alike", [
    ("a  1\n", "a 1\n\n", True),
    ("a 1\n", "a 12\n", False),
    ("a\n", "a\nb\n", False),
    ("", "a\n", False),
    ("a\n...\nd\n", "a\nb\nc\nd\n", True),
    ("a ... d\n", "a b c d\n", True),
    ("a ... d\n", "a b\nc d\n", False),
    ("at 2030-01-02 03:04:05\n", "at 2031-11-12 13:14:15\n", True),
])
def test_what_counts_as_shown(shown, printed, alike):
    assert shows(shown, printed) == alike


@pytest.mark.parametrize("text, complaint", [
    ("```console\n$ a=1\n$ echo $a\n2\n```\n", r"page.md:3: echo \$a\nprints:\n1"),
    ("```console\n$ false\n$ true\n```\n", "page.md:2: false\nexits with 1"),
    ("```sh\ntrue\nfalse\ntrue\n```\n", "exits with 1"),
    ("```xml\n<a/>\n```\n", "has no commands"),
])
def test_a_wrong_page_fails(run, tmp_path, text, complaint):
    (tmp_path / "page.md").write_text(text)
    with pytest.raises(AssertionError, match=complaint):
        run_page(tmp_path / "page.md", run, tmp_path, languages=["sh"])
