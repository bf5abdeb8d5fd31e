"""Refuses comparisons that parse, but that their author probably read in another way."""

from collections.abc import Sequence

from logic_actors.language.errors import Refusal, quote
from logic_actors.language.pyexpr.syntax import AND, COMPARE, CONDITIONAL, INFIX, OR, Node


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
