"""Which controller makes each step, as a table."""

from typing import NamedTuple

import numpy as np

from ethomata.actions.controller import Controller
from ethomata.arrays import Floats, Ints
from ethomata.machine.machine import Machine


class Cast(NamedTuple):
    """`roles[state, action, age]` is an index of `controllers`. The age counts the steps that the action has
    already made in this bout, and the last holds for all greater ones. `handling` (controllers, 2) has the
    chances of picking up and of letting go."""

    controllers: list[Controller]
    roles: Ints
    handling: Floats


def cast_of(machine: Machine) -> Cast:
    played = [
        [action.variants.get(state, action) for action in machine.actions] for state in machine.switching.state_names
    ]
    distinct = {id(action): action for row in played for action in row}
    ages = np.arange(1 + max(len(action.openings) for action in distinct.values()))
    controllers: list[Controller] = []
    handling, by_age = [], {}
    for key, action in distinct.items():
        by_age[key] = len(controllers) + ages.clip(max=len(action.openings))
        controllers += [*action.openings, action.controller]
        handling += [(action.pick_up, action.let_go)] * (1 + len(action.openings))
    roles = np.array([[by_age[id(action)] for action in row] for row in played], np.int64)
    return Cast(controllers, roles, np.array(handling, np.float64))
