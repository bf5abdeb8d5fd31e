import pytest

from logic_actors.errors import Code
from logic_actors.language.inputs import Facts, Key, Role
from tests.support.programs import FACTS, Bench, facts, rule, rules

DECLARATIONS = """(declare-datatype Colour ((red) (|dark blue|))) (declare-const colour Colour)
(declare-const byte (_ BitVec 8)) (declare-const n Int) (declare-const a-b Int) (declare-const list (Seq Int))
(define-const big Bool (> n 9)) (declare-fun f (Int) Int)"""


@pytest.mark.parametrize(
    ("text", "holding", "failing"),
    [
        ("x + 0.2 == 0.3", 0.1, 0.10000000000000002),
        ("x == 1e22", 1e22, 1e23),
        ("3 * x == 1", "1/3", "0.33"),
        ("x == -5", " -5 ", "5"),
        ("x % 2 == 0", 4.0, "3.0"),
        ("0 < x < 1", "0.5", "1"),
        ("x", "True", "false"),
        ("sum([x]) == 1", "true", False),
        ("x == '5'", "5", "5.0"),
        ("x == '?a'", "??a", "a"),
        ("x == y and y != y + y", "text", ""),
        ("x == colour and colour != red", "dark blue", "red"),
        ("x == colour and colour != red", "|dark blue|", "red"),
    ],
)
def test_a_value_is_read_by_the_sort_of_its_name(text, holding, failing):
    bench = Bench(DECLARATIONS, r=text)
    assert (bench.status(x=holding), bench.status(x=failing)) == ("sat", "unsat")


def test_facts_on_what_only_smtlib_can_declare():
    bench = Bench(DECLARATIONS, r="(assert (and (= byte #xfe) (= a-b 1)))")
    assert {bench.status(byte=byte) for byte in (254, -2, "254", "#xFE", "0xfe", "#b11111110")} == {"sat"}
    assert (bench.status({"|a-b|": 1}), bench.status({"a-b": 2}), bench.status(byte=2)) == ("sat", "unsat", "unsat")
    assert (bench.status(big=True, n=10), bench.status(big=True, n=9)) == ("sat", "unsat")


def test_a_name_that_nothing_else_mentions_takes_its_values_sort():
    bench = Bench()
    bench.edit(facts({"a": "5", "b": "true", "c": 5, "d": 0.5, "e": False, "f": "?", "g": "?:Bool", "h": "?t:Real"}))
    assert list(bench.sorts().values()) == ["String", "String", "Int", "Real", "Bool", "Int", "Bool", "Real"]
    bench.put(r="a > 0 and b")
    assert (bench.sort_of("a"), bench.sort_of("b"), bench.status()) == ("Int", "Bool", "sat")


def test_placeholders_with_one_label_are_equal():
    bench = Bench("whole: int", r="whole < part + 0.5 and 0 < part < 1")
    assert [bench.status(whole=a, part=b) for a, b in (("?t", "?t"), ("?t", "?u"), ("?", "?"))] == [
        "unsat",
        "sat",
        "sat",
    ]
    bench.edit(facts({"part": "?t", "new": "?t", "alone": "?u"}))
    part, new, alone = bench.formulas(FACTS)
    [hidden] = part.names & new.names
    assert (bench.sort_of("new"), bench.sort_of(hidden), hidden in bench.names()) == ("Real", "Real", False)
    assert (alone.label, alone.names, alone.term.args) == ("alone", {"alone"}, (True,))


@pytest.mark.parametrize(
    ("values", "problem"),
    [
        ({"n": 1.5}, "`n` is an Int, so it cannot be `1.5` (`n` is declared in bundle 'declarations')"),
        ({"even": 0.5}, "`even` is an Int, so it cannot be `0.5` (`even` gets its sort from rule 'r')"),
        ({"x": "many"}, '`x` is an Int, so it cannot be `"many"`'),
        ({"x": "1/0"}, '`x` is an Int, so it cannot be `"1/0"`'),
        ({"x": True}, "`x` is an Int, so it cannot be `true`"),
        ({"p": 1}, "`p` is a Bool, so it cannot be `1`"),
        ({"x": float("nan")}, "`x` cannot be `nan`"),
        ({"x": float("-inf")}, "`x` cannot be `-inf`"),
        ({"colour": "blue"}, '`colour` is of sort Colour, so it cannot be `"blue"`'),
        ({"byte": 256}, "`byte` is of sort (_ BitVec 8), so it cannot be `256`"),
        ({"byte": -129}, "`byte` is of sort (_ BitVec 8), so it cannot be `-129`"),
        ({"list": 1}, "`list` is of sort (Seq Int), so it cannot be `1`"),
        ({"red": "?"}, "`red` is a constructor, so it takes no value"),
        ({"f": 1}, "`f` is a function, so it takes no value"),
        ({"x + 1": 1}, "`x + 1` is not a name"),
        ({"x # y": 1}, "`x # y` is not a name"),
        ({'t["a"]': 1, "t['a']": 1}, "`t[\"a\"]` and `t['a']` are the same name"),
        ({"x": "?t:Float"}, "the placeholder for `x` has the unknown sort `Float`"),
        ({"n": "?t:Real"}, "`n` is an Int, but its placeholder says Real"),
        ({"x": "?t", "p": "?t"}, "the Int `x` and the Bool `p` have the same placeholder label"),
        ({"s": "\U000e0001"}, "a string holds U+E0001"),
    ],
)
def test_a_fact_that_does_not_fit_is_an_invalid_request(values, problem):
    error = Bench(DECLARATIONS, r="p and x > even % 2").refusal(facts(values))
    assert error.code == Code.INVALID_REQUEST and error.message.startswith(f"In the facts: {problem}")


@pytest.mark.parametrize("value", [10**1000, "1e5000"], ids=["number", "string"])
def test_a_fact_obeys_the_limit_on_digits(value):
    assert Bench(r="x > 0").refusal(facts({"x": value})).code == Code.LIMIT


def test_stored_facts_constrain_sorts_like_any_rule():
    bench = Bench(r="x > 0")
    bench.edit({Key(Role.EXPECTATION_FACTS, "e"): Facts({"x": 0.5, "tier": "gold"})})
    error = bench.refusal(rules(s="tier > 1"))
    assert bench.sort_of("x") == "Real" and error.key == rule("s")
    assert error.problem.startswith("this would break the facts of expectation 'e', because `tier` is an Int")
