"""Actions are found in logs whose true ones are known."""

import numpy as np
import polars as pl
import pytest
from discovery.finding import found_in
from sklearn.metrics import adjusted_rand_score

import ethomata
from benchmarks.made_logs import OUTPUTS, robot_log, structureless_logs

NOISES = structureless_logs(0, 1500)


@pytest.mark.parametrize("seed", range(3))
def test_six_actions_are_counted_and_found(seed):
    log = robot_log(seed, 2500)
    names, path = found_in(log, outputs=OUTPUTS)
    assert len(names) == 6
    assert adjusted_rand_score(log["action"], path) >= 0.95
    assert {"still", "arm_up on", "arm_down on", "left and right falling"} <= set(names)


@pytest.mark.parametrize("kind", NOISES)
def test_noise_is_one_action(kind):
    assert len(found_in(NOISES[kind], outputs=OUTPUTS[:2])[0]) == 1


@pytest.mark.parametrize("count", [1, 3, 8])
def test_as_many_actions_are_given_as_were_asked_for(count):
    assert len(found_in(robot_log(0, 1500), count, outputs=OUTPUTS)[0]) == count


def test_a_log_that_repeats_each_command_has_the_same_actions():
    log = robot_log(1, 1200)[np.repeat(np.arange(1200), 3)]
    assert adjusted_rand_score(log["action"], found_in(log, outputs=OUTPUTS)[1]) >= 0.95


def test_the_seed_does_not_change_the_actions():
    log = robot_log(4, 1500)
    one, other = (ethomata.learn(log, no_labels=True, outputs=OUTPUTS, seed=seed).segment(log) for seed in (0, 7))
    assert one["action"].equals(other["action"])


def test_a_ramp_and_a_steering_law_are_one_action_each():
    rng = np.random.default_rng(0)
    bearing, steering = np.sin(np.arange(2000) / 23), np.arange(2000) // 50 % 2 == 1
    motor = np.where(steering, -2 * bearing, np.arange(2000) % 50 / 10) + rng.normal(0, 0.02, 2000)
    names, path = found_in(pl.DataFrame({"bearing": bearing, "motor": motor}), inputs=["bearing"], outputs=["motor"])
    assert sorted(names) == ["motor following bearing", "motor rising"]
    assert adjusted_rand_score(steering, path) >= 0.9


def test_mixed_columns_are_cut_rightly_and_agents_emit_only_their_values():
    rng = np.random.default_rng(0)
    truth = np.repeat(np.cumsum(rng.integers(1, 3, 40)) % 3, 50)
    log = pl.DataFrame(
        {
            "speed": np.where(rng.random(2000) < 0.1, np.nan, truth + rng.normal(0, 0.1, 2000)),
            "duty": 5 * np.round(4 * truth + rng.normal(0, 2, 2000)),
            "lamp": truth == 1,
            "gear": np.array(["low", "high", "reverse"])[truth],
            "volts": np.full(2000, 12.5),
        }
    )
    model = ethomata.learn(log, outputs=log.columns)
    assert adjusted_rand_score(truth, model.segment(log)["action"]) > 0.99
    agent = model.agent()
    run = pl.DataFrame([agent.step({}) for _ in range(600)])
    assert run["speed"].is_between(log["speed"].min(), log["speed"].max()).all()
    assert run["gear"].n_unique() == 3
    for column in ("duty", "lamp", "gear", "volts"):
        assert set(run[column]) <= set(log[column])
