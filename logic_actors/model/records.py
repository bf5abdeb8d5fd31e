"""Converts items to and from their stored form. Only fields that the original server left out may be missing."""

import json
import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

from logic_actors.errors import Code, ToolError
from logic_actors.language.inputs import Lang
from logic_actors.model import items
from logic_actors.model.items import LOGICAL_KINDS, Content, Item, Kind, Position, Record, compact_json
from logic_actors.model.model import Model, State

FORMAT = 2
"""The newest format. What is written takes the oldest format that can hold it."""

_RULE_LANGS = (Lang.PYEXPR, Lang.SMT2)
_REQUIRED: Any = object()


def format_of(stored: Iterable[Item | None]) -> int:
    """Return the oldest format that can hold these items."""
    return max((item.format for item in stored if item), default=1)


def stored_json(item: Item) -> str:
    enabled = ',"enabled":true' if item.type in LOGICAL_KINDS else ""
    return f'{item.canonical[:-1]},"version":{item.version}{enabled},"created_at":{float(item.created_at)!r}}}'


def read_item(kind: Kind, id: str, record: Record) -> Item:
    """Read an item from its stored form. Raise ValueError if the record is malformed."""
    try:
        why = member(record, "motivation", dict, {})
        common = {
            "id": id,
            "motivation": items.Motivation(
                member(why, "rationale", str, ""), member(why, "motivatedByItem", str, None)
            ),
            "version": member(record, "version", int, 1),
            "created_at": float(member(record, "created_at", (int, float), 0)),
        }
        return _READERS[kind](record, common)
    except (ValueError, ArithmeticError) as error:
        raise ValueError(f"{kind.noun} {id!r}: {error}") from None


def read_typed_item(record: Record) -> Item:
    return read_item(Kind(member(record, "type", str)), member(record, "id", str), record)


def read_sorts(record: Record) -> Mapping[str, str]:
    sorts: dict[str, str] = member(record, "symbols", dict, {})
    if not all(sort in ("Int", "Real", "Bool", "String") for sort in sorts.values()):
        raise ValueError("'symbols' holds an unknown sort")
    return sorts


def member(record: object, key: str, wanted: type | tuple[type, ...], default: Any = _REQUIRED) -> Any:
    if not isinstance(record, dict):
        raise ValueError(f"an object with {key!r} was expected")
    value: Any = record.get(key)
    if value is None and default is not _REQUIRED:
        return default
    if type(value) not in (wanted if isinstance(wanted, tuple) else (wanted,)):
        raise ValueError(f"{key!r} is missing or of the wrong type")
    if (wanted is int and not 0 <= value < 10**15) or (type(value) is float and not math.isfinite(value)):
        raise ValueError(f"{key!r} is out of range")
    return value


def dump_model(model: Model) -> str:
    """Serialise the live items and inherited sorts. Versions and times are left out, so equal models match."""
    records = ",".join([model.items[id].canonical for id in sorted(model.items)])
    sorts = compact_json(dict(sorted(model.sorts.items())))
    return f'{{"format":{format_of(model.items.values())},"symbols":{sorts},"items":[{records}]}}'


def load_model(text: str) -> Model:
    try:
        document = parse_json(text)
        if member(document, "format", int) > FORMAT:
            raise ToolError(Code.STORE, "This model was saved by a newer version of logic-actors. Upgrade to load it.")
        live = [read_typed_item(record) for record in member(document, "items", list)]
        return Model(State(0, live, {}, read_sorts(document)))
    except ValueError as error:
        raise ToolError(Code.STORE, f"The saved model is damaged ({error}). Restore it from a backup.") from None


def parse_json(text: str | bytes) -> Any:
    try:
        # The hook runs Python code, which lets other threads take the interpreter while a large document is read.
        return json.loads(text, object_hook=lambda record: record)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _strings(record: Record, key: str) -> tuple[str, ...]:
    values = member(record, key, list, ())
    if not all(isinstance(value, str) for value in values):
        raise ValueError(f"{key!r} must hold only strings")
    return tuple(values)


def _links(record: Record, names: Iterable[str]) -> Record:
    return {name: _strings(record, name) for name in names}


def _content(record: Record, key: str) -> Content:
    content = member(record, key, (str, list))
    return content if isinstance(content, str) else list(_strings(record, key))


def _one_of(record: Record, key: str, choices: Iterable[str], default: Any = _REQUIRED) -> Any:
    value = member(record, key, str, default)
    for choice in (*choices, default):
        if choice == value:
            return choice
    raise ValueError(f"{key!r} cannot be {value!r}")


def _position(record: Record, key: str) -> Position | None:
    position = member(record, key, dict, None)
    return Position(member(position, "line", int), member(position, "col", int, None)) if position else None


def _bundle(record: Record, common: Record) -> Item:
    lang = _one_of(record, "lang", (Lang.SMT2, Lang.PYDECL, Lang.PYTHON), Lang.SMT2)
    return items.Bundle(lang=lang, content=_content(record, "content"), **common)


def _rule(record: Record, common: Record) -> Item:
    lang = _one_of(record, "lang", _RULE_LANGS)
    return items.Rule(
        lang=lang, content=_content(record, "content"), intent=member(record, "intent", str, None), **common
    )


def _expectation(record: Record, common: Record) -> Item:
    content = member(record, "content", dict)
    kind = _one_of(content, "kind", items.ExpectationKind)
    common = common | {"waived": member(content, "waived", str, None)}
    if kind is items.ExpectationKind.INVARIANT:
        common |= {"of": member(content, "of", str), "steps": _strings(content, "steps")}
    if kind.relates_rules:
        a_ref, b_ref = member(content, "a_ref", str), member(content, "b_ref", str)
        return items.Expectation(kind=kind, a_ref=a_ref, b_ref=b_ref, **common)
    facts = member(content, "facts", dict, {})
    for name in facts:
        member(facts, name, (bool, int, float, str, list, dict), None)
    lang = _one_of(content, "claim_lang", _RULE_LANGS)
    return items.Expectation(kind=kind, claim=_content(content, "claim"), claim_lang=lang, facts=facts, **common)


def _tracked(record: Record, common: Record) -> Item:
    values = tuple(
        items.TrackedValue(
            member(value, "name", str), *(member(value, key, str, None) for key in ("key", "pattern", "unit"))
        )
        for value in member(record, "values", list, ())
    )
    reading = member(record, "reading", dict)
    settings = member(reading, "values", dict, {})
    return items.Tracked(
        path=member(record, "path", str),
        values=values,
        symbols=_strings(record, "symbols"),
        reading=items.Reading(
            {value.name: _setting(settings, value.name) for value in values}, member(reading, "code", str, "")
        ),
        unreadable=member(record, "unreadable", str, None),
        folder=member(record, "folder", str, None),
        **common,
    )


def _setting(settings: Record, name: str) -> Any:
    value = member(settings, name, (bool, int, str, dict))
    return Fraction(member(value, "real", str)) if isinstance(value, dict) else value


def _concept(record: Record, common: Record) -> Item:
    return items.Concept(
        concept=member(record, "concept", str),
        meaning=member(record, "meaning", str, ""),
        primary_symbols=_strings(record, "primary_symbols"),
        **_links(record, items.Concept.link_fields),
        **common,
    )


def _binding(record: Record, common: Record) -> Item:
    # Early stores of the original server have an `anchor` in place of `from`.
    anchor = record.get("anchor")
    anchored = Position(anchor["line"]) if isinstance(anchor, dict) and isinstance(anchor.get("line"), int) else None
    return items.Binding(
        path=member(record, "path", str),
        kind=member(record, "kind", str, "source"),
        start=_position(record, "from") or anchored,
        end=_position(record, "to"),
        line_excerpt=member(record, "line_excerpt", str, None),
        symbols_used=_strings(record, "symbols_used"),
        stale=_one_of(record, "stale", items.Staleness, None),
        **_links(record, items.Binding.link_fields),
        **common,
    )


_READERS = {
    Kind.BUNDLE: _bundle,
    Kind.RULE: _rule,
    Kind.EXPECTATION: _expectation,
    Kind.CONCEPT: _concept,
    Kind.CODE_BINDING: _binding,
    Kind.TRACKED: _tracked,
}
