"""Warns when a patch that passes may not be the one that was meant."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from logic_actors.errors import Notice
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Lang, Role
from logic_actors.language.typo_index import is_typo
from logic_actors.solver import phrases
from logic_actors.solver.requests import Hypothesis
from logic_actors.solver.worker.analysis.cores import minimal_core
from logic_actors.solver.worker.analysis.sides import Side, Sides
from logic_actors.solver.worker.backend.connectives import names_in, not_all
from logic_actors.solver.worker.search.query import STORED
from logic_actors.solver.worker.state import SolverState
from logic_actors.text import nearest

MOST_NEW_RULES = 5
MOST_NEIGHBOURS = 200
_SEPARATORS = re.compile(r"[-_. ]")
_DIGITS = re.compile(r"\d+")


def new_rules(sides: Sides, hypothesis: Hypothesis, until: float) -> Iterator[Notice]:
    """Warns of each added rule whose id looks like a slip for a stored one, or that the other rules imply."""
    state, before, after = sides.state, sides.changed(Side.BASELINE), sides.changed(Side.CANDIDATE)
    added = [id for id in hypothesis.set_rules if sides.is_added(id)]
    for id in added[:MOST_NEW_RULES] if added else ():
        rules = sides.enter(Side.CANDIDATE).applied_to(STORED)
        similar = _similar_id(state, id, after[id], {*hypothesis.patched})
        denial, implied_by = not_all(after[id]), None
        if after[id] and (implied := state.prover.solve(rules.without(after[id]).plus(denial), until)).unsat:
            core = minimal_core(state.prover, implied.core, until, [denial]).formulas
            if not any(f.key.id in hypothesis.set_rules and f.key.id not in before for f in core):
                implied_by = sorted({formula.key.id for formula in core if state.is_rule(formula.key.id)})
        if similar is None and implied_by:
            similar = implied_by[0] if len(implied_by) == 1 else next(iter(nearest(id, implied_by)), None)
        if similar is not None or implied_by is not None:
            yield phrases.new_rule(id, similar, is_implied=implied_by is not None)


def unguarded(sides: Sides, hypothesis: Hypothesis, in_proofs: Collection[str]) -> list[str]:
    """Returns the patched ids that no chain of rules joins to an expectation, on either side."""
    state = sides.state
    # Of a tracked item's values, only those that the patch changes count.
    tracked = {id for id, rule in hypothesis.set_rules.items() if rule.lang is Lang.SETTINGS}
    tracked -= hypothesis.set_bundles.keys()
    if not (ids := [id for id in dict.fromkeys(hypothesis.patched) if id in tracked or id not in in_proofs]):
        return []
    if state.counts[Role.EXPECTATION] == len(state.waived):
        return ids
    recompiled = sides.write.edit.recompiled if sides.write else {}
    changed = [*sides.formulas(Side.BASELINE), *sides.formulas(Side.CANDIDATE)]
    claims = [key.id for key in recompiled if key.role is Role.EXPECTATION and key.id not in state.waived]
    related = state.related_rules(state.waived)
    names = set(names_in([*state.formulas(Role.RULE, related), *(f for f in changed if f.key.id in related)]))

    def is_guarded(id: str) -> bool:
        # A bundle acts through the formulas that were compiled from it.
        is_bundle = id in hypothesis.set_bundles
        own = [f for f in changed if f.key.id == id or (is_bundle and f.key.id not in hypothesis.set_rules)]
        if id in tracked:
            own = [formula for formula in own if not formula.names <= hypothesis.kept_values]
        elif id in related or (is_bundle and claims) or any(formula.key.id in in_proofs for formula in own):
            return True
        reached = (name for formula in (own, state.graph.around(names_in(own), changed)) for name in _names(formula))
        return any(name in names or _is_claimed(state, name) for name in reached)

    return [id for id in ids if not is_guarded(id)]


def _names(formulas: Iterable[Formula]) -> Iterator[str]:
    return (name for formula in formulas for name in formula.names)


def _is_claimed(state: SolverState, name: str) -> bool:
    return any(formula.key.id not in state.waived for formula in state.claims.mentions.get(name, ()))


def _similar_id(state: SolverState, id: str, formulas: Collection[Formula], patched: Collection[str]) -> str | None:
    """Looks only among the id's other spellings and the rules on the same names, however large the model."""
    spellings = [_SEPARATORS.sub(mark, each) for each in (id, id.lower()) for mark in ("_", "-", ".", " ", "")]
    users = (formula.key.id for name in names_in(formulas) for formula in state.graph.mentions.get(name, ()))
    for other in (*spellings, *islice(users, MOST_NEIGHBOURS)):
        if other in patched or not state.is_rule(other):
            continue
        one, two = (_SEPARATORS.sub("", each).casefold() for each in (id, other))
        if one == two or (_DIGITS.findall(one) == _DIGITS.findall(two) and is_typo(one, two)):
            return other
    return None
