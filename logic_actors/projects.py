"""Project names, and what a folder says of its project."""

import os
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from logic_actors.decoding import decode
from logic_actors.errors import Code, ToolError
from logic_actors.text import one_line, quoted

LONGEST_NAME = 200
_MARKER = ".logos-project"
_VARIABLE = re.compile(r"\$\{[^}]*\}|(?<![^/])\$[A-Z_][A-Z0-9_]+(?![^/])")
_ABSOLUTE_PATH = re.compile(r"(?:~?/|[A-Za-z]:[\\/]|\\\\)")


def project_name(written: str) -> str:
    """Return the name as it is shown. An absolute path stands for its last folder."""
    name = one_line(written)
    if _ABSOLUTE_PATH.match(name):
        name = re.split(r"[\\/]", name.rstrip("\\/"))[-1]
    if not name:
        raise ToolError(Code.INVALID_REQUEST, f"{quoted(written)} is not a project name. Use the repository's name.")
    if len(name) > LONGEST_NAME:
        raise ToolError(Code.LIMIT, f"A project name has at most {LONGEST_NAME} characters, not {len(name)}.")
    return name


def require_expanded(text: str, what: str) -> None:
    """Refuse a name or path in which a client left `${VAR}` or `$VAR` as it was written in its settings."""
    if found := _VARIABLE.search(text):
        message = f"{what} holds {quoted(found[0])}, a variable that nothing expanded. Set it, or write its value out."
        raise ToolError(Code.INVALID_REQUEST, message)


def project_key(name: str) -> str:
    """Return the key that all spellings of one name share."""
    return re.sub(r"[-_\s]+", "-", unicodedata.normalize("NFKC", name).casefold()).strip("-")


@dataclass(frozen=True, slots=True)
class Checkout:
    main: Path
    """The repository's main folder."""
    git: Path
    """Git's own folder, which all worktrees share."""
    worktree: str | None = None
    """The name of the linked worktree, if it is one."""


def named_project(folder: Path, checkout: Checkout | None, environ: Mapping[str, str]) -> str | None:
    """Return the project that the user has named for a folder, by variable or by file."""
    if named := one_line(environ.get("LOGOS_PROJECT", "")):
        require_expanded(named, "LOGOS_PROJECT")
        return named
    for place in (folder, *folder.parents, *([checkout.main] if checkout else [])):
        if named := re.sub(r"[\\/]+", "-", _first_line(place / _MARKER, decode)).strip("-"):
            return named
    return None


def folder_name(folder: Path, environ: Mapping[str, str]) -> str | None:
    """Return the project name that a folder suggests. The home folder and the root have none."""
    home = environ.get("HOME") or environ.get("USERPROFILE")
    return None if home and folder == Path(home) else one_line(folder.name.removesuffix(".git") or folder.name) or None


def find_checkout(folder: Path) -> Checkout | None:
    """Return the repository that the folder is in, without running git."""
    for place in (folder, *folder.parents):
        git = place / ".git"
        try:
            if git.is_dir():
                return Checkout(place, git)
            if not (pointer := _first_line(git)).startswith("gitdir:"):
                continue
            own = (place / pointer.removeprefix("gitdir:").strip()).resolve()
            # Only a linked worktree has `commondir`. A submodule is a repository of its own.
            if not (shared := _first_line(own / "commondir")):
                return Checkout(place, own)
            common = (own / shared).resolve()
        except OSError:
            continue
        return Checkout(common.parent if common.name.startswith(".") else common, common, own.name)
    return None


def _first_line(file: Path, to_text: Callable[[bytes], str] = os.fsdecode) -> str:
    """Return the first line that is neither blank nor a comment, or an empty string if there is none."""
    try:
        if not file.is_file():
            return ""
        with file.open("rb") as stream:
            head = stream.read(16384)
    except OSError:
        return ""
    lines = (line.strip() for line in to_text(head).splitlines())
    return next((line.replace("\0", "") for line in lines if line and not line.startswith("#")), "")
