"""Goes through the items of a value, and builds lists from them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias, cast

from logic_actors.language import term_builders as build
from logic_actors.language.python.definitions import ENUM_KINDS, Class
from logic_actors.language.python.symbolic.comparisons import cells_of, has_item, plain
from logic_actors.language.python.symbolic.machine import RAISED, PathMachine
from logic_actors.language.python.symbolic.merging import merge
from logic_actors.language.python.symbolic.numbers import add, subtract
from logic_actors.language.python.symbolic.values import (
    Cells,
    DictValue,
    KeyEntry,
    Lazy,
    ListValue,
    Member,
    RangeValue,
    SetValue,
    Symbolic,
    TupleValue,
    options_of,
)
from logic_actors.language.term_builders import FALSE, ONE, TRUE, ZERO
from logic_actors.language.terms import STRING, Term

Visitor: TypeAlias = Callable[[Symbolic], object]
Cursor: TypeAlias = tuple[Callable[[int], Term], Callable[[int], Symbolic]]
"""Says whether there is an item at an index, and gives it."""


def new_list(items: Sequence[Symbolic] = ()) -> ListValue:
    return ListValue(Cells(tuple(items), build.literal(len(items))))


def range_length(value: RangeValue) -> Term:
    span = subtract(value.stop, value.start) if value.step > 0 else subtract(value.start, value.stop)
    count = build.euclidean("div", add(span, build.literal(abs(value.step) - 1)), abs(value.step))
    return build.choice(build.ordering(">", count, ZERO), count, ZERO)


def cursor(machine: PathMachine, value: Symbolic) -> Cursor:
    """A list is read anew on each turn, as Python does, so the loop's body may change it."""
    match value := plain(value):
        case TupleValue() | ListValue():
            sequence = value
            return lambda k: has_item(cells_of(machine, sequence), k), lambda k: cells_of(machine, sequence).items[k]
        case RangeValue(start, stop, step):

            def item(k: int) -> Term:
                return add(start, build.literal(k * step))

            count = range_length(value) if start.op != "lit" else None
            if count and machine.interval(count)[1] <= machine.turns:
                return lambda k: build.ordering(">", count, build.literal(k)), item
            return lambda k: build.ordering("<" if step > 0 else ">", item(k), stop), item
        case Term("lit", (str(text),)):
            return lambda k: build.literal(k < len(text)), lambda k: build.literal(text[k])
        case Class() if value.kind in ENUM_KINDS:
            cls = value
            return lambda k: build.literal(k < len(cls.members)), lambda k: Member(cls, build.literal(k))
    if value is None or (isinstance(value, Term) and value.sort is not STRING):
        machine.throw(TypeError)
    raise machine.unsupported("a loop", value)


def for_each(machine: PathMachine, iterable: Symbolic, visit: Visitor, *, any_order: bool = False) -> None:
    """Visits each item. A set is refused unless the caller's result is the same in `any_order`."""

    def one(value: Symbolic) -> None:
        if isinstance(value, Lazy):
            outer, machine.any_order = machine.any_order, any_order
            try:
                value.drive(visit)
            finally:
                machine.any_order = outer
        elif isinstance(value, DictValue):
            for_entries(machine, value, lambda entry: visit(entry.key))
        elif isinstance(value, SetValue):
            _for_members(machine, value, visit, any_order)
        else:
            exists, item = cursor(machine, value)
            machine.repeat(exists, lambda k: visit(item(k)))

    machine.each(iterable, one)


def _for_members(machine: PathMachine, value: SetValue, visit: Visitor, any_order: bool) -> None:
    before = len(machine.draws), sum(exit.target is RAISED for exit in machine.exits), machine.changes
    if any_order or len(machine.read(value)) < 2:
        for_entries(machine, value, lambda entry: visit(entry.key))
        after = len(machine.draws), sum(exit.target is RAISED for exit in machine.exits), machine.changes
        if before == after or len(machine.read(value)) < 2:
            return
    hint = "Go through a tuple of all the values, and test each with `in`."
    raise machine.refusal("the result may depend on the order of a set, which Python does not fix", hint)


def for_entries(machine: PathMachine, table: DictValue | SetValue, visit: Callable[[KeyEntry], object]) -> None:
    keys = [entry[:2] for entry in machine.read(table)]

    def one(k: int) -> None:
        visit(machine.read(table)[k])
        if table in machine.state.store and [entry[:2] for entry in machine.read(table)] != keys:
            raise machine.refusal("the loop may add or remove keys as it goes", "Go through `list(...)` of them.")

    for k, (present, _) in enumerate(keys):
        machine.spend(1)
        machine.branch(present, partial(one, k))


def any_item(machine: PathMachine, iterable: Symbolic, test: Callable[[Symbolic], Term]) -> Term:
    """Whether some item passes a test. No item after that one is computed."""
    found = object()

    def search() -> Term:
        for_each(
            machine,
            iterable,
            lambda item: machine.branch(test(item), lambda: machine.leave(found, TRUE)),
            any_order=True,
        )
        return FALSE

    return cast(Term, machine.catch(found, search))


def refuse_stop(machine: PathMachine, mark: int) -> None:
    """A `StopIteration` ends the iterator that it is raised in, or becomes another error."""
    raised = (error for exit in machine.exits[mark:] if exit.target is RAISED for _, error in options_of(exit.value))
    if any(getattr(error, "cls", None) is StopIteration for error in raised):
        raise machine.refusal("`StopIteration` can be raised in an iterator", "Give `next` a default.")


def append(machine: PathMachine, target: ListValue, value: Symbolic) -> None:
    items, length = machine.read(target)
    low, high = machine.interval(length)
    low, high = max(0, min(low, len(items))), max(0, min(high, len(items)))
    machine.spend(1 + high - low + len(items) // 64)
    unsure = [merge(build.equality(length, build.literal(k)), value, items[k]) for k in range(low, high)]
    machine.write(target, Cells((*items[:low], *unsure, value), add(length, ONE)))


def to_list(machine: PathMachine, iterable: Symbolic, *, any_order: bool = False) -> ListValue:
    if isinstance(iterable, TupleValue | ListValue):
        return ListValue(cells_of(machine, iterable))
    made = new_list()
    for_each(machine, iterable, lambda item: append(machine, made, item), any_order=any_order)
    return ListValue(machine.state.store.pop(made, made.initial))


def with_items(machine: PathMachine, iterable: Symbolic, action: Callable[[Sequence[Symbolic]], Symbolic]) -> Symbolic:
    """Applies an action to the items, once for each number of them that there can be."""

    def one(value: Symbolic) -> Symbolic:
        items, length = to_list(machine, value).initial
        machine.spend(len(items) // 8)
        return machine.by_cases(length, 0, len(items), lambda count: action(items[:count]))

    return machine.each(iterable, one)


def rearranged(
    machine: PathMachine, iterable: Symbolic, change: Callable[[Sequence[Symbolic]], Sequence[Symbolic]]
) -> ListValue:
    """Returns one new list, whose items are a function of the given ones."""
    made = new_list()
    with_items(machine, iterable, lambda items: machine.write(made, new_list(change(items)).initial))
    return ListValue(machine.state.store.pop(made))
