"""The search for laws: start from too many, merge, and then split and merge again."""

from dataclasses import replace

import numpy as np

from ethomata.arrays import Ints
from ethomata.learning.discovery.cutting import Cut, Sample, decoded, frame_weight, improved, polished
from ethomata.learning.discovery.kinship import actions_of
from ethomata.learning.discovery.merging import Move, moves
from ethomata.learning.discovery.seeding import window_clusters

SEEDS = 16
# A law stays if it is worth this many nats on each of its frames. Any difference is significant in enough data.
_WORTH = 0.06
_NEARLY_INDEPENDENT = 0.7


def search(sample: Sample, kinds: Ints, count: int | None, rounds: int, most: int) -> Cut:
    """Laws for `count` actions, or for as many as are worth it up to `most`, starting from the rows' `kinds`."""
    path = np.where(sample.labels < 0, kinds + sample.anchors, sample.labels)
    cut = _started(sample, path)
    if (weight := frame_weight(cut)) < _NEARLY_INDEPENDENT:
        sample = replace(sample, weight=weight)
        cut = _started(sample, path)
    best = cut = _merged(cut, count, most)
    for _ in range(rounds - 1):
        cut = _merged(_started(sample, _split(cut)), count, most)
        if (min(len(cut), count or 0), cut.score) > (min(len(best), count or 0), best.score):
            best = cut
    return _filled(best, count or 1)


def _started(sample: Sample, path: Ints) -> Cut:
    # Slopes come late, or a law that repeats its last motors would take every steady action for itself.
    levels = improved(sample.without_features(), path, [None] * (max(path.max() + 1, sample.anchors)), 1)
    return improved(sample, levels.path, [None] * len(levels), 2)


def _merged(cut: Cut, count: int | None, most: int) -> Cut:
    while len(cut) > max(count or 1, cut.sample.anchors):
        options, actions = moves(cut), actions_of(cut).max() + 1
        move = min(options, key=lambda move: move.loss_per_frame)
        worthwhile = move.loss_per_frame > _WORTH
        if worthwhile and actions <= (count or most):
            break
        after = _made(cut, min(options, key=lambda move: move.loss) if worthwhile else move)
        if actions == count and actions_of(after).max() + 1 != count:
            break
        cut = after
    return cut


def _made(cut: Cut, move: Move) -> Cut:
    return improved(cut.sample, move.path, move.laws, 1 if len(cut) > 10 else 2)


def _split(cut: Cut) -> Ints:
    """A finer path, in which each law's frames are clustered among themselves."""
    path, parts = cut.path.copy(), max(2, min(4, SEEDS // len(cut)))
    for law in range(len(cut)):
        rows, kinds = _parts(cut, law, parts)
        path[rows[kinds > 0]] = path.max() + kinds[kinds > 0]
    return np.where(cut.sample.labels < 0, path, cut.sample.labels)


def _parts(cut: Cut, law: int, count: int) -> tuple[Ints, Ints]:
    sample, rows = cut.sample, cut.rows(law)
    if not len(rows):
        return rows, rows
    senses = sample.features[rows][:, ~sample.remembered]
    return rows, window_clusters(sample.motors[rows], senses, sample.floors, cut.bout_lengths(law), count)


def _filled(cut: Cut, count: int) -> Cut:
    """Where EM left fewer laws than were asked for, halve the largest."""
    while len(cut) < count:
        largest = int(cut.frames.argmax())
        rows, kinds = _parts(cut, largest, 2)
        if not kinds.any():
            break
        fits = [*cut.fits, cut.sample.fit(rows[kinds == 1], None)]
        fits[largest] = cut.sample.fit(rows[kinds == 0], None)
        path = cut.path.copy()
        path[rows[kinds == 1]] = len(cut)
        cut = replace(decoded(cut.sample, tuple(fits)), path=path)
    return cut
