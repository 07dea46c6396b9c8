"""Weigh the kinds of evidence by how well they recover held-out labels."""

import itertools
from typing import NamedTuple

import numpy as np

from ethomata import iohmm
from ethomata.arrays import Floats, Ints
from ethomata.machine.blended import Blend

_MOTOR_WEIGHTS = (1.0, 0.5, 0.2, 0.05, 0.0)
_WINDOW_WEIGHTS = (0.0, 0.5, 1.0)
# A few bouts cannot tell blends apart, so a blend pays for its distance from this one, less as they grow.
_EXPECTED = (0.5, 0.5)
_CONVINCING_BOUTS = 3
# The triggers of one frame all but repeat those of the last, so they must not count in full each time.
_INPUT_WEIGHT = 0.3


class Opinions(NamedTuple):
    """Log evidence (rows, actions) of each kind."""

    motors: Floats
    windows: Floats
    inputs: Floats

    def blended(self, blend: Blend) -> Floats:
        return blend.motors * self.motors + blend.windows * self.windows + blend.inputs * self.inputs


def choose_blend(held_out: Opinions, labels: Ints, input_prior: bool) -> tuple[Blend, Ints]:
    """The blend with the least error on these rows taken as one track, and the actions that it gives them.

    The error is the expected share of wrong frames after smoothing, with every action counting the same.
    """
    actions = held_out.motors.shape[1]
    blends = [
        Blend(motors, windows, min(motors + windows, 1.0) * _INPUT_WEIGHT * input_prior)
        for motors, windows in itertools.product(_MOTOR_WEIGHTS, _WINDOW_WEIGHTS)
        if motors or windows
    ]
    bouts = 1 + np.count_nonzero(np.diff(labels))
    counts = np.bincount(labels, minlength=actions)
    leaving = min(bouts / max(len(labels), 1), 0.5) / actions
    stay = np.full((actions, actions), leaving) + np.eye(actions) * (1 - leaving * actions)
    sticky = iohmm.Parameters(np.full(actions, 1 / actions), stay[None], np.eye(actions))

    def smoothed(blend: Blend) -> Floats:
        return iohmm.posteriors(sticky, held_out.blended(blend), None).actions if len(labels) else held_out.motors

    def cost(blend: Blend) -> float:
        misses = 1 - smoothed(blend)[np.arange(len(labels)), labels]
        oddness = abs(blend.motors - _EXPECTED[0]) + abs(blend.windows - _EXPECTED[1])
        return float((misses / counts[labels]).sum() / actions + oddness * (_CONVINCING_BOUTS / bouts) ** 2)

    best = min(blends, key=cost)
    return best, smoothed(best).argmax(1)
