"""The interpreter's values.

`None`, bools, ints, strings, ranges and the containers are Python's own, and a float is a `Fraction`. The classes here
give a bundle's objects the equality, order and hash that CPython would, so that they can stand in those containers.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NoReturn

from logic_actors.language.formulas import CannotTell
from logic_actors.language.python import types
from logic_actors.language.python.classes import PLAIN_SPECIALS
from logic_actors.language.python.definitions import Class, ClassKind, ExceptionClass, Function, Site
from logic_actors.language.values import Data, EnumMember, RecordValue


class Sealed:
    """A value that can be passed on, but that no operator or built-in function may look at."""

    def _refuse(self, *_: object) -> NoReturn:
        raise CannotTell("an operator is applied to a value that is not known")

    __bool__ = __eq__ = __hash__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse
    __iter__ = __len__ = __index__ = __contains__ = __getitem__ = __setitem__ = _refuse


class Unseen(Sealed):
    """Formatted text, or something from outside the bundles."""

    def __init__(self, name: str = "") -> None:
        self.name = name
        """Its full name, if it was imported."""


class TypeUnion(Sealed):
    """A union such as `int | None`, which only `isinstance` looks at."""

    def __init__(self, *members: Any) -> None:
        self.members = members


class ConcreteObject:
    """An instance of a plain class, a dataclass or an exception."""

    def __init__(self, cls: ExceptionClass, fields: dict[str, Any]) -> None:
        self.cls = cls
        self.fields = fields


class OverloadingObject(Sealed, ConcreteObject):
    """An instance of a class that defines operators of its own."""


class DataclassObject(ConcreteObject):
    cls: Class

    def as_tuple(self) -> tuple[Any, ...]:
        return tuple([self.fields[field.name] for field in self.cls.fields])

    def _is_peer(self, other: object) -> bool:
        return isinstance(other, DataclassObject) and other.cls is self.cls

    def __eq__(self, other: Any) -> bool:
        return self.as_tuple() == other.as_tuple() if self._is_peer(other) else NotImplemented

    def __lt__(self, other: Any) -> bool:
        return self.as_tuple() < other.as_tuple() if self.cls.ordered and self._is_peer(other) else NotImplemented

    def __le__(self, other: Any) -> bool:
        return self.as_tuple() <= other.as_tuple() if self.cls.ordered and self._is_peer(other) else NotImplemented

    def __hash__(self) -> int:
        if not self.cls.frozen:
            raise TypeError
        return hash(self.as_tuple())


class NamedTupleObject(tuple[Any, ...]):
    cls: Class


class ConcreteMember:
    cls: Class
    name: str


class PlainMember(ConcreteMember):
    def __eq__(self, other: object) -> bool:
        return isinstance(other, PlainMember) and other.cls is self.cls and other.name == self.name

    def __hash__(self) -> int:
        return hash(self.name)


class IntMember(ConcreteMember, int):
    pass


class StrMember(ConcreteMember, str):
    pass


@dataclass(frozen=True, slots=True)
class Builtin:
    """A function or type of the standard library that the interpreter models, as in `builtins.abs`."""

    name: str


@dataclass(eq=False, slots=True)
class BoundCall:
    """A function with its first argument. A `str` names a method of a built-in type."""

    function: Function | str
    receiver: Any


@dataclass(eq=False, slots=True)
class SuperProxy:
    cls: Class
    receiver: Any


class Thrown(Exception):
    """An exception of the interpreted program, on its way up."""

    def __init__(self, exception: ConcreteObject, site: Site) -> None:
        self.exception = exception
        self.site = site


def overloads(cls: Class) -> bool:
    names = (name for each in cls.lineage() for name in each.attributes)
    return any(name.startswith("__") and name not in PLAIN_SPECIALS for name in names)


def member(cls: Class, name: str) -> ConcreteMember:
    if overloads(cls):
        raise CannotTell(f"{cls.name} defines operators")
    value = cls.members[name]
    made: ConcreteMember = PlainMember()
    if cls.kind is not ClassKind.ENUM:
        made = IntMember(value) if cls.kind is ClassKind.INT_ENUM else StrMember(value)
    made.cls, made.name = cls, name
    return made


def record(cls: Class, fields: Mapping[str, Any]) -> ConcreteObject | NamedTupleObject:
    """Makes an instance with these fields, without running its constructor."""
    if overloads(cls):
        if cls.kind is ClassKind.NAMED_TUPLE:
            raise CannotTell(f"{cls.name} defines operators")
        return OverloadingObject(cls, dict(fields))
    if cls.kind is ClassKind.NAMED_TUPLE:
        made = NamedTupleObject(fields[field.name] for field in cls.fields)
        made.cls = cls
        return made
    return (DataclassObject if cls.kind is ClassKind.DATACLASS else ConcreteObject)(cls, dict(fields))


def concrete(kind: types.Type, data: Data) -> Any:
    """Returns a new value of the interpreter's for a value of a declared type."""
    inside = list(types.types_in(kind))
    classes = {each.cls.name: each.cls for each in inside if isinstance(each, types.EnumType | types.RecordType)}
    frozen = {each.frozen for each in inside if isinstance(each, types.SetType)}

    def convert(data: Data) -> Any:
        match data:
            case EnumMember(enum, name):
                return member(classes[enum], name)
            case RecordValue(cls, fields):
                return record(classes[cls], {name: convert(part) for name, part in fields.items()})
            case tuple() | list():
                return type(data)(map(convert, data))
            case frozenset():
                return (frozenset if frozen == {True} else set)(map(convert, data))
        return data

    return convert(data)


def class_of(value: Any) -> ExceptionClass | None:
    """Returns the class of an instance, an exception or an enum's member, and None for any other value."""
    return value.cls if isinstance(value, ConcreteObject | NamedTupleObject | ConcreteMember) else None


def is_subclass(cls: ExceptionClass, ancestor: ExceptionClass) -> bool:
    nearest: ExceptionClass | None = cls
    while isinstance(nearest, Class) and nearest is not ancestor:
        nearest = nearest.base
    return nearest is ancestor or (
        isinstance(nearest, type) and isinstance(ancestor, type) and issubclass(nearest, ancestor)
    )


def copied(value: Any, copies: dict[int, Any], real: Callable[[Fraction], Any] = Fraction) -> Any:
    """Returns a deep copy. Values that are copied with the same `copies` go on sharing what they shared."""
    if id(value) in copies:
        return copies[id(value)]
    made: Any = value
    if isinstance(value, ConcreteObject):
        made = copies[id(value)] = type(value)(value.cls, {})
        made.fields = copied(value.fields, copies, real)
    elif isinstance(value, list):
        made = copies[id(value)] = []
        made += [copied(item, copies, real) for item in value]
    elif isinstance(value, dict):
        made = copies[id(value)] = {}
        made.update({copied(key, copies, real): copied(item, copies, real) for key, item in value.items()})
    elif isinstance(value, tuple | set):
        made = copies[id(value)] = type(value)([copied(item, copies, real) for item in value])
        if isinstance(value, NamedTupleObject):
            made.cls = value.cls
    elif isinstance(value, Fraction):
        made = real(value)
    elif isinstance(value, BoundCall):
        made = BoundCall(value.function, copied(value.receiver, copies, real))
    return made
