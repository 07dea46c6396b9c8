"""Turn a recording into episodes."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from ethomata.actions.columns import Column, Layout
from ethomata.arrays import Bools, Floats, Ints
from ethomata.errors import InputError
from ethomata.recordings.recording import Recording, Tracks
from ethomata.study.schema import Study
from ethomata.threads import blocks, in_threads
from ethomata.world.episodes import UNLABELLED, Episodes
from ethomata.world.layouts import layout_of, values_of
from ethomata.world.perception import Perception, Things
from ethomata.world.reaching import within_reach
from ethomata.world.steps import motors_of, to_next, travel_headings

LONGEST_GAP = 30
_ROWS_AT_ONCE = 16_384


class _Timeline(NamedTuple):
    """The table's rows with short gaps filled by lost frames. `slots` is where each given row went."""

    slots: Ints
    frames: Ints
    agents: Ints
    continues: Bools

    def spread(self, values: pl.Series) -> Floats:
        spread = np.full(len(self.frames), np.nan)
        spread[self.slots] = values.to_numpy()
        return spread


def observe(recording: Recording, study: Study, layout: Layout | None = None) -> Episodes:
    """The recording's episodes, in the columns of `layout` if one is given.

    A gap of up to LONGEST_GAP frames stays in its track as lost frames; a longer one ends the track.
    """
    layout = layout or layout_of(recording, study)
    if layout.spatial != isinstance(recording, Tracks):
        wanted, given = ("tracks", "a log") if layout.spatial else ("a log", "tracks")
        raise InputError(f"{recording.source}: this is {given}, but {wanted} is needed. Do not mix the two.")
    table = recording.table
    timeline = _timeline(table)
    count = len(timeline.frames)

    def gather(columns: tuple[Column, ...]) -> Floats:
        return _stacked([timeline.spread(values_of(column, recording)) for column in columns], count)

    if isinstance(recording, Tracks):
        senses, motors, handling = _perceive(recording, study, layout, timeline)
    else:
        senses, motors, handling = gather(layout.senses), gather(layout.motors), np.full((count, 2), np.nan)
    posture = [
        timeline.spread(table[name]) if name in table.columns else np.full(count, np.nan) for name in layout.posture
    ]
    label_names = tuple(table["action"].drop_nulls().unique().sort())
    codes = table["action"].cast(pl.Enum(label_names)).to_physical().cast(pl.Int64)
    labels, rows = np.full(count, UNLABELLED), np.full(count, -1)
    labels[timeline.slots], rows[timeline.slots] = (
        codes.fill_null(UNLABELLED).to_numpy(),
        np.arange(len(table)),
    )
    ends = np.flatnonzero(~timeline.continues)
    return Episodes(
        layout=layout,
        senses=senses,
        motors=motors,
        posture=_stacked(posture, count).astype(np.float32),
        handling=handling.astype(np.float32),
        labels=labels,
        frames=timeline.frames,
        rows=rows,
        lengths=np.diff(ends, prepend=-1),
        recordings=np.zeros(len(ends), np.int64),
        ids=tuple(table["id"].gather(rows[ends])),
        label_names=label_names,
        recording_names=(recording.name,),
    )


def _stacked(columns: list[Floats], count: int) -> Floats:
    return np.column_stack(columns) if columns else np.empty((count, 0))


def _timeline(table: pl.DataFrame) -> _Timeline:
    frames, agents = table["frame"].to_numpy(), table["id"].to_physical().to_numpy()
    ahead = np.diff(frames, append=frames[-1])
    goes_on = np.append(agents[1:] == agents[:-1], False) & (ahead <= LONGEST_GAP + 1)
    room = np.where(goes_on, ahead, 1)
    slots = np.cumsum(room) - room
    return _Timeline(
        slots,
        np.arange(room.sum()) + np.repeat(frames - slots, room),
        np.repeat(agents, room),
        np.repeat(goes_on, room),
    )


def _perceive(tracks: Tracks, study: Study, layout: Layout, timeline: _Timeline) -> tuple[Floats, Floats, Floats]:
    table, count = tracks.table, len(timeline.frames)

    def column(name: str, otherwise: float = math.nan) -> Floats:
        return timeline.spread(table[name]) if name in table.columns else np.full(count, otherwise)

    x, y, heading, carrying = column("x"), column("y"), column("heading"), column("carrying", 0.0)
    dx, dy = to_next(x, timeline.continues), to_next(y, timeline.continues)
    from_travel = (np.bincount(timeline.agents, np.isfinite(heading)) == 0)[timeline.agents]
    if from_travel.any():
        heading = np.where(from_travel, travel_headings(dx, dy), heading)
    motors = motors_of(dx, dy, heading, from_travel)
    # A step's length is known even where the heading, and so its two parts, are not.
    last_motors = np.roll(np.column_stack([np.hypot(dx, dy), np.zeros(count), motors[:, 2]]), 1, axis=0)
    poses = np.column_stack([x, y, heading])
    perception = Perception(study)
    senses = np.empty((count, len(perception.columns)))
    in_reach = np.zeros(count, bool)

    def perceive(rows: Ints, starts: Ints, objects: list[Things]) -> None:
        agents = Things(poses[rows], starts)
        senses[rows] = perception(agents, objects, carrying[rows], last_motors[rows])
        for things, kind in zip(objects, study.objects.values(), strict=True):
            in_reach[rows] |= within_reach(agents, things, kind, study.agent.radius, last_motors[rows]) >= 0

    _scene_by_scene(timeline.frames, tracks.objects, list(study.objects), perceive)
    names = [sense.name for sense in perception.columns]
    for name in study.senses.columns:
        senses[:, names.index(name)] = timeline.spread(values_of(Column(name), tracks))
    change = to_next(carrying, timeline.continues)
    could = np.column_stack([(carrying == 0) & (in_reach | (change > 0)), carrying == 1]) & np.isfinite(change)[:, None]
    handling = np.where(could, np.abs(change)[:, None], np.nan)
    return in_layout(senses, names, layout), motors, handling


def in_layout(senses: Floats, names: list[str], layout: Layout) -> Floats:
    """Senses perceived in some world, in the columns of a model that may have been learned in another."""
    if names == layout.sense_names:
        return senses
    for name in layout.sense_names:
        if name not in names:
            raise InputError(
                f'The model senses "{name}", which this study does not give. '
                "Keep the places, objects and sense columns of the study that it was learned with."
            )
    return senses.take([names.index(name) for name in layout.sense_names], axis=1)


def _scene_by_scene(
    frames: Ints, objects: pl.DataFrame, kinds: list[str], visit: Callable[[Ints, Ints, list[Things]], None]
) -> None:
    """Call `visit(rows, starts, objects)` on batches of whole frames, in threads."""
    order = np.argsort(frames, kind="stable")
    starts = np.append(np.flatnonzero(np.diff(frames[order], prepend=frames.min() - 1)), len(frames))
    scene_frames = frames[order[starts[:-1]]]
    by_kind = []
    for kind in kinds:
        lying = objects.filter(pl.col("kind") == kind, pl.col("frame").is_in(pl.Series(scene_frames).implode()))
        places = np.column_stack([lying["x"].to_numpy(), lying["y"].to_numpy()])
        by_kind.append(Things(places, np.append(np.searchsorted(lying["frame"].to_numpy(), scene_frames), len(lying))))

    def batch(scenes: slice) -> None:
        edges = slice(scenes.start, scenes.stop + 1)
        first, last = starts[edges][[0, -1]]
        cuts = [(things.poses, things.starts[edges]) for things in by_kind]
        near = [Things(places[cut[0] : cut[-1]], cut - cut[0]) for places, cut in cuts]
        visit(order[first:last], starts[edges] - first, near)

    in_threads(batch, blocks(len(scene_frames), max(1, _ROWS_AT_ONCE * len(scene_frames) // len(frames))))
