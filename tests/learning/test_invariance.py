"""Results depend on neither the unit of length, the order of rows nor the number of threads."""

import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from taught import accuracy, walker_model, walkers

import ethomata


def blurred(seed):
    """A third of the labels are wrong, so that many frames are close calls."""
    table, rng = walkers(seed, bout=20), np.random.default_rng(seed)
    swapped = pl.col("action").replace({"run": "mill", "mill": "run"})
    return table.with_columns(pl.when(np.repeat(rng.random(40) < 0.3, 20)).then(swapped).otherwise("action"))


@pytest.mark.parametrize("dropped", [[], ["heading"]])
def test_the_unit_of_length_changes_nothing(dropped):
    results = []
    for unit in (1.0, 1e-4, 3700.0):
        taught, unseen = (blurred(seed).drop(dropped).with_columns(pl.col("x", "y") * unit) for seed in (0, 1))
        model = ethomata.learn(taught)
        results.append((model.segment(unseen), model.simulate(unseen, frames=30)["x"].to_numpy() / unit))
    for frames, run in results[1:]:
        assert frames["action"].equals(results[0][0]["action"])
        np.testing.assert_allclose(frames["probability"], results[0][0]["probability"], atol=2e-3)
        np.testing.assert_allclose(run, results[0][1], atol=1e-3)


def test_the_order_of_rows_changes_no_byte_of_the_model(tmp_path):
    walker_model().save(tmp_path / "sorted")
    ethomata.learn(walkers().sample(fraction=1, shuffle=True, seed=0)).save(tmp_path / "shuffled")
    assert (tmp_path / "sorted").read_bytes() == (tmp_path / "shuffled").read_bytes()
    assert accuracy(walker_model(), walkers(1).reverse()) == accuracy(walker_model(), walkers(1)) > 0.95


def test_the_number_of_threads_changes_no_byte_of_the_model(tmp_path):
    walkers(agents=6, frames=3000).write_parquet(tmp_path / "tracks.parquet")
    for threads in "12":
        command = [sys.executable, "-m", "ethomata", "learn", "tracks.parquet", "-q", "-o", threads]
        counts = dict.fromkeys(["NUMBA_NUM_THREADS", "POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"], threads)
        subprocess.run(command, cwd=tmp_path, env=os.environ | counts, check=True)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()
