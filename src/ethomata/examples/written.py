"""Machines written by hand, with Python functions for controllers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ethomata.actions.columns import Layout
from ethomata.actions.controller import Situation
from ethomata.actions.features import Features
from ethomata.arrays import Floats, Ints
from ethomata.machine.action import Action
from ethomata.machine.machine import Machine
from ethomata.machine.switching import Rule, State, Switching
from ethomata.study.schema import Study
from ethomata.world.perception import MOTORS, sense_columns

Sensing = Callable[[str], Floats]


@dataclass(frozen=True)
class Steering:
    """A `law` gives the speed, the turn and the turn's noise from the senses. Speeds vary by a tenth."""

    law: Callable[[Sensing], tuple[Floats | float, Floats | float, Floats | float]]

    def act(self, situation: Situation, agents: Ints, rng: np.random.Generator) -> Floats:
        speed, turn, wobble = self.law(lambda name: situation.sense(name, agents))
        motors = rng.standard_normal((len(agents), 3))
        motors[:, 0] = speed * (1 + 0.1 * motors[:, 0])
        motors[:, 1] = 0.0
        motors[:, 2] = turn + wobble * motors[:, 2]
        return motors


def written_machine(study: Study, actions: Sequence[Action], states: Sequence[State], rules: Sequence[Rule]) -> Machine:
    no_features = Features((), (), np.empty((0, 3), np.int64), np.empty((0, 5)))
    switching = Switching(tuple(states), tuple(rules), study.triggers)
    return Machine(study, Layout(sense_columns(study), MOTORS), no_features, tuple(actions), switching)
