"""The outline that tracks fill: for drafting an arena, and for lining up cameras."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ethomata.arrays import Floats
from ethomata.recordings.recording import Places, Tracks
from ethomata.study.shapes import Arena, Circle, Obstacle

_DIRECTIONS = np.exp(2j * np.pi * np.arange(360) / 360)
_SAMPLE = 20_000
_STRAYS = 0.0002
# A shape fits if the tracks' edge stays this near to it, as a share of its size.
_CLOSE = 0.03


@dataclass(frozen=True)
class Footprint:
    """A sample of a recording's positions, and its landmarks, as complex numbers."""

    places: Places
    landmarks: Mapping[str, complex]

    def moved(self, camera: "Camera") -> "Footprint":
        marks = {name: (at - camera.origin) * camera.scale for name, at in self.landmarks.items()}
        return Footprint((self.places - camera.origin) * camera.scale, marks)


@dataclass(frozen=True)
class Camera:
    scale: float
    origin: complex


UNMOVED = Camera(1.0, 0j)


@dataclass(frozen=True)
class Fit:
    arena: Arena
    close: bool
    middle: complex
    size: complex


def footprint_of(tracks: Tracks) -> Footprint:
    seen = tracks.table.select("x", "y").drop_nans()
    x, y = seen.gather_every(max(1, len(seen) // _SAMPLE)).to_numpy().T
    return Footprint(x + 1j * y, {name: complex(*at) for name, at in tracks.landmarks.items()})


def fitted(footprints: Sequence[Footprint]) -> Fit | None:
    """The circle, ring or rectangle round the positions, or None if they have no area."""
    places = np.concatenate([footprint.places for footprint in footprints])
    places = places[:: max(1, len(places) // (2 * _SAMPLE))]
    reach = np.array([np.quantile(_along(places, way), 1 - _STRAYS, method="higher") for way in _DIRECTIONS])
    marks = np.array(list(footprints[0].landmarks.values()))
    if len(marks) >= 4:
        reach = np.maximum(reach, _along(marks[:, None], _DIRECTIONS).max(axis=0))
    widths = reach + np.roll(reach, 180)
    if not widths.min() > 1e-6 * widths.max():
        return None
    # An agent's centre stops short of the wall.
    margin = 0.01 * widths.min()
    reach, widths = reach + margin, widths + 2 * margin
    middle, size = complex(reach[0] - reach[180], reach[90] - reach[270]) / 2, complex(widths[0], widths[90])
    areas = widths[:90] * widths[90:180]
    tilt = int(np.argmin(areas)) if areas.min() < 0.95 * areas[0] else 0
    sides = reach[tilt::90]
    corners = _DIRECTIONS[tilt] * (
        np.array([-sides[2], sides[0], sides[0], -sides[2]]) + 1j * np.array([-sides[3], -sides[3], sides[1], sides[1]])
    )
    centre = complex(2 * (reach * _DIRECTIONS).mean())
    radii = reach - _along(np.array(centre), _DIRECTIONS)
    box_gap = (_along(corners[:, None], _DIRECTIONS).max(axis=0) - reach).mean() / widths.mean()
    circle_gap = (radii.max() - radii).mean() / widths.mean()
    if circle_gap < min(box_gap, _CLOSE):
        return Fit(_round_arena(places, centre, float(radii.max())), True, middle, size)
    if tilt and box_gap < _CLOSE:
        return Fit(Arena(polygon=tuple((float(at.real), float(at.imag)) for at in corners)), True, middle, size)
    rectangle = -float(reach[180]), -float(reach[270]), float(reach[0]), float(reach[90])
    return Fit(Arena(rectangle=rectangle), bool(not tilt and box_gap < _CLOSE), middle, size)


def cameras_of(footprints: Sequence[Footprint]) -> tuple[list[Camera | None], str] | None:
    """What brings each recording into one view, and the evidence for it, where most of them give some.

    The view is that of the first recording with evidence. One without has no camera.
    """
    shared = [name for name in footprints[0].landmarks if all(name in other.landmarks for other in footprints)]
    if len(shared) >= 2:
        marks = np.array([[footprint.landmarks[name] for name in shared] for footprint in footprints])
        middles, evidence = marks.mean(axis=1), "the landmarks"
        sizes, doubts = 2 * np.abs(marks - middles[:, None]).mean(axis=1), np.zeros(len(footprints))
    else:
        (middles, sizes), evidence = _walls_of(footprints), "the outlines of the tracks"
        doubts = np.array([_doubt(one.places) if size else 0.0 for one, size in zip(footprints, sizes, strict=True)])
    known = np.flatnonzero(sizes)
    if 2 * len(known) <= len(footprints):
        return None
    view, width = middles[known[0]], sizes[known[0]]
    shifts = np.maximum(np.abs(sizes - width), np.abs(middles - view))
    moved = shifts > 0.5 * _CLOSE * width
    # Where the camera mostly stood still, a shift that the animal's wandering could explain is not the camera's.
    clearly = moved & (shifts > doubts + doubts[known[0]])
    if 2 * clearly[known[1:]].sum() < len(known) - 1:
        moved = clearly

    def camera(at: int) -> Camera:
        scale = float(width / sizes[at])
        return Camera(scale, complex(middles[at] - view / scale)) if moved[at] else UNMOVED

    return [camera(at) if sizes[at] else None for at in range(len(footprints))], evidence


def _doubt(places: Places) -> float:
    """How far apart the two halves of a recording put a wall."""
    ends = [np.quantile([half.real, half.imag], [_STRAYS, 1 - _STRAYS], axis=1) for half in np.array_split(places, 2)]
    return float(np.abs(ends[0] - ends[1]).max())


def _walls_of(footprints: Sequence[Footprint]) -> tuple[Places, Floats]:
    """The middle and size of each outline that shows the walls, and 0 for the others.

    An animal that keeps away from the walls says nothing of where they are. Tracks that fill a circle or a
    rectangle give the arena's proportions, and others count if they have the same.
    """
    fits = {at: fit for at, one in enumerate(footprints) if (fit := fitted([one])) and _pressed(one, fit)}
    shapes = [np.angle(fit.size) for fit in fits.values() if fit.close]
    middles, sizes = np.zeros(len(footprints), complex), np.zeros(len(footprints))
    for at, fit in fits.items():
        if shapes and abs(np.angle(fit.size) - np.median(shapes)) <= _CLOSE / 2:
            middles[at], sizes[at] = fit.middle, abs(fit.size)
    return middles, sizes


def _along(places: Places, way: Places) -> Floats:
    return (places * np.conj(way)).real


def _pressed(footprint: Footprint, fit: Fit) -> bool:
    offsets = footprint.places - fit.middle
    across, up = np.abs(offsets.real) / fit.size.real, np.abs(offsets.imag) / fit.size.imag
    out = np.hypot(across, up) if fit.arena.circle else np.maximum(across, up)
    return bool((out > 0.45).mean() > 0.05)


def _round_arena(places: Places, centre: complex, radius: float) -> Arena:
    at = centre.real, centre.imag
    hole = float(np.quantile(np.abs(places - centre), 0.005))
    obstacles = (Obstacle(circle=Circle(at=at, radius=hole)),) if hole > 0.4 * radius else ()
    return Arena(circle=Circle(at=at, radius=radius), obstacles=obstacles)
