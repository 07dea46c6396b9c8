"""Channels: the series whose window means the forest reads. They look ahead, so they serve detection only."""

from collections.abc import Iterator

import numpy as np

from ethomata.actions.features import Features
from ethomata.arrays import Bools, Floats, Ints
from ethomata.world.episodes import Episodes

_PER_MOTOR = 5
_ROUNDING = 1e-9


def sensed_features(features: Features) -> Ints:
    """The features that come from senses rather than from earlier motors."""
    return np.flatnonzero(np.array(features.lags, np.int64) == 0)


def body_channel_count(motors: int, posture: int) -> int:
    return _PER_MOTOR * motors + 2 * posture


def body_channels(episodes: Episodes) -> Iterator[Floats]:
    """For each motor its value, size, jerk, reversals and trend; for each posture its value and jerk.

    A channel is NaN only throughout a track that never shows its motor or posture.
    """
    for column in episodes.motors.T:
        values = _bridged(column, episodes)
        before = _shifted(values, 1, episodes)
        near = sum(_shifted(values, lag, episodes) for lag in (-2, -1, 2))
        yield from (values, np.abs(values), _jerk(values, before), np.sign(values * before))
        yield np.abs(values + before + near)
    for column in episodes.posture.T:
        values = _bridged(column, episodes)
        yield from (values, _jerk(values, _shifted(values, 1, episodes)))


def scale_of(channel: Floats) -> tuple[float, float]:
    """Its mean and its spread. One that only rounding varies has an infinite spread, which silences it."""
    known = channel[np.isfinite(channel)]
    mean, spread = (float(known.mean()), float(known.std())) if known.size else (0.0, 0.0)
    return mean, spread if spread > _ROUNDING * abs(mean) else np.inf


def seen_rows(episodes: Episodes) -> Bools:
    """The rows on which something was observed. Channels merely bridge the others, which are no evidence."""
    seen = np.asarray(np.isfinite(episodes.motors).any(1))
    if episodes.layout.spatial:
        # A step shows where it ends as well. No track's last row has one, so none reaches into the next.
        return seen | np.roll(seen, 1) | np.isfinite(episodes.posture).any(1)
    return seen | np.isfinite(episodes.senses).any(1)


def _jerk(values: Floats, before: Floats) -> Floats:
    change = np.abs(values - before)
    return change * (change > _ROUNDING * np.abs(values))


def _bridged(values: Floats, episodes: Episodes) -> Floats:
    """Lost frames mirror their track's frames before them, so that a gap keeps their mean and their jitter."""
    known = np.isfinite(values)
    present, lost = np.flatnonzero(known), np.flatnonzero(~known)
    bridged = np.where(known, values, np.nan).astype(np.float64, copy=False)
    bounds = np.searchsorted(present, np.append(episodes.starts, len(values)))
    lost = lost[np.diff(bounds)[episodes.tracks[lost]] > 0]
    first, stop = bounds[episodes.tracks[lost]], bounds[episodes.tracks[lost] + 1]
    last = np.maximum(np.searchsorted(present, lost) - 1, first)
    mirrored = first + np.abs(last - first - (np.abs(lost - present[last]) - 1))
    bridged[lost] = values[present[np.minimum(mirrored, stop - 1)]]
    return bridged


def _shifted(values: Floats, lag: int, episodes: Episodes) -> Floats:
    """The value `lag` rows back; a row whose track does not reach that far keeps its own."""
    shifted = np.roll(values, lag)
    firsts, lasts = episodes.starts, episodes.starts + episodes.lengths - 1
    for depth in range(abs(lag)):
        edge = np.minimum(firsts + depth, lasts) if lag > 0 else np.maximum(lasts - depth, firsts)
        shifted[edge] = values[edge]
    return shifted
