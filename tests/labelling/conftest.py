import numpy as np
import polars as pl
import pytest

from ethomata.labelling.adviser import Adviser
from ethomata.labelling.opening import open_desk


@pytest.fixture
def walkers():
    """Agents a and b over 600 frames, which run and spin by turns, 60 frames at a time. With true labels."""
    rng, frames = np.random.default_rng(0), np.arange(600)
    tracks = []
    for shift, name in enumerate("ab"):
        running = (frames // 60 + shift) % 2 == 0
        turns = np.where(running, 0, 0.5) + rng.normal(0, 0.03, 600)
        heading = np.cumsum(turns) - turns
        steps = (np.where(running, 2, 0.3) + rng.normal(0, 0.03, 600)) * np.exp(1j * heading)
        places = np.cumsum(steps) - steps + 100 * shift
        columns = {"id": name, "frame": frames, "x": places.real, "y": places.imag, "heading": heading}
        tracks.append(pl.DataFrame(columns | {"action": np.where(running, "run", "spin")}))
    return pl.concat(tracks)


@pytest.fixture
def day1(tmp_path, walkers):
    walkers.drop("action").write_csv(tmp_path / "day1.csv")
    return tmp_path / "day1.csv"


@pytest.fixture
def output(tmp_path):
    return tmp_path / "labels.csv"


@pytest.fixture
def sit(day1, output, monkeypatch):
    """Opens a desk at which nothing is learned."""
    monkeypatch.setattr(Adviser, "consider", lambda *_: None)
    return lambda files=day1, output=output, **options: open_desk(files, output, **options)
