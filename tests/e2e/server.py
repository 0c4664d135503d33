"""This project's server as a child process."""

import os
import re
import tempfile
import time
from pathlib import Path

from .api import Api
from .programs import ROOT, Argument, Daemon


def binary() -> Path:
    default = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug/autoscaling-apiserver"
    return Path(os.environ.get("AUTOSCALING_APISERVER_BIN", default)).absolute()


class Server(Daemon):
    """A server with a working folder of its own inside `parent`. It is ready once constructed."""

    def __init__(
        self, parent: Path, *flags: Argument, port: int = 0, program: Path | None = None
    ) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="server-", dir=parent))
        self.kubeconfig = self.folder / "kubeconfig"
        own = "--listen", f"127.0.0.1:{port}", "--kubeconfig-out", str(self.kubeconfig)
        super().__init__(self.folder / "server.log", program or binary(), *own, *flags)

    def start(self) -> None:
        self.log.write_text("")
        began = time.monotonic()
        super().start()
        self.wait_until(self.announced_url, interval=0.001)
        self.seconds_to_ready = time.monotonic() - began
        token = re.search(r'\btoken"?: *"?([\w.=+/-]+)', self.kubeconfig.read_text())
        self.api = Api(self.announced_url(), token[1] if token else None)

    def announced_url(self) -> str:
        line = re.search(r"^(https?://\S+)\n", self.log.read_text(), re.MULTILINE)
        return line[1] if line else ""
