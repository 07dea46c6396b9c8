"""LeRobot's data sets: Parquet files of vectors, whose names and rate are in meta/info.json."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ethomata.errors import InputError
from ethomata.recordings.drafts import Draft, Request
from ethomata.recordings.formats.logs import narrowed
from ethomata.recordings.limits import MAX_COLUMNS, MAX_DESCRIPTION_BYTES, check_unpacked
from ethomata.recordings.recording import TIME
from ethomata.study.text import start_of

_INFO = Path("meta", "info.json")
_VECTORS = {"observation.state": "state", "observation.environment_state": "environment", "action": "command"}


def tables_of(path: Path) -> list[Path]:
    """The tables of the data set, if this is the folder or the info.json of one."""
    folder = path.absolute().parents[1] if path.absolute().match(_INFO.as_posix()) else path
    return sorted((folder / "data").rglob("*.parquet")) if (folder / _INFO).is_file() else []


def info_above(table: Path) -> Path | None:
    """The description of the data set in which this file lies."""
    return next((folder / _INFO for folder in table.absolute().parents[:4] if (folder / _INFO).is_file()), None)


def from_parquet(path: Path, request: Request) -> list[Draft] | None:
    frame = pl.scan_parquet(path, glob=False)
    schema = frame.collect_schema()
    vectors = [name for name in _VECTORS if name in schema]
    if "episode_index" not in schema or "frame_index" not in schema or "action" not in schema:
        return None
    if not any(schema[name].is_nested() for name in vectors):
        return None
    info = _info(path)
    first = sum(np.size(cell) for row in frame.select(vectors).head(1).collect().rows() for cell in row)
    check_unpacked(8 * (3 + first) * frame.select(pl.len()).collect().item(), path.stat().st_size, str(path))
    timed = ["timestamp"] * ("timestamp" in schema and not info.get("fps"))
    rows = frame.select("episode_index", "frame_index", *vectors, *timed).collect().with_row_index("row", 1)
    columns = {}
    for vector in vectors:
        values = pl.concat_list(pl.col(vector).arr.to_list() if schema[vector] == pl.Array else vector)
        width = rows.select(values.list.len().max()).item() or 0
        if width > MAX_COLUMNS:
            raise InputError(f'{path}: "{vector}" has over {MAX_COLUMNS:,} values a row. Leave it out.')
        rows = rows.with_columns(values.alias(vector))
        for at, joint in enumerate(_joints(info.get("features", {}).get(vector, {}).get("names"), width)):
            value = pl.col(vector).list.get(at, null_on_oob=True).cast(pl.Float64).fill_null(float("nan"))
            columns[f"{_VECTORS[vector]}.{joint}"] = value
    outputs = tuple(name for name in columns if name.startswith("command."))
    inputs = tuple(name for name in columns if name not in outputs)
    if timed:
        columns[TIME] = pl.col("timestamp").cast(pl.Float64)
    table = rows.select("row", "episode_index", frame=pl.col("frame_index").cast(pl.Int64), **columns)
    episodes = table.partition_by("episode_index", as_dict=True, include_key=False)
    fps = float(info["fps"]) if info.get("fps") else None
    drafts = [
        Draft(
            place=str(path),
            format="LeRobot",
            table=part,
            name=f"episode_{episode:06d}",
            fps=fps,
            inputs=inputs,
            outputs=outputs,
        )
        for (episode,), part in sorted(episodes.items())
    ]
    if not info:
        drafts = [draft.note(f"no {_INFO} lies above the file, so the joints are numbered") for draft in drafts]
    return [narrowed(draft, request) for draft in drafts]


def _info(table: Path) -> dict[str, Any]:
    path = info_above(table)
    try:
        return dict(json.loads(start_of(path, MAX_DESCRIPTION_BYTES))) if path else {}
    except (ValueError, TypeError, RecursionError):
        raise InputError(f"{path}: the file is damaged. Copy the data set again.") from None


def _joints(names: Any, width: int) -> list[str]:
    """The names come as a list, as a list within a list, or as lists under the names of parts."""
    groups = list(names.values()) if isinstance(names, dict) else names or []
    flat = [name for group in groups for name in (group if isinstance(group, list) else [group])]
    if len(flat) == width and all(isinstance(name, str) for name in flat) and len(set(flat)) == width:
        return flat
    return [str(at) for at in range(width)]
