"""How far the answers agree, and the differences grouped by their cause."""

import json
import re
from collections import defaultdict
from collections.abc import Callable

from ..api import Json
from ..masks import differences
from .trial import Exchange


def is_identical(exchange: Exchange) -> bool:
    return not any(differences(exchange.real, exchange.ours))


def causes(answer: Json) -> list[Json]:
    details = answer["body"].get("details") if answer["status"] >= 400 else None
    return list((details or {}).get("causes", []))


def verdict(answer: Json) -> Json:
    faults = {(cause.get("field", ""), cause.get("reason", "")) for cause in causes(answer)}
    return answer["status"], answer["body"].get("reason"), faults


def has_same_verdict(exchange: Exchange) -> bool:
    return bool(verdict(exchange.real) == verdict(exchange.ours))


def figures(exchanges: list[Exchange]) -> list[str]:
    written = [each for each in exchanges if not each.mutation]
    mutated = [each for each in exchanges if each.mutation]

    def share(among: list[Exchange], holds: Callable[[Exchange], bool]) -> str:
        count = sum(map(holds, among))
        return f"{count / max(len(among), 1):.2%} ({count} of {len(among)})"

    return [
        f"as written, identical: {share(written, is_identical)}",
        f"mutated, same code, fields and reasons: {share(mutated, has_same_verdict)}",
        f"mutated, same words too: {share(mutated, is_identical)}",
    ]


def explain(exchange: Exchange) -> list[str]:
    """What differs, the most telling first."""
    real, ours = exchange.real, exchange.ours
    wanted, given = (
        {f"{cause.get('field')}: {cause.get('message')}" for cause in causes(answer)}
        for answer in (real, ours)
    )
    if real["status"] != ours["status"] and not (wanted or given):
        said, got = (f"{it['status']} {it['body'].get('message', '')}" for it in (real, ours))
        return [f"status {said}\n    got {got}"]
    lines = [f"lacks {each}" for each in sorted(wanted - given)]
    lines += [f"adds  {each}" for each in sorted(given - wanted)]
    return lines or list(differences(real, ours))


def cause_of(exchange: Exchange) -> str:
    """The first difference without its values, and without the way to a Pod's template."""
    line = explain(exchange)[0].partition("\n")[0]
    line = re.sub(r'\[.*?\]|"(?:[^"\\]|\\.)*"|\{.*\}|(?<=: )-?\d+', "_", line)
    return re.sub(r"(spec\.jobTemplate\.)?spec\.template\.", "", line)[:120]


def grouped(exchanges: list[Exchange]) -> list[list[Exchange]]:
    """The exchanges that differ, by cause. The most frequent cause and shortest request lead."""
    groups = defaultdict(list)
    for exchange in exchanges:
        if not is_identical(exchange):
            groups[cause_of(exchange)].append(exchange)
    for group in groups.values():
        group.sort(key=lambda each: len(json.dumps(each.requests)))
    return sorted(groups.values(), key=len, reverse=True)


def describe(group: list[Exchange]) -> str:
    first, sent = group[0], group[0].requests[-1]
    kinds = ", ".join(sorted({each.kind for each in group}))
    form = sent["headers"].get("Content-Type", "").removeprefix("application/")
    head = f"{len(group)} in {kinds}: {sent['method']} {form} {first.source}"
    lines = [f"{head} ({first.mutation or 'as written'})", *explain(first)[:4]]
    return "\n  ".join(line[:900] for line in lines)
