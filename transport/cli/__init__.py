"""The `logic-actors` command. A subcommand's module is imported only when it runs."""

import errno
import io
import sys
from pkgutil import resolve_name
from typing import Any

import click

from logic_actors.errors import ToolError
from transport.distribution import NAME

# The summaries stand here so that `--help` imports none of the modules.
COMMANDS = {
    "serve": ("serve:command", "Serve MCP over HTTP, with the console."),
    "mcp": ("mcp:command", "Serve MCP over stdio, or to a browser extension."),
    "install": ("install:command", "Connect this project's agents to a server."),
    "sidecar": ("sidecar:command", "Show this folder's files to a session of an HTTP server."),
    "hook": ("hook:command", "Answer a client's hook event. `install --hooks` sets it up."),
    "call": ("call:command", "Call one tool and print its reply."),
    "rules": ("rules:command", "Check, export, load or review a model."),
    "show": ("show:command", "Show where a project's work stands."),
    "memory": ("memory:command", "List, search and edit memories."),
    "review": ("review:command", "Decide on conflicting memories and distilled transcripts."),
    "import": ("importing:command", "Import Claude Code, Codex and Gemini CLI transcripts."),
    "semantic": ("semantic:command", "Set up matching by meaning."),
    "sessions": ("sessions:command", "List or delete sessions."),
    "token": ("admin:token", "Print the admin token, or one for a session."),
    "backup": ("admin:backup", "Copy the store, also while it is in use."),
    "doctor": ("admin:doctor", "Look for problems, and say what to do."),
}


class Mistake(click.ClickException):
    exit_code = 2


class _Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = resolve_name(f"{__name__}.{COMMANDS[cmd_name][0]}")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (ToolError, OSError, BaseExceptionGroup) as error:
            raise _for_the_user(error) from None


def _for_the_user(error: BaseException) -> BaseException:
    # Each trio nursery on the way out wraps the cause in a group.
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    if isinstance(error, ToolError):
        return Mistake(error.message)
    if isinstance(error, OSError) and error.errno != errno.EPIPE:  # click ends quietly on a closed pipe
        reason = error.strerror or str(error)
        return Mistake(f"{error.filename}: {reason}" if error.filename else reason)
    return error


@click.group(NAME, cls=_Root, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name=NAME, prog_name=NAME, message="%(prog)s %(version)s")
def main() -> None:
    """Prove what an edit would break, and remember what already failed."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Stored text may hold characters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
