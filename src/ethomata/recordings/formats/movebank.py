"""Movebank's CSV: a row for each attempt at a fix."""

import numpy as np
import polars as pl

from ethomata.recordings import cells
from ethomata.recordings.drafts import Draft, Request
from ethomata.recordings.formats.tidy import sense_columns
from ethomata.recordings.grids import Grid
from ethomata.recordings.ordering import with_ids
from ethomata.recordings.recording import TIME
from ethomata.recordings.tables import table_under

_ANIMAL = ("individual-local-identifier", "individual-id", "tag-local-identifier", "tag-id")


def from_grid(grid: Grid, request: Request) -> list[Draft] | None:
    table = table_under(grid, ["location-long"], ["location-lat"], ["timestamp"])
    if table is None:
        return None
    rows = table.read(
        {
            TIME: (table.find("timestamp"), cells.seconds),
            "id": (table.find(*_ANIMAL), cells.names),
            "x": (table.find("location-long"), cells.numbers),
            "y": (table.find("location-lat"), cells.numbers),
            "@visible": (table.find("visible"), cells.numbers),
            "action": (table.find("action") if request.actions else None, cells.keywords),
            **sense_columns(table, request),
        }
    )
    draft = with_ids(Draft(place=grid.place, format="Movebank", table=rows, in_degrees=True))
    if "@visible" in rows.columns:
        outliers = np.flatnonzero((rows["@visible"] == 0) & rows["x"].is_not_nan())
        draft = draft.without(outliers, "marked_outliers")
    # A row without an animal is from before or after the tag was worn.
    worn = draft.table.drop("@visible", strict=False).filter(pl.col("id").is_not_null())
    draft = draft.mend(worn, "untracked_rows", len(rows) - len(worn))
    # Tags send some fixes twice, and other sensors add rows without a position. NaN sorts last.
    single = worn.sort("id", TIME, "x", "y").unique(["id", TIME], keep="first", maintain_order=True)
    return [draft.mend(single, "repeated_times", len(worn) - len(single))]
