"""Score detected actions against labels, frame by frame and bout by bout."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from ethomata.arrays import Ints
from ethomata.evaluation.columns import aligned, percent


@dataclass(frozen=True)
class ActionScore:
    """`frames` and `bouts` count the labelled ones. A score with nothing to count is None."""

    action: str
    frames: int
    precision: float | None
    recall: float | None
    f1: float | None
    bouts: int
    bout_precision: float | None
    bout_recall: float | None
    bout_f1: float | None


@dataclass(frozen=True, eq=False)
class LabelScores:
    """`confusion[a, b]` counts the frames labelled a and detected as b.

    `bouts` is (3, actions): how many were labelled, detected, and both. Scores of several recordings add up.
    """

    names: tuple[str, ...]
    confusion: Ints
    bouts: Ints

    def __add__(self, other: Self) -> "LabelScores":
        names = tuple(dict.fromkeys([*self.names, *other.names]))
        confusion, bouts = np.zeros((len(names), len(names)), np.int64), np.zeros((3, len(names)), np.int64)
        for part in (self, other):
            places = [names.index(name) for name in part.names]
            confusion[np.ix_(places, places)] += part.confusion
            bouts[:, places] += part.bouts
        return LabelScores(names, confusion, bouts)

    @property
    def named_alike(self) -> bool:
        """Whether any name is both labelled and detected. If not, only the confusion means anything."""
        return bool((self.confusion.any(0) & self.confusion.any(1)).any())

    @property
    def accuracy(self) -> float | None:
        return _share(self.confusion.trace(), self.confusion.sum()) if self.named_alike else None

    @property
    def actions(self) -> tuple[ActionScore, ...]:
        frames = np.array([self.confusion.sum(1), self.confusion.sum(0), self.confusion.diagonal()])
        return tuple(
            ActionScore(name, *_scores(*by_frame), *_scores(*by_bout))
            for name, by_frame, by_bout in zip(self.names, frames.T, self.bouts.T, strict=True)
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "frames": int(self.confusion.sum()),
            "accuracy": self.accuracy,
            "actions": [asdict(score) for score in self.actions],
            "confusion": {
                name: dict(zip(self.names, row, strict=True))
                for name, row in zip(self.names, self.confusion.tolist(), strict=True)
            },
        }

    def score_rows(self) -> list[list[str]]:
        """A heading, and then each action's scores."""
        scores = [
            [one.action, f"{one.frames:,}", percent(one.precision), percent(one.recall), f"{one.bouts:,}"]
            + [percent(value) for value in (one.bout_precision, one.bout_recall)]
            for one in self.actions
        ]
        heading = ["action", "frames", "precision", "recall", "bouts", "bout precision", "bout recall"]
        return [heading, *scores]

    def __str__(self) -> str:
        names, shown = np.array(self.names), self.confusion.any(0) | self.named_alike
        counts = [
            [name, *(f"{count:,}" for count in row[shown])]
            for name, row in zip(self.names, self.confusion, strict=True)
            if row.any()
        ]
        confusion = aligned([["labelled \\ detected", *names[shown]], *counts])
        return f"{aligned(self.score_rows())}\n\n{confusion}" if self.named_alike else confusion


def score_labels(labels: Ints, detected: Ints, lengths: Ints, names: Sequence[str]) -> LabelScores:
    """`labels` and `detected` index `names` by row, in tracks of these `lengths`. A label of -1 is unknown.

    Only labelled rows count, so a bout ends where the labels do. A labelled and a detected bout match when
    they share more than half of the frames that either covers, which leaves each at most one match.
    """
    count, known = len(names), labels >= 0
    confusion = np.bincount(labels[known] * count + detected[known], minlength=count**2)
    fresh = np.append(True, ~known[:-1])
    fresh[np.cumsum(lengths) - lengths] = True
    labels, detected, fresh = labels[known], detected[known], fresh[known]
    begins = [fresh | (values != np.roll(values, 1)) for values in (labels, detected)]
    pieces = np.flatnonzero(begins[0] | begins[1])
    shared = np.diff(pieces, append=len(labels))
    spans = sum(np.bincount(bout)[bout[pieces]] for bout in map(np.cumsum, begins))
    matched = pieces[(labels[pieces] == detected[pieces]) & (2 * shared > spans - shared)]
    bouts = [labels[begins[0]], detected[begins[1]], labels[matched]]
    return LabelScores(
        tuple(names),
        confusion.reshape(count, count),
        np.array([np.bincount(actions, minlength=count) for actions in bouts]),
    )


def _scores(labelled: int, detected: int, both: int) -> tuple[int, float | None, float | None, float | None]:
    return (
        int(labelled),
        _share(both, detected),
        _share(both, labelled),
        _share(2 * both, labelled + detected),
    )


def _share(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None
