"""What is read from and written to the wire: selectors, table cells, YAML and protobuf."""

import base64
import json
import re
from urllib.parse import quote

from ..api import CRDS, NAMESPACES, Api, Json, Reply
from .probe import ANYTHING, DRY, Kind, wait_for

YAML = "application/yaml"
PROTOBUF = "application/vnd.kubernetes.protobuf"


def selectors(api: Api, recording: Json) -> Json:
    def refusal(sort: str, selector: str) -> Json:
        return api.get(f"{NAMESPACES}?{sort}Selector={quote(selector, safe='')}").expect(400)[
            "message"
        ]

    return [[sort, selector, refusal(sort, selector)] for sort, selector, _ in recording]


def cells(api: Api, recording: Json) -> Json:
    asked = [(path, type) for path, type, _ in recording["cells"]]
    columns = [{"name": "c", "type": type, "jsonPath": f".spec{path}"} for path, type in asked]
    with Kind(api, ANYTHING, additionalPrinterColumns=columns) as kind:
        api.post(kind.path(), kind.object({"spec": recording["object"]})).expect(201)
        table = api.get(kind.path(), {"Accept": "application/json;as=Table;v=v1;g=meta.k8s.io"})
    _, *row = table.expect(200)["rows"][0]["cells"]
    return recording | {"cells": [[*it, cell] for it, cell in zip(asked, row, strict=True)]}


def send_yaml(kind: Kind, text: str, query: str, accept: str = "application/json") -> Reply:
    """What makes `text` an object comes after it, so that its lines keep their numbers."""
    own = "".join(f"{key}: {json.dumps(value)}\n" for key, value in kind.object({}).items())
    headers = {"Content-Type": YAML, "Accept": accept}
    return kind.api.send("POST", f"{kind.path()}{DRY}{query}", headers, text + own)


def decoded_yaml(api: Api, recording: Json) -> Json:
    def error(reply: Reply) -> Json:
        """The decoder's own words, without what the server puts before and after them."""
        words = r"((?:yaml: |json: |unsupported map).*?)(?: \((?:[0-9a-f]+|\{.*)\))?$"
        return re.findall(words, reply.expect(400)["message"], re.DOTALL)[0]

    def decode(kind: Kind, text: str) -> Json:
        # On its own, a text that can be read fails only for want of a kind.
        alone = api.send("POST", kind.path() + DRY, {"Content-Type": YAML}, text)
        if b"Object 'Kind' is missing" not in alone.body:
            return {"yaml": text, "error": error(alone)}
        value = send_yaml(kind, text, "").expect(201)
        answer = {
            "yaml": text,
            "value": {k: v for k, v in value.items() if k not in kind.object({})},
        }
        strict = send_yaml(kind, text, "&fieldValidation=Strict")
        return answer if strict.status == 201 else answer | {"strict": error(strict)}

    with Kind(api, ANYTHING) as kind:
        return [decode(kind, case["yaml"]) for case in recording]


def printed_yaml(api: Api, text: str) -> str:
    """The text has one field, `v`, which is printed last."""
    with Kind(api, ANYTHING) as kind:
        printed = send_yaml(kind, text, "", accept=YAML).body.decode()
    return printed[printed.index("\nv:") + 1 :]


def protobuf(api: Api, recording: Json) -> Json:
    """Creates the recorded objects anew, and fetches each in both forms."""
    recorded = [pair["json"] for pair in recording]
    home = f"{NAMESPACES}/samples"

    def both(path: str, body: Json = None) -> Json:
        def fetch(accept: str) -> bytes:
            headers = {"Accept": accept, "Content-Type": "application/json"}
            return api.send(
                "POST" if body else "GET", path, headers, body and json.dumps(body)
            ).body

        # An answer that holds the time is fetched again if the second has turned.
        first, encoded, second = map(fetch, ("application/json", PROTOBUF, "application/json"))
        pair = {"json": json.loads(first), "protobuf": base64.b64encode(encoded).decode()}
        return pair if first == second else None

    def create(path: str, item: Json) -> str:
        unsent = "resourceVersion", "managedFields"
        metadata = {key: it for key, it in item["metadata"].items() if key not in unsent}
        api.post(f"{path}?fieldManager=test", item | {"metadata": metadata}).expect(201)
        return f"{path}/{metadata['name']}"

    def scale(item: Json) -> str:
        paths = {"specReplicasPath": ".spec.n", "statusReplicasPath": ".status.n"}
        subresources = {"scale": paths | {"labelSelectorPath": ".spec.selector"}}
        kind = Kind(api, ANYTHING, subresources=subresources).__enter__()
        spec = {"n": item["spec"]["replicas"], "selector": item["status"]["selector"]}
        return create(kind.path(), kind.object({"spec": spec})) + "/scale"

    def again(item: Json) -> Json:
        version, name = item["apiVersion"], item["metadata"].get("name")
        root, plural = (
            "/api/v1" if version == "v1" else f"/apis/{version}",
            f"{item['kind'].lower()}s",
        )
        body = None
        match item["kind"]:
            case "Namespace" if "deletionTimestamp" in item["metadata"]:
                api.delete(path := home).expect(200)
            case "Namespace":
                path = create(NAMESPACES, item)
            case "CustomResourceDefinition":
                path = create(CRDS, item)
                wait_for(lambda: b'"Established"' in api.get(path).body)
            case "Scale":
                path = scale(item)
            case "Status":
                path, body = f"{home}/configmaps", {"metadata": {"name": "!"}}
            case "ConfigMapList":
                path = f"{home}/configmaps"
            case "Event" if version != "v1":
                path = f"{root}/namespaces/samples/events/{name}"
            case str(kind) if kind.endswith("Review"):
                path, body = f"{root}/{plural}", {"spec": item.get("spec") or {"namespace": "n"}}
            case _:
                path = create(f"{root}/namespaces/samples/{plural}", item)
        return wait_for(lambda: both(path, body))

    return [again(item) for item in recorded]
