"""The nearest thing in sight, for every agent of many scenes, at a cost linear in their number."""

import math

import numpy as np

from ethomata.arrays import Floats, Ints
from ethomata.compiling import kernel

_FEW = 24
# Whole pixels make exact ties, which rounding would settle differently in each unit of length.
_TIE = 1 + 1e-9


def nearest_things(
    poses: Floats,
    starts: Ints,
    things: Floats,
    thing_starts: Ints,
    reach: float = math.inf,
    cone: float = math.tau,
) -> Ints:
    """For each row of `poses` (x, y, heading), the nearest row of `things` (x, y, ...) in its scene, or -1.

    Scene s is the rows from `starts[s]` to `starts[s + 1]`. A thing counts within `reach` and inside the
    `cone` around the heading; one at NaN is absent. When the two arrays are one, no agent finds itself.
    Of things equally near, the one with the least x, and then y, is found.
    """
    found = np.empty(len(poses), np.int64)
    least_cosine = math.cos(cone / 2) if cone < math.tau else -2.0
    _search(poses, starts, things, thing_starts, things is poses, reach, least_cosine, found)
    return found


@kernel
def _search(
    poses: Floats,
    starts: Ints,
    things: Floats,
    thing_starts: Ints,
    same: bool,
    reach: float,
    least_cosine: float,
    found: Ints,
) -> None:
    """Chain each scene's things into the cells of a grid, then look through widening rings of cells."""
    following = np.empty(len(things), np.int64)
    leading = np.empty(len(things) + 1, np.int64)
    for scene in range(len(starts) - 1):
        first, last = thing_starts[scene], thing_starts[scene + 1]
        left = bottom = math.inf
        right = top = -math.inf
        for thing in range(first, last):
            if math.isfinite(things[thing, 0]):
                left, right = min(left, things[thing, 0]), max(right, things[thing, 0])
                bottom, top = min(bottom, things[thing, 1]), max(top, things[thing, 1])
        span = max(right - left, top - bottom)
        side = int(math.sqrt(last - first)) if last - first > _FEW and span > 0 else 1
        cell = span / side * (1 + 1e-9) if side > 1 else math.inf
        for index in range(side * side):
            leading[index] = -1
        for thing in range(first, last):
            if math.isfinite(things[thing, 0]):
                index = int((things[thing, 0] - left) / cell) * side + int((things[thing, 1] - bottom) / cell)
                following[thing], leading[index] = leading[index], thing
        for agent in range(starts[scene], starts[scene + 1]):
            x, y = poses[agent, 0], poses[agent, 1]
            found[agent] = -1
            if not (math.isfinite(x) and span >= 0):
                continue
            column = int(min(max((x - left) / cell, 0.0), side - 1.0))
            row = int(min(max((y - bottom) / cell, 0.0), side - 1.0))
            best = reach * reach
            for ring in range(side):
                if ring > 1 and (ring - 1) * cell > math.sqrt(best) * _TIE:
                    break
                for i in range(max(column - ring, 0), min(column + ring + 1, side)):
                    stride = 1 if abs(i - column) == ring else 2 * ring
                    for j in range(row - ring, row + ring + 1, stride):
                        thing = leading[i * side + j] if 0 <= j < side else -1
                        while thing >= 0:
                            dx, dy = things[thing, 0] - x, things[thing, 1] - y
                            squared = dx * dx + dy * dy
                            if squared <= best * _TIE and not (same and thing == agent):
                                seen = least_cosine < -1
                                if not seen:
                                    ahead = dx * math.cos(poses[agent, 2]) + dy * math.sin(poses[agent, 2])
                                    seen = ahead >= least_cosine * math.sqrt(squared)
                                rival = found[agent]
                                if seen and rival >= 0 and squared * _TIE >= best:
                                    apart = things[thing, 0] - things[rival, 0]
                                    seen = apart < 0 or (apart == 0 and things[thing, 1] < things[rival, 1])
                                if seen:
                                    found[agent], best = thing, squared
                            thing = following[thing]
