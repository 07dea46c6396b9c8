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
    places = np.concatenate([footprint.places[:: len(footprints)] for footprint in footprints])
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


def cameras_of(footprints: Sequence[Footprint]) -> tuple[list[Camera], str] | None:
    """What brings each recording into the first one's view, and the evidence for it, where there is some."""
    shared = [name for name in footprints[0].landmarks if all(name in other.landmarks for other in footprints)]
    if len(shared) >= 2:
        marks = np.array([[footprint.landmarks[name] for name in shared] for footprint in footprints])
        middles, evidence = marks.mean(axis=1), "the landmarks"
        sizes = 2 * np.abs(marks - middles[:, None]).mean(axis=1)
    else:
        # An animal that keeps away from the walls says nothing of where they are.
        fits = [fit for footprint in footprints if (fit := fitted([footprint])) and _pressed(footprint, fit)]
        shapes = np.angle([fit.size for fit in fits])
        if len(fits) < len(footprints) or np.ptp(shapes) > _CLOSE:
            return None
        middles, evidence = np.array([fit.middle for fit in fits]), "the outlines of the tracks"
        sizes = np.abs([fit.size for fit in fits])
    if not sizes.all():
        return None
    if max(np.ptp(sizes), np.abs(middles - middles[0]).max()) < 0.5 * _CLOSE * sizes[0]:
        return [], evidence
    scales = sizes[0] / sizes
    return [
        Camera(float(scale), complex(middle - middles[0] / scale))
        for scale, middle in zip(scales, middles, strict=True)
    ], evidence


def _along(places: Places, way: Places) -> Floats:
    return (places * np.conj(way)).real


def _pressed(footprint: Footprint, fit: Fit) -> bool:
    offsets = footprint.places - fit.middle
    across, up = np.abs(offsets.real) / fit.size.real, np.abs(offsets.imag) / fit.size.imag
    out = np.hypot(across, up) if fit.arena.circle else np.maximum(across, up)
    return fit.close and bool((out > 0.45).mean() > 0.05)


def _round_arena(places: Places, centre: complex, radius: float) -> Arena:
    at = centre.real, centre.imag
    hole = float(np.quantile(np.abs(places - centre), 0.005))
    obstacles = (Obstacle(circle=Circle(at=at, radius=hole)),) if hole > 0.25 * radius else ()
    return Arena(circle=Circle(at=at, radius=radius), obstacles=obstacles)
