"""Runs the command line inside the test's process, which saves starting Python for each command."""

import json
import os
from pathlib import Path

from click.testing import CliRunner

from tests.support.server import environment
from transport.cli import main


class Terminal:
    """A person in the project `depot`, with a scratch home."""

    def __init__(self, store: Path):
        self.store = store
        self.environment = environment(store, LOGOS_PROJECT="depot")
        self.home = Path(self.environment["HOME"])

    def run(self, *arguments, input=None):
        unset = dict.fromkeys(name for name in os.environ if name not in self.environment)
        # With colour on, click strips no escape codes, as on a real terminal.
        runner = CliRunner(env=unset | self.environment)
        return runner.invoke(main, list(map(str, arguments)), input, catch_exceptions=False, color=True)

    def ok(self, *arguments) -> str:
        result = self.run(*arguments)
        assert result.exit_code == 0, result.output
        return result.stdout

    def json(self, *arguments):
        return json.loads(self.ok(*arguments, "--json"))

    def mistake(self, *arguments) -> str:
        result = self.run(*arguments)
        assert (result.exit_code, result.stdout) == (2, ""), result.output
        return result.stderr

    def call(self, tool, **arguments):
        return json.loads(self.ok("call", tool, json.dumps(arguments)))["result"]
