"""Keep a bounded sample of any number of frames: stretches of whole scenes, and examples of every label.

Every window of time gets a random key, and the lowest keys are kept. What is dropped once could never be
kept later, so each recording can be thinned where it is read, and their order does not matter.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ethomata.arrays import Bools, Floats, Ints
from ethomata.world.episodes import UNLABELLED, Episodes

_LONGEST_WINDOW, _SHORTEST_WINDOW = 3000, 50
_WINDOWS = 12
# Frames around a label are kept with it, for the windows that detection reads.
_CONTEXT = 50


@dataclass(frozen=True)
class Keyed:
    """Episodes with each row's key, and the label that it is or lies beside (else UNLABELLED)."""

    episodes: Episodes
    keys: Floats
    beside: Ints

    def only(self, kept: Bools) -> "Keyed":
        if kept.all():
            return self
        starts, lengths = self.episodes.runs(kept.astype(np.int8))
        chosen = kept[starts]
        return Keyed(self.episodes.stretches(starts[chosen], lengths[chosen]), self.keys[kept], self.beside[kept])


def keyed(episodes: Episodes, budget: int, seed: int) -> Keyed:
    """Of one recording. Its windows are short enough for a sample of `budget` rows to hold a good number."""
    frames = episodes.frames - episodes.frames.min()
    crowd = len(episodes) / min(frames.max() + 1, len(episodes))
    width = int(np.clip(budget / _WINDOWS / crowd, _SHORTEST_WINDOW, _LONGEST_WINDOW))
    starts, lengths = episodes.runs(frames // width)
    windows = np.unique(frames[starts] // width, return_inverse=True)[1]
    rng = np.random.default_rng([seed, zlib.crc32(episodes.recording_names[0].encode())])
    # The small second part parts the agents of a window that does not fit whole.
    keys = rng.random(windows.max() + 1)[windows] + 1e-9 * rng.random(len(starts))
    return Keyed(episodes, np.repeat(keys, lengths), _nearest_labels(episodes))


def thinned(parts: Sequence[Keyed], budget: int) -> list[Keyed]:
    """All of it if it fits. Else `budget` rows, and for each label up to an eighth of that again."""
    if sum(len(part.keys) for part in parts) <= budget:
        return list(parts)
    general = _limit([part.keys for part in parts], budget)
    by_label: dict[str, list[Floats]] = {}
    for part in parts:
        for index, name in enumerate(part.episodes.label_names):
            by_label.setdefault(name, []).append(part.keys[part.beside == index])
    limits = {name: max(general, _limit(keys, budget // 8)) for name, keys in by_label.items()}
    kept = [
        part.keys <= np.array([*(limits[name] for name in part.episodes.label_names), general])[part.beside]
        for part in parts
    ]
    return [part.only(rows) for part, rows in zip(parts, kept, strict=True) if rows.any()]


def _limit(keys: list[Floats], most: int) -> float:
    """The key of the stretch that fills the room."""
    every = np.concatenate(keys)
    return float(np.partition(every, most - 1)[most - 1]) if len(every) >= most else np.inf


def _nearest_labels(episodes: Episodes) -> Ints:
    beside = episodes.labels.copy()
    labelled = np.flatnonzero(beside != UNLABELLED)
    if 0 < len(labelled) < len(beside):
        rows = np.flatnonzero(beside == UNLABELLED)
        after = np.searchsorted(labelled, rows)
        for neighbour in (labelled[(after - 1).clip(0)], labelled[after.clip(max=len(labelled) - 1)]):
            close = (np.abs(neighbour - rows) <= _CONTEXT) & (episodes.tracks[neighbour] == episodes.tracks[rows])
            beside[rows[close]] = episodes.labels[neighbour[close]]
    return beside
