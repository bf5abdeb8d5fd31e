"""Walks and evaluates terms without Z3."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from logic_actors.language.formulas import CannotTell
from logic_actors.language.term_builders import ORDERINGS
from logic_actors.language.terms import Op, Term, Value

MOST_BITS = 50_000
_OPERATORS: dict[Op, Callable[..., Any]] = {
    **ORDERINGS, "=": operator.eq, "xor": operator.ne, "not": operator.not_, "neg": operator.neg, "-": operator.sub,
    "and": lambda *parts: all(parts), "or": lambda *parts: any(parts), "=>": lambda given, then: then or not given,
    "+": lambda *parts: sum(parts), "*": lambda *parts: math.prod(parts), "to_real": Fraction, "to_int": math.floor,
    "/": lambda top, bottom: Fraction(top) / bottom if bottom else 0,
    "div": lambda top, bottom: (top - top % abs(bottom)) // bottom if bottom else 0,
    "mod": lambda top, bottom: top % abs(bottom) if bottom else 0,
    "ite": lambda condition, then, otherwise: then if condition else otherwise,
    "distinct": lambda *parts: len(set(parts)) == len(parts),
    "str.len": len, "str.++": lambda *parts: "".join(parts), "str.contains": operator.contains,
    "str.prefixof": lambda part, text: text.startswith(part), "str.suffixof": lambda part, text: text.endswith(part),
}  # fmt: skip


def subterms(root: Term) -> list[Term]:
    """Returns the term and each one under it, once."""
    found, seen = [root], {root}
    for term in found:
        new = [part for part in dict.fromkeys(a for a in term.args if isinstance(a, Term)) if part not in seen]
        seen.update(new)
        found += new
    return found


def literals_of(root: Term) -> list[Value] | None:
    """Returns the literals that a term chooses among, or None if it can be anything else."""
    found: list[Value] = []
    seen, stack = set(), [root]
    while stack:
        if (term := stack.pop()).op not in ("ite", "lit"):
            return None
        if term not in seen:
            seen.add(term)
            found += term.args if term.op == "lit" else ()
            stack += term.args[1:]
    return found


class TermValues:
    """The values of terms under one assignment. Dividing by zero gives 0, which is one of the things Z3 allows."""

    def __init__(self, variable: Callable[[Term], Any]) -> None:
        self._variable = variable
        self._known: dict[Term, Any] = {}

    def of(self, root: Term) -> Any:
        """Raises CannotTell for a term that only Z3 understands, or whose numbers grow too large."""
        known, stack = self._known, [root]
        while stack:
            term = stack[-1]
            if term in known:
                stack.pop()
            elif term.op in ("lit", "var"):
                known[term] = term.args[0] if term.op == "lit" else self._variable(term)
            elif term.op not in _OPERATORS:
                raise CannotTell(f"only Z3 can evaluate {term.op}")
            elif waiting := [part for part in self._operands(term) if part not in known]:
                stack += waiting
            else:
                known[term] = _small(_OPERATORS[term.op](*map(known.get, term.args)))
        return known[root]

    def _operands(self, term: Term) -> tuple[Term, ...]:
        if term.op != "ite":
            return term.args
        condition = self._known.get(term.args[0])
        return (term.args[0 if condition is None else 1 if condition else 2],)


def _small(value: Any) -> Any:
    size = len(value) if isinstance(value, str) else max(value.numerator.bit_length(), value.denominator.bit_length())
    if size > MOST_BITS:
        raise CannotTell("a value grows too large")
    return value
