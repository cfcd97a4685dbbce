"""pbsgrid web, for a System of live.py."""
import contextlib
import http.client
import json
import re
import subprocess
from collections import namedtuple

Reply = namedtuple("Reply", "status headers body")


class Web:
    def __init__(self, address):
        self.address = address
        port, self.token = re.fullmatch(r"http://127\.0\.0\.1:(\d+)/\?token=(\w{32})",
                                        address).groups()
        self.port = int(port)

    def send(self, target, body=b"", method="POST", **headers):
        """A header of None is left out."""
        headers = {"Authorization": f"Bearer {self.token}", **headers}
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 300)) as server:
            server.request(method, target, body or None,
                           {name: value for name, value in headers.items() if value})
            reply = server.getresponse()
            return Reply(reply.status, reply.headers, reply.read().decode())

    def call(self, action, **arguments):
        return json.loads(self.send(f"/api/{action}", json.dumps(arguments)).body)


@contextlib.contextmanager
def serving(system, *words, enter=(), **options):
    with subprocess.Popen([*enter, "pbsgrid", "web", *words], stdin=subprocess.DEVNULL, text=True,
                          stdout=subprocess.PIPE,
                          **{"env": system.env, "cwd": system.folder.parent, **options}) as process:
        try:
            yield Web(process.stdout.readline().strip())
        finally:
            process.terminate()
    assert process.returncode == 0
