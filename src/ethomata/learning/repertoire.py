"""A controller for each action, from the frames assigned to it."""

from collections.abc import Sequence

import numpy as np

from ethomata.actions.features import Features
from ethomata.actions.metric import learn_weights
from ethomata.actions.neighbours import NeighbourController, neighbour_controller
from ethomata.actions.zones import saturated
from ethomata.arrays import Floats, Ints
from ethomata.learning.handling import handling_rates
from ethomata.learning.log_controllers import LogControllers
from ethomata.machine.action import Action
from ethomata.threads import in_threads
from ethomata.world.episodes import Episodes

MOST_EXAMPLES = 32_000


def example_rows(episodes: Episodes, assigned: Ints, action: int, rng: np.random.Generator) -> Ints:
    """The action's rows whose motors are all known, in random order."""
    rows = np.flatnonzero((assigned == action) & np.isfinite(episodes.motors).all(1))
    return rng.permutation(rows)[:MOST_EXAMPLES]


def learn_repertoire(
    episodes: Episodes,
    features: Features,
    encoded: Floats,
    names: Sequence[str],
    assigned: Ints,
    rng: np.random.Generator,
) -> tuple[Action, ...]:
    def controller(job: tuple[int, np.random.Generator]) -> NeighbourController:
        rows = example_rows(episodes, assigned, *job)
        # An action that was never seen to make a step stands still.
        inputs, motors = (
            (encoded[rows], episodes.motors[rows])
            if rows.size
            else (encoded[:1], np.zeros((1, episodes.motors.shape[1])))
        )
        inputs = saturated(features, inputs, motors)
        weights = learn_weights(features, inputs, motors, rows, episodes.layout.spatial, job[1])
        return neighbour_controller(inputs, motors, weights)

    jobs = list(enumerate(rng.spawn(len(names))))
    if not episodes.layout.spatial:
        made = in_threads(LogControllers(episodes, features, encoded, assigned).of_action, jobs)
        return tuple(Action(name, one, openings=first) for name, (one, first) in zip(names, made, strict=True))
    controllers = in_threads(controller, jobs)
    rates = handling_rates(episodes, assigned, len(names)).tolist()
    return tuple(Action(name, one, *rate) for name, one, rate in zip(names, controllers, rates, strict=True))
