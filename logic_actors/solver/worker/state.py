"""Edits the solver's model: by stored changes, by trial writes that can be taken back, and by a query's own texts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from logic_actors.errors import ToolError
from logic_actors.language.errors import CompileError
from logic_actors.language.inputs import Input, Key, Role, Sorts
from logic_actors.language.program import Edit
from logic_actors.language.term_builders import FALSE
from logic_actors.language.terms import BOOL, INT, REAL, STRING, Sort, TypedSort, Value
from logic_actors.language.values import TypedValue
from logic_actors.limits import Limits
from logic_actors.solver.protocol import Sync
from logic_actors.solver.requests import Expected, Logic, ValidateWrite
from logic_actors.solver.worker.backend.engine import Engine
from logic_actors.solver.worker.backend.validation import validate_smtlib
from logic_actors.solver.worker.indexed_model import STORED_ROLES, IndexedModel, compiler_inputs

TYPES: dict[Sort | None, tuple[type, ...]] = {BOOL: (bool,), INT: (int,), REAL: (int, Fraction), STRING: (str,)}
INHERITED = Key(Role.SORTS, "inherited")


@dataclass
class Write:
    """An edit of the stored items that can still be taken back."""

    changes: Mapping[str, Logic | None]
    former: Mapping[str, Logic | None]
    sorts: Mapping[str, str]
    former_sorts: Mapping[str, str]
    edit: Edit


class SolverState(IndexedModel):
    def __init__(self, engine: Engine, limits: Limits) -> None:
        super().__init__(engine, limits)
        self.uncompilable: dict[str, tuple[Logic, ToolError]] = {}
        """Stored items that are kept out of `items`. Only a store written by the original server has any."""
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
            for id, seconds in sync.timed_out.items():
                self._recall_timeout(id, seconds)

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
        self._index_items(changes)

    def _edit(self, texts: Mapping[Key, Input | None], *, probe: bool, whole: bool) -> Edit:
        self.prover.forget()
        edit = self.program.edit(texts, keep_definitions=not whole)
        try:
            validate_smtlib(self.engine, self.program, edit, texts, probe=probe)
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


def _is_of_sort(value: Value, sort: Sort | None) -> bool:
    if isinstance(sort, TypedSort):
        return isinstance(value, TypedValue) and sort.equals("", value) is not FALSE
    return type(value) in TYPES.get(sort, ())


def _stored_keys(edit: Edit) -> list[Key]:
    return [key for key in edit.recompiled if key.role in STORED_ROLES]
