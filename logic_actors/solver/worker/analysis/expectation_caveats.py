"""Collects what the proofs of all passing expectations lean on. A cached verdict is examined only once."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice

from logic_actors.errors import Notice
from logic_actors.language.terms import INT
from logic_actors.solver import phrases
from logic_actors.solver.worker.analysis.caveats import MOST_OF_A_KIND, Inquiry, examine, merged, raising_rules
from logic_actors.solver.worker.analysis.cores import Undecided
from logic_actors.solver.worker.analysis.joint_proofs import FEWEST
from logic_actors.solver.worker.analysis.lost.excluded import stored_exclusions
from logic_actors.solver.worker.analysis.sides import NO_PATCH, Patch, Side, Sides
from logic_actors.solver.worker.backend.connectives import names_in
from logic_actors.solver.worker.state import SolverState
from logic_actors.solver.worker.verdict_cache import CachedVerdict, Proof
from logic_actors.solver.worker.watchdog import time_slices


def expectation_caveats(
    sides: Sides, touched: Mapping[str, CachedVerdict], until: float, *, was_lossless: bool, is_bare: bool
) -> list[Notice]:
    """`touched` has the candidate's own verdicts. Every other expectation stands there as it does in the baseline.

    A check with no hypothesis `is_bare`. It is about the stored rules, so it also seeks the cases that they exclude.
    """
    state, cache = sides.state, sides.state.expectations
    patch, found = sides.enter(Side.CANDIDATE), list[Notice]()
    left = {id for id, verdict in touched.items() if verdict.proofs and id not in state.waived}
    for id, share in time_slices(sorted(left), until):
        found += _examined(state, id, touched[id], patch, share, was_lossless).caveats or ()
        left.remove(id)
    if state.universal and (may_raise := [f for f in sides.formulas(Side.CANDIDATE) if f.defined is not None]):
        # A patched rule that raises drops inputs from every proof, even from those that do not use it.
        examined = {formula for id in touched.keys() - state.waived for formula in touched[id].core}
        told = {notice.details.get("id") for notice in found}
        unused = tuple(each for each in may_raise if each not in examined and each.key.id not in told)
        found += raising_rules(Inquiry(state, Proof(unused), patch, until))
    if cache.unexamined.difference(touched, state.waived):
        sides.enter(Side.BASELINE)
        left |= (older := cache.unexamined.difference(touched, state.waived, cache.stale))
        for id, share in time_slices(sorted(older), until):
            cache.record(id, _examined(state, id, cache.verdicts[id], NO_PATCH, share))
            left.remove(id)
    if len(touched) >= FEWEST and sides.write is None and not _makes_whole(state, patch):
        # The next patch can then carry these proofs over.
        for id, share in time_slices(sorted(cache.unexamined.intersection(touched).difference(cache.stale)), until):
            cache.record(id, _examined(state, id, cache.verdicts[id], NO_PATCH, share))
    for id in sorted(cache.cautioned.difference(touched, state.waived)):
        found += cache.verdicts[id].caveats or ()
    if is_bare:
        try:
            found += map(phrases.cases_lost, islice(stored_exclusions(state, until), MOST_OF_A_KIND))
        except Undecided:
            left |= state.universal
    return merged(found) + ([phrases.unexamined(sorted(left))] if left else [])


def _makes_whole(state: SolverState, patch: Patch) -> bool:
    """Returns whether the patch, which is compiled beside the stored rules, may be why a name is surely an Int."""
    program = state.program
    undeclared = [name for name in names_in(patch.added) if not program.is_declared(name)]
    return any(program.sort_of(name) is INT and not program.int_by_default(name) for name in undeclared)


def _examined(
    state: SolverState, id: str, verdict: CachedVerdict, patch: Patch, until: float, is_lossless: bool = False
) -> CachedVerdict:
    notices, footprint = list[Notice](), set(verdict.footprint)
    for proof in verdict.proofs:
        if not proof.claim:
            notices.append(phrases.asserts_nothing(id))
            continue
        found, read = examine(state, proof, patch, until, is_lossless=is_lossless)
        notices += found
        footprint |= read
    return replace(verdict, caveats=tuple(notices), footprint=frozenset(footprint))
