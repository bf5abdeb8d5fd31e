"""Project names, and the project that a folder belongs to."""

import os
import re
import unicodedata
from collections.abc import Callable, Mapping
from pathlib import Path

from logic_actors.decoding import decode
from logic_actors.errors import Code, ToolError
from logic_actors.session_id import safe_session_id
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


def local_project(cwd: Path | str, environ: Mapping[str, str]) -> str | None:
    """Return the default project of a process that runs in `cwd`. The home folder and the root have none."""
    if named := one_line(environ.get("LOGOS_PROJECT", "")):
        require_expanded(named, "LOGOS_PROJECT")
        return named
    folder = Path(cwd).absolute()
    repository, _ = _repository(folder)
    for place in (folder, *folder.parents, *([repository] if repository else [])):
        if named := re.sub(r"[\\/]+", "-", _first_line(place / _MARKER, decode)).strip("-"):
            return named
    home = environ.get("HOME") or environ.get("USERPROFILE")
    # A home folder that is itself a repository would otherwise swallow every folder under it.
    for place in filter(None, (repository, folder)):
        if place.name and not (home and place == Path(home)):
            return one_line(place.name.removesuffix(".git") or place.name) or None
    return None


def local_session_id(cwd: Path | str, environ: Mapping[str, str]) -> str:
    """Return the default session: the project's name, and in a linked worktree `<project>.<worktree>`."""
    project = local_project(cwd, environ) or "default"
    _, worktree = _repository(Path(cwd).absolute())
    return safe_session_id(f"{project}.{worktree}" if worktree else project)


def _repository(folder: Path) -> tuple[Path | None, str | None]:
    """Return the repository's main folder, and the name of the linked worktree that `folder` is in."""
    for place in (folder, *folder.parents):
        git = place / ".git"
        try:
            if git.is_dir():
                return place, None
            if not (pointer := _first_line(git)).startswith("gitdir:"):
                continue
            own = (place / pointer.removeprefix("gitdir:").strip()).resolve()
            # Only a linked worktree has `commondir`. A submodule is a repository of its own.
            if not (shared := _first_line(own / "commondir")):
                return place, None
            common = (own / shared).resolve()
        except OSError:
            continue
        return common.parent if common.name.startswith(".") else common, own.name
    return None, None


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
