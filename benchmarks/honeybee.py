"""Honeybee dances: learn from five and segment the sixth, then run the bees.

The dances and their labels are by Oh, Rehg, Balch and Dellaert (IJCV 77, 2008).
"""

from pathlib import Path

import numpy as np
import polars as pl

import ethomata
from ethomata.recordings.bouts import bouts_of

DATA = Path(__file__).parents[2] / "shared" / "data" / "honeybee"
DANCES = [DATA / f"dance{number}.csv" for number in range(1, 7)]


def held_out_accuracy(dance, seed=0):
    model = ethomata.learn([other for other in DANCES if other != dance], study=DATA / "study.toml", seed=seed)
    return (model.segment(dance)["action"] == pl.read_csv(dance)["action"]).mean()


def median_bouts(frames):
    lengths = bouts_of(frames).group_by("action").agg((pl.col("end_frame") - pl.col("start_frame") + 1).median())
    return dict(lengths.sort("action").rows())


def real_and_simulated_bouts():
    model = ethomata.learn(DANCES, study=DATA / "study.toml")
    real = pl.concat(pl.read_csv(dance).with_columns(recording=pl.lit(dance.stem), id=0) for dance in DANCES)
    simulated = model.simulate(DANCES, frames=9000)
    return median_bouts(real), median_bouts(simulated), simulated


def main():
    accuracies = [held_out_accuracy(dance) for dance in DANCES]
    print("Frame accuracy by dance:", *(f"{one:.1%}" for one in accuracies), f"mean {np.mean(accuracies):.1%}")
    real, simulated, tracks = real_and_simulated_bouts()
    turn = (pl.col("heading").diff().shift(-1).over("recording") + np.pi) % (2 * np.pi) - np.pi
    turns = tracks.with_columns(turn=turn).group_by("action").agg(mean=pl.mean("turn"), sd=pl.std("turn"))
    for action, mean, spread in turns.sort("action").rows():
        print(
            f"{action}: median bout {simulated[action]:.1f} frames, real {real[action]:.1f} "
            f"({simulated[action] / real[action] - 1:+.0%}); turn {mean:+.2f} rad a frame, sd {spread:.2f}"
        )


if __name__ == "__main__":
    with ethomata.quiet():
        main()
