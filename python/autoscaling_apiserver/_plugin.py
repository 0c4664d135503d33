"""The pytest plugin. Only pytest imports it."""

# pytest loads this in every project of the environment, and pytest 6 lacks the types named here.
from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from ._server import Server


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "apiserver(load=(), operator=True, tls=False, profile=None, clock=None, seed=None, "
        "disable=(), flags=()): sets up the apiserver fixture; "
        "paths to load are relative to the test's file",
    )


@pytest.fixture
def apiserver(request: pytest.FixtureRequest) -> Iterator[Server]:
    """A Kubernetes API server for this test alone. `@pytest.mark.apiserver(...)` sets it up."""
    options: dict[str, Any] = {}
    # The closest marker comes first, and wins.
    for marker in request.node.iter_markers("apiserver"):
        if marker.args:
            raise TypeError("the apiserver marker takes only keywords, such as load=...")
        options = {**marker.kwargs, **options}
    load = options.pop("load", ())
    paths = [load] if isinstance(load, str | os.PathLike) else load
    # pytest 6 has only `fspath`.
    folder = Path(getattr(request.node, "path", None) or request.node.fspath).parent
    with Server(load=[folder / path for path in paths], **options) as server:
        yield server
        request.node.add_report_section("teardown", "apiserver", server.log())
