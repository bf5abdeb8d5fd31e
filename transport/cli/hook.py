"""`logic-actors hook`, for its help. `transport.main` runs the hook without coming here."""

import click

from transport.hook import run_hook


@click.command("hook")
@click.option("--session", metavar="ID", help="The session to guard. Default: the project's name.")
@click.option("--store", metavar="DIR", help="The store. Default: as for every command, from the project's root.")
def command(**given: str | None) -> None:
    """Answer one hook event of Claude Code, Codex or Gemini CLI, which is read from stdin. Always exits 0.

    It tells a new conversation where the work stands, says which expectations an edit broke, and does not let
    the agent stop while they are broken. `logic-actors install SESSION --hooks` sets it up.
    """
    run_hook([f"--{name}={value}" for name, value in given.items() if value is not None])
