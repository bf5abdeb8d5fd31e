"""The interface between the program and each kind of input."""

from collections.abc import Collection

from logic_actors.language.errors import CompileError, Place, Refusal
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Key
from logic_actors.language.python.definitions import CodeRefusal
from logic_actors.language.sorts.constraints import SortConstraints
from logic_actors.language.sorts.namespace import Namespace
from logic_actors.language.sorts.symbol_table import UnitDeclarations
from logic_actors.language.typed.library import Outline


class Unit:
    """One input, parsed as far as it can be without the others. The base class compiles to no formulas."""

    __slots__ = ("constraints", "declares", "key", "outline", "references")
    implies = False
    """Whether its declarations are those that follow from its calls."""

    def __init__(self, key: Key) -> None:
        self.key = key
        self.declares: UnitDeclarations | None = None
        self.outline: Outline | None = None
        """Its code, if it is a Python bundle."""
        self.constraints: SortConstraints | None = None
        self.references: Collection[str] = ()
        """The symbols that it uses and that something else must introduce."""

    def read(self) -> None:
        """Parses the input. This and `compile` raise a `Refusal`."""

    def declare(self, scope: Namespace) -> None:
        """Sets `declares` again, if that depends on the Python bundles. It never raises."""

    def collect_constraints(self, scope: Namespace) -> None:
        """Sets `constraints` from the input and the current declarations. It never raises."""

    def compile(self, scope: Namespace) -> tuple[Formula, ...]:
        return ()

    def place(self, at: int) -> Place | None:
        return None

    def place_of_symbol(self, symbol: str) -> Place | None:
        """Returns where the input first mentions the symbol, or else where it starts."""
        constraints = self.constraints
        return self.place(constraints.names.get(symbol) or constraints.calls.get(symbol, 0) if constraints else 0)

    def error(self, refusal: Refusal, note: str = "") -> CompileError:
        return CompileError(self.key, refusal.code, refusal.problem + note, refusal.hint, self.place(refusal.at))

    def code_error(self, refusal: CodeRefusal) -> CompileError:
        """Returns the error for Python code that this input reaches. In its own text, a column counts tokens."""
        bundle, line = refusal.site
        place = Place(line, refusal.column) if bundle else self.place(refusal.column - 1)
        return CompileError(self.key, refusal.code, refusal.problem, refusal.hint, place, bundle)
