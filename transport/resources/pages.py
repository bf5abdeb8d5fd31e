"""The fixed texts, which live in the manifest folder."""

from functools import cache

from logic_actors.tools.registry import all_tools
from transport.distribution import MANIFEST_FOLDER

FOCUSES = ("onboarding", "discovery", "experiment", "hygiene", "handoff")


@cache
def page(name: str) -> str:
    return (MANIFEST_FOLDER / f"{name}.md").read_text(encoding="utf-8")


def instructions(served: frozenset[str] | None) -> str:
    """Returns the instructions, one line a paragraph, without the page's lines that name a tool that is not served."""
    absent = [f"`{name}`" for name in all_tools() if served is not None and name not in served]
    paragraphs = (
        " ".join(line for line in paragraph.splitlines() if not any(name in line for name in absent))
        for paragraph in page("instructions").split("\n\n")
    )
    return "\n\n".join(filter(None, paragraphs))


def playbook(focus: str) -> str:
    focus = focus.lower()
    return page(f"playbooks/{focus if focus in FOCUSES else 'discovery'}")


def use_case_index() -> str:
    headings = [line.removeprefix("## ") for line in page("use-cases").splitlines() if line.startswith("## ")]
    bullets = "".join(f"- {heading}\n" for heading in headings)
    return f"# Use cases\n\n`logic://guide/use-cases` has a worked pattern for each of these.\n\n{bullets}"
