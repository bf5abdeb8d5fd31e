"""A draft collects the edits of one write and checks them, without changing the model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from logic_actors.errors import Code, Notice, ToolError
from logic_actors.limits import Limits
from logic_actors.model.invariants import ChangedModel
from logic_actors.model.items import LOGICAL_KINDS, Item, Kind
from logic_actors.model.model import Change, ItemT, Model
from logic_actors.text import byte_size, quoted, well_formed

MAX_ID_CHARACTERS = 200
# A batch's default motivation is copied into every item, so a write can be far larger than its request.
_MOST_BODIES_A_WRITE = 8


def is_id(text: str) -> bool:
    return 0 < len(text) <= MAX_ID_CHARACTERS and text.isprintable()


class Draft:
    def __init__(self, model: Model, limits: Limits, now: float) -> None:
        self.model = model
        self.warnings: list[Notice] = []
        self.index: int | None = None
        """The position in a batch of the op being drafted."""
        self._limits = limits
        self._now = now
        self._changed: dict[str, Item | None] = {}
        self._after = ChangedModel(model, self._changed)
        self._indexes: dict[str, int] = {}
        self._bytes = 0
        self._sorts = model.sorts
        self._reset = self._whole = False

    def get(self, id: str) -> Item | None:
        return self._after.get(id)

    @property
    def changed(self) -> Mapping[str, Item | None]:
        return self._changed

    def all(self, cls: type[ItemT]) -> dict[str, ItemT]:
        """Return the items of one class as they would be after the write, by id."""
        after = {**self.model.all(cls), **self._changed}
        return {id: item for id, item in after.items() if isinstance(item, cls)}

    def amend(self, item: Item) -> None:
        """Put another state of a live item in its place. It gets a new version unless this write gave it one."""
        if item is not self.get(item.id):
            self._check_size(item)
            version = item.version + (item.id not in self._changed)
            self._changed[item.id] = replace(item, version=version, created_at=self._now)

    def put(self, cls: type[Item], id: str, /, **fields: Any) -> bool:
        """Set an item, and return whether that changed it."""
        old = self.get(id)
        self.check_id(cls.type, id)
        version = (old.version if old else self._last_version(id)) + 1
        item = cls(id=id, version=version, created_at=self._now, **fields)
        if old and old.canonical == item.canonical:
            return False
        self._check_size(item)
        self._set(id, item)
        return True

    def remove(self, kind: Kind, id: str) -> None:
        old = self.get(id)
        if old is None or old.type is not kind:
            raise self.model.unknown(id, kind)
        self._set(id, None)

    def become(self, target: Model) -> None:
        """Replace the items and sorts with those of `target`. An item's version never decreases."""
        for id in self.model.items.keys() - target.items.keys():
            self._set(id, None)
        for id, item in target.items.items():
            old = self.model.items.get(id)
            if old is None or old.canonical != item.canonical:
                last = old.version if old else self._last_version(id)
                self._set(id, replace(item, version=max(item.version, last + 1), created_at=self._now))
        self._sorts, self._whole = target.sorts, True

    def reset(self) -> None:
        self.become(Model())
        self._reset = bool(self.model.items or self.model.retired)

    def finish(self) -> Change:
        """Return the net change. Raise ToolError if it would leave an invalid model."""
        for id, item in list(self._changed.items()):
            stored = self.model.items.get(id)
            if item is stored or (item and stored and item.canonical == stored.canonical):
                del self._changed[id]
        self._check_count()
        if violation := next(self._after.violations(), None):
            error = ToolError(Code.INVALID_REQUEST, violation.message, violation.details)
            raise at_op(error, self._indexes.get(violation.culprit))
        sorts = None if self._sorts == self.model.sorts else self._sorts
        return Change(self._changed, sorts, self._reset, self._whole)

    def blamed(self, error: ToolError) -> ToolError:
        """Return an error about the whole change with the index of the op that most likely caused it."""
        if error.code in (Code.BUSY, Code.STORE, Code.SOLVER_ERROR):
            return error
        index = self._indexes.get(error.details.get("id", ""), self._indexes.get(error.culprit))
        if index is None:
            edits = {id: self._indexes[id] for id in self._changed if id in self._indexes}
            replaced = [index for id, index in edits.items() if self.model.kind_of(id) in (Kind.BUNDLE, Kind.RULE)]
            index = min(replaced or edits.values(), default=None)
        return at_op(error, index)

    def _set(self, id: str, item: Item | None) -> None:
        self._changed[id] = item
        if self.index is not None:
            self._indexes[id] = self.index

    def _last_version(self, id: str) -> int:
        past = self.model.items.get(id) or self.model.retired.get(id)
        return past.version if past and past.type in LOGICAL_KINDS else 0

    def check_id(self, kind: Kind, id: str) -> None:
        live = self.get(id)
        past = self.model.items.get(id) or self.model.retired.get(id)
        if live and live.type is not kind:
            message = f"The id {id!r} belongs to {live.type.a_noun}. Choose another for this {kind.noun}."
            raise ToolError(Code.INVALID_REQUEST, message, {"id": id, "owner": live.type.value})
        if not live and past and past.type in LOGICAL_KINDS and past.type is not kind:
            message = f"The id {id!r} stays reserved for a removed {past.type.noun} until a reset. Choose another."
            raise ToolError(Code.INVALID_REQUEST, message, {"id": id, "owner": past.type.value})
        if not past and not is_id(id):
            message = f"{quoted(id, 60)} cannot be an id. Use 1 to {MAX_ID_CHARACTERS} printable characters."
            raise ToolError(Code.INVALID_REQUEST, message)

    def _check_size(self, item: Item) -> None:
        most = self._limits.item_bytes
        # The JSON is never shorter than the text in it, so nearly every item passes without being measured.
        if len(item.canonical) > most and (size := max(map(_text_bytes, _fields(item)))) > most:
            raise ToolError(
                Code.LIMIT,
                f"{item.type.noun.capitalize()} {item.id!r} has a text of {size:,} bytes, and the limit is {most:,}. "
                "Split it into several items.",
                {"id": item.id, "limit": most},
            )
        self._bytes += len(item.canonical)
        if self._bytes > (most := _MOST_BODIES_A_WRITE * self._limits.body_bytes):
            raise ToolError(Code.LIMIT, f"This write comes to over {most:,} bytes. Split it into several calls.")

    def _check_count(self) -> None:
        added = [id for id, item in self._changed.items() if item and id not in self.model.items]
        growth = len(added) - sum(item is None for item in self._changed.values())
        excess = len(self.model.items) + growth - self._limits.session_items
        if growth > 0 and excess > 0:
            error = ToolError(
                Code.LIMIT,
                f"A session holds at most {self._limits.session_items:,} items, and this write would make it "
                f"{self._limits.session_items + excess:,}. Remove some, or use another session.",
                {"limit": self._limits.session_items},
            )
            raise at_op(error, self._indexes.get(added[-min(excess, len(added))]))


def at_op(error: ToolError, index: int | None) -> ToolError:
    """Return the error with the position of its op in a batch, if it has one."""
    if index is None:
        return error
    return ToolError(error.code, f"ops[{index}]: {error.message}", error.details | {"index": index})


def _fields(item: Item) -> list[object]:
    record = item.record()
    nested = [value for value in record.values() if isinstance(value, dict)]
    return [value for fields in (record, *nested) for value in fields.values() if value not in nested]


def _text_bytes(value: object) -> int:
    if isinstance(value, dict):
        return _text_bytes([*value, *value.values()])
    if isinstance(value, list):
        return sum(map(_text_bytes, value)) + len(value) - 1
    return byte_size(well_formed(str(value)))
