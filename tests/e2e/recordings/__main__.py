"""Ask a real kube-apiserver the questions of each recording again, and write down its answers."""

import argparse
import json
import re
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from ..api import Api, Json
from ..cluster import cluster
from ..programs import ROOT
from . import estimates, rules, schemas, wire

Recorder = Callable[[Api, Json], Json]
TOPICS = [
    "syntax",
    "types",
    "operators",
    "values",
    "macros",
    "strings",
    "lists",
    "time",
    "network",
    "amounts",
]

# Each file with what records it, and how many of its levels are spread over lines.
RECORDINGS: dict[str, tuple[Recorder, int]] = {
    **{f"{rules.CASES}/{topic}.json": (rules.expressions, 2) for topic in TOPICS},
    f"{rules.CASES}/costs.json": (rules.costs, 1),
    f"{rules.CASES}/definitions.json": (rules.definitions, 3),
    f"{rules.CASES}/estimates.json": (estimates.record, 3),
    "openapi/src/crd/testdata/definitions.json": (schemas.definitions, 1),
    "openapi/src/schema/testdata/objects.json": (schemas.objects, 3),
    "openapi/src/schema/testdata/formats.json": (schemas.formats, 2),
    "openapi/src/jsonpath/cells.json": (wire.cells, 2),
    "apimachinery/src/selector/refused.json": (wire.selectors, 1),
    "apimachinery/src/codec/yaml/decoded.json": (wire.decoded_yaml, 1),
    "apimachinery/src/codec/yaml/printed.yaml": (wire.printed_yaml, 0),
}


def read(file: Path) -> Json:
    text = file.read_text()
    return json.loads(text) if file.suffix == ".json" else text


def write(file: Path, content: Json, levels: int) -> None:
    file.write_text(f"{spread(content, levels)}\n" if file.suffix == ".json" else content)


def spread(value: Json, levels: int, indent: str = "") -> str:
    """JSON in which each member of the outer `levels` has a line of its own."""
    inner = indent + "  "
    match value:
        case dict() if levels and value:
            parts = [
                f"{json.dumps(key)}: {spread(it, levels - 1, inner)}" for key, it in value.items()
            ]
            start, end = "{}"
        case list() if levels and value:
            parts = [spread(item, levels - 1, inner) for item in value]
            start, end = "[]"
        case _:
            return json.dumps(value)
    return f"{start}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{end}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tests.e2e.recordings", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regex over the files' paths")
    parser.add_argument("--url", help="a test server, TLS unverified (default: start a real one)")
    parser.add_argument("--token", help="the bearer token for --url")
    options = parser.parse_args()
    chosen = [name for name in RECORDINGS if re.search(options.pattern, name)]
    if not chosen:
        parser.error(f"no recording matches; there are {', '.join(RECORDINGS)}")

    with ExitStack() as stack:
        if options.url:
            api = Api(options.url, options.token)
        else:
            folder = Path(stack.enter_context(TemporaryDirectory()))
            api = stack.enter_context(cluster(folder, crds=False, controllers=False)).admin
        for name in chosen:
            record, levels = RECORDINGS[name]
            answers = record(api, read(ROOT / name))
            is_same = answers == read(ROOT / name)
            if not is_same:
                write(ROOT / name, answers, levels)
            print(f"{name}: {'as it was' if is_same else 'rewritten'}", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
