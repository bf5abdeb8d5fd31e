"""The fixed texts, which live in the manifest folder."""

from functools import cache

from transport.distribution import MANIFEST_FOLDER

FOCUSES = ("onboarding", "discovery", "experiment", "hygiene", "handoff")


@cache
def page(name: str) -> str:
    return (MANIFEST_FOLDER / f"{name}.md").read_text(encoding="utf-8")


def instructions() -> str:
    return page("instructions").strip()


def playbook(focus: str) -> str:
    focus = focus.lower()
    return page(f"playbooks/{focus if focus in FOCUSES else 'discovery'}")


def use_case_index() -> str:
    headings = [line.removeprefix("## ") for line in page("use-cases").splitlines() if line.startswith("## ")]
    bullets = "".join(f"- {heading}\n" for heading in headings)
    return f"# Use cases\n\n`logic://guide/use-cases` has a worked pattern for each of these.\n\n{bullets}"
