"""Translates formulas into Z3 terms.

This is the hot path, so it calls Z3's C functions and counts references itself: the Python wrappers cost four times as
much.
"""

import ctypes
from collections.abc import Callable, Container, Iterable
from typing import Any, Final, TypeAlias

import z3
from z3 import z3core as c

from logic_actors.language.formulas import Formula
from logic_actors.language.terms import BOOL, INT, REAL, STRING, Sort, Term
from logic_actors.solver.worker.backend.smtlib import Needs, SmtlibLoader

Ast: TypeAlias = Any

HOLDS: Final = "holds"
"""The `op` of a term that stands for another formula."""
READY: Final = "ready"
"""The `op` of a term that stands for a Z3 expression."""

VARIADIC: dict[str, Callable[..., Ast]] = {
    "and": c.Z3_mk_and,
    "or": c.Z3_mk_or,
    "+": c.Z3_mk_add,
    "-": c.Z3_mk_sub,
    "*": c.Z3_mk_mul,
    "distinct": c.Z3_mk_distinct,
    "str.++": c.Z3_mk_seq_concat,
    "exists": lambda ref, count, parts: c.Z3_mk_exists_const(ref, 0, count - 1, array(parts[1:]), 0, None, parts[0]),
}
FIXED: dict[str, Callable[..., Ast]] = {
    "=": c.Z3_mk_eq,
    "xor": c.Z3_mk_xor,
    "=>": c.Z3_mk_implies,
    "/": c.Z3_mk_div,
    "div": c.Z3_mk_div,
    "mod": c.Z3_mk_mod,
    "<": c.Z3_mk_lt,
    "<=": c.Z3_mk_le,
    ">": c.Z3_mk_gt,
    ">=": c.Z3_mk_ge,
    "str.prefixof": c.Z3_mk_seq_prefix,
    "str.suffixof": c.Z3_mk_seq_suffix,
    "str.contains": c.Z3_mk_seq_contains,
    "not": c.Z3_mk_not,
    "neg": c.Z3_mk_unary_minus,
    "to_real": c.Z3_mk_int2real,
    "to_int": c.Z3_mk_real2int,
    "str.len": c.Z3_mk_seq_length,
    "ite": c.Z3_mk_ite,
}
SPARE_CONSTANTS = 2000


def array(asts: list[Ast]) -> Any:
    return (z3.Ast * len(asts))(*asts)


def _weakened(term: Term, formula: Formula) -> Term:
    """Makes an assertion true wherever a run is cut, so that no `unsat` rests on what such a run would give."""
    return Term("or", (*(cut.when for cut in formula.cuts), term), BOOL) if term.sort == BOOL else term


class Asts:
    """One Z3 context, and the terms built in it."""

    def __init__(self, context: Any = None) -> None:
        self.context = context or z3.Context()
        self.ref = self.context.ref()
        self.parser: SmtlibLoader | None = None
        self.needs: Needs = lambda what, skip: []
        self._sorts: dict[Sort, Any] = {
            BOOL: z3.BoolSort(self.context),
            INT: z3.IntSort(self.context),
            REAL: z3.RealSort(self.context),
            STRING: z3.StringSort(self.context),
        }
        self._truths = z3.BoolVal(False, self.context), z3.BoolVal(True, self.context)
        self._scratch = z3.AstVector(ctx=self.context)
        """Keeps the parts of a term alive until the whole holds them."""
        self._built: dict[Formula, Ast] = {}
        self._maybe_unused: list[Formula] = []
        self._constants: dict[tuple[str, Sort], Ast] = {}

    def of(self, formula: Formula) -> Ast:
        """Returns the formula's Z3 term, which stays valid until a `sweep` frees it."""
        ast = self._built.get(formula)
        if ast is None:
            if formula.term is not None:
                ast = self._build(formula, _weakened(formula.term, formula) if formula.cuts else formula.term)
            else:
                assertions = self.reader().assertions(formula)
                whole = assertions[0] if len(assertions) == 1 else z3.And(assertions, self.context)
                ast = whole.ast
            c.Z3_inc_ref(self.ref, ast)
            self._built[formula] = ast
            self._maybe_unused.append(formula)
        return ast

    def expression(self, formula: Formula) -> Any:
        """Returns the formula wrapped for Z3's Python API, which slow paths use."""
        return self.wrap(self.of(formula))

    def wrap(self, ast: Ast) -> Any:
        return z3.z3._to_expr_ref(ast, self.context)

    def constant(self, name: str, sort: Sort) -> Ast:
        ast = self._constants.get((name, sort))
        if ast is None:
            basic = self._sorts.get(sort)
            z3_sort = self.reader().sort(str(sort)) if basic is None else basic
            ast = c.Z3_mk_const(self.ref, c.Z3_mk_string_symbol(self.ref, name), z3_sort.ast)
            if basic is None:  # The text may name another sort after the next edit.
                c.Z3_ast_vector_push(self.ref, self._scratch.vector, ast)
            else:
                c.Z3_inc_ref(self.ref, ast)
                self._constants[name, sort] = ast
        return ast

    def reader(self) -> SmtlibLoader:
        if self.parser is None:
            self.parser = SmtlibLoader(self.context, self.needs)
        return self.parser

    @property
    def has_recursion(self) -> bool:
        return self.parser is not None and self.parser.has_recursion

    def retire(self, formulas: Iterable[Formula]) -> None:
        self._maybe_unused += formulas

    def sweep(self, stored: Container[Formula], names: int) -> None:
        """Frees the terms of all formulas but the stored ones."""
        ref = self.ref
        for formula in self._maybe_unused:
            if formula not in stored and (ast := self._built.pop(formula, None)) is not None:
                c.Z3_dec_ref(ref, ast)
        self._maybe_unused.clear()
        c.Z3_ast_vector_resize(ref, self._scratch.vector, 0)
        if len(self._constants) > 2 * names + SPARE_CONSTANTS:
            self._free(self._constants)

    def close(self) -> None:
        """Frees every term, for a context that other models go on using."""
        self._free(self._built)
        self._free(self._constants)

    def _free(self, asts: dict[Any, Ast]) -> None:
        for ast in asts.values():
            c.Z3_dec_ref(self.ref, ast)
        asts.clear()

    def _build(self, formula: Formula, root: Term) -> Ast:
        # No recursion: a table of thousands of rows is a chain that deep.
        ref, scratch, keep = self.ref, self._scratch.vector, c.Z3_ast_vector_push
        made: dict[Term, Ast] = {}
        stack = [(root, False)]
        while stack:
            term, ready = stack.pop()
            op, args = term.op, term.args
            if ready:
                if op in FIXED:
                    ast = FIXED[op](ref, *[made[part] for part in args])
                elif op == "apply":
                    ast = self._apply(formula, term, [made[part] for part in args[1:]])
                else:
                    ast = VARIADIC[op](ref, len(args), array([made[part] for part in args]))
            elif term in made:
                continue
            elif op == "var":
                made[term] = self.constant(args[0], term.sort)
                continue
            elif op == "lit":
                ast = self._literal(args[0], term.sort)
            elif op == HOLDS:
                ast = self.of(args[0])
            elif op == READY:
                ast = args[0].ast
            else:
                stack.append((term, True))
                stack += [(part, False) for part in (args[1:] if op == "apply" else args)]
                continue
            keep(ref, scratch, ast)
            made[term] = ast
        return made[root]

    def _literal(self, value: Any, sort: Sort) -> Ast:
        if sort == BOOL:
            return self._truths[value].ast
        if sort == STRING:
            return c.Z3_mk_u32string(self.ref, len(value), (ctypes.c_uint * len(value))(*map(ord, value)))
        z3_sort = self._sorts[sort] if sort in self._sorts else self.reader().sort(str(sort))
        return c.Z3_mk_numeral(self.ref, str(value), z3_sort.ast)

    def _apply(self, formula: Formula, term: Term, operands: list[Ast]) -> Ast:
        sorts = tuple(str(part.sort) for part in term.args[1:])
        applied, stand_ins = self.reader().application(term.args[0], sorts, str(term.sort), formula.key)
        if not operands:
            return applied.ast
        originals = array([stand_in.ast for stand_in in stand_ins])
        return c.Z3_substitute(self.ref, applied.ast, len(operands), originals, array(operands))
