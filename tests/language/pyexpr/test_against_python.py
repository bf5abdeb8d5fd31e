"""Random rules mean the same to Python's `eval`, to our evaluator, and to Z3."""

import ast
import math
import random
import re
from collections import Counter
from fractions import Fraction

from logic_actors.language.errors import CompileError
from logic_actors.language.formulas import Formula
from logic_actors.language.terms import Term
from logic_actors.language.values import to_wire
from tests.support.programs import FACTS, Bench, check, facts

DECLARATIONS = """
i: int
j: int
x: float
y: float
p: bool
q: bool
s: str
t: str
n: range(-2, 4)
m: Literal[0, 2, 5]
"""
WORDS = ["", "a", "b", "ab", "ba", "ñ", '"', "\\u{61}", "?a", "a || b", "\0", "🙂"]
CHOICES = {
    "i": range(-9, 10), "j": range(-2, 3), "x": [Fraction(k, 4) for k in range(-11, 12)],
    "y": [0, 0, Fraction(1, 3), Fraction(-3, 2), Fraction(1, 20), 2], "p": [True, False], "q": [True, False],
    "s": WORDS, "t": WORDS[:5], "n": range(-2, 4), "m": [0, 2, 5],
}  # fmt: skip
# A capital letter stands for a term: Int, Real, Bool, String, a Constant or bounded Int, a List of Ints, a loop's Tail.
LEAVES = {
    "I": ["i", "j", "n", "m", "0", "1", "2", "5", "(-3)", "0x10"],
    "R": ["x", "y", "0.25", "1.5", "0.0", "1e-1", "j"],
    "B": ["p", "q", "True", "False"],
    "S": ["s", "t", *map(repr, WORDS)],
    "C": ["n", "m", "0", "1", "3", "(-1)"],
    "L": ["[i, j]", "range(n)", "[]"],
    "T": ["for k in [j, 1]", "for k in range(n)"],
}
FORMS = {
    "I": [
        "(I + I - I)", "(I * I)", "(I // I)", "(I % I)", "(I * I // I % I)", "-I", "+I", "abs(I)", "min(I, I)",
        "max(I, I, I)", "(I if B else I)", "(I ** 3)", "(I ** m)", "(I << C)", "(I >> C)", "(I & 13)", "(0xF0 & (I))",
        "round(R)", "round(I * 5, -1)", "int(R)", "int(B)", "floor(R)", "math.ceil(R)", "len(S)", "(R // R)", "sum(L)",
        "sum(L, I)", "min(L)", "max(L, default=I)", "len([k T])", "sum([B, I, B])", "(p + (B) * I)", "[I, I, I][I]",
        "(I, I)[B]", "{I: I, I: I, 1: 7}[I]", "{S: I, 'a': 2}[S]", "sum(I // k T)", "max(k * I T)",
        "[k * k for k in range(3)][I]",
    ],
    "R": [
        "(R + R)", "(I - R)", "(R * R)", "(R / R)", "(I / I)", "(R % R)", "(I % 0.75)", "(R ** C)", "(I ** C)", "-R",
        "abs(R)", "min(R, I)", "round(R, C)", "round(R, ndigits=1)", "float(I)", "(I if B else R)", "[R, I][I]",
        "sum(k / R T)", "{R: R, I: I}[R]",
    ],
    "B": [
        "(I == I)", "(I != R)", "(R < R)", "(I >= I)", "(I < R <= I)", "(I == I != I > I)", "(B == B)", "(B != B)",
        "(B and B and B)", "(B or B or B)", "(not B)", "(B and not B or B)", "(B & B)", "(B | B)", "(B ^ B ^ B)",
        "implies(B, B)", "iff(B, B)", "xor(B, B, B)", "xor(k > 0 T)", "distinct(I, I, R)", "distinct(L)",
        "distinct(S, S)", "(B if B else B)", "(I in L)", "(R not in L)", "(I in range(I, I))", "(R in range(I, I, -2))",
        "(I in (I // k T))", "(I < I in L)", "all([B, B])", "any([I // k > 0 T])", "any(I // k > 0 T)",
        "all(I % k == 0 T)", "(S == S)", "(S in S)", "(S not in S != S)", "(S in (S, S))", "S.startswith(S)",
        "S.endswith((S, S))",
    ],
    "S": ["(S + S)", "(S if B else S)", "[S, S][I]"],
    "C": ["(C - 1)", "(-C)", "min(C, 2)", "(C // 2)", "(C % 3)", "abs(C)", "(C if B else C)", "(n + m)"],
    "L": [
        "[I, I, I]", "(I,)", "{I, I, 1}", "range(C)", "range(C, C)", "range(C, C, 2)", "range(C, C, -2)", "[k + I T]",
        "{k % 2 T}", "[I // k T]",
    ],
    "T": [
        "for k in L", "for k in L if k != I", "for k in L if B if I // k > 0", "for k in (I // h for h in L)",
        "for h in L for k in [h, I // h]", "for h in range(n) if B for k in range(h)",
    ],
}  # fmt: skip
PYTHON = {
    "math": math, "floor": math.floor, "float": Fraction, "Fraction": Fraction, "iff": lambda a, b: a == b,
    "xor": lambda *parts: sum(parts if len(parts) > 1 else parts[0]) % 2 == 1,
    "distinct": lambda *parts: max(Counter(parts if len(parts) > 1 else parts[0]).values(), default=0) < 2,
    "power": lambda base, exponent: base**exponent if exponent >= 0 else Fraction(base) ** exponent,
}  # fmt: skip


def generate(rng, sort, depth):
    if depth == 0 or (sort in "IRSC" and rng.random() < 0.35):
        return rng.choice(LEAVES[sort])
    return re.sub(r"\b[IRBSCLT]\b", lambda hole: generate(rng, hole[0], depth - 1), rng.choice(FORMS[sort]))


class WithFractions(ast.NodeTransformer):
    def visit(self, node):
        match self.generic_visit(node):
            case ast.Constant(float(value)):
                return ast.Call(ast.Name("Fraction"), [ast.Constant(repr(value))], [])
            case ast.BinOp(left, ast.Div(), right):
                return ast.BinOp(ast.Call(ast.Name("Fraction"), [left], []), ast.Div(), right)
            case ast.BinOp(left, ast.Pow(), right):
                return ast.Call(ast.Name("power"), [left, right], [])
            case ast.Call(ast.Name("implies"), [condition, conclusion]):
                return ast.IfExp(condition, conclusion, ast.Constant(True))
        return node


def outcome_in_python(code, values):
    try:
        return eval(code, {**PYTHON, **values})
    except (ZeroDivisionError, LookupError, ValueError):
        return "raises"


def test_random_rules_mean_what_python_means(seed, rounds):
    rng, bench, outcomes = random.Random(seed), Bench(DECLARATIONS), Counter()
    asts = bench.asts()
    for _ in range(rounds(400, 20_000)):
        text = generate(rng, "B", rng.choice([2, 3, 3]))
        try:
            bench.put(r=text)
        except CompileError as error:
            assert "a set has no order" in error.problem or "must be a whole" in error.problem, (text, error)
            continue
        formula = bench.formula("r")
        defined = formula.defined and Formula(formula.key, formula.names, formula.defined)
        code = compile(ast.unparse(WithFractions().visit(ast.parse(text, mode="eval"))), "rule", "eval")
        for _ in range(3):
            values = {name: rng.choice(choices) for name, choices in CHOICES.items()}
            expected = outcome_in_python(code, values)
            assert formula.evaluate(values) == (expected is True), (text, values)
            edit = bench.edit(facts({name: to_wire(values[name]) for name in formula.names}))
            status = check(asts, [formula, *bench.formulas(FACTS)])
            assert status in ("sat" if expected is True else "unsat", "unknown"), (text, values)
            can_be_defined = check(asts, [defined, *bench.formulas(FACTS)]) if defined else "sat"
            assert can_be_defined in ("unsat" if expected == "raises" else "sat", "unknown"), (text, values)
            bench.undo(edit)
            outcomes[expected if status != "unknown" else status] += 1
        asts.sweep((), 0)
    assert min(outcomes[True], outcomes[False], outcomes["raises"]) > outcomes.total() / 15
    assert outcomes["unknown"] <= outcomes.total() / 200


def test_a_division_by_zero_cannot_decide_a_rule(seed, rounds):
    """Z3 may choose any value for `x / 0`. With all names fixed, a rule and its negation must not both be possible."""
    rng, bench = random.Random(seed), Bench(DECLARATIONS)
    asts = bench.asts()
    for _ in range(rounds(80, 5000)):
        form = rng.choice(["I // j", "I % j", "R / y", "R // y", "R % y", "y ** -1"])
        division = re.sub("[IR]", lambda hole: generate(rng, hole[0], 1), form)
        bench.put(
            r=rng.choice(["{} > 1", "not {} > 1", "p or {} == 2", "any(k for k in [q, {} < 0])"]).format(division)
        )
        formula = bench.formula("r")
        opposite = Formula(formula.key, formula.names, Term("not", (formula.term,), "Bool"))
        values = {name: to_wire(rng.choice(choices)) for name, choices in CHOICES.items()} | {"j": 0, "y": 0}
        edit = bench.edit(facts(values))
        statuses = {check(asts, [side, *bench.formulas(FACTS)]) for side in (formula, opposite)}
        assert statuses == {"sat", "unsat"}, (division, values)
        bench.undo(edit)
