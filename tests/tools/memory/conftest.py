import pytest

from logic_actors.limits import Limits
from tests.support.service import Agent


@pytest.fixture
def limits():
    """A busy machine must not leave a claim unchecked."""
    return Limits(claim_seconds=20)


@pytest.fixture
def ada(service):
    return Agent(service, "ada", project="game")


@pytest.fixture
def bo(service):
    return Agent(service, "bo", project="game")
