"""The rule for session ids, which become folder names."""

import hashlib
import re

from logic_actors.errors import Code, ToolError
from logic_actors.text import quoted

_SESSION_ID = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}")


def is_session_id(text: str) -> bool:
    return _SESSION_ID.fullmatch(text) is not None


def safe_session_id(name: str) -> str:
    """Make a session id from any name. A name that loses letters or digits gets a digest, to keep it distinct."""
    safe = re.sub(r"^[.-]|[^A-Za-z0-9_.-]", "_", name)
    if len(safe) > 128 or any(character.isalnum() and not character.isascii() for character in name):
        digest = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:8]
        return f"{safe[:119]}-{digest}"
    return safe or "default"


def require_session_id(text: str) -> None:
    if not is_session_id(text):
        raise ToolError(
            Code.INVALID_REQUEST,
            f"{quoted(text, 140)} is not a session id. Use 1 to 128 ASCII letters, digits, '_', '.' and '-', "
            "and do not start with '.' or '-'.",
        )
