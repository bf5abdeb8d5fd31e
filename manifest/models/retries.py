"""A client behind a gateway that hangs up after 30 s. It has a bug, which retries.toml finds."""

RETRIES = 3
TIMEOUT_MS = 6500
BACKOFF_MS = 500


def fetch(send, sleep):
    for attempt in range(RETRIES + 1):
        if reply := send(TIMEOUT_MS):
            return reply
        sleep(BACKOFF_MS * 2**attempt)
    return None
