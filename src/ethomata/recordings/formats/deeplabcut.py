"""DeepLabCut's CSV and H5 files, of one animal or many."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from ethomata.arrays import Floats, Ints
from ethomata.errors import InputError
from ethomata.recordings import cells, hdf5, pickles
from ethomata.recordings.cells import Cells
from ethomata.recordings.drafts import ONLY_AGENT, Draft, Request
from ethomata.recordings.grids import Grid
from ethomata.recordings.names import plain
from ethomata.recordings.poses import Animal, Poses, draft_of
from ethomata.recordings.tables import Table, Wanted, preamble

# The individual that holds the points which belong to no animal.
_UNIQUE = "single"
_AXES = ("x", "y", "likelihood")


def from_grid(grid: Grid, request: Request) -> list[Draft] | None:
    levels = {plain(row[0]): at for at, row in enumerate(grid.top[: preamble(grid)])}
    if not {"bodyparts", "coords"} <= levels.keys():
        return None
    rows = [grid.top[levels[name]] for name in ("individuals", "bodyparts", "coords") if name in levels]
    rows[:-1] = map(_unmerged, rows[:-1])
    columns = list(zip(*rows, strict=False))
    used = [at for at, column in enumerate(columns) if all(column) and column[-1].lower() in _AXES]
    table = Table(grid, ["frame", *(" ".join(column) for column in columns[1:])], levels["coords"] + 1)
    wanted: Wanted = {"frame": (0, _frames), **{str(at): (at, cells.numbers) for at in used}}
    values = table.read(wanted)
    if not values["frame"].is_sorted():
        values = values.sort("frame", maintain_order=True)
    arrays = values.drop("row", "frame").to_numpy()
    return from_columns(grid.place, values["row", "frame"], [columns[at] for at in used], arrays, request)


def _unmerged(row: list[str]) -> list[str]:
    """A workbook merges the cells of a name that several columns share."""
    return pl.Series(row).replace("", None).forward_fill().fill_null("").to_list()


def _frames(index: Cells) -> pl.Series:
    """The rows of a folder of images are named like img0042.png."""
    if index.values.dtype == pl.String:
        index = replace(index, values=index.values.str.replace(r"(?i)^.*?(\d+)\.(png|jpe?g|tiff?|bmp)$", "$1"))
    return cells.whole_numbers(index)


def from_hdf5(file: Any, place: str, request: Request) -> list[Draft] | None:
    """The file is a pandas store, in either of that library's two layouts."""
    stores = [group for name in file if "pandas_type" in (group := hdf5.member(file, name)).attrs]
    if not stores:
        return None
    store = next((group for group in stores if group.name == "/df_with_missing"), stores[0])
    columns: list[Sequence[str]] = []
    arrays: list[Floats] = []
    if hdf5.text(store.attrs["pandas_type"]) == "frame_table":
        rows, attributes = hdf5.array(store, "table"), hdf5.member(store, "table").attrs
        frames = rows["index"]
        for block in (name for name in rows.dtype.names if name.startswith("values_block_")):
            columns += pickles.contents(bytes(attributes[f"{block}_kind"]))
            arrays.append(rows[block])
    elif "block0_items_nlevels" in store.attrs and "axis1" in store:
        frames = hdf5.array(store, "axis1")
        for block in range(store.attrs["nblocks"]):
            items = f"block{block}_items"
            levels = [
                np.array(hdf5.texts(store, f"{items}_level{level}"))[
                    hdf5.array(store, f"{items}_label{level}")
                ].tolist()
                for level in range(store.attrs[f"{items}_nlevels"])
            ]
            columns += zip(*levels, strict=True)
            arrays.append(hdf5.array(store, f"block{block}_values"))
    plain_names = all(len(column) in (3, 4) and all(isinstance(name, str) for name in column) for column in columns)
    if not columns or not plain_names or isinstance(columns[0], str) or frames.dtype.kind not in "iufS":
        raise InputError(
            f"{place}: this pandas store is not DeepLabCut's analysis of a video. Give that, or a CSV file."
        )
    index = pl.Series(frames).cast(pl.String) if frames.dtype.kind == "S" else pl.Series(np.ascontiguousarray(frames))
    table = _frames(Cells(index, pl.int_range(1, len(index) + 1, eager=True), place, "frame")).to_frame("frame")
    return from_columns(
        place,
        table,
        [column[1:] for column in columns],
        arrays[0] if len(arrays) == 1 else np.hstack(arrays),
        request,
    )


def from_columns(
    place: str, frames: pl.DataFrame, columns: Sequence[Sequence[str]], values: Floats, request: Request
) -> list[Draft]:
    """A column of `values` is named by its individual (if there are several), point and coordinate."""
    found = {
        (column[-3] if len(column) > 2 else ONLY_AGENT, column[-2], column[-1].lower()): at
        for at, column in enumerate(columns)
    }
    if len(found) < len(columns) or values.shape != (len(frames), len(columns)):
        raise InputError(f"{place}: its header does not name each column once. Export the file again.")
    ids = list(dict.fromkeys(key[0] for key in found))
    ids = [name for name in ids if name != _UNIQUE] or ids
    names = list(dict.fromkeys(key[1] for key in found if key[0] in ids))
    unique = [] if _UNIQUE in ids else list(dict.fromkeys(key[1] for key in found if key[0] == _UNIQUE))

    def columns_of(name: str, points: list[str]) -> Ints:
        return np.array([[found.get((name, point, axis), -1) for axis in _AXES] for point in points])

    where = np.array([columns_of(name, names) for name in ids])
    if (where[..., :2] < 0).any():
        # A point that an animal lacks is never seen.
        values = np.column_stack([values, np.full(len(values), np.nan)])
        where[where < 0] = len(columns)
    animals = [Animal(name, frames, values, own) for name, own in zip(ids, where, strict=True)]
    poses = Poses(place, "DeepLabCut", names, animals)
    if unique:
        scenery = Animal(_UNIQUE, frames, values, columns_of(_UNIQUE, unique))
        poses = replace(poses, scenery=Poses(place, "DeepLabCut", unique, [scenery]))
    return [draft_of(poses, request.study)]
