"""Reads a solver's result for what it proves, and withdraws what an unreadable file leaves unproved."""

from collections.abc import Collection
from typing import TypeVar, cast

from logic_actors.solver.results import (
    AskResult,
    CheckResult,
    CheckVerdict,
    ClaimsResult,
    ClaimVerdict,
    Reason,
    Result,
    ReviewResult,
    Status,
)

R = TypeVar("R", bound=Result)

_PROVED = (ClaimVerdict.ALWAYS, ClaimVerdict.NEVER)


def proves_expectations(result: Result) -> bool:
    return isinstance(result, CheckResult) and result.verdict in (CheckVerdict.HOLDS, CheckVerdict.FIXES)


def rules_of_proofs(result: Result) -> Collection[str]:
    """Return the ids that prove the claims of a result."""
    if isinstance(result, AskResult) and result.verdict in _PROVED and result.blame:
        return result.blame.ids
    if isinstance(result, ClaimsResult):
        return {id for claim in (*result.claims, result.approach) if claim.verdict in _PROVED for id in claim.rules}
    return ()


def without_whole_model_claims(result: R) -> R:
    """Return the result without saying that all rules can hold, or that a review found all there is."""
    if isinstance(result, AskResult) and result.verdict is ClaimVerdict.CONSISTENT:
        return cast(R, result._replace(verdict=ClaimVerdict.UNKNOWN, reason=Reason.UNREADABLE))
    if isinstance(result, CheckResult) and result.verdict is CheckVerdict.CONSISTENT:
        side = result.candidate._replace(status=Status.UNKNOWN, reason=Reason.UNREADABLE)
        return cast(R, result._replace(baseline=side, candidate=side))
    if isinstance(result, ReviewResult):
        return cast(R, result._replace(complete=False))
    return result
