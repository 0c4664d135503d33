"""Throwaway custom kinds, and the parts of an answer that recordings keep."""

import json
import re
import secrets
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from ..api import CRDS, Api, Json, Reply
from ..programs import PATIENCE_SECONDS

DRY = "?dryRun=All"
ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def side_by_side(ask: Callable[[Json], Json], questions: Iterable[Json]) -> list[Json]:
    """The server holds each create of a new kind for two seconds, so many wait at once."""
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(ask, questions))


def wait_for(find: Callable[[], Json]) -> Json:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := find()):
        if time.monotonic() > deadline:
            raise TimeoutError("the server never got there")
        time.sleep(0.1)
    return found


def version(schema: Json, name: str = "v1", **more: Json) -> Json:
    schema = {"openAPIV3Schema": schema}
    return {"name": name, "served": True, "storage": name == "v1", "schema": schema, **more}


def definition(*versions: Json, group: str = "probe.example.com", kind: str = "Pool") -> Json:
    plural = f"{kind.lower()}s"
    names = {"kind": kind, "plural": plural}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {"group": group, "scope": "Cluster", "names": names, "versions": list(versions)},
    }


class Kind:
    """A cluster-wide kind in a group of its own. Its version `loose` takes any object."""

    def __init__(self, api: Api, schema: Json, kind: str = "Thing", **more: Json) -> None:
        self.api, self.kind = api, kind
        self.group = f"g{secrets.token_hex(4)}.example.com"
        versions = version(schema, **more), version(ANYTHING, "loose")
        self.crd = definition(*versions, group=self.group, kind=kind)

    def __enter__(self) -> "Kind":
        self.api.post(CRDS, self.crd).expect(201)
        wait_for(lambda: self.api.get(self.path()).status == 200)
        return self

    def __exit__(self, *_: object) -> None:
        self.api.delete(f"{CRDS}/{self.crd['metadata']['name']}").expect(200)

    def path(self, version: str = "v1") -> str:
        return f"/apis/{self.group}/{version}/{self.crd['spec']['names']['plural']}"

    def object(self, fields: Json, version: str = "v1", **metadata: Json) -> Json:
        own = {"apiVersion": f"{self.group}/{version}", "kind": self.kind}
        return own | {"metadata": {"name": "a", **metadata}} | fields

    def try_write(self, new: Json, old: Json = None, subresource: str = "") -> Reply:
        """A dry run of a create, or of an update of `old`, which need not be valid."""
        if old is None:
            return self.api.post(self.path() + DRY, self.object(new))
        stored = self.api.post(self.path("loose"), self.object(old, "loose")).expect(201)
        update = self.object(new, resourceVersion=stored["metadata"]["resourceVersion"])
        reply = self.api.put(f"{self.path()}/a{subresource}{DRY}", update)
        self.api.delete(f"{self.path()}/a").expect(200)
        return reply


def causes(reply: Reply) -> list[Json]:
    if reply.status in (200, 201):
        return []
    found = reply.expect(422)["details"]["causes"]
    # The type of `self` has another number each time.
    return [it | {"message": re.sub(r"selfType\d+", "selfType0", it["message"])} for it in found]


def faults(reply: Reply) -> list[str]:
    return sorted(f"{cause['field']}: {cause['message']}" for cause in causes(reply))


def faults_with_reasons(reply: Reply) -> list[str]:
    return sorted(
        f"{cause['reason'].removeprefix('FieldValue')} {cause['field']}: {cause['message']}"
        for cause in causes(reply)
    )


def warnings(reply: Reply) -> list[str]:
    headers = reply.headers.get_all("Warning") or []
    return sorted(json.loads(it.encode("latin-1").removeprefix(b"299 - ")) for it in headers)


def with_answers(case: Json, **answers: Json) -> Json:
    """The case with these answers in the place of those it had. An empty one is left out."""
    question = {key: value for key, value in case.items() if key not in answers}
    return question | {key: answer for key, answer in answers.items() if answer}
