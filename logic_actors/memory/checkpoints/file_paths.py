"""Compares file paths as agents write them. Two paths name one file if the longer ends with the shorter."""

import re

_ANNOTATION = re.compile(r" (?:\([^/]*\)|[-–—] [^/]*)$|(?::\d+(?:[-:]\d+)?|#L\d+(?:-L?\d+)?|::[\w:\[\]-]+)$")
_IN_PROSE = re.compile(r"(?<![\w./\\@:-])(?:[\w.@-]+[/\\])*[\w@-][\w.@-]*\.[A-Za-z]\w{0,7}(?![\w/\\(])")
_ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:[/\\]")
_DEEPEST = 64


def segments(written: str) -> list[str]:
    """Return the path's segments in reverse, without quotes, a line number or a remark in brackets."""
    path = written[-4096:].strip().replace("\\", "/").strip("`'\"")
    bare = _ANNOTATION.sub("", path)
    # In `Plan - final.md` the dash is part of the name.
    if "." in bare.rpartition("/")[2] or "." not in path.rpartition("/")[2]:
        path = _ANNOTATION.sub("", bare.strip("`'\""))
    kept: list[str] = []
    for segment in path.split("/"):
        if segment == "..":
            del kept[-1:]
        elif segment not in ("", ".", "~"):
            kept.append(segment)
    return kept[::-1][:_DEEPEST]


def key(reversed_segments: list[str]) -> str:
    """Return a path's index key, which is a prefix of the key of every longer path to the same file."""
    return "".join(f"{segment}/" for segment in reversed_segments)


def in_folder(written: str) -> list[str]:
    """Return the relative paths that the text may mean, longest first. An absolute path may start anywhere above."""
    parts = segments(written)[::-1]
    starts = range(len(parts)) if _ABSOLUTE.match(written.strip().strip("`'\"")) else range(min(len(parts), 1))
    return ["/".join(parts[start:]) for start in starts]


def same_file(one: str, other: str) -> bool:
    shorter, longer = sorted((key(segments(one)), key(segments(other))), key=len)
    return bool(shorter) and longer.startswith(shorter)


def named_in(prose: str) -> set[str]:
    """Return the words of a sentence that look like file names."""
    return {path for word in prose.split() if len(word) < 500 for path in _IN_PROSE.findall(word)}
