"""Seeded programs mean the same to CPython, the interpreter and the symbolic executor."""

import random
from collections import Counter

import pytest

from logic_actors.language.formulas import CannotTell, Raised
from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.interpreter.display import source_of
from logic_actors.language.python.interpreter.interpreter import Interpreter
from logic_actors.language.python.interpreter.outside import Drawn
from logic_actors.language.python.interpreter.values import member
from logic_actors.language.python.modules import parse_module
from tests.support.random_python import CPython, function_of, random_arguments, random_program

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")


def interpreted(codebase, arguments, draws, doubles=False):
    interpreter = Interpreter(codebase, draws, doubles=doubles)
    given = arguments | {"c": member(codebase.resolve("m", "Color"), arguments["c"]), "ys": list(arguments["ys"])}
    outcome = interpreter.call(codebase.resolve("m", "f"), (), interpreter.as_given(given))
    return (outcome.name, outcome.line) if isinstance(outcome, Raised) else source_of(outcome.value)


def test_the_interpreter_in_doubles_does_what_cpython_does(seed, rounds):
    rng, seen = random.Random(seed), Counter()
    for _ in range(rounds(150, 5000)):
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
