"""Compares a model's verdicts with those that the conversation last saw, and words what the agent must hear."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from logic_actors.errors import WarningCode
from logic_actors.hooks.conversation import Guard, Standing
from logic_actors.hooks.verdicts import CODE_PREFIX, TRACKED_PREFIX, Verdicts
from logic_actors.text import brief, counted, listed, one_line, quoted

_MOST_LINES = 5
_UNLOADABLE = "unloadable"
_ADVICE = "Change or undo the edit. If the expectation itself is wrong, ask the user before you change it."
_REWRITE_ADVICE = "If it now checks less, and the user did not ask for that, undo it or tell them."
_STOP_ADVICE = "Mend this before you stop. If the user asked for the change, tell them what no longer holds."


@dataclass(frozen=True)
class Update:
    guard: Guard
    news: str
    """What the files' last change did to the expectations, or an empty text."""
    objection: str
    """Why the agent should not stop yet, or an empty text."""


def compare(title: str, last: Guard | None, verdicts: Verdicts, changed: Sequence[str]) -> Update:
    """`last` is None at the first check, and `changed` are the watched files that differ from then."""
    verdicts = _with_missing(verdicts, last.standings if last else {})
    passing = [id for id, standing in verdicts.standings.items() if standing is Standing.PASSES]
    readings = last.readings if last and verdicts.unloadable else verdicts.readings
    guard = Guard(
        verdicts.files,
        verdicts.store_files,
        dict(verdicts.standings),
        last.passed_at_start if last else passing,
        sorted({*passing, *(last.passed_ever if last else ())}),
        readings,
        last.readings_at_start if last else readings,
        list(verdicts.caveats),
        last.checks if last and verdicts.unloadable else verdicts.checks,
    )
    return Update(
        guard, "\n".join(_news(title, last, verdicts, changed)), "\n".join(_objection(title, guard, verdicts))
    )


def _with_missing(verdicts: Verdicts, known: Mapping[str, str]) -> Verdicts:
    """Add the expectations that were known and are now missing, and the warning for a model that does not load."""
    standings, sentences, caveats = dict(verdicts.standings), dict(verdicts.sentences), dict(verdicts.caveats)
    for id in sorted(known.keys() - standings.keys()):
        is_gone = not verdicts.unloadable or known[id] == Standing.DROPPED
        standings[id] = Standing.DROPPED if is_gone else Standing.UNDECIDED
        sentences[id] = f"{quoted(id, 80)} {'was removed' if is_gone else 'cannot be decided'}."
    if verdicts.unloadable:
        caveats[_UNLOADABLE] = f"It cannot be loaded, and guards nothing until it can. {verdicts.unloadable}"
    return replace(verdicts, standings=standings, sentences=sentences, caveats=caveats)


def _news(title: str, last: Guard | None, verdicts: Verdicts, changed: Sequence[str]) -> Iterator[str]:
    """A write to the session has told its writer what it broke, so only a change to a file is news."""
    synced = {notice.code: notice for notice in verdicts.sync}
    changes = _changes(last.readings if last else {}, verdicts.readings) or [f"{path} changed" for path in changed]
    if changes:
        cause = f"After the last change ({listed(changes, 4)})"
    elif WarningCode.SOURCE_CHANGED in synced:
        cause = f"{synced[WarningCode.SOURCE_CHANGED].message} Now"
    else:
        cause = ""

    known, passed = (last.standings, set(last.passed_ever)) if last else ({}, set())
    if failing := synced.get(WarningCode.EXPECTATION_FAILS):
        # These passed with the session's stored reading, which the conversation may never have seen.
        passed.update(failing.details["ids"])
    # An expectation that came with the change may have been broken by it, unless it came waived.
    passed.update(id for id in verdicts.sentences if changed and id not in known)
    lapsed = [
        id for id in verdicts.sentences if id in passed and verdicts.standings[id] != known.get(id, Standing.DROPPED)
    ]
    if cause and lapsed:
        yield f"{cause}, {counted(len(lapsed), 'expectation')} of {title} {'do' if lapsed[1:] else 'does'} not pass:"
        yield from _bullets(verdicts.sentences[id] for id in lapsed)
        yield _ADVICE
    still_checks = not verdicts.unloadable and set(verdicts.standings.values()) != {Standing.DROPPED}
    if last and still_checks and (rewritten := list(_rewritten(last, verdicts))):
        yield f"The last change altered what {title} checks:"
        yield from _bullets(rewritten)
        yield _REWRITE_ADVICE
    if not last and (blind := [id for id in verdicts.sentences if verdicts.standings[id] is Standing.UNDECIDED]):
        yield f"No edit can be checked against {counted(len(blind), 'expectation')} of {title}:"
        yield from _bullets(verdicts.sentences[id] for id in blind)
    fresh = [key for key in verdicts.caveats if key not in (last.caveats if last else ())]
    yield from (_warning(title, verdicts, key) for key in fresh[:_MOST_LINES] if (cause and last) or key == _UNLOADABLE)


def _rewritten(last: Guard, verdicts: Verdicts) -> Iterator[str]:
    """Word the edits after which the model may pass only because it asks less. A lapsed expectation is told apart."""
    passing = {quoted(id, 80) for id in last.passed_ever if verdicts.standings.get(id) is Standing.PASSES}
    for name, before in last.checks.items():
        now = verdicts.checks.get(name)
        if name.startswith(TRACKED_PREFIX) and now is None:
            yield f"{name.removeprefix(TRACKED_PREFIX)} in {before} is no longer tracked."
        elif name in passing and now and now != before:
            yield f"{name} was {brief(before, 300)}, and is now {brief(now, 300)}."


def _objection(title: str, guard: Guard, verdicts: Verdicts) -> Iterator[str]:
    if not (broken := guard.broken):
        return
    yield f"{counted(len(broken), 'expectation')} of {title} passed when this conversation began:"
    yield from _bullets(verdicts.sentences[id] for id in broken)
    if since := _changes(guard.readings_at_start, guard.readings):
        yield f"Since then, {listed(since, 4)}."
    if verdicts.unloadable:
        yield _warning(title, verdicts, _UNLOADABLE)
    yield _STOP_ADVICE


def _warning(title: str, verdicts: Verdicts, key: str) -> str:
    return f"Warning on {title}: {one_line(brief(verdicts.caveats[key], 500))}"


def without_dropped(guard: Guard) -> Guard:
    """Stop holding the agent to the expectations that were removed or waived. The user may have asked for that."""
    kept = [id for id in guard.passed_at_start if guard.standings.get(id) != Standing.DROPPED]
    return guard._replace(passed_at_start=kept)


def _changes(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    return [
        f"{brief(subject, 200)} changed"
        if subject.startswith(CODE_PREFIX)
        else f"{brief(subject, 200)} went from {brief(before[subject], 40)} to {brief(value, 40)}"
        for subject, value in after.items()
        if before.get(subject, value) != value
    ]


def _bullets(sentences: Iterable[str]) -> list[str]:
    lines = [f"- {one_line(sentence)}" for sentence in sentences]
    return lines[:_MOST_LINES] + ([f"- And {len(lines) - _MOST_LINES:,} more."] if lines[_MOST_LINES:] else [])
