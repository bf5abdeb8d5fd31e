"""What would make a checkpoint more use to the next agent. Advice never blocks a save."""

import re

from logic_actors.memory.checkpoints.entries import EntryKind
from logic_actors.memory.checkpoints.records import CheckpointDraft

_DONE = re.compile(r"(?<!not )(?<!n't )\b(?:done|fixed|finished|completed?)\b", re.IGNORECASE)
_STEPS = re.compile(r"\bthen\b|(?:^|\s)2[.)]\s", re.IGNORECASE)
_REASON = re.compile(r"\b(?:because|since|so|as|due to|to \w+|for)\b|[:;(—]| - |[^\x00-\x7f]", re.IGNORECASE)


def advice_on(draft: CheckpointDraft) -> list[str]:
    advice = []
    if not draft.next.strip():
        advice.append("No `next` step was given, and it is the first thing that the next agent reads.")
    elif _STEPS.search(draft.next):
        advice.append("`next` seems to hold several steps. One is easier to start on; the rest can go in `state`.")
    if _DONE.search(draft.state) and not draft.entries.get(EntryKind.VERIFIED):
        advice.append("`state` says that something is done, but `verified` does not say what showed it.")
    if any(not _REASON.search(entry.text) for entry in draft.entries.get(EntryKind.DECISION, ())):
        advice.append("A decision gives no reason. 'X, because Y' tells the next agent when it may be changed.")
    return advice
