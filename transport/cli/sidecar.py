"""`logic-actors sidecar`."""

import os
import sys

import click

from transport.distribution import SIDECAR_FILE


@click.command("sidecar", add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.argument("flags", nargs=-1, type=click.UNPROCESSED)
def command(flags: tuple[str, ...]) -> None:
    """Run LogiCar, passing it every flag."""
    os.execv(sys.executable, [sys.executable, str(SIDECAR_FILE), *flags])
