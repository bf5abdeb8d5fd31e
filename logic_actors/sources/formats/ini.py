"""INI, parsed by `configparser` without interpolation. Sections inherit from `[DEFAULT]`."""

import configparser
import re
from collections import ChainMap
from collections.abc import Iterator

from logic_actors.sources.formats.tree import Branch, Entry, Leaf, Undetermined, add_once, null, refuse_long_gaps
from logic_actors.sources.readings import ReadError

_TOP = "\0"
"""The section of the names that stand before any heading."""
_COMMENT = re.compile(r"(?<=\s)[#;]")
_QUOTED = re.compile(r"""(["'])((?:(?!\1).)*+)\1\s*+(?:[#;].*)?""")


class _NumberingParser(configparser.RawConfigParser):
    """Puts each option's line before its name, which also keeps repeated options apart."""

    line = 0

    def optionxform(self, optionstr: str) -> str:
        return f"{self.line} {optionstr}"

    def numbered(self, text: str) -> Iterator[str]:
        yield f"[{_TOP}]"
        for self.line, content in enumerate(text.split("\n"), 1):
            yield content


def parse(text: str) -> Entry:
    refuse_long_gaps(text)
    parser = _NumberingParser(strict=False, allow_no_value=True, default_section="")
    try:
        parser.read_file(parser.numbered(text))
    except (configparser.Error, AttributeError):  # Python 3.11 raises the latter for an indented line after a flag.
        raise ReadError(
            "The file is not valid INI: a line is indented under a name with no value.", parser.line
        ) from None
    sections = {name: _options(parser.items(name)) for name in parser.sections()}
    top, defaults = sections.pop(_TOP), sections.get("DEFAULT", {})
    for name, options in sections.items():
        # A name in another case also overrides a default, since `configparser` ignores case.
        respelled = {option.lower(): entry for option, entry in options.items()}
        line = next((entry.line for entry in options.values()), 0)
        add_once(top, name, Branch(_Section(options, respelled, defaults), line))
    return Branch(top, 1)


class _Section(ChainMap[str, Entry]):
    def __getitem__(self, name: str) -> Entry:
        return self.maps[1].get(name.lower()) or super().__getitem__(name)


def _options(items: list[tuple[str, str]]) -> dict[str, Entry]:
    spellings: dict[str, str] = {}
    by_lower_name: dict[str, Entry] = {}
    for numbered_name, value in items:
        line, _, name = numbered_name.partition(" ")
        if name.startswith("["):
            raise ReadError("The file is not valid INI: a section's heading is not closed.", int(line))
        spellings[name] = name.lower()
        add_once(by_lower_name, name.lower(), _value(value, int(line)))
    return {name: by_lower_name[lower] for name, lower in spellings.items()}


def _value(text: str | None, line: int) -> Entry:
    if text is None:
        return null(line)
    if "\n" in text:
        return Undetermined("Its value goes on over the indented lines below it.", line)
    if quoted := _QUOTED.fullmatch(text):
        return Leaf(quoted[2], line)
    value, *comment = _COMMENT.split(text, maxsplit=1)
    if comment and not re.match(r"(?i)[-+.]?\d|(?:true|false)\s*+\Z", value):
        return Undetermined("Some programs read the rest of its line as a comment, and others as text.", line)
    return Leaf(value.strip(), line)
