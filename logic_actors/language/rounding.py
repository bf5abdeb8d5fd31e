"""Python's ways of making a whole number, and of masking one, as terms."""

import re
from fractions import Fraction

from logic_actors.language import term_builders as build
from logic_actors.language.term_builders import ONE, ZERO
from logic_actors.language.terms import INT, Term

_HALF = build.literal(Fraction(1, 2))


def ceiling(number: Term) -> Term:
    return build.minus(build.floor(build.minus(number)))


def truncate(number: Term) -> Term:
    if number.sort is INT:
        return number
    return build.choice(build.ordering(">=", number, ZERO), build.floor(number), ceiling(number))


def nearest(number: Term) -> Term:
    """Rounds to the nearest whole number, and a half to the even one."""
    if number.sort is INT:
        return number
    lifted = build.total(number, _HALF)
    up = build.floor(lifted)
    odd_tie = build.conjunction((build.equality(up, lifted), build.equality(build.euclidean("mod", up, 2), ONE)))
    return build.choice(odd_tie, build.total(up, build.minus(ONE)), up)


def bit_field(number: Term, start: int, width: int) -> Term:
    """Returns some bits as a number. Flooring makes it right for negative numbers too."""
    return build.euclidean("mod", build.euclidean("div", number, 2**start), 2**width)


def masked_fields(number: Term, mask: int) -> list[Term]:
    """Returns terms that add up to `number & mask`, one for each run of ones in a mask that is not negative."""
    runs = re.finditer("1+", f"{mask:b}"[::-1])
    return [build.product(build.literal(2 ** run.start()), bit_field(number, run.start(), len(run[0]))) for run in runs]
