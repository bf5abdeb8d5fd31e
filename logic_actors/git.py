"""Asks git about a repository, in a way that runs none of the repository's own code.

Only commands that read refs, commits and settings are used, so no hook, filter, monitor or diff driver has a turn.
The sidecar cannot import this module, so `sidecar/logicar.py` keeps the same rules.
"""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_STATE_SECONDS = 1.5
# A partial clone fetches a missing commit, by a command that its settings choose. An empty list allows no protocol.
_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}


@dataclass(frozen=True, slots=True)
class Distance:
    since: int
    """How many commits HEAD has that the other commit lacks."""
    lacking: int


@dataclass(frozen=True, slots=True)
class GitState:
    branch: str | None
    commit: str | None
    distances: Mapping[str, Distance]
    """From each commit that was asked about and is in this clone's history."""


def run_git(folder: Path | str, *arguments: str, seconds: float = _STATE_SECONDS) -> str:
    """Return what the command printed, or nothing if git is missing, fails or takes too long."""
    # Variables such as GIT_DIR, which a hook inherits, would point git at another repository.
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or "CONFIG_" in name}
    try:
        done = subprocess.run(
            ["git", "--no-pager", "-c", "core.fsmonitor=false", "-C", os.fspath(folder), *arguments],
            env=kept | _ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=seconds,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace").strip()


def is_checkout(folder: Path) -> bool:
    """Whether the folder is in a repository, without running git. A home folder that is one does not count."""
    places = (place for place in (folder, *folder.parents) if str(place) != os.path.expanduser("~"))
    return any(os.path.exists(place / ".git") for place in places)


def state_outputs(folder: Path | str, commits: Sequence[str]) -> list[str]:
    """Return what git says of the branch, of HEAD and of each commit, for `read_state`."""
    head = run_git(folder, "rev-parse", "--is-shallow-repository", "HEAD", "--")
    counts = [
        run_git(folder, "rev-list", "--left-right", "--count", f"HEAD...{commit}", "--")
        if _COMMIT.fullmatch(commit)
        else ""
        for commit in commits
    ]
    return [run_git(folder, "symbolic-ref", "--quiet", "HEAD"), head, *counts]


def read_state(outputs: Sequence[str], commits: Sequence[str]) -> GitState | None:
    """Return None if the outputs are not a repository's."""
    branch, head, *counts = outputs
    commit = _COMMIT.search(head)
    if not (branch or commit):
        return None
    distances = {}
    for other, count in zip(commits, counts, strict=True):
        # In a shallow clone, two commits can seem to have parted only because what joins them was cut off.
        if (found := re.fullmatch(r"([0-9]{1,9})\s([0-9]{1,9})", count)) and not (
            head.startswith("true") and int(found[2])
        ):
            distances[other] = Distance(int(found[1]), int(found[2]))
    return GitState(branch.removeprefix("refs/heads/") or None, commit[0] if commit else None, distances)
