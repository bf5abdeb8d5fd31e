"""Reads a whole SMT-LIB script as a model."""

from dataclasses import dataclass, field
from pathlib import Path

from logic_actors.errors import ToolError
from logic_actors.language.errors import Lines
from logic_actors.language.inputs import Lang
from logic_actors.language.smtlib.lexer import split
from logic_actors.language.smtlib.script import script_as_bundle
from logic_actors.limits import Limits
from logic_actors.model import Bundle, Model, Motivation, Rule
from logic_actors.model.draft import Draft
from logic_actors.model.model import State
from logic_actors.rule_files.source import Source

_SCRIPT_ID = "script"


@dataclass
class ScriptSource(Source):
    """A script, held as one bundle that has the same line numbers as the file."""

    assertion_lines: dict[str, int] = field(default_factory=dict)

    def line_of_item(self, id: str) -> int:
        return self.assertion_lines.get(id, 0)

    def _place_of_fault(self, error: ToolError) -> str:
        return f"{self.name}:{error.details['line']}" if "line" in error.details else ""

    def by_assertion(self, limits: Limits) -> "ScriptSource":
        """Return the script with each assertion as a rule, so that a conflict can name its lines."""
        text = self.model.all(Bundle)[_SCRIPT_ID].text
        lines, declarations, rules, assertion_lines = Lines(text), [], list[Rule](), {}
        for command in split(text, limits, ()):
            written = text[command.body.at : command.end]
            if command.name == "assert":
                rules.append(Rule(id=f"assertion {len(rules) + 1}", lang=Lang.SMT2, content=written))
                assertion_lines[rules[-1].id] = lines.place(command.body.at).line
            else:
                declarations.append(written)
        bundle = Bundle(id=_SCRIPT_ID, lang=Lang.SMT2, content="\n".join(declarations))
        return ScriptSource(self.name, Model(State(1, [bundle, *rules], {}, {})), assertion_lines)


def read_script(path: Path, text: str, limits: Limits) -> ScriptSource:
    source = ScriptSource(str(path), Model())
    draft = Draft(source.model, limits, 0)
    why = Motivation(f"Read from {path.name!r}")
    try:
        draft.put(Bundle, _SCRIPT_ID, lang=Lang.SMT2, content=script_as_bundle(text), motivation=why)
    except ToolError as error:
        raise source.located(error) from None
    source.model.apply(draft.finish())
    return source
