import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats

import ethomata
from ethomata.api.experiment import experiment
from ethomata.cli.main import main
from ethomata.examples import foraging
from ethomata.examples.written import Steering, written_machine
from ethomata.machine.action import Action
from ethomata.machine.switching import Rule, State
from ethomata.machine.training import Training
from ethomata.study.loading import load_study

ROOM = load_study({"arena": {"rectangle": [0, 0, 100, 100]}, "triggers": {"crowded": "neighbour_distance < 500"}})
FORAGER = ethomata.Model(foraging.true_machine())


def blinker(speed=1.0, when=None):
    """It walks for 10 frames and rests for 10, on average."""
    actions = [
        Action("rest", Steering(lambda _: (0.0, 0.0, 0.0))),
        Action("walk", Steering(lambda _: (speed, 0.0, 1.0))),
    ]
    states = [State("rest", {"rest": 1.0}, share=1.0), State("walk", {"walk": 1.0})]
    rules = [Rule("rest", "walk", when, 0.1), Rule("walk", "rest", None, 0.1)]
    return ethomata.Model(written_machine(ROOM, actions, states, rules))


@pytest.fixture(scope="module")
def nest():
    return foraging.record(["nest"], np.random.default_rng(0), frames=200)


def test_a_tripled_rule_gives_the_time_budget_of_its_markov_chain_with_t_intervals():
    found = experiment(blinker(), agents=10, rules={"rest->walk": "x3"}, frames=500, replicates=12)
    control, changed = found["control", "time_in.walk"], found["changed", "time_in.walk"]
    assert (control.value, changed.value) == pytest.approx((0.5, 0.75), abs=0.025)
    assert changed.interval == pytest.approx(tuple(stats.ttest_1samp(changed.runs, 0).confidence_interval()))
    difference = stats.ttest_ind(changed.runs, control.runs).confidence_interval()
    assert found.differences["changed"]["time_in.walk"].interval == pytest.approx(tuple(difference), abs=0.002)


def test_few_runs_give_no_impossible_interval_and_one_gives_none():
    few = experiment(blinker(), agents=1, frames=20, replicates=2)["control", "time_in.walk"]
    assert few.runs[0] != few.runs[1] and few.interval == (0, 1)
    assert "One run gives no intervals" in str(experiment(blinker(), agents=1, frames=20, replicates=1))


def test_foragers_with_nothing_to_fetch_are_warned_of():
    assert "--objects target=N" in experiment(FORAGER, agents=2, frames=10, replicates=2).warnings[-1]
    assert not experiment(FORAGER, agents=2, objects={"target": 0}, frames=10, replicates=2).warnings


@pytest.mark.parametrize("lost", ["crowded", "neighbour", "neighbour_distance"])
def test_a_rule_never_fires_without_its_trigger_or_its_sense(lost):
    found = experiment(blinker(when="crowded"), agents=3, knock_out=lost, frames=100, replicates=3)
    assert found["changed", "speed"].value == 0 < found["control", "speed"].value
    assert np.isfinite(found["changed", "neighbour_distance"].value)


def test_agents_begin_as_recorded_ones_did_and_a_knocked_out_trigger_has_no_say_in_it():
    machine = blinker().machine
    rest, walk = machine.switching.states
    states = (
        replace(rest, share=0.5, starts=1.0, holds={"crowded": 0.0}),
        replace(walk, share=0.5, holds={"crowded": 1}),
    )
    model = ethomata.Model(replace(machine, switching=replace(machine.switching, states=states, rules=())))
    found = experiment(model, agents=50, knock_out="crowded", frames=10, replicates=4)
    assert found["control", "time_in.walk"].value > 0.95 and found["changed", "time_in.walk"].value < 0.2


def test_two_models_in_one_world_each_run_their_own_agents():
    found = experiment(blinker(), agents=5, rival=blinker(0.1), rivals=2, frames=300, replicates=4, tracks=True)
    assert (found["changed", "speed"].value, found["rival", "speed"].value) == pytest.approx((0.5, 0.05), rel=0.15)
    longest = found.tracks.group_by("id").agg(pl.col("x").diff().abs().max()).sort("id")["x"]
    assert (longest < 0.2).to_list() == [False, False, False, True, True]
    assert set(found.tracks["action"]) == {"rest", "walk"} and len(found.tracks) == 1500


def test_a_model_agent_moves_among_others_that_follow_their_recording(nest):
    gappy = nest.filter((pl.col("id") != "a5") | ~pl.col("frame").is_between(50, 120))
    found = experiment(FORAGER, gappy, replace="a3", replicates=2, tracks=True)
    real, made = (
        one.filter(kind="agent").select("id", "frame", "x", "y").sort("id", "frame") for one in (gappy, found.tracks)
    )
    assert made.filter(pl.col("id") != "a3").equals(real.filter(pl.col("id") != "a3"))
    own = real.filter(id="a3")
    assert not made.filter(id="a3").equals(own)
    assert found["real", "speed"].value == pytest.approx(np.hypot(*np.diff(own["x", "y"].to_numpy().T)).mean())


def test_a_larger_group_starts_where_the_recorded_one_did_and_its_deliveries_are_timed(nest):
    found = experiment(FORAGER, nest, agents=36, deliveries=2, frames=600, replicates=2, tracks=True)
    first = found.tracks.filter(frame=0, kind="agent")
    assert len(first) == 36 and np.hypot(first["x"] - 5, first["y"] - 5).max() < 1.1
    loads = found.tracks.filter(kind="agent").filter(pl.col("carrying").diff().over("id") < 0)
    assert found["changed", "time_to_deliveries"].runs[0] == loads["frame"].sort()[1]


def test_deliveries_that_are_never_made_are_not_given_a_time(nest):
    found = experiment(FORAGER, nest, deliveries=20, frames=20, replicates=3, knock_out="bumped")
    assert "not reached" in str(found) and "3 of 3 runs ended before" in found.warnings[0]
    assert (
        json.loads(json.dumps(found.to_dict(), allow_nan=False))["outcomes"]["control"]["time_to_deliveries"]["value"]
        is None
    )


def test_a_run_that_leaves_the_range_of_training_is_warned_of():
    model = ethomata.Model(replace(blinker().machine, training=Training(ranges={"wall_distance": (0.0, 50.0)})))
    found = experiment(model, agents=5, study={"arena": {"rectangle": [0, 0, 400, 400]}}, frames=20, replicates=4)
    assert [warning.split(" was ")[0] for warning in found.warnings] == ["changed: wall_distance"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"knock_out": "bumpd"}, 'Did you mean "bumped"'),
        ({"rules": {"loiter -> to_base": 0.1}}, "names no one rule"),
        ({"rules": {"loiter -> explore": 3}}, "is no probability"),
        ({"replace": "a99"}, 'no agent "a99"'),
        ({"replace": "a1", "agents": 3}, "Leave out --agents"),
        ({"rival": FORAGER, "rivals": 12}, "leave one model out"),
        ({"deliveries": 21}, "only 20 objects"),
        ({"replicates": 0}, "too small"),
    ],
)
def test_an_experiment_that_cannot_be_done_is_refused_with_its_cause(nest, options, message):
    with pytest.raises(ethomata.InputError, match=message):
        experiment(FORAGER, nest, **options)


def test_the_command_prints_the_outcomes_and_writes_a_run(tmp_path, capsys):
    ethomata.learn(blinker().simulate(agents=2, frames=400), study=ROOM).save(tmp_path / "model")
    words = ["--agents", "2", "--frames", "50", "--rule", "rest -> walk = 0", "-o", str(tmp_path / "run.csv")]
    assert main(["experiment", str(tmp_path / "model"), *words, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["differences"]["changed"]["time_in.walk"]["interval"][1] < 0
    assert len(pl.read_csv(tmp_path / "run.csv")) == 100


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_cluster_gives_the_results_that_this_process_does(tmp_path, capsys):
    distributed = pytest.importorskip("distributed")
    model = ethomata.learn(blinker().simulate(agents=2, frames=400), study=ROOM)
    model.save(tmp_path / "model")
    local = experiment(model, agents=40, knock_out="wall", frames=30, replicates=10, tracks=True)
    assert len(set(local["changed", "speed"].runs)) == 10 and len(local.tracks) == 1200
    words = ["--agents", "40", "--knock-out", "wall", "--frames", "30", "--replicates", "10", "--json"]
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        assert main(["experiment", str(tmp_path / "model"), *words, "--scheduler", cluster.scheduler_address]) == 0
        assert cluster.scheduler.n_tasks == 2 * 3
    assert json.loads(capsys.readouterr().out) == local.to_dict()
