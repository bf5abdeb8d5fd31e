"""Writes the interpreter's values as Python source."""

import math
from fractions import Fraction
from typing import Any

from logic_actors.language.formulas import CannotTell
from logic_actors.language.python.definitions import Class, Function, exception_name
from logic_actors.language.python.interpreter.values import ConcreteMember, ConcreteObject, NamedTupleObject

MOST_PARTS = 10_000
DEEPEST = 50


def source_of(value: Any) -> str:
    """Returns the value as `repr` would. A float is written as the nearest double. Raises CannotTell."""
    try:
        return SourceWriter().write(value, 0)
    except (OverflowError, ValueError):
        raise CannotTell("a number is too large to show") from None


class SourceWriter:
    def __init__(self) -> None:
        self._parts = 0

    def write(self, value: Any, depth: int) -> str:
        self._parts += 1
        if self._parts > MOST_PARTS or depth > DEEPEST:
            raise CannotTell("a value is too large to show")
        if isinstance(value, ConcreteMember):
            return f"{value.cls.name}.{value.name}"
        if isinstance(value, float) and not math.isfinite(value):
            return f"float('{value}')"
        if value is None or isinstance(value, int | float | str | range):
            return repr(value)
        if isinstance(value, Fraction):
            return repr(float(value))
        if isinstance(value, Class | Function):
            return value.name
        return self._compound(value, depth + 1)

    def _compound(self, value: Any, depth: int) -> str:
        if isinstance(value, NamedTupleObject | ConcreteObject):
            fields = (
                value.fields.items()
                if isinstance(value, ConcreteObject)
                else zip([field.name for field in value.cls.fields], value, strict=True)
            )
            arguments = ", ".join(f"{name}={self.write(item, depth)}" for name, item in fields)
            return f"{exception_name(value.cls)}({arguments})"
        if isinstance(value, dict):
            pairs = [f"{self.write(key, depth)}: {self.write(item, depth)}" for key, item in value.items()]
            return f"{{{', '.join(pairs)}}}"
        if not isinstance(value, list | tuple | set | frozenset):
            raise CannotTell("a value has no source text")
        items = [self.write(item, depth) for item in value]
        if isinstance(value, list):
            return f"[{', '.join(items)}]"
        if isinstance(value, tuple):
            return f"({', '.join(items)}{',' * (len(items) == 1)})"
        inner = f"{{{', '.join(sorted(items))}}}" if items else ""
        return inner if inner and isinstance(value, set) else f"{type(value).__name__}({inner})"
