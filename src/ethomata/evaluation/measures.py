"""What is measured of behaviour, and the distances between two sets of measurements."""

from typing import NamedTuple

import numpy as np

from ethomata.arrays import Bools, Floats, Ints
from ethomata.evaluation.behaviour import Behaviour
from ethomata.world.episodes import Episodes


class Bouts(NamedTuple):
    """Those whose beginning and end were both seen."""

    rows: Ints
    actions: Ints
    lengths: Ints


def title_of(name: str) -> str:
    """A measure's name in words. What follows a dot is the user's own name for something."""
    kind, dot, own = name.partition(".")
    return "absolute turn" if name == "turn" else kind.replace("_", " ") + " " * len(dot) + own


def movement(episodes: Episodes) -> dict[str, Floats]:
    """By row, the measures of tracks that need no poses. What is unknown or absent is not finite."""
    forward, sideways, turn = episodes.motors.T
    names = episodes.layout.sense_names
    distances = {name: episodes.senses[:, names.index(name)] for name in ("wall_distance", "neighbour_distance")}
    return {"speed": np.hypot(forward, sideways), "turn": np.abs(turn), **distances}


def polarisation(behaviour: Behaviour) -> Floats:
    """By row, the length of the mean heading of all agents at that frame; NaN for an agent alone."""
    episodes, headings = behaviour.episodes, behaviour.poses[:, 2]
    firsts, lasts = frame_ranges(episodes)
    spans = lasts - firsts + 1
    scenes = episodes.frames + (np.cumsum(spans) - spans - firsts)[behaviour.runs]
    known = np.isfinite(headings)
    count, x, y = (
        np.bincount(scenes, np.where(known, values, 0)) for values in (1, np.cos(headings), np.sin(headings))
    )
    return np.where(count > 1, np.hypot(x, y) / count.clip(1), np.nan)[scenes]


def frame_ranges(episodes: Episodes) -> tuple[Ints, Ints]:
    """The first and the last frame of each recording."""
    tracks = np.flatnonzero(np.diff(episodes.recordings, prepend=-1))
    rows = episodes.starts[tracks]
    return np.minimum.reduceat(episodes.frames, rows), np.maximum.reduceat(episodes.frames, rows)


def bouts(behaviour: Behaviour) -> Bouts:
    rows, lengths = behaviour.episodes.runs(behaviour.actions)
    entered = switches(behaviour, int(behaviour.actions.max()) + 1)[rows] >= 0
    whole = entered & np.append(entered[1:], False)
    return Bouts(rows[whole], behaviour.actions[rows[whole]], lengths[whole])


def switches(behaviour: Behaviour, actions: int) -> Ints:
    """By row, `actions * a + b` where action a gives way to b, and else -1."""
    before, after = np.roll(behaviour.actions, 1), behaviour.actions
    before[behaviour.episodes.starts] = -1
    return np.where((before != after) & (before >= 0) & (after >= 0), actions * before + after, -1)


def first_part(recordings: Ints, frames: Ints) -> Bools:
    """By row: every other recording, or the first half of the only one."""
    if np.ptp(recordings):
        return (np.cumsum(np.bincount(recordings) > 0) % 2 == 1)[recordings]
    return frames <= np.median(frames)


def ordered(values: Floats) -> Floats:
    """The finite values, sorted."""
    return np.sort(values[np.isfinite(values)])


def ks_distance(first: Floats, second: Floats) -> float:
    """The Kolmogorov-Smirnov distance between two sorted samples, and 1 if either is empty.

    Values that differ only by rounding count as equal, or steps of whole pixels would seem to differ.
    """
    if not (len(first) and len(second)):
        return 1.0
    slack = 1e-5 * np.abs(first[[len(first) // 10, -1 - len(first) // 10]]).max() + 1e-12 * abs(first[-1])

    def excess(one: Floats, other: Floats) -> float:
        return np.max(np.arange(1, len(one) + 1) / len(one) - np.searchsorted(other, one + slack, "right") / len(other))

    return float(max(excess(first, second), excess(second, first), 0))


def share_distance(first: Floats, second: Floats) -> float:
    """The share of two sets of rates that is not common to both. For shares, the total variation."""
    total = first.sum() + second.sum()
    return float(np.abs(first - second).sum() / total) if total else 0.0
