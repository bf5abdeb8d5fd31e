"""`logic-actors rules cases`. The cases are run in CPython, and must catch every slip in a comparison."""

import json

import pytest
from click.testing import CliRunner

from transport.cli import main

FEE = """
def tier(cents):
    return 2 if 3 * cents > 10_000 else 1

def fee(cents: int, express: bool, coupon: int | None = None):
    if cents < 0:
        raise ValueError("negative")
    if 5000 <= cents < 90_000 and not express:
        return 0
    if coupon is not None and coupon >= 20:
        return 1
    return tier(cents) * (900 if express else 400)
"""
SLIPS = [
    ("cents < 0", "cents <= 0"), ("5000 <=", "5000 <"), ("5000 <=", "4999 <="), ("< 90_000", "<= 90_000"),
    ("< 90_000", "< 89_999"), (">= 20", "> 20"), (">= 20", ">= 19"), ("10_000", "10_002"), ("10_000", "9_998"),
    (" and not express", ""), ("900", "901"), ("400", "401"), ("coupon is not None and ", ""),
]  # fmt: skip


@pytest.fixture
def cases(tmp_path):
    def run(source, function):
        (tmp_path / "logic.toml").write_text(f"[bundles.code]\nbundle = '''{source}'''\nmotivation = 'fees.ts'\n")
        arguments = ["rules", "cases", function, str(tmp_path / "logic.toml"), "--store", str(tmp_path / "store")]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return run


def in_cpython(source, arguments):
    exec(source, scope := {})
    try:
        return {"arguments": arguments, "returns": scope["fee"](**arguments)}
    except Exception as error:
        return {"arguments": arguments, "raises": type(error).__name__}


def test_the_cases_are_right_and_catch_each_slip(cases):
    found = json.loads(cases(FEE, "fee").stdout)
    assert found == [in_cpython(FEE, case["arguments"]) for case in found]
    for old, new in SLIPS:
        assert found != [in_cpython(FEE.replace(old, new), case["arguments"]) for case in found], new


def test_values_of_every_type_are_json(cases):
    source = (
        "class S(Enum):\n    A, B = 1, 2\n@dataclass\nclass O:\n    s: S\n    rate: float\n"
        "def f(o: O, tags: set[Literal['x']]): return (o.s, [None]) if o.rate > 0.5 and 'x' in tags else o"
    )
    found = json.loads(cases(source, "f").stdout)
    assert {0.5, 0.500001, 0.499999} <= {case["arguments"]["o"]["rate"] for case in found}
    for case in found:
        order, tags = case["arguments"]["o"], case["arguments"]["tags"]
        assert order["s"] in ("S.A", "S.B")
        assert case["returns"] == ([order["s"], [None]] if order["rate"] > 0.5 and tags == ["x"] else order)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def fees(x: int): return x", "fees"),
        ("def fee(x): return x", "`x` has no annotation"),
        ("import random\ndef fee(x: int): return random.randrange(x)", "random.randrange"),
        ("fee = 3", "no function"),
    ],
)
def test_a_function_that_has_no_cases_is_refused_with_the_cause(cases, source, cause):
    result = cases(source, "fee")
    assert result.exit_code == 2 and cause in result.stderr and not result.stdout
