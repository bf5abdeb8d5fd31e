"""Our reading of SMT-LIB text agrees with Z3's, or the text is refused."""

import random

import pytest
import z3

from logic_actors.errors import Code
from logic_actors.language.errors import CompileError
from logic_actors.language.inputs import Text
from logic_actors.language.smtlib.lexer import split
from logic_actors.limits import Limits
from logic_actors.solver.worker.backend.smtlib import Rejected
from tests.support.programs import Bench, bundle, bundles, rule, rules

LISTS = "(declare-datatypes ((L 1)) ((par (T) ((nil) (cons (hd T) (tl (L T)))))))"


def script(text):
    return {rule("r"): Text("smt2", text)}


@pytest.mark.parametrize(
    "command",
    ["(check-sat)", "(push)", "(exit)", '(echo "a")', '(include "a")', "(asert x)", "(|assert| false)", '("assert" x)'],
)
def test_other_commands_are_refused_by_name(command):
    error = Bench().refusal(script(f'(declare-const |)(;| String) (assert (= |)(;| "|"")")) ; (\n {command}'))
    assert (error.code, error.details["line"], error.details["column"]) == (Code.UNSUPPORTED, 2, 2)
    assert f"`{command[1:-1].split()[0]}`" in error.problem


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('(assert true)\0(echo "a")', "the text holds a NUL character"),
        ('(declare-const |a\\| Int) (echo "a") (declare-const |b| Int)', "a quoted symbol holds a backslash"),
        ('(assert #| ) (echo "a") ( |# true)', "`#` is neither a number nor a symbol"),
        ("; a\r(assert false)", "a comment holds a bare carriage return"),
        ("(assert (> x -1x))", "`-1x` is neither"),
        ("(assert (> 1x 0))", "`1x` is neither"),
        ("(assert (= #xfg a:b))", "`#xfg` is neither"),
        ("(declare-const größe Int)", "`größe` is neither"),
        ('(assert (= s "a))', "a string is never closed"),
        ('(assert (= s "\U00030000"))', "a string holds U+30000"),
        ("(assert true", "this `(` is never closed"),
        ("(assert true))", "this `)` closes nothing"),
        ("(assert true false)", "`assert` takes one term"),
        ('(declare-const x Int (echo "a"))', "this `declare-const` is malformed"),
        ("(assert (and (set-option :model false)))", "`set-option` stands inside another command"),
        ('(assert (and (include "a")))', "`include` stands inside another command"),
        ("(assert " + "(not " * 1001 + "true" + ")" * 1002, "the text is nested more than 1,000 levels deep"),
        ("(assert (> x " + "9" * 1001 + "))", "a number has more than 1,000 digits"),
        ("(assert (and" + " p" * 100_001 + "))", "the text has more than 100,000 terms"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_text_that_z3_might_read_differently_is_refused(text, problem):
    assert Bench().refusal(script(text)).problem.startswith(problem)


def test_options_and_comments_never_reach_z3():
    bench = Bench(r="(set-option :rlimit 1)(set-info :a |\\é|) (assert ; why\r\n  true) (set-logic X) (assert\n p)")
    assert bench.formula("r").script == " " * 41 + "(assert       \n  true)" + " " * 15 + "(assert\n p)"
    assert Bench(r="; nothing\n(set-logic ALL)").formulas(rule("r")) == ()


def test_z3s_errors_point_into_the_users_text():
    bench = Bench(r="(declare-const x Int)\n; a comment\n  (assert (> x\n   missing))")
    with pytest.raises(Rejected) as rejected:
        bench.status()
    assert (rejected.value.line, rejected.value.problem) == (4, "unknown constant missing")


def test_strings_hold_characters_not_bytes():
    bench = Bench(r='(declare-const s String) (assert (= s "é""\\u{41}🙂"))')
    assert bench.status(s='é"A🙂') == "sat"


def test_rule_names_do_not_disturb_operators_or_labels():
    bench = Bench(
        python="mod > div > abs > Int > RNE and select and high",
        script="(declare-const a (Array Int Int)) (assert (! (= (select a (mod 7 (div 4 2))) (abs 1)) :named high))"
        "(assert (forall ((f Float16)) (= (fp.add RNE f f) (fp.add RNE f f))))",
        both="(assert (! (= mod (mod 7 4)) :named used)) (assert (or used false))",
    )
    assert bench.formula("script").names == {"a"}
    assert (bench.status(mod=3), bench.status(mod=4)) == ("sat", "unsat")
    bench.put(python=None, both=None)
    assert bench.status() == "sat"


@pytest.mark.parametrize(
    ("term", "names"),
    [
        ("(let ((x y) (z x)) (> x z))", "x y"),
        ("(and (exists ((x Int)) (> x y)) (> z 0))", "y z"),
        ("(= (select (lambda ((x Int)) (+ x y)) 1) 0)", "y"),
        ("(match l ((nil (> y 0)) ((cons x z) (> x 0))))", "l y"),
        ("(forall ((x Int)) (! (> (f x) 0) :pattern ((f x))))", "z"),
        ("(and ((_ is cons) l) (is-cons (tl l)) (> (as |x| Int) (_ y 1)))", "l x y"),
        ("(> (a 1) (select (_ as-array g) 0))", "a"),
        ("(even 2)", "y"),
    ],
)
def test_the_names_of_a_script_are_its_free_constants(term, names):
    bench = Bench(
        f"{LISTS} (declare-const l (L Int)) (declare-const a (Array Int Int)) (declare-fun g (Int) Int)"
        "(define-fun f ((x Int)) Int (+ x z))"
        "(define-funs-rec ((even ((x Int)) Bool) (odd ((x Int)) Bool)) ((or (= x 0) (odd (- x 1))) (> x y)))",
        python="x + y + z > 0",
        r=f"(assert {term})",
    )
    assert bench.formula("r").names == set(names.split())
    assert z3.is_bool(bench.asts().expression(bench.formula("r")))


def test_a_parameter_is_no_dependency():
    bench = Bench("(define-fun f ((g Int)) Int g) (define-const g Int (f 1))", r="g == 1")
    assert bench.status() == "sat"


def test_datatypes_in_one_text_may_share_a_selector():
    bench = Bench(
        "(declare-datatype A ((a (size Int)))) (declare-datatype B ((b (size Int))))",
        r="(assert (= (size (a 1)) (size (b 2))))",
    )
    assert bench.status() == "unsat"
    assert bench.refusal(rules(s="size(a(1)) > 0")).problem.startswith("`size` has more than one signature")
    assert "declarations" in bench.refusal(bundles(b="(declare-datatype C ((c (size Int))))")).problem


PIECES = ["(", ")", '"', '""', "|", ";", "\n", "\r", "\\", "#", "#x1", "-", "1", ".", ":named", " ", "x", "é", "!", "_"]
PIECES += ["let", "as", "par", "(x)", "((x y))", "(assert false)", "Int", "\t", "\f", "'", ",", "\\u{29}"]
TEXT = """(declare-const |a b| Int) ; note (
(define-fun f ((x Int)) Int (+ x y)) (declare-datatype D ((d (e Int))))
(assert (! (let ((x 1)) (> (f x) |a b| -1)) :named n))
(assert (distinct "(;|" (str.++ s "a""b"))) (assert (= #b1 ((_ extract 0 0) #x1)))"""


def constants(expression):
    if z3.is_const(expression) and expression.decl().kind() == z3.Z3_OP_UNINTERPRETED:
        return {expression.decl().name()}
    return set().union(*map(constants, expression.children()))


def test_z3_finds_in_mangled_text_just_the_assertions_and_names_that_we_did(seed, rounds):
    rng, bench, compared = random.Random(seed), Bench(python="x > y and s == ''"), 0
    asts = bench.asts()
    for _ in range(rounds(1500, 100_000)):
        text = TEXT
        for _ in range(rng.choice([1, 2, 2, 3])):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(PIECES) + text[at + rng.choice([0, 0, 1, 2]) :]
        try:
            edit = bench.edit({bundle("b"): Text("smt2", text)})
        except CompileError as error:
            assert error.hint and error.details["line"] <= text.count("\n") + 1, text
            continue
        for formula in bench.formulas(bundle("b")):
            asts.parser = None
            try:
                asts.reader().declare(bench.declarations_for("x")[0])
                assertions = asts.reader().assertions(formula)
            except Rejected:
                continue
            compared += 1
            assert len(assertions) == len(list(split(formula.script, Limits(), ()))), text
            assert set().union(*map(constants, assertions)) <= formula.names, text
        bench.undo(edit)
    assert compared > 30
