"""The live items of a session, indexed so that a change or a lookup costs only what it touches."""

from bisect import bisect_left, insort
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from logic_actors.errors import Code, ToolError
from logic_actors.model.items import LOGICAL_KINDS, Binding, Concept, Item, Kind, Record, without_empty
from logic_actors.text import did_you_mean, quoted

ItemT = TypeVar("ItemT", bound=Item)

# Past this many ids, sorting afresh beats inserting one by one.
_MOST_INSERTIONS = 200


class Retired(NamedTuple):
    """The kind and last version of a removed item of a logical kind."""

    type: Kind
    version: int


@dataclass(frozen=True)
class Change:
    """The difference between one revision and the next."""

    items: Mapping[str, Item | None] = field(default_factory=dict)
    """The new items by id. None means that the item is removed."""
    sorts: Mapping[str, str] | None = None
    """The inherited sorts, if they change."""
    reset: bool = False
    """Whether it removes every item, and forgets the removed ids too."""
    whole: bool = False
    """Whether it puts another whole model in place of this one, as a restore does. This is not stored."""

    def __bool__(self) -> bool:
        return bool(self.items) or self.sorts is not None or self.reset


class State(NamedTuple):
    """A model at one revision, safe to hand to another thread."""

    revision: int
    items: Sequence[Item]
    retired: Mapping[str, Retired]
    sorts: Mapping[str, str]


class Model:
    """The items of a session at its current revision. Only `apply` changes them."""

    def __init__(self, state: State | None = None) -> None:
        state = state or State(0, (), {}, {})
        self.revision = state.revision
        self.items: dict[str, Item] = {}
        self.retired = dict(state.retired)
        self.sorts = state.sorts
        """Sorts inherited from the original server's `symbols`."""
        self._by_kind: dict[Kind, dict[str, Item]] = {kind: {} for kind in Kind}
        self._referrers: dict[str, set[str]] = {}
        self._orders: dict[frozenset[Kind], list[str]] = {}
        for item in state.items:
            self._add(item)

    def state(self) -> State:
        return State(self.revision, list(self.items.values()), dict(self.retired), self.sorts)

    def kind_of(self, id: str) -> Kind | None:
        item = self.items.get(id)
        return item.type if item else None

    def all(self, cls: type[ItemT]) -> Mapping[str, ItemT]:
        """Return the live items of one class, such as `Rule`, by id and in no set order."""
        return self._by_kind[cls.type]  # type: ignore[return-value]

    def count(self, kind: Kind) -> int:
        return len(self._by_kind[kind])

    def sorted_ids(self, kinds: Iterable[Kind] = Kind) -> Sequence[str]:
        wanted = frozenset(kinds)
        if wanted not in self._orders:
            self._orders[wanted] = sorted(id for kind in wanted for id in self._by_kind[kind])
        return self._orders[wanted]

    def referrers(self, id: str) -> Collection[str]:
        """Return the ids of the items that link to this one."""
        return self._referrers.get(id, ())

    def linking(self, cls: type[ItemT], ids: Iterable[str]) -> list[ItemT]:
        """Return the items of one class that link to any of `ids`, sorted by id."""
        among = self.all(cls)
        found = {referrer for id in ids for referrer in self._referrers.get(id, ()) if referrer in among}
        return [among[id] for id in sorted(found)]

    def affected(self, rule_ids: Iterable[str]) -> Record:
        """Return the concepts and code bindings that link to these rules."""
        linked = [id for id in rule_ids if id in self._referrers and id in self._by_kind[Kind.RULE]]
        if not linked:
            return {}
        concepts = [concept.id for concept in self.linking(Concept, linked)]
        bindings = [{"id": binding.id, **binding.place()} for binding in self.linking(Binding, linked)]
        return without_empty({"concepts": concepts, "code_bindings": bindings})

    def unknown(self, id: str, kind: Kind | None = None) -> ToolError:
        """Return the error for an id that is not live, or not of the kind that is wanted."""
        message = f"There is no {kind.noun if kind else 'item'} {quoted(id)}."
        if (other := self.kind_of(id)) and other is not kind:
            message += f" That id is {other.a_noun}."
            if other is Kind.TRACKED:
                message += " It follows its file, and logic_apply's `untrack` removes it."
        elif id in self.retired:
            message += " It was removed: logic_history shows what it was."
        else:
            known = self._by_kind[kind] if kind else self.items
            message += did_you_mean(id, (each for each in known if each != id)) or " logic_list shows the ids."
        return ToolError(Code.UNKNOWN_ID, message, {"id": id[:1000]})

    def apply(self, change: Change) -> None:
        """Move to the next revision. The change must come from a `Draft` of this revision."""
        self.revision += 1
        if change.sorts is not None:
            self.sorts = change.sorts
        if change.reset:
            self.items, self.retired, self._referrers, self._orders = {}, {}, {}, {}
            self._by_kind = {kind: {} for kind in Kind}
            return
        if len(change.items) > _MOST_INSERTIONS:
            self._orders.clear()
        for id, item in change.items.items():
            if old := self.items.get(id):
                self._drop(old)
                if item is None and old.type in LOGICAL_KINDS:
                    self.retired[id] = Retired(old.type, old.version)
            if item is not None:
                self.retired.pop(id, None)
                self._add(item)
            self._reorder(id, old.type if old else None, item.type if item else None)

    def _add(self, item: Item) -> None:
        self.items[item.id] = self._by_kind[item.type][item.id] = item
        for _, ref in item.links():
            self._referrers.setdefault(ref, set()).add(item.id)

    def _drop(self, item: Item) -> None:
        del self.items[item.id], self._by_kind[item.type][item.id]
        for ref in {ref for _, ref in item.links()}:
            self._referrers[ref].remove(item.id)
            if not self._referrers[ref]:
                del self._referrers[ref]

    def _reorder(self, id: str, old: Kind | None, new: Kind | None) -> None:
        for kinds, order in self._orders.items():
            if new in kinds and old not in kinds:
                insort(order, id)
            elif old in kinds and new not in kinds:
                del order[bisect_left(order, id)]
