"""Plain tables of tracks: a row for each thing and frame."""

import polars as pl

from ethomata.errors import InputError
from ethomata.recordings import cells
from ethomata.recordings.drafts import Draft, Request, by_recording
from ethomata.recordings.grids import Grid
from ethomata.recordings.tables import Table, Wanted, first_table, table_under


def read(grid: Grid, request: Request) -> list[Draft]:
    table = table_under(grid, ["x"], ["y"]) or first_table(grid)
    remedy = "Tracks need frame (or time), x and y; for a log, give --outputs."
    wanted: Wanted = {
        "x": (table.need("x", remedy=remedy), cells.numbers),
        "y": (table.need("y", remedy=remedy), cells.numbers),
        "frame": (table.find("frame"), cells.whole_numbers),
        "time": (table.find("time"), cells.seconds),
        "id": (table.find("id"), cells.names),
        "recording": (table.find("recording"), cells.names),
        "kind": (table.find("kind"), cells.names),
        "heading": (table.find("heading"), cells.numbers),
        "carrying": (table.find("carrying"), cells.numbers),
        "action": (table.find("action") if request.actions else None, cells.actions),
        **sense_columns(table, request),
    }
    table.need("frame", "time", remedy=remedy)
    draft = Draft(place=grid.place, format="table", table=table.read(wanted))
    if "carrying" in draft.table.columns:
        odd = draft.table.filter(~pl.col("carrying").is_in([0.0, 1.0]) & pl.col("carrying").is_not_nan())
        if len(odd):
            raise InputError(f"{draft.at(odd)}: carrying is {odd['carrying'][0]:g}. Write 0 or 1.")
    return by_recording(draft)


def sense_columns(table: Table, request: Request) -> Wanted:
    remedy = "The study names it in senses.columns: add the column, or take it out there."
    return {name: (table.need(name, remedy=remedy), cells.numbers) for name in request.study.senses.columns}
