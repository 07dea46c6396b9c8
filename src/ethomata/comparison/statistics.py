"""Intervals and tests from the spread between units. Frames only ever widen them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from ethomata.arrays import Floats

LEVEL = 0.05
_FEWEST_EVENTS = 5


@dataclass(frozen=True)
class Sample:
    """One measure in one group: each unit's total and its weight, which is above 0.

    `counted` totals are events in that many frames; other totals are the unit's mean, at weight 1.
    """

    units: tuple[str, ...]
    totals: Floats
    weights: Floats
    counted: bool

    @property
    def mean(self) -> float:
        return float(self.totals.sum() / self.weights.sum())

    @property
    def freedom(self) -> float:
        """Degrees of freedom by Kish's effective count: uneven units are worth fewer than they number."""
        return max(float(self.weights.sum() ** 2 / (self.weights**2).sum()) - 1, 0.5)

    @property
    def deviations(self) -> Floats:
        """Jackknife pseudo-values less their mean. At equal weights they are the plain deviations."""
        without = (self.totals.sum() - self.totals) / (self.weights.sum() - self.weights)
        return (len(self.units) - 1) * (without.mean() - without)


class Contrast(NamedTuple):
    """A difference of means with its 95% interval, and its two-sided p-value before any correction."""

    interval: tuple[float, float]
    p_value: float


def interval_of(sample: Sample) -> tuple[float, float] | None:
    """A 95% interval for the mean."""
    count = len(sample.units)
    if count < 2:
        return None
    variance = max((sample.deviations**2).sum() / (count * (count - 1)), _counting_variance(sample))
    return _around(sample.mean, variance, sample.freedom)


def contrast(control: Sample, other: Sample) -> Contrast | None:
    """A t-test of `other` less `control`. None if there are too few units, or too few events either way."""
    if min(len(control.units), len(other.units)) < 2:
        return None
    events, frames = control.totals.sum() + other.totals.sum(), control.weights.sum() + other.weights.sum()
    if control.counted and min(events, frames - events) < _FEWEST_EVENTS:
        return None
    paired = not set(control.units).isdisjoint(other.units)
    variance, freedom = _paired_variance(control, other) if paired else _unpaired_variance(control, other)
    # A few units can agree by luck, more closely than counting or rounding allows.
    rounding = (1e-7 * max(abs(control.mean), abs(other.mean))) ** 2
    variance = max(variance, _counting_variance(control, other), rounding)
    difference = other.mean - control.mean
    p_value = 2 * stdtr(freedom, -abs(difference) / math.sqrt(variance)) if variance else 1.0
    return Contrast(_around(difference, variance, freedom), float(p_value))


def holm(p_values: Floats) -> Floats:
    """Adjusted so that the chance of any false alarm is at most the level, however the tests are related."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def _unpaired_variance(control: Sample, other: Sample) -> tuple[float, float]:
    """The greater of Student's and Welch's, with its degrees of freedom. They agree for equal groups."""
    counts = np.array([len(control.units), len(other.units)])
    squares = np.array([(control.deviations**2).sum(), (other.deviations**2).sum()])
    pooled = squares.sum() / (counts.sum() - 2) * (1 / counts).sum()
    own = squares / (counts * (counts - 1))
    if counts[0] == counts[1] or own.sum() <= pooled:
        return pooled, control.freedom + other.freedom
    return own.sum(), own.sum() ** 2 / (own**2 / [control.freedom, other.freedom]).sum()


def _paired_variance(control: Sample, other: Sample) -> tuple[float, float]:
    """From each animal's pull on the difference. With all in both groups, this is the paired t-test."""
    pulls: dict[str, float] = {}
    for sample, sign in ((control, -1), (other, 1)):
        count = len(sample.units)
        for unit, deviation in zip(sample.units, sample.deviations, strict=True):
            pulls[unit] = pulls.get(unit, 0.0) + sign * deviation / math.sqrt(count * (count - 1))
    return sum(pull**2 for pull in pulls.values()), min(control.freedom, other.freedom)


def _counting_variance(*samples: Sample) -> float:
    """What chance alone gives if all units share one probability."""
    if not samples[0].counted:
        return 0.0
    frames = np.array([sample.weights.sum() for sample in samples])
    chance = (sum(sample.totals.sum() for sample in samples) + 0.5) / (frames.sum() + 1)
    return float(chance * (1 - chance) * (1 / frames).sum())


def _around(centre: float, variance: float, freedom: float) -> tuple[float, float]:
    reach = float(stdtrit(freedom, 1 - LEVEL / 2)) * math.sqrt(variance)
    return centre - reach, centre + reach
