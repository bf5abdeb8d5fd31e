"""What became of a remembered claim, given what the solver says of it today."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from logic_actors.memory.checkpoints.findings import claim_names
from logic_actors.memory.checkpoints.saved_models import RuleSet
from logic_actors.model import Binding, Bundle, Kind, Model, Rule
from logic_actors.solver.requests import Judgement
from logic_actors.text import brief, listed

_SHOWN_VALUES = 6


class ClaimStatus(StrEnum):
    PROVED = "proved"
    RECORDED = "recorded"
    REOPENED = "reopened"
    BROKEN = "broken"
    UNPROVED = "unproved"
    UNCHECKED = "unchecked"


@dataclass(frozen=True, slots=True)
class Ruling:
    claim: str
    status: ClaimStatus
    reason: str

    @property
    def is_alarm(self) -> bool:
        """What is on record would now mislead."""
        return self.status in (ClaimStatus.REOPENED, ClaimStatus.BROKEN)

    def __str__(self) -> str:
        return f"`{brief(self.claim, 160)}` is {self.status}: {self.reason}"


@dataclass(frozen=True, slots=True)
class FormerProof:
    """How the proof that a claim was saved with stands to the reader's rules."""

    checkpoint: int | None
    changed: Collection[str]
    """The ids in it that the reader's rules lack or state otherwise."""
    never_held: Collection[str]
    is_foreign: bool
    """The reader held none of its rules."""


def proves(judgement: Judgement, dead_end: bool) -> bool:
    return judgement.verdict == ("never" if dead_end else "always")


def rule_on(claim: str, dead_end: bool, judgement: Judgement, former: FormerProof | None, model: Model) -> Ruling:
    if judgement.verdict == "unchecked":
        return Ruling(claim, ClaimStatus.UNCHECKED, brief(judgement.reason, 200).rstrip(".") or "it was not decided")
    if proves(judgement, dead_end):
        return Ruling(claim, ClaimStatus.PROVED, f"{'impossible' if dead_end else 'certain'} {under(judgement, model)}")
    values = _values(claim, judgement)
    changes = _changes(former, model)
    if judgement.verdict == "never":
        example = f"; counterexample: {values}" if values else ""
        return Ruling(claim, ClaimStatus.BROKEN, f"impossible {under(judgement, model)}{example}{changes}")
    if former is None:
        return Ruling(claim, ClaimStatus.UNPROVED, "it stands as an observation")
    if former.is_foreign:
        reason = f"it was proved by rules that this session never held; {load_call(former.checkpoint)} loads them"
        return Ruling(claim, ClaimStatus.RECORDED, reason)
    if dead_end:
        example = f"; for example {values}" if values else ""
        return Ruling(claim, ClaimStatus.REOPENED, f"possible now{changes}{example}")
    example = f"counterexample: {values}" if values else "it no longer follows"
    return Ruling(claim, ClaimStatus.BROKEN, f"{example}{changes}")


def under(judgement: Judgement, model: Model) -> str:
    """Names the rules of a proof, and warns of those whose code has moved on."""
    if not judgement.rules:
        return "whatever the rules"
    stale = [binding for binding in model.linking(Binding, judgement.rules) if binding.stale]
    if not stale:
        return f"under {_ids(judgement.rules)}"
    doubted = [id for id in judgement.rules if any(id in binding.related_rule_ids for binding in stale)]
    files = listed(dict.fromkeys(brief(binding.path) for binding in stale), 3)
    return f"under {_ids(judgement.rules)}, but the binding of {_ids(doubted)} to {files} is stale: check the code"


def load_call(checkpoint: int | None) -> str:
    return f'`logic_apply {{"from_checkpoint": {checkpoint}}}`'


def digests(model: Model, ids: Iterable[str]) -> dict[str, str]:
    """Of each rule's or bundle's text, so that a new motivation is not taken for a change."""
    items = (model.items.get(id) for id in ids)
    return {
        item.id: hashlib.sha256(f"{item.lang} {item.text}".encode(errors="replace")).hexdigest()[:16]
        for item in items
        if isinstance(item, Rule | Bundle)
    }


def all_digests(model: Model) -> dict[str, str]:
    return digests(model, sorted([*model.all(Bundle), *model.all(Rule)]))


def differing(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return sorted(id for id in then.keys() | now.keys() if then.get(id) != now.get(id))


def rule_set(model: Model) -> RuleSet:
    return RuleSet(model.count(Kind.RULE), hashlib.sha256(json.dumps(all_digests(model)).encode()).digest())


def _changes(former: FormerProof | None, model: Model) -> str:
    if former is None or former.is_foreign:
        return ""
    groups = {
        "changed": [id for id in former.changed if id in model.items],
        "removed": [id for id in former.changed if id not in model.items and id not in former.never_held],
        "never held by this session": former.never_held,
    }
    changes = "".join(f"; {what}: {_ids(ids)}" for what, ids in groups.items() if ids)
    return f"{changes} ({load_call(former.checkpoint)} loads the proof's rules)" if former.never_held else changes


def _ids(ids: Iterable[str]) -> str:
    return listed((f"`{brief(id, 60)}`" for id in ids), 6)


def _values(claim: str, judgement: Judgement) -> str:
    """The claim's own names first."""
    own = set(claim_names(claim))
    values = sorted((judgement.example or {}).items(), key=lambda pair: own.isdisjoint(claim_names(pair[0])))
    shown = values[:_SHOWN_VALUES]
    return ", ".join(f"{brief(name, 60)} = {brief(json.dumps(value, ensure_ascii=False), 60)}" for name, value in shown)
