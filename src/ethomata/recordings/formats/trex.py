"""TRex's export, in npz or CSV: a file for each animal."""

import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from ethomata.arrays import Floats
from ethomata.errors import InputError
from ethomata.recordings import cells
from ethomata.recordings.drafts import ONLY_AGENT, Draft, Request
from ethomata.recordings.formats.tidy import USUAL_TITLES, sense_columns
from ethomata.recordings.grids import Grid
from ethomata.recordings.limits import check_unpacked
from ethomata.recordings.poses import Poses, animal_of, draft_of
from ethomata.recordings.recording import TIME
from ethomata.recordings.tables import Table, table_under

FILE_NAME = re.compile(r"(.+)_(?:fish|id)(\d+)")
_CENTRES = ("#wcentroid", "#centroid", "#pcentroid")
_FIELDS = ("time", "missing", "X", "Y", *(axis + source for source in _CENTRES for axis in "XY"))

Fields = Mapping[str, Floats]


def table_in(grid: Grid) -> Table | None:
    table = table_under(grid, ["frame"], ["X" + source for source in _CENTRES])
    heads = table_under(grid, ["frame"], ["X"], ["missing"])
    is_own = heads and "X (cm)" in heads.header and heads.find(*USUAL_TITLES["id"].split()) is None
    return table or (heads if is_own else None)


def fields_of_table(table: Table, request: Request) -> Fields:
    wanted = {name: (table.find(name), cells.numbers) for name in _FIELDS}
    rows = table.read({**wanted, "frame": (table.find("frame"), cells.whole_numbers), **sense_columns(table, request)})
    return {column.name: column.to_numpy() for column in rows}


def fields_of_npz(path: Path, request: Request) -> Fields:
    with zipfile.ZipFile(path) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()), path.stat().st_size, str(path))
    with path.open("rb") as file, np.load(file) as arrays:
        if "frame" not in arrays or not any(name in arrays for name in _FIELDS[2:]):
            raise InputError(f"{path}: this npz file has no frame, X and Y. Give TRex's export of positions.")
        wanted = {*_FIELDS, "frame", "frame_rate", "cm_per_pixel", *request.study.senses.columns}
        return {
            name: arrays[name].astype(np.float64)
            for name in arrays
            if name in wanted or re.fullmatch(r"pose[XY]\d+", name)
        }


def joined(files: Sequence[tuple[Path, Fields]], request: Request) -> list[Draft]:
    """One recording of all the animals."""
    animals, first = [], files[0][1]
    for path, fields in files:
        points = _points(fields)
        if points.keys() != _points(first).keys():
            raise InputError(f"{path}: it has other fields than {files[0][0]}. Export both in the same way.")
        named = FILE_NAME.fullmatch(path.stem)
        columns = {"frame": pl.Series(fields["frame"]).cast(pl.Int64)}
        columns |= {name: pl.Series(fields[name]) for name in ("row", *request.study.senses.columns) if name in fields}
        if "time" in fields and "frame_rate" not in first:
            columns[TIME] = pl.Series(np.where(np.isfinite(fields["time"]), fields["time"], np.nan), nan_to_null=True)
        # TRex can write a guess for a frame in which it lost the animal.
        found = 1.0 - fields.get("missing", np.zeros(len(fields["frame"])))
        x, y = zip(*points.values(), strict=True)
        animals.append(animal_of(named[2] if named else ONLY_AGENT, pl.DataFrame(columns), x, y, [found] * len(x)))
    draft = draft_of(Poses(str(files[0][0]), "TRex", list(_points(first)), animals), request.study)
    return [replace(draft, fps=float(first["frame_rate"][0]) or None if "frame_rate" in first else None)]


def _points(fields: Fields) -> dict[str, tuple[Floats, Floats]]:
    """Plain X and Y are the head. The numbered points are in pixels, and the rest in centimetres."""
    source = next((source for source in _CENTRES if "X" + source in fields), "")
    points = {"centre": (fields["X" + source], fields["Y" + source])}
    if source and "X" in fields:
        points["head"] = (fields["X"], fields["Y"])
    while "cm_per_pixel" in fields and f"poseX{(number := sum(name.startswith('pose') for name in points))}" in fields:
        scale = fields["cm_per_pixel"][0]
        points[f"pose{number}"] = (scale * fields[f"poseX{number}"], scale * fields[f"poseY{number}"])
    return points
