"""Questions about the senses, from which triggers are made, and the names that they get."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self

from ethomata.actions.columns import Layout
from ethomata.study.expressions import Comparison, Expression, Joined, Not, Sense, parse, spell
from ethomata.world.perception import TIME_IN_STATE


@dataclass(frozen=True, order=True)
class Question:
    """Whether a `given` trigger holds, a `flag` is set, a category at a `level`, or a sense above a `cut`.

    It asks the opposite unless `wanted`. `subject` is the trigger's name or the sense's.
    """

    kind: Literal["given", "flag", "level", "cut"]
    subject: str
    absolute: bool = False
    value: float = 0.0
    wanted: bool = True

    @property
    def opposite(self) -> Self:
        return replace(self, wanted=not self.wanted)

    @property
    def plain(self) -> Self:
        return self if self.wanted else self.opposite

    @property
    def absent(self) -> bool:
        return self.kind != "cut" and not self.wanted

    @property
    def timed(self) -> bool:
        return self.kind == "cut" and self.subject == TIME_IN_STATE


# Questions that must all hold. A state tries its conditions in order, and last the empty one.
Condition = tuple[Question, ...]
Conditions = tuple[Condition, ...]


def named_triggers(
    conditions: Iterable[Condition], given: Mapping[str, str], layout: Layout
) -> tuple[dict[Condition, str], dict[str, str]]:
    """A trigger's name for each condition, and every trigger's expression, the given ones first."""
    names: dict[Condition, str] = {(Question("given", name),): name for name in given}
    triggers = dict(given)
    for condition in sorted(set(conditions) - names.keys()):
        parts = tuple(_expression(question, given) for question in condition)
        stem = "_and_".join(_name(question, layout) for question in condition)
        names[condition] = name = unused_name(stem, triggers)
        triggers[name] = spell(Joined("and", parts) if len(parts) > 1 else parts[0])
    return names, triggers


def unused_name(stem: str, taken: Iterable[str]) -> str:
    names = set(taken)
    return next(name for name in (stem, *(f"{stem}_{n + 2}" for n in range(len(names)))) if name not in names)


def _expression(question: Question, given: Mapping[str, str]) -> Expression:
    sense = Sense(question.subject, question.absolute)
    if question.timed:
        return Comparison(sense, ">=" if question.wanted else "<", float(math.ceil(question.value)))
    if question.kind == "cut":
        return Comparison(sense, ">" if question.wanted else "<", question.value)
    holds: Expression = Comparison(sense, "==" if question.kind == "level" else "!=", question.value)
    if question.kind == "given":
        holds = parse(given[question.subject])
    if question.wanted:
        return holds
    return holds.part if isinstance(holds, Not) else Not(holds)


def _name(question: Question, layout: Layout) -> str:
    subject, wanted = question.subject, question.wanted
    if question.timed:
        return f"{'after' if wanted else 'under'}_{math.ceil(question.value)}_frames"
    if question.kind == "level":
        levels = layout.senses[layout.sense_names.index(subject)].levels
        name = f"{subject}_is_{'' if wanted else 'not_'}{levels[int(question.value)]}"
    elif question.kind != "cut":
        name = subject if wanted else f"not_{subject}"
    elif subject.endswith("_distance"):
        name = ("far_from_" if wanted else "near_") + subject.removesuffix("_distance")
    elif subject.endswith("_bearing") and question.absolute:
        name = ("not_facing_" if wanted else "facing_") + subject.removesuffix("_bearing")
    elif question.absolute:
        name = f"{subject}_{'large' if wanted else 'small'}"
    else:
        name = f"{subject}_{'high' if wanted else 'low'}"
    return re.sub(r"\W+", "_", name)
