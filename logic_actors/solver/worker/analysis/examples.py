"""Examples that a person can read. On nonlinear rules, Z3's own are often fractions of thirty digits."""

import math
import time
from collections.abc import Collection, Iterator
from fractions import Fraction

from logic_actors.language.terms import REAL
from logic_actors.solver.worker.backend.connectives import pin
from logic_actors.solver.worker.backend.engine import SatResult
from logic_actors.solver.worker.search.prover import Prover
from logic_actors.solver.worker.search.query import Premises

READABLE_DENOMINATOR = 10_000
ROUNDING_SECONDS = 0.3


def find_example(prover: Prover, premises: Premises, until: float, show: Collection[str]) -> SatResult:
    """As `Prover.solve`, but each unwieldy value is then rounded, if the premises still hold so."""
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
            if (outcome := prover.solve(pinned, rounding_until, show)).sat:
                best, premises = outcome, pinned
                break
    return best


def _roundings(value: Fraction) -> Iterator[Fraction]:
    """The roundest first."""
    scales = (1, 10, 100, 1000, 10_000)
    return iter(
        dict.fromkeys(Fraction(end(value * scale), scale) for scale in scales for end in (math.floor, math.ceil))
    )
