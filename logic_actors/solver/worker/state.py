"""The solver's copy of a session's bundles, rules and expectations, and every cache that follows them."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction

from logic_actors.errors import Code, ToolError
from logic_actors.language.errors import CompileError, Place, describe
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Facts, Input, Key, Lang, Role, Sorts, Text
from logic_actors.language.parts import defined_names
from logic_actors.language.program import Edit, Program
from logic_actors.language.symbols import discard
from logic_actors.language.term_builders import FALSE
from logic_actors.language.terms import BOOL, INT, REAL, STRING, Sort, TypedSort, Value
from logic_actors.language.values import TypedValue
from logic_actors.limits import Limits
from logic_actors.model.items import ExpectationKind
from logic_actors.solver.protocol import Sync
from logic_actors.solver.requests import Expected, Logic, Statement, ValidateWrite
from logic_actors.solver.worker.backend.engine import Engine
from logic_actors.solver.worker.backend.smtlib import Rejected
from logic_actors.solver.worker.search.prover import Prover
from logic_actors.solver.worker.search.slicing import DependencyGraph, links
from logic_actors.solver.worker.search.taint import Taint
from logic_actors.solver.worker.search.witness import Witness
from logic_actors.solver.worker.verdict_cache import VerdictCache

ASSERTED = (Role.BUNDLE, Role.RULE)
STORED_ROLES = (*ASSERTED, Role.EXPECTATION, Role.EXPECTATION_FACTS)
TYPES: dict[Sort | None, tuple[type, ...]] = {BOOL: (bool,), INT: (int,), REAL: (int, Fraction), STRING: (str,)}
INHERITED = Key(Role.SORTS, "inherited")


def compiler_inputs(id: str, item: Logic | None) -> dict[Key, Input]:
    if isinstance(item, Statement):
        text: dict[Key, Input] = {Key(Role.BUNDLE if item.is_bundle else Role.RULE, id): Text(item.lang, item.text)}
        return text | {Key(Role.BUNDLE, id): Text(Lang.PYTHON, item.code)} if item.code else text
    found: dict[Key, Input] = {}
    if item is not None and item.claim is not None:
        found[Key(Role.EXPECTATION, id)] = item.claim
        if item.facts:
            found[Key(Role.EXPECTATION_FACTS, id)] = Facts(item.facts)
    return found


@dataclass
class Write:
    """An edit of the stored items that can still be taken back."""

    changes: Mapping[str, Logic | None]
    former: Mapping[str, Logic | None]
    sorts: Mapping[str, str]
    former_sorts: Mapping[str, str]
    edit: Edit


class SolverState:
    def __init__(self, engine: Engine, limits: Limits) -> None:
        self.engine = engine
        self.limits = limits
        self.program = Program(limits)
        self.graph = DependencyGraph()
        self.witness = Witness(self._invalidate)
        self.prover = Prover(engine, self.program, self.graph, self.witness)
        self.items: dict[str, Logic] = {}
        self.counts = dict.fromkeys((*ASSERTED, Role.EXPECTATION), 0)
        self.uncompilable: dict[str, tuple[Logic, ToolError]] = {}
        """Stored items that are kept out of `items`. Only a store written by the original server has any."""
        self.expectations = VerdictCache()
        self.raising = VerdictCache()
        """For each rule that can raise, `fail` if the other rules let it."""
        self.losing = VerdictCache()
        """For each rule with a part of the form `name == expression`, `fail` if it loses a case."""
        self._caches = (self.expectations, self.raising, self.losing)
        self.definers: dict[str, dict[Formula, None]] = {}
        """For each name, the rules that have such a part."""
        self.claims = DependencyGraph()
        """The expectations' claims and facts."""
        self.waived: set[str] = set()
        self.universal: set[str] = set()
        """The `always` and `never` expectations that are not waived."""
        self.relations: set[str] = set()
        """The expectations that relate two rules."""
        self._sorts: Mapping[str, str] = {}
        self._revision: int | None = None
        self._trial: Write | None = None
        self._taken_back: Write | None = None
        """The last trial, with the edit that undid it."""
        self._supposed: list[Edit] = []
        engine.asts.needs = self.program.declarations_for

    def catch_up(self, revision: int, sync: Sync | None) -> None:
        """Keeps the last trial write if the session stored exactly that, and takes it back otherwise."""
        trial = self._trial
        if self._revision != (revision if sync is None else sync.since):
            raise AssertionError(f"the solver holds revision {self._revision}, which the session does not expect")
        self._revision = revision
        if trial is not None and sync is not None and self._is_stored(trial, sync):
            self._trial = None
            self.witness.keep()
            for cache in self._caches:
                cache.keep()
            if not self.uncompilable:
                return
        else:
            self.take_back()
        if sync is not None:
            waiting = {id: item for id, (item, _) in self.uncompilable.items()}
            self._load({**waiting, **sync.changes}, sync.sorts)
            if sync.guesses:
                mentions, sort_of = self.graph.mentions, self.program.sort_of
                used = ((name, value) for name, value in sync.guesses.items() if name in mentions)
                self.witness.guess({name: value for name, value in used if _is_of_sort(value, sort_of(name))})

    def try_write(self, request: ValidateWrite) -> Write:
        """Makes the write until it is taken back. If it raises CompileError, nothing has changed."""
        sorts = self._sorts if request.sorts is None else request.sorts
        self._begin_trial()
        try:
            self._trial = self._write(request.changes, sorts, probe=True, whole=request.whole)
        except CompileError:
            self._roll_back()
            raise
        return self._trial

    def take_back(self) -> None:
        if (trial := self._trial) is not None:
            self.stop_supposing()
            self._trial, self._taken_back = None, replace(trial, edit=self._undo(trial.edit))
            self._set_items(trial.former, trial.former_sorts)
            self._roll_back()

    def try_again(self) -> None:
        """Makes the trial that was last taken back again, with the same formulas."""
        trial, self._taken_back = self._taken_back, None
        assert trial is not None
        self._begin_trial()
        self.prover.forget()
        edit = self.program.undo(trial.edit)
        self.engine.forget(edit.redefined)
        self._follow(edit)
        self._set_items(trial.changes, trial.sorts)
        self._trial = replace(trial, edit=edit)

    def require_whole(self) -> None:
        """Raises ToolError if a stored item does not compile, since a proof without it could be wrong."""
        if self.uncompilable:
            id, (_, error) = min(self.uncompilable.items())
            message = f"Stored item '{id}' does not compile, so nothing can be proved. Replace or remove it. {error}"
            raise ToolError(error.code, message, {**error.details, "id": id})

    def suppose(self, texts: Mapping[Key, Input], kept: int = 0) -> Edit:
        """Compiles a query's own texts beside the stored ones, in place of all but the first `kept` such edits."""
        self.stop_supposing(kept)
        self._supposed.append(self._edit(texts, probe=False, whole=False))
        return self._supposed[-1]

    @property
    def supposed_edits(self) -> int:
        return len(self._supposed)

    def stop_supposing(self, kept: int = 0) -> None:
        while len(self._supposed) > kept:
            self._undo(self._supposed.pop())

    def tidy(self) -> None:
        self.stop_supposing()
        self._taken_back = None
        self.prover.forget()
        self.engine.tidy(self.graph.formulas, len(self.program.names()))

    def formulas(self, role: Role, ids: Iterable[str]) -> tuple[Formula, ...]:
        return tuple([formula for id in ids for formula in self.program.formulas(Key(role, id))])

    def rule_ids(self) -> list[str]:
        return [id for id in self.items if self.is_rule(id)]

    def is_rule(self, id: str) -> bool:
        return isinstance(item := self.items.get(id), Statement) and not item.is_bundle

    def _begin_trial(self) -> None:
        self.stop_supposing()
        self.witness.save()
        for cache in self._caches:
            cache.save()

    def _roll_back(self) -> None:
        self.witness.restore()
        for cache in self._caches:
            cache.restore()

    def _is_stored(self, trial: Write, sync: Sync) -> bool:
        # By repr, because the facts 1, 1.0 and True are equal to Python and not to us.
        return sync.sorts == self._sorts and all(
            (item := sync.changes.get(id, trial.former.get(id))) == self.items.get(id)
            and (not isinstance(item, Expected) or repr(item) == repr(self.items[id]))
            for id in sync.changes.keys() | trial.changes.keys()
        )

    def _load(self, changes: dict[str, Logic | None], sorts: Mapping[str, str]) -> None:
        """Applies stored changes, and sets aside each item that does not compile."""
        self.uncompilable = {}
        while True:
            try:
                self._write(changes, sorts, probe=False, whole=True)
            except CompileError as error:
                id = error.key.id
                item = changes.get(id, self.items.get(id))
                if item is None or error.key.role not in STORED_ROLES:
                    raise
                self.uncompilable[id], changes[id] = (item, error.with_traceback(None)), None
            else:
                self.witness.keep()
                return

    def _write(
        self, changes: Mapping[str, Logic | None], sorts: Mapping[str, str], *, probe: bool, whole: bool
    ) -> Write:
        former = {id: self.items.get(id) for id in changes}
        texts: dict[Key, Input | None] = {}
        for id, item in changes.items():
            texts.update(dict.fromkeys(compiler_inputs(id, former[id])))
            texts.update(compiler_inputs(id, item))
        if sorts != self._sorts:
            texts[INHERITED] = Sorts(sorts) if sorts else None
        write = Write(changes, former, sorts, self._sorts, self._edit(texts, probe=probe, whole=whole))
        self._set_items(changes, sorts)
        return write

    def _set_items(self, changes: Mapping[str, Logic | None], sorts: Mapping[str, str]) -> None:
        self._sorts = sorts
        for id, item in changes.items():
            if (old := self.items.pop(id, None)) is not None:
                self.counts[_role(old)] -= 1
                self.expectations.remove(id)
                for group in (self.waived, self.universal, self.relations):
                    group.discard(id)
            if item is not None:
                self.items[id] = item
                self.counts[_role(item)] += 1
                if isinstance(item, Expected):
                    self._add_expectation(id, item)
        self._follow_unreadable(changes)

    def _add_expectation(self, id: str, expected: Expected) -> None:
        self.expectations.add(id)
        if expected.waived:
            self.waived.add(id)
        elif expected.kind in (ExpectationKind.ALWAYS, ExpectationKind.NEVER):
            self.universal.add(id)
        if expected.kind.relates_rules:
            self.relations.add(id)

    def _follow_unreadable(self, changes: Mapping[str, Logic | None]) -> None:
        """Finds again what depends on an unreadable item, and drops the verdicts on all that does or did."""
        former = self.prover.taint
        marked = [id for id, item in changes.items() if isinstance(item, Statement) and item.is_unreadable]
        if former.ids or marked:
            ids = former.ids.difference(changes).union(marked)
            self.prover.taint = Taint.of(ids, self.graph)
            both = Taint(former.ids | ids, former.names | self.prover.taint.names)
            keys = (key for id, item in self.items.items() for key in compiler_inputs(id, item))
            self._invalidate([*both.names, *(key for key in keys if both.touches(self.program.formulas(key)))])

    def _edit(self, texts: Mapping[Key, Input | None], *, probe: bool, whole: bool) -> Edit:
        self.prover.forget()
        edit = self.program.edit(texts, keep_definitions=not whole)
        try:
            with self._as_compile_error(texts):
                self._validate_smtlib(edit, probe)
        except CompileError:
            self.program.undo(edit)
            self.engine.forget(None)
            raise
        self._follow(edit)
        return edit

    def _follow(self, edit: Edit) -> None:
        """Brings the graph, the witness and the caches in line with an edit of the program."""
        if keys := _stored_keys(edit):
            self.witness.save()
            old, new = self._relink(keys, edit.recompiled)
            for name in {name for formula in old for name in formula.names}:
                if name not in self.graph.mentions or edit.resorted.get(name, (INT, REAL)) != (INT, REAL):
                    self.witness.move(name, None)
            self.witness.replace(old, new)

    def _undo(self, edit: Edit) -> Edit:
        self.prover.forget()
        keys = _stored_keys(edit)
        undone = self.program.undo(edit)
        self.engine.forget(edit.redefined)
        if keys:
            self._relink(keys, undone.recompiled)
            self.witness.restore()
        return undone

    def _validate_smtlib(self, edit: Edit, probe: bool) -> None:
        """Loads the edit's SMT-LIB text into Z3, since only Z3 can tell whether it is well formed."""
        self.engine.forget(edit.redefined)
        for declaration in edit.declared:
            self.engine.asts.reader().declare(declaration)
        for key in edit.recompiled:
            for formula in self.program.formulas(key):
                if formula.shared:
                    self.engine.asts.of(formula)
                    if probe:
                        self.engine.try_asserting(formula)

    @contextmanager
    def _as_compile_error(self, texts: Mapping[Key, Input | None]) -> Iterator[None]:
        try:
            yield
        except Rejected as rejected:
            cause = next((key for key in texts if key.role is Role.BUNDLE), next(iter(texts)))
            key = rejected.key or cause
            problem, place = rejected.problem, Place(rejected.line, rejected.column)
            hint = "Check the sorts and the number of arguments, and that every name is declared."
            if key not in texts:
                problem = f"it would not compile after this change to {describe(cause)}: {problem}"
                hint = "Change both in one logic_apply."
            error = CompileError(key, Code.PARSE_ERROR, problem, hint, place)
            error.culprit = cause.id
            raise error from None

    def _relink(
        self, keys: list[Key], before: Mapping[Key, tuple[Formula, ...]]
    ) -> tuple[list[Formula], list[Formula]]:
        """Brings the graph and the caches in line with the program. Returns the formulas removed and added."""
        asserted = [key for key in keys if key.role in ASSERTED]
        old = [formula for key in asserted for formula in before[key]]
        new = [formula for key in asserted for formula in self.program.formulas(key)]
        for formula in old:
            self._unlink(formula)
        for formula in new:
            self._link(formula)
        for key in keys:
            if key.role not in ASSERTED:
                for formula in before[key]:
                    self.claims.remove(formula)
                for formula in self.program.formulas(key):
                    self.claims.add(formula)
        self.engine.asts.retire(old)
        self._invalidate([*keys, *(name for formula in (*old, *new) for name in links(formula))])
        return old, new

    def _link(self, formula: Formula) -> None:
        self.graph.add(formula)
        if formula.key.role is not Role.RULE:
            return
        if formula.defined is not None:
            self.raising.add(formula.key.id)
        if names := defined_names(self.program, formula):
            self.losing.add(formula.key.id)
            for name in names:
                self.definers.setdefault(name, {})[formula] = None

    def _unlink(self, formula: Formula) -> None:
        self.graph.remove(formula)
        if formula.key.role is Role.RULE:
            self.raising.remove(formula.key.id)
            self.losing.remove(formula.key.id)
            for name in set(formula.defines or ()):
                discard(self.definers, name, formula)

    def _invalidate(self, marks: Iterable[Hashable]) -> None:
        for cache in self._caches:
            cache.invalidate(marks)


def _is_of_sort(value: Value, sort: Sort | None) -> bool:
    if isinstance(sort, TypedSort):
        return isinstance(value, TypedValue) and sort.equals("", value) is not FALSE
    return type(value) in TYPES.get(sort, ())


def _stored_keys(edit: Edit) -> list[Key]:
    return [key for key in edit.recompiled if key.role in STORED_ROLES]


def _role(item: Logic) -> Role:
    if isinstance(item, Expected):
        return Role.EXPECTATION
    return Role.BUNDLE if item.is_bundle else Role.RULE
