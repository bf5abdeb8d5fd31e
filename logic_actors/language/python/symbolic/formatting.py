"""Formatted text is not computed. Formatting that may raise, or that runs a bundle's code, is refused."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

from logic_actors.language.python.symbolic.attributes import built_in_type, class_of
from logic_actors.language.python.symbolic.machine import PathMachine
from logic_actors.language.python.symbolic.names import parts
from logic_actors.language.python.symbolic.values import (
    TEXT,
    Choice,
    DictValue,
    Symbolic,
    TupleValue,
    describe,
)
from logic_actors.language.terms import Term

_TEXT_METHODS = ("__str__", "__repr__", "__format__")
_LONG_NUMBER = re.compile(r"\d{4}")
_MOST_CASES = 64
_HINT = "Rule out `None` first, or format it only in the `raise` or the log call."


def uncomputed_text(machine: PathMachine, *values: Symbolic) -> Symbolic:
    """Returns the text that `str` or `repr` gives for some values."""
    for part, _ in parts(machine, TupleValue(values)):
        if (cls := class_of(part)) and any(machine.codebase.attribute(cls, name) for name in _TEXT_METHODS):
            raise machine.refusal(f"formatting {describe(part)} runs its own code", "Format its fields instead.")
    return TEXT


def formatted(
    machine: PathMachine, template: Symbolic, values: Sequence[Symbolic], apply: Callable[..., Any]
) -> Symbolic:
    """Returns the text of a template, once `apply` has accepted it with a stand-in for each type of the values."""
    if not isinstance(template, Term) or template.op != "lit" or _LONG_NUMBER.search(text := template.args[0]):
        raise machine.refusal("this format is not known", "Write it as a literal.")
    cases = product(*(_stand_ins(machine, value) for value in values))
    for count, case in enumerate(cases):
        try:
            if count < _MOST_CASES:
                apply(text, *case)
                continue
        except (TypeError, ValueError, LookupError, AttributeError, OverflowError):
            pass
        raise machine.refusal("a value may not fit its format", _HINT)
    return uncomputed_text(machine, *values)


def percent(machine: PathMachine, template: Symbolic, value: Symbolic) -> Symbolic:
    if isinstance(value, TupleValue):
        return formatted(machine, template, value.items, lambda text, *items: text % items)
    if isinstance(value, DictValue):
        entries = machine.read(value)
        keys = [entry.key.args[0] if isinstance(entry.key, Term) else None for entry in entries]
        values = [entry.value for entry in entries]
        return formatted(machine, template, values, lambda text, *items: text % dict(zip(keys, items, strict=True)))
    return formatted(machine, template, [value], lambda text, item: text % (item,))


def format_method(machine: PathMachine, template: Symbolic, /, *values: Symbolic, **named: Symbolic) -> Symbolic:
    def apply(text: str, *items: Any) -> str:
        if re.search(r"\{[^{}:!]*[.\[]", text):
            raise machine.refusal("this format reads a field or an item", "Pass that as an argument.")
        return text.format(*items[: len(values)], **dict(zip(named, items[len(values) :], strict=True)))

    return formatted(machine, template, [*values, *named.values()], apply)


def _stand_ins(machine: PathMachine, value: Symbolic) -> Iterator[object]:
    """The number is one that `%c` does not take, and the string is too long for it."""
    for option in [each for _, each in machine.possible(value)] if isinstance(value, Choice) else [value]:
        kind = str if option is TEXT else built_in_type(option)
        yield {bool: True, int: -1, float: 0.5, str: "ab"}.get(kind)
