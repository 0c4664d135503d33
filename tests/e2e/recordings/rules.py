"""CEL rules: what an expression gives, what it costs, and what a schema's rules say."""

import json
import re
from bisect import bisect_left

from ..api import CRDS, Api, Json
from ..programs import ROOT
from .probe import DRY, Kind, causes, definition, faults, side_by_side, version, warnings
from .probe import with_answers as answered

CASES = "openapi/src/schema/rules/cases"
RULES_IN_A_KIND = 40
# The value that a message shows is a quoted type, or a rule's fields.
SHOWN_VALUE = re.compile(r'^Invalid value: ("object"|\{"Rule":.*?"OptionalOldSelf":null\}): ', re.S)


def subject() -> Json:
    return json.loads((ROOT / CASES / "subject.json").read_bytes())


def holder(rules: dict[str, Json], properties: Json) -> Json:
    """A schema with a field for each rule."""
    node = {"type": "object", "properties": properties}
    fields = {name: node | {"x-kubernetes-validations": [rule]} for name, rule in rules.items()}
    return {"type": "object", "properties": fields}


def outcomes(api: Api, batch: list[Json]) -> list[str]:
    """For each rule: why it doesn't compile, or else why it fails, or else `true`."""
    properties, value = subject()["properties"], subject()["value"]
    rules = {f"r{index}": rule | {"message": "false"} for index, rule in enumerate(batch)}
    refusal = api.post(CRDS + DRY, definition(version(holder(rules, properties))))
    found = {re.split(r"[][]", cause["field"])[1]: cause["message"] for cause in causes(refusal)}
    compiled = {name: rule for name, rule in rules.items() if name not in found}
    with Kind(api, holder(compiled, properties)) as kind:
        for name in compiled:
            failures = causes(kind.try_write({name: value}))
            found[name] = failures[-1]["message"] if failures else "true"
    return [SHOWN_VALUE.sub("", found[name]) for name in rules]


def expressions(api: Api, recording: Json) -> Json:
    rules = [{"rule": text} for text in recording["rules"]]
    rules += [{"rule": "false", "messageExpression": it} for it in recording.get("messages", [])]
    batches = [rules[at : at + RULES_IN_A_KIND] for at in range(0, len(rules), RULES_IN_A_KIND)]
    answers = (it for batch in side_by_side(lambda it: outcomes(api, it), batches) for it in batch)
    parts = [part for part in ("rules", "messages") if part in recording]
    return {part: {text: next(answers) for text in recording[part]} for part in parts}


def costs(api: Api, recording: Json) -> Json:
    """A rule's cost is how much less may be spent before it than before `true`."""
    # The first test costs 999 x 999 of the million that a run has, and the second a unit an item.
    spend = "sets.intersects(self.coarse, self.coarse) && !(1 in self.fine)"
    numbers = {"type": "array", "items": {"type": "integer"}}
    padding = {"coarse": numbers | {"maxItems": 999}, "fine": numbers | {"maxItems": 2000}}
    texts = ["true", *recording]
    rules = {f"r{n}": {"rule": f"{spend} && (({it}) || true)"} for n, it in enumerate(texts)}
    value = subject()["value"] | {"coarse": [0] * 999}

    with Kind(api, holder(rules, subject()["properties"] | padding)) as kind:

        def room(name: str) -> int:
            def is_over(items: int) -> bool:
                return kind.try_write({name: value | {"fine": [0] * items}}).status != 201

            return bisect_left(range(2000), True, key=is_over)

        most, *rooms = side_by_side(room, rules)
    return {text: most - left for text, left in zip(recording, rooms, strict=True)}


def definitions(api: Api, recording: Json) -> Json:
    def write(kind: Kind, case: Json) -> Json:
        reply = kind.try_write(case["new"], case.get("old"))
        return answered(case, warnings=warnings(reply)) | {"errors": faults(reply)}

    def judge(case: Json) -> Json:
        refusal = api.post(CRDS + DRY, definition(version(case["schema"])))
        case = answered(case, faults=faults(refusal))
        if "writes" in case:
            with Kind(api, case["schema"]) as kind:
                case["writes"] = [write(kind, each) for each in case["writes"]]
        return case

    return side_by_side(judge, recording)
