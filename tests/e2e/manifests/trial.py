"""The requests that one manifest gives rise to, sent to both servers."""

import copy
import json
import re
import secrets
from contextlib import ExitStack, closing
from dataclasses import dataclass
from random import Random
from urllib.parse import quote

from ..api import NAMESPACES, Api, Json, new_namespace
from ..masks import Masks, settle_causes
from .mutations import merge_patch, mutate

JSON, MERGE = "application/json", "application/merge-patch+json"
APPLY, STRATEGIC = "application/apply-patch+yaml", "application/strategic-merge-patch+json"
TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io"
DRY = "?dryRun=All"
SERVERS_OWN = "uid", "resourceVersion", "creationTimestamp", "managedFields", "selfLink"
# Stored, these would change what the server serves, or kube-apiserver's own loops would edit them.
NEVER_STORED = "APIService", "CustomResourceDefinition", "ServiceCIDR", "IPAddress", "FlowSchema"
ALLOCATED = re.compile(r'\b10\.0\.0\.\d+\b|(?<=odePort":) ?3\d{4}|(?<=\d:)3\d{4}(?=/)')


@dataclass
class Exchange:
    """One request, in the form of a transcript's, and the masked answers of both servers."""

    kind: str
    source: str
    mutation: str
    """Empty for a manifest as it was written."""
    requests: list[Json]
    """The last is the one, and those before it store its object."""
    real: Json
    ours: Json


class Trial:
    def __init__(self, apis: tuple[Api, Api], source: str, manifest: Json, resource: Json) -> None:
        self.apis, self.source, self.resource = apis, source, resource
        self.namespace = f"trial-{secrets.token_hex(5)}"
        self.manifest = without_servers_own(manifest)
        prefix = "/apis/" if "/" in manifest["apiVersion"] else "/api/"
        scope = "/namespaces/${ns}" if resource["namespaced"] else ""
        self.collection = f"{prefix}{manifest['apiVersion']}{scope}/{resource['name']}"
        self.setup: list[Json] = []
        self.exchanges: list[Exchange] = []

    def run(self, random: Random, mutations: int) -> list[Exchange]:
        with ExitStack() as stack:
            self.connections = [stack.enter_context(closing(api.connect())) for api in self.apis]
            if self.resource["namespaced"]:
                self.send(request("POST", NAMESPACES, new_namespace("${ns}")))
            accepted = self.create(self.manifest, "")
            for _ in range(mutations):
                self.create(*mutate(self.manifest, random))
            name = self.manifest["metadata"].get("name")
            can_store = "patch" in self.resource["verbs"]
            if accepted and name and can_store and self.manifest["kind"] not in NEVER_STORED:
                self.update(harmless(self.manifest, self.resource["namespaced"]), random, mutations)
        return self.exchanges

    def create(self, manifest: Json, mutation: str) -> bool:
        accepted = self.compare(request("POST", self.collection + DRY, manifest), mutation)
        if accepted and "list" in self.resource["verbs"]:
            path = f"{self.collection}{DRY}&includeObject=None"
            self.compare(request("POST", path, manifest, Accept=TABLE), mutation)
        return accepted

    def update(self, manifest: Json, random: Random, mutations: int) -> None:
        path = f"{self.collection}/{quote(manifest['metadata']['name'], safe='${}')}"
        apply = f"{path}{DRY}&fieldManager=applier&force=true"
        store = request("POST", self.collection, manifest)
        try:
            if not self.compare(store, ""):
                return
            self.setup.append(store)
            self.compare(request("GET", path, None, Accept=TABLE), "")
            self.compare(request("PATCH", apply, manifest, APPLY), "")
            for _ in range(mutations):
                mutant, mutation = mutate(manifest, random)
                patch = merge_patch(manifest, mutant)
                forms = [(path + DRY, patch, MERGE)] * 2
                forms += [(path + DRY, patch, STRATEGIC), (apply, mutant, APPLY)]
                if self.resource["hasStatus"] and "status" in patch:
                    forms = [(f"{path}/status{DRY}", {"status": mutant.get("status")}, MERGE)]
                self.compare(request("PATCH", *random.choice(forms)), mutation)
        finally:
            self.send(request("DELETE", f"{path}?gracePeriodSeconds=0", None))
            self.send(request("PATCH", path, {"metadata": {"finalizers": None}}, MERGE))

    def compare(self, sent: Json, mutation: str) -> bool:
        """Note both answers, and say whether both are a success."""
        real, ours = self.send(sent)
        kind = self.manifest["kind"]
        self.exchanges.append(
            Exchange(kind, self.source, mutation, [*self.setup, sent], real, ours)
        )
        return bool(real["status"] < 300 and ours["status"] < 300)

    def send(self, sent: Json) -> list[Json]:
        path = sent["path"].replace("${ns}", self.namespace)
        text = json.dumps(sent["body"]).replace("${ns}", self.namespace) if "body" in sent else None
        for api, connection in zip(self.apis, self.connections, strict=True):
            headers = {"User-Agent": "replay/1"} | api.credentials | sent["headers"]
            connection.request(sent["method"], path, text, headers)
        answers = []
        for connection in self.connections:
            response = connection.getresponse()
            body = json.loads(ALLOCATED.sub("0", response.read().decode(errors="replace")))
            settle_causes(body)
            if body.get("kind") == "CertificateSigningRequest":
                # It names the caller, who has a uid only in the real server's token file.
                body["spec"].pop("uid", None)
            warnings = sorted(response.headers.get_all("Warning", []))
            answer = {"status": response.status, "body": body, "warnings": warnings}
            answers.append(Masks(self.namespace).apply(answer))
        return answers


def request(method: str, path: str, body: Json, media_type: str = JSON, **headers: str) -> Json:
    if body is None:
        return {"method": method, "path": path, "headers": headers}
    headers["Content-Type"] = media_type
    return {"method": method, "path": path, "headers": headers, "body": body}


def without_servers_own(manifest: Json) -> Json:
    unwanted = *SERVERS_OWN, "namespace"
    metadata = {key: value for key, value in manifest["metadata"].items() if key not in unwanted}
    return manifest | {"metadata": metadata}


def harmless(manifest: Json, namespaced: bool) -> Json:
    """A copy that can be stored without touching other trials, and that makes nobody call out."""
    stored = copy.deepcopy(manifest)
    metadata = stored["metadata"]
    if not namespaced:
        metadata["name"] = metadata["name"][:40].rstrip(".-") + "-${ns}"
    for key in list(metadata.get("annotations") or {}):
        if key.endswith("/is-default-class"):
            del metadata["annotations"][key]
    stored.pop("globalDefault", None)
    for webhook in stored.get("webhooks") or []:
        webhook["objectSelector"] = {"matchLabels": {"selects": "nothing"}}
    if stored["kind"] == "ValidatingAdmissionPolicyBinding":
        stored["spec"]["policyName"] = "absent"
    return stored
