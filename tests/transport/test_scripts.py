"""The scripts that start a server of their own."""

import random
import subprocess
import sys

import pytest

from soak import load, open_agents
from tests.support.server import ROOT


@pytest.mark.parametrize("script", ["integration_test_http.sh", "test_audit_parse_error.sh"])
def test_the_validation_scripts_pass(script, tmp_path):
    done = subprocess.run([ROOT / "scripts" / script], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="the soak reads /proc")
def test_a_moment_of_the_soak_finds_no_wrong_answer_and_no_lost_write(launch):
    server = launch()
    with open_agents(server, 4, seed=1) as agents:
        assert load(server, agents, 2, random.Random(1)) > 0
        for agent in agents:
            agent.check()
            agent.find_every_write()
