"""Stretches of consecutive rows, each given by its first row."""

import numpy as np

from ethomata.actions.features import frame_in_track
from ethomata.arrays import Floats, Ints


def cut_evenly(lengths: Ints, size: int) -> tuple[Ints, Ints]:
    """The starts and lengths of stretches that cover each track, of at least `size` rows unless it has fewer."""
    counts = np.maximum(lengths // size, 1)
    offsets = frame_in_track(counts) * np.repeat(lengths, counts) // np.repeat(counts, counts)
    starts = np.repeat(np.cumsum(lengths) - lengths, counts) + offsets
    return starts, np.diff(starts, append=lengths.sum())


def stretch_means(values: Floats, starts: Ints) -> Floats:
    """The mean of each stretch's known values, and 0 where it has none."""
    known = np.isfinite(values)
    counts = np.add.reduceat(known, starts, dtype=np.int64)
    return np.add.reduceat(np.where(known, values, 0), starts) / np.maximum(counts, 1)


def trends(values: Floats, lengths: Ints, kinds: Ints, count: int) -> Floats:
    """(count, columns): from -1 to 1, how steadily each column rises through the stretches of each kind."""
    starts, known = np.cumsum(lengths) - lengths, np.isfinite(values)
    seen = np.add.reduceat(known, starts, dtype=np.int64)
    times = ((frame_in_track(lengths) + 0.5) / np.repeat(lengths, lengths) - 0.5)[:, None] * known
    # Measured from each stretch's greatest value, a constant comes out as exactly 0.
    values = np.where(known, values - np.repeat(np.fmax.reduceat(values, starts), lengths, 0), 0)
    within = known * (values - np.repeat(np.add.reduceat(values, starts) / np.maximum(seen, 1), lengths, 0))
    members = np.eye(count)[kinds].T
    shared, spread, span = (members @ np.add.reduceat(one, starts) for one in (within * times, within**2, times**2))
    return np.where(members @ seen >= 10, shared / np.sqrt(np.maximum(spread * span, 1e-300)), 0.0)


def trend(values: Floats, lengths: Ints) -> float:
    return float(trends(values[:, None], lengths, np.zeros_like(lengths), 1)[0, 0]) if len(values) else 0.0


def correlation(one: Floats, other: Floats) -> float:
    """Over the rows where both are known, and 0 if those are few or either is constant."""
    both = np.isfinite(one) & np.isfinite(other)
    if both.sum() < max(10, len(both) / 2) or not (one[both].std() and other[both].std()):
        return 0.0
    return float(np.corrcoef(one[both], other[both])[0, 1])
