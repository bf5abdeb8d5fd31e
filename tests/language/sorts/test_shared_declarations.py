import pytest
import z3

from logic_actors.language.sorts.entries import with_legal_symbols
from logic_actors.language.terms import SmtSort
from tests.support.programs import Bench, bundle, bundles, rule, rules

COLOUR = "(declare-datatypes ((Colour 0)) (((red) (green))))"


@pytest.mark.parametrize(
    "ways",
    [
        ("x: int", "(declare-const x Int)", "(declare-fun |x| ( ) Int) ; again", "x: range(3)", "x: Literal[2, 1, 0]"),
        ("(define-sort N () Int) (declare-const x N)", "x: int"),
        ("(declare-const x Float32)", "(declare-const x (_ FloatingPoint 8 24))"),
        ("(define-const x Int 1)", "(define-fun x () Int\n 1)"),
        (COLOUR, "(declare-datatype Colour (red green))", "(declare-datatypes () ((Colour red green)))"),
    ],
)
def test_declaring_twice_the_same_way_is_fine(ways):
    bench = Bench()
    for k, text in enumerate(ways):
        bench.edit(bundles(**{f"b{k}": text}))
    bench.put(r="(assert (= red red))" if "red" in ways[0] else "(assert (= x x))")
    for k in range(len(ways) - 1):
        bench.edit(bundles(**{f"b{k}": None}))
        assert bench.status() == "sat"


@pytest.mark.parametrize(
    ("first", "second", "problem"),
    [
        ("x: int", "(declare-const x Real)", "`x` is declared as Real, but as Int in bundle 'declarations'"),
        ("x: range(2)", "x: range(3)", "`x` is declared with other values in bundle 'declarations'"),
        (
            "(define-const x Int 1)",
            "x: int",
            "`x` is declared as Int, but as `(define-const x Int 1)` in bundle 'declarations'",
        ),
        (
            "(define-const a Int b)",
            "(define-const b Int a)",
            "`b` is defined in terms of itself, through `a` in bundle 'declarations'",
        ),
        ("", "(define-sort A () (Seq A)) (declare-const x A)", "`A` is defined in terms of itself"),
    ],
)
def test_two_ways_and_cycles_are_errors(first, second, problem):
    error = Bench(first).refusal(bundles(second=second))
    assert (error.key, error.problem) == (bundle("second"), problem)


@pytest.mark.parametrize(
    ("declarations", "user", "symbol"),
    [
        ("(define-const MAX Int 3)", "x < MAX", "MAX"),
        (COLOUR, "x == red", "red"),
        ("(declare-fun f (Int) Int)", "f(1) > 0", "f"),
        ("(declare-fun f (Int) Int)", "(assert (> (f 1) 0))", "f"),
        ("x: int", "(define-const y Int x)", "x"),
        ("(declare-sort U 0)", "(assert (forall ((u U)) (= u u)))", "U"),
    ],
)
def test_what_is_still_used_cannot_go(declarations, user, symbol):
    bench = Bench(declarations, r=user)
    assert bench.refusal(bundles(declarations=None)).message == (
        f"In bundle 'declarations': `{symbol}` would be gone, and it is still used by rule 'r'. "
        "Change or remove that first, or do both at once with logic_apply."
    )
    bench.edit(bundles(declarations=None) | rules(r=None))
    assert bench.all_declarations() == []


def test_a_restore_may_turn_a_definition_back_into_a_name():
    bench = Bench("(define-const MAX Int 3)", r="x < MAX")
    bench.edit(bundles(declarations=None), keep_definitions=False)
    assert bench.sorts() == {"x": "Int", "MAX": "Int"} and not bench.formula("r").shared


def test_a_script_keeps_the_rule_that_implies_its_name():
    bench = Bench(implies="y > 0", script="(assert (> y 1))")
    assert bench.refusal(rules(implies="z > 0")).problem == "`y` would be gone, and it is still used by rule 'script'"


def test_a_change_reaches_everything_built_on_it_and_nothing_else():
    bench = Bench(
        "(define-fun big () Bool (over 10)) (define-fun over ((n Int)) Bool (> x n)) (define-const other Int 1)",
        python="big and y > 0",
        script="(assert (over 20))",
        implies="x > 0",
        apart="y > other",
    )
    assert (bench.formula("python").names, bench.formula("script").names) == ({"x", "y"}, {"x"})
    assert set(bench.users("x")) == {rule("python"), rule("script"), rule("implies")}
    edit = bench.put(implies="x > 0.5")
    assert edit.recompiled.keys() == {rule("implies"), rule("python"), rule("script")}
    assert edit.redefined == {"x", "over", "big"}
    assert [declaration.symbols for declaration in edit.declared] == [("over",), ("big",)]
    needed = bench.declarations_for("big", skip={"x"})
    assert [declaration.symbols for declaration in needed] == [("over",), ("big",)]


def test_putting_a_bundle_again_redefines_only_what_differs():
    bench = Bench(COLOUR + "(declare-const c Colour) (declare-const n Int)", same="d == c", number="n > 0")
    edit = bench.edit(bundles(declarations=f"(declare-const n Int) (declare-const c Colour) {COLOUR} (assert (> n 1))"))
    assert not edit.redefined and edit.recompiled.keys() == {bundle("declarations")}
    edit = bench.edit(
        bundles(declarations="(declare-datatype Colour ((red))) (declare-const c Colour) (declare-const n Int)")
    )
    assert {"c", "d", "red", "green"} <= edit.redefined and rule("number") not in edit.recompiled
    assert bench.sort_of("d") == SmtSort("Colour") and bench.declarations_for("d")[0].permanent


def test_all_the_declarations_load_in_their_order():
    bench = Bench("(declare-const c Shade) (define-sort Shade () Colour)" + COLOUR, r="d == c and t['a|b\\\\'] > 0")
    script = "".join(declaration.command for declaration in bench.all_declarations())
    assert len(z3.parse_smt2_string(script + "(assert (= c d red))", ctx=z3.Context())) == 1
    printed = with_legal_symbols(bench.asts().expression(bench.formula("r")).sexpr())
    assert len(z3.parse_smt2_string(f"{script}(assert {printed})", ctx=z3.Context())) == 1
