"""Compiles a rule, claim or quantity that uses a declared type or Python code.

The symbolic executor gives its terms, and the interpreter its `evaluate`.
"""

import ast
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from logic_actors.errors import Code
from logic_actors.language import term_builders as build
from logic_actors.language.errors import Refusal, quote, unsupported
from logic_actors.language.formulas import CannotTell, Formula, Move, Raised
from logic_actors.language.inputs import Key
from logic_actors.language.pyexpr.python_names import RuleNames
from logic_actors.language.pyexpr.python_tree import python_tree
from logic_actors.language.pyexpr.syntax import Node, walk
from logic_actors.language.python.definitions import External, exception_name
from logic_actors.language.python.interpreter.replay import Replayer
from logic_actors.language.python.symbolic.comparisons import plain
from logic_actors.language.python.symbolic.executor import Executor
from logic_actors.language.python.symbolic.machine import Names
from logic_actors.language.python.symbolic.numbers import as_number
from logic_actors.language.python.symbolic.run import Run
from logic_actors.language.python.symbolic.values import TEXT, Symbolic, Uncomputed, describe, options_of
from logic_actors.language.sorts.namespace import Namespace
from logic_actors.language.terms import BOOL, INT, STRING, BasicSort, Term, TypedSort, Value
from logic_actors.language.typed.moves import typed_moves
from logic_actors.language.typed.variables import Variables
from logic_actors.limits import Limits

_RUNS = count()
_SIMPLE = frozenset(
    {"name", "lit", "none", "compare", "and", "or", "not", "implies", "iff", "if", "add", "neg", "display"}
)
_VALUE = "|value"
_SLIPS = (TypeError, AttributeError, NameError)


class Execution:
    """One symbolic run of a rule's tree, or of a part of it."""

    def __init__(self, key: Key, tree: Node, names: RuleNames, scope: Namespace, limits: Limits) -> None:
        self._key, self._tree, self._scope = key, tree, scope
        self._variables, self._needs = Variables(), set[str]()
        self._mentioned = {names.variables[node] for node in walk(tree) if node in names.variables}
        self._only_compares = all(
            node.op in _SIMPLE and (node.op != "name" or names.variables.get(node, node.value) == node.value)
            for node in walk(tree)
        )
        self._python = python_tree(tree, names.variables)
        # Each run has draws of its own, so a hidden variable never changes its sort.
        self._executor = Executor(scope.library.codebase, limits, scope=str(next(_RUNS)), bounds=self._bounds)
        for name in sorted(self._mentioned):
            self._variable(name)
        self.run: Run = self._evaluate()
        declared = (word for name in self._variables.types for word in scope.words_of(name))
        self._reaches = scope.library.bundles_reached([*names.code.values(), *declared])

    def condition(self) -> Formula:
        """Returns the formula that the tree is true, and does not raise."""
        self._check_outcome("a condition", any(_is_of(value, BOOL) for _, value in options_of(self.run.value)))
        return self.truth()

    def truth(self) -> Formula:
        formula = self._formula(build.conjunction((self.run.returned, self._executor.truth(self.run.value))))
        nodes = list(walk(self._tree))
        # Running a bundle's code many times over could cost more than asking Z3.
        if formula.evaluate and not any(node.op in ("call", "apply") for node in nodes):
            literals = [node.value for node in nodes if node.op == "lit"]
            formula.moves = partial(typed_moves, formula.evaluate, self._variables, literals)
        elif formula.evaluate and not self.run.draws:
            formula.computed_moves = self._definition()
        return formula

    def _definition(self) -> Callable[[dict[str, Value]], Iterator[Move]] | None:
        """For `name == expression`, returns what gives the name that expression's value."""
        match self._tree.args, self._python:
            case [Node(op="name", value=name), _], ast.Compare(ops=[ast.Eq()], comparators=[right]):
                codebase, variables = self._scope.library.codebase, self._variables
                if name in variables.leaves and not isinstance(variables.leaves[name].sort, TypedSort):
                    return partial(_assigned, name, Replayer(codebase, right, (), variables.concrete, variables.scalar))
        return None

    def quantity(self) -> Formula:
        """Returns the formula whose term is the tree's value. It is defined where that is a number."""
        options = [(guard, plain(value)) for guard, value in options_of(self.run.value)]
        for _, value in options:
            if isinstance(value, External | Uncomputed) and value is not TEXT:
                hint = "Give it a finite value in a bundle, or leave that case out with `if`."
                raise unsupported(f"this can be {describe(value)}, which is no known number", hint, self._tree.at)
        terms = [(guard, value) for guard, value in options if isinstance(value, Term) and value.sort is not STRING]
        self._check_outcome("a number", any(value.sort is not BOOL for _, value in terms))
        numbers = [(guard, as_number(value)) for guard, value in terms]
        term = numbers[0][1] if numbers else build.ZERO
        for guard, value in numbers[1:]:
            term = build.choice(guard, value, term)
        formula = self._formula(term)
        defined = build.conjunction((self.run.returned, build.disjunction([guard for guard, _ in numbers])))
        formula.defined, formula.evaluate = None if defined is build.TRUE else defined, None
        return formula

    def in_doubles(self, values: Mapping[str, Any]) -> Any:
        """Returns the tree's value as CPython's floats would give it. Raises CannotTell, or ValueError if it raises."""
        if self.run.draws:
            raise CannotTell("the code calls a stub")
        outcome = self._replayer().run(values, doubles=True)[0]
        if isinstance(outcome, Raised):
            raise ValueError(outcome.name)
        return outcome.value

    def _evaluate(self) -> Run:
        return self._executor.evaluate(self._python, self._named, self._declared)

    def _replayer(self) -> Replayer:
        codebase, variables = self._scope.library.codebase, self._variables
        return Replayer(codebase, self._python, self.run.draws, variables.concrete, variables.scalar)

    def _formula(self, term: Term) -> Formula:
        run, variables = self.run, self._variables
        variables.draws = {variable.args[0]: variable.sort for variable in run.hidden}
        self._scope.drawn_by.update(dict.fromkeys(variables.draws, variables))
        raising = build.disjunction([raised.guard for raised in run.raises])
        formula = Formula(
            self._key,
            frozenset((*variables.leaves, *variables.draws)),
            term,
            defined=None if raising is build.FALSE else build.negation(raising),
            needs=frozenset(self._needs),
            reaches=self._reaches,
            cuts=run.cuts,
            assumed=frozenset(run.assumed),
            is_inexact=run.inexact,
        )
        self._replayer().attach(formula)
        return formula

    def _check_outcome(self, wanted: str, is_wanted: bool) -> None:
        """Refuses a text that gives the wrong kind of value, or whose own operators or arguments can never fit."""
        run, at = self.run, self._tree.at
        if run.returned is not build.FALSE and not is_wanted:
            hint = "Compare it with something, as in `f(x) > 0` or `t is not None`."
            raise Refusal(f"this is not {wanted}", hint if wanted == "a condition" else "Give a numeric value.", at)
        own = [raised for raised in run.raises if not raised.site.bundle and raised.exception in _SLIPS]
        if run.returned is build.FALSE and not run.cuts and len(own) == len(run.raises) > 0:
            problem = f"it always raises {quote(exception_name(own[-1].exception))}"
            raise Refusal(problem, "Check the types of the operands, and each call's arguments.", at, Code.PARSE_ERROR)

    def _named(self, name: str) -> Symbolic:
        if name not in self._mentioned:
            raise KeyError(name)
        return self._variable(name)

    def _declared(self, name: str) -> Symbolic:
        """Gives the code of a bundle the value of a name that a bundle declares."""
        if not self._scope.is_explicit(name):
            raise KeyError(name)
        return self._variable(name)

    def _variable(self, name: str) -> Symbolic:
        return self._variables.add(name, self._scope.type_of, self._scope.terms)

    def _bounds(self, name: str) -> tuple[int, int] | None:
        info = self._scope.declared.get(name)
        # A formula that leans on bounds is kept from local search, so one that only compares goes without.
        if self._only_compares or info is None or info.bound is None or self._scope.terms[name].sort is not INT:
            return None
        values = info.bound.values
        ends = [int(end) for end in ((values[0], values[-1]) if isinstance(values, range) else values)]
        self._needs.add(info.bound.bundle)
        return min(ends), max(ends)


class Equation(Execution):
    """A run of `name == expression` that keeps the expression's value."""

    def __init__(self, key: Key, tree: Node, value: Node, names: RuleNames, scope: Namespace, limits: Limits) -> None:
        self._position = tree.args.index(value)
        self.value: Symbolic = None
        self.read: set[str] = set()
        """The names that the expression reads, also from within the code that it calls."""
        super().__init__(key, tree, names, scope, limits)

    def _evaluate(self) -> Run:
        assert isinstance(self._python, ast.Compare)
        sides = [self._python.left, *self._python.comparators]
        run = self._executor.evaluate(sides[self._position], self._noted(self._named), self._noted(self._declared))
        self.value = run.value
        if run.returned is build.FALSE:
            return replace(run, value=build.FALSE)
        test = ast.Compare(sides[1 - self._position], [ast.Eq()], [ast.Name(_VALUE, ast.Load())])
        test = ast.fix_missing_locations(ast.copy_location(test, self._python))
        equal = self._executor.evaluate(test, lambda name: run.value if name == _VALUE else self._named(name))
        return replace(run, value=equal.value)

    def _noted(self, names: Names) -> Names:
        def noting(name: str) -> Symbolic:
            value = names(name)
            self.read.update(self._scope.leaves(name))
            return value

        return noting


def implications(tree: Node, given: tuple[Node, ...] = ()) -> Iterator[tuple[Node, Node]]:
    """Yields each implication under `and` or in a conclusion, with a tree that its condition is reached and true."""
    if tree.op == "implies":
        yield tree, Node("and", tree.at, (*given, tree.args[0]))
        yield from implications(tree.args[1], (*given, tree.args[0]))
    elif tree.op == "and":
        for position, part in enumerate(tree.args):
            yield from implications(part, (*given, *tree.args[:position]))


def python_setting(node: Node, names: RuleNames) -> str | None:
    """Returns the name that `name == constant`, `name is constant`, `flag` or `not flag` sets."""

    def is_constant(side: Node) -> bool:
        return not any(part in names.variables or part.op in ("call", "apply") for part in walk(side))

    if node.op == "compare" and node.value in (["=="], ["is"]):
        left, right = node.args
        node = left if is_constant(right) else right if is_constant(left) else node
    else:
        node = node.args[0] if node.op == "not" else node
        if node.op == "name" and names.scope.sorts.get(node.value) is not BOOL:
            return None
    name: str | None = node.value if node.op == "name" and node in names.variables else None
    return name if name in names.scope.sorts else None


def _is_of(value: Symbolic, sort: BasicSort) -> bool:
    return isinstance(value, Term) and value.sort is sort


def _assigned(name: str, expression: Replayer, values: dict[str, Value]) -> Iterator[Move]:
    outcome = expression.run(values)[0]
    if not isinstance(outcome, Raised) and isinstance(outcome.value, int | str):
        yield Move(name, outcome.value)
