"""A grid with a header: columns found by name, and read as numbers, times or names."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import polars as pl

from ethomata.errors import InputError, listing
from ethomata.recordings import cells
from ethomata.recordings.cells import Cells
from ethomata.recordings.grids import Grid, TextGrid, stray_cells
from ethomata.recordings.names import plain

Reading = Callable[[Cells], pl.Series]
Wanted = Mapping[str, tuple[int | None, Reading]]

_UNIT = re.compile(
    r"\s?[(\[]([^()\[\]]{0,20})[)\]]$|[_ ](px|pixels?|[cmuµμk]?m|[muµμn]?s|m?sec|seconds|rad|deg|degrees)$"
    r"|(?<=time)[_ ](min|minutes|h|hours|days)$",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[-+\u2212]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_DECIMAL_COMMA = re.compile(r"-?[\d.]+,\d+")
_TOTALS = ("total", "totals", "grand total", "sum")
_HINTS: dict[Reading, type[pl.DataType]] = {
    cells.whole_numbers: pl.Int64,
    cells.names: pl.Categorical,
    cells.keywords: pl.Categorical,
}


@lru_cache(4096)
def key_of(title: str) -> str:
    """A column's title without its case, punctuation and unit."""
    return plain(_UNIT.sub("", unicodedata.normalize("NFKC", title)))


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


@dataclass(frozen=True)
class Table:
    """The rows of `grid` from `top[start]` on, under `header` and perhaps a row of `units`."""

    grid: Grid
    header: list[str]
    start: int
    units: tuple[str, ...] = ()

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

    def need(self, *titles: str, remedy: str = "Export the file again, with that column.") -> int:
        at = self.find(*titles)
        if at is None:
            has = listing(title[:40] for title in self.header)
            raise InputError(f'{self.place}: there is no column "{titles[0]}" (it has {has}). {remedy}')
        return at

    def first_cells(self, at: int) -> list[str]:
        """Those of a column that lie in the grid's top."""
        return [row[at] for row in self.grid.top[self.start :] if at < len(row)]

    def unit(self, at: int) -> str:
        if found := _UNIT.search(self.header[at]):
            return "".join(found.groups("")).lower()
        return self.units[at].strip("()[] ").lower() if at < len(self.units) else ""

    def read(self, wanted: Wanted) -> pl.DataFrame:
        """`row`, and each wanted column that has a position. Empty rows and repeated headers go."""
        present = {name: (at, reading) for name, (at, reading) in wanted.items() if at is not None}
        for row in self.grid.top[self.start :]:
            if any(row[len(self.header) :]):
                raise stray_cells(f'{self.place}, in the row "{self.grid.separator.join(row)[:60]}"')
        commas = self._has_decimal_commas([at for at, _ in present.values()])
        hints = {at: pl.String if commas else _HINTS.get(how, pl.Float64) for at, how in present.values()}
        body = self.grid.body(self.start, hints)
        body = _without_total(self._without_padding(body))
        if body.is_empty():
            raise InputError(f"{self.place}: there are no rows under the header. Export the file again.")
        rows, separator, from_text = body["row"], self.grid.separator, isinstance(self.grid, TextGrid)
        columns = {
            name: reading(
                Cells(
                    body[str(at)],
                    rows,
                    self.place,
                    self.header[at],
                    separator,
                    self.unit(at),
                    from_text,
                    commas,
                )
            )
            for name, (at, reading) in present.items()
        }
        return pl.DataFrame({"row": rows, **columns})

    def _has_decimal_commas(self, columns: list[int]) -> bool:
        rows = self.grid.top[self.start :] if self.grid.separator != "," else []
        return any(
            _DECIMAL_COMMA.fullmatch(row[at]) for row in rows for at in columns if at < len(row) and "," in row[at]
        )

    def _without_padding(self, body: pl.DataFrame) -> pl.DataFrame:
        columns = [column for column in body if column.name != "row"]
        if any(column.dtype.is_numeric() and not column.has_nulls() for column in columns):
            return body
        padding = [
            pl.col(column.name)
            .cast(pl.String)
            .str.strip_chars()
            .fill_null("")
            .is_in(["", self.header[int(column.name)]])
            if isinstance(column.dtype, pl.String | pl.Categorical)
            else pl.col(column.name).is_null()
            for column in columns
        ]
        return body.filter(~pl.all_horizontal(padding))


def _without_total(body: pl.DataFrame) -> pl.DataFrame:
    """A spreadsheet's last row of sums would pass for one more agent or recording."""
    for column in body if len(body) > 1 else ():
        if str(last := column[-1]).strip().lower() in _TOTALS and (column.cast(pl.String) == last).sum() == 1:
            return body.head(-1)
    return body


def table_under(grid: Grid, *needed: Iterable[str]) -> Table | None:
    """The table under the first row that has a title from each of the `needed` lists."""
    choices = [{key_of(title) for title in titles} for titles in needed]
    for at, row in enumerate(grid.top[: preamble(grid)]):
        keys = set(map(key_of, row))
        if all(keys & choice for choice in choices):
            return table_at(grid, at)
    return None


def first_table(grid: Grid) -> Table:
    """The table under the row with the most titles. A line above the header has fewer."""
    rows = grid.top[: preamble(grid)]
    titles = [len({cell for cell in row if cell and not is_number(cell)}) for row in rows]
    return table_at(grid, titles.index(max(titles)))


def table_at(grid: Grid, header: int) -> Table:
    """The table under this row of the top, past any rows of units or of longer titles."""
    start = header + 1
    below = grid.top[start : start + 4]
    numeric = [at for at, cell in enumerate(below[-1] if below else []) if is_number(cell)]
    for row in below:
        over_numbers = [row[at].lower() for at in numeric if at < len(row)]
        if set(row) - {"", "-"} and all(cell.lstrip("+-") in (*cells.BLANKS, "inf") for cell in over_numbers):
            break
        if any(re.match(r"[-+.]?\d", cell) and not cell.startswith("1/") for cell in over_numbers):
            break
        start += 1
    units = tuple(grid.top[start - 1]) if start > header + 1 else ()
    return Table(grid, grid.top[header], start, units)


def preamble(grid: Grid) -> int:
    """How many rows of the top may be titles: up to the first that is mostly numbers, that one included."""
    for at, row in enumerate(grid.top):
        if 2 * sum(map(is_number, row[:12])) > max(sum(map(bool, row[:12])), 4):
            return at + 1
    return min(len(grid.top), 100)


def headless_table(grid: Grid, titles: Sequence[str], widths: Sequence[int], whole: Sequence[int]) -> Table | None:
    """A table without a header, if it has one of these widths and whole numbers in these columns."""
    start = preamble(grid) - 1
    first = grid.top[start]
    width = max(at for at, cell in enumerate(first) if cell) + 1
    if any(2 * sum(map(bool, row)) > width for row in grid.top[:start]) or width not in widths:
        return None
    numeric = all(is_number(cell) or cell.lower() in (*cells.BLANKS, "inf") for cell in first[:width])
    if numeric and all(re.fullmatch(r"[-\u2212]?\d+([.,]0*(e\+\d+)?)?", first[at]) for at in whole):
        return Table(grid, list(titles[:width]), start)
    return None
