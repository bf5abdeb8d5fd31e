"""The tree that every format is parsed into. Scalars keep their spelling, so that no digit is lost."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from logic_actors.sources.readings import ReadError

MOST_DEPTH = 100
MOST_SPACES = 200


@dataclass(frozen=True, slots=True)
class Leaf:
    text: str
    line: int
    doubt: str = ""
    """Why programs disagree on the value, unless it is taken as text."""
    amount: int | Fraction | None = None
    """The exact result, where the text is arithmetic."""


@dataclass(frozen=True, slots=True)
class Branch:
    """A mapping."""

    entries: Mapping[str, "Entry"]
    line: int


@dataclass(frozen=True, slots=True)
class Array:
    items: Sequence["Entry"]
    line: int


@dataclass(frozen=True, slots=True)
class Undetermined:
    """A part that the file does not settle. It is refused only when a key reaches it."""

    cause: str
    line: int


Entry = Leaf | Branch | Array | Undetermined


def null(line: int) -> Undetermined:
    return Undetermined("It has no value.", line)


def add_once(entries: dict[str, Entry], name: str, entry: Entry) -> None:
    """Adds an entry to a format in which programs disagree on what a repeated key means."""
    if name in entries:
        entry = Undetermined(f"It is set twice, on lines {entries[name].line} and {entry.line}.", entry.line)
    entries[name] = entry


def too_deep(line: int | None = None) -> ReadError:
    return ReadError(f"The file is nested more than {MOST_DEPTH} deep.", line)


def refuse_long_gaps(text: str) -> None:
    """The parsers of INI and `.env` files take quadratic time on a run of spaces inside a line."""
    if gap := re.search(rf"\S[^\S\n]{{{MOST_SPACES + 1}}}", text):
        line = text.count("\n", 0, gap.start()) + 1
        raise ReadError(f"A line has more than {MOST_SPACES} spaces in a row.", line)
