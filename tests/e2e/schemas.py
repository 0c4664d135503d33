"""Random structural schemas, and values that fit them or nearly do."""

import copy
from random import Random

from .api import Json

FORMATS = {
    "date": ["2024-02-29", "2023-02-29"],
    "date-time": ["2024-01-02T03:04:05Z", "2024-01-02T03:04:05.5+01:00", "2024-01-02"],
    "duration": ["90s", "1h30m", "2 days", "soon"],
    "byte": ["YWJj", "YQ==", "a"],
    "uuid": ["123E4567E89B12D3A456426614174000", "123e4567"],
    "email": ["a@example.com", "a@"],
    "hostname": ["a.example.com", "-a"],
    "uri": ["https://example.com/a", "/a", "a b"],
    "ipv4": ["10.0.0.1", "10.0.0.256"],
    "ipv6": ["::1", "1::2::3"],
    "cidr": ["10.0.0.0/8", "10.0.0.0/33"],
    "mac": ["00:11:22:aa:bb:cc", "00:11"],
    "hexcolor": ["#fff", "#ffff"],
    "k8s-short-name": ["a-b", "a.b"],
    "k8s-long-name": ["a.b", "A"],
    "password": ["a"],
    "unheard-of": ["a"],
}
SAMPLES: dict[str, list[Json]] = {
    "string": ["", "a", "b", "ab", "abc", "A1", "äö", "a b", "50%", "1Gi", "10.0.0.1"],
    "integer": [-3, 0, 1, 2, 3, 4, 6, 10, 2**31, 2**53 + 1],
    # No `2.0`: we read that as the integer that kube-apiserver makes of it only once it is stored.
    "number": [-1.5, 0, 0.3, 1, 2, 2.5, 7, 1e-7, 1e21],
    "boolean": [True, False],
}
STRAYS: list[Json] = [None, None, "a", 1, 1.5, True, [], {}, [1, "a"], {"a": {"b": None}}]
NAMES = ["a", "b", "c", "d", "x-y", "if", "p.q"]
PATTERNS = ["^a", "b$", r"^\w*$", r"^\pL+$", "(?i)^a", "^[[:alpha:]]{1,2}$", r"\d"]
RULES = {
    "string": ["self.size() < 3", "self.startsWith('a')", "isQuantity(self)", "int(self) > 0"],
    "integer": ["self % 2 == 0", "self in [1, 2, 3]", "6 / self > 1", "self >= oldSelf"],
    "number": ["self < 2.5", "self * 2.0 != 5.0", "self <= oldSelf"],
    "boolean": ["self", "self || !oldSelf"],
    "array": ["self.size() != 1", "self.all(i, each, i < 2)", "self.size() >= oldSelf.size()"],
    "map": ["'a' in self", "self.all(key, key != 'b')", "oldSelf.all(key, key in self)"],
    "object": ["has(self.a)", "self.?a.hasValue()", "self.a == self.a", "self.?a == oldSelf.?a"],
    "either": ["type(self) == int", "self == 1 || self == 'a'", "self > 1"],
}
REASONS = ["FieldValueInvalid", "FieldValueForbidden", "FieldValueRequired", "FieldValueDuplicate"]
SIZES = {"string": "Length", "array": "Items", "object": "Properties"}

LIST_TYPE, MAP_KEYS = "x-kubernetes-list-type", "x-kubernetes-list-map-keys"
INT_OR_STRING, VALIDATIONS = "x-kubernetes-int-or-string", "x-kubernetes-validations"
PRESERVE, EMBEDDED = "x-kubernetes-preserve-unknown-fields", "x-kubernetes-embedded-resource"


class Generator(Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def schema(self, depth: int, paired: bool = True) -> Json:
        """A node. `paired` says that an update can tell what its value was before."""
        sorts = [*SAMPLES, "string", "either", "free"]
        sort = self.choice(sorts + ["object", "object", "array", "array", "map"] * depth)
        node = self.skeleton(sort, depth, paired)
        node |= self.constraints(node)
        if self.chance(0.2):
            junctor = self.choice(["allOf", "anyOf", "oneOf", "not"])
            options = [self.constraints(node, 0.5) for _ in range(self.randint(1, 3))]
            node[junctor] = options[0] if junctor == "not" else options
        if self.chance(0.15):
            node["nullable"] = True
        if sort in RULES and self.chance(0.3):
            node[VALIDATIONS] = [self.rule(sort, node, paired) for _ in range(self.randint(1, 2))]
        if self.chance(0.1):
            node["default"] = self.value(node, 0)
        return node

    def skeleton(self, sort: str, depth: int, paired: bool) -> Json:
        match sort:
            case "either":
                return {INT_OR_STRING: True}
            case "free":
                resource = {"type": "object", EMBEDDED: True}
                return {PRESERVE: True} | self.choice([{}, {"type": "object"}, resource])
            case "map":
                values = self.schema(depth - 1, paired)
                return {"type": "object", "additionalProperties": values, "maxProperties": 4}
            case "object":
                extras = [{}, {}, {}, {PRESERVE: True}, {"x-kubernetes-map-type": "atomic"}]
                return self.record(depth, paired) | self.choice(extras)
            case "array":
                return {"type": "array", "maxItems": 4} | self.items(depth, paired)
            case "string":
                formats = [{}, {}, {"format": self.choice(list(FORMATS))}]
                return {"type": sort, "maxLength": 40} | self.choice(formats)
            case "integer" | "number" if self.chance(0.3):
                widths = ["int32", "int64"] if sort == "integer" else ["float", "double"]
                return {"type": sort, "format": self.choice(widths)}
        return {"type": sort}

    def record(self, depth: int, paired: bool = True) -> Json:
        names = ["a", *self.sample(NAMES[1:], self.randint(0, 3))]
        return {"type": "object", "properties": {n: self.schema(depth - 1, paired) for n in names}}

    def items(self, depth: int, paired: bool) -> Json:
        match self.choice(["set", "map", "atomic", None]):
            case "set":
                return {LIST_TYPE: "set", "items": {"type": self.choice(list(SAMPLES))}}
            case "map":
                item = self.record(depth, paired) | {"required": ["name"]}
                item["properties"]["name"] = {"type": "string"}
                item["properties"]["port"] = {"type": "integer", "default": 1}
                keys = self.choice([["name"], ["name", "port"]])
                return {LIST_TYPE: "map", MAP_KEYS: keys, "items": item}
            case "atomic":
                return {LIST_TYPE: "atomic", "items": self.schema(depth - 1, paired=False)}
        return {"items": self.schema(depth - 1, paired=False)}

    def constraints(self, node: Json, probability: float = 0.12) -> Json:
        """Keywords that judge a value of the node's type, and so may stand in a junctor too."""
        offers: list[Json] = []
        if size := SIZES.get(node.get("type")):
            offers += [{f"min{size}": self.randint(1, 2)}, {f"max{size}": self.randint(1, 3)}]
        if node.get("type") in ("integer", "number"):
            offers += [
                {"minimum": self.choice([0, 1, 1.5]), "exclusiveMinimum": self.chance(0.5)},
                {"maximum": self.choice([3, 6, 2.5]), "exclusiveMaximum": self.chance(0.5)},
                {"multipleOf": self.choice([2, 3, 0.5, 0.1])},
            ]
        if node.get("type") == "string" or INT_OR_STRING in node:
            offers.append({"pattern": self.choice(PATTERNS)})
        if node.get("type") in SAMPLES:
            offers.append({"enum": self.sample(SAMPLES[node["type"]], 2)})
        if "properties" in node:
            name, member = self.choice(list(node["properties"].items()))
            offers.append({"required": [name]})
            if probability > 0.3:
                offers.append({"properties": {name: self.constraints(member, probability)}})
        chosen = [offer for offer in offers if self.chance(probability)]
        return {keyword: value for offer in chosen for keyword, value in offer.items()}

    def rule(self, sort: str, node: Json, paired: bool) -> Json:
        typed = node.get("format") in ("date", "date-time", "duration", "byte")
        texts = ["string(self).size() < 5" if typed else self.choice(RULES[sort])] * 3
        text = self.choice([*texts, "self == oldSelf"]) if sort in SAMPLES else texts[0]
        rule: Json = {"rule": text if paired or "oldSelf" not in text else "false"}
        if paired and self.chance(0.1):
            rule = {"rule": "oldSelf.hasValue()", "optionalOldSelf": True}
        extras: list[Json] = [
            {"message": "not so"},
            {"messageExpression": self.choice(["'not ' + 'this'", "''", "[''][1]"])},
            {"reason": self.choice(REASONS)},
            {"fieldPath": ".a"} if sort in ("object", "map") else {},
        ]
        for extra in extras:
            rule |= extra if self.chance(0.25) else {}
        return rule

    def value(self, node: Json, noise: float) -> Json:
        """A value of the node's shape, in which each part is a stray with the chance `noise`."""
        if self.chance(noise):
            return copy.deepcopy(self.choice(STRAYS))
        if "enum" in node and self.chance(0.8):
            return self.choice(node["enum"])
        match node.get("type"):
            case "array":
                return [self.value(node["items"], noise) for _ in range(self.randint(0, 3))]
            case "object":
                return self.fields(node, noise)
            case None:
                return self.choice(SAMPLES[self.choice(["string", "integer"])])
        return self.choice(FORMATS.get(node.get("format"), SAMPLES[node["type"]]))

    def fields(self, node: Json, noise: float) -> Json:
        members = node.get("properties", {})
        if "additionalProperties" in node:
            members = dict.fromkeys(self.sample(NAMES, 3), node["additionalProperties"])
        fields = {
            name: self.value(member, noise)
            for name, member in members.items()
            if self.chance(1 - noise if name in node.get("required", []) else 0.6)
        }
        if EMBEDDED in node and not self.chance(noise):
            metadata = {"name": self.choice(["a", "b", "a/b"]), "labels": {"a": "b"}}
            fields |= {"apiVersion": "v1", "kind": "Thing", "metadata": metadata}
        if self.chance(0.5 if PRESERVE in node else noise):
            fields["extra"] = copy.deepcopy(self.choice(STRAYS))
        return fields

    def changed(self, node: Json, value: Json) -> Json:
        """`value` with one part of it replaced, dropped or moved."""
        if isinstance(value, dict) and value and self.chance(0.9):
            name = self.choice(sorted(value))
            member = node.get("properties", {}).get(name, node.get("additionalProperties"))
            if member and self.chance(0.85):
                return value | {name: self.changed(member, value[name])}
            return {key: item for key, item in value.items() if key != name}
        if isinstance(value, list) and value and "items" in node and self.chance(0.8):
            first = self.changed(node["items"], value[0])
            return self.choice([value[::-1], [first, *value[1:]], [*value, first]])
        return self.value(node, 0.03)


def loosened(node: Json) -> Json:
    """The node's structure alone, under which values get stored that the node itself refuses."""
    kept = "type", "nullable", INT_OR_STRING, PRESERVE, EMBEDDED
    loose = {keyword: node[keyword] for keyword in kept if keyword in node}
    for keyword in ("items", "additionalProperties"):
        if keyword in node:
            loose[keyword] = loosened(node[keyword])
    if "properties" in node:
        loose["properties"] = {name: loosened(each) for name, each in node["properties"].items()}
    return loose
