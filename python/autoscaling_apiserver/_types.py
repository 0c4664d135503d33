"""What the controls take and give. The keys are those of their JSON."""

from typing import Any, Literal, NotRequired, TypedDict

Verb = Literal["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"]


class Error(Exception):
    """The server did not start, or refused a control."""


class Match(TypedDict, total=False):
    """Which requests are meant. A key that is absent matches everything."""

    verb: Verb
    group: str
    resource: str
    subresource: str
    namespace: str
    name: str


class FaultMatch(Match, total=False):
    """Which requests a fault rule is for."""

    user: str
    userAgent: str


class Fault(TypedDict):
    """A fault rule, and how many requests it has applied to."""

    match: FaultMatch
    hits: int
    times: NotRequired[int]
    status: NotRequired[int]
    retryAfterSeconds: NotRequired[int]
    delayMs: NotRequired[int]
    dropResponse: NotRequired[bool]


class Request(TypedDict):
    """One request for a resource. What it doesn't name is empty."""

    verb: Verb
    group: str
    resource: str
    subresource: str
    namespace: str
    name: str
    code: int
    user: str
    dryRun: bool
    body: NotRequired[Any]
