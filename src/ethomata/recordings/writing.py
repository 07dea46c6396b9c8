"""Tables out, as CSV or Parquet."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import polars as pl
import polars.selectors as cs

from ethomata.errors import InputError
from ethomata.recordings.names import shielded
from ethomata.recordings.projection import to_degrees
from ethomata.recordings.recording import Recording, Tracks
from ethomata.saving import replacing


def check_table_path(path: str | os.PathLike[str]) -> None:
    """Refuse, before any long work, a path to which no table could be written."""
    target = Path(path)
    if target.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"{path}: a table is written as CSV or Parquet. End the name in .csv or .parquet.")
    if not target.parent.is_dir():
        raise InputError(f"{path}: there is no folder {target.parent}. Make it first.")


def write_table(table: pl.DataFrame | Iterable[pl.DataFrame], path: str | os.PathLike[str]) -> None:
    """Write a table whole or not at all. Pieces are taken one at a time, and may differ in their columns."""
    check_table_path(path)
    as_csv = Path(path).suffix.lower() == ".csv"
    with replacing(path) as file:
        if isinstance(table, pl.DataFrame):
            _write([_plain(table, as_csv).lazy()], file, as_csv)
            return
        # The header is known only after the last piece, so the pieces wait on disk.
        with tempfile.TemporaryDirectory(prefix=".ethomata", dir=Path(path).resolve().parent) as folder:
            waiting = []
            for number, piece in enumerate(table):
                _plain(piece, as_csv).write_ipc(spool := Path(folder, str(number)))
                waiting.append(pl.scan_ipc(spool, glob=False))
            _write(waiting or [pl.LazyFrame()], file, as_csv)


def as_given(recording: Recording, table: pl.DataFrame) -> pl.DataFrame:
    """The table with `longitude` and `latitude` beside `x` and `y`, if the recording came in degrees."""
    if not isinstance(recording, Tracks) or recording.origin is None or "x" not in table.columns:
        return table
    longitude, latitude = to_degrees(table["x"].to_numpy(), table["y"].to_numpy(), recording.origin)
    return table.with_columns(longitude=longitude.round(9), latitude=latitude.round(9))


def _write(pieces: list[pl.LazyFrame], file: BinaryIO, as_csv: bool) -> None:
    whole = pl.concat(pieces, how="diagonal_relaxed")
    if as_csv:
        whole.sink_csv(file)
    else:
        whole.sink_parquet(file)


def _plain(table: pl.DataFrame, as_csv: bool) -> pl.DataFrame:
    table = table.with_columns(cs.float().fill_nan(None), (cs.enum() | cs.categorical()).cast(pl.String))
    if not as_csv:
        return table
    for column in table.select(cs.string()):
        unsafe = {text: shielded(text) for text in column.unique().drop_nulls() if shielded(text) != text}
        if unsafe:
            table = table.with_columns(column.replace(unsafe))
    return table.rename(shielded)
