"""idtracker.ai and idTracker: a row a frame, with every animal side by side.

Their probabilities are about identity, not position, so they set no position aside.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ethomata.arrays import Floats
from ethomata.errors import InputError
from ethomata.recordings import cells, hdf5, pickles
from ethomata.recordings.drafts import Draft, Request
from ethomata.recordings.formats import tidy
from ethomata.recordings.grids import Grid
from ethomata.recordings.names import in_natural_order
from ethomata.recordings.recording import TIME
from ethomata.recordings.tables import Wanted, table_under

# idtracker.ai's tidy CSV and Parquet files.
_TIDY = ("frame", "time", "individual", "x", "y", "probability")


def from_grid(grid: Grid, request: Request) -> list[Draft] | None:
    if table_under(grid, *([title] for title in _TIDY)):
        return [replace(draft, format="idtracker.ai", y_axis="down") for draft in tidy.read(grid, request)]
    table = table_under(grid, ["x1"], ["y1"])
    # With an id, x1 and x2 would be the sides of a box.
    if table is None or table.find("x", *tidy.USUAL_TITLES["id"].split()) is not None:
        return None
    ids = [key[1:] for key in table.keys if re.fullmatch(r"x\d+", key)]
    wanted: Wanted = {
        "frame": (table.find("frame"), cells.whole_numbers),
        TIME: (table.find("seconds", "time"), cells.seconds),
        **{axis + name: (table.need(axis + name), cells.numbers) for name in ids for axis in "xy"},
    }
    rows = table.read(wanted)
    when = rows.select(pl.col(name) for name in ("row", "frame", TIME) if name in rows.columns)
    places = rows.select(axis + name for name in ids for axis in "xy").to_numpy().reshape(len(rows), -1, 2)
    tracker = "idtracker.ai" if table.find("ProbId1") is None else "idTracker"
    return [_draft(grid.place, tracker, places, ids, None, when)]


def from_hdf5(file: Any, place: str, request: Request) -> list[Draft] | None:
    if "trajectories" not in file:
        return None
    ids = [hdf5.text(name) for name in file.attrs.get("identities_labels", [])]
    fps = float(file.attrs.get("frames_per_second", 0))
    return [_draft(place, "idtracker.ai", hdf5.array(file, "trajectories"), ids, fps)]


def from_npy(path: Path) -> list[Draft]:
    """Either a bare array, or a pickled dict that holds one."""
    with path.open("rb") as file:
        old = np.lib.format.read_magic(file) == (1, 0)
        header = (np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0)(file)
        if not header[2].hasobject:
            return [_draft(str(path), "idtracker.ai", np.load(path, mmap_mode="r"), [], None)]
        content = pickles.contents(file.read())
    try:
        saved = content.state[-1][0]
        places = pickles.numbers_in(saved["trajectories"])
    except (AttributeError, TypeError, KeyError, IndexError):
        raise InputError(
            f"{path}: its pickle holds no trajectories, and its code is never run. Give idtracker.ai's file."
        ) from None
    ids = [name for name in saved.get("identities_labels") or [] if isinstance(name, str)]
    fps = float(pickles.numbers_in(saved.get("frames_per_second") or 0))
    return [_draft(str(path), "idtracker.ai", places, ids, fps)]


def _draft(
    place: str,
    tracker: str,
    places: Floats,
    ids: Sequence[str],
    fps: float | None,
    when: pl.DataFrame | None = None,
) -> Draft:
    if places.ndim != 3 or places.shape[2] != 2 or not places.size:
        raise InputError(f"{place}: its array has the shape {places.shape}. Give (frames, animals, 2).")
    count, animals, _ = places.shape
    if len(set(ids)) != animals or len(ids) != animals:
        ids = [str(number + 1) for number in range(animals)]
    when = pl.DataFrame({"frame": np.arange(count)}) if when is None else when
    if when.columns == ["row"]:
        when = when.with_columns(frame=np.arange(count))
    x, y = np.asarray(places, np.float64).T.reshape(2, -1)
    names = pl.Series(ids, dtype=pl.Enum(in_natural_order(ids))).gather(np.repeat(np.arange(animals), count))
    table = pl.concat([when] * animals).with_columns(id=names, x=x, y=y)
    return Draft(place=place, format=tracker, table=table, fps=fps if fps and 0 < fps < np.inf else None, y_axis="down")
