"""The first release, taken from the project's history and run with today's libraries."""

import io
import subprocess
import sys
import tarfile

import pytest

from tests.support.server import ROOT

RELEASE = "cc17abcb4b569d1c766c5948a9294131ccf17d9f"


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The folder of its source."""
    command = ["git", "-C", ROOT, "archive", RELEASE, "logic_actors", "transport", "manifest", "sidecar"]
    archive = subprocess.run(command, capture_output=True, check=False)
    if archive.returncode:
        pytest.skip("This checkout lacks the history back to the first release.")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        for member in files:
            if member.isfile():
                (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
                (folder / member.name).write_bytes(files.extractfile(member).read())
    program = folder / "logic-actors"
    program.write_text(f"#!{sys.executable}\nfrom transport.cli import main\n\nmain()\n")
    program.chmod(0o755)
    return folder
