"""Runs a sequence of calls in the interpreter, which shares nothing with the transition system."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from logic_actors.language.formulas import CannotTell, Raised, Replay, TraceCall
from logic_actors.language.python.interpreter.attributes import read_attribute
from logic_actors.language.python.interpreter.display import source_of
from logic_actors.language.python.interpreter.interpreter import Interpreter, Returned
from logic_actors.language.python.interpreter.outside import Drawn
from logic_actors.language.python.interpreter.replay import reached
from logic_actors.language.python.interpreter.values import (
    BoundCall,
    ConcreteMember,
    ConcreteObject,
    Unseen,
    concrete,
    copied,
)
from logic_actors.language.python.sequences.layout import STATE
from logic_actors.language.python.sequences.system import Transition, TransitionSystem
from logic_actors.language.python.symbolic.flatten import decode
from logic_actors.language.term_values import TermValues
from logic_actors.language.terms import DEFAULTS, Term, Value
from logic_actors.language.values import EnumMember, TypedValue

MOST_FIELDS = 20
STEPS_A_CALL = 100_000


class Invocation(NamedTuple):
    """A transition, with values for those of its inputs that matter."""

    transition: Transition
    inputs: Mapping[str, Value]

    def read(self, variable: Term) -> Value:
        return self.inputs.get(variable.args[0], DEFAULTS[variable.sort])


class BrokenState(NamedTuple):
    fields: dict[str, Value]
    """The object's fields at the end, as in `self.total`."""
    replay: Replay


class TraceReplayer(NamedTuple):
    system: TransitionSystem
    name: Callable[[str], Any]
    """Gives the interpreter's value for a name of the model, or raises KeyError if it is none."""
    variable: Callable[[Term], Any]
    """Gives the value of a variable of the model's names."""

    def violation(self, calls: Sequence[Invocation], *, doubles: bool) -> BrokenState | None:
        """Returns None unless the claim fails after the last call, and only then. Raises CannotTell."""
        interpreter = Interpreter(self.system.codebase, self._draws(calls), doubles=doubles)
        objects: dict[str, Any] = {}
        trace = []
        for call in calls:
            interpreter.steps_left = STEPS_A_CALL
            interpreter.model_name = lambda name: interpreter.as_given(self.name(name))
            trace.append(self._run(interpreter, call, objects))
            if "self" not in objects:
                return None
            outcome = interpreter.evaluate(self.system.claim, lambda n: objects[n] if n in objects else self.name(n))
            if (isinstance(outcome, Returned) and bool(outcome.value)) == (len(trace) == len(calls)):
                return None
        draws = tuple((stub, source_of(result)) for stub, result in interpreter.outside.results)
        replay = Replay(outcome if isinstance(outcome, Raised) else None, draws, tuple(trace))
        return BrokenState(dict(list(_fields("self", objects["self"], []))[:MOST_FIELDS]), replay)

    def _run(self, interpreter: Interpreter, call: Invocation, objects: dict[str, Any]) -> TraceCall:
        step, prefix = call.transition.step, call.transition.prefix
        args, kwargs, written = [], {}, []
        for parameter in step.parameters:
            name, type, by_keyword, is_outside, is_self = parameter
            value = interpreter.as_given(concrete(type, decode(type, prefix + name, call.read)))
            self._check_constructible(value, interpreter.real is float)
            text = source_of(value)
            if is_outside:
                value, text = (None, "None") if value else (Unseen(parameter.outside_name), "MagicMock()")
            elif is_self:
                value, text = objects["self"], "self"
            written.append(f"{name}=" * by_keyword + text)
            if by_keyword:
                kwargs[name] = value
            else:
                args.append(value)
        source = " = ".join([step.name, *written]) if step.accessor else f"{step.name}({', '.join(written)})"
        if not objects:
            if isinstance(made := interpreter.call(self.system.cls, args, kwargs), Returned):
                objects["self"] = objects["old"] = made.value
            return TraceCall(f"self = {source}")
        subject, objects["old"] = objects["self"], copied(objects["self"], {}, interpreter.real)
        callee = BoundCall(step.accessor, subject) if step.accessor else read_attribute(interpreter, subject, step.name)
        outcome = interpreter.call(callee, args, kwargs)
        return TraceCall(f"self.{source}", outcome.name if isinstance(outcome, Raised) else "")

    def _check_constructible(self, value: Any, doubles: bool) -> None:
        """Raises CannotTell unless the source of an argument, such as `Order(total=1)`, makes that very value."""
        is_object = isinstance(value, ConcreteObject)
        for part in value.fields.values() if is_object else value if isinstance(value, list | tuple) else ():
            self._check_constructible(part, doubles)
        if is_object:
            interpreter = Interpreter(self.system.codebase, doubles=doubles)
            made = interpreter.call(value.cls, [], copied(value.fields, {}, interpreter.real))
            if (
                not isinstance(made, Returned)
                or made.value.fields.keys() != value.fields.keys()
                or any(source_of(part) != source_of(made.value.fields[name]) for name, part in value.fields.items())
            ):
                raise CannotTell(f"its constructor does not make the argument `{source_of(value)}`")

    def _draws(self, calls: Sequence[Invocation]) -> Iterator[Drawn]:
        """Which stubs a call reaches depends on the state, so this follows the transition system's."""
        state: dict[str, Any] = {}
        for call in calls:
            inputs = {variable.args[0]: call.read(variable) for variable in call.transition.inputs}

            def read(variable: Term, known: Mapping[str, Any] = state | inputs) -> Any:
                name = variable.args[0]
                is_own = name in known or name.startswith(STATE)
                return known.get(name, DEFAULTS[variable.sort]) if is_own else self.variable(variable)

            yield from reached(call.transition.draws, read)
            values = TermValues(read)
            state = {name: values.of(term) for name, term in call.transition.after.items()}


def _fields(name: str, value: Any, seen: list[int]) -> Iterator[tuple[str, Value]]:
    if isinstance(value, ConcreteObject):
        if id(value) not in seen:
            seen.append(id(value))
            for field, part in value.fields.items():
                yield from _fields(f"{name}.{field}", part, seen)
        return
    try:
        data = _data(value)
    except CannotTell:
        return
    yield name, data if isinstance(data, int | Fraction | str) else TypedValue(data)


def _data(value: Any) -> Any:
    """Returns a value as replies show it. One that they have no form for becomes its source."""
    if isinstance(value, ConcreteMember):
        return EnumMember(value.cls.name, value.name)
    if value is None or isinstance(value, int | Fraction | str):
        return value
    text = source_of(value)
    if isinstance(value, float) and math.isfinite(value):
        return Fraction(text)
    return [_data(item) for item in value] if isinstance(value, list) else text
