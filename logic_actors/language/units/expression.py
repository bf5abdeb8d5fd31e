"""Compiles a Python-style rule, claim or quantity."""

from collections.abc import Collection, Iterator
from functools import partial

from logic_actors.language.errors import Place
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Key
from logic_actors.language.pyexpr.constraint_gen import collect_constraints
from logic_actors.language.pyexpr.context import LoweringContext, clash, noun
from logic_actors.language.pyexpr.evaluator import holds
from logic_actors.language.pyexpr.lowering import new_context
from logic_actors.language.pyexpr.parser import parse
from logic_actors.language.pyexpr.python_checks import check_python_rule
from logic_actors.language.pyexpr.python_constraints import collect_python_constraints
from logic_actors.language.pyexpr.python_names import RuleNames, uses_python
from logic_actors.language.pyexpr.repair_moves import moves
from logic_actors.language.pyexpr.syntax import Node
from logic_actors.language.pyexpr.tokens import place_of_token, spans
from logic_actors.language.sorts.constraints import SortConstraints
from logic_actors.language.sorts.namespace import Namespace
from logic_actors.language.symbols import CODE, SymbolKind, root_references
from logic_actors.language.term_builders import NUMERIC, conjunction, disjunction
from logic_actors.language.terms import BOOL, Term
from logic_actors.language.units.base import Unit
from logic_actors.language.units.python_expression import Equation, Execution, implications, python_setting
from logic_actors.language.units.typed_declarations import implied_declarations
from logic_actors.limits import Limits


class ExpressionUnit(Unit):
    __slots__ = (
        "_assignment",
        "_called",
        "_has_tuples",
        "_is_quantity",
        "_limits",
        "_python",
        "_text",
        "_untyped",
        "tree",
    )
    implies = True
    constraints: SortConstraints
    tree: Node

    def __init__(self, key: Key, text: str, limits: Limits, is_quantity: bool) -> None:
        super().__init__(key)
        self._text = text
        self._limits = limits
        self._is_quantity = is_quantity
        self._python: RuleNames | None = None
        """What its names stand for, if it uses a declared type or Python code."""

    def read(self) -> None:
        self.tree, self._assignment, self._untyped, self._called, self._has_tuples = parse(self._text, self._limits)

    def place(self, at: int) -> Place:
        return place_of_token(self._text, at)

    def declare(self, scope: Namespace) -> None:
        self.declares = None
        if self._called and scope.library.owners and uses_python(scope, (), self._called):
            self.declares = implied_declarations(self.key, RuleNames(self.tree, scope))

    def collect_constraints(self, scope: Namespace) -> None:
        self.constraints = plain = collect_constraints(self.key, self.tree, scope.declared, self._is_quantity)
        roots = root_references(plain.names, self._called)
        self.references, self._python = {*plain.calls, *roots} if roots else plain.calls, None
        if self._has_tuples or uses_python(scope, plain.names, self._called):
            self._python = names = RuleNames(self.tree, scope)
            self.constraints = collect_python_constraints(self.key, self.tree, names, self._is_quantity)
            words = (word for variable in names.variables.values() for word in scope.words_of(variable))
            self.references = {*roots, *(CODE + word for word in (*names.code.values(), *self._called, *words))}

    def compile(self, scope: Namespace) -> tuple[Formula, ...]:
        context, tree = new_context(scope, self._limits), self.tree
        if self._untyped and not self._python:
            raise self._untyped
        if self._assignment:
            target = scope.terms.get(self._assignment.name)
            self._assignment.check(target is not None and target.sort is BOOL)
        if self._python:
            check_python_rule(tree, self._python)
            execution = Execution(self.key, tree, self._python, scope, self._limits)
            return (execution.quantity() if self._is_quantity else execution.condition(),)
        if not self._is_quantity:
            formula = self._formula(context, context.condition(tree), self.constraints)
            return (_with_evaluation(formula, tree),)
        term = context.lower(tree)
        if term.sort not in NUMERIC:
            raise clash(
                f"{noun(term)} stands where a number belongs", tree, term, hint="Give a name or a sum, such as `a + b`."
            )
        return (self._formula(context, term, self.constraints),)

    def _formula(self, context: LoweringContext, term: Term, constraints: SortConstraints) -> Formula:
        scope, defined = context.scope, conjunction(context.guards) if context.guards else None
        names = frozenset(constraints.names)
        if not context.shared and scope.declared:
            # A loop with no turns lowers nothing, but still mentions its names.
            context.shared = any(name not in scope.terms or scope.terms[name].op != "var" for name in names)
        if context.shared:
            free = {name for name in names if name in scope.terms and scope.terms[name].op == "var"}
            names = scope.constants_under([*(names - free), *constraints.calls]) | free
        if defined is not None and not self._is_quantity:
            term = conjunction((defined, term))
        return Formula(self.key, names, term, defined=defined, shared=context.shared, needs=context.needs)

    def conditions(self, scope: Namespace) -> tuple[tuple[str, Formula], ...]:
        if names := self._python:
            offsets = spans(self._text)
            return tuple(
                (self._condition_text(node, offsets), Execution(self.key, reached, names, scope, self._limits).truth())
                for node, reached in implications(self.tree)
            )
        context = new_context(scope, self._limits)
        context.implications = {}
        context.lower(self.tree)
        context.guards.clear()
        offsets = spans(self._text) if context.implications else []
        return tuple(
            (self._condition_text(node, offsets), self._formula(context, disjunction(cases), self.constraints))
            for node, cases in sorted(context.implications.items(), key=lambda item: item[0].value)
        )

    def _condition_text(self, implication: Node, offsets: list[tuple[int, int]]) -> str:
        first, after_last = implication.value
        return self._text[offsets[first][0] : offsets[after_last - 1][1]]

    def settings(self, scope: Namespace) -> frozenset[str]:
        return frozenset(filter(None, (self._setting(part, scope) for part in conjuncts(self.tree))))

    def _setting(self, part: Node, scope: Namespace) -> str | None:
        return python_setting(part, self._python) if self._python else _setting(part, scope)

    def without_settings(self, scope: Namespace, names: Collection[str]) -> tuple[Formula, ...]:
        kept = [part for part in conjuncts(self.tree) if self._setting(part, scope) not in names]
        return (self.compile_part(scope, Node("and", 0, kept)),) if kept else ()

    def compile_part(self, scope: Namespace, tree: Node) -> Formula:
        """Compiles a condition that is made of the text's own nodes."""
        if self._python:
            return self.execution(scope, tree).truth()
        context = new_context(scope, self._limits)
        constraints = collect_constraints(self.key, tree, scope.declared, False)
        return _with_evaluation(self._formula(context, context.condition(tree), constraints), tree)

    @property
    def python_names(self) -> RuleNames | None:
        return self._python

    def execution(self, scope: Namespace, tree: Node) -> Execution:
        assert self._python is not None
        return Execution(self.key, tree, self._python, scope, self._limits)

    def equation(self, scope: Namespace, tree: Node, value: Node) -> Equation:
        assert self._python is not None
        return Equation(self.key, tree, value, self._python, scope, self._limits)


def _with_evaluation(formula: Formula, tree: Node) -> Formula:
    if not formula.shared:
        formula.evaluate, formula.moves = partial(holds, tree), partial(moves, tree)
    return formula


def conjuncts(node: Node) -> Iterator[Node]:
    if node.op == "and":
        for part in node.args:
            yield from conjuncts(part)
    else:
        yield node


def _setting(node: Node, scope: Namespace) -> str | None:
    """Returns the name that `name == constant`, `flag` or `not flag` sets."""
    if node.op == "compare" and node.value == ["=="]:
        left, right = node.args
        node = left if _is_constant(right, scope) else right if _is_constant(left, scope) else node
    elif node.op == "not":
        node = node.args[0]
    name: str | None = node.value if node.op == "name" and scope.terms[node.value].op == "var" else None
    return name


def _is_constant(node: Node, scope: Namespace) -> bool:
    if node.op == "name":
        return node.value in scope.declared and scope.declared[node.value].kind is SymbolKind.CONSTRUCTOR
    return node.op != "call" and all(_is_constant(part, scope) for part in node.args)
