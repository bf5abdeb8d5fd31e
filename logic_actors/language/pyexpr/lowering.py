"""Lowers a rule's tree to a term. It covers names, calls, comparisons and logic, and dispatches the rest."""

import re
from functools import partial

from logic_actors.language import term_builders as build
from logic_actors.language.errors import Refusal, quote, unsupported
from logic_actors.language.pyexpr import aggregates, arithmetic
from logic_actors.language.pyexpr.calls import BUILTINS, instead_of_function
from logic_actors.language.pyexpr.context import Lowerer, LoweringContext, check_alike, clash, not_a_number_hint, noun
from logic_actors.language.pyexpr.iteration import loop_variable
from logic_actors.language.pyexpr.syntax import Node
from logic_actors.language.sorts.namespace import Namespace
from logic_actors.language.symbols import SymbolKind
from logic_actors.language.term_builders import NUMERIC, ORDERINGS, TRUE
from logic_actors.language.terms import BASIC_SORTS, BOOL, INT, REAL, STRING, Term
from logic_actors.limits import Limits
from logic_actors.text import nearest

_NOT_VARIABLES = {
    **dict.fromkeys(("TRUE", "FALSE"), "Write `True` or `False`."),
    **dict.fromkeys(("null", "NULL", "undefined"), "Write `None`, and declare the name as in `timeout: int | None`."),
    **dict.fromkeys(("math.pi", "math.e", "math.tau"), "Write a decimal that is close enough."),
    **dict.fromkeys(("math.inf", "math.nan"), "Numbers are exact and finite: leave the bound out."),
}
_LAST_TWO_PARTS = re.compile(r"(?:^|\.)(\w+)\.(\w+)$")
_MEMBER_FIELD = re.compile(r"\.(?:value|name)$")


def new_context(scope: Namespace, limits: Limits) -> LoweringContext:
    return LoweringContext(_RULES, scope, limits)


def _name(context: LoweringContext, node: Node) -> Term:
    if context.loops and (value := loop_variable(context, node)):
        return value
    name = node.value
    term = context.scope.terms.get(name)
    if term is None:
        hint = "Call it with its arguments. If it has sort parameters, write the rule in SMT-LIB."
        raise Refusal(f"{quote(name)} is a function, not a value", hint, node.at, names=(name,))
    if term.op != "var" or term.sort not in BASIC_SORTS:
        context.shared = True
    if ("." in name or name in _NOT_VARIABLES) and name not in context.scope.declared:
        check_variable(name, node)
    return term


def check_variable(name: str, node: Node) -> None:
    """Refuses a name that looks like a constant, since as a free variable it would make the rule say nothing."""
    if name in _NOT_VARIABLES:
        raise unsupported(f"{quote(name)} would be taken for a variable", _NOT_VARIABLES[name], node.at)
    parts = _LAST_TWO_PARTS.search(_MEMBER_FIELD.sub("", name[-200:]))
    if parts and parts[1][0].isupper() and parts[2].isupper():
        hint = f"Write its value, such as '{parts[2].lower()}', or define the enum `{parts[1]}` in a bundle."
        raise unsupported(f"{quote(name)} could be a constant or a variable", hint, node.at)


def _call(context: LoweringContext, node: Node) -> Term:
    name, declared = node.value, context.scope.declared
    if context.loops:
        loop_variable(context, node)
    info = declared.get(name)
    if info is None:
        raise unsupported(f"no bundle declares the function {quote(name)}", _undeclared_hint(context, name), node.at)
    if info.kind is SymbolKind.GENERIC:
        raise unsupported(f"{quote(name)} has more than one signature", "Write this rule in SMT-LIB.", node.at, (name,))
    if info.kind is not SymbolKind.FUNCTION or info.sort is None:
        raise Refusal(f"{quote(name)} is not a function", "Write it without brackets.", node.at, names=(name,))
    hint = f"Its parameters are ({', '.join(map(str, info.parameters))})."
    if len(node.args) != len(info.parameters):
        problem = f"{quote(name)} cannot take {len(node.args)} argument{'' if len(node.args) == 1 else 's'}"
        raise Refusal(problem, hint, node.at, names=(name,))
    arguments = []
    for argument, sort in zip(node.args, info.parameters, strict=True):
        term = context.lower(argument)
        if (term.sort, sort) == (INT, REAL):
            term = build.to_real(term)
        if term.sort != sort:
            refusal = clash(f"{quote(name)} takes {sort} here, not {term.sort}", argument, term, hint=hint)
            refusal.names += (name,)
            raise refusal
        arguments.append(term)
    context.shared = True
    return Term("apply", (name, *arguments), info.sort)


def _undeclared_hint(context: LoweringContext, name: str) -> str:
    if instead := instead_of_function(name):
        return instead
    hint = "Put its `def` in a bundle, or give its result a name of its own."
    if "." in name:
        return f"The only methods are `startswith` and `endswith`. {hint}"
    functions = [symbol for symbol, known in context.scope.declared.items() if known.kind is SymbolKind.FUNCTION]
    functions += context.scope.library.owners
    # Almost any word of three letters looks like some built-in.
    matches = nearest(name, [*BUILTINS, *functions] if len(name) > 3 else functions)
    return "".join(f"Did you mean {quote(match)}? " for match in matches) + hint


def _connective(context: LoweringContext, node: Node) -> Term:
    parts, reached = [], TRUE
    for operand in node.args:
        value, defined = part = context.guarded(context.condition, operand, reached)
        parts.append(part)
        if context.implications is not None:
            reached = build.conjunction((reached, defined, value if node.op == "and" else build.negation(value)))
    return aggregates.short_circuit(context, node.op == "or", parts)


def _implies(context: LoweringContext, node: Node) -> Term:
    condition = context.condition(node.args[0])
    if context.implications is not None:
        context.implications.setdefault(node, []).append(build.conjunction((*context.guards, condition)))
    conclusion, defined = context.guarded(context.condition, node.args[1], condition)
    if defined is not TRUE:
        context.require(build.implication(condition, defined))
    return build.implication(condition, conclusion)


def _conditional(context: LoweringContext, node: Node) -> Term:
    condition = context.condition(node.args[0])
    then, then_defined = context.guarded(context.lower, node.args[1], condition)
    otherwise, otherwise_defined = context.guarded(context.lower, node.args[2], build.negation(condition))
    if (then.sort is BOOL) != (otherwise.sort is BOOL):
        value, branch = (otherwise, node.args[2]) if then.sort is BOOL else (then, node.args[1])
        hint = "Python reads `x == a if c else b` as `(x == a) if c else b`: write `x == (a if c else b)`."
        raise clash(f"one branch is a condition, and the other is {noun(value)}", branch, then, otherwise, hint=hint)
    check_alike(then, otherwise, node, "the alternative to")
    context.require(build.choice(condition, then_defined, otherwise_defined))
    return build.choice(condition, then, otherwise)


def _compare(context: LoweringContext, node: Node) -> Term:
    left_node = node.args[0]
    left = context.lower(left_node)
    if len(node.args) == 2:
        return _link(context, node.value[0], left, left_node, node.args[1])[0]
    parts, reached = [], TRUE
    for operator, right_node in zip(node.value, node.args[1:], strict=True):
        link = partial(_link, context, operator, left, left_node)
        (holds, right), defined = context.guarded(link, right_node, reached)
        if right_node is not node.args[-1]:
            # After `in`, this refuses a collection as the next comparison's operand.
            left = right or context.guarded(context.lower, right_node, reached)[0]
        parts.append((holds, defined))
        left_node = right_node
        if context.implications is not None:
            reached = build.conjunction((reached, defined, holds))
    return aggregates.short_circuit(context, False, parts)


def _link(
    context: LoweringContext, operator: str, left: Term, left_node: Node, right_node: Node
) -> tuple[Term, Term | None]:
    """Lowers one comparison of a chain. Also returns its right operand, unless it tests membership."""
    if operator in ("in", "not in"):
        holds = aggregates.contains(context, left, left_node, right_node)
        return holds if operator == "in" else build.negation(holds), None
    right = context.lower(right_node)
    if operator in ORDERINGS:
        if left.sort not in NUMERIC:
            raise _not_ordered(left, left_node)
        if right.sort not in NUMERIC:
            raise _not_ordered(right, right_node)
        return build.ordering(operator, left, right), right
    check_alike(left, right, left_node)
    holds = build.equality(left, right)
    return holds if operator == "==" else build.negation(holds), right


def _not_ordered(term: Term, node: Node) -> Refusal:
    if node.op in ("&", "|", "^"):
        hint = (
            f"`{node.op}` binds tighter than a comparison, and joins conditions: use `and`, `or`, or `**` for a power."
        )
    elif term.sort is BOOL:
        hint = not_a_number_hint(term)
    elif term.sort is STRING:
        hint = (
            "Compare strings with `==`, `in` or `startswith`, or give each a number with `{'low': 1}[level]`. "
            "Write a date as a number, such as `20240115`."
        )
    else:
        hint = "Write this rule in SMT-LIB."
    return clash(f"only numbers have an order, and this is {noun(term)}", node, term, hint=hint)


def _affix(context: LoweringContext, node: Node) -> Term:
    text, argument = context.as_string(context.lower(node.args[0]), node.args[0]), node.args[1]
    found = []
    for option in argument.args if (argument.op, argument.value) == ("display", "tuple") else (argument,):
        part = context.as_string(context.lower(option), option)
        if text.op == part.op == "lit":
            found.append(build.literal(getattr(text.args[0], node.op)(part.args[0])))
        else:
            found.append(Term("str.prefixof" if node.op == "startswith" else "str.suffixof", (part, text), BOOL))
    return build.disjunction(found)


_RULES: dict[str, Lowerer] = {
    "lit": lambda context, node: build.literal(node.value),
    "name": _name,
    "call": _call,
    "and": _connective,
    "or": _connective,
    "not": lambda context, node: build.negation(context.condition(node.args[0])),
    "implies": _implies,
    "iff": lambda context, node: build.equality(context.condition(node.args[0]), context.condition(node.args[1])),
    "if": _conditional,
    "compare": _compare,
    "startswith": _affix,
    "endswith": _affix,
    **arithmetic.RULES,
    **aggregates.RULES,
}
