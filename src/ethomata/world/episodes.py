"""Episodes: what agents sensed and then did, frame by frame. Everything after them is free of geometry."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ethomata.actions.columns import Layout
from ethomata.arrays import Floats, Ints

UNLABELLED = -1
_BY_ROW = ("senses", "motors", "posture", "handling", "labels", "frames", "rows")


@dataclass(frozen=True)
class Episodes:
    """Tracks end to end. A track is consecutive frames of one agent; a frame lost within it is a row of NaN.

    By row: `senses`, `motors` and `posture`, with the layout's columns; `handling`, (rows, 2), which is 1 where
    the agent picked up or let go, 0 where it could have, and else NaN; `labels`, an index of `label_names` or
    UNLABELLED; `frames`; and `rows`, the row of the recording's table, or -1 for a lost frame.
    By track: `lengths`; `recordings`, an index of `recording_names`; and `ids`, the agents' names.
    """

    layout: Layout
    senses: Floats
    motors: Floats
    posture: Floats
    handling: Floats
    labels: Ints
    frames: Ints
    rows: Ints
    lengths: Ints
    recordings: Ints
    ids: tuple[str, ...]
    label_names: tuple[str, ...]
    recording_names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def starts(self) -> Ints:
        """The first row of each track."""
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def tracks(self) -> Ints:
        """The track of each row."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def stretches(self, starts: Ints, lengths: Ints) -> Self:
        """These runs of rows, each within one track, as tracks of their own."""
        rows = rows_of_stretches(starts, lengths)
        tracks = self.tracks[starts]
        return replace(
            self,
            **{field: getattr(self, field)[rows] for field in _BY_ROW},
            lengths=lengths,
            recordings=self.recordings[tracks],
            ids=tuple(self.ids[track] for track in tracks),
        )

    def runs(self, values: Ints) -> tuple[Ints, Ints]:
        """The first row and the length of each run of one value within a track: the bouts of a labelling."""
        begins = np.append(True, values[1:] != values[:-1])
        begins[self.starts] = True
        starts = np.flatnonzero(begins)
        return starts, np.diff(starts, append=len(values))


def rows_of_stretches(starts: Ints, lengths: Ints) -> Ints:
    return np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)


def joined(parts: Sequence[Episodes]) -> Episodes:
    """Episodes of different recordings as one. The last part's layout must cover the others'."""
    names = tuple(sorted({name for part in parts for name in part.label_names}))
    relabelled = [
        replace(part, labels=np.array([*map(names.index, part.label_names), UNLABELLED])[part.labels]) for part in parts
    ]
    firsts = np.cumsum([0, *(len(part.recording_names) for part in parts)])
    return Episodes(
        layout=parts[-1].layout,
        **{field: np.concatenate([getattr(part, field) for part in relabelled]) for field in _BY_ROW},
        lengths=np.concatenate([part.lengths for part in parts]),
        recordings=np.concatenate([part.recordings + first for part, first in zip(parts, firsts, strict=False)]),
        ids=tuple(name for part in parts for name in part.ids),
        label_names=names,
        recording_names=tuple(name for part in parts for name in part.recording_names),
    )
