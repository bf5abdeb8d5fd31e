"""Describes one item: what it says, how it stands, and for a failing expectation the rules and code behind it."""

from collections.abc import Sequence

from logic_actors.model import Binding, Item, Tracked
from logic_actors.model.views import Detail, view
from logic_actors.session.session import Session
from logic_actors.solver.replayed import replay_of
from logic_actors.solver.results import ExpectationStatus
from transport.console.health import Health
from transport.console.listing import row
from transport.console.names import code_of, definitions
from transport.protocol.messages import Json

MOST_LINKS = 30
MOST_BEHIND = 12
MOST_PLACES = 6


def live_item(session: Session, id: str) -> Item:
    if id not in session.model.items:
        raise session.model.unknown(id)
    return session.model.items[id]


def item_details(session: Session, item: Item, health: Health, related: Sequence[str]) -> Json:
    """`related` are the ids that names join to the item, nearest first."""
    model = session.model
    linked = sorted({*model.referrers(item.id), *(id for _, id in item.links())})
    details = {
        "item": view(model, item, Detail.FULL),
        "mark": health.mark(item),
        "counterexample": health.counterexample(item.id),
        "linked": linked[:MOST_LINKS],
        "linked_count": len(linked),
        "changed_at": item.created_at,
        "code": _code(session, item, health),
        "places": _places(session, item, health),
        "lost": session.sources.places.in_value(loss.message) if (loss := health.losses.get(item.id)) else None,
    }
    result = health.expectations.get(item.id)
    if result is None or result.status is ExpectationStatus.PASS:
        return details
    details["outcome"] = health.outcome(item.id, session.sources.places)
    if result.status is ExpectationStatus.FAIL:
        blame, raised = health.blames.get(item.id), replay_of(result.counterexample).raised
        ids = [id for id in dict.fromkeys(blame.ids if blame else related) if id in model.items]
        details["behind_count"] = len(ids)
        details["behind"] = [
            row(each, health) | {"places": _places(session, each, health)[:MOST_PLACES]}
            for each in (model.items[id] for id in ids[:MOST_BEHIND])
        ]
        if raised and raised.item in model.items:
            details["code"] = _code(session, model.items[raised.item], health, item.id)
    return details


def _code(session: Session, item: Item, health: Health, only: str | None = None) -> Json | None:
    """Returns the item's Python, with each line's place in the files, and the lines on which something fails."""
    if not (text := code_of(item)) or (isinstance(item, Tracked) and item.unreadable):
        return None
    marks = [
        {"line": raised.line, "text": f"{raised.name} is raised here: {id} {outcome}"}
        for id, outcome, raised in health.raises()
        if health.is_current and raised.item == item.id and only in (None, id)
    ]
    seen = session.sources.observer.seen.get(item.id)
    origins = [[origin.path, origin.line] for origin in seen.result.origins] if seen else []
    return {"id": item.id, "text": text, "origins": origins, "marks": marks}


def _places(session: Session, item: Item, health: Health) -> list[Json]:
    """Returns where the item stands in the project's files. A tracked item's lines are known once it has been read."""
    if not isinstance(item, Tracked):
        return [
            binding.place() | {"text": binding.line_excerpt, "mark": health.mark(binding)}
            for binding in session.model.linking(Binding, [item.id])
        ]
    seen = session.sources.observer.seen.get(item.id)
    if seen is None or seen.result.reading != item.reading:
        return [{"path": item.path}]
    places = [{"path": item.path, "from": {"line": line}, "text": name} for name, line in seen.result.lines.items()]
    lines = definitions(code_of(item))
    origins = {name: seen.result.origins[lines[name] - 1] for name in item.symbols if name in lines}
    return places + [{"path": at.path, "from": {"line": at.line}, "text": name} for name, at in origins.items()]
