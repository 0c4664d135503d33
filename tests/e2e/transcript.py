"""Replay transcripts against a server, or record their answers from a real kube-apiserver."""

import argparse
import copy
import json
import re
import secrets
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory

from .api import NAMESPACES, Api, Json, new_namespace
from .cluster import bare_cluster, cluster
from .masks import Masks, differences, settle_causes

USER_AGENT = {"User-Agent": "replay/1"}
EVENTUALLY_SECONDS = 10
CASES_AT_ONCE = 8


def look_up(value: Json, path: str) -> Json:
    """The value at a dotted path, or None."""
    try:
        for key in path.split("."):
            value = value[int(key) if isinstance(value, list) else key]
    except (LookupError, TypeError, ValueError):
        return None
    return value


def holds(step: Json, answer: Json) -> bool:
    return not any(differences(step["response"], answer))


class Run:
    """The steps of one case, in a new namespace."""

    def __init__(self, api: Api) -> None:
        self.api = api
        self.namespace = f"case-{secrets.token_hex(5)}"
        self.masks = Masks(self.namespace)
        self.bodies: list[Json] = []
        headers = USER_AGENT | {"Content-Type": "application/json"}
        api.send("POST", NAMESPACES, headers, json.dumps(new_namespace(self.namespace))).expect(201)

    def step(self, step: Json, is_final: Callable[[Json], bool]) -> Json:
        """The masked answer. An `eventually` step is repeated until `is_final` or out of time."""
        deadline = time.monotonic() + (EVENTUALLY_SECONDS if step.get("eventually") else 0)
        while True:
            response = self.send(step["request"])
            body = response["body"]
            if step.get("setup"):
                response = {"status": response["status"]}
            elif "pick" in step:
                if not step["pick"]:
                    raise ValueError("a step picks no field: name some, or mark it as `setup`")
                response["body"] = {path: look_up(body, path) for path in step["pick"]}
            # An attempt that is thrown away must not use up placeholders' numbers.
            masks = copy.deepcopy(self.masks)
            masked = masks.apply(response)
            if time.monotonic() >= deadline or is_final(masked):
                self.masks = masks
                self.bodies.append(body)
                return masked
            time.sleep(0.05)

    def replay(self, step: Json) -> list[str]:
        return list(differences(step["response"], self.step(step, partial(holds, step))))

    def send(self, request: Json) -> Json:
        path = self.fill(request["path"])
        text = request.get("text", json.dumps(request["body"]) if "body" in request else None)
        headers = USER_AGENT | request.get("headers", {})
        reply = self.api.send(request["method"], path, headers, text and self.fill(text))

        media_type = reply.headers.get("Content-Type", "").partition(";")[0]
        body: Json = reply.body.decode(errors="replace")
        if media_type == "application/json":
            is_stream = reply.status == 200 and re.search(r"[?&]watch=(true|1)|/watch/", path)
            body = list(map(json.loads, reply.body.splitlines())) if is_stream else json.loads(body)
        settle_causes(body)
        response = {"status": reply.status, "type": media_type, "body": body}
        if warnings := reply.headers.get_all("Warning"):
            response["warnings"] = sorted(warnings)
        return response

    def fill(self, text: str) -> str:
        text = text.replace("${ns}", self.namespace)
        return re.sub(r"\$\{([^}]+)\}", lambda name: str(look_up(self.bodies, name[1])), text)


def first_fault(api: Api, case: Json) -> str | None:
    try:
        run = Run(api)
        for index, step in enumerate(case["steps"]):
            if found := run.replay(step):
                where = "step {}, {method} {path}".format(index, **step["request"])
                return "\n  ".join([where, *found[:6]])
    except (OSError, ValueError, RuntimeError, HTTPException) as error:
        return repr(error)
    return None


def read_cases(files: Iterable[Path], pattern: str = "") -> dict[str, Json]:
    """The cases whose `folder/file/case` matches the pattern, by that name."""
    cases = {
        f"{file.parent.name}/{file.stem}/{case['name']}": case
        for file in files
        for case in json.loads(file.read_bytes())
    }
    return {name: case for name, case in cases.items() if re.search(pattern, name)}


def replay(api: Api, cases: dict[str, Json]) -> list[str]:
    """A description of each case that fails."""
    if not cases:
        raise ValueError("there are no cases to replay")
    with ThreadPoolExecutor(CASES_AT_ONCE) as pool:
        faults = pool.map(lambda case: first_fault(api, case), cases.values())
        return [f"{name}: {fault}" for name, fault in zip(cases, faults, strict=True) if fault]


def record(api: Api, file: Path, *, again: bool = False) -> int:
    """Fill in the missing responses of a file, and return how many cases had one missing.

    With `again` every case is run, and each response that no longer holds is replaced.
    """

    def complete(case: Json) -> None:
        run = Run(api)
        for step in case["steps"]:
            if "response" not in step:
                # With no answer to wait for, the last one within the time allowed counts.
                step["response"] = run.step(step, lambda _: False)
            elif again:
                answer = run.step(step, partial(holds, step))
                if not holds(step, answer):
                    step["response"] = answer
            elif found := run.replay(step):
                raise RuntimeError(f"{case['name']} no longer holds at {found[0]}")

    cases = json.loads(file.read_bytes())
    before = copy.deepcopy(cases)
    unfinished = [
        case for case in cases if again or any("response" not in it for it in case["steps"])
    ]
    with ThreadPoolExecutor(CASES_AT_ONCE) as pool:
        list(pool.map(complete, unfinished))
    if cases != before:
        file.write_text("[\n" + ",\n".join(map(one_step_a_line, cases)) + "\n]\n")
    return len(unfinished)


def one_step_a_line(case: Json) -> str:
    steps = ",\n".join(f"  {json.dumps(step)}" for step in case["steps"])
    return f' {{"name": {json.dumps(case["name"])}, "steps": [\n{steps}\n ]}}'


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tests.e2e.transcript", description=__doc__)
    parser.add_argument("command", choices=["replay", "record"])
    parser.add_argument("paths", nargs="+", type=Path, help="transcript files or their folders")
    parser.add_argument("--url", help="a test server, TLS unverified (default: start a real one)")
    parser.add_argument("--token", help="the bearer token for --url")
    parser.add_argument("-k", default="", metavar="REGEX", help="replay only matching cases")
    parser.add_argument("--again", action="store_true", help="record cases that have answers too")
    options = parser.parse_args()
    files = [
        file
        for path in options.paths
        for file in (sorted(path.glob("*.json")) if path.is_dir() else [path])
    ]

    with ExitStack() as stack:
        if options.url:
            api = Api(options.url, options.token)
        else:
            folder = Path(stack.enter_context(TemporaryDirectory()))
            is_bare = {file.resolve().parent.name == "kubernetes" for file in files}
            if len(is_bare) > 1:
                parser.error("the folder kubernetes needs another server than the others")
            real = bare_cluster if is_bare.pop() else partial(cluster, crds=True, controllers=True)
            api = stack.enter_context(real(folder)).admin
        if options.command == "record":
            print(f"{sum(record(api, file, again=options.again) for file in files)} cases recorded")
            return 0
        cases = read_cases(files, options.k)
        faults = replay(api, cases)
        print(*faults, f"{len(cases) - len(faults)} passed, {len(faults)} failed", sep="\n")
        return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
