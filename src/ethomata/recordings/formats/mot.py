"""The MOT challenge's text files: a box for each thing and frame, without a header."""

import polars as pl

from ethomata.recordings import cells
from ethomata.recordings.drafts import Draft, Request, no_identities
from ethomata.recordings.grids import Grid
from ethomata.recordings.tables import headless_table

_TITLES = ("frame", "id", "left", "top", "width", "height", "confidence", "x", "y", "z")


def from_grid(grid: Grid, request: Request) -> list[Draft] | None:
    table = headless_table(grid, _TITLES, widths=[9, 10], whole=[0, 1])
    if table is None:
        return None
    box = {name: (_TITLES.index(name), cells.numbers) for name in _TITLES[2:7]}
    rows = table.read({"frame": (0, cells.whole_numbers), "id": (1, cells.names), **box})
    tracked = rows.filter(pl.col("id").cast(pl.String).ne_missing("-1"))
    if tracked.is_empty():
        raise no_identities(grid.place)
    # In ground truth the seventh column is a flag, and 0 marks a box that is to be ignored.
    if set(tracked["confidence"].unique()) == {0, 1}:
        tracked = tracked.filter(pl.col("confidence") == 1)
    x, y = pl.col("left") + pl.col("width") / 2, pl.col("top") + pl.col("height") / 2
    centres = tracked.select("row", "frame", "id", x=x, y=y)
    draft = Draft(place=grid.place, format="MOT", table=centres, y_axis="down", first_frame=1)
    return [draft.mend(centres, "untracked_rows", len(rows) - len(tracked))]
