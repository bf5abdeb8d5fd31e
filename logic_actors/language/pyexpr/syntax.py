"""The syntax of Python-style rules: the tree, the reserved words, and each operator's spellings and precedence."""

import keyword
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(eq=False, repr=False, slots=True)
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
    | `for` | collection, then each filter | the variable, or several joined by commas |
    | `none` | | |
    | `attribute` | owner | the attribute |
    | `apply` | function, then arguments | the keywords of the last arguments |

    The last three, and `is`, compile only in a rule that uses a declared type or Python code.
    """

    op: str
    at: int
    args: Sequence["Node"] = ()
    value: Any = None
    function: Callable[[Mapping[str, Any]], Any] | None = None
    """The evaluator's form of it, once that has been needed."""


def walk(tree: Node) -> Iterator[Node]:
    waiting = [tree]
    while waiting:
        yield (node := waiting.pop())
        waiting += node.args


def is_tuple(node: Node) -> bool:
    return node.op == "display" and node.value == "tuple"


COLLECTIONS = frozenset({"display", "comprehension", "range"})

# Precedence levels, loosest first.
IFF, IMPLIES, CONDITIONAL, OR, AND, NOT, COMPARE, BIT_OR, BIT_XOR, BIT_AND, SHIFT, ADD, MULTIPLY, UNARY, POWER = range(
    15
)

INFIX = {
    spelling: (level, spellings.split()[0])
    for level, operators in {
        IFF: ["iff <=>"],
        IMPLIES: ["implies -> =>"],
        CONDITIONAL: ["if"],
        OR: ["or OR ||"],
        AND: ["and AND &&"],
        COMPARE: ["== =", "!= ≠", "<", "<= ≤", ">", ">= ≥", "in", "not NOT", "is"],
        BIT_OR: ["|"],
        BIT_XOR: ["^"],
        BIT_AND: ["&"],
        SHIFT: ["<<", ">>"],
        ADD: ["+", "- −"],
        MULTIPLY: ["* ×", "/", "//", "%"],
        POWER: ["**"],
    }.items()
    for spellings in operators
    for spelling in spellings.split()
}
RUNS = {OR: "or", AND: "and", BIT_OR: "|", BIT_XOR: "^", BIT_AND: "&", SHIFT: "shift", ADD: "add", MULTIPLY: "multiply"}
PREFIX = {
    "not": (NOT, "not"), "NOT": (NOT, "not"), "!": (UNARY, "not"), "-": (UNARY, "neg"), "−": (UNARY, "neg"),
    "+": (UNARY, "pos"),
}  # fmt: skip
TRUTHS = {"True": True, "true": True, "False": False, "false": False}
RESERVED = frozenset({*keyword.kwlist, *TRUTHS, "AND", "OR", "NOT"})
BRACKETS = {"(": (")", "tuple"), "[": ("]", "list"), "{": ("}", "set")}
POSTFIX = frozenset(".([")
