"""Refuses malformed and ambiguous syntax, with hints for people who write as they would in another language."""

from collections.abc import Sequence

from logic_actors.language.errors import Refusal, quote, unsupported
from logic_actors.language.pyexpr.calls import NO_QUANTIFIERS
from logic_actors.language.pyexpr.syntax import AND, COMPARE, CONDITIONAL, INFIX, OR, Node
from logic_actors.language.pyexpr.tokens import END, is_number, is_string

BITWISE_HINTS = {
    "&": "Write `and` between conditions. On numbers, one side must be a constant that is not negative.",
    "|": "Write `or` between conditions, and `+` to combine flags that do not overlap.",
    "^": "Write `**` for a power. `^` is the exclusive or of two conditions.",
}
DECLARE_NONE = "A name can be None only if a bundle declares so, as in `timeout: int | None`."
_UNSUPPORTED = {
    "is": f"Compare values with `==` or `!=`. {DECLARE_NONE}",
    "None": DECLARE_NONE,
    "lambda": "Define the function in a bundle, with `def`.",
    "await": "Give the result a name of its own.",
    "yield": "Give the result a name of its own.",
    ":=": "Give the value a name in a rule of its own, with `==`.",
    "~": "Write `not` for a condition, and `-x - 1` for a number.",
    "@": "Multiply numbers with `*`.",
}
_RESPELLED = {
    "===": "==", "!==": "!=", "==>": "=>", "<->": "<=>", "→": "->", "⇒": "=>", "↔": "<=>", "⇔": "<=>", "∧": "and",
    "∨": "or", "¬": "not", "÷": "/", "∈": "in", "IN": "in", "xor": "xor(a, b)", "mod": "%", "IMPLIES": "implies",
    "XOR": "xor(a, b)", "MOD": "%", "IFF": "iff", "⟹": "=>", "⟺": "<=>", "–": "-", "—": "-", "·": "*", "⩽": "<=",
    "⩾": ">=", "between": "low <= x <= high", "BETWEEN": "low <= x <= high",
}  # fmt: skip
_HINTS = {
    "?": "Write a conditional as `a if condition else b`.",
    "then": "Write `if condition: conclusion`, or `condition -> conclusion`.",
    "else": "Write both cases as `a if condition else b`.",
    "elif": "Write the cases as `a if first else b if second else c`.",
    ",": "Join conditions with `and`. Write large numbers as `30_000`.",
    ";": "A rule is one expression: join its parts with `and`.",
    ":": "Slices are not supported, and declarations such as `x: int` belong in a bundle.",
    "not": "Put the `not` and what it negates in brackets.",
    "assert": "Write the condition alone.",
    "return": "Write the condition alone.",
    "$": "Numbers have no units: put the unit in the name, as in `price_usd <= 30`.",
    "for": "Write a loop as `all(x > i for i in range(3))`, in brackets of its own; or use `any`, `sum`, `min`, `max`.",
}
_STARTS = {
    **dict.fromkeys(("IF", "If", "when", "WHEN"), _HINTS["then"]),
    **dict.fromkeys(("forall", "exists", "∀", "∃"), NO_QUANTIFIERS),
}
_SMT_LIB_HEADS = frozenset({"=", "<", "<=", ">", ">=", "=>", "and", "or", "distinct", "forall", "exists", "ite", "let"})


def unexpected(tokens: list[str], at: int, wanted: str) -> Refusal:
    """Returns the error for an unexpected token. `wanted` says what could have stood there."""
    token, before = tokens[at], tokens[at - 1] if at else END
    problem = f"expected {wanted}, but " + ("the text ends" if token == END else f"found {quote(token)}")
    if 0 < at <= 2 and tokens[0] == "(" and tokens[1] in _SMT_LIB_HEADS:
        return Refusal(problem, "In SMT-LIB, a condition stands in a command: `(assert (> x 0))`.", at)
    if at == 1 and (before, token) == ("(", "assert"):
        return Refusal(problem, "This looks like SMT-LIB: leave `lang` out, or set it to `smt2`.", at)
    if at <= 1 and tokens[0] in _STARTS:
        return Refusal(problem, _STARTS[tokens[0]], at)
    if token in _UNSUPPORTED:
        problem = f"`{token}` is not supported" + " on these names" * (token in ("is", "None"))
        return unsupported(problem, _UNSUPPORTED[token], at)
    if (before, token) == ("-", ">"):
        return Refusal(
            "`->` could be a field or an implication",
            "Write `order.total` for a field, or `a -> b`, with its spaces, for an implication.",
            at - 1,
        )
    if before == "%" and at > 1 and is_number(tokens[at - 2]):
        return Refusal("`%` is the remainder of a division, not a percentage", "Write 30% as 0.3.", at - 1)
    if (before, token) in (("=", "<"), ("<", ">")):
        return Refusal(f"`{before}{token}` is not an operator", f"Write `{'<=' if before == '=' else '!='}`.", at - 1)
    if token in _RESPELLED:
        return Refusal(problem, f"Write `{_RESPELLED[token]}`.", at)
    return Refusal(problem, _HINTS.get(";" if before == ";" else token) or _general_hint(token, before, wanted), at)


def _general_hint(token: str, before: str, wanted: str) -> str:
    if token == END and before == END:
        return "Write a Python expression, such as `retries <= 3`."
    if wanted == "a value" and (token == END or not token.isidentifier()):
        return "Finish the expression, as in `x > 0`."
    if wanted == "a value":
        return f"`{token}` is a reserved word: choose another name."
    if token == END or token in ")]}":
        return "Check that the brackets match, and that each `if` has its `else`."
    if is_number(before) and token.isidentifier():
        return "Join conditions with `and`, also across lines. If this is a unit, put it in the name instead."
    if token.isidentifier() or is_number(token) or is_string(token):
        return "Put an operator or a comma before it. Join conditions with `and`, also across lines."
    return "A rule is one Python expression, such as `0 <= retries <= 3`."


def check_bitwise(operand: Node, following: str) -> None:
    """Refuses `x > 1 & y > 2` and `x > 1 & ready`, which are valid Python but never what was meant."""
    if operand.args[0].op in ("lit", "neg") or _level(following) == COMPARE:
        word = {"&": "and", "|": "or", "^": "xor(a, b)"}[operand.op]
        raise Refusal(
            f"Python reads `x > 1 {operand.op} y > 2` as `x > (1 {operand.op} y) > 2`",
            f"Write `{word}` between conditions, or add brackets.",
            operand.args[1].at - 1,
        )


def check_chain(tokens: Sequence[str], places: Sequence[int]) -> None:
    """Refuses a chain such as `ok = role == 'admin'`, which could be an assignment or two comparisons."""
    if any(tokens[at] != "=" for at in places):
        hint = "Write `ok == (x > 3)` to name a condition, or `a == b and b > c` for both comparisons."
        raise Refusal("`=` before another comparison can be read in two ways", hint, places[0])


class Assignment:
    """A `name = value` that may be ambiguous: an assignment takes in what follows the value, and `==` does not."""

    def __init__(self, comparison: Node, at: int, following: str) -> None:
        target, self._value = comparison.args
        self.name: str = target.value
        self._at = at
        self._following = following

    def check(self, is_condition: bool) -> None:
        """Refuses it if ambiguous. `total = price and paid` and `debug = false or local` have one sensible reading."""
        level = _level(self._following)
        if level == CONDITIONAL:
            whole, part = "(a if c else b)", "a) if c else b"
        elif level in (AND, OR) and is_condition and self._value.op != "lit":
            whole, part = f"(a {self._following} b)", f"a) {self._following} b"
        else:
            return
        hint = (
            f"Write {quote(f'{self.name} == {whole}')} to give it the whole value, "
            f"or {quote(f'({self.name} == {part}')} to compare it with the first part."
        )
        raise Refusal(f"`=` before `{self._following}` can be read in two ways", hint, self._at, names=(self.name,))


def _level(token: str) -> int | None:
    return INFIX[token][0] if token in INFIX else None
