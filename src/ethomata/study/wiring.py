"""The part of a study in which the user writes states, and pins or forbids rules."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from ethomata.study.sections import Number, Section


class WrittenRule(Section):
    """With no probability it is fitted. 0 forbids the switch: on that trigger, or with no trigger always."""

    source: str = Field(alias="from")
    target: str = Field(alias="to")
    when: str | None = None
    probability: Annotated[Number, Field(ge=0, le=1)] | None = None


class Wiring(Section):
    """`states` maps each state to its action. If the machine is `complete`, no further rule is learned."""

    states: dict[str, str] = Field(default_factory=dict)
    rules: tuple[WrittenRule, ...] = ()
    complete: bool = False

    @model_validator(mode="after")
    def _rules_agree(self) -> Self:
        written: dict[tuple[str, str | None], dict[str, float]] = {}
        for rule in self.rules:
            named = f'the rule from "{rule.source}" to "{rule.target}"'
            if rule.source == rule.target:
                raise ValueError(f"{named} goes nowhere. Remove it: a state stays unless a rule fires")
            draw = written.setdefault((rule.source, rule.when), {})
            if rule.target in draw:
                raise ValueError(f"{named} is written twice. Remove one")
            draw[rule.target] = rule.probability or 0.0
            if sum(draw.values()) > 1 + 1e-9:
                raise ValueError(f"{named} takes the probabilities on its trigger over 1. Lower one of them")
        banned = {(one.source, one.target) for one in self.rules if one.when is None and one.probability == 0}
        for rule in self.rules:
            if (rule.source, rule.target) in banned and rule.probability != 0:
                raise ValueError(
                    f'the switch from "{rule.source}" to "{rule.target}" is both forbidden and written. '
                    "Remove one of the two rules"
                )
        if self.complete and not self.rules:
            raise ValueError("a complete machine needs rules. Write them as [[machine.rules]]")
        return self
