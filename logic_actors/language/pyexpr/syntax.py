"""The syntax tree of a Python-style rule."""

from collections.abc import Sequence
from typing import Any


class Node:
    """One construct. `at` is the index of its first token. Runs of one operator are flat, so length is not depth.

    | `op` | `args` | `value` |
    |---|---|---|
    | `lit` | | the value; a decimal is a `Fraction`, even if whole |
    | `name` | | its spelling |
    | `compare` `add` `multiply` `shift` | two or more operands | the operators between them |
    | `and` `or` `&` `\\|` `^` | operands | |
    | `not` `neg` `pos` `**` `iff` | operands | |
    | `implies` | condition, conclusion | the condition's first token, and the one after its last |
    | `if` | condition, then, else | |
    | `abs` `int` `float` `floor` `ceil` `len` `round` `range` `startswith` `endswith` | arguments | |
    | `sum` `min` `max` `all` `any` `xor` `distinct` | a collection, then any `start` or `default` | |
    | `call` | arguments | the name of a bundle's function |
    | `display` | members | `list`, `tuple` or `set` |
    | `dict` | key, value, key, value, ... | |
    | `index` | table, key | |
    | `comprehension` | element, then each `for` | `list`, `set` or `generator` |
    | `for` | collection, then each filter | the variable |
    """

    __slots__ = ("args", "at", "op", "value")

    def __init__(self, op: str, at: int, args: Sequence["Node"] = (), value: Any = None) -> None:
        self.op = op
        self.at = at
        self.args = args
        self.value = value


COLLECTIONS = frozenset({"display", "comprehension", "range"})
