"""EthoVision's raw data: XT's workbooks and text files, and the CSV of version 3."""

import re
from dataclasses import replace

import polars as pl

from ethomata.errors import InputError
from ethomata.recordings import cells
from ethomata.recordings.drafts import ONLY_AGENT, Draft, Request
from ethomata.recordings.formats.tidy import sense_columns
from ethomata.recordings.grids import Grid
from ethomata.recordings.names import plain
from ethomata.recordings.poses import Animal, Poses, animal_of, draft_of
from ethomata.recordings.recording import TIME
from ethomata.recordings.tables import Table, is_number, table_under

FILE_NAME = re.compile(r"(.+?)-\s*Subject\s+(\d+)")
_POINTS = ("center", "nose", "tail")


def table_in(grid: Grid) -> Table | None:
    return table_under(grid, ["Trial time", "Recording time"], ["X center"])


def from_version_3(grid: Grid, request: Request) -> list[Draft] | None:
    table = table_under(grid, ["Sample no."], ["X"], ["Y"])
    if table is None:
        return None
    wanted = {axis: (table.find(axis), cells.numbers) for axis in "xy"} | {
        "@sample": (table.find("Sample no."), cells.whole_numbers)
    }
    rows = table.read({TIME: (table.need("Time"), cells.seconds), **wanted, **sense_columns(table, request)})
    return [Draft(place=grid.place, format="EthoVision", table=rows.drop("@sample"))]


def joined(tables: list[Table], request: Request) -> list[Draft]:
    """A table holds one subject. Those of one trial and arena see each other, and so are one recording."""
    arenas: dict[tuple[str, str], list[tuple[str, Table]]] = {}
    filled = [table for table in tables if any(map(is_number, table.first_cells(0)))]
    if not filled:
        raise InputError(f"{tables[0].place}: the track has no samples. Export a trial that was tracked.")
    notes = (f"{len(tables) - len(filled)} of its tracks have no samples, and are left out",) * (filled != tables)
    for table in filled:
        above = {plain(row[0]): " ".join(row[1].split()) for row in table.grid.top[: table.start] if row[1:]}
        key = above.get("trialname", ""), above.get("arenaname", "")
        arenas.setdefault(key, []).append((above.get("subjectname") or ONLY_AGENT, table))
    several_trials = len({trial for trial, _ in arenas}) > 1
    drafts = []
    for (trial, arena), subjects in arenas.items():
        place = subjects[0][1].place
        if len(dict(subjects)) < len(subjects):
            raise InputError(f"{place}: two tracks have the same trial, arena and subject. Delete one.")
        names = [name for name in _POINTS if all(table.find(f"X {name}") is not None for _, table in subjects)]
        animals = [_animal(subject, table, names, request) for subject, table in subjects]
        draft = draft_of(Poses(place, "EthoVision", names, animals), request.study)
        part = f"{trial}_{arena}" if several_trials else arena if len(arenas) > 1 else None
        drafts.append(replace(draft, y_axis="up", part=part, notes=draft.notes + notes))
    return drafts


def _animal(subject: str, table: Table, names: list[str], request: Request) -> Animal:
    # The trial's time is shared by its arenas and its video; a recording's starts when its animal is found.
    when = {
        TIME: (table.find("Trial time", "Recording time"), cells.seconds),
        **sense_columns(table, request),
    }
    places = {f"@{axis}{name}": (table.need(f"{axis} {name}"), cells.numbers) for name in names for axis in "XY"}
    rows = table.read({**when, **places}).sort(TIME, maintain_order=True)
    x, y = ([rows[f"@{axis}{name}"].to_numpy() for name in names] for axis in "XY")
    return animal_of(subject, rows.select(pl.exclude(*places)), x, y)
