"""The MOT challenge's text files: a box for each thing and frame."""

import polars as pl

from ethomata.recordings import cells
from ethomata.recordings.drafts import Draft, Request, no_identities
from ethomata.recordings.grids import Grid
from ethomata.recordings.tables import Table, headless_table, table_under

_TITLES = ("frame", "id", "bb_left", "bb_top", "bb_width", "bb_height", "conf", "x", "y", "z")


def _headless(grid: Grid) -> Table | None:
    """Columns that are often negative are no sizes of boxes."""
    table = headless_table(grid, _TITLES, widths=range(6, 11), whole=[0, 1])
    sizes = table.first_cells(4) + table.first_cells(5) if table else []
    return table if 10 * sum(size.startswith("-") for size in sizes) <= len(sizes) else None


def from_grid(grid: Grid, request: Request) -> list[Draft] | None:
    titled = table_under(grid, ["frame"], ["id"], ["bb_left"], ["bb_top"])
    table = titled or _headless(grid)
    if table is None:
        return None
    rows = table.read(
        {name: (table.need(name), cells.whole_numbers) for name in ("frame", "id")}
        | {side: (table.need(f"bb_{side}"), cells.numbers) for side in ("left", "top", "width", "height")}
        | {"confidence": (table.find("conf"), cells.numbers)}
    )
    tracked = rows.filter(pl.col("id") != -1)
    if tracked.is_empty():
        raise no_identities(grid.place)
    # In ground truth the seventh column is a flag, and 0 marks a box that is to be ignored.
    if "confidence" in tracked.columns and set(tracked["confidence"].unique()) == {0, 1}:
        tracked = tracked.filter(pl.col("confidence") == 1)
    x, y = pl.col("left") + pl.col("width") / 2, pl.col("top") + pl.col("height") / 2
    ids = cells.names(cells.Cells(tracked["id"], tracked["row"], grid.place, "id"))
    centres = tracked.select("row", "frame", id=ids, x=x, y=y)
    draft = Draft(place=grid.place, format="MOT", table=centres, y_axis="down", first_frame=1)
    if not titled:
        draft = draft.note("it has no header, and is read as MOT's frame, id, left, top, width and height")
    return [draft.mend(centres, "untracked_rows", len(rows) - len(tracked))]
