"""docs/operations.md lists every command and limit."""

import re
from dataclasses import asdict

from logic_actors.limits import KIB, MIB, Limits
from tests.support.server import ROOT
from transport.cli import COMMANDS

PAGE = (ROOT / "docs/operations.md").read_text()
UNITS = {"": 1, "KiB": KIB, "MiB": MIB, "GiB": 1024 * MIB}


def test_every_limit_is_listed_once_with_its_default():
    rows = re.findall(r"^\| `([A-Z0-9_]+)` \| ([\d,]+) ?(\w*) \|", PAGE.partition("\n## Limits")[2], re.MULTILINE)
    listed = [(name.lower(), int(number.replace(",", "")) * UNITS[unit]) for name, number, unit in rows]
    assert sorted(listed) == sorted(asdict(Limits()).items())


def test_every_command_is_listed():
    assert [name for name in COMMANDS if not re.search(rf"^\|[^|]*`{name}\b", PAGE, re.MULTILINE)] == []
