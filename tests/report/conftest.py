import numpy as np
import pytest

import ethomata
from ethomata.api.report import report
from ethomata.examples import foraging


@pytest.fixture(scope="session")
def foragers():
    """Tracks of the true machine, with its states."""
    return foraging.record(["day"], np.random.default_rng(1), frames=900)


@pytest.fixture(scope="session")
def forager_model(foragers):
    with ethomata.quiet():
        return ethomata.learn(foragers.drop("state"), study=foraging.STUDY)


@pytest.fixture(scope="session")
def forager_page(foragers, forager_model, tmp_path_factory):
    """Made from files, which lie beside it."""
    folder = tmp_path_factory.mktemp("private_folder")
    foragers.drop("state").write_parquet(folder / "day.parquet")
    forager_model.save(folder / "ants.ethomata")
    report(folder / "ants.ethomata", [folder / "day.parquet"], folder / "report.html", seed=3)
    return folder / "report.html"
