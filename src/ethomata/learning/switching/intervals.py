"""Intervals for probabilities, from resampling blocks of the data."""

import numpy as np

from ethomata.arrays import Floats, Ints

_RESAMPLES = 200
_NORMAL_95 = 1.96


def resampled(blocks: int, rng: np.random.Generator) -> Floats:
    """How often each block is drawn in each resample: (resamples, blocks)."""
    return rng.multinomial(blocks, np.full(blocks, 1 / blocks), _RESAMPLES).astype(np.float64)


def probability_interval(
    probability: float, fired: Ints | Floats, chances: Ints | Floats, resamples: Floats
) -> tuple[float, float]:
    """From resampled blocks, and never narrower than Wilson's interval, which takes frames as independent."""
    drawn = resamples @ chances
    low, high = np.quantile((resamples @ fired)[drawn > 0] / drawn[drawn > 0], [0.025, 0.975])
    count, total, square = fired.sum(), chances.sum(), _NORMAL_95**2
    middle = (count + square / 2) / (total + square)
    reach = _NORMAL_95 * np.sqrt(count * (1 - count / total) + square / 4) / (total + square)
    return float(max(min(low, middle - reach, probability), 0)), float(min(max(high, middle + reach, probability), 1))
