"""Poses become a centre, a heading and a posture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ethomata.arrays import Bools, Floats, Ints
from ethomata.errors import InputError, listing
from ethomata.recordings.anatomy import chosen_points, quantiles, spread_of, usual_places
from ethomata.recordings.drafts import POSTURE, Draft
from ethomata.recordings.names import in_natural_order
from ethomata.recordings.recording import TIME, BodyPoints
from ethomata.study.schema import Study

MAX_POINTS = 500
DEFAULT_CONFIDENCE = 0.6
_SAMPLE = 1000
_BLOCK = 2048
_STRAY = 3.0


@dataclass(frozen=True)
class Animal:
    """`table` has `frame` or TIME, in order. The rest hold an array for each point, with a value a row."""

    id: str
    table: pl.DataFrame
    x: Sequence[Floats]
    y: Sequence[Floats]
    scores: Sequence[Floats] | None = None


@dataclass(frozen=True)
class Poses:
    """`confidence` is the least score that this format's makers take for a sighting."""

    place: str
    format: str
    names: Sequence[str]
    animals: Sequence[Animal]
    confidence: float = DEFAULT_CONFIDENCE


def animals_in(table: pl.DataFrame, points: int) -> list[Animal]:
    """From a table with `id`, and with `@x0`, `@y0` and perhaps `@score0` for point 0, and so on."""
    table = table.sort("frame" if "frame" in table.columns else TIME, maintain_order=True)
    animals = []
    for (name,), rows in table.partition_by("id", as_dict=True, include_key=False).items():
        x, y, scores = (
            [
                rows[f"@{axis}{at}"].to_numpy() if f"@{axis}{at}" in rows else np.full(len(rows), np.nan)
                for at in range(points)
            ]
            for axis in ("x", "y", "score")
        )
        animals.append(Animal(name, rows.select(pl.exclude(r"^@(x|y|score)\d+$")), x, y, scores))
    return animals


def draft_of(poses: Poses, study: Study) -> Draft:
    animals = sorted((animal for animal in poses.animals if len(animal.table)), key=lambda animal: animal.id)
    if not animals or not 0 < len(poses.names) <= MAX_POINTS:
        raise InputError(
            f"{poses.place}: it has {len(poses.names)} points on {len(animals)} animals, but a pose has 1 to "
            f"{MAX_POINTS} points. Export the file again."
        )
    least = poses.confidence if study.cleaning.confidence is None else study.cleaning.confidence
    now, then = _sample(animals, least)
    points = chosen_points(poses.names, now, then, study.agent, poses.place)
    body = [poses.names.index(name) for name in points.body]
    middle = now[[poses.names.index(name) for name in points.centre]].mean(axis=0)
    extent = np.nan_to_num(quantiles(np.abs(now[body] - middle), 0.9)).max() or np.inf
    kind = pl.Enum(in_natural_order(animal.id for animal in animals))
    order = {name: at for at, name in enumerate(kind.categories)}
    tables, counts = [], np.zeros(4, np.int64)
    for animal in sorted(animals, key=lambda animal: order[animal.id]):
        columns = _columns(animal, body, points, least, _STRAY * extent, counts)
        tables.append(animal.table.with_columns(id=pl.lit(animal.id, kind), **columns))
    causes = ("unsure_points", "points_at_zero", "infinite_points", "stray_points")
    draft = Draft(
        place=poses.place,
        format=poses.format,
        table=pl.concat(tables, how="diagonal"),
        y_axis="down",
        points=points,
        landmarks=_landmarks(poses.names, now, points, extent),
        mended={cause: int(count) for cause, count in zip(causes, counts, strict=True) if count},
    )
    return replace(draft, notes=(described(points),)) if len(poses.names) > 1 else draft


def described(points: BodyPoints) -> str:
    def role(names: tuple[str, ...]) -> str:
        return names[0] if len(names) == 1 else f"the middle of {' and '.join(names)}"

    ends = [role(names) if names else "the centre" for names in (points.tail, points.head)]
    heading = f"runs from {ends[0]} to {ends[1]}" if points.head or points.tail else "is that of travel"
    scenery = f"; not on the body: {listing(points.left_out)}" if points.left_out else ""
    return (
        f"the centre is {role(points.centre)} and the heading {heading}{scenery}. "
        "The study's [agent] can change that"
    )


def _gathered(arrays: Sequence[Floats], points: Sequence[int], rows: slice | Ints) -> Floats:
    return np.array([arrays[at][rows] for at in points], np.float64)


def _sightings(
    animal: Animal, points: Sequence[int], rows: slice | Ints, least: float
) -> tuple[Floats, Floats, list[Bools]]:
    """x and y, (points, rows), NaN where a point is unsure, at 0,0 or infinite; and those three masks."""
    x, y = _gathered(animal.x, points, rows), _gathered(animal.y, points, rows)
    zero, infinite = (x == 0) & (y == 0), np.isinf(x) | np.isinf(y)
    absent = zero | infinite | np.isnan(x) | np.isnan(y)
    # A point without a score was placed by hand.
    unsure = (_gathered(animal.scores, points, rows) < least) & ~absent if animal.scores else absent & False
    np.putmask(x, absent | unsure, np.nan)
    np.putmask(y, absent | unsure, np.nan)
    return x, y, [unsure, zero, infinite]


def _sample(animals: Sequence[Animal], least: float) -> tuple[Floats, Floats]:
    stride = max(1, sum(len(animal.table) for animal in animals) // _SAMPLE)
    pieces = []
    for animal in animals:
        rows = np.arange(0, len(animal.table), stride)
        rows = np.column_stack([rows, np.minimum(rows + 3, len(animal.table) - 1)]).ravel()
        x, y, _ = _sightings(animal, range(len(animal.x)), rows, least)
        pieces.append(x + 1j * y)
    both = np.hstack(pieces)
    return both[:, ::2], both[:, 1::2]


def _landmarks(
    names: Sequence[str], places: Floats, points: BodyPoints, extent: float
) -> dict[str, tuple[float, float]]:
    scenery = places[[names.index(name) for name in points.left_out]]
    found = zip(points.left_out, usual_places(scenery), spread_of(scenery), strict=True)
    return {name: (float(at.real), float(at.imag)) for name, at, spread in found if spread < 0.5 * extent}


def _columns(
    animal: Animal, body: list[int], points: BodyPoints, least: float, furthest: float, counts: Ints
) -> dict[str, Floats]:
    """The animal's position, heading and posture. What is set aside is added to `counts`."""
    centre, head, tail = (
        [points.body.index(name) for name in role] for role in (points.centre, points.head, points.tail)
    )
    others = [at for at in range(len(body)) if at not in head + tail]
    waist = centre if set(centre) <= set(others) else others
    moving = [at for at in range(len(body)) if [at] != centre]
    faces = bool(head or tail)
    names = ["x", "y", *["heading", POSTURE + "length"] * faces]
    names += [POSTURE + "bend"] * bool(head and tail and waist)
    names += [f"{POSTURE}{points.body[at]}_motion" for at in moving]
    count = len(animal.table)
    columns = np.empty((len(names), count))
    for start in range(0, count, _BLOCK):
        # A block begins a row early, for the motion into its first row.
        early = min(start, 1)
        x, y, masks = _sightings(animal, body, slice(start - early, start + _BLOCK), least)
        values = [x[centre].mean(axis=0), y[centre].mean(axis=0)]
        x -= values[0]
        y -= values[1]
        masks.append(x * x + y * y > furthest**2)
        np.putmask(x, masks[-1], np.nan)
        counts += [np.count_nonzero(mask[:, early:]) for mask in masks]
        if faces:
            front, back = (
                x[role].mean(axis=0) + 1j * y[role].mean(axis=0) if role else 0j * x[centre[0]]
                for role in (head, tail)
            )
            # Where one end is hidden, the centre stands in for it.
            axis = np.where(np.isnan(front), 0, front) - np.where(np.isnan(back), 0, back)
            axis[axis == 0] = np.nan
            values += [np.angle(axis), np.abs(front - back)]
            if head and tail and waist:
                middle = x[waist].mean(axis=0) + 1j * y[waist].mean(axis=0)
                values.append(np.abs(np.angle((front - middle) * (middle - back).conj())))
            length = np.abs(axis)
            cos, sin = axis.real / length, axis.imag / length
            x, y = x * cos + y * sin, y * cos - x * sin
        else:
            x, y = np.sqrt(x * x + y * y), 0 * y
        stop = start - early + x.shape[1]
        columns[: len(values), start:stop] = np.array(values)[:, early:]
        motion = np.sqrt(np.diff(x) ** 2 + np.diff(y) ** 2)
        columns[len(values) :, start - early + 1 : stop] = motion[moving]
    columns[len(names) - len(moving) :, _after_gaps(animal.table)] = np.nan
    return dict(zip(names, columns, strict=True))


def _after_gaps(table: pl.DataFrame) -> Ints:
    steps = np.diff(table["frame" if "frame" in table.columns else TIME].to_numpy())
    usual = 1 if "frame" in table.columns or not len(steps) else np.median(steps)
    return np.flatnonzero(np.r_[True, steps > 1.5 * usual])
