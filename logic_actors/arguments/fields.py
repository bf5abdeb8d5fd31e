"""The argument types that the writing tools and model files share."""

from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

from pydantic import AfterValidator, Field

from logic_actors.arguments.reader import Arguments
from logic_actors.language.inputs import Lang
from logic_actors.model import Motivation

_LAST_POSITION = 10**9


def _trimmed(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text.strip()


Words: TypeAlias = Annotated[str, AfterValidator(_trimmed)]
if TYPE_CHECKING:
    RuleLang: TypeAlias = Lang
else:
    RuleLang = Annotated[Literal["pyexpr", "smt2"], AfterValidator(Lang)]


class Why(Arguments):
    shorthand = "rationale"

    rationale: Words
    motivated_by: str | None = Field(None, alias="motivatedByItem")

    def motivation(self) -> Motivation:
        return Motivation(self.rationale, self.motivated_by)


class PositionArguments(Arguments):
    line: int = Field(ge=1, le=_LAST_POSITION)
    col: int | None = Field(None, ge=1, le=_LAST_POSITION)


class ValueArguments(Arguments):
    name: Words
    key: str | None = Field(None, max_length=1000)
    pattern: str | None = Field(None, max_length=1000)
    unit: Literal["ms", "s", "bytes", "cpu"] | None = None


class ContextFields(Arguments):
    """The fields of a concept and of a code binding, in one object because some clients reject unions."""

    concept: Words | None = None
    meaning: Words | None = None
    primary_symbols: list[str] | None = None
    path: str | None = None
    kind: Literal["source", "document"] | None = None
    start: PositionArguments | None = Field(None, alias="from")
    end: PositionArguments | None = Field(None, alias="to")
    line_excerpt: str | None = None
    symbols_used: list[str] | None = None
    stale: Literal["changed", "missing", "no"] | None = None
    related_rule_ids: list[str] | None = None
    related_expectation_ids: list[str] | None = None
    related_concept_ids: list[str] | None = None
    related_code_binding_ids: list[str] | None = None
    motivation: Why | None = None
