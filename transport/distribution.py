"""The installed package: its name, its version and the files that it hands out."""

from functools import cache
from pathlib import Path

NAME = "logic-actors"

# The files are inside this package in a wheel, and beside it in a checkout.
_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent
MANIFEST_FOLDER = _ROOT / "manifest"
SIDECAR_FILE = _ROOT / "sidecar" / "logicar.py"


@cache
def version() -> str:
    from importlib import metadata

    return metadata.version(NAME)
