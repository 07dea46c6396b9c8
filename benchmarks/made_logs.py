"""Logs and tracks whose actions are known, for the benchmark and the tests of discovery."""

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

OUTPUTS = ["left", "right", "arm_down", "arm_up", "spare"]
HELD = {"stop": (0, 0, 0, 0, 0), "lower": (0, 0, 1, 0, 0), "lift": (0, 0, 0, 1, 0)}
ACTIONS = ["cruise", "veer", "coast", *HELD]
GAITS = [(0.3, 0), (1, 0), (1, 0.15)]


def matched(truth, found):
    """The share of frames that agree after the best one-to-one match."""
    table = contingency_matrix(truth, found)
    return table[linear_sum_assignment(-table)].sum() / table.sum()


def robot_log(seed, rows=4000):
    """Six actions in random order. The seed also sets the noise, the rate of decay, the bouts' length and the unit."""
    rng = np.random.default_rng(seed)
    noise, decay, usual = rng.uniform(0.03, 0.1), rng.uniform(0.88, 0.97), rng.integers(30, 80)
    unit, motors, actions, index = rng.choice([1, 100]), [], [], 0
    while len(actions) < rows:
        action, length = ACTIONS[index], rng.integers(usual // 2, usual * 3 // 2)
        bout = np.zeros((length, len(OUTPUTS))) + HELD.get(action, 0)
        if action == "coast":
            bout[:, :2] = rng.uniform(0.6, 0.8) * decay ** np.arange(1, length + 1)[:, None]
        elif action not in HELD:
            bout[:, :2] = 0.7 + noise * (rng.normal(size=(length, 2)) + np.array([-1.5, 1.5]) * (action == "veer"))
        motors.append(bout * [unit, unit, 1, 1, 1])
        actions += [action] * length
        index = (index + rng.integers(1, len(ACTIONS))) % len(ACTIONS)
    return pl.DataFrame(np.concatenate(motors)[:rows], OUTPUTS).with_columns(action=pl.Series(actions[:rows]))


def structureless_logs(seed, rows=4000):
    """By name, logs of `left` and `right` that hold one action each."""
    rng = np.random.default_rng(seed)
    white = rng.normal(size=(rows, 2))
    values = {
        "normal": white,
        "uniform": rng.random((rows, 2)),
        "heavy-tailed": rng.standard_t(3, (rows, 2)),
        "skewed": rng.exponential(size=(rows, 2)),
        "Cauchy": rng.standard_cauchy((rows, 2)),
        "clipped": white.clip(0, 1),
        "whole numbers": white.round(),
        "smooth": np.column_stack([np.convolve(column, 0.9 ** np.arange(60))[:rows] for column in white.T]),
    }
    return {name: pl.DataFrame(one, OUTPUTS[:2]) for name, one in values.items()}


def walk(rng, gaits, frames=3000, pace=1.0, jitter=0.0, bout=60):
    """One walker that takes `gaits` of (speed, turn) in random order. `jitter` is the tracker's error."""
    moves = rng.integers(1, max(len(gaits), 2), frames)
    actions = np.repeat(np.cumsum(moves) % len(gaits), rng.integers(bout // 2, bout * 3 // 2, frames))[:frames]
    speed, turn = np.array(gaits)[actions].T
    heading = np.cumsum(np.append(0, turn + rng.normal(0, 0.08, frames)))
    steps = pace * speed * rng.normal(1, 0.15, frames) * np.exp(1j * heading[1:])
    places = np.append(0, np.cumsum(steps)[:-1]) + jitter * rng.normal(size=(frames, 2)) @ [1, 1j]
    return pl.DataFrame({"frame": range(frames), "x": places.real, "y": places.imag, "action": actions.astype(str)})


def walks(**differences):
    """A recording of the three gaits for each name, made with those options of `walk`."""
    rng = np.random.default_rng(0)
    tracks = (walk(rng, GAITS, 1500, **own).with_columns(recording=pl.lit(name)) for name, own in differences.items())
    return pl.concat(tracks)
