"""Enumerates the values that an exponent or a loop's bound can take, from the declared bounds of its names."""

import itertools
import math
import operator
from collections.abc import Callable, Collection, Sequence
from fractions import Fraction
from typing import Any

from logic_actors.language.errors import Refusal, quote, unsupported
from logic_actors.language.pyexpr.context import LoweringContext
from logic_actors.language.pyexpr.syntax import Node
from logic_actors.language.term_builders import FALSE, ORDERINGS, ZERO, choice, equality, implication, literal, ordering
from logic_actors.language.terms import BOOL, Op, Term

MOST_VALUES = 256
_MOST_TRIED = 65_536
_FEW_CASES = 1024
_TRIES_A_TERM = 16

# A zero divisor gives any value at all: its guard is false there, so the value is never used.
_OPERATIONS: dict[Op, Callable[..., Any]] = {
    **ORDERINGS,
    "+": lambda *values: sum(values),
    "*": lambda *values: math.prod(values),
    "neg": operator.neg,
    "/": lambda a, b: Fraction(a, b) if b else 0,
    "div": lambda a, b: (a - a % abs(b)) // b if b else 0,
    "mod": lambda a, b: a % abs(b) if b else 0,
    "to_real": operator.pos,
    "to_int": math.floor,
    "ite": lambda condition, then, otherwise: then if condition else otherwise,
    "=": operator.eq,
    "distinct": lambda *values: len(set(values)) == len(values),
    "not": operator.not_,
    "and": lambda *values: all(values),
    "or": lambda *values: any(values),
    "xor": operator.ne,
    "=>": operator.le,
    "str.++": lambda *values: "".join(values),
    "str.len": len,
    "str.prefixof": lambda part, text: text.startswith(part),
    "str.suffixof": lambda part, text: text.endswith(part),
    "str.contains": operator.contains,
}


def whole_values(context: LoweringContext, term: Term, node: Node, what: str) -> list[int]:
    """Returns every value that `term` can take, in order, and notes the bundles that bound it in `context.needs`."""
    values = term.args if term.op == "lit" else _ValueEnumerator(context, node, what).values(term)
    if len(values) > MOST_VALUES:
        raise _too_many(node, what)
    if any(value.denominator != 1 for value in values):
        raise unsupported(
            f"{what} must be a whole number", "State a root by its power, as in `root ** 2 == x`.", node.at
        )
    return sorted(map(int, values))


def by_cases(context: LoweringContext, term: Term, node: Node, what: str, lower: Callable[[int], Term]) -> Term:
    """Returns a case split that is `lower(k)` where the term equals `k`."""
    return _among(context, term, whole_values(context, term, node, what), node, lower)


def _among(
    context: LoweringContext, term: Term, values: Sequence[int], node: Node, lower: Callable[[int], Term]
) -> Term:
    if len(values) > 1:
        middle = len(values) // 2
        below, above = (_among(context, term, half, node, lower) for half in (values[:middle], values[middle:]))
        return choice(ordering("<", term, literal(values[middle])), below, above)
    context.spend(1, node)
    reached = equality(term, literal(values[0]))
    value, defined = context.guarded(lambda _: lower(values[0]), node, reached)
    context.require(implication(reached, defined))
    return value


def raises(context: LoweringContext) -> Term:
    """Records that evaluation raises here, and returns a value that is never used."""
    context.require(FALSE)
    return ZERO


class _ValueEnumerator:
    """Finds a superset of a term's values: it tries every case if there are few, else combines the operands' values."""

    def __init__(self, context: LoweringContext, node: Node, what: str) -> None:
        self._context = context
        self._node = node
        self._what = what
        self._found: dict[Term, Collection[Any]] = {}

    def values(self, term: Term) -> Collection[Any]:
        if term not in self._found:
            tried = self._try_every_case(term)
            self._found[term] = self._combine(term) if tried is None else tried
        return self._found[term]

    def _try_every_case(self, term: Term) -> set[Any] | None:
        steps = _in_order(term, {})
        self._context.spend(len(steps) // _TRIES_A_TERM, self._node)
        variables = [step for step in steps if step.op in ("var", "apply")]
        declared = self._context.scope.declared
        bounds = [info.bound for step in variables if (info := declared.get(step.args[0])) and info.bound]
        if len(bounds) < len(variables):
            return None
        cases = math.prod(len(bound.values[: _MOST_TRIED + 1]) for bound in bounds)
        if cases > (_MOST_TRIED if len(bounds) == 1 else _FEW_CASES):
            return None
        self._context.spend(cases * len(steps) // _TRIES_A_TERM, self._node)
        self._context.needs |= {bound.bundle for bound in bounds}
        known = {step: step.args[0] for step in steps if step.op == "lit"}
        operations = [step for step in steps if step.op in _OPERATIONS]
        found = set()
        for case in itertools.product(*(bound.values for bound in bounds)):
            known.update(zip(variables, case, strict=True))
            for step in operations:
                known[step] = _OPERATIONS[step.op](*(known[operand] for operand in step.args))
            found.add(known[term])
        return found

    def _combine(self, term: Term) -> Collection[Any]:
        if term.sort is BOOL:
            return (False, True)
        if term.op in ("var", "apply"):
            name = term.args[0]
            if (info := self._context.scope.declared.get(name)) and info.bound:
                raise _too_many(self._node, self._what)
            hint = f"Make it a constant, or declare its values in a bundle: {quote(name + ': range(0, 8)')}."
            if term.op == "apply":
                hint = "Write the number itself, or use a name that a bundle declares as `n: range(0, 8)`."
            raise unsupported(
                f"{self._what} depends on {quote(name)}, which has no declared bounds", hint, self._node.at
            )
        if term.op == "ite":
            return {*self.values(term.args[1]), *self.values(term.args[2])}
        if term.op == "mod" and term.args[1].op == "lit" and term.args[1].args[0] <= MOST_VALUES:
            return range(term.args[1].args[0])
        operation, found = _OPERATIONS[term.op], self.values(term.args[0])
        if len(term.args) == 1:
            return set(map(operation, found))
        for operand in term.args[1:]:
            others = self.values(operand)
            if len(found) * len(others) > _MOST_TRIED:
                raise _too_many(self._node, self._what)
            self._context.spend(len(found) * len(others) // _TRIES_A_TERM, self._node)
            found = {operation(a, b) for a in found for b in others}
        return found


def _in_order(term: Term, done: dict[Term, None]) -> dict[Term, None]:
    """Returns the term and its subterms, each once, operands first."""
    if term not in done:
        for operand in term.args if term.op in _OPERATIONS else ():
            _in_order(operand, done)
        done[term] = None
    return done


def _too_many(node: Node, what: str) -> Refusal:
    hint = "Declare its names with a smaller `range` or `Literal`."
    return unsupported(f"{what} can take more than {MOST_VALUES} values", hint, node.at)
