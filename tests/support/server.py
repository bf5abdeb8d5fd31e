"""Fixtures that run the product as real processes, and the driver's parts under one name."""

from pathlib import Path

import pytest

from driver import (
    COMMAND,
    REVISION,
    HttpSession,
    Server,
    StdioSession,
    audit_lines,
    call_message,
    children,
    cli,
    environment,
    request_message,
    strict_json,
    wait_for,
)

__all__ = [
    "COMMAND",
    "HARD",
    "REVISION",
    "ROOT",
    "HttpSession",
    "Server",
    "StdioSession",
    "audit_lines",
    "call_message",
    "children",
    "cli",
    "environment",
    "request_message",
    "strict_json",
    "wait_for",
]

ROOT = Path(__file__).resolve().parents[2]
HARD = "a*a*a + b*b*b + c*c*c == 33"
"""Z3 searches for a solution until it is stopped."""
PATIENT = {"LOGIC_SUPERVISOR_SIDECAR_READ_TIMEOUT_SEC": "60"}
"""On a busy machine a sidecar may need more than its usual 2 s."""


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for all tests that need no store or flags of their own. They must not stop it."""
    running = Server(tmp_path_factory.mktemp("server") / "store", **PATIENT)
    yield running
    running.stop()


@pytest.fixture
def client(server):
    """A new session on the shared server."""
    return server.session()


@pytest.fixture
def launch(tmp_path):
    """`launch(*flags, **env)` starts a server on `tmp_path / "store"`, and stops it after the test."""
    servers = []

    def start(*flags, **options):
        servers.append(Server(tmp_path / "store", *flags, **options))
        return servers[-1]

    yield start
    for running in servers:
        running.stop()
