"""Reads a model file, with the same checks as a tool's arguments. The solver compiles the rule text later."""

import re
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from logic_actors.arguments.fields import ContextFields
from logic_actors.arguments.ops import Op, edit_of
from logic_actors.arguments.reader import read_arguments
from logic_actors.decoding import encoding_of
from logic_actors.errors import Code, ToolError
from logic_actors.limits import Limits
from logic_actors.model import Binding, Change, Concept, Kind, Model
from logic_actors.model.draft import Draft
from logic_actors.rule_files.scripts import read_script
from logic_actors.rule_files.source import Source, TomlSource
from logic_actors.rule_files.writing import SORTS_TABLE, toml_key
from logic_actors.text import did_you_mean, listed, quoted

_MOST_BYTES = 256 * 1024 * 1024
_SORTS = ("Int", "Real", "Bool", "String")
_KINDS = {kind.plural: kind for kind in Kind}
_REQUIRED = {
    Kind.BUNDLE: ("bundle", "motivation"),
    Kind.RULE: ("rule", "motivation"),
    Kind.EXPECTATION: ("kind", "motivation"),
    Kind.CONCEPT: ("concept", "meaning", "motivation"),
    Kind.CODE_BINDING: ("path", "motivation"),
    Kind.TRACKED: ("path", "motivation"),
}
_OPTIONAL = {
    Kind.BUNDLE: (),
    Kind.RULE: ("lang", "intent"),
    Kind.EXPECTATION: ("claim", "facts", "of", "steps", "a_ref", "b_ref", "waived"),
    Kind.CONCEPT: ("primary_symbols", *Concept.link_fields),
    Kind.CODE_BINDING: ("kind", "from", "to", "line_excerpt", "symbols_used", "stale", *Binding.link_fields),
    Kind.TRACKED: ("values", "symbols"),
}


def read_model_file(path: Path, limits: Limits) -> Source:
    """Read a TOML or SMT-LIB model file. A ToolError names the file, the line if it is known, and the cause."""
    text = _text_of(path)
    # No TOML document starts as SMT-LIB does.
    if path.suffix.lower() == ".smt2" or re.match(r"\s*[(;]", text):
        return read_script(path, text, limits)
    return _read_toml(TomlSource(str(path), Model(), text, folder=path.absolute().parent), limits)


def _text_of(path: Path) -> str:
    with path.open("rb") as stream:
        content = stream.read(_MOST_BYTES + 1)
    if len(content) > _MOST_BYTES:
        raise ToolError(Code.LIMIT, f"{path}: a model file holds at most {_MOST_BYTES >> 20} MiB.")
    codec = encoding_of(content)
    try:
        return re.sub(r"\r\n?", "\n", content.decode(codec))
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(codec, "replace").count("\n") + 1
        raise _invalid(f"{path}:{line}: this is not {error.encoding.upper()} text. Save the file as UTF-8.") from None


def _read_toml(source: TomlSource, limits: Limits) -> Source:
    document = _parsed(source)
    draft, tables = Draft(source.model, limits, 0), {}
    for table, members in document.items():
        with _blaming(source, table):
            _require_known(table, [*_KINDS, SORTS_TABLE], "a model file")
            if not isinstance(members, dict):
                raise _invalid(f"`{table}` must hold tables named by id, as in [{table}.my_id].")
        for id, fields in members.items():
            with _blaming(source, table, id):
                if table != SORTS_TABLE:
                    _draft_item(draft, table, id, fields)
                    tables[id] = table
                elif fields not in _SORTS:
                    raise _invalid(f"The sort of {quoted(id)} must be one of {listed(map(quoted, _SORTS))}.")
    try:
        change = draft.finish()
    except ToolError as error:
        if (id := error.details.get("id", "")) not in tables:
            raise source.located(error) from None
        with _blaming(source, tables[id], id):
            raise
    source.model.apply(Change(change.items, document.get(SORTS_TABLE)))
    return source


def _parsed(source: TomlSource) -> dict[str, Any]:
    try:
        return tomllib.loads(source.text, parse_float=_exact)
    except RecursionError:
        raise _invalid(f"{source.name}: its lists or tables are nested too deeply.") from None
    except tomllib.TOMLDecodeError as error:
        cause, _, where = str(error).rpartition(" (at ")
        lines = source.text.rstrip("\n").split("\n")
        numbers = [int(number) for number in re.findall(r"\d+", where)]
        line = min(numbers[0], len(lines)) if numbers else len(lines)
        if lines[line - 1].startswith(("<<<<<<<", "=======", ">>>>>>>")):
            cause = "A merge conflict is left in it"
        message = f"{source.name}:{line}: this is not valid TOML. {cause}: {quoted(lines[line - 1], 100)}"
        raise ToolError(Code.PARSE_ERROR, message) from None
    except ValueError:
        raise ToolError(Code.LIMIT, f"{source.name}: a number in it has too many digits.") from None


def _exact(written: str) -> float | str:
    """Parse a TOML float. One that would be rounded stays text, which a fact reads exactly."""
    with suppress(InvalidOperation):
        if not Decimal(written).is_finite() or Decimal(written) == Decimal(repr(float(written))):
            return float(written)
    return written.replace("_", "").removeprefix("+")


def _draft_item(draft: Draft, table: str, id: str, fields: object) -> None:
    kind = _KINDS[table]
    if not isinstance(fields, dict):
        raise _invalid(f"{quoted(id)} must be a table, [{table}.{toml_key(id)}], with {listed(_REQUIRED[kind])}.")
    _require_fields(table, id, fields)
    if kind in (Kind.CONCEPT, Kind.CODE_BINDING):
        op = read_arguments(Op, {"op": f"set_{kind}", "id": id})
        op.set = read_arguments(ContextFields, fields)
        if op.set.end and not op.set.start:
            raise _invalid("It has `to` but no `from`.", "to")
    elif kind is Kind.TRACKED:
        op = read_arguments(Op, {"op": "track", "id": id, **fields})
    else:
        if isinstance(fields.get("facts"), dict):
            fields["facts"] = dict(_flattened(fields["facts"]))
        op = read_arguments(Op, {"op": f"set_{kind}", "id": id, **fields})
    # A session keeps a motivatedByItem whose item was removed, so a file may too.
    edit_of(op).apply(draft)


def _require_fields(table: str, id: str, fields: dict[str, Any]) -> None:
    kind = _KINDS[table]
    known = _REQUIRED[kind] + _OPTIONAL[kind]
    for name, value in fields.items():
        if name not in known and isinstance(value, dict) and not did_you_mean(name, known):
            raise _invalid(f"An id with a dot needs quotes: [{table}.{toml_key(f'{id}.{name}')}].", name)
        _require_known(name, known, kind.a_noun)
        if name in ("from", "to") and isinstance(value, int):
            raise _invalid(f"Write a place as `{name} = {{ line = {value} }}`.", name)
    if missing := [f"`{name}`" for name in _REQUIRED[kind] if fields.get(name) in (None, "", "null", [], [""])]:
        raise _invalid(f"{kind.noun.capitalize()} {quoted(id)} needs {listed(missing)}.")


def _require_known(name: str, known: Collection[str], where: str) -> None:
    if name not in known:
        advice = did_you_mean(name, known) or f" It takes {listed(known, 20)}."
        raise _invalid(f"{quoted(name)} has no meaning in {where}.{advice}", name)


def _flattened(facts: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield facts under dotted names, because TOML reads `order.total = 5` as a nested table."""
    for name, value in facts.items():
        if isinstance(value, dict) and value and prefix.count(".") < 100:
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


@contextmanager
def _blaming(source: TomlSource, *keys: str) -> Iterator[None]:
    try:
        yield
    except ToolError as error:
        argument = re.split(r"[.\[]", error.details.get("argument", ""))[0]
        raise ToolError(error.code, f"{source.name}:{source.line_of(*keys, argument)}: {error.message}") from None


def _invalid(message: str, key: str = "") -> ToolError:
    return ToolError(Code.INVALID_REQUEST, message, {"argument": key})
