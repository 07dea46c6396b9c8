"""Start the model at real moments, and see how far from the real thing it is some steps later."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ethomata.actions.features import LAGS
from ethomata.arrays import Floats, Ints
from ethomata.evaluation.behaviour import Behaviour
from ethomata.evaluation.blinding import scrambler
from ethomata.evaluation.clips import Clip, between
from ethomata.evaluation.results import Forecast
from ethomata.machine.machine import Machine
from ethomata.machine.running import Agents
from ethomata.recordings.recording import Tracks
from ethomata.simulation.runs import Role, Simulation
from ethomata.simulation.starts import Start, start_of
from ethomata.study.schema import Study

_HORIZONS = (1, 10, 30, 100)
_MOST_AGENTS, _MOST_SCENES = 1000, 120
_FEWEST_MOMENTS = 10

_Mislead = Callable[[Floats], None] | None


def position_forecasts(
    machine: Machine, study: Study, clips: Sequence[Clip], real: Behaviour, rng: np.random.Generator
) -> tuple[Forecast, ...]:
    """Whole scenes are run, so the agents of one moment steer by each other as they are simulated."""
    episodes = real.episodes
    steps, usable = _horizons(real, real.poses)
    if not steps.size:
        return ()
    starts: list[Start] = []
    scenes: list[Ints] = []
    for row in rng.permutation(usable)[:_MOST_SCENES].tolist():
        if sum(map(len, scenes)) < _MOST_AGENTS:
            scene = np.flatnonzero((real.runs == real.runs[row]) & (episodes.frames == episodes.frames[row]))
            scenes.append(scene[np.isfinite(real.poses[scene, 0])])
            starts.append(_start_at(clips[real.runs[row]], real, scenes[-1], study, rng))
    everyone = np.concatenate(scenes)
    judged = np.isin(everyone, usable)
    rows = everyone[judged]
    places = real.poses[:, 0] + 1j * real.poses[:, 1]

    def run(mislead: _Mislead) -> Floats:
        simulation = Simulation(machine, study, starts, rng, [Role(machine, slice(None), mislead)])
        _remind(simulation.agents, real, everyone)
        poses = simulation.advance(steps[-1] + 1).poses[steps][:, judged]
        return poses[:, :, 0] + 1j * poses[:, :, 1]

    others, later = rng.choice(usable, len(rows)), steps[:, None]
    turned = np.exp(1j * (real.poses[rows, 2] - real.poses[others, 2]))
    guesses = (
        run(None),
        places[rows] + (places[others + later] - places[others]) * turned,
        run(scrambler(episodes, rng)),
        places[rows] + later * (places[rows] - places[rows - 1]),
    )
    return _forecasts(steps, [np.abs(guess - places[rows + later]) for guess in guesses])


def command_forecasts(machine: Machine, real: Behaviour, rng: np.random.Generator) -> tuple[Forecast, ...]:
    """Errors are in standard deviations of each output, and 1 for a wrong category.

    In a log with no outputs, the action is the command.
    """
    episodes, motors = real.episodes, machine.layout.motors
    commands = episodes.motors if motors else np.where(real.actions < 0, np.nan, real.actions)[:, None]
    commands = commands[:, recorded := np.isfinite(commands).any(0)]
    steps, usable = _horizons(real, commands, -1)
    if not steps.size or not recorded.any():
        return ()
    rows, later = rng.choice(usable, 4 * _MOST_AGENTS), steps[:, None] - 1
    named = np.array([bool(column.levels) for column in motors] or [True])[recorded]
    spreads = np.nanstd(commands, axis=0)
    varied = spreads > 0 if spreads.any() else spreads == 0

    def run(mislead: _Mislead) -> Floats:
        agents, made = Agents(machine, len(rows), rng), []
        _remind(agents, real, rows)
        for step in range(steps[-1]):
            senses = episodes.senses[rows + step]
            if mislead:
                mislead(senses)
            decision = agents.step(senses)
            agents.remember(decision.motors)
            if step + 1 in steps:
                made.append(decision.motors[:, recorded] if motors else decision.actions[:, None])
        return np.array(made)

    def error(guess: Floats) -> Floats:
        miss = np.abs(guess - commands[rows + later])
        return np.where(named, miss > 0, miss / np.where(spreads > 0, spreads, 1))[:, :, varied].mean(2)

    others = rng.choice(usable, len(rows))
    guesses = run(None), commands[others + later], run(scrambler(episodes, rng)), commands[rows - 1]
    return _forecasts(steps, [error(guess) for guess in guesses])


def _horizons(real: Behaviour, values: Floats, shift: int = 0) -> tuple[Ints, Ints]:
    """The horizons that the tracks are long enough for, and the rows whose values are known at all."""
    episodes, known = real.episodes, np.isfinite(values.sum(1))
    for count in range(len(_HORIZONS), 0, -1):
        steps = np.array(_HORIZONS[:count])
        usable = np.ones(len(known), bool)
        for ahead in (-1, 0, *(steps + shift)):
            usable &= np.roll(known, -ahead)
        position = np.arange(len(known)) - episodes.starts[episodes.tracks]
        usable &= (position > 0) & (position + steps[-1] < episodes.lengths[episodes.tracks])
        if usable.sum() >= _FEWEST_MOMENTS:
            return steps, np.flatnonzero(usable)
    return np.empty(0, np.int64), np.empty(0, np.int64)


def _start_at(clip: Clip, real: Behaviour, rows: Ints, study: Study, rng: np.random.Generator) -> Start:
    """These agents alone, facing as they did: a heading from the next step would give that step away."""
    frame = int(real.episodes.frames[rows[0]])
    ahead = between(clip.recording, frame, frame + _HORIZONS[-1])
    assert isinstance(ahead, Tracks)
    present = pl.col("id").is_in([real.episodes.ids[track] for track in real.episodes.tracks[rows]])
    start = start_of(replace(ahead, table=ahead.table.filter(present)), study, rng)
    start.poses[:, 2] = np.where(np.isfinite(real.poses[rows, 2]), real.poses[rows, 2], start.poses[:, 2])
    return start


def _remind(agents: Agents, real: Behaviour, rows: Ints) -> None:
    """Give the agents the steps and the state that led up to these rows."""
    episodes = real.episodes
    firsts = episodes.starts[episodes.tracks[rows]]
    for lag in range(LAGS, 0, -1):
        agents.remember(np.where((rows - lag >= firsts)[:, None], episodes.motors[(rows - lag).clip(0)], np.nan))
    before = np.maximum(rows - 1, firsts)
    if (real.states[before] >= 0).all():
        begins = episodes.runs(real.states)[0]
        agents.states = real.states[before].astype(np.int64)
        agents.time_in_state = before + 1.0 - begins[np.searchsorted(begins, before, "right") - 1]


def _forecasts(steps: Ints, errors: Sequence[Floats]) -> tuple[Forecast, ...]:
    means = np.array([error.mean(1) for error in errors]).T
    return tuple(Forecast(step, *row) for step, row in zip(steps.tolist(), means.tolist(), strict=True))
