"""The methods of lists, dicts, sets, tuples and strings."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

from logic_actors.language import term_builders as build
from logic_actors.language.python.escapes import MUTATORS
from logic_actors.language.python.symbolic import containers, iterables, library, numbers
from logic_actors.language.python.symbolic.attributes import built_in_type
from logic_actors.language.python.symbolic.comparisons import cells_of, equal, has_item, is_within, plain
from logic_actors.language.python.symbolic.formatting import format_method
from logic_actors.language.python.symbolic.iterables import Implementation
from logic_actors.language.python.symbolic.iteration import append, for_each, for_entries, rearranged, to_list
from logic_actors.language.python.symbolic.machine import Keywords, PathMachine
from logic_actors.language.python.symbolic.merging import merge, select
from logic_actors.language.python.symbolic.names import bound_value
from logic_actors.language.python.symbolic.operators import extend
from logic_actors.language.python.symbolic.values import (
    TEXT,
    UNBOUND,
    Cells,
    DictValue,
    KeyEntry,
    Lazy,
    ListValue,
    SetValue,
    Symbolic,
    TupleValue,
)
from logic_actors.language.term_builders import ONE, ZERO
from logic_actors.language.terms import BOOL, STRING, Op, Term

_LAST = build.literal(-1)


def call_method(
    machine: PathMachine, receiver: Symbolic, name: str, arguments: Sequence[Symbolic], keywords: Keywords
) -> Symbolic:
    kind = built_in_type(receiver)
    function = _METHODS.get(set if kind is frozenset else kind, {}).get(name)
    if function is None:
        raise machine.unsupported(f"`.{name}`", receiver)
    machine.changes += name in MUTATORS
    return library.apply(machine, name, function, [plain(receiver), *arguments], keywords)


def _matches(machine: PathMachine, sequence: ListValue | TupleValue, value: Symbolic) -> list[Term]:
    cells = cells_of(machine, sequence)
    return [build.conjunction((has_item(cells, k), equal(machine, item, value))) for k, item in enumerate(cells.items)]


def _count(machine: PathMachine, sequence: ListValue | TupleValue, value: Symbolic, /) -> Symbolic:
    return build.total(*map(numbers.as_number, _matches(machine, sequence, value)))


def _index(machine: PathMachine, sequence: ListValue | TupleValue, value: Symbolic, /) -> Symbolic:
    found = _matches(machine, sequence, value)
    machine.require(build.disjunction(found), ValueError)
    return select([(match, build.literal(k)) for k, match in enumerate(found)])


def pop_item(machine: PathMachine, target: ListValue, index: Symbolic = _LAST, /) -> Symbolic:
    items, count = machine.read(target)
    place = containers.position(machine, index, count)
    machine.spend(len(items) // 4)
    kept = items[:-1]
    if index is not _LAST:
        kept = [merge(build.ordering(">", place, build.literal(k)), item, items[k + 1]) for k, item in enumerate(kept)]
    machine.write(target, Cells(tuple(kept), numbers.subtract(count, ONE)))
    return containers.item_at(machine, items, place)


def _remove(machine: PathMachine, target: ListValue, value: Symbolic, /) -> None:
    pop_item(machine, target, _index(machine, target, value))


def _insert(machine: PathMachine, target: ListValue, index: Symbolic, value: Symbolic, /) -> None:
    items, count = machine.read(target)
    place = containers.whole(machine, index)
    place = numbers.clamp(build.choice(build.ordering("<", place, ZERO), numbers.add(place, count), place), ZERO, count)
    machine.spend(len(items))
    made = []
    for k, (earlier, item) in enumerate(zip((value, *items), (*items, value), strict=True)):
        moved = merge(build.equality(place, build.literal(k)), value, earlier)
        made.append(merge(build.ordering(">", place, build.literal(k)), item, moved))
    machine.write(target, Cells(tuple(made), numbers.add(count, ONE)))


def _sort(machine: PathMachine, target: ListValue, /, *, key: Symbolic = None, reverse: Symbolic = build.FALSE) -> None:
    machine.write(target, cast(ListValue, iterables.sorted_list(machine, target, key=key, reverse=reverse)).initial)


def _reverse(machine: PathMachine, target: ListValue, /) -> None:
    machine.write(target, rearranged(machine, target, lambda items: items[::-1]).initial)


def pop_key(
    machine: PathMachine, table: DictValue | SetValue, key: Symbolic, default: Symbolic = UNBOUND, /
) -> Symbolic:
    def missing() -> Symbolic:
        return bound_value(machine, default, lambda: machine.throw(KeyError))

    value = containers.look_up(machine, table, key, missing)
    containers.discard(machine, table, key)
    return value


def _set_default(machine: PathMachine, table: DictValue, key: Symbolic, default: Symbolic = None, /) -> Symbolic:
    def missing() -> Symbolic:
        containers.put(machine, table, key, default)
        return default

    return containers.look_up(machine, table, key, missing)


def _view(part: Callable[[KeyEntry], Symbolic]) -> Implementation:
    def function(machine: PathMachine, table: DictValue, /) -> Symbolic:
        return Lazy(lambda visit: for_entries(machine, table, lambda entry: visit(part(entry))), (table,), is_view=True)

    return function


def _set_operation(operation: str) -> Implementation:
    return lambda machine, one, other, /: containers.combine_sets(
        machine, operation, one, containers.to_set(machine, other)
    )


def _is_disjoint(machine: PathMachine, one: SetValue, other: Symbolic, /) -> Symbolic:
    shared = containers.combine_sets(machine, "&", one, containers.to_set(machine, other))
    return build.negation(build.disjunction([entry.present for entry in shared.initial]))


def _affix(op: Op, test: Callable[[str, str], bool]) -> Implementation:
    def function(machine: PathMachine, text: Term, affix: Symbolic, /) -> Symbolic:
        def one(part: Symbolic) -> Term:
            part = plain(part)
            if not isinstance(part, Term) or part.sort is not STRING:
                raise machine.unsupported("a prefix or a suffix that is no string")
            if text.op == "lit" == part.op:
                return build.literal(test(text.args[0], part.args[0]))
            return Term(op, (part, text), BOOL)

        if isinstance(affix, TupleValue):
            return build.disjunction([one(part) for part in affix.items])
        return machine.each(affix, one)

    return function


def _recase(change: Callable[[str], str]) -> Implementation:
    """Changes a string that is one of some literals. Any other gives text that is not computed."""

    def function(machine: PathMachine, text: Term, /) -> Symbolic:
        machine.spend(1)
        if text.op == "ite":
            return merge(text.args[0], function(machine, text.args[1]), function(machine, text.args[2]))
        return build.literal(change(text.args[0])) if text.op == "lit" else TEXT

    return function


def _replace(machine: PathMachine, record: TupleValue, /, **fields: Symbolic) -> Symbolic:
    names = [field.name for field in record.cls.fields] if record.cls else []
    if fields.keys() - set(names):
        raise machine.unsupported("`_replace` of a field that does not exist")
    return TupleValue(tuple(fields.get(n, item) for n, item in zip(names, record.items, strict=True)), record.cls)


_METHODS: dict[type, dict[str, Implementation]] = {
    tuple: {"count": _count, "index": _index, "_replace": _replace},
    list: {
        "count": _count,
        "index": _index,
        "append": lambda machine, target, value, /: append(machine, target, value),
        "extend": lambda machine, target, values, /: extend(machine, target, values),
        "insert": _insert,
        "pop": pop_item,
        "remove": _remove,
        "sort": _sort,
        "reverse": _reverse,
        "clear": lambda machine, target, /: machine.write(target, Cells((), ZERO)),
        "copy": lambda machine, target, /: to_list(machine, target),
    },
    dict: {
        "get": lambda machine, table, key, default=None, /: containers.look_up(machine, table, key, lambda: default),
        "pop": pop_key,
        "setdefault": _set_default,
        "update": iterables.update,
        "keys": _view(lambda entry: entry.key),
        "values": _view(lambda entry: entry.value),
        "items": _view(lambda entry: TupleValue((entry.key, entry.value))),
        "clear": lambda machine, table, /: machine.write(table, ()),
        "copy": lambda machine, table, /: DictValue(machine.read(table)),
    },
    set: {
        "add": lambda machine, table, key, /: containers.put(machine, table, key),
        "discard": lambda machine, table, key, /: containers.discard(machine, table, key),
        "remove": lambda machine, table, key, /: pop_key(machine, table, key),
        "update": lambda machine, table, keys, /: for_each(
            machine, keys, partial(containers.put, machine, table), any_order=True
        ),
        "clear": lambda machine, table, /: machine.write(table, ()),
        "copy": lambda machine, table, /: SetValue(machine.read(table), table.frozen),
        "union": _set_operation("|"),
        "intersection": _set_operation("&"),
        "difference": _set_operation("-"),
        "issubset": lambda machine, one, other, /: is_within(machine, one, containers.to_set(machine, other)),
        "issuperset": lambda machine, one, other, /: is_within(machine, containers.to_set(machine, other), one),
        "isdisjoint": _is_disjoint,
    },
    str: {
        "startswith": _affix("str.prefixof", str.startswith),
        "endswith": _affix("str.suffixof", str.endswith),
        "lower": _recase(str.lower),
        "upper": _recase(str.upper),
        "strip": _recase(str.strip),
        "format": format_method,
    },
}
