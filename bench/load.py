"""Load from h2load, and single requests timed on a warm connection."""

import json
import re
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.e2e.api import Api, Json, autoscaler, autoscalers
from tests.e2e.programs import run

PATH = autoscalers("default")
JSON = "application/json"
PROTOBUF = "application/vnd.kubernetes.protobuf"
MERGE = "application/merge-patch+json"
APPLY = "application/apply-patch+yaml"


def h2load_flags(
    folder: Path, api: Api, paths: Sequence[str], requests: int, clients: int, streams: int
) -> list[str]:
    urls = folder / "urls"
    urls.write_text("".join(f"{api.url}{path}\n" for path in paths))
    flags = [f"-n{requests}", f"-c{min(clients, requests)}", f"-m{streams}", f"-i{urls}"]
    return flags + [f"-H{header.lower()}: {value}" for header, value in api.credentials.items()]


def h2load(
    api: Api,
    paths: Sequence[str],
    requests: int,
    *,
    clients: int = 1,
    streams: int = 1,
    http1: bool = False,
    method: str = "GET",
    accept: str = JSON,
    body: Json = None,
    media_type: str = JSON,
) -> float:
    """Requests a second. Each client goes through `paths`, and all must succeed."""
    with TemporaryDirectory() as name:
        flags = h2load_flags(Path(name), api, paths, requests, clients, streams)
        flags += [f"-H:method: {method}", f"-Haccept: {accept}", *(["--h1"] if http1 else [])]
        if body is not None:
            data = Path(name, "body")
            data.write_text(json.dumps(body))
            flags += [f"-d{data}", f"-Hcontent-type: {media_type}"]
        report = run("h2load", *flags, timeout=3600).stdout
    if f"status codes: {requests} 2xx" not in report or f" {requests} succeeded" not in report:
        raise RuntimeError(f"not every {method} of {paths[0]} succeeded:\n{report}")
    return float(re.findall(r"finished in .*?, ([\d.]+) req/s", report)[0])


def create(api: Api, count: int, clients: int = 32, tier: str = "common") -> float:
    """Create MachineAutoscalers with generated names, and return how many a second."""
    body = autoscaler("pool")
    body["metadata"] = {"generateName": "pool-", "labels": {"tier": tier}}
    return h2load(api, [PATH], count, clients=clients, method="POST", body=body)


def object_paths(api: Api) -> list[str]:
    return [f"{PATH}/{item['metadata']['name']}" for item in api.get(PATH).expect(200)["items"]]


def read_ms(api: Api, path: str, requests: int, accept: str = JSON) -> float:
    """The mean time of a GET, one at a time."""
    return 1000 / h2load(api, [path], requests, accept=accept)


class Session:
    """One connection, so that a timed request includes no handshake."""

    def __init__(self, api: Api) -> None:
        self.credentials = api.credentials
        self.connection = api.connect()
        self.connection.connect()

    def begin(self, method: str, path: str, body: Json = None, media_type: str = JSON) -> float:
        """Send a request without waiting for its answer, and return when sending began."""
        encoded = None if body is None else json.dumps(body).encode()
        headers = {"Content-Type": media_type, **self.credentials}
        began = time.perf_counter()
        self.connection.request(method, path, encoded, headers)
        return began

    def finish(self, *allowed: int) -> tuple[int, bytes]:
        response = self.connection.getresponse()
        body = response.read()
        if response.status not in (200, 201, *allowed):
            raise RuntimeError(f"the server answered {response.status}: {body[:1000]!r}")
        return response.status, body

    def ms(self, method: str, path: str, body: Json = None, media_type: str = JSON) -> float:
        began = self.begin(method, path, body, media_type)
        self.finish()
        return ms_since(began)

    def close(self) -> None:
        self.connection.close()


def ms_since(began: float) -> float:
    return (time.perf_counter() - began) * 1000
