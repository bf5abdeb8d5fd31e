"""Stored text: what may be kept, and how it is shown."""

import hashlib
import re
import time
import unicodedata

from logic_actors.errors import Code, ToolError
from logic_actors.limits import Limits

ELLIPSIS = "…"
_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
# Marks that reorder or hide what a person sees. The joiners stay: Persian, Indic scripts and emoji need them.
_INVISIBLE = re.compile("[\u200b\u202a-\u202e\u2066-\u2069\ufeff\U000e0000-\U000e007f]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def storable(text: str) -> str:
    """Trimmed, and without the lone surrogates that JSON can carry but UTF-8 cannot."""
    return _SURROGATE.sub("\ufffd", text).strip()


def one_line(text: str) -> str:
    """With no line break or control character left, text cannot start a heading or a receipt."""
    if not text.isascii():
        text = _INVISIBLE.sub("", storable(text))
    elif text.isprintable():
        return " ".join(text.split())
    return _BREAKS.sub(" ", text).strip()


def size(text: str) -> int:
    return len(text.encode())


def clip(text: str, most_bytes: int) -> str:
    """Cuts at a space where that loses little, so that `8080` is not shown as `80…`."""
    encoded = text.encode()
    if len(encoded) <= most_bytes:
        return text
    kept = encoded[: max(most_bytes - size(ELLIPSIS), 0)].decode(errors="ignore")
    space = text.rfind(" ", 0, len(kept) + 1)
    if space >= max(len(kept) - 24, len(kept) // 2):
        kept = kept[:space]
    return kept + ELLIPSIS


def brief(text: str, most_bytes: int = 80) -> str:
    return clip(one_line(text), most_bytes)


def fingerprint(text: str) -> bytes:
    """Equal for texts that differ only in case, spacing or a final full stop."""
    folded = unicodedata.normalize("NFC", one_line(text)).casefold().removesuffix(".").removesuffix("。").rstrip()
    return hashlib.sha256(folded.encode()).digest()[:16]


def require_size(field: str, limits: Limits, *texts: str) -> None:
    total = sum(size(storable(text)) for text in texts)
    if total > limits.field_bytes:
        raise ToolError(
            Code.LIMIT,
            f"`{field}` has {total:,} bytes, and the limit is {limits.field_bytes:,}. Nothing was stored. "
            "Keep the conclusion, and name the file that holds the rest.",
            {"field": field, "limit": limits.field_bytes},
        )


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def age(then: float) -> str:
    seconds = time.time() - then
    for unit, length, least in (("month", 2_629_800, 3), ("day", 86400, 2), ("hour", 3600, 1), ("minute", 60, 1)):
        if seconds >= length * least:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"


def day(then: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(then))
