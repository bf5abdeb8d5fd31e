import random
from fractions import Fraction

import pytest

from logic_actors.language.values import to_wire
from tests.support.programs import FACTS, Bench, facts


@pytest.mark.parametrize(
    ("value", "wire"),
    [
        (True, True),
        (Fraction(6, 2), 3),
        (-(2**53), -(2**53)),
        (2**53 + 1, "9007199254740993"),
        (Fraction(499, 100), "4.99"),
        (Fraction(-1, 1024), "-0.0009765625"),
        (Fraction(-1, 3), "-1/3"),
        ("5", "5"),
        ("?t", "??t"),
    ],
)
def test_values_on_the_wire(value, wire):
    assert repr(to_wire(value)) == repr(wire)


def test_a_number_longer_than_python_will_print():
    assert to_wire(10**5000) == "1" + "0" * 5000


def test_every_value_comes_back_as_the_same_fact(seed):
    rng, bench = random.Random(seed), Bench("x: float\ns: str")
    for _ in range(200):
        denominator = 2 ** rng.randrange(30) * 5 ** rng.randrange(30) * rng.choice([1, 1, 3])
        values = {
            "x": Fraction(rng.randrange(-(10**20), 10**20), denominator),
            "s": "".join(rng.choices("?:1. a", k=rng.randrange(4))),
        }
        bench.edit(facts({name: to_wire(value) for name, value in values.items()}))
        assert {formula.label: formula.term.args[1].args[0] for formula in bench.formulas(FACTS)} == values
