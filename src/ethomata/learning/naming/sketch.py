"""What is said of one action, and the frames from which it is said."""

from typing import NamedTuple

import numpy as np

from ethomata.arrays import Floats, Ints
from ethomata.world.episodes import Episodes, rows_of_stretches

_MOST_ROWS = 6000


class Sketch(NamedTuple):
    """Its name starts as `words`, and takes on the `details` in turn for as long as another action has the same."""

    words: list[str]
    details: list[str]
    description: str


class Bouts(NamedTuple):
    """Some of an action's bouts, end to end."""

    rows: Ints
    lengths: Ints


def some_bouts(episodes: Episodes, path: Ints, count: int) -> list[Bouts]:
    starts, lengths = episodes.runs(path)
    chosen = []
    for action in range(count):
        own = np.flatnonzero(path[starts] == action)
        own = own[:: min(lengths[own].sum() // _MOST_ROWS, len(own) // 20) + 1]
        sizes = np.minimum(lengths[own], _MOST_ROWS)
        chosen.append(Bouts(rows_of_stretches(starts[own], sizes), sizes))
    return chosen


def known(values: Floats) -> Floats:
    """The finite values, or one 0."""
    finite = values[np.isfinite(values)]
    return finite if finite.size else np.zeros(1)


def rounded(value: float, digits: int = 2) -> str:
    return np.format_float_positional(value + 0.0, digits, fractional=False, trim="-")
