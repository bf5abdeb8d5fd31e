"""Splits Python-style text into tokens, and reads literals as values.

A token is a plain string. Offsets are found again only for a message, which keeps the usual case to one `findall`.
"""

import ast
import re
import unicodedata
import warnings
from fractions import Fraction

from logic_actors.language.errors import Lines, Place, Refusal, quote, unsupported
from logic_actors.language.values import check_characters, read_decimal, too_many_digits

END = ""
CURLY_QUOTES = "“”‘’"

# Anything outside ASCII may belong to a name (`\w` would miss combining marks); the parser checks it later.
_LETTER = rf"[^\x00-@\[-^`{{-\x7f\s\ufeff≤≥≠−×{CURLY_QUOTES}]"
_LETTER_OR_DIGIT = rf"[^\x00-/:-@\[-^`{{-\x7f\s\ufeff≤≥≠−×{CURLY_QUOTES}]"
# A closing quote is optional, so that a missing one costs one pass over the text, not one for each later quote.
_TOKEN = re.compile(
    rf"""
      [(),\[\]+]
    | [rRuUbBfF]{{0,2}} (?: '''(?:\\.|[^\\])*?(?:'''|\\?\Z) | \"\"\"(?:\\.|[^\\])*?(?:\"\"\"|\\?\Z)
                          | '[^'\\\n]*(?:\\.[^'\\\n]*)*'? | "[^"\\\n]*(?:\\.[^"\\\n]*)*"? )
    | {_LETTER}{_LETTER_OR_DIGIT}*
    | 0[xX]\w* | \.?[0-9] (?:[eE][-+][0-9]|[\w.])* (?:%(?=\s+[-+]\s))?
    | <=> | <-> | [=!]== | ==> | [<>=!:]= | => | (?<=\s)->(?=\s) | \*\* | // | << | >> | && | \|\|
    | [“”][^“”\n]*[“”]? | [‘’][^‘’\n]*[‘’]?
    | \#[^\r\n]* | \\\r?\n
    | [^\s\ufeff]
    """,
    re.VERBOSE | re.DOTALL,
)
_IGNORED = ("#", "\\\n", "\\\r")
_STRING = re.compile(rf"""[rRuUbBfF]{{0,2}}['"]|[{CURLY_QUOTES}]""")
_CLOSED = re.compile(r"""(?s)\w*(?:('{3}|"{3})(?:\\.|[^\\])*\1|(['"])(?:\\.|(?!\2)[^\\\n])*\2)""")
_LEADING_ZERO = (
    "Write a date or a time as one number (`20240115`, `9 * 60 + 5`), and octal as `0o755`. Else drop the zero."
)
_LONE_UNDERSCORE = re.compile(r"(?<![0-9])_|_(?![0-9])")


def tokenize(text: str) -> list[str]:
    tokens = _TOKEN.findall(text)
    if "#" in text or "\\" in text:
        tokens = [token for token in tokens if not token.startswith(_IGNORED)]
    tokens.append(END)
    return tokens


def spans(text: str) -> list[tuple[int, int]]:
    """Returns the offsets at which each token of `tokenize` starts and ends."""
    found = [match.span() for match in _TOKEN.finditer(text) if not match[0].startswith(_IGNORED)]
    end = found[-1][1] if found else 0
    return [*found, (end, end)]


def place_of_token(text: str, at: int) -> Place:
    found = spans(text)
    return Lines(text).place(found[min(at, len(found) - 1)][0])


def is_string(token: str) -> bool:
    return _STRING.match(token) is not None


def is_number(token: str) -> bool:
    return "0" <= token[:1] <= "9" or (token.startswith(".") and len(token) > 1)


def read_word(token: str) -> str:
    """Normalises an identifier to NFKC, as Python does."""
    return token if token.isascii() else unicodedata.normalize("NFKC", token)


def read_number(token: str, most_digits: int, at: int) -> int | Fraction:
    """Reads an integer as an `int`, and a decimal as a `Fraction`."""
    if token[:2].lower() in ("0x", "0o", "0b"):
        try:
            number = int(token, 0)
        except ValueError:
            raise Refusal(f"{quote(token)} is not a number", "Check its digits.", at) from None
        if number >= 10**most_digits:
            raise too_many_digits(most_digits, at)
        return number
    plain = token.replace("_", "")
    value = None if _LONE_UNDERSCORE.search(token) else read_decimal(plain, most_digits, at)
    if value is None:
        hint = "Numbers have no units: put the unit in the name (`timeout_s <= 30`), and write 30% as 0.3."
        if token.count(".") > 1:
            hint = "Write a version as a string or as one number, and a span as `1 <= x <= 5`."
        raise Refusal(f"{quote(token)} is not a number", hint, at)
    if not plain.isdigit():
        return value
    if plain[0] == "0" and value:
        raise Refusal(f"{quote(token)} starts with a zero", _LEADING_ZERO, at)
    return int(value)


def read_string(token: str, at: int) -> str:
    curly = token[0] in CURLY_QUOTES
    prefix = "" if curly else token[: len(token) - len(token.lstrip("rRuUbBfF"))].lower()
    if prefix not in ("", "r", "u"):
        raise unsupported("f-strings and bytes are not supported", "Use a plain string, and `+` to join strings.", at)
    if len(token) < 2 or (curly and token[-1] not in ("“”" if token[0] in "“”" else "‘’")):
        raise _unclosed(at)
    body = token[1:-1]
    if "\\" not in body and not prefix and (curly or (token[0] == token[-1] and token[0] not in body)):
        value = body
    elif curly:
        value = _unescape('"' + re.sub(r'\\.|"', lambda m: m[0].replace('"', r"\x22")[-4:], body) + '"', at)
    else:
        value = _unescape(token, at)
    check_characters(value, at)
    return value


def _unescape(literal: str, at: int) -> str:
    """Reads one string literal as Python does."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return str(ast.literal_eval(literal))
    except (SyntaxError, ValueError) as error:
        is_lexed = isinstance(error, SyntaxError) and "\0" not in literal
        if is_lexed and not _CLOSED.fullmatch(re.sub(r"\r\n?", "\n", literal)):
            raise _unclosed(at) from None
        raise Refusal("a string holds a bad escape or character", r"Write a backslash as `\\`.", at) from None


def _unclosed(at: int) -> Refusal:
    return Refusal("a string is never closed", "End it on the same line, with the quote that opened it.", at)
