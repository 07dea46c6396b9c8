"""How finely each motor is recorded, which bounds how sure a fit may be of it."""

import numpy as np

from ethomata.actions.columns import Layout
from ethomata.arrays import Floats

CONSTANT, DISCRETE = 0.0, -1.0
_MOST_SETTINGS = 16


def scale_floors(motors: Floats, spatial: bool, share: float = 0.005) -> Floats:
    """The least scale for each motor, so that repeated values cannot collapse a fit: `share` of its spread.

    A motor that never varies is marked CONSTANT, and a switch or a setting of a log DISCRETE.
    """
    floors = np.full(motors.shape[1], CONSTANT)
    for index, column in enumerate(motors.T):
        values = column[np.isfinite(column)]
        levels = np.unique(values)
        if len(levels) < 2:
            continue
        if not spatial and _is_setting(values, levels):
            floors[index] = DISCRETE
        else:
            floors[index] = max(share * spread_of(values), 0.3 * np.diff(levels).min())
    if spatial and floors[1]:
        # Where agents only ever move forward, their sideways step is rounding error.
        floors[:2] = floors[:2].max()
    return floors


def floors_of(layout: Layout, motors: Floats, share: float = 0.005) -> Floats:
    """As `scale_floors`, with every category DISCRETE however many levels it has."""
    floors = scale_floors(motors, layout.spatial, share)
    floors[(floors != CONSTANT) & np.array([bool(column.levels) for column in layout.motors], bool)] = DISCRETE
    return floors


def spread_of(values: Floats) -> float:
    """The standard deviation without wild readings, unless those are all that varies."""
    low, high = np.quantile(values, [0.002, 0.998])
    return float((values.clip(low, high) if high > low else values).std())


def _is_setting(values: Floats, levels: Floats) -> bool:
    """Whether it holds one of a few values and jumps between them, where a coarse number would creep."""
    if len(levels) > _MOST_SETTINGS:
        return False
    jumps = np.abs(np.diff(np.searchsorted(levels, values)))
    changes = np.count_nonzero(jumps)
    return len(levels) <= 3 or bool(changes < 0.1 * len(values) and (jumps > 1).sum() > 0.25 * changes)


def values_taken(motors: Floats) -> tuple[Floats, ...]:
    """For each motor the values that it can take, in order, or none if it is continuous."""
    levels = [np.unique(column[np.isfinite(column)]) for column in motors.T]
    return tuple(values if len(values) <= _MOST_SETTINGS or _is_grid(values) else values[:0] for values in levels)


def _is_grid(values: Floats) -> bool:
    gaps = np.diff(values)
    multiples = gaps / np.quantile(gaps, 0.05, method="lower")
    return bool(np.mean(np.abs(multiples - multiples.round()) < 0.05) > 0.8)
