"""Carries a formula from one program into another, where its names may have other sorts or stand for other names."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import z3

from logic_actors.language.formulas import Formula
from logic_actors.language.terms import BOOL, INT, REAL, Sort, Term, TypedSort
from logic_actors.solver.worker.backend.connectives import OURS, for_some_draws
from logic_actors.solver.worker.backend.encode import READY, Asts


class Incomparable(Exception):
    """A formula has no meaning in the other program, because a type or a datatype has changed."""


class Detached:
    """A formula as Z3 terms, which keep their meaning when the declarations that they were built from change."""

    def __init__(self, asts: Asts, formula: Formula, sort_of: Callable[[str], Sort | None]) -> None:
        self._formula = formula = for_some_draws(formula)
        self._sorts = {name: sort for name in formula.names if (sort := sort_of(name)) is not None}
        self._constants = {name: _constants(asts, name, sort) for name, sort in self._sorts.items()}
        self._expression = asts.expression(formula)
        self._cuts = [asts.expression(Formula(OURS, frozenset(), cut.when)) for cut in formula.cuts]

    def attached(self, asts: Asts, sort_of: Callable[[str], Sort | None], renamed: Collection[str] = ()) -> Formula:
        """Returns the formula for a program with these sorts. Raises Incomparable.

        Each name in `renamed` becomes a hidden copy. The formula is false where a name that it takes as whole is not.
        """
        if self._expression.ctx is not asts.context:
            raise Incomparable
        pairs, whole = self._replacements(asts, sort_of, renamed)

        def ready(expression: Any) -> Term:
            return Term(READY, (z3.substitute(expression, *pairs) if pairs else expression,), BOOL)

        formula = self._formula
        return Formula(
            OURS,
            frozenset(name for name in formula.names if name not in renamed and sort_of(name) is not None),
            ready(z3.And(self._expression, *whole) if whole else self._expression),
            shared=formula.shared,
            cuts=tuple(cut._replace(when=ready(when)) for cut, when in zip(formula.cuts, self._cuts, strict=True)),
        )

    def _replacements(
        self, asts: Asts, sort_of: Callable[[str], Sort | None], renamed: Collection[str]
    ) -> tuple[list[tuple[Any, Any]], list[Any]]:
        pairs, whole = [], []
        for name, old in self._sorts.items():
            constants, new = self._constants[name], sort_of(name)
            if name in renamed:
                pairs += [(each, z3.Const(f"|before|{scalar}", each.sort())) for scalar, each in constants.items()]
            elif new is not None and new != old:
                if {old, new} != {INT, REAL}:
                    raise Incomparable
                value = asts.wrap(asts.constant(name, new))
                pairs.append((constants[name], z3.ToInt(value) if old is INT else z3.ToReal(value)))
                whole += [z3.IsInt(value)] if old is INT else []
        return pairs, whole


def _constants(asts: Asts, name: str, sort: Sort) -> Mapping[str, Any]:
    scalars = sort.variables(name) if isinstance(sort, TypedSort) else [Term("var", (name,), sort)]
    return {each.args[0]: asts.wrap(asts.constant(each.args[0], each.sort)) for each in scalars}
