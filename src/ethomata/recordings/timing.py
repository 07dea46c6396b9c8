"""A frame for every row, and the rate, from what the file says about time."""

from dataclasses import replace

import numpy as np
import polars as pl

from ethomata.arrays import Floats
from ethomata.errors import InputError
from ethomata.recordings.drafts import Draft
from ethomata.recordings.recording import TIME

# 29.97 and 30 are one rate, and 24 and 25 are two.
SAME_RATE = 0.02
# Seconds beyond this are a date, counted from 1970.
DATES_FROM = 1e8


def same_rate(one: float, other: float) -> bool:
    return abs(one / other - 1) <= SAME_RATE


def with_frames(draft: Draft, expected: float | None) -> Draft:
    """`expected` is the study's rate, which an uneven clock takes if it is near its own."""
    table = draft.table
    if TIME not in table.columns:
        return draft
    if not table[TIME].count():
        return replace(draft, table=table.drop(TIME)).note("its times could not be read, and are not used")
    if table[TIME].has_nulls():
        return replace(_rate_of_frames(replace(draft, table=table.drop_nulls(TIME))), table=table.drop(TIME))
    return _rate_of_frames(draft) if "frame" in table.columns else _frames_of_times(draft, expected)


def frames_at(seconds: pl.Series, fps: float, start_time: float) -> pl.Series:
    return ((seconds - start_time) * fps).round().cast(pl.Int64)


def _rate_of_frames(draft: Draft) -> Draft:
    table = draft.table
    frames, times = table["frame"].to_numpy(), table[TIME].to_numpy()
    count, span = int(frames.max() - frames.min()), float(times.max() - times.min())
    # A time that just repeats the frame's number says nothing of the rate.
    if not count or not span or (count == span and times.min() == frames.min() and draft.format != "log"):
        return replace(draft, table=table.drop(TIME))
    fps = _round_rate(count / span, span)
    start = float(times.min() - frames.min() / fps)
    if np.abs((times - start) * fps - frames).max() < 0.75:
        return replace(draft, table=table.drop(TIME), fps=fps, start_time=start)
    pace = pl.col(TIME).diff() / pl.col("frame").diff()
    paces = table.sort("id", "frame").select(pace.over("id")).to_series().drop_nulls().to_numpy()
    if not len(paces) or not (paces > 0).all():
        return replace(draft, table=table.drop(TIME)).note("its times do not rise with its frames, and are not used")
    draft = replace(draft, fps=float(f"{1 / _usual_step(paces):.4g}"), start_time=start)
    return draft.note("its frames are unevenly spaced in time, and are taken as numbered")


def _frames_of_times(draft: Draft, expected: float | None) -> Draft:
    table = draft.table.sort("id", TIME, maintain_order=True)
    times, ids = table[TIME].to_numpy(), table["id"].to_physical().fill_null(0).to_numpy()
    steps = np.where(ids[1:] == ids[:-1], np.diff(times), 0.0)
    start = float(times.min()) if times.min() > DATES_FROM else 0.0
    if not (steps > 0).any():
        fps = draft.fps or expected
        frames = frames_at(table[TIME], fps or 1.0, start)
        return replace(draft, table=table.with_columns(frame=frames).drop(TIME), fps=fps, start_time=start)
    step = _usual_step(steps[steps > 0])
    ticks = np.unique(times) - times.min()
    if not ticks[-1] < 1e15 * step:
        raise InputError(f"{draft.place}: its times lie too far apart to be counted in frames. Check them.")
    counts = np.r_[0, np.cumsum(np.rint(np.diff(ticks) / step))]
    fps = _round_rate(max(counts[-1], 1) / ticks[-1], ticks[-1])
    if np.ptp(ticks * fps - counts) <= 0.1 + min(2 * _resolution(times) * fps, 0.5):
        start = start or float(times.min() - np.rint(times.min() * fps) / fps)
        frames = frames_at(table[TIME], fps, start)
        return replace(draft, table=table.with_columns(frame=frames).drop(TIME), fps=fps, start_time=start)
    if expected and abs(expected * step - 1) < 0.15:
        fps = expected
    else:
        fps = 1 / float(f"{step:.2g}") if step > 1 else float(f"{1 / step:.2g}")
    # These frames serve cleaning, after which the rows are put on an even clock.
    frames = pl.Series(np.r_[0, np.cumsum(np.where(steps > 0, np.maximum(np.rint(steps * fps), 1), 0))])
    table = table.with_columns(frame=frames.cast(pl.Int64))
    return replace(draft, table=table, fps=fps, start_time=start, uneven=True)


def _usual_step(steps: Floats) -> float:
    """The mean of the steps that skip no frame. Times are rounded, so their median would be off."""
    middle = np.quantile(steps, 0.5, method="lower")
    return float(steps[(steps > 0.4 * middle) & (steps < 1.6 * middle)].mean())


def _round_rate(fps: float, span: float) -> float:
    """The rate in the fewest digits that stays in step over `span` seconds."""
    for digits in range(1, 16):
        for rate in float(f"{fps:.{digits}g}"), 1 / float(f"{1 / fps:.{digits}g}"):
            if abs(rate - fps) * span < 0.04 and abs(rate / fps - 1) < 0.005:
                return rate
    return fps


def _resolution(times: Floats) -> float:
    """The last decimal to which the times were written."""
    some = times[:1000]
    for unit in 1.0, 0.1, 0.01, 0.001:
        if np.abs(some / unit - np.rint(some / unit)).max() < 0.01:
            return unit
    return float(np.spacing(np.float32(times.max()))) if times.max() < DATES_FROM else 0.0
