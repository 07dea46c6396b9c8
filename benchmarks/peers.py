"""Each of our jobs as a user of another library would do it: `python -m benchmarks.peers JOB FOLDER`.

It prints the seconds of the work. With no folder it only starts up.
"""

import sys
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import polars as pl

WINDOWS = (5, 15, 41)


def steps_and_turns(path):
    agents = pl.read_parquet(path).filter(kind="agent").sort("id", "frame")
    ahead = {name: pl.col(name).diff().shift(-1).over("id") for name in ("x", "y", "heading")}
    step, turn = (ahead["x"] ** 2 + ahead["y"] ** 2).sqrt(), (ahead["heading"] + np.pi) % (2 * np.pi) - np.pi
    return agents.with_columns(step=step, turn=turn).drop_nulls("step")


def track_lengths(table):
    return table.group_by("id", maintain_order=True).len()["len"].to_list()


def window_statistics(table):
    columns = [pl.col("step"), pl.col("turn"), pl.col("turn").abs()]
    means = [column.rolling_mean(size, center=True, min_samples=1) for column in columns for size in WINDOWS]
    return table.select(mean.over("id").alias(str(index)) for index, mean in enumerate(columns + means)).to_numpy()


def learn(files):
    """hmmlearn: the best of ten starts of a four-state Gaussian HMM on step lengths and turns."""
    from hmmlearn.hmm import GaussianHMM

    def work():
        tables = [steps_and_turns(path) for path in files]
        values = pl.concat(table.select("step", "turn") for table in tables).to_numpy()
        lengths = [length for table in tables for length in track_lengths(table)]
        for seed in range(10):
            GaussianHMM(4, n_iter=100, implementation="scaling", random_state=seed).fit(values / values.std(0), lengths)

    return work


def segment(files):
    """scikit-learn: extra-trees of our size on window statistics, with no perception and no smoothing."""
    from sklearn.ensemble import ExtraTreesClassifier

    taught = steps_and_turns(files[0])
    rows = np.random.default_rng(0).permutation(len(taught))[:20_000]
    forest = ExtraTreesClassifier(64, min_samples_split=8, n_jobs=-1, random_state=0)
    forest.fit(window_statistics(taught)[rows], taught["action"].to_numpy()[rows])

    def work():
        for path in files:
            table = steps_and_turns(path)
            chances = forest.predict_proba(window_statistics(table))
            said = {
                "action": pl.Series(list(forest.classes_)).gather(chances.argmax(1)),
                "probability": chances.max(1),
            }
            table.select("frame", "id", **said).write_parquet(path.parent / "peer.out")

    return work


def simulate(files):
    """Mesa: as many boids for as many frames, steps alone."""
    from mesa.examples.basic.boid_flockers.model import BoidFlockers

    agents = pl.read_parquet(files[0]).filter(kind="agent")
    count = agents["id"].n_unique()
    side = max(100, 10 * count**0.5)
    boids = BoidFlockers(population_size=count, width=side, height=side, seed=0)
    return lambda: [boids.step() for _ in range(len(files) * len(agents) // count)]


LIBRARIES = {learn: "hmmlearn.hmm", segment: "sklearn.ensemble", simulate: "mesa"}

if __name__ == "__main__":
    job = globals()[sys.argv[1]]
    import_module(LIBRARIES[job])
    if sys.argv[2:]:
        work = job(sorted(Path(sys.argv[2]).glob("run*.parquet")))
        began = time.perf_counter()
        work()
        print(time.perf_counter() - began)
