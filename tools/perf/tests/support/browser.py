# SPDX-License-Identifier: GPL-2.0-only
"""Drives headless Chromium over the DevTools protocol, on a pair of pipes."""

import base64
import json
import os
import select
import shutil
import subprocess
import tempfile
import time

PATIENCE = 120
FLAGS = ("--headless", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--remote-debugging-pipe",
         "--host-resolver-rules=MAP * ~NOTFOUND")


class Browser:
    """One tab. self.events holds what it has reported since the last open()."""

    def __init__(self, *flags):
        self.folder = tempfile.mkdtemp(prefix="faultline-browser-")
        as_root = ("--no-sandbox",) if os.geteuid() == 0 else ()
        # It reads commands from descriptor 3, and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", "chromium", *FLAGS,
             *flags, *as_root, f"--user-data-dir={self.folder}"], bufsize=0,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.unread, self.events, self.sent, self.session = b"", [], 0, {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.resize(1200, 900)

    def close(self):
        with self.process:
            self.process.terminate()
        shutil.rmtree(self.folder, ignore_errors=True)

    def receive(self):
        while b"\0" not in self.unread:
            ready = select.select([self.process.stdout], [], [], PATIENCE)[0]
            if not (piece := ready and self.process.stdout.read(1 << 20)):
                raise RuntimeError("Chromium does not answer")
            self.unread += piece
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method, **params):
        self.sent += 1
        request = {"id": self.sent, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (message := self.receive()).get("id") != self.sent:
            self.events.append(message)
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def reported(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def set_scheme(self, scheme):
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def open(self, url):
        """A URL that differs only after its # would not be loaded anew."""
        if "#" in url:
            self.open("about:blank")
        self.events = []
        self.call("Page.navigate", url=url)
        while not self.reported("Page.loadEventFired"):
            self.events.append(self.receive())

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        if "exceptionDetails" in answer:
            raise RuntimeError(f"{expression}: {answer['result']}")
        return answer["result"].get("value")

    def wait_for(self, expression):
        end = time.monotonic() + PATIENCE
        while not (value := self.value(expression)) and time.monotonic() < end:
            time.sleep(0.05)
        return value

    def each(self, selector, expression="node.textContent"):
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})]"
                          f".map(node => {expression})")

    def point(self, selector, index=0, x=0.5, y=0.5):
        """Moves the mouse to a place in an element, given as shares of its size."""
        left, top, width, height = self.value(f"""{{
            const node = document.querySelectorAll({json.dumps(selector)})[{index}];
            node.scrollIntoView({{block: 'center'}});
            const box = node.getBoundingClientRect();
            [box.left, box.top, box.width, box.height] }}""")
        place = {"x": left + x * width, "y": top + y * height}
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **place)
        return place

    def mouse(self, kind, place):
        self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def click(self, selector, index=0, **shares):
        place = self.point(selector, index, **shares)
        self.mouse("mousePressed", place)
        self.mouse("mouseReleased", place)

    def drag(self, selector, start, end, index=0):
        """The two ends are pairs of shares."""
        self.mouse("mousePressed", self.point(selector, index, *start))
        self.mouse("mouseReleased", self.point(selector, index, *end))

    def press(self, key, shift=False):
        codes = {"Enter": {"windowsVirtualKeyCode": 13, "text": "\r"},
                 "Tab": {"windowsVirtualKeyCode": 9}}
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, modifiers=8 * shift,
                  **codes.get(key, {}))

    def type(self, text):
        self.call("Input.insertText", text=text)

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
