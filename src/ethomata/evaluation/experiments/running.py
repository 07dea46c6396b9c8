"""Run the replicates of one condition, and take each one's outcomes as it goes."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from ethomata.arrays import Bools, Floats, Ints
from ethomata.evaluation.behaviour import Behaviour, simulated
from ethomata.evaluation.measures import movement, polarisation
from ethomata.progress import steps
from ethomata.simulation.altering import Altered
from ethomata.simulation.runs import Replay, Role, Simulation, Trace
from ethomata.simulation.starts import Start
from ethomata.spreading import Cluster, spread
from ethomata.study.schema import Study
from ethomata.threads import blocks

DELIVERIES, TIME_TO_DELIVERIES, TIME_IN = "deliveries", "time_to_deliveries", "time_in."
_ROWS_AT_ONCE = 300_000
# With fewer, much of the time goes on the frames and not on the agents.
_AGENTS_OF_A_BATCH = 120
# A sense has left its range when it is this share of the range beyond an end, on this share of the frames.
_BEYOND, _OFTEN = 0.02, 0.01


@dataclass(frozen=True)
class Team:
    """The agents that one machine runs: these `members` of every start."""

    name: str
    altered: Altered
    members: slice


@dataclass(frozen=True)
class Condition:
    """A start for each replicate. Agents in no team follow `replayed` (frames, agents, 3)."""

    study: Study
    starts: Sequence[Start]
    teams: Sequence[Team]
    replayed: Floats | None = None


@dataclass(frozen=True)
class Runs:
    """For each team, each outcome by replicate. `tracks` are those of the first replicate, if asked for."""

    outcomes: Mapping[str, Mapping[str, Floats]]
    warnings: tuple[str, ...]
    tracks: pl.DataFrame | None


class _Job(NamedTuple):
    condition: Condition
    keep_tracks: bool
    rng: np.random.Generator


class _Batch(NamedTuple):
    """By team: the outcomes, and the frames on which each sense was outside its range."""

    outcomes: Mapping[str, Mapping[str, Floats]]
    outside: Mapping[str, Counter[str]]
    tracks: pl.DataFrame | None


class Means:
    """The mean of each measure of movement in each run, over the rows of all that is added."""

    def __init__(self, runs: int) -> None:
        self._runs = runs
        self._sums: dict[str, Floats] = defaultdict(lambda: np.zeros((2, runs)))

    def add(self, behaviour: Behaviour, rows: Bools) -> None:
        for name, values in (movement(behaviour.episodes) | {"polarisation": polarisation(behaviour)}).items():
            known = rows & np.isfinite(values)
            runs = behaviour.runs[known]
            self._sums[name] += [np.bincount(runs, weights, self._runs) for weights in (values[known], None)]

    def values(self) -> dict[str, Floats]:
        return {name: total / count for name, (total, count) in self._sums.items() if count.all()}


class _Tally:
    """One team's outcomes so far, and how often its senses were outside their range in training."""

    def __init__(self, team: Team, simulation: Simulation, role: int) -> None:
        self.team, self._simulation = team, simulation
        self._rows = np.arange(len(simulation.stage.runs))[simulation.roles[role].rows]
        self._first_action = sum(len(one.machine.actions) for one in simulation.roles[:role])
        self._means = Means(len(simulation.starts))
        self._budget = np.zeros((len(simulation.starts), len(team.altered.machine.actions)))
        self.outside = Counter[str]()

    def add(self, trace: Trace, behaviour: Behaviour) -> None:
        stage, altered = self._simulation.stage, self.team.altered
        self._means.add(behaviour, np.isin(behaviour.episodes.tracks, self._rows))
        cells = stage.runs[self._rows] * self._budget.shape[1] + trace.actions[:, self._rows] - self._first_action
        self._budget += np.bincount(cells.ravel(), minlength=self._budget.size).reshape(self._budget.shape)
        objects = {f"{kind}_distance" for kind in stage.study.objects}
        for column in altered.machine.layout.senses:
            limits = altered.machine.training.ranges.get(column.name)
            if limits and column.kind == "distance" and column.name not in altered.lost:
                values = trace.senses[:, self._rows, stage.sense_names.index(column.name)]
                values = values[np.isfinite(values)] if column.name in objects else values
                slack = _BEYOND * (limits[1] - limits[0])
                self.outside[column.name] += int(((values < limits[0] - slack) | (values > limits[1] + slack)).sum())

    def outcomes(self) -> dict[str, Floats]:
        shares = self._budget / self._budget.sum(1, keepdims=True)
        names = self.team.altered.machine.action_names
        return {TIME_IN + name: share for name, share in zip(names, shares.T, strict=True)} | self._means.values()


def run_condition(
    condition: Condition,
    frames: int,
    deliveries: int | None,
    keep_tracks: bool,
    rng: np.random.Generator,
    cluster: Cluster,
) -> Runs:
    """Replicates run in batches that the condition alone decides, so a cluster gives the same results."""
    runs, agents = len(condition.starts), sum(len(start.ids) for start in condition.starts)
    pieces = blocks(runs, -(-runs // max(agents // _AGENTS_OF_A_BATCH, 1)))
    jobs = [
        _Job(replace(condition, starts=condition.starts[piece]), keep_tracks and not piece.start, own)
        for piece, own in zip(pieces, rng.spawn(len(pieces)), strict=True)
    ]
    done = spread(partial(_run_batch, frames, deliveries, len(jobs) == 1), jobs, cluster)
    batches = list(steps(done, "Running", len(jobs)) if len(jobs) > 1 else done)
    outcomes, warnings = {}, []
    for team in condition.teams:
        parts = [batch.outcomes[team.name] for batch in batches]
        names = [name for name in parts[0] if all(name in part for part in parts)]
        outcomes[team.name] = {name: np.concatenate([part[name] for part in parts]) for name in names}
        made = frames * sum(len(start.ids[team.members]) for start in condition.starts)
        warnings += _out_of_range(team, sum((batch.outside[team.name] for batch in batches), Counter()), made)
    return Runs(outcomes, tuple(warnings), batches[0].tracks)


def _out_of_range(team: Team, outside: Counter[str], frames: int) -> list[str]:
    ranges = team.altered.machine.training.ranges
    return [
        f"{team.name}: {name} was outside its range in training ({ranges[name][0]:.3g} to "
        f"{ranges[name][1]:.3g}) on {count / frames:.0%} of frames. There the model acts as at the "
        "edge of that range, which no data support."
        for name, count in outside.items()
        if count >= _OFTEN * frames
    ]


def _run_batch(frames: int, deliveries: int | None, aloud: bool, job: _Job) -> _Batch:
    """The time to that many `deliveries` is infinite in a run that never made them."""
    condition, keep_tracks, rng = job
    simulation, runs = _simulation(condition, rng), len(condition.starts)
    tallies = [_Tally(team, simulation, role) for role, team in enumerate(condition.teams)]
    waited, tracks = np.zeros(runs), []
    pieces = blocks(frames, max(_ROWS_AT_ONCE // len(simulation.stage.runs), 10))
    for piece in steps(pieces, "Running") if aloud else pieces:
        trace = simulation.advance(piece.stop - piece.start, keep_senses=True)
        behaviour = simulated(simulation, trace, np.full(runs, len(trace.poses)), np.ones(runs, bool))
        for tally in tallies:
            tally.add(trace, behaviour)
        waited += (trace.delivered < (deliveries or 0)).sum(0)
        if keep_tracks:
            table = simulation.table(trace, [condition.starts[0].name, *[""] * (runs - 1)])
            tracks.append(table.filter(pl.col("x").is_not_nan(), pl.col("recording") != ""))
    delivered, shared = simulation.stage.delivered, {}
    if any(kind.deliver_to for kind in condition.study.objects.values()):
        shared[DELIVERIES] = delivered.astype(np.float64)
    if deliveries:
        shared[TIME_TO_DELIVERIES] = np.where(delivered >= deliveries, waited, np.inf)
    return _Batch(
        {tally.team.name: shared | tally.outcomes() for tally in tallies},
        {tally.team.name: tally.outside for tally in tallies},
        pl.concat(tracks) if tracks else None,
    )


def _simulation(condition: Condition, rng: np.random.Generator) -> Simulation:
    edges = np.cumsum([0, *(len(start.ids) for start in condition.starts)])

    def rows(members: slice) -> list[Ints]:
        return [np.arange(first, last)[members] for first, last in pairwise(edges)]

    roles = [
        Role(team.altered.machine, np.concatenate(rows(team.members)), team.altered.mislead) for team in condition.teams
    ]
    replay = None if condition.replayed is None else Replay(np.array(rows(slice(1, None))), condition.replayed)
    return Simulation(roles[0].machine, condition.study, condition.starts, rng, roles, replay)
