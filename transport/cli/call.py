"""`logic-actors call`."""

import codecs
import json
import os
import sys
from pathlib import Path

import click

from transport.cli import Mistake
from transport.cli.options import local_caller, run_service, session_option, store_option


class _ToolListingCommand(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the tools, which are imported only when the help is shown."""
        from logic_actors.tools.registry import all_tools

        with formatter.section("Tools"):
            formatter.write_dl([(name, tool.title) for name, tool in sorted(all_tools().items())])


@click.command("call", cls=_ToolListingCommand)
@click.argument("tool")
@click.argument("arguments", metavar="[JSON]", default="{}")
@session_option
@store_option
def command(tool: str, arguments: str, session: str, store: Path) -> None:
    """Call TOOL with the arguments JSON (`-` reads them from stdin), and print the reply. Exits 1 if it is not ok.

    \b
    logic-actors call logic_check '{"hypothesis": {"facts": {"retries": 3}}}'
    """
    from transport.protocol.messages import decode, encode

    data = sys.stdin.buffer.read() if arguments == "-" else os.fsencode(arguments)
    try:
        decoded = decode(data.removeprefix(codecs.BOM_UTF8))
    except ValueError as fault:
        raise Mistake(f"""The arguments are not JSON: {fault}. Quote them like '{{"id": "deadline"}}'.""") from None
    caller = local_caller(store, session)
    envelope = run_service(store, lambda service: service.call(caller, tool, decoded))
    click.echo(json.dumps(envelope, indent=2, ensure_ascii=False) if sys.stdout.isatty() else encode(envelope))
    sys.exit(0 if envelope["ok"] else 1)
