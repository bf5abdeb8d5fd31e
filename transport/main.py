"""The entry point of `logic-actors`. The hook runs after every tool call, so it starts without loading click."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"}.intersection(sys.argv):
        from transport.hook import run_hook

        run_hook(sys.argv[2:])
    else:
        from transport import cli

        cli.main()
