import pytest

from tests.support.service import Agent


@pytest.fixture
def ada(service):
    return Agent(service, "ada", project="game")


@pytest.fixture
def bo(service):
    return Agent(service, "bo", project="game")
