"""A Kubernetes API server for each test: the pytest fixture `apiserver`, or `Server` by itself."""

from ._binary import find_binary
from ._server import Server
from ._types import Error, Fault, Match, Request, Verb

__all__ = ["Error", "Fault", "Match", "Request", "Server", "Verb", "find_binary"]
