"""Rows and columns, wherever they lie: in text, a workbook, Parquet or a data frame."""

import csv
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from ethomata.errors import InputError
from ethomata.recordings.cells import own_categories
from ethomata.recordings.limits import MAX_COLUMNS, MAX_LINE_BYTES, check_unpacked
from ethomata.recordings.names import unshielded
from ethomata.study.text import decoded, start_of

TOP_ROWS = 150
_TOP_BYTES = 2**14
_HEAD_BYTES = 2**20
_FEWEST_LINES = 12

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
    last_line: str

    def body(self, start: int, columns: Hints) -> pl.DataFrame:
        if start >= len(self.top):
            return pl.DataFrame(schema={"row": pl.UInt32} | {str(at): pl.String for at in columns})
        self._refuse_a_cut_end(start)
        # One column more than the header has would catch cells that a stray separator pushed along.
        width = max(*map(len, self.top[max(start - 1, 0) :]), max(columns) + 1)
        typed = {at: own_categories() if kind == pl.Categorical else kind for at, kind in columns.items()}
        try:
            table = self._read(start, {**typed, width: pl.Int8})
        except pl.exceptions.ComputeError:
            table = self._read(start, dict.fromkeys([*columns, width], pl.String))
        beyond = table.drop_in_place(str(width))
        if beyond.count() and (filled := beyond.cast(pl.String).str.contains(r"\S")).any():
            raise stray_cells(f"{self.place}, row {table['row'][filled.arg_true()[0]]}")
        return table

    def _read(self, start: int, kinds: Mapping[int, Any]) -> pl.DataFrame:
        table = pl.read_csv(
            self.content,
            has_header=False,
            separator=self.separator,
            skip_lines=self.lines[start],
            schema={str(at): kinds.get(at, pl.String) for at in range(max(kinds) + 1)},
            columns=sorted(kinds),
            missing_columns="insert",
            glob=False,
        )
        return table.with_row_index("row", self.lines[start] + 1)

    def _refuse_a_cut_end(self, start: int) -> None:
        cells = next(csv.reader([self.last_line], delimiter=self.separator))
        if self.last_line.strip() and len(cells) < min(map(len, self.top[max(start - 1, 0) : -1]), default=0):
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
    size = path.stat().st_size
    head = start_of(path, _HEAD_BYTES)
    if size > len(head) and head.count(b"\n") < _FEWEST_LINES:
        head = start_of(path, MAX_LINE_BYTES)
    whole = len(head) >= size
    if not whole and not (head := head[: max(head.rfind(b"\n"), head.rfind(b"\r"), 0)]):
        raise InputError(f"{path}: its first line is longer than 4 MiB. Check that this is a table.")
    match = decoded(head, path)
    text = str(match)
    if "\0" in text:
        raise InputError(f"{path}: it holds NUL bytes, so it is damaged or no format that is read. Export it again.")
    lines = _first_lines(text)
    separator = _separator(lines)
    if match.encoding == "utf_8" and separator != " " and not re.search(r"\r(?!\n|$)", text[: sum(map(len, lines))]):
        with path.open("rb") as file:
            file.seek(max(size - 2 * max(map(len, lines), default=0) - 4096, 0))
            return _grid(str(path), path, separator, lines, file.read())
    text = text if whole else path.read_text(match.encoding).removeprefix("\ufeff")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if separator == " ":
        text = re.sub(r"(?m)^ | $", "", re.sub(" +", " ", text))
    content = text.encode()
    return _grid(str(path), content, separator, _first_lines(text), content)


def _first_lines(text: str) -> list[str]:
    lines: list[str] = []
    length = 0
    for found in re.finditer(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n", text):
        lines.append(found[0])
        length += len(found[0])
        if len(lines) == TOP_ROWS or (length > _TOP_BYTES and len(lines) >= _FEWEST_LINES):
            break
    return lines


def _grid(place: str, content: Path | bytes, separator: str, lines: list[str], end: bytes) -> TextGrid:
    top, numbers = [], []
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 0
    for row in reader:
        if len(row) > MAX_COLUMNS:
            raise InputError(f"{place}: it has more than {MAX_COLUMNS:,} columns. Keep those that you need.")
        cells = list(map(str.strip, row))
        if any(cells) and not cells[0].startswith("sep="):
            top.append(list(map(unshielded, cells)) if "'" in lines[line] else cells)
            numbers.append(line)
        line = reader.line_num
    if not top:
        raise InputError(f"{place}: the file is empty. Export it again.")
    return TextGrid(place, content, separator, top, numbers, end[end.rfind(b"\n") + 1 :].decode(errors="replace"))


def _separator(lines: list[str]) -> str:
    """The mark that cuts most lines into as many cells. A comma may be a decimal, so it loses a tie."""
    lines = [re.sub(r'"[^"]*"', "", line) if '"' in line else line for line in lines]

    def agreement(mark: str) -> int:
        return max(Counter(line.count(mark) for line in lines if mark in line).values(), default=0)

    best = max("\t;,|", key=agreement)
    if agreement(best):
        return best
    return " " if all(" " in line.strip() for line in lines if line.strip()) else ","
