"""How a transport says that no one waits for a reply any more."""

from collections.abc import Callable


class Cancellation:
    """A signal that calls its listeners. Unlike a `trio.Event`, it needs no task to wait for it."""

    def __init__(self) -> None:
        self.is_set = False
        self._listeners: list[Callable[[], None]] = []

    def set(self) -> None:
        self.is_set = True
        for listener in self._listeners:
            listener()

    def add_listener(self, listener: Callable[[], None]) -> None:
        """Call `listener` when the signal is set, or now if it is set already."""
        self._listeners.append(listener)
        if self.is_set:
            listener()

    def remove_listener(self, listener: Callable[[], None]) -> None:
        self._listeners.remove(listener)
