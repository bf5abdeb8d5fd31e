"""Reads and writes exact values as JSON and as text."""

import re
from decimal import Decimal
from fractions import Fraction

from logic_actors.language.errors import Refusal, past_limit, unsupported
from logic_actors.language.terms import Value

LARGEST_JSON_INTEGER = 2**53
LAST_CHARACTER = "\U0002ffff"
"""The highest character that an SMT-LIB or Z3 string can hold."""

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_DECIMAL = re.compile(r"[-+]?(?=\.?[0-9])([0-9]*)\.?([0-9]*)(?:[eE]([-+]?[0-9]+))?")


def to_wire(value: Value) -> bool | int | str:
    """Returns a value as replies show it. Sent back as a fact, it means the same value."""
    if isinstance(value, bool):
        return value
    if isinstance(value, str):
        return "?" + value if value.startswith("?") else value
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
