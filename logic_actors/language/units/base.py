"""What the program needs from each kind of source."""

from collections.abc import Collection, Mapping

from logic_actors.language.errors import CompileError, Place, Refusal
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Key
from logic_actors.language.sorts.constraints import Evidence
from logic_actors.language.sorts.symbol_table import Declares
from logic_actors.language.symbols import Meaning, Scope


class Unit:
    """One source, read as far as it can be without the others. On its own, it says nothing."""

    __slots__ = ("declares", "evidence", "key", "references")

    def __init__(self, key: Key) -> None:
        self.key = key
        self.declares: Declares | None = None
        self.evidence: Evidence | None = None
        self.references: Collection[str] = ()
        """The symbols that it uses without bringing them into being."""

    def read(self) -> None:
        """Parses the source. This and `compile` raise a `Refusal`."""

    def analyse(self, declared: Mapping[str, Meaning]) -> None:
        """Sets `evidence` afresh. It never raises."""

    def compile(self, scope: Scope) -> tuple[Formula, ...]:
        return ()

    def place(self, at: int) -> Place | None:
        return None

    def place_of_symbol(self, symbol: str) -> Place | None:
        """Where it first mentions the symbol, or else where it starts."""
        evidence = self.evidence
        return self.place(evidence.names.get(symbol) or evidence.calls.get(symbol, 0) if evidence else 0)

    def error(self, refusal: Refusal, note: str = "") -> CompileError:
        return CompileError(self.key, refusal.code, refusal.problem + note, refusal.hint, self.place(refusal.at))
