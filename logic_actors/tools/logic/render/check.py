"""The reply of `logic_check`."""

from typing import Any

from logic_actors.model import Kind, Model
from logic_actors.model.items import Record
from logic_actors.model.views import Detail
from logic_actors.solver import phrases, results
from logic_actors.solver.replayed import replay_fields
from logic_actors.solver.requests import Check, Hypothesis
from logic_actors.tools.logic.render.functions import functions_record, functions_summary, with_function_warnings
from logic_actors.tools.logic.render.summaries import check_summary, patch_summary
from logic_actors.tools.tool import Reply


def check_reply(request: Check, result: results.CheckResult, model: Model, with_metrics: bool) -> Reply:
    verdict, patched = result.verdict, request.hypothesis.patched
    record: Record = {"verdict": verdict.value}
    if request.detail >= Detail.COMPACT:
        record["summary"] = check_summary(result, verdict, patched, model) + patch_summary(request.hypothesis, model)
        record["summary"] += functions_summary(result.functions) if result.functions else ""
    record["breaks"] = verdict is results.CheckVerdict.BREAKS
    record["baseline"], record["candidate"] = _side(result.baseline), _side(result.candidate)
    if result.started and request.detail >= Detail.COMPACT:
        record |= _details(result, patched, model, request.detail)
    if (repair := result.repair) and (
        found := filled(rules=list(repair.rules), facts=list(repair.facts), unknown=not repair.complete)
    ):
        record["candidate"]["repair"] = found
    if result.started and with_metrics:
        record["metrics"] = _metrics(result, request.hypothesis, model)
    warnings = with_function_warnings(result.warnings, result.functions) if result.functions else result.warnings
    if verdict is results.CheckVerdict.UNKNOWN:
        return Reply(record, [*warnings, phrases.unchecked(result.undecided_reason or results.Reason.TIMEOUT)])
    return Reply(record, warnings)


def expectation_record(result: results.ExpectationResult) -> Record:
    record = filled(status=result.status.value, counterexample=result.counterexample, reason=result.reason)
    return record | replay_fields(result.counterexample) | ({} if result.depth is None else {"depth": result.depth})


def filled(**fields: Any) -> Record:
    """Returns the fields that are not empty or false."""
    return {key: value for key, value in fields.items() if value}


def _side(side: results.SideResult) -> Record:
    record = filled(status=side.status.value, reason=side.reason, model=side.model)
    if blame := side.blame:
        record |= filled(unsat_core=blame.ids, conflicting_facts=blame.facts)
        if not blame.minimal:
            record["core_minimal"] = False
    return record


def _details(result: results.CheckResult, patched: list[str], model: Model, detail: Detail) -> Record:
    sides = {"baseline": result.baseline.expectations, "candidate": result.candidate.expectations}
    details = filled(
        lost=result.lost and phrases.loss_fields(result.lost),
        change=(_change(result.effect) if result.effect else {}) | filled(functions=functions_record(result.functions)),
        waived={id: result.candidate.expectations.of(id).status.value for id in result.waived},
        affected=model.affected([*patched, *_blamed(result.candidate), *([result.lost.rule] if result.lost else [])]),
    )
    if result.baseline.is_bad or result.candidate.is_bad:
        failing = filled(**{name: side.failing for name, side in sides.items()})
        details |= filled(delta=_delta(result, patched), expectation_failures=failing)
    if detail >= Detail.MORE:
        if ids := result.expectation_ids:
            details["expectations"] = {
                name: {id: expectation_record(side.of(id)) for id in ids} for name, side in sides.items()
            }
        details["influence"] = {"patch_influence": bool(patched) and _patch_influence(result), **_edits(result)}
    return details


def _change(effect: results.PatchEffect) -> Record:
    examples = {"newly_forbidden": effect.newly_forbidden, "newly_allowed": effect.newly_allowed}
    return {"relation": effect.relation.value} | {key: each for key, each in examples.items() if each is not None}


def _blamed(side: results.SideResult) -> list[str]:
    return side.blame.ids if side.blame else []


def _delta(result: results.CheckResult, patched: list[str]) -> Record:
    """Sorts the blamed ids and the failing expectations by the sides on which they fail."""
    newly: set[str] = set()
    no_longer: set[str] = set()
    still: set[str] = set()
    unknown: set[str] = set()
    for side, other, alone in (
        (result.candidate, result.baseline, newly),
        (result.baseline, result.candidate, no_longer),
    ):
        ids = set(_blamed(side))
        if other.status is results.Status.UNKNOWN:
            unknown |= ids
        elif side.blame_recurs or ids.isdisjoint(patched):
            still |= ids
        else:
            still |= ids.intersection(_blamed(other))
            alone |= ids
        for id in side.expectations.failing:
            status = other.expectations.of(id).status
            {results.ExpectationStatus.PASS: alone, results.ExpectationStatus.FAIL: still}.get(status, unknown).add(id)
    return filled(
        newly_failed=sorted(newly - still),
        no_longer_failed=sorted(no_longer - still),
        still_failed=sorted(still),
        unknown=sorted(unknown - still),
    )


def _patch_influence(result: results.CheckResult) -> bool | str:
    statuses, effect = {result.baseline.status, result.candidate.status}, result.effect
    if results.Status.UNKNOWN in statuses:
        return "unknown"
    if effect is None:
        return len(statuses) > 1
    if effect.newly_forbidden is not None or effect.newly_allowed is not None:
        return True
    return "unknown" if effect.relation is results.Relation.UNKNOWN else False


def _edits(result: results.CheckResult) -> Record:
    details: dict[str, Record] = {"add": {}, "delete": {}, "replace": {}}
    skipped = []
    for edit in result.influences:
        half, matters = "add" if edit.adds else "delete", "unknown" if edit.matters is None else edit.matters
        if edit.replaces:
            details["replace"].setdefault(edit.id, {})[half] = matters
        else:
            details[half][edit.id] = matters
        if edit.skipped:
            skipped.append(f"replace:{edit.id}:{half}" if edit.replaces else f"{half}:{edit.id}")
    return filled(details=filled(**details), skipped=skipped)


def _metrics(result: results.CheckResult, hypothesis: Hypothesis, model: Model) -> dict[str, int]:
    replaced = sum(id in model.items for id in hypothesis.set_rules)
    added, deleted, rules = len(hypothesis.set_rules) - replaced, len(hypothesis.remove_rules), model.count(Kind.RULE)
    return {
        "baseline_ms": round(result.baseline.seconds * 1000),
        "candidate_ms": round(result.candidate.seconds * 1000),
        "total_ms": round(result.seconds * 1000),
        "symbol_count": result.symbol_count,
        "active_bundle_count": model.count(Kind.BUNDLE),
        "active_rule_count": rules,
        "candidate_rule_count": rules + added - deleted,
        "active_expectation_count": result.expectation_count + len(result.waived),
        "fact_count": len(hypothesis.facts),
        "patch_add_count": added,
        "patch_replace_count": replaced,
        "patch_delete_count": deleted,
        "assumption_count": len(hypothesis.assumptions),
    }
