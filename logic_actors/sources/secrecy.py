"""Keeps a tracked file's secrets out of readings and hints."""

from collections.abc import Iterable

from logic_actors.redaction import mask, mask_transcript
from logic_actors.sources.readings import ReadError


def is_secret(labels: Iterable[str], text: str) -> bool:
    """Whether masking would hide the text, by itself or under one of the labels."""
    return any(mask([text, f"{label}={text}", {label: text}])[1] for label in {"", *labels})


def refuse_secret(labels: Iterable[str], text: str) -> None:
    if is_secret(labels, text):
        raise ReadError("Its value looks like a secret, and secrets are never stored.")


def is_safe_hint(word: str) -> bool:
    """Whether a word of the file that nobody asked for may be shown. One that looks random may not."""
    return len(word) <= 100 and not mask_transcript(word)[1]
