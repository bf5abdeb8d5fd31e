"""Turns a whole SMT-LIB script, as a solver would be given it, into the text of a bundle."""

from logic_actors.errors import ToolError
from logic_actors.language.errors import Lines, Refusal, unsupported
from logic_actors.language.smtlib.lexer import Command, Group, blank, split
from logic_actors.limits import Limits

_QUERIES = ("check-sat", "check-sat-assuming", "check-sat-using")
_SCOPES = ("push", "pop", "reset", "reset-assertions")
_ONE_QUERY = "Keep one query in each file, after all its assertions."


def script_as_bundle(text: str) -> str:
    """Returns what the script's one query asks about, on the same lines. An error has `line`, `column` and `hint`."""
    try:
        return _rewrite(text)
    except Refusal as refusal:
        line, column = Lines(text).place(refusal.at)
        message = f"At line {line}, column {column}: {refusal.problem}. {refusal.hint}"
        raise ToolError(refusal.code, message, {"line": line, "column": column, "hint": refusal.hint}) from None


def _rewrite(text: str) -> str:
    pieces, at, asked = list[str](), 0, False
    for command in split(text, Limits(), ()):
        name, start = command.name, command.body.at
        if name in _SCOPES:
            raise unsupported(f"`{name}` makes a script of several problems", _ONE_QUERY, start)
        if asked and name in (*_QUERIES, "assert"):
            raise unsupported(f"`{name}` comes after the query", _ONE_QUERY, start)
        asked |= name in _QUERIES
        if name == "exit":
            return "".join([*pieces, text[at:start]])
        if name in _QUERIES or name == "echo" or name.startswith("get-"):
            rewritten = (
                _assumptions(text, command) if name == "check-sat-assuming" else blank(text[start : command.end])
            )
            pieces += [text[at:start], rewritten]
            at = command.end
    return "".join([*pieces, text[at:]])


def _assumptions(text: str, command: Command) -> str:
    if len(command.body) != 1 or not isinstance(terms := command.body[0], Group):
        hint = "Write it as `(check-sat-assuming (p (not q)))`."
        raise Refusal("this `check-sat-assuming` is malformed", hint, command.body.at)
    line_breaks = "\n" * text.count("\n", command.body.at, terms.at)
    return f"(assert (and true {line_breaks}{text[terms.at + 1 : command.end]}"
