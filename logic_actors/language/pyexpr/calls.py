"""The built-in functions: their spellings and arguments, and hints for the ones that are missing."""

from typing import NamedTuple

from logic_actors.language.errors import Refusal, unsupported
from logic_actors.language.pyexpr.syntax import COLLECTIONS, Node


class BuiltinCall(NamedTuple):
    op: str
    fewest: int
    most: int | None
    usage: str
    keyword: str | None = None


BUILTINS = {
    "abs": BuiltinCall("abs", 1, 1, "abs(x)"),
    "int": BuiltinCall("int", 1, 1, "int(x)"),
    "float": BuiltinCall("float", 1, 1, "float(x)"),
    "len": BuiltinCall("len", 1, 1, "len(text)"),
    "round": BuiltinCall("round", 1, 2, "round(x, 2)", "ndigits"),
    "range": BuiltinCall("range", 1, 3, "range(start, stop, step)"),
    "sum": BuiltinCall("sum", 1, 2, "sum([a, b])", "start"),
    "all": BuiltinCall("all", 1, 1, "all([p, q])"),
    "any": BuiltinCall("any", 1, 1, "any([p, q])"),
    "min": BuiltinCall("min", 1, None, "min(a, b)", "default"),
    "max": BuiltinCall("max", 1, None, "max(a, b)", "default"),
    "And": BuiltinCall("and", 1, None, "And(p, q)"),
    "Or": BuiltinCall("or", 1, None, "Or(p, q)"),
    "Not": BuiltinCall("not", 1, 1, "Not(p)"),
    "If": BuiltinCall("if", 3, 3, "If(condition, a, b)"),
    "iff": BuiltinCall("iff", 2, 2, "iff(p, q)"),
    **{name: BuiltinCall("implies", 2, 2, f"{name}(p, q)") for name in ("implies", "Implies")},
    **{name: BuiltinCall("xor", 1, None, f"{name}(p, q)") for name in ("xor", "Xor")},
    **{name: BuiltinCall("distinct", 1, None, f"{name}(a, b)") for name in ("distinct", "Distinct")},
    **{name: BuiltinCall("floor", 1, 1, f"{name}(x)") for name in ("floor", "math.floor")},
    **{name: BuiltinCall("ceil", 1, 1, f"{name}(x)") for name in ("ceil", "math.ceil")},
}
METHODS = ("startswith", "endswith")
_GATHERING = frozenset({"min", "max", "xor", "distinct"})
_KEYWORDS = {"round": ("ndigits",), "sum": ("start",), "min": ("default", "key"), "max": ("default", "key")}
NO_QUANTIFIERS = "A rule covers every value of its names. To quantify, use `all` or `any` over a range, or SMT-LIB."
_LIBRARIES = ("Math", "math", "np", "numpy", "z3")
_INSTEAD_OF_FUNCTIONS = {
    name: hint
    for names, hint in {
        "pow": "Write `base ** exponent`.",
        "sqrt isqrt": "Give the root a name, and state it by its power: `root ** 2 == x and root >= 0`.",
        "log log2 log10": "State a logarithm by its power, as in `2 ** bits >= n` with `bits: range(0, 64)`.",
        "trunc": "Write `int(x)`.",
        "fabs": "Write `abs(x)`.",
        "isclose": "Numbers are exact: write `a == b`, or `abs(a - b) <= 0.01`.",
        "clamp clip": "Write `max(low, min(x, high))`.",
        "divmod": "Write `a // b` and `a % b`.",
        "bool": "Write a comparison, such as `x != 0`.",
        "decimal fraction": "Numbers are exact already: write `0.1` or `1 / 3`.",
        "isinstance": "A name has one sort: declare it in a bundle, as in `x: int`.",
        "timedelta date datetime now today time": "Count time in one unit, as in `now_s - created_s <= 30 * 86_400`.",
        "includes contains has": "Write `x in ['a', 'b']` or `part in text`, or declare a `set` in a bundle.",
        "forall exists": NO_QUANTIFIERS,
        "atmost atleast": "Count conditions with `sum([p, q, r]) <= 1`.",
    }.items()
    for name in names.split()
}


def instead_of_function(name: str) -> str | None:
    """Returns a hint for a well-known function. Advising `declare-fun` would leave it uninterpreted."""
    owner, _, word = name.rpartition(".")
    if (word := word.lower()) in METHODS:
        return f"Write `text.{word}('a')`."
    if word in BUILTINS:
        return f"Write `{BUILTINS[word].usage}`." if owner in ("", *_LIBRARIES) else None
    return _INSTEAD_OF_FUNCTIONS.get(word)


def is_keyword(function: str, word: str) -> bool:
    """Whether `word = ...` in a call is a keyword argument. Where Python has no such keyword, it is a comparison."""
    return function not in BUILTINS or word in _KEYWORDS.get(function, ())


def python_call(function: Node, args: list[Node], keywords: list[tuple[str, Node]]) -> Node:
    return Node("apply", function.at, (function, *args, *(value for _, value in keywords)), [k for k, _ in keywords])


def call_node(name: str, at: int, args: list[Node], keywords: list[tuple[str, Node]]) -> Node:
    builtin = BUILTINS.get(name)
    for keyword, value in keywords:
        if builtin is None or keyword != builtin.keyword or len(args) != 1 or len(keywords) > 1:
            instead = None if builtin else instead_of_function(name)
            hint = instead or "Pass the arguments by position, and write `==` to compare."
            raise unsupported(f"`{name}` does not take `{keyword}=` here", hint, value.at)
    if builtin is None:
        return Node("call", at, args, name)
    op, count = builtin.op, len(args)
    if count < builtin.fewest or (builtin.most and count > builtin.most):
        problem = f"`{name}` cannot take {count} argument{'' if count == 1 else 's'}"
        raise Refusal(problem, f"Call it as `{builtin.usage}`.", at)
    if op in _GATHERING and count > 1:
        args = [Node("display", at, args, "tuple")]
    elif op in ("and", "or") and count == 1 and args[0].op in COLLECTIONS:
        op = "all" if op == "and" else "any"
    if keywords:
        args.append(keywords[0][1])
    return Node(op, at, args, name)
