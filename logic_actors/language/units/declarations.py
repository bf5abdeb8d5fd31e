"""Compiles Python-style declarations: `price: float`, `tier: Literal["free", "pro"]`, `order: Order | None`."""

import ast
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial

from logic_actors.errors import Code
from logic_actors.language.errors import CompileError, Lines, Place, Refusal, quote, unsupported
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Key
from logic_actors.language.pyexpr.context import LoweringContext
from logic_actors.language.pyexpr.iteration import SymbolicRange, read_range
from logic_actors.language.pyexpr.lowering import new_context
from logic_actors.language.pyexpr.parser import Parser
from logic_actors.language.pyexpr.python_tree import python_tree
from logic_actors.language.pyexpr.syntax import BIT_OR, POWER, Node
from logic_actors.language.pyexpr.tokens import END, is_string, place_of_token, spans
from logic_actors.language.python.definitions import CodeRefusal
from logic_actors.language.python.scopes import words_in
from logic_actors.language.sorts.constraints import SortConstraints
from logic_actors.language.sorts.entries import constant_entry
from logic_actors.language.sorts.namespace import Namespace
from logic_actors.language.sorts.symbol_table import AllowedValues, UnitDeclarations, same_values
from logic_actors.language.symbols import CODE
from logic_actors.language.term_builders import disjunction, equality, literal
from logic_actors.language.terms import BOOL, INT, REAL, STRING, Sort, Term, Value
from logic_actors.language.typed.library import Annotation
from logic_actors.language.units.base import Unit
from logic_actors.language.units.typed_declarations import declared_entries, unreadable_entry
from logic_actors.limits import Limits

_SORTS = {"int": INT, "float": REAL, "bool": BOOL, "str": STRING}
_MEANT = {"Int": "int", "Real": "float", "Bool": "bool", "String": "str", "Decimal": "float", "string": "str"}
_TYPES = "Use `int`, `float`, `bool`, `str`, `Literal['a', 'b']`, `range(0, 8)` or `int | None`."
_ONE_LANGUAGE = "A bundle is in one language: put SMT-LIB commands in a bundle of their own."
_FORM = "Write one declaration a line, such as `retries: int`. A condition or a value belongs in a rule."


class DeclarationsUnit(Unit):
    __slots__ = ("_annotations", "_bounds", "_fault", "_limits", "_scalars", "_text")

    def __init__(self, key: Key, text: str, limits: Limits) -> None:
        super().__init__(key)
        self._text = text
        self._limits = limits
        self._scalars = UnitDeclarations(key)
        """The declarations that mean the same whatever other bundles hold."""
        self._annotations: list[tuple[Annotation, Place]] = []
        self._bounds: dict[str, AllowedValues] = {}
        self._fault: CompileError | None = None

    def read(self) -> None:
        parser, entries = Parser(self._text, self._limits), []
        context = new_context(Namespace(), self._limits)
        lines, offsets = Lines(self._text), spans(self._text)
        while parser.token != END:
            at = parser.at
            name = parser.expression(POWER + 1)
            if name.op != "name" or not parser.accept(":"):
                raise Refusal("expected a name and a colon", _FORM, at)
            place, type_at = lines.place(offsets[at][0]), parser.at
            scalar = _read_scalar(parser, context)
            if scalar is None or parser.token == "|":
                parser.at, scalar = type_at, None
                annotation = Annotation(name.value, "", python_tree(parser.expression(BIT_OR), {}))
                self._annotations.append((annotation, place))
            if not (parser.accept(",") or parser.accept(";") or parser.token == END or parser.token.isidentifier()):
                hint = _ONE_LANGUAGE if parser.token == "(" else _FORM
                raise Refusal(f"{quote(parser.token)} follows the type", hint, parser.at)
            if scalar is None:
                continue
            sort, values = scalar
            entries.append(constant_entry(self.key, name.value, sort, place))
            if values and not same_values(
                self._bounds.setdefault(name.value, AllowedValues(values, place)).values, values
            ):
                raise Refusal(f"{quote(name.value)} is declared twice, with other values", "Declare it once.", at)
        self.declares = self._scalars = UnitDeclarations(self.key, entries, self._bounds)

    def declare(self, scope: Namespace) -> None:
        if not self._annotations:
            return
        entries, self._bounds, self._fault = [*self._scalars.entries], {**self._scalars.bounds}, None
        for annotation, place in self._annotations:
            try:
                type = scope.library.types(annotation)[annotation.name]
            except CodeRefusal as refusal:
                entries.append(unreadable_entry(self.key, annotation, place))
                # A file that is pasted whole may annotate names that no item uses.
                if self.outline is None:
                    self._fault = self._fault or self._type_error(annotation, refusal)
                continue
            bounds: dict[str, AllowedValues] = {}
            entries += declared_entries(self.key, annotation, type, place, bounds)
            for name, allowed in bounds.items():
                if not same_values(self._bounds.setdefault(name, allowed).values, allowed.values):
                    problem = f"{quote(name)} is declared twice, with other values"
                    self._fault = CompileError(self.key, Code.PARSE_ERROR, problem, "Declare it once.", place)
        self.references = {CODE + word for annotation, _ in self._annotations for word in words_in(annotation.node)}
        self.declares = UnitDeclarations(self.key, entries, self._bounds)

    def _type_error(self, annotation: Annotation, refusal: CodeRefusal) -> CompileError:
        meant = _MEANT.get(ast.unparse(annotation.node))
        refusal.hint = f"Write `{meant}`." if meant else refusal.hint
        refusal.column = refusal.column if refusal.site.bundle else annotation.node.col_offset + 1
        return self.code_error(refusal)

    def collect_constraints(self, scope: Namespace) -> None:
        self.constraints = SortConstraints(self.key)
        for name, (values, _) in self._bounds.items():
            if isinstance(values[0], str):
                self.constraints.strings += [(name, str(value)) for value in values]

    def compile(self, scope: Namespace) -> tuple[Formula, ...]:
        if self._fault:
            raise self._fault
        formulas = []
        for name, (values, _) in self._bounds.items():
            variable = scope.terms[name]
            if isinstance(values, range):
                term = SymbolicRange(literal(values.start), literal(values.stop), values.step).holds(variable)
            else:
                term = disjunction([equality(variable, literal(value)) for value in values])
            evaluate = partial(_is_among, name, values)
            formulas.append(Formula(self.key, frozenset((name,)), term, label=name, evaluate=evaluate))
        return tuple(formulas)

    def place(self, at: int) -> Place:
        return place_of_token(self._text, at)

    def place_of_symbol(self, symbol: str) -> Place:
        entries = self.declares.entries if self.declares else ()
        return next((entry.place for entry in entries if symbol in entry.signatures), Place(1, 1))


def _is_among(name: str, allowed: Sequence[Value], values: Mapping[str, Value]) -> bool:
    return values[name] in allowed


def _read_scalar(parser: Parser, context: LoweringContext) -> tuple[Sort, Sequence[Value]] | None:
    """Parses a scalar type. Returns its sort and any values that it is limited to, or None for any other type."""
    if parser.accept("typing"):
        parser.expect(".")
    at, word = parser.at, parser.token
    if word in _SORTS:
        parser.at += 1
        return _SORTS[word], ()
    if word == "range" and parser.tokens[at + 1] == "(":
        if _has_names(node := parser.expression(POWER + 1)):
            return None
        if _constant(node).op == "range":
            start, stop, step = read_range(context, node)
            if context.guards or not (values := range(start.args[0], stop.args[0], step)):
                raise Refusal("the range is empty", "As in Python, `range(0, 8)` is 0 to 7.", at)
            return INT, values
    elif parser.accept("Literal") and parser.token == "[":
        if _has_names(node := parser.expression(POWER + 1)):
            return None
        if _constant(node).op == "display" and node.args:
            return _read_literals([context.lower(member) for member in node.args], context, at)
    if word == END:
        raise Refusal("the type is missing", _TYPES, at)
    if word in ("range", "Literal"):
        raise Refusal(f"this `{word}` is malformed", _TYPES, at)
    if word.isidentifier() or is_string(word):
        return None
    raise unsupported(f"the type {quote(word)} is not supported", _TYPES, at)


def _has_names(node: Node) -> bool:
    """Whether a `range` or a `Literal` holds `None`, or a name that a Python bundle may give a value."""
    return node.op in ("name", "none") or any(map(_has_names, node.args))


def _read_literals(terms: list[Term], context: LoweringContext, at: int) -> tuple[Sort, Sequence[Value]]:
    sorts = {term.sort for term in terms}
    if context.guards or (len(sorts) > 1 and sorts != {INT, REAL}):
        raise Refusal("the values of a `Literal` must be of one sort", "Use all strings, or all numbers.", at)
    if REAL in sorts:
        return REAL, tuple(dict.fromkeys(Fraction(term.args[0]) for term in terms))
    return sorts.pop(), tuple(dict.fromkeys(term.args[0] for term in terms))


def _constant(node: Node) -> Node:
    if node.op not in ("lit", "range", "display", "neg", "pos", "add", "multiply", "**", "shift"):
        hint = "Write numbers, and strings in quotes. A bound that varies belongs in a rule."
        raise unsupported("a declaration can hold only constants", hint, node.at)
    for part in node.args:
        _constant(part)
    return node
