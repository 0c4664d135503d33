"""What is read from and written to the wire: selectors, table cells and YAML."""

import json
import re
from urllib.parse import quote

from ..api import NAMESPACES, Api, Json, Reply
from .probe import ANYTHING, DRY, Kind

YAML = "application/yaml"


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
