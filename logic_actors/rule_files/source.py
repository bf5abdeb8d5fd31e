"""Pairs a model with the file that it came from, so that a message can point at a line."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from pathlib import Path

from logic_actors.errors import Notice, ToolError
from logic_actors.model import Bundle, Expectation, Model, Rule
from logic_actors.model.items import joined
from logic_actors.rule_files.key_lines import KeyPath, key_lines
from logic_actors.session.code_places import CodePlaces
from logic_actors.session.observer import Observation


@dataclass
class Source:
    """A named model. This base class is for a session's model, which has no line numbers."""

    name: str
    model: Model
    _: KW_ONLY
    folder: Path | None = None
    """Where its tracked files are still to be read from. A session's model has its readings already."""
    observed: Mapping[str, Observation] = field(default_factory=dict)
    """What was found in each tracked item's files, by id."""
    notices: Sequence[Notice] = ()
    """The warnings about those files."""

    @property
    def code_places(self) -> CodePlaces:
        return CodePlaces(self.observed)

    def line_of_item(self, id: str) -> int:
        """Return the item's line number, or 0 if it has none."""
        return 0

    def place(self, id: str) -> str:
        """Return the item's `file:line`, or an empty string."""
        return f"{self.name}:{line}" if (line := self.line_of_item(id)) else ""

    def located(self, error: ToolError) -> ToolError:
        error = self.code_places.in_error(error)
        return ToolError(error.code, f"{self._place_of_fault(error) or self.name}: {error.message}", error.details)

    def _place_of_fault(self, error: ToolError) -> str:
        return ""


@dataclass
class TomlSource(Source):
    text: str

    @cached_property
    def _lines(self) -> dict[KeyPath, int]:
        return key_lines(self.text)

    def line_of(self, *keys: str) -> int:
        """Return the line of a key, or else that of the nearest table around it."""
        return next((self._lines[keys[:end]] for end in range(len(keys), 0, -1) if keys[:end] in self._lines), 1)

    def line_of_item(self, id: str) -> int:
        return self.line_of(self.model.items[id].type.plural, id)

    def _place_of_fault(self, error: ToolError) -> str:
        item = self.model.items.get(error.details.get("id", ""))
        if isinstance(item, Bundle | Rule):
            key, text = item.type.value, item.text
        elif isinstance(item, Expectation) and "line" in error.details:
            key, text = "claim", joined(item.claim or "")
        else:
            return self.place(item.id) if item else ""
        # A text's lines follow its key in order, but not always one to a line: there are lists, comments and escapes.
        line = first = self.line_of(item.type.plural, item.id, key)
        written = self.text.split("\n")
        end = min((other for other in self._lines.values() if other > first), default=len(written) + 1)
        start = first
        for wanted in text.split("\n")[: error.details.get("line", 0)]:
            found = next((at for at in range(start, end) if wanted.strip() in written[at - 1]), None)
            if found and wanted.strip():
                line, start = found, found + 1
        return f"{self.name}:{line}"
