"""Turns a value's spelling into a setting."""

import re

from logic_actors.sources.formats.tree import Leaf
from logic_actors.sources.numerals import read_number
from logic_actors.sources.readings import ReadError, Setting, ValueQuery
from logic_actors.sources.units import convert, has_suffix
from logic_actors.text import well_formed

MOST_VALUE_CHARACTERS = 1000
# These are the spellings of shells, Make, Ruby, Jinja, ERB, configparser, Windows and Maven.
_REFERENCE = re.compile(r"\$[A-Za-z_{(]|#\{|\{\{|\{%|<%|%\(\w+\)s|%[A-Za-z_]\w{2,}%|%env\(|\A@[\w.-]+@\Z")
_NOT_FINITE = re.compile(r"(?i)[-+]?\.?(?:inf|infinity|nan)")
_NEARLY_A_NUMBER = re.compile(r"[-+−]?\d[\d.]*+(?:(?:[,'’\s][\d.]++)++|\s*+(?:[,;]|[#;].*|//.*))|−[\d.]+")
_AS_TEXT = "To read it as text, declare the name as str."


def to_setting(leaf: Leaf, query: ValueQuery, is_manifest: bool) -> Setting:
    """Raises ReadError, which never quotes the value."""
    if _REFERENCE.search(leaf.text):
        raise ReadError("It refers to a variable, so its value is not in the file.")
    if "\ufffd" in well_formed(leaf.text):
        raise ReadError("Its value is not valid Unicode. Save the file as UTF-8.")
    if query.is_text and not query.unit:
        return leaf.text
    if leaf.doubt:
        raise ReadError(f"{leaf.doubt} {_AS_TEXT}")
    if leaf.amount is not None:
        return int(leaf.amount) if query.unit and leaf.amount.denominator == 1 else leaf.amount
    text = leaf.text.strip()
    if query.unit:
        return convert(text, query.unit, is_manifest)
    if (number := read_number(text)) is not None:
        return number
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if has_suffix(text):
        raise ReadError(f"It is a number with a suffix. Give a unit: ms, s, bytes or cpu. {_AS_TEXT}")
    if _NOT_FINITE.fullmatch(text):
        raise ReadError(f"It is not a finite number. {_AS_TEXT}")
    if _NEARLY_A_NUMBER.fullmatch(text):
        raise ReadError(f"It is a number with a separator, an unusual sign or a comment in it. {_AS_TEXT}")
    if not text:
        raise ReadError(f"It is empty. {_AS_TEXT}")
    return leaf.text
