"""Finds the symbols that a term or sort uses. It may list too many, but never too few: slicing relies on that."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from logic_actors.language.smtlib.lexer import Group, Sexp
from logic_actors.language.symbols import CALL, SORT
from logic_actors.language.terms import BASIC_SORTS

THEORY_CONSTANTS = frozenset({
    "true", "false", "re.none", "re.all", "re.allchar", "re.nostr", "RNE", "RNA", "RTP", "RTN", "RTZ",
    "roundNearestTiesToEven", "roundNearestTiesToAway", "roundTowardPositive", "roundTowardNegative", "roundTowardZero",
})  # fmt: skip
"""In SMT-LIB text these keep their meaning, even if a Python-style rule uses one as a name."""

_INDEXED_CONSTANT = re.compile(r"bv[0-9]+|NaN|[-+](?:oo|zero)|[cC]har|as-array")
_TAKE_FUNCTIONS = ("is", "map", "as-array", "update-field")


class References:
    def __init__(self, labels: Iterable[str] = ()) -> None:
        self.found: set[str] = set()
        self.terms = 0
        self._bound = Counter[str]()
        self._labels = frozenset(labels)
        self.used_labels: set[str] = set()

    def sort(self, sexp: Sexp, parameters: Sequence[Sexp] = ()) -> None:
        if not isinstance(sexp, Group):
            if type(sexp) is str and sexp not in BASIC_SORTS and sexp not in parameters:
                self.found.add(SORT + sexp)
        elif sexp and sexp[0] == "_":
            self.sort(Group(sexp[1:2]))
            self.terms_of(sexp[2:])
        else:
            for part in sexp:
                self.sort(part, parameters)

    def term(self, sexp: Sexp) -> None:
        self.terms += 1
        if isinstance(sexp, Group):
            if sexp and not self._special_form(sexp):
                self._head(sexp[0])
                self.terms_of(sexp[1:])
        elif type(sexp) is str and not self._bound[sexp]:
            self.found.add(sexp)
            if sexp in self._labels:
                self.used_labels.add(sexp)

    def terms_of(self, terms: Iterable[Sexp]) -> None:
        for term in terms:
            self.term(term)

    def under(self, variables: Sequence[Sexp], body: Sexp) -> None:
        names = [name for name in variables if type(name) is str]
        self._bound.update(names)
        self.term(body)
        self._bound.subtract(names)

    def _special_form(self, group: Group) -> bool:
        """Visits a binder or annotation, and returns whether it was one. In a malformed one, every symbol is free."""
        head, *rest = group
        if head in ("let", "forall", "exists", "lambda") and len(rest) == 2 and (bindings := pairs(rest[0])):
            for _, value in bindings:
                (self.term if head == "let" else self.sort)(value)
            self.under([name for name, _ in bindings], rest[1])
        elif head == "match" and len(rest) == 2 and (cases := pairs(rest[1])):
            self.term(rest[0])
            for pattern, body in cases:
                self._head(pattern[0] if isinstance(pattern, Group) and pattern else pattern)
                self.under(pattern[1:] if isinstance(pattern, Group) else [pattern], body)
        elif head == "as" and len(rest) == 2:
            self.term(rest[0])
            self.sort(rest[1])
        elif head == "_" and rest:
            self._head(group)
            if isinstance(rest[0], str) and not _INDEXED_CONSTANT.fullmatch(rest[0]):
                self.term(rest[0])
        elif head == "!" and rest:
            self.term(rest[0])
            for keyword, value in pairwise(rest[1:]):
                if keyword == ":pattern" and isinstance(value, Group):
                    self.terms_of(value)
                    self._head(value[0] if value else value)
                elif keyword == ":no-pattern":
                    self.term(value)
        else:
            return False
        return True

    def _head(self, head: Sexp) -> None:
        if not isinstance(head, Group):
            if type(head) is str:
                self.found.add(CALL + head)
                if head.startswith("is-"):
                    self.found.add(CALL + head[3:])
                if head in self._labels:
                    self.used_labels.add(head)
        elif len(head) == 3 and head[0] == "as":
            self._head(head[1])
            self.sort(head[2])
        elif len(head) > 1 and head[0] == "_":
            self._head(head[1])
            for index in head[2:]:
                if head[1] not in _TAKE_FUNCTIONS:
                    self.term(index)
                elif isinstance(index, Group) and index:
                    self._head(index[0])
                    self.sort(Group(index[1:]))
                else:
                    self._head(index)
        else:
            self.term(head)


def pairs(sexp: Sexp) -> list[Group] | None:
    """Returns the members of a list of two-element lists, or None for anything else."""
    found = [part for part in sexp if isinstance(part, Group) and len(part) == 2] if isinstance(sexp, Group) else None
    return found if found is not None and len(found) == len(sexp) else None
