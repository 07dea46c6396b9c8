"""Real and simulated behaviour in one form, so that both are measured by the same code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ethomata.actions.columns import Layout
from ethomata.arrays import Bools, Floats, Ints
from ethomata.recordings.recording import Recording
from ethomata.simulation.runs import Simulation, Trace
from ethomata.study.schema import Study
from ethomata.world.episodes import UNLABELLED, Episodes, joined
from ethomata.world.observing import in_layout, observe
from ethomata.world.steps import motors_of, to_next, travel_headings


@dataclass(frozen=True)
class Behaviour:
    """By row: `poses` (x, y and heading; NaN for a log), and `actions` and `states`, or -1."""

    episodes: Episodes
    poses: Floats
    actions: Ints
    states: Ints

    @cached_property
    def runs(self) -> Ints:
        """The recording, or run, of each row."""
        return self.episodes.recordings[self.episodes.tracks]


def recorded(recording: Recording, study: Study, layout: Layout) -> Behaviour:
    """What was done is left unknown."""
    episodes = observe(recording, study, layout)
    poses, unknown = np.full((len(episodes), 3), np.nan), np.full(len(episodes), -1)
    if layout.spatial:
        for axis, name in enumerate(("x", "y", "heading")):
            if name in recording.table.columns:
                poses[episodes.rows >= 0, axis] = recording.table[name].to_numpy()
        as_tracked(poses, episodes.lengths)
    return Behaviour(episodes, poses, unknown, unknown)


def simulated(simulation: Simulation, trace: Trace, frames: Ints, headed: Bools) -> Behaviour:
    """The first `frames` of each run, as a tracker would give them: with headings only where `headed`."""
    stage, layout = simulation.stage, simulation.machine.layout
    lengths = frames[stage.runs]
    agent, frame = np.nonzero(np.arange(len(trace.poses)) < lengths[:, None])
    poses, rows = trace.poses[frame, agent], np.arange(len(frame))
    poses[~headed[stage.runs[agent]], 2] = np.nan
    episodes = Episodes(
        layout=layout,
        senses=in_layout(trace.senses[frame, agent], stage.sense_names, layout),
        motors=as_tracked(poses, lengths),
        posture=np.full((len(rows), len(layout.posture)), np.nan, np.float32),
        handling=np.full((len(rows), 2), np.nan, np.float32),
        labels=np.full(len(rows), UNLABELLED),
        frames=frame,
        rows=rows,
        lengths=lengths,
        recordings=stage.runs,
        ids=tuple(name for start in simulation.starts for name in start.ids),
        label_names=(),
        recording_names=tuple(start.name for start in simulation.starts),
    )
    return Behaviour(episodes, poses, *(kept[frame, agent].astype(np.int64) for kept in (trace.actions, trace.states)))


def pooled(parts: Sequence[Behaviour]) -> Behaviour:
    arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in ("poses", "actions", "states")}
    return replace(parts[0], episodes=joined([part.episodes for part in parts]), **arrays)


def as_tracked(poses: Floats, lengths: Ints) -> Floats:
    """The motors of these tracks. One with no headings is given its direction of travel, in place."""
    continues = np.ones(len(poses), bool)
    continues[np.cumsum(lengths) - 1] = False
    dx, dy = to_next(poses[:, 0], continues), to_next(poses[:, 1], continues)
    headless = np.repeat(~np.logical_or.reduceat(np.isfinite(poses[:, 2]), np.cumsum(lengths) - lengths), lengths)
    if headless.any():
        poses[headless, 2] = travel_headings(dx, dy)[headless]
    return motors_of(dx, dy, poses[:, 2], headless)
