"""Channels: the series whose window means the forest reads. They look ahead, so they serve detection only."""

from collections.abc import Iterator

import numpy as np

from ethomata.actions.features import Features
from ethomata.arrays import Floats, Ints
from ethomata.world.episodes import Episodes

_PER_MOTOR = 5


def sensed_features(features: Features) -> Ints:
    """The features that come from senses rather than from earlier motors."""
    return np.flatnonzero(np.array(features.lags, np.int64) == 0)


def body_channel_count(motors: int, posture: int) -> int:
    return _PER_MOTOR * motors + 2 * posture


def body_channels(episodes: Episodes) -> Iterator[Floats]:
    """For each motor its value, size, jerk, reversals and trend; for each posture its value and jerk."""
    for column in episodes.motors.T:
        values = _bridged(column)
        before = _shifted(values, 1, episodes)
        near = sum(_shifted(values, lag, episodes) for lag in (-2, -1, 2))
        yield from (values, np.abs(values), np.abs(values - before), np.sign(values * before))
        yield np.abs(values + before + near)
    for column in episodes.posture.T:
        values = _bridged(column)
        yield from (values, np.abs(values - _shifted(values, 1, episodes)))


def _bridged(values: Floats) -> Floats:
    """Lost frames take the values of the frames before, mirrored, so that a gap keeps their mean and their jitter."""
    known = np.isfinite(values)
    present, lost = np.flatnonzero(known), np.flatnonzero(~known)
    if not present.size:
        return np.zeros(len(values))
    last = np.searchsorted(present, lost) - 1
    bridged = values.astype(np.float64)
    bridged[lost] = values[
        present[np.abs(last - (lost - present[last.clip(0)] - 1)).clip(max=len(present) - 1)]
    ]
    return bridged


def _shifted(values: Floats, lag: int, episodes: Episodes) -> Floats:
    """The value `lag` rows back; a row whose track does not reach that far keeps its own."""
    shifted = np.roll(values, lag)
    firsts, lasts = episodes.starts, episodes.starts + episodes.lengths - 1
    for depth in range(abs(lag)):
        edge = np.minimum(firsts + depth, lasts) if lag > 0 else np.maximum(lasts - depth, firsts)
        shifted[edge] = values[edge]
    return shifted
