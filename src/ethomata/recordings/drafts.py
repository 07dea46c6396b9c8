"""What a format's reader hands over: one recording as the file has it."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

import polars as pl

from ethomata.errors import InputError
from ethomata.study.schema import Study

ONLY_AGENT = "0"


@dataclass(frozen=True)
class Request:
    """What the caller wants of a file."""

    study: Study
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    actions: bool = True


@dataclass(frozen=True, kw_only=True)
class Draft:
    """`table` has `frame` or `time` (seconds) or both, in any order, and `x` and `y` unless it is a log.

    It may have `row` (for messages), `id`, `kind` and `action` (Enums), and any other column of a recording.
    `name` is None where the file does not name its recordings.
    """

    place: str
    format: str
    table: pl.DataFrame
    name: str | None = None
    fps: float | None = None
    start_time: float = 0.0
    y_axis: Literal["up", "down"] = "up"
    in_degrees: bool = False
    posture: tuple[str, ...] = ()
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
