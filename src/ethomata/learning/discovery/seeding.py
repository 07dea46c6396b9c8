"""Starting points for the search, from clusters of short windows. Nothing here is random."""

import numpy as np

from ethomata.actions.resolution import DISCRETE
from ethomata.actions.stretches import cut_evenly, stretch_means
from ethomata.arrays import Floats, Ints

_WINDOW = 12
_STRETCH = 100
_SENSES_WEIGHT = 0.3
_GOLDEN = 0.6180339887


def window_clusters(motors: Floats, senses: Floats, floors: Floats, lengths: Ints, count: int) -> Ints:
    """For each row, one of at most `count` kinds of window, by level, spread and roughness, and by senses."""
    starts, sizes = cut_evenly(lengths, _WINDOW)
    traits = _traits(motors, floors, starts, sizes)
    if senses.size:
        weight = np.sqrt(_SENSES_WEIGHT * traits.shape[1] / senses.shape[1])
        traits = np.column_stack([traits, weight * np.add.reduceat(senses, starts) / sizes[:, None]])
    return np.repeat(_clusters(traits, count), sizes)


def setting_kinds(motors: Floats, floors: Floats, count: int) -> Ints:
    """For each row, how rare its discrete motors are together: 0 for the commonest, and at most `count` - 1."""
    _, kinds, sizes = np.unique(
        np.nan_to_num(motors[:, floors == DISCRETE]), axis=0, return_inverse=True, return_counts=True
    )
    return np.argsort(np.argsort(-sizes, kind="stable"))[kinds.ravel()].clip(max=count - 1)


def varied_stretches(kinds: Ints, lengths: Ints, most_rows: int, wanted: Floats) -> tuple[Ints, Ints]:
    """Starts and lengths of stretches with about equally many rows of each kind, so that rare ones are kept."""
    starts, sizes = cut_evenly(lengths, _STRETCH)
    rarity = np.maximum.reduceat(wanted / np.bincount(kinds)[kinds], starts)
    evenly_spread = (0.5 + _GOLDEN * np.arange(len(starts))) % 1
    order = np.argsort(evenly_spread / rarity, kind="stable")
    chosen = np.zeros(len(starts), bool)
    chosen[order[np.cumsum(sizes[order]) <= most_rows]] = True
    continues = chosen & np.roll(chosen, 1) & ~np.isin(starts, np.cumsum(lengths) - lengths)
    heads = np.flatnonzero(chosen & ~continues)
    return starts[heads], np.add.reduceat(sizes * chosen, heads)


def _traits(motors: Floats, floors: Floats, starts: Ints, sizes: Ints) -> Floats:
    traits: list[Floats] = [np.zeros(len(starts))]
    for column, floor in zip(motors.T, floors, strict=True):
        known = column[np.isfinite(column)]
        if floor == DISCRETE:
            traits += [1.5 * stretch_means(1.0 * (column == level), starts) for level in np.unique(known)]
        elif floor and known.size:
            limits = np.quantile(known, [0.002, 0.998])
            values = (column.clip(*limits) - known.clip(*limits).mean()) / floor
            level = stretch_means(values, starts)
            spread = stretch_means(np.abs(values - np.repeat(level, sizes)), starts)
            roughness = stretch_means(np.abs(np.diff(values, prepend=values[0])), starts)
            traits += [level / (np.nanstd(values) + 1), 0.7 * np.log1p(spread), 0.7 * np.log1p(roughness)]
    return np.column_stack(traits)


def _clusters(points: Floats, count: int) -> Ints:
    """Bisecting k-means. Each round halves the cluster of most scatter, with a bias towards small ones."""
    members, scatters = [np.arange(len(points))], [_scatter(points)]
    while len(members) < count and max(scatters) > 1e-6:
        widest = int(np.argmax(scatters))
        rows = members[widest]
        centred = points[rows] - points[rows].mean(0)
        side = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1] > 0
        for _ in range(4):
            one, other = centred[side].mean(0), centred[~side].mean(0)
            side = (centred - (one + other) / 2) @ (one - other) > 0
        members[widest : widest + 1] = halves = [rows[side], rows[~side]]
        scatters[widest : widest + 1] = [_scatter(points[half]) for half in halves]
    clusters = np.empty(len(points), np.int64)
    for index, rows in enumerate(members):
        clusters[rows] = index
    return clusters


def _scatter(points: Floats) -> float:
    return float(points.var(0).sum() * np.sqrt(len(points))) if len(points) >= 4 else 0.0
