"""How an editor saved a text file."""

import codecs

# UTF-32 comes first, because its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)


def detect_encoding(content: bytes) -> tuple[bytes, str]:
    """The byte order mark, if there is one, and the codec of what follows it."""
    for mark, codec in _MARKS:
        if content.startswith(mark):
            return mark, codec
    # Unmarked UTF-16 shows in the zero halves of its ASCII characters.
    start = content[:1024]
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) // 8:
        return b"", "utf-16-be" if even > odd else "utf-16-le"
    return b"", "utf-8"
