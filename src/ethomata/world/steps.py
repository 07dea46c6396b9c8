"""Headings and motors from positions. A step is a turn, then a move along and across the new heading."""

import numpy as np

from ethomata.arrays import Bools, Floats

_ROUNDING = 1e-9


def wrapped(angles: Floats) -> Floats:
    """Into (-pi, pi]."""
    return angles - 2 * np.pi * np.ceil(angles / (2 * np.pi) - 0.5)


def to_next(values: Floats, continues: Bools) -> Floats:
    """Each row's change to the next row; NaN where the track does not continue."""
    return np.where(continues, np.diff(values, append=np.nan), np.nan)


def travel_headings(dx: Floats, dy: Floats) -> Floats:
    """The direction of the last step that moved. Unknown before the first one, and again after a gap."""
    direction = np.concatenate([[np.nan], np.arctan2(dy, dx)[:-1]])
    news = np.concatenate([[True], ((dx != 0) | (dy != 0))[:-1]])
    return direction[np.maximum.accumulate(np.where(news, np.arange(len(dx)), 0))]


def motors_of(dx: Floats, dy: Floats, heading: Floats, from_travel: Bools) -> Floats:
    """(rows, 3): forward, sideways and turn, for the step that leaves each row.

    What is no more than rounding error is dropped, or learning would find signals in it that change with the unit.
    """
    after = np.append(heading[1:], np.nan)
    cosine, sine = np.cos(after), np.sin(after)
    length = np.hypot(dx, dy)
    forward = np.where(from_travel, length, dx * cosine + dy * sine)
    sideways = np.where(from_travel, 0 * length, dy * cosine - dx * sine)
    turn = np.where(from_travel & (length == 0), 0.0, wrapped(after - heading))
    for part, whole in ((forward, length), (sideways, length), (turn, 1.0)):
        part[np.abs(part) < _ROUNDING * whole] = 0.0
    turn[turn < _ROUNDING - np.pi] = np.pi
    return np.column_stack([forward, sideways, np.where(np.isnan(length), np.nan, turn)])
