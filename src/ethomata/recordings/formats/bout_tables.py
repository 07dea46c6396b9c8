"""Plain tables of bouts: id, start, end and action."""

import polars as pl

from ethomata.errors import InputError
from ethomata.recordings import cells
from ethomata.recordings.bouts import Bouts
from ethomata.recordings.grids import Grid
from ethomata.recordings.tables import first_table, table_under

_ACTION = ("action", "behaviour", "behavior", "label")
_REMEDY = "Labels need id, start_frame, end_frame (or start_time, end_time) and action."


def read(grid: Grid) -> list[Bouts]:
    table = table_under(grid, _ACTION, ["start_frame", "start_time", "frame"]) or first_table(grid)
    in_frames = table.find("start_frame") is not None or table.find("start_time") is None
    if table.find("start_frame", "start_time") is None and table.find("frame") is not None:
        start = end = table.need("frame")
    elif in_frames:
        start, end = (
            table.need("start_frame", remedy=_REMEDY),
            table.need("end_frame", "stop_frame", remedy=_REMEDY),
        )
    else:
        start, end = table.need("start_time"), table.need("end_time", "stop_time", remedy=_REMEDY)
    reading = cells.whole_numbers if in_frames else cells.seconds
    rows = table.read(
        {
            "recording": (table.find("recording"), cells.names),
            "id": (table.find("id", "subject", "individual"), cells.names),
            "action": (table.need(*_ACTION, remedy=_REMEDY), cells.actions),
            "start": (start, reading),
            "end": (end, reading),
        }
    )
    rows = rows.with_columns(
        pl.col(name).cast(pl.String) if name in rows.columns else pl.lit(None, pl.String).alias(name)
        for name in ("recording", "id", "action")
    ).drop_nulls("action")
    if rows.is_empty():
        raise InputError(f"{grid.place}: no row has an action. Fill in that column.")
    return [
        Bouts(place=grid.place, table=part, unit="frames" if in_frames else "seconds", recording=name)
        for (name,), part in rows.partition_by("recording", as_dict=True, include_key=False).items()
    ]
