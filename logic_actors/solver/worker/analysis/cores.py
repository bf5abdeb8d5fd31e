"""Minimal unsat cores (MUS), which say why formulas conflict, and minimal correction sets, which say what to drop."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Key, Role
from logic_actors.solver.results import Blame, Reason
from logic_actors.solver.worker.backend.connectives import OURS, names_in
from logic_actors.solver.worker.search.prover import Prover
from logic_actors.solver.worker.search.query import Premises

FACT_ROLES = (Role.FACTS, Role.EXPECTATION_FACTS)

Owner: TypeAlias = tuple[Key, str]
"""What a user can drop: an item, or one fact by name."""


def owner(formula: Formula) -> Owner:
    return formula.key, formula.label if formula.key.role in FACT_ROLES else ""


@dataclass(frozen=True)
class UnsatCore:
    formulas: tuple[Formula, ...]
    minimal: bool

    @property
    def blame(self) -> Blame:
        ids = {formula.key.id for formula in self.formulas if formula.key.role not in FACT_ROLES}
        facts = {formula.label for formula in self.formulas if formula.key.role in FACT_ROLES}
        return Blame(sorted(ids.union(*[formula.needs for formula in self.formulas])), sorted(facts), self.minimal)


def bounds(prover: Prover, formulas: Collection[Formula], bundles: Iterable[str] = ()) -> list[Formula]:
    """Returns the constraints on the formulas' names from these bundles and from those that the formulas need."""
    ids = set(bundles).union(*[formula.needs for formula in formulas])
    if not ids:
        return []
    names = set(names_in(formulas))
    return [
        part
        for id in sorted(ids)
        for part in prover.program.formulas(Key(Role.BUNDLE, id))
        if not part.label or part.label in names
    ]


def minimal_core(prover: Prover, core: Collection[Formula], until: float, goals: Sequence[Formula] = ()) -> UnsatCore:
    """Shrinks an unsat core by deletion: an owner stays only if the rest can hold without it.

    The `goals` are the query's own formulas, which are always assumed and never reported. If a check is undecided, the
    result is still a core but is not marked minimal.
    """
    blamed = [formula for formula in core if formula not in goals and formula.key != OURS]
    # A bundle is blamed whole, so its other lines must be there when the others are dropped.
    bundles = [formula.key.id for formula in blamed if formula.key.role is Role.BUNDLE]
    parts: dict[Owner, dict[Formula, None]] = {}
    for formula in (*blamed, *bounds(prover, [*blamed, *goals], bundles)):
        parts.setdefault(owner(formula), {})[formula] = None

    def needed(owners: Iterable[Owner]) -> set[Owner]:
        users = [*goals, *(formula for each in owners for formula in parts[each])]
        return {(Key(Role.BUNDLE, id), "") for formula in users for id in formula.needs}

    minimal, kept = True, list(parts)
    # Bundles go last: one can be dropped only when no rule that is left needs its bounds.
    for candidate in sorted(parts, key=lambda each: each[0].role is Role.BUNDLE):
        rest = [each for each in kept if each != candidate]
        if len(rest) == len(kept) or not (rest or goals):
            continue
        if candidate[0].role is Role.BUNDLE and candidate in needed(rest):
            continue
        formulas = [*goals, *(formula for each in rest for formula in parts[each])]
        result = prover.decide(formulas, until)
        if result.unsat:
            used = {owner(formula) for formula in result.core}.intersection(rest)
            used |= needed(used)
            kept = [each for each in rest if each in used]
        elif result.unknown:
            minimal = False
            if prover.engine.watchdog.is_past(until):
                break
    conflict = UnsatCore(tuple(formula for each in kept for formula in parts[each]), minimal)
    if not goals:
        prover.witness.shrink_conflict(core, conflict.formulas)
    return conflict


class Undecided(Exception):
    """A check that the analysis depends on came back `unknown`."""

    def __init__(self, reason: str = "") -> None:
        super().__init__(reason)
        self.reason = reason or Reason.TIMEOUT


def correction_set(
    prover: Prover, premises: Premises, droppable: Callable[[Formula], bool], until: float
) -> list[Formula] | None:
    """Returns a minimal set of droppable formulas without which the premises hold, or None. Raises Undecided."""

    def core_without(formulas: list[Formula]) -> Collection[Formula] | None:
        result = prover.solve(premises.without(formulas), until)
        if result.unknown:
            raise Undecided
        return result.core if result.unsat else None

    dropped: list[Formula] = []
    while (core := core_without(dropped)) is not None:
        options = [formula for formula in minimal_core(prover, core, until).formulas if droppable(formula)]
        if not options:
            return None
        # Stored rules are dropped first, since the user already knows that undoing the patch would do.
        dropped.append(min(options, key=lambda formula: (formula.key.role is Role.PATCH, owner(formula))))
    for formula in dropped[:-1]:
        if core_without(rest := [other for other in dropped if other is not formula]) is None:
            dropped = rest
    return dropped
