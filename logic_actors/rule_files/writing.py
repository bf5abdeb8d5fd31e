"""Writes a model as TOML that is easy to review in a diff, and reads back as the same model.

The TOML is written here because tomli-w has no inline tables, and drops carriage returns from multi-line strings.
"""

import re
from typing import Any

from logic_actors.errors import Code, ToolError
from logic_actors.language.inputs import rule_lang
from logic_actors.model import Binding, Bundle, Expectation, Item, Kind, Model, Rule, Tracked
from logic_actors.text import well_formed

SORTS_TABLE = "sorts"
_WIDTH = 100
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def model_as_toml(model: Model) -> str:
    tables = [_table(SORTS_TABLE, dict(sorted(model.sorts.items())))] if model.sorts else []
    for kind in Kind:
        for id in model.sorted_ids([kind]):
            tables.append(_table(f"{kind.plural}.{toml_key(id)}", _arguments(model.items[id])))
    return "\n".join(tables)


def _arguments(item: Item) -> dict[str, Any]:
    """Return the tool arguments that would set this item, without the defaults."""
    arguments: dict[str, Any]
    match item:
        case Bundle():
            arguments = {"bundle": item.content}
        case Rule():
            lang = None if item.lang == rule_lang(item.text) else item.lang
            arguments = {"lang": lang, "rule": item.content, "intent": item.intent}
        case Expectation():
            arguments = {"kind": item.kind, "a_ref": item.a_ref, "b_ref": item.b_ref, "claim": item.claim}
            arguments["facts"] = dict(sorted(item.facts.items()))
            arguments |= {"of": item.of, "steps": list(item.steps), "waived": item.waived}
        case Tracked():
            arguments = item.selection()
        case _:
            arguments = {key: value for key, value in item.record().items() if key not in ("id", "type", "motivation")}
            if isinstance(item, Binding) and item.kind == "source":
                del arguments["kind"]
    # Only an item inherited from the original server can lack a rationale, and a file must give one.
    why = item.motivation._replace(rationale=item.motivation.rationale or "Not recorded")
    arguments["motivation"] = why.record() if why.motivated_by else why.rationale
    return {key: value for key, value in arguments.items() if value not in (None, [], {})}


def _table(header: str, fields: dict[str, Any]) -> str:
    lines = [f"[{header}]"]
    for name, value in fields.items():
        text = _inline(value)
        if isinstance(value, str) and "\n" in value:
            text = _multiline(value)
        elif isinstance(value, list) and (len(text) > _WIDTH or name in ("bundle", "rule", "claim")):
            text = "[\n" + "".join(f"    {_inline(member)},\n" for member in value) + "]"
        lines.append(f"{toml_key(name)} = {text}")
    table = "\n".join(lines) + "\n"
    # The tools refuse a lone surrogate, but a store from the original server may hold one.
    if well_formed(table) != table:
        message = f"{header!a} holds half of a Unicode character, which TOML cannot. Set that item again."
        raise ToolError(Code.UNSUPPORTED, message)
    return table


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _string(name)


def _inline(value: Any) -> str:
    if value is None:  # TOML has no null, and a fact reads this as one.
        return '"None"'
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{toml_key(key)} = {_inline(member)}" for key, member in value.items()) + " }"
    return repr(value).lower()


def _string(text: str) -> str:
    if text.isprintable():
        if '"' not in text and "\\" not in text:
            return f'"{text}"'
        if "'" not in text:
            return f"'{text}'"
    return f'"{"".join(map(_escaped, text))}"'


def _multiline(text: str) -> str:
    body = "".join(character if character in '\n\t"' else _escaped(character) for character in text)
    body = re.sub(r'"(?=""|"?\Z)', r'\\"', body)
    # Editors strip a space at the end of a line.
    body = body.replace(" \n", "\\u0020\n").replace("\t\n", "\\t\n")
    return f'"""\n{body}"""'


def _escaped(character: str) -> str:
    """Escape invisible characters, so that a reviewer reads what the solver reads."""
    if character in _ESCAPES:
        return _ESCAPES[character]
    code = ord(character)
    if character.isprintable() or well_formed(character) != character:
        return character
    return f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"
