"""Poses become a centre, a heading and a posture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ethomata.arrays import Floats, Ints
from ethomata.errors import InputError, listing
from ethomata.recordings.anatomy import chosen_points, quantiles, several_bodies, spread_of, usual_places
from ethomata.recordings.drafts import POSTURE, Draft
from ethomata.recordings.names import in_natural_order
from ethomata.recordings.recording import TIME, BodyPoints, Places
from ethomata.study.schema import Study

MAX_POINTS = 500
DEFAULT_CONFIDENCE = 0.6
_SAMPLE = 400
_STRAY = 3.0


@dataclass(frozen=True)
class Animal:
    """`table` has `frame` or TIME, in order, and `values` a row for each of its rows.

    `columns`, (points, 3), holds where in a row each point's x, y and score are; -1 is no score.
    A point whose score is NaN was placed by hand.
    """

    id: str
    table: pl.DataFrame
    values: Floats
    columns: Ints


@dataclass(frozen=True)
class Poses:
    """`confidence` is the least score that this format's makers take for a sighting.

    `scenery` holds the points that the file says belong to no animal.
    """

    place: str
    format: str
    names: Sequence[str]
    animals: Sequence[Animal]
    confidence: float = DEFAULT_CONFIDENCE
    scenery: "Poses | None" = None


def animal_of(name: str, table: pl.DataFrame, *axes: Floats | Sequence[Floats]) -> Animal:
    """From x, y and perhaps the scores, each (points, rows)."""
    points = len(axes[0])
    columns = np.full((points, 3), -1)
    columns[:, : len(axes)] = np.arange(len(axes) * points).reshape(len(axes), points).T
    return Animal(name, table, np.concatenate(axes, dtype=np.float64).T, columns)


def animals_in(table: pl.DataFrame, points: int) -> list[Animal]:
    """From a table with `id`, and with `@x0`, `@y0` and perhaps `@score0` for point 0, and so on."""
    table = table.sort("frame" if "frame" in table.columns else TIME, maintain_order=True)
    titles = [f"@{axis}{at}" for at in range(points) for axis in ("x", "y", "score")]
    given = [title for title in titles if title in table.columns]
    columns = np.array([given.index(title) if title in given else -1 for title in titles]).reshape(-1, 3)
    return [
        Animal(name, rows.drop(given), rows[given].to_numpy(), columns)
        for (name,), rows in table.partition_by("id", as_dict=True, include_key=False).items()
    ]


def draft_of(poses: Poses, study: Study) -> Draft:
    poses, notes = _parted(poses, study)
    ids = in_natural_order(animal.id for animal in poses.animals if len(animal.table))
    if not ids or not 0 < len(poses.names) <= MAX_POINTS:
        raise InputError(
            f"{poses.place}: it has {len(poses.names)} points on {len(ids)} animals, but a pose has 1 to "
            f"{MAX_POINTS} points. Export the file again."
        )
    codes = {name: code for code, name in enumerate(ids)}
    animals = sorted((animal for animal in poses.animals if len(animal.table)), key=lambda one: codes[one.id])
    least = poses.confidence if study.cleaning.confidence is None else study.cleaning.confidence
    now, then = _sample(animals, least)
    points = chosen_points(poses.names, now, then, study.agent, poses.place)
    body = [poses.names.index(name) for name in points.body]
    middle = now[[poses.names.index(name) for name in points.centre]].mean(axis=0)
    extent = np.nan_to_num(quantiles(np.abs(now[body] - middle), 0.9)).max() or np.inf
    columns, mended = _measures(animals, body, points, least, _STRAY * extent)
    table = pl.concat([animal.table for animal in animals], how="diagonal", rechunk=True)
    owners = np.repeat(
        np.array([codes[animal.id] for animal in animals], np.uint32), [len(one.table) for one in animals]
    )
    landmarks = _landmarks(points.left_out, now[[poses.names.index(name) for name in points.left_out]], extent)
    if poses.scenery:
        landmarks |= _landmarks(poses.scenery.names, _sample(poses.scenery.animals, least)[0], extent)
    return Draft(
        place=poses.place,
        format=poses.format,
        table=table.hstack([pl.Series("id", ids, pl.Enum(ids)).gather(owners), *columns]),
        y_axis="down",
        points=points,
        landmarks=landmarks,
        mended=mended,
        notes=notes + (described(points),) * (len(poses.names) > 1),
    )


def _parted(poses: Poses, study: Study) -> tuple[Poses, tuple[str, ...]]:
    """A tracker of one animal can be taught several, as points such as nose_1 and nose_2. With a note, if so."""
    bodies = several_bodies(poses.names) if len(poses.animals) == 1 else {}
    owned = {at for body in bodies.values() for at in body.values()}
    named = {*study.agent.centre, *study.agent.head, *study.agent.tail, *study.agent.points}
    if not bodies or any(poses.names[at] in named for at in owned):
        return poses, ()
    whole, parts = poses.animals[0], list(next(iter(bodies.values())))
    rest = [at for at in range(len(poses.names)) if at not in owned]
    animals = [
        replace(whole, id=name, columns=whole.columns[[*(body[part] for part in parts), *rest]])
        for name, body in bodies.items()
    ]
    parted = replace(poses, names=[*parts, *(poses.names[at] for at in rest)], animals=animals)
    return parted, (f"by their names, its points are those of {len(bodies)} animals: {listing(bodies)}",)


def described(points: BodyPoints) -> str:
    def role(names: tuple[str, ...]) -> str:
        return names[0] if len(names) == 1 else f"the middle of {' and '.join(names)}"

    ends = [role(names) if names else "the centre" for names in (points.tail, points.head)]
    heading = f"runs from {ends[0]} to {ends[1]}" if points.head or points.tail else "is that of travel"
    scenery = f"; not on the body: {listing(points.left_out)}" if points.left_out else ""
    return (
        f"the centre is {role(points.centre)} and the heading {heading}{scenery}. The study's [agent] can change that"
    )


def _sample(animals: Sequence[Animal], least: float) -> tuple[Places, Places]:
    """Where the points are seen, (points, frames), at evenly spread frames and a few frames later."""
    stride = max(1, sum(len(animal.table) for animal in animals) // _SAMPLE)
    pieces = []
    for animal in animals:
        rows = np.arange(0, len(animal.table), stride)
        rows = np.column_stack([rows, np.minimum(rows + 3, len(animal.table) - 1)]).ravel()
        x, y, scores = animal.values[rows].T[animal.columns.T]
        unsure = (scores < least) & (animal.columns[:, 2:] >= 0)
        seen = np.isfinite(x) & np.isfinite(y) & ((x != 0) | (y != 0)) & ~unsure
        pieces.append(np.where(seen, x, np.nan) + 1j * np.where(seen, y, np.nan))
    both = np.hstack(pieces)
    return both[:, ::2].copy(), both[:, 1::2]


def _landmarks(names: Sequence[str], places: Places, extent: float) -> dict[str, tuple[float, float]]:
    """The usual places of those points that stay where they are."""
    if not names:
        return {}
    found = zip(names, usual_places(places), spread_of(places), strict=True)
    return {name: (float(at.real), float(at.imag)) for name, at, spread in found if spread < 0.5 * extent}


def _measures(
    animals: Sequence[Animal], body: list[int], points: BodyPoints, least: float, furthest: float
) -> tuple[list[pl.Series], dict[str, int]]:
    """The columns of position, heading and posture, animal after animal, and what was set aside."""
    from ethomata.recordings import postures

    centre, head, tail = (
        [points.body.index(name) for name in role] for role in (points.centre, points.head, points.tail)
    )
    others = [at for at in range(len(body)) if at not in head + tail]
    waist = centre if set(centre) <= set(others) else others
    edges = np.cumsum([0, *(len(animal.table) for animal in animals)])
    results = np.empty((postures.MOTIONS + len(body), edges[-1]))
    counts = np.zeros(len(postures.CAUSES), np.int64)
    for animal, own in zip(animals, np.split(results, edges[1:-1], axis=1), strict=True):
        counts += postures.measured(
            animal.values, animal.columns[body], [centre, head, tail, waist], least, furthest, own
        )
        own[postures.MOTIONS :, _after_gaps(animal.table)] = np.nan
    rows = {"x": postures.X, "y": postures.Y}
    if head or tail:
        rows |= {"heading": postures.HEADING, POSTURE + "length": postures.LENGTH}
    if head and tail and waist:
        rows[POSTURE + "bend"] = postures.BEND
    rows |= {f"{POSTURE}{name}_motion": postures.MOTIONS + at for at, name in enumerate(points.body) if [at] != centre}
    mended = {cause: int(count) for cause, count in zip(postures.CAUSES, counts, strict=True) if count}
    return [pl.Series(name, results[row]) for name, row in rows.items()], mended


def _after_gaps(table: pl.DataFrame) -> Ints:
    steps = np.diff(table["frame" if "frame" in table.columns else TIME].to_numpy())
    usual = 1 if "frame" in table.columns or not len(steps) else np.median(steps)
    return np.flatnonzero(np.r_[True, steps > 1.5 * usual])
