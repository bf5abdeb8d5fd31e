"""What a request answers when the solver could not finish it."""

from logic_actors.errors import Code, Notice, ToolError, WarningCode
from logic_actors.solver.requests import Answer, Ask, Check, Judge, Judgement, Request, Review, Trial

TIMEOUT = "timeout"
OUT_OF_MEMORY = "out of memory"
STOPPED = "the solver stopped"
NO_VALUE = "the claim calls a recursive function that never returns"


def advice(reason: str) -> str:
    if reason == TIMEOUT:
        return "Raise timeout_ms, or narrow the question with facts or bounds."
    return "Narrow the question with facts or bounds, or simplify the rules that it touches."


def unchecked(reason: str) -> Notice:
    return Notice(WarningCode.UNCHECKED, f"Not decided ({reason}), so nothing was proved. {advice(reason)}")


def unchecked_write(reason: str) -> Notice:
    return Notice(
        WarningCode.UNCHECKED,
        f"The checks for contradictions and failing expectations did not finish ({reason}). "
        "Run logic_check, which has more time.",
    )


def undecided(request: Request, reason: str) -> Answer | ToolError:
    match request:
        case Check(level=level):
            side = {"status": "unknown", "reason": reason}
            summary = {"summary": f"Undecided ({reason}). Do not read this as safe."} if level else {}
            result = {"verdict": "unknown", **summary, "breaks": False, "baseline": side, "candidate": dict(side)}
            return Answer(result, [unchecked(reason)])
        case Ask():
            result = {"verdict": "unknown", "summary": f"Undecided ({reason}).", "reason": reason}
            if request.ranges:
                result["ranges"] = {text: {"unknown": True} for text in request.ranges}
            if request.forced:
                result["forced_complete"] = False
            if request.examples:
                result["exhausted"] = False
            return Answer(result, [unchecked(reason)])
        case Review():
            return Answer({"findings": [], "complete": False})
        case Judge():
            judgement = Judgement("unchecked", reason=claim_reason(reason))
            approach = judgement if request.approach else None
            return Answer({"claims": [judgement] * len(request.claims), "approach": approach, "implied": []})
        case Trial():
            return Answer({}, [unchecked_write(reason)])
    return ToolError(Code.TIMEOUT if reason == TIMEOUT else Code.SOLVER_ERROR, f"Not finished ({reason}). Try again.")


def claim_reason(reason: str) -> str:
    return "the solver ran out of time" if reason == TIMEOUT else reason
