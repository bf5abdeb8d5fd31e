"""The identity and permissions of a caller, as its transport reports them."""

from dataclasses import dataclass
from enum import Enum, auto


class ProjectSource(Enum):
    """Where a caller's default project came from."""

    NAMED = auto()
    REPOSITORY = auto()
    FOLDER = auto()


@dataclass(frozen=True, slots=True)
class Caller:
    session_id: str
    tools: frozenset[str] | None = None
    """The tools that may be called. None allows all of them."""
    project: str | None = None
    """The default project. If None, it is the project last named in a write, or else the session id."""
    agent: str | None = None
    """If None, the session id is used."""
    conversation: str | None = None
    """If None, the session id is used."""
    project_source: ProjectSource = ProjectSource.NAMED
    is_bystander: bool = False
    """Whether it is a sidecar or the console, whose replies the session's agent does not see."""
    is_console: bool = False
    """Whether a person made the call in the console. The audit log says so."""

    def is_served(self, tool: str) -> bool:
        return self.tools is None or tool in self.tools
