"""Put each measure of a model between its two yardsticks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ethomata.arrays import Bools, Floats, Ints
from ethomata.evaluation.behaviour import Behaviour
from ethomata.evaluation.measures import (
    bouts,
    ks_distance,
    movement,
    ordered,
    polarisation,
    share_distance,
    switches,
    title_of,
)
from ethomata.evaluation.results import Histogram, Measure

# A measure is reproduced within TOLERANCE, or within MARGIN of the distance between the parts of the data.
TOLERANCE, MARGIN = 0.12, 0.05
_FEWEST_BOUTS = 5
_BINS, _CELLS = 30, 8
# Two samples of one distribution pass this many standard errors of their distance once in a hundred.
_BY_CHANCE = 1.63


class Sides(NamedTuple):
    real: Behaviour
    model: Behaviour
    blind: Behaviour


def judged(sides: Sides, parts: Bools, actions: Sequence[str]) -> tuple[Measure, ...]:
    """Every measure that the recordings have. Each row of `parts` splits them in two; the first is shown."""
    return (*_of_actions(sides, parts, actions), *_of_frames(sides, parts))


def _of_actions(sides: Sides, parts: Bools, names: Sequence[str]) -> Iterator[Measure]:
    if len(names) < 2 or (sides.real.actions < 0).all():
        return
    known = [side.actions >= 0 for side in sides]
    yield _counted("time_budget", "time budget", [side.actions for side in sides], known, parts, names)
    pairs = [f"{source} to {target}" for source in names for target in names]
    yield _counted(
        "switches", "switch counts", [switches(side, len(names)) for side in sides], known, parts, pairs, True
    )
    found = [bouts(side) for side in sides]
    for action, name in enumerate(names):
        lengths = [np.where(one.actions == action, one.lengths, np.nan) for one in found]
        if np.isfinite(lengths[0]).sum() >= _FEWEST_BOUTS:
            yield _distributed(f"bout_length.{name}", f"bout length of {name}", lengths, parts[:, found[0].rows])


def _of_frames(sides: Sides, parts: Bools) -> Iterator[Measure]:
    layout = sides.real.episodes.layout
    if layout.spatial:
        values = [movement(side.episodes) | {"polarisation": polarisation(side)} for side in sides]
        for name in values[0]:
            if np.isfinite(values[0][name]).any():
                yield _distributed(name, title_of(name), [one[name] for one in values], parts)
        yield _occupancy(sides, parts)
        return
    for index, column in enumerate(layout.motors):
        outputs, name = [side.episodes.motors[:, index] for side in sides], f"output.{column.name}"
        known = [np.isfinite(output) for output in outputs]
        if known[0].any() and column.levels:
            levels = [np.nan_to_num(output, nan=-1).astype(np.int64) for output in outputs]
            yield _counted(name, column.name, levels, known, parts, column.levels)
        elif known[0].any():
            yield _distributed(name, column.name, outputs, parts)


def _allowed(between: Sequence[float], counts: Sequence[float]) -> float:
    """Where there are few events, chance alone sets two samples apart."""
    chance = _BY_CHANCE * np.sqrt(1 / max(counts[0], 1) + 1 / max(*counts, 1))
    return float(min(max(TOLERANCE, min(between, default=0) + MARGIN, chance), 0.9))


def _distributed(name: str, title: str, values: Sequence[Floats], parts: Bools) -> Measure:
    real, model, blind = samples = [ordered(one) for one in values]
    pairs = [(ordered(values[0][part]), ordered(values[0][~part])) for part in parts]
    between = [ks_distance(*pair) for pair in pairs if all(map(len, pair))]
    ends = np.quantile(real, [0.002, 0.995])
    edges = np.histogram_bin_edges(ends, _BINS)
    shares = [_shares(np.histogram(one.clip(edges[0], edges[-1]), edges)[0] / max(len(one), 1)) for one in samples]
    return Measure(
        name,
        title,
        ks_distance(real, model),
        next(iter(between), None),
        ks_distance(real, blind),
        _allowed(between, (len(real), len(model))),
        Histogram("numbers", shares[0], shares[1], shares[2], tuple(edges.tolist())),
        (float(np.median(real)), float(np.median(model)) if len(model) else None),
    )


def _rates(codes: Sequence[Ints], known: Sequence[Bools], parts: Bools, kinds: int) -> tuple[list[Floats], list[float]]:
    """For each side, how often each code occurs per known row; and the distances between real parts."""

    def rate(values: Ints, rows: Bools) -> Floats:
        return np.bincount(values[rows & (values >= 0)], minlength=kinds) / max(rows.sum(), 1)

    pairs = [(known[0] & part, known[0] & ~part) for part in parts]
    between = [share_distance(rate(codes[0], a), rate(codes[0], b)) for a, b in pairs if a.any() and b.any()]
    return [rate(*side) for side in zip(codes, known, strict=True)], between


def _counted(
    name: str,
    title: str,
    codes: Sequence[Ints],
    known: Sequence[Bools],
    parts: Bools,
    names: Sequence[str],
    events: bool = False,
) -> Measure:
    rates, between = _rates(codes, known, parts, len(names))
    real, model, blind = (rate * (1000 if events else 1) for rate in rates)
    shown = np.flatnonzero(real + model + blind) if events else np.arange(len(names))
    return Measure(
        name,
        title,
        share_distance(real, model),
        next(iter(between), None),
        share_distance(real, blind),
        _allowed(between, [int((one >= 0).sum()) for one in codes[:2]]),
        Histogram(
            "categories",
            _shares(real[shown]),
            _shares(model[shown]),
            _shares(blind[shown]),
            names=tuple(names[index] for index in shown.tolist()),
        ),
        (float(real.sum()), float(model.sum())) if events else (None, None),
    )


def _occupancy(sides: Sides, parts: Bools) -> Measure:
    """On a grid over the real positions, with one more cell for all that is outside it."""
    known = [np.isfinite(side.poses[:, 0]) for side in sides]
    low, high = np.quantile(sides.real.poses[known[0], :2], [0.001, 0.999], axis=0)
    margin = 0.01 * (high - low).max() or 1.0
    edges = np.linspace(low - margin, high + margin, _CELLS + 1).T
    cells = []
    for side in sides:
        x, y = (np.searchsorted(edges[axis], side.poses[:, axis]) - 1 for axis in range(2))
        cells.append(np.where((np.minimum(x, y) >= 0) & (np.maximum(x, y) < _CELLS), _CELLS * y + x, _CELLS**2))
    (real, model, blind), between = _rates(cells, known, parts, _CELLS**2 + 1)
    grid = Histogram("grid", _shares(real[:-1]), _shares(model[:-1]), _shares(blind[:-1]), *map(tuple, edges.tolist()))
    allowed = _allowed(between, [int(rows.sum()) for rows in known[:2]])
    return Measure(
        "occupancy",
        "occupancy",
        share_distance(real, model),
        next(iter(between), None),
        share_distance(real, blind),
        allowed,
        grid,
    )


def _shares(values: Floats) -> tuple[float, ...]:
    return tuple(np.round(values, 6).tolist())
