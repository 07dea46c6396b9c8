"""Walls and obstacles: where the nearest one is, and how they stop a step."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ethomata.arrays import Bools, Floats, Ints
from ethomata.compiling import kernel
from ethomata.study.shapes import Arena, Outline

PATIENCE = 30
# A wall reaches this much past its ends, so that rounding opens no gap at a corner.
_WHOLE = 1 + 1e-9


@dataclass(frozen=True)
class Walls:
    """`segments` (n, 4) holds both ends of each straight wall, and `circles` (n, 3) centres and radii."""

    arena: Arena
    segments: Floats
    circles: Floats

    @classmethod
    def of(cls, arena: Arena) -> Self:
        outlines = [arena, *arena.obstacles]
        circles = [(*outline.circle.at, outline.circle.radius) for outline in outlines if outline.circle]
        segments = np.concatenate([_sides(outline) for outline in outlines])
        return cls(arena, segments, np.array(circles, np.float64).reshape(-1, 3))

    def bounds(self) -> Floats:
        """The lowest and the highest corner, (2, 2), of a box around every wall."""
        centres, radii = self.circles[:, :2], self.circles[:, 2:]
        points = np.concatenate([self.segments[:, :2], centres - radii, centres + radii])
        return np.array([points.min(0), points.max(0)])

    @property
    def size(self) -> float:
        """The longer side of that box, or 0 with no walls."""
        return float(np.ptp(self.bounds(), axis=0).max()) if len(self.segments) + len(self.circles) else 0.0

    def clearances(self, points: Floats) -> Floats:
        """The distance from each row of x, y to the nearest wall."""
        return np.hypot(*(self.nearest(points) - points).T)

    def nearest(self, poses: Floats) -> Floats:
        """The nearest point of any wall to each row of x, y, ...: (rows, 2), infinite where there is none."""
        points = np.empty((len(poses), 2))
        _nearest_points(poses, self.segments, self.circles, points)
        return points

    def free(self, points: Floats) -> Bools:
        """Which points are inside the arena and outside every obstacle."""
        free = _inside(self.arena, points) if self.arena.drawn else np.ones(len(points), bool)
        for obstacle in self.arena.obstacles:
            free &= ~_inside(obstacle, points)
        return free

    def move(self, poses: Floats, motors: Floats, blocked: Ints, margin: float) -> None:
        """Turn, then step, sliding along walls at `margin`. The arrays end as what really happened.

        `blocked` counts the frames for which a wall has held each agent back. After PATIENCE of them it works
        its way along the wall until it is clear, since no recording without obstacles could teach it that.
        """
        _move(poses, motors, blocked, self.segments, self.circles, margin)


def _sides(outline: Outline) -> Floats:
    corners = np.array(outline.corners, np.float64).reshape(-1, 2)
    sides = np.hstack([corners, np.roll(corners, -1, axis=0)])
    return sides[(sides[:, :2] != sides[:, 2:]).any(1)]


def _inside(outline: Outline, points: Floats) -> Bools:
    x, y = points[:, 0], points[:, 1]
    if outline.circle:
        return np.hypot(x - outline.circle.at[0], y - outline.circle.at[1]) <= outline.circle.radius
    inside = np.zeros(len(points), bool)
    for x0, y0, x1, y1 in _sides(outline):
        if y0 != y1:
            inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return inside


@kernel
def _nearest_point(x: float, y: float, segments: Floats, circles: Floats) -> tuple[float, float, float]:
    """The nearest point of any wall, and its distance."""
    best_x = best_y = best = math.inf
    for wall in range(len(segments)):
        x0, y0 = segments[wall, 0], segments[wall, 1]
        dx, dy = segments[wall, 2] - x0, segments[wall, 3] - y0
        along = min(max(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy), 0.0), 1.0)
        px, py = x0 + along * dx, y0 + along * dy
        squared = (px - x) * (px - x) + (py - y) * (py - y)
        if squared < best:
            best_x, best_y, best = px, py, squared
    for wall in range(len(circles)):
        dx, dy, radius = x - circles[wall, 0], y - circles[wall, 1], circles[wall, 2]
        out = math.sqrt(dx * dx + dy * dy)
        if (out - radius) * (out - radius) < best:
            best = (out - radius) * (out - radius)
            best_x = circles[wall, 0] + (radius * dx / out if out > 0 else radius)
            best_y = circles[wall, 1] + (radius * dy / out if out > 0 else 0.0)
    return best_x, best_y, math.sqrt(best)


@kernel
def _nearest_points(poses: Floats, segments: Floats, circles: Floats, points: Floats) -> None:
    for row in range(len(poses)):
        points[row, 0], points[row, 1], _ = _nearest_point(poses[row, 0], poses[row, 1], segments, circles)


@kernel
def _first_hit(
    x: float, y: float, dx: float, dy: float, segments: Floats, circles: Floats, gap: float
) -> tuple[float, float, float]:
    """The share of the step (dx, dy) that ends `gap` short of the first wall, 1 if there is none, and its normal."""
    slack = gap / math.sqrt(dx * dx + dy * dy)
    first, normal_x, normal_y = 1 + slack, 0.0, 0.0
    for wall in range(len(segments)):
        ox, oy = segments[wall, 0] - x, segments[wall, 1] - y
        wx, wy = segments[wall, 2] - segments[wall, 0], segments[wall, 3] - segments[wall, 1]
        cross = dx * wy - dy * wx
        share, along = (ox * wy - oy * wx) / cross, (ox * dy - oy * dx) / cross
        if 0 <= share < first and 1 - _WHOLE <= along <= _WHOLE:
            first, normal_x, normal_y = share, wy, -wx
    for wall in range(len(circles)):
        ox, oy, radius = x - circles[wall, 0], y - circles[wall, 1], circles[wall, 2]
        a, b, c = dx * dx + dy * dy, ox * dx + oy * dy, ox * ox + oy * oy - radius * radius
        if b * b >= a * c:
            share = (-b - math.copysign(math.sqrt(b * b - a * c), c)) / a
            if 0 <= share < first:
                first, normal_x, normal_y = share, ox + share * dx, oy + share * dy
    return max(first - slack, 0.0) if normal_x or normal_y else 1.0, normal_x, normal_y


@kernel
def _move(poses: Floats, motors: Floats, blocked: Ints, segments: Floats, circles: Floats, margin: float) -> None:
    for row in range(len(poses)):
        heading = poses[row, 2] + motors[row, 2]
        heading -= math.tau * math.ceil(heading / math.tau - 0.5)
        cosine, sine = math.cos(heading), math.sin(heading)
        dx = motors[row, 0] * cosine - motors[row, 1] * sine
        dy = motors[row, 0] * sine + motors[row, 1] * cosine
        x, y = poses[row, 0], poses[row, 1]
        length = math.sqrt(dx * dx + dy * dy)
        wall_x, wall_y, clearance = _nearest_point(x, y, segments, circles)
        if length + margin < clearance or length == 0:
            x, y, blocked[row] = x + dx, y + dy, 0
        else:
            pressing = dx * (wall_x - x) + dy * (wall_y - y) > 0
            detour = pressing and blocked[row] >= PATIENCE
            if detour:
                dx, dy = (y - wall_y) * length / clearance, (wall_x - x) * length / clearance
            # No leg crosses a wall, so an agent that starts inside stays inside, however long its step.
            for _ in range(4):
                share, normal_x, normal_y = _first_hit(x, y, dx, dy, segments, circles, 0.01 * margin)
                x, y, dx, dy = x + share * dx, y + share * dy, (1 - share) * dx, (1 - share) * dy
                if share < 1:
                    into = (dx * normal_x + dy * normal_y) / (normal_x * normal_x + normal_y * normal_y)
                    dx, dy = dx - into * normal_x, dy - into * normal_y
                wall_x, wall_y, clearance = _nearest_point(x, y, segments, circles)
                if 0 < clearance < margin:
                    out_x, out_y = (
                        (x - wall_x) * (margin / clearance - 1),
                        (y - wall_y) * (margin / clearance - 1),
                    )
                    if _first_hit(x, y, out_x, out_y, segments, circles, 0.01 * margin)[0] == 1:
                        x, y = x + out_x, y + out_y
            dx, dy = x - poses[row, 0], y - poses[row, 1]
            held = math.sqrt(dx * dx + dy * dy) < 0.5 * length
            blocked[row] = blocked[row] + 1 if detour or held else 0
            motors[row, 0], motors[row, 1] = dx * cosine + dy * sine, dy * cosine - dx * sine
        poses[row, 0], poses[row, 1], poses[row, 2] = x, y, heading
