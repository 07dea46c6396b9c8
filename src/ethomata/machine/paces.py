"""Pace: one factor on all the steps of a recording or an animal, so that being smaller or slower is no action.

Paces come from lining up histograms of log speed. Time budgets change only the heights of their peaks, so a
histogram is moved only if it has weight where the others have none.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ethomata.actions.stretches import cut_evenly, stretch_means
from ethomata.arrays import Floats, Ints
from ethomata.errors import listing
from ethomata.world.episodes import Episodes

_BINS, _BIN_WIDTH = 1000, 0.02
_SHIFTS = np.arange(-360, 361)
# A factor beyond 4.5 is a change of unit, and then the histograms must overlap this well.
_NEAR, _SAME_SHAPE = 75, 0.9
_WINDOW = 5
_FRAMES_OF_AN_ANIMAL = 500
_BLUR = np.exp(-0.5 * (np.arange(-6, 7) / 1.5) ** 2)


@dataclass(frozen=True)
class Paces:
    """`reference` is the histogram at pace 1, centred on the speed `typical`."""

    typical: float
    reference: Floats

    def check(self) -> None:
        if self.reference.shape != (_BINS,) or not 0 < self.typical < np.inf:
            raise ValueError("the paces lack a speed or its histogram")

    def of_tracks(self, episodes: Episodes) -> Floats:
        """The pace of each track, measured afresh."""
        units, histograms = _histograms(episodes, self.typical)
        return np.exp(_BIN_WIDTH * np.array([_shift(one, self.reference) for one in histograms]))[units]


def at_common_pace(episodes: Episodes, by_track: Floats) -> Episodes:
    if (by_track == 1).all():
        return episodes
    motors = episodes.motors.copy()
    motors[:, :2] /= by_track[episodes.tracks, None]
    return replace(episodes, motors=motors)


def fit_paces(episodes: Episodes) -> Paces | None:
    """None for logs, whose units mean the same everywhere, and where nothing moves."""
    if not episodes.layout.spatial:
        return None
    speeds = np.hypot(episodes.motors[:, 0], episodes.motors[:, 1])
    if not (speeds > 0).any():
        return None
    typical = float(np.quantile(speeds[speeds > 0], 0.75))
    _, histograms = _histograms(episodes, typical)
    # The most varied come first, since they show all the peaks that the others must fit.
    variety = np.sqrt(histograms).sum(1) / np.sqrt(histograms.sum(1) + 50)
    reference, shifts = np.zeros(_BINS), np.zeros(len(histograms), int)
    for unit in np.argsort(-variety, kind="stable"):
        shifts[unit] = _shift(histograms[unit], reference)
        reference += np.roll(histograms[unit], -shifts[unit])
    middle = np.sort(shifts[histograms.any(1)])[histograms.any(1).sum() // 2] if histograms.any() else 0
    return Paces(typical, np.roll(reference, middle))


def named_paces(episodes: Episodes, by_track: Floats) -> dict[str, dict[str, float]]:
    """The paces other than 1, by recording and then by id."""
    named: dict[str, dict[str, float]] = {}
    for track in np.flatnonzero(by_track != 1):
        recording = episodes.recording_names[episodes.recordings[track]]
        named.setdefault(recording, {})[episodes.ids[track]] = float(by_track[track])
    return named


def paces_in_words(paces: Mapping[str, Mapping[str, float]]) -> str:
    parts = [
        f"{recording} ({listing((f'{agent}: {pace:.2f}' for agent, pace in by_id.items()), 6)})"
        for recording, by_id in paces.items()
    ]
    return f"Some agents do the same actions at another pace, as a factor on their steps: {listing(parts)}."


def individuals(episodes: Episodes) -> Ints:
    """A number for each track, shared by those of one animal, and by all of a recording's briefly seen ones."""
    ids = np.unique(episodes.ids, return_inverse=True)[1] + 1
    keys = episodes.recordings * (ids.max() + 1)
    animals = np.unique(keys + ids, return_inverse=True)[1]
    known = (np.bincount(animals, episodes.lengths) >= _FRAMES_OF_AN_ANIMAL)[animals]
    return np.unique(keys + ids * known, return_inverse=True)[1]


def is_headless(motors: Floats) -> bool:
    return not (np.abs(motors[:, 1]) > 0).any() and not (motors[:, 0] < 0).any()


def cancelling_steps(motors: Floats, headless: bool) -> Floats:
    """Motors in which tracking noise adds up to nothing. Without a heading those are the steps in x and y."""
    if not headless:
        # An agent that goes where it faces has nothing sideways but the rounding of its coordinates.
        forward, sideways = np.nansum(np.abs(motors[:, :2]), axis=0)
        return motors * [1, sideways > 0.02 * forward, 1]
    direction = np.nancumsum(motors[:, 2])
    return motors[:, :1] * np.column_stack([np.cos(direction), np.sin(direction)])


def _histograms(episodes: Episodes, typical: float) -> tuple[Ints, Floats]:
    units = individuals(episodes)
    starts, _ = cut_evenly(episodes.lengths, _WINDOW)
    speeds = np.hypot(*stretch_means(cancelling_steps(episodes.motors, is_headless(episodes.motors))[:, :2], starts).T)
    moving = speeds > 0
    bins = np.round(np.log(speeds[moving] / typical) / _BIN_WIDTH).astype(int) + _BINS * 3 // 5
    cells = (units[episodes.tracks[starts[moving]]] * _BINS + bins)[(bins >= 0) & (bins < _BINS)]
    counts = np.bincount(cells, minlength=(units.max() + 1) * _BINS).reshape(-1, _BINS)
    return units, np.array([np.convolve(row, _BLUR / _BLUR.sum(), "same") for row in counts])


def _shift(histogram: Floats, reference: Floats) -> int:
    """How many bins the histogram lies above the reference, or 0 if it may be another mix of the same speeds."""
    count = histogram.sum()
    if count < 20 or not reference.any():
        return 0

    def along(own: Floats, other: Floats) -> Floats:
        return np.correlate(np.pad(own, _SHIFTS[-1]), other, "valid")

    usual = np.log((reference / reference.max()).clip(0.002, 0.1) / 0.002)
    cover = along(histogram / count, usual)
    overlap = along(np.sqrt(histogram / count), np.sqrt(reference / reference.sum()))
    cover[(np.abs(_SHIFTS) > _NEAR) & (overlap < _SAME_SHAPE)] = -np.inf
    if cover.max() - cover[_SHIFTS[-1]] < 0.1 + 3 / np.sqrt(count):
        return 0
    return int(_SHIFTS[np.argmax(overlap + cover - 0.001 * np.abs(_SHIFTS))])
