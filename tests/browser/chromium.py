"""Drives headless Chromium over its DevTools pipe, which needs no package and opens no port."""

import json
import os
import select
import shutil
import subprocess

# It is to look at local files only, and to contact no host.
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-features=NetworkTimeServiceQuerying,OptimizationHints,MediaRouter,Translate,DnsOverHttps",
    "--no-first-run",
    "--no-pings",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--hide-scrollbars",
    *["--no-sandbox"] * (os.geteuid() == 0),  # Chromium does not start as root with it.
]


class Chromium:
    """One tab. `events` holds what it has reported since the last `open`."""

    def __init__(self, profile):
        program = shutil.which("chromium")
        assert program, "install Debian's chromium package, as `make browser` does"
        self.events, self._pending, self._last_id, self._session = [], b"", 0, None
        # It wants the pipes as descriptors 3 and 4.
        self._process = subprocess.Popen(
            [
                "sh",
                "-c",
                'exec "$@" 3<&0 4>&1 </dev/null >&2',
                "sh",
                program,
                *FLAGS,
                f"--user-data-dir={profile}",
                "about:blank",
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        )
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)["sessionId"]
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def _receive(self):
        while b"\0" not in self._pending:
            assert select.select([self._process.stdout], [], [], 120)[0], "Chromium does not answer"
            more = self._process.stdout.read(1 << 20)
            assert more, "Chromium has ended"
            self._pending += more
        text, self._pending = self._pending.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
            assert message["method"] != "Page.javascriptDialogOpening", "a script has opened a dialog"
        return message

    def call(self, method, **params):
        self._last_id += 1
        request = {"id": self._last_id, "method": method, "params": params}
        if self._session:
            request["sessionId"] = self._session
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while (message := self._receive()).get("id") != self._last_id:
            pass
        assert "error" not in message, message
        return message["result"]

    def reported(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def open(self, path, width):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=False)
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.reported("Page.loadEventFired"):
            self._receive()

    def value(self, expression):
        result = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def each(self, selector, expression="e.textContent"):
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {expression})")

    def close(self):
        self._process.stdin.close()  # Which it takes as the word to leave.
        try:
            self._process.wait(30)
        finally:
            self._process.kill()
            self._process.stdout.close()
