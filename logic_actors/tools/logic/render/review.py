"""The reply of `logic_review`."""

from collections.abc import Iterable

from logic_actors.model.items import Binding, Record
from logic_actors.solver.results import Finding, FindingKind, ReviewResult
from logic_actors.text import quoted

MILDER_THAN_A_STALE_BINDING = (FindingKind.REDUNDANT_RULE, FindingKind.EXPECTATION_TRIVIAL)


def review_record(review: ReviewResult) -> Record:
    findings = [{"code": each.kind.value, "ids": each.ids, "message": each.message} for each in review.findings]
    return {"findings": findings, "complete": review.complete}


def with_stale_bindings(review: ReviewResult, stale: Iterable[Binding], limit: int) -> ReviewResult:
    """Adds the one kind of finding that the solver cannot see."""
    found = sorted([*review.findings, *map(_stale, stale)], key=lambda each: each.kind in MILDER_THAN_A_STALE_BINDING)
    return ReviewResult(tuple(found[:limit]), review.complete and len(found) <= limit)


def _stale(binding: Binding) -> Finding:
    what = "is gone" if binding.stale == "missing" else "has changed"
    message = (
        f"The code at {quoted(binding.path)} that binding {quoted(binding.id)} points to {what}. "
        "Check its rules against the code, then update the binding."
    )
    return Finding(FindingKind.STALE_BINDING, [binding.id], message)
