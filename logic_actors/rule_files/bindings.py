"""Whether a model's code bindings still match the code. The test itself is the sidecar's, so the two always agree."""

import runpy
from dataclasses import dataclass
from pathlib import Path

from logic_actors.model import Binding, Model
from transport.shipped_files import sidecar_file


@dataclass(frozen=True)
class BindingState:
    id: str
    state: str
    """`in_place`, `moved`, `changed`, `missing` or `no_excerpt`."""
    reason: str
    is_stale: bool


def judge_bindings(model: Model, folder: Path) -> list[BindingState]:
    judge_binding = runpy.run_path(str(sidecar_file()))["judge_binding"]
    states = []
    for id, binding in sorted(model.all(Binding).items()):
        finding = judge_binding(folder, binding.record())
        states.append(BindingState(id, finding.state, finding.reason, finding.is_stale))
    return states
