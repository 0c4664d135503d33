"""Send manifests to kube-apiserver and to `--profile kubernetes`, and compare the answers."""

import argparse
import json
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from ..api import Api
from ..cluster import bare_cluster
from ..server import Server
from . import report
from .check import check, read


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tests.e2e.manifests", description=__doc__)
    parser.add_argument("folder", type=Path, help="YAML and JSON files of built-in kinds")
    parser.add_argument("--url", help="a test kube-apiserver, TLS unverified (default: start one)")
    parser.add_argument("--token", help="the bearer token for --url")
    parser.add_argument("--kinds", default="", metavar="REGEX", help="such as 'Pod|.*Set'")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--mutations", type=int, default=4, help="creates, and as many patches")
    parser.add_argument("--show", type=int, default=30, help="how many causes to describe")
    parser.add_argument("--transcript", type=Path, help="write a case to record for each of those")
    options = parser.parse_args()
    manifests = list(read(options.folder, options.kinds))
    if not manifests:
        parser.error(f"{options.folder} has no such manifests")

    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        if options.url:
            real = Api(options.url, options.token)
        else:
            real = stack.enter_context(bare_cluster(folder)).admin
        ours = stack.enter_context(Server(folder, "--profile", "kubernetes")).api
        exchanges = check(real, ours, manifests, options.seed, options.mutations)

    groups = report.grouped(exchanges)
    shown = groups[: options.show]
    print(*map(report.describe, shown), sep="\n")
    print(f"{len(manifests)} manifests, {len(groups)} causes of differences")
    print(*report.figures(exchanges), sep="\n")
    if options.transcript:
        cases = [
            {
                "name": f"{first.kind} {first.mutation}".strip(),
                "steps": [{"request": request} for request in first.requests],
            }
            for first, *_ in shown
        ]
        options.transcript.write_text(json.dumps(cases))
    return 1 if groups else 0


if __name__ == "__main__":
    raise SystemExit(main())
