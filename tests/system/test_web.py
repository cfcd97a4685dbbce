"""pbsgrid web: who may ask, and what it answers. test_web_page.py drives its page."""
import json
import shutil
import socket
import tempfile
import time
from pathlib import Path

from conftest import BIN
from live import wait_until
from serving import serving
from test_live_tcp import GUEST, needs_root

pytest_plugins = ["live"]


def states(web, **filters):
    return {job["id"].split(".")[0]: job["state"]
            for job in web.call("view", **filters)["job_page"]["rows"]}


def test_it_needs_its_token_its_host_and_its_origin(live):
    small = live.small()
    job = small.qsub("-h")
    with serving(small) as web, serving(small) as other:
        own = f"127.0.0.1:{web.port}"
        for change in [{"Authorization": None}, {"Authorization": f"Bearer {other.token}"},
                       {"Authorization": f"Bearer {web.token[:-1]}"}, {"Origin": "null"},
                       {"Host": f"example.org:{web.port}"}, {"Host": f"127.0.0.1:{other.port}"},
                       {"Origin": "http://example.org"}, {"Origin": f"http://{own}.example.org"},
                       {"Origin": f"http://127.0.0.1:{other.port}"}]:
            for target, method in ("/", "GET"), ("/api/delete", "POST"), ("/nothing", "GET"):
                reply = web.send(target, json.dumps({"job": job}), method, **change)
                assert reply.status == 403 and web.token not in reply.body
        assert [web.send(*request).status for request in [
            ("/api/delete", json.dumps({"job": job}), "GET"), ("/nothing",), ("/api/view", "[]"),
            ("/api/view", '{"jobs": 1}'), ("/api/delete", '{"job": "all"}'),
            ("/api/delete", '{"job": "0@/tmp"}'), ("/api/advance", '{"time": "--help"}'),
            ("/api/submit", '{"options": "other.pbs"}'), ("/api/submit", "x" * (2 << 20)),
        ]] == [405, 404, 400, 400, 400, 400, 400, 400, 413]
        assert states(web) == {job: "H"}

        page = web.send(f"/?token={web.token}", method="GET", Authorization=None,
                        Host=f"localhost:{web.port}")
        assert page.status == 200 and page.headers["Cache-Control"] == "no-store"
        assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
        assert [line.split()[1] for table in Path("/proc/net").glob("tcp*")
                for line in table.read_text().splitlines()
                if line.split()[1].endswith(f":{web.port:04X}") and line.split()[3] == "0A"] == [
            f"0100007F:{web.port:04X}"]
        assert "cannot listen" in small.run("pbsgrid", "web", "--port", web.port, status=1).stderr


def test_a_client_may_leave_while_it_waits_for_records(live):
    small = live.small()
    with serving(small) as web:
        first = web.call("changes")["from"]
        body = json.dumps({"from": str(first)})
        with socket.create_connection(("127.0.0.1", web.port)) as leaver:
            leaver.sendall(f"POST /api/changes?token={web.token} HTTP/1.1\r\nHost: 127.0.0.1:"
                           f"{web.port}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            assert states(web) == {}
        assert web.call("changes", **{"from": str(first)}) == {"from": first, "records": []}
        small.qsub("-t", "1-30", "-h")
        news = web.call("changes", **{"from": str(first)})
        assert news["from"] == first + 30
        assert [record["name"] for record in news["records"]] == [
            f"0[{i}].pbsgrid" for i in range(11, 31)]
        assert list(states(web, **{"job offset": "28"})) == ["0[29]", "0[30]"]
        assert states(web, jobs="stdin [7]") == {"0[7]": "H"} and states(web, state="QR") == {}


@needs_root
def test_it_has_its_starters_rights(live):
    system = live.small("--port", "0", "--shared")
    system.qmgr("set server query_other_jobs = false")
    secret = system.qsub("-N", "secret", "-W", "stagein=a@far:/data/a")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        for program in "pbsgrid", "qsub", "qdel":
            shutil.copy(BIN / program, folder)
        env = {"PATH": folder, "PBS_DEFAULT": f"localhost:{system.status()['port']}"}
        with serving(system, env=env, cwd=folder, user=GUEST, group=GUEST, extra_groups=[]) as web:
            own = web.call("submit", script="true")["text"].split(".")[0]
            view = web.call("view", job=secret)
            assert list(states(web)) == [own] and not view["manager"]
            assert "secret" not in str(view) and "/data/a" not in str(view)
            for action in "delete", "explain", "output", "advance", "changes":
                assert web.call(action, job=secret, time="1h")["error"]
            assert "error" not in web.call("delete", job=own)


def test_the_view_has_advance_reservations(live):
    system = live.small()
    start = time.strftime("%Y%m%d%H%M", time.gmtime(system.status()["clock"]["time"] + 3600))
    name = system.run("pbs_rsub", "-R", start, "-D", "600", "-l", "nodes=2").stdout.split()[0]
    with serving(system) as web:
        [shown] = web.call("view")["reservations"]
    assert (shown["name"], shown["nodes"], shown["end"] - shown["start"]) == (name, 2, 600)


def test_a_script_is_explained_and_not_submitted(live):
    system = live()
    script = "#PBS -l nodes=1:gpus=1,walltime=60\n"
    told = json.loads(system.run("pbsgrid", "explain", "--json", "--script", "-", "--qsub", "-N x",
                                 input=script).stdout)
    assert system.run("qstat").stdout == "" and told["name"] == "x"
    assert [site["name"] for site in told["sites"] if site["chosen"]] == [told["site"]]
    assert any(site["why_not"] for site in told["sites"])
    assert any(site["finish"] == told["end"] for site in told["sites"])
    job = system.qsub(script=script)
    real = json.loads(system.run("pbsgrid", "explain", "--json", job).stdout)
    assert (real["start"], real["hosts"]) == (told["start"], told["hosts"])
    assert "would be refused" in system.run("pbsgrid", "explain", "--script", "-", status=1,
                                            input="#PBS -l nodes=999:ppn=999\n").stderr


def test_output_is_read_while_a_job_runs_and_where_it_is_delivered(live, tmp_path):
    system = live.stopped()
    system.env["HOME"] = str(tmp_path)
    system.up("--execute")
    with serving(system) as web:
        job = web.call("submit", options="-o '${PBS_JOBID}.txt' -e /dev/null", script=(
            "echo early; until [ -e ~/go ]; do sleep 0.02; done; seq 30000"))["text"].strip()
        wait_until(lambda: (web.call("output", job=job)["output"] or {}).get("text") == "early\n")
        (tmp_path / "go").touch()
        system.run("pbsgrid", "wait", job)
        streams = web.call("output", job=job)
    assert streams["errors"] is None and streams["output"]["path"] == f"{tmp_path}/{job}.txt"
    assert streams["output"]["cut"] and streams["output"]["text"].endswith("\n30000\n")
