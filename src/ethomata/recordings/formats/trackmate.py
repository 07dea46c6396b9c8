"""TrackMate's table of spots."""

import polars as pl

from ethomata.recordings import cells
from ethomata.recordings.drafts import Draft, Request, no_identities
from ethomata.recordings.formats.tidy import sense_columns
from ethomata.recordings.grids import Grid
from ethomata.recordings.recording import TIME
from ethomata.recordings.tables import table_under


def from_grid(grid: Grid, request: Request) -> list[Draft] | None:
    table = table_under(grid, ["POSITION_X"], ["POSITION_T"], ["FRAME"])
    if table is None:
        return None
    track, time = table.find("TRACK_ID"), table.need("POSITION_T")
    if track is None:
        raise no_identities(grid.place)
    rows = table.read(
        {
            "id": (track, cells.names),
            "frame": (table.find("FRAME"), cells.whole_numbers),
            TIME: (time if table.unit(time) in cells.SECONDS_IN else None, cells.seconds),
            "x": (table.find("POSITION_X"), cells.numbers),
            "y": (table.need("POSITION_Y"), cells.numbers),
            **sense_columns(table, request),
        }
    )
    tracked = rows.filter(pl.col("id").cast(pl.String) != "None")
    if tracked.is_empty():
        raise no_identities(grid.place)
    # After a split both daughters keep the track's id, and this table does not tell them apart.
    spots = tracked.with_columns(split=pl.len().over("id", "frame") > 1).sort("id", "frame", "x", "y")
    spots = spots.unique(["id", "frame"], keep="first", maintain_order=True)
    draft = Draft(place=grid.place, format="TrackMate", table=spots, y_axis="down")
    draft = draft.mend(spots.drop("split"), "untracked_rows", len(rows) - len(tracked))
    return [draft.without(spots["split"].arg_true().to_numpy(), "split_frames")]
