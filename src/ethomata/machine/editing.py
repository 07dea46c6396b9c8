"""Rename and merge the actions of a machine. Neither changes how its agents run."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ethomata.errors import InputError, suggestion
from ethomata.machine.action import Action
from ethomata.machine.discovered import PooledDetector
from ethomata.machine.machine import Machine
from ethomata.machine.switching import Switching


def renamed(machine: Machine, names: Mapping[str, str]) -> Machine:
    """With each action that is a key of `names` called by its value, and so the states named after it."""
    _require_known(machine, list(names))
    new = {old: names.get(old, old).strip() for old in machine.action_names}
    _require_distinct("action", list(new.values()))
    states = {state.name: _state_name(state.name, list(state.runs), new) for state in machine.switching.states}
    _require_distinct("state", list(states.values()))
    actions = tuple(
        replace(
            action,
            name=new[action.name],
            variants={states[state]: variant for state, variant in action.variants.items()},
        )
        for action in machine.actions
    )
    return _relabelled(machine, actions, new, states)


def merged(machine: Machine, names: Sequence[str], into: str) -> Machine:
    """With these actions reported as one. Their states stay, each with its own way of doing it."""
    _require_known(machine, names)
    if len(set(names)) < 2:
        raise InputError(f'Merging into "{into}" takes two or more different actions. Name them all.')
    into, states = into.strip(), machine.switching.states
    new = {old: into if old in names else old for old in machine.action_names}
    _require_distinct("action", [into, *(old for old in new if old not in names)])
    parts = {action.name: action for action in machine.actions if action.name in names}
    variants: dict[str, Action] = {}
    for state in states:
        if own := [name for name in state.runs if name in parts]:
            part = parts[max(own, key=lambda name: state.runs[name])]
            variants[state.name] = part.variants.get(state.name, part)
    whole = replace(
        next(iter(parts.values())),
        name=into,
        description=" ".join(f"As {part.name}: {part.description}" for part in parts.values()),
        examples=tuple(bout for part in parts.values() for bout in part.examples[:2]),
        variants=variants,
    )
    actions = {new[action.name]: whole if action.name in parts else action for action in machine.actions}
    pools = np.array([list(actions).index(name) for name in new.values()])
    pooled = replace(machine, detector=machine.detector and PooledDetector(machine.detector, pools))
    return _relabelled(pooled, tuple(actions.values()), new, {state.name: state.name for state in states})


def _require_known(machine: Machine, names: Sequence[str]) -> None:
    for name in names:
        if name not in machine.action_names:
            raise InputError(f'The model has no action "{name}". {suggestion(name, machine.action_names)}')


def _require_distinct(kind: str, names: list[str]) -> None:
    for name in names:
        if not name or not name.isprintable():
            raise InputError(f"{name!r} cannot be a name. Give one line of text.")
        if names.count(name) > 1:
            raise InputError(f'Two {kind}s would be called "{name}". Choose another name, or merge the actions.')


def _state_name(name: str, runs: list[str], new: Mapping[str, str]) -> str:
    """States of one action are called by it, and then by a number or by the action before or after them."""
    found = re.fullmatch(rf"{re.escape(runs[0])}((?: #|_)\d+|_at_(?:start|end)|_before_|_after_|)(.*)", name)
    if not found or (found[2] and found[1] not in ("_before_", "_after_")):
        return name
    return new[runs[0]] + found[1] + new.get(found[2], found[2])


def _relabelled(
    machine: Machine, actions: tuple[Action, ...], new: Mapping[str, str], states: Mapping[str, str]
) -> Machine:
    held_out: dict[str, dict[str, int]] = {}
    for label, counts in machine.training.held_out.items():
        row = held_out.setdefault(new[label], {})
        for name, count in counts.items():
            row[new[name]] = row.get(new[name], 0) + count
    return replace(
        machine,
        actions=actions,
        switching=_switching(machine.switching, new, states),
        training=replace(machine.training, held_out=held_out),
    )


def _switching(switching: Switching, new: Mapping[str, str], states: Mapping[str, str]) -> Switching:
    def summed(weights: Mapping[str, float]) -> dict[str, float]:
        return {
            new[name]: min(sum(weight for old, weight in weights.items() if new[old] == new[name]), 1.0)
            for name in weights
        }

    return replace(
        switching,
        states=tuple(
            replace(state, name=states[state.name], runs=summed(state.runs), mixing=summed(state.mixing))
            for state in switching.states
        ),
        rules=tuple(replace(rule, source=states[rule.source], target=states[rule.target]) for rule in switching.rules),
        memories=tuple(replace(memory, action=new[memory.action]) for memory in switching.memories),
    )
