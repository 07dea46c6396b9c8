"""Fit the regressions and the forest to rows whose action is taken as known."""

import numpy as np

from ethomata.actions.forest import Forest, Signals, grow_tree
from ethomata.actions.linear import LinearMixture, fit_mixture
from ethomata.arrays import Floats, Ints
from ethomata.threads import in_threads

_ROWS_PER_MIXTURE = 3000
_ROWS_PER_COMPONENT = 250
_MOST_COMPONENTS = 3
_ROWS_PER_TREE = 4000
_REACH = 40


def examples_of(labels: Ints, action: int, most: int, rng: np.random.Generator) -> Ints:
    """At most `most` of the action's rows, in order."""
    rows = np.flatnonzero(labels == action)
    return rows if len(rows) <= most else np.sort(rng.choice(rows, most, replace=False))


def fit_mixtures(
    features: Floats, motors: Floats, floors: Floats, labels: Ints, actions: int, rng: np.random.Generator
) -> list[LinearMixture]:
    def fit(rows: Ints) -> LinearMixture:
        components = min(1 + len(rows) // _ROWS_PER_COMPONENT, _MOST_COMPONENTS)
        return fit_mixture(features[rows], motors[rows], floors, components)

    return in_threads(fit, [examples_of(labels, action, _ROWS_PER_MIXTURE, rng) for action in range(actions)])


def grow_forest(
    signals: Signals, odds: Floats, labels: Ints, actions: int, trees: int, rng: np.random.Generator
) -> Forest:
    """Each tree gets its own draw of rows, in which every action weighs the same."""
    pools = [np.flatnonzero(labels == action) for action in range(actions)]
    sizes = np.array([min(-(-2 * len(pool) // 3), _ROWS_PER_TREE // actions) for pool in pools])

    def grow(own: np.random.Generator) -> Forest:
        rows = np.concatenate([own.choice(pool, size, replace=False) for pool, size in zip(pools, sizes, strict=True)])
        return grow_tree(signals, np.sort(rows), labels, 1 / sizes.clip(1), odds, _REACH, own)

    return Forest.joined(in_threads(grow, rng.spawn(trees)))
