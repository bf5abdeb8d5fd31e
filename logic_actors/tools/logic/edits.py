"""The tools that set or remove one rule, bundle or expectation."""

from pydantic import Field

from logic_actors.arguments.fields import RuleLang, Why, Words
from logic_actors.arguments.ops import ClassName, StepNames
from logic_actors.arguments.reader import Arguments, Content, Facts, Lines
from logic_actors.model import ExpectationKind, Kind
from logic_actors.model.edits import BundleEdit, ExpectationEdit, ItemEdit, Removal, RuleEdit, apply_edit
from logic_actors.tools.tool import Context, Reply, tool
from logic_actors.tools.truncation import fitting_warnings, reply_room

_ID = "Its name. Setting an id again replaces it."
_WHY = "Why this is recorded: the code or requirement behind it."


class SetRule(Arguments):
    id: str = Field(description=_ID)
    rule: Content = Field(description="A Python expression, or SMT-LIB asserts. One idea per rule.")
    lang: RuleLang | None = Field(None, description="Detected if left out.")
    intent: Words | None = Field(None, description="What it says, in plain words.")
    motivation: Why = Field(description=_WHY)


class SetBundle(Arguments):
    id: str = Field(description=_ID)
    bundle: Lines = Field(description="Lines of Python, or SMT-LIB commands.")
    motivation: Why = Field(description=_WHY)


class SetExpectation(Arguments):
    id: str = Field(description=_ID)
    kind: ExpectationKind = Field(description="entails and equivalent take a_ref and b_ref.")
    claim: Content | None = Field(None, description="A condition, written like a rule.")
    facts: Facts | None = Field(None, description="Values to judge the claim under, by name.")
    of: ClassName = Field(None, description="An invariant's class.")
    steps: StepNames = Field(None, description="Its methods, if not all.")
    a_ref: str | None = Field(None, description="The id of rule A.")
    b_ref: str | None = Field(None, description="The id of rule B.")
    waived: Words | None = Field(None, description="Why it may fail: it then decides no verdict.")
    motivation: Why = Field(description=_WHY)


class Remove(Arguments):
    id: str = Field(description="Its id.")


@tool(
    "Set Rule",
    "Record what the inputs are (`0 <= retries <= 5`), or an equation; code goes in logic_set_bundle. "
    "What must stay true is an expectation: as a rule, `total >= 0` only excludes the inputs that break it, and hides "
    "the bug. Expressions are Python's, with exact decimals and implies(a, b). "
    "Undeclared numbers are whole unless they meet a decimal or `/`. Read the warnings.",
)
async def logic_set_rule(context: Context, arguments: SetRule) -> Reply:
    edit = RuleEdit(arguments.id, arguments.rule, arguments.motivation.motivation(), arguments.lang, arguments.intent)
    return await _write(context, "logic_set_rule", edit)


@tool("Remove Rule", "Remove a rule. Refused while another item links to it.")
async def logic_remove_rule(context: Context, arguments: Remove) -> Reply:
    return await _write(context, "logic_remove_rule", Removal(arguments.id, Kind.RULE))


@tool(
    "Set Bundle",
    "Start here: paste Python functions, classes and constants, or a Python model of other code, for rules and claims "
    "to call. It is read, never run. Stub the outside world: `def reply() -> bool: ...`. Declare inputs too: "
    '`price: float`, `n: range(0, 8)`, `t: int | None`, `tier: Literal["free", "pro"]`, `order: Order`.',
)
async def logic_set_bundle(context: Context, arguments: SetBundle) -> Reply:
    edit = BundleEdit(arguments.id, arguments.bundle, arguments.motivation.motivation())
    return await _write(context, "logic_set_bundle", edit)


@tool("Remove Bundle", "Remove a bundle. Refused if an item cannot compile without it.")
async def logic_remove_bundle(context: Context, arguments: Remove) -> Reply:
    return await _write(context, "logic_remove_bundle", Removal(arguments.id, Kind.BUNDLE))


@tool(
    "Set Expectation",
    "Record what must stay true. It constrains nothing: it is proved against the rules on every write and check, so "
    "it catches a harmful edit that leaves them consistent. `always`: the claim holds in every case, without "
    "raising (`total(cart) >= 0`). `never`: in none. `possible`: in one. `entails`: A implies B, given the "
    "other rules. `equivalent`: both ways. `invariant`: after any calls on an object (`self.n >= old.n`).",
)
async def logic_set_expectation(context: Context, arguments: SetExpectation) -> Reply:
    why = arguments.motivation.motivation()
    rest = arguments.a_ref, arguments.b_ref, arguments.waived, arguments.of, arguments.steps
    edit = ExpectationEdit(arguments.id, arguments.kind, why, arguments.claim, arguments.facts, *rest)
    return await _write(context, "logic_set_expectation", edit)


@tool("Remove Expectation", "Remove an expectation. Refused while another item links to it.")
async def logic_remove_expectation(context: Context, arguments: Remove) -> Reply:
    return await _write(context, "logic_remove_expectation", Removal(arguments.id, Kind.EXPECTATION))


async def _write(context: Context, name: str, edit: ItemEdit) -> Reply:
    warnings = await context.session.write(name, lambda draft: apply_edit(draft, edit))
    return Reply(warnings=fitting_warnings(warnings, reply_room(context)))
