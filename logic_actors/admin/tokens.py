"""The admin token, and the session tokens derived from it."""

import contextlib
import hmac
import os
import secrets
import tempfile
from collections.abc import Mapping
from pathlib import Path

from logic_actors.errors import Code, ToolError

TOKEN_FILE = ".token"


def admin_token(store: Path, environment: Mapping[str, str]) -> str:
    """Returns LOGIC_TOKEN, else the store's own token, which is made on first use."""
    if given := environment.get("LOGIC_TOKEN", "").strip():
        if not _fits_a_header(given):
            raise ToolError(Code.INVALID_REQUEST, "LOGIC_TOKEN must be printable ASCII, to fit in an HTTP header.")
        return given
    if not (store / TOKEN_FILE).exists():
        _create(store)
    return stored_token(store)


def stored_token(store: Path) -> str:
    path = store / TOKEN_FILE
    token = path.read_text("utf-8-sig", errors="replace").strip()
    if not token or not _fits_a_header(token):
        raise ToolError(Code.STORE, f"{path} holds no usable token. Delete it to have a new one made.")
    return token


def session_token(admin: str, session_id: str) -> str:
    """Derives a session's token. It is checked by deriving it again, so no list of tokens is kept."""
    proof = hmac.digest(admin.encode(), f"session {session_id}".encode(), "sha256")
    return f"{session_id}.{proof[:24].hex()}"


def _fits_a_header(token: str) -> bool:
    return token.isascii() and token.isprintable()


def _create(store: Path) -> None:
    store.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=store, prefix=TOKEN_FILE) as draft:  # Its mode is 0600.
        draft.write(secrets.token_hex(24) + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        # A hard link is atomic and overwrites nothing, so processes that start together agree on one token.
        with contextlib.suppress(FileExistsError):
            os.link(draft.name, store / TOKEN_FILE)
