"""Dicts of dicts, in which an inner dict goes with its last member."""

from typing import TypeVar

K = TypeVar("K")
M = TypeVar("M")
V = TypeVar("V")


def discard(index: dict[K, dict[M, V]], key: K, member: M) -> None:
    members = index[key]
    del members[member]
    if not members:
        del index[key]
