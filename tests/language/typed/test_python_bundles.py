"""Python bundles in a program: who sees their names, what an edit recompiles, and who is blamed."""

import random

import pytest

from logic_actors.errors import Code
from logic_actors.language.errors import CompileError
from logic_actors.language.inputs import Lang, bundle_lang
from tests.support.programs import Bench, bundle, bundles, rule, rules

CODE = """CAP = 9
def half(n):
    return n // 2
def capped(n):
    return min(CAP, half(n))
def other(n):
    return n
"""


def bench_of(**texts):
    bench = Bench()
    bench.edit(bundles(**texts))
    return bench


@pytest.mark.parametrize(
    ("text", "lang"),
    [
        ("def f(): pass", Lang.PYTHON),
        ("x: int\nA, B = 1, 2", Lang.PYTHON),
        ("from a import b", Lang.PYTHON),
        ("op: Literal['=', 'def']  # class x = 1\ncss.class: str", Lang.PYDECL),
    ],
)
def test_code_is_told_from_declarations(text, lang):
    assert bundle_lang(text) is lang


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("def f(:\n", Code.PARSE_ERROR),
        ("X = '\0'", Code.PARSE_ERROR),
        ("X = " + "(" * 5000 + ")" * 5000, Code.LIMIT),
        ("X = " + "-" * 200_000 + "1", Code.LIMIT),
        ("X = 1" + " + 1" * 100_000, Code.LIMIT),
        ("X = a" + ".b" * 200_000, Code.LIMIT),
    ],
    ids=range(6),
)
def test_source_that_cannot_be_parsed_is_refused_at_its_place(text, code):
    error = Bench().refusal(bundles(code=text))
    assert (error.code, error.details["id"], error.details["line"]) == (code, "code", 1) and error.details["column"]


def test_an_edit_recompiles_only_the_items_that_reach_it():
    bench = bench_of(code=CODE, more="def twice(n): return 2 * half(n)")
    bench.put(cap="x <= CAP", capped="capped(x) == y", other="other(x) > 0", twice="twice(x) < 5", plain="x > y")

    def recompiled(old, new):
        edit = bench.edit(bundles(code=CODE.replace(old, new)))
        bench.undo(edit)
        return {key.id for key in edit.recompiled} - {"code"}

    assert recompiled("9", "8") == {"cap", "capped"}
    assert recompiled("// 2", "// 3") == {"capped", "twice"}
    assert recompiled("return n\n", "return n\n# A comment\n") == set()
    assert bench.formula("twice").reaches == {"code", "more"}


def test_code_sees_its_own_names_first_and_imports_are_private():
    bench = bench_of(a="from math import ceil as up\nN = 1\ndef f(): return up(N / 2)", b="N = 2\ndef g(): return N")
    bench.put(r="f() == 1 and g() == 2")
    assert bench.status() == "sat"
    assert "defined both" in bench.refusal(rules(s="N > 0")).problem
    assert "no bundle declares the function `up`" in bench.refusal(rules(s="up(x) > 0")).problem


def test_a_bundles_function_wins_over_a_built_in():
    bench = Bench(r="floor(5) == 5")
    bench.edit(bundles(code="def floor(n): return 0"))
    assert bench.status() == "unsat"


def test_a_name_that_is_both_declared_and_defined_is_refused_where_it_is_used():
    bench = bench_of(code=CODE, names="CAP: int")
    assert "defines it too" in bench.refusal(rules(r="CAP > 0")).problem


def test_a_constant_cannot_quietly_become_a_variable():
    bench = bench_of(code=CODE)
    bench.put(r="x <= CAP")
    error = bench.refusal(bundles(code=None))
    assert error.key == bundle("code") and "`CAP` would be gone" in error.problem


def test_a_refusal_gives_the_line_of_the_code():
    bench = bench_of(code=CODE)
    bench.put(r="capped(x) > 0")
    broken = CODE.replace("n // 2", "lookup(n)")
    error = bench.refusal(bundles(code=broken))
    assert (error.details["id"], error.details["line"]) == ("code", 3) and "would break rule 'r'" in error.message
    bench.edit(bundles(code=broken) | rules(r=None))
    error = bench.refusal(rules(r="capped(x) > 0"))
    assert (error.key, error.details["id"], error.details["line"]) == (rule("r"), "code", 3)


def test_a_declaration_in_code_is_refused_only_where_it_is_used():
    bench = bench_of(code="import logging\nxs: list[int]")
    assert "MaxLen" in bench.refusal(rules(r="len(xs) > 0")).hint


def test_code_reads_a_declared_name():
    bench = bench_of(code="def late(): return spent > 5", names="spent: int")
    bench.put(r="late()")
    assert [bench.status(spent=spent) for spent in (5, 6)] == ["unsat", "sat"]


def test_an_undeclared_argument_takes_the_type_of_its_parameter():
    code = "class P(NamedTuple):\n    x: float\ndef f(a: float, b: int | None, p: P, *, k: str): return True\n"
    bench = bench_of(code=code + "def g(a: int, n) -> float: return a / n")
    bench.put(r="f(a, b, p, k=word) and ratio == g(1, n)")
    sorts = {"a": "Real", "b": "int | None", "p.x": "Real", "word": "String", "n": "Int", "ratio": "Real"}
    assert {name: str(sort) for name, sort in bench.sorts().items()} == sorts
    bench.put(narrower="g(a, 1) > 0 and g(b, 1) > 0")
    assert bench.sort_of("a") == bench.sort_of("b") == "Int"
    bench.edit(bundles(names="a: bool"))
    assert bench.sort_of("a") == "Bool"


@pytest.mark.parametrize("annotation", ["list[int]", "bytes"])
def test_an_undeclared_argument_is_refused_if_its_parameter_has_a_type_that_cannot_be_read(annotation):
    bench = bench_of(code=f"def f(xs: {annotation}): return sum(xs)")
    assert "declare `xs`" in bench.refusal(rules(r="f(xs) > 0")).hint
    bench.edit(bundles(names="xs: Annotated[list[int], MaxLen(2)]"))
    bench.put(r="f(xs) > 0")


BUNDLES = {
    "types": ["class S(Enum):\n    A = 1\n    B = 2", "class S(Enum):\n    B = 1\n    A = 2\n    C = 3", "S = int"],
    "record": ["@dataclass\nclass R:\n    s: S\n    n: int", "@dataclass\nclass R:\n    n: range(2) | None"],
    "code": ["K = 1\ndef f(r: R): return r.n", "def f(r): return K", "K = 2\ndef f(r: int | None): return r or K"],
    "names": ["r: R", "r: R | None", "s: S", "r: int", "K: int", "r.n: range(3)"],
    "spoiler": ["def spoil():\n    global K\n    K = 5", "K = 3"],
}
RULES = ["f(r) == 1", "r.n > 1", "K == 1", "s == S.A", "r is None", "f(x) < K", "x > 2", "r.s is S.B", "f(r.n) == x"]


@pytest.mark.parametrize("seed", range(2))
def test_an_edited_program_equals_one_compiled_from_scratch(seed):
    rng, bench, inputs = random.Random(seed), Bench(), {}
    for _ in range(80):
        id = rng.choice([*BUNDLES, "a", "b", "c"])
        text = None if rng.random() < 0.15 else rng.choice(BUNDLES.get(id, RULES))
        change, fresh = (bundles if id in BUNDLES else rules)(**{id: text}), Bench()
        try:
            fresh.edit({key: given for key, given in (inputs | change).items() if given})
        except CompileError:
            with pytest.raises(CompileError):
                bench.edit(change, keep_definitions=False)
            continue
        before, edit = bench.sorts(), bench.edit(change, keep_definitions=False)
        assert (bench.sorts(), bench.status()) == (fresh.sorts(), fresh.status()), inputs | change
        assert [bench.formulas(key)[0].names for key in rules(a="", b="", c="") if bench.formulas(key)] == [
            fresh.formulas(key)[0].names for key in rules(a="", b="", c="") if fresh.formulas(key)
        ]
        if rng.random() < 0.2:
            bench.undo(edit)
            assert bench.sorts() == before
        else:
            inputs |= change


@pytest.mark.parametrize(
    "body",
    [
        "return role == 'admin'",
        "return role in ROLES",
        "return LEVELS.get(role, 0) > 0",
        "return role.startswith('a')",
        "return is_admin(who=role)",
        "match role:\n        case 'admin' | 'owner': return True\n    return False",
    ],
)
def test_an_undeclared_argument_is_a_string_where_the_code_uses_it_as_one(body):
    known = "ROLES = ('admin',)\nLEVELS = {'admin': 1}\ndef is_admin(who): return 'admin' == who\n"
    bench = bench_of(code=f"{known}def allowed(role, n):\n    {body}")
    bench.put(r="allowed(user, count)")
    assert bench.sorts() == {"user": "String", "count": "Int"} and bench.status() == "sat"
