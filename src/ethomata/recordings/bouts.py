"""Bouts: runs of frames in which one agent does one action."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl

NO_SUBJECT = "No focal subject"


@dataclass(frozen=True, kw_only=True)
class Bouts:
    """The labels of one recording, as a file has them.

    `table` has `row`, `id` (null where no agent is named), `action`, `start` and `end`, both included.
    `recording` is set where the file names it; otherwise `hints` are names that may be like it.
    """

    place: str
    file: Path | None = None
    table: pl.DataFrame
    unit: Literal["frames", "seconds"]
    recording: str | None = None
    hints: tuple[str, ...] = ()
    format: str = "table"
    fps: float | None = None
    notes: tuple[str, ...] = ()


def bouts_of(frames: pl.DataFrame) -> pl.DataFrame:
    """`recording`, `id`, `start_frame`, `end_frame` and `action`, from a row for each agent and frame.

    A bout ends where the action changes, and at a frame that is absent or has no action.
    """
    agent = ["recording", "id"]
    rows = frames.select(*agent, "frame", "action").with_row_index("first")
    rows = rows.with_columns(pl.col("first").min().over(agent)).drop_nulls("action").sort("first", "frame")
    begins = pl.any_horizontal(
        pl.col("first").ne_missing(pl.col("first").shift()),
        pl.col("action").ne_missing(pl.col("action").shift()),
        pl.col("frame").diff().ne_missing(1),
    )
    rows = rows.with_columns(begins=begins).with_columns(ends=pl.col("begins").shift(-1, fill_value=True))
    ends = rows.filter("ends")["frame"]
    return rows.filter("begins").select(*agent, start_frame="frame", end_frame=ends, action="action")
