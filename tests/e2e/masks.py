"""The placeholders of transcripts: putting them into an answer, and comparing with them."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime

from .api import Json

UID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
QUOTED_VERSION = re.compile(r"(ResourceVersion in (?:the precondition|record) \(|current: )\d+")
SUFFIX = "[bcdfghjklmnpqrstvwxz2456789]{5}"
LONGEST_PREFIX = 58
ABSENT = object()


class Masks:
    """What one case has seen so far, so that equal values get equal placeholders."""

    def __init__(self, namespace: str) -> None:
        self.literals = {namespace: "${ns}"}
        self.uids: dict[str, int] = {}
        self.versions: dict[str, int] = {}

    def apply(self, value: Json) -> Json:
        match value:
            case str():
                return self.text(value)
            case list():
                return [self.apply(item) for item in value]
            case dict():
                self.learn_generated_name(value.get("generateName"), value.get("name"))
                fields = {key: self.field(key, value) for key in sorted(value)}
                return {self.text(key): self.apply(item) for key, item in fields.items()}
        return value

    def text(self, text: str) -> str:
        for literal, placeholder in self.literals.items():
            text = text.replace(literal, placeholder)
        text = UID.sub(lambda uid: f"<uid{number(self.uids, uid[0])}>", text)
        text = TIME.sub(lambda time: "<now>" if is_recent(time[0]) else time[0], text)
        return QUOTED_VERSION.sub(r"\1<rv>", text)

    def learn_generated_name(self, prefix: Json, name: Json) -> None:
        if isinstance(prefix, str) and isinstance(name, str):
            prefix = prefix[:LONGEST_PREFIX]
            if re.fullmatch(re.escape(prefix) + SUFFIX, name):
                self.literals[name] = f"{prefix}<suffix>"

    def field(self, key: str, parent: dict[str, Json]) -> Json:
        value = parent[key]
        match key, value:
            case "resourceVersion", str() if value.isdigit():
                return f"<rv{number(self.versions, value)}>" if "name" in parent else "<rv>"
            case "continue", str() if value:
                return "<continue>"
            case "managedFields", list():
                return sorted_by(value, "manager", "operation", "subresource", "apiVersion")
            case "columnDefinitions", list():
                return [column | {"description": ""} for column in value]
            case "cells", list():
                return ["<age>" if re.fullmatch(r"\d+s", str(cell)) else cell for cell in value]
        return value


def number(seen: dict[str, int], value: str) -> int:
    return seen.setdefault(value, len(seen) + 1)


def is_recent(time: str) -> bool:
    try:
        return abs((datetime.now(UTC) - datetime.fromisoformat(time)).total_seconds()) < 600
    except ValueError:
        return False


def sorted_by(objects: list[Json], *keys: str) -> list[Json]:
    return sorted(objects, key=lambda each: [each.get(key, "") for key in keys])


def settle_causes(body: Json) -> None:
    """Sort a Status's causes, which come in no fixed order, and mask their echo in its message."""
    match body:
        case {"kind": "Status", "details": {"causes": [_, _, *_] as causes}}:
            body["details"]["causes"] = sorted_by(causes, "field", "message")
            head, colon, rest = body.get("message", "").partition(": ")
            echoed = all(cause.get("message", "") in rest for cause in causes)
            if echoed or body.get("reason") == "Conflict":
                body["message"] = f"{head}{colon}<causes>"


def differences(expected: Json, actual: Json, path: str = "") -> Iterator[str]:
    match expected, actual:
        case dict(), dict():
            for key in sorted(expected | actual):
                pair = expected.get(key, ABSENT), actual.get(key, ABSENT)
                yield from differences(*pair, f"{path}.{key}")
        case list(), list() if len(expected) == len(actual):
            for index, item in enumerate(expected):
                yield from differences(item, actual[index], f"{path}[{index}]")
        case _ if not fits(expected, actual):
            yield f"{path}\n    expected {show(expected)}\n    got      {show(actual)}"


def fits(expected: Json, actual: Json) -> bool:
    if isinstance(expected, str) and isinstance(actual, str):
        pattern = ".+".join(re.escape(part) for part in expected.split("<any text>"))
        return re.fullmatch(pattern, actual, re.DOTALL) is not None
    return bool(expected == actual) and isinstance(expected, bool) == isinstance(actual, bool)


def show(value: Json) -> str:
    return "nothing" if value is ABSENT else json.dumps(value)[:400]
