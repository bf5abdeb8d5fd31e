"""The state of the code that a checkpoint was saved on, and how it differs from a reader's."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field


@dataclass(frozen=True, slots=True)
class CodeState:
    branch: str | None
    commit: str | None
    worktree: str
    """The reader's name for the folder."""
    files: Mapping[str, str] = field(default_factory=dict)
    """A digest of each of the checkpoint's files that could be read, committed or not, by its path in the folder."""

    def dump(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)

    @staticmethod
    def load(dump: str | None) -> "CodeState | None":
        return CodeState(**json.loads(dump)) if dump else None


@dataclass(frozen=True, slots=True)
class Drift:
    """How the reader's checkout differs from a checkpoint's."""

    branch: str | None
    commits_since: int | None
    """None if the checkpoint's commit is not in the reader's history."""
    commits_lacking: int
    """How many commits the checkpoint had that the reader's branch has not."""
    changed: Sequence[str]
    gone: Sequence[str]
    unchanged: int
