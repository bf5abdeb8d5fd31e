"""Compile errors, and the places in a text that they point to."""

import re
from bisect import bisect_right
from typing import Any, NamedTuple

from logic_actors.errors import Code, ToolError
from logic_actors.language.inputs import Key, Role

_QUOTED_CHARACTERS = 60


class Place(NamedTuple):
    line: int
    column: int


class CompileError(ToolError):
    """An input cannot be compiled. `problem` is a phrase, and `hint` is a sentence that says what to do.

    With `bundle`, the place is in that bundle's code, which the input reaches.
    """

    def __init__(
        self, key: Key, code: Code, problem: str, hint: str, place: Place | None = None, bundle: str = ""
    ) -> None:
        where = describe(key) + (f", line {place.line}, column {place.column}" if place else "")
        if bundle and place:
            where = f"bundle '{bundle}', line {place.line}, which {describe(key)} reaches"
        id = bundle or key.id
        details: dict[str, Any] = {"id": id} if id and key.role is not Role.SORTS else {}
        details |= (place._asdict() if place else {}) | {"hint": hint}
        super().__init__(code, f"In {where}: {problem}. {hint}", details)
        self.key = key
        self.problem = problem
        self.hint = hint
        self.place = place
        self.bundle = bundle


class Refusal(Exception):
    """An error in one text, raised by code that does not know the text's key. It becomes a `CompileError`.

    `at` is a token's index in Python-style text, and a character's offset in SMT-LIB. `names` are those whose sorts
    caused it, so that the message can say where each sort came from.
    """

    def __init__(
        self, problem: str, hint: str, at: int = 0, code: Code = Code.PARSE_ERROR, names: tuple[str, ...] = ()
    ) -> None:
        super().__init__(problem)
        self.problem = problem
        self.hint = hint
        self.at = at
        self.code = code
        self.names = names


def unsupported(problem: str, hint: str, at: int, names: tuple[str, ...] = ()) -> Refusal:
    return Refusal(problem, hint, at, Code.UNSUPPORTED, names)


def past_limit(problem: str, hint: str, at: int = 0) -> Refusal:
    return Refusal(problem, hint, at, Code.LIMIT)


def describe(key: Key) -> str:
    """Names an input for a message, as in `rule 'deadline'` or `the facts`."""
    if key.role is Role.SORTS:
        return "the saved sorts"
    if key.role is Role.EXPECTATION_FACTS:
        return f"the {key.role} '{key.id}'"
    if key.role in (Role.FACTS, Role.CLAIM) or not key.id:
        return f"the {key.role}"
    return f"{key.role} '{key.id}'"


def quote(text: str) -> str:
    """Returns the user's text in backticks, cut to a length that suits a message."""
    return f"`{text}`" if len(text) <= _QUOTED_CHARACTERS else f"`{text[: _QUOTED_CHARACTERS - 3]}...`"


class Lines:
    """Turns offsets in one text into places."""

    def __init__(self, text: str) -> None:
        self._starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def place(self, offset: int) -> Place:
        line = bisect_right(self._starts, offset)
        return Place(line, offset - self._starts[line - 1] + 1)
