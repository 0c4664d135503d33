"""Definitions and their schemas: what is refused, and what becomes of objects."""

import json
import re

from ..api import CRDS, Api, Json, Reply
from .probe import (
    DRY,
    Kind,
    causes,
    definition,
    faults_with_reasons,
    side_by_side,
    version,
    wait_for,
    warnings,
    with_answers,
)

OWN_FIELDS = "apiVersion", "kind", "metadata"


def merged(target: Json, patch: Json) -> Json:
    if isinstance(target, dict) and isinstance(patch, dict):
        return target | {name: merged(target.get(name), it) for name, it in patch.items()}
    return patch


def definitions(api: Api, recording: Json) -> Json:
    path = f"{CRDS}/pools.probe.example.com"

    def established() -> Json:
        crd = api.get(path).expect(200)
        conditions = crd["status"]["conditions"] or []
        return crd if [it["status"] for it in conditions] == ["True"] * 2 else None

    def send(case: Json) -> Reply:
        crd = definition(version(case.get("schema", {"type": "object"})))
        if "update" not in case and "status" not in case:
            return api.post(CRDS + DRY, merged(crd, case.get("patch", {})))
        api.post(CRDS, crd).expect(201)
        new = merged(wait_for(established), case.get("update") or case["status"])
        reply = api.put(path + "/status" * ("status" in case) + DRY, new)
        api.delete(path).expect(200)
        wait_for(lambda: api.get(path).status == 404)
        return reply

    def judge(case: Json) -> Json:
        reply = send(case)
        found = [
            it.replace("spec.validation.openAPIV3Schema", "^") for it in faults_with_reasons(reply)
        ]
        return with_answers(case, causes=found, warnings=warnings(reply))

    return [judge(case) for case in recording]


def objects(api: Api, recording: Json) -> Json:
    def judge(kind: Kind, case: Json, subresource: str) -> Json:
        reply = kind.try_write(case["object"], case.get("old"), subresource)
        question = {key: case[key] for key in ("object", "old") if key in case}
        body = json.loads(reply.body)
        if reply.status == 400:
            return question | {"refused": body["message"].partition(" a Thing: ")[2]}
        unknown = re.findall(r'^unknown field "(.*)"$', "\n".join(warnings(reply)), re.M)
        # The order of the old answer is as good as any.
        unknown = case["unknown"] if sorted(case.get("unknown", [0])) == unknown else unknown
        answer = with_answers(question, unknown=unknown, causes=faults_with_reasons(reply))
        result = {name: value for name, value in body.items() if name not in OWN_FIELDS}
        is_changed = "causes" not in answer and result != case["object"]
        return answer | ({"result": result} if is_changed else {})

    def judge_all(group: Json) -> Json:
        subresources: Json = {"status": {}} if group.get("status") else {}
        with Kind(api, group["schema"], subresources=subresources) as kind:
            to = "/status" * len(subresources)
            return group | {"cases": [judge(kind, case, to) for case in group["cases"]]}

    return side_by_side(judge_all, recording)


def formats(api: Api, recording: Json) -> Json:
    fields = {name: {"type": "string", "format": name} for name in recording}
    answers: Json = {name: {"valid": [], "invalid": []} for name in recording}
    with Kind(api, {"type": "object", "properties": fields}) as kind:
        for name, lists in recording.items():
            for text in lists["valid"] + lists["invalid"]:
                is_refused = causes(kind.try_write({name: text}))
                answers[name]["invalid" if is_refused else "valid"].append(text)
    return answers
