"""Checks remembered claims against the calling session's rules. A failure here never fails the call."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from logic_actors.errors import ToolError
from logic_actors.memory.checkpoints.claims import CheckedClaim, all_digests, differing, digests
from logic_actors.memory.checkpoints.entries import EntryKind, StoredEntry
from logic_actors.memory.checkpoints.saved_models import checkpoint_model
from logic_actors.model import Kind, Model, load_model
from logic_actors.session.session import BULKY_ITEMS
from logic_actors.solver.requests import CheckClaims, Claim
from logic_actors.solver.results import ClaimResult, ClaimsResult, ClaimVerdict
from logic_actors.tools.memory.claim_status import FormerProof, classify_claim, proves
from logic_actors.tools.tool import Context

T = TypeVar("T")


class ClaimChecker:
    """Checks the claims of one call, which share one time limit. It starts a solver only if there is a claim."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._seconds = context.limits.claim_seconds
        self._results: dict[tuple[str, bool, str], ClaimResult] = {}
        self._differences: dict[int | None, list[str]] = {}
        try:
            self.model, self.is_readable = context.session.model, True
        except ToolError:
            self.model, self.is_readable = Model(), False

    async def with_model(self, work: Callable[[Model], T]) -> T | None:
        """Return `work(model)`, or None if the session's files cannot be read."""
        if not self.is_readable:
            return None
        if len(self.model.items) > BULKY_ITEMS:
            return await self._context.session.threads.run(work, self.model)
        return work(self.model)

    async def check(self, claims: Sequence[Claim]) -> list[ClaimResult]:
        new = {_key(claim): claim for claim in claims if _key(claim) not in self._results}
        if new:
            found = await self._ask(CheckClaims(tuple(new.values())))
            self._results.update(zip(new, found.claims, strict=True))
        return [self._results[_key(claim)] for claim in claims]

    async def check_approach(
        self, approach: str, dead_ends: Sequence[StoredEntry]
    ) -> tuple[ClaimResult, list[StoredEntry]]:
        """Return the verdict on the approach, and the dead ends that it implies."""
        distinct = {_key(claim): claim for claim in map(_claim, dead_ends)}
        found = await self._ask(CheckClaims((), Claim(approach, True), tuple(distinct.values())))
        keys = list(distinct)
        implied = {keys[index] for index in found.implied}
        return found.approach, [entry for entry in dead_ends if _key(_claim(entry)) in implied]

    async def check_entries(self, entries: Sequence[StoredEntry]) -> dict[int, CheckedClaim]:
        """Check the entries that have a claim, and return the results by entry id."""
        claimed = [entry for entry in entries if entry.claim]
        claims = [_claim(entry) for entry in claimed]
        return {
            entry.id: classify_claim(claim.text, claim.dead_end, result, await self._former(entry, result), self.model)
            for entry, claim, result in zip(claimed, claims, await self.check(claims), strict=True)
        }

    async def _ask(self, request: CheckClaims) -> ClaimsResult:
        started = time.monotonic()
        try:
            result = await self._context.session.solve(request, self._seconds)
        except ToolError as error:
            return request.undecided(f"the session's rules could not be used: {error.message}")
        # The time spent includes loading the rules, which should be free, so a later request keeps at least a quarter.
        self._seconds = max(self._seconds - (time.monotonic() - started), self._seconds / 4)
        return result

    async def _former(self, entry: StoredEntry, result: ClaimResult) -> FormerProof | None:
        if (
            entry.proof is None
            or proves(result, entry.kind == EntryKind.FAILED)
            or result.verdict is ClaimVerdict.UNKNOWN
        ):
            return None
        try:
            held = await self._context.session.ever_held(entry.proof)
        except ToolError:
            held = self.model.items.keys() & entry.proof.keys()
        never_held = sorted(entry.proof.keys() - held)
        # Sessions that share no rule may well give their declarations the same id.
        is_foreign = bool(never_held) and all(
            self.model.kind_of(id) not in (None, Kind.RULE, Kind.TRACKED) for id in held
        )
        changed = differing(entry.proof, digests(self.model, entry.proof))
        if not (changed or is_foreign):
            # The proof's rules are unchanged, so the cause is a declaration or a sort outside them.
            changed = await self._changed_since(entry.checkpoint)
        elif result.rules and not is_foreign:
            changed = sorted({*changed, *set(result.rules).intersection(await self._changed_since(entry.checkpoint))})
        loadable = entry.checkpoint if self._context.caller.is_served("logic_apply") else None
        return FormerProof(loadable, changed, never_held, is_foreign)

    async def _changed_since(self, checkpoint: int | None) -> list[str]:
        if checkpoint not in self._differences:
            try:
                dump = await self._context.memory.run(lambda db: checkpoint_model(db, checkpoint or 0))
                self._differences[checkpoint] = await self._context.session.threads.run(
                    lambda: differing(all_digests(load_model(dump)), all_digests(self.model))
                )
            except ToolError:
                self._differences[checkpoint] = []
        return self._differences[checkpoint]


def _claim(entry: StoredEntry) -> Claim:
    return Claim(entry.claim or "", entry.kind == EntryKind.FAILED, entry.sorts)


def _key(claim: Claim) -> tuple[str, bool, str]:
    return claim.text, claim.dead_end, str(claim.sorts)
