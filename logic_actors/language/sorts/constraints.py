"""The constraints that one input puts on the sorts of its undeclared names."""

from collections.abc import Iterable
from dataclasses import dataclass

from logic_actors.language.inputs import Key
from logic_actors.language.terms import INT, REAL, Sort

NUMBER = INT
"""A name's kind is its sort, except that Int stands for both numeric sorts. Which of the two is inferred apart."""


def kind_of(sort: Sort) -> Sort:
    return NUMBER if sort is REAL else sort


@dataclass(eq=False, slots=True)
class Hyperedge:
    """Names that share a label in propagation. Edges compare by identity, so a wide one hashes in constant time."""

    names: tuple[str, ...]
    key: Key


class SortConstraints:
    __slots__ = (
        "calls", "compared", "comparisons", "fallbacks", "key", "kinds", "names", "parsable", "real", "same_kind",
        "strings", "whole",
    )  # fmt: skip

    def __init__(self, key: Key) -> None:
        self.key = key
        self.names: dict[str, int] = {}
        """Every name that the input mentions, declared or not, with the index of its first token."""
        self.calls: dict[str, int] = {}
        self.kinds: list[tuple[str, Sort]] = []
        self.same_kind: list[Hyperedge] = []
        self.comparisons: list[Hyperedge] = []
        """If one name in a comparison is Real, so are the others."""
        self.real: list[str] = []
        self.whole: list[str] = []
        self.fallbacks: list[tuple[str, Sort]] = []
        """The kinds that string facts suggest, Bool or String. They apply only to a name that has no other kind."""
        self.parsable: list[str] = []
        """Names whose fact is a string such as "5" or "true". It stays a string if nothing else mentions the name."""
        self.strings: list[tuple[str, str]] = []
        """Each name and string that are compared. The lints use these, and the pairs of names in the next field."""
        self.compared: list[tuple[str, str]] = []

    def add_comparison(self, names: Iterable[str], is_real: bool) -> None:
        unique = tuple(dict.fromkeys(names))
        if is_real:
            self.real += unique
        elif len(unique) > 1:
            self.comparisons.append(Hyperedge(unique, self.key))
