"""Turns the solver's verdict on a remembered claim into a status and a reason."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from logic_actors.errors import Notice
from logic_actors.memory.checkpoints.claims import CheckedClaim, ClaimStatus, load_call
from logic_actors.memory.checkpoints.entries import claim_names
from logic_actors.model import Binding, Model
from logic_actors.solver.results import ClaimResult, ClaimVerdict, Reason
from logic_actors.text import brief, listed

_SHOWN_VALUES = 6


@dataclass(frozen=True, slots=True)
class FormerProof:
    """How the rules that proved a claim when it was saved compare with the reading session's."""

    checkpoint: int | None
    """None if the reader is not served the tool that loads a checkpoint's rules."""
    changed: Collection[str]
    """The ids in the proof that the session lacks or states differently."""
    never_held: Collection[str]
    is_foreign: bool
    """Whether the session has never held any of the proof's rules."""


def proves(result: ClaimResult, dead_end: bool) -> bool:
    return result.verdict is (ClaimVerdict.NEVER if dead_end else ClaimVerdict.ALWAYS)


def classify_claim(
    claim: str, dead_end: bool, result: ClaimResult, former: FormerProof | None, model: Model
) -> CheckedClaim:
    if result.verdict is ClaimVerdict.UNKNOWN:
        reason = "the solver ran out of time" if result.reason == Reason.TIMEOUT else result.reason
        return CheckedClaim(claim, ClaimStatus.UNCHECKED, brief(reason, 200).rstrip(".") or "it was not decided")
    if proves(result, dead_end):
        reason = f"{'impossible' if dead_end else 'certain'} {proof_phrase(result, model)}"
        leans = "".join(f"; {_caveat(notice)}" for notice in result.caveats)
        return CheckedClaim(claim, ClaimStatus.PROVED, reason + leans, result.caveats)
    values = _values(claim, result)
    changes = _changes(former, model)
    if result.verdict is ClaimVerdict.NEVER:
        example = f"; counterexample: {values}" if values else ""
        return CheckedClaim(claim, ClaimStatus.BROKEN, f"impossible {proof_phrase(result, model)}{example}{changes}")
    if former is None:
        return CheckedClaim(claim, ClaimStatus.UNPROVED, "it stands as an observation")
    if former.is_foreign:
        load = f"; {load_call(former.checkpoint)} loads them" if former.checkpoint else ""
        return CheckedClaim(claim, ClaimStatus.RECORDED, f"it was proved by rules that this session never held{load}")
    if dead_end:
        example = f"; for example {values}" if values else ""
        return CheckedClaim(claim, ClaimStatus.REOPENED, f"possible now{changes}{example}")
    example = f"counterexample: {values}" if values else "it no longer follows"
    return CheckedClaim(claim, ClaimStatus.BROKEN, f"{example}{changes}")


def proof_phrase(result: ClaimResult, model: Model) -> str:
    """Name the rules of a proof, and warn if the code that they are bound to has changed."""
    if not result.rules:
        return "whatever the rules"
    stale = [binding for binding in model.linking(Binding, result.rules) if binding.stale]
    if not stale:
        return f"under {_ids(result.rules)}"
    doubted = [id for id in result.rules if any(id in binding.related_rule_ids for binding in stale)]
    files = listed(dict.fromkeys(brief(binding.path) for binding in stale), 3)
    return f"under {_ids(result.rules)}, but the binding of {_ids(doubted)} to {files} is stale: check the code"


def _caveat(notice: Notice) -> str:
    """Returns the warning's code and its first sentence."""
    return f"{notice.code}: {brief(notice.message.partition('. ')[0].rstrip('.'), 200)}"


def _changes(former: FormerProof | None, model: Model) -> str:
    if former is None or former.is_foreign:
        return ""
    groups = {
        "changed": [id for id in former.changed if id in model.items],
        "removed": [id for id in former.changed if id not in model.items and id not in former.never_held],
        "never held by this session": former.never_held,
    }
    changes = "".join(f"; {what}: {_ids(ids)}" for what, ids in groups.items() if ids)
    if former.never_held and former.checkpoint:
        return f"{changes} ({load_call(former.checkpoint)} loads the proof's rules)"
    return changes


def _ids(ids: Iterable[str]) -> str:
    return listed((f"`{brief(id, 60)}`" for id in ids), 6)


def _values(claim: str, result: ClaimResult) -> str:
    """Format the example's values, starting with the names in the claim."""
    own = set(claim_names(claim))
    values = sorted((result.example or {}).items(), key=lambda pair: own.isdisjoint(claim_names(pair[0])))
    shown = values[:_SHOWN_VALUES]
    return ", ".join(f"{brief(name, 60)} = {brief(json.dumps(value, ensure_ascii=False), 60)}" for name, value in shown)
