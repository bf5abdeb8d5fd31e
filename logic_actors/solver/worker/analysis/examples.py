"""Examples that a person can read. Z3's own are often large numbers, or fractions of thirty digits."""

import math
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from logic_actors.language import term_builders as build
from logic_actors.language.formulas import Formula
from logic_actors.language.terms import REAL, Sort, Term
from logic_actors.solver.replayed import Replayed
from logic_actors.solver.worker.analysis.definitions import Definitions
from logic_actors.solver.worker.backend.connectives import OURS, names_in, pin
from logic_actors.solver.worker.backend.engine import SatResult
from logic_actors.solver.worker.search.prover import Prover
from logic_actors.solver.worker.search.query import Premises

READABLE_DENOMINATOR = 10_000
ROUNDING_SECONDS = 0.3
SMALL = 10
MOST_DIGITS = 20


def find_example(prover: Prover, premises: Premises, until: float, show: Collection[str]) -> SatResult:
    """Solves the premises, and then rounds each long fraction wherever the premises still hold with it rounded."""
    best, rounding_until = prover.solve(premises, until, show), None
    for name in best.values:
        value = best.values[name]
        if type(value) is not Fraction or value.denominator <= READABLE_DENOMINATOR:
            continue
        rounding_until = rounding_until or min(until, time.monotonic() + ROUNDING_SECONDS)
        for rounded in _roundings(value, range(5)):
            if prover.engine.watchdog.is_past(rounding_until):
                return best
            pinned = premises.plus(pin(name, REAL, rounded))
            if (result := prover.solve(pinned, rounding_until, show)).sat:
                best, premises = result, pinned
                break
    return best


def find_counterexample(
    definitions: Definitions, premises: Premises, claim: Sequence[Formula], until: float
) -> SatResult:
    """Solves the premises. A solution shows every input of the claim, with simple values, and then its neighbours."""
    prover = definitions.state.prover
    near = prover.neighbours(claim, premises)
    found = find_example(prover, premises, until, near)
    # An edit upstream of a proof can make one of its rules hide a case.
    found.footprint = {*found.footprint, *(definitions.sources(names_in(found.core)) if found.unsat else near)}
    if not found.sat:
        return found
    inputs = definitions.inputs(names_in(claim))
    if not found.values.keys() >= set(inputs):
        # The values that are known are kept, since they may have been hard to find.
        pins = [pin(name, prover.sort_of(name), value) for name, value in found.values.items()]
        whole = find_example(prover, premises.plus(*pins), until, [*inputs, *near])
        found = replace(whole, footprint={*whole.footprint, *found.footprint, *inputs}) if whole.sat else found
    return simplified_example(prover, premises, found, inputs, until)


def simplified_example(
    prover: Prover, premises: Premises, found: SatResult, inputs: Sequence[str], until: float
) -> SatResult:
    """Returns a solution of the premises with simpler inputs than `found` has, and with those first."""
    show = list(found.values)
    best = simplified(
        prover, found, inputs, lambda extra, end: find_example(prover, premises.plus(*extra), end, show), until
    )
    values = {name: best.values[name] for name in (*inputs, *show) if name in best.values}
    return replace(
        best,
        values=Replayed(values, best.values.replay) if isinstance(best.values, Replayed) else values,
        footprint={*best.footprint, *found.footprint},
    )


def simplified(
    prover: Prover,
    best: SatResult,
    names: Sequence[str],
    solve: Callable[[Sequence[Formula], float], SatResult],
    until: float,
) -> SatResult:
    """Makes one number after another small, and then round, as far as `solve` finds solutions in a moment."""
    until, kept = min(until, time.monotonic() + ROUNDING_SECONDS), list[Formula]()

    def take_first(options: Iterable[Formula]) -> bool:
        nonlocal best
        for option in options:
            if not prover.engine.watchdog.is_past(until) and (result := solve([*kept, option], until)).sat:
                best = result
                return True
        return False

    for name in names:
        sort, value = prover.sort_of(name), best.values.get(name)
        if isinstance(value, bool) or not isinstance(value, int | Fraction):
            continue
        take_first(_within(name, sort, bound) for bound in _bounds_below(abs(Fraction(value))))
        if isinstance(value := best.values[name], int | Fraction):
            take_first(pin(name, sort, each) for each in _rounder(value))
        kept.append(pin(name, sort, best.values[name]))
    return best


def _bounds_below(size: int | Fraction) -> Iterator[int]:
    bounds = (SMALL**power for power in range(1, MOST_DIGITS))
    return (bound for bound in bounds if bound < size)


def _within(name: str, sort: Sort, bound: int) -> Formula:
    variable = Term("var", (name,), sort)
    ends = [build.ordering(">=", variable, build.literal(-bound)), build.ordering("<=", variable, build.literal(bound))]
    return Formula(OURS, frozenset((name,)), build.conjunction(ends))


def _rounder(value: int | Fraction) -> Iterator[int | Fraction]:
    """Yields numbers near the value that have fewer digits, roundest first. A small whole number has none."""
    size = abs(Fraction(value))
    digits = min(MOST_DIGITS, int(size).bit_length() * 3 // 10)
    places = range(-digits, 3 - digits) if size > SMALL else range(3)
    for each in _roundings(Fraction(value), places):
        if each == value or (each.denominator > 1 and value.denominator == 1):
            return
        yield each.numerator if each.denominator == 1 else each


def _roundings(value: Fraction, places: range) -> Iterable[Fraction]:
    """Returns the value rounded down and up to each number of decimal places."""
    scales = [Fraction(10) ** count for count in places]
    return dict.fromkeys(end(value * scale) / scale for scale in scales for end in (math.floor, math.ceil))
