"""Fixtures that every test may use. A module changes the service's limits by defining its own `limits` fixture."""

import os
from collections.abc import AsyncIterator, Callable
from pathlib import Path

import pytest

pytest.register_assert_rewrite("tests.support.service")

from logic_actors.actors.service import Service, open_service  # noqa: E402
from logic_actors.limits import Limits  # noqa: E402
from tests.support.service import Agent  # noqa: E402

pytest_plugins = ["tests.support.fork_servers", "tests.support.server", "tests.support.release"]

SEED = int(os.environ.get("LOGIC_TEST_SEED", "1"))
IS_LONG = os.environ.get("LOGIC_TEST_LONG") == "1"


def pytest_report_header() -> str:
    return f"LOGIC_TEST_SEED={SEED} LOGIC_TEST_LONG={int(IS_LONG)}"


@pytest.fixture(scope="session")
def seed() -> int:
    return SEED


@pytest.fixture(scope="session")
def rounds() -> Callable[[int, int], int]:
    """`rounds(short, long)` is how many rounds a seeded test runs."""
    return lambda short, long: long if IS_LONG else short


@pytest.fixture
def limits() -> Limits:
    return Limits()


@pytest.fixture
async def service(tmp_path: Path, limits: Limits) -> AsyncIterator[Service]:
    async with open_service(tmp_path / "store", limits) as opened:
        yield opened


@pytest.fixture
async def agent(service: Service) -> Agent:
    return Agent(service)
