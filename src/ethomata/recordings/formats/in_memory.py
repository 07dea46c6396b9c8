"""pandas frames and movement data sets, taken as they are, without importing either library."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from ethomata.errors import InputError
from ethomata.recordings.drafts import ONLY_AGENT, Draft, Request
from ethomata.recordings.formats import deeplabcut, sleap
from ethomata.recordings.poses import DEFAULT_CONFIDENCE, Poses, animal_of, draft_of
from ethomata.recordings.recording import TIME


def is_pandas(given: Any) -> bool:
    return hasattr(given, "iloc") and hasattr(given, "columns")


def is_xarray(given: Any) -> bool:
    return hasattr(given, "coords") and hasattr(given, "isel")


def polars_of(frame: Any) -> pl.DataFrame:
    """A named index counts as columns."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    return pl.DataFrame([_series(str(name), column) for name, column in frame.items()])


def _series(name: str, column: Any) -> pl.Series:
    if getattr(column.dtype, "tz", None):
        column = column.dt.tz_convert(None)
    if column.dtype.kind in "Mm":
        return pl.Series(name, column.to_numpy().astype(f"{column.dtype.kind}8[us]"))
    if column.dtype.kind in "fiub":
        return pl.Series(
            name,
            column.to_numpy(np.float64, na_value=np.nan) if column.hasnans else column.to_numpy(),
            nan_to_null=True,
        )
    codes, values = column.astype(str).where(column.notna()).factorize()
    return pl.Series(name, [*values, None], pl.String).gather(np.where(codes < 0, len(values), codes))


def from_deeplabcut_frame(frame: Any, place: str, request: Request) -> list[Draft]:
    levels = [name for name in ("individuals", "bodyparts", "coords") if name in frame.columns.names]
    frame = frame.sort_index()
    columns = list(zip(*(frame.columns.get_level_values(name).astype(str) for name in levels), strict=True))
    frames = pl.DataFrame({"frame": frame.index.to_numpy(np.int64)})
    return deeplabcut.from_columns(place, frames, columns, frame.to_numpy(np.float64), request)


def from_movement(dataset: Any, place: str, request: Request) -> list[Draft]:
    """Poses, bounding boxes or positions alone. The dimensions' names are plural in some versions of movement."""
    dataset = dataset if hasattr(dataset, "data_vars") else dataset.to_dataset(name="position", promote_attrs=True)
    if "position" not in dataset.data_vars or list(dataset["space"].values) != ["x", "y"]:
        raise InputError(f"{place}: the data set needs a position in x and y. Select those two.")
    dataset = dataset.rename({name: name[:-1] for name in ("keypoints", "individuals") if name in dataset.coords})
    position = dataset["position"]
    names, ids = (
        [str(name) for name in np.atleast_1d(dataset[axis].values)] if axis in dataset.coords else [default]
        for axis, default in (("keypoint", "centre"), ("individual", ONLY_AGENT))
    )

    def arranged(values: Any, *axes: str) -> Any:
        values = values.expand_dims([axis for axis in axes if axis not in values.dims])
        return values.transpose(*axes).values

    places = arranged(position, "individual", "space", "keypoint", "time")
    scores = arranged(dataset["confidence"], "individual", "keypoint", "time") if "confidence" in dataset else None
    times, fps = dataset["time"].values, dataset.attrs.get("fps")
    if dataset.attrs.get("time_unit", "frames") == "frames" or fps:
        scale = fps if dataset.attrs.get("time_unit") == "seconds" else 1
        when = pl.DataFrame({"frame": np.rint(times * scale).astype(np.int64)})
    else:
        when = pl.DataFrame({TIME: times.astype(np.float64)})
    animals = [
        animal_of(name, when, x, y, *[] if scores is None else [np.broadcast_to(scores[at], x.shape)])
        for at, (name, (x, y)) in enumerate(zip(ids, places, strict=True))
    ]
    least = {"SLEAP": sleap.CONFIDENCE}.get(dataset.attrs.get("source_software"), DEFAULT_CONFIDENCE)
    draft = draft_of(Poses(place, "movement", names, animals, least), request.study)
    return [replace(draft, fps=float(fps) if fps else None)]
