"""Reading manifests, and running a trial of each."""

import json
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from random import Random

import yaml

from ..api import Api, Json
from .trial import Exchange, Trial

TRIALS_AT_ONCE = 4


def read(folder: Path, kinds: str = "") -> Iterator[tuple[str, Json]]:
    """Each object in the folder's files whose kind matches the pattern, after where it is from."""
    for file in sorted(folder.rglob("*")):
        if file.suffix == ".json":
            documents = [json.loads(file.read_bytes())]
        elif file.suffix in (".yaml", ".yml"):
            # Through JSON, since YAML has dates and keys that aren't strings.
            loaded = list(yaml.safe_load_all(file.read_bytes()))
            documents = json.loads(json.dumps(loaded, default=str))
        else:
            continue
        for index, document in enumerate(documents):
            if document and re.fullmatch(kinds or ".*", document["kind"]):
                yield f"{file.relative_to(folder)}#{index}", {"metadata": {}} | document


def check(
    real: Api, ours: Api, manifests: list[tuple[str, Json]], seed: int, mutations: int
) -> list[Exchange]:
    @cache
    def resources(api_version: str) -> dict[str, Json]:
        prefix = "/apis/" if "/" in api_version else "/api/"
        listed = real.get(prefix + api_version).expect(200)["resources"]
        names = {each["name"] for each in listed}
        return {
            each["kind"]: each | {"hasStatus": f"{each['name']}/status" in names}
            for each in listed
            if "/" not in each["name"]
        }

    def run(entry: tuple[str, Json]) -> list[Exchange]:
        source, manifest = entry
        trial = Trial(
            (real, ours), source, manifest, resources(manifest["apiVersion"])[manifest["kind"]]
        )
        return trial.run(Random(f"{seed} {source}"), mutations)

    # Services may ask for the same address or port, so they take turns.
    services = [each for each in manifests if each[1]["kind"] == "Service"]
    others = [each for each in manifests if each[1]["kind"] != "Service"]
    with ThreadPoolExecutor(TRIALS_AT_ONCE) as pool:
        rest = pool.map(run, others)
        return [exchange for trial in [*map(run, services), *rest] for exchange in trial]
