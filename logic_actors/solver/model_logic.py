"""Converts a model, and a change to it, into the inputs of the solver."""

from logic_actors.language.inputs import Text
from logic_actors.model import Bundle, Change, Expectation, Item, Model, Rule
from logic_actors.model.items import joined
from logic_actors.solver.requests import Expected, Logic, Statement, ValidateWrite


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
    if isinstance(item, Expectation):
        claim = None if item.claim is None or item.claim_lang is None else Text(item.claim_lang, joined(item.claim))
        return Expected(item.kind, item.a_ref, item.b_ref, claim, dict(sorted(item.facts.items())) or None)
    return None
