import numpy as np
import pytest

from ethomata.api import gathering
from ethomata.examples import foraging


@pytest.fixture(scope="session")
def screen(tmp_path_factory):
    """Six labelled foraging recordings, a file each."""
    folder, names = tmp_path_factory.mktemp("screen"), [f"run{index}" for index in range(6)]
    tracks = foraging.record(names, np.random.default_rng(5), frames=1000)
    for name in names:
        tracks.filter(recording=name).write_parquet(folder / f"{name}.parquet")
    return sorted(folder.iterdir())


@pytest.fixture
def small_sample(monkeypatch):
    """A third of the screen's frames, so that it stands for data too large to hold."""
    monkeypatch.setattr(gathering, "SAMPLE_FRAMES", 24_000)
