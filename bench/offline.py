"""`simulate` on generated loads."""

import os
import random
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.e2e.programs import ROOT

from .sides import Side
from .table import Figure

DAY = 86_400
HEADER = "start,duration,cpu,memory,gpu"


def simulate(side: Side) -> Iterator[Figure]:
    if not side.binary:
        return
    pods = side.count(8152)
    gpu_pools = {"m6i.8xlarge": 400, "g5.4xlarge": 400, "g5.12xlarge": 400, "p4d.24xlarge": 400}
    once, _ = measure(side.binary, gpu_pools, training(pods, side.count(149)))
    yield Figure(f"Simulate {pods:,} Pods over 149 days", once, " ms")
    tenfold, _ = measure(side.binary, gpu_pools, training(10 * pods, side.count(1490)))
    yield Figure("Simulate ten times as long a trace, over that", tenfold / once, "x")

    pods = side.count(100_000)
    pools = {"m6i.4xlarge": 400, "m6a.4xlarge": 400, "m7i.4xlarge": 400}
    day, memory = measure(side.binary, pools, busy_day(pods))
    yield Figure(f"Simulate a day of {pods:,} Pods on about {pods // 100:,} Nodes", day, " ms")
    yield Figure("Peak memory for that day", memory, " MiB")
    tenth, _ = measure(side.binary, pools, busy_day(side.count(10_000)))
    yield Figure("Simulate that day, over a tenth of it", day / tenth, "x")


def training(pods: int, days: int) -> Iterator[str]:
    """Mostly short jobs with one GPU, and a few that take days or a whole machine."""
    chance = random.Random(0)
    for _ in range(pods):
        gpus = chance.choices([0, 1, 2, 8], [13, 84, 2, 1])[0]
        duration = min(30 * DAY, round(chance.lognormvariate(7, 2.5)))
        cores = chance.choice([2, 4, 8, 11]) * max(1, gpus)
        yield f"{chance.randrange(days * DAY)},{duration},{cores},{cores * 4}Gi,{gpus}"


def busy_day(pods: int) -> Iterator[str]:
    """A load that rises until noon and falls again."""
    chance = random.Random(0)
    for _ in range(pods):
        start, duration = round(chance.triangular(0, DAY)), chance.randrange(600, 15_000)
        yield f"{start},{duration},{250 * chance.randint(1, 6)}m,{512 * chance.randint(1, 5)}Mi,0"


def measure(binary: Path, pools: dict[str, int], rows: Iterator[str]) -> tuple[float, float]:
    """The milliseconds and the peak MiB of a run. `pools` has each instance type's maximum."""
    example = (ROOT / "examples/simulate/cluster.yaml").read_text()
    autoscaler, pool, limits, *_ = example.split("---\n")
    documents = [autoscaler]
    for index, (instance_type, most) in enumerate(pools.items()):
        sized = pool.replace("m6i.2xlarge", instance_type)
        limited = limits.replace("maxReplicas: 12", f"maxReplicas: {most}")
        documents += [text.replace("workers", f"pool-{index}") for text in (sized, limited)]
    with TemporaryDirectory(prefix="bench-") as folder:
        Path(folder, "cluster.yaml").write_text("---\n".join(documents))
        trace = Path(folder, "trace.csv")
        trace.write_text("\n".join([HEADER, *rows]))
        command = [str(binary), "simulate", folder, "--trace", str(trace), "-o", "json"]
        began = time.monotonic()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"{command} failed")
        return (time.monotonic() - began) * 1000, usage.ru_maxrss / 1024
