"""qstat and qdel against a mock server, with made-up replies."""
import json
import shlex
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest

from mock_server import DONE, HEAD, JOB, QUEUE, UNKNOWN, job, refusal, status

pytest_plugins = ["mock_server"]


def test_prints_known_jobs_among_unknown_ones(run, server):
    server.replies = [UNKNOWN, job("2.head01"), job("3.head01")]
    done = run("qstat", "1", "2.head01.example.org\n", "x y", "3@head01", status=1)
    assert [row.split()[0] for row in done.stdout.splitlines()[2:]] == ["2.head01", "3.head01"]
    assert done.stderr == ("qstat: Unknown Job Id Error 1.head01\n"
                           "qstat: illegally formed destination: x y\n")
    assert [request["id"] for request in server.requests] == [
        "1.head01", "2.head01.example.org", "3.head01"]


def test_a_row_is_six_words_and_the_id_is_whole(run, server):
    long_id = "123456[789].a-very-long-name.example.org"
    server.replies = [job(long_id, Job_Name="é" * 20 + " b\nc", Job_Owner="u" * 20 + "@h",
                          queue="")]
    rows = run("qstat", encoding="utf-8").stdout.splitlines()
    assert [row.split() for row in rows[2:]] == [
        [long_id, "..." + "é" * 8 + "_b\\nc", "u" * 15, "0", "-", "--"]]


@pytest.mark.parametrize("options", ["-f", "-f1"])
def test_values_cannot_forge_lines_or_move_the_terminal(run, server, options):
    server.replies = [job("1\r", comment="a\n    exit_status = 0", x="\x1b[2J\x9b\u2028\udcffé")]
    assert run("qstat", options, encoding="utf-8").stdout == (
        "Job Id: 1\\x0d\n"
        "    comment = a\\n    exit_status = 0\n"
        "    x = \\x1b[2J\\xc2\\x9b\\xe2\\x80\\xa8\\xffé\n\n")


def test_messages_are_one_safe_line(run, server):
    server.replies = [refusal(15007, "no\n\x1b[2J")]
    assert run("qdel", "1", status=159).stderr == "qdel: no\\n\\x1b[2J 1.head01\n"


def test_folds_at_commas_and_never_inside_a_character(run, server):
    server.replies = [job("1", v=f"{'a' * 60},{'b' * 20},c", w="x" + "é" * 40)]
    assert run("qstat", "-f", encoding="utf-8").stdout.splitlines()[1:5] == [
        f"    v = {'a' * 60},", f"\t{'b' * 20},c", f"    w = x{'é' * 35}", f"\t{'é' * 5}"]


def test_dates_are_local(run, env, server):
    env["TZ"] = "EST5"
    server.replies = [job("1", ctime="86400", mtime="soon")]
    assert "ctime = Thu Jan  1 19:00:00 1970\n    mtime = soon\n" in run("qstat", "-f").stdout


@pytest.mark.parametrize("words, name, extension", [
    ("12", "12.head01", None), ("all", "all", None), ("ALL@head01", "all", None),
    ("-W 3 12", "12.head01", "deldelay=3"), ("-p 12", "12.head01", "delpurge=1"),
    ("-a 12", "12.head01", "delasync"), ("12 -m 'wrong input'", "12.head01", "wrong input"),
    ("-t 1,4-5 12[]", "12[].head01", "array_range=1,4-5"),
])
def test_qdel_options_reach_the_server(run, server, words, name, extension):
    server.replies = [DONE]
    run("qdel", *shlex.split(words))
    assert [(sent["id"], sent["extension"]) for sent in server.requests] == [(name, extension)]


def test_qdel_goes_on_and_an_unknown_id_hides_no_other_failure(run, server):
    server.replies = [refusal(15007, "Unauthorized Request "), UNKNOWN, DONE]
    run("qdel", "1", "2\n", "3", status=159)
    assert len(server.requests) == 3


@pytest.mark.parametrize("words, code, cause", [
    ("qstat -p", 2, "-p is not supported"), ("qstat -Qu ann", 2, "conflicting"),
    ("qstat -ir", 2, "conflicting"), ("qstat -F yaml", 2, "json"),
    ("qstat -1", 2, "needs -f"), ("qstat --wide", 2, "--wide"),
    ("qdel -c 1", 2, "takes no id"), ("qdel -p -a 1", 2, "mutually exclusive"),
    ("qdel -W soon 1", 2, "soon"), ("qdel 1 -W", 2, "requires an argument"),
    ("qdel -t '' 1[]", 2, "empty"), ("qdel -m delpurge=1 1", 2, "for an option"),
    ("qdel -t 1 all", 1, "array"), ("qdel ''", 1, "illegally formed"),
    ("qstat 1@head01:port", 188, "HOST:PORT"),
])
def test_says_why_without_asking_the_server(run, server, words, code, cause):
    done = run(*shlex.split(words), status=code)
    assert cause in done.stderr and not done.stdout and not server.requests


@pytest.mark.parametrize("command", ["qstat", "qdel"])
def test_no_server(run, command):
    (line,) = run(command, "1", "2", status=111).stderr.splitlines()
    assert all(text in line
               for text in ("cannot connect to server", "Connection refused", "pbsgrid up"))


def test_an_operand_can_name_a_folder(run, env, server):
    folder = env.pop("PBSGRID_DIR")
    server.replies = [job("1.head01")]
    assert "1.head01" in run("qstat", "2", f"@{folder}", status=111).stdout


@pytest.mark.parametrize("reply, code, cause", [
    (None, 15171, "closed the connection"), (b"hello", 15033, "cannot decode"),
    (job("1")[:-1], 15085, "did not answer in time"), (refusal(15104, "odd"), 1, "odd"),
])
def test_a_broken_server_is_a_failure(run, env, server, reply, code, cause):
    if code == 15085:
        env["PBSAPITIMEOUT"] = "1"
    server.replies = [reply]
    done = run("qstat", status=code % 256)
    assert cause in done.stderr and not done.stdout


def test_a_full_disk_is_a_failure(env, server):
    server.replies = [job("1")]
    with open("/dev/full", "w") as full:
        done = subprocess.run(["qstat"], env=env, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and done.stderr.startswith("qstat: cannot write")


def test_qdel_can_purge_completed_jobs(run, server):
    server.replies = [DONE]
    run("qdel", "-b", "1", "-c")
    ((name, extension),) = [(sent["id"], sent["extension"]) for sent in server.requests]
    assert name == "" and extension.startswith("purgecomplete=")


@pytest.mark.parametrize("words, criteria, extension", [
    ("-f -uann", {"User_List": "ann"}, "summarize_arrays"),
    ("-fx -u ann,bob", {"User_List": "ann,bob"}, "summarize_arrays"),
    ("-f -1 short", {"destination": "short"}, "summarize_arrays"),
    ("-it -u ann short", {"User_List": "ann", "job_state": "EHQTW", "destination": "short"}, None),
    ("-e", {}, "exec_queue_only"), ("-f @head01", {}, "summarize_arrays"),
    ("-r -u ann 12", {}, "summarize_arrays"),
])
def test_qstat_has_the_server_select(run, server, words, criteria, extension):
    server.usual = status(JOB, {})
    run("qstat", *words.split())
    sent = server.requests[-1]
    assert {name: value for name, value, _ in sent.get("criteria", [])} == criteria
    assert sent["extension"] == extension


def test_completed_jobs_can_be_left_out(run, server):
    server.replies = [status(JOB, {"1": {"job_state": "C"}, "2": {"job_state": "R"}})]
    assert [row.split()[0] for row in run("qstat", "-c").stdout.splitlines()[2:]] == ["2"]


@pytest.mark.parametrize("option, resources, cells", [
    ("-a", {"nodes": "2:ppn=4:ib+node7:ppn=2+3", "nodect": "6"}, "6 13 -- -- R 00:01:00"),
    ("-a", {"select": "2:ncpus=8:mem=1gb+1", "pmem": "2gb"}, "-- 17 2gb -- R 00:01:00"),
    ("-a", {"procs": "9", "cput": "05:00:00", "walltime": "01:00:00"},
     "-- 9 -- 05:00:00 R 00:00:07"),
    ("-G", {"mem": "1025mb", "walltime": "100:00:00"}, "-- -- 2gb 100:00:00 R 00:01:00"),
    ("-M", {"mem": "1gb", "ncpus": "2"}, "-- 2 128mw -- R 00:01:00"),
])
def test_the_wide_table_works_out_what_a_job_asks(run, server, option, resources, cells):
    attributes = {f"Resource_List.{name}": value for name, value in resources.items()}
    attributes.update({"job_state": "R", "resources_used.walltime": "00:01:00",
                       "resources_used.cput": "00:00:07"})
    server.replies = [HEAD, status(JOB, {"1": attributes})]
    assert run("qstat", option).stdout.splitlines()[5].split()[5:] == cells.split()


def test_many_hosts_are_folded_unless_on_one_line(run, server):
    hosts = "+".join(f"node{number}/0" for number in range(30))
    server.replies = [HEAD, job("1", exec_host=hosts, comment="why")] * 2
    *lines, comment = run("qstat", "-ns").stdout.splitlines()[6:]
    assert "".join(map(str.strip, lines)) == hosts and max(map(len, lines)) < 80
    assert comment == "   why"
    assert run("qstat", "-n1").stdout.endswith(f"   {hosts}\n")
    assert {"exec_host", "comment"} < {name for name, _, _ in server.requests[1]["wanted"]}


EVERY_BYTE = bytes(range(1, 256)).decode(errors="surrogateescape") + "\ufffe\uffff"
MARKUP = "<a b=\"c\">&amp;]]>\\ é\n\r\t'"


def test_xml_is_one_valid_line_whatever_the_bytes(run, server):
    server.replies = [status(JOB, {"1<": {"comment": MARKUP, "x": EVERY_BYTE, "9 <.é>": ""}}),
                      UNKNOWN, job("3")]
    _, line = run("qstat", "-f", "-x", "1", "2", "3", status=153, text=False).stdout.splitlines()
    first, third = ElementTree.XML(line)
    assert (first.findtext("Job_Id"), third.findtext("Job_Id")) == ("1<", "3")
    assert first.findtext("comment") == MARKUP
    assert first.findtext("x").startswith("\\x01\\x02") and len(first[3]) == 1


def test_json_is_valid_whatever_the_bytes(run, server):
    server.replies = [status(JOB, {EVERY_BYTE: {"comment": MARKUP, EVERY_BYTE: EVERY_BYTE}}), HEAD]
    (shown,) = json.loads(run("qstat", "-f", "-F", "json", text=False).stdout)["Jobs"].values()
    assert shown["comment"] == MARKUP and len(shown) == 2


@pytest.mark.parametrize("reply, operands, code", [(status(JOB, {}), [], 0), (UNKNOWN, ["9"], 153)])
def test_json_has_jobs_even_when_there_are_none(run, server, reply, operands, code):
    server.replies = [reply, HEAD]
    document = json.loads(run("qstat", "-x", "-f", "-F", "json", *operands, status=code).stdout)
    assert document.pop("timestamp") > 0
    assert document == {"pbs_version": "6.1.3", "pbs_server": "head01", "Jobs": {}}


def test_json_speaks_pbs_pro(run, server):
    server.replies = [status(JOB, {
        "1": {"Job_Name": "2024", "job_state": "C", "exit_status": "-11", "start_time": "0",
              "Resource_List.nodect": "2", "Resource_List.nodes": "1:ppn=2", "umask": "007",
              "Variable_List": "A=1,B=x\\,y=z,C", "exec_port": "15003"},
        "2": {"job_state": "C", "exit_status": "271"}, "3": {"job_state": "C"},
        "4[]": {"job_state": "C"}, "5": {"job_state": "R"}}), HEAD]
    epoch = "Thu Jan  1 00:00:00 1970"
    assert json.loads(run("qstat", "-f", "-F", "json").stdout)["Jobs"] == {
        "1": {"Job_Name": "2024", "job_state": "F", "Exit_status": -11, "start_time": epoch,
              "stime": epoch, "Resource_List": {"nodect": 2, "nodes": "1:ppn=2"}, "umask": "007",
              "Variable_List": {"A": "1", "B": "x,y=z", "C": ""}},
        "2": {"job_state": "F", "Exit_status": 265}, "3": {"job_state": "F", "Exit_status": 265},
        "4[]": {"job_state": "F"}, "5": {"job_state": "R"}}


def test_queues_and_servers_as_documents(run, server):
    queue = status(QUEUE, {"batch": {"total_jobs": "3"}})
    server.replies = [queue, HEAD, HEAD, HEAD, queue]
    assert json.loads(run("qstat", "-Qf", "-Fjson").stdout)["Queue"] == {"batch": {"total_jobs": 3}}
    assert list(json.loads(run("qstat", "-Bf", "-Fjson").stdout)["Server"]) == ["head01"]
    assert ElementTree.XML(run("qstat", "-Qx").stdout).findtext("Queue/name") == "batch"


def test_plain_formats_do_not_load_libxml2(run, env, server):
    server.usual = job("1")
    traced = {**env, "LD_DEBUG": "files"}
    assert "libxml2" not in run("qstat", "-f", env=traced).stderr
    assert "libxml2" in run("qstat", "-x", env=traced).stderr
