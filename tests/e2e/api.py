"""A plain HTTP client of a Kubernetes API, and objects to send with it."""

import json
import ssl
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPMessage, HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .programs import PATIENCE_SECONDS

Json = Any
NAMESPACES = "/api/v1/namespaces"
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


@dataclass
class Reply:
    status: int
    headers: HTTPMessage
    body: bytes

    def expect(self, status: int) -> Json:
        """The JSON body, if the status is the given one."""
        if self.status != status:
            raise RuntimeError(f"expected {status}, got {self.status}: {self.body[:2000]!r}")
        return json.loads(self.body)


def unverified() -> ssl.SSLContext:
    """The servers here are throwaway ones on loopback, with certificates of their own making."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context


@dataclass(frozen=True)
class Api:
    url: str
    token: str | None = field(default=None, repr=False)
    tls: ssl.SSLContext = field(default_factory=unverified)

    @property
    def credentials(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}

    def with_certificate(self, certificate: Path, key: Path) -> "Api":
        tls = unverified()
        tls.load_cert_chain(certificate, key)
        return Api(self.url, tls=tls)

    def connect(self) -> HTTPConnection:
        address = urlsplit(self.url)
        if address.scheme == "https":
            return HTTPSConnection(address.netloc, timeout=PATIENCE_SECONDS, context=self.tls)
        return HTTPConnection(address.netloc, timeout=PATIENCE_SECONDS)

    def send(self, method: str, path: str, headers: Mapping[str, str], body: str | None) -> Reply:
        with closing(self.connect()) as connection:
            encoded = None if body is None else body.encode()
            connection.request(method, path, encoded, {**self.credentials, **headers})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def get(self, path: str, headers: Mapping[str, str] | None = None) -> Reply:
        return self.send("GET", path, headers or {}, None)

    def post(self, path: str, body: Json) -> Reply:
        return self.send("POST", path, {"Content-Type": "application/json"}, json.dumps(body))

    def put(self, path: str, body: Json) -> Reply:
        return self.send("PUT", path, {"Content-Type": "application/json"}, json.dumps(body))

    def patch(self, path: str, body: Json, form: str = "merge-patch+json") -> Reply:
        return self.send("PATCH", path, {"Content-Type": f"application/{form}"}, json.dumps(body))

    def delete(self, path: str) -> Reply:
        return self.send("DELETE", path, {}, None)

    def is_ready(self) -> bool:
        return self.get("/readyz").status == 200

    @contextmanager
    def watch(self, path: str, since: str) -> Iterator[Iterator[Json]]:
        """The events after the version `since`. The watch is open when the block begins."""
        with closing(self.connect()) as connection:
            query = f"watch=true&resourceVersion={since}"
            connection.request("GET", f"{path}?{query}", headers=self.credentials)
            response = connection.getresponse()
            if response.status != 200:
                raise RuntimeError(f"watching {path}: {response.status} {response.read()!r}")
            yield map(json.loads, response)

    def write_kubeconfig(self, path: Path, authority: Path) -> Path:
        cluster = {"server": self.url, "certificate-authority": str(authority)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        }
        path.touch(0o600)
        path.write_text(json.dumps(config))
        return path


def autoscalers(namespace: str = "default") -> str:
    return f"/apis/autoscaling.openshift.io/v1beta1/namespaces/{namespace}/machineautoscalers"


def machine_sets(namespace: str) -> str:
    return f"/apis/machine.openshift.io/v1beta1/namespaces/{namespace}/machinesets"


def autoscaler(name: str, most: int = 4, **metadata: Json) -> Json:
    """A MachineAutoscaler for the MachineSet of the same name."""
    target = {"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineSet", "name": name}
    return {
        "apiVersion": "autoscaling.openshift.io/v1beta1",
        "kind": "MachineAutoscaler",
        "metadata": {"name": name, **metadata},
        "spec": {"minReplicas": 1, "maxReplicas": most, "scaleTargetRef": target},
    }


def machine_set(name: str) -> Json:
    return {
        "apiVersion": "machine.openshift.io/v1beta1",
        "kind": "MachineSet",
        "metadata": {"name": name},
        "spec": {"replicas": 1},
    }


def new_namespace(name: str) -> Json:
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}


def version(item: Json) -> str:
    return str(item["metadata"]["resourceVersion"])
