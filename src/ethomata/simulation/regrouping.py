"""Starts for experiments: a group of another size, and one model agent among recorded ones."""

from dataclasses import replace

import numpy as np
import polars as pl

from ethomata.arrays import Floats
from ethomata.errors import InputError, listing
from ethomata.recordings.recording import Tracks
from ethomata.simulation.starts import Start, scattered, start_of
from ethomata.study.schema import Study
from ethomata.world.walls import Walls

MAX_REPLAYED = 30_000_000
_TRIES = 50


def regrouped(start: Start, agents: int, study: Study, rng: np.random.Generator) -> Start:
    """`start` with this many agents, at random in the disc that its own agents would fill evenly.

    Where that disc is a point, or has no free room, they are placed anywhere.
    """
    anywhere, walls = scattered(study, rng, agents, {}, start), Walls.of(study.arena)
    centre = start.poses[:, :2].mean(0)
    radius = np.sqrt(2 * ((start.poses[:, :2] - centre) ** 2).sum() / max(len(start.ids) - 1, 1))
    waiting = np.arange(agents if radius else 0)
    for _ in range(_TRIES):
        out, around = radius * np.sqrt(rng.random(len(waiting))), rng.uniform(-np.pi, np.pi, len(waiting))
        tried = centre + np.column_stack([out * np.cos(around), out * np.sin(around)])
        free = walls.free(tried)
        anywhere.poses[waiting[free], :2], waiting = tried[free], waiting[~free]
        if not waiting.size:
            break
    return anywhere


def among_recorded(
    tracks: Tracks, agent: str, frames: int, study: Study, rng: np.random.Generator
) -> tuple[Start, Floats, int]:
    """A start at the agent's first frame, with it first; all poses (frames, agents, 3); and that frame.

    The poses end with the agent's last frame. They are NaN where an agent was not seen, and have no headings
    if the recording has none.
    """
    seen = tracks.table.filter(pl.col("x").is_not_nan())
    own = seen.filter(pl.col("id").cast(pl.String) == agent)
    if own.is_empty():
        raise InputError(
            f'{tracks.source}: no agent "{agent}" to replace (it has {listing(seen["id"].unique().sort())}).'
        )
    first, frames = own["frame"][0], min(frames, own["frame"][-1] - own["frame"][0] + 1)
    seen = seen.filter(pl.col("frame").is_between(first, first + frames - 1))
    ids = tuple(dict.fromkeys([agent, *seen["id"].unique().sort()]))
    if frames * len(ids) > MAX_REPLAYED:
        raise InputError(
            f"{tracks.source}: {len(ids):,} ids over {frames:,} frames are too many to replay. Ask for fewer frames."
        )
    poses = np.full((frames, len(ids), 3), np.nan)
    columns = [name for name in ("x", "y", "heading") if name in seen.columns]
    places = seen["id"].cast(pl.String).cast(pl.Enum(ids)).to_physical().to_numpy()
    poses[seen["frame"].to_numpy() - first, places, : len(columns)] = seen.select(columns).to_numpy()
    alone = start_of(replace(tracks, table=own), study, rng)
    others = np.zeros(len(ids) - 1, np.int64)
    start = replace(
        alone,
        ids=ids,
        poses=np.concatenate([alone.poses, poses[0, 1:]]),
        carrying=np.append(alone.carrying, others),
        columns=None if alone.columns is None else alone.columns[:, [0, *others]],
    )
    return start, poses, first
