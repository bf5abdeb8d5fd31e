"""Path conditions, and what can be decided from one without a solver."""

from dataclasses import dataclass
from typing import Any

from logic_actors.language import term_builders as build
from logic_actors.language.python.symbolic.intervals import (
    EVERYTHING,
    MIRRORED,
    OPPOSITE,
    Interval,
    Intervals,
    narrowed,
    outward,
    split_constant,
)
from logic_actors.language.term_builders import FALSE, NUMERIC, TRUE
from logic_actors.language.terms import INT, Term

_LOOK_DEPTH = 4


@dataclass(eq=False, slots=True)
class Path:
    """The parent's condition and one more `step`. Its tables are keyed by canonical terms, and never change."""

    parent: "Path | None"
    step: Term
    condition: Term
    depth: int
    truths: dict[Term, bool]
    ranges: dict[Term, Interval]


ROOT = Path(None, TRUE, TRUE, 0, {}, {})


class Reasoner:
    def __init__(self, intervals: Intervals) -> None:
        self._intervals = intervals

    def extend(self, path: Path, step: Term) -> Path:
        if step is TRUE:
            return path
        condition = build.conjunction((path.condition, step))
        longer = Path(path, step, condition, path.depth + 1, dict(path.truths), dict(path.ranges))
        self._learn(longer, self._intervals.canonical(step), True, _LOOK_DEPTH)
        return longer

    def join(self, first: Path, second: Path) -> tuple[Path, Term]:
        """Returns the union of two disjoint paths, and a term that within it is true just on the first."""
        mine, theirs = [], []
        while first is not second:
            if first.depth >= second.depth:
                mine.append(first.step)
                first = first.parent or ROOT
            else:
                theirs.append(second.step)
                second = second.parent or ROOT
        mine.reverse()
        theirs.reverse()
        if mine and theirs and _are_opposite(mine[0], theirs[0]):
            rests = build.conjunction(mine[1:]), build.conjunction(theirs[1:])
            return self.extend(first, truth_choice(mine[0], *rests)), mine[0]
        selector = build.conjunction(mine)
        return self.extend(first, build.disjunction((selector, build.conjunction(theirs)))), selector

    def decide(self, path: Path, condition: Term) -> bool | None:
        """Returns the truth of a condition if it is plainly the same all along the path."""
        if condition.op == "lit":
            return condition is TRUE
        return self._decide(path, self._intervals.canonical(condition), _LOOK_DEPTH)

    def interval(self, path: Path, term: Term) -> Interval:
        base, offset = split_constant(term)
        if base is None:
            return self._intervals.of(term)
        base = self._intervals.canonical(base)
        low, high = narrowed(self._intervals.of(base), "=", path.ranges.get(base, EVERYTHING), False)
        if offset:
            least, most = self._intervals.of(term.args[0])
            return outward(low + least, high + most)
        return low, high

    def _decide(self, path: Path, term: Term, depth: int) -> bool | None:
        known = path.truths.get(term)
        if known is not None or not depth:
            return known
        op, args = term.op, term.args
        if op == "not":
            inner = self._decide(path, args[0], depth)
            return None if inner is None else not inner
        if op in ("and", "or"):
            parts = {self._decide(path, arg, depth - 1) for arg in args}
            decisive = op == "or"
            return decisive if decisive in parts else None if None in parts else not decisive
        if op in MIRRORED and args[0].sort in NUMERIC:
            return _compare(op, self.interval(path, args[0]), self.interval(path, args[1]))
        return True if op == "=" and args[0] is args[1] else None

    def _learn(self, path: Path, term: Term, truth: bool, depth: int) -> None:
        op, args = term.op, term.args
        if op == "not":
            return self._learn(path, args[0], not truth, depth)
        path.truths[term] = truth
        if op == ("and" if truth else "or") and depth:
            for arg in args:
                self._learn(path, arg, truth, depth - 1)
        elif op in MIRRORED and args[0].sort is INT:
            relation = op if truth else OPPOSITE.get(op, "!=")
            self._narrow(path, args[0], relation, args[1])
            self._narrow(path, args[1], MIRRORED.get(relation, relation), args[0])
        return None

    def _narrow(self, path: Path, term: Term, op: str, other: Term) -> None:
        base, offset = split_constant(term)
        if base is None or offset.bit_length() > 128:
            return
        low, high = self.interval(path, base)
        least, most = (end - offset for end in self.interval(path, other))
        if op != "!=":
            path.ranges[base] = outward(*narrowed((low, high), op, (least, most), True))
        elif least == most and least in (low, high):
            path.ranges[base] = low + (least == low), high - (least == high)


def _compare(op: str, left: Interval, right: Interval) -> bool | None:
    if op == "=":
        if left[1] < right[0] or right[1] < left[0]:
            return False
        return True if left[0] == left[1] == right[0] == right[1] else None
    if op in (">", ">="):
        op, left, right = MIRRORED[op], right, left
    holds: Any = build.ORDERINGS["<" if op == "<" else "<="]
    return True if holds(left[1], right[0]) else None if holds(left[0], right[1]) else False


def _are_opposite(one: Term, other: Term) -> bool:
    return (one.op == "not" and one.args[0] is other) or (other.op == "not" and other.args[0] is one)


def truth_choice(condition: Term, then: Term, otherwise: Term) -> Term:
    """Builds `ite` on Bools, as a connective where one side is constant."""
    if then is otherwise:
        return then
    if otherwise.op == "lit" and then.op != "lit":
        condition, then, otherwise = build.negation(condition), otherwise, then
    if then is TRUE:
        return build.disjunction((condition, otherwise))
    if then is FALSE:
        return build.conjunction((build.negation(condition), otherwise))
    return build.choice(condition, then, otherwise)
