"""A visitor in Firefox, by plain WebDriver calls.

Playwright drives only its own build of Firefox. Selenium would bring trio, which every service that the
tests start would then import.
"""

import re
import subprocess
from contextlib import contextmanager

import httpx2

from tests.support.running_service import wait_for

ENTER, PASTE = "\ue007", "\ue009v"
_SHOWN = "[...document.querySelectorAll(arguments[0])].filter((one) => one.checkVisibility())"
_CLICK = [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]


@contextmanager
def firefox_visitor(firefox, geckodriver, downloads):
    preferences = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
        # It can look up no host, so it can talk to nothing but the service.
        "network.dns.disabled": True,
        "network.proxy.type": 0,
    }
    options = {"moz:firefoxOptions": {"binary": firefox, "args": ["-headless"], "prefs": preferences}}
    log = downloads / "geckodriver.log"
    with log.open("w") as output:
        driver = subprocess.Popen(
            [geckodriver, "--port=0", "--websocket-port=0"], stdout=output, stderr=output
        )
    try:
        address = wait_for(lambda: re.search(r"Listening on (\S+)", log.read_text()))[1]
        with httpx2.Client(base_url=f"http://{address}", timeout=120, trust_env=False) as client:
            visitor = FirefoxVisitor(client, options)
            try:
                yield visitor
            finally:
                client.delete(visitor.session)
    finally:
        driver.terminate()
        driver.wait(60)


class FirefoxVisitor:
    def __init__(self, client, options):
        self._client, self.session = client, "/session"
        self.session += "/" + self.do("", capabilities={"alwaysMatch": options})["sessionId"]

    def do(self, command, **fields):
        reply = self._client.post(f"{self.session}/{command}".rstrip("/"), json=fields)
        assert reply.is_success, reply.text
        return reply.json()["value"]

    def evaluate(self, expression, *arguments):
        return self.do("execute/sync", script=f"return {expression}", args=arguments)

    def texts(self, selector):
        return self.evaluate(f"{_SHOWN}.map((one) => one.textContent)", selector)

    def sees(self, selector, *texts):
        wait_for(lambda: self.texts(selector) == list(texts))

    def find(self, selector, text=""):
        """The first that can be seen and holds the text, once there is one."""
        expression = f"{_SHOWN}.find((one) => one.textContent.includes(arguments[1]))"
        return wait_for(lambda: self.evaluate(expression, selector, text))

    def click(self, selector, text=""):
        self._use(self.find(selector, text), "click")

    def double_click(self, selector):
        target = self.find(selector)
        self.evaluate("arguments[0].scrollIntoView({block: 'center'})", target)
        move = {"type": "pointerMove", "origin": target, "x": 0, "y": 0}
        self.do("actions", actions=[{"type": "pointer", "id": "mouse", "actions": [move, *_CLICK * 2]}])

    def type(self, selector, text):
        self._use(self.find(selector), "value", text=text)

    def give(self, path):
        self._use(self.evaluate("document.getElementById('files')"), "value", text=str(path))
        self.sees("#caption", path.stem)

    def _use(self, element, command, **fields):
        (reference,) = element.values()
        self.do(f"element/{reference}/{command}", **fields)
