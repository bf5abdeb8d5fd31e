"""Whether a model's rules are consistent and its expectations pass, with the rules behind each failure."""

from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import trio

from logic_actors.errors import Notice, ToolError, WarningCode
from logic_actors.language.inputs import Text
from logic_actors.limits import Limits
from logic_actors.model import Expectation, Rule
from logic_actors.model.items import joined
from logic_actors.model.views import Detail
from logic_actors.rule_files.scripts import ScriptSource
from logic_actors.rule_files.solving import LoneSolver, with_solver
from logic_actors.rule_files.source import Source
from logic_actors.solver.requests import Answer, Ask, Check, Claim, Hypothesis, Judge
from logic_actors.sources.bindings import BindingFinding

MOST_EXPLAINED = 20
_EXPLAINING_SECONDS = 5
# The check itself says these, in more detail.
_SAID_OTHERWISE = (WarningCode.CONTRADICTION, WarningCode.EXPECTATION_FAILS, WarningCode.UNCHECKED)


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNDECIDED = "undecided"


@dataclass
class Failure:
    id: str
    reason: str
    counterexample: dict[str, Any]
    because: list[str] = field(default_factory=list)
    """Rules that prove that the claim, or its facts, cannot hold."""
    nearby: list[str] = field(default_factory=list)


@dataclass
class Outcome:
    status: str
    """Of the rules: `sat`, `unsat` or `unknown`."""
    reason: str
    conflict: list[str]
    conflict_is_minimal: bool
    passed: list[str] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    undecided: dict[str, str] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)
    bindings: list[BindingFinding] = field(default_factory=list)

    def note(self, answer: Answer) -> None:
        """Keeps what a proof says that it leans on."""
        said = {warning.message for warning in self.warnings}
        self.warnings += [
            each for each in answer.warnings if each.code != WarningCode.UNCHECKED and each.message not in said
        ]

    @property
    def verdict(self) -> Verdict:
        if self.status == "unsat" or self.failures or any(binding.is_stale for binding in self.bindings):
            return Verdict.FAILED
        return Verdict.PASSED if self.status == "sat" and not self.undecided else Verdict.UNDECIDED


def check_model(source: Source, limits: Limits, seconds: float) -> tuple[Source, Outcome]:
    """The outcome, and the source whose items it names."""
    outcome = with_solver(source, limits, lambda solver: _check(solver, seconds))
    if isinstance(source, ScriptSource) and outcome.status == "unsat":
        # The verdict stands as it is. Taking the script apart can only say better where the conflict lies.
        with suppress(ToolError):
            parts = source.by_assertion(limits)
            finer = with_solver(parts, limits, lambda solver: _check(solver, min(seconds, _EXPLAINING_SECONDS)))
            if finer.status == "unsat":
                return parts, finer
    return source, outcome


async def _check(solver: LoneSolver, seconds: float) -> Outcome:
    warnings = [warning for warning in await solver.load() if warning.code not in _SAID_OTHERWISE]
    answer = await solver.ask(Check(Hypothesis(), Detail.MORE), seconds)
    side = answer.result["baseline"]
    outcome = Outcome(
        side["status"], side.get("reason", ""), side.get("unsat_core", []), side.get("core_minimal", True)
    )
    outcome.warnings = warnings
    outcome.note(answer)
    if outcome.status == "unsat":
        return outcome

    results = answer.result.get("expectations", {}).get("baseline", {})
    # Going through the model's expectations, not the answer's, so that one left out is never taken to pass.
    for id in sorted(solver.source.model.all(Expectation)):
        result = results.get(id, {"status": "unknown", "reason": outcome.reason})
        if result["status"] == "pass":
            outcome.passed.append(id)
        elif result["status"] == "fail":
            outcome.failures.append(Failure(id, result.get("reason", ""), result.get("counterexample", {})))
        else:
            outcome.undecided[id] = result.get("reason", "")
    deadline = trio.current_time() + _EXPLAINING_SECONDS
    for failure in outcome.failures[:MOST_EXPLAINED]:
        if (left := deadline - trio.current_time()) > 0:
            await _explain(solver, failure, outcome, left)
    return outcome


async def _explain(solver: LoneSolver, failure: Failure, outcome: Outcome, seconds: float) -> None:
    expectation = solver.source.model.all(Expectation)[failure.id]
    if expectation.claim is None or expectation.claim_lang is None:
        return
    claim = joined(expectation.claim)
    if expectation.kind == "possible" or failure.reason == "facts_impossible":
        answer = await solver.ask(Ask(Hypothesis(expectation.facts), Text(expectation.claim_lang, claim)), seconds)
        failure.because = answer.result.get("because", {}).get("rules", [])
        outcome.note(answer)
    elif expectation.claim_lang == "pyexpr":
        answer = await solver.ask(Judge((Claim(claim, dead_end=False),)), seconds)
        failure.nearby = [id for id in answer.result["claims"][0].nearby if id in solver.source.model.all(Rule)]
