"""The sheets of an xlsx workbook, as grids."""

import logging
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from ethomata.errors import InputError
from ethomata.recordings.grids import TOP_ROWS, Hints
from ethomata.recordings.limits import check_unpacked


@dataclass(frozen=True)
class SheetGrid:
    place: str
    book: Any
    name: str
    top: list[list[str]]
    lines: list[int]
    separator: str = ";"

    def body(self, start: int, columns: Hints) -> pl.DataFrame:
        if start >= len(self.top):
            return pl.DataFrame(schema={"row": pl.UInt32} | {str(at): pl.String for at in columns})
        first = self.lines[start]
        sheet = self.book.load_sheet(self.name, header_row=None, skip_rows=first, schema_sample_rows=None)
        chosen = pl.DataFrame(sheet).select(pl.nth(at).alias(str(at)) for at in columns)
        return chosen.with_row_index("row", first + 1)


def sheet_grids(path: Path) -> list[SheetGrid]:
    """The sheets that are not empty."""
    import fastexcel

    # It would warn of every empty column.
    logging.getLogger("fastexcel").setLevel(logging.ERROR)
    _check_size(path)
    book = fastexcel.read_excel(path.read_bytes())
    grids = []
    for name in book.sheet_names:
        sheet = pl.DataFrame(book.load_sheet(name, header_row=None, skip_rows=0, n_rows=TOP_ROWS, dtypes="string"))
        rows = [[(cell or "").strip() for cell in row] for row in sheet.iter_rows()]
        if lines := [line for line, row in enumerate(rows) if any(row)]:
            place = f'{path}, sheet "{name}"' if len(book.sheet_names) > 1 else str(path)
            grids.append(SheetGrid(place, book, name, [rows[line] for line in lines], lines))
    if not grids:
        raise InputError(f"{path}: the workbook is empty. Export it again.")
    return grids


def _check_size(path: Path) -> None:
    """A sheet is held as a full rectangle, so one far cell costs as much as a full sheet."""
    size = path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()), size, str(path))
        for name in archive.namelist():
            if "worksheets/" in name:
                content = archive.read(name)
                if far := re.findall(rb' r="([A-Z]{2,})(\d{1,9})"', content):
                    letters = max((column for column, _ in far), key=lambda column: (len(column), column))
                    width = sum((letter - 64) * 26**place for place, letter in enumerate(letters[:-5:-1]))
                else:
                    width = 26
                height = max(map(int, re.findall(rb'<row r="(\d{1,9})"', content)), default=0)
                height = max([height, *(int(row) for _, row in far)])
                check_unpacked(32 * width * height, size, str(path))
