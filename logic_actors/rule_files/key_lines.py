"""Finds the line of each key in a TOML document, which tomllib does not report."""

import re
import tomllib

KeyPath = tuple[str, ...]

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_PART = rf"[ \t]*(?:[\w-]+|{_STRING})[ \t]*"
_KEY = rf"{_PART}(?:\.{_PART})*+"
_STATEMENT = re.compile(rf"(?:\s|#[^\n]*)*+(?:\[+(?P<table>{_KEY})\]+|(?P<key>{_KEY})=)")
_VALUE_TOKEN = re.compile(
    r'"""(?:[^"\\]|\\.|"(?!""))*+"{3,5}|' + rf"'''.*?'{{3,5}}|{_STRING}|#[^\n]*|[][{{}}\n]", re.DOTALL
)


def key_lines(text: str) -> dict[KeyPath, int]:
    """Return the line of each key in valid TOML. Keys inside an inline table are left out."""
    lines: dict[KeyPath, int] = {}
    table: KeyPath = ()
    position, counted, line = 0, 0, 1
    while statement := _STATEMENT.match(text, position):
        position = statement.end()
        line, counted = line + text.count("\n", counted, position), position
        if statement["table"]:
            path = table = _parts(statement["table"])
        else:
            path, position = table + _parts(statement["key"]), _end_of_value(text, position)
        for length in range(1, len(path) + 1):
            lines.setdefault(path[:length], line)
    return lines


def _parts(key: str) -> KeyPath:
    if '"' not in key and "'" not in key:
        return tuple(part.strip() for part in key.split("."))
    parts, nested = [], tomllib.loads(f"{key} = {{}}")
    while nested:
        [(part, nested)] = nested.items()
        parts.append(part)
    return tuple(parts)


def _end_of_value(text: str, start: int) -> int:
    depth = 0
    for token in _VALUE_TOKEN.finditer(text, start):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token[0] == "\n" and depth == 0:
            return token.start()
    return len(text)
