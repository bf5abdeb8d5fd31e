"""The compiler's inputs: texts, facts and sorts, each under a key. It also detects a text's language."""

import re
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple, TypeAlias

FactValue: TypeAlias = bool | int | float | str | list[Any] | dict[str, Any] | None
"""A JSON value. Null, a list or an object suits only a name whose declared type has such values."""

_BLANK = "\ufeff \t\r\n"
_COMMAND = re.compile(
    r"""\(\s*(?:
        (?: assert(?:-soft)? | check-sat(?:-assuming|-using)? | reset-assertions
          | declare-(?:const|fun|sort|datatypes?) | define-(?:const|fun|sort|funs?-rec) | set-(?:logic|option|info)
          | get-(?:assertions|assignment|info|model|option|proof|unsat-assumptions|unsat-core|value)
        ) (?![\w-])
        # These are also good Python names, as in `(exit == 0)`, so the rest must look like a command too.
      | (?:push|pop|reset|exit) (?:\s+\d+)? \s*\) \s* (?:[(;]|\Z)
      | (?:echo|include) \s* "
    )""",
    re.VERBOSE,
)
_STRING_OR_COMMENT = re.compile(r""""(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|#.*""")
_CODE = re.compile(r"(?<![.\w])(?:def|class|import)(?!\w)|(?<![=!<>])=(?!=)")


class Lang(StrEnum):
    """The language of a text. The value is its stored and wire form."""

    PYEXPR = "pyexpr"
    SMT2 = "smt2"
    PYDECL = "pydecl"
    SETTINGS = "settings"
    """The `pyexpr` rule that sets a tracked item's values. It is neither stored nor sent."""
    PYTHON = "python"


class Role(StrEnum):
    """The part that an input plays. The value is the word that messages use."""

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

    lang: Lang
    text: str


class Facts(NamedTuple):
    values: Mapping[str, FactValue]


class Quantity(NamedTuple):
    """A numeric `pyexpr` expression."""

    text: str


class Invariant(NamedTuple):
    """A `pyexpr` claim about every sequence of calls on an object of a class. With no `steps`, all public ones."""

    text: str
    of: str
    steps: tuple[str, ...] = ()


class Sorts(NamedTuple):
    """Saved basic sorts for names. They override inference, and a declaration in a text overrides them."""

    sorts: Mapping[str, str]


Input: TypeAlias = Text | Facts | Quantity | Invariant | Sorts


def rule_lang(text: str) -> Lang:
    """Returns `smt2` if the text starts with an SMT-LIB command or comment, else `pyexpr`."""
    text = text.lstrip(_BLANK)
    return Lang.SMT2 if text.startswith(";") or _COMMAND.match(text) else Lang.PYEXPR


def bundle_lang(text: str) -> Lang:
    """Returns `smt2` if the text starts with a bracket or an SMT-LIB comment, `python` if it has a `def`, a `class`,
    an import or an assignment, and else `pydecl`."""
    if text.lstrip(_BLANK).startswith(("(", ";")):
        return Lang.SMT2
    return Lang.PYTHON if _CODE.search(_STRING_OR_COMMENT.sub("", text)) else Lang.PYDECL
