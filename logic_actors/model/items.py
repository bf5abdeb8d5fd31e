"""The six kinds of item. `record()` gives the stored form, which `records` reads back."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, TypeAlias

from logic_actors.language.inputs import FactValue, Lang

Content: TypeAlias = str | list[str]
Record: TypeAlias = dict[str, Any]

compact_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


class Kind(StrEnum):
    BUNDLE = "bundle"
    RULE = "rule"
    EXPECTATION = "expectation"
    CONCEPT = "concept"
    CODE_BINDING = "code_binding"
    TRACKED = "tracked"

    @property
    def noun(self) -> str:
        return "tracked item" if self is Kind.TRACKED else self.replace("_", " ")

    @property
    def plural(self) -> str:
        """The name of this kind's section in a snapshot, a model file and a listing."""
        return self.value if self is Kind.TRACKED else f"{self}s"

    @property
    def a_noun(self) -> str:
        return ("an " if self is Kind.EXPECTATION else "a ") + self.noun


class ExpectationKind(StrEnum):
    ALWAYS = "always"
    NEVER = "never"
    POSSIBLE = "possible"
    ENTAILS = "entails"
    EQUIVALENT = "equivalent"
    INVARIANT = "invariant"

    @property
    def relates_rules(self) -> bool:
        """Whether it compares two rules. The other kinds judge a claim."""
        return self in (ExpectationKind.ENTAILS, ExpectationKind.EQUIVALENT)


class Staleness(StrEnum):
    """Why a code binding no longer matches its code."""

    CHANGED = "changed"
    MISSING = "missing"


LOGICAL_KINDS = frozenset({Kind.BUNDLE, Kind.RULE, Kind.EXPECTATION, Kind.TRACKED})
"""The kinds that the solver sees. Once removed, such an item keeps its id and its version count until a reset."""


def joined(content: Content) -> str:
    return content if isinstance(content, str) else "\n".join(content)


def without_empty(record: Record) -> Record:
    return {key: value for key, value in record.items() if value or value == 0}


class Motivation(NamedTuple):
    rationale: str = ""
    """This is empty only in items inherited from the original server."""
    motivated_by: str | None = None

    def record(self) -> Record:
        return without_empty({"rationale": self.rationale, "motivatedByItem": self.motivated_by})


class Position(NamedTuple):
    line: int
    col: int | None = None

    def record(self) -> Record:
        return without_empty(self._asdict())


@dataclass(frozen=True, kw_only=True)
class Item:
    type: ClassVar[Kind]
    id: str
    motivation: Motivation = field(default=Motivation())
    version: int = 1
    created_at: float = 0

    def links(self) -> Iterator[tuple[Kind, str]]:
        """Yield the kind and id of each item that this one refers to. Those must stay live."""
        return iter(())

    @property
    def format(self) -> int:
        """The oldest store format that can hold this item."""
        return 1

    def record(self) -> Record:
        """Return the stored form, without the version and the time."""
        return {"id": self.id, "type": self.type.value, **self._own_record(), "motivation": self.motivation.record()}

    def _own_record(self) -> Record:
        raise NotImplementedError

    @cached_property
    def canonical(self) -> str:
        """The JSON of `record()`. Items are compared by it, and snapshots are built from it."""
        return compact_json(self.record())


@dataclass(frozen=True, kw_only=True)
class TextItem(Item):
    lang: Lang
    content: Content

    @property
    def text(self) -> str:
        return joined(self.content)

    def _own_record(self) -> Record:
        return {"lang": self.lang, "content": self.content}


class Bundle(TextItem):
    type = Kind.BUNDLE

    @property
    def format(self) -> int:
        return 2 if self.lang is Lang.PYTHON else 1


@dataclass(frozen=True, kw_only=True)
class Rule(TextItem):
    type = Kind.RULE
    intent: str | None = None

    def _own_record(self) -> Record:
        return super()._own_record() | without_empty({"intent": self.intent})


@dataclass(frozen=True, kw_only=True)
class Expectation(Item):
    type = Kind.EXPECTATION
    kind: ExpectationKind
    a_ref: str | None = None
    b_ref: str | None = None
    claim: Content | None = None
    claim_lang: Lang | None = None
    facts: Mapping[str, FactValue] = field(default_factory=dict)
    of: str | None = None
    """The class that an invariant is about."""
    steps: tuple[str, ...] = ()
    """The methods that an invariant's sequences call. If empty, they are the public ones."""
    waived: str | None = None
    """Why it decides neither a verdict nor the gate."""

    @property
    def format(self) -> int:
        has_plain_facts = all(isinstance(value, int | float | str) for value in self.facts.values())
        return 1 if has_plain_facts and not self.waived and self.kind is not ExpectationKind.INVARIANT else 2

    @property
    def heading(self) -> str:
        """Its kind, as in `always` or `invariant of Order (pay, ship)`."""
        return self.kind + f" of {self.of}" * bool(self.of) + f" ({', '.join(self.steps)})" * bool(self.steps)

    def links(self) -> Iterator[tuple[Kind, str]]:
        return ((Kind.RULE, ref) for ref in (self.a_ref, self.b_ref) if ref is not None)

    def _own_record(self) -> Record:
        content = {
            "kind": self.kind,
            "a_ref": self.a_ref,
            "b_ref": self.b_ref,
            "claim": self.claim,
            "claim_lang": self.claim_lang,
            "facts": dict(sorted(self.facts.items())),
            "of": self.of,
            "steps": list(self.steps),
            "waived": self.waived,
        }
        return {"lang": "expect", "content": without_empty(content)}


class TrackedValue(NamedTuple):
    """Where one name's value stands in a tracked file: under a `key`, or on the line that matches a `pattern`."""

    name: str
    key: str | None = None
    pattern: str | None = None
    unit: str | None = None

    def record(self) -> Record:
        return without_empty(self._asdict())


class Reading(NamedTuple):
    """What a tracked item last took from its files."""

    values: Mapping[str, bool | int | Fraction | str]
    code: str = ""
    """The Python bundle that its symbols make."""

    def record(self) -> Record:
        values = {name: {"real": str(each)} if type(each) is Fraction else each for name, each in self.values.items()}
        return without_empty({"values": values, "code": self.code})


@dataclass(frozen=True, kw_only=True)
class Tracked(Item):
    """Settings and Python symbols that are read from a file of the project."""

    type = Kind.TRACKED
    path: str
    values: tuple[TrackedValue, ...] = ()
    symbols: tuple[str, ...] = ()
    reading: Reading | None = None
    """This is None only until the files are first read, which is before the item is stored."""
    unreadable: str | None = None
    """Why the files can no longer be read. The old reading then serves only to compile the items that use it."""
    folder: str | None = None
    """The project folder in which the files were seen when this version was stored."""

    @property
    def format(self) -> int:
        return 2

    def same_values(self, other: "Tracked") -> list[str]:
        """Return the names that have the same value in both readings."""
        ours, theirs = (item.reading.values if item.reading else {} for item in (self, other))
        return [name for name, value in ours.items() if repr(value) == repr(theirs.get(name))]

    def selection(self) -> Record:
        """Return what is tracked, as the `track` op gives it."""
        values = [value.record() for value in self.values]
        return without_empty({"path": self.path, "values": values, "symbols": list(self.symbols)})

    def _own_record(self) -> Record:
        reading = self.reading and self.reading.record()
        return self.selection() | without_empty(
            {"reading": reading, "unreadable": self.unreadable, "folder": self.folder}
        )


@dataclass(frozen=True, kw_only=True)
class ContextItem(Item):
    """A concept or a code binding. It links to other items, and the solver does not see it."""

    link_fields: ClassVar[Mapping[str, Kind]]
    """The names of the fields that hold ids, with the kind of item that each refers to."""
    related_rule_ids: tuple[str, ...] = ()
    related_expectation_ids: tuple[str, ...] = ()

    def links(self) -> Iterator[tuple[Kind, str]]:
        return ((kind, ref) for name, kind in self.link_fields.items() for ref in getattr(self, name))

    def link_record(self) -> Record:
        return {name: list(getattr(self, name)) for name in self.link_fields}


_LOGIC_LINKS = {"related_rule_ids": Kind.RULE, "related_expectation_ids": Kind.EXPECTATION}


@dataclass(frozen=True, kw_only=True)
class Concept(ContextItem):
    type = Kind.CONCEPT
    link_fields = _LOGIC_LINKS | {"related_code_binding_ids": Kind.CODE_BINDING}
    concept: str
    meaning: str
    primary_symbols: tuple[str, ...] = ()
    related_code_binding_ids: tuple[str, ...] = ()

    def _own_record(self) -> Record:
        own = {"concept": self.concept, "meaning": self.meaning, "primary_symbols": list(self.primary_symbols)}
        return own | self.link_record()


@dataclass(frozen=True, kw_only=True)
class Binding(ContextItem):
    type = Kind.CODE_BINDING
    link_fields = _LOGIC_LINKS | {"related_concept_ids": Kind.CONCEPT}
    path: str
    kind: str = "source"
    start: Position | None = None
    end: Position | None = None
    line_excerpt: str | None = None
    symbols_used: tuple[str, ...] = ()
    stale: Staleness | None = None
    related_concept_ids: tuple[str, ...] = ()

    def place(self) -> Record:
        """Return the `path`, with `from` and `to` where they are set."""
        ends = {"from": self.start, "to": self.end}
        return {"path": self.path} | {name: end.record() for name, end in ends.items() if end}

    def _own_record(self) -> Record:
        optional = {"line_excerpt": self.line_excerpt, "symbols_used": list(self.symbols_used), "stale": self.stale}
        return {**self.place(), "kind": self.kind, **without_empty(optional), **self.link_record()}
