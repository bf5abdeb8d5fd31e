"""Finds and starts a Chromium for Playwright. For the console's tests and its screenshot."""

import os
import shutil
from pathlib import Path

from playwright.sync_api import Browser, Playwright

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def launch_chromium(playwright: Playwright) -> Browser:
    """`LOGIC_CHROMIUM`, else one on the PATH, else Playwright's own. Raises FileNotFoundError if there is none."""
    on_path = next(filter(None, map(shutil.which, NAMES)), None)
    program = os.environ.get("LOGIC_CHROMIUM") or on_path or playwright.chromium.executable_path
    if not Path(program).is_file():
        raise FileNotFoundError(
            "No Chromium was found. Install one, name it in LOGIC_CHROMIUM, or run `playwright install chromium`."
        )
    return playwright.chromium.launch(executable_path=program, args=FLAGS)
