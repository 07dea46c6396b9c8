"""A sample of the recordings whose size is bounded, however many and long they are."""

import heapq
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import polars as pl

from ethomata.recordings.recording import Recording, Tracks

MOST_STEPS = 400_000
_MOST_CLIPS = 200
_MOST_FRAMES, _FEWEST_FRAMES = 10_000, 50

Kind = TypeVar("Kind", bound=Recording)


@dataclass(frozen=True)
class Clip:
    """Consecutive frames of the recording given at this `place`, which has at most `crowd` agents."""

    recording: Recording
    place: int
    first: int
    frames: int
    crowd: int

    @property
    def steps(self) -> int:
        """What a run of it may cost, which gaps do not lessen."""
        return self.frames * self.crowd


def between(recording: Kind, first: int, last: int) -> Kind:
    inside = pl.col("frame").is_between(first, last)
    part = replace(recording, table=recording.table.filter(inside))
    return replace(part, objects=part.objects.filter(inside)) if isinstance(part, Tracks) else part


class Clips:
    """`add` cuts a recording into equal clips. All are kept while they fit, and then a random sample."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self._steps, self._added = rng, 0, 0
        self._heap: list[tuple[float, Clip]] = []

    def add(self, recording: Recording) -> None:
        table = recording.table
        frames = (table.filter(pl.col("x").is_not_nan()) if isinstance(recording, Tracks) else table)["frame"]
        present, counts = np.unique(frames.to_numpy(), return_counts=True)
        if len(present) < 2:
            return
        crowd = int(counts.max())
        longest = np.clip(MOST_STEPS // 2 // crowd, _FEWEST_FRAMES, _MOST_FRAMES)
        span = int(present[-1] - present[0]) + 1
        pieces = (present - present[0]) // -(-span // -(-span // longest))
        firsts = np.flatnonzero(np.diff(pieces, prepend=-1))
        lasts, luck = np.append(firsts[1:], len(present)) - 1, self._rng.random(len(firsts))
        for piece in np.argsort(-luck)[:_MOST_CLIPS]:
            if self._full(0) and luck[piece] < self._heap[0][0]:
                break
            first, last = int(present[firsts[piece]]), int(present[lasts[piece]])
            clip = Clip(between(recording, first, last), self._added, first, last - first + 1, crowd)
            heapq.heappush(self._heap, (luck[piece], clip))
            self._steps += clip.steps
            while self._full(1):
                self._steps -= heapq.heappop(self._heap)[1].steps
        self._added += 1

    def kept(self) -> list[Clip]:
        return sorted((clip for _, clip in self._heap), key=lambda clip: (clip.place, clip.first))

    def _full(self, spared: int) -> bool:
        """Whether the sample is full even without its unluckiest clip, if one is `spared`."""
        steps = self._steps - sum(clip.steps for _, clip in self._heap[:spared])
        return steps >= MOST_STEPS or len(self._heap) - spared >= _MOST_CLIPS
