"""How costs grow with the number of objects, their size and their updates."""

from collections.abc import Iterator
from contextlib import closing
from statistics import median

from tests.e2e.api import Json, autoscaler

from .load import APPLY, MERGE, PATH, Session, create, h2load, object_paths, read_ms
from .sides import Side
from .table import Figure


def many(side: Side) -> Iterator[Figure]:
    if not side.binary:
        return
    stored, sample = 0, side.count(1_000)
    with side.start() as server:
        for total in side.count(10_000), side.count(100_000, least=10):
            create(server.api, total - stored)
            yield Figure(f"Resident memory at {total:,}", server.resident_mib(), " MiB")
            page = read_ms(server.api, f"{PATH}?limit=500", side.count(200))
            yield Figure(f"Page of 500 at {total:,}", page, " ms")
            yield Figure(f"Create at {total:,}", 1000 / create(server.api, sample, 1), " ms")
            stored = total + sample
        yield Figure(f"Restart at {total:,}", server.restart() * 1000, " ms")
        yield Figure("Resident memory after that restart", server.resident_mib(), " MiB")


def large(side: Side) -> Iterator[Figure]:
    few = side.count(1_000)
    with side.start() as server, closing(Session(server.api)) as session:

        def write(verb: str, field: str, count: int, repeat: int) -> float:
            name = f"{verb.lower()}-{field}-{count}-{repeat}"
            if verb == "Create":
                return session.ms("POST", PATH, with_entries(name, field, count))
            # The timed apply merges into an object as large as itself.
            path = f"{PATH}/{name}?fieldManager=bench"
            session.ms("PATCH", path, with_entries(name, field, count), APPLY)
            return session.ms("PATCH", path, with_entries(name, field, count + 1), APPLY)

        for verb in "Create", "Apply":
            for field in "labels", "finalizers":
                smaller, larger = (
                    median(write(verb, field, count, repeat) for repeat in range(side.count(5)))
                    for count in (few, 10 * few)
                )
                yield Figure(f"{verb} with {10 * few:,} {field}", larger, " ms")
                yield Figure(f"{verb}, {10 * few:,} {field} over {few:,}", larger / smaller, "x")


def with_entries(name: str, field: str, count: int) -> Json:
    keys = [f"example.com/entry-{index}" for index in range(count)]
    return autoscaler(name, 4, **{field: dict.fromkeys(keys, "x") if field == "labels" else keys})


def updates(side: Side) -> Iterator[Figure]:
    if not side.binary:
        return
    objects, rounds = side.count(1_000), side.count(1_000, least=2)
    with side.start() as server:
        create(server.api, objects)
        paths = object_paths(server.api)
        for done in range(1, rounds + 1):
            body = {"spec": {"maxReplicas": 10 + done}}
            h2load(
                server.api, paths, objects, streams=32, method="PATCH", body=body, media_type=MERGE
            )
            if done in (rounds // 10, rounds // 2, rounds):
                after = f"after {done * objects:,} updates of {objects:,}"
                yield Figure(f"Resident memory {after}", server.resident_mib(), " MiB")
                yield Figure(f"Disk {after}", server.disk_mib(), " MiB")
