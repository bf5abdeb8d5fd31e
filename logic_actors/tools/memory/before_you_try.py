"""`before_you_try`: has this approach failed before, or do the rules forbid it?"""

from dataclasses import dataclass
from enum import StrEnum

from pydantic import Field

from logic_actors.arguments.reader import Arguments
from logic_actors.caller import Caller
from logic_actors.memory.checkpoints.claims import CheckedClaim, ClaimStatus
from logic_actors.memory.checkpoints.dead_ends import (
    Match,
    MatchedBy,
    claimed_dead_ends,
    similar_dead_ends,
    similar_procedures,
)
from logic_actors.memory.checkpoints.entries import StoredEntry
from logic_actors.memory.checkpoints.finding_search import decisions_on
from logic_actors.memory.database import Database
from logic_actors.memory.facts.records import Memory
from logic_actors.memory.packs.layout import Line, Section, lay_out
from logic_actors.memory.packs.lines import (
    FRAME,
    CheckedClaims,
    entry_line,
    memory_line,
    name,
    record_line,
    source,
    with_later,
)
from logic_actors.memory.packs.overtaking import LaterRecords, Record, later_entries, later_records, short_id
from logic_actors.memory.project_catalog import choose_project, suggest_projects
from logic_actors.memory.stored_text import require_size
from logic_actors.model import Model, Rule
from logic_actors.solver.results import ClaimResult, ClaimVerdict
from logic_actors.text import brief, counted
from logic_actors.tools.memory.claim_checker import ClaimChecker
from logic_actors.tools.memory.claim_status import classify_claim, proof_phrase
from logic_actors.tools.memory.replies import cut_warning, text_reply
from logic_actors.tools.memory.shared_arguments import project_field, required_text
from logic_actors.tools.tool import Context, Reply, tool

_DEAD_ENDS = 6
_PROCEDURES = 4
_DECISIONS = 3
_HOW = {
    MatchedBy.LOGIC: "your claim implies its claim",
    MatchedBy.WORDS: "",
    MatchedBy.MEANING: "alike in meaning, not in words",
}


class ApproachVerdict(StrEnum):
    RULED_OUT = "ruled_out"
    TRIED = "tried"
    NO_RECORD = "no_record"


class ApproachArguments(Arguments):
    approach: str = Field(description="What you plan to try, in a sentence")
    claim: str | None = Field(None, description="The approach as a condition, such as 'retries == 7'")
    project: str | None = project_field("Whose records come first")


@dataclass(frozen=True, slots=True)
class _PriorAttempts:
    home: int | None
    similar: list[Match[StoredEntry]]
    claimed: list[StoredEntry]
    procedures: list[Match[Memory]]
    decisions: list[StoredEntry]
    by_meaning: bool
    caveats: list[str]


@tool(
    "Check an approach",
    "Call before proposing a fix, refactor or library. Says whether it already failed in any project, or, given a "
    "claim, whether this session's rules make it impossible: ruled_out, tried or no_record.",
    sets="memory continuity",
    read_only=True,
)
async def before_you_try(context: Context, arguments: ApproachArguments) -> Reply:
    approach, claim = required_text(context, "approach", arguments.approach), (arguments.claim or "").strip()
    require_size("claim", context.limits, claim)

    def look(db: Database) -> _PriorAttempts:
        choice = choose_project(db, context.caller, arguments.project)
        home = choice.project.id if choice.project else None
        procedures = similar_procedures(db, approach, home)
        similar = similar_dead_ends(db, approach, home)
        claimed = claimed_dead_ends(db, claim, home) if claim and home else []
        caveats = [db.semantic.problem] if db.semantic.problem else []
        if claim and home is None:
            caveats.append(
                f"Your claim was compared with no dead end's: that is done within a `project`, and nothing is on "
                f"record for {name(choice.name)}. {suggest_projects(db, choice.name)}"
            )
        decisions = decisions_on(db, approach, home) if home else []
        return _PriorAttempts(home, similar, claimed, procedures, decisions, db.semantic.active, caveats)

    search = await context.memory.read(look)
    checker = ClaimChecker(context)
    result, implied = await checker.check_approach(claim, search.claimed) if claim else (None, [])
    matches = [Match(entry, MatchedBy.LOGIC) for entry in implied]
    matches += [match for match in search.similar if match.found not in implied]
    shown = matches[:_DEAD_ENDS]
    tried, decisions = [match.found for match in shown], search.decisions[:_DECISIONS]
    later = await context.memory.read(lambda db: later_records(db, [*tried, *decisions])) if tried or decisions else {}
    checks = await checker.check_entries([*tried, *later_entries(later)])

    forbidding = result.rules if result and result.verdict is ClaimVerdict.NEVER else ()
    if result and forbidding:
        verdict = ApproachVerdict.RULED_OUT
        opening = [f"Ruled out: `{brief(claim, 200)}` is impossible {proof_phrase(result, checker.model)}."]
    else:
        verdict = ApproachVerdict.TRIED if matches else ApproachVerdict.NO_RECORD
        opening = [_tried(matches, checks, later) if matches else _no_record(search, claim)]
        opening += [_about_claim(claim, result, checker.model, context.caller)] if result else []
        opening += ["But a decision bears on it."] if decisions and not matches else []
    opening += search.caveats

    def other(record: Record) -> Line:
        return record_line(record, checks, search.home)

    lines = {match.found.id: _dead_end_line(match, checks, search.home) for match in shown}
    dead_ends = with_later(tried, later, lambda entry: lines[entry.id], other)
    procedures = [memory_line(match.found, search.home) for match in search.procedures[:_PROCEDURES]]
    sections = [
        Section("dead end", dead_ends, "Dead ends", unread=len(matches) - len(shown)),
        Section("rule", _rule_lines(checker.model, forbidding), "Rules that forbid it"),
        Section("decision", with_later(decisions, later, other, other), "Decisions that bear on it"),
        Section("procedure", procedures, "Known procedures", unread=len(search.procedures) - len(procedures)),
    ]
    opening += [FRAME] if any(section.lines for section in sections) else []
    page = lay_out(opening, sections, context.limits.reply_bytes * 3 // 4)
    undecided = [classify_claim(claim, True, result, None, checker.model)] if result else []
    reported: list[CheckedClaim] = [*page.checks, *(one for one in undecided if one.status == ClaimStatus.UNCHECKED)]
    return text_reply(
        page.text,
        cut_warning(page),
        verdict=verdict.value,
        rules=sorted(forbidding) or None,
        checks=reported,
    )


def _tried(matches: list[Match[StoredEntry]], checks: CheckedClaims, later: LaterRecords) -> str:
    found = f"Tried before: {counted(len(matches), 'dead end matches', 'dead ends match')}."
    reopened = sum(checks[match.found.id].is_alarm for match in matches if match.found.id in checks)
    if reopened == len(matches):
        return f"{found} But the rules have changed since, and no longer forbid it: it is reopened."
    some = f" The rules have changed since, and {reopened} of them reopened." if reopened else ""
    if any(short_id(match.found) in later for match in matches):
        some += " Something on the same route was verified later: read that first."
    return f"{found}{some} If you go ahead, tell the user, and say what is different now."


def _no_record(search: _PriorAttempts, claim: str) -> str:
    compared = "" if search.by_meaning or claim else " Only wording was compared."
    return f"No record of this approach failing. This is not approval: it may never have been written down.{compared}"


def _about_claim(claim: str, result: ClaimResult, model: Model, caller: Caller) -> str:
    shown = f"`{brief(claim, 200)}`"
    if result.verdict is ClaimVerdict.UNKNOWN:
        return f"Your claim {classify_claim(claim, True, result, None, model)}."
    if result.verdict is ClaimVerdict.NEVER:
        return f"Your claim {shown} contradicts itself, so it matches nothing. Check how it is written."
    if not model.all(Rule):
        return f"This session has no rules to judge {shown} by."
    if not result.nearby:
        how = ": `logic_list` shows the rules" if caller.is_served("logic_list") else ""
        return f"No rule of this session mentions a name in {shown}. Check its spelling{how}."
    return f"This session's rules allow {shown}, leaving aside today's settings of its names."


def _dead_end_line(match: Match[StoredEntry], checks: CheckedClaims, home: int | None) -> Line:
    entry = match.found
    where = "" if entry.project_id == home else f"{'another project: ' if home else 'project '}{name(entry.project)}"
    return entry_line(entry, checks, "; ".join(filter(None, [where, source(entry), _HOW[match.by]])))


def _rule_lines(model: Model, ids: tuple[str, ...]) -> list[Line]:
    rules = model.all(Rule)
    return [
        Line(f"{id}: {rules[id].text}", f"({brief(rules[id].motivation.rationale, 200)})") for id in ids if id in rules
    ]
