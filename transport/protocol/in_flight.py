"""The requests that are being answered, so that `notifications/cancelled` can find one."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from logic_actors.actors.cancellation import Cancellation
from transport.protocol.messages import RequestId, is_request_id


class InFlight:
    def __init__(self) -> None:
        self._requests: dict[tuple[Hashable, RequestId], list[Cancellation]] = {}

    @contextmanager
    def track(self, sender: Hashable, id: RequestId, hangup: Cancellation) -> Iterator[Cancellation]:
        """Yields a signal that is set if the sender cancels the request, or its connection ends."""
        cancellation = Cancellation()
        same_id = self._requests.setdefault((sender, id), [])
        same_id.append(cancellation)
        hangup.add_listener(cancellation.set)
        try:
            yield cancellation
        finally:
            hangup.remove_listener(cancellation.set)
            same_id.remove(cancellation)
            if not same_id:
                del self._requests[sender, id]

    def cancel_if_asked(self, sender: Hashable, message: object) -> None:
        """Two HTTP clients can look like one sender and use one id. Then neither request is cancelled."""
        match message:
            case {"method": "notifications/cancelled", "params": {"requestId": id}} if is_request_id(id):
                if len(same_id := self._requests.get((sender, id), [])) == 1:
                    same_id[0].set()
