"""From a draft to a checked recording."""

from typing import Any

import numpy as np
import polars as pl

from ethomata.recordings.drafts import Draft
from ethomata.recordings.ordering import apart_from_objects, in_order, with_ids
from ethomata.recordings.recording import Log, Recording, Tracks
from ethomata.recordings.timing import with_frames
from ethomata.study.schema import Study


def assembled(draft: Draft, name: str, study: Study) -> Recording:
    draft = with_frames(with_ids(draft), study.fps)
    draft, objects = apart_from_objects(draft, study)
    draft = in_order(draft)
    table = draft.table
    action = pl.col("action").cast(pl.String) if "action" in table.columns else pl.lit(None, pl.String)
    table = table.with_columns(action=action)
    shared: dict[str, Any] = dict(
        name=name, source=draft.place, fps=draft.fps or study.fps, notes=draft.notes
    )
    if draft.is_log:
        table = table.select("id", "frame", "action", *draft.inputs, *draft.outputs)
        return Log(table=table, inputs=draft.inputs, outputs=draft.outputs, **shared)
    seen = pl.col("x").is_finite() & pl.col("y").is_finite()
    table = table.with_columns(pl.when(seen).then(pl.col("x", "y")).otherwise(np.nan))
    table = table.select("id", "frame", "action", pl.exclude("id", "frame", "action", "time"))
    return Tracks(table=table, objects=objects, y_axis=study.y_axis or draft.y_axis, **shared)
