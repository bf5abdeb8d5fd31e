"""Lowers Python's arithmetic. Every division is guarded, so its value at zero never matters."""

from collections.abc import Callable
from fractions import Fraction

from logic_actors.language import term_builders as build
from logic_actors.language.errors import past_limit, unsupported
from logic_actors.language.pyexpr.bounded import by_cases, raises
from logic_actors.language.pyexpr.context import Lowerer, LoweringContext, clash, noun
from logic_actors.language.pyexpr.syntax import Node
from logic_actors.language.pyexpr.syntax_hints import BITWISE_HINTS
from logic_actors.language.rounding import ceiling, masked_fields, nearest, truncate
from logic_actors.language.term_builders import NUMERIC, ONE, ZERO
from logic_actors.language.terms import BOOL, INT, REAL, STRING, Op, Term
from logic_actors.language.values import too_many_digits

_FOLDED_AT_ONCE = 8


def _add(context: LoweringContext, node: Node) -> Term:
    terms = [context.lower(operand) for operand in node.args]
    for k, term in enumerate(terms):
        if term.sort not in NUMERIC:
            if term.sort is STRING and "-" not in node.value:
                return _join(context, terms, node)
            terms[k] = term = context.as_number(term, node.args[k])
        if k and node.value[k - 1] == "-":
            terms[k] = build.minus(term)
    return add_up(context, terms, node)


def add_up(context: LoweringContext, terms: list[Term], node: Node) -> Term:
    return _gather(context, build.total, terms, node)


def _gather(context: LoweringContext, combine: Callable[..., Term], terms: list[Term], node: Node) -> Term:
    if len(terms) > _FOLDED_AT_ONCE:
        # Factors and denominators multiply, so the size of the constant is checked as it grows.
        constant = combine()
        for term in terms:
            if term.op == "lit":
                constant = context.bounded_size(combine(constant, term), node)
        terms = [constant, *(term for term in terms if term.op != "lit")]
    return context.bounded_size(combine(*terms), node)


def _join(context: LoweringContext, terms: list[Term], node: Node) -> Term:
    for term, operand in zip(terms, node.args, strict=True):
        context.as_string(term, operand)
    if any(term.op != "lit" for term in terms):
        return Term("str.++", tuple(terms), STRING)
    if sum(len(term.args[0]) for term in terms) > context.limits.item_bytes:
        problem = f"a string has more than {context.limits.item_bytes:,} characters"
        raise past_limit(problem, "Use a shorter one.", node.at)
    return build.literal("".join(term.args[0] for term in terms))


def _multiply(context: LoweringContext, node: Node) -> Term:
    factors = [context.number(node.args[0])]
    for operator, operand in zip(node.value, node.args[1:], strict=True):
        right = context.number(operand)
        if operator == "*":
            factors.append(right)
            continue
        left = _gather(context, build.product, factors, operand)
        if operator == "/":
            factors = [_divide(context, left, right)]
        else:
            factors = [_floor_divide(context, "div" if operator == "//" else "mod", left, right)]
    return _gather(context, build.product, factors, node)


def _divide(context: LoweringContext, dividend: Term, divisor: Term) -> Term:
    if divisor.op == "lit":
        value = divisor.args[0]
        return build.product(dividend, build.literal(1 / Fraction(value))) if value else build.to_real(raises(context))
    context.require(build.negation(build.equality(divisor, ZERO)))
    return Term("/", (build.to_real(dividend), build.to_real(divisor)), REAL)


def _floor_divide(context: LoweringContext, op: Op, dividend: Term, divisor: Term) -> Term:
    """Python rounds a quotient down, and gives a remainder the divisor's sign. SMT-LIB agrees for positive divisors."""
    if REAL in (dividend.sort, divisor.sort):
        quotient = build.floor(_divide(context, dividend, divisor))
        return quotient if op == "div" else build.total(dividend, build.minus(build.product(divisor, quotient)))
    if divisor.op == "lit":
        value = divisor.args[0]
        if value >= 0:
            return build.euclidean(op, dividend, value) if value else raises(context)
        mirrored = build.euclidean(op, build.minus(dividend), -value)
        return mirrored if op == "div" else build.minus(mirrored)
    context.require(build.negation(build.equality(divisor, ZERO)))
    mirrored = Term(op, (build.minus(dividend), build.minus(divisor)), INT)
    direct = Term(op, (dividend, divisor), INT)
    return build.choice(build.ordering(">", divisor, ZERO), direct, mirrored if op == "div" else build.minus(mirrored))


def _power(context: LoweringContext, node: Node) -> Term:
    base, exponent = context.number(node.args[0]), context.number(node.args[1])
    return by_cases(context, exponent, node.args[1], "the exponent", lambda k: _raise_to(context, base, k, node))


def _raise_to(context: LoweringContext, base: Term, exponent: int, node: Node) -> Term:
    if exponent < 0:
        return _divide(context, ONE, _raise_to(context, base, -exponent, node))
    if base.op != "lit":
        context.spend(exponent, node)
        return build.product(*[base] * exponent) if exponent else Term("lit", (1,), base.sort)
    value = base.args[0]
    if (max(abs(value.numerator), value.denominator).bit_length() - 1) * exponent > 4 * context.limits.number_digits:
        raise too_many_digits(context.limits.number_digits, node.at)
    return context.bounded_size(Term("lit", (value**exponent,), base.sort), node)


def _shift(context: LoweringContext, node: Node) -> Term:
    result = context.whole(node.args[0])
    for operator, operand in zip(node.value, node.args[1:], strict=True):
        result = _shift_once(context, operator, result, operand)
    return result


def _shift_once(context: LoweringContext, operator: str, number: Term, places: Node) -> Term:
    def shifted(count: int) -> Term:
        if count < 0:
            return raises(context)
        scale = _raise_to(context, build.literal(2), count, places)
        if operator == ">>":
            return build.euclidean("div", number, scale.args[0])
        return context.bounded_size(build.product(number, scale), places)

    return by_cases(context, context.whole(places), places, "the shift", shifted)


def _bitwise(context: LoweringContext, node: Node) -> Term:
    terms = [context.lower(operand) for operand in node.args]
    if all(term.sort is BOOL for term in terms):
        if node.op == "^":
            return build.balanced(terms, build.exclusive)
        return build.conjunction(terms) if node.op == "&" else build.disjunction(terms)
    result = terms[0]
    for term, operand in zip(terms[1:], node.args[1:], strict=True):
        number, mask = (result, term) if _is_mask(term) else (term, result)
        if node.op != "&" or not _is_mask(mask):
            problem = f"`{node.op}` stands between {noun(result)} and {noun(term)}"
            names = clash(problem, node, result, term).names
            raise unsupported(problem, BITWISE_HINTS[node.op], operand.at - 1, names)
        result = _mask(context, context.as_whole(context.as_number(number, node), node), mask.args[0], node)
    return result


def _is_mask(term: Term) -> bool:
    return term.op == "lit" and term.sort is INT and term.args[0] >= 0


def _mask(context: LoweringContext, number: Term, mask: int, node: Node) -> Term:
    fields = masked_fields(number, mask)
    context.spend(len(fields), node)
    return build.total(*fields)


def _round(context: LoweringContext, node: Node) -> Term:
    number = context.number(node.args[0])
    if len(node.args) == 1:
        return nearest(number)

    def to_places(places: int) -> Term:
        if number.sort is INT and places >= 0:
            return number
        unit = _raise_to(context, build.literal(10), -places, node)
        rounded = build.product(nearest(_divide(context, number, unit)), unit)
        return rounded if number.sort is INT else build.to_real(rounded)

    return by_cases(context, context.whole(node.args[1]), node.args[1], "the number of digits", to_places)


def _absolute(context: LoweringContext, node: Node) -> Term:
    number = context.number(node.args[0])
    return build.choice(build.ordering(">=", number, ZERO), number, build.minus(number))


RULES: dict[str, Lowerer] = {
    "add": _add,
    "multiply": _multiply,
    "**": _power,
    "shift": _shift,
    **dict.fromkeys("&|^", _bitwise),
    "neg": lambda context, node: build.minus(context.number(node.args[0])),
    "pos": lambda context, node: context.number(node.args[0]),
    "abs": _absolute,
    "round": _round,
    "int": lambda context, node: truncate(context.as_count(context.lower(node.args[0]), node.args[0])),
    "float": lambda context, node: build.to_real(context.number(node.args[0])),
    "floor": lambda context, node: build.floor(context.number(node.args[0])),
    "ceil": lambda context, node: ceiling(context.number(node.args[0])),
}
