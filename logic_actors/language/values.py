"""Reads and writes exact values as JSON and as text."""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from logic_actors.language.errors import Refusal, past_limit, unsupported
from logic_actors.language.terms import Value

LARGEST_JSON_INTEGER = 2**53
LAST_CHARACTER = "\U0002ffff"
"""The highest character that an SMT-LIB or Z3 string can hold."""

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_DECIMAL = re.compile(r"[-+]?(?=\.?[0-9])([0-9]*)\.?([0-9]*)(?:[eE]([-+]?[0-9]+))?")


@dataclass(frozen=True, slots=True)
class EnumMember:
    enum: str
    name: str


@dataclass(frozen=True, slots=True)
class RecordValue:
    cls: str
    fields: "dict[str, Data]"


Data: TypeAlias = "Value | EnumMember | RecordValue | tuple[Data, ...] | list[Data] | frozenset[Data] | None"
"""A value of any declared type. A `float` is always a `Fraction`. Nothing changes one in place."""


class TypedValue(str):
    """The value of a name that has a `TypedSort`.

    As a string it is its own Python source, so it is stored, hashed and compared like any other value, and `None` can
    go on meaning that a name has no value.
    """

    data: Data

    def __new__(cls, data: Data) -> "TypedValue":
        value = super().__new__(cls, python_source(data))
        value.data = data
        return value

    def __getnewargs__(self) -> tuple[Any]:
        return (self.data,)


def python_source(data: Data) -> str:
    """Returns an expression for the value. Different values have different ones."""
    match data:
        case EnumMember(enum, name):
            return f"{enum}.{name}"
        case RecordValue(cls, fields):
            return f"{cls}({', '.join(f'{field}={python_source(part)}' for field, part in fields.items())})"
        case tuple():
            return f"({', '.join(map(python_source, data))}{',' * (len(data) == 1)})"
        case list():
            return f"[{', '.join(map(python_source, data))}]"
        case frozenset():
            return f"{{{', '.join(sorted(map(python_source, data)))}}}" if data else "set()"
        case None | bool() | str():
            return repr(data)
    return f"{to_wire(data)}{'.0' * (isinstance(data, Fraction) and data.denominator == 1)}"


def to_wire(value: Data) -> Any:
    """Returns a value as replies show it. Sent back as a fact, it means the same value."""
    match value:
        case None | bool():
            return value
        case int() if abs(value) <= LARGEST_JSON_INTEGER:
            return value
        case int() | Fraction():
            return _number_to_wire(value)
        case TypedValue():
            return to_wire(value.data)
        case str():
            return "?" + value if value.startswith("?") else value
        case EnumMember():
            return python_source(value)
        case RecordValue(_, fields):
            return {field: to_wire(part) for field, part in fields.items()}
    return [to_wire(item) for item in (sorted(value, key=python_source) if isinstance(value, frozenset) else value)]


def _number_to_wire(value: int | Fraction) -> int | str:
    top, bottom = value.numerator, value.denominator
    if bottom == 1:
        return top if abs(top) <= LARGEST_JSON_INTEGER else digits(top)
    # A denominator made of twos and fives has fewer of either than it has bits.
    places = bottom.bit_length()
    scaled, remainder = divmod(abs(top) * 10**places, bottom)
    if remainder:
        return f"{digits(top)}/{digits(bottom)}"
    text = digits(scaled).rjust(places + 1, "0")
    return f"{'-' if top < 0 else ''}{text[:-places]}.{text[-places:].rstrip('0')}"


def digits(number: int) -> str:
    """Returns `str(number)`, without Python's limit on its length."""
    return f"{Decimal(number):f}"


def read_decimal(text: str, most_digits: int, at: int = 0) -> Fraction | None:
    """Returns the exact value of `12`, `-0.5` or `1e-3`, or None for any other text."""
    match = _DECIMAL.fullmatch(text)
    if not match:
        return None
    whole, part, exponent = match.groups("0")
    if (
        len(exponent) > 12
        or max(len(whole) + int(exponent), len(part) - int(exponent), len(whole + part)) > most_digits
    ):
        raise too_many_digits(most_digits, at)
    return Fraction(Decimal(text))


def too_many_digits(most_digits: int, at: int) -> Refusal:
    return past_limit(f"a number has more than {most_digits:,} digits", "Use a smaller number or a larger unit.", at)


def check_characters(text: str, at: int) -> None:
    if text.isascii():
        return
    if half := _SURROGATE.search(text):
        # No reply could hold it, and Python does not join two halves into one character.
        problem = f"a string holds U+{ord(half[0]):X}, which is half of a surrogate pair"
        raise unsupported(problem, r"Write the character itself, or one escape such as `\U0001f600`.", at)
    if (last := max(text)) > LAST_CHARACTER:
        raise unsupported(
            f"a string holds U+{ord(last):X}, and the solver's characters end at U+2FFFF",
            "Leave that character out.",
            at,
        )
