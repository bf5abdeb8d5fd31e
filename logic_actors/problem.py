"""What `doctor` reports."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Problem:
    where: str
    what: str
    advice: str
