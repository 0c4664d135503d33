"""Command-line clients, kept away from the user's own configuration and caches."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from subprocess import CompletedProcess

from .api import Json
from .programs import Argument, run


@dataclass
class Tool:
    """kubectl, oc or helm, pointed at one server."""

    program: str
    kubeconfig: Path

    @property
    def environment(self) -> dict[str, str]:
        home = self.kubeconfig.parent / "home"
        home.mkdir(exist_ok=True)
        return {"PATH": os.environ["PATH"], "HOME": str(home), "KUBECONFIG": str(self.kubeconfig)}

    def run(
        self, words: str, *more: Argument, stdin: Json = None, status: int = 0
    ) -> CompletedProcess[str]:
        """Run with `words` split at spaces, then `more` as they are, and `stdin` as JSON."""
        text = "" if stdin is None else json.dumps(stdin)
        arguments = [*words.split(), *more]
        return run(self.program, *arguments, stdin=text, status=status, env=self.environment)

    def __call__(self, words: str, *more: Argument, stdin: Json = None) -> str:
        return self.run(words, *more, stdin=stdin).stdout.strip()

    def json(self, words: str, *more: Argument) -> Json:
        return json.loads(self(words, *more, "-o", "json"))

    def fails(self, words: str, *more: Argument, stdin: Json = None) -> str:
        """The error output of a command that must exit with 1."""
        return self.run(words, *more, stdin=stdin, status=1).stderr
