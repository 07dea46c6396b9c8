"""A log's model has no world: it runs on recorded inputs, and is fed its own earlier outputs."""

from typing import NamedTuple

import numpy as np
import polars as pl

from ethomata.actions.columns import Column
from ethomata.arrays import Floats, Ints
from ethomata.machine.machine import Machine
from ethomata.machine.running import Agents
from ethomata.progress import steps
from ethomata.world.episodes import Episodes


class LogRun(NamedTuple):
    """By row of the episodes."""

    motors: Floats
    states: Ints
    actions: Ints


def run_on_inputs(machine: Machine, episodes: Episodes, rng: np.random.Generator) -> LogRun:
    """One agent for each track, all advancing together."""
    run = LogRun(np.empty_like(episodes.motors), *np.empty((2, len(episodes)), np.int64))
    agents = Agents(machine, len(episodes.lengths), rng)
    for frame in steps(range(episodes.lengths.max()), "Running"):
        rows, going = episodes.starts + np.minimum(frame, episodes.lengths - 1), frame < episodes.lengths
        decision = agents.step(episodes.senses[rows])
        agents.remember(decision.motors)
        for kept, made in zip(run, (decision.motors, agents.states, decision.actions), strict=True):
            kept[rows[going]] = made[going]
    return run


def log_table(machine: Machine, episodes: Episodes, run: LogRun) -> pl.DataFrame:
    """The recorded inputs beside the model's outputs, `action` and `state`."""
    columns = zip((*machine.layout.senses, *machine.layout.motors), (*episodes.senses.T, *run.motors.T), strict=True)
    return pl.DataFrame(
        {
            "recording": pl.Series(episodes.recording_names).gather(episodes.recordings[episodes.tracks]),
            "frame": episodes.frames,
            "id": pl.Series(episodes.ids).gather(episodes.tracks),
            **{column.name: _written(column, values) for column, values in columns},
            "action": pl.Series(machine.action_names).gather(run.actions),
            "state": pl.Series(machine.switching.state_names).gather(run.states),
        }
    )


def _written(column: Column, values: Floats) -> pl.Series:
    numbers = pl.Series(values, nan_to_null=True)
    return pl.Series(column.levels).gather(numbers.cast(pl.Int64)) if column.levels else numbers
