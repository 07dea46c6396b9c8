"""Frames from times."""

from dataclasses import replace

import numpy as np
import polars as pl

from ethomata.recordings.drafts import Draft


def with_frames(draft: Draft, fps: float | None) -> Draft:
    table = draft.table
    if "frame" in table.columns:
        return draft
    if "time" not in table.columns:
        return replace(draft, table=table.with_columns(frame=pl.int_range(pl.len()).over("id")))
    times = np.unique(table["time"].to_numpy())
    steps = np.diff(times)
    if len(steps):
        fps = float(np.rint(steps / np.median(steps)).sum() / steps.sum())
    frames = (pl.col("time") * (fps or 1.0)).round().cast(pl.Int64)
    return replace(draft, fps=fps, table=table.with_columns(frame=frames))
