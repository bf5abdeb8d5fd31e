"""Converts a model, and a change to it, into the inputs of the solver."""

from collections.abc import Collection, Iterable
from fractions import Fraction

from logic_actors.language.inputs import Invariant, Lang, Text
from logic_actors.language.values import to_wire
from logic_actors.model import Bundle, Change, Expectation, Item, Model, Rule, Tracked
from logic_actors.model.items import joined
from logic_actors.solver.requests import Expected, Hypothesis, Logic, Statement, ValidateWrite


def all_logic(model: Model) -> dict[str, Logic]:
    return {id: logic for id, item in model.items.items() if (logic := logic_of(item))}


def validation_of(model: Model, change: Change) -> ValidateWrite | None:
    """Return the request that validates a change, or None if the change resets the model or affects no logic."""
    if change.reset:
        return None
    changes = {}
    for id, item in change.items.items():
        new, old = logic_of(item), logic_of(model.items.get(id))
        # To Python the facts `1` and `true` are equal.
        if new != old or (isinstance(new, Expected) and repr(new) != repr(old)):
            changes[id] = new
    return ValidateWrite(changes, change.sorts, whole=change.whole) if changes or change.sorts is not None else None


def logic_of(item: Item | None) -> Logic | None:
    if isinstance(item, Bundle | Rule):
        return Statement(isinstance(item, Bundle), item.lang, item.text)
    if isinstance(item, Tracked):
        return _tracked_logic(item)
    if isinstance(item, Expectation):
        facts = dict(sorted(item.facts.items())) or None
        return Expected(item.kind, item.a_ref, item.b_ref, _claim(item), facts, bool(item.waived))
    return None


def _claim(item: Expectation) -> Text | Invariant | None:
    if item.claim is None or item.claim_lang is None:
        return None
    text = joined(item.claim)
    return Text(item.claim_lang, text) if item.of is None else Invariant(text, item.of, item.steps)


def _tracked_logic(item: Tracked) -> Statement:
    code, is_unreadable = item.reading.code if item.reading else "", item.unreadable is not None
    if not item.values:
        return Statement(True, Lang.PYTHON, code or "pass", is_unreadable=is_unreadable)
    rule = _settings_rule(item, [value.name for value in item.values] if is_unreadable else ())
    return Statement(False, Lang.SETTINGS, rule, code, is_unreadable)


def patch_of(items: Iterable[Tracked], free: Collection[str] = ()) -> Hypothesis:
    """Return the patch that gives tracked items these readings, and leaves the names in `free` without a value."""
    rules, bundles = {}, {}
    for item in items:
        if item.values:
            rules[item.id] = Text(Lang.SETTINGS, _settings_rule(item, free))
        if item.reading and item.symbols:
            bundles[item.id] = Text(Lang.PYTHON, item.reading.code)
    return Hypothesis(set_rules=rules, set_bundles=bundles)


def _settings_rule(item: Tracked, free: Collection[str]) -> str:
    """Return the rule that sets an item's names. For one in `free`, the value only tells its sort."""
    literals = {name: _literal(value) for name, value in item.reading.values.items()} if item.reading else {}
    settings = {name: f"{name} == {literals.get(name, name)}" for name, *_ in item.values}
    return " and ".join(f"(True or {text})" if name in free else text for name, text in settings.items())


def _literal(value: bool | int | Fraction | str) -> str:
    if not isinstance(value, Fraction):
        return repr(value)
    return f"{value}.0" if value.denominator == 1 else str(to_wire(value))
