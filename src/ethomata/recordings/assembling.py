"""From a draft to a checked recording."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from ethomata.errors import InputError
from ethomata.recordings.cleaning import brisk_step, without_blanks, without_jumps
from ethomata.recordings.drafts import POSTURE, Draft, is_posture
from ethomata.recordings.ordering import apart_from_objects, in_order, objects_by_frame, with_ids
from ethomata.recordings.projection import to_metres
from ethomata.recordings.recording import Log, Recording, Tracks
from ethomata.recordings.resampling import evened
from ethomata.recordings.sheets import Entry
from ethomata.recordings.timing import DATES_FROM, with_frames
from ethomata.study.schema import Study

# In metres a second.
_FASTEST = 150


def assembled(draft: Draft, name: str, study: Study, entry: Entry) -> Recording:
    draft, objects = apart_from_objects(with_ids(draft), study)
    timed = "frame" not in draft.table.columns
    draft = with_frames(draft, entry.fps or study.fps)
    if not timed and entry.fps:
        draft = replace(draft, fps=entry.fps)
    draft = in_order(draft)
    objects = objects_by_frame(objects, draft)
    if not draft.is_log:
        _check_columns(draft, study)
        draft, objects = _projected(without_blanks(draft), objects, study)
        if timed and draft.in_degrees and draft.start_time < DATES_FROM:
            _check_pace(draft)
        draft = without_jumps(draft, study.cleaning)
    if draft.uneven:
        draft = evened(draft)
    table = draft.table
    group, animal = (_constant(table, column) for column in ("@group", "@animal"))
    y_axis = study.y_axis or (_constant(table, "@y_axis") or draft.y_axis).lower()
    if y_axis not in ("up", "down"):
        raise InputError(f'{draft.place}: y_axis is "{y_axis}". Write up or down.')
    unlabelled = pl.Series("action", [None], pl.String).new_from_index(0, len(table))
    actions = table.get_column("action", default=unlabelled).cast(pl.String)
    first = ["id", "frame", "action", *([] if draft.is_log else ["x", "y"])]
    rest = [name for name in table.columns if name not in (*first, "@group", "@animal", "@y_axis")]
    table = pl.DataFrame([actions if name == "action" else table[name] for name in first + rest])
    shared: dict[str, Any] = {
        "name": name,
        "source": draft.place,
        "format": draft.format,
        "fps": draft.fps,
        "start_time": draft.start_time,
        "first_frame": draft.first_frame,
        "group": entry.group or group,
        "animal": entry.animal or animal,
        "mended": draft.mended,
        "notes": draft.notes,
    }
    if draft.is_log:
        return Log(table=table, inputs=draft.inputs, outputs=draft.outputs, **shared)
    tracks = Tracks(
        table=table,
        objects=objects,
        posture=tuple(filter(is_posture, table.columns)),
        y_axis="up" if y_axis == "up" else "down",
        origin=draft.origin,
        points=draft.points,
        landmarks=draft.landmarks,
        **shared,
    )
    return _calibrated(tracks, entry)


def _constant(table: pl.DataFrame, column: str) -> str | None:
    if column not in table.columns:
        return None
    values = table[column].drop_nulls().unique()
    return str(values[0]) if len(values) == 1 else None


def _check_columns(draft: Draft, study: Study) -> None:
    table = draft.table
    for name in study.senses.columns:
        if name not in table.columns:
            raise InputError(
                f'{draft.place}: there is no column "{name}", which the study names in senses.columns. '
                "Convert the file to a table and add the column, or take it out of the study."
            )
    if "heading" in table.columns and draft.points is None:
        headings = table["heading"].to_numpy()
        largest = max(np.fmax.reduce(headings), -np.fmin.reduce(headings))
        # Radians that are left to add up may be as large, but they never leap by more than a full turn.
        if 20 < largest <= 360:
            follows = np.diff(table["frame"].to_numpy()) == 1
            if (np.abs(np.diff(headings))[follows] > 7).any():
                raise InputError(
                    f"{draft.place}: the heading reaches {largest:g}, so it seems to be in degrees. "
                    'Name the column "heading_deg", or give radians.'
                )


def _check_pace(draft: Draft) -> None:
    """A spreadsheet turns dates into numbers of days, which would pass for seconds."""
    if _FASTEST < (speed := brisk_step(draft.table) * (draft.fps or 0)) < np.inf:
        raise InputError(
            f"{draft.place}: if its times are seconds, the agents travel {speed:,.0f} metres a second. "
            "Write seconds, or dates like 2024-01-31 14:05:00."
        )


def _projected(draft: Draft, objects: pl.DataFrame, study: Study) -> tuple[Draft, pl.DataFrame]:
    if np.isnan(np.fmax.reduce(draft.table["x"].to_numpy())):
        raise InputError(f"{draft.place}: no row has a position. Check the tracking, and export it again.")
    if not draft.in_degrees:
        return draft, objects
    seen = draft.table["frame", "x", "y"].drop_nans()
    wrong = seen.filter((pl.col("x").abs() > 360) | (pl.col("y").abs() > 90))
    for _, longitude, latitude in wrong.head(1).rows():
        raise InputError(
            f"{draft.place}: longitude {longitude:g}, latitude {latitude:g} is not on Earth. "
            "Give degrees, or name the columns x and y."
        )
    if study.origin is None and (study.arena.drawn or study.places):
        raise InputError(
            f"{draft.place}: it has longitude and latitude, but the study does not say from where the metres "
            "of its arena and places run. Add origin = [longitude, latitude]."
        )
    origin = study.origin or seen.sort("frame", "x", "y").select("x", "y").row(0)

    def in_metres(table: pl.DataFrame) -> pl.DataFrame:
        x, y = to_metres(table["x"].to_numpy(), table["y"].to_numpy(), origin)
        return table.with_columns(x=x, y=y)

    draft = draft.note(f"x and y are metres east and north of longitude {origin[0]:g}, latitude {origin[1]:g}")
    return replace(draft, table=in_metres(draft.table), origin=origin), in_metres(objects)


def _calibrated(tracks: Tracks, entry: Entry) -> Tracks:
    if not entry.calibrates:
        return tracks
    if tracks.origin:
        raise InputError(f"{tracks.source}: degrees take no scale or origin. Empty those cells of the sheet.")
    scale, left, top = entry.scale or 1.0, entry.origin_x or 0.0, entry.origin_y or 0.0
    moved = (pl.col("x") - left) * scale, (pl.col("y") - top) * scale
    lengths = [pl.col(name) * scale for name in tracks.posture if name != POSTURE + "bend"]
    return replace(
        tracks,
        table=tracks.table.with_columns(*moved, *lengths),
        objects=tracks.objects.with_columns(moved),
        landmarks={name: ((x - left) * scale, (y - top) * scale) for name, (x, y) in tracks.landmarks.items()},
    )
