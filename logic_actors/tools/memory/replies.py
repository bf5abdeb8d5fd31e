"""The parts that the memory tools' replies share."""

import shlex
from collections.abc import Sequence
from typing import Any

from logic_actors.errors import Notice
from logic_actors.memory.text import counted, one_line
from logic_actors.tools.tool import Context, Reply


def receipt(context: Context, sentence: str) -> str:
    """The first line of a reply, which the agent repeats to its user."""
    masked = f" {counted(context.masked, 'secret')} masked." if context.masked else ""
    return f"✓ {one_line(sentence)}{masked}"


def text_reply(text: str, warnings: Sequence[Notice] = (), **keys: Any) -> Reply:
    return Reply({"text": text, **{key: value for key, value in keys.items() if value is not None}}, warnings)


def command(context: Context, words: str) -> str:
    """A command for a person to run, on this store."""
    return f"`logic-actors {words} --store {shlex.quote(str(context.store.absolute()))}`"
