"""The search for laws: start from too many, merge, and then split and merge again."""

from dataclasses import replace
from functools import partial

import numpy as np

from ethomata.arrays import Ints
from ethomata.learning.discovery.cutting import Cut, Sample, decoded, frame_weight, improved
from ethomata.learning.discovery.kinship import actions_of
from ethomata.learning.discovery.merging import Move, moves
from ethomata.learning.discovery.seeding import setting_kinds, window_clusters
from ethomata.learning.options import MAX_STATES

SEEDS = 16
# Any difference is significant in enough data, so a law must also earn this many nats on each of its frames.
_PER_FRAME, _BEYOND_DOUBT = 0.06, 0.5
# Animals vary without end, so on tracks the bar rises with each action, by this much a frame and a bout.
_RISE_PER_FRAME, _RISE_PER_BOUT = 0.03, 2.0
_NEARLY_INDEPENDENT = 0.7
_TINY = 1 / 6
_SETTLED = 0.005


def search(sample: Sample, kinds: Ints, count: int | None, rounds: int) -> Cut:
    """Laws for `count` actions, or for as many as are worth it, starting from the rows' `kinds`."""
    path = np.where(sample.labels < 0, kinds + sample.anchors, sample.labels)
    cut = _started(sample, path)
    if (weight := frame_weight(cut)) < min(_NEARLY_INDEPENDENT, sample.weight):
        sample = replace(sample, weight=weight)
        cut = _started(sample, path)
    best = cut = _merged(cut, count)
    for turn in range(1, rounds):
        # Senses that have nothing to do with the actions would hide a difference in the motors.
        cut = _merged(_started(sample, _split(cut, by_senses=turn % 2 == 0)), count)
        last, best = best, max(best, cut, key=lambda one: (min(len(one), count or 0), _merit(one, count)))
        if sample.remembered.all() and len(cut) == len(last) and abs(cut.score - last.score) < _SETTLED * len(sample):
            break  # With no senses, the next round would split in the same way.
    return _filled(best, count or 1)


def speed_bands(sample: Sample, count: int) -> Cut:
    """A cut of single frames into equally many of each speed."""
    path = np.argsort(np.argsort(sample.motors[:, 0], kind="stable")) * count // len(sample)
    fits = tuple(sample.fit(np.flatnonzero(path == band), None) for band in range(count))
    return replace(decoded(sample, fits), path=path)


def _started(sample: Sample, path: Ints) -> Cut:
    # Slopes come late, or a law that repeats its last motors would take every steady action for itself.
    levels = improved(sample.without_features(), path, [None] * (max(path.max() + 1, sample.anchors)), 1)
    return improved(sample, levels.path, [None] * len(levels), 2)


def _merged(cut: Cut, count: int | None) -> Cut:
    return _merged_to(cut, count) if count else _merged_freely(cut)


def _merged_to(cut: Cut, count: int) -> Cut:
    while len(cut) > max(count, cut.sample.anchors):
        options, actions = moves(cut), actions_of(cut).max() + 1
        earning = _least_earning(cut, options, 0)[1]
        if earning > 1 and actions <= count:
            break
        move = min(
            options, key=(lambda one: one.loss) if earning > 1 else partial(_distinctness, len(cut.path) / count)
        )
        after = _made(cut, move)
        if actions == count and actions_of(after).max() + 1 != count:
            break
        cut = after
    return cut


def _distinctness(even_share: float, move: Move) -> float:
    """The loss per frame. Some law must fill each place, so only tiny ones are charged for their parameters."""
    return (move.loss + move.price * (move.frames > _TINY * even_share)) / max(move.frames, 1)


def _merged_freely(cut: Cut) -> Cut:
    """Merging goes on past laws that barely earn their place: the slices of a slow drift each do, but not all."""
    stops = []
    while len(cut) > max(1, cut.sample.anchors):
        options, actions = moves(cut), actions_of(cut).max() + 1
        move, earning = _least_earning(cut, options, actions)
        if earning > 1 and actions <= MAX_STATES:
            stops.append(cut)
            if move.loss > _BEYOND_DOUBT * move.frames:
                break
        cut = _made(cut, move)
    return max([*stops, cut], key=lambda one: _merit(one, None))


def _least_earning(cut: Cut, options: list[Move], rank: int) -> tuple[Move, float]:
    """The move that loses least against its bar, and its loss in bars."""
    earnings = [move.loss / _bar(cut.sample, rank, move.frames, move.bouts) for move in options]
    return options[np.argmin(earnings)], min(earnings)


def _bar(sample: Sample, rank: int, frames: int, bouts: int) -> float:
    """What a law must earn to stay, if it makes the `rank`th action."""
    rise = max(_RISE_PER_FRAME * frames, _RISE_PER_BOUT * bouts) if sample.spatial else 0
    return max(_PER_FRAME * max(frames, 1), rank * rise)


def _merit(cut: Cut, count: int | None) -> float:
    """The score, less what each law must earn when the count is free."""
    if count:
        return cut.score
    actions = actions_of(cut)
    ranks = 1 + np.argsort(np.argsort(-np.bincount(actions, cut.frames), kind="stable"))[actions]
    laws = np.argsort(-cut.frames, kind="stable")[1:]
    return cut.score - sum(_bar(cut.sample, ranks[law], cut.frames[law], cut.uncued_bouts[law]) for law in laws)


def _made(cut: Cut, move: Move) -> Cut:
    return improved(cut.sample, move.path, move.laws, 1 if len(cut) > 10 else 2)


def _split(cut: Cut, by_senses: bool) -> Ints:
    """A finer path, in which each law's frames are clustered among themselves."""
    path, parts = cut.path.copy(), max(2, min(4, SEEDS // len(cut)))
    for law in range(len(cut)):
        rows, kinds = _parts(cut, law, parts, by_senses)
        # A setting that lasts for less than a window shows in no cluster of windows.
        settings = setting_kinds(cut.sample.motors[rows], cut.sample.floors, parts)
        kinds = np.where(settings > 0, parts + settings, kinds)
        path[rows[kinds > 0]] = path.max() + kinds[kinds > 0]
    return np.where(cut.sample.labels < 0, path, cut.sample.labels)


def _parts(cut: Cut, law: int, count: int, by_senses: bool) -> tuple[Ints, Ints]:
    sample, rows = cut.sample, cut.rows(law)
    if not len(rows):
        return rows, rows
    senses = sample.features[rows][:, ~sample.remembered & by_senses]
    return rows, window_clusters(sample.motors[rows], senses, sample.floors, cut.bout_lengths(law), count)


def _filled(cut: Cut, count: int) -> Cut:
    """Where EM left fewer laws than were asked for, halve the largest."""
    while len(cut) < count:
        largest = int(cut.frames.argmax())
        rows, kinds = _parts(cut, largest, 2, True)
        if not kinds.any():
            break
        fits = [*cut.fits, cut.sample.fit(rows[kinds == 1], None)]
        fits[largest] = cut.sample.fit(rows[kinds == 0], None)
        path = cut.path.copy()
        path[rows[kinds == 1]] = len(cut)
        cut = replace(decoded(cut.sample, tuple(fits)), path=path)
    return cut
