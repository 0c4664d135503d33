"""A server process and its controls."""

import base64
import contextlib
import http.client
import json
import os
import re
import ssl
import subprocess
import tempfile
import warnings
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Self, Unpack
from urllib.parse import urlencode, urlsplit

from ._binary import find_binary
from ._types import Error, Fault, Match, Request

_StrPath = str | os.PathLike[str]
_TIMEOUT_SECONDS = 60


class Server:
    """An isolated in-memory API server on a free loopback port.

    It answers as soon as it is made, and stops at `close`, at the end of a `with` block, or when
    this process dies.
    """

    url: str
    """The address, such as `http://127.0.0.1:41234`."""
    kubeconfig: Path
    """A kubeconfig file for the server, with its CA and token if it has them."""

    def __init__(
        self,
        *,
        load: _StrPath | Iterable[_StrPath] = (),
        operator: bool = True,
        tls: bool = False,
        profile: str | None = None,
        clock: str | None = None,
        seed: int | None = None,
        disable: str | Iterable[str] = (),
        flags: Iterable[str] = (),
    ) -> None:
        """Starts a server.

        Args:
            load: Files or folders of manifests.
            operator: Whether the admission rules and the MachineAutoscaler reconciler run.
            tls: Whether to serve HTTPS and ask for a token.
            profile: `autoscaling` by default, `kubernetes`, or `cluster`, which is live.
            clock: `real` by default, a speed such as `60x`, or `manual`, for `advance`.
            seed: On a manual clock, the same seed and requests give the same cluster.
            disable: Parts of the live cluster to turn off, such as `scheduler`.
            flags: Further flags of `autoscaling-apiserver serve`.
        """
        paths = [load] if isinstance(load, str | os.PathLike) else load
        parts = disable if isinstance(disable, str) else ",".join(disable)
        options = {"profile": profile, "clock": clock, "seed": seed, "disable": parts or None}
        arguments = [
            *(f"--load={Path(path).absolute()}" for path in paths),
            *([] if operator else ["--no-operator"]),
            *(["--tls"] if tls else []),
            *(f"--{name}={value}" for name, value in options.items() if value is not None),
            *flags,
        ]
        with contextlib.ExitStack() as cleanup:
            folder = tempfile.TemporaryDirectory(prefix="autoscaling-apiserver-")
            self.kubeconfig = Path(cleanup.enter_context(folder), "kubeconfig")
            self._log = self.kubeconfig.with_name("log")
            self.url = self._launch(arguments, cleanup)
            self._token, self._tls = _credentials(self.kubeconfig.read_text())
            self.settle()
            self._cleanup = cleanup.pop_all()

    def _launch(self, arguments: list[str], cleanup: contextlib.ExitStack) -> str:
        own = ["--in-memory", "--fixture", "--exit-on-stdin-close", "--listen=127.0.0.1:0"]
        with self._log.open("wb") as log:
            process = subprocess.Popen(
                [find_binary(), *own, f"--kubeconfig-out={self.kubeconfig}", *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                # Ctrl-C must not end the server before the teardown that still needs it.
                start_new_session=True,
            )
        cleanup.enter_context(process)
        # It keeps nothing, so there is no reason to wait for the requests in flight.
        cleanup.callback(process.kill)
        url = process.stdout.readline().strip() if process.stdout else ""
        if not url:
            raise Error(f"the server did not start: {self.log().strip()}")
        return url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Server {self.url}>"

    def close(self) -> None:
        """Stops the server and removes its files."""
        self._cleanup.close()

    def log(self) -> str:
        """What the server has written to standard error."""
        return self._log.read_text(encoding="utf-8", errors="replace")

    def add_fault(
        self,
        *,
        status: int | None = None,
        retry_after_seconds: int | None = None,
        delay_ms: int | None = None,
        drop_response: bool = False,
        times: int | None = None,
        user: str | None = None,
        user_agent: str | None = None,
        **match: Unpack[Match],
    ) -> None:
        """Makes the requests that `match` fail or wait, `times` times or until it is cleared.

        `user` is the caller's name, and `user_agent` the start of its User-Agent.
        """
        rule = {
            "match": {**match, "user": user, "userAgent": user_agent},
            "times": times,
            "status": status,
            "retryAfterSeconds": retry_after_seconds,
            "delayMs": delay_ms,
            "dropResponse": drop_response,
        }
        self._control("POST", "faults", json.dumps(rule))

    def faults(self) -> list[Fault]:
        """The fault rules, oldest first."""
        return list(self._control("GET", "faults")["items"])

    def clear_faults(self) -> None:
        """Removes every fault rule, and lets the requests that are being delayed go on."""
        self._control("DELETE", "faults")

    def requests(
        self,
        *,
        code: int | None = None,
        user: str | None = None,
        dry_run: bool | None = None,
        **match: Unpack[Match],
    ) -> list[Request]:
        """The requests for resources that pass every filter given, oldest first."""
        filters = {**match, "code": code, "user": user, "dryRun": dry_run}
        query = urlencode({key: value for key, value in filters.items() if value is not None})
        return list(self._control("GET", f"requests?{query}")["items"])

    def close_watches(self) -> None:
        """Ends every open watch cleanly."""
        self._control("POST", "close-watches")

    def compact(self) -> None:
        """Forgets history, so that older resourceVersions and paging tokens get 410."""
        self._control("POST", "compact")

    def settle(self) -> None:
        """Returns once the built-in controllers have nothing left to do."""
        self._control("POST", "settle")

    def advance(self, span: float | str | timedelta) -> None:
        """Moves the clock by seconds or by a span such as `"10m"`, and lets what is due happen."""
        if isinstance(span, timedelta):
            span = span.total_seconds()
        text = span if isinstance(span, str) else f"{span:f}s"
        self._control("POST", "clock", json.dumps({"advance": text}), timeout=None)

    def now(self) -> datetime:
        """The time on the server's clock."""
        return datetime.fromisoformat(self._control("GET", "clock")["now"])

    def reset(self) -> None:
        """Goes back to the state just after loading, clears faults and requests, ends watches."""
        self._control("POST", "reset")

    def _control(
        self,
        method: str,
        name: str,
        body: str | None = None,
        timeout: float | None = _TIMEOUT_SECONDS,
    ) -> dict[str, Any]:
        # Not urllib, which would send a request for loopback to the environment's proxy.
        address = urlsplit(self.url).netloc
        connection = (
            http.client.HTTPSConnection(address, timeout=timeout, context=self._tls)
            if self._tls
            else http.client.HTTPConnection(address, timeout=timeout)
        )
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        with contextlib.closing(connection):
            connection.request(method, f"/fixture/{name}", body, headers)
            response = connection.getresponse()
            answer: dict[str, Any] = json.load(response)
        for header in response.headers.get_all("Warning", []):
            # Blames the caller of the public method.
            warnings.warn(json.loads(header.removeprefix("299 - ")), stacklevel=3)
        if response.status >= 400:
            raise Error(f"{method} /fixture/{name}: {answer['message']}")
        return answer


def _credentials(kubeconfig: str) -> tuple[str | None, ssl.SSLContext | None]:
    """The token and the trust in a kubeconfig that the server wrote, a key to a line."""
    values = dict(re.findall(r'^[ -]*([\w-]+): "?([^"\n]+)"?$', kubeconfig, re.MULTILINE))
    authority = values.get("certificate-authority-data")
    pem = base64.b64decode(authority).decode() if authority else None
    return values.get("token"), ssl.create_default_context(cadata=pem) if pem else None
