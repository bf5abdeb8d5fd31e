"""Flattens a value of any declared type to scalar variables for Z3, and reads it back from them.

Every assignment of the variables stands for a value of the type, so they need no constraints. Several may stand for the
same value, as when they differ in a list's unused cells: compare with `equals`, never variable by variable.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from logic_actors.language import term_builders as build
from logic_actors.language.python.definitions import ClassKind
from logic_actors.language.python.symbolic import values as symbolic
from logic_actors.language.python.types import (
    EnumType,
    ListType,
    NoneType,
    RecordType,
    ScalarType,
    SetType,
    TupleType,
    Type,
    UnionType,
)
from logic_actors.language.terms import BOOL, INT, REAL, STRING, BasicSort, Term, Value
from logic_actors.language.values import Data, EnumMember, RecordValue, python_source

Reader: TypeAlias = Callable[[Term], Any]
"""Gives the value of a variable."""

_PYTHON_TYPES: dict[BasicSort, type] = {BOOL: bool, INT: int, REAL: Fraction, STRING: str}


def parts(type: TupleType | RecordType) -> list[tuple[str, Type]]:
    """Returns each field or item's type, with what it adds to the name of the whole."""
    if isinstance(type, TupleType):
        return [(f"[{k}]", item) for k, item in enumerate(type.items)]
    return [(f".{field}", item) for field, item in type.fields]


def joined(type: TupleType | RecordType, items: Sequence[symbolic.Symbolic]) -> symbolic.Symbolic:
    """Returns the symbolic tuple or record that has these parts."""
    if isinstance(type, TupleType):
        return symbolic.TupleValue(tuple(items))
    if type.cls.kind is ClassKind.NAMED_TUPLE:
        return symbolic.TupleValue(tuple(items), type.cls)
    return symbolic.Instance(type.cls, {field: item for (field, _), item in zip(type.fields, items, strict=True)})


def joined_data(type: TupleType | RecordType, items: Sequence[Data]) -> Data:
    if isinstance(type, TupleType):
        return tuple(items)
    return RecordValue(type.cls.name, {field: item for (field, _), item in zip(type.fields, items, strict=True)})


def listed_values(type: ScalarType | EnumType) -> Sequence[Any]:
    """Returns all values of an enum, `bool`, `Literal` or `range`."""
    if isinstance(type, EnumType):
        return [EnumMember(type.cls.name, member) for member in type.cls.members]
    if type.sort is REAL:
        return [Fraction(value) for value in type.values or ()]
    return (False, True) if type.values is None else type.values


def flatten(type: Type, name: str) -> symbolic.Symbolic:
    """Returns any value of the type, made of variables whose names start with `name`."""
    match type:
        case NoneType():
            return None
        case ScalarType(sort, None):
            return Term("var", (name,), sort)
        case ScalarType(_, range() as values):
            return _within(Term("var", (name,), INT), values)
        case ScalarType():
            listed = listed_values(type)
            guarded = list(zip(_picks(name, len(listed)), map(build.literal, listed), strict=True))
            return build.balanced(guarded, _either)[1]
        case EnumType(cls):
            return symbolic.Member(cls, _index(name, len(cls.members)))
        case UnionType(options):
            cases = [flatten(option, _option(name, k)) for k, option in enumerate(options)]
            return symbolic.Choice(tuple(zip(_picks(name, len(options)), cases, strict=True)))
        case ListType(item, most):
            cells = tuple(flatten(item, f"{name}[{k}]") for k in range(most))
            return symbolic.ListValue(symbolic.Cells(cells, _within(_length(name), range(most + 1))))
        case SetType(item):
            return symbolic.SetValue(
                tuple(
                    symbolic.KeyEntry(_has(name, value), _constant(item, value, k))
                    for k, value in enumerate(listed_values(item))
                ),
                type.frozen,
            )
    return joined(type, [flatten(item, name + suffix) for suffix, item in parts(type)])


def variables(type: Type, name: str) -> Iterator[Term]:
    """Yields the variables of `flatten`."""
    match type:
        case ScalarType(sort, None | range()):
            yield Term("var", (name,), sort)
        case ScalarType() | EnumType():
            yield _tag(name)
        case UnionType(options):
            yield _tag(name)
            for k, option in enumerate(options):
                yield from variables(option, _option(name, k))
        case ListType(item, most):
            yield _length(name)
            for k in range(most):
                yield from variables(item, f"{name}[{k}]")
        case SetType(item):
            yield from (_has(name, value) for value in listed_values(item))
        case TupleType() | RecordType():
            for suffix, part in parts(type):
                yield from variables(part, name + suffix)


def decode(type: Type, name: str, read: Reader) -> Data:
    """Returns the value that `flatten` stands for when its variables have these values."""

    def within(variable: Term, values: range) -> int:
        return number if (number := int(read(variable))) in values else values[0]

    match type:
        case NoneType():
            return None
        case ScalarType(sort, None):
            scalar: Data = _PYTHON_TYPES[sort](read(Term("var", (name,), sort)))
            return scalar
        case ScalarType(_, range() as values):
            return within(Term("var", (name,), INT), values)
        case ScalarType() | EnumType():
            listed: Sequence[Data] = listed_values(type)
            return listed[within(_tag(name), range(len(listed)))]
        case UnionType(options):
            k = within(_tag(name), range(len(options)))
            return decode(options[k], _option(name, k), read)
        case ListType(item, most):
            return [decode(item, f"{name}[{k}]", read) for k in range(within(_length(name), range(most + 1)))]
        case SetType(item):
            return frozenset(value for value in listed_values(item) if read(_has(name, value)))
    return joined_data(type, [decode(item, name + suffix, read) for suffix, item in parts(type)])


def encode(type: Type, name: str, data: Any) -> Iterator[tuple[str, Value]]:
    """Yields a value for each variable that `decode` must read to give this value."""
    match type:
        case ScalarType(_, None | range()):
            yield name, data
        case ScalarType() | EnumType():
            yield _tag(name).args[0], listed_values(type).index(data)
        case UnionType(options):
            k = next(k for k, option in enumerate(options) if equals(option, name, data) is not build.FALSE)
            yield _tag(name).args[0], k
            yield from encode(options[k], _option(name, k), data)
        case ListType(item):
            yield _length(name).args[0], len(data)
            for k, cell in enumerate(data):
                yield from encode(item, f"{name}[{k}]", cell)
        case SetType(item):
            yield from ((_has(name, value).args[0], value in data) for value in listed_values(item))
        case TupleType() | RecordType():
            items = data if isinstance(type, TupleType) else data.fields.values()
            for (suffix, part), given in zip(parts(type), items, strict=True):
                yield from encode(part, name + suffix, given)


def equals(type: Type, name: str, data: Data) -> Term:
    """Returns a term that is true exactly when `decode` gives this value. It is `FALSE` for one of another type."""
    match type, data:
        case NoneType(), None:
            return build.TRUE
        case ScalarType(sort, values), bool() | int() | Fraction() | str() if data.__class__ is _PYTHON_TYPES[sort]:
            if values is None:
                return build.equality(Term("var", (name,), sort), build.literal(data))
            if isinstance(values, range) and data in values:
                return build.equality(_within(Term("var", (name,), INT), values), build.literal(data))
            if data in values:
                return build.equality(_index(name, len(values)), build.literal(list(values).index(data)))
        case EnumType(), EnumMember() if data in (members := listed_values(type)):
            return build.equality(_index(name, len(members)), build.literal(members.index(data)))
        case UnionType(options), _:
            cases = enumerate(zip(_picks(name, len(options)), options, strict=True))
            return build.disjunction(
                [build.conjunction((pick, equals(option, _option(name, k), data))) for k, (pick, option) in cases]
            )
        case ListType(item, most), list() if len(data) <= most:
            length = build.equality(_within(_length(name), range(most + 1)), build.literal(len(data)))
            return build.conjunction([length, *(equals(item, f"{name}[{k}]", cell) for k, cell in enumerate(data))])
        case SetType(item), frozenset() if data.issubset(members := listed_values(item)):
            return build.conjunction([build.equality(_has(name, one), build.literal(one in data)) for one in members])
        case TupleType(items), tuple() if len(data) == len(items):
            return _all_equal(type, name, data)
        case RecordType(cls, fields), RecordValue() if (data.cls, [*data.fields]) == (cls.name, [*dict(fields)]):
            return _all_equal(type, name, list(data.fields.values()))
    return build.FALSE


def part_of(type: Type, name: str, suffix: str) -> tuple[Term, Type, str] | None:
    """Finds a field or item, also of an optional. Returns when the value has it, its type, and its variables' name."""
    if isinstance(type, UnionType) and len(type.options) == 2 and isinstance(type.options[0], NoneType):
        found = part_of(type.options[1], _option(name, 1), suffix)
        return found and (_picks(name, 2)[1], *found[1:])
    part = dict(parts(type)).get(suffix) if isinstance(type, TupleType | RecordType) else None
    return None if part is None else (build.TRUE, part, name + suffix)


def _all_equal(type: TupleType | RecordType, name: str, items: Sequence[Data]) -> Term:
    pairs = zip(parts(type), items, strict=True)
    return build.conjunction([equals(part, name + suffix, item) for (suffix, part), item in pairs])


def _tag(name: str) -> Term:
    return Term("var", (f"{name} case",), INT)


def _option(name: str, k: int) -> str:
    return f"{name} in case {k}"


def _length(name: str) -> Term:
    return Term("var", (f"{name} length",), INT)


def _has(name: str, value: Data) -> Term:
    return Term("var", (f"{name} has {ascii(python_source(value))[1:-1]}",), BOOL)


def _constant(type: ScalarType | EnumType, value: Any, index: int) -> symbolic.Symbolic:
    return symbolic.Member(type.cls, build.literal(index)) if isinstance(type, EnumType) else build.literal(value)


def _within(variable: Term, values: range) -> Term:
    """Returns the variable where it is in the range, and the range's first value elsewhere."""
    low, high = sorted((values[0], values[-1]))
    if low == high:
        return build.literal(low)
    tests = [build.ordering("<=", build.literal(low), variable), build.ordering("<=", variable, build.literal(high))]
    if (step := abs(values.step)) > 1:
        tests.append(build.equality(build.euclidean("mod", variable, step), build.literal(low % step)))
    return build.choice(build.conjunction(tests), variable, build.literal(values[0]))


def _index(name: str, count: int) -> Term:
    return _within(_tag(name), range(count))


def _picks(name: str, count: int) -> list[Term]:
    index = _index(name, count)
    return [build.equality(index, build.literal(k)) for k in range(count)]


def _either(one: tuple[Term, Term], other: tuple[Term, Term]) -> tuple[Term, Term]:
    return build.disjunction((one[0], other[0])), build.choice(one[0], one[1], other[1])
