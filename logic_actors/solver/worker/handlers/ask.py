"""`logic_ask`: what follows from the rules."""

from collections.abc import Sequence

from logic_actors.errors import Notice
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Input, Key, Quantity, Role
from logic_actors.language.terms import SmtSort
from logic_actors.language.units.invariant import InvariantFormula
from logic_actors.solver import phrases
from logic_actors.solver.requests import Ask
from logic_actors.solver.results import AskResult, ClaimVerdict, ExpectationStatus, Range, Reason, Values
from logic_actors.solver.worker.analysis.backbone import find_backbone
from logic_actors.solver.worker.analysis.caveats import blamed_settings, caveats, examine
from logic_actors.solver.worker.analysis.cores import minimal_core
from logic_actors.solver.worker.analysis.definitions import Definitions
from logic_actors.solver.worker.analysis.examples import find_counterexample, find_example
from logic_actors.solver.worker.analysis.hypothesis import Supposed, WhatIf, selected_names
from logic_actors.solver.worker.analysis.model_checker.checker import ModelChecker
from logic_actors.solver.worker.analysis.ranges import find_range
from logic_actors.solver.worker.analysis.sides import Side
from logic_actors.solver.worker.analysis.vacuity import require_assertion
from logic_actors.solver.worker.backend.connectives import cuts_in, differs, not_all
from logic_actors.solver.worker.backend.decode import Found, on_wire
from logic_actors.solver.worker.backend.engine import SatResult
from logic_actors.solver.worker.state import SolverState
from logic_actors.solver.worker.verdict_cache import Proof
from logic_actors.solver.worker.watchdog import time_slices

CLAIM = Key(Role.CLAIM)
FEW_NAMES = 20
_VERDICTS = {
    ExpectationStatus.PASS: ClaimVerdict.ALWAYS,
    ExpectationStatus.FAIL: ClaimVerdict.SOMETIMES,
    ExpectationStatus.UNKNOWN: ClaimVerdict.UNKNOWN,
}


def answer(state: SolverState, request: Ask) -> AskResult:
    state.require_whole()
    state.prover.settle()
    question: dict[Key, Input] = {Key(Role.RANGE, text): Quantity(text) for text in request.ranges}
    if request.claim is not None:
        question[CLAIM] = request.claim
    what_if = WhatIf(state, request.hypothesis)
    state.prover.settle()
    supposed = what_if.suppose(Side.CANDIDATE, question)
    if request.claim is not None:
        require_assertion(state, CLAIM)
    return AskHandler(state, request, supposed, what_if.warnings).run()


class AskHandler:
    def __init__(self, state: SolverState, request: Ask, supposed: Supposed, warnings: list[Notice]) -> None:
        self._state, self._request, self._supposed = state, request, supposed
        self._prover, self._watchdog = state.prover, state.engine.watchdog
        self._premises = supposed.premises
        self._claim = state.program.formulas(CLAIM) if request.claim is not None else ()
        self._warnings = warnings
        self._decided = AskResult()
        """The verdict and its evidence."""
        self._ranges: dict[str, Range] = {}
        self._forced: dict[str, Found] = {}
        self._examples: list[Values] = []
        self._forced_complete = self._exhausted = False

    def run(self) -> AskResult:
        request, watchdog = self._request, self._watchdog
        watchdog.last_words = self._result
        if self._claim and isinstance(self._claim[0], InvariantFormula):
            self._decide_invariant(self._claim[0])
            return self._result()
        later = bool(request.ranges) + request.forced + bool(request.examples)
        if not self._decide(watchdog.share(0.6 if later else 1)):
            return self._result()
        if request.ranges or request.forced:
            self._warn_of_assumed_calls()
        if request.ranges:
            for text, share in time_slices(request.ranges, watchdog.share(1 / later)):
                [quantity] = self._state.program.formulas(Key(Role.RANGE, text))
                if found := find_range(self._prover, self._premises, quantity, share):
                    self._ranges[text] = found
        if request.forced:
            until = watchdog.share(0.7 if request.examples else 1)
            self._forced_complete = find_backbone(self._prover, self._premises, until, self._forced)
        if request.examples:
            self._find_examples()
        return self._result()

    def _result(self) -> AskResult:
        """Returns what is decided so far. It does not call Z3, so the watchdog can send it at any moment."""
        reason, cuts = self._decided.reason, cuts_in(self._claim)
        if cuts and reason == Reason.TIMEOUT and self._decided.verdict is ClaimVerdict.UNKNOWN:
            reason = phrases.late_in_unrolling(cuts[0])
        return self._decided._replace(
            reason=reason,
            ranges=dict(self._ranges),
            forced=on_wire({name: self._forced[name] for name in sorted(self._forced)}),
            forced_complete=self._forced_complete,
            examples=tuple(self._examples),
            exhausted=self._exhausted,
            warnings=tuple(self._warnings),
        )

    def _decide(self, until: float) -> bool:
        """Sets the verdict, and returns whether the premises are known to hold."""
        prover, premises, claim = self._prover, self._premises, self._claim
        show = selected_names(self._state, self._request.model_symbols) or prover.neighbours(
            [*claim, *self._supposed.facts], premises
        )
        has_claim = self._request.claim is not None
        given = find_example(
            prover, premises, self._watchdog.part_of(until, 0.4 if has_claim else 1), () if has_claim else show
        )
        if given.unsat:
            self._prove(ClaimVerdict.CONTRADICTORY, given, until)
            return False
        if not has_claim:
            verdict = ClaimVerdict.CONSISTENT if given.sat else ClaimVerdict.UNKNOWN
            self._decided = AskResult(verdict, given.reason, example=on_wire(given.values))
            return given.sat

        holds = find_example(prover, premises.plus(*claim), self._watchdog.part_of(until, 0.5), show)
        self._decided = AskResult(example=on_wire(holds.values))
        if holds.unsat and given.sat:
            self._prove(ClaimVerdict.NEVER, holds, until, claim)
        denial = not_all(claim)
        if self._request.model_symbols:
            fails = find_example(prover, premises.plus(denial), until, show)
        else:
            definitions, named = Definitions(self._state, self._supposed.patch), [*claim, *self._supposed.facts]
            fails = find_counterexample(definitions, premises.plus(denial), named, until)
        if holds.reason == Reason.TIMEOUT and not (fails.unsat and given.sat):
            holds = find_example(prover, premises.plus(*claim), until, show)
            self._decided = AskResult(example=on_wire(holds.values))
        reason = holds.reason or fails.reason or given.reason or Reason.TIMEOUT
        self._decided = self._decided._replace(reason=reason, counterexample=on_wire(fails.values))
        if holds.sat and fails.sat:
            self._decided = self._decided._replace(verdict=ClaimVerdict.SOMETIMES)
        elif holds.unsat and fails.unsat and given.sat:
            self._decided = AskResult(reason=Reason.NO_VALUE)
        elif fails.unsat and (given.sat or holds.sat):
            self._prove(ClaimVerdict.ALWAYS, fails, until, [denial])
        elif holds.unsat and (fails.sat or given.sat) and self._decided.verdict is not ClaimVerdict.NEVER:
            self._prove(ClaimVerdict.NEVER, holds, until, claim)
        return given.sat or holds.sat or fails.sat

    def _decide_invariant(self, invariant: InvariantFormula) -> None:
        state, watchdog = self._state, self._watchdog
        if (given := self._prover.solve(self._premises, watchdog.share(0.4))).unsat:
            self._prove(ClaimVerdict.CONTRADICTORY, given, watchdog.deadline)
        elif given.unknown:
            self._decided = AskResult(reason=given.reason)
        else:
            checker = ModelChecker(state, invariant, self._premises)
            watchdog.last_words = lambda: self._result()._replace(depth=checker.depth)
            verdict = checker.decide(watchdog.deadline)
            watchdog.last_words = self._result
            for proof in verdict.proofs:
                self._warnings += examine(state, proof, self._supposed.patch, watchdog.deadline)[0]
            steps = tuple(dict.fromkeys(each.step.name for each in invariant.system.transitions))
            found = AskResult(_VERDICTS[verdict.status], verdict.reason, depth=verdict.depth, steps=steps)
            self._decided = found._replace(counterexample=verdict.result.counterexample)

    def _prove(self, verdict: ClaimVerdict, outcome: SatResult, until: float, goals: Sequence[Formula] = ()) -> None:
        core = minimal_core(self._prover, outcome.core, self._watchdog.part_of(until, 0.6), goals)
        settings = blamed_settings(self._state, core) if verdict is ClaimVerdict.CONTRADICTORY else ()
        self._decided = self._decided._replace(verdict=verdict, blame=core.blame, settings=settings)
        proof = Proof(core.formulas, self._claim if goals else (), verdict is ClaimVerdict.ALWAYS, self._premises)
        self._warnings += caveats(self._state, proof, self._supposed.patch, self._watchdog.part_of(until, 0.5))

    def _warn_of_assumed_calls(self) -> None:
        """A range or a forced value is a proof too, from any rule that is joined to it."""
        asked = self._premises.plus(*self._state.formulas(Role.RANGE, self._request.ranges))
        stored = self._state.graph.formulas if self._request.forced else self._prover.closure(asked).formulas
        names = set().union(*[f.assumed for f in (*asked.added, *filter(asked.in_force, stored))])
        if names and (notice := phrases.assumed_calls(names)) not in self._warnings:
            self._warnings.append(notice)

    def _find_examples(self) -> None:
        prover, premises = self._prover, self._premises.plus(*self._claim)
        names = selected_names(self._state, self._request.model_symbols) or sorted(self._state.program.names())
        found: list[dict[str, Found]] = []
        # Solutions that differ in a few names come first: asking for a difference anywhere touches the whole model.
        for varied in [names[:FEW_NAMES], names] if len(names) > FEW_NAMES else [names]:
            shared = any(isinstance(prover.sort_of(name), SmtSort) for name in varied)
            unlike: list[Formula] = []
            while True:
                for values in found[len(unlike) :]:
                    unlike.append(differs({name: values[name] for name in varied}, prover.sort_of, shared))
                if not (outcome := find_example(prover, premises.plus(*unlike), self._watchdog.deadline, names)).sat:
                    break
                example = on_wire(outcome.values)
                # Elements of a declared sort have no names that could be ruled out, so one can come back.
                if len(found) == self._request.examples or example in self._examples:
                    return
                found.append(outcome.values)
                self._examples.append(example)
        self._exhausted = outcome.unsat
