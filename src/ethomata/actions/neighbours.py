"""The neighbour controller: do what was done in one of the most similar situations.

It samples and never averages, which is what keeps a random walk random.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ethomata.actions.controller import Situation
from ethomata.arrays import Floats, Ints
from ethomata.compiling import vector_kernel

NEIGHBOURS = 12
_LEAF = 32
_MOST_LEAVES = 8
# Examples and queries get one more coordinate, spread evenly over this range. Otherwise an agent whose situation
# changes slowly would draw from the same few examples for long, and take on their chance bias.
_TIE_BREAK = 1.0
_FAR = 1e6


class _Tree(NamedTuple):
    """A balanced k-d tree: node n has children 2n and 2n + 1, and `points` is (leaves, dimensions, _LEAF)."""

    axes: Ints
    cuts: Floats
    points: Floats
    motors: Floats
    ceilings: Floats


@dataclass(frozen=True)
class NeighbourController:
    """Example e lies at distance d = |weights * (examples[e] - features[used])| and did `motors[e]`.

    One of the NEIGHBOURS nearest is drawn, with odds exp(-d^2). The examples are in random order, and a
    feature above all of theirs counts as their highest.
    """

    used: Ints
    weights: Floats
    examples: Floats
    motors: Floats

    def act(self, situation: Situation, agents: Ints, rng: np.random.Generator) -> Floats:
        motors = np.empty((len(agents), self.motors.shape[1]))
        draws = rng.random((len(agents), 2))
        _sample(situation.features, agents, self.used, self.weights, *self._tree, draws, motors)
        return motors

    def check_against(self, features: int, motors: int) -> None:
        shapes = (self.used.shape, self.weights.shape, self.examples.shape, self.motors.shape)
        count, used = len(self.motors), len(self.used)
        if not count or shapes != ((used,), (used,), (count, used), (count, motors)) or self.used.dtype != np.int64:
            raise ValueError("a controller's arrays disagree")
        if ((self.used < 0) | (self.used >= features)).any():
            raise ValueError("a controller uses a feature that there is not")
        if not (np.isfinite(self.weights).all() and np.isfinite(self.examples).all()):
            raise ValueError("a controller's examples are not numbers")

    @cached_property
    def _tree(self) -> _Tree:
        count = len(self.motors)
        leaves = 2 ** math.ceil(math.log2(max(count / _LEAF, 1)))
        points = np.column_stack([self.examples * self.weights, np.linspace(0, _TIE_BREAK, count)])
        axes, cuts = np.zeros(leaves, np.int64), np.zeros(leaves)
        order, nodes = np.arange(count), 1
        while nodes < leaves:
            edges = np.arange(2 * nodes + 1) * count // (2 * nodes)
            firsts, sizes = edges[:-1:2], np.diff(edges[::2])
            here = points[order]
            spread = np.add.reduceat(here**2, firsts) - np.add.reduceat(here, firsts) ** 2 / sizes[:, None]
            axes[nodes : 2 * nodes] = axis = spread.argmax(1)
            values = here[np.arange(count), np.repeat(axis, sizes)]
            ranked = np.lexsort((values, np.repeat(np.arange(nodes), sizes)))
            order, cuts[nodes : 2 * nodes] = order[ranked], values[ranked][edges[1::2]]
            nodes *= 2
        edges = np.arange(leaves + 1) * count // leaves
        slots = edges[:-1, None] + np.arange(_LEAF)
        members = order[slots.clip(max=count - 1)]
        padded = np.where((slots < edges[1:, None])[:, :, None], points[members], _FAR)
        by_leaf = np.ascontiguousarray(padded.transpose(0, 2, 1), np.float32)
        return _Tree(axes, cuts, by_leaf, self.motors[members.ravel()].astype(np.float64), points.max(0))


def neighbour_controller(features: Floats, motors: Floats, weights: Floats) -> NeighbourController:
    """From examples in random order, with a weight for every feature; those at 0 are dropped."""
    used = np.flatnonzero(weights).astype(np.int64)
    return NeighbourController(used, weights[used].astype(np.float64), features[:, used], motors.astype(np.float32))


@vector_kernel
def _sample(
    features: Floats,
    agents: Ints,
    used: Ints,
    weights: Floats,
    axes: Ints,
    cuts: Floats,
    points: Floats,
    examples: Floats,
    ceilings: Floats,
    draws: Floats,
    motors: Floats,
) -> None:
    """Search the most promising leaves first, and at most _MOST_LEAVES of them."""
    leaves, dimensions = points.shape[0], points.shape[1]
    query, squared = np.empty(dimensions, np.float32), np.empty(_LEAF, np.float32)
    best, found = np.empty(NEIGHBOURS, np.float32), np.empty(NEIGHBOURS, np.int64)
    waiting, bounds = np.empty(32 * _MOST_LEAVES, np.int64), np.empty(32 * _MOST_LEAVES)
    for row in range(len(agents)):
        for axis in range(dimensions - 1):
            query[axis] = min(features[agents[row], used[axis]] * weights[axis], ceilings[axis])
        query[dimensions - 1] = _TIE_BREAK * draws[row, 0]
        for rank in range(NEIGHBOURS):
            best[rank], found[rank] = _FAR * _FAR / 4, 0
        waiting[0], bounds[0], count = 1, 0.0, 1
        for _ in range(_MOST_LEAVES):
            nearest = 0
            for index in range(1, count):
                if bounds[index] < bounds[nearest]:
                    nearest = index
            node, bound = waiting[nearest], bounds[nearest]
            if count == 0 or bound >= best[NEIGHBOURS - 1]:
                break
            count -= 1
            waiting[nearest], bounds[nearest] = waiting[count], bounds[count]
            while node < leaves:
                gap = query[axes[node]] - cuts[node]
                node = 2 * node + (gap >= 0)
                if bound + gap * gap < best[NEIGHBOURS - 1]:
                    waiting[count], bounds[count] = node ^ 1, bound + gap * gap
                    count += 1
            leaf = node - leaves
            for slot in range(_LEAF):
                squared[slot] = 0
            for axis in range(dimensions):
                for slot in range(_LEAF):
                    apart = points[leaf, axis, slot] - query[axis]
                    squared[slot] += apart * apart
            for slot in range(_LEAF):
                rank = NEIGHBOURS - 1
                if squared[slot] < best[rank]:
                    while rank and squared[slot] < best[rank - 1]:
                        best[rank], found[rank] = best[rank - 1], found[rank - 1]
                        rank -= 1
                    best[rank], found[rank] = squared[slot], leaf * _LEAF + slot
        total = 0.0
        for rank in range(NEIGHBOURS):
            total += math.exp(best[0] - best[rank])
            bounds[rank] = total
        rank = 0
        while rank < NEIGHBOURS - 1 and bounds[rank] <= draws[row, 1] * total:
            rank += 1
        for motor in range(motors.shape[1]):
            motors[row, motor] = examples[found[rank], motor]
