"""Rules for stored text: how large it may be, and when two texts count as the same."""

import hashlib
import unicodedata

from logic_actors.errors import Code, ToolError
from logic_actors.limits import Limits
from logic_actors.text import byte_size, one_line


def fingerprint(text: str) -> bytes:
    """Return a digest that ignores case, spacing and a final full stop."""
    return hashlib.sha256(_tidied(text).casefold().encode()).digest()[:16]


def same_text(one: str, other: str) -> bool:
    """Whether two texts with one fingerprint say the same. Case counts in a word that is not all letters, as `-D`."""
    pairs = zip(_tidied(one).split(), _tidied(other).split(), strict=False)
    return all(word == twin or word.lstrip("(\"'“‘").rstrip(".,;:!?)\"'”’").isalpha() for word, twin in pairs)


def _tidied(text: str) -> str:
    return unicodedata.normalize("NFC", one_line(text)).removesuffix(".").removesuffix("。").rstrip()


def require_size(field: str, limits: Limits, *texts: str) -> None:
    total = sum(byte_size(text.strip()) for text in texts)
    if total > limits.field_bytes:
        raise ToolError(
            Code.LIMIT,
            f"`{field}` has {total:,} bytes, and the limit is {limits.field_bytes:,}. Nothing was stored. "
            "Keep the conclusion, and name the file that holds the rest.",
            {"field": field, "limit": limits.field_bytes},
        )
