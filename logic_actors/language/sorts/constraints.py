"""What one source says about the sorts of the undeclared names in it."""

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
    """Names that pass something on to each other. Edges compare by identity, which costs nothing for a wide one."""

    names: tuple[str, ...]
    key: Key


class SortConstraints:
    __slots__ = (
        "calls",
        "compared",
        "comparisons",
        "fallbacks",
        "key",
        "kinds",
        "names",
        "parsable",
        "real",
        "same_kind",
        "strings",
        "whole",
    )  # fmt: skip

    def __init__(self, key: Key) -> None:
        self.key = key
        self.names: dict[str, int] = {}
        """Every name that it mentions, declared or not, and where first."""
        self.calls: dict[str, int] = {}
        self.kinds: list[tuple[str, Sort]] = []
        self.same_kind: list[Hyperedge] = []
        self.comparisons: list[Hyperedge] = []
        """If one name in a comparison is Real, so are the others."""
        self.real: list[str] = []
        self.whole: list[str] = []
        self.fallbacks: list[tuple[str, Sort]] = []
        """From string facts: the name is a Bool or a String, if nothing gives it a kind."""
        self.parsable: list[str] = []
        """Names whose fact is a string such as "5" or "true": a value, unless nothing else mentions the name."""
        self.strings: list[tuple[str, str]] = []
        """Each string that a name is compared with. This and the next field serve to find typos."""
        self.compared: list[tuple[str, str]] = []

    def add_comparison(self, names: Iterable[str], is_real: bool) -> None:
        unique = tuple(dict.fromkeys(names))
        if is_real:
            self.real += unique
        elif len(unique) > 1:
            self.comparisons.append(Hyperedge(unique, self.key))
