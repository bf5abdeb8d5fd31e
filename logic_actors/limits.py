"""The limits on size and time. An operator changes one with `LOGIC_LIMIT_<NAME>`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from logic_actors.errors import Code, ToolError

KIB = 1024
MIB = 1024 * KIB
PREFIX = "LOGIC_LIMIT_"


@dataclass(frozen=True)
class Limits:
    body_bytes: int = 8 * MIB
    body_seconds: float = 30
    item_bytes: int = MIB
    pyexpr_depth: int = 200
    smt2_depth: int = 1000
    number_digits: int = 1000
    expanded_terms: int = 100_000
    session_items: int = 50_000
    session_names: int = 50_000
    history_revisions: int = 1000
    field_bytes: int = 64 * KIB
    reply_bytes: int = 8000
    solve_seconds: float = 5
    solve_max_seconds: float = 50
    write_check_seconds: float = 1
    claim_seconds: float = 1
    load_seconds: float = 30
    read_seconds: float = 15
    call_seconds: float = 55
    lock_seconds: float = 10
    queued_calls: int = 64
    actor_idle_seconds: float = 600
    solver_bytes: int = 2048 * MIB
    live_solvers: int = 64
    unshared_solvers: int = 16
    sessions_per_solver: int = 16
    solver_idle_seconds: float = 600
    log_bytes: int = 64 * MIB
    log_files: int = 4

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> "Limits":
        kinds = {PREFIX + limit.name.upper(): limit for limit in fields(cls)}
        chosen: dict[str, Any] = {}
        for variable, text in environment.items():
            if not variable.startswith(PREFIX):
                continue
            if variable not in kinds:
                raise ToolError(Code.INVALID_REQUEST, f"{variable} is not a limit. The limits are {', '.join(kinds)}.")
            whole = kinds[variable].type is int
            try:
                value = int(text) if whole else float(text)
            except ValueError:
                value = 0
            if not 0 < value < math.inf:
                kind = "whole number" if whole else "number"
                raise ToolError(Code.INVALID_REQUEST, f"{variable} must be a {kind} above 0, not {text!r}.")
            chosen[kinds[variable].name] = value
        return cls(**chosen)
