"""Finding, running and waiting for other programs."""

import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Self, TypeVar

ROOT = Path(__file__).resolve().parents[2]
PATIENCE_SECONDS = 90

Argument = str | Path
T = TypeVar("T")


def require(program: Argument) -> str:
    """The path of a program. Its absence is an error."""
    if found := shutil.which(program):
        return str(Path(found).absolute())
    raise FileNotFoundError(f"{program} is needed; tests/e2e/README.md says where to get it")


def run(
    program: Argument,
    *arguments: Argument,
    stdin: str = "",
    status: int = 0,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    timeout: float = PATIENCE_SECONDS,
) -> subprocess.CompletedProcess[str]:
    """Run a program to its end, and fail unless it exits with `status`."""
    command = [require(program), *map(str, arguments)]
    done = subprocess.run(
        command, input=stdin, env=env, cwd=cwd, timeout=timeout, capture_output=True, text=True
    )
    if done.returncode != status:
        raise RuntimeError(f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done


def eventually(what: str, probe: Callable[[], T | None], interval: float = 0.05) -> T:
    """Call `probe` until it gives something true, and return that."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {what}")
        time.sleep(interval)
    return found


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


class Daemon:
    """A program in the background. Its output goes to a log, and `with` kills it at the end."""

    def __init__(self, log: Path, program: Argument, *arguments: Argument) -> None:
        self.log = log
        self.command = [require(program), *map(str, arguments)]
        self.start()

    def start(self) -> None:
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.log.parent, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def wait_until(self, ready: Callable[[], object], interval: float = 0.02) -> None:
        """Wait for `ready` to be true. If the program exits first, fail with its log."""

        def probe() -> object:
            if self.process.poll() is not None:
                raise RuntimeError(f"{self.command[0]} exited:\n{self.log.read_text()[-3000:]}")
            try:
                return ready()
            except OSError:
                return False

        try:
            eventually(f"{self.command[0]} is ready (see {self.log})", probe, interval)
        except BaseException:
            self.kill()
            raise

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
