"""Recordings as the page takes them: an outline at once, and the frames a window at a time."""

from typing import Any

import numpy as np
import polars as pl

from ethomata.arrays import Floats
from ethomata.labelling.proposals import longest_proposal
from ethomata.labelling.videos import Video
from ethomata.recordings.recording import Log, Recording, Tracks
from ethomata.study.schema import Study
from ethomata.world.layouts import layout_of, values_of

_NUMBERS_PER_WINDOW = 40_000
_POSE = ("x", "y", "heading", "carrying")


def outline_of(recording: Recording, study: Study, video: Video | None) -> dict[str, Any]:
    table, frame = recording.table, pl.col("frame")
    agents = table.group_by(name="id").agg(first=frame.min(), last=frame.max()).sort("name")
    outline = {
        "name": recording.name,
        "fps": recording.fps,
        "video": video and {"origin": video.origin, "scale": video.scale},
        "startTime": recording.start_time,
        "startFrame": recording.first_frame,
        "first": agents["first"].min(),
        "last": agents["last"].max(),
        "agents": agents.to_dicts(),
        "second": longest_proposal(recording.fps),
    }
    numbers = table.width * len(table)
    if isinstance(recording, Tracks):
        step = pl.col("x").diff().pow(2).add(pl.col("y").diff().pow(2)).sqrt().filter(frame.diff() == 1)
        outline["fastStep"] = table.select(step.fill_nan(None).quantile(0.99)).item()
        numbers = 3 * (len(table) + len(recording.objects))
    else:
        layout = layout_of(recording, study)
        outline["channels"] = [
            {
                "name": column.name,
                "levels": column.levels or None,
                "low": (values := _finite(values_of(column, recording))).min(),
                "high": values.max(),
            }
            for column in (*layout.motors, *layout.senses)
        ]
    return outline | {"window": int(np.clip(_NUMBERS_PER_WINDOW * table["frame"].n_unique() / numbers, 32, 1024))}


def extent_of(tracks: Tracks) -> Floats:
    """(2, 2): the corners of the box in which the agents were seen."""
    places = tracks.table.select("x", "y")
    return pl.concat([places.min(), places.max()]).to_numpy()


def window_of(recording: Recording, study: Study, first: int, last: int) -> str:
    """JSON: for each agent its `id` and a list for each column; and a row for each free object and frame."""
    inside = pl.col("frame").is_between(first, last)
    rows = recording.table.filter(inside)
    objects = "[]"
    if isinstance(recording, Tracks):
        names = [name for name in _POSE if name in rows.columns]
        kinds = pl.col("kind").replace_strict({kind: at for at, kind in enumerate(study.objects)}, default=0)
        objects = recording.objects.filter(inside).select("frame", "x", "y", kinds).write_json()
    else:
        assert isinstance(recording, Log)
        names = [*recording.outputs, *recording.inputs]
    agents = rows.select("id", "frame", *names).group_by("id").agg(pl.all()).write_json()
    return f'{{"agents":{agents},"objects":{objects}}}'


def _finite(values: pl.Series) -> pl.Series:
    return values.filter(values.is_finite())
