"""`change.functions`. Every call that is said to differ is run in CPython."""

from textwrap import dedent

from tests.support.service import WHY

STATUS = "from enum import Enum\nclass S(Enum):\n    {}\n"
ORDER = "from dataclasses import dataclass\n@dataclass\nclass O:\n    total: int\n    off: int | None = None\n"
STUB = "def send(ms: int) -> bool: ...\n"

SAME = {
    "algebra": ("def f(x: int): return 2 * x + 2", "def f(x: int): return (x + 1) << 1"),
    "guard clauses": (
        "def f(t: int | None):\n    if t is None:\n        return 0\n    else:\n        return t",
        "def f(t: int | None): return t or 0",
    ),
    "loop to formula": (
        "def f(n: range(0, 30)): return sum(k for k in range(n + 1))",
        "def f(n: range(0, 30)): return n * (n + 1) // 2",
    ),
    "the same exception": ("def f(x: int): return 1 // x", "def f(x: int): return divmod(1, x)[0]"),
    "a default moved": (
        "def f(x: int, n: int = 6): return x + n",
        "N = 2 * 3\ndef f(x: int, n: int = N): return n + x",
    ),
    "an annotation added": ("def f(x): return x + 1", "def f(x: int): return 1 + x"),
    "members reordered": (
        STATUS.format("A, B = 1, 2") + "def f(s: S): return s is S.A, s",
        STATUS.format("B, A = 2, 1") + "def f(s: S): return s is not S.B, s",
    ),
    "a record": (ORDER + "def f(o: O): return O(o.total)", ORDER + "def f(o: O): return O(off=None, total=o.total)"),
    "a dict": ("def f(x: int): return {'a': x, 'b': [x]}", "def f(x: int): return dict(a=x, b=list((x,)))"),
    "a stub": (STUB + "def f(): return 1 if send(5) else 2", STUB + "def f(): return 2 - send(5)"),
}
DIFFERS = {
    "one far value": ("def f(x: int): return x", "def f(x: int): return x + (3 * x == 370370367)"),
    "bool or int": ("def f(x: int): return x > 0", "def f(x: int): return int(x > 0)"),
    "int or float": ("def f(x: int): return x", "def f(x: int): return x / 1"),
    "another exception": ("def f(x: int): return (1, 2)[x]", "def f(x: int): return {0: 1, 1: 2, -1: 2, -2: 1}[x]"),
    "a default": ("def f(x: int, *, n: int = 3): return x + n", "def f(x: int, *, n: int = 5): return x + n"),
    "a default outside its type": ("def f(n: int = None): return n", "def f(n: int = None): return n or 0"),
    "an untyped default": ("def f(x: int, n=3): return x + n", "def f(x: int, n=4): return x + n"),
    "a keyword": ("def f(x: int): return x", "def f(y: int): return y"),
    "swapped parameters": ("def f(a: int, b: int): return a - b", "def f(b: int, a: int): return b - a"),
    "a new parameter": ("def f(x: int): return x", "def f(x: int, n: int = 0): return x + n"),
    "a wider type": ("def f(x: int): return x + 0", "def f(x: int | None): return x"),
    "a constant": ("L = 3\ndef f(x: int): return x > L", "L = 4\ndef f(x: int): return x > L"),
    "a callee's callee": (
        "def h(x): return x\ndef g(x): return h(x)\ndef f(x: int): return g(x)",
        "def h(x): return abs(x)\ndef g(x): return h(x)\ndef f(x: int): return g(x)",
    ),
    "an import": (
        "from math import floor as r\ndef f(x: int): return r(x / 2)",
        "from math import ceil as r\ndef f(x: int): return r(x / 2)",
    ),
    "rounding": ("def f(c: int): return int(c / 100 * 100)", "def f(c: int): return c"),
    "a record's field": (ORDER + "def f(o: O): return o.off or 5", ORDER + "def f(o: O): return o.off"),
    "a late turn": (
        "def f(n: int): return sum(1 for k in range(n))",
        "def f(n: int): return sum(k != 40 for k in range(n))",
    ),
    "a frozen set": ("def f(s: frozenset[bool]): return isinstance(s, set)", "def f(s: frozenset[bool]): return True"),
    "a union": ("def f(t: int | None): return isinstance(t, int | None)", "def f(t: int | None): return t != 77"),
    "the order of keys": ("def f(x: int): return {1: x, 2: x}", "def f(x: int): return {2: x, 1: x}"),
    "a power": ("def f(x: int, y: int): return x**5 % 97 > y**3", "def f(x: int, y: int): return x**5 % 97 >= y**3"),
}
UNKNOWN = {
    "no annotation": ("def f(x): return x", "def f(x): return x + 0", "no annotation"),
    "rebound elsewhere": (
        "L = 3\ndef f(x: int): return x > L",
        "L = 3\ndef f(x: int): return x > L\ndef g():\n    global L\n    L = 9",
        "`L` is rebound",
    ),
    "a list in a tuple": (
        "T = ([0],)\ndef f(): return len(T[0])",
        "T = ([0],)\nT[0].pop()\ndef f(): return len(T[0])",
        "`T`",
    ),
    "changed by another name": (
        "A = [0]\nB = A\ndef f(): return len(A)",
        "A = [0]\nB = A\nB.pop()\ndef f(): return len(A)",
        "`A`",
    ),
    "changed elsewhere": (
        "T = [1]\ndef f(): return len(T)\ndef g(): T.append(1)",
        "T = [1]\ndef f(): return len(T)\ndef g(): T.clear()",
        "can change `T`",
    ),
    "a decorator": ("def f(x: int): return x", "import tools\n@tools.clamp\ndef f(x: int): return x", "decorator"),
    "a loop that runs on": (
        "def f(n: int): return sum(1 for _ in range(n))",
        "def f(n: int): return max(0, n)",
        "256 turns",
    ),
    "a changed argument": (
        ORDER + "def f(o: O): return 1",
        ORDER + "def f(o: O):\n    o.total = 0\n    return 1",
        "change its arguments",
    ),
    "one object twice": (
        ORDER + "def f(a: O, b: O):\n    a.total, b.total = 1, 2\n    return a.total",
        ORDER + "def f(a: O, b: O):\n    a.total, b.total = 1, 2\n    return 1",
        "passed twice",
    ),
    "a stub's argument": (STUB + "def f(): return send(5)", STUB + "def f(): return send(6)", "stubs"),
    "formatted text": ("def f(x: int): return f'{x}'", "def f(x: int): return str(x)", "not computed"),
    "any number of arguments": ("def f(*xs): return len(xs)", "def f(*xs): return 0", "any number"),
}


async def what_if(agent, old, new):
    await agent.ok("logic_set_bundle", id="code", bundle=dedent(old), motivation=WHY)
    patch = {"set_bundles": {"code": dedent(new)}}
    envelope = await agent.call("logic_check", hypothesis={"patch": patch}, detail_level="compact", timeout_ms=20000)
    assert envelope["ok"], envelope
    warnings = {warning["code"]: warning.get("details") for warning in envelope.get("warnings", [])}
    return envelope["result"].get("change", {}).get("functions", {}), warnings


def in_cpython(source, call):
    scope = {"__name__": "builtins"}
    exec(source, scope)
    try:
        return repr(eval(call, scope))
    except Exception as error:
        return f"raises {type(error).__name__}"


async def test_a_harmless_edit_is_proved_the_same(agent):
    found = {name: (await what_if(agent, old, new))[0]["f"] for name, (old, new) in SAME.items()}
    assert found == {name: {"relation": "same"} for name in SAME}


async def test_a_difference_is_shown_by_a_call_that_cpython_confirms(agent):
    for name, (old, new) in DIFFERS.items():
        found = (await what_if(agent, old, new))[0]["f"]
        assert found["relation"] == "differs", (name, found)
        assert in_cpython(old, found["call"]) == found["before"] != found["after"] == in_cpython(new, found["call"])


async def test_what_cannot_be_proved_is_unknown_with_its_reason(agent):
    for name, (old, new, reason) in UNKNOWN.items():
        found = (await what_if(agent, old, new))[0]["f"]
        assert found["relation"] == "unknown" and reason in found["reason"], (name, found)


async def test_only_functions_that_reach_the_change_are_listed(agent):
    await agent.declare(
        "def outer(x: int): return inner(x)", "def apart(x: int): return [inner for inner in (x,)]", id="other"
    )
    old = "import a, b\nT = {1: 2}\ndef inner(x: int): return T[x]\ndef idle(x: int): return T[x]\ndef gone(): pass"
    new = "import a\n\nT = {1: 2}  # Moved down.\ndef inner(x: int): return -T[x]\ndef idle(x: int): return T[x]"
    functions, _ = await what_if(agent, old, new)
    assert {name: each["relation"] for name, each in functions.items()} == {"inner": "differs", "outer": "differs"}


async def test_an_edited_function_that_no_expectation_reaches_is_named(agent):
    old = "def g(x: int): return abs(x)\ndef f(x: int): return g(x)\ndef idle(x: int): return x"
    await agent.ok("logic_set_bundle", id="code", bundle=old, motivation=WHY)
    await agent.ok("logic_set_expectation", id="e", kind="always", claim="f(x) >= 0", motivation=WHY)
    guarded = old.replace("abs(x)", "abs(x) + 1")
    assert "W_UNGUARDED" not in (await what_if(agent, old, guarded))[1]
    assert (await what_if(agent, old, guarded + " + 1"))[1]["W_UNGUARDED"] == {"ids": ["code"], "functions": ["idle"]}


async def test_a_proof_says_what_it_leans_on(agent):
    new = "import metrics\ndef f(x: float):\n    metrics.count('f')\n    return not x <= 0"
    functions, warnings = await what_if(agent, "def f(x: float): return x > 0", new)
    assert functions["f"] == {"relation": "same"}
    assert warnings["W_ASSUMED_CALL"] == {"names": ["metrics.count"]} and "W_EXACT_ARITHMETIC" in warnings
