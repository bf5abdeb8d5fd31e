"""Sequences of calls. Every trace is run in CPython."""

import random
import re
from collections import Counter
from textwrap import dedent, indent

import pytest

from tests.support.service import WHY
from tests.support.traces import assert_breaks, shortest_failure


def machine(start, *methods, head=""):
    """A class `M` whose constructor has this body."""
    start = start if start.startswith("def ") else f"def __init__(self): {start}"
    return (
        dedent(head)
        + "\nclass M:\n"
        + "".join(indent(dedent(each).strip(), "    ") + "\n" for each in (start, *methods))
    )


async def ask(agent, source, claim, **arguments):
    await agent.ok("logic_set_bundle", id="code", bundle=source, motivation=WHY)
    return await agent.ok("logic_ask", of="M", claim=claim, **arguments)


POOL = machine(
    "self.used = self.lent = 0",
    "def take(self):\n  if self.used < 1000: self.used += 1; self.lent += 1",
    "def give(self):\n  if self.used > 0: self.used -= 1; self.lent -= 1",
)
STRIDES = machine(
    "self.a = self.b = 0", "def go(self): self.a += 1; self.b += 3", "def back(self): self.a -= 1; self.b -= 3"
)
QUEUE = machine(
    "self.items, self.size = [], 0",
    "def push(self, n: int):\n  if len(self.items) < 3 and n > 0: self.items.append(n); self.size += 1",
    "def pop(self): self.items.pop(0); self.size -= 1",
)
SHARING = """
    class Counter:
        def __init__(self): self.n = 0
    class Worker:
        def __init__(self, counter): self.counter = counter
"""
WORKERS = machine(
    "c = Counter(); self.a, self.b = Worker(c), Worker(c)", "def bump(self): self.a.counter.n += 1", head=SHARING
)
JOINING = machine(
    "self.a, self.b = Counter(), Counter()",
    "def join(self): self.b = self.a",
    "def bump(self): self.a.n += 1",
    head=SHARING,
)
DOOR = machine(
    "self.state = 'shut'",
    "def open(self):\n  if self.state == 'shut': self.state = 'open'",
    "def lock(self):\n  if self.state == 'shut': self.state = 'locked'",
    "def shut(self): self.state = 'shut'",
)
SEATS = machine(
    "self.taken, self.count = set(), 0",
    "def take(self, seat: range(0, 5)):\n  if seat not in self.taken: self.taken.add(seat); self.count += 1",
    "def leave(self, seat: range(0, 5)): self.taken.remove(seat); self.count -= 1",
)
LEDGER = machine(
    "self.money = {'a': 5, 'b': 0}",
    "def pay(self, n: int):\n  if 0 < n <= self.money['a']: self.money['a'] -= n; self.money['b'] += n",
)
LAZY = "class Lazy:\n    def __init__(self): self.n = 0\n    @property\n    def p(self): self.n += 1"
BASE = "class Base:\n    def spend(self): self.n -= 1"
SETTER = machine("self._n = 0", "@property\ndef n(self): return self._n", "@n.setter\ndef n(self, n: int): self._n = n")
HISTORY = machine(
    "self.n, self.log = 0, []",
    "def f(self): self.n += 1; self.log.append(('f', self.n)); print(len(self.log))",
    "def history(self): return list(self.log)",
)
INJECTED = machine(
    "def __init__(self, db: 'sqlite3.Connection' = None): self.db, self.n = db, 0",
    "def f(self, row: bytes):\n  if self.db is not None: self.db.execute(row); self.n += 1",
    head="import sqlite3",
)
PURSE = "@dataclass\nclass M:\n    n: range(0, 9)\n"
READERS = (
    "def __eq__(self, other): return isinstance(other, M) and vars(self) == vars(other)",
    "def __iter__(self): yield from self.xs",
    "def __repr__(self):\n  parts = []\n  for x in self: parts.append(hex(x))\n  return ', '.join(parts)",
    "__str__ = __repr__",
    "def __add__(self, other): return type(self)()",
    "async def dump(self, keys: list[bytes]): return json.dumps(self.xs)",
)
# Source, claim, and the length of a shortest trace, or None where the claim always holds.
MACHINES = {
    "not inductive": (POOL, "0 <= self.lent <= 1000", None),
    "a long way": (POOL, "self.lent < 20", 21),
    "a lemma that no template has": (STRIDES, "implies(self.a == 0, self.b == 0)", None),
    "one step": (POOL, "self.used - old.used <= 1", None),
    "old is self at first": (POOL, "self.used != old.used", 1),
    "a write before a raise": (machine("self.n = 0", "def f(self): self.n += 1; raise KeyError"), "self.n < 2", 3),
    "a constructor that raises": (machine("def __init__(self, n: int): assert n > 0; self.n = n"), "self.n > 0", None),
    "a claim that raises": (machine("self.n = 2", "def f(self): self.n -= 1"), "6 // self.n != 99", 3),
    "a field that becomes None": (
        machine("self.n = 0", "def f(self, n: int | None): self.n = n"),
        "self.n <= self.n",
        2,
    ),
    "a default outside its type": (
        machine("self.n = 0", "def f(self, n: int = None): self.n = n"),
        "self.n is not None",
        2,
    ),
    "keywords": (machine("self.n = 0", "def f(self, *, n: int): self.n = n"), "self.n != 7", 2),
    "an inherited method": (machine("self.n = 1", head=BASE).replace("M:", "M(Base):"), "self.n >= 0", 3),
    "a private method": (machine("self.n = 0", "def _f(self): self.n = 1"), "self.n == 0", None),
    "a private method's alias": (machine("self.n = 0", "def _f(self): self.n = 1", "f = _f"), "self.n == 0", 2),
    "a getter that writes": (machine("self.n = 0", "@property\ndef p(self): self.n += 1"), "self.n < 2", 3),
    "a special method": (machine("self.n = 0", "def __exit__(self, *_): self.n -= 1"), "self.n >= 0", 2),
    "a getter that reaches another": (
        machine("self.c = Lazy()", "@property\ndef p(self):\n  c = self.c\n  return c.p", head=LAZY),
        "self.c.n == 0",
        2,
    ),
    "a lookup that writes": (machine("self.n = 0", "def __getitem__(self, k: int): self.n += 1"), "self.n < 2", 3),
    "a lookup that only reads": (
        machine("self._n = 0", "def __getitem__(self, k): return self._n"),
        "self._n == 0",
        None,
    ),
    "an iterator that writes": (machine("self.n = 0", "def __iter__(self): self.n += 1"), "self.n < 2", 3),
    "text that writes": (
        machine("self.n = 0", "def _f(self): self.n = 1", "def __str__(self): self._f()"),
        "not self.n",
        2,
    ),
    "a reader that runs a special method twice": (
        machine("self.n = 0", "def __len__(self): self.n += 1", "def f(self): self.__len__(); self.__len__()"),
        "self.n - old.n < 2",
        2,
    ),
    "readers that cannot be read": (machine("self.xs = [1]", *READERS, head="import json"), "self.xs == [1]", None),
    "a call that changes nothing": (
        machine("self.n = 0", "def f(self): self.n += 1", "def g(self): return self.n"),
        "implies(old.n == 1, self.n == 2)",
        3,
    ),
    "a history that nothing reads": (HISTORY, "old.n <= self.n", None),
    "a fault beyond a long history": (HISTORY, "self.n < 12", 13),
    "a lock": (
        machine(
            "self.n, self.lock = 0, Lock()",
            "def f(self):\n  with self.lock: self.n += 1",
            head="from threading import Lock",
        ),
        "self.n < 2",
        3,
    ),
    "an object from outside": (INJECTED, "self.n >= 0", None),
    "one that is given": (INJECTED, "self.n < 2", 3),
    "one that is None": (INJECTED, "self.db is not None", 1),
    "the object as its own argument": (
        PURSE + "    def take(self, o: 'M'): self.n += o.n; o.n = 0",
        "self.n >= old.n",
        2,
    ),
    "the same in a static method": (PURSE + "    @staticmethod\n    def drop(o: 'M'): o.n = 0", "self.n >= old.n", 2),
    "another of its class": (PURSE + "    def take(self, o: 'M'): self.n = max(self.n, o.n)", "self.n >= old.n", None),
    "an argument that is kept and never changed": (
        machine("self.p = P(0)", "def f(self, p: P): self.p = p", head="@dataclass\nclass P:\n    a: range(0, 2)"),
        "self.p.a < 2",
        None,
    ),
    "the constructor again": (
        machine("self.n = 0", "def f(self): self.n += 1", "def g(self): M.__init__(self)"),
        "implies(old.n == 2, self.n != 0)",
        4,
    ),
    "the constructor's alias": (
        machine("def __init__(self, n: int): self.n = n", "g = __init__"),
        "self.n == old.n",
        2,
    ),
    "a setter": (SETTER, "self._n != 4", 2),
    "class-level data": (
        machine(
            "self.n = 0",
            "log = logging.getLogger()",
            "WAIT = os.WAIT",
            "size = max(1, 2)",
            "mode = Mode.ON",
            head="import logging, os\nclass Mode(Enum):\n    ON = 1",
        ),
        "self.n == 0",
        None,
    ),
    "a default before a slash": (
        machine("self.n = 0", "def f(self, a: int = None, b: int = 0, /): self.n = a"),
        "self.n is not None",
        2,
    ),
    "an argument between two bounds": (
        machine("self.n = 0", "def f(self, k: int): self.n += 3 if 40 < k < 42 else 1"),
        "self.n < 6",
        3,
    ),
    "an argument inside its range": (
        machine("self.n = 0", "def f(self, k: range(0, 9)): self.n += k"),
        "self.n != 5",
        2,
    ),
    "a class's default": (machine("pass", "n = 0", "def f(self): self.n += 1"), "self.n < 2", 3),
    "a bounded list": (QUEUE, "self.size == len(self.items) <= 3 and all(n > 0 for n in self.items)", None),
    "a list's contents": (QUEUE, "self.items != [3, 1, 2]", 4),
    "a list that grows": (machine("self.xs = []", "def f(self): self.xs.append(1)"), "len(self.xs) < 5", 6),
    "a set": (SEATS, "self.count == len(self.taken)", None),
    "a dict": (LEDGER, "sum(self.money.values()) == 5 and self.money['a'] >= 0", None),
    "new keys": (machine("self.d = {}", "def f(self, k: str): self.d[k] = 1"), "len(self.d) < 3", 4),
    "one object with two names": (WORKERS, "self.a.counter.n == self.b.counter.n", None),
    "written through the other": (WORKERS, "self.b.counter.n < 2", 3),
    "two objects that become one": (JOINING, "implies(old.b.n == 0 and old.a.n == 0, self.b.n == 0)", 3),
    "a cycle": (machine("self.me, self.n = self, 0", "def f(self): self.me.n += 1"), "self.n < 2", 3),
    "text": (DOOR, "implies(old.state == 'locked', self.state != 'open')", None),
    "text that changes": (DOOR, "implies(old.state == 'open', self.state == 'open')", 3),
    "floats": (machine("self.x = 0.0", "def f(self, x: float):\n  if 0 < x < 1: self.x += x"), "self.x < 1", 3),
    "an object as an argument": (
        machine(
            "self.n = 0", "def f(self, p: P): self.n = p.a - p.b", head="@dataclass\nclass P:\n    a: int\n    b: int"
        ),
        "self.n != 3",
        2,
    ),
    "a dataclass": ("@dataclass\nclass M:\n    n: range(0, 3)\n    def f(self): self.n += 1", "self.n < 4", 3),
    "a steady clock": (
        machine("self.t = time.monotonic()", "def f(self): self.t = time.monotonic()"),
        "self.t >= old.t",
        None,
    ),
    "a bounded loop": (
        machine("self.n = 0", "def f(self, k: range(0, 4)):\n  for _ in range(k): self.n += 2"),
        "self.n % 2 == 0",
        None,
    ),
}


async def test_a_claim_is_proved_or_broken_by_a_shortest_trace(agent):
    for name, (source, claim, length) in MACHINES.items():
        answer = await ask(agent, source, claim)
        found = answer["verdict"], len(answer.get("trace", ())) or None
        assert found == ("sometimes" if length else "always", length), (name, answer)
        if length:
            assert_breaks(source, claim, answer["trace"])
            # A name of the model leaves the whole search to Z3.
            answer = await agent.ok("logic_ask", of="M", claim=f"({claim}) or spare > 0")
            assert len(answer["trace"]) == length, (name, answer)


CHECKED = "@dataclass\nclass P:\n    a: range(0, 2)\n    def __post_init__(self): assert self.a == 0"
UNDECIDED = {
    "does not make the argument `P(a=1)`": (
        machine("self.n = 0", "def f(self, p: P): self.n = p.a", head=CHECKED),
        "self.n == 0",
    ),
    "does not make the argument `Q(a=True)`": (
        machine("self.n = False", "def f(self, q: tuple[Q]): self.n = q[0].a", head="class Q:\n    a: bool"),
        "not self.n",
    ),
    "can be an object in `self.xs` too": (machine("self.xs = [[]] * 2", "def f(self): pass"), "len(self.xs) == 2"),
    "`self.g` can hold a function": (machine("self.n = 0", "def f(self): self.g = self.f"), "self.n == 0"),
    "`self.xs` can grow past 8 items": (machine("self.xs = []", "def f(self): self.xs.append(1)"), "len(self.xs) < 50"),
    "`self.a` can grow": (
        machine("self.n, self.a = 0, []", "def f(self): self.a.append(1); self.n = len(self.a) // 20"),
        "self.n == 0",
    ),
    "`self.b` can grow": (
        machine("self.n, self.b = 0, []", "def f(self):\n  self.b.append(1); print(self.b[20]); self.n = 1"),
        "self.n == 0",
    ),
    "grows without bound under another name": (
        machine("self.a = self.b = []", "def f(self): self.a.append(1)"),
        "len(self.b) < 50",
    ),
    "`c` of `give` can be a `C` that is held": (
        machine(
            "self.n, self.lent = 0, C()", "def give(self, c: C): self.n += c is self.lent", head="class C:\n    k: int"
        ),
        "self.n == 0",
    ),
    "`c` of `bump` can be a `C` that is held": (
        machine("self.c = C(0)", "def bump(self, c: C): c.k += 1", head="@dataclass\nclass C:\n    k: int"),
        "self.c.k == 0",
    ),
    "`self.t` keeps taking new types": (machine("self.t = ()", "def f(self): self.t += (1,)"), "len(self.t) < 50"),
    "is nested without bound": (
        machine("self.t, self.n = None, 0", "def f(self): self.t = [self.t]; self.n += 1"),
        "self.n < 50",
    ),
    "past the unrolling limit at line 5": (
        machine("self.n = 0", "def f(self, k: int):\n  while k > 0: k -= 1"),
        "self.n == 0",
    ),
    "the constructor raises": (machine("def __init__(self, n: int): assert n * 2 == 1; self.n = n"), "self.n == 9"),
    "does not fail in floats": (machine("self.x = 0.1", "def f(self): self.x += 0.2"), "self.x != 0.3"),
}


@pytest.mark.parametrize("reason", UNDECIDED)
async def test_what_cannot_be_followed_gives_no_proof(agent, reason):
    answer = await ask(agent, *UNDECIDED[reason])
    assert answer["verdict"] == "unknown" and reason in answer["reason"], answer


async def test_a_search_that_found_nothing_gives_its_depth(agent):
    answer = await ask(agent, POOL.replace("1000", "10**6"), "self.lent < 10**6", timeout_ms=1500)
    assert answer["verdict"] == "unknown" and answer["depth"] >= 2 and "no proof" in answer["summary"]


MOVED = CHECKED.replace("assert self.a == 0", "self.a += 2")
REFUSED = [
    (POOL.replace("class M", "class Machine"), "self.used >= 0", {"of": "Machin"}, "Did you mean `Machine`?"),
    (POOL, "self.used >= 0", {"steps": ["tak"]}, "Did you mean `take`?"),
    (POOL, "self.usde >= 0", {}, "Did you mean `used`?"),
    (POOL, "used >= 0", {}, "Write `self.used`."),
    (POOL, "self.used + 1", {}, "not a condition"),
    (POOL, "self.used >= 0", {"forced": True}, "does not go with"),
    (POOL, "(assert true)", {}, "Python-style"),
    (machine("self.n = 0", "def f(self, amount): pass"), "self.n == 0", {}, "`amount` of `M.f` has no annotation"),
    (machine("self.n = 0", "def f(self, b: bytes): self.n = len(b)"), "self.n == 0", {}, "whose type cannot be read"),
    (
        machine("self.n = 0", "def _g(self): self.n = 1", "_p = property(_g)", "def f(self): return self._p"),
        "self.n == 0",
        {},
        "`property`",
    ),
    (machine("self.n = 0", "def f(self, *more: int): pass"), "self.n == 0", {}, "`more`"),
    (machine("self.n = 0", "async def f(self): self.n = 1"), "self.n == 0", {}, "`steps`"),
    (machine("self.n = 0", "@retry\ndef f(self): self.n = 1"), "self.n == 0", {}, "decorator"),
    (machine("self.n = 0", "f = lambda self: self._g()"), "self.n == 0", {}, "may be a method"),
    (machine("pass", "n = 0", "def f(self): M.n += 1"), "self.n == 0", {}, "line 5"),
    (machine("pass", "xs = []", "def f(self): self.xs.append(1)"), "len(self.xs) == 0", {}, "line 5"),
    *(
        (machine("self.n = 0", line, head=head), "self.n == 0", {}, "may be a method")
        for line, head in (
            ("f = adder(1)", "def adder(k):\n  def add(self): self.n += k\n  return add"),
            ("f = Other.g", "class Other:\n  def g(self): self.n = 1"),
            ("f = g", "from helpers import g"),
            ("f: Callable = g", "def g(self): self.n = 1"),
            ("f = [g][0]", "def g(self): self.n = 1"),
        )
    ),
    *(
        (machine("self.xs = []", f"def __eq__(self, other): {body}", head=head), "not self.xs", {}, "`other`")
        for body, head in (
            ("xs = self.xs; xs += [1]", ""),
            ("xs = []; xs = self.xs; xs.append(1)", ""),
            ("vars(self)['xs'] = [1]", ""),
            ("return list(map(self.xs.append, [1]))", ""),
            ("return heapq.heappush(self.xs, 1)", "import heapq"),
            ("return fill(self.xs)", "def fill(xs): xs.append(1)"),
            ("return Filler(self)", "class Filler:\n  def __init__(self, m): m.xs = [1]"),
            ("return Filler() == self", "class Filler:\n  def __eq__(self, m): m.xs = [1]"),
            ("return other(self)", ""),
        )
    ),
    (machine("self.n = 0", "def __iter__(self):\n  self.n = 1\n  yield"), "self.n == 0", {}, "is a generator"),
    (machine("self.n = 0", "def f(self, p: P): self.n = p.a", head=MOVED), "self.n < 2", {}, "`a` a value outside"),
]


async def test_bad_input_is_refused_with_its_cause(agent):
    for source, claim, arguments, words in REFUSED:
        await agent.ok("logic_set_bundle", id="code", bundle=source, motivation=WHY)
        assert words in (await agent.error("logic_ask", **{"of": "M", "claim": claim} | arguments))["message"]


async def test_a_trace_shows_what_raised_and_what_stubs_gave(agent):
    charge = "def f(self):\n  self.n += 1\n  if not bank(): raise KeyError\n  self.n -= 1"
    answer = await ask(agent, machine("self.n = 0", charge, head="def bank() -> bool: ..."), "self.n < 2")
    assert answer["counterexample"] == {"self.n": 2} and answer["stub_results"] == ["bank() -> False"] * 2
    assert answer["trace_raises"] == [{"index": k, "exception": "KeyError"} for k in (1, 2)]


async def test_a_proof_says_what_it_leans_on(agent):
    source = machine("self.x = 0.0", "def f(self): self.x += 0.5; audit.note(1)", head="import audit")
    await agent.ok("logic_set_bundle", id="code", bundle=source, motivation=WHY)
    expected = {"W_EXACT_ARITHMETIC": {}, "W_ASSUMED_CALL": {"names": ["audit.note"]}}
    assert await agent.warnings("logic_ask", of="M", claim="self.x >= 0") == expected
    await agent.ok("logic_set_expectation", id="i", kind="invariant", of="M", claim="self.x >= 0", motivation=WHY)
    assert await agent.warnings("logic_check") == expected


STATEMENTS = [f"self.{name}({k}, {flag})" for name in "fg" for k in (0, 1) for flag in (False, True)]


def random_machine(rng):
    """Every field stays within a few values, so that CPython can search all states."""
    tests = [
        "self.x < self.y", "self.x == k", "flag", "self.t is None", "self.t", "len(self.xs) > 1", "k in self.seen",
        "self.mode == 'on'", "self.a is self.b", "self.a.n > self.b.n", "self.xs[0] == k", "k in self.d",
    ]  # fmt: skip
    writes = [
        "self.x = min(self.x + k, 3)", "self.y = (self.y + 1) % 3", "self.x, self.y = self.y, 0", "self.t = None",
        "self.t = self.y", "self.y = (self.t + 1) % 3", "self.xs = (self.xs + [k])[-2:]", "self.x = self.xs.pop()",
        "self.seen.add(k)", "self.seen.remove(self.y)", "self.mode = 'on' if flag else 'off'", "raise ValueError",
        "self.a = self.b", "self.a, self.b = self.b, self.a", "self.b = Cell()", "self.a.n = min(self.a.n + 1, 2)",
        "self.d[k] = flag", "self.d.pop(k)", "self.y = 2 // self.x",
    ]  # fmt: skip
    claims = [
        "self.x != 3", "self.y != 2", "self.x <= self.y", "self.t != 2", "self.xs != [1, 0]", "len(self.seen) < 2",
        "self.mode == 'off'", "self.b.n < 2", "self.x >= old.x", "self.b.n >= old.b.n", "list(self.d) != [1, 0]",
    ]  # fmt: skip
    tests, writes = rng.sample(tests, 4), rng.sample(writes, 9)

    def step(name):
        then, otherwise = ("; ".join(rng.sample(writes, rng.randint(1, 3))) for _ in range(2))
        return f"def {name}(self, k: Literal[0, 1], flag: bool):\n  if {rng.choice(tests)}: {then}\n  else: {otherwise}"

    start = "self.x = self.y = 0; self.t, self.xs, self.seen, self.d, self.mode = None, [], set(), {}, 'off'"
    source = machine(
        start + "; self.a, self.b = Cell(), Cell()",
        step("f"),
        step("g"),
        "def __repr__(self): return repr((vars(self), sorted(self.seen), self.a is self.b))",
        head="@dataclass\nclass Cell:\n    n: int = 0",
    )
    lengths = {claim: shortest_failure(source, claim, ["self = M()"], STATEMENTS) for claim in rng.sample(claims, 8)}
    deepest = max(lengths, key=lambda claim: lengths[claim] or 0)
    # Of the claims that hold, those about a field that the steps write are the ones that need a proof.
    holding = [claim for claim, length in lengths.items() if length is None]
    hardest = sorted(holding, key=lambda claim: source.count(re.search(r"self\.\w+", claim)[0]))[-1:]
    return source, {claim: lengths[claim] for claim in (deepest, *hardest)}


@pytest.mark.parametrize("seed", range(2))
async def test_random_machines_agree_with_a_search_of_all_their_states(agent, seed):
    rng, seen = random.Random(seed), Counter()
    for _ in range(8):
        source, lengths = random_machine(rng)
        for claim, length in lengths.items():
            answer = await ask(agent, source, claim)
            found = answer["verdict"], len(answer.get("trace", ())) or None
            assert found == ("sometimes" if length else "always", length), (source, claim, answer)
            if length:
                assert_breaks(source, claim, answer["trace"])
            seen[answer["verdict"]] += 1
    assert len(seen) == 2
