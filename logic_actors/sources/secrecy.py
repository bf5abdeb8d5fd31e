"""Keeps a tracked file's secrets out of readings and hints."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from logic_actors.redaction import REDACTED, mask, mask_transcript
from logic_actors.sources.readings import ReadError
from logic_actors.sources.units import has_suffix

LOOKS_SECRET = "Its value looks like a secret, and secrets are never stored."
AMONG_SECRETS = "among secrets"
"""A label for whatever lies under a name such as `secrets`."""
_GROUP_LABEL = re.compile(r"(?i)(?:secrets?|passwords|credentials|tokens|(?:api|access|private)[_-]?keys)\Z")
_CODE_LABEL = re.compile(r"(?i:secret|passcode|(?<![a-z])pin(?:_?code)?)\Z|[a-z]Pin\Z")
_ENTRY = re.compile(r"""[\s{-]*["']?(name|key|value)["']?\s*[:=]\s*["']?([^"',]*)""")


def is_secret(labels: Iterable[str], text: str) -> bool:
    """Whether masking would hide the text, by itself or under one of the labels, or it is a numeric code."""
    labels = {"", *labels}
    # Masking lets a short number pass, as it may be a count of tokens. No count is called a secret or a PIN.
    if re.fullmatch(r"[0-9]{4,}", text) and any(map(_CODE_LABEL.search, labels)):
        return True
    # A group of secrets has settings too, such as how long each lasts.
    if AMONG_SECRETS in labels and not has_suffix(text) and not re.fullmatch(r"-?[\d_]{1,11}(?:\.\d+)?", text):
        labels.add("token")
    return any(mask([text, f"{label}={text}", {label: text}])[1] for label in labels)


def group_labels(outer: Iterable[str]) -> tuple[str, ...]:
    """Returns the label that a value gets from the names around it: its file's, its section's or its parents'."""
    return (AMONG_SECRETS,) if any(map(_GROUP_LABEL.search, outer)) else ()


def refuse_secret(labels: Iterable[str], text: str) -> None:
    if is_secret(labels, text):
        raise ReadError(LOOKS_SECRET)


def masked_line(text: str, lines: Sequence[str], number: int, code: str) -> tuple[str, str]:
    """Returns a line of the text, and its `code` without comments, with secrets hidden.

    Patterns are matched against these, so that a right guess at part of a secret fares as a wrong one does.
    """
    line = lines[number - 1]
    if (masked := mask(line)[0]) != line:
        return masked, mask(code)[0]
    if (masked := _without_paired_value(lines, number)) != line:
        return masked, masked
    # Only the lines around it may show that a line is secret, as in a private key.
    return (line, code) if line in _open_lines(text) else (REDACTED, REDACTED)


def masked_text(text: str) -> str:
    lines = mask(text)[0].split("\n")
    return "\n".join(_without_paired_value(lines, number) for number in range(1, len(lines) + 1))


def _without_paired_value(lines: Sequence[str], number: int) -> str:
    """Returns the line, with its `value:` hidden if the `name:` or `key:` next to it makes that a secret."""
    line = lines[number - 1]
    if (entry := _ENTRY.match(line)) and entry[1] == "value":
        beside = filter(None, map(_ENTRY.match, lines[max(0, number - 2) : number + 1]))
        if is_secret([each[2].strip() for each in beside if each[1] != "value"], entry[2].strip()):
            return line[: entry.start(2)] + REDACTED + line[entry.end(2) :]
    return line


@lru_cache(maxsize=1)
def _open_lines(text: str) -> frozenset[str]:
    return frozenset(mask(text)[0].split("\n"))


def is_safe_hint(word: str) -> bool:
    """Whether a word of the file that nobody asked for may be shown. One that looks random may not."""
    return len(word) <= 100 and not mask_transcript(word)[1]
