"""Answers a hook event for which something has changed, or may have."""

import os
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

import trio

from logic_actors.actors.service import Service, open_service
from logic_actors.caller import Caller
from logic_actors.hooks.briefing import edit_history, project_pack
from logic_actors.hooks.conversation import Conversation
from logic_actors.hooks.events import MODEL_FILE, Moment
from logic_actors.hooks.guarding import Update, compare, without_dropped
from logic_actors.hooks.verdicts import Verdicts, check_model_file, check_session
from logic_actors.limits import Limits
from logic_actors.memory.repositories.local import local_project
from logic_actors.project_root import project_root
from logic_actors.session_id import require_session_id
from logic_actors.store.lock import FileLock
from logic_actors.text import byte_size, clip, quoted

T = TypeVar("T")

MOST_BYTES = 9000
"""Claude Code cuts a hook's output at 10,000 characters."""
_LOCK_SECONDS = 30


def handle_event(conversation: Conversation, store: Path, session: str | None, faults: list[BaseException]) -> str:
    """Return what to tell the agent. A part that fails adds to `faults`, and is tried again at the next event."""
    # Clients run the hooks of parallel tool calls at once, and each thing is to be said by only one of them.
    with FileLock(str(conversation.lock_file), _LOCK_SECONDS):
        conversation.load()
        handler = _Handler(conversation, store, session, faults)
        text = handler.stop() if conversation.event.moment is Moment.STOP else handler.inform()
        with handler.noting_faults():
            conversation.save()
    return clip(text, MOST_BYTES)


class _Handler:
    def __init__(
        self, conversation: Conversation, store: Path, session: str | None, faults: list[BaseException]
    ) -> None:
        event = conversation.event
        self._event, self._conversation, self._store, self._faults = event, conversation, store, faults
        self._limits = Limits.from_environment(os.environ)
        folder = event.cwd if project_root(event.cwd, os.environ) == event.root else event.root
        project = local_project(folder, os.environ, store, claim=store.is_dir())
        session = session or project.session_id
        require_session_id(session)
        agent = os.environ.get("LOGOS_AGENT", "").strip() or None
        self._caller = Caller(session, project=project.name, agent=agent, project_source=project.source)

    def inform(self) -> str:
        event, conversation = self._event, self._conversation
        updates = self._updates()
        news = _paragraph([update.news for update in updates.values()])
        conversation.guards |= {name: update.guard for name, update in updates.items()}
        recalled = ""
        with self.noting_faults():
            if event.moment is Moment.START:
                most_bytes = MOST_BYTES - (byte_size(news) + 2 if news else 0)
                recalled = self._with_service(lambda it: project_pack(it, self._caller, event.client, most_bytes))
            elif first_edits := [file for file in event.edited if file not in conversation.edited]:
                recalled = self._with_service(lambda service: edit_history(service, self._caller, first_edits))
                conversation.edited += first_edits
        return "\n\n".join(filter(None, [news, recalled]))

    def stop(self) -> str:
        updates = self._updates()
        for name, update in updates.items():
            # News that is no ground to object cannot be said now. The next event finds it again.
            if update.objection or not update.news:
                self._conversation.guards[name] = without_dropped(update.guard)
            else:
                self._conversation.is_behind = True
        return _paragraph([update.objection for update in updates.values()])

    @contextmanager
    def noting_faults(self) -> Iterator[None]:
        try:
            yield
        except Exception as fault:
            self._faults.append(fault)

    def _updates(self) -> dict[str, Update]:
        """Check each model that may have changed. One that cannot be checked does not stop the other."""
        root, guards, session = self._event.root, self._conversation.guards, self._caller.session_id
        checks: dict[str, Callable[[], Verdicts]] = {
            f"session {quoted(session)}": partial(self._with_service, lambda it: check_session(it, session, root))
        }
        for name in (*self._event.model_files, *(name for name in guards if name.endswith(MODEL_FILE))):
            watched = guards[name].files if name in guards else {}
            checks[name] = partial(check_model_file, root, name, self._limits, watched)
        updates = {}
        for name, check in checks.items():
            last = guards.get(name)
            if last and last.is_current(root) and not (self._event.moment is Moment.STOP and last.broken):
                continue
            with self.noting_faults():
                changed = last.changed_files(root) if last else []
                verdicts = check()
                if last is None and self._event.moment is Moment.START:
                    verdicts.sync.clear()  # What changed before the conversation began is not its doing.
                updates[name] = compare(name, last, verdicts, changed)
        self._conversation.is_behind = not checks.keys() <= guards.keys() | updates.keys()
        for name in guards.keys() - checks.keys():  # The project's default session has changed.
            del guards[name]
        return updates

    def _with_service(self, use: Callable[[Service], Awaitable[T]]) -> T:
        async def run() -> T:
            async with open_service(self._store, self._limits, folder=self._event.root) as service:
                return await use(service)

        return trio.run(run)


def _paragraph(parts: list[str]) -> str:
    return "\n".join(["From logic-actors:", *filter(None, parts)]) if any(parts) else ""
