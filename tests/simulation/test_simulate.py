"""`simulate` and `agent.step`, as users call them."""

import numpy as np
import polars as pl
import pytest
from taught import forager_model, foraging_tracks, thermostat, thermostat_model, walker_model, walkers

import ethomata
from ethomata import InputError
from ethomata.api.inputs import world_for


def test_a_run_begins_as_the_start_does_and_a_seed_repeats_it():
    start, columns = foraging_tracks().filter(pl.col("frame") < 3, recording="unseen"), ["kind", "x", "y"]
    run = forager_model().simulate(start, frames=50)
    assert run.filter(frame=0)[columns].sort(columns).equals(start.filter(frame=0)[columns].sort(columns))
    assert run.equals(forager_model().simulate(start, frames=50))
    assert not run.equals(forager_model().simulate(start, frames=50, seed=1))


def test_agents_and_objects_are_placed_in_free_room_and_not_as_delivered():
    study = {"arena": {"rectangle": [0, 0, 10, 10], "obstacles": [{"rectangle": [-1, -1, 3, 11]}]}}
    run = forager_model().simulate(agents=30, objects={"target": 200}, frames=1, study=study)
    assert dict(run["kind"].value_counts().rows()) == {"agent": 30, "target": 200}
    assert run["x"].min() > 3
    targets = run.filter(kind="target")
    assert np.hypot(targets["x"] - 5, targets["y"] - 5).min() > 1


def test_with_no_arena_agents_and_objects_are_still_spread_out():
    assert walker_model().simulate(agents=9, frames=1)["x"].std() > 1
    run = forager_model().simulate(agents=3, objects={"target": 9}, frames=1, study={"arena": {}})
    assert run["x"].n_unique() == 12


def test_random_agents_in_several_recordings_stay_apart():
    run = forager_model().simulate(foraging_tracks().filter(pl.col("frame") < 2), agents=2, frames=3)
    assert set(run["recording"]) == {"taught", "unseen"}
    assert not run["recording", "frame", "id"].is_duplicated().any()


def test_an_agent_lost_at_the_start_begins_where_it_is_first_seen():
    table = walkers()
    lost = table.with_columns(pl.when((pl.col("id") == "a0") | (pl.col("frame") > 4)).then(pl.col("x", "y", "heading")))
    run = walker_model().simulate(lost, frames=20)
    assert run.filter(id="a1", frame=0)["x"].item() == table.filter(id="a1", frame=5)["x"].item()
    assert np.isfinite(run["x", "y", "heading"].to_numpy()).all()


def test_an_animal_found_again_under_a_new_name_starts_once():
    renamed = pl.when((pl.col("id") == "a1") & (pl.col("frame") > 4)).then(pl.lit("a2")).otherwise("id")
    assert walker_model().simulate(walkers().with_columns(id=renamed), frames=1)["id"].to_list() == [
        "a0",
        "a1",
    ]


def test_a_start_on_or_beyond_a_wall_is_moved_inside():
    run = walker_model().simulate(walkers(), frames=200, study={"arena": {"rectangle": [0, -3, 6, 3]}})
    assert (run["x"].is_between(0, 6, "none") & run["y"].is_between(-3, 3, "none")).all()


def test_a_later_study_changes_only_what_it_names():
    machine = forager_model().machine
    changes = {
        "arena": {"circle": {"at": [5, 5], "radius": 9}},
        "objects": {"target": {"sight": {"range": 2}}},
    }
    world = world_for(machine, changes)
    assert (world.arena.rectangle, world.arena.circle.radius) == (None, 9)
    assert (world.objects["target"].sight.range, world.objects["target"].sight.angle) == (2, 90)
    for key in ("fps", "y_axis", "places", "agent", "triggers"):
        assert getattr(world, key) == getattr(machine.study, key)


def test_a_study_that_changes_nothing_gives_the_same_segments():
    tracks = foraging_tracks().filter(pl.col("frame") < 200, recording="unseen")
    for study in ({}, {"fps": 33}, {"arena": {"rectangle": [0, 0, 10, 10]}}):
        assert forager_model().segment(tracks, study=study).equals(forager_model().segment(tracks))


@pytest.mark.parametrize(
    ("study", "note"),
    [({"triggers": {"holding": "not carrying"}}, "keeps its own"), ({"y_axis": "down"}, "left and right")],
)
def test_what_a_later_study_cannot_change_is_said(study, note, capsys):
    world_for(forager_model().machine, study)
    assert note in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "nothing to start from"),
        ({"agents": 0}, "too small"),
        ({"agents": 10**9}, "cannot be placed"),
        ({"agents": 1, "frames": 10**12}, "fewer frames"),
        ({"agents": 1, "objects": {"targt": 1}}, 'mean "target"'),
        ({"agents": 1, "objects": {"target": -1}}, "cannot be placed"),
        ({"agents": 1, "study": {"agent": {"radius": 50}}}, "no free room"),
    ],
)
def test_an_impossible_run_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        forager_model().simulate(**options)


def test_a_logs_model_runs_on_inputs_alone(capsys):
    log = thermostat(seed=1)
    run = thermostat_model().simulate(log.select("warmth"))
    assert run["warmth"].equals(log["warmth"])
    assert ((run["power"] - log["power"]).abs() < 1.5).mean() > 0.9
    assert "recorded inputs" in capsys.readouterr().err
    with pytest.raises(InputError, match="no world"):
        thermostat_model().simulate(log, agents=3)


def test_a_studys_sense_column_is_replayed_to_its_end_across_gaps():
    table = walkers().with_columns(light=pl.col("frame") / 100).filter(pl.col("frame") % 50 < 45)
    model = ethomata.learn(table, study={"senses": {"columns": ["light"]}})
    assert model.simulate(table).filter(frame=390)["light"].to_list() == [3.9, 3.9]


def test_an_agent_fetches_what_it_sees_and_takes_it_home():
    agent, away = forager_model().agent(), {"wall_distance": 2.0, "base_distance": 3.0, "base_bearing": -1.0}
    seen = away | {"target_visible": 1, "target_distance": 0.8, "target_bearing": 0.4}
    assert np.mean([agent.step(seen)["turn"] for _ in range(10)]) > 0.05
    assert agent.state == "to_target"
    motors = [agent.step(away | {"carrying": 1}) for _ in range(10)]
    assert agent.state == "to_base"
    assert np.mean([step["turn"] for step in motors]) < -0.1
    assert not any(step["let_go"] for step in motors)
    with pytest.raises(InputError, match='mean "wall_distance"'):
        agent.step({"wall_distanse": 1})
