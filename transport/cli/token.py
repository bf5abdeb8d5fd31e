"""`logic-actors token`."""

import os
from pathlib import Path

import click

from logic_actors.admin.tokens import admin_token, session_token
from transport.cli.options import checked_session, store_option


@click.command("token")
@click.option("--session", metavar="ID", callback=checked_session, help="Print a token that opens only this session.")
@store_option
def command(session: str | None, store: Path) -> None:
    """Print the admin token: LOGIC_TOKEN, else the store's own. Changing it revokes every session token."""
    admin = admin_token(store, os.environ)
    click.echo(admin if session is None else session_token(admin, session))
