"""Finds what a conflict or a proof leans on that the user may not have meant. To add a kind, add it to `CAVEATS`."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from logic_actors.errors import Notice, WarningCode
from logic_actors.language import parts
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Role
from logic_actors.language.terms import REAL, Term
from logic_actors.language.units.invariant import InvariantFormula
from logic_actors.solver import phrases
from logic_actors.solver.results import ExpectationStatus, LossReason
from logic_actors.solver.worker.analysis.cores import UnsatCore, minimal_core
from logic_actors.solver.worker.analysis.definitions import Definitions
from logic_actors.solver.worker.analysis.doubles import fails_in_doubles
from logic_actors.solver.worker.analysis.expectations import decide_raising
from logic_actors.solver.worker.analysis.lost.stored import decide_losing, stored_case
from logic_actors.solver.worker.analysis.sides import Patch
from logic_actors.solver.worker.backend.connectives import names_in, raises
from logic_actors.solver.worker.backend.decode import on_wire
from logic_actors.solver.worker.state import SolverState
from logic_actors.solver.worker.verdict_cache import Proof

MOST_OF_A_KIND = 3
_SMT_ARITHMETIC = re.compile(r"\(\s*[-+*/^][\s(]")


@dataclass
class Inquiry:
    """One proof under examination."""

    state: SolverState
    proof: Proof
    patch: Patch
    until: float
    wants_examples: bool = True
    """False while the question is only whether there is any caveat."""
    is_lossless: bool = False
    """True if the rules, with the patch, are already known to lose no case."""
    footprint: set[Hashable] = field(default_factory=set)
    """The names, besides the proof's own, that the answer depends on."""
    is_undecided: bool = False
    """Whether a caveat may have been missed, because a query was not decided."""

    @property
    def formulas(self) -> list[Formula]:
        return [*self.proof.core, *self.proof.claim]

    def caveats(self) -> Iterator[Notice]:
        return (notice for find in CAVEATS for notice in find(self))


def caveats(state: SolverState, proof: Proof, patch: Patch, until: float) -> list[Notice]:
    """Returns the caveats of a proof whose core is minimal."""
    return list(Inquiry(state, proof, patch, until).caveats())


def examine(
    state: SolverState, proof: Proof, patch: Patch, until: float, *, is_lossless: bool = False
) -> tuple[list[Notice], set[Hashable]]:
    """Returns the caveats of a proof with any core, and their footprint. Only one that seems to have any is shrunk."""
    inquiry = Inquiry(state, proof, patch, until, wants_examples=False, is_lossless=is_lossless)
    if any(isinstance(claim, InvariantFormula) for claim in proof.claim):
        return list(inquiry.caveats()), inquiry.footprint
    if next(inquiry.caveats(), None) is None:
        return [], inquiry.footprint
    goals = proof.goals(proof.claim)
    inquiry.proof = proof._replace(core=minimal_core(state.prover, proof.core, until, goals).formulas)
    inquiry.wants_examples = True
    return list(inquiry.caveats()), inquiry.footprint


def merged(notices: Iterable[Notice]) -> list[Notice]:
    """Returns the caveats of several proofs without repeats, and only a few of each kind."""
    kinds: dict[WarningCode, dict[str, Notice]] = {}
    for notice in notices:
        kinds.setdefault(notice.code, {}).setdefault(notice.message, notice)
    found: list[Notice] = []
    for code, by_message in kinds.items():
        same = list(by_message.values())
        if code is WarningCode.ASSUMED_SORT:
            same = [phrases.taken_as_whole({name for each in same for name in each.details["sorts"]})]
        elif code is WarningCode.ASSUMED_CALL:
            same = [phrases.assumed_calls({name for each in same for name in each.details["names"]})]
        elif code is WarningCode.EXACT_ARITHMETIC:
            same = [each for each in same if each.details] or same
        found += same[:MOST_OF_A_KIND]
    return found


def blamed_settings(state: SolverState, core: UnsatCore) -> tuple[str, ...]:
    """Returns the core's rules that set a value, if it has facts too. It prefers those that set a fact's name."""
    if not (facts := core.blame.facts):
        return ()
    settings = {f.key.id: state.program.settings(f.key) for f in core.formulas if f.key.role is Role.RULE}
    direct = [id for id, names in settings.items() if not names.isdisjoint(facts)]
    return tuple(sorted(direct or [id for id, names in settings.items() if names]))


def raising_rules(inquiry: Inquiry) -> Iterator[Notice]:
    found = 0
    for formula in inquiry.proof.core:
        if formula.defined is not None and formula.key.role in (Role.RULE, Role.PATCH) and found < MOST_OF_A_KIND:
            verdict = decide_raising(inquiry.state, formula, inquiry.until, inquiry.patch)
            inquiry.footprint |= verdict.footprint
            inquiry.is_undecided |= verdict.status is ExpectationStatus.UNKNOWN
            if verdict.status is ExpectationStatus.FAIL:
                found += 1
                yield phrases.may_raise(formula.key.id, verdict.result.counterexample)


def raising_claim(inquiry: Inquiry) -> Iterator[Notice]:
    """A claim that raises does not hold, so one that is proved never to hold may be hiding a crash."""
    prover, proof = inquiry.state.prover, inquiry.proof
    for claim in () if proof.denied else proof.claim:
        if claim.defined is not None:
            premises = proof.premises.plus(raises(claim))
            found = prover.solve(premises, inquiry.until, prover.neighbours([claim], premises))
            inquiry.footprint.update(found.footprint)
            inquiry.is_undecided |= found.unknown
            if found.sat:
                yield phrases.claim_may_raise(claim.key.id, on_wire(found.values))


def _lost_cases(inquiry: Inquiry) -> Iterator[Notice]:
    """A proof about a computed name says nothing of the inputs on which that name has no value."""
    state, patch, proof = inquiry.state, inquiry.patch, inquiry.proof
    if inquiry.is_lossless or not proof.claim or not (state.definers or state.branching or patch):
        return
    definitions, names = Definitions(state, patch), names_in(inquiry.formulas)
    inquiry.footprint.update(names)
    ids = {part.formula.key.id for name in names for part in definitions.equations(name) if definitions.can_fail(part)}
    used = [formula for formula in proof.core if formula.key.id in state.branching or formula.key.id in patch.new]
    ids.update(formula.key.id for formula in used if parts.has_branches(state.program, formula))
    for id in sorted(ids):
        verdict = decide_losing(definitions, id, inquiry.until)
        inquiry.footprint |= verdict.footprint
        inquiry.is_undecided |= verdict.status is ExpectationStatus.UNKNOWN
        if verdict.status is ExpectationStatus.FAIL and (case := stored_case(state, id, inquiry.until, patch)):
            if case.reason is not LossReason.RAISES:
                yield phrases.cases_lost(case)
            elif all(formula.key.id != id for formula in proof.core):
                yield phrases.may_raise(id, case.example)


def _whole_numbers(inquiry: Inquiry) -> Iterator[Notice]:
    program, proof, formulas = inquiry.state.program, inquiry.proof, inquiry.formulas
    # A fact's name has its value whatever its sort, and SMT-LIB text cannot be read with other sorts.
    fixed = names_in(formula for formula in formulas if formula.script is not None or formula.value is not None)
    names = (
        frozenset(filter(program.int_by_default, names_in(formulas))).intersection(program.names()).difference(fixed)
    )
    if not names:
        return
    rules, goals = ([program.relaxed(formula, names) for formula in part] for part in (proof.core, proof.claim))
    result = inquiry.state.engine.quickly([*rules, *proof.goals(goals)], inquiry.until)
    inquiry.is_undecided |= result.unknown
    if result.sat:
        yield phrases.taken_as_whole(names)


def _assumed_calls(inquiry: Inquiry) -> Iterator[Notice]:
    if names := set().union(*[formula.assumed for formula in inquiry.formulas]):
        yield phrases.assumed_calls(names)


def _exact_arithmetic(inquiry: Inquiry) -> Iterator[Notice]:
    state, proof = inquiry.state, inquiry.proof
    if not proof.claim or not any(_computes_with_reals(state, formula) for formula in inquiry.formulas):
        return
    example = None
    if inquiry.wants_examples:
        example = fails_in_doubles(Definitions(state, inquiry.patch), proof, inquiry.until, inquiry.footprint)
    yield phrases.exact_arithmetic(proof.claim[0].key.id, example)


def _computes_with_reals(state: SolverState, formula: Formula) -> bool:
    if formula.is_inexact is None:
        has_reals = any(state.program.sort_of(name) is REAL for name in formula.names)
        formula.is_inexact = (
            (has_reals and _SMT_ARITHMETIC.search(formula.script) is not None)
            if formula.script is not None
            else parts.has_folded_fractions(state.program, formula) or _has_real_operation(formula.term)
        )
    return formula.is_inexact


def _has_real_operation(root: Term | None) -> bool:
    seen, waiting = {root}, [root] if root else []
    while waiting:
        term = waiting.pop()
        if term.sort is REAL and term.op in ("+", "-", "*", "/", "apply"):
            return True
        new = [part for part in term.args if isinstance(part, Term) and part not in seen]
        seen.update(new)
        waiting += new
    return False


CAVEATS: tuple[Callable[[Inquiry], Iterable[Notice]], ...] = (
    raising_rules,
    raising_claim,
    _lost_cases,
    _exact_arithmetic,
    _assumed_calls,
    _whole_numbers,
)
