"""What cannot be given Python's meaning is refused, at its place, with a hint."""

import random

import pytest

from logic_actors.errors import Code
from logic_actors.language.errors import CompileError
from logic_actors.language.inputs import Key, Quantity, Role, Text
from logic_actors.limits import Limits
from tests.support.programs import Bench, bundle, rule, rules

PARSE, UNSUPPORTED = Code.PARSE_ERROR, Code.UNSUPPORTED
DECLARATIONS = "(declare-const flag Bool) (declare-fun f (Int) Int) (declare-datatype C ((red))) (declare-const c C)"


# The section sign marks the place that the error must point at.
@pytest.mark.parametrize(
    ("marked", "code", "hint"),
    [
        ("§", PARSE, "Write a Python expression"),
        ("x >§", PARSE, "Finish the expression"),
        ("(x > 1§", PARSE, "brackets match"),
        ("x > 1\n§y > 2", PARSE, "Join conditions with `and`"),
        ("größe ≥ 1 && a -> \n  b ≠ §None", UNSUPPORTED, "`timeout: int | None`"),
        ("tier == 'a' or §'b'", PARSE, "`role in ('admin', 'owner')`"),
        ("§x + 1", PARSE, "Compare it with something"),
        ("x == 1 if p else §2.5", PARSE, "`x == (a if c else b)`"),
        ("x > 1 §& y > 2", PARSE, "Write `and`"),
        ("x > 1 §& ready", PARSE, "Write `and`"),
        ("x == y §| y == z", PARSE, "Write `or`"),
        ("x §^ 2 == 4", UNSUPPORTED, "Write `**` for a power"),
        ("number §^ 2 == 4", UNSUPPORTED, "Write `**` for a power"),
        ("§x ^ y > 4", PARSE, "`**` for a power"),
        ("(x §& -2) == 0", UNSUPPORTED, "not negative"),
        ("(number §& number) == 0", UNSUPPORTED, "must be a constant"),
        ("wait < §5ms", PARSE, "put the unit in the name"),
        ("rate < 5§% and p", PARSE, "30% as 0.3"),
        ("y == x * §10% + z", PARSE, "30% as 0.3"),
        ("x == §010", PARSE, "`0o755`"),
        ("user§->age > 1", PARSE, "with its spaces"),
        ("x §=> 5", PARSE, "`>=`"),
        ("x §=== 5", PARSE, "Write `==`."),
        ("ok §= x > 3", PARSE, "`ok == (x > 3)`"),
        ("ok §= role == 'admin'", PARSE, "`ok == (x > 3)`"),
        ("flag §= p or q", PARSE, "`flag == (a or b)`"),
        ("p -> ok §= (x > 3) && q", PARSE, "`(ok == a) && b`"),
        ("if x = 1: ok §= True if p else False", PARSE, "`ok == (a if c else b)`"),
        ("fee §= low if p else high", PARSE, "`fee == (a if c else b)`"),
        ("§x & mask == 0", PARSE, "must be a constant"),
        ("§pow(x, 2) > 1", UNSUPPORTED, "`base ** exponent`"),
        ("§Math.max(x, y) > 1", UNSUPPORTED, "`max(a, b)`"),
        ("§prices.max() > 1", UNSUPPORTED, "The only methods"),
        ("x > timedelta(days=§1)", UNSUPPORTED, "Count time in one unit"),
        ("x < float(§'inf')", PARSE, "leave out an infinite bound"),
        ("day > 2024-§01-15", PARSE, "`20240115`"),
        ("version > §1.2.3", PARSE, "Write a version"),
        ("(§> x 0)", PARSE, "`(assert (> x 0))`"),
        ("(§assert (> x 0))", PARSE, "`smt2`"),
        ("IF §p THEN q", PARSE, "`if condition: conclusion`"),
        ("x > 1; §y > 2", PARSE, "one expression"),
        ("2 ** §f(1) > x", UNSUPPORTED, "Write the number itself"),
        ("s == §'\\ud83d\\ude00'", UNSUPPORTED, "Write the character itself"),
        ("§!x > 3", PARSE, "`not (x > 1)`"),
        ("table[§key] > 0", UNSUPPORTED, "Write the table in place"),
        ("x == §http.Status.OK", UNSUPPORTED, "Write its value"),
        ("x == §Status.OK.value", UNSUPPORTED, "Write its value"),
        ("flag == §TRUE", UNSUPPORTED, "`True`"),
        ("x < §math.inf", UNSUPPORTED, "leave the bound out"),
        ("x §is y", UNSUPPORTED, "`==`"),
        ("'a' in §tags", UNSUPPORTED, "declare the name as `str`"),
        ("number in §tags", UNSUPPORTED, "Write the members in place"),
        ("§maxx(x, 1) > 0", UNSUPPORTED, "Did you mean `max`?"),
        ("§s.lower() == 'a'", UNSUPPORTED, "The only methods"),
        ("§abs(1, 2) > 0", PARSE, "`abs(x)`"),
        ("max(x, y, key=§abs) > 0", UNSUPPORTED, "by position"),
        ("min(§x) > 0", UNSUPPORTED, "Write the members in place"),
        ("2 ** §x > 1", UNSUPPORTED, "`x: range(0, 8)`"),
        ("x ** §0.5 > 1", UNSUPPORTED, "`root ** 2 == x`"),
        ("sum(k for k in range(§x)) > 1", UNSUPPORTED, "`x: range(0, 8)`"),
        ("x in range(0, 9, §0)", UNSUPPORTED, "Use `%`"),
        ("[1, 2][§x / 2] > 1", PARSE, "`//`"),
        ("[1, 2][§(x / 2) ** 0] > 1", PARSE, "`int(...)`"),
        ("[1, 2][§round(x / 2, 0)] > 1", PARSE, "`int(...)`"),
        ("[§k for k in {2, 1}][0] > x", UNSUPPORTED, "Index a list"),
        ("any(§1 / k > 0 for k in {x, 1})", UNSUPPORTED, "Loop over a list"),
        ("all(§u.age > 1 for u in [x, y])", UNSUPPORTED, "Loop over the values"),
        ("all(a for a in [p] for b in [§b])", PARSE, "Reorder the loops"),
        ("x in [1, §'a']", PARSE, "A name has one sort"),
        ("§'a' < s", PARSE, "Compare strings with"),
        ("total and §total == 5", PARSE, "`total != 0`"),
        ("§flag > 0", PARSE, "`int(...)`"),
        ("p and §p + 1 > 1", PARSE, "declare it as `bool`"),
        ("s == §'abc", PARSE, "End it on the same line"),
        ("s == §f'{x}'", UNSUPPORTED, "plain string"),
        ("s == §'\\U00030000'", UNSUPPORTED, "Leave that character out"),
        ("§c == 'red'", PARSE, "without quotes"),
        ("f(§0.5) > 1", PARSE, "Its parameters are (Int)."),
        ("§f(1, 2) > 1", PARSE, "Its parameters are (Int)."),
        ("§f > 1", PARSE, "Call it with its arguments"),
    ],
)
def test_an_ambiguous_rule_is_refused_at_its_place(marked, code, hint):
    before = marked.partition("§")[0].split("\n")
    error = Bench(DECLARATIONS, n="number > 0").refusal({rule("r"): Text("pyexpr", marked.replace("§", ""))})
    assert error.details == {"id": "r", "line": len(before), "column": len(before[-1]) + 1, "hint": error.hint}
    assert error.code == code and hint in error.hint


def test_a_message_names_the_item_the_place_the_cause_and_the_cure():
    error = Bench(positive="x > 0", same="x == y").refusal(rules(text="p and y == 'yes'"))
    assert error.message == (
        "In rule 'text', line 1, column 7: the Int `y` is compared with a string "
        "(`y` gets its sort from rule 'same' and rule 'positive'). "
        "A name has one sort everywhere: rename one of its uses, or declare it in a bundle."
    )


def test_a_quantity_must_be_a_number():
    error = Bench().refusal({Key(Role.RANGE, "x > 1"): Quantity("x > 1")})
    assert error.problem == "a condition stands where a number belongs"


PAST_A_LIMIT = {
    "brackets": "(" * 201 + "p" + ")" * 201,
    "negations": "not " * 201 + "p",
    "implications": "p -> " * 201 + "p",
    "digits": "x == " + "1" * 1001,
    "places": "x == 1e-1001",
    "hexadecimal": "x == 0x" + "f" * 900,
    "exponent": "x == 1e" + "9" * 5000,
    "power": "x == 9 ** 9 ** 9",
    "shift": "x << 10 ** 9 == 1",
    "product": "x == " + " * ".join(["10 ** 900"] * 50),
    "denominator": "x == sum(1 / k for k in range(1, 5000))",
    "factors": "x ** 200_000 == 1",
    "range": "all(p for k in range(10 ** 30))",
    "loops": "all(p for a in range(400) for b in range(400))",
    "string": "all(p for s0 in ['ab'] " + "".join(f"for s{k + 1} in [s{k} + s{k}] " for k in range(30)) + ")",
    "bytes": "p # " + "é" * 600_000,
}  # fmt: skip


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_text_past_a_limit_is_refused(name):
    assert Bench().refusal(rules(r=PAST_A_LIMIT[name])).code == Code.LIMIT


def test_text_at_the_limits_works():
    bench = Bench(
        deep="x == " + "(1 + -" * 200 + "y" + ")" * 200,
        wide=" and ".join(f"y // {k} >= x // (y + {k})" for k in range(1, 1500)),
        long=" - ".join(f"z{k} * 2" for k in range(5000)) + " < " + "9" * 1000,
    )
    values = dict.fromkeys(bench.names(), 1)
    assert bench.formula("deep").evaluate(values) and bench.formula("long").evaluate(values)
    assert bench.formula("wide").evaluate(values) and not bench.formula("wide").evaluate(values | {"y": -1400})


def test_the_limits_are_the_operators():
    bench = Bench("", Limits(session_names=2, pyexpr_depth=2), r="((x < y))")
    assert bench.refusal(rules(s="z > 0")).problem == "the session would have more than 2 names"
    assert bench.refusal(rules(r="(((x < y)))")).code == Code.LIMIT


WORDS = """x y p s n flag f red c k 0 1 2.5 -1 'a' True ( ) ( ) [ ] { } , : . + - * / // % ** << & | ^ == < =
in not and or if else for -> iff ! sum min any range len round int distinct xor implies startswith default Literal str
; # \\ ' “ é \ud800"""
SEEDS = [
    "sum ( k * x for k in range ( n ) if p ) == { 'a' : 1 , s : 2 } [ s ] and not flag",
    "if min ( [ x , y ] , default = 1 ) < round ( y , n ) ** 2 : s . startswith ( 'a' ) or f ( x ) in ( 1 , 2 )",
    "c == red if any ( p for k in { 1 , x } ) else xor ( p , 'a' in s + s , ( x & 1 ) << n == len ( s ) )",
    "a . b [ 0 ] : range ( 1 , 2 ** 2 ) , w : Literal [ 'a' , 'b' ] ; z : int",
]


def test_mangled_text_is_compiled_or_clearly_refused(seed, rounds):
    rng, words, accepted = random.Random(seed), WORDS.split(), 0
    bench = Bench(DECLARATIONS)
    bench.edit({bundle("bounds"): Text("pydecl", "n: range(3)")})
    asts = bench.asts()
    for _ in range(rounds(5000, 300_000)):
        tokens = rng.choice(SEEDS).split()
        lang = "pydecl" if tokens[0] == "a" else "pyexpr"
        for _ in range(rng.choice([1, 1, 2, 3])):
            at = rng.randrange(len(tokens))
            tokens[at : at + rng.choice([0, 1, 1, 3])] = rng.choices(words, k=rng.choice([0, 1, 1, 2]))
        text = rng.choice([" ", " ", "\n", ""]).join(tokens)
        try:
            edit = bench.edit({bundle("r"): Text(lang, text)})
        except CompileError as error:
            assert error.hint and 1 <= error.details["line"] <= text.count("\n") + 1, text
            continue
        accepted += 1
        values = {name: {"Bool": True, "String": "a"}.get(sort, 1) for name, sort in bench.sorts().items()}
        for formula in (*bench.formulas(bundle("r")), *dict(bench.conditions(bundle("r"))).values()):
            assert asts.expression(formula).sort().name() == "Bool", text
            assert formula.evaluate is None or formula.evaluate(values) in (True, False), text
        bench.without_settings(bundle("r"), bench.settings(bundle("r")))
        bench.undo(edit)
    assert accepted > 50
