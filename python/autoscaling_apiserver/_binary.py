"""Finds the server's binary."""

import functools
import shutil
from importlib import metadata
from pathlib import Path

from ._types import Error

_NAME = "autoscaling-apiserver"


@functools.cache
def find_binary() -> Path:
    """The binary that was installed with this package, or else the one on PATH."""
    try:
        recorded = [Path(str(file.locate())) for file in metadata.files(_NAME) or []]
    except metadata.PackageNotFoundError:
        recorded = []
    # `pip install --target` moves the binary after it has recorded its place.
    for path in [*recorded, Path(__file__).parent.parent / "bin" / _NAME]:
        if path.name == _NAME and path.is_file():
            return path.resolve()
    if on_path := shutil.which(_NAME):
        return Path(on_path).absolute()
    raise Error(
        f"the binary {_NAME} is missing: install this package from its wheel, or put it on PATH"
    )
