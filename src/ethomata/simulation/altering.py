"""What an experiment may change in a machine: its triggers, its senses, and its rules' probabilities."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ethomata.actions.columns import Column
from ethomata.arrays import Floats
from ethomata.errors import InputError, listing, suggestion
from ethomata.machine.machine import Machine
from ethomata.machine.switching import Rule, Switching


@dataclass(frozen=True)
class Altered:
    """`lost` gives the value at which each knocked-out sense is held. `changes` are in words."""

    machine: Machine
    lost: Mapping[str, float]
    changes: tuple[str, ...]

    @property
    def mislead(self) -> Callable[[Floats], None] | None:
        columns = [self.machine.layout.sense_names.index(name) for name in self.lost]
        values = np.array(list(self.lost.values()))

        def hold(senses: Floats) -> None:
            senses[:, columns] = values

        return hold if columns else None


def altered(machine: Machine, knock_out: Sequence[str], rules: Mapping[str, float | str]) -> Altered:
    """A knocked-out trigger never holds, which changes only the rules. A sense is lost to all."""
    switching, changes = machine.switching, []
    for name, probability in rules.items():
        switching, words = _with_probability(switching, name, probability)
        changes.append(words)
    _check_totals(switching)
    lost: dict[str, float] = {}
    senses = _knockable(machine.layout.senses)
    for name in dict.fromkeys(knock_out):
        if name in switching.triggers:
            idle = ", which no rule uses" * (name in switching.idle_triggers)
            changes.append(f'the trigger "{name}" knocked out{idle}')
            switching = _without_trigger(switching, name)
        elif name in senses:
            changes.append(f"the sense of {name} knocked out")
            lost |= senses[name]
        else:
            known = [*switching.triggers, *senses]
            raise InputError(f'There is no trigger or sense "{name}" to knock out. {suggestion(name, known)}')
    return Altered(replace(machine, switching=switching), lost, tuple(changes))


def _without_trigger(switching: Switching, name: str) -> Switching:
    """It fires no rule, and has no say in an agent's first state."""
    states = tuple(replace(state, holds={**state.holds, name: 0.5}) for state in switching.states)
    return replace(switching, states=states, rules=tuple(rule for rule in switching.rules if rule.when != name))


def _knockable(columns: Sequence[Column]) -> dict[str, dict[str, float]]:
    """A sense alone becomes unknown. A whole thing, such as `neighbour`, becomes unseen."""
    senses = {column.name: {column.name: math.nan} for column in columns if column.kind != "step"}
    for distance in (column.name for column in columns if column.kind == "distance"):
        thing = distance.removesuffix("_distance")
        parts = [one.name for one in columns if one.distance == distance or one.name == f"{thing}_visible"]
        senses.setdefault(thing, {distance: math.inf, **dict.fromkeys(parts, 0.0)})
    return senses


def _name(rule: Rule) -> str:
    return f"{rule.source} -> {rule.target}" + (f" when {rule.when}" if rule.when else "")


def _with_probability(switching: Switching, name: str, given: float | str) -> tuple[Switching, str]:
    rule = _rule_called(switching, name)
    text = str(given).strip().lower()
    try:
        amount = float(text.removeprefix("x"))
    except ValueError:
        amount = math.nan
    if not 0 <= amount <= (1e9 if text.startswith("x") else 1):
        raise InputError(f'{name}: "{given}" is no probability. Give a number from 0 to 1, or a factor like x2.')
    changed = replace(rule, probability=min(rule.probability * amount, 1) if text.startswith("x") else amount)
    rules = tuple(changed if other is rule else other for other in switching.rules)
    words = f"{_name(rule)} at {changed.probability:.3g} a frame instead of {rule.probability:.3g}"
    return replace(switching, rules=rules), words


def _rule_called(switching: Switching, name: str) -> Rule:
    """The trigger may be left out where only one rule joins the two states."""
    wanted = re.sub(r" ?-> ?", " -> ", " ".join(name.split()))
    known = {_name(rule): rule for rule in switching.rules}
    joining = [full for full, rule in known.items() if wanted == f"{rule.source} -> {rule.target}"]
    if wanted not in known and len(joining) != 1:
        choices = "; ".join(joining or known) or "none"
        raise InputError(f'"{name}" names no one rule of the model. Choose from: {choices}.')
    return known.get(wanted) or known[joining[0]]


def _check_totals(switching: Switching) -> None:
    for source, when in dict.fromkeys((rule.source, rule.when) for rule in switching.rules):
        sharing = [rule for rule in switching.rules if (rule.source, rule.when) == (source, when)]
        if sum(rule.probability for rule in sharing) > 1 + 1e-6:
            raise InputError(f"The probabilities of {listing(map(_name, sharing))} add up to more than 1. Lower one.")
