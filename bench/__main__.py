"""Measure this server and kube-apiserver with etcd, one after the other, and print a table."""

import argparse
import os
import resource
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from tests.e2e.programs import ROOT

from .autoscaling import nodes, rest, scenario
from .files import validate
from .headline import applies, creates, etcd, fixtures, gets, idle, launch, limit, lists, profiles
from .latency import crds, namespaces, reconciler, watchers
from .offline import simulate
from .pods import pods
from .scale import large, many, updates
from .sides import Side
from .table import Figure, table
from .watches import bystanders, fanout

Measure = Callable[[Side], Iterator[Figure]]
HEADLINE: list[Measure] = [launch, idle, creates, gets, lists, applies, watchers, fanout, pods]
ALL: list[Measure] = [
    *HEADLINE,
    *(profiles, fixtures, limit, bystanders, reconciler, namespaces, crds, large, many, updates),
    *(validate, scenario, nodes, rest, simulate),
]
# `etcd` is not among all, since it needs another build, which would change the other figures.
CHOICES = {"headline": HEADLINE, "all": ALL} | {each.__name__: [each] for each in [*ALL, etcd]}


def release_build(with_etcd: bool) -> Path:
    flags = ["-pautoscaling-apiserver", "-pbench-programs", *["--features=etcd"] * with_etcd]
    subprocess.run(["cargo", "build", "--release", "--locked", *flags], cwd=ROOT, check=True)
    return ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release/autoscaling-apiserver"


def measure(name: str, side: Side, measures: list[Measure]) -> dict[str, Figure]:
    figures = {}
    for each in measures:
        for figure in each(side):
            print(f"{name}: {figure.label}: {figure}", file=sys.stderr)
            figures[figure.label] = figure
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("measures", nargs="*", default=["headline"], help=", ".join(CHOICES))
    parser.add_argument("--side", choices=["ours", "reference", "both"], default="both")
    parser.add_argument("--binary", type=Path, help="our server (default: make a release build)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every count")
    options = parser.parse_args()
    if unknown := [name for name in options.measures if name not in CHOICES]:
        parser.error(f"no measure is called {unknown[0]}; there are: {', '.join(CHOICES)}")
    measures = [each for name in options.measures for each in CHOICES[name]]

    # Each watcher is a socket, here and in the server, which inherits the limit.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    ours, reference = {}, {}
    if options.side != "reference":
        binary = options.binary or release_build(etcd in measures)
        ours = measure("ours", Side(binary.absolute(), options.scale), measures)
    if options.side != "ours":
        reference = measure("reference", Side(None, options.scale), measures)
    print(table(ours, reference))


if __name__ == "__main__":
    main()
