"""Seeded changes to one field of a manifest."""

import copy
from collections.abc import Iterator
from random import Random

from ..api import Json

Path = tuple[str | int, ...]

# These decide where a request goes.
FIXED = ("apiVersion",), ("kind",), ("metadata",), ("metadata", "name"), ("metadata", "namespace")
BAD_TEXTS = "Not Valid!", "-", "UPPER", "a/b/c", "../up", "*", "0", "a.b", " pad ", "x" * 300
BAD_NUMBERS = -1, 1, 101, 70000, 2**31 - 1


def paths(value: Json, path: Path = ()) -> Iterator[Path]:
    if path and path not in FIXED:
        yield path
    if isinstance(value, dict | list):
        for key in sorted(value) if isinstance(value, dict) else range(len(value)):
            yield from paths(value[key], (*path, key))


def mutate(manifest: Json, random: Random) -> tuple[Json, str]:
    """A copy with a field removed, emptied, duplicated or made invalid, and what was done."""
    mutant = copy.deepcopy(manifest)
    places = list(paths(mutant))
    if not places:
        return mutant, "unchanged"
    # All kinds share the rules of metadata, and it has many fields.
    weights = [0.2 if place[0] == "metadata" else 1 for place in places]
    *way, key = random.choices(places, weights)[0]
    parent = mutant
    for step in way:
        parent = parent[step]
    value = parent[key]

    change = random.choice(["removed", "emptied", "duplicated", "invalid", "invalid"])
    if change == "removed":
        del parent[key]
    elif change == "emptied":
        parent[key] = type(value)()
    elif change == "duplicated" and isinstance(parent, list):
        parent.append(value)
    elif isinstance(value, list) and value:
        change = "duplicated"
        value.append(value[0])
    else:
        change = "invalid"
        parent[key] = spoiled(value, random)
    return mutant, f"{'.'.join(map(str, [*way, key]))} {change}"


def spoiled(value: Json, random: Random) -> Json:
    match value:
        case bool():
            return not value
        case int() | float():
            return random.choice(BAD_NUMBERS)
        case dict() if value:
            key = random.choice(sorted(value))
            return {name if name != key else "not valid!": each for name, each in value.items()}
    return random.choice(BAD_TEXTS)


def merge_patch(old: Json, new: Json) -> Json:
    """The JSON merge patch from one to the other."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    changed = {key: merge_patch(old.get(key), new[key]) for key in new if old.get(key) != new[key]}
    return changed | dict.fromkeys(old.keys() - new.keys())
