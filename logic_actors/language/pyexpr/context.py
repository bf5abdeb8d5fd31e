"""The state of lowering one rule, and the checks that every construct shares."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from logic_actors.language.errors import Refusal, past_limit, quote
from logic_actors.language.pyexpr.syntax import Node
from logic_actors.language.pyexpr.syntax_hints import BITWISE_HINTS
from logic_actors.language.sorts.namespace import Namespace
from logic_actors.language.term_builders import NUMERIC, ONE, TRUE, ZERO, choice, conjunction
from logic_actors.language.terms import BOOL, INT, REAL, STRING, Sort, Term
from logic_actors.language.values import too_many_digits
from logic_actors.limits import Limits

T = TypeVar("T")
Lowerer = Callable[["LoweringContext", Node], Term]

_NOUNS: dict[Sort, str] = {BOOL: "a condition", INT: "a number", REAL: "a number", STRING: "a string"}
_ONE_SORT = "A name has one sort everywhere: rename one of its uses, or declare it in a bundle."
_NO_CONVERSION = (
    "Strings and numbers are never converted: write a number without quotes, and leave out an infinite bound."
)


class LoweringContext:
    """Lowers nodes to terms. `lower` returns a value, and adds to `guards` what must hold for it not to raise.

    Whatever Python evaluates only sometimes is lowered with `guarded`, and its guard put back under that condition.
    """

    __slots__ = ("_rules", "budget", "guards", "implications", "limits", "loops", "needs", "scope", "shared")

    def __init__(self, rules: Mapping[str, Lowerer], scope: Namespace, limits: Limits) -> None:
        self._rules = rules
        self.scope = scope
        self.limits = limits
        self.budget = limits.expanded_terms
        self.guards: list[Term] = []
        self.loops: dict[str, Term | None] = {}
        """The variables of enclosing comprehensions; None for one whose `for` has not been reached."""
        self.needs: frozenset[str] = frozenset()
        self.shared = False
        self.implications: dict[Node, list[Term]] | None = None
        """When not None, it collects the cases in which each implication's condition is reached and true."""

    def lower(self, node: Node) -> Term:
        self.budget -= 1
        if self.budget < 0:
            self.spend(0, node)
        return self._rules[node.op](self, node)

    def spend(self, terms: int, node: Node) -> None:
        self.budget -= terms
        if self.budget < 0:
            problem = f"the text has more than {self.limits.expanded_terms:,} terms once expanded"
            raise past_limit(problem, "Use smaller ranges and exponents, or split it into several rules.", node.at)

    def guarded(self, lower: Callable[[Node], T], node: Node, reached: Term) -> tuple[T, Term]:
        """Lowers a node that Python evaluates only where `reached` holds. Returns its value, and when it is defined."""
        guards = self.guards
        guards.append(reached)
        mark = len(guards)
        value = lower(node)
        defined = conjunction(guards[mark:]) if len(guards) > mark else TRUE
        del guards[mark - 1 :]
        return value, defined

    def require(self, condition: Term) -> None:
        if condition is not TRUE:
            self.guards.append(condition)

    def condition(self, node: Node) -> Term:
        term = self.lower(node)
        return term if term.sort is BOOL else self.as_condition(term, node)

    def as_condition(self, term: Term, node: Node) -> Term:
        if term.sort is BOOL:
            return term
        hint = "Compare it with something, as in `x != 0`, `x >= 5` or `role in ('admin', 'owner')`."
        raise clash(f"{noun(term)} stands where a condition belongs", node, term, hint=hint)

    def number(self, node: Node) -> Term:
        term = self.lower(node)
        return term if term.sort in NUMERIC else self.as_number(term, node)

    def as_number(self, term: Term, node: Node) -> Term:
        if term.sort is BOOL and node.op == "name" and term.op == "var" and term.args[0] not in self.scope.declared:
            hint = "To count it as 0 or 1, put it in `int(...)`, or declare it as `bool` in a bundle."
            raise clash(f"{noun(term)} stands where a number belongs", node, term, hint=hint)
        return self.as_count(term, node)

    def as_count(self, term: Term, node: Node) -> Term:
        """Returns a number unchanged, and any Bool as 0 or 1."""
        if term.sort is BOOL:
            return choice(term, ONE, ZERO)
        if term.sort not in NUMERIC:
            hint = _NO_CONVERSION if term.op == "lit" else _ONE_SORT
            raise clash(f"{noun(term)} stands where a number belongs", node, term, hint=hint)
        return term

    def whole(self, node: Node) -> Term:
        return self.as_whole(self.number(node), node)

    def as_whole(self, term: Term, node: Node) -> Term:
        if term.sort is not INT:
            what = noun(term) if term.op == "var" else "a decimal or a fraction"
            hint = "Round it with `int(...)`, or divide with `//`."
            raise clash(f"{what} stands where a whole number belongs", node, term, hint=hint)
        return term

    def as_string(self, term: Term, node: Node) -> Term:
        if term.sort is not STRING:
            raise clash(f"{noun(term)} stands where a string belongs", node, term)
        return term

    def bounded_size(self, term: Term, node: Node) -> Term:
        """Returns the term, or raises if its folded constant has more digits than a written one may."""
        constant = term.args[0] if term.op in ("+", "*") else term
        if constant.op == "lit":
            size = max(abs(constant.args[0].numerator), constant.args[0].denominator - 1)
            most = self.limits.number_digits
            if size.bit_length() > 3 * most and size >= 10**most:
                raise too_many_digits(most, node.at)
        return term


def check_alike(left: Term, right: Term, node: Node, verb: str = "compared with") -> None:
    if left.sort == right.sort or (left.sort in NUMERIC and right.sort in NUMERIC):
        return
    sorts = {left.sort, right.sort}
    if not sorts <= _NOUNS.keys():
        hint = "Write a constructor without quotes. For any other operation on this sort, write the rule in SMT-LIB."
    elif node.op in BITWISE_HINTS and BOOL in sorts:
        hint = BITWISE_HINTS[node.op]
    elif BOOL in sorts and STRING not in sorts:
        hint = not_a_number_hint(left if left.sort is BOOL else right)
    else:
        hint = _ONE_SORT
    raise clash(f"{noun(left)} is {verb} {noun(right)}", node, left, right, hint=hint)


def not_a_number_hint(condition: Term) -> str:
    hint = "Use the condition on its own, or count it as 0 or 1 with `int(...)`."
    if condition.op != "var":
        return hint
    return f"{hint} If it is a number, write {quote(condition.args[0] + ' != 0')} wherever it stands as a condition."


def clash(problem: str, node: Node, *terms: Term, hint: str = _ONE_SORT) -> Refusal:
    return Refusal(problem, hint, node.at, names=tuple(term.args[0] for term in terms if _is_name(term)))


def noun(term: Term) -> str:
    if _is_name(term):
        name = quote(term.args[0])
        return f"the {term.sort} {name}" if term.sort in _NOUNS else f"{name} of sort {term.sort}"
    return _NOUNS.get(term.sort) or f"a value of sort {term.sort}"


def _is_name(term: Term) -> bool:
    return term.op == "var" or (term.op == "apply" and len(term.args) == 1)
