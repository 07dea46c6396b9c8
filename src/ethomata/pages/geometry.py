"""A study's geometry, in the form in which it is drawn."""

from typing import Any

import numpy as np

from ethomata.arrays import Floats
from ethomata.study.schema import Study
from ethomata.study.shapes import Outline

_CIRCLE_CORNERS = 120


def world_of(study: Study, points: Floats, y_axis: str = "up") -> dict[str, Any]:
    """What `Arena` in arena.js takes. `points` is (n, 2), where things were seen; NaN is allowed.

    `box` is [left, least y, right, greatest y]. The study's own `y_axis` goes before the recording's.
    """
    outline = _corners(study.arena)
    obstacles = [_corners(obstacle) for obstacle in study.arena.obstacles]
    places = {name: list(place.at) for name, place in study.places.items()}
    goals = [kind.deliver_to for kind in study.objects.values() if kind.deliver_to]
    reaches = {goal.place: goal.within for goal in goals}
    shown = outline if len(outline) else points[np.isfinite(points).all(1)]
    return {
        "box": _box(np.concatenate([shown, *obstacles, np.reshape([*places.values()], (-1, 2))])),
        "yUp": (study.y_axis or y_axis) == "up",
        "outline": outline.tolist(),
        "obstacles": [obstacle.tolist() for obstacle in obstacles],
        "places": [{"name": name, "at": at, "radius": reaches.get(name, 0)} for name, at in places.items()],
        "kinds": list(study.objects),
        "radius": study.agent.radius,
    }


def _corners(outline: Outline) -> Floats:
    if outline.circle is None:
        return np.reshape(outline.corners, (-1, 2))
    angles = np.linspace(0, 2 * np.pi, _CIRCLE_CORNERS, endpoint=False)
    return outline.circle.at + outline.circle.radius * np.column_stack([np.cos(angles), np.sin(angles)])


def _box(points: Floats) -> list[float]:
    """Never a point or a sliver, as a still agent or a straight walk would give."""
    if not len(points):
        return [0.0, 0.0, 1.0, 1.0]
    sides = np.ptp(points, axis=0)
    half = np.maximum(sides, sides.max() / 10 or 1.0) / 2
    centre = points.min(0) + sides / 2
    return np.concatenate([centre - half, centre + half]).tolist()
