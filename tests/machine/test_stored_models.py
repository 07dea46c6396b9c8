"""Models as each released format stored them. The files are never rewritten: a new format gets a new folder."""

import json
import zipfile
from pathlib import Path

import pytest
from sklearn.metrics import adjusted_rand_score
from taught import thermostat, walkers

import ethomata

STORED = sorted(Path(__file__).parent.glob("format_*/*.ethomata"))


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_model_keeps_its_rules_and_still_segments_and_runs(path):
    with zipfile.ZipFile(path) as archive:
        stored = json.loads(archive.read("model.json"))["machine"]["switching"]["rules"]
    model = ethomata.load(path)
    assert [rule["probability"] for rule in model.to_dict()["rules"]] == [rule["probability"] for rule in stored]
    table = thermostat(seed=1) if path.stem == "log" else walkers(seed=1)
    truth = ["move"] * len(table) if path.stem == "merged" else table["action"]
    assert adjusted_rand_score(truth, model.segment(table)["action"]) > 0.85
    assert model.simulate(table, frames=400)["state"].n_unique() > 1
