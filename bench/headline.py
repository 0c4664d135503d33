"""Launch, memory and throughput."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.e2e.api import Api, autoscaler
from tests.e2e.programs import ROOT, Daemon, run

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
    for profile in ["kubernetes", "cluster"] if side.binary else ["kubernetes"]:
        yield Figure(f"Launch to ready, profile {profile}", launch_ms(side, profile), " ms")


def fixtures(side: Side) -> Iterator[Figure]:
    if not side.binary:
        return
    program = side.binary.with_name("fixtures")
    for line in run(program, str(side.count(200)), ROOT / "examples/manifests").stdout.splitlines():
        label, ms = line.split("\t")
        yield Figure(f"A fixture's start, {label}", float(ms), " ms")


def idle(side: Side) -> Iterator[Figure]:
    with side.start() as server:
        time.sleep(side.count(5))
        yield Figure("Resident memory, idle", server.resident_mib(), " MiB")


def creates(side: Side) -> Iterator[Figure]:
    with side.start() as server:
        create(server.api, side.count(200))
        yield Figure("Creates, 1 client", create(server.api, side.count(2_000), clients=1), "/s")
        yield Figure("Creates, 32 clients", create(server.api, side.count(20_000)), "/s")


def get_rates(side: Side, api: Api, paths: list[str]) -> Iterator[tuple[str, float]]:
    # The reference would take minutes for as many as make ours steady.
    count = side.count(200_000 if side.binary else 30_000)
    yield "32 connections of HTTP/1.1", h2load(api, paths, count, clients=32, http1=True)
    yield "32 connections of HTTP/2", h2load(api, paths, count, clients=32)
    yield "4 connections of 8 streams", h2load(api, paths, count, clients=4, streams=8)


def cached_paths(side: Side, api: Api) -> list[str]:
    create(api, side.count(1_000))
    return [f"{path}?{CACHED}" for path in object_paths(api)]


def gets(side: Side) -> Iterator[Figure]:
    with side.start() as server:
        for how, rate in get_rates(side, server.api, cached_paths(side, server.api)):
            yield Figure(f"Gets, {how}", rate, "/s")


def limit(side: Side) -> Iterator[Figure]:
    if not side.binary:
        return
    with side.start() as server, TemporaryDirectory() as name:
        paths, body = cached_paths(side, server.api), Path(name, "body")
        body.write_bytes(server.api.get(paths[0]).body)
        with Daemon(Path(name, "log"), side.binary.with_name("limit"), body) as bare:
            bare.wait_until(lambda: bare.log.read_text().endswith("\n"))
            api = replace(server.api, url=bare.log.read_text().strip())
            shares = defaultdict(list)
            for _ in range(side.count(5)):
                pairs = zip(*(get_rates(side, it, paths) for it in (server.api, api)), strict=True)
                for (how, ours), (_, most) in pairs:
                    shares[how].append(ours / most)
    for how, each in shares.items():
        yield Figure(f"Gets over a bare server's, {how}", median(each), "x")


def etcd(side: Side) -> Iterator[Figure]:
    with side.start(on_etcd=True) as server:
        create(server.api, side.count(200))
        yield Figure("Creates on etcd", create(server.api, side.count(10_000)), "/s")
        rate = h2load(server.api, object_paths(server.api), side.count(30_000), clients=32)
        yield Figure("Gets on etcd", rate, "/s")


def lists(side: Side) -> Iterator[Figure]:
    total, rare, repeats = side.count(10_000, least=2), side.count(100), side.count(20)
    with side.start() as server:
        create(server.api, total - rare)
        create(server.api, rare, tier="rare")
        yield Figure(f"Resident memory with {total:,}", server.resident_mib(), " MiB")
        yield Figure(f"List of {total:,}", read_ms(server.api, f"{PATH}?{CACHED}", repeats), " ms")
        # With as few, the one handshake would be much of the time.
        selected = read_ms(server.api, f"{PATH}?{CACHED}&labelSelector=tier%3Drare", 25 * repeats)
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
