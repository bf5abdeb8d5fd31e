"""Splits a rule or claim into its top-level `and` parts, and finds those that have the form `name == expression`.

Few questions need this, so parts are compiled when they are first asked for, and then kept with the formula.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from logic_actors.language import term_builders as build
from logic_actors.language.errors import Refusal
from logic_actors.language.formulas import CannotTell, Formula
from logic_actors.language.inputs import Key
from logic_actors.language.program import Program
from logic_actors.language.pyexpr import evaluator
from logic_actors.language.pyexpr.python_names import without_none
from logic_actors.language.pyexpr.syntax import Node, walk
from logic_actors.language.python.definitions import CodeRefusal
from logic_actors.language.python.symbolic import fitting
from logic_actors.language.python.types import ScalarType
from logic_actors.language.terms import INT, REAL, Term, TypedSort
from logic_actors.language.units.expression import ExpressionUnit, conjuncts
from logic_actors.language.units.settings import SettingsUnit
from logic_actors.language.values import TypedValue


@dataclass(eq=False, slots=True)
class Part:
    """A top-level `and` part of a rule, compiled by itself."""

    formula: Formula
    tree: Node | None = None
    targets: frozenset[str] = frozenset()
    """If it has the form `name == expression`, that name, or each field of it if it is a record."""
    value: Node | None = None
    """That expression."""
    whole: Term = field(default_factory=lambda: build.TRUE)
    """False where the expression gives a fraction to an Int."""
    fits: Term = field(default_factory=lambda: build.TRUE)
    """False where the name's type cannot hold its value for another reason. A scalar's bounds do not count."""

    is_unsplit: bool = False
    """Whether it stands for a whole rule whose parts are too large to compile one by one."""

    @property
    def reads(self) -> frozenset[str]:
        return self.formula.names - self.targets


class BranchEquation(NamedTuple):
    """An equation that holds under conditions, as in `implies(condition, name == expression)` or an arm of `if`."""

    conditions: list[Formula]
    equation: Part


def defined_names(program: Program, formula: Formula) -> tuple[str, ...]:
    """Returns the name of each `name == expression` part, from the syntax alone."""
    if formula.defines is None:
        unit = _unit(program, formula)
        equations = [_equation(program, unit, part) for part in conjuncts(unit.tree)] if unit else []
        leaves = program.linker.namespace.leaves
        formula.defines = tuple(leaf for name, _ in filter(None, equations) for leaf in leaves(name))
    return formula.defines


def parts_of(program: Program, formula: Formula) -> tuple[Part, ...]:
    """Returns the formula's parts. Anything but a Python-style text is one part, which defines nothing."""
    if formula.parts is None:
        if (unit := _unit(program, formula)) is None:
            return (Part(formula),)
        try:
            formula.parts = tuple(_part(program, unit, formula, tree) for tree in conjuncts(unit.tree))
        except (Refusal, CodeRefusal):
            formula.parts = (Part(formula, is_unsplit=True),)
    return formula.parts


def has_branches(program: Program, formula: Formula) -> bool:
    unit = _unit(program, formula)
    return unit is not None and any(_branch_trees(program, unit, unit.tree, ()))


def branches_of(program: Program, formula: Formula) -> Iterator[BranchEquation]:
    """Yields the formula's branches, leaving out any that is too large to compile without its neighbours' bounds."""
    if (unit := _unit(program, formula)) is None:
        return
    for conditions, tree in _branch_trees(program, unit, unit.tree, ()):
        with suppress(Refusal, CodeRefusal):
            if (part := _part(program, unit, formula, tree)).targets:
                yield BranchEquation([unit.compile_part(program.linker.namespace, each) for each in conditions], part)


def is_literal_within(part: Part, declarations: Iterable[Formula]) -> bool:
    """Returns whether the equation sets a plain name to a literal that the declarations allow."""
    if part.value is None or part.value.op != "lit" or part.formula.explain is not None:
        return False
    values = dict.fromkeys(part.targets, part.value.value)
    return all(each.evaluate is not None and each.evaluate(values) for each in declarations)


def plain_conditions(program: Program, key: Key, *, of_implications: bool) -> list[list[Formula]]:
    """Returns the parts of a claim, or of each condition among them, that use no function or constant."""
    unit = program.linker.units.get(key)
    if not isinstance(unit, ExpressionUnit):
        return []
    trees = [unit.tree]
    if of_implications:
        trees = [condition for part in conjuncts(unit.tree) for condition in _conditions(part)]
    scope, code = program.linker.namespace, unit.python_names.code if unit.python_names else {}

    def is_plain(tree: Node) -> bool:
        return not any(node.op in ("call", "apply") or node in code for node in walk(tree))

    try:
        return [[unit.compile_part(scope, part) for part in filter(is_plain, conjuncts(tree))] for tree in trees]
    except (Refusal, CodeRefusal):
        return []  # A part can be too large without the bounds that the others give it.


def are_alike(one: Part, other: Part) -> bool:
    """Returns whether two parts have the same text, apart from layout."""
    if one.tree is None or other.tree is None:
        return one.formula.script == other.formula.script
    return list(map(_shape, walk(one.tree))) == list(map(_shape, walk(other.tree)))


def exception_raised(part: Part, values: Mapping[str, Any]) -> str:
    """Returns the name of the exception that a plain part raises on these values, or an empty string."""
    try:
        if part.tree is not None and part.formula.evaluate is not None and part.formula.explain is None:
            evaluator.value_of(part.tree, values)
    except evaluator.RAISES as error:
        return type(error).__name__
    return ""


def in_doubles(program: Program, part: Part, *, value_only: bool) -> Callable[[Mapping[str, Any]], Any] | None:
    """Returns a function that evaluates the part, or only its expression, in floats. It is None if nothing can."""
    tree = part.value if value_only else part.tree
    if tree is None or part.formula.evaluate is None:
        return None
    unit = program.linker.units[part.formula.key]
    if not isinstance(unit, ExpressionUnit) or unit.python_names is None:
        return partial(evaluator.value_of, evaluator.in_doubles(tree))
    run = unit.execution(program.linker.namespace, tree).in_doubles
    if not value_only:
        return run
    is_typed = isinstance(program.sort_of(min(part.targets)), TypedSort)
    return lambda values: _as_value(run(values), is_typed)


def _as_value(found: object, is_typed: bool) -> object:
    if not (isinstance(found, int | float | Fraction | str) or (found is None and is_typed)):
        raise CannotTell("only a scalar can be passed on")
    return TypedValue(Fraction(found) if isinstance(found, float) else found) if is_typed else found


def numbers_in(part: Part) -> Iterator[Any]:
    """Yields the part's numeric literals, and those of the code that it calls."""
    literals = [node.value for node in walk(part.tree) if node.op == "lit"] if part.tree else []
    return (value for value in (*literals, *part.formula.constants()) if not isinstance(value, bool | str))


def has_folded_fractions(program: Program, formula: Formula) -> bool:
    """Returns whether the text divides, or computes with a decimal, which its term may not show."""
    unit = _unit(program, formula)
    return unit is not None and any(
        node.op in ("add", "multiply", "**")
        and (
            "/" in (node.value or ()) or any(part.op == "lit" and not isinstance(part.value, int) for part in node.args)
        )
        and not any(isinstance(part.value, str) and part.op == "lit" for part in node.args)
        for node in walk(unit.tree)
    )


def _unit(program: Program, formula: Formula) -> ExpressionUnit | None:
    unit = program.linker.units.get(formula.key)
    if not isinstance(unit, ExpressionUnit) or formula not in (formulas := program.formulas(formula.key)):
        return None
    return unit.part(program.linker.namespace, formulas.index(formula)) if isinstance(unit, SettingsUnit) else unit


def _equation(program: Program, unit: ExpressionUnit, node: Node) -> tuple[str, Node] | None:
    """Returns the name and the expression of `name == expression`, or of `expression == name`."""
    if node.op != "compare" or node.value != ["=="]:
        return None
    python = unit.python_names
    for name, value in (node.args, node.args[::-1]):
        if name.op == "name" and (
            python.variables.get(name) == name.value if python else name.value in program.names()
        ):
            mentioned = any(each.op == "name" and each.value == name.value for each in walk(value))
            return None if mentioned else (name.value, value)
    return None


def _branch_trees(
    program: Program, unit: ExpressionUnit, tree: Node, conditions: tuple[Node, ...]
) -> Iterator[tuple[tuple[Node, ...], Node]]:
    for part in conjuncts(tree):
        if part.op == "implies":
            yield from _branch_trees(program, unit, part.args[1], (*conditions, part.args[0]))
        elif part.op == "if":
            test, then, otherwise = part.args
            yield from _branch_trees(program, unit, then, (*conditions, test))
            yield from _branch_trees(program, unit, otherwise, (*conditions, Node("not", test.at, (test,))))
        elif conditions and _equation(program, unit, part):
            yield conditions, part


def _part(program: Program, unit: ExpressionUnit, whole: Formula, tree: Node) -> Part:
    scope, equation = program.linker.namespace, _equation(program, unit, tree)
    if equation is not None and unit.python_names is not None:
        return _python_equation(program, unit, tree, *equation)
    formula = whole if tree is unit.tree else unit.compile_part(scope, tree)
    if equation is None:
        return Part(formula, tree)
    name, value = equation
    words = [node.value for node in walk(value) if node.op in ("name", "call")]
    if formula.shared and name in scope.constants_under(words):
        return Part(formula, tree)
    return Part(
        formula, tree, frozenset((name,)), value, _is_whole(formula) if scope.sorts[name] is INT else build.TRUE
    )


def _python_equation(program: Program, unit: ExpressionUnit, tree: Node, name: str, value: Node) -> Part:
    scope = program.linker.namespace
    run, targets, type = unit.equation(scope, tree, value), frozenset(scope.leaves(name)), scope.type_of(name)
    if type is None or not targets.isdisjoint(run.read):
        return Part(run.truth(), tree)
    is_int = isinstance(scalar := without_none(type), ScalarType) and scalar.sort is INT
    whole = fitting.is_whole(run.value) if is_int else build.TRUE
    return Part(run.truth(), tree, targets, value, whole, fitting.fits(type, run.value))


def _is_whole(equation: Formula) -> Term:
    """Returns a term that is true when the expression that an Int is equated to has no fraction."""
    term = equation.term
    assert term is not None
    if equation.defined is not None and term.op == "and":
        term = term.args[-1]
    if term.op != "=" or term.args[0].sort is not REAL:
        return build.TRUE
    # The name's side is always whole, so there is no need to tell the sides apart.
    sides = [side for side in term.args if side.op != "to_real"]
    return build.conjunction([build.equality(build.floor(side), side) for side in sides])


def _conditions(claim: Node) -> Iterator[Node]:
    """Yields the `c` of `implies(c, p)`, `not c` and `not c or p`. In the last, `a != b` stands for `not a == b`."""
    if claim.op in ("implies", "not"):
        yield claim.args[0]
    for each in claim.args if claim.op == "or" else ():
        if each.op == "not" or (each.op == "compare" and each.value in (["!="], ["not in"])):
            yield Node("not", each.at, (each,))


def _shape(node: Node) -> tuple[str, int, object]:
    return node.op, len(node.args), None if node.op == "implies" else node.value
