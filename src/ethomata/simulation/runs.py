"""Run a machine's agents on a stage, and keep what they did."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ethomata.arrays import Floats, Ints
from ethomata.machine.machine import Machine
from ethomata.machine.running import Agents
from ethomata.simulation.stage import Stage
from ethomata.simulation.starts import Start
from ethomata.study.schema import Study
from ethomata.world.observing import in_layout


@dataclass(frozen=True)
class Trace:
    """Each array has a row per frame. Row t is the scene at t, and the state and action of the step from it.

    `poses` is (frames, agents, 3); `objects` has (frames, objects, 2) for each kind, NaN while not lying free;
    `delivered` is (frames, runs), counted from the start.
    """

    first_frame: int
    poses: Floats
    carrying: Ints
    states: Ints
    actions: Ints
    objects: tuple[Floats, ...]
    delivered: Ints


class Simulation:
    """One run for each start, all advancing together."""

    def __init__(
        self, machine: Machine, study: Study, starts: Sequence[Start], rng: np.random.Generator
    ) -> None:
        self.machine, self.starts = machine, starts
        self.stage = Stage(study, starts)
        self.agents = Agents(machine, len(self.stage.runs), rng)

    def advance(self, frames: int) -> Trace:
        stage, agents, layout = self.stage, self.agents, self.machine.layout
        count, same_senses = len(stage.runs), stage.sense_names == layout.sense_names
        trace = Trace(
            stage.frame,
            np.empty((frames, count, 3)),
            np.empty((frames, count), np.int8),
            np.empty((frames, count), np.int16),
            np.empty((frames, count), np.int16),
            tuple(np.empty((frames, len(things.poses), 2)) for things in stage.objects),
            np.empty((frames, len(self.starts)), np.int64),
        )
        for frame in range(frames):
            trace.poses[frame], trace.carrying[frame] = stage.agents.poses, stage.carrying
            for kept, things in zip(trace.objects, stage.objects, strict=True):
                kept[frame] = things.poses
            trace.delivered[frame] = stage.delivered
            senses = stage.senses()
            decision = agents.step(senses if same_senses else in_layout(senses, stage.sense_names, layout))
            stage.step(decision.motors, decision.pick_up, decision.let_go)
            agents.remember(decision.motors)
            trace.states[frame], trace.actions[frame] = agents.states, decision.actions
        return trace

    def table(self, trace: Trace) -> pl.DataFrame:
        """Tidy tracks with `action` and `state`, frame by frame."""
        stage, (frames, count) = self.stage, trace.states.shape
        names = pl.Series([start.name for start in self.starts])
        agent = np.tile(np.arange(count), frames)
        parts = [
            pl.DataFrame(
                {
                    "recording": names.gather(stage.runs[agent]),
                    "frame": trace.first_frame + np.repeat(np.arange(frames), count),
                    "id": pl.Series([name for start in self.starts for name in start.ids]).gather(agent),
                    "kind": "agent",
                    **dict(zip(("x", "y", "heading"), trace.poses.reshape(-1, 3).T, strict=True)),
                    "carrying": trace.carrying.ravel(),
                    **self._replayed(trace),
                    "action": pl.Series(self.machine.action_names).gather(trace.actions.ravel()),
                    "state": pl.Series(self.machine.switching.state_names).gather(trace.states.ravel()),
                }
            )
        ]
        for kind, places, things in zip(stage.study.objects, trace.objects, stage.objects, strict=True):
            frame, thing = np.nonzero(np.isfinite(places[:, :, 0]))
            run = np.searchsorted(things.starts, thing, side="right") - 1
            lying = {
                "recording": names.gather(run),
                "frame": trace.first_frame + frame,
                "id": thing - things.starts[run],
            }
            lying |= dict(zip("xy", places[frame, thing].T, strict=True))
            named = {"id": pl.lit(kind) + pl.col("id").cast(pl.String), "kind": pl.lit(kind)}
            parts.append(pl.DataFrame(lying).with_columns(**named))
        if len(parts) == 1:
            return parts[0].drop("kind", "carrying")
        return pl.concat(parts, how="diagonal").sort("frame", maintain_order=True)

    def _replayed(self, trace: Trace) -> dict[str, Floats]:
        names = self.stage.study.senses.columns
        frames = trace.first_frame + np.arange(len(trace.poses))
        values = [
            np.full((len(frames), len(start.ids), len(names)), np.nan)
            if start.columns is None
            else start.columns[frames.clip(max=len(start.columns) - 1)]
            for start in self.starts
        ]
        return {name: np.concatenate(values, axis=1)[:, :, index].ravel() for index, name in enumerate(names)}
