"""Fill in the lapses of a detector that was taught on few bouts.

A lapse is a detour through one or two states that no label shows. It is far briefer than the bouts of its last
state usually are, or it leads back to where it began with motors that hardly show it.
"""

import numpy as np

from ethomata.arrays import Bools, Floats, Ints
from ethomata.learning.switching.draft import Draft
from ethomata.learning.switching.history import History

_BRIEF, _MOSTLY, _PASSING, _FEWEST = 0.15, 2 / 3, 5, 3
# Where the motors usually tell a state's bouts by this log-likelihood, a lapse has under this share of it a frame.
_CLEARLY, _FAINT = 10.0, 0.1


def without_lapses(draft: Draft, history: History, motor: Floats, labelled: Bools) -> History:
    actions = [int(node.runs.argmax()) for node in draft.nodes]
    for steps in (1, 2):
        starts, lengths = history.setting.episodes.runs(history.path)
        fits = np.add.reduceat(motor, starts)[:, actions].clip(-1e30)
        shown = np.add.reduceat(labelled, starts) > 0
        filled = _filled(history.path[starts], history.before[starts], lengths, fits, shown, steps)
        history = history.along(np.repeat(filled, lengths))
    return history


def _filled(states: Ints, sources: Ints, lengths: Ints, fits: Floats, shown: Bools, steps: int) -> Ints:
    """The state of each bout, with lapses of so many `steps` given to the bout after. `fits` is (bouts, states)."""
    filled, count = states.copy(), fits.shape[1]
    direct = np.eye(count, dtype=bool)
    direct[sources[sources >= 0], states[sources >= 0]] = True
    routes = np.arange(len(states) - steps)[:, None] + np.arange(steps)
    routes = routes[(sources[routes] >= 0).all(1) & (lengths[routes[:, :-1]] <= _PASSING).all(1)]
    kinds = np.ravel_multi_index((sources[routes[:, 0]], *states[routes].T), (count,) * (steps + 1))
    for kind in np.flatnonzero(np.bincount(kinds) >= _FEWEST):
        taken = routes[kinds == kind]
        home, after, frames = sources[taken[0, 0]], taken[:, -1] + 1, lengths[taken].sum(1)
        elsewhere = states == states[taken[0, -1]]
        elsewhere[taken] = False
        if not elsewhere.any():
            continue
        usual = min(lengths[elsewhere].mean(), lengths[states == home].mean())
        briefness = np.where(direct[home, states[after]] & (sources[after] >= 0), frames / usual, np.inf)
        lapses = briefness <= _BRIEF
        leads, told = fits[np.arange(len(states)), states] - fits[:, home], elsewhere & ~shown
        if told.any() and np.median(leads[told]) > _CLEARLY and not shown[taken].any():
            faint = leads[taken].sum(1) < _FAINT * np.median((leads / lengths)[told]) * frames
            lapses |= faint & (states[after] == home) & (sources[after] >= 0)
        if lapses.sum() >= max(_MOSTLY * len(taken), _FEWEST) and not shown[taken[lapses]].any():
            # The longest lapses of a kind would otherwise be left to make a rule.
            lapses |= (briefness <= 2 * _BRIEF) & ~shown[taken].any(1)
            filled[taken[lapses]] = states[after[lapses], None]
    return filled
