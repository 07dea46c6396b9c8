"""Run the machine from the first frame of each clip, and set the two side by side for the player."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from ethomata.evaluation.behaviour import Behaviour, pooled, recorded, simulated
from ethomata.machine.machine import Machine
from ethomata.pages.geometry import world_of
from ethomata.recordings.recording import Tracks
from ethomata.reporting.clips import Clip, shown_channels
from ethomata.reporting.firing import entering_rules
from ethomata.reporting.footage import Footage, footage_of, resting_objects
from ethomata.simulation.logs import run_on_inputs
from ethomata.simulation.runs import Simulation, Trace
from ethomata.simulation.starts import start_of
from ethomata.study.schema import Study

_FEWEST_STAYS = 1000


def playable(machine: Machine, study: Study, clips: Sequence[Clip], rng: np.random.Generator) -> list[dict[str, Any]]:
    """What the player loads. The clips all run together, for as long as the longest."""
    if not clips:
        return []
    beside = _beside_tracks if machine.layout.spatial else _beside_logs
    return [
        {
            "recording": clip.recording.name,
            "first": clip.frames.start,
            "frames": len(clip.frames),
            "focus": clip.focus,
            "present": clip.present,
            "sides": [{"ids": side.ids, "values": side.packed()} for side in (clip.real, twin)],
            **scenery,
        }
        for clip, (twin, scenery) in zip(clips, beside(machine, study, clips, rng), strict=True)
    ]


def _beside_logs(
    machine: Machine, study: Study, clips: Sequence[Clip], rng: np.random.Generator
) -> Iterator[tuple[Footage, dict[str, Any]]]:
    real = pooled([recorded(clip.recording, study, machine.layout) for clip in clips])
    run = run_on_inputs(machine, real.episodes, rng)
    model = Behaviour(replace(real.episodes, motors=run.motors), real.poses, run.actions, run.states)
    for twin in _footage_by_run(machine, model, [clip.frames for clip in clips]):
        yield twin, {}


def _beside_tracks(
    machine: Machine, study: Study, clips: Sequence[Clip], rng: np.random.Generator
) -> Iterator[tuple[Footage, dict[str, Any]]]:
    """Each twin, with the `objects` of both sides and the `view`: the part of the world that differs by clip."""
    tracks = [clip.recording for clip in clips if isinstance(clip.recording, Tracks)]
    simulation = Simulation(machine, study, [start_of(one, study, rng) for one in tracks], rng)
    lengths = np.array([len(clip.frames) for clip in clips])
    trace = simulation.advance(int(lengths.max()), keep_senses=True)
    model = simulated(simulation, trace, lengths, np.ones(len(clips), bool))
    twins = _footage_by_run(machine, model, [range(length) for length in lengths])
    for run, (clip, recording, twin) in enumerate(zip(clips, tracks, twins, strict=True)):
        real = recording.objects.with_columns(pl.col("frame") - clip.frames.start)
        lying = real, _objects_of_run(simulation, trace, run, len(clip.frames))
        most = max(clip.real.values["x"].size // 3, _FEWEST_STAYS)
        objects = [resting_objects(side, list(study.objects), most) for side in lying]
        world = world_of(study, clip.real.points, recording.y_axis)
        yield twin, {"view": {"box": world["box"], "yUp": world["yUp"]}, "objects": objects}


def _footage_by_run(machine: Machine, model: Behaviour, frames: Sequence[range]) -> Iterator[Footage]:
    rules, channels = entering_rules(machine.switching, model.episodes, model.states), shown_channels(machine)
    for run, span in enumerate(frames):
        yield footage_of(model, rules, np.flatnonzero(model.runs == run), span, channels)


def _objects_of_run(simulation: Simulation, trace: Trace, run: int, frames: int) -> pl.DataFrame:
    stage = simulation.stage
    parts = [pl.DataFrame(schema={"frame": pl.Int64, "x": pl.Float64, "y": pl.Float64, "kind": pl.String})]
    for kind, places, things in zip(stage.study.objects, trace.objects, stage.objects, strict=True):
        own = places[:frames, things.starts[run] : things.starts[run + 1]]
        x, y = own.reshape(-1, 2).T
        table = pl.DataFrame({"frame": np.repeat(np.arange(frames), own.shape[1]), "x": x, "y": y})
        parts.append(table.with_columns(kind=pl.lit(kind)))
    return pl.concat(parts)
