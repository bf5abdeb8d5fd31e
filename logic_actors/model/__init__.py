"""A session's items, the operations on them and the invariants between them. Pure."""

from logic_actors.model.items import Binding, Bundle, Concept, Expectation, Item, Kind, Motivation, Position, Rule
from logic_actors.model.model import Change, Model
from logic_actors.model.records import dump_model, load_model

__all__ = [
    "Binding",
    "Bundle",
    "Change",
    "Concept",
    "Expectation",
    "Item",
    "Kind",
    "Model",
    "Motivation",
    "Position",
    "Rule",
    "dump_model",
    "load_model",
]
