import itertools

import pytest

from logic_actors.errors import Code
from logic_actors.language.inputs import Key, Role, Sorts
from tests.support.programs import Bench, bundle, bundles, rule, rules

DECLARATIONS = "(declare-const rate Real) (declare-const on Bool) (declare-fun f (Int Real) Real)"


@pytest.mark.parametrize(
    ("texts", "sorts"),
    [
        (["a", "b if c else d"], "a:Bool b:Bool c:Bool d:Bool"),
        (["a == b", "c == d", "d"], "a:Int b:Int c:Bool d:Bool"),
        (["g in a != 'x'", "len(b) > c", "d.endswith(e)"], "a:String b:String c:Int d:String e:String g:String"),
        (["a == b + c", "c != ''"], "a:String b:String c:String"),
        (["sum([a, b]) + int(c) > 0", "a or c"], "a:Bool b:Int c:Bool"),
        (["a + b > 0.5", "c < a", "d == c", "e > 1"], "a:Real b:Real c:Real d:Real e:Int"),
        (["a == b / 2", "c < rate"], "a:Real b:Real c:Real"),
        (["a > 0.5 and b > 1", "(c > 0.5) == (d > 1)"], "a:Real b:Int c:Real d:Int"),
        (["a == (0.5 if b > 1 else c)"], "a:Real b:Int c:Real"),
        (["a == round(b * 0.5)", "c == round(d * 0.5, 1)", "0.5 < floor(e)"], "a:Int b:Real c:Real d:Real e:Int"),
        (["a % 2 + (b >> 1) + (c & 1) + [1][d] + e // g < 0.5"], "a:Int b:Int c:Int d:Int e:Int g:Int"),
        (["a % 0.5 == 0", "(b + c) // 2 < 0.5"], "a:Real b:Real c:Real"),
        (["a < 0.5", "a < b", "b < c", "b in range(9)"], "a:Real b:Int c:Int"),
        (["sum([a, b]) > 0.5", "sum([a, c]) > 1", "a"], "a:Bool b:Real c:Int"),
        (["a == {b: 0.5}[c]"], "a:Real b:Int c:Int"),
        (["all(k > 0.5 for k in [a, b])", "any(k for k in [c])"], "a:Real b:Real c:Bool"),
        (["f(a, b) == c", "on + d > 0", "on == e"], "a:Int b:Real c:Real d:Int e:Bool"),
    ],
)
def test_sorts_in_every_order(texts, sorts):
    expected = dict(pair.split(":") for pair in sorts.split()) | {"rate": "Real", "on": "Bool"}
    for order in itertools.permutations(texts):
        bench = Bench(DECLARATIONS)
        for k, text in enumerate(order):
            bench.put(**{f"r{k}": text})
        assert bench.sorts() == expected


def test_a_sort_goes_with_its_last_constraint():
    bench = Bench(tied="x < y", half="y < 0.5", third="y < 1 / 3")
    assert bench.put(half=None).resorted == {}
    edit = bench.put(third=None)
    assert edit.resorted == {"x": ("Real", "Int"), "y": ("Real", "Int")}
    assert edit.recompiled.keys() == {rule("third"), rule("tied")}
    assert bench.put(tied=None).resorted == {"x": ("Int", None), "y": ("Int", None)}


def test_a_declaration_beats_saved_sorts_which_beat_inference():
    bench = Bench(r="x < 0.5 and y < z")
    bench.edit({Key(Role.SORTS): Sorts({"x": "Int", "y": "Real", "gone": "Colour"})})
    assert bench.sorts() == {"x": "Int", "y": "Real", "z": "Real"}
    bench.edit(bundles(b="y: int"))
    assert bench.sorts() == {"x": "Int", "y": "Int", "z": "Int"}
    assert [name for name in bench.names() if bench.int_by_default(name)] == ["z"]


def test_a_change_that_breaks_another_item_is_blamed_and_names_it():
    bench = Bench(other="p", positive="p and x > 0")
    error = bench.refusal(rules(other="q") | bundles(b="y: int\nx: str"))
    assert (error.key, error.code, error.details["line"]) == (bundle("b"), Code.PARSE_ERROR, 2)
    assert error.problem.startswith("this would break rule 'positive' at line 1, column 7, because only numbers have")


def test_a_clash_that_is_never_lowered_is_still_a_clash():
    error = Bench(flag="x").refusal(rules(r="all(x > k for k in [])"))
    assert error.problem.startswith("`x` is used as two kinds of value, in rule 'r' and rule 'flag'")
