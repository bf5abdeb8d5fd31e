"""Visits the states of a small system one by one, breadth first, which finds a deep trace sooner than Z3 does."""

import math
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from logic_actors.language.formulas import CannotTell
from logic_actors.language.python.sequences.finite import subterms
from logic_actors.language.python.sequences.replay import Invocation
from logic_actors.language.python.sequences.system import Transition, TransitionSystem
from logic_actors.language.python.symbolic.intervals import MIRRORED, Intervals
from logic_actors.language.term_values import TermValues
from logic_actors.language.terms import BOOL, DEFAULTS, INT, Term, Value
from logic_actors.solver.worker.analysis.model_checker.unrolling import cone_of_influence

MOST_TERMS = 15_000
"""How many terms are evaluated before the search is left to Z3."""
MOST_CALLS = 64
"""How many ways to call one method are tried."""


class _Move(NamedTuple):
    call: Invocation
    after: dict[str, Term]
    size: int


def shortest_trace(system: TransitionSystem) -> list[Invocation] | None:
    """Returns a shortest failing trace of a system that reads no name of the model. None proves nothing."""
    with suppress(CannotTell):
        needed = [variable.args[0] for variable in cone_of_influence(system)]
        starts, steps = (
            [move for each in group for move in _moves(each, needed)] for group in (system.starts, system.transitions)
        )
        return _search(starts, steps)
    return None


def _search(starts: Sequence[_Move], steps: Sequence[_Move]) -> list[Invocation] | None:
    waiting: deque[tuple[dict[str, Value], list[Invocation]]] = deque([({}, [])])
    seen, work = set(), 0
    while waiting:
        state, trace = waiting.popleft()
        for call, after, size in steps if trace else starts:
            if (work := work + size) > MOST_TERMS:
                return None
            values, transition = _values({**state, **call.inputs}), call.transition
            if not values.of(transition.completes):
                continue
            if not values.of(transition.holds):
                return [*trace, call]
            if not any(values.of(loss.when) for loss in transition.losses):
                reached = {name: values.of(term) for name, term in after.items()}
                if (key := tuple(reached.items())) not in seen:
                    seen.add(key)
                    waiting.append((reached, [*trace, call]))
    return None


def _values(known: dict[str, Value]) -> TermValues:
    return TermValues(lambda variable: known.get(variable.args[0], DEFAULTS[variable.sort]))


def _moves(transition: Transition, needed: Sequence[str]) -> list[_Move]:
    """Returns calls that between them do all that the transition can. Raises CannotTell if they are too many."""
    after = {name: transition.after[name] for name in needed if name in transition.after}
    roots = [transition.completes, transition.holds, *(loss.when for loss in transition.losses), *after.values()]
    terms = list(subterms(roots))
    uses: dict[str, list[Term]] = {variable.args[0]: [] for variable in transition.inputs}
    for term in terms:
        # A variable that is a root is its own use.
        for part in (term,) if term.op == "var" and term in roots else term.args:
            if isinstance(part, Term) and part.op == "var" and part.args[0] in uses:
                uses[part.args[0]].append(term)
    choices = {each.args[0]: _representatives(each, uses[each.args[0]]) for each in transition.inputs}
    if math.prod(map(len, choices.values())) > MOST_CALLS:
        raise CannotTell("a method has too many different calls")
    inputs = (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))
    return [_Move(Invocation(transition, each), after, len(terms)) for each in inputs]


def _representatives(variable: Term, uses: Sequence[Term]) -> Sequence[Value]:
    """Returns a value from each class that these uses can tell apart, plainest first. Raises CannotTell."""
    if not uses:
        return [DEFAULTS[variable.sort]]
    if variable.sort is BOOL:
        return [False, True]
    found: set[int] = set()
    for use in uses:
        low, high = -math.inf, math.inf
        if variable.sort is INT and use.op == "ite":
            low, high = Intervals(lambda name: None).of(use)
        elif variable.sort is INT and use.op in MIRRORED:
            for literal in (part.args[0] for part in use.args if part.op == "lit"):
                low, high = literal - 1, literal + 1
        if low == -math.inf or high == math.inf or high - low > MOST_CALLS:
            raise CannotTell("an argument has too many different values")
        found.update(range(int(low), int(high) + 1))
    return sorted(found, key=lambda number: (abs(number), -number))
