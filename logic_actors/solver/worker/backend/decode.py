"""Reads Python values out of a Z3 model."""

import ctypes
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

import z3
from z3 import z3core as c

from logic_actors.language.terms import BOOL, DEFAULTS, INT, REAL, Sort, Term, TypedSort, Value
from logic_actors.language.values import to_wire
from logic_actors.solver.replayed import Replayed
from logic_actors.solver.worker.backend.encode import Ast, Asts

LONGEST_STRING = 100_000
LONGEST_TEXT = 2000


@dataclass(frozen=True, eq=False)
class Opaque:
    """A value that Python cannot hold: an irrational, or one of a bundle's sorts."""

    text: str
    expression: Any
    """Z3's own value or, for a `TypedSort`, the value of each of the name's variables."""


Found: TypeAlias = Value | Opaque


def on_wire(values: dict[str, Found]) -> dict[str, Any]:
    shown = {name: value.text if isinstance(value, Opaque) else to_wire(value) for name, value in values.items()}
    return Replayed(shown, values.replay) if isinstance(values, Replayed) else shown


class Z3Model:
    def __init__(self, asts: Asts, solver: Any) -> None:
        self._asts = asts
        self._model = z3.ModelRef(c.Z3_solver_get_model(asts.ref, solver.solver), asts.context)

    def value(self, name: str, sort: Sort) -> Found:
        if isinstance(sort, TypedSort):
            return self._typed_value(name, sort)
        ref, constant = self._asts.ref, self._asts.constant(name, sort)
        if sort in DEFAULTS:
            ast = c.Z3_model_get_const_interp(ref, self._model.model, c.Z3_get_app_decl(ref, constant))
            if not ast:
                return DEFAULTS[sort]
            if sort == BOOL and (truth := c.Z3_get_bool_value(ref, ast)) != z3.Z3_L_UNDEF:
                return bool(truth == z3.Z3_L_TRUE)
            if sort == INT and c.Z3_get_ast_kind(ref, ast) == z3.Z3_NUMERAL_AST:
                return int(c.Z3_get_numeral_string(ref, ast))
        return self.evaluate(constant)

    def _typed_value(self, name: str, sort: TypedSort) -> Found:
        used: dict[Term, Found] = {}

        def read(variable: Term) -> Value:
            value = used[variable] = self.value(variable.args[0], variable.sort)
            if isinstance(value, Opaque):
                return Fraction(value.text.rstrip("?")) if variable.sort is REAL else value.text
            return value

        value = sort.decode(name, read)
        return Opaque(f"{value}?", used) if any(isinstance(part, Opaque) for part in used.values()) else value

    def evaluate(self, ast: Ast) -> Found:
        value = self._model.eval(self._asts.wrap(ast), model_completion=True)
        if z3.is_true(value) or z3.is_false(value):
            return bool(z3.is_true(value))
        if z3.is_algebraic_value(value):
            return Opaque(value.as_decimal(10), value)
        if z3.is_arith(value) and (number := _number(value)) is not None:
            return number.numerator if number.denominator == 1 else number
        if z3.is_string(value) and (text := _string(value)) is not None:
            return text
        shown = " ".join(value.sexpr().split()) if "\n" in value.sexpr() else value.sexpr()
        if z3.is_const(value) and shown.startswith("|"):
            shown = shown.strip("|")
        return Opaque(shown if len(shown) <= LONGEST_TEXT else shown[:LONGEST_TEXT] + "...", value)


def _number(value: Any) -> Fraction | None:
    if z3.is_int_value(value) or z3.is_rational_value(value):
        return Fraction(c.Z3_get_numeral_string(value.ctx_ref(), value.ast))
    if z3.is_app_of(value, z3.Z3_OP_POWER):  # Z3 leaves large powers unevaluated.
        base, exponent = map(_number, value.children())
        if base and exponent is not None and exponent.denominator == 1 and 0 <= exponent <= 10_000:
            return base**exponent.numerator
    return None


def _string(value: Any) -> str | None:
    """Returns the string, or None if Python cannot hold it. Z3 writes long ones as concatenations of powers."""
    if z3.is_string_value(value):
        length = c.Z3_get_string_length(value.ctx_ref(), value.ast)
        codes = (ctypes.c_uint * length)()
        c.Z3_get_string_contents(value.ctx_ref(), value.ast, length, codes)
        return None if any(0xD800 <= code <= 0xDFFF for code in codes) else "".join(map(chr, codes))
    if z3.is_app_of(value, z3.Z3_OP_SEQ_CONCAT):
        parts = [_string(part) for part in value.children()]
        return None if None in parts else "".join(part or "" for part in parts)
    if z3.is_app(value) and value.decl().name().endswith(".power"):
        base, count = _string(value.arg(0)), _number(value.arg(1))
        if base is not None and count is not None and len(base) * count <= LONGEST_STRING:
            return base * int(count)
    return None
