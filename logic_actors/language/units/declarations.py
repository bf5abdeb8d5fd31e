"""Compiles Python-style declarations: `price: float`, `tier: Literal["free", "pro"]`, `attempt: range(0, 8)`."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial

from logic_actors.language.errors import Lines, Place, Refusal, quote, unsupported
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Key
from logic_actors.language.pyexpr.context import LoweringContext
from logic_actors.language.pyexpr.iteration import SymbolicRange, read_range
from logic_actors.language.pyexpr.lowering import new_context
from logic_actors.language.pyexpr.parser import Parser
from logic_actors.language.pyexpr.syntax import POWER, Node
from logic_actors.language.pyexpr.tokens import END, place_of_token, spans
from logic_actors.language.sorts.constraints import SortConstraints
from logic_actors.language.sorts.entries import constant_entry
from logic_actors.language.sorts.namespace import Namespace
from logic_actors.language.sorts.symbol_table import AllowedValues, UnitDeclarations, same_values
from logic_actors.language.symbols import SymbolInfo
from logic_actors.language.term_builders import disjunction, equality, literal
from logic_actors.language.terms import BOOL, INT, REAL, STRING, Sort, Term, Value
from logic_actors.language.units.base import Unit
from logic_actors.limits import Limits

_SORTS = {"int": INT, "float": REAL, "bool": BOOL, "str": STRING}
_MEANT = {"Int": "int", "Real": "float", "Bool": "bool", "String": "str", "Decimal": "float", "string": "str"}
_NO_NONE = "There is no None: declare `total: int`, and `has_total: bool` beside it."
_TYPES = "Use `int`, `float`, `bool`, `str`, `Literal['a', 'b']` or `range(0, 8)`."
_ONE_LANGUAGE = "A bundle is in one language: put SMT-LIB commands in a bundle of their own."
_FORM = "Write one declaration a line, such as `retries: int`. A condition or a value belongs in a rule."


class DeclarationsUnit(Unit):
    __slots__ = ("_bounds", "_limits", "_text")

    def __init__(self, key: Key, text: str, limits: Limits) -> None:
        super().__init__(key)
        self._text = text
        self._limits = limits
        self._bounds: dict[str, AllowedValues] = {}

    def read(self) -> None:
        parser, entries = Parser(self._text, self._limits), []
        context = new_context(Namespace(), self._limits)
        lines, offsets = Lines(self._text), spans(self._text)
        while parser.token != END:
            at = parser.at
            name = parser.expression(POWER + 1)
            if name.op != "name" or not parser.accept(":"):
                raise Refusal("expected a name and a colon", _FORM, at)
            sort, values = _read_type(parser, context)
            place = lines.place(offsets[at][0])
            if not (parser.accept(",") or parser.accept(";") or parser.token == END or parser.token.isidentifier()):
                hint = {"|": _NO_NONE, "(": _ONE_LANGUAGE}.get(parser.token, _FORM)
                raise Refusal(f"{quote(parser.token)} follows the type", hint, parser.at)
            entries.append(constant_entry(self.key, name.value, sort, place))
            if values and not same_values(
                self._bounds.setdefault(name.value, AllowedValues(values, place)).values, values
            ):
                raise Refusal(f"{quote(name.value)} is declared twice, with other values", "Declare it once.", at)
        self.declares = UnitDeclarations(self.key, entries, self._bounds)

    def collect_constraints(self, declared: Mapping[str, SymbolInfo]) -> None:
        self.constraints = SortConstraints(self.key)
        for name, (values, _) in self._bounds.items():
            if isinstance(values[0], str):
                self.constraints.strings += [(name, str(value)) for value in values]

    def compile(self, scope: Namespace) -> tuple[Formula, ...]:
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


def _read_type(parser: Parser, context: LoweringContext) -> tuple[Sort, Sequence[Value]]:
    """Parses a type. Returns its sort, and the values allowed if the type limits them."""
    if parser.accept("typing"):
        parser.expect(".")
    at, word = parser.at, parser.token
    if word in _SORTS:
        parser.at += 1
        return _SORTS[word], ()
    if word == "range" and parser.tokens[at + 1] == "(":
        node = _constant(parser.expression(POWER + 1))
        if node.op == "range":
            start, stop, step = read_range(context, node)
            if context.guards or not (values := range(start.args[0], stop.args[0], step)):
                raise Refusal("the range is empty", "As in Python, `range(0, 8)` is 0 to 7.", at)
            return INT, values
    elif parser.accept("Literal") and parser.token == "[":
        node = _constant(parser.expression(POWER + 1))
        if node.op == "display" and node.args:
            return _read_literals([context.lower(member) for member in node.args], context, at)
    hint = f"Write `{_MEANT[word]}`." if word in _MEANT else _NO_NONE if word in ("Optional", "None") else _TYPES
    if word == END:
        raise Refusal("the type is missing", hint, at)
    if word in ("range", "Literal"):
        raise Refusal(f"this `{word}` is malformed", hint, at)
    raise unsupported(f"the type {quote(word)} is not supported", hint, at)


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
