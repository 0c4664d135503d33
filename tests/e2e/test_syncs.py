"""What reaches the disk before a write is acknowledged, as strace sees it."""

import os
import re
import signal
from pathlib import Path

import pytest

from .api import Api
from .programs import Daemon
from .server import binary

CALL = re.compile(r"(\w+)\(\d+<([^>]*)>(?:.*, (\d+), \d+(?:\)| <unfinished))?")


def calls_of_a_create(folder, size):
    """The name, the file and the length of each call between the request and its answer."""
    trace, log = folder / "trace", folder / "log"
    options = "-f", "-y", "-o", trace, "-e", "trace=recvfrom,pwrite64,fdatasync,write,writev"
    server = binary(), "--listen", "127.0.0.1:0", "--data-dir", folder / "data"
    with Daemon(log, "strace", *options, *server) as strace:
        strace.wait_until(lambda: re.search(r"^http\S+\n", log.read_text(), re.MULTILINE))
        api = Api(re.findall(r"^http\S+", log.read_text(), re.MULTILINE)[0], None)
        body = {"metadata": {"name": "a"}, "data": {"k": "x" * size}}
        try:
            api.post("/api/v1/namespaces/default/configmaps", body).expect(201)
        finally:
            # The server would outlive a killed strace.
            pid = strace.process.pid
            os.kill(int(Path(f"/proc/{pid}/task/{pid}/children").read_text()), signal.SIGKILL)
            strace.process.wait()
    during = trace.read_text().split("POST /api", 1)[1].split("HTTP/1.1 201", 1)[0]
    return CALL.findall(during)


@pytest.mark.parametrize("size", [100, (1 << 20) - 100])
def test_an_object_is_synced_before_it_is_acknowledged(tmp_path, size):
    in_sled = [call for call in calls_of_a_create(tmp_path, size) if "/data/sled/" in call[1]]

    assert {file.rsplit("/", 1)[1] for _, file, _ in in_sled} == {"db"}
    assert sum(int(length) for name, _, length in in_sled if name == "pwrite64") > size
    assert in_sled[-1][0] == "fdatasync"
