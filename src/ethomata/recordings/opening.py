"""Tell what a file or object is from its content, and hand it to its reader."""

import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from ethomata.errors import InputError
from ethomata.recordings.bouts import Bouts
from ethomata.recordings.drafts import Draft, Request
from ethomata.recordings.formats import (
    bento,
    boris,
    bout_tables,
    deeplabcut,
    ethovision,
    idtracker,
    in_memory,
    lerobot,
    logs,
    mot,
    movebank,
    ros,
    sleap,
    tidy,
    toxtrac,
    trackmate,
    trex,
)
from ethomata.recordings.grids import Grid, frame_grid, text_grid
from ethomata.recordings.tables import table_under
from ethomata.recordings.workbooks import sheet_grids
from ethomata.study.text import start_of

_SIGNATURES = {
    b"PAR1": "parquet",
    b"\x89HDF": "hdf5",
    b"\x93NUMPY": "npy",
    b"PK\x03\x04": "zip",
    b"#ROSBAG": "bag",
    b"\x89MCAP": "bag",
    b"SQLite format 3": "bag",
}
_NOT_READ = {
    b"\xd0\xcf\x11\xe0": "an old Excel workbook. Save it as xlsx or CSV",
    b"\x1f\x8b": "compressed. Unpack it first",
    b"\x80\x04\x95": "a pickle, which could run code. Give the tracker's CSV or H5 file",
    b"\x80\x05\x95": "a pickle, which could run code. Give the tracker's CSV or H5 file",
    b"<?xml": "XML. Export a table of the tracks, such as TrackMate's spots, as CSV",
    b"MATLAB": "a MATLAB file. Give the tracker's text or CSV file",
    b"version https://git-lfs": "a pointer of Git LFS, not the data. Run git lfs pull",
}
_TRACKERS = (
    deeplabcut.from_grid,
    sleap.from_grid,
    trackmate.from_grid,
    movebank.from_grid,
    ethovision.from_version_3,
    toxtrac.from_grid,
    idtracker.from_grid,
    mot.from_grid,
)


@contextmanager
def refusing_damage(place: str) -> Iterator[None]:
    """A damaged file can make the library that reads it fail in any way at all."""
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError(
            f"{place}: it does not fit in memory, or it is damaged. Split it, or export it again."
        ) from None
    except (Exception, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0][:150] or type(error).__name__
        if cause == "invalid utf-8 sequence":
            raise InputError(f"{place}: some of its text is not UTF-8. Save it again as UTF-8.") from error
        raise InputError(f"{place}: the file is damaged or cut short ({cause}). Export it again.") from error


def container_of(path: Path) -> str:
    if path.is_dir():
        if ros.is_bag(path):
            return "bag"
        raise InputError(f"{path}: this folder is neither a LeRobot set nor a ROS bag. Give the files in it.")
    start = start_of(path, 400)
    if start.startswith(b"{") and path.suffix.lower() == ".boris":
        raise InputError(f"{path}: this is a BORIS project. Export its events, tabular or aggregated.")
    for signature, what in _NOT_READ.items():
        if start.startswith(signature):
            raise InputError(f"{path}: this is {what}.")
    found = next((name for signature, name in _SIGNATURES.items() if start.startswith(signature)), "text")
    if found == "zip":
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
        if "xl/workbook.xml" not in names and not all(name.endswith(".npy") for name in names):
            raise InputError(f"{path}: this archive is neither an xlsx nor an npz file. Unpack it, or save as CSV.")
        return "workbook" if "xl/workbook.xml" in names else "npz"
    return found


def grids_of(given: Any, place: str) -> Sequence[Grid]:
    """The table in a file or data frame, or those of a workbook's sheets."""
    if isinstance(given, pl.DataFrame | pl.LazyFrame):
        return [frame_grid(given.lazy(), place)]
    if in_memory.is_pandas(given):
        return [frame_grid(in_memory.polars_of(given).lazy(), place)]
    if not isinstance(given, Path):
        raise InputError(
            f"{place}: {type(given).__name__} cannot be read. Give a path, data frame or movement data set."
        )
    match container_of(given):
        case "parquet":
            return [frame_grid(pl.scan_parquet(given, glob=False), place, given.stat().st_size)]
        case "workbook":
            return sheet_grids(given)
        case "text":
            return [text_grid(given)]
    raise InputError(f"{place}: a table is needed here. Give a CSV, Parquet or xlsx file.")


def shared_name(path: Path) -> str | None:
    """The recording's name, if this is one of the files that a tracker writes for each animal."""
    for tracker in trex, ethovision:
        if named := tracker.FILE_NAME.fullmatch(path.stem):
            with refusing_damage(str(path)):
                container = container_of(path)
                if container == "npz" or (container == "text" and tracker.table_in(text_grid(path))):
                    return str(named[1])
    return None


def drafts_of(parts: Sequence[Any], place: str, request: Request) -> list[Draft]:
    """`parts` is one file or object, or the files of one recording's animals."""
    given = parts[0]
    with refusing_damage(place):
        if in_memory.is_xarray(given):
            return in_memory.from_movement(given, place, request)
        if in_memory.is_pandas(given) and "coords" in given.columns.names:
            return in_memory.from_deeplabcut_frame(given, place, request)
        match container_of(given) if isinstance(given, Path) else None:
            case "hdf5":
                return _from_hdf5(given, request)
            case "npy":
                return idtracker.from_npy(given)
            case "npz":
                return trex.joined([(path, _trex_fields(path, request)) for path in parts], request)
            case "bag":
                return ros.read(given, request)
            case "parquet" if drafts := lerobot.from_parquet(given, request):
                return drafts
        return _from_grids(parts, place, request)


def labels_of(given: Any, place: str) -> list[Bouts]:
    with refusing_damage(place):
        file = given if isinstance(given, Path) else None
        grids = grids_of(given, place)
        if file and bento.is_annot(grids[0]):
            found = bento.read(file)
        else:
            found = [bouts for grid in grids for bouts in boris.from_grid(grid) or []]
            tables = [grid for grid in grids if bout_tables.is_bouts(grid)] or grids[:1]
            found = found or [bouts for grid in tables for bouts in bout_tables.read(grid)]
        return [replace(bouts, file=file) for bouts in found]


def holds_labels(path: Path) -> bool:
    with refusing_damage(str(path)):
        container = container_of(path)
        if container in ("text", "parquet") or (container == "workbook" and path.stat().st_size < 2**19):
            return _is_labels(grids_of(path, str(path))[0])
        return False


def _is_labels(grid: Grid) -> bool:
    return bento.is_annot(grid) or bout_tables.is_bouts(grid) or boris.table_in(grid) is not None


def _trex_fields(path: Path, request: Request) -> trex.Fields:
    with refusing_damage(str(path)):
        if container_of(path) == "npz":
            return trex.fields_of_npz(path, request)
        table = trex.table_in(grids_of(path, str(path))[0])
        assert table
        return trex.fields_of_table(table, request)


def _from_hdf5(path: Path, request: Request) -> list[Draft]:
    import h5py

    with h5py.File(path, "r", locking=False) as file:
        for reader in sleap.from_hdf5, idtracker.from_hdf5, deeplabcut.from_hdf5:
            if drafts := reader(file, str(path), request):
                return drafts
    raise InputError(f"{path}: this HDF5 file is not DeepLabCut's, SLEAP's or idtracker.ai's. Export a table.")


def _from_grids(parts: Sequence[Any], place: str, request: Request) -> list[Draft]:
    grids = [grid for part in parts for grid in grids_of(part, str(part) if isinstance(part, Path) else place)]
    if request.inputs or request.outputs:
        return logs.read(max(grids, key=lambda grid: len(grid.top)), request)
    mapping = request.study.columns
    if not (mapping.x or mapping.longitude) or not table_under(grids[0], [mapping.x or mapping.longitude or ""]):
        if trex.table_in(grids[0]):
            paths = [part if isinstance(part, Path) else Path(place) for part in parts]
            tables = [table for grid in grids if (table := trex.table_in(grid))]
            return trex.joined(
                [(path, trex.fields_of_table(table, request)) for path, table in zip(paths, tables, strict=True)],
                request,
            )
        if tables := [table for grid in grids if (table := ethovision.table_in(grid))]:
            return ethovision.joined(tables, request)
        for reader in _TRACKERS:
            if drafts := reader(grids[0], request):
                return drafts
    sheets = [grid for grid in grids if tidy.table_in(grid, request)]
    if not sheets and _is_labels(grids[0]):
        raise InputError(f"{place}: these are labels, not tracks. Give them with --labels, beside the tracks.")
    if len(sheets) < 2:
        return tidy.read((sheets or grids)[0], request)
    return [replace(draft, part=getattr(grid, "name", None)) for grid in sheets for draft in tidy.read(grid, request)]
