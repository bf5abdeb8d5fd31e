"""What a check has found so far, and its reply. Nothing here calls Z3, so the watchdog can send it at any moment."""

import time
from dataclasses import dataclass, field
from typing import Any

from logic_actors.errors import Notice
from logic_actors.language.inputs import Role
from logic_actors.solver.requests import Answer, Check
from logic_actors.solver.unknown import TIMEOUT, unchecked
from logic_actors.solver.worker import phrases
from logic_actors.solver.worker.analysis.cores import UnsatCore
from logic_actors.solver.worker.analysis.expectations import OUT_OF_TIME, ExpectationVerdicts
from logic_actors.solver.worker.backend.decode import on_wire
from logic_actors.solver.worker.backend.engine import SatResult, Status
from logic_actors.solver.worker.state import SolverState
from logic_actors.solver.worker.verdict_cache import CachedVerdict

COMPACT, MORE, FULL = 1, 2, 3


@dataclass
class Side:
    verdicts: ExpectationVerdicts
    outcome: SatResult = field(default_factory=lambda: SatResult(Status.UNKNOWN, reason=TIMEOUT))
    conflict: UnsatCore | None = None
    conflict_on_both_sides: bool = False
    seconds: float = 0

    @property
    def bad(self) -> bool:
        return self.outcome.unsat or bool(self.verdicts.failing)

    @property
    def undecided_reason(self) -> str | None:
        return self.outcome.reason if self.outcome.unknown else self.verdicts.undecided_reason

    @property
    def blame(self) -> UnsatCore | None:
        """The minimal conflict, or else the one that Z3 gave."""
        return self.conflict or (UnsatCore.unshrunk(self.outcome.core) if self.outcome.unsat else None)

    def render(self, level: int) -> dict[str, Any]:
        side: dict[str, Any] = {
            "status": self.outcome.status.value,
            "reason": self.outcome.reason,
            "model": on_wire(self.outcome.values),
        }
        if level >= COMPACT and (blame := self.blame):
            side |= {"unsat_core": blame.ids, "conflicting_facts": blame.facts}
            if not blame.minimal:
                return _filled(side) | {"core_minimal": False}
        return _filled(side)


class Report:
    def __init__(self, state: SolverState, request: Check) -> None:
        self._state, self._request, self._started = state, request, time.monotonic()
        self._patched = [*request.hypothesis.set_rules, *request.hypothesis.remove_rules]
        unjudged = ExpectationVerdicts(blanket=OUT_OF_TIME if state.counts[Role.EXPECTATION] else None)
        self.baseline, self.candidate = Side(unjudged), Side(unjudged)
        self.warnings: list[Notice] = []
        self.advice = ""
        self.change: dict[str, Any] = {"relation": "unknown"}
        self.influence_details: dict[str, Any] = {}
        self.repair: dict[str, object] = {"unknown": True}
        self.symbol_count = 0

    def render(self) -> Answer:
        level, baseline, candidate = self._request.level, self.baseline, self.candidate
        broken = [id for id in candidate.verdicts.failing if baseline.verdicts[id].status == "pass"]
        breaks = bool(broken) or (baseline.outcome.sat and candidate.outcome.unsat)
        reason = candidate.undecided_reason or baseline.undecided_reason
        verdict = "breaks" if breaks else "unknown" if reason else self._decided_verdict()
        result: dict[str, Any] = {"verdict": verdict}
        if level >= COMPACT:
            result["summary"] = self._summary(verdict, broken, reason)
        result |= {"breaks": breaks, "baseline": baseline.render(level), "candidate": candidate.render(level)}
        if level >= COMPACT:
            result |= self._details(level)
        if level >= MORE and candidate.outcome.unsat and self.repair:
            result["candidate"]["repair"] = self.repair
        if self._request.metrics:
            result["metrics"] = self._metrics()
        return Answer(result, [*self.warnings, *([unchecked(reason or TIMEOUT)] if verdict == "unknown" else [])])

    def _decided_verdict(self) -> str:
        if self.baseline.bad:
            return "conflict" if self.candidate.bad else "fixes"
        if self.candidate.bad:
            return "unknown"
        return "holds" if self._state.counts[Role.EXPECTATION] else "consistent"

    @property
    def _compared(self) -> bool:
        return bool(self._patched) and self.baseline.outcome.sat and self.candidate.outcome.sat

    def _summary(self, verdict: str, broken: list[str], reason: str | None) -> str:
        baseline, candidate = self.baseline, self.candidate
        if verdict == "breaks":
            text = f"The patch breaks {self._faults(candidate, broken, 'the rules: ')}."
        elif verdict == "unknown":
            text = f"Undecided ({reason or TIMEOUT}). Do not read this as safe."
        elif verdict == "conflict":
            opening = "With or without the patch, there is" if self._patched else "There is"
            text = f"{opening} a conflict: {self._faults(candidate, candidate.verdicts.failing)}.{self.advice}"
        elif verdict == "fixes":
            text = f"The patch fixes a conflict. Without it, {self._faults(baseline, baseline.verdicts.failing)}."
        elif verdict == "holds":
            count = self._state.counts[Role.EXPECTATION]
            text = f"Consistent, and {'the expectation passes' if count == 1 else f'all {count} expectations pass'}."
        else:
            text = "Consistent, but with no expectations nothing was proved safe."
        return text + (self._change_sentence() if self._compared and verdict in ("holds", "consistent") else "")

    @staticmethod
    def _faults(side: Side, failing: list[str], breaking: str = "") -> str:
        faults = [breaking + phrases.clash(blame)] if (blame := side.blame) else []
        if failing:
            faults.append(phrases.failures({id: side.verdicts[id] for id in failing}, "" if breaking else " fails"))
        return "; and ".join(faults)

    def _change_sentence(self) -> str:
        if self.change["relation"] == "equivalent":
            return " The patch allows exactly the same values as before."
        parts = [
            f"newly {verb} {phrases.values(self.change[key]) or 'something'}"
            for key, verb in (("newly_forbidden", "forbids"), ("newly_allowed", "allows"))
            if key in self.change
        ]
        return f" For example, the patch {'; and '.join(parts)}." if parts else ""

    def _details(self, level: int) -> dict[str, Any]:
        sides = {"baseline": self.baseline, "candidate": self.candidate}
        details: dict[str, Any] = {
            "change": self.change if self._compared else None,
            # The session turns these ids into the concepts and bindings that link to them.
            "affected": [*self._patched, *(blame.ids if (blame := self.candidate.blame) else ())],
            "delta": self._delta(),
            "expectation_failures": _filled({name: side.verdicts.failing for name, side in sides.items()}),
        }
        if level >= MORE:
            cache = self._state.expectations
            ids = sorted({*cache.verdicts, *cache.stale})
            verdicts = {name: {id: _verdict(side.verdicts[id]) for id in ids} for name, side in sides.items()}
            details["expectations"] = _filled(verdicts)
            details["influence"] = {"patch_influence": self._patch_influence(), **_filled(self.influence_details)}
        return _filled(details)

    def _delta(self) -> dict[str, list[str]]:
        groups: dict[str, set[str]] = {"newly_failed": set(), "no_longer_failed": set(), "still_failed": set()}
        groups["unknown"] = set()
        for side, other, alone in (
            (self.candidate, self.baseline, "newly_failed"),
            (self.baseline, self.candidate, "no_longer_failed"),
        ):
            ids = set(blame.ids if (blame := side.blame) else ())
            if other.outcome.unknown:
                groups["unknown"] |= ids
            elif side.conflict_on_both_sides or ids.isdisjoint(self._patched):
                groups["still_failed"] |= ids
            else:
                groups["still_failed"] |= ids.intersection(blame.ids if (blame := other.blame) else ())
                groups[alone] |= ids
            for id in side.verdicts.failing:
                groups[{"pass": alone, "fail": "still_failed", "unknown": "unknown"}[other.verdicts[id].status]].add(id)
        still = groups["still_failed"]
        return _filled({name: sorted(ids if ids is still else ids - still) for name, ids in groups.items()})

    def _patch_influence(self) -> bool | str:
        baseline, candidate = self.baseline.outcome, self.candidate.outcome
        if not self._patched:
            return False
        if baseline.unknown or candidate.unknown:
            return "unknown"
        if not self._compared:
            return baseline.sat != candidate.sat
        return len(self.change) > 1 or (self.change["relation"] == "unknown" and "unknown")

    def _metrics(self) -> dict[str, int]:
        hypothesis, counts = self._request.hypothesis, self._state.counts
        replaced = sum(map(self._state.is_rule, hypothesis.set_rules))
        added, deleted = len(hypothesis.set_rules) - replaced, len(hypothesis.remove_rules)
        return {
            "baseline_ms": round(self.baseline.seconds * 1000),
            "candidate_ms": round(self.candidate.seconds * 1000),
            "total_ms": round((time.monotonic() - self._started) * 1000),
            "symbol_count": self.symbol_count,
            "active_bundle_count": counts[Role.BUNDLE],
            "active_rule_count": counts[Role.RULE],
            "candidate_rule_count": counts[Role.RULE] + added - deleted,
            "active_expectation_count": counts[Role.EXPECTATION],
            "fact_count": len(hypothesis.facts),
            "patch_add_count": added,
            "patch_replace_count": replaced,
            "patch_delete_count": deleted,
            "assumption_count": len(hypothesis.assumptions),
        }


def _verdict(verdict: CachedVerdict) -> dict[str, Any]:
    return _filled(
        {"status": verdict.status, "counterexample": on_wire(verdict.counterexample), "reason": verdict.reason}
    )


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}
