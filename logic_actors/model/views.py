"""Renders an item for the tools, at each level of detail."""

from enum import IntEnum

from logic_actors.language.values import to_wire
from logic_actors.model.items import (
    Binding,
    Bundle,
    Concept,
    Expectation,
    Item,
    Reading,
    Record,
    Rule,
    Tracked,
    compact_json,
    without_empty,
)
from logic_actors.model.model import Model

_SUMMARY_CHARACTERS = 120


class Detail(IntEnum):
    MINIMAL = 0
    COMPACT = 1
    MORE = 2
    FULL = 3


def view(model: Model, item: Item, detail: Detail) -> Record:
    minimal, compact, more, full = _levels(model, item, detail)
    shown: Record = {"id": item.id, "type": item.type.value}
    for fields in (minimal, compact, more, full)[: detail + 1]:
        shown |= fields
    if detail is Detail.FULL:
        shown["motivation"] = item.motivation.record()
        if (cause := item.motivation.motivated_by) and cause not in model.items:
            shown["motivation"]["note"] = f"{cause!r}, which motivated this item, has been removed."
    return without_empty(shown)


def _levels(model: Model, item: Item, detail: Detail) -> tuple[Record, Record, Record, Record]:
    """Return the fields that each of the four levels of detail adds."""
    bound = {"related_code_bindings": _bindings(model, item)} if detail >= Detail.MORE else {}
    match item:
        case Bundle() | Rule():
            return (
                {"lang": item.lang},
                {"summary": _summary(item), "intent": item.intent if isinstance(item, Rule) else None},
                bound,
                {"summary": None, "version": item.version, "content": item.content},
            )
        case Expectation():
            subject = {"a_ref": item.a_ref, "b_ref": item.b_ref, "claim": item.claim, "facts": dict(item.facts)}
            subject |= {"of": item.of, "steps": list(item.steps), "waived": item.waived}
            return {"kind": item.kind}, subject, bound, {"version": item.version}
        case Tracked():
            reading = item.reading if item.reading and not item.unreadable else Reading({})
            settings = {name: to_wire(value) for name, value in reading.values.items()}
            return (
                {"path": item.path, "unreadable": item.unreadable},
                {"settings": settings, "symbols": list(item.symbols)},
                {"values": [value.record() for value in item.values]},
                {"version": item.version, "content": reading.code},
            )
        case Concept():
            full = {"primary_symbols": list(item.primary_symbols), "version": item.version}
            return {"concept": item.concept}, {"meaning": item.meaning}, item.link_record() | bound, full
        case _:
            assert isinstance(item, Binding)
            code = {"line_excerpt": item.line_excerpt, "symbols_used": list(item.symbols_used)}
            return item.place(), {"kind": item.kind, "stale": item.stale}, item.link_record(), code


def tracked_text(item: Tracked) -> str:
    """Return what an item tracks, in one line: `values.yaml: replicas = 2, backoff`."""
    values = item.reading.values if item.reading and not item.unreadable else {}
    settings = [
        f"{each.name} = {compact_json(to_wire(values[each.name]))}" if values else each.name for each in item.values
    ]
    return f"{item.path}: {', '.join([*settings, *item.symbols])}"


def _bindings(model: Model, item: Item) -> list[Record]:
    if isinstance(item, Concept):
        live = model.all(Binding)
        bindings = [live[id] for id in item.related_code_binding_ids if id in live]
    else:
        bindings = model.linking(Binding, [item.id])
    return [{"id": binding.id, **binding.place()} for binding in bindings]


def _summary(item: Bundle | Rule) -> str:
    text = item.content if isinstance(item.content, str) else " ".join(item.content)
    text = text.strip().replace("\r\n", " ").replace("\n", " ")
    return text if len(text) <= _SUMMARY_CHARACTERS else text[: _SUMMARY_CHARACTERS - 3] + "..."
