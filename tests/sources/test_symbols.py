"""Linking tracked Python symbols into one bundle."""

import ast
import subprocess
import sys

import pytest

from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.definitions import Unreadable
from logic_actors.language.python.modules import parse_module
from logic_actors.sources.readings import FilesNeeded, SymbolReading
from logic_actors.sources.symbols import read_symbols

RETRY = '''\
"""Retries."""
import math
import requests
from shop.limits import CAP, STEPS, Plan

def backoff(errors: int, plan: "Plan") -> int:
    """Seconds."""
    if errors < 0:
        raise ValueError
    return min(CAP, math.floor(STEPS[errors] * plan.rate))  # capped

def unrelated():
    return requests.get("zanzibar")
'''
LIMITS = "CAP = 120\nSTEPS = [1, 2]\nUNUSED = 3\nclass Plan:\n    rate: int = 2\n"
SHOP = {"shop/retry.py": RETRY, "shop/limits.py": LIMITS}


def read(project, *symbols, path=None):
    path, files = path or next(iter(project)), {}
    while isinstance(result := read_symbols(path, symbols or ["backoff"], files), FilesNeeded):
        assert files.keys().isdisjoint(result.paths)
        files |= {name: project[name].encode() if name in project else None for name in result.paths}
    return result


def extended(path, more):
    return SHOP | {path: SHOP.get(path, "") + more}


def test_only_what_is_reached_is_kept_with_its_own_lines():
    reading = read(SHOP)
    places = dict(zip((line.strip() for line in reading.code.split("\n")), map(str, reading.origins), strict=True))
    assert places["CAP = 120"] == "shop/limits.py:1" and places["raise ValueError"] == "shop/retry.py:9"
    assert not any(word in reading.code for word in ("zanzibar", "requests", "UNUSED", "Seconds", "capped", "shop"))
    assert {"shop/limits.py", "shop/limits/__init__.py", "shop/__init__.py", "src/shop/limits.py"} < {*reading.paths}


@pytest.mark.parametrize(
    "project",
    [
        SHOP | {"shop/retry.py": "# New\n" + RETRY.replace("Seconds", "Time").replace("CAP, math", "CAP,\n math")},
        SHOP | {"shop/limits.py": "class Plan:\n  rate: int = 2\nSTEPS = [\n1,\n2,\n]\nCAP = 1_20\n"},
        extended(
            "shop/retry.py", "def f(order, n):\n    order.rate = send(CAP, STEPS[n], len(STEPS), Plan(), backoff)\n"
        ),
        extended("shop/__init__.py", "from .retry import backoff\n"),
    ],
)
def test_comments_layout_and_other_code_change_nothing(project):
    assert read(project).code == read(SHOP).code


@pytest.mark.parametrize(
    ("path", "more", "name"),
    [
        ("shop/retry.py", "def tune():\n    global CAP\n    CAP = 999\n", "CAP"),
        ("shop/limits.py", "if UNUSED:\n    CAP += 1\n", "CAP"),
        ("shop/limits.py", "from .local import *\n", "CAP"),
        ("shop/limits.py", "globals().update(CAP=1)\n", "CAP"),
        ("shop/retry.py", "backoff = lambda *_: 0\n", "backoff"),
        ("shop/retry.py", "from . import limits\nlimits.CAP = 1\n", "CAP"),
        ("shop/retry.py", "import shop.limits\nshop.limits.CAP = 1\n", "CAP"),
        ("shop/retry.py", "def f(name):\n    from shop import limits as m\n    setattr(m, name, 1)\n", "CAP"),
        ("shop/__init__.py", "from . import retry\nretry.CAP = 1\n", "CAP"),
        ("shop/retry.py", "import builtins\nbuiltins.min = max\n", "min"),
        ("shop/limits.py", "import shop.retry as r\nr.min = max\n", "min"),
        ("shop/retry.py", "math.floor = math.ceil\n", "math.floor"),
        ("shop/retry.py", "def f():\n    Plan.rate = 9\n", "Plan.rate"),
        ("shop/retry.py", "register(Plan)\n", "Plan"),
        ("shop/retry.py", "def f():\n    STEPS.append(9)\n", "STEPS"),
        ("shop/retry.py", "def f():\n    from .limits import STEPS as s\n    s.pop()\n", "STEPS"),
        ("shop/retry.py", "from shop import limits\nlimits.STEPS[0] = 9\n", "STEPS"),
    ],
)
def test_what_the_rest_of_the_files_may_change_reaches_the_prover(path, more, name):
    def doubt(reading):
        codebase = Codebase({"b": parse_module("b", reading.code)})
        found = codebase.resolve_dotted("b", ast.parse(name, mode="eval").body)
        if isinstance(found, Unreadable):
            return reading.origins[found.site.line - 1]
        depth, site = (codebase.escape(found) if name == "STEPS" else None) or (1, None)
        return reading.origins[site.line - 1] if depth == 0 else None

    assert doubt(read(SHOP)) is None
    place = doubt(read(extended(path, more)))
    assert place.path == path and place.line > SHOP.get(path, "").count("\n")


def test_a_file_that_is_imported_only_for_its_effects_is_searched():
    project = extended("shop/retry.py", "import shop.patch\n") | {
        "shop/patch.py": "from . import limits\nlimits.CAP = 1"
    }
    assert "CAP = ..." in read(project).code


def test_a_subclass_elsewhere_is_noted():
    assert "(Plan)" in read(extended("shop/retry.py", "class Gold(Plan):\n    pass\n")).code


TANGLED = {
    "app/main.py": """
import app.fees
from app import rate, tax as vat
from .fees import LIMIT as FEE_LIMIT, fee
LOW, LIMIT = 1, 7
class Box:
    LIMIT = LIMIT + 1
    sizes = [LOW + n for n in range(LIMIT)]
    def get(self, LOW=LOW):
        return LIMIT + self.LIMIT + LOW + len(self.sizes)
def total(n):
    BASE = 1000
    scaled = [fee(LIMIT) for LIMIT in range(LIMIT)]
    return [BASE + app.fees.BASE, FEE_LIMIT, scaled, vat.due(n), rate(n), min(n, 2), Box().get(),
            (lambda LOW: LOW)(5)]
""",
    "app/__init__.py": "from .rate import rate\nfrom . import tax\n",
    "app/rate.py": "def rate(n):\n    return n * 3\n",
    "app/fees.py": "LIMIT = 50\nBASE = 4\ndef min(a, b):\n    return a * b\ndef fee(n):\n    return min(n, LIMIT)\n",
    "app/tax.py": "from app.rate import rate as r\nfrom math import floor as LIMIT\n"
    "def due(n):\n    return LIMIT(r(n) / 2)\n",
}


@pytest.mark.parametrize("root", ["", "src/", "services/api/"])
def test_the_bundle_computes_what_the_project_does(tmp_path, root):
    (tmp_path / "app").mkdir()
    for path, text in TANGLED.items():
        (tmp_path / path).write_text(text)
    call = "\nprint(total(9), FEE_LIMIT, LIMIT)"
    code = read({root + path: text for path, text in TANGLED.items()}, "total", "FEE_LIMIT", "LIMIT").code
    real, linked = (
        subprocess.run([sys.executable, "-c", source + call], cwd=tmp_path, capture_output=True, check=True).stdout
        for source in ("from app.main import *", code)
    )
    assert linked == real and "app" not in code


@pytest.mark.parametrize(
    ("project", "symbol", "cause"),
    [
        (SHOP, "backof", "Did you mean 'backoff'"),
        ({"cart.py": "class Cart:\n    def total(self): return 0\n"}, "total", "Name the class"),
        (SHOP, "requests", "outside the project"),
        ({"shop/retry.py": RETRY}, "backoff", "not in the project's"),
        (SHOP | {"shop/limits.py": LIMITS.replace("CAP", "TOP")}, "backoff", "shop.limits.CAP"),
        (SHOP | {"shop/retry.py": RETRY.replace("import math", "")}, "backoff", "shop/retry.py:10"),
        (extended("shop/limits.py", "hunter2("), "backoff", "shop/limits.py:6"),
        (SHOP | {"src/shop/limits.py": LIMITS}, "backoff", "either"),
        ({"a.py": "from ..b import c"}, "c", "outside"),
        ({"a.py": "from b import c", "b.py": "from a import c"}, "c", "not in the project's"),
        ({"a.py": "A = [" + "\n" * 10_000 + "]"}, "A", "10,000 lines"),
        ({"a.ts": ""}, "c", "Python files only"),
        ({"a.py": "PASSWORD = 'hunter2'\ndef f(): return PASSWORD"}, "f", "secret"),
        ({"a.py": "def f(password): return password == 'hunter2'"}, "f", "secret"),
        ({"a.py": "def f(): return open(api_key='hunter2hunter2')"}, "f", "secret"),
        ({"a.py": "import os\nA = os.getenv('DB_PASSWORD', 'hunter2')"}, "A", "secret"),
        ({"a.py": "A = ['redis://a:hunter2@b']"}, "A", "secret"),
    ],
)
def test_refusals(project, symbol, cause):
    message = read(project, symbol).message
    assert cause in message and "hunter2" not in message


def test_a_secret_that_is_not_reached_is_no_obstacle():
    assert isinstance(read(extended("shop/limits.py", "PASSWORD = 'hunter2'\n")), SymbolReading)


def test_a_subpackage_does_not_hide_a_library_of_the_same_name():
    project = {"app/trio/run.py": "import trio\nA = trio.MAX", "app/__init__.py": "", "app/trio/__init__.py": ""}
    assert read(project, "A").code == "import trio\nA = trio.MAX"


def test_a_built_in_that_another_file_hides_is_hidden_in_this_bundle_alone():
    code = read(extended("shop/limits.py", "from shop import retry\nretry.min = max\n")).code
    codebase = Codebase({"retry": parse_module("retry", code), "other": parse_module("other", "")})
    assert isinstance(codebase.resolve("retry", "min"), Unreadable)
    assert not isinstance(codebase.resolve("other", "min"), Unreadable)
