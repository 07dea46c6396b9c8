"""`init`: a commented study, and a sheet of recordings, drafted from the data."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import polars as pl

from ethomata.errors import listing
from ethomata.progress import say, steps
from ethomata.recordings.opening import labels_of
from ethomata.recordings.outlines import UNMOVED, Camera, Footprint, cameras_of, fitted, footprint_of
from ethomata.recordings.reading import Source, apart_from_labels, files_of, listed, plan_reading, refuse_to_replace
from ethomata.recordings.recording import Recording, Tracks
from ethomata.recordings.sheet_drafts import drafted_sheet, labels_for
from ethomata.recordings.timing import same_rate
from ethomata.recordings.writing import write_table
from ethomata.saving import replacing
from ethomata.study.drafting import study_text
from ethomata.study.loading import load_study
from ethomata.study.schema import Study


@dataclass(frozen=True)
class _Seen:
    """A source's first recording without its rows, and what a draft needs of them all."""

    first: Recording
    footprint: Footprint | None
    kinds: frozenset[str]


def init(
    files: Any,
    output: str | os.PathLike[str] | None = None,
    *,
    labels: Any = None,
    inputs: str | Iterable[str] = (),
    outputs: str | Iterable[str] = (),
) -> str:
    """Draft a study for `files`, and return its text.

    With `output` it is written there, and several files also get a sheet of recordings beside it. Files of
    labels may stand among `files` or in `labels`; otherwise those that lie beside the tracks are looked for.
    """
    tracks, label_files = apart_from_labels(files)
    plan = plan_reading(tracks, Study(), use_labels=False, inputs=inputs, outputs=outputs)
    label_files += listed(labels)
    refuse_to_replace(output, [*files_of(plan), *label_files])
    seen = [_seen(source) for source in steps(plan, "Reading")]
    paths = [part for source in plan for part in source.parts if isinstance(part, Path)]
    on_disk = len(paths) == sum(len(source.parts) for source in plan)
    with_sheet = output is not None and on_disk and (len(plan) > 1 or bool(label_files))
    own_labels = labels_for(plan, label_files) if with_sheet else [None] * len(plan)
    rates = [one.first.fps or _scored_rate(path) for one, path in zip(seen, own_labels, strict=True)]
    remarks = {"": f"It was drafted from {listing([source.name for source in plan], 3)}."}
    keys = _rate_keys(rates, remarks)
    cameras: list[Camera | None] = []
    if footprints := [one.footprint for one in seen if one.footprint]:
        keys |= _track_keys(seen, remarks)
        if "origin" not in keys:
            if with_sheet and len(footprints) == len(plan) > 1:
                cameras = _cameras(footprints, plan, remarks)
            moved = [one.moved(camera) for one, camera in zip(footprints, cameras, strict=False) if camera]
            keys |= _arena_keys(moved or footprints, remarks)
    if output is None:
        return study_text(load_study(keys), remarks)
    folder = Path(output).parent
    sheet_path = _free_name(folder / f"{Path(output).stem}_recordings.csv")
    text = study_text(load_study(keys | ({"recordings": sheet_path.name} if with_sheet else {})), remarks)
    with replacing(output) as file:
        file.write(text.encode())
        if with_sheet:
            write_table(drafted_sheet(plan, rates, cameras, own_labels, folder), sheet_path)
            say(f"Wrote {sheet_path}, with labels for {sum(map(bool, own_labels))} of {len(plan)}.")
    say(f"Wrote {output}. Read it, {'confirm its arena, ' * ('arena' in keys)}and run: ethomata check")
    return text


def _seen(source: Source) -> _Seen:
    recordings = source.read()
    first = replace(recordings[0], table=pl.DataFrame())
    tracks = [recording for recording in recordings if isinstance(recording, Tracks)]
    if not tracks:
        return _Seen(first, None, frozenset())
    whole = replace(tracks[0], table=pl.concat(one.table.select("x", "y") for one in tracks))
    return _Seen(first, footprint_of(whole), frozenset(kind for one in tracks for kind in one.objects["kind"].unique()))


def _scored_rate(labels: Path | None) -> float | None:
    return labels_of(labels, str(labels))[0].fps if labels else None


def _rate_keys(rates: Sequence[float | None], remarks: dict[str, str]) -> dict[str, Any]:
    known = Counter(filter(None, rates))
    if not known:
        remarks["fps"] = "The files do not tell it."
        return {}
    fps = max(known, key=lambda rate: (known[rate], -rate))
    if all(same_rate(rate, fps) for rate in known):
        return {"fps": fps}
    remarks["cleaning"] = f"The files have several frame rates ({listing(f'{rate:g}' for rate in sorted(known))})."
    return {"fps": fps, "cleaning": {"resample": True}}


def _track_keys(seen: Sequence[_Seen], remarks: dict[str, str]) -> dict[str, Any]:
    first = next(one.first for one in seen if isinstance(one.first, Tracks))
    kinds = sorted({kind for one in seen for kind in one.kinds})
    keys: dict[str, Any] = {"objects": {kind: {} for kind in kinds}}
    if len({one.first.y_axis for one in seen if isinstance(one.first, Tracks)}) > 1:
        remarks["y_axis"] = "CONFIRM: the files' formats differ in it, so they are refused until it is given."
    elif first.format != "table" or first.y_axis == "down":
        keys["y_axis"] = first.y_axis
    if first.origin:
        keys["origin"] = first.origin
    if (points := first.points) and len(points.body) + len(points.left_out) > 1:
        keys["agent"] = {
            "centre": points.centre,
            "head": points.head,
            "tail": points.tail,
            "points": points.body,
        }
        remarks["agent"] = (
            "The heading runs from the tail to the head, and `points` give the posture. A list stands "
            f"for their middle. Not on the body: {listing(points.left_out, 30)}."
        )
    if first.landmarks:
        marks = (f"{name} [{x:.4g}, {y:.4g}]" for name, (x, y) in first.landmarks.items())
        remarks["places.base"] = f"Points that stay where they are: {listing(marks, 30)}."
    return keys


def _cameras(footprints: Sequence[Footprint], plan: Sequence[Source], remarks: dict[str, str]) -> list[Camera | None]:
    """Empty unless the camera is seen to have moved."""
    cameras, evidence = cameras_of(footprints) or ([], None)
    remarks["recordings"] = "If the camera moved between files, fill in its scale, origin_x and origin_y."
    if set(cameras) <= {UNMOVED, None}:
        if evidence:
            remarks["recordings"] = f"No move of the camera between files is seen in {evidence}."
        return []
    remarks["recordings"] = f"CONFIRM its scales and origins: they line up {evidence}."
    if unplaced := [source.name for source, camera in zip(plan, cameras, strict=True) if camera is None]:
        doubt = f"The camera moved, but its place is not known for {listing(unplaced)}: fill in its scale and origin."
        remarks["recordings"] += f" {doubt}"
        say(doubt)
    return cameras


def _arena_keys(footprints: Sequence[Footprint], remarks: dict[str, str]) -> dict[str, Any]:
    fit = fitted(footprints)
    if fit is None:
        return {}
    doubt = "The real walls may lie further out." if fit.close else "They fill it poorly, so it is a guess."
    remarks["arena"] = (
        f"CONFIRM: this was fitted round the tracks. {doubt} Correct it (rectangle, circle or polygon, and "
        "obstacles), or delete it if there are no walls."
    )
    return {"arena": fit.arena}


def _free_name(path: Path) -> Path:
    """People fill a sheet in by hand, so an earlier one is never replaced."""
    names = (path.with_stem(f"{path.stem}{number}" if number > 1 else path.stem) for number in count(1))
    return next(name for name in names if not name.exists())
