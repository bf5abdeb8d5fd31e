"""What the solver is told about a rule, beyond its truth."""

from fractions import Fraction

import pytest

from logic_actors.language.inputs import Key, Quantity, Role
from tests.support.programs import FACTS, Bench, bundle, bundles, check, facts, rule, rules


def printed(bench, formula):
    asts = bench.asts()
    return " ".join(asts.expression(formula).sexpr().split())


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("x == 2 ** 70 - 2 ** 70 + 7 // 2", "(= x 3)"),
        ("x // 4 == y % 3", "(= (div x 4) (mod y 3))"),
        ("x / 4 > 1", "(> (* (/ 1.0 4.0) x) 1.0)"),
        ("x ** 3 == y", "(= (* x x x) y)"),
        ("x >> 3 == y & 1", "(= (div x 8) (mod y 2))"),
    ],
)
def test_constants_are_folded_and_constant_divisors_need_no_guard(text, term):
    bench = Bench(r=text)
    assert printed(bench, bench.formula("r")) == term and bench.formula("r").defined is None


@pytest.mark.parametrize(
    ("text", "holding", "failing"),
    [
        ("0 ** n == 1", 0, -1),
        ("not 0 ** n == 1", 1, -1),
        ("not max(range(n)) > 5", 1, 0),
        ("not 1 << n == 0", 0, -1),
        ("{n: 1, 0: 2}[0] + {0: 2, n: 1}[0] == 3", 0, 1),
        ("[5, 6][n] == 6", -1, 2),
        ("[1, 1 // n][0] == 1", 1, 0),
        ("any([True, 1 / n > 0])", 1, 0),
        ("any(1 / k > 0 for k in [n + 1, n])", 0, -1),
        ("sum({n, 1}) == 1", 1, 2),
        ("round(n + 0.5) == n", 2, 1),
    ],
)
def test_the_corners_of_python(text, holding, failing):
    bench = Bench("n: range(-1, 3)", r=text)
    assert (bench.status(n=holding), bench.status(n=failing)) == ("sat", "unsat")
    assert [bench.formula("r").evaluate({"n": n}) for n in (holding, failing)] == [True, False]


def test_an_expanded_rule_needs_the_bundle_that_bounds_it_and_follows_it():
    bench = Bench("tries: range(1, 4)", r="wait == 2 ** (tries - 1)", plain="tries > 0")
    assert (bench.formula("r").needs, bench.formula("plain").needs) == ({"declarations"}, set())
    bench.edit(bundles(declarations="tries: range(1, 9)"))
    assert bench.status(tries=8, wait=128) == "sat"
    assert bench.refusal(bundles(declarations=None)).message == (
        "In bundle 'declarations': removing it would break rule 'r' at line 1, column 15, because the exponent depends "
        "on `tries`, which has no declared bounds. Change or remove that first, or do both at once with logic_apply."
    )


def test_it_is_the_values_of_the_exponent_that_are_counted():
    bench = Bench("n: range(5000)\na: range(50)\nb: range(50)\nc: range(50)\nbyte: range(256)")
    bench.put(capped="x == 2 ** min(n, 6)", summed="y == 2 ** (a + b + c)", widest="z == 2 ** byte")
    assert bench.status(n=4000, x=64, a=1, b=2, c=3, y=64, byte=3, z=8) == "sat"
    assert bench.refusal(rules(r="x == 2 ** (byte + a)")).problem == "the exponent can take more than 256 values"


def test_declarations_give_one_formula_for_each_bounded_name():
    bench = Bench("a: int\nodd: range(9, 0, -2)  # downwards\nl['eu']: typing.Literal[1, 2.5]; t: Literal['x'],")
    assert bench.sorts() == {"a": "Int", "odd": "Int", "l['eu']": "Real", "t": "String"}
    assert [formula.label for formula in bench.formulas(bundle("declarations"))] == ["odd", "l['eu']", "t"]
    assert [bench.status(odd=odd) for odd in (9, 1, 2, -1)] == ["sat", "sat", "unsat", "unsat"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("x > 1", "expected a name and a colon"),
        ("x: int > 5", "`>` follows the type"),
        ("x: list", "a list needs a bound on its length"),
        ("x: Status", "the type `Status` cannot be read"),
        ("x: range(3, 3)", "the range is empty"),
        ("x: range(n)", "`n` is not a plain value"),
        ("x: Literal['a', 1]", "the values of a `Literal` must be of one sort"),
        ("x: Literal[]", "this `Literal` is malformed"),
        ("x: range(2)\nx: range(3)", "`x` is declared twice, with other values"),
    ],
)
def test_a_bad_declaration_is_refused(text, problem):
    assert Bench().refusal(bundles(b=text)).problem == problem


def test_a_condition_is_true_only_where_it_is_reached():
    text = "(x > 0 or implies(x > 5, p)) and (1 / y > 0 -> q) and all(if_so -> k < 9 for k in [x, y])"
    bench = Bench(r=text, statement="if  (x > 1) : p")
    asts, conditions = bench.asts(), dict(bench.conditions(rule("r")))
    assert {text: check(asts, [formula]) for text, formula in conditions.items()} == {
        "x > 5": "unsat", "1 / y > 0": "sat", "if_so": "sat"
    }  # fmt: skip
    bench.edit(facts({"y": 0}))
    assert check(asts, [conditions["1 / y > 0"], *bench.formulas(FACTS)]) == "unsat"
    assert [text for text, _ in bench.conditions(rule("statement"))] == ["(x > 1)"]


def test_settings_can_be_left_out():
    bench = Bench(
        "(declare-datatype Mode ((fast) (slow))) (declare-const mode Mode)",
        r="workers == 2 * 4 and (cache and not debug) and 'eu' == region and mode == fast and a == b and a > workers",
        other="workers == 1 or cache",
        alone="debug = false",
    )
    assert bench.settings(rule("r")) == {"workers", "cache", "debug", "region", "mode"}
    [rest] = bench.without_settings(rule("r"), {"workers", "debug", "region", "mode"})
    assert printed(bench, rest) == "(and cache (= a b) (> a workers))" and rest.names == {"cache", "a", "b", "workers"}
    assert bench.without_settings(rule("other"), {"workers"}) == bench.formulas(rule("other"))
    assert bench.without_settings(rule("alone"), {"debug"}) == ()


def test_a_formula_can_be_relaxed_to_reals_without_changing_the_program():
    bench = Bench(r="0 < share < 1", indexed="[1, 2][int(share)] > share")
    formula, asts = bench.formula("r"), bench.asts()
    relaxed = bench.relaxed(formula, frozenset({"share"}))
    assert (check(asts, [formula]), check(asts, [relaxed])) == ("unsat", "sat")
    assert relaxed.evaluate({"share": Fraction(1, 2)}) and bench.sorts() == {"share": "Int"}
    assert bench.relaxed(formula, frozenset({"other"})) is formula


def test_a_quantity_is_a_number_with_its_own_guard():
    bench, key = Bench(), Key(Role.RANGE, "ratio")
    bench.edit({key: Quantity("a / b")})
    [formula] = bench.formulas(key)
    assert (formula.term.sort, formula.defined.sort, formula.evaluate) == ("Real", "Bool", None)


def test_a_rule_still_works_after_a_bulk_load_dropped_its_tree():
    bench = Bench(**{f"r{k}": f"x{k} < x{k + 1}" for k in range(100)})
    bench.put(seed="x0 > 0.5")
    assert bench.sort_of("x100") == "Real" and bench.formula("r7").evaluate({"x7": 0, "x8": Fraction(1, 2)})
