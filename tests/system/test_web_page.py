"""The page of pbsgrid web in a real browser."""
import pytest

import browser
from live import GRID
from serving import serving
from test_web import states

pytest_plugins = ["live"]

HOSTILE = "</script><img/src=x>&amp;'"


@pytest.fixture(scope="module")
def chromium():
    with browser.running() as running:
        yield running


def test_a_user_drives_the_page_by_keyboard(live, chromium, tmp_path):
    (tmp_path / "grid.xml").write_text(GRID.replace(
        "</grid>", '<reservation name="course" hosts="near" groups="students" at="1d" '
                   'until="2d"/></grid>'))
    system = live("--grid", "grid.xml")
    with serving(system) as web:
        asked = chromium.visit(web.address, width=360, scheme="dark")
        assert all(url.startswith(f"http://127.0.0.1:{web.port}/") for url in asked)
        assert sorted(chromium.texts("#grid .name")) == ["far", "hub", "near"]
        assert chromium.texts("#reservations td")[::4] == ["course", "groups students"]

        chromium.press("#PBS -l nodes=99", on="#script")
        chromium.push("Where would it land?")
        chromium.until_text("#placement .caution", "would be refused")
        assert chromium.evaluate("document.querySelector('#send').disabled")
        chromium.evaluate("document.querySelector('#script').value = ''")
        chromium.press("#PBS -l walltime=900 -W stagein=a@far:/data/a" + browser.TAB +
                       f'-N "x{HOSTILE}"', on="#script")
        chromium.push("Where would it land?")
        chromium.until_text("#placement", "starts in 1m 40s")
        assert system.run("qstat").stdout == ""
        chromium.push("Submit")
        chromium.until_text("#transfers", "far → hub → near")
        assert chromium.texts("#grid .flow") == ["hub → near: 1 transfer", "far → hub: 1 transfer"]
        assert f"x{HOSTILE}" in chromium.texts("#jobs td") and chromium.texts("img") == []

        chromium.press(browser.ENTER, on="#placement a")
        chromium.until_text("#explanation", "its inputs are on their way")
        chromium.push("Hold")
        chromium.until_text("#explanation", "held")
        assert states(web) == {"0": "H"}
        chromium.push("Release")
        chromium.until_text("#jobs td", "queued")
        chromium.push("Advance")
        chromium.until_text("#nodes li", "1 of 2 busy")
        chromium.until_text("#explanation", "running")
        assert chromium.evaluate("document.documentElement.scrollWidth") <= 360
        chromium.push("Delete")
        assert states(web) == {"0": "R"}
        chromium.push("Really delete")
        chromium.until_text("#counts", "complete1")

        system.run("pbsgrid", "set", "link", "far", "hub", "down")
        chromium.until_text("#changes", "link hub fardown")
        chromium.until_text("#grid .link.red", "hub – far")

        system.kill()
        chromium.until_text("#trouble", "is down")
        system.up("--clock", "manual")
        system.qsub("-N", "after")
        chromium.until_text("#jobs td", "after")
        chromium.until("!document.querySelector('#trouble').textContent")
        assert chromium.errors() == []
        chromium.ask("/url", url="about:blank")
        system.qsub("-h")  # ends the wait for records


def test_the_live_page_holds_one_page_of_100000_jobs(live, chromium):
    small = live.small()
    small.qsub("-t", "1-100000", "-N", "many", "-l", "walltime=60")
    with serving(small) as web:
        assert len(web.send("/api/view").body) < 20000
        chromium.visit(web.address)
        assert chromium.texts("#jobs .pager .note") == ["1 to 20 of 100,000"]
        chromium.push("Next")
        chromium.until_text("#jobs .pager", "21 to 40")
        chromium.press("[99999]", on="#jobs input")
        chromium.until_text("#jobs .pager", "1 to 1 of 1")
        chromium.push("Advance")
        chromium.until_text("#counts", "complete40")
        assert len(chromium.texts("main *")) < 1000 and chromium.errors() == []
        chromium.ask("/url", url="about:blank")
