"""`logic-actors hook`: one event on stdin, and a reply on stdout if there is something to say."""

import os
import sys

from logic_actors.hooks.conversation import find_conversation
from logic_actors.hooks.events import Moment, read_event
from transport.store_location import find_store


def run_hook(arguments: list[str]) -> None:
    """Never fails: clients take an exit status of 2 as an order to stop what the agent is doing."""
    faults: list[BaseException] = []
    try:
        _answer(_flags(arguments), faults)
    except Exception as fault:
        faults.append(fault)
    if faults:
        print("logic-actors hook:", *dict.fromkeys(map(_describe, faults)), file=sys.stderr)


def _answer(flags: dict[str, str], faults: list[BaseException]) -> None:
    event = read_event(sys.stdin.buffer.read())
    if event.moment is Moment.STOP and event.was_blocked:
        return
    # The agent may have gone into a subfolder, from which a relative store would be another one.
    os.chdir(event.root)
    store, session = find_store(flags.get("--store", os.environ.get("LOGIC_STORE") or None)), flags.get("--session")
    conversation = find_conversation(store, session, event)
    if conversation.is_quiet():
        conversation.touch()
        return

    from logic_actors.hooks.handler import handle_event

    if text := handle_event(conversation, store, session, faults):
        print(event.reply(text))


def _flags(arguments: list[str]) -> dict[str, str]:
    flags, words = {}, iter(arguments)
    for word in words:
        flag, has_value, value = word.partition("=")
        if flag not in ("--store", "--session"):
            raise ValueError(f"It takes --store DIR and --session ID, not {word!r}.")
        flags[flag] = value if has_value else next(words, "")
        if not flags[flag]:
            raise ValueError(f"{flag} needs a value.")
    return flags


def _describe(fault: BaseException) -> str:
    while isinstance(fault, BaseExceptionGroup):
        fault = fault.exceptions[0]
    return " ".join((getattr(fault, "message", "") or str(fault) or repr(fault)).split())
