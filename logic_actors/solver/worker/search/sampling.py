"""Looks for a solution of formulas that call Python code by running that code, where Z3 cannot decide them.

The inputs are guesses, near the code's own constants or seeded, but the answer is not: it is `sat` only once every
formula has been evaluated and holds. The interpreter does not stop at the unrolling limit.
"""

import random
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from fractions import Fraction
from itertools import islice

from logic_actors.language.formulas import CannotTell, Formula
from logic_actors.language.term_values import subterms
from logic_actors.language.terms import BOOL, REAL, STRING, Sort, TypedSort, Value
from logic_actors.solver.results import Status
from logic_actors.solver.worker.backend.connectives import names_in, python_sources
from logic_actors.solver.worker.backend.decode import Opaque
from logic_actors.solver.worker.backend.engine import Engine, SatResult
from logic_actors.solver.worker.search.local_search import MOST_GUESSES, value_for

MOST_SAMPLES = 2000
SURELY_SMALL = 1000
MOST_FORMULAS = 200
MOST_CONSTANTS = 60
BEFORE_Z3 = 0.15, 0.75
LAST_RESORT = 0.6, 0.5
"""The share of the time left, and the most seconds of CPU, that sampling takes when Z3 has more to try and when not."""


def find_sample(
    engine: Engine, formulas: Collection[Formula], sort_of: Callable[[str], Sort], undecided: SatResult, until: float
) -> SatResult | None:
    """Returns `sat` with a value for each of the formulas' names, or None. Its `model` serves only other names."""
    if len(formulas) > MOST_FORMULAS or not python_sources(formulas) or not all(f.evaluate for f in formulas):
        return None
    share, seconds = LAST_RESORT if undecided.past_limit else BEFORE_Z3
    until = engine.watchdog.part_of(until, share)
    plain = engine.quickly([formula for formula in formulas if not _runs_code(formula)], until)
    if plain.model is None:
        return None
    model, sorts = plain.model(), {name: sort_of(name) for name in names_in(formulas)}
    found = {name: model.value(name, sort) for name, sort in sorts.items()}
    start = {name: value for name, value in found.items() if not isinstance(value, Opaque)}
    values = Sampler(formulas, sorts).search(start, until, seconds) if len(start) == len(found) else None
    return None if values is None else SatResult(Status.SAT, model=plain.model, values=dict(values))


class Sampler:
    def __init__(self, formulas: Collection[Formula], sorts: Mapping[str, Sort]) -> None:
        # A formula that needs bounds has no meaning outside them, and one that runs code costs the most.
        self._formulas = sorted(formulas, key=lambda formula: (_runs_code(formula), bool(formula.needs)))
        self._sorts = sorts
        self._random = random.Random(0)
        self._largest = 2**128
        constants = [
            value for source in python_sources(formulas) for value in islice(source.constants(), MOST_CONSTANTS)
        ]
        for term in filter(None, [formula.term for formula in formulas if not _runs_code(formula)]):
            constants += [part.args[0] for part in subterms(term)[:MOST_CONSTANTS] if part.op == "lit"]
        self._strings = ["", "a", *(value for value in constants if isinstance(value, str))]
        self._numbers = [0, 1, *(value for value in constants if not isinstance(value, str))]

    def search(self, start: Mapping[str, Value], until: float, cpu_seconds: float) -> dict[str, Value] | None:
        """Changes a few names at a time, from values that satisfy the formulas that run no code."""
        names = sorted({name for formula in self._formulas if _runs_code(formula) for name in formula.names})
        tried: set[tuple[Value, ...]] = set()
        # Counting CPU, a busy host tries as many inputs as an idle one.
        cpu_end = time.thread_time() + cpu_seconds
        for count in range(MOST_SAMPLES if names else 1):
            if time.monotonic() >= until or time.thread_time() >= cpu_end:
                break
            changed = self._random.sample(names, self._random.randint(1, len(names))) if count else []
            values = {**start, **{name: self._guess(self._sorts[name], start[name]) for name in changed}}
            if (sample := tuple(values[name] for name in names)) in tried:
                continue
            tried.add(sample)
            try:
                broken = self._repair(values, set(changed), until)
            except CannotTell:
                # Most often the run was too long, and each larger input would use up the budget again.
                sizes = [abs(int(value)) for name in changed if isinstance(value := values[name], int | Fraction)]
                self._largest = max(SURELY_SMALL, min(self._largest, max(sizes, default=self._largest)) // 2)
                continue
            if broken is None:
                return values
            if _runs_code(broken):
                start = values
        return None

    def _repair(self, values: dict[str, Value], changed: set[str], until: float) -> Formula | None:
        """Mends broken formulas by moving a name each, as a definition's needs. Returns one that stays broken."""
        # A name may move twice, since what it is computed from may be mended after it.
        moved: Counter[str] = Counter()
        while broken := next((f for f in self._formulas if f.evaluate and not f.evaluate(values)), None):
            moves = list(islice((broken.moves(values, True) if broken.moves else ()), 4 * MOST_GUESSES))
            moves += broken.computed_moves(values) if broken.computed_moves else ()
            options = [(move.name, value_for(move, self._sorts.get(move.name))) for move in moves]
            usable = [(name, value) for name, value in options if value is not None and moved[name] < 2]
            if not usable or time.monotonic() >= until:
                break
            name, value = self._random.choice([each for each in usable if each[0] not in changed] or usable)
            values[name] = value
            moved[name] += 1
        return broken

    def _guess(self, sort: Sort, former: Value | None = None) -> Value:
        choose = self._random.choice
        if isinstance(sort, TypedSort):
            return sort.decode("", lambda variable: self._guess(variable.sort))
        if sort is BOOL:
            return choose((False, True))
        if sort is STRING:
            return choose(self._strings) + choose(("", "", "", *self._strings))
        near = self._near(former if isinstance(former, int | Fraction) else 0)
        number = choose([each for each in near if abs(int(each)) <= self._largest])
        if sort is REAL:
            return number + choose((0, 0, Fraction(1, 2), Fraction(1, 1000), Fraction(-1, 1000)))
        return round(number)

    def _near(self, former: int | Fraction) -> Iterable[int | Fraction]:
        rng = self._random
        constant, step = rng.choice(self._numbers), rng.choice((-1, 0, 0, 1, 2))
        yield from (constant + step, constant + step, step - constant, constant * rng.choice(self._numbers) + step)
        yield from (former + step, rng.randint(-3, 12), rng.randint(0, 2 ** rng.randint(1, 12)))
        yield from (rng.randint(*sorted((0, round(end)))) for end in (constant, max(self._numbers)))
        yield rng.randint(-1, 1) * 2 ** rng.randint(1, 64) + step


def _runs_code(formula: Formula) -> bool:
    return bool(formula.explain or formula.sources)
