"""Generated definitions and objects get the same answers from us as from kube-apiserver.

DIFFERENTIAL_SEEDS names the seeds as a range, such as 100-400. Each seed makes one definition.
"""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

from .api import CRDS, NAMESPACES, new_namespace
from .masks import Masks, differences, settle_causes
from .programs import eventually
from .schemas import Generator, loosened
from .server import Server

SEEDS = os.environ.get("DIFFERENTIAL_SEEDS", "1-12")
FIELDS, OBJECTS, UPDATES = 6, 8, 3
JSON, APPLY = "application/json", "application/apply-patch+yaml"
MERGE = "application/merge-patch+json"


class Trial:
    """One definition on both servers. Its version `loose` has the structure of `strict` and none
    of its checks, so that what is stored through the one can be ratcheted through the other."""

    def __init__(self, real, ours, namespace, seed):
        self.apis, self.namespace, self.seed = (real, ours), namespace, seed
        self.group = f"seed{seed}.{namespace}.example.com"
        self.random = Generator(seed)
        self.faults, self.statuses = [], []

    def both(self, method, path, body, media_type=JSON):
        """Send one request to both, note how the answers differ, and say whether both took it."""
        headers = {"Content-Type": media_type, "User-Agent": "differential"}
        real, ours = (send(api, method, path, headers, json.dumps(body)) for api in self.apis)
        if found := list(differences(real, ours)):
            request = f"seed {self.seed}: {method} {path} {json.dumps(body)}"
            self.faults.append("\n  ".join([request, *found[:4]]))
        self.statuses.append(real["status"])
        return real["status"] < 300 and ours["status"] < 300

    def definition(self, spec):
        def version(name, node):
            root = {"type": "object", "properties": {"spec": node}}
            flags = {"served": True, "storage": name == "strict"}
            return {"name": name, **flags, "schema": {"openAPIV3Schema": root}}

        return {
            "metadata": {"name": f"things.{self.group}"},
            "spec": {
                "group": self.group,
                "scope": "Namespaced",
                "names": {"plural": "things", "kind": "Thing"},
                "versions": [version("strict", spec), version("loose", loosened(spec))],
            },
        }

    def path(self, version):
        return f"/apis/{self.group}/{version}/namespaces/{self.namespace}/things"

    def thing(self, version, name, spec):
        head = {"apiVersion": f"{self.group}/{version}", "kind": "Thing"}
        return head | {"metadata": {"name": name}, "spec": spec}

    def run(self):
        # Some generated nodes are refused, mostly for their defaults. That is compared too.
        fields = {}
        for index in range(FIELDS):
            field = {f"f{index}": self.random.schema(depth=2)}
            alone = self.definition({"type": "object", "properties": field})
            if self.both("POST", f"{CRDS}?dryRun=All", alone):
                fields |= field
        schema = {"type": "object", "properties": fields}
        if not fields or not self.both("POST", CRDS, self.definition(schema)):
            return self
        try:
            served = self.path("strict")
            eventually("it is served", lambda: all(a.get(served).status == 200 for a in self.apis))
            for index in range(OBJECTS):
                self.exercise(schema, f"thing-{index}")
        finally:
            for api in self.apis:
                api.delete(f"{CRDS}/things.{self.group}").expect(200)
        return self

    def exercise(self, schema, name):
        random, strict = self.random, self.path("strict")
        for noise in (0, 0.15):
            thing = self.thing("strict", name, random.value(schema, noise))
            self.both("POST", f"{strict}?dryRun=All", thing)
        spec = random.value(schema, 0)
        applied = self.thing("strict", name, spec)
        if not self.both("PATCH", f"{strict}/{name}?fieldManager=first", applied, APPLY):
            if not self.both("POST", self.path("loose"), self.thing("loose", name, spec)):
                return
            # Managers of a version with another schema are a known difference, so forget them.
            forget = {"metadata": {"managedFields": [{}]}}
            self.both("PATCH", f"{self.path('loose')}/{name}", forget, MERGE)
        for _ in range(UPDATES):
            thing = self.thing("strict", name, random.changed(schema, spec))
            path = f"{strict}/{name}?dryRun=All"
            self.both("PATCH", path, thing, MERGE)
            applier = random.choice(["first", "second", "second&force=true"])
            self.both("PATCH", f"{path}&fieldManager={applier}", thing, APPLY)


def send(api, *request):
    reply = api.send(*request)
    # kube-apiserver turns a request away while it replaces the handler of a new definition.
    if reply.status == 503 and b"apiserver is shutting down" in reply.body:
        reply = api.send(*request)
    return answer(reply)


def answer(reply):
    """A reply without what differs from one run of kube-apiserver to the next."""
    body = json.loads(re.sub(rb"selfType\d+", b"selfType", reply.body))
    settle_causes(body)
    if reply.status == 500:
        # Apply reports the first fault that it meets, in the random order of a Go map.
        body["message"] = body["message"].partition(": ")[0]
    warnings = sorted(reply.headers.get_all("Warning", []))
    return Masks("no namespace").apply({"status": reply.status, "body": body, "warnings": warnings})


def test_generated_schemas_and_objects(real_cluster, tmp_path, namespace):
    first, last = map(int, SEEDS.split("-"))
    with Server(tmp_path, "--profile=kubernetes") as server, ThreadPoolExecutor(8) as pool:
        apis = real_cluster.admin, server.api
        for api in apis:
            api.post(NAMESPACES, new_namespace(namespace)).expect(201)
        trials = [Trial(*apis, namespace, seed) for seed in range(first, last + 1)]
        list(pool.map(Trial.run, trials))
    faults = [fault for trial in trials for fault in trial.faults]
    assert not faults, "\n".join(faults[:10])
    assert {200, 201, 422} <= {status for trial in trials for status in trial.statuses}
