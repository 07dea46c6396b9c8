"""What every file format becomes: one checked recording, of tracks or of a log."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

# A column of seconds. A recording keeps it only if its frames are unevenly spaced in time.
TIME = "@time"
# Points in the plane, as x + iy.
Places = NDArray[np.complex128]


@dataclass(frozen=True, kw_only=True)
class Recording:
    """`table` has a row for each agent and frame given, sorted by id and then frame, with no pair twice.

    Its columns are `id` (Enum, in natural order), `frame` (Int64), `action` (String; null is unlabelled),
    and those that the subclass names. A missing number is NaN, never null. `start_time` is the file's own
    time at `first_frame`; `mended` counts what cleaning changed, and `notes` tell what reading chose.
    """

    name: str
    source: str
    table: pl.DataFrame
    fps: float | None = None
    group: str | None = None
    animal: str | None = None
    format: str = "table"
    start_time: float = 0.0
    first_frame: int = 0
    mended: Mapping[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class BodyPoints:
    """How the points of a pose were used. Where a role has several points, their mean plays it."""

    centre: tuple[str, ...]
    head: tuple[str, ...]
    tail: tuple[str, ...]
    body: tuple[str, ...]
    left_out: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Tracks(Recording):
    """Agents that move in a plane and see each other.

    `table` adds Float64 `x` and `y` (NaN together), `heading` and `carrying` where the file has them, the
    study's sense columns, and the `posture` columns. Values are as observed: nothing is filled in or
    smoothed. `objects` has `kind` and `id` (String), `frame`, `x` and `y`, sorted by frame. Where the file
    held longitude and latitude, `x` and `y` are metres east and north of `origin`, which is in degrees.
    """

    objects: pl.DataFrame
    posture: tuple[str, ...] = ()
    y_axis: Literal["up", "down"] = "up"
    origin: tuple[float, float] | None = None
    points: BodyPoints | None = None
    landmarks: Mapping[str, tuple[float, float]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Log(Recording):
    """A row per time step. `table` adds the `inputs` and `outputs`: Float64, or String for categories."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
