"""A solution of the whole model: the witness, with a region's new values laid over it."""

from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress

from logic_actors.language.formulas import CannotTell, Formula, Replay
from logic_actors.language.program import Program
from logic_actors.language.terms import DEFAULTS, SmtSort, TypedSort, Value
from logic_actors.solver.worker.backend.decode import Found, Opaque, Z3Model


class NeedsZ3(Exception):
    """Only Z3 can say what a name's value is, or whether a formula holds."""


class Solution(dict[str, Found]):
    """Each value is read from Z3 when it is first asked for, which must be before Z3's next check."""

    def __init__(
        self,
        program: Program,
        witness: Mapping[str, Value],
        constrained: Container[str],
        free: Container[str] = (),
        model: Callable[[], Z3Model] | None = None,
    ) -> None:
        super().__init__()
        self._constrained, self._free = constrained, free
        self._program, self._witness, self._get_model = program, witness, model
        self._model: Z3Model | None = None
        self._opaque: set[str] = set()

    @property
    def model(self) -> Z3Model:
        if self._model is None:
            assert self._get_model is not None
            self._model = self._get_model()
        return self._model

    def __missing__(self, name: str) -> Found:
        value: Found | None = None if name in self._free else self._witness.get(name)
        if value is None:
            sort = self._program.sort_of(name)
            assert sort is not None
            if name in self._free:
                value = self.model.value(name, sort)
            elif name in self._constrained or isinstance(sort, SmtSort):
                raise NeedsZ3
            else:
                value = sort.default() if isinstance(sort, TypedSort) else DEFAULTS[sort]
            if isinstance(value, Opaque):
                self._opaque.add(name)
        self[name] = value
        return value

    def read(self, names: Iterable[str]) -> bool:
        """Reads these names' values now, and returns whether none is opaque."""
        for name in names:
            if name not in self:
                self.__missing__(name)
        return not self._opaque or self._opaque.isdisjoint(names)

    def refutes(self, formulas: Iterable[Formula]) -> bool:
        """Returns whether a formula evaluates to false. Those that Python cannot evaluate are skipped."""
        return any(self.truth(formula) is False for formula in formulas)

    def replay(self, formulas: Iterable[Formula]) -> Replay:
        """Runs the formulas' Python code. Returns the first exception, and all that their stubs gave."""
        runs = []
        for formula in formulas:
            with suppress(CannotTell, NeedsZ3):
                if formula.explain is not None and self.read(formula.names):
                    runs.append(formula.explain(self))  # type: ignore[arg-type]
        raised = next((run.raised for run in runs if run.raised), None)
        return Replay(raised, tuple(draw for run in runs for draw in run.draws))

    def truth(self, formula: Formula) -> bool | None:
        """Evaluates the formula, or returns None if Python cannot."""
        if formula.evaluate is None or not self.read(formula.names):
            return None
        try:
            return formula.evaluate(self)  # type: ignore[arg-type]
        except CannotTell:
            return None
