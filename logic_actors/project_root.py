"""The top folder of a project. The hook imports this, so it loads nothing else of ours."""

import os
from collections.abc import Mapping
from pathlib import Path


def project_root(cwd: Path | str, environ: Mapping[str, str]) -> Path:
    """Return the top of the checkout that holds `cwd`, or else `cwd`. A home folder does not count as a checkout."""
    folder, home = Path(cwd).absolute(), environ.get("HOME") or environ.get("USERPROFILE")
    top = next((place for place in (folder, *folder.parents) if os.path.exists(place / ".git")), folder)
    return folder if home and top == Path(home) else top
