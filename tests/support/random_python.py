"""Seeded Python programs over the subset that bundles accept, and CPython as the judge of what they do."""

import re
import traceback
from fractions import Fraction
from types import SimpleNamespace
from unittest.mock import ANY

PRELUDE = """\
import logging, math, random
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from typing import NamedTuple
LIMIT, HALF = 2 * 3, 1 / 2
STEPS = (3, 5, 8)
PRICES = {"a": 1, "b": 10}
class Color(Enum):
    RED, GREEN, BLUE = 1, 2, 4
    def warm(self): return self is Color.RED
class Level(IntEnum):
    LOW = 0
    HIGH = 2
class Refused(ValueError): pass
class Late(Refused):
    def __init__(self, by):
        super().__init__(f"late by {by}")
        self.by = by
class Pair(NamedTuple):
    left: int
    right: int = 7
@dataclass(frozen=True, order=True)
class Version:
    major: int
    minor: int = 1
@dataclass
class Cart:
    total: int
    lines: list = field(default_factory=list)
    def __post_init__(self):
        if self.total < -2:
            raise Refused
class Box:
    FEE = 1
    def __init__(self, v):
        self.v = v
        self.__seen = 0
    @property
    def twice(self): return self.v * 2
    @staticmethod
    def clip(n, top=LIMIT): return min(n, top)
    @classmethod
    def fee(cls): return cls.FEE
    def add(self, n):
        self.v += n
        self.__seen += 1
        if self.v > LIMIT:
            raise Late(self.v - LIMIT)
        return self.v + self.__seen
class Crate(Box):
    FEE = 3
    def add(self, n): return super().add(n + self.FEE) - 1
def flip() -> bool: ...
def measure(n: int) -> int: ...
def scale(n, by=2, *, plus=0): return n * by + plus
def twice(step, n): return step(step(n))
def depth(n): return 0 if n <= 0 else 1 + depth(n - 1)
def move(source, target, n):
    left = source.v - n
    target.v += n
    source.v = left
def push(items, n):
    items.append(n)
    return len(items)
def spread(first, *rest, last=0): return first + digest(rest) * 2 - last
def adder(n): return lambda m: n + m
def guarded(n):
    for k in range(3):
        try:
            return 6 // (n - k)
        finally:
            if n == k:
                continue
def digest(items):
    total = 0
    for item in items:
        total = total * 3 + item + 1
    return total
"""
START = [
    "x, y, u, z = a, 1, t, r",
    "p = Box(a)",
    "q = p if b == 1 else Crate(b)",
    "xs = [a, 2]",
    "alias = xs if b > 1 else [b]",
    "d = {'a': a, 'b': 2}",
    "cart, grid, boxes, ticks = Cart(0), [xs, [1]] * 2, [q, Box(2)], 0",
    "def counter():",
    "    nonlocal ticks",
    "    ticks += 1",
    "    return ticks + y",
]
END = "return x, y, u, z, p.v, q.v, cart.total, len(d), " + ", ".join(
    f"digest({items})" for items in ("xs", "alias", "list(d.values())", "cart.lines", "grid[3]")
)
PARAMETERS = {
    "a": ("int", range(-3, 5)),
    "b": ("range(4)", range(4)),
    "t": ("int | None", [None, None, -1, 0, 2]),
    "c": ("Color", ["RED", "GREEN", "BLUE"]),
    "s": ("Literal['a', 'b', 'zz', '']", ["a", "b", "zz", ""]),
    "r": ("float", [Fraction(k, 4) for k in (-10, -2, 0, 1, 2, 4, 6, 10)]),
    "ys": ("Annotated[list[int], MaxLen(3)]", [[], [0], [2, -1], [1, 1], [3, 0, 2]]),
}

# Each `<name>` is replaced by one of that name's forms. At the depth limit, only those before the first `|||` count.
_FORMS = {
    "int": """a | b | x | x | y | p.v | q.v | 0 | 1 | 2 | -1 | 3 | LIMIT | cart.total ||| (<int> + <int>)
        | (<int> - <int>) | (<int> * <small>) | (<int> // <int>) | (<int> % <int>) | (<int> % -3) | -<int>
        | min(<int>, <int>) | max(<int>, <int>, 0) | abs(<int>) | (<maybe> or <int>) | (<int> + <maybe>)
        | (<int> and <int>) | (<int> if <test> else <int>) | (<int> + (<test>)) | STEPS[<int>] | PRICES[<key>]
        | PRICES.get(<key>, <int>) | d[<key>] | d.get(<key>, -1) | len(d) | <list>[<int>] | <list>[-1] | len(<list>)
        | sum(<list>) | max(<list>) | min(<list>, default=<int>) | digest(<list>) | push(<mine>, <int>)
        | <box>.add(<int>) | <box>.twice | <box>.fee() | <box>.FEE | Box.clip(<int>) | scale(<int>)
        | scale(<int>, plus=<int>) | scale(by=<small>, n=<int>) | depth(<small>) | twice(scale, <int>)
        | twice(<box>.add, <int>) | <color>.value | (Level.HIGH + <int>) | <tuple>[<int>]
        | divmod(<int>, <int>)[<small>] | Pair(<int>).right | Pair(<int>, <int>).left | Cart(<int>).total
        | (y := <int>) | int(<real>) | round(<real>) | math.floor(<real>) | math.ceil(<real>) | 2 ** <small>
        | (<int> << <small>) | (<int> >> 1) | (<int> & 3) | len(<key>) | int(<test>) | measure(<int>)
        | random.randrange(<int>) | random.randint(<int>, <int>) | sum(k * <small> for k in <items> if k != <int>)
        | sum(x for x in range(<small>)) | sum(i * k for i, k in enumerate(<list>))
        | sum(j - k for j, k in zip(<list>, <items>)) | late | k | twice(lambda n: n + x, <int>) | len(<set>)
        | round(<int>, -1) | Color(<int>).value | ~<int> | (<rare>) | (<rare>) | (<rare>) | (<rare>) | (<rare>)
        | (<rare>) | (<rare>) | (<rare>) | (<rare>) | (<rare>) | (<rare>) | (<rare>)""",
    "rare": """<list>.count(<int>) | <list>.index(<int>) | <tuple>.index(<int>) | <mine>.pop(<int>) | d.pop(<key>)
        | d.pop(<key>, <int>) | d.setdefault(<key>, <int>) | digest(<list>[<maybe>:<maybe>]) | digest(<list>[::-1])
        | digest(list(reversed(<list>))) | digest(sorted(<list>, key=abs, reverse=<test>))
        | max(<items>, key=lambda n: n % 2, default=-1) | next((k for k in <items> if <test>), <int>)
        | next(k for k in <items>) | math.prod(<items>) | len(<set> - <set>) | sum(<set>) | min(<set>, default=9)
        | {<int>: 1, <int>: 2, True: 3}[<int>] | len({k % 2: k for k in <items>})
        | {k: k + 1 for k in <items>}[<int>] | sum(v * len(n) for n, v in d.items())
        | sum(j * k for j in <items> for k in range(b) if j > k) | sum(push(<mine>, k) for k in range(b))
        | sum([(y := y + k) for k in <items>]) | spread(<int>, *<tuple>) | spread(*<list>, last=<int>)
        | scale(*<tuple>) | scale(<int>, **{'by': <int>}) | Pair(*<tuple>).right
        | Pair(<int>)._replace(right=<int>)[1] | grid[<small>][<int>] | boxes[<int>].v | [p, q][<int>].add(<int>)
        | sum(box.v for box in boxes) | counter() | adder(<int>)(<int>) | (scale if <test> else abs)(<int>)
        | guarded(<int>) | max(<tuple>, <tuple>)[0] | digest(<list> * <small>) | digest(<tuple> + <tuple>)
        | len(range(<int>, <int>, -2)) | range(<int>, 9, 2)[<int>] | Level(<int>) + 0 | len(<color>.name)
        | (<int> ** <small>) | (<test>) & (<test>) | (<test>) ^ (<test>) | random.choice(<list>)
        | round(<int>, <int> % 3 - 2) | sum(j for j, k in zip(<list>, <items>, strict=True)) | max(<any>, <any>)
        | <any> + <any> | -<any> | len(<any>)""",
    "change": """<mine>.insert(<int>, <int>) | <mine>.remove(<int>) | <mine>.extend(<items>) | <mine>.sort()
        | <mine>.reverse() | <mine>.clear() | alias = <mine>.copy() | del <mine>[<int>] | del d[<key>] | del late
        | d.update({<key>: <int>}) | d = {**d, <key>: <int>} | x, *xs = <list> | *alias, y = <tuple>
        | grid[<small>].append(<int>) | grid[0] = <mine> | boxes.append(<box>) | boxes[<int>].v += <int>
        | (x, y), u = <tuple>, <maybe> | x = xs[x] = <int> | alias += <tuple> | cart = Cart(<int>, <mine>)
        | p.FEE = <int> | x += (x := <int>) | p.v += p.add(<int>) | print(<int>, <box>.add(1)) | c = <color>""",
    "small": "b | b | 0 | 1 | 2 | 3 ||| (<int> % 3) | len(ys) | min(<int>, 3)",
    "real": """r | z | HALF | 1.5 | 0.25 ||| (<real> + <int>) | (<real> * 2) | (<int> / <int>) | (<real> / <real>)
        | (<real> // <real>) | (<real> % 2) | float(<int>) | abs(<real>) | min(<real>, <int>) | round(<real>, 1)
        | (<real> or <int>) | <real> ** 2 | 2 ** (<small> - 2)""",
    "maybe": "t | t | u | None ||| <int> | d.get(<key>) | (<int> if <test> else None) | (<maybe> and <int>)",
    "test": """t is None | u is not None | x | not t | b | xs | s | flip() | a < b | x == y ||| <int> < <int>
        | <int> <= <int> | <int> == <int> | <int> != <maybe> | <int> > <maybe> | 0 <= <int> < <int> | <int>
        | (<test> and <test>) | (<test> or <test>) | (not <test>) | <real> < <real> | <real> == <int>
        | <int> in <items> | <int> not in <set> | <key> in d | <key> == <key> | <color> is <color>
        | <color> != <color> | <color>.warm() | <color> in (Color.RED, Color.BLUE) | p is q | p == q | xs is alias
        | <list> == <list> | <tuple> < <tuple> | <tuple> == <tuple> | Version(<int>) <= Version(<int>, <int>)
        | Cart(<int>) == cart | <set> <= <set> | any(k > <int> for k in <items>) | all(<int> // k for k in <items>)
        | isinstance(<any>, int) | isinstance(<any>, (bool, float)) | isinstance(<box>, Crate) | bool(<any>)
        | (<test>) == 1 | <any> == <any> | <key>.startswith('z') | Level.LOW | <list> | <any> is None""",
    "any": "x | t | s | c | r | True ||| <int> | <real> | <maybe> | (<test>) | <tuple> | <key>",
    "key": "s | s | 'a' | 'b' | 'c' ||| (<key> if <test> else <key>) | (s or 'a') | (s + 'z')",
    "color": "c | c | Color.RED | Color.BLUE ||| (<color> if <test> else <color>)",
    "box": "p | q ||| (p if <test> else q) | Crate(<int>)",
    "mine": "xs | alias | cart.lines ||| (xs if <test> else alias)",
    "list": """xs | alias | ys | cart.lines ||| [<int>, <int>] | [k + <int> for k in <items> if <test>]
        | (<list> + <list>) | list(<items>) | sorted(<list>) | <list>[1:] | (<list> or [<int>])
        | [x for x in <list> if x]""",
    "items": """ys | STEPS | range(b) | range(2) ||| list(<list>) | range(<small>, 4) | range(<small>, -1, -1)
        | <tuple> | range(0, <small> + 2, 2)""",
    "tuple": "(x, y) | (a, b) | STEPS ||| (<int>, <int>) | Pair(<int>) | divmod(<int>, 3) | (<int>,)",
    "set": "{1, 2} | {a, b} ||| {<int>, <int>} | {k for k in <items>} | (<set> & <set>) | set(<list>)",
    "target": "x | x | y | p.v | q.v | cart.total ||| <mine>[<int>] | d[<key>] | <box>.v",
    "error": 'ValueError | Refused | KeyError | Late(x) ||| Refused(f"{<int>} is bad") | Late(<int>)',
    "caught": """ValueError | Refused | Exception | ArithmeticError | LookupError | TypeError | NameError
        | (KeyError, ZeroDivisionError) | AssertionError | AttributeError""",
    "simple": """<target> = <int> | <target> = <int> | <target> += <int> | <target> -= <int> | x //= <int>
        | u = <maybe> | z = <real> | z += <real> | x, y = y, x + <int> | x, y = <tuple> | x = <target> = <int>
        | y: int = <int> | late = <int> | <mine>.append(<int>) | alias = <mine> | q = <box>
        | move(<box>, <box>, <int>) | <box>.add(<int>) | assert <test>, 'no' | pass | logging.debug('%s', <int>)
        | xs += [<int>] | xs = <list> + [] | x, y = <list> | <target>, <target> = <int>, <int> | p.twice = 1
        | Version(1).major = <int> | x = <test> | x = <maybe> | y = <mine>.pop() | <change> | <change> | <change>
        | <change> | <change>""",
    "leave": "return <int> | return <any> | return | raise <error> | raise <error>",
}
_OPTIONS = {
    name: [[form.strip() for form in part.split("|")] for part in forms.split("|||")] for name, forms in _FORMS.items()
}
# `...` stands for a block, and `@` for the body of a loop.
_COMPOUND = [
    "if <test>:|...",
    "if <test>:|...|else:|...",
    "if <test>:|...|elif <test>:|...|else:|...",
    "for k in <items>:|@",
    "for k in <items>:|@|else:|...",
    "for i, k in enumerate(list(<list>)):|@",
    "for c in Color:|@",
    "for k in <mine>:|    if len(xs) + len(alias) + len(cart.lines) + len(grid[1]) > 9:|        break|@",
    "for s in list(d):|@",
    "match <tuple>:|    case (0, y):|    ...|    case (x, 1, *_) OR (x,):|    ...",
    "fuel# = <small>|while (fuel# := fuel# - 1) >= 0 and <test>:|@|else:|...",
    "try:|...|except <caught>:|...",
    "try:|...|except <caught>:|...|except <caught>:|...|    raise|else:|...",
    "try:|...|except Late as error:|...|finally:|...",
    "try:|...|except <caught> as late:|    y += 1",
    "try:|...|finally:|...",
    "match <maybe>:|    case 0 OR 2:|    ...|    case None:|    ...|    case y if <test>:|    ...",
    "match <color>:|    case Color.RED:|    ...|    case _:|    ...",
    "match <key>:|    case 'a':|    ...|    case '' OR 'zz':|    ...",
    "def inner(n, by=<int>):|    return n + by + x|...|y = inner(<int>)",
]


def random_program(rng):
    """Returns a module whose function `f` takes PARAMETERS."""

    def expand(text, depth=2):
        def pick(match):
            options = _OPTIONS[match[1]]
            if len(options) == 1:
                return expand(rng.choice(options[0]), depth)
            return expand(rng.choice(options[-1 if depth > 0 and rng.random() < 0.6 else 0]), depth - 1)

        return re.sub(r"<([a-z]+)>", pick, text)

    def block(depth, in_loop):
        lines = []
        for _ in range(rng.randrange(1, 3) + (depth == 2)):
            chance = rng.random()
            if depth and chance < 0.5:
                lines += compound(depth, in_loop)
            elif chance < 0.85:
                lines.append(expand("<simple>"))
            else:
                leave = rng.choice(["break", "continue"]) if in_loop and rng.random() < 0.6 else "<leave>"
                lines += [expand("if <test>:"), "    " + expand(leave)]
        return lines

    def compound(depth, in_loop):
        lines = []
        for line in rng.choice(_COMPOUND).replace("#", str(depth)).split("|"):
            if line.strip() in ("...", "@"):
                indent = "" if lines[-1].endswith(" + x") else "    " + line.rstrip(".@")
                lines += [indent + inner for inner in block(depth - 1, in_loop or line == "@")]
            else:
                lines.append(expand(line).replace(" OR ", " | "))
        return lines

    body = [*START, "if a > 0:", "    late = k = 1", *block(2, False), END]
    return f"{PRELUDE}def f({', '.join(PARAMETERS)}):\n" + "".join(f"    {line}\n" for line in body)


def function_of(program):
    """Returns the random part of a program, with its line numbers, for a failure's message."""
    return "\n".join(f"{k} {line}" for k, line in enumerate(program.splitlines(), 1) if k > PRELUDE.count("\n"))


def random_arguments(rng):
    return {name: rng.choice(values) for name, (_, values) in PARAMETERS.items()}


class CPython:
    """Runs a program. Its stubs give seeded values, and `drawn` lists those of the last call."""

    def __init__(self, program, rng):
        self.drawn = []
        self._names = {"__name__": "builtins", "print": lambda *args: None}
        exec(compile(program, "program", "exec"), self._names)
        self._names["flip"] = self._stub("flip", lambda: rng.random() < 0.5)
        self._names["measure"] = self._stub("measure", lambda n: rng.randrange(-2, 4))
        choice = self._stub("random.choice", lambda items: rng.choice(range(len(items))))
        built_in = {name: self._stub(f"random.{name}", getattr(rng, name)) for name in ("randrange", "randint")}
        self._names["random"] = SimpleNamespace(choice=lambda items: items[choice(items)], **built_in)

    def _stub(self, name, draw):
        def call(*args):
            self.drawn.append((name, draw(*args)))
            return self.drawn[-1][1]

        return call

    def outcome(self, arguments):
        """Returns the `repr` of what `f` returns, or the name and line of what it raises."""
        self.drawn = []
        own = {"c": self._names["Color"][arguments["c"]], "r": float(arguments["r"]), "ys": list(arguments["ys"])}
        try:
            return re.sub(r"<([\w.]+): \d>", r"\1", repr(self._names["f"](**arguments | own)))
        except Exception as error:
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "program"]
            # CPython 3.11 can give the line before for a local that has no value.
            return type(error).__name__, ANY if isinstance(error, UnboundLocalError) else frames[-1].lineno
