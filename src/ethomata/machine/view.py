"""The form in which discovery looks at the motors."""

from dataclasses import dataclass, replace

import numpy as np

from ethomata.actions.columns import Layout
from ethomata.actions.features import LAGS, frame_in_track
from ethomata.actions.resolution import floors_of
from ethomata.arrays import Floats, Ints
from ethomata.machine.paces import Paces, at_common_pace, cancelling_steps, fit_paces, individuals, is_headless
from ethomata.world.episodes import Episodes
from ethomata.world.steps import wrapped

_REACH = 8
# The ratio of tracking noise to the variance of a frame's change in velocity, which sets a width of 5 frames.
_NOISE_RATIO = 8.0
# Correlations of a step with the next, and the radians by which noise may throw a course before it matters.
_JITTER, _STEADY, _COURSE_ERROR = -0.2, 0.4, 0.15
_LONGEST_BY_CHANCE, _LONGEST_PERIOD, _CREEP = 12, 10, 0.1


@dataclass(frozen=True)
class View:
    """Steps are divided by their animal's pace. Tracks that are `smoothed` become their Kalman-smoothed
    steps, and then how rough the raw ones are. Agents that are `headless` face the way that they last moved.
    The `numbers` of a log are its motors that are neither constant nor settings. They are held where at least
    `shortest_hold` rows in a row are the same. A log that is written faster than its commands change repeats
    each of them for up to `period` rows.
    """

    paces: Paces | None = None
    headless: bool = False
    smoothed: bool = False
    numbers: tuple[int, ...] = ()
    shortest_hold: int = 2
    period: int = 1

    def check(self) -> None:
        if not 1 <= self.period <= _LONGEST_PERIOD:
            raise ValueError("a log's period is out of range")

    @property
    def blur(self) -> int:
        return _REACH if self.smoothed else self.period

    def pace_of_tracks(self, episodes: Episodes) -> Floats:
        return self.paces.of_tracks(episodes) if self.paces else np.ones(len(episodes.lengths))

    def width(self, layout: Layout) -> int:
        return len(layout.motors) + self.smoothed + (not layout.spatial)

    def motors(self, episodes: Episodes) -> Floats:
        """A log gains a column to tell holding from creeping: 1 where the motors are held, 2 if it rests at 0."""
        if not episodes.layout.spatial:
            return np.column_stack([episodes.motors, self._held(episodes)])
        motors = at_common_pace(episodes, self.pace_of_tracks(episodes)).motors
        return _smoothed(replace(episodes, motors=motors), self.headless) if self.smoothed else motors

    def recalled(self, motors: Floats, layout: Layout, lengths: Ints) -> Floats:
        """Of the view's `motors`, those that the laws remember. Delayed, a repeat cannot foretell itself."""
        rows = np.arange(len(motors)) - np.minimum(frame_in_track(lengths), self.period - 1)
        return motors[rows, : len(layout.motors)]

    def _held(self, episodes: Episodes) -> Floats:
        runs = _runs_of_equal_rows(episodes)
        numbers, starts = episodes.motors[:, list(self.numbers)], np.cumsum(runs) - runs
        resting = ~(np.abs(numbers) > 0).any(1)
        # The stairs that rounding makes of a slow change are not held.
        steps = np.abs(numbers[starts] - numbers[np.maximum(starts - LAGS, 0)])
        crept = (steps < _CREEP * np.nan_to_num(numbers).std(0)).all(1) & (steps > 0).any(1)
        held = np.repeat(runs >= self.shortest_hold, runs) * np.where(resting, 2.0, ~np.repeat(crept, runs))
        return np.where(np.isnan(episodes.motors).all(1), np.nan, held)


def fit_view(episodes: Episodes) -> View:
    if not episodes.layout.spatial:
        numbers = np.flatnonzero(floors_of(episodes.layout, episodes.motors) > 0)
        runs = _runs_of_equal_rows(episodes)
        # A few commands that alternate quickly are actions, and not repeats.
        period = _period(runs) if any(len(np.unique(episodes.motors[:, one])) > 16 for one in numbers) else 1
        shortest_hold = period * _beyond_chance(-(-runs // period))
        return View(numbers=tuple(numbers.tolist()), shortest_hold=shortest_hold, period=period)
    headless = is_headless(episodes.motors)
    return View(fit_paces(episodes), headless, _is_jittery(episodes.motors, headless))


def true_turns(episodes: Episodes) -> Floats:
    """Each step's turn. Where only noisy positions show it, it is that of the smoothed course."""
    noisy = is_headless(episodes.motors) and _is_jittery(episodes.motors, True)
    return (_smoothed(episodes, True) if noisy else episodes.motors)[:, 2]


def kalman_smoothed(steps: Floats, lengths: Ints) -> Floats:
    """The steps between Kalman-smoothed positions, under a model of constant velocity.

    In its steady state that smoother is a fixed filter with gain 1 / (1 + ratio * (2 - 2 cos w)^2).
    An unknown step is taken as the line between its neighbours, and stays unknown in the result.
    """
    gain = 1 / (1 + _NOISE_RATIO * (2 - 2 * np.cos(np.linspace(0, np.pi, 65))) ** 2)
    taps = np.roll(np.fft.irfft(gain), _REACH)[: 2 * _REACH + 1]
    return _filtered(steps, lengths, taps / taps.sum())


def _filtered(values: Floats, lengths: Ints, taps: Floats) -> Floats:
    """Each track is mirrored at its ends."""
    room = lengths + 2 * _REACH
    place, size = frame_in_track(room) - _REACH, np.repeat(lengths, room)
    inside = (place >= 0) & (place < size)
    mirrored = np.minimum(np.abs(place), 2 * size - 2 - place).clip(0, size - 1)
    sources = mirrored + np.repeat(np.cumsum(lengths) - lengths, room)
    result = np.full(values.shape, np.nan)
    for index, column in enumerate(values.T):
        known = np.isfinite(column)
        if known.any():
            whole = np.interp(sources, np.flatnonzero(known), column[known])
            result[known, index] = np.convolve(whole, taps, "same")[inside][known]
    return result


def _runs_of_equal_rows(episodes: Episodes) -> Ints:
    """Their lengths. An unknown value is taken to be the last known one."""
    motors = episodes.motors
    latest = np.maximum.accumulate(np.where(np.isnan(motors), 0, np.arange(len(motors))[:, None]))
    changed = (np.abs(np.diff(np.take_along_axis(motors, latest, 0), axis=0, prepend=np.nan)) > 0).any(1)
    return np.diff(np.union1d(np.flatnonzero(changed), episodes.starts), append=len(motors))


def _period(runs: Ints) -> int:
    """The usual greatest length of the runs, if nearly all of them are short and yet longer than a row."""
    low, high = np.quantile(runs, [0.2, 0.8], method="higher")
    return int(high) if len(runs) >= 100 and low > 1 and high <= min(2 * low, _LONGEST_PERIOD) else 1


def _beyond_chance(runs: Ints) -> int:
    """A length of run that coarse noise hardly reaches, to judge by how fast the short runs thin out."""
    counts = np.bincount(runs, minlength=5)
    if not counts[2]:
        return 2
    repeating = min(max(counts[2:5].sum() / counts[1:4].sum(), counts[3:5].sum() / (counts[2:4].sum() + 5)), 0.9)
    return min(3 + int(np.log(10 * counts[2]) / -np.log(repeating)), _LONGEST_BY_CHANCE)


def _is_jittery(motors: Floats, headless: bool) -> bool:
    """Whether one step tends to undo the last, by enough to hide an action."""
    if len(motors) <= 100:
        return False
    correlations = np.array([_repetition(column)[0] for column in cancelling_steps(motors, headless).T])
    if correlations.min() < _JITTER and correlations.max() < _STEADY:
        return True
    correlation, covariance = _repetition(motors[:, 2])
    return headless and covariance < -(_COURSE_ERROR**2) and correlation < -max(0.1, 3 / len(motors) ** 0.5)


def _repetition(column: Floats) -> tuple[float, float]:
    """The correlation and the covariance of each value with the next."""
    known = column[np.isfinite(column)]
    if not known.size:
        return 0.0, 0.0
    centred = np.nan_to_num(column.clip(*np.quantile(known, [0.01, 0.99])) - known.mean())
    shared = float(centred[1:] @ centred[:-1])
    return shared / max(float(centred @ centred), 1e-300), shared / known.size


def _smoothed(episodes: Episodes, headless: bool) -> Floats:
    raw, lengths = cancelling_steps(episodes.motors, headless), episodes.lengths
    steps = kalman_smoothed(raw, lengths)
    squares = (raw - steps) ** 2
    power = np.column_stack([squares[:, :2].sum(1), squares[:, 2:].sum(1)])
    bell = np.exp(-0.5 * (np.arange(-_REACH, _REACH + 1) / 2) ** 2)
    power = _filtered(power, lengths, bell / bell.sum())
    if headless:
        direction = np.arctan2(steps[:, 1], steps[:, 0])
        turn = np.where(frame_in_track(lengths) > 0, wrapped(np.diff(direction, prepend=0)), np.nan)
        steps = np.column_stack([np.hypot(*steps.T), 0 * turn, turn])
    roughness = np.where(np.isnan(raw[:, 0]), np.nan, 0.0)
    owners = individuals(episodes)[episodes.tracks]
    for rows in np.split(np.argsort(owners, kind="stable"), np.cumsum(np.bincount(owners))[:-1]):
        # An animal's quiet frames show its tracking noise, and only what exceeds that is behaviour.
        for column in power[rows].T:
            if (column > 0).any():
                roughness[rows] += np.log(column / np.quantile(column[column > 0], 0.25) + 0.5)
        # How far a turn carries it sideways depends on which point of its body was tracked.
        if slip := np.nansum(steps[rows, 1] ** 2):
            steps[rows, 1] /= np.sqrt(slip / np.isfinite(steps[rows, 1]).sum())
    return np.column_stack([steps, roughness])
