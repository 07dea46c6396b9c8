"""The counts that `check` gives, of a recording or of a file of labels."""

from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from ethomata.arrays import Ints
from ethomata.recordings.bouts import Bouts
from ethomata.recordings.cells import categories
from ethomata.recordings.cleaning import count_long_steps
from ethomata.recordings.recording import Log, Recording, Tracks
from ethomata.study.schema import Study


def recording_entry(recording: Recording, study: Study) -> dict[str, Any]:
    table = recording.table
    ids, frames = table["id"].to_physical().to_numpy(), table["frame"].to_numpy()
    watched = ["x"] if isinstance(recording, Tracks) else [*getattr(recording, "outputs", ())]
    lost = [pl.col(name).is_nan() if table[name].dtype.is_float() else pl.col(name).is_null() for name in watched]
    seen = ~table.select(pl.all_horizontal(lost)).to_series().to_numpy() if lost else np.ones(len(table), bool)
    counts = table["action"].drop_nulls().value_counts().sort("action")
    entry = {
        "name": recording.name,
        "file": recording.source,
        "format": recording.format,
        "group": recording.group,
        "agents": len(categories(table["id"])),
        "ids": categories(table["id"]),
        "frames": _distinct(frames),
        "first_frame": int(frames.min()),
        "last_frame": int(frames.max()),
        "fps": recording.fps,
        "rows": len(table),
        "missing": int(len(table) - seen.sum()),
        **(_gaps(ids, frames) if seen.all() else _gaps(ids[seen], frames[seen])),
        "jumps": recording.mended.get("jumps", 0),
        "swaps": recording.mended.get("swaps", 0),
        "mended": dict(recording.mended),
        "labels": dict(counts.rows()),
        "triggers": _trigger_shares(recording, study),
        "notes": list(recording.notes),
    }
    if isinstance(recording, Log):
        return entry | {"inputs": list(recording.inputs), "outputs": list(recording.outputs)}
    assert isinstance(recording, Tracks)
    return entry | {
        "y_axis": recording.y_axis,
        "heading": "heading" in table.columns,
        "points": recording.points and asdict(recording.points),
        "posture": list(recording.posture),
        "objects": dict(recording.objects.group_by("kind").agg(pl.col("id").n_unique()).sort("kind").rows()),
        "long_steps": count_long_steps(table, recording.fps, recording.origin is not None),
        "outside_arena": _outside(recording, study),
    }


def _distinct(frames: Ints) -> int:
    if frames.min() < 0 or frames.max() > 8 * len(frames):
        return len(np.unique(frames))
    used = np.zeros(frames.max() + 1, bool)
    used[frames] = True
    return int(used.sum())


def _gaps(ids: Ints, frames: Ints) -> dict[str, int]:
    """Runs of lost frames between two sightings of an agent."""
    at = np.flatnonzero(frames[1:] - frames[:-1] > 1)
    at = at[ids[at] == ids[at + 1]]
    lengths = frames[at + 1] - frames[at] - 1
    short = 0
    if len(lengths):
        from ethomata.world.observing import LONGEST_GAP

        short = int((lengths <= LONGEST_GAP).sum())
    return {
        "gaps": len(lengths),
        "short_gaps": short,
        "frames_in_gaps": int(lengths.sum()),
        "longest_gap": int(lengths.max(initial=0)),
    }


def _outside(tracks: Tracks, study: Study) -> int | None:
    if not study.arena.drawn and not study.arena.obstacles:
        return None
    from ethomata.world.walls import Walls

    return int((~Walls.of(study.arena).free(tracks.table.select("x", "y").drop_nans().to_numpy(order="c"))).sum())


def _trigger_shares(recording: Recording, study: Study) -> dict[str, float | None]:
    """The share of frames in which each trigger holds, of those in which it can be answered."""
    if not study.triggers:
        return {}
    from ethomata.world.observing import observe
    from ethomata.world.triggers import UNKNOWN, YES, Triggers

    episodes = observe(recording, study)
    answers = Triggers.of(study.triggers, episodes.layout.sense_names).ask(episodes.senses)
    holds, known = (answers == YES).sum(axis=0), (answers != UNKNOWN).sum(axis=0)
    return {name: float(holds[at] / known[at]) if known[at] else None for at, name in enumerate(study.triggers)}


def label_entry(bouts: Bouts) -> dict[str, Any]:
    return {
        "file": bouts.place,
        "format": bouts.format,
        "recording": bouts.recording or next(reversed(bouts.hints), None),
        "subjects": bouts.table["id"].drop_nulls().unique().sort().to_list(),
        "unit": bouts.unit,
        "fps": bouts.fps,
        "bouts": dict(bouts.table["action"].value_counts().sort("action").rows()),
        "notes": list(bouts.notes),
    }
