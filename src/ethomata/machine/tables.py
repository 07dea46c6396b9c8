"""The rules as arrays."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ethomata.arrays import Floats, Ints
from ethomata.machine.switching import Switching


class RuleTables(NamedTuple):
    """`order` (states, ranks) lists the triggers that each state tries, padded with -1, which always holds.

    `chances` (states, ranks, states) is the row of transitions that each rank gives.
    `holds` (states, triggers) is how often each trigger holds in each state, and 0.5 where that is not known.
    """

    order: Ints
    chances: Floats
    holds: Floats


def rule_tables(switching: Switching) -> RuleTables:
    states, triggers = switching.state_names, list(switching.triggers)
    tried = [
        list(dict.fromkeys(rule.when for rule in switching.rules if rule.source == state and rule.when is not None))
        for state in states
    ]
    order = np.full((len(states), max(map(len, tried)) + 1), -1)
    chances = np.zeros((*order.shape, len(states)))
    for state, names in enumerate(tried):
        order[state, : len(names)] = [triggers.index(name) for name in names]
    for rule in switching.rules:
        source = states.index(rule.source)
        rank = len(tried[source]) if rule.when is None else tried[source].index(rule.when)
        chances[source, rank, states.index(rule.target)] += rule.probability
    for state in range(len(states)):
        chances[state, :, state] += np.maximum(1 - chances[state].sum(1), 0)
    holds = np.array([[state.holds.get(name, 0.5) for name in triggers] for state in switching.states])
    return RuleTables(order, chances, holds)


def rule_places(switching: Switching, tables: RuleTables) -> Ints:
    """The source, rank and target of each rule in the tables: (3, rules)."""
    states, triggers = switching.state_names, list(switching.triggers)
    places = np.empty((3, len(switching.rules)), np.int64)
    for index, rule in enumerate(switching.rules):
        source, trigger = states.index(rule.source), -1 if rule.when is None else triggers.index(rule.when)
        places[:, index] = source, tables.order[source].tolist().index(trigger), states.index(rule.target)
    return places


def action_weights(weights: list[Mapping[str, float]], actions: list[str]) -> Floats:
    """(states, actions), each row summing to 1."""
    table = np.array([[state.get(action, 0.0) for action in actions] for state in weights], np.float64)
    return table / table.sum(1, keepdims=True)
