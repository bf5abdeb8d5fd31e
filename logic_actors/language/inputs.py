"""What the compiler takes: texts, facts and sorts, each under a key."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple, TypeAlias

FactValue: TypeAlias = bool | int | float | str


class Lang(StrEnum):
    """The language of a text. The value is its stored and wire form."""

    PYEXPR = "pyexpr"
    SMT2 = "smt2"
    PYDECL = "pydecl"


class Role(StrEnum):
    """What a source is to its user. The value is the word that messages use."""

    BUNDLE = "bundle"
    RULE = "rule"
    EXPECTATION = "expectation"
    EXPECTATION_FACTS = "facts of expectation"
    PATCH = "patch rule"
    ASSUMPTION = "assumption"
    FACTS = "facts"
    CLAIM = "claim"
    RANGE = "range"
    SORTS = "sorts"


class Key(NamedTuple):
    role: Role
    id: str = ""


class Text(NamedTuple):
    """A bundle, rule or claim."""

    lang: str
    text: str


class Facts(NamedTuple):
    values: Mapping[str, FactValue]


class Quantity(NamedTuple):
    """A numeric `pyexpr` expression."""

    text: str


class Sorts(NamedTuple):
    """Basic sorts for names. They beat inference, and yield to a declaration in a text."""

    sorts: Mapping[str, str]


Source: TypeAlias = Text | Facts | Quantity | Sorts
