"""The `tool` decorator and the types that handlers use. The registry finds tools under `logic_actors.tools`."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_type_hints

from logic_actors.caller import Caller
from logic_actors.errors import Notice
from logic_actors.limits import Limits

if TYPE_CHECKING:
    from logic_actors.arguments.reader import Arguments
    from logic_actors.memory.actor import MemoryActor
    from logic_actors.session.session import Session


@dataclass(slots=True)
class Context:
    """The resources of a call. A handler runs in the session's actor, so no other call uses `session` meanwhile."""

    caller: Caller
    session: Session
    memory: MemoryActor
    limits: Limits
    store: Path
    masked: int = 0
    """How many secrets were masked in the arguments."""


@dataclass(frozen=True, slots=True)
class Reply:
    result: dict[str, Any] | None = None
    warnings: Sequence[Notice] = ()


Handler = Callable[[Context, Any], Awaitable[Reply]]


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    description: str
    arguments: type[Arguments]
    handler: Handler
    sets: frozenset[str]
    read_only: bool
    destructive: bool
    idempotent: bool

    @property
    def is_memory(self) -> bool:
        """Memory tools have their secrets masked, and show `result["text"]` in place of JSON."""
        return "memory" in self.sets


def tool(
    title: str,
    description: str,
    *,
    sets: str = "logic",
    read_only: bool = False,
    destructive: bool = False,
    idempotent: bool = False,
) -> Callable[[Handler], Tool]:
    """Make a tool of `async def name(context: Context, arguments: SomeArguments) -> Reply`.

    `sets` is `logic`, `memory` or `memory continuity`.
    """

    def define(handler: Handler) -> Tool:
        arguments = get_type_hints(handler)["arguments"]
        return Tool(
            handler.__name__,
            title,
            description,
            arguments,
            handler,
            frozenset(sets.split()),
            read_only,
            destructive,
            idempotent or read_only,
        )

    return define
