"""Small made tracks, and models that several test files share. Each is made once in a process."""

from functools import cache

import numpy as np
import polars as pl

import ethomata
from ethomata.examples import foraging
from ethomata.recordings.reading import read_recordings
from ethomata.study.loading import load_study
from ethomata.world.observing import observe


def episodes_of(table, study=None):
    world = load_study(study)
    with ethomata.quiet():
        (recording,) = read_recordings(table, world)
    return observe(recording, world)


def walkers(seed=0, agents=2, frames=400, bout=40):
    """Agents that take turns to `run`, fast and straight, and to `mill`, slowly and winding."""
    rng, paths = np.random.default_rng(seed), []
    for agent in range(agents):
        running = (np.arange(frames) // bout + agent) % 2 == 0
        step = np.where(running, 1.0, 0.3) * rng.uniform(0.8, 1.2, frames)
        after = np.cumsum(np.where(running, 0.05, 0.6) * rng.standard_normal(frames))
        x, y = (np.cumsum(step * part(after)) - step * part(after) for part in (np.cos, np.sin))
        heading = np.angle(np.exp(1j * np.append(0, after[:-1])))
        columns = {"frame": np.arange(frames), "x": x + 10 * agent, "y": y, "heading": heading}
        paths.append(
            pl.DataFrame({**columns, "action": np.where(running, "run", "mill")}).with_columns(id=pl.lit(f"a{agent}"))
        )
    return pl.concat(paths)


def thermostat(seed=0, rows=600):
    """A log: `heat` at high power until it is warm, then `rest` until it is cold."""
    rng, warmth, heating, log = np.random.default_rng(seed), 20.0, True, []
    for frame in range(rows):
        heating = warmth < 22 if heating else warmth < 18
        power = 5.0 * heating + rng.normal(0, 0.2)
        log.append((frame, warmth, power, "heat" if heating else "rest"))
        warmth += 0.08 * power - 0.2
    return pl.DataFrame(log, ["frame", "warmth", "power", "action"], orient="row")


def accuracy(model, table):
    keys = [key for key in ("frame", "id") if key in table.columns]
    found = model.segment(table).join(table.select(*keys, truth="action"), on=keys)
    assert len(found) == len(table)
    return (found["action"] == found["truth"]).mean()


@cache
def walker_model():
    return ethomata.learn(walkers())


@cache
def thermostat_model():
    return ethomata.learn(thermostat(), inputs="warmth", outputs="power")


@cache
def foraging_tracks():
    return foraging.record(["taught", "unseen"], np.random.default_rng(0), frames=4000)


@cache
def forager_model():
    return ethomata.learn(foraging_tracks().filter(recording="taught"), study=foraging.STUDY)
