"""Java's `.properties` files, parsed by javaproperties. The last value of a name wins."""

import javaproperties

from logic_actors.sources.formats.tree import Branch, Entry, Leaf
from logic_actors.sources.readings import ReadError


def parse(text: str) -> Entry:
    entries: dict[str, Entry] = {}
    line = 1
    try:
        for element in javaproperties.parse(text):
            if isinstance(element, javaproperties.KeyValue):
                entries[element.key] = Leaf(element.value.rstrip(" \t"), line)
            line += element.source.count("\n")
    except javaproperties.InvalidUEscapeError:
        raise ReadError(r"The file is not a valid properties file: a \u escape is incomplete.", line) from None
    return Branch(entries, 1)
