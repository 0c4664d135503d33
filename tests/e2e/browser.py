"""Headless Chromium, driven through ChromeDriver."""

import json
import os
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .api import Json
from .programs import PATIENCE_SECONDS, Daemon, eventually, free_ports, require

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync"
)


def post(url: str, body: Json, method: str = "POST") -> Json:
    request = urllib.request.Request(url, json.dumps(body).encode(), method=method)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(request, timeout=PATIENCE_SECONDS) as answer:
        return json.load(answer)["value"]


@dataclass
class Browser:
    session: str

    def devtools(self, command: str, **parameters: Json) -> Json:
        return post(f"{self.session}/goog/cdp/execute", {"cmd": command, "params": parameters})

    def open(self, page: Path, width: int, scheme: str) -> None:
        """Show a file on a screen that wide, in the `light` or the `dark` scheme."""
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 600}
        self.devtools("Emulation.setDeviceMetricsOverride", **screen)
        preference = {"name": "prefers-color-scheme", "value": scheme}
        self.devtools("Emulation.setEmulatedMedia", features=[preference])
        post(f"{self.session}/url", {"url": page.as_uri()})

    def evaluate(self, script: str) -> Json:
        return post(f"{self.session}/execute/sync", {"script": script, "args": []})


@contextmanager
def browser(folder: Path) -> Iterator[Browser]:
    (port,) = free_ports(1)
    flags = [*FLAGS.split(), f"--user-data-dir={folder / 'profile'}"]
    if os.geteuid() == 0:
        # Chromium refuses to start as root with its sandbox.
        flags.append("--no-sandbox")
    options = {"goog:chromeOptions": {"binary": require("chromium"), "args": flags}}
    with Daemon(folder / "chromedriver.log", "chromedriver", f"--port={port}") as driver:
        eventually("ChromeDriver listens", lambda: "successfully" in driver.log.read_text())
        sessions = f"http://127.0.0.1:{port}/session"
        started = post(sessions, {"capabilities": {"alwaysMatch": options}})
        session = f"{sessions}/{started['sessionId']}"
        try:
            yield Browser(session)
        finally:
            post(session, {}, "DELETE")
