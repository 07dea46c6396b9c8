"""Tables out, as CSV or Parquet."""

import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

import polars as pl
import polars.selectors as cs

from ethomata.errors import InputError
from ethomata.recordings.bouts import Bouts
from ethomata.recordings.names import shielded
from ethomata.recordings.projection import to_degrees
from ethomata.recordings.recording import TIME, Recording, Tracks
from ethomata.saving import replacing

_FIRST_COLUMNS = ("recording", "frame", "time", "id", "kind", "x", "y", "heading", "carrying", "action")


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


def tidy_table(recording: Recording) -> pl.DataFrame:
    """The recording as a table that reads back as the same, frame by frame."""
    table = recording.table.with_columns(pl.col("id").cast(pl.String))
    time = pl.col(TIME) if TIME in table.columns else None
    if isinstance(recording, Tracks) and len(recording.objects):
        table = pl.concat([table.with_columns(kind=pl.lit("agent")), recording.objects], how="diagonal")
        time = None if time is None else time.max().over("frame")
    if time is None and recording.fps:
        time = recording.start_time + (pl.col("frame") - recording.first_frame) / recording.fps
    if time is not None and "time" not in table.columns:
        table = table.with_columns(time=time.round(9))
    about = {"recording": recording.name, "group": recording.group, "animal": recording.animal}
    if isinstance(recording, Tracks) and recording.y_axis == "down":
        about["y_axis"] = "down"
    table = table.with_columns(
        pl.lit(value).alias(name) for name, value in about.items() if value and name not in table.columns
    )
    first = [name for name in _FIRST_COLUMNS if name in table.columns]
    table = table.select(*first, pl.exclude(*first, TIME)).sort("frame", maintain_order=True)
    return as_given(recording, table)


def tidy_bouts(labels: Sequence[Bouts]) -> pl.DataFrame:
    """Bouts as a plain table, in their own unit."""
    if len({bouts.unit for bouts in labels}) > 1:
        raise InputError(f"{labels[0].place}: some of the labels count frames and some seconds. Convert them apart.")
    unit = "frame" if labels[0].unit == "frames" else "time"
    tables = []
    for bouts in labels:
        own = (
            Path(bouts.place).stem
            if sum(other.place == bouts.place for other in labels) == 1
            else next(reversed(bouts.hints), None)
        )
        name = bouts.recording or (own if len(labels) > 1 else None)
        ends = (pl.col(end).round(9).alias(f"{end}_{unit}") for end in ("start", "end"))
        tables.append(
            bouts.table.sort("start", "row").select(
                *[pl.lit(name).alias("recording")] * bool(name), "id", *ends, "action"
            )
        )
    return pl.concat(tables, how="diagonal")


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
