"""Turns the bytes of a user's file into text. chardet names the encoding."""

from collections.abc import Iterator, Sequence

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_LEGACY = ("latin-1", "cp1252", "cp1250", "cp1251", "koi8-r", "cp932", "euc-jp", "gb18030", "big5", "cp949")


def encoding_of(content: bytes) -> str:
    """Returns the Unicode codec that reads the content and drops its byte order mark."""
    return _encodings(content, _UNICODE)[0]


def decode(content: bytes) -> str:
    """Returns the text of a Unicode file. A stray byte becomes U+FFFD."""
    return content.decode(encoding_of(content), "replace")


def legacy_readings(content: bytes) -> Iterator[str]:
    """Yields the text in each common legacy encoding that fits, likeliest first. A short file fits several."""
    for codec in _encodings(content, ("ascii", *_UNICODE, *_LEGACY)):
        yield content.decode(codec, "replace")


def _encodings(content: bytes, among: Sequence[str]) -> list[str]:
    import chardet  # Loading it takes about 0.1 s, which a command that reads no file should not pay.

    guesses = chardet.detect_all(
        content, ignore_threshold=True, include_encodings=among, no_match_encoding="utf-8", compat_names=False
    )
    # chardet names no encoding for what looks binary, such as text that starts with "BM" or holds colour codes.
    return [guess["encoding"] or "utf-8" for guess in guesses]
