"""JSON, with comments and trailing commas. They are blanked out, and the standard library parses the rest."""

import json
import re
from collections.abc import Iterator

from logic_actors.sources.formats.tree import MOST_DEPTH, Array, Branch, Entry, Leaf, add_once, null, too_deep
from logic_actors.sources.readings import ReadError

# A string or a comment that is never closed still matches, so that no text is scanned twice.
_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*+|/\*.*?(?:\*/|(\Z))", re.S)
_TRAILING_COMMA = re.compile(rf"({_STRING}|[\[{{,]\s*+,)|,(?=\s*+[\]}}])")
_VALUE_START = re.compile(rf'{_STRING}\s*+:|({_STRING}|[\[{{]|[^\s,:"\[\]{{}}]++)')


def parse(text: str) -> Entry:
    text = _COMMENT.sub(_without_comment, text)
    text = _TRAILING_COMMA.sub(lambda match: match[1] or " ", text)
    try:
        document = json.loads(text, object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=str)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")  # These messages hold none of the file.
        raise ReadError(f"The file is not valid JSON: {cause[0].lower()}{cause[1:]}.", error.lineno) from None
    except RecursionError:
        raise too_deep() from None
    return _entry(document, _value_lines(text), 0)


def _without_comment(match: re.Match[str]) -> str:
    if match[2] is not None:
        raise ReadError("The file is not valid JSON: a comment is never closed.")
    return match[1] or " " + "\n" * match[0].count("\n")


def _value_lines(text: str) -> Iterator[int]:
    """Yields the line of each value of a valid document, in the order of the text."""
    line, counted = 1, 0
    for match in _VALUE_START.finditer(text):
        if match[1]:
            line += text.count("\n", counted, match.start())
            counted = match.start()
            yield line


def _entry(value: object, lines: Iterator[int], depth: int) -> Entry:
    line = next(lines)
    if depth > MOST_DEPTH:
        raise too_deep(line)
    if isinstance(value, list):
        return Array([_entry(item, lines, depth + 1) for item in value], line)
    if isinstance(value, tuple):
        entries: dict[str, Entry] = {}
        for name, item in value:
            add_once(entries, name, _entry(item, lines, depth + 1))
        return Branch(entries, line)
    return null(line) if value is None else Leaf(str(value).lower() if isinstance(value, bool) else str(value), line)
