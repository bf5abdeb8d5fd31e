"""The outside world: stubs, random numbers and clocks. Each call gives a value made of new hidden variables."""

from fractions import Fraction
from typing import cast

from logic_actors.language import term_builders as build
from logic_actors.language.formulas import Draw
from logic_actors.language.python.definitions import Function
from logic_actors.language.python.symbolic import containers, flatten, numbers
from logic_actors.language.python.symbolic.constructors import read_type
from logic_actors.language.python.symbolic.iterables import Implementation
from logic_actors.language.python.symbolic.iteration import range_length
from logic_actors.language.python.symbolic.library import FUNCTIONS
from logic_actors.language.python.symbolic.machine import PathMachine
from logic_actors.language.python.symbolic.operators import number
from logic_actors.language.python.symbolic.values import (
    UNBOUND,
    ListValue,
    RangeValue,
    Symbolic,
    TupleValue,
    Uncomputed,
)
from logic_actors.language.python.types import NoneType
from logic_actors.language.term_builders import ONE, ZERO
from logic_actors.language.terms import INT, REAL, BasicSort, Term

_REAL_ZERO = build.literal(Fraction(0))


def _new_name(machine: PathMachine) -> str:
    if machine.importing:
        raise machine.refusal("this value comes from the outside world on import", "Pass it as an argument.")
    return f"{machine.hidden_prefix}{len(machine.draws)}"


def call_stub(machine: PathMachine, stub: Function) -> Symbolic:
    if stub.node.returns is None:
        return Uncomputed(f"the result of `{stub.name}`, a stub with no return type")
    result = read_type(machine, stub.site.bundle, stub.node.returns)
    if isinstance(result, NoneType):
        return None
    name = _new_name(machine)
    variables = list(flatten.variables(result, name))
    machine.spend(len(variables))
    machine.hidden += variables
    parts = {variable.args[0].removeprefix(name): variable for variable in variables}
    machine.draws.append(Draw(stub.name, machine.state.path.condition, parts))
    return flatten.flatten(result, name)


def _hidden(machine: PathMachine, sort: BasicSort) -> Term:
    machine.hidden.append(Term("var", (_new_name(machine),), sort))
    return machine.hidden[-1]


def _drawn(machine: PathMachine, name: str, value: Term) -> Term:
    machine.draws.append(Draw(name, machine.state.path.condition, {"": value}))
    return value


def _random(machine: PathMachine, /) -> Symbolic:
    value = _hidden(machine, REAL)
    inside = build.conjunction((build.ordering(">=", value, ZERO), build.ordering("<", value, ONE)))
    return _drawn(machine, "random.random", build.choice(inside, value, _REAL_ZERO))


def _from_range(machine: PathMachine, name: str, values: Symbolic) -> Symbolic:
    span = cast(RangeValue, values)
    count = range_length(span)
    machine.require(build.ordering(">", count, ZERO), ValueError)
    if span.step == 1:
        return _drawn(machine, name, numbers.clamp(_hidden(machine, INT), span.start, numbers.subtract(span.stop, ONE)))
    index = numbers.clamp(_hidden(machine, INT), ZERO, numbers.subtract(count, ONE))
    return _drawn(machine, name, numbers.add(span.start, build.product(build.literal(span.step), index)))


def _whole(machine: PathMachine, value: Symbolic) -> Term:
    def one(option: Symbolic) -> Term:
        if isinstance(option, Term) and option.sort is REAL:
            raise machine.refusal("Python's versions differ on a float here", "Put it in `int(...)`.")
        return containers.whole(machine, option)

    return cast(Term, machine.each(value, one))


def _randrange(machine: PathMachine, start: Symbolic, stop: Symbolic = None, step: Symbolic = ONE) -> Symbolic:
    def one(end: Symbolic) -> Symbolic:
        if end is None and step is not ONE:
            raise machine.unsupported("a step with no stop")
        ends = [_whole(machine, value) for value in ((start,) if end is None else (start, end, step))]
        values = FUNCTIONS["builtins.range"](machine, *ends)
        return machine.each(values, lambda span: _from_range(machine, "random.randrange", span))

    return machine.each(stop, one)


def _randint(machine: PathMachine, a: Symbolic, b: Symbolic) -> Symbolic:
    return _from_range(
        machine, "random.randint", RangeValue(_whole(machine, a), numbers.add(_whole(machine, b), ONE), 1)
    )


def _uniform(machine: PathMachine, a: Symbolic, b: Symbolic) -> Symbolic:
    def end(value: Symbolic) -> Term:
        return cast(Term, machine.each(value, lambda one: build.to_real(number(machine, one, "`uniform`"))))

    one, other = end(a), end(b)
    rising = build.ordering("<=", one, other)
    low, high = build.choice(rising, one, other), build.choice(rising, other, one)
    return _drawn(machine, "random.uniform", numbers.clamp(_hidden(machine, REAL), low, high))


def _choice(machine: PathMachine, seq: Symbolic) -> Symbolic:
    def one(sequence: Symbolic) -> Symbolic:
        if not isinstance(sequence, TupleValue | ListValue | RangeValue):
            raise containers.wrong_type(machine, "`random.choice`", sequence)
        count = containers.length(machine, sequence)
        machine.require(build.ordering(">", count, ZERO), IndexError)
        index = numbers.clamp(_hidden(machine, INT), ZERO, numbers.subtract(count, ONE))
        return containers.get_item(machine, sequence, _drawn(machine, "random.choice", index))

    return machine.each(seq, one)


def _clock(name: str, sort: BasicSort, *, monotonic: bool) -> Implementation:
    def function(machine: PathMachine, /) -> Symbolic:
        value, zero = _hidden(machine, sort), Term("lit", (0,), sort)
        earlier = machine.state.store.get(machine.clocks, {}).get(name, UNBOUND) if monotonic else UNBOUND
        least = cast(Term, machine.each(earlier, lambda last: zero if last is UNBOUND else last))
        now = build.choice(build.ordering("<", value, least), least, value)
        machine.bind(machine.clocks, name, now)
        return _drawn(machine, name, now)

    return function


WORLD: dict[str, Implementation] = {
    "random.random": _random,
    "random.randrange": _randrange,
    "random.randint": _randint,
    "random.uniform": _uniform,
    "random.choice": _choice,
    **{
        f"time.{clock}{suffix}": _clock(f"time.{clock}{suffix}", sort, monotonic=clock != "time")
        for clock in ("time", "monotonic", "perf_counter", "process_time")
        for suffix, sort in (("", REAL), ("_ns", INT))
    },
}
