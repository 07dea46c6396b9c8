"""One pass over an animal's points, which gives its position, heading and posture."""

import math
from functools import cache
from typing import Any

import numba
import numpy as np

from ethomata.arrays import Floats, Ints
from ethomata.compiling import kernel
from ethomata.recordings.recording import Places
from ethomata.threads import blocks, in_threads

# The rows of `results`, after which comes each point's motion.
X, Y, HEADING, LENGTH, BEND, MOTIONS = range(6)
# The rows of `roles`.
CENTRE, HEAD, TAIL, WAIST = range(4)
CAUSES = ("unsure_points", "points_at_zero", "infinite_points", "stray_points")
_BLOCK = 4096


@kernel
def _middle(places: Places, members: Floats) -> complex:
    """The mean of the members, and 0 if there are none."""
    total, count = 0j, 0
    for point in range(len(places)):
        if members[point]:
            total += places[point]
            count += 1
    return total * (1 / max(count, 1))


@kernel
def _measure(
    values: Floats,
    columns: Ints,
    roles: Floats,
    least: float,
    furthest: float,
    scratch: Places,
    results: Floats,
    counts: Ints,
) -> None:
    places, earlier = scratch[0], scratch[1]
    centre, head, tail, waist = roles[CENTRE], roles[HEAD], roles[TAIL], roles[WAIST]
    lost = complex(math.nan, math.nan)
    for row in range(len(values)):
        for point in range(len(columns)):
            x, y, score = values[row, columns[point, 0]], values[row, columns[point, 1]], columns[point, 2]
            places[point] = lost
            if x == 0 and y == 0:
                counts[1] += 1
            elif not abs(x) + abs(y) < math.inf:
                counts[2] += abs(x) == math.inf or abs(y) == math.inf
            elif score >= 0 and values[row, score] < least:
                counts[0] += 1
            else:
                places[point] = complex(x, y)
        middle = _middle(places, centre)
        for point in range(len(columns)):
            offset = places[point] - middle
            stray = offset.real**2 + offset.imag**2 > furthest**2
            counts[3] += stray
            places[point] = lost if stray else offset
        front, back, between = _middle(places, head), _middle(places, tail), _middle(places, waist)
        # Where one end is hidden, the centre stands in for it.
        axis = (front if front == front else 0j) - (back if back == back else 0j)
        span, bend = front - back, (front - between) * (between - back).conjugate()
        facing = axis * (1 / math.sqrt(axis.real**2 + axis.imag**2))
        results[X, row], results[Y, row] = middle.real, middle.imag
        results[HEADING, row] = math.atan2(facing.imag, facing.real)
        results[LENGTH, row] = math.sqrt(span.real**2 + span.imag**2)
        results[BEND, row] = math.atan2(abs(bend.imag), bend.real)
        for point in range(len(columns)):
            offset = places[point]
            # Without a heading, only the distance from the centre is free of the camera's rotation.
            own = offset * facing.conjugate() if roles[-1, 0] else complex(abs(offset), 0)
            move = own - earlier[point]
            results[MOTIONS + point, row] = math.sqrt(move.real**2 + move.imag**2)
            earlier[point] = own


@cache
def _for_any_layout() -> Any:
    """Files lay their numbers out by row, by column or in records. One compiled version serves them all."""
    values = numba.types.Array(numba.float64, 2, "A", readonly=True, aligned=False)
    matrix, number = numba.float64[:, ::1], numba.float64
    types = (
        values,
        numba.int64[:, ::1],
        matrix,
        number,
        number,
        numba.complex128[:, ::1],
        numba.float64[:, :],
        numba.int64[::1],
    )
    return _measure.compile(types)  # type: ignore[attr-defined]


def measured(
    values: Floats, columns: Ints, roles: list[list[int]], least: float, furthest: float, results: Floats
) -> Ints:
    """Fill `results`, (MOTIONS + points, rows), and count the points that were set aside, by CAUSES.

    `values` is (rows, any), and `columns` (points, 3) holds where each point's x, y and score (or -1) are.
    A point is lost under the `least` score, or beyond `furthest` from the centre. Its motion is how far it
    moved on the body since the row before.
    """
    members = np.zeros((len(roles) + 1, len(columns)))
    for role, points in enumerate(roles):
        members[role, points] = 1
    members[-1] = bool(roles[HEAD] or roles[TAIL])
    if len(values) != results.shape[1]:
        raise ValueError("its arrays differ in length")
    numbers = np.asarray(values, np.float64)
    measure = _for_any_layout()

    def block(rows: slice) -> Ints:
        counts, scratch = np.zeros((2, len(CAUSES)), np.int64), np.full((2, len(columns)), complex(np.nan))
        fixed = columns, members, float(least), float(furthest), scratch
        # The row before the block is measured first, for the motion into the block.
        measure(numbers[max(rows.start - 1, 0) : rows.start], *fixed, np.empty((len(results), 1)), counts[0])
        measure(numbers[rows], *fixed, results[:, rows], counts[1])
        return counts[1]

    return np.sum(in_threads(block, blocks(len(numbers), _BLOCK)), axis=0)
