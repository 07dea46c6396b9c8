"""Put rows on to an even clock, without bridging a gap."""

from dataclasses import replace

import numpy as np
import polars as pl

from ethomata.arrays import Floats, Ints
from ethomata.errors import InputError
from ethomata.recordings.drafts import Draft, is_posture
from ethomata.recordings.recording import TIME, Recording, Tracks

MAX_UPSAMPLING = 20
# Samples further apart than this many usual steps have a gap between them.
_GAP = 1.75


def evened(draft: Draft) -> Draft:
    """A draft with uneven times, on the frames of its own rate."""
    assert draft.fps
    clock = (draft.table[TIME].to_numpy() - draft.start_time) * draft.fps
    # A line between fixes that are minutes apart would only make up places.
    table = _on_frames(draft.table, clock, 1.0, between=not draft.is_log and draft.fps >= 0.1)
    rate = f"{draft.fps:g} frames a second" if draft.fps >= 1 else f"a frame every {1 / draft.fps:g} s"
    return draft.mend(table, "uneven_samples", int((np.abs(clock - np.rint(clock)) > 0.05).sum())).note(
        f"its times are uneven, and were put on a clock of {rate}"
    )


def resampled(recording: Recording, fps: float) -> Recording:
    assert recording.fps
    step = fps / recording.fps
    if step > MAX_UPSAMPLING:
        raise InputError(
            f"{recording.source}: {fps:g} frames a second is over {MAX_UPSAMPLING} times its own rate of "
            f"{recording.fps:g}. Check both."
        )
    tracks = isinstance(recording, Tracks)
    table = _on_frames(recording.table, recording.table["frame"].to_numpy() * step, step, between=tracks)
    table = table.with_columns(
        pl.col(name) / step for name in table.columns if is_posture(name) and name.endswith("_motion")
    )
    if isinstance(recording, Tracks):
        frames = table.select(pl.col("frame").unique())
        frames = frames.with_columns(old=(pl.col("frame") / step).round().cast(pl.Int64))
        objects = frames.join(recording.objects, left_on="old", right_on="frame")
        recording = replace(recording, objects=objects.select(recording.objects.columns).sort("frame", "kind", "id"))
    note = f"resampled from {recording.fps:g} to {fps:g} frames a second, so its frames are numbered anew"
    mended = {**recording.mended, "resampled_rows": len(recording.table)}
    return replace(recording, table=table, fps=fps, mended=mended, notes=(*recording.notes, note))


def _on_frames(table: pl.DataFrame, clock: Floats, step: float, between: bool) -> pl.DataFrame:
    """`clock` is each row's time in new frames, and `step` the usual time between rows.

    A new frame takes its nearest row. With `between`, its pose lies between those of the rows on either side.
    """
    edges = np.flatnonzero(np.diff(table["id"].to_physical().to_numpy())) + 1
    starts = [0, *edges.tolist()]
    parts = [
        _neighbours(times, start, step, between) for start, times in zip(starts, np.split(clock, edges), strict=True)
    ]
    frames, before, after, nearest = map(np.concatenate, zip(*parts, strict=True))
    rows = table.drop(TIME, strict=False)[nearest].with_columns(frame=frames)
    if not between:
        return rows
    span = clock[after] - clock[before]
    share = (frames - clock[before]) / np.where((span > 0) & (span <= _GAP * step), span, np.nan)
    columns = {}
    for name in {"x", "y", "heading"}.intersection(table.columns):
        values = table[name].to_numpy()
        change = values[after] - values[before]
        if name == "heading":
            change = (change + np.pi) % (2 * np.pi) - np.pi
        blend = values[before] + share * change
        # Beside a gap, a row stands for a frame only if it was taken at nearly that time.
        alone = np.where(np.abs(clock[nearest] - frames) <= 0.25, values[nearest], np.nan)
        columns[name] = np.where(np.isnan(blend), alone, blend)
    return rows.with_columns(**columns)


def _neighbours(times: Floats, start: int, step: float, between: bool) -> tuple[Ints, Ints, Ints, Ints]:
    """One agent's new frames, with the row before, after and nearest to each."""
    reach = int(np.ceil(_GAP * step / 2))
    frames = np.unique(np.rint(times).astype(np.int64)[:, None] + np.arange(-reach, reach + 1))
    after = np.searchsorted(times, frames)
    inside = (after > 0) & (after < len(times))
    before, after = np.maximum(after - 1, 0), np.minimum(after, len(times) - 1)
    nearest = np.where(frames - times[before] <= times[after] - frames, before, after)
    kept = (np.abs(times[nearest] - frames) <= 0.5) | (between & inside & (times[after] - times[before] <= _GAP * step))
    return frames[kept], start + before[kept], start + after[kept], start + nearest[kept]
