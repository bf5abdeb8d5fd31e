"""Seeded programs mean the same to CPython, the interpreter and the symbolic executor."""

import ast
import random
from collections import Counter
from fractions import Fraction
from functools import cache

import pytest

from logic_actors.language.formulas import CannotTell, Raised
from logic_actors.language.python.annotations import read_annotation
from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.definitions import CodeRefusal, exception_name
from logic_actors.language.python.interpreter.display import source_of
from logic_actors.language.python.interpreter.interpreter import Interpreter
from logic_actors.language.python.interpreter.outside import Drawn
from logic_actors.language.python.interpreter.replay import reached
from logic_actors.language.python.interpreter.values import member, record
from logic_actors.language.python.modules import parse_module
from logic_actors.language.python.symbolic import values as symbolic
from logic_actors.language.python.symbolic.executor import Executor
from logic_actors.language.python.symbolic.flatten import decode, flatten
from logic_actors.language.term_values import TermValues
from logic_actors.language.terms import BOOL, INT, REAL, Term
from logic_actors.limits import Limits
from tests.support.random_python import PARAMETERS, CPython, function_of, random_arguments, random_program

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")


def interpreted(codebase, arguments, draws, doubles=False):
    interpreter = Interpreter(codebase, draws, doubles=doubles)
    given = arguments | {"c": member(codebase.resolve("m", "Color"), arguments["c"]), "ys": list(arguments["ys"])}
    outcome = interpreter.call(codebase.resolve("m", "f"), (), interpreter.as_given(given))
    return (outcome.name, outcome.line) if isinstance(outcome, Raised) else source_of(outcome.value)


def test_the_interpreter_in_doubles_does_what_cpython_does(seed, rounds):
    rng, seen = random.Random(seed), Counter()
    for _ in range(rounds(100, 3000)):
        program = random_program(rng)
        codebase, judge = Codebase({"m": parse_module("m", program)}), CPython(program, rng)
        for _ in range(12):
            expected = judge.outcome(arguments := random_arguments(rng))
            draws = [Drawn(stub, {"": value}) for stub, value in judge.drawn]
            try:
                found = interpreted(codebase, arguments, draws, doubles=True)
            except CannotTell as reason:
                seen["cannot tell", str(reason)] += 1
                continue
            assert found == expected, f"{arguments}\n{function_of(program)}"
            seen["raised" if isinstance(expected, tuple) else "returned"] += 1
    assert min(seen["raised"], seen["returned"]) > seen.total() / 5
    assert seen["raised"] + seen["returned"] > 0.99 * seen.total(), seen


def concrete_result(value, terms):
    """Returns the value that a symbolic one has under an assignment."""
    match value:
        case Term():
            return Fraction(terms.of(value)) if value.sort is REAL else terms.of(value)
        case symbolic.Choice(options):
            [chosen] = [option for guard, option in options if terms.of(guard)]
            return concrete_result(chosen, terms)
        case symbolic.Member(cls, index):
            return member(cls, list(cls.members)[terms.of(index)])
        case symbolic.TupleValue(items, cls):
            found = [concrete_result(item, terms) for item in items]
            return (
                record(cls, {f.name: item for f, item in zip(cls.fields, found, strict=True)}) if cls else tuple(found)
            )
    assert value is None, value
    return None


def executed(run, terms):
    """Returns how the executor says that the run ends under an assignment, of which there must be exactly one way."""
    endings = [exception_name(each.exception) for each in run.raises if terms.of(each.guard)]
    endings += ["cut" for cut in run.cuts if terms.of(cut.when)]
    [ending] = endings + ([source_of(concrete_result(run.value, terms))] if terms.of(run.returned) else [])
    return ending


def test_the_executor_does_what_the_interpreter_does(seed, rounds):
    rng, seen = random.Random(seed), Counter()
    values = {BOOL: (False, True), INT: (*range(-3, 5), 0, 1, 1, 2, 2, 3), REAL: PARAMETERS["r"][1]}
    call = ast.parse(f"f({', '.join(PARAMETERS)})", mode="eval").body
    for _ in range(rounds(100, 3000)):
        program = random_program(rng)
        codebase = Codebase({"m": parse_module("m", program)})
        types = {
            name: read_annotation(codebase, "m", ast.parse(text, mode="eval").body)
            for name, (text, _) in PARAMETERS.items()
        }
        try:
            run = Executor(codebase, Limits()).evaluate(call, {n: flatten(t, n) for n, t in types.items()}.__getitem__)
        except CodeRefusal as refusal:
            seen["refused", refusal.problem] += 1
            continue
        seen["read"] += 1
        for _ in range(12):
            pick = cache(lambda name, sort: rng.choice(values[sort]))

            def variable(term, pick=pick):
                return pick(term.args[0], term.sort)

            arguments = {name: decode(kind, name, variable) for name, kind in types.items()}
            arguments["c"] = arguments["c"].name
            expected = interpreted(codebase, arguments, reached(run.draws, variable))
            found = executed(run, TermValues(variable))
            wanted = expected[0] if isinstance(expected, tuple) else expected
            assert found == wanted, f"{arguments}\n{function_of(program)}"
    assert seen["read"] > 0.7 * seen.total(), seen
