"""`logic_ask`: what follows from the rules."""

from collections.abc import Sequence
from typing import Any

from logic_actors.errors import Notice
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Key, Quantity, Role, Source
from logic_actors.language.terms import BASIC_SORTS
from logic_actors.language.values import to_wire
from logic_actors.solver.requests import Answer, Ask
from logic_actors.solver.unknown import NO_VALUE, TIMEOUT, unchecked
from logic_actors.solver.worker import phrases
from logic_actors.solver.worker.analysis.backbone import find_backbone
from logic_actors.solver.worker.analysis.caveats import leans_on
from logic_actors.solver.worker.analysis.cores import UnsatCore, minimal_core
from logic_actors.solver.worker.analysis.examples import find_example
from logic_actors.solver.worker.analysis.hypothesis import Supposed, selected_names, suppose
from logic_actors.solver.worker.analysis.ranges import Range, find_range
from logic_actors.solver.worker.backend.connectives import differs, not_all
from logic_actors.solver.worker.backend.decode import Found, on_wire
from logic_actors.solver.worker.backend.engine import SatResult
from logic_actors.solver.worker.state import SolverState
from logic_actors.solver.worker.watchdog import time_slices
from logic_actors.text import listed, quoted

CLAIM = Key(Role.CLAIM)
FEW_NAMES = 20


def answer(state: SolverState, request: Ask) -> Answer:
    state.require_whole()
    state.prover.settle()
    question: dict[Key, Source] = {Key(Role.RANGE, text): Quantity(text) for text in request.ranges}
    if request.claim is not None:
        question[CLAIM] = request.claim
    return Asking(state, request, suppose(state, request.hypothesis, question)).run()


class Asking:
    """The reply is whole and true at every step, because the watchdog may have to send it as it stands."""

    def __init__(self, state: SolverState, request: Ask, supposed: Supposed) -> None:
        self._state, self._request, self._supposed = state, request, supposed
        self._prover, self._watchdog = state.prover, state.engine.watchdog
        self._premises = supposed.candidate
        self._claim = state.program.formulas(CLAIM) if request.claim is not None else ()
        self._warnings: list[Notice] = supposed.warnings
        self._reason = TIMEOUT
        self._result: dict[str, Any] = {"verdict": "unknown", "summary": ""}
        self._ranges: dict[str, dict[str, Any]] = {text: {"unknown": True} for text in request.ranges}
        self._forced: dict[str, Found] = {}
        self._forced_complete = False
        self._examples: list[dict[str, Any]] = []
        self._exhausted = False

    def run(self) -> Answer:
        request, watchdog = self._request, self._watchdog
        watchdog.last_words = self._render
        later = bool(request.ranges) + request.forced + bool(request.examples)
        if not self._decide(watchdog.share(0.6 if later else 1)):
            return self._render()
        if request.ranges:
            for text, share in time_slices(self._ranges, watchdog.share(1 / later)):
                [quantity] = self._state.program.formulas(Key(Role.RANGE, text))
                self._ranges[text] = _range_on_wire(find_range(self._prover, self._premises, quantity, share))
        if request.forced:
            until = watchdog.share(0.7 if request.examples else 1)
            self._forced_complete = find_backbone(self._prover, self._premises, until, self._forced)
        if request.examples:
            self._find_examples()
        return self._render()

    def _decide(self, until: float) -> bool:
        """Sets the verdict, and says whether the premises are known to hold."""
        prover, premises, claim = self._prover, self._premises, self._claim
        show = selected_names(self._state, self._request.model_symbols) or prover.neighbours(
            [*claim, *self._supposed.facts], premises
        )
        has_claim = self._request.claim is not None
        given = find_example(
            prover, premises, self._watchdog.part_of(until, 0.4 if has_claim else 1), () if has_claim else show
        )
        if given.unsat:
            conflict = self._prove("contradictory", given, until)
            advice = phrases.setting_advice(self._state, conflict)
            self._result["summary"] = f"Nothing follows, because {phrases.clash(conflict)}.{advice}"
            return False
        if not has_claim:
            self._reason = given.reason
            if given.sat:
                self._result = {"verdict": "consistent", "summary": "The rules and the hypothesis can hold together."}
                self._show("example", given)
            return given.sat

        holds = find_example(prover, premises.plus(*claim), self._watchdog.part_of(until, 0.5), show)
        self._show("example", holds)
        if holds.unsat and given.sat:
            self._explain("never", self._prove("never", holds, until, claim))
        denial = not_all(claim)
        fails = find_example(prover, premises.plus(denial), until, show)
        self._show("counterexample", fails)
        if holds.sat and fails.sat:
            sample = phrases.for_example(self._result.get("counterexample"))
            self._result |= {"verdict": "sometimes", "summary": f"The claim can hold, but it can also fail{sample}."}
        elif holds.unsat and fails.unsat and given.sat:
            self._result, self._reason = {"verdict": "unknown", "summary": ""}, NO_VALUE
            return True
        elif fails.unsat and (given.sat or holds.sat):
            self._explain("always", self._prove("always", fails, until, [denial]))
        elif holds.unsat and fails.sat and not given.sat:
            self._explain("never", self._prove("never", holds, until, claim))
        self._reason = holds.reason or fails.reason or given.reason
        return given.sat or holds.sat or fails.sat

    def _show(self, key: str, outcome: SatResult) -> None:
        if outcome.values:
            self._result[key] = on_wire(outcome.values)

    def _prove(self, verdict: str, outcome: SatResult, until: float, goals: Sequence[Formula] = ()) -> UnsatCore:
        conflict = minimal_core(self._prover, outcome.core, self._watchdog.part_of(until, 0.6), goals)
        self._result["verdict"] = verdict
        because = {key: ids for key, ids in (("rules", conflict.ids), ("facts", conflict.facts)) if ids}
        if because:
            self._result["because"] = because
        if not conflict.minimal:
            self._result["core_minimal"] = False
        claim, share = self._claim if goals else (), self._watchdog.part_of(until, 0.5)
        self._warnings += leans_on(self._state, conflict, self._supposed.patch, share, claim, verdict == "always")
        return conflict

    def _explain(self, verdict: str, conflict: UnsatCore) -> None:
        why = f"because of {phrases.culprits(conflict)}" if conflict.formulas else "whatever the rules say"
        self._result["summary"] = f"The claim {verdict} holds, {why}."

    def _find_examples(self) -> None:
        prover, premises = self._prover, self._premises.plus(*self._claim)
        names = selected_names(self._state, self._request.model_symbols) or sorted(self._state.program.names())
        found: list[dict[str, Found]] = []
        # Solutions that differ in a few names come first: asking for a difference anywhere touches the whole model.
        for varied in [names[:FEW_NAMES], names] if len(names) > FEW_NAMES else [names]:
            shared = any(prover.sort_of(name) not in BASIC_SORTS for name in varied)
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

    def _render(self) -> Answer:
        request, result, warnings = self._request, dict(self._result), list(self._warnings)
        if result["verdict"] == "contradictory":
            return Answer(result, warnings)
        if result["verdict"] == "unknown":
            result |= {"summary": f"Undecided ({self._reason}).", "reason": self._reason}
            warnings.append(unchecked(self._reason))
        if request.ranges:
            result["ranges"] = dict(self._ranges)
        if request.forced:
            result["forced"] = on_wire(dict(sorted(self._forced.items(), key=lambda pair: pair[0])))
            if not self._forced_complete:
                result["forced_complete"] = False
        if request.examples:
            result |= {"examples": list(self._examples), "exhausted": self._exhausted}
        open_parts = [f"the range of {quoted(text)}" for text, found in self._ranges.items() if "unknown" in found]
        open_parts += ["whether other names are forced"] * (request.forced and not self._forced_complete)
        if open_parts and result["verdict"] != "unknown":
            result["summary"] += f" Not decided: {listed(open_parts, 3)}."
        return Answer({key: value for key, value in result.items() if value not in ({}, [], "")}, warnings)


def _range_on_wire(found: Range | None) -> dict[str, Any]:
    if found is None:
        return {"unknown": True}
    ends = (found.low, "min", "above"), (found.high, "max", "below")
    return {closed if end.reached else open: to_wire(end.value) for end, closed, open in ends if end}
