"""Reads a number exactly as it is spelled."""

import re
from fractions import Fraction

from logic_actors.sources.readings import ReadError

MOST_DIGITS = 400
_DIGITS = r"[0-9]++(?:_[0-9]++)*+"
DECIMAL = rf"(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?[0-9]++)?"
PREFIXED = r"0[xX][0-9a-fA-F]++(?:_[0-9a-fA-F]++)*+|0[oO][0-7]++(?:_[0-7]++)*+|0[bB][01]++(?:_[01]++)*+"


def read_number(text: str) -> int | Fraction | None:
    """Returns None if the text is no number. Raises ReadError if it may be more than one."""
    if re.fullmatch(rf"[-+]?(?:{PREFIXED})", text):
        return int(text, 0)
    if not re.fullmatch(rf"[-+]?{DECIMAL}", text):
        return None
    mantissa, _, exponent = text.lower().replace("_", "").partition("e")
    if len(mantissa) + abs(int(exponent or 0)) > MOST_DIGITS:
        raise ReadError(f"The number has more than {MOST_DIGITS} digits.")
    if exponent or "." in mantissa:
        return Fraction(text.replace("_", ""))
    if mantissa.lstrip("+-").startswith("0") and abs(int(mantissa)) > 7:
        raise ReadError(
            "A number with a leading zero is octal to some programs and decimal to others. "
            "Drop the zero, or declare the name as str."
        )
    return int(mantissa)
