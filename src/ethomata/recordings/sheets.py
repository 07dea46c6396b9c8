"""The study's sheet of recordings: a row for each file."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ethomata.errors import InputError, suggestion
from ethomata.recordings import cells
from ethomata.recordings.grids import Grid
from ethomata.recordings.tables import first_table, key_of, table_under

TEXTS = ("file", "recording", "group", "animal", "labels")
NUMBERS = ("fps", "scale", "origin_x", "origin_y", "labels_offset")


@dataclass(frozen=True)
class Entry:
    """A file's row. A position becomes (position - origin) * scale, and a label's time gains the offset."""

    file: Path | None = None
    recording: str | None = None
    group: str | None = None
    animal: str | None = None
    fps: float | None = None
    scale: float | None = None
    origin_x: float | None = None
    origin_y: float | None = None
    labels: Path | None = None
    labels_offset: float | None = None

    @property
    def calibrates(self) -> bool:
        return self.scale not in (None, 1) or bool(self.origin_x or self.origin_y)


def entries_of(grid: Grid, folder: Path) -> list[Entry]:
    """Paths in the sheet run from its own folder. Columns of the user's own are left alone."""
    table = table_under(grid, ["file"]) or first_table(grid)
    table.need("file", remedy="A sheet of recordings names a file in each row.")
    _refuse_misspellings(table.header, grid.place)
    rows = table.read(
        {name: (table.find(name), cells.keywords if name == "group" else cells.names) for name in TEXTS}
        | {name: (table.find(name), cells.numbers) for name in NUMBERS}
    )
    entries = []
    for row in rows.with_columns(pl.selectors.float().fill_nan(None)).iter_rows(named=True):
        place = f"{grid.place}, row {row.pop('row')}"
        if row["file"] is None:
            raise InputError(f"{place}: the file is empty. Fill it in, or delete the row.")
        for name in NUMBERS:
            if (value := row.get(name)) is not None and not (0 if name in ("fps", "scale") else -1e15) < value < 1e15:
                raise InputError(f"{place}: {name} cannot be {value:g}. Correct it, or leave it empty.")
        for name in "file", "labels":
            row[name] = row.get(name) and folder / row[name].replace("\\", "/")
        entries.append(Entry(**row))
    scaled = [entry for entry in entries if entry.scale is not None]
    if 0 < len(scaled) < len(entries):
        unscaled = next(entry.file for entry in entries if entry.scale is None)
        raise InputError(
            f"{grid.place}: {unscaled} has no scale, but other files do. Give one, which is 1 if the file is "
            "in the study's units already."
        )
    return entries


def _refuse_misspellings(header: list[str], place: str) -> None:
    from difflib import get_close_matches

    keys = [key_of(title) for title in header]
    absent = {key_of(name): name for name in (*TEXTS, *NUMBERS) if key_of(name) not in keys}
    for title, key in zip(header, keys, strict=True):
        known = key in map(key_of, (*TEXTS, *NUMBERS))
        if not known and (near := get_close_matches(key, absent, 1, 0.8)):
            raise InputError(
                f'{place}: a sheet has no column "{title}". {suggestion(absent[near[0]], absent.values())}'
            )
