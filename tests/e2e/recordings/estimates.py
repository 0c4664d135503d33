"""The estimated costs of generated rules.

A refusal shows a cost to seven digits only if it is just above the limit. So each rule is put on
the items of a list that is as long as that takes.
"""

import math
import re
from itertools import islice

from ..api import CRDS, Api, Json
from .generate import generate
from .probe import DRY, causes, definition, version

RULES_AT_ONCE = 50
# Any cost from 1 up is, at one of these lengths, between the limit and a hundred times as much.
LADDER = [64**power for power in range(5)]


def factors(
    api: Api, subject: Json, lists: list[tuple[int, list[str]]]
) -> dict[tuple[int, int], str]:
    """For each list and rule in it: by what factor it is over the limit, or `invalid`."""
    fields = {}
    for index, (length, rules) in enumerate(lists):
        items = subject | {"x-kubernetes-validations": [{"rule": rule} for rule in rules]}
        fields[f"l{index}"] = {"type": "array", "maxItems": length, "items": items}
    reply = api.post(CRDS + DRY, definition(version({"type": "object", "properties": fields})))
    found = {}
    for cause in causes(reply):
        place = re.search(r"\[l(\d+)\].*\[(\d+)\]\.rule", cause["field"])
        factor = re.search(r"rule cost exceeds budget by factor of (.*?)x ", cause["message"])
        if place and (factor or cause["reason"] == "FieldValueInvalid"):
            found[int(place[1]), int(place[2])] = factor[1] if factor else "invalid"
    return found


def measure(api: Api, subject: Json, rules: list[str]) -> dict[str, str]:
    """Each rule that compiles, with a length and the factor there, such as `1200 1.200000`."""
    rough = factors(api, subject, [(length, rules) for length in LADDER])
    lengths = {}
    for index, rule in enumerate(rules):
        over = ((length, rough[n, index]) for n, length in enumerate(LADDER) if (n, index) in rough)
        length, factor = next(over, (LADDER[-1], "more"))
        if factor != "invalid":
            lengths[rule] = length if "more" in factor else math.ceil(1.2 * length / float(factor))
    exact = factors(api, subject, [(length, [rule]) for rule, length in lengths.items()])
    return {
        rule: f"{length} {exact.get((n, 0), 'within')}"
        for n, (rule, length) in enumerate(lengths.items())
    }


def record(api: Api, recording: Json) -> Json:
    """Each group has a schema for `self`, and how many rules to generate for it."""
    for seed, group in enumerate(recording):
        rules = dict.fromkeys(islice(generate(group["self"], seed), group["generate"]))
        group["rules"], rest = {}, iter(rules)
        while batch := list(islice(rest, RULES_AT_ONCE)):
            group["rules"] |= measure(api, group["self"], batch)
    return recording
