"""Filters, sorts and pages a session's items, with those that need attention first."""

from collections import Counter
from collections.abc import Sequence

from logic_actors.model import Binding, Bundle, Concept, Expectation, Item, Kind, Rule, Tracked
from logic_actors.model.items import joined
from logic_actors.model.views import tracked_text
from logic_actors.text import shortened
from transport.console.health import TROUBLE, Health
from transport.console.names import code_of, definitions
from transport.protocol.messages import Json

TEXT_CHARACTERS = 300
_URGENCY = {mark: rank for rank, mark in enumerate(TROUBLE)}
_KINDS = (Kind.EXPECTATION, Kind.TRACKED, Kind.RULE, Kind.BUNDLE, Kind.CONCEPT, Kind.CODE_BINDING)


def page_of(items: Sequence[Item], health: Health, query: str, kind: str, offset: int, limit: int) -> Json:
    """Returns one page. Its `counts` are of the items that match the query, whatever their kind."""
    if words := query.casefold().split():
        items = [item for item in items if _has_all(item, words)]
    counts = Counter(item.type for item in items)
    wanted = sorted((item for item in items if kind in ("", item.type)), key=lambda item: rank(item, health))
    if offset >= len(wanted):  # The list has shrunk since the browser's last page.
        offset = max(0, len(wanted) - 1) // limit * limit
    rows = [row(item, health) for item in wanted[offset : offset + limit]]
    return {"counts": counts, "total": len(wanted), "offset": offset, "items": rows}


def rank(item: Item, health: Health) -> tuple[int, int, str]:
    return _URGENCY.get(health.mark(item) or "", len(TROUBLE)), _KINDS.index(item.type), item.id


def row(item: Item, health: Health) -> Json:
    return {
        "id": item.id,
        "type": item.type,
        "text": shortened(text_of(item), TEXT_CHARACTERS),
        "mark": health.mark(item),
    }


def text_of(item: Item) -> str:
    match item:
        case Bundle() if defined := definitions(code_of(item)):
            return f"Python: {', '.join(defined)}"
        case Bundle() | Rule():
            return item.text
        case Expectation(claim=None):
            return f"{item.a_ref} {item.kind} {item.b_ref}"
        case Expectation():
            given = ", ".join(f"{name} = {value!r}" for name, value in item.facts.items())
            return f"{item.heading}: {joined(item.claim or '')}" + (f", given {given}" if given else "")
        case Tracked():
            return tracked_text(item)
        case Concept():
            return f"{item.concept}: {item.meaning}"
        case _:
            assert isinstance(item, Binding)
            return f"{item.path}:{item.start.line}" if item.start else item.path


def _has_all(item: Item, words: list[str]) -> bool:
    intent = item.intent if isinstance(item, Rule) else None
    text = f"{item.id} {text_of(item)} {code_of(item)} {item.motivation.rationale} {intent or ''}".casefold()
    return all(word in text for word in words)
