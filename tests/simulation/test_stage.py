"""Bodies and objects in the simulator."""

import numpy as np
import polars as pl
import pytest
from taught import episodes_of

from ethomata.examples import foraging
from ethomata.simulation.runs import Simulation
from ethomata.simulation.stage import Stage
from ethomata.simulation.starts import Start, scattered
from ethomata.study.loading import load_study


def world(**changes):
    return load_study(foraging.STUDY.model_dump(exclude_defaults=True) | changes)


def test_a_simulated_agent_sensed_what_its_written_tracks_show():
    rng = np.random.default_rng(0)
    study = world(arena={"rectangle": [2, 2, 8, 8], "obstacles": [{"circle": {"at": [6.5, 5], "radius": 0.4}}]})
    simulation = Simulation(foraging.true_machine(study), study, [foraging.fresh_start("run", rng, study)], rng)
    trace = simulation.advance(600, keep_senses=True)
    observed = episodes_of(simulation.table(trace), study).senses.reshape(12, 600, -1)
    assert trace.carrying.any()
    np.testing.assert_allclose(observed.transpose(1, 0, 2), trace.senses, atol=1e-8)


def test_objects_are_conserved_whatever_the_agents_try():
    seed = {"reach": 2.0, "deliver_to": {"place": "base", "within": 2.0}}
    study, rng = world(objects={"target": seed, "stone": {"reach": 1.0}}), np.random.default_rng(0)
    starts = [scattered(study, rng, 15, {"target": count, "stone": 4}) for count in (0, 5, 30)]
    starts[1].carrying[:3] = 1
    stage = Stage(study, starts)
    for _ in range(200):
        stage.step(rng.normal(0, 0.5, (45, 3)), rng.random(45) < 0.5, rng.random(45) < 0.2)
        lying = sum(
            np.diff(np.append(0, np.isfinite(things.poses[:, 0]).cumsum())[things.starts]) for things in stage.objects
        )
        assert (lying + np.bincount(stage.runs, stage.carrying) + stage.delivered).tolist() == [4, 12, 34]
    assert stage.delivered[0] == 0 < stage.delivered[2]


def test_of_two_agents_at_one_object_only_one_gets_it():
    start = Start("run", ("a", "b"), np.full((2, 3), 2.0), np.zeros(2), {"target": np.array([[2.0, 2.05]])})
    stage = Stage(foraging.STUDY, [start])
    stage.step(np.zeros((2, 3)), np.ones(2, bool), np.zeros(2, bool))
    assert stage.carrying.sum() == 1


@pytest.mark.parametrize("sight", [{}, {"range": 1.0, "angle": 90}])
def test_objects_with_no_reach_are_picked_up_from_close_by(sight):
    study = world(agent={}, objects={"target": {"sight": sight, "deliver_to": {"place": "base", "within": 1.0}}})
    tracks = foraging.record(["run"], np.random.default_rng(0), 600, study)
    agents = tracks.filter(pl.col("kind") == "agent")
    assert agents["carrying"].sum() > 100
    episodes = episodes_of(tracks, study)
    distances = episodes.senses[episodes.handling[:, 0] == 1, episodes.layout.sense_names.index("target_distance")]
    assert np.median(distances) < 0.12
