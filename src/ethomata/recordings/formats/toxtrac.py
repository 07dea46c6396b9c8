"""ToxTrac's tracking files: in pixels without a header, or in real space with one."""

from dataclasses import replace

import numpy as np

from ethomata.recordings import cells
from ethomata.recordings.drafts import Draft, Request
from ethomata.recordings.grids import Grid
from ethomata.recordings.recording import TIME
from ethomata.recordings.tables import Table, headless_table, table_under

_TITLES = ("Frame", "Arena", "Track", "Pos. X", "Pos. Y", "Label")
# The label of a position that ToxTrac predicted and did not see.
_PREDICTED = 0
_LABELS = {"0", "1", "2", "3"}


def _headless(grid: Grid) -> Table | None:
    """The labels tell it from MOT's boxes, which can have as many columns."""
    table = headless_table(grid, _TITLES, widths=[6], whole=[0, 1, 2, 5])
    return table if table and {cell[:2].rstrip(".,") for cell in table.first_cells(5)} <= _LABELS else None


def from_grid(grid: Grid, request: Request) -> list[Draft] | None:
    table = table_under(grid, ["Arena"], ["Track"], ["Pos. X"]) or _headless(grid)
    if table is None:
        return None
    frame = table.find("Frame")
    rows = table.read(
        {
            "frame": (frame, cells.whole_numbers),
            TIME: (table.need("Time") if frame is None else None, cells.seconds),
            "arena": (table.find("Arena"), cells.names),
            "id": (table.find("Track"), cells.names),
            "x": (table.find("Pos. X"), cells.numbers),
            "y": (table.need("Pos. Y"), cells.numbers),
            "label": (table.find("Label"), cells.numbers),
        }
    )
    arenas = rows.sort("arena", maintain_order=True).partition_by("arena", as_dict=True, include_key=False)
    drafts = []
    for (arena,), part in arenas.items():
        draft = Draft(place=grid.place, format="ToxTrac", table=part.drop("label", strict=False), y_axis="down")
        if "label" in part.columns:
            draft = draft.without(np.flatnonzero(part["label"].to_numpy() == _PREDICTED), "unsure_points")
        drafts.append(replace(draft, part=f"arena{arena}") if len(arenas) > 1 else draft)
    return drafts
