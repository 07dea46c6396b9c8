"""The whole of learning, on built-in worlds and real data whose machines are known."""

import numpy as np
import polars as pl
import pytest

import ethomata
from benchmarks.foraging import structure_faults
from benchmarks.switching import NO_TRIGGERS
from ethomata.examples import dancing, foraging


@pytest.fixture(scope="module")
def foragers():
    return foraging.record(["run"], np.random.default_rng(3), frames=5000).drop("state")


def test_foraging_has_its_true_structure(foragers):
    assert structure_faults(ethomata.learn(foragers, study=foraging.STUDY)) == []


def test_the_triggers_of_foraging_come_back(foragers):
    shown = ethomata.learn(foragers, study=NO_TRIGGERS).to_dict()
    assert {rule["when"] for rule in shown["rules"]} - {"not_target_visible", "not_carrying"} == {
        *(None, "near_neighbour", "target_visible", "carrying", "near_base")
    }
    values = {each["sense"]: each["value"] for each in shown["thresholds"]}
    assert values == pytest.approx({"neighbour_distance": 0.12, "base_distance": 0.9}, rel=0.02)


def test_dancers_remember_which_loop_is_due_and_so_do_their_copies(tmp_path):
    first, second = dancing.record(["a", "b"], np.random.default_rng(0), 1000, 4).partition_by("recording")
    ethomata.learn(first, study=dancing.STUDY).save(tmp_path / "model")
    model = ethomata.load(tmp_path / "model")
    frames = model.segment(second).join(second, on=["frame", "id"], suffix="_true")
    assert (frames["state"] == frames["state_true"]).mean() >= 0.97
    run = model.simulate(second, frames=1000).filter(pl.col("action") != "run", id=second["id"][0])
    loops = run.filter(pl.col("frame").diff().fill_null(2) > 1)["action"]
    assert len(loops) > 8
    assert (loops[1:] != loops[:-1]).all()


def test_the_wall_followers_thresholds_are_found(shared):
    log = pl.read_csv(shared / "data" / "wall_following" / "log.csv")
    model = ethomata.learn(log[:2728], inputs=["sd_*"])
    senses, values = zip(
        *sorted({(each["sense"], each["value"]) for each in model.to_dict()["thresholds"]}), strict=True
    )
    assert senses == ("sd_front", "sd_left", "sd_left")
    assert values == pytest.approx((0.9, 0.494, 0.9), rel=0.02)
    assert (model.segment(log[2728:].drop("action"))["action"] == log[2728:]["action"]).mean() >= 0.98
