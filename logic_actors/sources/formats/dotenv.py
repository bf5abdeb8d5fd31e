"""`.env` files, parsed by python-dotenv. Nothing is interpolated, and the last value of a name wins."""

import io

from dotenv.parser import parse_stream

from logic_actors.sources.formats.tree import Branch, Entry, Leaf, refuse_long_gaps
from logic_actors.sources.readings import ReadError


def parse(text: str) -> Entry:
    refuse_long_gaps(text)
    entries: dict[str, Entry] = {}
    for statement in parse_stream(io.StringIO(text)):
        written = statement.original.string  # It starts with the blank lines before the statement.
        line = statement.original.line + written.count("\n", 0, len(written) - len(written.lstrip()))
        if statement.error:
            raise ReadError("The file is not a valid .env file: this line is not NAME=value, or a quote is open.", line)
        if statement.key is not None and statement.value is not None:
            entries[statement.key] = Leaf(statement.value, line)
    return Branch(entries, 1)
