"""Unrolls lists, ranges and comprehensions into the steps that Python would take through them."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from logic_actors.language import term_builders as build
from logic_actors.language.errors import Refusal, quote, unsupported
from logic_actors.language.pyexpr.bounded import whole_values
from logic_actors.language.pyexpr.context import LoweringContext, check_alike
from logic_actors.language.pyexpr.syntax import Node
from logic_actors.language.term_builders import FALSE, TRUE, ZERO
from logic_actors.language.terms import Term


class Step(NamedTuple):
    """Yields `value` where `present` holds. A step that is never present only marks where a generator may raise."""

    present: Term
    value: Term
    node: Node
    defined: Term = TRUE


class SymbolicRange(NamedTuple):
    start: Term
    stop: Term
    step: int

    def holds(self, number: Term) -> Term:
        """Returns the condition that an Int is a member of the range."""
        started = build.ordering("<=" if self.step > 0 else ">=", self.start, number)
        not_ended = build.ordering("<" if self.step > 0 else ">", number, self.stop)
        on_step = build.equality(
            build.euclidean("mod", build.total(number, build.minus(self.start)), abs(self.step)), ZERO
        )
        return build.conjunction((started, not_ended, on_step))


def steps(context: LoweringContext, node: Node) -> list[Step]:
    """Unrolls a collection. A generator is lazy, so its guards stay in its steps; any other's go to the context."""
    if node.op == "range":
        return _count(context, node)
    if node.op == "display":
        found = [Step(TRUE, context.lower(member), member) for member in node.args]
    elif node.op == "comprehension":
        found = _unroll(context, node)
        if node.value == "generator":
            return found
        found = _consume(context, found)
    else:
        what = f"{quote(node.value)} is not a collection" if node.op == "name" else "a collection belongs here"
        raise unsupported(what, "Write the members in place, as in `[a, b, c]` or `range(5)`.", node.at)
    return _without_repeats(context, found) if node.value == "set" else found


def members(context: LoweringContext, node: Node) -> list[Step]:
    """Unrolls a collection that is read to its end, so all its guards go to the context."""
    return _consume(context, steps(context, node))


def _consume(context: LoweringContext, found: Sequence[Step]) -> list[Step]:
    for step in found:
        context.require(step.defined)
    return [Step(step.present, step.value, step.node) for step in found if step.present is not FALSE]


def is_unordered(node: Node) -> bool:
    if node.op == "comprehension" and any(is_unordered(clause.args[0]) for clause in node.args[1:]):
        return True
    return node.op in ("display", "comprehension") and node.value == "set"


def read_range(context: LoweringContext, node: Node) -> SymbolicRange:
    bounds = [context.whole(argument) for argument in node.args]
    if len(bounds) == 1:
        return SymbolicRange(ZERO, bounds[0], 1)
    if len(bounds) == 3 and (bounds[2].op != "lit" or not bounds[2].args[0]):
        problem = "the step of a range must be a constant other than 0"
        raise unsupported(problem, "Use `%` for a step that varies.", node.args[2].at)
    return SymbolicRange(bounds[0], bounds[1], bounds[2].args[0] if len(bounds) == 3 else 1)


def _count(context: LoweringContext, node: Node) -> list[Step]:
    span = read_range(context, node)
    starts = whole_values(context, span.start, node.args[0], "the start of the range")
    stops = whole_values(context, span.stop, node.args[len(node.args) > 1], "the end of the range")
    upward = span.step > 0
    # Starts that are a whole number of steps apart share their members.
    outermost = {start % span.step: start for start in (reversed(starts) if upward else starts)}
    numbers: list[int] = []
    for start in outermost.values():
        run = range(start, stops[-1] if upward else stops[0], span.step)[: context.budget + 1]
        context.spend(len(run), node)
        numbers += run
    values = map(build.literal, sorted(numbers, reverse=not upward))
    if span.start.op == span.stop.op == "lit":
        return [Step(TRUE, value, node) for value in values]
    return [Step(span.holds(value), value, node) for value in values]


def _without_repeats(context: LoweringContext, found: Sequence[Step]) -> list[Step]:
    kept: list[Step] = []
    constants = set()
    uncertain: list[Step] = []
    for step in found:
        check_alike(found[0].value, step.value, step.node, "in a set with")
        constant = step.value.op == "lit" and step.present is TRUE
        if constant and step.value.args[0] in constants:
            continue
        rivals = uncertain if constant else kept
        context.spend(len(rivals), step.node)
        seen = build.disjunction(
            [build.conjunction((rival.present, build.equality(rival.value, step.value))) for rival in rivals]
        )
        kept.append(Step(build.conjunction((step.present, build.negation(seen))), step.value, step.node))
        if constant:
            constants.add(step.value.args[0])
        else:
            uncertain.append(step)
    return kept


def _unroll(context: LoweringContext, node: Node) -> list[Step]:
    element, *clauses = node.args
    # As in Python, the first collection is evaluated outside the comprehension, and all the rest inside it.
    first, outside = steps(context, clauses[0].args[0]), context.loops
    context.loops = outside | dict.fromkeys(clause.value for clause in clauses)
    found = _loop(context, element, clauses, first, TRUE)
    context.loops = outside
    return found


def _loop(
    context: LoweringContext, element: Node, clauses: Sequence[Node], source: list[Step], reached: Term
) -> list[Step]:
    clause, *inner = clauses
    found: list[Step] = []

    def may_raise(where: Term, defined: Term) -> None:
        if defined is not TRUE:
            found.append(Step(FALSE, FALSE, element, build.implication(where, defined)))

    for step in source:
        context.spend(1, clause)
        may_raise(reached, step.defined)
        context.loops[clause.value] = step.value
        present = build.conjunction((reached, step.present))
        for test in clause.args[1:]:
            if present is not FALSE:
                passes, defined = context.guarded(context.condition, test, present)
                may_raise(present, defined)
                present = build.conjunction((present, passes))
        if present is FALSE:
            continue
        if inner:
            collection, defined = context.guarded(partial(steps, context), inner[0].args[0], present)
            may_raise(present, defined)
            found += _loop(context, element, inner, collection, present)
        else:
            value, defined = context.guarded(context.lower, element, present)
            found.append(Step(present, value, element, build.implication(present, defined)))
    context.loops[clause.value] = None
    return found


def loop_variable(context: LoweringContext, node: Node) -> Term | None:
    """Returns the current value of a comprehension's variable, or None for any other name."""
    name = node.value
    root = name.partition(".")[0].partition("[")[0]
    if root not in context.loops:
        return None
    if root != name or node.op == "call":
        hint = "Loop over the values themselves, as in `for qty in [a.qty, b.qty]`."
        raise unsupported(
            f"{quote(root)} is a loop's variable, which has no fields and cannot be called", hint, node.at
        )
    if (value := context.loops[name]) is None:
        raise Refusal(f"{quote(name)} is used before its `for`", "Reorder the loops, or rename the variable.", node.at)
    return value
