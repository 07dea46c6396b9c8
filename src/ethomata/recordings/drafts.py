"""What a format's reader hands over: one recording as the file has it."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import polars as pl

from ethomata.arrays import Ints
from ethomata.errors import InputError
from ethomata.recordings.recording import BodyPoints
from ethomata.study.schema import Study

ONLY_AGENT = "0"
POSTURE = "posture."


def is_posture(column: str) -> bool:
    return column.startswith(POSTURE)


@dataclass(frozen=True)
class Request:
    """What the caller wants of a file."""

    study: Study
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    actions: bool = True


@dataclass(frozen=True, kw_only=True)
class Draft:
    """`table` has `frame` or TIME or both, in any order, and `x` and `y` unless it is a log.

    It may have `row` (for messages), `id`, `kind` and `action` (Enums), and any other column of a recording.
    `name` is None where the file does not name its recordings, and `part` tells apart those that it holds.
    `first_frame` is the number that the format gives to the frame at time 0.
    """

    place: str
    format: str
    table: pl.DataFrame
    name: str | None = None
    part: str | None = None
    first_frame: int = 0
    uneven: bool = False
    fps: float | None = None
    start_time: float = 0.0
    y_axis: Literal["up", "down"] = "up"
    in_degrees: bool = False
    origin: tuple[float, float] | None = None
    points: BodyPoints | None = None
    landmarks: dict[str, tuple[float, float]] = field(default_factory=dict)
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    mended: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def is_log(self) -> bool:
        return bool(self.inputs or self.outputs)

    def mend(self, table: pl.DataFrame, what: str, count: int) -> Self:
        counts = {what: self.mended.get(what, 0) + int(count)} if count else {}
        return replace(self, table=table, mended=self.mended | counts)

    def without(self, rows: Ints, what: str, count: int | None = None) -> Self:
        """With the positions of these rows missing, and all that came from them."""
        if not len(rows):
            return self
        return self.mend(self._with_poses(rows, None), what, len(rows) if count is None else count)

    def exchanged(self, rows: Ints, others: Ints, what: str) -> Self:
        """With the poses of `others` in these rows."""
        return self.mend(self._with_poses(rows, others), what, len(rows)) if len(rows) else self

    def _with_poses(self, rows: Ints, others: Ints | None) -> pl.DataFrame:
        columns = self.table.get_columns()
        for at, column in enumerate(columns):
            if column.name in ("x", "y", "heading") or is_posture(column.name):
                values = column.to_numpy().copy()
                values[rows] = math.nan if others is None else values[others]
                columns[at] = pl.Series(column.name, values)
        return pl.DataFrame(columns)

    def note(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def at(self, rows: pl.DataFrame) -> str:
        """The place of the first of these rows."""
        return f"{self.place}, row {rows['row'][0]}" if "row" in rows.columns else self.place


def by_recording(draft: Draft) -> list[Draft]:
    """A draft for each name in the `recording` column, if there is one."""
    table = draft.table
    if "recording" not in table.columns or table["recording"].null_count() == len(table):
        return [replace(draft, table=table.drop("recording", strict=False))]
    if table["recording"].has_nulls():
        place = draft.at(table.filter(pl.col("recording").is_null()))
        raise InputError(f"{place}: the recording is empty, but other rows name theirs. Fill it in.")
    parts = table.partition_by("recording", as_dict=True, include_key=False)
    names = table["recording"].unique().sort()
    return [replace(draft, name=name, table=parts[name,]) for name in names]


def no_identities(place: str) -> InputError:
    return InputError(
        f"{place}: these are detections without identities, so no animal can be followed from frame to "
        "frame. Run a tracker on them, and give its output."
    )
