"""TOML. `tomllib` gives no positions, so it also parses a copy in which each value is replaced by its line."""

import re
import tomllib
from typing import Any

from logic_actors.sources.formats.tree import MOST_DEPTH, Array, Branch, Entry, Leaf, too_deep
from logic_actors.sources.readings import ReadError

_TOKEN = re.compile(
    r"""\#[^\n]*+
    |(?P<word>"{3}(?:[^"\\]|\\.|"(?!""))*+"{0,5}|'{3}(?:[^']|'(?!''))*+'{0,5}|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?
        |\d{4}-\d\d-\d\d[ ]\d\d:[^\s,\]}\#]++|[^\s,=\[\]{}\#"']++)
    |[,=\[\]{}]""",
    re.X | re.S,
)


def parse(text: str) -> Entry:
    numbered = _with_lines_for_values(text)
    try:
        return _entry(tomllib.loads(text, parse_float=str), tomllib.loads(numbered))
    except ValueError as error:
        place = re.search(r"\(at line (\d+), column \d+\)\Z", str(error))
        repeated = str(error).startswith(("Cannot overwrite", "Cannot declare", "Duplicate"))
        cause = "The file is not valid TOML" + (": a key is set twice." if repeated else ".")
        raise ReadError(cause, int(place[1]) if place else None) from None
    except RecursionError:
        raise too_deep() from None


def _with_lines_for_values(text: str) -> str:
    """Also refuses deep nesting, on which `tomllib` takes quadratic time."""
    line, counted, dots = 1, 0, 0
    brackets: list[str] = []
    is_value = False

    def replace(match: re.Match[str]) -> str:
        nonlocal line, counted, dots, is_value
        line += text.count("\n", counted, match.start())
        counted, token = match.start(), match[0]
        dots = dots + token.count(".") * (token[0] not in "\"'") if match["word"] and not is_value else 0
        if dots + len(brackets) > MOST_DEPTH:
            raise too_deep(line)
        if match["word"] and is_value:
            is_value = False
            return str(line)
        if token in ("[", "{") and is_value:
            brackets.append(token)
            is_value = token == "["
        elif token in ("]", "}") and brackets:
            brackets.pop()
            is_value = False
        elif token in ("=", ","):
            is_value = token == "=" or brackets[-1:] == ["["]
        return token

    return _TOKEN.sub(replace, text)


def _entry(value: Any, lines: Any) -> Entry:
    if isinstance(value, dict):
        entries = {name: _entry(item, lines[name]) for name, item in value.items()}
        return Branch(entries, next((entry.line for entry in entries.values()), 0))
    if isinstance(value, list):
        items = list(map(_entry, value, lines))
        return Array(items, items[0].line if items else 0)
    return Leaf(str(value).lower() if isinstance(value, bool) else str(value), lines)
