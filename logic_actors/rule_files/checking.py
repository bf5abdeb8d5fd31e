"""Whether a model's rules are consistent and its expectations pass, with the rules behind each failure."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum

import trio

from logic_actors.errors import Notice, ToolError, WarningCode
from logic_actors.language.inputs import Lang, Text
from logic_actors.limits import Limits
from logic_actors.model import Expectation, Rule, Tracked
from logic_actors.model.items import ExpectationKind, joined
from logic_actors.model.views import Detail
from logic_actors.rule_files.dependants import dependants
from logic_actors.rule_files.margins import PlacedValue, placed_values
from logic_actors.rule_files.scripts import ScriptSource
from logic_actors.rule_files.solving import LoneSolver, with_solver
from logic_actors.rule_files.source import Source
from logic_actors.solver.requests import Ask, Check, CheckClaims, Claim, FindHazards, Hypothesis
from logic_actors.solver.results import ExpectationResult, ExpectationStatus, HazardsResult, Reason, Status, Values
from logic_actors.sources.bindings import BindingFinding

MOST_EXPLAINED = 20
_EXPLAINING_SECONDS = 5
# The check itself says these, in more detail.
_SAID_OTHERWISE = (WarningCode.CONTRADICTION, WarningCode.EXPECTATION_FAILS, WarningCode.UNCHECKED)
_HAZARDS = (WarningCode.CASES_LOST, WarningCode.MAY_RAISE, WarningCode.VACUOUS, WarningCode.HYPHENATED)


class GateVerdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNDECIDED = "undecided"


@dataclass
class Failure:
    id: str
    reason: str
    counterexample: Values
    because: list[str] = field(default_factory=list)
    """Rules that prove that the claim, or its facts, cannot hold."""
    nearby: list[str] = field(default_factory=list)
    values: list[PlacedValue] = field(default_factory=list)


@dataclass
class GateResult:
    """What `rules check` found."""

    status: Status
    """Whether the rules can hold."""
    reason: str
    conflict: list[str]
    conflict_is_minimal: bool
    warnings: list[Notice]
    passed: list[str] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    undecided: dict[str, str] = field(default_factory=dict)
    depths: dict[str, int] = field(default_factory=dict)
    """How many calls were searched for each undecided invariant."""
    bindings: list[BindingFinding] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    """The tracked items whose files cannot be read."""
    waived: dict[str, ExpectationStatus] = field(default_factory=dict)
    hazards: HazardsResult = field(default_factory=HazardsResult)
    """The warnings that fail a strict check. They are among `warnings` too."""
    is_strict: bool = False

    def add_caveats(self, warnings: Iterable[Notice]) -> None:
        said = {warning.message for warning in self.warnings}
        self.warnings += [each for each in warnings if each.message not in said]

    @property
    def verdict(self) -> GateVerdict:
        if self.unreadable or (self.is_strict and self.hazards.found):
            return GateVerdict.FAILED
        if self.status is Status.UNSAT or self.failures or any(binding.is_stale for binding in self.bindings):
            return GateVerdict.FAILED
        is_open = self.undecided or (self.is_strict and self.hazards.unfinished)
        return GateVerdict.PASSED if self.status is Status.SAT and not is_open else GateVerdict.UNDECIDED


def check_model(source: Source, limits: Limits, seconds: float) -> tuple[Source, GateResult]:
    """Returns the result, and the source whose items it names."""
    gate = with_solver(source, limits, lambda solver: check_with(solver, seconds))
    if isinstance(source, ScriptSource) and gate.status is Status.UNSAT:
        # The verdict stands as it is. Taking the script apart can only say better where the conflict lies.
        with suppress(ToolError):
            parts = source.by_assertion(limits)
            finer = with_solver(parts, limits, lambda solver: _check(solver, min(seconds, _EXPLAINING_SECONDS)))
            if finer.status is Status.UNSAT:
                return parts, finer
    return source, gate


async def check_with(solver: LoneSolver, seconds: float) -> GateResult:
    """Checks the solver's model. A tracked file that is at fault fails the gate, and is no mistake in the model."""
    model = solver.source.model
    try:
        gate = await _check(solver, seconds)
    except ToolError as error:
        blamed = model.all(Tracked).get(error.details.get("id", ""))
        if blamed and not blamed.unreadable:
            solver.amend([replace(blamed, reading=None, unreadable=error.message)])
            return await check_with(solver, seconds)
        if not any(item.unreadable and item.reading is None for item in model.all(Tracked).values()):
            raise
        gate = await _check_the_rest(solver, seconds)
    gate.unreadable = sorted(id for id, item in model.all(Tracked).items() if item.unreadable)
    gate.warnings[:0] = [notice for notice in solver.notices if notice.code not in _SAID_OTHERWISE]
    return gate


async def _check_the_rest(solver: LoneSolver, seconds: float) -> GateResult:
    """Checks what does not depend on code that was never read, and leaves the other expectations undecided."""
    expectations, left_out = solver.source.model.all(Expectation), dependants(solver.source.model)
    try:
        with solver.without(left_out):
            gate = await _check(solver, seconds)
    except ToolError:
        gate, left_out = GateResult(Status.UNKNOWN, Reason.UNREADABLE, [], True, []), set(expectations)
    if gate.status is Status.SAT:
        gate.status, gate.reason = Status.UNKNOWN, Reason.UNREADABLE
    for id in sorted(left_out.intersection(expectations)):
        if expectations[id].waived:
            gate.waived[id] = ExpectationStatus.UNKNOWN
        else:
            gate.undecided[id] = Reason.UNREADABLE
    return gate


async def _check(solver: LoneSolver, seconds: float) -> GateResult:
    warnings = [warning for warning in await solver.load() if warning.code not in _SAID_OTHERWISE]
    checked = await solver.ask(Check(Hypothesis(), Detail.MORE), seconds)
    side, blame = checked.baseline, checked.baseline.blame
    gate = GateResult(side.status, side.reason, blame.ids if blame else [], not blame or blame.minimal, warnings)
    gate.add_caveats(checked.warnings)
    if side.status is Status.UNSAT:
        return gate
    if side.status is Status.SAT:
        gate.hazards = await solver.ask(FindHazards(), seconds)
        if not gate.hazards.unfinished:
            gate.warnings = [warning for warning in gate.warnings if warning.code not in _HAZARDS]
        gate.add_caveats(gate.hazards.found)

    known = set(checked.expectation_ids)
    # This goes through the model's expectations, not the solver's, so that one left out is never taken to pass.
    for id in sorted(solver.source.model.all(Expectation)):
        result = side.expectations.of(id) if id in known else ExpectationResult(reason=side.reason)
        if solver.source.model.all(Expectation)[id].waived:
            gate.waived[id] = result.status
        elif result.status is ExpectationStatus.PASS:
            gate.passed.append(id)
        elif result.status is ExpectationStatus.FAIL:
            gate.failures.append(Failure(id, result.reason, result.counterexample))
        else:
            gate.undecided[id] = result.reason
            if result.depth is not None:
                gate.depths[id] = result.depth
    deadline = trio.current_time() + _EXPLAINING_SECONDS
    for failure in gate.failures[:MOST_EXPLAINED]:
        if (left := deadline - trio.current_time()) > 0:
            await _explain(solver, failure, gate, left)
    return gate


async def _explain(solver: LoneSolver, failure: Failure, gate: GateResult, seconds: float) -> None:
    expectation = solver.source.model.all(Expectation)[failure.id]
    if expectation.claim is None or expectation.claim_lang is None or expectation.of:
        return
    claim, until = joined(expectation.claim), trio.current_time() + seconds
    failure.values = await placed_values(
        solver.source,
        expectation,
        failure.counterexample,
        lambda ask: solver.ask(ask, max(0.01, (until - trio.current_time()) / 4)),
    )
    if expectation.kind is ExpectationKind.POSSIBLE or failure.reason == Reason.FACTS_IMPOSSIBLE:
        asked = await solver.ask(Ask(Hypothesis(expectation.facts), Text(expectation.claim_lang, claim)), seconds)
        failure.because = asked.blame.ids if asked.blame else []
        gate.add_caveats(asked.warnings)
    elif expectation.claim_lang is Lang.PYEXPR:
        found = await solver.ask(CheckClaims((Claim(claim, dead_end=False),)), seconds)
        failure.nearby = [id for id in found.claims[0].nearby if id in solver.source.model.all(Rule)]
