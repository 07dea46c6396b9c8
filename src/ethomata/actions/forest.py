"""Randomised trees that tell actions apart by the means of channels over windows around a frame.

Each split draws its own channel and window, and reads the mean from running sums, so no table of window
statistics is ever built.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ethomata.arrays import Floats, Ints
from ethomata.compiling import kernel
from ethomata.threads import blocks, in_threads

_TRIES = 12
_SMALLEST_SPLIT = 8
_LEAF = -1
# Most frames are plain to every tree. One on which the trees so far agree this well is not shown to the rest.
_TREES_AT_ONCE, _AGREED = 8, 0.99


class Signals(NamedTuple):
    """`sums` (channels, rows + 1) are running sums; `firsts` and `lasts` bound the track of each row."""

    sums: Floats
    firsts: Ints
    lasts: Ints


def signals_of(values: Floats, lengths: Ints) -> Signals:
    """`values` is (rows, channels)."""
    ends = np.cumsum(lengths)
    sums = np.zeros((values.shape[1], len(values) + 1))
    _sum_up(np.ascontiguousarray(values.T, np.float32), sums)
    return Signals(sums, np.repeat(ends - lengths, lengths), np.repeat(ends, lengths))


@dataclass(frozen=True)
class Forest:
    """A row of `splits` is a channel, a window's first and last offset, and the left child (the right is next).

    A frame goes left when its mean is below `cuts`. A leaf has channel -1, and its `shares` of each action.
    """

    roots: Ints
    splits: Ints
    cuts: Floats
    shares: Floats

    @classmethod
    def joined(cls, forests: list[Self]) -> Self:
        firsts = np.cumsum([0, *(len(forest.cuts) for forest in forests[:-1])])
        placed = list(zip(forests, firsts, strict=True))
        return cls(
            np.concatenate([forest.roots + first for forest, first in placed]),
            np.concatenate([forest.splits + np.array([0, 0, 0, first]) for forest, first in placed], dtype=np.int32),
            np.concatenate([forest.cuts for forest in forests]),
            np.concatenate([forest.shares for forest in forests]),
        )

    @cached_property
    def reach(self) -> int:
        """No window goes further from its frame than this."""
        return int(np.abs(self.splits[:, 1:3].astype(np.int64)).max())

    def votes(self, signals: Signals, rows: Ints) -> Floats:
        """(len(rows), actions): the mean of the leaves' shares over the trees that were asked."""
        votes = np.zeros((len(rows), self.shares.shape[1]), np.float32)
        in_threads(
            lambda part: _vote(*signals, rows[part], self.roots, self.splits, self.cuts, self.shares, votes[part]),
            blocks(len(rows), 1024),
        )
        return votes

    def check_against(self, channels: int, actions: int) -> None:
        nodes = len(self.cuts)
        shapes = (self.roots.ndim, self.cuts.ndim, self.splits.shape, self.shares.shape)
        if shapes != (1, 1, (nodes, 4), (nodes, actions)) or not 0 < len(self.roots) <= nodes:
            raise ValueError("the forest's arrays disagree")
        if self.splits.dtype != np.int32 or not ((self.shares >= 0) & (self.shares <= 1)).all():
            raise ValueError("the forest's offsets or shares are out of range")
        inner = np.flatnonzero(self.splits[:, 0] != _LEAF)
        channel, child = self.splits[inner, 0], self.splits[inner, 3]
        strays = (channel < 0) | (channel >= channels) | (child <= inner) | (child >= nodes - 1)
        if strays.any() or self.roots.min() < 0 or self.roots.max() >= nodes:
            raise ValueError("a tree points outside the forest")


def grow_tree(
    signals: Signals,
    rows: Ints,
    labels: Ints,
    weights: Floats,
    odds: Floats,
    reach: int,
    rng: np.random.Generator,
) -> Forest:
    """One tree on these rows. `weights` is by action, `odds` by channel; windows go `reach` frames each way."""
    most = 2 * len(rows) + 1
    splits, cuts = np.full((most, 4), _LEAF, np.int32), np.zeros(most)
    shares = np.zeros((most, len(weights)), np.float32)
    drawn = 4096
    # Offsets are spread evenly on a logarithmic scale, before, around and after the frame.
    offsets = (np.expm1(rng.random((drawn, 2)) * math.log(reach + 2)) * [-1, 1]).astype(np.int64)
    offsets *= np.array([[1, 1], [1, 1], [1, 0], [0, 1]])[rng.integers(4, size=drawn)]
    windows = np.column_stack([rng.choice(len(odds), drawn, p=odds / odds.sum()), offsets])
    count = _grow(*signals, rows.copy(), labels, weights, windows, rng.random(drawn + 1), splits, cuts, shares)
    return Forest(np.zeros(1, np.int64), splits[:count].copy(), cuts[:count].copy(), shares[:count].copy())


@kernel
def _sum_up(values: Floats, sums: Floats) -> None:
    for channel in range(len(values)):
        total = 0.0
        for row in range(values.shape[1]):
            total += values[channel, row]
            sums[channel, row + 1] = total


@kernel
def _window_mean(sums: Floats, firsts: Ints, lasts: Ints, row: int, channel: int, before: int, after: int) -> float:
    # Unsigned indices spare the test for negative ones.
    start = max(row + min(before, 0), firsts[np.uint64(row)])
    stop = min(row + max(after, 0) + 1, lasts[np.uint64(row)])
    return (sums[np.uint64(channel), np.uint64(stop)] - sums[np.uint64(channel), np.uint64(start)]) / (stop - start)


@kernel
def _vote(
    sums: Floats,
    firsts: Ints,
    lasts: Ints,
    rows: Ints,
    roots: Ints,
    splits: Ints,
    cuts: Floats,
    shares: Floats,
    votes: Floats,
) -> None:
    count = len(rows)
    waiting, walking, nodes = np.empty(count, np.uint64), np.empty(count, np.uint64), np.empty(count, np.uint64)
    for place in range(count):
        waiting[place] = place
    for asked in range(1, len(roots) + 1):
        for place in range(count):
            walking[place], nodes[waiting[place]] = waiting[place], roots[asked - 1]
        # All rows take one step down at a time, without a branch, so that the processor overlaps their steps.
        walkers = count * (splits[roots[asked - 1], 0] != _LEAF)
        while walkers:
            left = 0
            for place in range(walkers):
                index = walking[place]
                node = nodes[index]
                channel, before, after = int(splits[node, 0]), int(splits[node, 1]), int(splits[node, 2])
                below = _window_mean(sums, firsts, lasts, rows[index], channel, before, after) < cuts[node]
                nodes[index] = node = np.uint64(splits[node, 3] + 1 - below)
                walking[np.uint64(left)] = index
                left += splits[node, 0] != _LEAF
            walkers = left
        for place in range(count):
            index = waiting[place]
            for action in range(votes.shape[1]):
                votes[index, action] += shares[nodes[index], action]
        if asked % _TREES_AT_ONCE == 0 or asked == len(roots):
            left = 0
            for place in range(count):
                index, top = waiting[place], np.float32(0)
                for action in range(votes.shape[1]):
                    top = max(top, votes[index, action])
                if top < _AGREED * asked and asked < len(roots):
                    waiting[left], left = index, left + 1
                else:
                    for action in range(votes.shape[1]):
                        votes[index, action] /= asked
            count = left


@kernel
def _grow(
    sums: Floats,
    firsts: Ints,
    lasts: Ints,
    rows: Ints,
    labels: Ints,
    weights: Floats,
    windows: Ints,
    draws: Floats,
    splits: Ints,
    cuts: Floats,
    shares: Floats,
) -> int:
    """Split each node by the best of _TRIES windows, by Gini, cutting between two of its rows. Gives the nodes."""
    actions = len(weights)
    spans, means = np.empty((len(cuts), 2), np.int64), np.empty(len(rows))
    whole, left = np.empty(actions), np.empty(actions)
    spans[0, 0], spans[0, 1] = 0, len(rows)
    node, count, drawn = 0, 1, 0
    while node < count:
        first, last = spans[node, 0], spans[node, 1]
        for action in range(actions):
            whole[action] = 0.0
        total = 0.0
        for index in range(first, last):
            whole[labels[rows[index]]] += weights[labels[rows[index]]]
            total += weights[labels[rows[index]]]
        best = 0.0
        for action in range(actions):
            shares[node, action] = whole[action] / total
            best += whole[action] * whole[action] / total
        mixed = last - first >= _SMALLEST_SPLIT and best < total * (1 - 1e-9)
        best, chosen = best * (1 + 1e-9), -1
        for _ in range(_TRIES if mixed else 0):
            drawn += 1
            window = drawn % len(windows)
            channel, before, after = windows[window, 0], windows[window, 1], windows[window, 2]
            for index in range(first, last):
                means[index] = _window_mean(sums, firsts, lasts, rows[index], channel, before, after)
            one = means[first + int(draws[drawn % len(draws)] * (last - first))]
            other = means[first + int(draws[7 * drawn % len(draws)] * (last - first))]
            # Channels have unit spread; the nudge keeps rounding in the sums from parting equal means.
            cut = (one + other) / 2 + 1e-5
            for action in range(actions):
                left[action] = 0.0
            for index in range(first, last):
                left[labels[rows[index]]] += weights[labels[rows[index]]] * (means[index] < cut)
            left_total = left_squares = right_squares = 0.0
            for action in range(actions):
                left_total += left[action]
                left_squares += left[action] * left[action]
                right_squares += (whole[action] - left[action]) * (whole[action] - left[action])
            if 0 < left_total < total * (1 - 1e-9):
                purity = left_squares / left_total + right_squares / (total - left_total)
                if purity > best:
                    best, chosen, cuts[node] = purity * (1 + 1e-9), window, cut
        if chosen >= 0:
            channel, before, after = windows[chosen, 0], windows[chosen, 1], windows[chosen, 2]
            middle = first
            for index in range(first, last):
                if _window_mean(sums, firsts, lasts, rows[index], channel, before, after) < cuts[node]:
                    rows[index], rows[middle] = rows[middle], rows[index]
                    middle += 1
            splits[node, 0], splits[node, 1], splits[node, 2], splits[node, 3] = channel, before, after, count
            spans[count, 0], spans[count, 1], spans[count + 1, 0], spans[count + 1, 1] = first, middle, middle, last
            count += 2
        node += 1
    return count
