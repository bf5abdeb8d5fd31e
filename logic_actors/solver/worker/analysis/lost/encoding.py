"""Rewrites rules so that a definition may fail, where the rules as written would exclude the input.

Each definition that can fail, or that reads one, gets a flag that says whether its names have a value. A rule counts
only where all its names have one. The result has a solution for every allowed input, and the flags tell how it went.
"""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from logic_actors.language import term_builders as build
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Role
from logic_actors.language.parts import Part
from logic_actors.language.terms import BOOL, Term
from logic_actors.solver.worker.analysis.definitions import Definitions
from logic_actors.solver.worker.backend.connectives import OURS, about, holds


class Encoded(NamedTuple):
    definitions: tuple[Formula, ...] = ()
    """These give values and flags, and exclude no input."""
    guards: tuple[Formula, ...] = ()
    """These say which inputs are allowed."""


class Encoding:
    def __init__(self, definitions: Definitions, own_flags: Container[str] = ()) -> None:
        """The names in `own_flags` get flags that no other encoding has, so that two sides can share one query."""
        self.definitions = definitions
        self._own_flags = own_flags
        self._encoded: dict[Formula, Encoded] = {}

    def of(self, formula: Formula) -> Encoded:
        if formula not in self._encoded:
            self._encoded[formula] = self._encode(formula)
        return self._encoded[formula]

    def have_values(self, names: Iterable[str]) -> Term:
        """Returns a term that is true when each of the names has a value."""
        lacking = filter(self.definitions.can_lack_value, sorted(names))
        return build.conjunction(
            [self._flag(part) for part in dict.fromkeys(map(self.definitions.of, lacking)) if part]
        )

    def fails(self, part: Part) -> Term:
        """Returns a term that is true when the definition has all that it reads, and gives no value."""
        return build.conjunction([self.have_values(self.definitions.reads(part)), build.negation(self._flag(part))])

    def _flag(self, part: Part) -> Term:
        name = min(part.targets)
        return Term("var", (f"|{'had' if name in self._own_flags else 'has'} a value|{name}",), BOOL)

    def _encode(self, formula: Formula) -> Encoded:
        definitions = self.definitions
        if formula.key == OURS or all(definitions.of(name) is None for name in formula.names):
            return Encoded(guards=(formula,))
        if formula.key.role is Role.BUNDLE and formula.label and definitions.can_lack_value(formula.label):
            return Encoded()  # It is a part of that name's definition.
        defining, guards = [], []
        for part in definitions.parts_of(formula):
            if definitions.defines(part):
                defining.append(self._definition(part))
            elif not self._is_second(part):
                present = self.have_values(part.formula.names)
                guards.append(_where(present, build.implication(present, holds(part.formula)), [part.formula]))
        return Encoded(tuple(defining), tuple(guards))

    def _is_second(self, part: Part) -> bool:
        return any(
            part in seconds and self.definitions.defines(first) for first, seconds in self.definitions.seconds.items()
        )

    def _definition(self, part: Part) -> Formula:
        definitions = self.definitions
        if not definitions.can_lack_value(min(part.targets)):
            return part.formula
        checks = [*definitions.declarations(part), *(each.formula for each in definitions.seconds.get(part, ()))]
        runs = self.have_values(definitions.reads(part))
        gives = build.conjunction([runs, part.formula.defined or build.TRUE, part.whole, part.fits])
        flag = Term("=", (self._flag(part), build.conjunction([gives, *map(holds, checks)])), BOOL)
        return _where(
            runs, build.conjunction([build.implication(gives, holds(part.formula)), flag]), [part.formula, *checks]
        )


def _where(runs: Term, term: Term, sources: Sequence[Formula]) -> Formula:
    """Wraps the term as a formula about the sources, whose loops can be cut only where they are run at all."""
    formula = about(sources, term)
    formula.cuts = tuple(cut._replace(when=build.conjunction([runs, cut.when])) for cut in formula.cuts)
    return formula
