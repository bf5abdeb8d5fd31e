"""Decides who gets in, by token. The `Origin` and `Host` checks keep web pages away from a local server."""

import hmac
import ipaddress
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from logic_actors.admin.tokens import session_token

SIDECAR_SOCKET = "/supervisor/sidecar/ws"
BOOTSTRAP = "/agents/bootstrap"


@dataclass(frozen=True, slots=True)
class Grant:
    session: str | None = None
    """The one session that a session token opens, or None for full access."""


FULL_ACCESS = Grant()


class Refused(Exception):
    """A request that gets an HTTP error in place of its route. The message never repeats a token."""

    def __init__(self, status: int, error: str, message: str, **more: object) -> None:
        super().__init__(message)
        self.status = status
        self.error = error
        self.body = {"ok": False, "error": error, "message": message, **more}


class TokenNeed(Enum):
    REMOTE = auto()
    ALWAYS = auto()
    NEVER = auto()


Headers = Mapping[bytes, bytes]


def folded_headers(pairs: Iterable[tuple[bytes, bytes]]) -> dict[bytes, bytes]:
    """Joins the values of a repeated header, so that two Hosts or Origins match nothing."""
    headers: dict[bytes, bytes] = {}
    for name, value in pairs:
        headers[name] = headers[name] + b", " + value if name in headers else value
    return headers


@dataclass(frozen=True, repr=False)
class Policy:
    admin_token: str
    need: TokenNeed = TokenNeed.REMOTE
    allowed_hosts: frozenset[str] = frozenset()

    def admit(self, scope: Mapping[str, Any], headers: Headers) -> Grant:
        host = headers.get(b"host", b"").decode("latin-1")
        if b"origin" in headers and not self._is_own_origin(headers[b"origin"].decode("latin-1"), host):
            raise Refused(
                403,
                "foreign_origin",
                "Pages of another origin may not call this server. Behind a proxy, start it with --allow-host NAME.",
            )
        if grant := self.grant_of_token(scope, headers):
            if grant.session is not None and not _opens(grant.session, scope["path"]):
                raise Refused(403, "outside_token", f"This token opens only /sessions/{grant.session}/.")
            return grant
        if self._needs_token(scope, headers):
            raise Refused(
                401,
                "token_required",
                "Send a valid token as `Authorization: Bearer TOKEN` or `?token=TOKEN`. See `logic-actors token`.",
            )
        name = host_name(host)
        if not is_loopback(name) and name not in self.allowed_hosts:
            raise Refused(
                403,
                "foreign_host",
                "This Host is not allowed. Send a token, or start the server with --allow-host NAME.",
            )
        return FULL_ACCESS

    def grant_of_token(self, scope: Mapping[str, Any], headers: Headers) -> Grant | None:
        """Returns what the request's token opens, or None if it has no valid token."""
        for token in _offered_tokens(scope["query_string"], headers.get(b"authorization")):
            if hmac.compare_digest(token.encode(), self.admin_token.encode()):
                return FULL_ACCESS
            session = token.rpartition(".")[0]
            if session and hmac.compare_digest(token.encode(), session_token(self.admin_token, session).encode()):
                return Grant(session)
        return None

    def _needs_token(self, scope: Mapping[str, Any], headers: Headers) -> bool:
        if self.need is not TokenNeed.REMOTE:
            return self.need is TokenNeed.ALWAYS
        peer = scope.get("client")
        return not (peer and is_loopback(peer[0])) or b"forwarded" in headers or b"x-forwarded-for" in headers

    def _is_own_origin(self, origin: str, host: str) -> bool:
        scheme, _, authority = origin.lower().partition("://")
        if scheme not in ("http", "https"):
            return False
        default_port = 80 if scheme == "http" else 443
        (name, port), (own_name, own_port) = _split(authority), _split(host)
        if not name:
            return False
        # The ports must match, because a page on another port of this machine belongs to another program.
        if (port or default_port) == (own_port or default_port):
            return name == own_name or name in self.allowed_hosts or (is_loopback(name) and is_loopback(own_name))
        # A proxy may have replaced the Host, and with it the port that the browser saw.
        return name in self.allowed_hosts and not is_loopback(name) and (name != own_name or own_port is None)


def _offered_tokens(query: bytes, authorization: bytes | None) -> list[str]:
    tokens = []
    if authorization:
        scheme, _, token = authorization.decode("latin-1").partition(" ")
        if scheme.lower() == "bearer":
            tokens.append(token.strip())
    if b"token=" in query:
        # A token may hold a "+", which forms read as a space.
        pairs = parse_qsl(query.decode("latin-1")) + parse_qsl(query.decode("latin-1").replace("+", "%2B"))
        tokens += [value for name, value in pairs if name == "token"]
    return tokens


def _opens(session: str, path: str) -> bool:
    # Paths below the session's URL are admitted too, so that a client that probes them gets 404 and not 403.
    return path == SIDECAR_SOCKET or f"{path}/".startswith((f"/sessions/{session}/", f"{BOOTSTRAP}/"))


@lru_cache(maxsize=256)
def _split(authority: str) -> tuple[str, int | None]:
    """Splits `name:port`. The name is empty if the text has any other form."""
    try:
        parts = urlsplit(f"//{authority}")
        if parts.netloc != authority or "@" in authority or " " in authority:
            return "", None
        return (parts.hostname or "").removesuffix("."), parts.port
    except ValueError:
        return "", None


def host_name(authority: str) -> str:
    return _split(authority)[0]


@lru_cache(maxsize=256)
def is_loopback(name: str) -> bool:
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return name == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback
