"""The operators and reserved words of Python-style rules: every spelling, and how tightly each binds."""

import keyword

# Loosest first.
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
        COMPARE: ["== =", "!= ≠", "<", "<= ≤", ">", ">= ≥", "in", "not NOT"],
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
RUNS = {
    OR: "or",
    AND: "and",
    BIT_OR: "|",
    BIT_XOR: "^",
    BIT_AND: "&",
    SHIFT: "shift",
    ADD: "add",
    MULTIPLY: "multiply",
}
PREFIX = {
    "not": (NOT, "not"), "NOT": (NOT, "not"), "!": (UNARY, "not"), "-": (UNARY, "neg"), "−": (UNARY, "neg"),
    "+": (UNARY, "pos"),
}  # fmt: skip
TRUTHS = {"True": True, "true": True, "False": False, "false": False}
RESERVED = frozenset({*keyword.kwlist, *TRUTHS, "AND", "OR", "NOT"})
BRACKETS = {"(": (")", "tuple"), "[": ("]", "list"), "{": ("}", "set")}
POSTFIX = frozenset(".([")
