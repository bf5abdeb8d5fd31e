"""Rewrites a place in a tracked item's bundle as the place in the file that the line came from.

The solver sees only the bundle, so that code which merely moves is not compiled or proved again.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from logic_actors.errors import Notice, ToolError
from logic_actors.session.observer import Observation
from logic_actors.sources.readings import SourceLine

# These are the forms of `language.errors`, and of the solver's phrases.
_PLACES = (
    re.compile(r"bundle '(?P<id>[^']+)'(?:,| at) line (?P<line>\d+)(?:, column \d+)?"),
    re.compile(r"line (?P<line>\d+) of (?:bundle )?'(?P<id>[^']+)'"),
)
_SETTINGS = re.compile(r"(?:patch )?rule '(?P<id>[^']+)'(?:,| at) line \d+, column \d+")


class CodePlaces:
    def __init__(self, observed: Mapping[str, Observation], edited: Mapping[str, Sequence[SourceLine]] = {}) -> None:
        """A what-if's code is numbered on from the stored code, and `edited` gives the origins of those lines."""
        self._observed = observed
        self._origins = {
            id: (*observation.result.origins, *edited.get(id, ()))
            for id, observation in observed.items()
            if observation.result.origins or id in edited
        }

    def in_value(self, value: Any) -> Any:
        """Return JSON data in which each sentence, and each object with an `id` and a `line`, points into the file."""
        if not self._origins:
            return value
        if isinstance(value, str):
            for pattern in _PLACES:
                value = pattern.sub(lambda at: str(self._origin(at["id"], int(at["line"])) or at[0]), value)
        elif isinstance(value, list):
            return [self.in_value(each) for each in value]
        elif isinstance(value, dict):
            value = {key: self.in_value(each) for key, each in value.items()}
            if origin := self._origin(value.get("id"), value.get("line")):
                value.pop("column", None)
                value |= {"path": origin.path, "line": origin.line}
        return value

    def in_notice(self, notice: Notice) -> Notice:
        return replace(notice, message=self.in_value(notice.message), details=self.in_value(notice.details))

    def in_error(self, error: ToolError) -> ToolError:
        message, details = self.in_value(error.message), self.in_value(error.details)
        if (rule := _SETTINGS.search(message)) and (observation := self._observed.get(rule["id"])):
            message = message.replace(rule[0], f"the values from {observation.request.path}")
            details = {key: value for key, value in details.items() if key not in ("line", "column")}
        return ToolError(error.code, message, details, error.culprit)

    def _origin(self, id: object, line: object) -> SourceLine | None:
        origins = self._origins.get(id, ()) if isinstance(id, str) else ()
        return origins[line - 1] if type(line) is int and 0 < line <= len(origins) else None
