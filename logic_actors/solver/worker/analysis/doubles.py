"""Runs a proved claim in floats, through its definitions, to find an input on which rounding breaks it."""

import graphlib
import itertools
import math
import random
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from logic_actors.language import parts
from logic_actors.language.formulas import CannotTell, Formula
from logic_actors.language.parts import Part
from logic_actors.language.pyexpr.evaluator import RAISES
from logic_actors.language.terms import BOOL, INT, REAL, STRING, TypedSort, Value
from logic_actors.solver.results import Values
from logic_actors.solver.worker.analysis.definitions import Definitions
from logic_actors.solver.worker.backend.connectives import names_in, pin
from logic_actors.solver.worker.backend.decode import on_wire
from logic_actors.solver.worker.verdict_cache import Proof

Runner: TypeAlias = Callable[[Mapping[str, Any]], Any]

SAMPLES = 400
MOST_NAMES = 200
MOST_CONFIRMATIONS = 10
MOST_CONSTANTS = 30
ERRORS = (*RAISES, OverflowError)


def fails_in_doubles(definitions: Definitions, proof: Proof, until: float, footprint: set[Hashable]) -> Values | None:
    """Returns allowed inputs on which the claim comes out the other way, or None. It adds to the footprint."""
    state, prover = definitions.state, definitions.state.prover
    names = definitions.upstream(names_in(proof.claim))
    footprint.update(names)
    try:
        run = DoubleRun(definitions, proof, names) if len(names) <= MOST_NAMES else None
    except (CannotTell, OverflowError):
        return None
    confirmations = 0
    for sample in run.samples() if run else ():
        if confirmations == MOST_CONFIRMATIONS or state.engine.watchdog.is_past(until):
            break
        if run and run.fails(sample):
            confirmations += 1
            pins = [pin(name, prover.sort_of(name), value) for name, value in sample.items()]
            if (allowed := prover.solve(proof.premises.plus(*pins), until)).sat:
                footprint.update(allowed.footprint)
                return on_wire({name: value for name, value in sample.items() if name in state.program.names()})
    return None


class DoubleRun:
    """The claim, the definitions that it reads and the rules on their names, as functions of floats."""

    def __init__(self, definitions: Definitions, proof: Proof, names: Sequence[str]) -> None:
        """Raises CannotTell if the claim or a definition cannot be run."""
        self._definitions, self._program, self._proof = definitions, definitions.state.program, proof
        self._inputs = [name for name in names if definitions.of(name) is None]
        self._random = random.Random(0)
        computed = _in_order(definitions, names)
        claim = [part for formula in proof.claim for part in definitions.parts_of(formula)]
        self._steps = [(min(part.targets), self._runner(part, value_only=True)) for part in computed]
        self._claim = [self._runner(part, value_only=False) for part in claim]
        near = [formula for name in names for formula in itertools.islice(definitions.in_force(name), MOST_NAMES)]
        formulas = dict.fromkeys([*near, *proof.premises.added])
        rules = [part for f in formulas if f not in proof.premises.removed for part in definitions.parts_of(f)]
        guards = [part for part in rules if part.formula.names and not definitions.defines(part)]
        inputs = set(self._inputs)
        self._limits = [part.formula for part in guards if part.formula.evaluate and inputs >= part.formula.names]
        settings = [definitions.of(name) for name in definitions.upstream(names_in(part.formula for part in guards))]
        numbers = (
            number
            for part in (*guards, *claim, *computed, *filter(None, settings))
            for number in parts.numbers_in(part)
        )
        self._constants = sorted(list(dict.fromkeys([0, 1, *numbers]))[:MOST_CONSTANTS])

    def samples(self) -> Iterator[dict[str, Value]]:
        """Yields all combinations of the inputs' values if they are few, and else seeded ones."""
        domains = [self._domain(name) for name in self._inputs]
        combinations: Iterable[Sequence[Value]] = itertools.product(*domains)
        if math.prod(map(len, domains)) > SAMPLES:
            combinations = ([self._random.choice(domain) for domain in domains] for _ in range(SAMPLES))
        for values in combinations:
            sample = dict(zip(self._inputs, values, strict=True))
            if _all_hold(self._limits, sample):
                yield sample

    def fails(self, sample: Mapping[str, Value]) -> bool:
        sort_of = self._program.sort_of
        try:
            values = {name: float(value) if sort_of(name) is REAL else value for name, value in sample.items()}
            for name, compute in self._steps:
                value = compute(values)
                # The model says that it is an int, so the code converts it somewhere.
                values[name] = int(value) if sort_of(name) is INT and value == int(value) else value
        except (*ERRORS, TypeError, CannotTell):
            return False
        try:
            return all(holds(values) for holds in self._claim) != self._proof.denied
        except ERRORS:
            return self._proof.denied
        except (TypeError, CannotTell):
            return False

    def _runner(self, part: Part, *, value_only: bool) -> Runner:
        runner = parts.in_doubles(self._program, part, value_only=value_only)
        if runner is None or part.formula.draws or (value_only and len(part.targets) > 1):
            raise CannotTell
        return runner

    def _domain(self, name: str) -> list[Value]:
        """Returns values that the rules on this name alone allow: all of them, if they are few."""
        own = [formula for formula in self._limits if formula.names == {name}]
        facts = [formula.value for formula in own if formula.value is not None]
        allowed = [value for value in dict.fromkeys(facts or self._candidates(name)) if _all_hold(own, {name: value})]
        witness = self._definitions.state.witness.values
        return allowed or ([witness[name]] if name in witness else [])

    def _candidates(self, name: str) -> Iterable[Value]:
        sort, info = self._program.sort_of(name), self._program.linker.namespace.declared.get(name)
        if isinstance(sort, TypedSort):
            return [sort.decode("", lambda each: self._random.choice(self._of_sort(each.sort))) for _ in range(50)]
        if info is None or info.bound is None:
            return self._of_sort(sort)
        declared = info.bound.values
        if not declared[SAMPLES:]:
            return declared
        return [*self._of_sort(sort, [declared[0], declared[-1]])]

    def _of_sort(self, sort: object, ends: Sequence[Any] = ()) -> list[Value]:
        if sort is BOOL:
            return [False, True]
        if sort is STRING:
            strings = (value for values in self._program.linker.typo_index.strings.values() for value in values)
            return ["", *itertools.islice(strings, MOST_CONSTANTS)]
        if sort not in (INT, REAL):
            return []
        marks, rng = sorted([*self._constants, *ends, *(-each for each in self._constants)]), self._random
        gaps = [(math.ceil(low), math.floor(high)) for low, high in itertools.pairwise(marks) if high - low >= 1]
        whole = [math.floor(mark) + step for mark in marks for step in (0, 1, -1)] + list(range(20))
        for low, high in gaps:
            whole += range(low, high + 1) if high - low <= SAMPLES else [rng.randint(low, high) for _ in range(40)]
        whole += [rng.randint(0, 10 ** rng.randint(2, 6)) for _ in range(20)]
        if sort is INT:
            return [*sorted(whole, key=abs)]
        between = [
            low + (high - low) * Fraction(step, 10) for low, high in itertools.pairwise(marks) for step in range(10)
        ]
        cents = [rng.choice(whole) + Fraction(rng.randrange(100), 100) for _ in range(100)]
        return [*marks, *between, *(Fraction(step, 10) for step in range(20)), *cents, *rng.sample(whole, 30)]


def _in_order(definitions: Definitions, names: Sequence[str]) -> list[Part]:
    """Returns the definitions of these names, each after those that it reads."""
    found = {
        part: [*filter(None, map(definitions.of, part.reads))] for part in filter(None, map(definitions.of, names))
    }
    return list(graphlib.TopologicalSorter(found).static_order())


def _all_hold(formulas: Iterable[Formula], values: Mapping[str, Value]) -> bool:
    try:
        return all(
            formula.evaluate is None or formula.evaluate(values) for formula in sorted(formulas, key=_needs_bounds)
        )
    except CannotTell:
        return False


def _needs_bounds(formula: Formula) -> bool:
    """Such a formula may take very long outside its bounds, so the declarations are evaluated first."""
    return bool(formula.needs)
