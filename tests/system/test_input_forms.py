"""A file as people save, join, pack or type it gives the same result, or the cause."""
import bz2
import gzip
import io
import lzma
import os
import subprocess
import tarfile
import zipfile

import pytest

from conftest import lacking
from replaying import NOON, record, replay, run_record, swf_line

USED = "resources_used.cput=00:00:09 resources_used.walltime=00:00:10"
RECORDS = [record(0, "Q", "1.srv", "queue=batch"),
           run_record("1.srv", 0, 10, "a/0-1", extra=USED).replace("=ann", "=josé"),
           run_record("2.srv", 20, None, "a/0-19", extra="Resource_List.walltime=24:00:00"),
           run_record("2.srv", 20, 30, "a/0-19", extra=USED)]
LOG = "".join(RECORDS)
TRACE = "; MaxProcs: 4\n" + swf_line(1, 0, 100000, 2) + swf_line(2, 5, 10, 4)
TABLE = "id,submit,runtime,user\n1,0,1.5,José\n2,5,10,Josè\n"
WORKFLOW = ('<?xml version="1.0" encoding="UTF-8"?>\n<workflow name="w">\n'
            '<task name="é" runtime="30s"/>\n</workflow>\n')


@pytest.fixture
def read(run, tmp_path):
    def replay_bytes(data, *options, **more):
        (tmp_path / "w").write_bytes(data.encode() if isinstance(data, str) else data)
        return replay(run, tmp_path / "out", "w", *options, **more)
    return replay_bytes


@pytest.fixture
def refusal(run, tmp_path):
    def refuse(data, *words):
        (tmp_path / "w").write_bytes(data.encode() if isinstance(data, str) else data)
        done = run("pbsgrid", *(words or ["replay"]), "w", status=1)
        return " ".join((done.stdout + done.stderr).split())
    return refuse


def left_out(result):
    return [warning for warning in result.summary["warnings"] if "not read" in warning]


@pytest.mark.parametrize("text", [LOG, TRACE, TABLE, WORKFLOW],
                         ids=["log", "trace", "table", "workflow"])
def test_marks_line_ends_and_gzip_members(read, text):
    wanted = read(text).files()
    data = text.encode()
    for form in (text.replace("\n", "\r\n"), "\ufeff" + text,
                 text.replace("\n", "\r") + "\n", text.rstrip(),
                 "\n\ufeff".join(text.rsplit("\n", 2)),
                 gzip.compress(data[:30]) + gzip.compress(data[30:]) + bytes(70000)):
        assert read(form).files() == wanted


@pytest.mark.parametrize("text", [LOG, TRACE, TABLE, WORKFLOW],
                         ids=["log", "trace", "table", "workflow"])
def test_copies_and_dangling_links_in_a_folder(run, tmp_path, text):
    folder = tmp_path / "in"
    (folder / "backup").mkdir(parents=True)
    (folder / "week").write_text(text)
    wanted = replay(run, tmp_path / "out", "in").files()
    (folder / "week.gz").write_bytes(gzip.compress(text.encode()))
    (folder / "backup/a copy of week").write_text(text)
    for name, target in ("current", "gone"), ("loop", "loop"), ("latest", "week"), ("up", "."):
        (folder / name).symlink_to(target)
    assert replay(run, folder / "out", "in").files() == wanted
    assert replay(run, folder / "out", "in").files() == wanted
    named = replay(run, tmp_path / "out", "in/week.gz", "in/week")
    assert len(named.rows) == (2 if text == WORKFLOW else wanted["jobs.csv"].count(b"\n") - 1)


def test_files_that_only_begin_alike_are_both_read(run, tmp_path):
    for job in 1, 2:
        (tmp_path / f"w{job}").write_text("; Note: long\n" * 999 + swf_line(job, 0, 1, 1))
    assert len(replay(run, tmp_path / "out", "w1", "w2").rows) == 2


def test_a_return_in_the_first_record_ends_no_line(read):
    """A script that was saved on Windows can leave one in its job's name."""
    def log(name):
        return run_record("1.srv", 0, 10, "a/0").replace(" queue=", f" jobname={name} queue=") + LOG

    assert "\r" in log("a\r").partition("\n")[0]
    wanted = read(log("a")).files()
    assert read(log("a\r")).files() == wanted


def test_names_in_a_legacy_encoding_stay_apart(read):
    result = read(TABLE.encode("cp1252"))
    assert result.column("user") == {"1": r"Jos\351", "2": r"Jos\350"}


def test_locale_and_zone_change_nothing(read, env, tmp_path):
    """Turkish has a decimal comma, and an I whose lower case is not i."""
    if not os.path.exists("/usr/share/i18n/locales/tr_TR"):
        lacking("the sources of locales")
    subprocess.run(["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", tmp_path / "tr_TR"], check=True)
    turkish = {**env, "LOCPATH": str(tmp_path), "LC_ALL": "tr_TR", "TZ": "XYZ-5:45ABC"}
    assert subprocess.check_output(["locale", "decimal_point"], env=turkish) == b",\n"
    for text in LOG, "ID,SUBMIT,RUNTIME,user\n1,1 Mar 2024 8:00 PM,1.5MIN,é\n":
        usual = read(text)
        wanted = usual.files(), usual.printed
        abroad = read(text, env=turkish)
        assert (abroad.files(), abroad.printed) == wanted


# ---- Job tables ----

@pytest.mark.parametrize("separator, cells", [
    (",", ['"1,500"', '"1,234,567.5"']), (";", ["1.500", "1.234.567,5"]),
    (";", ["1\u00a0500", "1\u202f234\u202f567,5"]), (";", ["1’500", "1'234'567.5"]),
    (";", ["1500,000", "1234567,500"]), ("\t", ["1,500 min", "1234567.5"]),
    (",", ["１５００", "1.2345675E+06"]), (";", ["1,500e3", "14-06:56:07.5"]),
    (",", ["0 days 00:25:00", '"14 days, 6:56:07.5"']), (",", ["25 minutes", "1234567.5 secs"]),
], ids=range(10))
def test_spellings_of_numbers(read, separator, cells):
    rows = [["id", "submit", "runtime"], ["a", "0", cells[0]], ["b", "0", cells[1]]]
    result = read("".join(separator.join(row) + "\n" for row in rows))
    first = "90000" if "1,500 min" in cells else "1500"
    assert result.column("execution_time") == {"a": first, "b": "1234567.5"}


@pytest.mark.parametrize("text", ["id,submit,runtime\n1,0,1.125\n",
                                  "id;submit;runtime\n1;0;1.125\n2;0.5;1\n",
                                  "id;submit;runtime\n1;0;1,125\n2;0,5;1\n"])
def test_three_decimals(read, text):
    assert read(text).jobs["1"]["execution_time"] == "1.125"


@pytest.mark.parametrize("first, second", [
    ("2024-03-01 20:00:00", "2024-03-13T20:00:00Z"),
    ("2024-03-01T22:00:00+02:00", "13-Mar-2024 20:00"),
    ("01.03.2024 20:00", "2024/3/13 20:00:00"), ("3/1/2024 8:00 PM", "3/13/2024 20:00"),
    ("01/03/2024 20:00:00", "13/03/2024 20:00:00"),
    ("Fri Mar  1 20:00:00 2024", "Mar 13, 2024 8:00:00 pm")])
def test_dates(read, first, second):
    result = read(f"id;submit;runtime;deadline\na;{first};5;{second}\nb;{second};5;1h\n")
    assert result.starts(1709323200) == {"a": 0, "b": 12 * 86400}
    assert result.jobs["a"]["deadline"] == result.jobs["b"]["submission_time"]


def test_the_day_numbers_of_a_spreadsheet(read, refusal):
    rows = ";runtime;deadline (serial)\na;45352,833333;5;45353\nb;45353;5;\n"
    assert "w:1: the numbers in submit could be seconds or a spreadsheet's dates" in refusal(
        "id;submit" + rows.replace(";45353\n", ";\n"))
    result = read("id;submit (serial)" + rows)
    assert result.starts(1709323200) == {"a": 0, "b": 4 * 3600}
    assert result.jobs["a"]["deadline"] == result.jobs["b"]["submission_time"]
    whole = ",runtime\na,45352,5\nb,45360,5\n"
    assert "spreadsheet" in read("id,submit" + whole).summary["warnings"][0]
    assert read("id,submit (s)" + whole).summary["warnings"] == []


@pytest.mark.parametrize("head", [
    "id,Submit (s),Run time [min],walltime_hours,Mem (GB),after\n",
    "id,submit,runtime,walltime,mem,after\n,s,(min),h,GB,-\n",
    "id,submit,runtime_min,walltime_h,mem_gb,after\n" * 2])
def test_units_in_or_below_the_header(read, tmp_path, head):
    (tmp_path / "g").write_text('<grid><site name="a"><nodes count="1" cores="2" memory="4gb"/>'
                                "</site></grid>")
    result = read(head + "1,0,1.5,2,4,\n2,0,10s,0:30,NA,1.0\n3,0,1,1,5,\n", "--grid", "g")
    assert result.starts() == {"1": 0, "2": 90}
    assert result.column("requested_time") == {"1": "7200", "2": "30", "3": "3600"}


@pytest.mark.parametrize("rows, cause", [
    ("1;0;1.500\n", 'w:2: runtime: the point in "1.500" could mark thousands or decimals'),
    ("1;0.5;1,5\n2;0;1,500\n", 'w:3: runtime: the comma in "1,500" could mark'),
    ("1;0;1,2,3\n", 'w:2: runtime: "1,2,3" is not a time'),
    ("1;0;12 34\n", 'w:2: runtime: "12 34" is not a time'),
    ("1;01/02/2024;1\n", 'w:2: submit: "01/02/2024" could have the day or the month first'),
    ("1;2023-02-30;1\n", 'w:2: submit: "2023-02-30" is not a date'),
    ("1;3/13/24;1\n", 'w:2: submit: "3/13/24" is not a date'),
    ("1;2024-01-02;1\n2;60;1\n", "w:3: submit: some rows have a date and some do not"),
    ("1;0;1;2024-01-02\n", 'w:2: deadline: the date "2024-01-02" needs an earlier one in submit'),
], ids=range(9))
def test_doubtful_cells_are_refused(refusal, rows, cause):
    assert cause in refusal("id;submit;runtime;deadline\n" + rows)


def test_a_title_with_another_remark_is_another_column(read):
    result = read("id,submit,runtime,cores (per node)\n1,0,1,4\n")
    assert result.summary["warnings"] == ['the column "cores (per node)" is ignored']


# ---- Stray and cut-off lines ----

@pytest.mark.parametrize("text, cut, line", [(TABLE, "3,9,12", 4), (TABLE, "3,9", 4),
                                             (TRACE, "3 9 -1 12", 4)])
def test_lines_that_are_no_job_are_counted_and_located(read, text, cut, line):
    wanted = read(text).rows
    result = read(text + cut)
    assert result.rows == wanted
    assert left_out(result) == [f"lines that are cut off were not read: 1, the first at w:{line}"]
    result = read(text + "Connection closed.\n" + "word " * 20 + "\n")
    assert result.rows == wanted
    assert left_out(result)[0].endswith(f"not read: 2, the first at w:{line}")


def test_traces_from_other_tools(read):
    assert read("# made in R\n" + TRACE.replace("100000", "1e+05")).rows == read(TRACE).rows
    joined = read(TRACE + swf_line(3, 9, 1, 1).rstrip() + swf_line(4, 9, 1, 1))
    assert left_out(joined)[0].endswith("not read: 1, the first at w:4")


@pytest.mark.parametrize("number, end", [
    (2, "a/0-1"), (2, "walltime=2"), (2, "Resource_L"), (3, "11/1"), (3, ";E;2.s"), (3, "end=17"),
    (3, "Exit_status="), (3, "cput=00:00:09"), (3, "walltime=00:0")])
def test_a_cut_off_record_is_left_out_even_with_another_after_it(read, number, end):
    whole = "".join(RECORDS[:number])
    cut = RECORDS[number][:RECORDS[number].index(end) + len(end)]
    for following in "", run_record("3.srv", 40, 50, "b/0"):
        wanted = read(whole + following).files()["runs.csv"]
        result = read(whole + cut + following)
        assert result.files()["runs.csv"] == wanted
        assert left_out(result) == [
            f"lines that are cut off were not read: 1, the first at w:{number + 1}"]


@pytest.mark.parametrize("change", [
    lambda line: "accounting/20231115:" + line, lambda line: line.rstrip(),
    lambda line: "Nov 15 12:00:00 head PBS_Server[7]: " + line,
    lambda line: line.replace("11/15/2023 ", "2023-11-15T")], ids=["grep", "cat", "syslog", "iso"])
def test_logs_that_went_through_other_tools(read, change):
    wanted = read(LOG).files()
    assert read("".join(map(change, RECORDS))).files() == wanted


@pytest.mark.parametrize("text, cause", [
    ("id,submit,runtime\n", ""), ("; MaxProcs: 4\n", ""), (RECORDS[0], ""),
    (RECORDS[2], "; jobs that start and never end: 1"),
    (swf_line(1, 0, -1, 1), "; skipped records: 1, the first for this reason: no run time"),
    (record(9, "E", "1", f"start=0 end={NOON}"), "; skipped records: 1, the first for this reason"),
    (RECORDS[1][:60], "; lines that are cut off were not read: 1, the first at w:1"),
], ids=range(7))
def test_no_usable_job_is_an_error(refusal, text, cause):
    assert "w: there is no usable job" + cause in refusal(text)


# ---- What is not text ----

def zipped(name):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(name, LOG)
    return packed.getvalue()


def tarred():
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        member = tarfile.TarInfo("log")
        member.size = len(LOG.encode())
        archive.addfile(member, io.BytesIO(LOG.encode()))
    return packed.getvalue()


@pytest.mark.parametrize("data", [
    bz2.compress(LOG.encode()), lzma.compress(LOG.encode()), b"\x28\xb5\x2f\xfd\x04\x58\x11\0\0a\n",
    gzip.compress(gzip.compress(LOG.encode())), zipped("log"), tarred(), LOG.encode("utf-16"),
    LOG.encode("utf-16-be"), LOG.encode("utf-32"),
], ids=range(9))
def test_what_is_not_text_is_refused(refusal, run, tmp_path, data):
    for words in ["replay"], ["import"], ["place"], ["replay", "/dev/null", "--grid"]:
        assert "is not plain text: unpack" in refusal(data, *words)
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / "day").write_bytes(data)
    done = run("pbsgrid", "replay", "logs", status=1)
    assert "day was not read, because it is not plain text" in done.stderr


PACKED = gzip.compress(LOG.encode())


@pytest.mark.parametrize("data, cause", [
    (PACKED[:2], "gzip data is cut short"), (PACKED[:99], "gzip data is cut short"),
    (PACKED + PACKED[:1], "gzip data is cut short"),
    (PACKED[:40] + bytes(9) + PACKED[49:], "gzip data is damaged"),
    (PACKED + LOG.encode(), "joined to something that is not gzip"),
    ("11/15/2023 12:00:00.123;08;PBS_Server.1;Job;1.srv;Job Run\n", "in server_priv/accounting"),
], ids=range(6))
def test_damage_is_named(refusal, data, cause):
    assert cause in refusal(data)


# ---- Grid files ----

@pytest.mark.parametrize("declared, actual", [("UTF-16", "utf-16"), ("utf-8", "utf-8-sig"),
                                              ("ISO-8859-1", "latin-1")])
def test_encodings_of_a_grid_file(read, tmp_path, declared, actual):
    (tmp_path / "g").write_text(f'<?xml version="1.0" encoding="{declared}"?>\n<grid name="Genève">'
                                '<site name="a"><nodes count="1" cores="3"/></site></grid>', actual)
    assert read(TABLE, "--grid", "g").summary["grid"]["name"] == "Genève"
