"""Truthiness, identity, equality and ordering."""

from collections.abc import Callable, Sequence
from typing import cast

from logic_actors.language import term_builders as build
from logic_actors.language.python.classes import EXCEPTIONS
from logic_actors.language.python.definitions import Class, ClassKind, External, Function, is_outside_object
from logic_actors.language.python.symbolic.machine import PathMachine
from logic_actors.language.python.symbolic.merging import select
from logic_actors.language.python.symbolic.numbers import as_number, differs
from logic_actors.language.python.symbolic.values import (
    Cells,
    Choice,
    Closure,
    DictValue,
    ExceptionValue,
    Instance,
    KeyEntry,
    Lazy,
    ListValue,
    Member,
    Method,
    RangeValue,
    SetValue,
    Symbolic,
    TupleValue,
    Uncomputed,
    infinite_sign,
)
from logic_actors.language.term_builders import FALSE, TRUE
from logic_actors.language.terms import BOOL, STRING, Op, Term

_OBJECTS = ListValue | SetValue | DictValue | Instance | Class | Function | Closure


def member_part(member: Member, parts: Sequence[int | str]) -> Symbolic:
    """Returns the part that belongs to a member, given one for each member of its enum."""
    if member.index.op == "lit":
        return build.literal(parts[member.index.args[0]])
    cases = [(build.equality(member.index, build.literal(k)), build.literal(part)) for k, part in enumerate(parts)]
    return select(cases)


def plain(value: Symbolic) -> Symbolic:
    """Returns the number or string that a member of an `IntEnum` or a `StrEnum` is, and any other value unchanged."""
    if isinstance(value, Member) and value.cls.kind is not ClassKind.ENUM:
        return member_part(value, list(value.cls.members.values()))
    return value


def _finite(left: Symbolic, right: Symbolic) -> tuple[Symbolic, Symbolic]:
    """Returns two values that compare as these do. Beside an infinity, any number is as good as 0."""
    sides = plain(left), plain(right)
    signs = [infinite_sign(side) for side in sides]
    if any(signs) and all(
        sign or getattr(side, "sort", STRING) is not STRING for sign, side in zip(signs, sides, strict=True)
    ):
        return build.literal(signs[0]), build.literal(signs[1])
    return sides


def refuse_special(machine: PathMachine, value: Symbolic, *methods: str) -> None:
    """Refuses an object whose class gives an operator a meaning of its own."""
    for name in methods if isinstance(value, Instance) else ():
        if machine.codebase.attribute(cast(Instance, value).cls, name):
            problem = f"this calls `{cast(Instance, value).cls.name}.{name}`"
            raise machine.refusal(problem, "Call that method by its name, or use the object's fields.")


def _over_options(machine: PathMachine, value: Choice, test: Callable[[Symbolic], Term]) -> Term:
    options = machine.possible(value)
    machine.spend(len(options))
    if len(options) == 1:
        return test(options[0][1])
    return build.disjunction([build.conjunction((guard, test(option))) for guard, option in options])


def truth(machine: PathMachine, value: Symbolic) -> Term:
    match value := plain(value):
        case Term():
            return value if value.sort is BOOL else differs(value, build.literal("" if value.sort is STRING else 0))
        case None:
            return FALSE
        case Choice():
            return _over_options(machine, value, lambda option: truth(machine, option))
        case TupleValue():
            return build.literal(bool(value.items))
        case ListValue():
            return build.ordering(">", machine.read(value).length, build.ZERO)
        case SetValue() | DictValue():
            return build.disjunction([entry.present for entry in machine.read(value)])
        case RangeValue():
            return build.ordering("<" if value.step > 0 else ">", value.start, value.stop)
        case Uncomputed() | External() | Lazy():
            raise machine.unsupported("a test of truth", value)
    refuse_special(machine, value, "__bool__", "__len__")
    return TRUE


def identical(machine: PathMachine, left: Symbolic, right: Symbolic) -> Term:
    if isinstance(left, Choice):
        return _over_options(machine, left, lambda option: identical(machine, option, right))
    if isinstance(right, Choice):
        return _over_options(machine, right, lambda option: identical(machine, left, option))
    if isinstance(left, Uncomputed | External) or isinstance(right, Uncomputed | External):
        if all(isinstance(side, External) and side.name.startswith("builtins.") for side in (left, right)):
            return build.literal(left == right)
        names = [side.name for side in (left, right) if isinstance(side, External)]
        if None in (left, right) and any(
            is_outside_object(name) or name in EXCEPTIONS or infinite_sign(External(name)) for name in names
        ):
            return FALSE
        raise machine.unsupported("a comparison", left, right)
    if type(left) is not type(right):
        return FALSE
    if isinstance(left, Member) and isinstance(right, Member):
        return build.equality(left.index, right.index) if left.cls is right.cls else FALSE
    if isinstance(left, Term) and isinstance(right, Term) and (left.sort is BOOL or left.sort is not right.sort):
        return build.equality(left, right) if left.sort is right.sort else FALSE
    if left is None or isinstance(left, _OBJECTS):
        machine.tells_apart |= left is not right
        return build.literal(left is right)
    raise machine.refusal("`is` on these values depends on how Python stores them", "Write `==`.")


def equal(machine: PathMachine, left: Symbolic, right: Symbolic) -> Term:
    machine.spend(1)
    if isinstance(left, Choice):
        return _over_options(machine, left, lambda option: equal(machine, option, right))
    if isinstance(right, Choice):
        return _over_options(machine, right, lambda option: equal(machine, left, option))
    if isinstance(left, Member) and isinstance(right, Member) and left.cls is right.cls:
        return build.equality(left.index, right.index)
    for side in (left, right):
        refuse_special(machine, side, "__eq__", "__ne__")
    match _finite(left, right):
        case Term() as one, Term() as other:
            if one.sort is other.sort:
                return build.equality(one, other)
            return FALSE if STRING in (one.sort, other.sort) else build.equality(as_number(one), as_number(other))
        case (TupleValue() as one, TupleValue() as other) | (ListValue() as one, ListValue() as other):
            return _equal_cells(machine, cells_of(machine, one), cells_of(machine, other))
        case (SetValue() as one, SetValue() as other) | (DictValue() as one, DictValue() as other):
            return build.conjunction((is_within(machine, one, other), is_within(machine, other, one)))
        case Instance() as one, Instance() as other if one.cls is other.cls and one.cls.kind is ClassKind.DATACLASS:
            return TRUE if one is other else equal(machine, field_values(machine, one), field_values(machine, other))
        case (RangeValue(), RangeValue()) | (Method(), Method()) | (ExceptionValue(), ExceptionValue()):
            raise machine.unsupported("`==`", left, right)
    return identical(machine, left, right)


def field_values(machine: PathMachine, instance: Instance) -> TupleValue:
    fields = machine.read(instance)
    if any(field.name not in fields for field in instance.cls.fields):
        raise machine.unsupported("a comparison before every field is set", instance)
    return TupleValue(tuple(fields[field.name] for field in instance.cls.fields))


def cells_of(machine: PathMachine, value: TupleValue | ListValue) -> Cells:
    if isinstance(value, TupleValue):
        return Cells(value.items, build.literal(len(value.items)))
    return cast(Cells, machine.read(value))


def has_item(cells: Cells, index: int) -> Term:
    return build.ordering(">", cells.length, build.literal(index)) if index < len(cells.items) else FALSE


def _equal_cells(machine: PathMachine, left: Cells, right: Cells) -> Term:
    parts = [build.equality(left.length, right.length)]
    for k, (one, other) in enumerate(zip(left.items, right.items, strict=False)):
        if parts[-1] is FALSE:
            break
        parts.append(build.implication(has_item(left, k), equal(machine, one, other)))
    return build.conjunction(parts)


def matches(machine: PathMachine, entries: Sequence[KeyEntry], key: Symbolic) -> list[Term]:
    """Returns for each entry whether it is present and has this key."""
    return [build.conjunction((entry.present, equal(machine, entry.key, key))) for entry in entries]


def is_within(machine: PathMachine, part: SetValue | DictValue, whole: SetValue | DictValue) -> Term:
    """Whether each key of one is in the other, with an equal value."""
    others, parts = machine.read(whole), []
    for entry in machine.read(part):
        found = [
            build.conjunction((match, equal(machine, entry.value, other.value)))
            for match, other in zip(matches(machine, others, entry.key), others, strict=True)
            if match is not FALSE
        ]
        parts.append(build.implication(entry.present, build.disjunction(found)))
    return build.conjunction(parts)


def ordered(machine: PathMachine, op: Op, left: Symbolic, right: Symbolic) -> Term:
    """Applies `<`, `<=`, `>` or `>=`, which can raise."""
    found = machine.each(left, lambda one: machine.each(right, lambda other: _ordered(machine, op, one, other)))
    return cast(Term, found)


def _ordered(machine: PathMachine, op: Op, left: Symbolic, right: Symbolic) -> Symbolic:
    for side in (left, right):
        refuse_special(machine, side, "__lt__", "__le__", "__gt__", "__ge__")
    match _finite(left, right):
        case Term() as one, Term() as other if STRING not in (one.sort, other.sort):
            machine.probe(as_number(one), as_number(other))
            return build.ordering(op, as_number(one), as_number(other))
        case Term() as one, Term() as other if one.sort is other.sort:
            if one.op != "lit" or other.op != "lit":
                raise machine.unsupported(f"`{op}`", left, right)
            return build.ordering(op, one, other)
        case (TupleValue() as one, TupleValue() as other) | (ListValue() as one, ListValue() as other):
            return _lexical(machine, op, cells_of(machine, one), cells_of(machine, other), 0)
        case SetValue() as one, SetValue() as other:
            small, large = (one, other) if op in ("<", "<=") else (other, one)
            proper = TRUE if op in ("<=", ">=") else build.negation(is_within(machine, large, small))
            return build.conjunction((is_within(machine, small, large), proper))
        case Instance() as one, Instance() as other if one.cls is other.cls and one.cls.ordered:
            return _ordered(machine, op, field_values(machine, one), field_values(machine, other))
    for side in (left, right):
        if isinstance(side, Uncomputed | External) or (isinstance(side, Instance) and side.cls.base):
            raise machine.unsupported(f"`{op}`", left, right)
    return machine.throw(TypeError)


def _lexical(machine: PathMachine, op: Op, left: Cells, right: Cells, k: int) -> Symbolic:
    def by_item() -> Symbolic:
        one, other = left.items[k], right.items[k]
        return machine.branch(
            equal(machine, one, other),
            lambda: _lexical(machine, op, left, right, k + 1),
            lambda: ordered(machine, op, one, other),
        )

    both = build.conjunction((has_item(left, k), has_item(right, k)))
    return machine.branch(both, by_item, lambda: build.ordering(op, left.length, right.length))
