"""Who is calling, as far as a transport can tell."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Caller:
    session_id: str
    tools: frozenset[str] | None = None
    """The tools that may be called; None is all of them."""
    project: str | None = None
    """The default project. None leaves it to the one last named in a write, else the session id."""
    agent: str | None = None
    """None is the session id."""
    conversation: str | None = None
    """None is the session id."""
