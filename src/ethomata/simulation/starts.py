"""Where agents and objects are when a run begins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from ethomata.arrays import Floats
from ethomata.errors import InputError, suggestion
from ethomata.recordings.recording import Tracks
from ethomata.study.schema import Study
from ethomata.world.observing import LONGEST_GAP
from ethomata.world.walls import Walls

MAX_THINGS = 1_000_000
_STEPS_ACROSS = 20


@dataclass(frozen=True)
class Start:
    """`poses` is (agents, 3): x, y and heading. `objects` has the places (n, 2) of each kind.

    `columns` is (frames, agents, sense columns), replayed as recorded; its last frame holds from then on.
    """

    name: str
    ids: tuple[str, ...]
    poses: Floats
    carrying: Floats
    objects: Mapping[str, Floats] = field(default_factory=dict)
    columns: Floats | None = None


def start_of(tracks: Tracks, study: Study, rng: np.random.Generator) -> Start:
    """The first frame. An agent that the tracker had briefly lost starts where it is first seen."""
    seen = tracks.table.filter(pl.col("x").is_not_nan())
    if seen.is_empty():
        raise InputError(f"{tracks.source}: no agent has a position. Start from another file.")
    first = seen["frame"].min()
    assert isinstance(first, int)
    paths = seen.filter(pl.col("id").is_in(_first_agents(seen, first).implode())).partition_by("id")
    poses = np.array([(path["x"][0], path["y"][0], _first_heading(path)) for path in paths])
    carrying = np.array([path["carrying"][0] == 1 if "carrying" in path else 0 for path in paths], np.float64)
    lying = tracks.objects.filter(pl.col("frame") == first, pl.col("x").is_not_nan())
    objects = {kind: lying.filter(pl.col("kind") == kind).select("x", "y").to_numpy() for kind in study.objects}
    walls = Walls.of(study.arena)
    poses[:, :2] = _moved_inside(poses[:, :2], walls, rng)
    objects = {kind: _moved_inside(places, walls, rng) for kind, places in objects.items()}
    ids = tuple(path["id"][0] for path in paths)
    return Start(tracks.name, ids, poses, carrying, objects, _recorded_columns(paths, study, first))


def lacking(study: Study, starts: Sequence[Start], asked: Mapping[str, int]) -> list[str]:
    """A note for each kind of object that no start has, unless none was what was `asked` for."""
    return [
        f'The run starts with no "{kind}". To place some, give --objects {kind}=N.'
        for kind in study.objects
        if kind not in asked and not any(len(one.objects.get(kind, ())) for one in starts)
    ]


def scattered(
    study: Study,
    rng: np.random.Generator,
    agents: int | None,
    objects: Mapping[str, int],
    start: Start | None = None,
    ranges: Mapping[str, tuple[float, float]] | None = None,
) -> Start:
    """`start` with these agents and objects placed at random instead. No object begins as already delivered.

    Where there is no arena, the `ranges` of the senses in training say how much room they get.
    """
    walls = Walls.of(study.arena)
    for name, count in {"agents": agents or 1, **objects}.items():
        if not 0 <= count <= MAX_THINGS:
            raise InputError(f"{count} {name} cannot be placed. Give a number up to {MAX_THINGS:,}.")
    box = walls.bounds() if study.arena.drawn else _box_around(start, study, ranges or {})
    if agents is not None:
        places = _free_places(agents, box, walls, study.agent.radius, rng)
        poses = np.column_stack([places, rng.uniform(-np.pi, np.pi, agents)])
        ids = tuple(f"a{index}" for index in range(agents))
        name, lying = (start.name, start.objects) if start else ("simulated", {})
        start = Start(name, ids, poses, np.zeros(agents), lying)
    assert start is not None
    placed = dict(start.objects)
    for kind, count in objects.items():
        if kind not in study.objects:
            raise InputError(f'The study has no kind of object "{kind}". {suggestion(kind, study.objects)}')
        goal = study.objects[kind].deliver_to
        avoid = (*study.places[goal.place].at, goal.within) if goal else None
        placed[kind] = _free_places(count, box, walls, study.agent.radius, rng, avoid)
    return replace(start, objects=placed)


def _first_agents(seen: pl.DataFrame, first: int) -> pl.Series:
    """No more than were ever seen together early on: a tracker may find a lost animal again under a new name."""
    early = seen.filter(pl.col("frame") <= first + LONGEST_GAP).sort("frame", "id")
    return early["id"].unique(maintain_order=True).head(int(early["frame"].unique_counts().to_numpy().max()))


def _first_heading(path: pl.DataFrame) -> float:
    if "heading" in path and len(known := path["heading"].drop_nans()):
        return known[0]
    steps = np.diff(path.select("x", "y").to_numpy(), axis=0)
    moved = steps[steps.any(1)]
    return float(np.arctan2(moved[0, 1], moved[0, 0])) if len(moved) else 0.0


def _recorded_columns(paths: list[pl.DataFrame], study: Study, first: int) -> Floats | None:
    if not study.senses.columns:
        return None
    # A recording's frame numbers may leap, so its rows bound how far it is replayed.
    last = min(max(path["frame"][-1] for path in paths), first + (LONGEST_GAP + 1) * max(map(len, paths)))
    frames = np.arange(first, last + 1)
    latest = [(np.searchsorted(path["frame"].to_numpy(), frames, side="right") - 1).clip(0) for path in paths]
    values = [path.select(pl.col(name) for name in study.senses.columns).to_numpy() for path in paths]
    return np.stack([table[rows] for table, rows in zip(values, latest, strict=True)], axis=1)


def _box_around(start: Start | None, study: Study, ranges: Mapping[str, tuple[float, float]]) -> Floats:
    """With no arena, things are scattered among those that are there, over at least the distances that matter."""
    known = [np.reshape([place.at for place in study.places.values()], (-1, 2))]
    if start:
        known += [start.poses[:, :2], *start.objects.values()]
    points = np.concatenate(known)
    low, high = (points.min(0), points.max(0)) if len(points) else np.zeros((2, 2))
    kinds = study.objects.values()
    width = max(
        _STEPS_ACROSS * max(study.agent.radius, ranges.get("speed", (0, 0))[1]),
        *(ranges.get(f"{name}_distance", (0, 0))[1] for name in ("group", *study.places)),
        *(2 * (kind.sight.range or 0) for kind in kinds),
        *(4 * kind.deliver_to.within for kind in kinds if kind.deliver_to),
    )
    lacking = np.maximum(width - (high - low), 0) / 2
    return np.array([low - lacking, high + lacking])


def _free_places(
    count: int,
    box: Floats,
    walls: Walls,
    clearance: float,
    rng: np.random.Generator,
    avoid: tuple[float, float, float] | None = None,
) -> Floats:
    places = np.empty((0, 2))
    for _ in range(200):
        tried = rng.uniform(box[0], box[1], (2 * count + 16, 2))
        fits = walls.free(tried) & (walls.clearances(tried) > clearance)
        if avoid:
            fits &= np.hypot(*(tried - avoid[:2]).T) > avoid[2]
        places = np.concatenate([places, tried[fits]])
        if len(places) >= count:
            return places[:count]
    raise InputError("There is no free room to place things in. Check the study's arena and obstacles.")


def _moved_inside(points: Floats, walls: Walls, rng: np.random.Generator) -> Floats:
    """Tracking noise, or another world's obstacle, may put a start in or on a wall."""
    points = np.array(points, order="C")
    stuck = np.flatnonzero(~walls.free(points) | (walls.clearances(points) < 1e-9 * walls.size))
    if stuck.size:
        low, high = walls.bounds()
        room = _free_places(20_000, np.array([low, high] + 0.05 * np.array([low - high, high - low])), walls, 0.0, rng)
        points[stuck] = [room[np.hypot(*(room - point).T).argmin()] for point in points[stuck]]
    return points
