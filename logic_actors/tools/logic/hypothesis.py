"""The arguments that questions share: a hypothesis, and a time limit."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from logic_actors.arguments.reader import Arguments, Content, Facts, Lines
from logic_actors.errors import Code, ToolError
from logic_actors.language.inputs import Lang, Text, bundle_lang, rule_lang
from logic_actors.limits import Limits
from logic_actors.model.draft import MAX_ID_CHARACTERS, is_id
from logic_actors.model.items import Bundle, Expectation, Kind, TextItem, Tracked, joined
from logic_actors.model.model import Model
from logic_actors.session.edited_files import items_after
from logic_actors.session.session import Session
from logic_actors.solver.model_logic import patch_of
from logic_actors.solver.requests import Hypothesis
from logic_actors.sources.file_edits import FileEdit
from logic_actors.text import quoted

MOST_EDITS = 100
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


class TextEdit(Arguments):
    id: str = ""
    path: str = ""
    old: str
    new: str

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if bool(self.id) == bool(self.path):
            raise ValueError("needs either the `id` of a rule or bundle, or the `path` of a tracked file")
        return self

    def applied_to(self, text: str) -> str:
        first = text.find(self.old)
        if first < 0:
            raise _refusal(self.id, f"has no text {quoted(self.old)}. logic_read shows its text, to copy `old` from")
        if text.find(self.old, first + 1) >= 0:
            raise _refusal(self.id, f"has the text {quoted(self.old)} more than once. Put more of it in `old`")
        return text.replace(self.old, self.new)


class PatchArguments(Arguments):
    set_rules: dict[str, RuleText] = Field(default_factory=dict, description="Id -> rule. A stored id replaces it")
    remove_rules: list[str] = Field(default_factory=list, description="The ids of rules to leave out")
    set_bundles: dict[str, Lines] = Field(
        default_factory=dict, max_length=MOST_EDITS, description="Id -> the bundle's new lines"
    )
    edits: list[TextEdit] = Field(
        default_factory=list,
        max_length=MOST_EDITS,
        description="Search and replace in a rule or bundle (`id`) or a tracked file (`path`). `old` must occur once",
    )

    def resolve(self, model: Model) -> Hypothesis:
        """Returns the patch as a hypothesis, with each edit made in turn on the text that the rest leaves."""
        texts = {
            Kind.RULE: {id: rule.as_text() for id, rule in self.set_rules.items()},
            Kind.BUNDLE: {id: _bundle_text(joined(lines)) for id, lines in self.set_bundles.items()},
        }
        for kind, patched in texts.items():
            for id in patched:
                _check_settable(model, id, kind)
        if both := sorted(self.set_rules.keys() & self.set_bundles.keys()):
            raise _refusal(both[0], "is in both set_rules and set_bundles")
        for edit in self.edits:
            if edit.id:
                _make_edit(edit, model, texts[Kind.RULE], texts[Kind.BUNDLE])
        for id in self.remove_rules:
            if model.kind_of(id) is not Kind.RULE:
                raise model.unknown(id, Kind.RULE)
            if id in texts[Kind.RULE]:
                raise _refusal(id, "is both changed and in remove_rules. To replace a rule, only set it")
        return Hypothesis(
            set_rules=texts[Kind.RULE],
            remove_rules=tuple(dict.fromkeys(self.remove_rules)),
            set_bundles=texts[Kind.BUNDLE],
            linked=frozenset(
                id for id in self.remove_rules if model.referrers(id) and model.linking(Expectation, [id])
            ),
        )


class HypothesisArguments(Arguments):
    facts: Facts = Field(
        default_factory=dict, description='Name -> value; "?" asks for one. To try another setting, use patch'
    )
    assumptions: list[Assumption] = Field(default_factory=list, description="Extra rules for this call")
    patch: PatchArguments | None = Field(None, description="The edit to try")

    def resolve(self, model: Model) -> Hypothesis:
        hypothesis = self.patch.resolve(model) if self.patch else Hypothesis()
        assumptions: dict[str, Text] = {}
        for position, assumption in enumerate(self.assumptions, 1):
            id = _check_id(assumption.id or f"assumption_{position}")
            if id in assumptions or id in hypothesis.patched or id in model.items:
                raise _refusal(id, "is already in use. Give the assumption an id of its own")
            assumptions[id] = assumption.as_text()
        hypothesis.facts, hypothesis.assumptions = self.facts, assumptions
        return hypothesis


async def resolved(arguments: HypothesisArguments | None, session: Session) -> Hypothesis:
    """Returns the hypothesis, in which an edit to a file has become a patch of the items that track it."""
    if arguments is None:
        return Hypothesis()
    hypothesis = arguments.resolve(session.model)
    edits = arguments.patch.edits if arguments.patch else ()
    if by_path := [FileEdit(edit.path, edit.old, edit.new) for edit in edits if edit.path]:
        items = await items_after(session, by_path)
        patch, stored = patch_of(items), session.model.all(Tracked)
        hypothesis.kept_values = frozenset(name for item in items for name in item.same_values(stored[item.id]))
        hypothesis.set_rules = {**hypothesis.set_rules, **patch.set_rules}
        hypothesis.set_bundles = {**hypothesis.set_bundles, **patch.set_bundles}
    return hypothesis


def solver_seconds(timeout_ms: int | None, limits: Limits) -> float:
    return min(limits.solve_seconds if timeout_ms is None else timeout_ms / 1000, limits.solve_max_seconds)


def _bundle_text(text: str) -> Text:
    return Text(bundle_lang(text), text)


def _make_edit(edit: TextEdit, model: Model, rules: dict[str, Text], bundles: dict[str, Text]) -> None:
    id, item = edit.id, model.items.get(edit.id)
    if id not in rules and id not in bundles:
        if item is None:
            raise model.unknown(id)
        if not isinstance(item, TextItem):
            raise _unpatchable(id, item.type)
        (bundles if isinstance(item, Bundle) else rules)[id] = Text(item.lang, item.text)
    if id in bundles:
        bundles[id] = _bundle_text(edit.applied_to(bundles[id].text))
    else:
        rules[id] = Text(rules[id].lang, edit.applied_to(rules[id].text))


def _check_settable(model: Model, id: str, kind: Kind) -> None:
    stored = model.kind_of(_check_id(id))
    if stored is None or stored is kind:
        return
    if stored in (Kind.RULE, Kind.BUNDLE):
        raise _refusal(id, f"is {stored.a_noun}: put it in set_{stored.plural}")
    raise _unpatchable(id, stored)


def _unpatchable(id: str, kind: Kind) -> ToolError:
    if kind is Kind.TRACKED:
        return _refusal(id, "is read from a file. Put {path, old, new} in patch.edits, as you would edit that file")
    return _refusal(id, f"is {kind.a_noun}, and only rules and bundles can be patched. Try logic_apply with dry_run")


def _check_id(id: str) -> str:
    if not is_id(id):
        raise _refusal(id, f"is not 1 to {MAX_ID_CHARACTERS} printable characters")
    return id


def _refusal(id: str, complaint: str) -> ToolError:
    return ToolError(Code.INVALID_REQUEST, f"The id {quoted(id)} {complaint}.", {"id": id[:1000]})
