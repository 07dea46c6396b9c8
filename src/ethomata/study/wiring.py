"""The part of a study in which the user writes states, and pins or forbids rules."""

from typing import Annotated

from pydantic import Field

from ethomata.study.sections import Number, Section


class WrittenRule(Section):
    source: str = Field(alias="from")
    target: str = Field(alias="to")
    when: str | None = None
    probability: Annotated[Number, Field(ge=0, le=1)] | None = None


class Wiring(Section):
    states: dict[str, str] = Field(default_factory=dict)
    rules: tuple[WrittenRule, ...] = ()
