"""Run a machine's agents on a stage, and keep what they did."""

from collections.abc import Callable, Iterable, Sequence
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

    `poses` is (frames, agents, 3); `objects` has (frames, objects, 2) for each kind, NaN unless lying free;
    `delivered` is (frames, runs), counted from the start; `senses` is (frames, agents, the stage's senses)
    where they were asked for, and else has no rows.
    """

    first_frame: int
    poses: Floats
    carrying: Ints
    states: Ints
    actions: Ints
    objects: tuple[Floats, ...]
    delivered: Ints
    senses: Floats


@dataclass(frozen=True)
class Role:
    """A machine for some of the stage's agents. `mislead` may change their senses in place."""

    machine: Machine
    rows: Ints | slice
    mislead: Callable[[Floats], None] | None = None


@dataclass(frozen=True)
class Replay:
    """Agents that follow recorded `poses` (frames, agents, 3), NaN where absent, in `rows` (runs, agents)."""

    rows: Ints
    poses: Floats


def paces_of(machine: Machine, agents: Iterable[tuple[str, str]]) -> Floats:
    """For each recording and id, the factor on its steps: that fitted in training, or 1 for a stranger."""
    return np.array([machine.training.paces.get(name, {}).get(agent, 1.0) for name, agent in agents])


class Simulation:
    """One run for each start, all advancing together.

    The machine runs every agent, unless `roles` share them out. States and actions are then numbered through
    the roles' machines in turn. An agent with no role is in state -1, and moves only by `replay`.
    """

    def __init__(
        self,
        machine: Machine,
        study: Study,
        starts: Sequence[Start],
        rng: np.random.Generator,
        roles: Sequence[Role] = (),
        replay: Replay | None = None,
    ) -> None:
        self.machine, self.starts, self.replay = machine, starts, replay
        self.stage = Stage(study, starts)
        self.roles = roles or [Role(machine, slice(None))]
        named = [(start.name, agent) for start in starts for agent in start.ids]
        paces = [paces_of(role.machine, named)[role.rows] for role in self.roles]
        self.minds = [Agents(role.machine, len(own), rng, own) for role, own in zip(self.roles, paces, strict=True)]
        self.agents = self.minds[0]
        self.action_names = [name for role in self.roles for name in role.machine.action_names]
        self.state_names = [name for role in self.roles for name in role.machine.switching.state_names]

    def advance(self, frames: int, keep_senses: bool = False) -> Trace:
        stage, count = self.stage, len(self.stage.runs)
        trace = Trace(
            stage.frame,
            np.empty((frames, count, 3)),
            np.empty((frames, count), np.int8),
            np.full((frames, count), -1, np.int16),
            np.full((frames, count), -1, np.int16),
            tuple(np.empty((frames, len(things.poses), 2)) for things in stage.objects),
            np.empty((frames, len(self.starts)), np.int64),
            np.empty((frames * keep_senses, count, len(stage.sense_names))),
        )
        alike = [role.machine.layout.sense_names == stage.sense_names for role in self.roles]
        for frame in range(frames):
            if self.replay:
                stage.agents.poses[self.replay.rows] = self.replay.poses[stage.frame]
            trace.poses[frame], trace.carrying[frame] = stage.agents.poses, stage.carrying
            for kept, things in zip(trace.objects, stage.objects, strict=True):
                kept[frame] = things.poses
            trace.delivered[frame] = stage.delivered
            senses = stage.senses()
            if keep_senses:
                trace.senses[frame] = senses
            motors, pick_up, let_go = np.zeros((count, 3)), np.zeros(count, bool), np.zeros(count, bool)
            for role, mind, same in zip(self.roles, self.minds, alike, strict=True):
                rows = role.rows
                own = senses[rows] if same else in_layout(senses[rows], stage.sense_names, role.machine.layout)
                if role.mislead:
                    role.mislead(own)
                motors[rows], pick_up[rows], let_go[rows], trace.actions[frame, rows] = mind.step(own)
                trace.states[frame, rows] = mind.states
            stage.step(motors, pick_up, let_go)
            for role, mind in zip(self.roles, self.minds, strict=True):
                mind.remember(motors[role.rows])
        for earlier, role in enumerate(self.roles[1:], 1):
            before = [one.machine for one in self.roles[:earlier]]
            trace.actions[:, role.rows] += sum(len(machine.actions) for machine in before)
            trace.states[:, role.rows] += sum(len(machine.switching.states) for machine in before)
        return trace

    def table(self, trace: Trace, run_names: Sequence[str] = ()) -> pl.DataFrame:
        """Tidy tracks with `action` and `state`. By default runs have their starts' names."""
        stage, (frames, count) = self.stage, trace.states.shape
        names = pl.Series(run_names or [start.name for start in self.starts])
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
                    "action": pl.Series([*self.action_names, None]).gather(trace.actions.ravel()),
                    "state": pl.Series([*self.state_names, None]).gather(trace.states.ravel()),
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
