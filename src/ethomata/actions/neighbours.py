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

NEIGHBOURS = 8
_LEAF = 32
_MOST_LEAVES = 8
# Examples and queries get one more coordinate, spread evenly over this range. Otherwise an agent whose situation
# changes slowly would draw from the same few examples for long, and take on their chance bias.
_TIE_BREAK = 1.0
_FAR = 1e6
_GRADES = 2**24
# The search takes this many axes at a time. With fewer, LLVM unrolls the loop over a leaf and uses no vectors.
_GROUP = 4
# Positive floats are ordered as their bits are. With an index in the last byte, the least key also says which it is.
_INDEX, _NO_KEY = 255, 2**31 - 1


class _Tree(NamedTuple):
    """A k-d tree. `children` has a node's first child, or ~leaf; `points` is (leaves, dimensions, _LEAF)."""

    axes: Ints
    cuts: Floats
    children: Ints
    points: Floats
    motors: Floats
    ceilings: Floats


@dataclass(frozen=True)
class NeighbourController:
    """Example e lies at distance d = |weights * (examples[e] - features[used])| and did `motors[e]`.

    The examples are dealt into NEIGHBOURS packs. The nearest of each pack is found, and one of those is drawn,
    with odds exp(-d^2). The examples are in random order, and a feature above all of theirs counts as their highest.

    With `steering`, a slope for every feature, the last motor is steering @ features, plus that of the example:
    its `motors` hold only what the slopes left unexplained.
    """

    used: Ints
    weights: Floats
    examples: Floats
    motors: Floats
    steering: Floats | None = None

    def act(self, situation: Situation, agents: Ints, rng: np.random.Generator) -> Floats:
        motors = np.empty((len(agents), self.motors.shape[1]))
        draws = rng.random((len(agents), 2))
        _sample(situation.features, agents, self.used, self.weights, *self._tree, draws, motors)
        if self.steering is not None:
            motors[:, -1] += situation.features[agents] @ self.steering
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
        if self.steering is not None and (self.steering.shape != (features,) or not np.isfinite(self.steering).all()):
            raise ValueError("a controller's steering is not a number for each feature")

    @cached_property
    def _tree(self) -> _Tree:
        count = len(self.motors)
        points = np.zeros((-(-(len(self.used) + 1) // _GROUP) * _GROUP, count))
        points[: len(self.used)], points[-1] = (self.examples * self.weights).T, np.linspace(0, _TIE_BREAK, count)
        axes, cuts, children, members = _grown(points)
        by_leaf = np.where(members >= 0, points[:, members], _FAR).transpose(1, 0, 2)
        motors = self.motors[members.ravel()].astype(np.float64)
        return _Tree(axes, cuts, children, np.ascontiguousarray(by_leaf, np.float32), motors, points.max(1))


def _grown(points: Floats) -> tuple[Ints, Floats, Ints, Ints]:
    """A tree's axes, cuts and children, and the points in each of its leaves, padded with -1; a level at a time.

    A node is cut near its mean, so that a rare extreme is set apart at once. Cuts at the median would spend the
    whole depth on that, and leave the common situations with a few examples each.
    """
    lowest, count = points.min(1), points.shape[1]
    grading = (_GRADES - 1) / np.maximum(points.max(1) - lowest, 1e-30)
    order, sizes, slots = np.arange(count), np.array([count]), np.arange(_LEAF)
    levels, nodes, leaves = [], 0, 0
    while len(sizes):
        firsts, places, split = np.cumsum(sizes) - sizes, np.arange(len(order)), sizes > _LEAF
        means = np.add.reduceat(points, firsts, 1) / sizes
        axes = np.argmax(np.array([np.add.reduceat(one**2, firsts) for one in points]) / sizes - means**2, 0)
        node = np.repeat(np.arange(len(sizes)), sizes)
        axis = axes[node]
        values = points[axis, places]
        # The smaller side is made up to full leaves.
        below = np.add.reduceat(values < means[axis, node], firsts, dtype=np.int64)
        lower = np.minimum(np.maximum((below + (_LEAF - 1) * (2 * below < sizes)) // _LEAF, 1), (sizes - 1) // _LEAF)
        lower *= _LEAF
        # One whole number for node, value and place sorts many times faster than the three do.
        grades = ((values - lowest[axis]) * grading[axis]).astype(np.int64)
        ranked = np.sort((node * _GRADES + grades) * count + places) % count
        members = np.where(slots < sizes[~split, None], order.take(firsts[~split, None] + slots, mode="clip"), -1)
        nodes += len(sizes)
        children = np.where(split, nodes + 2 * np.cumsum(split) - 2, -leaves - np.cumsum(~split))
        # A cut through equal values would send every query of that value down both sides.
        last, first = values[ranked[firsts + lower - [[1], [0]]]]
        levels.append((axes, np.where(last == first, means[axis[firsts], node[firsts]], first), children, members))
        leaves += len(members)
        ranked = ranked[split[node]]
        points, order = points.take(ranked, 1), order[ranked]
        sizes = np.column_stack([lower, sizes - lower])[split].ravel()
    axes, cuts, children, members = map(np.concatenate, zip(*levels, strict=True))
    return axes, cuts, children, members


def neighbour_controller(
    features: Floats, motors: Floats, weights: Floats, steering: Floats | None = None
) -> NeighbourController:
    """From examples in random order, with a weight for every feature; those at 0 are dropped."""
    used, motors = np.flatnonzero(weights).astype(np.int64), motors.astype(np.float32)
    if steering is not None:
        motors[:, -1] -= features @ steering
    return NeighbourController(used, weights[used].astype(np.float64), features[:, used], motors, steering)


@vector_kernel
def _sample(
    features: Floats,
    agents: Ints,
    used: Ints,
    weights: Floats,
    axes: Ints,
    cuts: Floats,
    children: Ints,
    points: Floats,
    examples: Floats,
    ceilings: Floats,
    draws: Floats,
    motors: Floats,
) -> None:
    """Search the most promising leaves first, and at most _MOST_LEAVES of them. A slot's pack is its remainder."""
    dimensions = points.shape[1]
    query, odds = np.empty(dimensions, np.float32), np.empty(NEIGHBOURS)
    squared, bounds = np.empty((_MOST_LEAVES, _LEAF), np.float32), np.empty(_INDEX + 1, np.float32)
    squared_bits, bound_keys = squared.view(np.int32), bounds.view(np.int32)
    best = np.empty(NEIGHBOURS, np.int32)
    visited, waiting = np.empty(_MOST_LEAVES, np.int64), np.empty(len(bounds), np.int64)
    for axis in range(dimensions):
        query[axis] = 0
    for row in range(len(agents)):
        for axis in range(len(used)):
            query[axis] = min(features[agents[row], used[axis]] * weights[axis], ceilings[axis])
        query[dimensions - 1] = _TIE_BREAK * draws[row, 0]
        for pack in range(NEIGHBOURS):
            best[pack] = _NO_KEY
        node, bound, count = 0, 0.0, 0
        for visit in range(_MOST_LEAVES):
            while children[node] >= 0:
                gap = query[axes[node]] - cuts[node]
                first, side = children[node], int(gap >= 0)
                node = first + side
                waiting[count], bounds[count] = first + 1 - side, bound + gap * gap
                bound_keys[count] = bound_keys[count] & ~_INDEX | count
                count = min(count + 1, _INDEX)
            visited[visit] = leaf = ~children[node]
            for slot in range(_LEAF):
                squared[visit, slot] = 0
            for group in range(dimensions // _GROUP):
                axis = _GROUP * group
                q0, q1, q2, q3 = query[axis], query[axis + 1], query[axis + 2], query[axis + 3]
                for slot in range(_LEAF):
                    d0, d1 = points[leaf, axis, slot] - q0, points[leaf, axis + 1, slot] - q1
                    d2, d3 = points[leaf, axis + 2, slot] - q2, points[leaf, axis + 3, slot] - q3
                    squared[visit, slot] += d0 * d0 + d1 * d1 + d2 * d2 + d3 * d3
            worst, promising = 0, _NO_KEY
            for pack in range(NEIGHBOURS):
                key = best[pack]
                for slot in range(pack, _LEAF, NEIGHBOURS):
                    key = min(key, squared_bits[visit, slot] & ~_INDEX | visit * _LEAF + slot)
                best[pack], worst = key, max(worst, key)
            for index in range(count):
                promising = min(promising, bound_keys[index])
            if promising >= worst:
                break
            index = promising & _INDEX
            node, bound = waiting[index], bounds[index]
            bound_keys[index] = _NO_KEY
        nearest, total = math.inf, 0.0
        for pack in range(NEIGHBOURS):
            found = best[pack] & _INDEX
            odds[pack] = squared[found // _LEAF, found % _LEAF]
            nearest = min(nearest, odds[pack])
        for pack in range(NEIGHBOURS):
            total += math.exp(nearest - odds[pack])
            odds[pack] = total
        drawn = 0
        for pack in range(NEIGHBOURS - 1):
            drawn += int(odds[pack] <= draws[row, 1] * total)
        found = best[drawn] & _INDEX
        for motor in range(motors.shape[1]):
            motors[row, motor] = examples[visited[found // _LEAF] * _LEAF + found % _LEAF, motor]
