"""Where the files that we hand out are: inside this package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent


def manifest_folder() -> Path:
    return _ROOT / "manifest"


def sidecar_file() -> Path:
    return _ROOT / "sidecar" / "logicar.py"
