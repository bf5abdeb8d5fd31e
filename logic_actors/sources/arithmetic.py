"""Evaluates arithmetic on literals in a language that we do not know, where all common languages agree on it."""

import ast
import re
from fractions import Fraction

from logic_actors.sources.numerals import DECIMAL, MOST_DIGITS, PREFIXED, read_number
from logic_actors.sources.readings import ReadError

Amount = int | Fraction

_TYPE_SUFFIX = r"_?[iuf](?:8|16|32|64|128|size)|[uU]?(?:ll|LL|[lL])|[uUfFn]"
_NUMERAL = re.compile(rf"({PREFIXED}|{DECIMAL})({_TYPE_SUFFIX})?")
_EXPRESSION = re.compile(rf"(?:(?>{_NUMERAL.pattern})(?![\w.])|[-+*/%()^<>&|\s])++")
_WRAPS_AT_32_BITS = (".java", ".kt", ".kts", ".scala", ".groovy", ".gradle", ".cs", ".c", ".h", ".cc", ".cpp", ".hpp")
_SHIFTS = (ast.LShift, ast.RShift)


def evaluate(text: str, path: str) -> Amount | None:
    """Returns None if the text is not arithmetic. Raises ReadError where languages would give different results."""
    if not _EXPRESSION.fullmatch(text) or not re.search(r"\d", text):
        return None
    if re.search(r"\d-\d", text):
        raise ReadError("It may be a range, a date or a subtraction. To read it as text, declare the name as str.")
    numerals: dict[str, tuple[Amount, bool]] = {}

    def name(match: re.Match[str]) -> str:
        number, suffix = read_number(match[1]) or 0, (match[2] or "").lower()
        is_real = "f" in suffix or not re.fullmatch(rf"{PREFIXED}|[\d_]+", match[1])
        numerals[key := f"n{len(numerals)}"] = Fraction(number) if is_real else number, "l" in suffix
        return key

    try:
        tree = ast.parse(_NUMERAL.sub(name, text), mode="eval").body
        return _Calculator(numerals, path).value(tree)
    except (SyntaxError, RecursionError, MemoryError):
        return None


class _Calculator:
    def __init__(self, numerals: dict[str, tuple[Amount, bool]], path: str) -> None:
        self._numerals = numerals
        """Each numeral's value, and whether it is marked as a `long`."""
        self._path = path

    def value(self, node: ast.expr) -> Amount:
        match node:
            case ast.Name(id=name):
                return self._numerals[name][0]
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand) if not _is_power(operand):
                return -self.value(operand) if isinstance(sign, ast.USub) else self.value(operand)
            case ast.BinOp():
                result = _apply(node, self.value(node.left), self.value(node.right))
                if max(abs(result.numerator), result.denominator) > 10**MOST_DIGITS:
                    raise ReadError(f"The number has more than {MOST_DIGITS} digits.")
                if isinstance(result, int) and not -(2**31) <= result < 2**31 and self._may_wrap(node):
                    raise ReadError("Its arithmetic passes 32 bits, where this language may overflow.")
                return result
        raise _disputed()

    def _may_wrap(self, node: ast.BinOp) -> bool:
        is_shift = isinstance(node.op, _SHIFTS)
        operands = ast.walk(node.left if is_shift else node)
        if any(isinstance(operand, ast.Name) and self._numerals[operand.id][1] for operand in operands):
            return False
        return self._path.endswith(_WRAPS_AT_32_BITS) or (is_shift and bool(re.search(r"\.[cm]?[jt]sx?\Z", self._path)))


def _is_power(node: ast.expr) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow)


def _apply(node: ast.BinOp, left: Amount, right: Amount) -> Amount:
    match node.op, left, right:
        case ast.Add(), _, _:
            return left + right
        case ast.Sub(), _, _:
            return left - right
        case ast.Mult(), _, _:
            return left * right
        case ast.Div(), int(), int() if right:
            if left % right:
                raise ReadError("It divides whole numbers with a remainder, which some languages drop.")
            return left // right
        case ast.Div(), _, _ if right:
            return Fraction(left) / right
        case ast.Mod(), int(), int() if left >= 0 and right > 0:
            return left % right
        case ast.Pow(), _, int(exponent) if 0 <= exponent <= MOST_DIGITS:
            return left**exponent
        case ast.LShift() | ast.RShift(), int(bits), int(distance) if bits >= 0 and 0 <= distance < 64:
            # Go and Swift shift before they add, and C adds first. Brackets widen the span of the whole.
            bare_left = isinstance(node.left, ast.BinOp) and node.left.col_offset == node.col_offset
            bare_right = isinstance(node.right, ast.BinOp) and node.right.end_col_offset == node.end_col_offset
            if not bare_left and not bare_right:
                return bits << distance if isinstance(node.op, ast.LShift) else bits >> distance
    raise _disputed()


def _disputed() -> ReadError:
    return ReadError("Languages disagree on its arithmetic, or it has no result. Write the number out.")
