import pytest

from logic_actors.limits import Limits


@pytest.fixture
def limits():
    """Time enough on a busy machine. A test of what happens when time runs out sets its own."""
    return Limits(write_check_seconds=30, solve_seconds=30)
