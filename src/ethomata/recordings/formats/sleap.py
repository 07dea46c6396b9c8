"""SLEAP's project files (.slp), and its analysis files in H5 and CSV."""

import json
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
import polars as pl

from ethomata.errors import InputError
from ethomata.recordings import cells, hdf5
from ethomata.recordings.drafts import ONLY_AGENT, Draft, Request, no_identities
from ethomata.recordings.formats.tidy import point_columns, points_of, sense_columns
from ethomata.recordings.grids import Grid
from ethomata.recordings.limits import check_unpacked
from ethomata.recordings.poses import Animal, Poses, animal_of, animals_in, draft_of
from ethomata.recordings.tables import table_under

# A score is the height of a peak, not a probability, and this is the least that SLEAP keeps by default.
CONFIDENCE = 0.2
_AXES = ("track", "xy", "node", "frame")


def from_grid(grid: Grid, request: Request) -> list[Draft] | None:
    if table_under(grid, ["inst0.track"], ["frame_idx"]):
        raise InputError(f"{grid.place}: it has a row for each frame. Export SLEAP's analysis CSV, or give the .slp.")
    table = table_under(grid, ["track"], ["frame_idx"])
    if table is None or not (points := points_of(table)) or table.find("x") is not None:
        return None
    rows = table.read(
        {
            "id": (table.find("track"), cells.names),
            "frame": (table.find("frame_idx"), cells.whole_numbers),
            "@instance": (table.find("instance.score", "score"), cells.numbers),
            **point_columns(points),
            **sense_columns(table, request),
        }
    )
    # An instance that was placed by hand has no score.
    score = pl.col("@instance") if "@instance" in rows.columns else pl.lit(np.nan)
    tracked = _tracked(rows.with_columns(by_hand=score.is_nan(), score=score), grid.place)
    tracked = tracked.drop("by_hand", "score", "@instance", strict=False)
    poses = Poses(grid.place, "SLEAP", list(points), animals_in(tracked, len(points)), CONFIDENCE)
    draft = draft_of(poses, request.study)
    return [draft.mend(draft.table, "untracked_rows", len(rows) - len(tracked))]


def from_hdf5(file: Any, place: str, request: Request) -> list[Draft] | None:
    if "tracks" in file and "node_names" in file:
        return [_analysis(file, place, request)]
    return _project(file, place, request) if "instances" in file and "metadata" in file else None


def _tracked(rows: pl.DataFrame, place: str) -> pl.DataFrame:
    """One instance for each track and frame: one placed `by_hand`, or else that with the best `score`.

    With no tracks at all, one instance a frame is one animal.
    """
    untracked = not rows["id"].count()
    rows = rows.with_columns(id=pl.lit(ONLY_AGENT)) if untracked else rows.drop_nulls("id")
    if rows.select("id", "frame").is_unique().all():
        return rows
    if untracked and rows.select("by_hand", "frame").is_duplicated().any():
        raise no_identities(place)
    rows = rows.sort("frame", "by_hand", "score", descending=[False, True, True], maintain_order=True)
    return rows.unique(["id", "frame"], keep="first", maintain_order=True)


def _analysis(file: Any, place: str, request: Request) -> Draft:
    described = hdf5.member(file, "tracks").attrs.get("dims")
    axes = list(_AXES) if file.attrs.get("transpose", True) else list(reversed(_AXES))
    axes = axes if described is None else json.loads(described)
    places = hdf5.array(file, "tracks").transpose([axes.index(axis) for axis in _AXES])
    scores = None
    if "point_scores" in file:
        axes.remove("xy")
        scores = hdf5.array(file, "point_scores").transpose([axes.index(axis) for axis in _AXES if axis != "xy"])
        # Points that were placed by hand have a score of 0 in some versions.
        scores[scores == 0] = np.nan
    ids = hdf5.texts(file, "track_names") or [str(number) for number in range(len(places))]
    count, animals = places.shape[-1], []
    for at, (name, (x, y)) in enumerate(zip(ids, places, strict=True)):
        seen = np.flatnonzero(~np.isnan(x).all(axis=0))
        if len(seen):
            # A short track is a fragment, not an animal that is lost for the rest of the video.
            rows = slice(0, count) if seen[-1] - seen[0] >= count // 2 else slice(seen[0], seen[-1] + 1)
            frames = pl.DataFrame({"frame": np.arange(rows.start, rows.stop)})
            own = [] if scores is None else [scores[at, :, rows]]
            animals.append(animal_of(name, frames, x[:, rows], y[:, rows], *own))
    draft = draft_of(Poses(place, "SLEAP", hdf5.texts(file, "node_names"), animals, CONFIDENCE), request.study)
    return replace(draft, fps=_rate(json.loads(file.attrs.get("video_backend_metadata") or "{}")))


def _project(file: Any, place: str, request: Request) -> list[Draft]:
    metadata = hdf5.member(file, "metadata").attrs
    described = json.loads(metadata["json"])
    frames, instances = _records(file, "frames"), _records(file, "instances")
    skeleton_id = np.bincount(instances["skeleton"].astype(np.uint8)).argmax() if len(instances["skeleton"]) else 0
    skeleton = described["skeletons"][skeleton_id]
    # The skeleton has its own order of the file's nodes.
    names = [described["nodes"][node["id"]]["name"] for node in skeleton.get("nx_graph", skeleton)["nodes"]]
    tracks = [str(json.loads(track)[1]) for track in hdf5.texts(file, "tracks_json")]
    check_unpacked(24 * len(names) * len(instances["track"]), file.id.get_filesize(), place)
    rows = pl.DataFrame(
        {
            name: instances[name].astype(np.int64)
            for name in ("frame_id", "track", "instance_type", "point_id_start", "skeleton")
        }
    )
    when = pl.DataFrame({name: frames[name].astype(np.int64) for name in ("frame_id", "video", "frame_idx")})
    rows = rows.with_columns(by_hand=pl.col("instance_type") == 0, score=instances.get("score", 0))
    rows = rows.filter(pl.col("skeleton") == skeleton_id).join(when, on="frame_id", maintain_order="left")
    rows = rows.with_columns(
        id=pl.col("track").replace_strict(range(len(tracks)), tracks, default=None, return_dtype=pl.String),
        frame="frame_idx",
    )
    points = [_records(file, "points"), _records(file, "pred_points")]
    # Early versions put 0,0 at the corner of the first pixel, not at its centre.
    shift = 0.5 if metadata["format_id"] < 1.1 else 0.0
    videos = rows.sort("frame", maintain_order=True).partition_by("video", as_dict=True)
    described_videos = hdf5.texts(file, "videos_json") if "videos_json" in file else []
    backends = [json.loads(video).get("backend") or {} for video in described_videos]
    drafts = []
    for (video,), part in sorted(videos.items()) or [((0,), rows)]:
        tracked = _tracked(part, place)
        animals = [
            _animal(name, own, points, len(names), shift)
            for (name,), own in tracked.partition_by("id", as_dict=True).items()
        ]
        draft = draft_of(Poses(place, "SLEAP", names, animals, CONFIDENCE), request.study)
        draft = draft.mend(draft.table, "untracked_rows", len(part) - len(tracked))
        backend = backends[video] if video < len(backends) else {}
        part_name = _video_name(backend, video) if len(videos) > 1 else None
        drafts.append(replace(draft, part=part_name, fps=_rate(backend)))
    return drafts


def _records(file: Any, name: str) -> dict[str, Any]:
    """A table's fields. SLEAP's web version writes a plain matrix, with the fields' names beside it."""
    values = hdf5.array(file, name)
    if values.dtype.names:
        return {field: values[field] for field in values.dtype.names}
    fields = json.loads(hdf5.member(file, name).attrs["field_names"])
    return dict(zip(fields, values.reshape(-1, len(fields)).T, strict=True))


def _animal(name: str, rows: pl.DataFrame, points: list[dict[str, Any]], count: int, shift: float) -> Animal:
    x, y, scores = np.full((3, len(rows), count), np.nan)
    for kind, table in enumerate(points):
        chosen = np.flatnonzero(rows["instance_type"].to_numpy() == kind)
        at = rows["point_id_start"].to_numpy()[chosen, None] + np.arange(count)
        x[chosen] = np.where(table["visible"][at], table["x"][at] - shift, np.nan)
        y[chosen] = table["y"][at] - shift
        if "score" in table:
            scores[chosen] = table["score"][at]
    return animal_of(name, rows[["frame"]], x.T, y.T, scores.T)


def _rate(backend: dict[str, Any]) -> float | None:
    """Only recent versions save it."""
    fps = backend.get("fps")
    return float(fps) if isinstance(fps, int | float) and 0 < fps < np.inf else None


def _video_name(backend: dict[str, Any], video: int) -> str:
    path = backend.get("filename")
    return f"{video}_{PureWindowsPath(path).stem}" if isinstance(path, str) and path != "." else str(video)
