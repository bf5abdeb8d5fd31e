"""Proves many expectations on a patch at once, where one query each would cost too much.

Invariant: a verdict from here has a true unsat core, and a proof that has no caveat. In any doubt there is no verdict,
and the expectation is decided alone. The verdicts have no footprint, so they must not be cached.
"""

from collections.abc import Sequence

from logic_actors.language.formulas import Formula
from logic_actors.language.units.invariant import InvariantFormula
from logic_actors.solver.results import ExpectationStatus
from logic_actors.solver.worker.analysis.caveats import Inquiry
from logic_actors.solver.worker.analysis.definitions import Definitions
from logic_actors.solver.worker.analysis.lost.stored import is_lossless
from logic_actors.solver.worker.analysis.sides import Patch
from logic_actors.solver.worker.backend.connectives import OURS
from logic_actors.solver.worker.search.query import STORED
from logic_actors.solver.worker.state import SolverState
from logic_actors.solver.worker.verdict_cache import CachedVerdict, Proof

FEWEST = 3
"""Fewer expectations than this are as quick to decide one by one."""


def prove_jointly(state: SolverState, ids: Sequence[str], patch: Patch, until: float) -> dict[str, CachedVerdict]:
    """Returns passing verdicts for some of the ids. The rules, with the patch, must be known to be consistent."""
    if len(ids) < FEWEST:
        return {}
    former = {id: verdict for id in ids if (verdict := _plain_verdict(state, id))}
    prover, proved = JointProver(state, patch, until), dict[str, CachedVerdict]()
    for id, verdict in former.items() if len(former) >= FEWEST else ():
        if carried := prover.carried_over(verdict):
            proved[id] = carried
    for denied in (True, False):
        left = {id: each.proofs[0].claim[0] for id, each in former.items() if each.proofs[0].denied is denied}
        left = {id: claim for id, claim in left.items() if id not in proved}
        if len(left) >= FEWEST and (joint := prover.together(tuple(left.values()), denied)):
            proved |= dict.fromkeys(left, joint)
    return proved


def _plain_verdict(state: SolverState, id: str) -> CachedVerdict | None:
    """Returns the stored verdict if it proves one plain claim, with no facts and no known caveat."""
    cache = state.expectations
    # The rules that a waived claim uses would be in the others' core, and so seem guarded.
    verdict = None if id in cache.stale or id in state.waived else cache.verdicts.get(id)
    if verdict is None or verdict.caveats or len(verdict.proofs) != 1 or id in state.relations:
        return None
    proof = verdict.proofs[0]
    return verdict if not proof.premises.added and len(proof.claim) == 1 and _is_plain(proof.claim[0]) else None


def _is_plain(formula: Formula) -> bool:
    return not (formula.shared or formula.cuts or formula.draws or isinstance(formula, InvariantFormula))


class JointProver:
    def __init__(self, state: SolverState, patch: Patch, until: float) -> None:
        self._state, self._patch, self._until = state, patch, until
        self._premises = patch.applied_to(STORED)
        self._lemmas: dict[Formula, tuple[Formula, ...] | None] = {}

    def carried_over(self, verdict: CachedVerdict) -> CachedVerdict | None:
        """Keeps a stored proof if the candidate implies each formula of its core that the patch takes out."""
        if verdict.caveats is None:
            return None
        proof, core = verdict.proofs[0], list[Formula]()
        # Whether a formula can raise depends on rules outside the core.
        if any(formula.defined is not None for formula in (*proof.core, *proof.claim)):
            return None
        for formula in proof.core:
            if formula not in self._premises.removed:
                core.append(formula)
            elif (lemma := self._lemma(formula)) is not None:
                core += lemma
            else:
                return None
        return _passing(tuple(dict.fromkeys(core)))

    def together(self, claims: tuple[Formula, ...], denied: bool) -> CachedVerdict | None:
        """Proves in one query that the claims all hold always or, unless `denied`, that none ever does."""
        core = self._core(claims, denied)
        if core is None:
            return None
        # A rule that may hide cases is judged for each claim whose own proof uses it.
        definitions = Definitions(self._state, self._patch)
        return None if any(map(definitions.ties, core)) else _passing(core)

    def _lemma(self, removed: Formula) -> tuple[Formula, ...] | None:
        if removed not in self._lemmas:
            self._lemmas[removed] = self._core((removed,), True) if _is_plain(removed) else None
        return self._lemmas[removed]

    def _core(self, claims: tuple[Formula, ...], denied: bool) -> tuple[Formula, ...] | None:
        state, proof = self._state, Proof((), claims, denied, self._premises, is_joint=True)
        result = state.prover.solve(self._premises.plus(*proof.goals(claims)), self._until)
        if not result.unsat:
            return None
        core = tuple(formula for formula in result.core if formula.key != OURS)
        inquiry = Inquiry(state, proof._replace(core=core), self._patch, self._until, wants_examples=False)
        # A case that the patch newly loses is sought by the check itself.
        inquiry.is_lossless = bool(self._patch) and is_lossless(state)
        return core if next(inquiry.caveats(), None) is None and not inquiry.is_undecided else None


def _passing(core: tuple[Formula, ...]) -> CachedVerdict:
    return CachedVerdict(ExpectationStatus.PASS, core=core, caveats=())
