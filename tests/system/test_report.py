"""pbsgrid report in a real browser. test_report_findings.py checks its sentences."""
import json
import re
from xml.etree import ElementTree

import pytest

import browser
from comparing import BACKFILL, RANDOM_STUDY, compare, generate
from replaying import run_record, swf_line

MEGABYTE = 1000 * 1000
HOSTILE = "</text></title><script>alert(1)</script><img/src=x>&amp;'\"é"

TWO_SITES = """<grid {options}>
  <site name="work"><nodes cores="{cores}"/><storage name="near" capacity="100gb"/></site>
  <site name="far"><storage name="tape" rate="{disk}"/></site>
  <router name="hub"/>
  <link from="far" to="hub" rate="{link}"/><link from="hub" to="work" rate="100gb/s"/>
  {files}
</grid>"""


@pytest.fixture(scope="module")
def chromium():
    with browser.running() as running:
        yield running


@pytest.fixture
def report(run, tmp_path):
    """Replays, and gives the path of the page."""
    def replay_and_report(*words):
        run("pbsgrid", "replay", "--out", "out", *words)
        assert run("pbsgrid", "report", "out").stdout == "out/report.html\n"
        return tmp_path / "out" / "report.html"
    return replay_and_report


def findings(page):
    section = re.search('<section id="findings">(.*?)</section>', page.read_text(), re.S)[1]
    return " ".join(re.sub("<[^>]*>", " ", section).split())


def write_two_sites(folder, cores=40, disk="unlimited", link="10gb/s", options="", deadline=""):
    """Twenty jobs of 100 s, each with its own 10 GiB to fetch."""
    files = "".join(f'<file name="f{i}" size="10gb" at="tape"/>' for i in range(20))
    (folder / "grid.xml").write_text(
        TWO_SITES.format(cores=cores, disk=disk, link=link, files=files, options=options))
    (folder / "jobs.csv").write_text("id,submit,runtime,inputs,deadline\n" + "".join(
        f"j{i},{i},100,f{i},{deadline}\n" for i in range(20)))
    return "--grid", "grid.xml", "jobs.csv"


def curve(chromium, section, style="blue"):
    """The heights of its points, from 0 to 1."""
    path = chromium.evaluate(
        f"document.querySelector('#{section} .{style} .curve').getAttribute('d')")
    return [1 - int(y) / 1000 for y in re.findall(r"\.5 (\d+)", path)]


@pytest.mark.parametrize("change, bottleneck", [
    ({"cores": 1}, "The bottleneck is the cores. They were"),
    ({"link": "100mb/s"}, "The bottleneck is the link from far to hub. It was"),
    ({"disk": "100mb/s"}, "The bottleneck is the bandwidth of tape."),
    ({"cores": 1, "deadline": 110}, "The bottleneck is the cores. As the rejected jobs arrived"),
    ({}, "No bottleneck: jobs hardly wait."),
    ({"options": 'period="1h"'}, "No bottleneck: jobs waited although no resource was full."),
])
def test_the_bottleneck_is_what_was_made_scarce(report, tmp_path, change, bottleneck):
    assert findings(report(*write_two_sites(tmp_path, **change))).startswith(
        f"Findings {bottleneck}")


def test_like_sites_share_the_blame(report, tmp_path):
    (tmp_path / "jobs.csv").write_text("id,submit,runtime,origin\n" + "".join(
        f"{i},0,100,s{i % 3}\n" for i in range(30)))
    assert "The bottleneck is the cores of 3 sites." in findings(report("jobs.csv"))


def test_charts_show_the_schedule(report, chromium, tmp_path):
    """a runs from 0 to 100 and c to 50, on one core each; then b has both until 110."""
    (tmp_path / "jobs.csv").write_text(BACKFILL)
    chromium.open(report("jobs.csv"))
    assert chromium.texts("h2") == ["Findings", "Utilisation", "Queue length", "Gantt chart",
                                    "Jobs", "Waits", "What was simulated"]
    assert chromium.texts(".tiles dd") == ["3", "77.3%", "33s"]
    busy, waiting = curve(chromium, "utilisation"), curve(chromium, "queue")
    moments = [round(len(busy) * second / 110) for second in (25, 75, 105)]
    assert [busy[i] for i in moments] == [1, 0.5, 1]
    assert sum(busy) / len(busy) == pytest.approx(170 / 220, abs=0.001)
    assert [waiting[i] for i in moments] == [1, 1, 0]
    assert dict(zip(chromium.texts("#waits dt"), chromium.texts("#waits dd"))) == {
        "under 1s": "66.7%", "1s to 10s": "0.0%", "10s to 1m": "0.0%", "1m to 10m": "33.3%"}
    boxes = chromium.evaluate("[...document.querySelectorAll('.box')].map(box => [box.textContent,"
                              "...['x', 'y', 'width', 'height'].map(n => +box.getAttribute(n))])")
    assert sorted(boxes) == [["a: ran 1m 40s, waited 0s", 0, 0, 9091, 5000],
                             ["b: ran 10s, waited 1m 40s", 9091, 0, 909, 10000],
                             ["c: ran 50s, waited 0s", 0, 5000, 4545, 5000]]


def test_links_storage_and_rejections(report, chromium, tmp_path):
    page = report(*write_two_sites(tmp_path, link="100mb/s", deadline=1500),
                  "--replication", "pull")
    summary = json.loads((page.parent / "summary.json").read_text())
    carried = summary["wan_bytes"] / 2 ** 30
    load = summary["wan_bytes"] / (100 * 2 ** 20) / summary["window"]["end"]
    chromium.open(page)
    assert chromium.texts("#network summary")[0] == "Over time: far → hub"
    assert max(curve(chromium, "network")) == 1
    assert "Over time: near" in chromium.texts("#storage summary")
    assert chromium.texts("#network tbody tr:first-child td") == [
        "far → hub", "100mb/s", f"{carried:.1f} GiB", f"{load:.1%}"]
    assert chromium.texts("#network .red title")[0].startswith("far – hub")
    assert sorted(chromium.texts("#network .name")) == ["far", "hub", "work"]
    assert max(curve(chromium, "storage")) == 1
    assert summary["jobs"]["rejected"] > 0
    assert dict(zip(chromium.texts("#rejections dt"), map(int, chromium.texts("#rejections dd")))
                ) == summary["rejection_reasons"]


def test_recorded_waits_stand_beside_simulated_ones(report, chromium, tmp_path):
    (tmp_path / "log").write_text(run_record("1.s", 0, 10, "n1/0") +
                                  run_record("2.s", 7300, 7400, "n1/0", queued=100))
    page = report("log")
    assert "This replay does not explain the recorded waits." in findings(page)
    assert "The wait error is 1.00" in findings(page)
    chromium.open(page)
    assert chromium.texts("#waits dd:last-child span") == ["0.0%", "100.0%"]
    assert max(curve(chromium, "queue", "amber")) == 1
    assert "from 2023-11-15 12:00:10" in chromium.texts("main > .note")[0]
    assert "held until their recorded starts" in findings(report("log", "--discipline", "recorded"))


def test_users_text_stays_text(report, run, chromium, tmp_path):
    name = HOSTILE.replace("&", "&amp;").replace("<", "&lt;").replace('"', "&quot;")
    grid = tmp_path / HOSTILE.replace("/", "|")
    grid.write_text(f'<grid name="{name}"><site name="{name}"><nodes/></site>'
                    f'<site name="{"long" * 500}"><nodes/></site>'
                    f'<link from="{name}" to="{"long" * 500}"/></grid>')
    quoted = HOSTILE.replace('"', '""')
    (tmp_path / "jobs.csv").write_bytes(f'id,submit,runtime\n"{quoted}",0,9\n'.encode() +
                                        b"caf\xe9\x01,0,9\n")
    chromium.open(report("--grid", grid, "jobs.csv"), width=360)
    assert len(chromium.texts("script:not([id]), img")) == 1
    assert HOSTILE in chromium.texts("#sites td")
    assert f"{HOSTILE}: ran 9s, waited 0s" in chromium.texts(".box title")
    chromium.press("alert" + browser.ENTER, on="#jobs input")
    chromium.until_text("#job h3", f"Job {HOSTILE}")
    assert chromium.texts("img") == chromium.errors() == []
    (tmp_path / "plain.xml").write_text(grid.read_text())
    compare(run, tmp_path / "study", "jobs.csv", "--grid", grid.name, "--grid", "plain.xml")
    run("pbsgrid", "report", "study")
    chromium.open(tmp_path / "study" / "report.html", width=360)
    assert len(chromium.texts("script, img")) == 1
    assert f"grid {grid.name}" in chromium.texts("#ranking .estimates span")


@pytest.mark.parametrize("topology", ["tiered", "star", "random"])
def test_a_large_grid_is_readable_at_any_width_and_in_the_dark(report, run, chromium, topology):
    run("pbsgrid", "generate", "--out", "g", "--topology", topology, "--sites", 170, "--jobs", 200)
    page = report("--grid", "g/grid.xml", "g/jobs.csv")
    papers = []
    for width, scheme in (1200, "light"), (340, "dark"):
        chromium.open(page, width, scheme)
        papers.append(chromium.evaluate("getComputedStyle(document.body).backgroundColor"))
        boxes = chromium.evaluate("[...document.querySelectorAll('svg text')].filter("
                                  "text => !text.closest('details:not([open])')).map("
                                  "text => text.getBoundingClientRect()).filter(box => box.width)")
        assert len(chromium.texts("circle.site")) >= 170 and len(boxes) > 20
        for i, a in enumerate(boxes):
            assert a["height"] >= 11 and a["left"] >= 0 and a["right"] <= width
            assert not any(a["left"] < b["right"] and b["left"] < a["right"] and
                           a["top"] < b["bottom"] and b["top"] < a["bottom"] for b in boxes[:i])
    assert papers[0] != papers[1]


def test_any_of_50000_jobs_is_found(report, chromium, tmp_path):
    (tmp_path / "t.swf").write_text("; MaxProcs: 500\n" + "".join(
        swf_line(i, 3 * i, 1 + i * 7919 % 500, 1 + i % 8) for i in range(1, 50001)))
    page = report("t.swf")
    assert page.stat().st_size < 2 * MEGABYTE
    chromium.open(page)
    assert chromium.texts(".box") == [] and len(chromium.texts(".cells path")) == 5
    busy = curve(chromium, "utilisation")
    assert sum(busy) / len(busy) == pytest.approx(
        json.loads((page.parent / "summary.json").read_text())["utilization"], abs=0.001)
    chromium.press("49999" + browser.ENTER, on="#jobs input")
    chromium.until_text("#job", "Submitted at 149997 s by 7, for 8 cores")
    chromium.push("Show in the Gantt chart")
    assert chromium.evaluate("document.querySelector('.cells').getBoundingClientRect().width") == 0
    assert len(chromium.texts("path.box")) == 4 and chromium.errors() == []


def test_zooming_picking_and_saving(report, run, chromium, tmp_path):
    """The schedule of test_charts_show_the_schedule."""
    def view():
        return chromium.texts("#zoom .note")[0]

    (tmp_path / "jobs.csv").write_text(BACKFILL)
    chromium.open(report("jobs.csv"))
    chromium.drag("#gantt .frame", (0.95, 0.5))
    chromium.until_text("#job h3", "Job b")
    told = json.loads(run("pbsgrid", "explain", "--json", "out", "b").stdout)
    assert chromium.texts("#job td.long") == [phase["words"] for phase in told["phases"]]
    chromium.press(browser.ENTER, on="#job td a")
    chromium.until_text("#job h3", "Job a")

    chromium.push("Zoom in")
    assert view() == "55s from 27.5 s"
    chromium.press("+" + browser.RIGHT * 2, on="#queue .frame")
    assert view() == "28s from 55 s"
    assert chromium.texts("#utilisation .times text") == ["55s", "1m", "1m 5s", "1m 10s", "1m 15s",
                                                          "1m 20s"]
    chromium.until("/^M\\S+ 500(H[^V]+V500)+H/.test("
                   "document.querySelector('#utilisation .curve').getAttribute('d'))")
    chromium.press("0")
    chromium.drag("#utilisation .frame", (0.5, 0.5), (1, 0.5))
    assert view().startswith("55s from 5")

    chromium.evaluate("URL.createObjectURL = blob => blob.text().then(text => window.saved = text),"
                      "HTMLAnchorElement.prototype.click = () => {}")
    chromium.push("Save SVG")
    saved = ElementTree.fromstring(chromium.until("window.saved"))
    assert [(path.get("fill"), path.get("stroke")) for path in saved.findall(".//{*}path")] == [
        ("rgb(47, 111, 208)", "none"), ("none", "rgb(47, 111, 208)")]
    assert {"Utilisation", "100%"} <= set(saved.itertext()) and chromium.errors() == []


@pytest.mark.parametrize("jobs", ["a,0,0,1", "a,5,10,9", "a,0,300000d,1"])
def test_runs_with_little_to_show(report, chromium, tmp_path, jobs):
    (tmp_path / "grid.xml").write_text('<grid><site name="s"><nodes/></site></grid>')
    (tmp_path / "jobs.csv").write_text(f"id,submit,runtime,cores\n{jobs}\n")
    page = report("--grid", "grid.xml", "jobs.csv")
    chromium.open(page)
    assert not re.search(r"\b(nan|inf)\b", page.read_text())


def test_a_real_log(report, shared, chromium):
    page = report(shared("data/accounting/torque-kuleuven-2016"))
    assert "does not explain the recorded waits" in findings(page)
    chromium.open(page, width=360)
    assert "q24h" in chromium.texts("#waits td")


def test_a_comparison(run, chromium, tmp_path):
    generate(run)
    result = compare(run, tmp_path / "out", *RANDOM_STUDY, "--seeds", 3)
    run("pbsgrid", "report", "out")
    chromium.open(tmp_path / "out" / "report.html", width=360)
    assert chromium.texts(".headline") == result.summary["findings"][:1]
    assert chromium.texts("#ranking .estimates span") == result.order
    best = result.ranking[0]["figures"]["deadline_satisfaction"]
    assert chromium.texts("#ranking b")[0] == f"{best['mean']:.1%} ± {100 * best['ci95']:.1f} pt"
    assert chromium.texts("#gaps .whisker")


def test_every_load_is_drawn_and_every_column_printed(run, chromium, tmp_path):
    generate(run)
    result = compare(run, tmp_path / "out", *RANDOM_STUDY, "--load", "0.5,1,2", "--seeds", 2)
    run("pbsgrid", "report", "out")
    chromium.open(tmp_path / "out" / "report.html", width=680, media="print")
    assert chromium.texts("#ranking h3") == ["load 0.5", "load 1", "load 2"]
    assert chromium.texts("#against-load details[open] .below") == ["0.5", "1", "2"]
    assert sorted(text.split(" ± ")[0] for text in chromium.texts("details[open] .dot")) == sorted(
        f"{entry['combination']}: {entry['figures']['deadline_satisfaction']['mean']:.1%}"
        for entry in result.ranking)
    assert chromium.texts("details[open] .interval") and len(chromium.texts("#measures th")) > 13
    assert chromium.evaluate("[...document.querySelectorAll('.scrolls')].every("
                             "box => box.scrollWidth <= box.clientWidth)")

    chromium.open(tmp_path / "out" / "report.html")
    chromium.evaluate("URL.createObjectURL = blob => blob.text().then(text => window.saved = text),"
                      "HTMLAnchorElement.prototype.click = () => {}")

    def saved(section):
        chromium.evaluate(f"window.saved = null, document.querySelector('{section} .save').click()")
        return ElementTree.fromstring(chromium.until("window.saved"))
    trend, first = saved("#against-load"), [entry["combination"] for entry in result.ranking
                                            if entry["case"] == "load 0.5"]
    assert len({path.get("d") for path in trend.findall(".//{*}path")}) == len(first)
    assert "load, as a multiple of the workload's own" in trend.itertext()
    title, *cells = saved("#ranking").itertext()
    assert title.endswith(", load 0.5") and cells[::2] == first


def test_the_folder_alone_decides_the_page(report, run, tmp_path):
    page = report(*write_two_sites(tmp_path, link="100mb/s"))
    first = page.read_bytes()
    (tmp_path / "grid.xml").unlink()
    (tmp_path / "jobs.csv").unlink()
    page.parent.rename(tmp_path / "moved")
    run("pbsgrid", "report", "moved")
    assert (tmp_path / "moved" / "report.html").read_bytes() == first


@pytest.mark.parametrize("name, old, new, cause", [
    ("report.html", "pbsgrid report", "hand", "is not an earlier report"),
    ("summary.json", '"format": 2', '"format": 99', "no format that this version knows"),
    ("summary.json", '"format"', "format", "summary.json:2:"),
    ("summary.json", '"window"', '"door"', "has no window"),
    ("grid.xml", 'cores="40"', 'cores="1"', "is not a list of the grid's cores"),
    ("transfers.csv", "far hub work", "far work", 'transfers.csv:2: route "far work"'),
    ("jobs.csv", r"j19,.*\n", "", "jobs.csv is cut off or edited: it has 19 jobs"),
    ("jobs.csv", r"9\n\Z", "", "jobs.csv is cut off: its last line has no end"),
    ("transfers.csv", r"j19,.*\n", "", "transfers.csv is cut off or edited"),
])
def test_a_damaged_folder_is_refused(report, run, tmp_path, name, old, new, cause):
    page = report(*write_two_sites(tmp_path))
    path = page.parent / name
    path.write_text(re.sub(old, new, path.read_text()))
    before = page.read_bytes()
    assert cause in run("pbsgrid", "report", "out", status=1).stderr
    assert page.read_bytes() == before


def test_it_needs_one_finished_folder(run):
    assert "no summary.json" in run("pbsgrid", "report", ".", status=1).stderr
    assert "needs one folder" in run("pbsgrid", "report", status=2).stderr
