"""Gives the executor and the interpreter the values of the model's names, each record put together from its fields."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

from logic_actors.language.python.interpreter.values import concrete
from logic_actors.language.python.symbolic.flatten import encode, flatten, joined, joined_data, parts
from logic_actors.language.python.symbolic.values import Symbolic
from logic_actors.language.python.types import RecordType, ScalarType, TupleType, Type
from logic_actors.language.terms import DEFAULTS, REAL, Sort, Term, TypedSort, Value
from logic_actors.language.typed.sorts import hidden
from logic_actors.language.values import Data, TypedValue


class Variables:
    """The names that one formula reads. It keeps their types, so that a later edit cannot change its replay."""

    def __init__(self) -> None:
        self.types: dict[str, Type] = {}
        self.leaves: dict[str, Term] = {}
        """The names that the solver knows, with their terms."""
        self.draws: dict[str, Sort] = {}
        """The hidden variables that stand for what stubs give."""
        self._symbolic: dict[str, Symbolic] = {}
        self._owners: dict[str, str] = {}

    def add(self, name: str, type_of: Callable[[str], Type | None], terms: Mapping[str, Term]) -> Symbolic:
        """Returns the name's symbolic value, or raises KeyError if it has no Python type."""
        if name in self._symbolic:
            return self._symbolic[name]
        if (type := type_of(name)) is None:
            raise KeyError(name)
        self.types[name] = type
        value: Symbolic
        if name not in terms and isinstance(type, RecordType | TupleType):
            value = joined(type, [self.add(name + suffix, type_of, terms) for suffix, _ in parts(type)])
        else:
            value = term = self.leaves[name] = terms[name]
            if isinstance(term.sort, TypedSort):
                value = flatten(type, hidden(name))
                self._owners |= {variable.args[0]: name for variable in term.sort.variables(name)}
        self._symbolic[name] = value
        return value

    def concrete(self, values: Mapping[str, Value], name: str) -> Any:
        """Returns the interpreter's value for a name, or raises KeyError if the formula does not read it."""
        return concrete(self.types[name], self._data(values, name))

    def scalar(self, values: Mapping[str, Value], variable: Term) -> Value:
        """Returns a value for a variable of the formula's terms that agrees with the values of its names."""
        if (name := self._owners.get(variable.args[0])) is None:
            return values[variable.args[0]]
        found = dict(encode(self.types[name], hidden(name), self._data(values, name)))
        return found.get(variable.args[0], DEFAULTS[variable.sort])

    def _data(self, values: Mapping[str, Value], name: str) -> Data:
        type = self.types[name]
        if name not in self.leaves and isinstance(type, RecordType | TupleType):
            return joined_data(type, [self._data(values, name + suffix) for suffix, _ in parts(type)])
        value = values[name]
        if isinstance(value, TypedValue):
            return value.data
        return Fraction(value) if isinstance(type, ScalarType) and type.sort is REAL else value
