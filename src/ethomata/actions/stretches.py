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


def trend(values: Floats, lengths: Ints) -> float:
    """From -1 to 1, how steadily the values rise from the start of each stretch to its end."""
    if not len(values):
        return 0.0
    within = values - np.repeat(stretch_means(values, np.cumsum(lengths) - lengths), lengths)
    return correlation((frame_in_track(lengths) + 0.5) / np.repeat(lengths, lengths), within)


def correlation(one: Floats, other: Floats) -> float:
    """Over the rows where both are known, and 0 if those are few or either is constant."""
    both = np.isfinite(one) & np.isfinite(other)
    if both.sum() < max(10, len(both) / 2) or not (one[both].std() and other[both].std()):
        return 0.0
    return float(np.corrcoef(one[both], other[both])[0, 1])
