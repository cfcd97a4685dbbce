"""Headless Chromium, driven through ChromeDriver's WebDriver protocol on a loopback port."""
import base64
import contextlib
import http.client
import json
import os
import re
import shutil
import subprocess
import tempfile
import time

from conftest import lacking

ARGUMENTS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
             "--disable-background-networking", "--disable-component-update", "--hide-scrollbars",
             "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
TAB, ENTER, RIGHT = "\ue004", "\ue007", "\ue014"


class Browser:
    def __init__(self, port):
        self.port, self.session = port, "/session"

    def ask(self, path, method="POST", **body):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 300)) as driver:
            driver.request(method, self.session + path, json.dumps(body))
            reply = driver.getresponse()
            value = json.load(reply)["value"]
        assert reply.status == 200, value
        return value

    def devtools(self, command, **parameters):
        return self.ask("/goog/cdp/execute", cmd=command, params=parameters)

    def evaluate(self, expression):
        return self.ask("/execute/sync", script=f"return {expression}", args=[])

    def texts(self, selector):
        return self.evaluate(
            f"[...document.querySelectorAll({selector!r})].map(node => node.textContent)")

    def until(self, expression):
        """Waits for it to be true, and returns it."""
        deadline = time.monotonic() + 120
        while not (value := self.evaluate(expression)):
            assert time.monotonic() < deadline, (expression, self.errors(), self.texts("main"))
            time.sleep(0.02)
        return value

    def until_text(self, selector, text):
        self.until(f"[...document.querySelectorAll({selector!r})].some("
                   f"node => node.textContent.includes({json.dumps(text)}))")

    def press(self, keys, on=None):
        """Types as a user does, having first put the focus on the element that on selects."""
        if on:
            self.evaluate(f"document.querySelector({on!r}).focus()")
        self.ask("/actions", actions=[{"type": "key", "id": "keys", "actions": [
            {"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]}])

    def push(self, label):
        """A visible button, by the keyboard."""
        self.until("[...document.querySelectorAll('button')].some(button => button.offsetWidth && "
                   f"!button.disabled && button.textContent === {label!r} && !button.focus())")
        self.press(ENTER)

    def drag(self, selector, *points):
        """Through points, as shares of the element's width and height; one point is a click."""
        box = self.evaluate(f"(node => (node.scrollIntoView({{block: 'center'}}), node."
                            f"getBoundingClientRect()))(document.querySelector({selector!r}))")
        moves = [{"type": "pointerMove", "duration": 0, "x": round(box["x"] + x * box["width"]),
                  "y": round(box["y"] + y * box["height"])} for x, y in points]
        self.ask("/actions", actions=[{"type": "pointer", "id": "mouse", "actions": [
            moves[0], {"type": "pointerDown", "button": 0}, *moves[1:],
            {"type": "pointerUp", "button": 0}]}])

    def errors(self):
        return self.ask("/se/log", type="browser")

    def visit(self, address, width=1000, scheme="light", media="screen"):
        """Every page that a test looks at fits its window and logs nothing. Returns what it asked
        for."""
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=800,
                      deviceScaleFactor=1, mobile=False)
        self.devtools("Emulation.setEmulatedMedia", media=media,
                      features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.ask("/url", url="about:blank")
        self.ask("/se/log", type="performance")
        self.ask("/url", url=address)
        self.until("document.body.classList.contains('ready')")
        events = [json.loads(entry["message"])["message"]
                  for entry in self.ask("/se/log", type="performance")]
        assert self.errors() == []
        assert self.evaluate("document.documentElement.scrollWidth") <= width
        return [event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"]

    def open(self, path, *look, **more):
        """A report also asks for nothing."""
        assert path.exists()
        assert self.visit(path.as_uri(), *look, **more) == [path.as_uri()]

    def screenshot(self):
        """Of the whole page, as PNG."""
        size = self.devtools("Page.getLayoutMetrics")["cssContentSize"]
        return base64.b64decode(self.devtools("Page.captureScreenshot", captureBeyondViewport=True,
                                              clip={**size, "scale": 1})["data"])


@contextlib.contextmanager
def running():
    for program in "chromium", "chromedriver":
        if not shutil.which(program):
            lacking(program)
    with contextlib.ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        driver = stack.enter_context(subprocess.Popen(
            ["chromedriver", "--port=0"], env={"PATH": os.environ["PATH"], "HOME": home},
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True))
        stack.callback(driver.terminate)
        browser = Browser(next(int(found[1]) for line in driver.stdout
                               if (found := re.search(r"successfully on port (\d+)", line))))
        # Chromium does not start as root with its sandbox.
        arguments = ARGUMENTS + ["--no-sandbox"] * (os.geteuid() == 0)
        browser.session += "/" + browser.ask("", capabilities={"alwaysMatch": {
            "goog:chromeOptions": {"binary": shutil.which("chromium"), "args": arguments},
            "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"}}})["sessionId"]
        stack.callback(browser.ask, "", "DELETE")
        yield browser
