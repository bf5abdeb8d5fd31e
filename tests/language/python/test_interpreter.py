"""The interpreter's exact numbers, budgets and limits. `test_random_programs.py` compares the rest with CPython."""

import ast
from fractions import Fraction
from textwrap import dedent

import pytest

from logic_actors.language.formulas import CannotTell, Raised
from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.interpreter.constants import constants_under
from logic_actors.language.python.interpreter.display import source_of
from logic_actors.language.python.interpreter.interpreter import Interpreter, Returned
from logic_actors.language.python.interpreter.outside import Drawn
from logic_actors.language.python.interpreter.values import record
from logic_actors.language.python.modules import parse_module


def codebase_of(source):
    return Codebase({"m": parse_module("m", dedent(source))})


def evaluate(claim, source="", names=None, **options):
    tree = ast.parse(claim, mode="eval").body
    return Interpreter(codebase_of(source), **options).evaluate(tree, (names or {}).__getitem__)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("0.1 + 0.2 == 0.3", "True"),
        ("7.0 // 2, 7 // 2, 6 / 3, 2 ** -1, 2 ** 2.0, True + True", "(3.0, 3, 2.0, 0.5, 4.0, 2)"),
        ("round(2.5), round(0.125, 2), divmod(-7.5, 2), int(-1.5)", "(2, 0.12, (-4.0, 0.5), -1)"),
        ("isinstance(4 / 2, float), isinstance(4 / 2, int), 2.0 in range(10**30)", "(True, False, True)"),
        ("implies(False, 1 / 0), xor(True, True, True), distinct(1, 1.0), floor(1.5)", "(True, True, False, 1)"),
        ("raises([][0]), raises([][0], LookupError), raises([][0], KeyError), raises(1)", "(True, True, False, False)"),
        ("[(1,), {2: {3}}, set(), 'a']", "[(1,), {2: {3}}, set(), 'a']"),
    ],
)
def test_numbers_are_exact_and_keep_their_types(text, shown):
    assert source_of(evaluate(text).value) == shown


def test_doubles_round():
    names = {"cents": Fraction(29)}
    assert evaluate("int(cents / 100 * 100)", names=names) == Returned(29)
    assert evaluate("int(cents / 100 * 100)", names=names, doubles=True) == Returned(28)


def test_an_exception_has_the_line_that_raised_it():
    source = "def inner(n):\n    return 1 // n\ndef outer(n):\n    try:\n        inner(n)\n    finally:\n        pass"
    assert evaluate("outer(0)", source) == Raised("ZeroDivisionError", "m", 2)


def test_each_call_of_a_claim_starts_from_the_declared_values():
    codebase = codebase_of("""
        class Meter:
            count: int
            def tick(self, other):
                self.count += 1
                return other.count
            @property
            def next(self): return self.tick(self)
        """)
    meter = record(codebase.resolve("m", "Meter"), {"count": 0})
    claim = ast.parse("meter.tick(meter), meter.next, meter.tick(meter), meter.count", mode="eval").body
    interpreter = Interpreter(codebase)
    assert interpreter.evaluate(claim, {"meter": meter}.__getitem__) == Returned((1, 1, 1, 0))
    tick = codebase.attribute(meter.cls, "tick")
    assert [interpreter.call(tick, [meter, meter]).value for _ in range(2)] == [1, 2]


@pytest.mark.parametrize(
    "body",
    [
        "while True: pass",
        "return f()",
        "return sum(range(10**12))",
        "return 10 ** 10 ** 10",
        "return 1 << 10**12",
        "return [0] * 10**12",
        "return round(1.5, 10**12)",
        "x = 3\n    while x: x *= x",
        "s = 'a'\n    while s: s += s",
        "xs = [1]\n    while xs: xs.extend(xs)",
        "a = b = ()\n    for _ in range(99): a, b = (a, a), (b, b)\n    return a == b",
    ],
)
def test_work_that_would_not_end_is_given_up(body):
    with pytest.raises(CannotTell):
        evaluate("f()", f"def f():\n    {body}", steps=20_000)


@pytest.mark.parametrize(
    "call",
    [
        "open(PATH, 'w')",
        "exec('open(%r, \"w\")' % PATH)",
        "pathlib.Path(PATH).touch() is None",
        "().__class__.__name__ == 'tuple'",
        "'{0.real}'.format(1) == '1'",
        "(k for k in ()).gi_frame",
        "ValueError.mro()",
        "10**3 is 10**3",
        "2 ** 0.5",
    ],
)
def test_what_is_not_modelled_is_neither_run_nor_guessed(call, tmp_path):
    with pytest.raises(CannotTell):
        evaluate("f()", f"import pathlib\nPATH = {str(tmp_path / 'mark')!r}\ndef f(): return {call}")
    assert not list(tmp_path.iterdir())


def test_a_draw_must_be_one_that_could_occur():
    assert evaluate("random.randrange(5)", draws=[Drawn("random.randrange", {"": 4})]) == Returned(4)
    assert evaluate("random.randrange(0)").name == "ValueError"
    for draws in [], [Drawn("random.randrange", {"": 5})], [Drawn("random.randint", {"": 1})]:
        with pytest.raises(CannotTell):
            evaluate("random.randrange(5)", draws=draws)


def test_constants_come_from_the_code_that_is_reached():
    codebase = codebase_of("CAP = 5 * 60\ndef f(n): return g(n) > CAP\ndef g(n): return n or 'x'\ndef h(): return 77")
    assert set(constants_under(codebase, "", ast.parse("f(n) == 9"))) == {9, 300, 5, 60, "x"}
