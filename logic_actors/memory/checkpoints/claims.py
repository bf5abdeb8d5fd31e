"""The status of a remembered claim, and the digests that tell whether the rules behind it have changed."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from logic_actors.errors import Notice
from logic_actors.memory.checkpoints.saved_models import RuleSet
from logic_actors.model import Bundle, Kind, Model, Rule, Tracked
from logic_actors.text import brief


class ClaimStatus(StrEnum):
    PROVED = "proved"
    RECORDED = "recorded"
    REOPENED = "reopened"
    BROKEN = "broken"
    UNPROVED = "unproved"
    UNCHECKED = "unchecked"


@dataclass(frozen=True, slots=True)
class CheckedClaim:
    claim: str
    status: ClaimStatus
    reason: str
    caveats: tuple[Notice, ...] = ()
    """What its proof leans on."""

    @property
    def is_alarm(self) -> bool:
        """Whether the entry that makes this claim would now mislead."""
        return self.status in (ClaimStatus.REOPENED, ClaimStatus.BROKEN)

    def __str__(self) -> str:
        return f"`{brief(self.claim, 160)}` is {self.status}: {self.reason}"


def load_call(checkpoint: int) -> str:
    return f'`logic_apply {{"from_checkpoint": "{checkpoint}"}}`'


def digests(model: Model, ids: Iterable[str]) -> dict[str, str]:
    """Return a digest of each item's text or reading. A new motivation does not change it."""
    items = (model.items.get(id) for id in ids)
    return {
        item.id: hashlib.sha256(_logic(item).encode(errors="replace")).hexdigest()[:16]
        for item in items
        if isinstance(item, Rule | Bundle | Tracked)
    }


def _logic(item: Rule | Bundle | Tracked) -> str:
    if isinstance(item, Tracked):
        return json.dumps(item.reading and item.reading.record())
    return f"{item.lang} {item.text}"


def all_digests(model: Model) -> dict[str, str]:
    return digests(model, sorted([*model.all(Bundle), *model.all(Rule), *model.all(Tracked)]))


def differing(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return sorted(id for id in then.keys() | now.keys() if then.get(id) != now.get(id))


def rule_set(model: Model) -> RuleSet:
    count = model.count(Kind.RULE) + model.count(Kind.TRACKED)
    return RuleSet(count, hashlib.sha256(json.dumps(all_digests(model)).encode()).digest())
