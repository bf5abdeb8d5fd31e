"""The arguments that questions share: a hypothesis, and a time limit."""

from typing import Annotated, Literal

from pydantic import Field

from logic_actors.arguments.reader import Arguments, Content, Facts
from logic_actors.errors import Code, ToolError
from logic_actors.language.inputs import Lang, Text, rule_lang
from logic_actors.limits import Limits
from logic_actors.model.draft import MAX_ID_CHARACTERS, is_id
from logic_actors.model.items import Kind, joined
from logic_actors.model.model import Model
from logic_actors.solver.requests import Hypothesis
from logic_actors.text import quoted

# The operator can change the maximum, so it is applied later. This one only keeps the number small.
TimeoutMs = Annotated[int | None, Field(ge=1, le=10**9, description="Solver time. Default 5000, at most 50000")]


class RuleText(Arguments):
    shorthand = "rule"
    rule: Content
    lang: Literal["pyexpr", "smt2"] | None = None

    def as_text(self) -> Text:
        text = joined(self.rule)
        return Text(Lang(self.lang or rule_lang(text)), text)


class Assumption(RuleText):
    id: str | None = None


class PatchArguments(Arguments):
    set_rules: dict[str, RuleText] = Field(
        default_factory=dict, description="Id -> rule. A stored rule's id replaces it"
    )
    remove_rules: list[str] = Field(default_factory=list, description="Ids")


class HypothesisArguments(Arguments):
    facts: Facts = Field(
        default_factory=dict, description='Name -> value; "?" asks for one. To change a setting, patch its rule'
    )
    assumptions: list[Assumption] = Field(default_factory=list, description="Extra rules for this call")
    patch: PatchArguments | None = Field(None, description="The edit to try")

    def resolve(self, model: Model) -> Hypothesis:
        set_rules, remove_rules = (self.patch.set_rules, self.patch.remove_rules) if self.patch else ({}, [])
        for id in remove_rules:
            if model.kind_of(id) is not Kind.RULE:
                raise model.unknown(id, Kind.RULE)
            if id in set_rules:
                raise _refusal(id, "is in both set_rules and remove_rules. To replace a rule, only set it")
        for id in set_rules:
            _check_id(id)
            if (kind := model.kind_of(id)) not in (None, Kind.RULE):
                raise _refusal(id, f"is {kind.a_noun}, and only rules can be patched. Try logic_apply with dry_run")
        assumptions: dict[str, Text] = {}
        for position, assumption in enumerate(self.assumptions, 1):
            id = _check_id(assumption.id or f"assumption_{position}")
            if id in assumptions or id in set_rules or id in model.items:
                raise _refusal(id, "is already in use. Give the assumption an id of its own")
            assumptions[id] = assumption.as_text()
        texts = {id: rule.as_text() for id, rule in set_rules.items()}
        return Hypothesis(self.facts, assumptions, texts, tuple(dict.fromkeys(remove_rules)))


def solver_seconds(timeout_ms: int | None, limits: Limits) -> float:
    return min(limits.solve_seconds if timeout_ms is None else timeout_ms / 1000, limits.solve_max_seconds)


def _check_id(id: str) -> str:
    if not is_id(id):
        raise _refusal(id, f"is not 1 to {MAX_ID_CHARACTERS} printable characters")
    return id


def _refusal(id: str, complaint: str) -> ToolError:
    return ToolError(Code.INVALID_REQUEST, f"The id {quoted(id)} {complaint}.", {"id": id[:1000]})
