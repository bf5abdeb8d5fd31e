"""`logic-actors hook`, for its help. `transport.main` runs the hook without coming here."""

import click

from transport.hook import run_hook


@click.command("hook", context_settings={"ignore_unknown_options": True}, options_metavar="")
@click.argument("flags", nargs=-1, type=click.UNPROCESSED, metavar="[--store DIR] [--session ID]")
def command(flags: tuple[str, ...]) -> None:
    """Answer one hook event of Claude Code, Codex or Gemini CLI, which is read from stdin. Always exits 0.

    It gives a conversation the project's pack at its start, says which expectations an edit broke, and does not let
    the agent stop while they are broken. `logic-actors install SESSION --hooks` sets it up.
    """
    run_hook(list(flags))
