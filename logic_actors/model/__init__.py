"""A session's items, the edits to them and the invariants between them. This package does no I/O."""

from logic_actors.model.items import (
    Binding,
    Bundle,
    Concept,
    Expectation,
    ExpectationKind,
    Item,
    Kind,
    Motivation,
    Position,
    Rule,
    Staleness,
    Tracked,
)
from logic_actors.model.model import Change, Model
from logic_actors.model.records import dump_model, load_model

__all__ = [
    "Binding",
    "Bundle",
    "Change",
    "Concept",
    "Expectation",
    "ExpectationKind",
    "Item",
    "Kind",
    "Model",
    "Motivation",
    "Position",
    "Rule",
    "Staleness",
    "Tracked",
    "dump_model",
    "load_model",
]
