"""Examples that a person can read. On nonlinear rules, Z3's own are often fractions of thirty digits."""

import math
import time
from collections.abc import Collection, Iterable
from fractions import Fraction

from logic_actors.language.terms import REAL
from logic_actors.solver.worker.backend.connectives import pin
from logic_actors.solver.worker.backend.engine import SatResult
from logic_actors.solver.worker.search.prover import Prover
from logic_actors.solver.worker.search.query import Premises

READABLE_DENOMINATOR = 10_000
ROUNDING_SECONDS = 0.3


def find_example(prover: Prover, premises: Premises, until: float, show: Collection[str]) -> SatResult:
    """Solves the premises, and then rounds each long fraction wherever the premises still hold with it rounded."""
    best, rounding_until = prover.solve(premises, until, show), None
    for name in best.values:
        value = best.values[name]
        if type(value) is not Fraction or value.denominator <= READABLE_DENOMINATOR:
            continue
        rounding_until = rounding_until or min(until, time.monotonic() + ROUNDING_SECONDS)
        for rounded in _roundings(value):
            if prover.engine.watchdog.is_past(rounding_until):
                return best
            pinned = premises.plus(pin(name, REAL, rounded))
            if (result := prover.solve(pinned, rounding_until, show)).sat:
                best, premises = result, pinned
                break
    return best


def _roundings(value: Fraction) -> Iterable[Fraction]:
    """Returns the value rounded down and up to 0 to 4 decimal places, coarsest first."""
    return dict.fromkeys(Fraction(end(value * 10**k), 10**k) for k in range(5) for end in (math.floor, math.ceil))
