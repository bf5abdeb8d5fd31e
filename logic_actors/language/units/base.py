"""What the program needs from each kind of source."""

from collections.abc import Collection, Mapping

from logic_actors.language.errors import CompileError, Place, Refusal
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Key
from logic_actors.language.sorts.constraints import SortConstraints
from logic_actors.language.sorts.symbol_table import UnitDeclarations
from logic_actors.language.symbols import Scope, SymbolInfo


class Unit:
    """One source, read as far as it can be without the others. On its own, it says nothing."""

    __slots__ = ("constraints", "declares", "key", "references")

    def __init__(self, key: Key) -> None:
        self.key = key
        self.declares: UnitDeclarations | None = None
        self.constraints: SortConstraints | None = None
        self.references: Collection[str] = ()
        """The symbols that it uses without bringing them into being."""

    def read(self) -> None:
        """Parses the source. This and `compile` raise a `Refusal`."""

    def collect_constraints(self, declared: Mapping[str, SymbolInfo]) -> None:
        """Sets `constraints` afresh. It never raises."""

    def compile(self, scope: Scope) -> tuple[Formula, ...]:
        return ()

    def place(self, at: int) -> Place | None:
        return None

    def place_of_symbol(self, symbol: str) -> Place | None:
        """Where it first mentions the symbol, or else where it starts."""
        constraints = self.constraints
        return self.place(constraints.names.get(symbol) or constraints.calls.get(symbol, 0) if constraints else 0)

    def error(self, refusal: Refusal, note: str = "") -> CompileError:
        return CompileError(self.key, refusal.code, refusal.problem + note, refusal.hint, self.place(refusal.at))
