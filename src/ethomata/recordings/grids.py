"""Rows and columns, wherever they lie: in text, a workbook, Parquet or a data frame."""

import csv
import io
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Protocol

import polars as pl

from ethomata.errors import InputError
from ethomata.recordings.limits import MAX_COLUMNS, MAX_LINE_BYTES, check_unpacked
from ethomata.recordings.names import unshielded
from ethomata.study.text import decoded, start_of

TOP_ROWS = 300
TOP_BYTES = 2**18

Hints = Mapping[int, type[pl.DataType]]


class Grid(Protocol):
    """`top` holds the first rows that are not empty, trimmed, from which a format is recognised."""

    @property
    def place(self) -> str: ...
    @property
    def separator(self) -> str: ...
    @property
    def top(self) -> list[list[str]]: ...

    def body(self, start: int, columns: Hints) -> pl.DataFrame:
        """From `top[start]` on: `row`, and the columns named by their position, of the hinted type or not."""
        ...


@dataclass(frozen=True)
class FrameGrid:
    place: str
    frame: pl.LazyFrame
    top: list[list[str]]
    size: int | None = None
    separator: str = ","

    def body(self, start: int, columns: Hints) -> pl.DataFrame:
        chosen = self.frame.select(pl.nth(at).alias(str(at)) for at in columns)
        if self.size is not None:
            check_unpacked(8 * len(columns) * chosen.select(pl.len()).collect().item(), self.size, self.place)
        return chosen.collect().with_row_index("row", 1)


def frame_grid(frame: pl.LazyFrame, place: str, size: int | None = None) -> FrameGrid:
    """`size` is that of the file, if the frame lies in one."""
    return FrameGrid(place, frame, [[name.strip() for name in frame.collect_schema().names()]], size)


@dataclass(frozen=True)
class TextGrid:
    place: str
    content: Path | bytes
    separator: str
    top: list[list[str]]
    lines: list[int]
    widths: list[int]
    last_line: str

    def body(self, start: int, columns: Hints) -> pl.DataFrame:
        if start >= len(self.top):
            return pl.DataFrame(schema={"row": pl.UInt32} | {str(at): pl.String for at in columns})
        self._refuse_a_cut_end(start)
        try:
            table = self._read(start, columns)
        except pl.exceptions.ComputeError:
            table = self._read(start, dict.fromkeys(columns, pl.String))
        for name, kind in table.schema.items():
            if kind in (pl.String, pl.Categorical):
                distinct = table[name].unique().cast(pl.String)
                if marked := distinct.filter(distinct.str.starts_with("'")).to_list():
                    originals = [unshielded(text) for text in marked]
                    table = table.with_columns(pl.col(name).cast(pl.String).replace(marked, originals))
        return table

    def _read(self, start: int, columns: Hints) -> pl.DataFrame:
        width = max(*self.widths[max(start - 1, 0) :], max(columns) + 1)
        table = pl.read_csv(
            self.content,
            has_header=False,
            separator=self.separator,
            skip_lines=self.lines[start],
            schema={str(at): columns.get(at, pl.String) for at in range(width + 1)},
            columns=[*sorted(columns), width],
            missing_columns="insert",
            glob=False,
        )
        table = table.with_row_index("row", self.lines[start] + 1)
        if table[str(width)].count() and len(long := table.filter(pl.col(str(width)).str.contains(r"\S"))):
            raise stray_cells(f"{self.place}, row {long['row'][0]}")
        return table.drop(str(width))

    def _refuse_a_cut_end(self, start: int) -> None:
        cells = next(csv.reader([self.last_line], delimiter=self.separator))
        if self.last_line.strip() and len(cells) < min(self.widths[max(start - 1, 0) : -1], default=0):
            raise InputError(
                f'{self.place}: the file is cut short, within its last row ("{self.last_line[:40]}"). '
                "Copy it again, or delete that row."
            )


def stray_cells(place: str) -> InputError:
    return InputError(
        f"{place}: there are more cells than the header has titles. Put quotes round cells that hold the "
        "separator, or add the missing title."
    )


def text_grid(path: Path) -> TextGrid:
    head = start_of(path, TOP_BYTES)
    if len(head) == TOP_BYTES and head.count(b"\n") < 10:
        head = start_of(path, MAX_LINE_BYTES)
    whole = len(head) == path.stat().st_size
    if not whole:
        head = head[: max(head.rfind(b"\n"), head.rfind(b"\r"), 0)]
        if not head:
            raise InputError(f"{path}: its first line is longer than 4 MiB. Check that this is a table.")
    match = decoded(head, path)
    text = str(match)
    if "\0" in text:
        raise InputError(f"{path}: this is not a format that ethomata reads, or it is damaged.")
    separator = _separator(text)
    content: Path | bytes = path
    if whole or match.encoding != "utf_8" or "\n" not in text or separator == " ":
        text = text if whole else path.read_text(match.encoding).removeprefix("\ufeff")
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if separator == " ":
            text = re.sub(r"(?m)^ +| +$| +(?= )", "", text)
        content, end = text.encode(), text[-TOP_BYTES:]
    else:
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - TOP_BYTES, 0))
            end = file.read().decode(errors="replace")
    top, lines, widths = [], [], []
    reader = csv.reader(io.StringIO(text[:MAX_LINE_BYTES]), delimiter=separator, skipinitialspace=True)
    line = 0
    for row in reader:
        if any(cells := [unshielded(cell.strip()) for cell in row]) and not re.match("sep=", cells[0]):
            if len(cells) > MAX_COLUMNS:
                raise InputError(
                    f"{path}: it has more than {MAX_COLUMNS:,} columns. Keep those that you need."
                )
            top.append(cells)
            lines.append(line)
            widths.append(len(cells))
            if len(top) == TOP_ROWS:
                break
        line = reader.line_num
    if not top:
        raise InputError(f"{path}: the file is empty. Export it again.")
    return TextGrid(str(path), content, separator, top, lines, widths, end.rpartition("\n")[2])


def _separator(text: str) -> str:
    """The mark that cuts most lines into as many cells. A comma may be a decimal, so it loses a tie."""
    lines = [re.sub(r'"[^"]*"', "", line) for line in islice(io.StringIO(text, newline=None), TOP_ROWS)]

    def agreement(mark: str) -> int:
        return max(Counter(line.count(mark) for line in lines if mark in line).values(), default=0)

    best = max("\t;,|", key=agreement)
    if agreement(best):
        return best
    return " " if all(" " in line.strip() for line in lines if line.strip()) else ","
