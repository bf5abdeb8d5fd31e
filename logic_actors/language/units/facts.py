"""Compiles facts, which give names values or placeholders. A value is read according to its name's sort."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from logic_actors.errors import Code
from logic_actors.language.errors import CompileError, Refusal, past_limit, quote
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import FactValue, Key
from logic_actors.language.pyexpr.parser import parse_name
from logic_actors.language.python.types import RecordType, TupleType, Type
from logic_actors.language.sorts.constraints import NUMBER, Hyperedge, SortConstraints, kind_of
from logic_actors.language.sorts.namespace import Namespace
from logic_actors.language.symbols import SymbolKind, root_references
from logic_actors.language.term_builders import NUMERIC, TRUE, equality, literal
from logic_actors.language.terms import (
    BASIC_SORTS,
    BOOL,
    INT,
    REAL,
    STRING,
    BasicSort,
    SmtSort,
    Sort,
    Term,
    TypedSort,
    Value,
    parse_sort,
)
from logic_actors.language.typed.facts import TypedFact, WrongType, expected, given_parts, read_fact
from logic_actors.language.typed.sorts import spell_type
from logic_actors.language.units.base import Unit
from logic_actors.language.values import check_characters, digits, read_decimal
from logic_actors.limits import Limits
from logic_actors.text import listed

_HIDDEN = "|?"
_FRACTION = re.compile(r"([-+]?[0-9]+)\s*/\s*([0-9]+)")
_BIT_VECTOR = re.compile(r"\(_ BitVec ([0-9]{1,9})\)")
_BITS = re.compile(r"[#0](x[0-9a-fA-F]+|b[01]+)")
_VALUE_HINTS: dict[Sort, str] = {
    BOOL: "Give true or false.",
    INT: "Give a whole number.",
    REAL: 'Give a number, or a string such as "0.1" or "1/3".',
    STRING: "Give a string.",
}


class _Placeholder(NamedTuple):
    label: str
    sort: BasicSort | None


class _Fact(NamedTuple):
    name: str
    value: Value | _Placeholder | None
    """None for null, a list or an object."""
    is_symbol: bool
    """Whether the key is no Python name, and so can only be a symbol that SMT-LIB text declares."""
    given: FactValue


def hidden_sort(name: str) -> Sort | None:
    """Returns the sort of the variable that stands for a shared placeholder label, or None for any other name."""
    return parse_sort(name.removeprefix(_HIDDEN).rsplit("\n", 3)[0]) if name.startswith(_HIDDEN) else None


def plain_facts(key: Key, values: Mapping[str, FactValue], scope: Namespace) -> tuple[Formula, ...] | None:
    """Returns the facts' formulas if each is a small Int or a Bool for a name known to have that sort, else None.

    Such facts tell inference nothing, so they need no place in the program.
    """
    formulas = []
    for name, value in values.items():
        subject = scope.terms.get(name)
        if subject is None or subject.op != "var" or not name.isidentifier() or not isinstance(value, int):
            return None
        if subject.sort != (BOOL if isinstance(value, bool) else INT) or value.bit_length() > 64:
            return None
        term, evaluate = equality(subject, literal(value)), partial(_has, name, value)
        formulas.append(Formula(key, frozenset((name,)), term, label=name, evaluate=evaluate, value=value))
    return tuple(formulas)


class FactsUnit(Unit):
    __slots__ = ("_facts", "_limits", "_shared", "_values")

    def __init__(self, key: Key, values: Mapping[str, FactValue], limits: Limits) -> None:
        super().__init__(key)
        self._values = values
        self._limits = limits
        self._facts: list[_Fact] = []
        self._shared: list[list[str]] = []
        """For each label that two or more placeholders have, their names."""

    def read(self) -> None:
        keys: dict[str, str] = {}
        labels: dict[str, list[str]] = {}
        for key, given in self._values.items():
            parsed = parse_name(key, self._limits)
            name = parsed or (key[1:-1] if len(key) > 1 and key[0] == key[-1] == "|" else key)
            if keys.setdefault(name, key) != key:
                raise Refusal(f"{quote(keys[name])} and {quote(key)} are the same name", "Give it one value.")
            if not name or name[0] == "|":
                raise _not_a_name(key)
            value = self._read_value(name, given)
            self._facts.append(_Fact(name, value, parsed is None, given))
            if isinstance(value, _Placeholder) and value.label:
                labels.setdefault(value.label, []).append(name)
        self._shared = [names for names in labels.values() if len(names) > 1]

    def _read_value(self, name: str, given: object) -> Value | _Placeholder | None:
        if given is None or isinstance(given, list | dict):
            return None
        if isinstance(given, int):
            if given.bit_length() > 3 * self._limits.number_digits and abs(given) >= 10**self._limits.number_digits:
                problem = f"the value of {quote(name)} has more than {self._limits.number_digits:,} digits"
                raise past_limit(problem, "Use a smaller number or a larger unit.")
            return given
        if isinstance(given, float) and math.isfinite(given):
            return Fraction(Decimal(repr(given)))
        if not isinstance(given, str):
            hint = 'Give true, false, a finite number or a string, or "?" to leave it open.'
            raise Refusal(f"{quote(name)} cannot be {quote(repr(given))}", hint)
        if len(given) > self._limits.item_bytes:
            problem = f"the value of {quote(name)} has more than {self._limits.item_bytes:,} characters"
            raise past_limit(problem, "Use a shorter one.")
        check_characters(given, 0)
        if given[:1] != "?" or given[:2] == "??":
            return given.removeprefix("?")
        label, colon, sort = given[1:].partition(":")
        if colon and sort not in BASIC_SORTS:
            hint = 'Write "?", "?label" or "?label:Int" (or Real, Bool, String). Start a string with "??" for one "?".'
            raise Refusal(f"the placeholder for {quote(name)} has the unknown sort {quote(sort)}", hint)
        return _Placeholder(label, BasicSort(sort) if colon else None)

    def collect_constraints(self, scope: Namespace) -> None:
        self.constraints = constraints = SortConstraints(self.key)
        self.references, declared = set(root_references(fact.name for fact in self._facts)), scope.declared
        for name, value, *_ in self._facts:
            if typed := scope.typed_part(name):
                constraints.names |= dict.fromkeys((typed, *scope.leaves(typed)), 0)
                continue
            constraints.names[name] = 0
            if isinstance(value, str):
                constraints.strings.append((name, value))
            if name not in declared and value is not None:
                self._constrain(name, value, constraints)
        for names in self._shared:
            undeclared = tuple(name for name in names if name not in declared)
            sorts = [sort for name in names if name in declared and (sort := declared[name].sort)]
            constraints.kinds += [(name, kind_of(sort)) for name in undeclared for sort in sorts[:1]]
            constraints.same_kind.append(Hyperedge(undeclared, self.key))
            constraints.add_comparison(undeclared, REAL in sorts)

    def _constrain(self, name: str, value: Value | _Placeholder, constraints: SortConstraints) -> None:
        if isinstance(value, _Placeholder):
            if value.sort:
                constraints.kinds.append((name, kind_of(value.sort)))
            if value.sort in NUMERIC:
                (constraints.whole if value.sort is INT else constraints.real).append(name)
            return
        reading: Value | None = value
        if not isinstance(value, str):
            constraints.kinds.append((name, BOOL if isinstance(value, bool) else NUMBER))
        else:
            try:
                reading = _parse_scalar(value, self._limits)
            except Refusal:
                reading = 0  # It has too many digits, which matters only if the name turns out to be a number.
            if reading is not None:
                constraints.parsable.append(name)
            if reading is None or isinstance(reading, bool):
                constraints.fallbacks.append((name, STRING if reading is None else BOOL))
        if type(reading) is Fraction:
            constraints.real.append(name)

    def compile(self, scope: Namespace) -> tuple[Formula, ...]:
        hidden = self._hidden_variables(scope) if self._shared else {}
        formulas = []
        for name, value, is_symbol, given in (part for fact in self._facts for part in self._by_leaf(fact, scope)):
            if is_symbol and name not in scope.declared:
                raise _not_a_name(name)
            if (leaf := scope.typed_part(name)) and not isinstance(value, _Placeholder):
                formulas.append(self._typed_formula(name, leaf, given, scope))
                continue
            subject = _subject(name, scope)
            if value is None:
                hint = "Give true, false, a number or a string, or declare a type such as `int | None` in a bundle."
                raise Refusal(f"{quote(name)} cannot be {quote(json.dumps(given))}", hint, names=(name,))
            names = frozenset((name,)) if subject.op == "var" else scope.constants_under((name,))
            formula = Formula(
                self.key, names, label=name, shared=subject.op != "var" or isinstance(subject.sort, SmtSort)
            )
            if not isinstance(value, _Placeholder):
                other = self._constant(subject, value, scope)
                formula.term, formula.evaluate = equality(subject, other), partial(_has, name, other.args[0])
                formula.value = None if formula.shared else other.args[0]
            elif value.sort not in (None, subject.sort):
                problem = f"{quote(name)} is {_a(subject.sort)}, but its placeholder says {value.sort}"
                raise Refusal(problem, "Leave the sort out of the placeholder.", names=(name,))
            elif name in hidden:
                formula.names |= {hidden[name].args[0]}
                formula.term = equality(subject, hidden[name])
                formula.evaluate = partial(_are_equal, name, hidden[name].args[0])
            else:
                formula.term, formula.evaluate = TRUE, _anything
            if formula.shared:
                formula.evaluate = None
            formulas.append(formula)
        return tuple(formulas)

    def _by_leaf(self, fact: _Fact, scope: Namespace) -> Iterator[_Fact]:
        """Yields the fact or, for a record or a tuple, one for each field or item that it gives."""
        name, typed = fact.name, scope.typed_part(fact.name)
        if scope.is_code(name) and name not in scope.declared:
            problem = f"{quote(name)} is a name of Python code, and a constant is not a variable"
            raise Refusal(problem, "To try another value, patch its bundle.")
        type = scope.type_of(typed) if typed else None
        if typed and typed != name and not isinstance(scope.sorts.get(typed), TypedSort):
            raise _not_a_part(name, typed)
        if typed and isinstance(fact.value, _Placeholder):
            yield from (fact._replace(name=leaf) for leaf in scope.leaves(typed))
        elif not isinstance(type, RecordType | TupleType):
            yield fact
        else:
            try:
                found = [(name + suffix, given) for suffix, given in given_parts(type, fact.given)]
            except WrongType:
                raise _wrong_type(name, type, fact.given) from None
            for part, given in found:
                yield from self._by_leaf(_Fact(part, self._read_value(part, given), False, given), scope)

    def _typed_formula(self, name: str, leaf: str, given: FactValue, scope: Namespace) -> Formula:
        type = scope.type_of(leaf)
        assert type is not None
        try:
            fact = TypedFact(leaf, type, name)
            data = read_fact(fact.type, given, partial(_parse_scalar, limits=self._limits))
        except KeyError:
            raise _not_a_part(name, leaf) from None
        except WrongType:
            raise _wrong_type(name, fact.type, given) from None
        return fact.formula(self.key, name, data)

    def _hidden_variables(self, scope: Namespace) -> dict[str, Term]:
        hidden: dict[str, Term] = {}
        for number, names in enumerate(self._shared):
            if typed := next(filter(scope.typed_part, names), None):
                hint = "Leave the label out, and say that they are equal in an assumption."
                raise Refusal(f"{quote(typed)} is no scalar, so it cannot share a placeholder label", hint)
            sorts = {_subject(name, scope).sort: name for name in names}
            if len({kind_of(sort) for sort in sorts}) > 1:
                which = listed(f"the {sort} {quote(name)}" for sort, name in sorts.items())
                hint = "Facts with one label are equal: give these different labels."
                raise Refusal(f"{which} have the same placeholder label", hint, names=tuple(sorts.values()))
            sort = REAL if REAL in sorts else next(iter(sorts))
            variable = Term("var", (f"{_HIDDEN}{sort}\n{self.key.role}\n{self.key.id}\n{number}",), sort)
            hidden |= dict.fromkeys(names, variable)
        return hidden

    def _constant(self, subject: Term, value: Value, scope: Namespace) -> Term:
        name, sort = subject.args[0], subject.sort
        reading = _parse_scalar(value, self._limits) if isinstance(value, str) and sort is not STRING else value
        if isinstance(reading, str | bool):
            if sort == (BOOL if isinstance(reading, bool) else STRING):
                return literal(reading)
        elif reading is not None and sort in NUMERIC and (sort is REAL or reading.denominator == 1):
            return Term("lit", (int(reading) if reading.denominator == 1 else reading,), sort)
        hint = _VALUE_HINTS.get(sort, "Give its value in an SMT-LIB assumption.")
        if sort is INT and isinstance(reading, Fraction):
            hint = "Give a whole number, or declare the name as `float` in a bundle."
        elif width := _BIT_VECTOR.fullmatch(str(sort)):
            if (number := _bit_pattern(value, reading, int(width[1]))) is not None:
                return Term("lit", (number,), sort)
            hint = f'Give a whole number that fits in {width[1]} bits, or a string such as "#xff".'
        elif sort not in BASIC_SORTS and (constructors := scope.constructors(sort)):
            if isinstance(value, str) and (found := {value, value.strip("|")}.intersection(constructors)):
                return Term("apply", (max(found, key=len),), sort)
            hint = f"Give one of its constructors as a string: {listed(constructors)}."
        raise Refusal(f"{quote(name)} is {_a(sort)}, so it cannot be {quote(_shown(value))}", hint, names=(name,))

    def error(self, refusal: Refusal, note: str = "") -> CompileError:
        code = Code.LIMIT if refusal.code is Code.LIMIT else Code.INVALID_REQUEST
        return CompileError(self.key, code, refusal.problem + note, refusal.hint)


def _subject(name: str, scope: Namespace) -> Term:
    info = scope.declared.get(name)
    if info and info.kind not in (SymbolKind.CONSTANT, SymbolKind.DEFINED):
        what = "constructor" if info.kind is SymbolKind.CONSTRUCTOR else "function"
        raise Refusal(f"{quote(name)} is a {what}, so it takes no value", "State it in an assumption.", names=(name,))
    return scope.terms[name]


def _parse_scalar(text: str, limits: Limits) -> bool | int | Fraction | None:
    """Returns the Bool or number that a string spells, or None. As in a rule, `2.0` is a `Fraction`."""
    text = text.strip().lower()
    if text in ("true", "false"):
        return text == "true"
    if fraction := _FRACTION.fullmatch(text):
        top, bottom = (read_decimal(part, limits.number_digits) for part in fraction.groups())
        return top / bottom if top is not None and bottom else None
    number = read_decimal(text, limits.number_digits)
    return int(number) if number is not None and text.lstrip("+-").isdigit() else number


def _bit_pattern(value: Value, reading: Value | None, width: int) -> int | None:
    """Returns the value as `width` bits, a negative one in two's complement, or None if it does not fit."""
    if isinstance(value, str) and (bits := _BITS.fullmatch(value)):
        reading = int("0" + bits[1], 0)
    if reading is None or isinstance(reading, str | bool) or reading.denominator != 1:
        return None
    number = int(reading)
    if number >= 0:
        return number if number.bit_length() <= width else None
    return number + (1 << width) if (~number).bit_length() < width else None


def _shown(value: Value) -> str:
    if isinstance(value, str | bool):
        return f'"{value}"' if isinstance(value, str) else str(value).lower()
    return digits(value) if isinstance(value, int) else repr(float(value))


def _a(sort: Sort) -> str:
    return "an Int" if sort is INT else f"a {sort}" if sort in BASIC_SORTS else f"of sort {sort}"


def _not_a_part(name: str, whole: str) -> Refusal:
    hint = f"Give {quote(whole)} or one of its declared fields a value, or put a condition in an assumption."
    return Refusal(f"{quote(name)} is not a name of its own", hint, names=(whole,))


def _wrong_type(name: str, type: Type, given: FactValue) -> Refusal:
    problem = f"{quote(name)} is declared as {quote(spell_type(type))}, so it cannot be {quote(json.dumps(given))}"
    return Refusal(problem, f"Give {expected(type)}.")


def _not_a_name(key: str) -> Refusal:
    hint = "A fact's key is one name, such as `retries` or `order.total`. Put a condition in an assumption."
    return Refusal(f"{quote(key)} is not a name", hint)


def _has(name: str, value: Value, values: Mapping[str, Value]) -> bool:
    return values[name] == value


def _are_equal(name: str, other: str, values: Mapping[str, Value]) -> bool:
    return values[name] == values[other]


def _anything(values: Mapping[str, Value]) -> bool:
    return True
