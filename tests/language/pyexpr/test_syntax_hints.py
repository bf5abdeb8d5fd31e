"""Text as people write it, beside the plain Python that it means."""

import ast

import pytest

from logic_actors.language.terms import Term
from tests.support.programs import Bench


def meaning(text):
    def shape(term):
        return (term.op, *map(shape, term.args)) if isinstance(term, Term) else term

    return shape(Bench(r=text).formula("r").term)


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("a && !b || c", "(a and not b) or c"),
        ("a AND NOT b OR c", "(a and not b) or c"),
        ("a == !b", "a == (not b)"),
        ("!(x > 1)", "not x > 1"),
        ("a == true and b != false", "a and b"),
        ("x = 1 and y = z = 2", "x == 1 and y == z == 2"),
        ("total = price and total > 0", "total == price and total > 0"),
        ("debug = false or local", "not debug or local"),
        ("p and q = p or r", "(p and q == p) or r"),
        ("p = (x > 1) and q = (x > 2)", "p == (x > 1) and q == (x > 2)"),
        ("fee = 0 if free else fee = 5", "fee == 0 if free else fee == 5"),
        ("(p == True) + (q == True) <= 1", "int(p == True) + int(q == True) <= 1"),
        ("implies(x = 1, start = 2)", "implies(x == 1, start == 2)"),
        ("any(x = k for k in [1, 2])", "x == 1 or x == 2"),
        ("a or b -> c => d implies e", "implies(a or b, implies(c, implies(d, e)))"),
        ("a implies (b)", "implies(a, b)"),
        ("a -> b iff c -> d", "iff(implies(a, b), implies(c, d))"),
        ("a <=> b or c", "iff(a, b or c)"),
        ("a -> b if c else d", "implies(a, (b if c else d))"),
        ("if x > 1:\n    if a: b", "implies(x > 1, implies(a, b))"),
        ("If(a, 1, 2) == x", "(1 if a else 2) == x"),
        ("And(a, Or(b, Not(c)), Implies(d, Xor(e, f)))", "a and (b or not c) and implies(d, e ^ f)"),
        ("Or(y == 0, x / y > 1)", "y == 0 or x / y > 1"),
        ("And([a, b])", "a and b"),
        ("Distinct(x, y, z)", "distinct([x, y, z])"),
        ("x ≤ 2 × y − 1 ≠ z ≥ −3", "x <= 2 * y - 1 != z >= -3"),
        ('s in [“it’s "x"”, ‘a\\n’]', "s in ['it’s \"x\"', 'a\\n']"),
        ("\ufeff\t x > 1 \\\n and\r\n\n y > 2 ; # a -> 'b", "x > 1 and y > 2"),
        ("x == 30_000 + 0xff + 0o7 + 0b1", "x == 30263"),
        ("x == 1e-3 + .5 + 2. + 1_0.0", "x == 12.501"),
        ("s == r'\\d' + '''\n''' + '\\N{BULLET}\\d'", "s == '\\\\d\\n•\\\\d'"),
        ("x NOT in (1,)", "not x == 1"),
        ("-2 ** 2 == x", "-4 == x"),
        ("2 ** 3 ** 2 == x", "512 == x"),
        ("x == 0xe+1", "x == 15"),
    ],
)
def test_an_alternative_spelling_has_one_meaning(written, plain):
    assert meaning(written) == meaning(plain)


@pytest.mark.parametrize("value", ["a && b", "x -> y", "# not a comment", "≤ “q” ;", "true = AND", "if c: e"])
def test_nothing_is_rewritten_inside_a_string(value):
    assert meaning(f"s == {value!r}") == ("=", ("var", "s"), ("lit", value))


@pytest.mark.parametrize(
    "name",
    [
        "order . total", 'limits["eu"]', "items[0x10].qty", "a[-1][True]", "grid[0,1]", "t[(1,)]", "d['it\\'s']",
        "d['a|b\\\\']", "größe", "ﬁle", "मूल्य", "价格", "implies", "mod", "settings.MAX", "_", "(a).b",
        "rates[.50]", "rates[-1e3]",
    ],
)  # fmt: skip
def test_a_name_is_spelled_as_python_spells_it(name):
    bench, spelling = Bench(r=f"{name} > 0"), ast.unparse(ast.parse(name))
    assert list(bench.names()) == [spelling] and bench.find_names(name) == [spelling]
    assert (bench.status({name: 1}), bench.status({name: 0})) == ("sat", "unsat")
