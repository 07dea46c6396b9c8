"""Plain tables of labels: a row for each bout, or for each frame."""

import polars as pl

from ethomata.errors import InputError
from ethomata.recordings import cells
from ethomata.recordings.bouts import Bouts
from ethomata.recordings.formats.tidy import USUAL_TITLES
from ethomata.recordings.grids import Grid
from ethomata.recordings.tables import Table, first_table, table_under

_ACTION = ("action", "behaviour", "behavior", "label")
_REMEDY = "Labels need id, start_frame, end_frame (or start_time, end_time, in seconds) and action."


def is_bouts(grid: Grid) -> bool:
    return table_under(grid, _ACTION, ["start_frame", "start_time"]) is not None


def read(grid: Grid) -> list[Bouts]:
    table = table_under(grid, _ACTION, ["start_frame", "start_time", "frame"]) or first_table(grid)
    start, end, in_frames = _ends(table)
    reading = cells.whole_numbers if in_frames else cells.seconds
    rows = table.read(
        {
            "recording": (table.find("recording"), cells.names),
            "id": (table.find(*USUAL_TITLES["id"].split()), cells.names),
            "action": (table.need(*_ACTION, remedy=_REMEDY), cells.keywords),
            "start": (start, reading),
            "end": (end, reading),
        }
    )
    rows = rows.with_columns(
        pl.col(name).cast(pl.String) if name in rows.columns else pl.lit(None, pl.String).alias(name)
        for name in ("recording", "id", "action")
    )
    for row in rows.filter(pl.col("action").is_null() & (start != end))["row"]:
        raise InputError(f"{grid.place}, row {row}: the bout has no action. Fill it in, or delete the row.")
    rows = rows.drop_nulls("action")
    if rows.is_empty():
        raise InputError(f"{grid.place}: no row has an action. Fill in that column.")
    return [
        Bouts(place=grid.place, table=part, unit="frames" if in_frames else "seconds", recording=name)
        for (name,), part in rows.partition_by("recording", as_dict=True, include_key=False).items()
    ]


def _ends(table: Table) -> tuple[int, int, bool]:
    """The columns of the start and the end, and whether they count frames."""
    for unit in "frame", "time":
        if (start := table.find(f"start_{unit}")) is not None:
            return start, table.need(f"end_{unit}", f"stop_{unit}", remedy=_REMEDY), unit == "frame"
    frame = table.need("start_frame", "frame", remedy=_REMEDY)
    return frame, frame, True
