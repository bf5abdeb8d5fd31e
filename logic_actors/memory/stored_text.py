"""Rules for stored text: how large it may be, and when two texts count as the same."""

import hashlib
import unicodedata

from logic_actors.errors import Code, ToolError
from logic_actors.limits import Limits
from logic_actors.text import byte_size, one_line


def fingerprint(text: str) -> bytes:
    """Return a digest that ignores case, spacing and a final full stop."""
    folded = unicodedata.normalize("NFC", one_line(text)).casefold().removesuffix(".").removesuffix("。").rstrip()
    return hashlib.sha256(folded.encode()).digest()[:16]


def require_size(field: str, limits: Limits, *texts: str) -> None:
    total = sum(byte_size(text.strip()) for text in texts)
    if total > limits.field_bytes:
        raise ToolError(
            Code.LIMIT,
            f"`{field}` has {total:,} bytes, and the limit is {limits.field_bytes:,}. Nothing was stored. "
            "Keep the conclusion, and name the file that holds the rest.",
            {"field": field, "limit": limits.field_bytes},
        )
