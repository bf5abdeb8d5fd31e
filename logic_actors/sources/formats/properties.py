"""Java's `.properties` files, parsed by javaproperties. The last value of a name wins."""

import re

import javaproperties

from logic_actors.sources.formats.tree import Branch, Entry, Leaf
from logic_actors.sources.readings import ReadError

MOST_CONTINUED_LINES = 500
# Quotes are part of a text in this format, so they are dropped only round a number or a boolean.
_QUOTED_SETTING = re.compile(r"""\A(["'])([-+]?\d[\w.]*|true|false)\1\Z""", re.I)


def parse(text: str) -> Entry:
    _refuse_long_continuations(text)
    entries: dict[str, Entry] = {}
    line = 1
    try:
        for element in javaproperties.parse(text):
            if isinstance(element, javaproperties.KeyValue):
                entries[element.key] = Leaf(_QUOTED_SETTING.sub(r"\2", element.value.rstrip(" \t")), line)
            line += element.source.count("\n")
    except javaproperties.InvalidUEscapeError:
        raise ReadError(r"The file is not a valid properties file: a \u escape is incomplete.", line) from None
    return Branch(entries, 1)


def _refuse_long_continuations(text: str) -> None:
    """The parser takes quadratic time on one value's lines."""
    continued = 0
    for number, line in enumerate(text.split("\n"), 1):
        continued = continued + 1 if line.endswith("\\") else 0
        if continued > MOST_CONTINUED_LINES:
            raise ReadError(f"A value goes on for more than {MOST_CONTINUED_LINES} lines.", number)
