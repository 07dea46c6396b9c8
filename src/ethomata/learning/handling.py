"""How readily each action picks up and lets go."""

import numpy as np

from ethomata.arrays import Floats, Ints
from ethomata.world.episodes import Episodes

_BLUR = 3
_FAR_READIER = 5.0


def handling_rates(episodes: Episodes, actions: Ints, count: int) -> Floats:
    """(count, 2): each action's chance per frame of picking up and of letting go, given the opportunity.

    These events mark switches, and a switch is detected a frame or two off. So an event goes to a far readier
    action close by; otherwise carriers would learn to drop their loads on the way.
    """
    rates = np.zeros((count, 2))
    for kind, events in enumerate(episodes.handling.T):
        chances = np.bincount(actions[np.isfinite(events)], minlength=count).astype(np.float64)
        rows = np.flatnonzero(events == 1)
        seen = np.bincount(actions[rows], minlength=count) / np.maximum(chances, 1)
        around = (rows[:, None] + np.arange(-_BLUR, _BLUR + 1)).clip(0, len(actions) - 1)
        around = np.where(episodes.tracks[around] == episodes.tracks[rows, None], around, rows[:, None])
        readiest = actions[around[np.arange(len(rows)), seen[actions[around]].argmax(1)]]
        credited = np.where(seen[readiest] > _FAR_READIER * seen[actions[rows]], readiest, actions[rows])
        done = np.bincount(credited, minlength=count)
        rates[:, kind] = done / np.maximum(chances + done - np.bincount(actions[rows], minlength=count), 1)
    return rates
