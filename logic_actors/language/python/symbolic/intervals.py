"""Bounds on the values of numeric terms. They end the unrolling of loops early, and keep arithmetic linear."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from logic_actors.language.terms import INT, Term

Interval: TypeAlias = tuple[Any, Any]
"""Both ends are included. Each is a number or an infinity."""
Bounds: TypeAlias = Callable[[str], tuple[int, int] | None]
"""Gives the least and greatest value that a variable is declared with."""

EVERYTHING: Interval = (-math.inf, math.inf)
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "="}
OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_HUGE = 10**60


def split_constant(term: Term) -> tuple[Term | None, Any]:
    """Returns `x` and `c` for `x + c`. `x` is None for a literal."""
    if term.op == "lit":
        return None, term.args[0]
    if term.op == "+" and len(term.args) == 2 and term.args[0].op == "lit":
        return term.args[1], term.args[0].args[0]
    return term, 0


def outward(low: Any, high: Any) -> Interval:
    """Rounds to whole numbers of a modest size, so that bounds stay cheap however often they are multiplied."""
    return (
        -math.inf if low < -_HUGE else math.floor(min(low, _HUGE)),
        math.inf if high > _HUGE else math.ceil(max(high, -_HUGE)),
    )


def narrowed(interval: Interval, op: str, other: Interval, whole: bool) -> Interval:
    """Returns the part of an interval that can stand in the relation `op` to a value of the other."""
    low, high = interval
    if op in ("<", "<=", "="):
        high = min(high, other[1] - (whole and op == "<"))
    if op in (">", ">=", "="):
        low = max(low, other[0] + (whole and op == ">"))
    return low, high


class Intervals:
    """A division is only ever used where its divisor is not zero, so its bounds leave that case out."""

    def __init__(self, bounds: Bounds) -> None:
        self._bounds = bounds
        self._known: dict[Term, Interval] = {}
        self._canonical: dict[Term, Term] = {}
        self._by_parts: dict[tuple[Any, ...], Term] = {}

    def canonical(self, term: Term) -> Term:
        """Returns one term for all that are built alike, so that `is` compares them."""
        found = self._canonical.get(term)
        if found is None:
            args = tuple([self.canonical(arg) if type(arg) is Term else arg for arg in term.args])
            found = self._by_parts.get(key := (term.op, term.sort, args))
            if found is None:
                found = self._by_parts[key] = term if args == term.args else Term(term.op, args, term.sort)
            self._canonical[term] = self._canonical[found] = found
        return found

    def of(self, term: Term) -> Interval:
        found = self._known.get(term)
        if found is None:
            exact = term.op == "lit" and max(abs(term.args[0].numerator), term.args[0].denominator) < _HUGE
            found = self._known[term] = (term.args[0], term.args[0]) if exact else outward(*self._find(term))
        return found

    def _find(self, term: Term) -> Interval:
        op, args = term.op, term.args
        match op:
            case "lit":
                return args[0], args[0]
            case "var":
                return self._bounds(args[0]) or EVERYTHING
            case "to_real" | "to_int":
                return outward(*self.of(args[0]))
            case "neg":
                low, high = self.of(args[0])
                return -high, -low
            case "+":
                parts = [self.of(arg) for arg in args]
                return sum(part[0] for part in parts), sum(part[1] for part in parts)
            case "*":
                found = self.of(args[0])
                for arg in args[1:]:
                    ends = [a * b if a and b else 0 for a in found for b in self.of(arg)]
                    found = outward(min(ends), max(ends))
                return found
            case "ite":
                cases = [self._given(args[1], args[0], True), self._given(args[2], args[0], False)]
                cases = [case for case in cases if case[0] <= case[1]] or cases
                return min(case[0] for case in cases), max(case[1] for case in cases)
            case "div" | "mod":
                return self._divided(op, self.of(args[0]), self.of(args[1]))
            case "str.len":
                return 0, math.inf
        return EVERYTHING

    def _given(self, term: Term, condition: Term, truth: bool) -> Interval:
        """Returns the bounds of one side of an `ite`, which makes them tight for `min`, `max` and clamping."""
        found = self.of(term)
        if condition.op == "not":
            condition, truth = condition.args[0], not truth
        for part in condition.args if condition.op == ("and" if truth else "or") else (condition,):
            if part.op in OPPOSITE and term in part.args:
                left, right = part.args
                op = part.op if truth else OPPOSITE[part.op]
                op, other = (op, right) if term is left else (MIRRORED[op], left)
                found = narrowed(found, op, self.of(other), term.sort is INT)
        return found

    @staticmethod
    def _divided(op: str, dividend: Interval, divisor: Interval) -> Interval:
        (low, high), (least, most) = dividend, divisor
        if op == "mod":
            top = max(abs(least), abs(most), 1) - 1
            return 0, min(top, high) if low >= 0 else top
        if least < 0:
            size = max(abs(low), abs(high))
            return -size, size
        ends = [
            end if abs(end) == math.inf else -(end < 0) if by == math.inf else end // by
            for end in dividend
            for by in (max(least, 1), max(most, 1))
        ]
        return min(ends), max(ends)
