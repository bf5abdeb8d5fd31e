"""Seeded code that passes a table around. Whatever CPython then changes, the analysis must have said can be changed."""

import copy
import random
from contextlib import suppress

from logic_actors.language.python.modules import parse_module

TABLES = ("[[[1], [2]], [[3], [4]]]", "{0: [[1], [2]], 1: {0: [3], 1: [4]}}")
VALUES = (
    "{}[0]", "{}[1]", "{}[-1]", "{}[:]", "{}.get(0)", "{}.copy()", "{}.values()", "{}.items()", "list({})", "dict({})",
    "sorted({})", "max({})", "enumerate({})", "zip({}, (1, 2))", "reversed({})", "[{}]", "(0, {})", "({} + [])",
    "({} or 0)", "({} if 1 else 0)", "[k for k in {}]", "[v for _, v in {}]", "[*{}]", "same({})", "sum({}, [])",
)  # fmt: skip
STATEMENTS = (
    "x = {}", "x = {}", "for x in {}: pass", "for _, x in {}: pass", "x, _ = {}", "_, x = {}", "_, *x = {}",
    "y = []; y += {}; x = y",
)  # fmt: skip
ENDS = ("x.clear()", "x[0] = 7", "x += [7]", "del x[0]", "clear(x)", "clear(target=x)", "len(x)")


def first_changed(old, new, objects, depth=0):
    """Returns the least depth at which an object was changed, given what each held before."""
    if not isinstance(old, list | dict):
        return None
    held = objects[id(new)]
    now = list(new.values() if isinstance(new, dict) else new)
    if len(now) != len(held) or any(a is not b for a, b in zip(now, held, strict=True)):
        return depth
    pairs = zip(old.values() if isinstance(old, dict) else old, now, strict=True)
    return min(filter(None, (first_changed(a, b, objects, depth + 1) for a, b in pairs)), default=None)


def contents(value):
    items = list(value.values() if isinstance(value, dict) else value)
    inner = [contents(item) for item in items if not isinstance(item, int)]
    return {id(value): items} | {key: held for each in inner for key, held in each.items()}


def test_no_change_lies_above_the_escape():
    rng, changes = random.Random(0), 0
    for _ in range(2500):
        steps = [rng.choice(STATEMENTS).format(rng.choice(VALUES).format("x")) for _ in range(rng.randint(1, 3))]
        body = "".join(f"    {line}\n" for line in ("x = T", *steps, rng.choice(ENDS)))
        source = f"T = {rng.choice(TABLES)}\ndef same(v): return v\ndef clear(target): target.clear()\ndef g():\n{body}"
        exec(source, scope := {})
        old, objects = copy.deepcopy(scope["T"]), contents(scope["T"])
        with suppress(TypeError, LookupError, AttributeError, ValueError):
            scope["g"]()
        if (depth := first_changed(old, scope["T"], objects)) is not None:
            changes += 1
            assert parse_module("m", source).effects.escapes["T"].depth <= depth, source
    assert changes > 100
