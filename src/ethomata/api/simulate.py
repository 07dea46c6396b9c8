"""`simulate`: the machine as agents in a world."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from ethomata.api.inputs import recordings_for, world_for
from ethomata.errors import InputError
from ethomata.machine.machine import Machine
from ethomata.progress import say, steps
from ethomata.recordings.recording import Recording, Tracks
from ethomata.recordings.writing import as_given
from ethomata.simulation.logs import log_table, run_on_inputs
from ethomata.simulation.runs import Simulation
from ethomata.simulation.starts import Start, lacking, scattered, start_of
from ethomata.study.loading import StudySource
from ethomata.study.schema import Study
from ethomata.threads import blocks
from ethomata.world.episodes import joined
from ethomata.world.observing import observe

DEFAULT_FRAMES = 1000
MAX_ROWS, MAX_LOG_ROWS = 2_000_000_000, 10_000_000
_ROWS_AT_ONCE, _FRAMES_AT_ONCE = 500_000, 2000


def simulated_tables(
    machine: Machine,
    start: Any = None,
    *,
    study: StudySource = None,
    frames: int | None = None,
    seed: int = 0,
    agents: int | None = None,
    objects: Mapping[str, int] | None = None,
) -> Iterator[pl.DataFrame]:
    """The run, in pieces. Each recording of `start` gives one run, by default as long as the longest of them."""
    for name, value, least in (("frames", frames, 1), ("agents", agents, 1), ("seed", seed, 0)):
        if value is not None and value < least:
            raise InputError(f"{name}: {value} is too small. Give a whole number from {least} up.")
    if start is None and (agents is None or not machine.layout.spatial):
        remedy = "Give --start FILE, or --agents N" if machine.layout.spatial else "Give a log with --start FILE"
        raise InputError(f"There is nothing to start from. {remedy}.")
    world, rng = world_for(machine, study).without_files(), np.random.default_rng(seed)
    if not machine.layout.spatial:
        if agents is not None or objects:
            raise InputError("A log's model has no world to place things in. Leave out --agents and --objects.")
        yield _run_log(machine, start, world, frames, rng)
        return
    recordings = [] if start is None else list(recordings_for(machine, start, world))
    recorded: list[Start | None] = [start_of(tracks, world, rng) for tracks in recordings if isinstance(tracks, Tracks)]
    starts = [scattered(world, rng, agents, objects or {}, one, machine.training.ranges) for one in recorded or [None]]
    for note in lacking(world, starts, objects or {}):
        say(note)
    if world.senses.columns:
        source = "are replayed as recorded" if agents is None else "are unknown to agents placed at random"
        say(f"The simulator cannot compute the study's sense columns: they {source}.")
    frames = frames or max(map(_span, recordings), default=DEFAULT_FRAMES)
    things = sum(len(one.ids) + sum(map(len, one.objects.values())) for one in starts)
    if frames * things > MAX_ROWS:
        raise InputError(f"{frames:,} frames would make over {MAX_ROWS:,} rows. Ask for fewer frames.")
    simulation = Simulation(machine, world, starts, rng)
    for piece in steps(blocks(frames, min(max(_ROWS_AT_ONCE // things, 1), _FRAMES_AT_ONCE)), "Simulating"):
        table = simulation.table(simulation.advance(piece.stop - piece.start))
        if any(isinstance(tracks, Tracks) and tracks.origin for tracks in recordings):
            runs = [as_given(tracks, table.filter(recording=tracks.name)) for tracks in recordings]
            table = pl.concat(runs, how="diagonal")
        yield table


def _span(recording: Recording) -> int:
    return int(np.ptp(recording.table["frame"].to_numpy())) + 1


def _run_log(machine: Machine, start: Any, world: Study, frames: int | None, rng: np.random.Generator) -> pl.DataFrame:
    # The outputs are the model's to make, so a log of inputs alone will do.
    needed = replace(machine.layout, motors=()) if machine.layout.senses else machine.layout
    logs = list(recordings_for(replace(machine, layout=needed), start, world))
    say("A log's model has no world, so it is run on the recorded inputs, which its outputs cannot change.")
    if frames is not None and not machine.layout.senses:
        # With no inputs to run out of, it can go on for any time.
        if frames * len(logs) > MAX_LOG_ROWS:
            raise InputError(f"{frames:,} frames would make over {MAX_LOG_ROWS:,} rows. Ask for fewer frames.")
        blank = pl.DataFrame({"frame": np.arange(frames)})
        logs = [replace(log, table=log.table.head(1).drop("frame").join(blank, how="cross")) for log in logs]
    elif frames is not None:
        if frames > max(map(_span, logs)):
            say(f"The recorded inputs end before frame {frames}, and the run ends with them.")
        early = pl.col("frame") < pl.col("frame").min() + frames
        logs = [replace(log, table=log.table.filter(early)) for log in logs]
    episodes = joined([observe(log, world, needed) for log in logs])
    blank_motors = np.full((len(episodes), len(machine.layout.motors)), np.nan)
    episodes = replace(episodes, layout=machine.layout, motors=blank_motors)
    return log_table(machine, episodes, run_on_inputs(machine, episodes, rng))
