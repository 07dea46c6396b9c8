"""Tell what a file or object is, and hand it to its reader."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from ethomata.errors import InputError
from ethomata.recordings.drafts import Draft, Request
from ethomata.recordings.formats import logs, tidy
from ethomata.recordings.grids import Grid, frame_grid, text_grid
from ethomata.study.text import start_of


@contextmanager
def refusing_damage(place: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, csv.Error, UnicodeError, OSError) as error:
        cause = str(error).partition("\n")[0][:150]
        raise InputError(f"{place}: the file is damaged ({cause}). Export it again.") from None


def grid_of(given: Any, place: str) -> Grid:
    if isinstance(given, Path):
        if start_of(given, 4) == b"PAR1":
            return frame_grid(pl.scan_parquet(given, glob=False), place)
        return text_grid(given)
    if isinstance(given, pl.DataFrame | pl.LazyFrame):
        return frame_grid(given.lazy(), place)
    if hasattr(given, "iloc"):
        columns = [
            pl.Series(str(name), column.to_numpy())
            if column.dtype.kind in "fiubM" and not column.hasnans
            else pl.Series(str(name), column.astype(str).where(column.notna(), "").tolist())
            for name, column in given.items()
        ]
        return frame_grid(pl.LazyFrame(columns), place)
    raise InputError(f"{place}: a {type(given).__name__} cannot be read. Give a path or a data frame.")


def drafts_of(given: Any, place: str, request: Request) -> list[Draft]:
    with refusing_damage(place):
        grid = grid_of(given, place)
        return (logs if request.inputs or request.outputs else tidy).read(grid, request)
