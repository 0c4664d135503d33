"""Launch, memory and throughput."""

import time
from collections.abc import Iterator
from statistics import median

from tests.e2e.api import autoscaler

from .load import APPLY, PATH, create, h2load, object_paths, read_ms
from .sides import Side
from .table import Figure

# This lets the reference read from its cache rather than from etcd.
CACHED = "resourceVersion=0"


def launch_ms(side: Side, profile: str = "") -> float:
    seconds = []
    for _ in range(side.count(5)):
        with side.start(profile=profile) as server:
            seconds.append(server.seconds_to_ready)
    return median(seconds) * 1000


def launch(side: Side) -> Iterator[Figure]:
    yield Figure("Launch to ready, empty", launch_ms(side), " ms")


def profiles(side: Side) -> Iterator[Figure]:
    if side.binary:
        for profile in ("kubernetes", "cluster"):
            yield Figure(f"Launch to ready, profile {profile}", launch_ms(side, profile), " ms")


def idle(side: Side) -> Iterator[Figure]:
    with side.start() as server:
        time.sleep(side.count(5))
        yield Figure("Resident memory, idle", server.resident_mib(), " MiB")


def creates(side: Side) -> Iterator[Figure]:
    with side.start() as server:
        create(server.api, side.count(200))
        yield Figure("Creates, 1 client", create(server.api, side.count(2_000), clients=1), "/s")
        yield Figure("Creates, 32 clients", create(server.api, side.count(20_000)), "/s")


def gets(side: Side) -> Iterator[Figure]:
    with side.start() as server:
        create(server.api, side.count(1_000))
        paths = [f"{path}?{CACHED}" for path in object_paths(server.api)]
        rate = h2load(server.api, paths, side.count(100_000), clients=32)
        yield Figure("Gets, 32 clients", rate, "/s")


def lists(side: Side) -> Iterator[Figure]:
    total, rare, repeats = side.count(10_000, least=2), side.count(100), side.count(20)
    with side.start() as server:
        create(server.api, total - rare)
        create(server.api, rare, tier="rare")
        yield Figure(f"Resident memory with {total:,}", server.resident_mib(), " MiB")
        yield Figure(f"List of {total:,}", read_ms(server.api, f"{PATH}?{CACHED}", repeats), " ms")
        selected = read_ms(server.api, f"{PATH}?{CACHED}&labelSelector=tier%3Drare", repeats)
        yield Figure(f"List of {rare:,} in {total:,}, by label", selected, " ms")


def applies(side: Side) -> Iterator[Figure]:
    # h2load has one body for all paths, so it names no object. One connection goes through the
    # paths once, so that every apply changes something.
    body = autoscaler("pool", most=9)
    del body["metadata"]
    with side.start() as server:
        create(server.api, side.count(10_000))
        paths = [f"{path}?fieldManager=bench&force=true" for path in object_paths(server.api)]
        rate = h2load(
            server.api, paths, len(paths), streams=32, method="PATCH", body=body, media_type=APPLY
        )
        yield Figure("Applies, 32 at a time", rate, "/s")
