"""What all parts of the interpreter share: the budget, scopes, and the way back into evaluation."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, ItemsView, Iterator, KeysView, Mapping, Sequence, ValuesView
from dataclasses import dataclass, field
from enum import Enum, auto
from fractions import Fraction
from typing import Any

from logic_actors.language.formulas import CannotTell
from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.definitions import ENUM_KINDS, Class, Definition
from logic_actors.language.python.interpreter.values import ConcreteObject, Thrown, member

MOST_BITS = 14_000
"""Just under the 4,300 digits that CPython will write."""
MOST_ITEMS = 100_000
CONTAINERS = (list, tuple, set, frozenset, dict)


class Jump(Enum):
    """How a block ended, if it did not reach its end."""

    BREAK = auto()
    CONTINUE = auto()
    RETURN = auto()


@dataclass(eq=False, slots=True)
class Activation:
    """The variables of one call or comprehension."""

    bundle: str
    """Empty in a rule or claim."""
    names: Collection[str] = ()
    """The names that are local here, whether or not they have a value yet."""
    parent: "Activation | None" = None
    variables: dict[str, Any] = field(default_factory=dict)
    class_body: Class | None = None
    """The class whose earlier names are visible."""
    method_of: Class | None = None
    receiver: Any = None
    result: Any = None

    def holder(self, name: str) -> "Activation | None":
        scope: Activation | None = self
        while scope is not None and name not in scope.names:
            scope = scope.parent
        return scope


@dataclass(eq=False, slots=True)
class InnerFunction:
    node: ast.Lambda | ast.FunctionDef
    scope: Activation
    defaults: dict[str, Any]


class Machine(ABC):
    """Evaluation raises Python's own exception where CPython would, and each node turns that into `Thrown`."""

    def __init__(self, codebase: Codebase, steps: int, doubles: bool) -> None:
        self.codebase = codebase
        self.steps_left = steps
        self.real: Callable[[Any], Any] = float if doubles else Fraction
        """Makes a float."""
        self.model_name: Callable[[str], Any] = dict[str, Any]().__getitem__
        """Gives the value of a name in a rule, or raises KeyError."""
        self.handling: list[Thrown] = []
        """The exceptions that are being handled, innermost last."""

    @abstractmethod
    def value(self, node: ast.expr, scope: Activation) -> Any: ...

    @abstractmethod
    def execute(self, block: Sequence[ast.stmt], scope: Activation) -> Jump | None: ...

    @abstractmethod
    def apply(self, callee: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any: ...

    @abstractmethod
    def defined(self, definition: Definition) -> Any:
        """Returns the value that a top-level or class-level name has."""

    def spend(self, steps: int = 1) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise CannotTell("the code runs too long")

    def weigh(self, *values: Any) -> None:
        """Spends a step on each part of these values, before Python compares or hashes them in one go."""
        waiting = list(values)
        while waiting:
            value = waiting.pop()
            if isinstance(value, ConcreteObject) and type(value) is not ConcreteObject:
                value = value.fields
            if isinstance(value, (*CONTAINERS, KeysView, ValuesView, ItemsView)):
                self.spend(len(value))
                waiting += [*value, *value.values()] if isinstance(value, dict) else value

    def iterate(self, value: Any) -> Iterator[Any]:
        """Returns an iterator that spends a step on each item."""
        if isinstance(value, Class) and value.kind in ENUM_KINDS:
            value = [member(value, name) for name in value.members]
        return map(self._counted, value)

    def _counted(self, item: Any) -> Any:
        self.spend()
        return item

    def sized(self, value: Any) -> Any:
        """Returns a new value, once it is known not to be too large."""
        if isinstance(value, int | Fraction):
            if max(value.numerator.bit_length(), value.denominator.bit_length()) > MOST_BITS:
                raise CannotTell("a number grows too large")
        elif isinstance(value, (str, *CONTAINERS)):
            if len(value) > MOST_ITEMS:
                raise CannotTell("a collection grows too large")
            self.spend(len(value) // 64)
        return value
