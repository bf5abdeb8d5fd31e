"""The frame round a snapshot and round each journal line: `{"checksum":"…","format":1,"revision":N,…}`.

The checksum covers every byte after its own comma. Later formats must keep this frame, so that this version can
tell a newer file from a damaged one.
"""

import hashlib
import re
from typing import NamedTuple

from logic_actors.model.records import FORMAT
from logic_actors.store.disk import StoreError

OPENING = b'{"checksum":"'
_DIGITS = 16
_COVERED_FROM = len(OPENING) + _DIGITS + len(b'",')
_HEAD = re.compile(rb'\{"checksum":"([0-9a-f]{16})","format":(\d{1,9}),"revision":(\d{1,18}),')


class Frame(NamedTuple):
    checksum: str
    revision: int
    members_at: int
    """The offset at which the content's members start."""


def checksum(covered: bytes | memoryview) -> str:
    return hashlib.sha256(covered).hexdigest()[:_DIGITS]


def seal(format: int, revision: int, members: str) -> bytes:
    """Return one framed line. `members` is the text of a JSON object without its braces."""
    covered = f'"format":{format},"revision":{revision},{members}}}'.encode()
    return b"".join((OPENING, checksum(covered).encode(), b'",', covered, b"\n"))


def unseal(text: bytes, path: str) -> Frame | None:
    """Return the frame of a line that has no line ending, or None if it is not intact."""
    head = _HEAD.match(text)
    if head is None or checksum(memoryview(text)[_COVERED_FROM:]) != head[1].decode():
        return None
    require_known_format(int(head[2]), path)
    return Frame(head[1].decode(), int(head[3]), head.end())


def require_known_format(number: int, path: str) -> None:
    if number > FORMAT:
        what = f"{path} has format {number}, and this version of logic-actors reads up to {FORMAT}."
        raise StoreError(what, "Upgrade logic-actors. The file was left as it is.", file=path, format=number)
