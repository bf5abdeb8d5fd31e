"""The invariants between items. Only the items that a change touches are checked, since the rest were valid."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from logic_actors.model.items import LOGICAL_KINDS, Binding, Expectation, Item, Kind
from logic_actors.model.model import Model
from logic_actors.text import did_you_mean, listed, quoted


class Violation(NamedTuple):
    culprit: str
    """The id of the changed item that causes it."""
    message: str
    details: dict[str, Any]


class ChangedModel:
    """A view of the model as it would be after a change."""

    def __init__(self, model: Model, changed: Mapping[str, Item | None]) -> None:
        self._model = model
        self._changed = changed

    def get(self, id: str) -> Item | None:
        return self._changed[id] if id in self._changed else self._model.items.get(id)

    def violations(self) -> Iterator[Violation]:
        """Yield the violations. Only the first is reliable, because later checks assume that earlier ones passed."""
        for id, item in self._changed.items():
            if item is not None:
                yield from self._bad_links(item)
            if (old := self._model.items.get(id)) and (item is None or item.type is not old.type):
                yield from self._still_used(old)
        yield from self._ungrounded_bindings()

    def _bad_links(self, item: Item) -> Iterator[Violation]:
        if item.type not in LOGICAL_KINDS and not any(item.links()):
            other = "related_concept_ids" if isinstance(item, Binding) else "related_code_binding_ids"
            advice = f"Give it related_rule_ids, related_expectation_ids or {other}."
            yield Violation(item.id, f"{_named(item)} links to nothing. {advice}", {"id": item.id})
        for kind, ref in item.links():
            target = self.get(ref)
            if target is None or target.type is not kind:
                if target:
                    fault = f"which is {target.type.a_noun}, not {kind.a_noun}."
                else:
                    fault = f"but there is no such {kind.noun}." + (did_you_mean(ref, self._ids(kind)) or " Add it.")
                yield Violation(item.id, f"{_named(item)} refers to {quoted(ref)}, {fault}", _details(item, ref))

    def _still_used(self, removed: Item) -> Iterator[Violation]:
        ids = sorted(id for id in self._model.referrers(removed.id) if id not in self._changed)
        if users := [self._model.items[id] for id in ids]:
            yield Violation(
                removed.id,
                f"{_named(removed)} is still used by {listed(f'{user.type.noun} {user.id!r}' for user in users)}. "
                "Remove or relink each first, or do it all in one logic_apply.",
                _details(users[0], removed.id),
            )

    def _ungrounded_bindings(self) -> Iterator[Violation]:
        """Yield a violation for each code binding that no chain of links connects to a rule or an expectation.

        A chain that the change broke passes through a changed item, so it is enough to search onward from those.
        """
        starts = [item for item in self._changed.values() if item and item.type not in LOGICAL_KINDS]
        origin = {item.id: item.id for item in starts}
        waiting, grounded = list(starts), []
        sources: dict[str, list[str]] = defaultdict(list)
        while waiting:
            item = waiting.pop()
            if any(kind in LOGICAL_KINDS for kind, _ in item.links()):
                grounded.append(item.id)
                continue
            for _, ref in item.links():
                sources[ref].append(item.id)
                if ref not in origin and (target := self.get(ref)):
                    origin[ref] = origin[item.id]
                    waiting.append(target)
        while grounded:
            if origin.pop(id := grounded.pop(), None) is not None:
                grounded += sources[id]
        for id, culprit in origin.items():
            if isinstance(binding := self.get(id), Binding):
                advice = "Link it, or one of its concepts, to a rule or an expectation."
                yield Violation(culprit, f"{_named(binding)} leads to no rule or expectation. {advice}", {"id": id})

    def _ids(self, kind: Kind) -> Iterator[str]:
        return (id for id in self._model.items.keys() | self._changed if (item := self.get(id)) and item.type is kind)


def _named(item: Item) -> str:
    return f"{item.type.noun.capitalize()} {item.id!r}"


def _details(item: Item, ref: str) -> dict[str, Any]:
    if isinstance(item, Expectation):
        return {"id": item.id, "a_ref": item.a_ref, "b_ref": item.b_ref}
    return {"id": item.id, "ref": ref}
