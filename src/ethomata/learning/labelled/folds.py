"""Part the labels into folds, so that detection is judged on bouts that it was not taught."""

import numpy as np

from ethomata.arrays import Bools, Ints
from ethomata.world.episodes import UNLABELLED, Episodes, rows_of_stretches

FOLDS = 3
NEVER_HELD = -1
_LONGEST_PIECE = 1000
_MOST_HELD_ROWS = 30_000


def across_gaps(episodes: Episodes, seen: Bools) -> Ints:
    """The labels, carried on through unlabelled lost frames, so that a bout with gaps still counts as one."""
    own = seen | (episodes.labels != UNLABELLED)
    own[episodes.starts] = True
    return episodes.labels[np.maximum.accumulate(np.where(own, np.arange(len(own)), 0))]


def assign_folds(episodes: Episodes, seen: Bools) -> Ints:
    """Each row's fold. Whole recordings are held out where that leaves every action examples, else bouts.

    Unlabelled and unseen rows, and those of an action that no other fold has, are NEVER_HELD.
    """
    labels, actions = np.where(seen, episodes.labels, UNLABELLED), len(episodes.label_names)
    labelled = labels != UNLABELLED
    recordings = episodes.recordings[episodes.tracks]
    folds = np.searchsorted(np.unique(recordings[labelled]), recordings) % FOLDS
    if (_folds_with(labels, folds, actions) < FOLDS).any():
        unbroken = across_gaps(episodes, seen)
        starts, lengths = episodes.runs(unbroken)
        turns = np.zeros(len(starts), np.int64)
        for action in range(actions):
            bouts = np.flatnonzero(unbroken[starts] == action)
            turns[bouts] = np.arange(len(bouts)) * FOLDS // max(len(bouts), FOLDS)
        folds = np.repeat(turns, lengths)
    return np.where(labelled & (_folds_with(labels, folds, actions) > 1)[labels], folds, NEVER_HELD)


def rows_to_judge(episodes: Episodes, folds: Ints, rng: np.random.Generator) -> Ints:
    """The held-out rows in order or, of very many, stretches in which rare actions are favoured."""
    held = folds != NEVER_HELD
    if held.sum() <= _MOST_HELD_ROWS:
        return np.flatnonzero(held)
    starts, lengths = episodes.runs(np.where(held, np.arange(len(held)) // _LONGEST_PIECE, -1))
    counts = np.bincount(episodes.labels[held], minlength=len(episodes.label_names))
    rarity = held / counts.clip(1)[episodes.labels]
    worth = np.add.reduceat(rarity, starts) / lengths
    order = np.argsort(-worth * rng.exponential(size=len(worth)), kind="stable")[: np.count_nonzero(worth)]
    chosen = np.sort(order[np.cumsum(lengths[order]) <= _MOST_HELD_ROWS])
    return rows_of_stretches(starts[chosen], lengths[chosen])


def _folds_with(labels: Ints, folds: Ints, actions: int) -> Ints:
    """For each action, how many folds have it."""
    labelled = labels != UNLABELLED
    counts = np.bincount(labels[labelled] * FOLDS + folds[labelled], minlength=actions * FOLDS)
    return np.count_nonzero(counts.reshape(actions, FOLDS), axis=1)
