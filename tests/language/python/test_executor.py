"""The symbolic executor on code that a careless reading gets wrong. It agrees with CPython, or refuses."""

# ruff: noqa: E501

import ast
from textwrap import dedent, indent

import pytest

from logic_actors.errors import Code
from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.definitions import CodeRefusal, exception_name
from logic_actors.language.python.interpreter.interpreter import Interpreter
from logic_actors.language.python.modules import parse_module
from logic_actors.language.python.symbolic.executor import Executor
from logic_actors.language.term_values import TermValues
from logic_actors.language.terms import INT, Term

N = Term("var", ("n",), INT)


def run(source, claim="f(n)", bounds=None, **others):
    sources = {"m": source, **others}
    codebase = Codebase({id: parse_module(id, dedent(text)) for id, text in sources.items()})
    executor = Executor(codebase, bounds=lambda name: bounds)
    return executor.evaluate(ast.parse(claim, mode="eval").body, {"n": N}.__getitem__)


def ending(found, n):
    values = TermValues(lambda variable: n)
    endings = [exception_name(each.exception) for each in found.raises if values.of(each.guard)]
    endings += ["cut" for cut in found.cuts if values.of(cut.when)]
    [only] = endings + ([values.of(found.value)] if values.of(found.returned) else [])
    return only


def size(term):
    seen, stack = set(), [term]
    while stack:
        if isinstance(term := stack.pop(), Term) and term not in seen:
            seen.add(term)
            stack += term.args
    return len(seen)


EXACT = {
    "aliased lists": "a = [1]\nb = a if n > 0 else [1]\nb += [n]\nreturn len(a) * 10 + sum(b)",
    "a list that grows in its loop": "xs = [n]\nfor x in xs:\n    if x > 0:\n        xs.append(x - 2)\nreturn len(xs)",
    "late binding": "fs = [lambda: k for k in range(3)]\nk = n\nreturn fs[0]() + k",
    "nonlocal": "t = 0\ndef add(k=n):\n    nonlocal t\n    t += k\nadd()\nadd(2)\nreturn t",
    "unbound": "if n > 1:\n    x = 1\nreturn x",
    "an exception's name is deleted": "e = 1\ntry:\n    1 // n\nexcept ArithmeticError as e:\n    pass\nreturn e",
    "finally wins": "for k in range(3):\n    try:\n        return 6 // n\n    finally:\n        if k < n:\n            continue\nreturn -1",
    "a raise in else": "try:\n    x = n\nexcept Exception:\n    return 0\nelse:\n    return 1 // x",
    "a message that raises": "if n < 2:\n    raise ValueError(f'{5 // n} {\", \".join(map(str, [n]))}')\nreturn 0",
    "a star in a message": "print(*(None if n > 2 else [n]), *(6 // k for k in (n,)))\nreturn 0",
    "a cause that is no exception": "raise KeyError from (n or None)",
    "reverse": "xs = ys = [k for k in range(4) if k != n]\nxs.reverse()\nreturn ys[0] * 10 + ys[n]",
    "lazy any": "return int(any(6 // k > 2 for k in (n, 0)))",
    "keys that collide": "d = {1: 5, True: 6, n: 7}\nreturn len(d) * 100 + d[1]",
    "deleted keys": "d = {0: 1, 1: 2}\ndel d[n]\nd[n] = 9\nreturn next(v for v in d.values())",
    "slices": "xs = [k for k in range(5) if k != n]\nreturn sum(xs[n:]) * 10 + len(xs[::-2])",
    "sorting": "return sorted([(n, 1), (2, 2), (2, 0)], key=lambda p: p[0], reverse=n > 2)[1][1]",
    "insert and pop": "xs = [1, 2, 3]\nxs.insert(n, 9)\nreturn xs.pop(n - 1) * 10 + xs[1]",
    "bits": "return (n & -3) + (n | 5) + (n ^ 6) + (~n >> 1) + ((n % 8) & (n * n % 4))",
    "negative division": "return 7 // n * 100 + 7 % n * 10 + n // -2",
    "rounding": "return round(n / 2) + round(n * 5, -1) + int(-n / 3)",
    "ranges": "return len(range(n, -3, -2)) + (n in range(5, 0, -2)) + sum(reversed(range(1, n, 2)))",
    "zip": "return sum(a * b for a, b in zip(range(n), (4, 5, 6), strict=n > 2))",
    "zip of iterators": "d = {1: n, 2: 5}\nreturn sum(i * a * b + k for (i, a), b, k in zip(enumerate(d.values(), 1), reversed(range(n)), d))",
    "map and filter": "return sum(map(lambda a, b: a // b, (6, 7), (n, 2))) + len(list(filter(None, map(abs, (n, 1)))))",
    "classes": "x = (None, n, True)[n % 3]\nreturn isinstance(x, bool | None) + 2 * (type(x) is int) + 4 * isinstance(x, type(None))",
    "formats that fit": "text = '%d %s' % (n, None) + f'{n:>4d} {n / 2:.1f} {None!r:>9}' + '{} {k:x}'.format([], k=n)\nreturn n",
    "unpacking": "a, *b, c = range(n)\nreturn a + len(b) + c",
    "patterns": "match (n, n % 2):\n    case (0 | 1, _):\n        return 0\n    case (k, 0) if k > 2:\n        return k\n    case (*_, z):\n        return -z",
    "sets": "s = {1, 2, n} - {n + 1}\ns |= {3}\nreturn len(s) + max(s) + (s >= {1, 3})",
}  # fmt: skip


MANAGER = """
class C:
    def __init__(self, n): self.n, self.log = n, 0
    def __enter__(self): return self.n * 100
    def __exit__(self, kind, error, trace):
        self.log = self.log * 3 + (1 if kind is None else 2)
        assert self.n != -3
        return self.n > 2 and isinstance(error, (IndexError, ZeroDivisionError))
"""
MODULES = {
    "a table for a helper": "T = [1, 2, 3]\ndef look(k, t): return t[k]\ndef f(n): return look(n, T) + look(0, t=T if n else [9])",
    "rows": "T = [{'to': 1}, {'to': 3}]\ndef f(n):\n    for k, row in enumerate(T):\n        if n <= row['to']:\n            return k\n    return -1",
    "sets in a table": "T = {0: {1, 2}, 1: {3}}\ndef f(n):\n    allowed = T.get(n % 3, set())\n    return n in allowed",
    "a setter": "class A:\n    @property\n    def v(self): return self._v\n    @v.setter\n    def v(self, k): self._v = 6 // k\ndef f(n):\n    a = A()\n    a.v = n\n    a.v += 1\n    return a.v",
    "an exception's fields": "class E(Exception):\n    def __init__(self, code): self.code = code\ndef g(k): raise E(k)\ndef f(n):\n    try:\n        g(1) if n > 2 else g(n * 2)\n    except E as e:\n        return e.code",
    "computed members": "from enum import IntEnum\nclass L(IntEnum):\n    A = 1 << 2\n    B = -1 * 2 - 1\ndef f(n): return L(n) + (L(n) in L)",
    "replace": "from dataclasses import dataclass, replace\n@dataclass(frozen=True)\nclass K:\n    a: int\n    b: int = 2\ndef f(n): return replace(K(1), b=n).b + replace(K(n)).a",
    "with": MANAGER + "def f(n):\n    c = C(n)\n    for k in range(3):\n        with c as v, C(0):\n            if k == n: return v + c.log\n            if n == 5: continue\n            6 // (n + 2) // (n - 4)\n    return c.log",
    "with, swallowed": MANAGER + "def f(n):\n    with (c := C(n)):\n        [1][n]\n    return c.log",
    "infinity": "import math\ndef f(n):\n    low, high = math.inf, float('-inf')\n    for k in range(n):\n        low, high = min(low, k - 2), max(k, high)\n    return (low == math.inf) + 2 * (high < -n) + 4 * (-math.inf <= high) + 8 * (low is None) + min(low, 50)",
    "overloads": "from typing import overload\n@overload\ndef f(n: int) -> int: ...\n@overload\ndef f(n: str) -> str: ...\ndef f(n): return n",
    "a lock": "import threading\nL = threading.RLock()\ndef f(n):\n    with L, L, threading.Lock():\n        return 6 // n",
    "an imported exception": "from queue import Empty\nimport queue\ndef g(n):\n    if n % 2: raise Empty\ndef f(n):\n    try:\n        g(n)\n    except Empty:\n        return 1\n    raise queue.Full(6 // n)",
    "generic and abstract bases": "from abc import ABC, abstractmethod\nfrom typing import Generic, TypeVar\nT = TypeVar('T')\nclass A(ABC, Generic[T]):\n    @abstractmethod\n    def g(self): ...\n    def h(self, k): return self.g() + k\nclass B(A[int]):\n    def g(self): return 2\ndef f(n): return B().h(n)",
    "a field that is no parameter": "from dataclasses import dataclass, field, replace\n@dataclass\nclass K:\n    a: int = field(init=False)\n    c: int = field(default=7, init=False)\n    b: int\n    def __post_init__(self): self.a = self.b * 2\ndef f(n): return K(n, 1) if n == 3 else K(n).a + replace(K(1), b=n).c",
    "a default that is only read": "T = [1, 2]\ndef f(n, t=T, u={1: 5}): return t[n] + u.get(n, 0)",
}  # fmt: skip
MODULES |= {name: "def f(n):\n" + indent(body, "    ") for name, body in EXACT.items()}


@pytest.mark.parametrize("name", MODULES)
def test_it_does_what_cpython_does(name):
    source = MODULES[name]
    exec(source, scope := {})
    found, codebase = run(source, bounds=(-4, 6)), Codebase({"m": parse_module("m", source)})
    for n in range(-4, 7):
        try:
            expected = scope["f"](n)
        except Exception as error:
            expected = type(error).__name__
        assert ending(found, n) == expected, n
        assert Interpreter(codebase).call(codebase.resolve("m", "f"), [n])[0] == expected, n


CLASS = "class A:\n    FEE = 1\n    def get(self): return self.FEE\ndef f(n): return A().get()\n"
TABLE = "T = {'a': [1]}\ndef f(n): return len(T['a'])\n"
# Source, and the line that the refusal gives.
NEVER_GUESSED = {
    "global": ("L = 3\ndef f(n): return L\ndef g():\n    global L\n    L += 1", 5),
    "walrus": ("L = 3\ndef f(n): return L\n[L := k for k in (1, 2)]", 3),
    "deleted": ("L = 3\ndef f(n): return L\ndel L", 3),
    "redefined": ("def f(n): return 1\ntry:\n    from fast import f\nexcept ImportError:\n    pass", 3),
    "globals": ("L = 3\ndef f(n): return L\nglobals()['L'] = 4", 3),
    "exec": ("def f(n): return abs(n)\ndef g(): exec('global abs; abs = int')", 2),
    "own module": ("import sys\nL = 3\ndef f(n): return L\nsetattr(sys.modules[__name__], 'L', 4)", 4),
    "star": ("from math import *\ndef f(n): return pow(n, 2)", 1),
    "patched built-in": ("import builtins\nbuiltins.abs = int\ndef f(n): return abs(n)", 2),
    "patched module": ("import math\nm = math\nm.floor = abs\ndef f(n): return math.floor(n)", 3),
    "patched defaults": ("def f(n, k=1): return k\nf.__defaults__ = (2,)", 2),
    "inner list": (TABLE + "def g(): T['a'].append(2)", 3),
    "inner alias": (TABLE + "def g():\n    for xs in T.values():\n        xs.clear()", 5),
    "by a helper": (TABLE + "def g(): h(1, t=T)\ndef h(k, t): i(t['a'])\ndef i(xs): xs += [1]", 5),
    "by a pair": (TABLE + "def g():\n    for pair in enumerate(T.items()):\n        pair[1][1].pop()", 5),
    "by a starred name": (TABLE + "def g():\n    *rest, = T.values()\n    rest[0].pop()", 5),
    "by a closure": (TABLE + "def g():\n    t = [T or {}]\n    return lambda: t[0].clear()", 5),
    "by a default": (TABLE + "def g(t=T): t.clear()", 3),
    "by a key": (TABLE + "def g(): sorted(T.values(), key=list.pop)", 3),
    "by locals": (TABLE + "def g(t): fill(**locals())\ng(T)", 3),
    "by a helper that is replaced": (TABLE + "def g(t): pass\ng = fill\ng(T)", 5),
    "by a name that hides a helper": (TABLE + "def g(t): pass\n[g(T) for g in fills]", 4),
    "returned": (TABLE + "def g(t): return t.get('a')\ng(T).pop()", 3),
    "an import that may not run": ("if FAST:\n    from math import floor as abs\ndef f(n): return abs(n)", 2),
    "bound method": (TABLE + "add = T['a'].append", 3),
    "handed over": (TABLE + "def g(): fill(T)", 3),
    "shallow copy": (TABLE + "def g(): dict(T)['a'].pop()", 3),
    "by a comprehension's name": (TABLE + "def g(): return [T.clear() for _ in 'a']", 3),
    "two names": ("A = B = []\nB.append(1)\ndef f(n): return len(A)", 1),
    "an object": ("class C:\n    def __init__(self): self.v = 0\n    def up(self): self.v += 1\nX = C()\ndef f(n): return X.v", 3),
    "a closure": ("def make():\n    xs = []\n    return lambda: len(xs)\nG = make()\ndef f(n): return G()", 4),
    "a default": ("def f(n, seen=[]): return seen.append(n)", 1),
    "class attribute": (CLASS + "A.FEE = 2", 5),
    "through an alias": (CLASS + "def g(k=A): k.FEE = 2", 5),
    "through type": (CLASS + "def g(a): type(a).FEE = 2", 5),
    "a patched method": (CLASS + "A.get = lambda self: 2", 5),
    "a new operator": (CLASS + "A.__bool__ = lambda self: False", 5),
    "registered": (CLASS + "register(A)", 5),
    "a shared list": ("class A:\n    xs = []\n    def add(self): self.xs.append(1)\ndef f(n): return len(A().xs)", 3),
    "equality": ("class A:\n    def __eq__(self, o): return True\ndef f(n): return n in [A()]", 3),
    "truth": ("class A:\n    def __len__(self): return 0\ndef f(n): return 1 if A() else 2", 3),
    "a hook": ("class A:\n    def __setattr__(self, k, v): pass\ndef f(n): return A()", 1),
    "a deleter": ("class A:\n    @property\n    def v(self): return 1\n    @v.deleter\n    def v(self): pass\ndef f(n): A().v = n", 5),
    "a percent that may raise": ("def f(n):\n    text = '%d' % (n or None)", 2),
    "a format that may raise": ("def f(n):\n    text = f'{n or None:.2f}'", 2),
    "too few values": ("def f(n):\n    text = '{} {}'.format(n)", 2),
    "text by a method": ("class A:\n    def __str__(self): raise KeyError\ndef f(n):\n    text = str([A()])", 4),
    "zip of a dict that changes": ("def f(n):\n    d = {1: 1, 2: 2}\n    for v, k in zip(d.values(), (2, 1)):\n        d[k] = n", 3),
    "an enum's alias": ("from enum import Enum\nclass S(Enum):\n    A = 1\n    B = 1\ndef f(n): return S.A is S.B", 4),
    "a generator": ("def g(): yield 1\ndef f(n): return sum(g())", 1),
    "a used-up iterator": ("def f(n):\n    xs = (k for k in (1, 2))\n    return sum(xs) + sum(xs)", 2),
    "a set's order": ("def f(n):\n    for k in {n, 8}:\n        return k", 2),
    "a call that changes": ("import heapq\ndef f(n):\n    xs = []\n    heapq.heappush(xs, n)\n    return len(xs)", 4),
    "an outside queue": ("from collections import deque\nQ = deque()\ndef f(n):\n    Q.append(n)", 4),
    "drawn on import": ("import time\nT0 = time.time()\ndef f(n): return T0", 2),
    "a lock taken twice": ("import threading\nL = threading.Lock()\ndef g():\n    with L: pass\ndef f(n):\n    with L: g()", 4),
    "an outside manager": ("from contextlib import suppress\ndef f(n):\n    with suppress(KeyError): {}[n]", 3),
    "an imported exception's bases": ("from lib import Gone\ndef f(n):\n    try: raise Gone\n    except KeyError: pass", 3),
    "an imported name for an exception": ("from socket import Timeout\ndef f(n):\n    try: 1 // n\n    except Timeout: pass", 3),
    "an abstract class": ("import abc\nclass A(abc.ABC):\n    @abc.abstractmethod\n    def g(self): ...\ndef f(n): return A()", 5),
    "arithmetic on infinity": ("from math import inf\ndef f(n): return inf - n > 0", 2),
    "a list for a flag": ("def f(n): return sorted([1, 2], reverse=[n])", 1),
    "identity of numbers": ("def f(n): return n is int(n)", 1),
    "a method that is named like a string's": ("class A:\n    def count(self):\n        self.v = ord('a')\ndef f(n): print(A().count())", 3),
    "a message with an effect": ("def f(n):\n    xs = [1]\n    print([ord(xs.pop()) for _ in 'a'])\n    return len(xs)", 3),
}  # fmt: skip


@pytest.mark.parametrize("name", NEVER_GUESSED)
def test_nothing_is_guessed(name):
    source, line = NEVER_GUESSED[name]
    with pytest.raises(CodeRefusal) as refusal:
        run(source)
    assert (refusal.value.code, refusal.value.site) == (Code.UNSUPPORTED, ("m", line)), refusal.value.problem


@pytest.mark.parametrize(
    "other",
    [
        "def g():\n    global T\n    T = [2]",
        "def g(): T.append(2)",
        "from m import T as U\nU.append(2)",
        "import m\nm.T.append(2)",
        "import m\nm.T = []",
        "import m\nt = m.T\nt.pop()",
    ],
)
def test_another_bundle_can_make_a_name_unknown(other):
    source = "T = [1]\ndef f(n): return len(T)"
    assert ending(run(source, other="def g(): return T[0] + sum(T)"), 0) == 1
    with pytest.raises(CodeRefusal) as refusal:
        run(source, other=other)
    assert refusal.value.site.bundle == "other"


def test_a_helper_that_another_bundle_replaces_may_change_its_argument():
    source = "T = [1]\ndef look(t): return t[0]\ndef g(): look(T)\ndef f(n): return len(T)"
    with pytest.raises(CodeRefusal, match="can change `T`"):
        run(source, other="import m\nm.look = list.pop")


def test_a_part_of_a_message_that_is_skipped_and_may_raise_is_named():
    source = "class A: pass\ndef f(n):\n    a = A()\n    print(f'{a.nmae} {type(a).__name__}', n ** 0.5, 'a' + repr(n)[9], '%s' % ([],))"
    assert run(source).assumed == ("a.nmae", "n ** 0.5", "repr(n)[9]")


def test_what_no_item_reaches_is_not_refused():
    source = "import asyncio\nasync def g(): await asyncio.sleep(1)\nX = open('x')\n@g\ndef h(): yield eval('X', {}), sys.modules.get('os')\ndef f(n): return n"
    assert ending(run(source), 4) == 4


def test_paths_merge_so_that_size_follows_the_code():
    def with_ifs(count):
        body = "".join(f"    if n % {k + 2}:\n        x = x + 1 if x < {k} else 2 * x - n\n" for k in range(count))
        return size(run(f"def f(n):\n    x = 0\n{body}    return x").value)

    assert with_ifs(100) < 2.5 * with_ifs(50)


def test_a_loop_is_exact_for_256_turns_and_cut_after():
    found = run("def f(n):\n    t = 0\n    while n > 0:\n        t, n = t + n, n - 1\n    return t")
    assert [ending(found, n) for n in (3, 256, 257)] == [6, 256 * 257 // 2, "cut"]
    assert [cut.line for cut in found.cuts] == [3]


def test_declared_bounds_end_the_unrolling():
    found = run("def f(n): return 1 if n == 0 else n * f(n - 1)", bounds=(0, 5))
    assert not found.cuts and ending(found, 5) == 120


def test_code_too_large_for_the_full_unrolling_gets_a_shorter_one():
    found = run("def f(n): return n if n < 2 else f(n - 1) + f(n - 2)")
    assert [ending(found, n) for n in (6, 40)] == [8, "cut"]


@pytest.mark.parametrize(
    "source",
    [
        "def f(n): return 10 ** 10 ** 10",
        "def f(n): return len([0] * 10 ** 12)",
        "def f(n):\n    s = 'ab'\n" + "    s += s\n" * 60 + "    return len(s)",
        "def f0(n): return n\n" + "".join(f"def f{k + 1}(n): return f{k}(f{k}(n))\n" for k in range(60)) + "f = f60",
        "def f(n): return " + " + ".join(["n"] * 600),
    ],
)
def test_code_that_explodes_is_past_a_limit(source):
    with pytest.raises(CodeRefusal) as refusal:
        run(source)
    assert refusal.value.code is Code.LIMIT


def test_a_method_keeps_the_writes_that_it_made_before_it_raised():
    source = "class S:\n    def __init__(self): self.left = 5\n    def sell(self, n):\n        self.left -= n\n        assert self.left >= 0"  # fmt: skip
    codebase = Codebase({"m": parse_module("m", source)})
    executor = Executor(codebase)
    stock = executor.call(codebase.resolve("m", "S")).value
    [failure] = executor.call_method(stock, "sell", [N], {}).raises
    values = TermValues(lambda variable: 7)
    assert values.of(failure.guard)
    assert values.of(executor.contents(stock)["left"]) == -2


def test_source_that_does_not_parse_gets_its_line_and_column():
    with pytest.raises(CodeRefusal) as refusal:
        parse_module("m", "\ufeffdef f(n):\r\n    return n +* 2\r\n")
    assert (refusal.value.code, refusal.value.site.line, refusal.value.column) == (Code.PARSE_ERROR, 2, 15)
