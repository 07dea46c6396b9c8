import math

import numpy as np
import polars as pl
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

from ethomata.api.environment import environment
from ethomata.api.model import Model
from ethomata.errors import InputError
from ethomata.examples.foraging import record, true_machine

MODEL = Model(true_machine())
PAIR = pl.DataFrame({"frame": [0, 0], "id": ["me", "other"], "x": [2.0, 5.0], "y": [3.0, 5.0], "heading": 0.0})


@pytest.mark.parametrize("controlled", [None, 2])
def test_it_passes_pettingzoos_own_tests(controlled):
    def make():
        return environment(MODEL, agents=5, objects={"target": 9}, frames=40, controlled=controlled)

    parallel_api_test(make(), num_cycles=60)
    parallel_seed_test(make, num_cycles=30)


def test_an_action_turns_then_moves_while_the_model_runs_the_others():
    env = environment(MODEL, PAIR, controlled=["me"], frames=1, reward=lambda senses: -senses["wall_distance"])
    env.reset()
    observations, rewards, _, truncations, infos = env.step({"me": np.array([0.5, 0, math.pi / 2, 0, 0])})
    assert infos["me"]["pose"] == pytest.approx((2, 3.5, math.pi / 2))
    assert (rewards, truncations, env.agents) == ({"me": pytest.approx(-2)}, {"me": True}, [])
    assert 0 < math.dist(env.stage.agents.poses[1, :2], (5, 5)) < 0.01
    assert env.observation_space("me").contains(observations["me"])
    assert observations["me"][env.sense_names.index("target_distance")] == pytest.approx(math.hypot(10, 10))
    assert infos["me"]["senses"]["target_distance"] == math.inf


def test_agents_of_the_model_earn_a_reward_for_each_delivery():
    env = environment(MODEL, record(["run"], np.random.default_rng(0), 1), objects={"target": 200}, frames=400)
    minds = {name: MODEL.agent(seed) for seed, name in enumerate(env.possible_agents)}
    (_, infos), earned = env.reset(seed=0), 0
    while env.agents:
        _, rewards, _, _, infos = env.step({name: minds[name].step(infos[name]["senses"]) for name in env.agents})
        earned += rewards["a0"]
    lying = np.isfinite(env.stage.objects[0].poses[:, 0]).sum()
    assert 0 < earned == 200 - lying - env.stage.carrying.sum()


@pytest.mark.parametrize("action", [None, [0, 0], [math.nan] * 5, {"forwards": 1}, ["a"] * 5])
def test_a_bad_action_is_refused_before_anyone_moves(action):
    env = environment(MODEL, PAIR)
    env.reset()
    with pytest.raises(InputError, match='action of "other"'):
        env.step({"me": {"forward": 1}, "other": action})
    assert env.stage.agents.poses[0, 0] == 2


@pytest.mark.parametrize("controlled", [0, 3, [], ["you"]])
def test_agents_that_there_are_not_cannot_be_controlled(controlled):
    with pytest.raises(InputError, match="controlled"):
        environment(MODEL, PAIR, controlled=controlled)
