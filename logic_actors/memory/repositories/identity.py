"""What tells one repository from another: its first commit, else its origin, else its path."""

import os
import re
from dataclasses import dataclass

from logic_actors.git import run_git
from logic_actors.projects import Checkout

_HISTORY_SECONDS = 20
_URL = re.compile(
    r"(?:\w[\w+.-]*://(?:[^/]*@)?(?P<host>[^/:]*)(?::\d*)?/|(?:[^/@]*@)?(?P<ssh>[^/:]{2,}):/?)(?P<path>.*)"
)


@dataclass(frozen=True, slots=True)
class Identity:
    path: str
    stamp: str
    """Changes when the clone is made again, deepened or given another origin, and survives a rename."""
    first_commit: str = ""
    """Empty for a shallow clone, before the first commit, and without git."""
    origin: str = ""
    is_readable: bool = True
    """False if git is missing or refuses the repository."""


def stamp_of(checkout: Checkout) -> str:
    try:
        status = os.stat(checkout.git / "config")
    except OSError:
        return ""
    return f"{status.st_ino} {status.st_mtime_ns} {'shallow' if (checkout.git / 'shallow').exists() else 'whole'}"


def identify(checkout: Checkout) -> Identity:
    path, stamp = os.path.realpath(checkout.main), stamp_of(checkout)
    shallow = _git(checkout, "rev-parse", "--is-shallow-repository")
    if not shallow:
        return Identity(path, stamp, is_readable=False)
    first = _git(checkout, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--") if shallow == "false" else ""
    return Identity(path, stamp, first, _normal_origin(_git(checkout, "config", "--get", "remote.origin.url"), path))


def has_commit(checkout: Checkout, commit: str) -> bool:
    return _git(checkout, "cat-file", "-t", "--end-of-options", commit) == "commit"


def _git(checkout: Checkout, *arguments: str) -> str:
    return run_git(checkout.main, *arguments, seconds=_HISTORY_SECONDS)


def _normal_origin(url: str, path: str) -> str:
    """Return one spelling for HTTPS and SSH, with no password, or the real path of an origin on this machine."""
    found = _URL.fullmatch(url)
    if found and (host := found["host"] or found["ssh"]):
        return f"{host}/{found['path'].partition('?')[0].rstrip('/').removesuffix('.git')}".lower()
    return url and os.path.realpath(os.path.join(path, f"/{found['path']}" if found else url)).removesuffix("/.git")
