"""Real git repositories, for tests."""

import os
import subprocess
import uuid


def git(folder, *arguments):
    command = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments]
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    return subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout.strip()


def commit(folder, **files):
    """Write each keyword's text to `<keyword>.py`, and commit everything."""
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text)
    git(folder, "add", "--all")
    # Two commits with one message and no files, made in the same second, would have the same hash.
    git(folder, "commit", "--allow-empty", "-m", f"Work {uuid.uuid4()}")


def repository(folder, **files):
    folder.mkdir(parents=True)
    git(folder, "init", "-b", "main")
    commit(folder, **files)
    return folder
