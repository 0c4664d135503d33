"""The two servers under measurement. Both use TLS and a token, and both sync their writes."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.e2e.api import Api
from tests.e2e.cluster import Etcd, bare_cluster, cluster
from tests.e2e.programs import Daemon
from tests.e2e.server import Server

MIB = 1 << 20


@dataclass
class Running:
    api: Api
    daemons: list[Daemon]
    data: Path
    seconds_to_ready: float

    def resident_mib(self) -> float:
        statuses = (Path(f"/proc/{it.process.pid}/status").read_text() for it in self.daemons)
        return sum(int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) for status in statuses) / 1024

    def cpu_ms(self) -> float:
        stats = (Path(f"/proc/{it.process.pid}/stat").read_text() for it in self.daemons)
        ticks = sum(
            int(field) for stat in stats for field in stat.rpartition(")")[2].split()[11:13]
        )
        return ticks * 1000 / os.sysconf("SC_CLK_TCK")

    def disk_mib(self) -> float:
        return sum(file.stat().st_blocks * 512 for file in self.data.rglob("*")) / MIB

    def restart(self) -> float:
        """Kill our server and start it on the same data. Returns the seconds until it is ready."""
        (server,) = self.daemons
        assert isinstance(server, Server)
        server.kill()
        server.start()
        self.api = server.api
        return seconds_to_readyz(server)


@dataclass
class Side:
    binary: Path | None
    """Our server's, or None for the reference."""
    scale: float

    def count(self, full: int, least: int = 1) -> int:
        return max(least, round(full * self.scale))

    @contextmanager
    def start(
        self, *, controllers: bool = False, profile: str = "", on_etcd: bool = False
    ) -> Iterator[Running]:
        """An empty server. The reference runs its controller manager only on request."""
        with TemporaryDirectory(prefix="bench-") as name, ExitStack() as stack:
            folder = Path(name)
            if not self.binary:
                real = stack.enter_context(
                    bare_cluster(folder)
                    if profile
                    else cluster(folder, crds=True, controllers=controllers)
                )
                yield Running(real.admin, real.daemons, folder / "etcd", real.seconds_to_ready)
                return
            data = folder / "data"
            store = f"--data-dir={data}"
            if on_etcd:
                etcd = stack.enter_context(Etcd(folder))
                etcd.wait_until_healthy()
                store = f"--etcd-servers={etcd.url}"
            flags = ["--tls", store, *([f"--profile={profile}"] if profile else [])]
            with Server(folder, *flags, program=self.binary) as server:
                yield Running(server.api, [server], data, seconds_to_readyz(server))


def seconds_to_readyz(server: Server) -> float:
    """Like the reference's, our launch counts until `/readyz` has answered."""
    began = time.monotonic()
    server.wait_until(server.api.is_ready)
    return server.seconds_to_ready + time.monotonic() - began
