"""The example calls in Markdown pages, and whether a real reply is the one shown.

In a block fenced as `mcp`, `> tool {json}` is a call and what follows is its reply. Keys left out of a JSON reply are
ignored, except that the warnings shown must be all there are. A reply in prose is the result's text. `...` matches
anything. After `mcp`, `session=ID` picks the session, and `load=FILE` first loads a model file beside the page.
"""

import json
import re
from dataclasses import dataclass
from functools import cache

from jsonschema import Draft202012Validator

from logic_actors.tools.registry import all_tools, input_schema

BLOCK = re.compile(r"^ *```mcp(?P<options> [^\n]*)?\n(?P<body>.*?)^ *```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict
    shown: str

    def is_answered_by(self, envelope):
        if not self.shown:
            return envelope["ok"]
        if not self.shown.startswith("{"):
            text = envelope.get("result", {}).get("text", "") if envelope["ok"] else envelope["error"]["message"]
            return matches(self.shown, text)
        return matches({"warnings": []} | json.loads(self.shown), {"warnings": []} | json.loads(json.dumps(envelope)))


def blocks(page):
    """Each block as its options and its calls."""
    for block in BLOCK.finditer(page):
        before, *calls = re.split(r"^ *> (?=\w+(?: \{|$))", block["body"], flags=re.MULTILINE)
        assert calls and not before.strip(), f"An mcp block starts with a call: {block[0]}"
        yield dict(option.split("=") for option in (block["options"] or "").split()), list(map(_call, calls))


def _call(text):
    tool = re.match(r"\w+", text)[0]
    rest = text[len(tool) :]
    arguments, end = json.JSONDecoder().raw_decode(rest, 1) if rest.startswith(" {") else ({}, 0)
    return Call(tool, arguments, rest[end:].strip())


def schema_faults(shown):
    """How each `tool {json}` in a page or a reply breaks the tool's advertised schema."""
    if isinstance(shown, dict | list):
        parts = shown.values() if isinstance(shown, dict) else shown
        return [fault for part in parts for fault in schema_faults(part)]
    faults = []
    for found in re.finditer(r"\b(\w{3,30})`? '?(?=\{\")", shown) if isinstance(shown, str) else ():
        if found[1] in all_tools():
            try:
                arguments = json.JSONDecoder().raw_decode(shown, found.end())[0]
            except ValueError:
                continue  # It is a sketch of a call, or was cut short.
            faults += [f"{found[1]}: {error.message}" for error in _validator(found[1]).iter_errors(arguments)]
    return faults


@cache
def _validator(tool):
    return Draft202012Validator(input_schema(all_tools()[tool]))


def matches(shown, real):
    if shown == "...":
        return True
    if type(shown) is not type(real):
        return False
    if isinstance(shown, dict):
        return all(key in real and matches(value, real[key]) for key, value in shown.items())
    if isinstance(shown, list):
        return len(shown) == len(real) and all(map(matches, shown, real))
    if isinstance(shown, str):
        pattern = ".*".join(map(re.escape, "".join(shown.split()).split("...")))
        return re.fullmatch(pattern, "".join(real.split())) is not None
    return shown == real
