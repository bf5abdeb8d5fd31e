"""Remakes docs/console.png from a scratch server and the sample project.

.venv/bin/python scripts/console_screenshot.py
"""

from pathlib import Path

from playwright.sync_api import sync_playwright

from checks.chromium import launch_chromium
from checks.sample_project import record
from driver import scratch_server

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "console.png"


def main() -> None:
    with scratch_server() as server, sync_playwright() as playwright:
        record(server)
        page = launch_chromium(playwright).new_page(viewport={"width": 1360, "height": 760}, color_scheme="light")
        page.goto(f"{server.url}/supervisor#/sessions/checkout/graph")
        page.locator(".node.bad").wait_for()
        page.screenshot(path=PICTURE)
    print(f"Wrote {PICTURE}")


if __name__ == "__main__":
    main()
