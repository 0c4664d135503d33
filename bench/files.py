"""`validate` on a large repository, and kubeconform on the same files."""

import json
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.e2e.programs import ROOT

from .sides import Side
from .table import Figure

EXAMPLES = ROOT / "examples/manifests"
DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
POOLS_IN_A_FOLDER = 50


def validate(side: Side) -> Iterator[Figure]:
    if not side.binary:
        return
    files = 2 * side.count(10_000)
    with TemporaryDirectory(prefix="bench-") as name:
        repository, schemas = Path(name, "repository"), Path(name, "schemas")
        write_pools(repository, files // 2)
        ours = median_ms(side, [side.binary, "validate", "--warnings-as-errors", repository])
        yield Figure(f"Validate {files:,} files", ours, " ms")
        if kubeconform := shutil.which("kubeconform"):
            write_schemas(side, schemas)
            location = f"-schema-location={schemas}/{{{{.ResourceKind}}}}.json"
            theirs = median_ms(side, [kubeconform, "-strict", location, repository])
            yield Figure(f"kubeconform on those {files:,}", theirs, " ms")


def write_pools(repository: Path, count: int) -> None:
    """A whole cluster, so that every rule runs: a file for each MachineSet and each autoscaler."""
    texts = {
        it: (EXAMPLES / f"{it}.yaml").read_text() for it in ("machineset", "machineautoscaler")
    }
    for index in range(count):
        folder = repository / f"team-{index // POOLS_IN_A_FOLDER}"
        folder.mkdir(parents=True, exist_ok=True)
        for kind, text in texts.items():
            (folder / f"{kind}-{index}.yaml").write_text(text.replace("workers", f"pool-{index}"))
    autoscaler = {
        "apiVersion": "autoscaling.openshift.io/v1",
        "kind": "ClusterAutoscaler",
        "metadata": {"name": "default"},
        "spec": {"resourceLimits": {"maxNodesTotal": 2 * count}},
    }
    (repository / "autoscaler.json").write_text(json.dumps(autoscaler))


def write_schemas(side: Side, folder: Path) -> None:
    """The schemas of our definitions, as kubeconform looks for them."""
    folder.mkdir()
    with side.start() as server:
        for definition in server.api.get(DEFINITIONS).expect(200)["items"]:
            spec = definition["spec"]
            schema = spec["versions"][0]["schema"]["openAPIV3Schema"]
            (folder / f"{spec['names']['singular']}.json").write_text(json.dumps(schema))


def median_ms(side: Side, command: list[str | Path]) -> float:
    def once() -> float:
        began = time.monotonic()
        subprocess.run(command, check=True, capture_output=True)
        return (time.monotonic() - began) * 1000

    return median(once() for _ in range(side.count(5)))
