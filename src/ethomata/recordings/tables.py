"""A grid with a header: columns found by name, and read as numbers, times or names."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ethomata.errors import InputError, listing
from ethomata.recordings import cells
from ethomata.recordings.cells import Cells
from ethomata.recordings.grids import Grid
from ethomata.recordings.names import plain

Reading = Callable[[Cells], pl.Series]
Wanted = Mapping[str, tuple[int | None, Reading]]

_UNIT = re.compile(r"\s*[(\[]([^()\[\]]{0,20})[)\]]$")
_HINTS: dict[Reading, type[pl.DataType]] = {
    cells.whole_numbers: pl.Int64,
    cells.names: pl.Categorical,
    cells.actions: pl.Categorical,
}


def key_of(title: str) -> str:
    """A column's title without its case, punctuation and bracketed unit."""
    return plain(_UNIT.sub("", title))


def unit_of(title: str) -> str:
    found = _UNIT.search(title) or re.search(r"[_ ]([^_ ]+)$", title)
    return found[1].strip().lower() if found else ""


@dataclass(frozen=True)
class Table:
    """The rows of `grid` from `top[start]` on, under `header`."""

    grid: Grid
    header: list[str]
    start: int

    @property
    def place(self) -> str:
        return self.grid.place

    @cached_property
    def keys(self) -> list[str]:
        return [key_of(title) for title in self.header]

    def find(self, *titles: str) -> int | None:
        """The position of the first of these titles that the header has: as spelt, or else loosely."""
        for title in titles:
            for known, sought in (self.header, title), (self.keys, key_of(title)):
                if sought in known:
                    return known.index(sought)
        return None

    def need(self, *titles: str, remedy: str = "Add it, or rename the column that holds it.") -> int:
        at = self.find(*titles)
        if at is None:
            has = listing(title[:40] for title in self.header)
            raise InputError(f'{self.place}: there is no column "{titles[0]}" (it has {has}). {remedy}')
        return at

    def read(self, wanted: Wanted) -> pl.DataFrame:
        """`row`, and each wanted column that has a position. Empty rows and repeated headers go."""
        present = {name: (at, reading) for name, (at, reading) in wanted.items() if at is not None}
        self._refuse_stray_cells()
        body = self.grid.body(self.start, {at: _HINTS.get(how, pl.Float64) for at, how in present.values()})
        body = self._without_padding(body)
        if body.is_empty():
            raise InputError(f"{self.place}: there are no rows under the header. Export the file again.")
        columns = {
            name: reading(Cells(body[str(at)], body["row"], self.place, self.header[at], self.grid.separator))
            for name, (at, reading) in present.items()
        }
        return pl.DataFrame({"row": body["row"], **columns})

    def _refuse_stray_cells(self) -> None:
        for row in self.grid.top[self.start :]:
            if any(row[len(self.header) :]):
                raise InputError(
                    f'{self.place}: the row "{self.grid.separator.join(row)[:60]}" has more cells than the '
                    "header. Put quotes round cells that hold the separator, or add the missing title."
                )

    def _without_padding(self, body: pl.DataFrame) -> pl.DataFrame:
        columns = [column for column in body if column.name != "row"]
        if any(column.dtype.is_numeric() and not column.has_nulls() for column in columns):
            return body
        padding = [
            pl.col(column.name).str.strip_chars().fill_null("").is_in(["", self.header[int(column.name)]])
            if column.dtype == pl.String
            else pl.col(column.name).is_null()
            for column in columns
        ]
        return body.filter(~pl.all_horizontal(padding))


def table_under(grid: Grid, *needed: Iterable[str]) -> Table | None:
    """The table under the first row that has a title from each of the `needed` lists."""
    choices = [{key_of(title) for title in titles} for titles in needed]
    for at, row in enumerate(grid.top):
        keys = {key_of(cell) for cell in row if not is_number(cell)}
        if all(keys & choice for choice in choices):
            return Table(grid, row, at + 1)
    return None


def first_table(grid: Grid) -> Table:
    """The table under the first row that is as wide as the rows below it, which a title line is not."""
    filled = [sum(map(bool, row)) for row in grid.top]
    usual = sorted(filled)[len(filled) // 2]
    at = next(at for at, count in enumerate(filled) if count >= usual)
    return Table(grid, grid.top[at], at + 1)


def is_number(cell: str) -> bool:
    return re.fullmatch(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?", cell) is not None
