"""The parts that the memory tools' replies share."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from logic_actors.errors import Notice, WarningCode
from logic_actors.memory.checkpoints.claims import CheckedClaim
from logic_actors.memory.checkpoints.replacing import Replaced
from logic_actors.memory.facts.records import Memory
from logic_actors.memory.packs.layout import Page, Section, lay_out
from logic_actors.memory.packs.lines import name
from logic_actors.memory.packs.overtaking import Record, short_id
from logic_actors.text import brief, byte_size, counted, listed, one_line
from logic_actors.tools.tool import Context, Reply

SESSION_AS_PROJECT = "No project was named, so the session id stands for one. Pass `project` to name another."


def receipt(context: Context, sentence: str) -> str:
    """Return the first line of a reply, which the agent repeats to its user."""
    masked = f" {counted(context.masked, 'secret')} masked." if context.masked else ""
    return f"✓ {one_line(sentence)}{masked}"


def text_reply(text: str, warnings: Sequence[Notice] = (), checks: Sequence[CheckedClaim] = (), **keys: Any) -> Reply:
    """Return the reply with the claims that its text shows, and one warning for each kind of caveat that they have."""
    distinct = dict.fromkeys((check.claim, check.status.value) for check in checks)
    keys["claims"] = [{"claim": claim, "status": status} for claim, status in distinct] or None
    caveats = {notice.code: notice for check in reversed(checks) for notice in check.caveats}
    result = {"text": text, **{key: value for key, value in keys.items() if value is not None}}
    return Reply(result, [*warnings, *caveats.values()])


def command(context: Context, words: str) -> str:
    """Return a command for a person to run on this store."""
    return f"`logic-actors {words} --store {shlex.quote(str(context.store.absolute()))}`"


def how_to_restore(context: Context, memory: Memory) -> str:
    if context.caller.is_served("pin_memory"):
        return "`pin_memory` with `unpin` restores it."
    return f"A person can restore it: {command(context, f'memory unpin {memory.id}')}."


def about(memory: Memory) -> str:
    return f"memory #{memory.id} ({memory.kind}, {name(memory.project) if memory.project else 'everywhere'})"


def cut_warning(page: Page) -> list[Notice]:
    return (
        [Notice(WarningCode.TRUNCATED, "The reply was cut. Its last line says what was left out.")]
        if page.is_cut
        else []
    )


def listing(opening: Sequence[str], sections: Sequence[Section], longest: int | None) -> tuple[str, list[Notice]]:
    """Lay out every line, each cut to `longest` bytes. Return the text, and a warning if any was cut."""
    if not longest or all(byte_size(one_line(line.text)) <= longest for part in sections for line in part.lines):
        return lay_out(opening, sections, None).text, []
    cut = [
        replace(part, lines=[replace(line, text=brief(line.text, longest)) for line in part.lines]) for part in sections
    ]
    advice = "Lines that end in … were cut. `recall` with `ids` gives them in full."
    return f"{lay_out(opening, cut, None).text}\n{advice}", [Notice(WarningCode.TRUNCATED, advice)]


def replaced_lines(replaced: Replaced) -> list[str]:
    """Say what `replaces` took out of use, with its words, so that a wrong id is noticed."""
    records: list[Record] = [*replaced.entries, *replaced.memories]
    lines = (
        [f"Replaced {listed((f'{short_id(one)} ({brief(one.text, 60)})' for one in records), 5)}."] if records else []
    )
    return lines + ([f"Already replaced: {listed(replaced.already)}."] if replaced.already else [])
