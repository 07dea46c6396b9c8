"""Evidence by sampling controllers that are written in Python."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats
from switching.made_logs import episodes_of, plan, wander

import ethomata
from ethomata.actions.columns import Column
from ethomata.actions.functions import FunctionController
from ethomata.errors import InputError
from ethomata.learning.sampled import actions_from_controllers
from ethomata.study.schema import Study

RNG = np.random.default_rng(0)
ACTIONS = np.array(plan([("follow", 30), ("flee", 30)], 30, RNG)[0])
LIGHT = wander(len(ACTIONS), RNG)
STEER = np.where(ACTIONS == "follow", LIGHT, -LIGHT) + RNG.normal(0, 0.3, len(ACTIONS))


def steering(sign):
    return lambda senses, rng: {"steer": rng.normal(sign * senses["light"], 0.3)}


def steered(labelled=False, steer=STEER):
    episodes = episodes_of(ACTIONS, {"light": LIGHT}, labelled=labelled)
    return replace(episodes, motors=steer[:, None], layout=replace(episodes.layout, motors=(Column("steer"),)))


def found(laws, labelled=False, steer=STEER):
    episodes = steered(labelled, steer)
    controllers = {name: FunctionController(name, law, ("steer",)) for name, law in laws.items()}
    return actions_from_controllers(
        episodes, np.empty((len(ACTIONS), 0)), Study(), controllers, np.random.default_rng(1)
    )


def test_sampled_evidence_is_near_the_true_density():
    motor = found({"follow": steering(1), "flee": steering(-1)}).evidence.motor
    errors = (motor[:, 0] - stats.norm.logpdf(STEER, LIGHT, 0.3))[ACTIONS == "follow"]
    assert abs(errors.mean()) < 0.1
    assert np.median(np.abs(errors)) < 0.25


def test_a_machine_over_given_controllers_needs_no_labels_and_runs_them():
    laws = {"follow": steering(1), "flee": steering(-1)}
    log = pl.DataFrame({"light": LIGHT, "steer": STEER})
    model = ethomata.learn(log, inputs="light", outputs="steer", controllers=laws)
    assert (model.segment(log)["action"].to_numpy() == ACTIONS).mean() > 0.95
    assert [state["share"] for state in model.to_dict()["states"]] == pytest.approx([0.5, 0.5], abs=0.03)
    agent = model.agent()
    steps = [(agent.step({"light": 2.0})["steer"], agent.action) for _ in range(600)]
    assert all((steer > 0) == (action == "follow") for steer, action in steps)
    assert 16 <= np.count_nonzero(np.diff([steer > 0 for steer, _ in steps])) <= 24


@pytest.mark.parametrize("noise", [0, 0.3])
def test_a_controller_with_no_noise_or_one_draw_for_all_rows_is_scored_as_well(noise):
    laws = {
        name: lambda senses, rng, sign=sign: {"steer": sign * senses["light"] + rng.normal(0, noise)}
        for name, sign in (("follow", 1), ("flee", -1))
    }
    errors = (found(laws).evidence.motor[:, 0] - stats.norm.logpdf(STEER, LIGHT, 0.3))[ACTIONS == "follow"]
    assert abs(errors.mean()) < 0.2


def test_labels_are_kept_and_lost_motors_say_nothing():
    rows = np.arange(len(ACTIONS))
    motor = found(
        {"follow": steering(1), "flee": steering(-1)}, rows < 10, np.where(rows == 50, np.nan, STEER)
    ).evidence.motor
    assert np.isneginf(motor[:10, 1]).all()
    assert np.isfinite(motor[10:]).all()
    assert not motor[50].any()


@pytest.mark.parametrize(
    ("law", "message"),
    [
        (lambda senses, rng: {"stear": 0}, 'Did you mean "steer"'),
        (lambda senses, rng: {"steer": [1, 2]}, r"the shape \(2,\)"),
        (lambda senses, rng: 0.5, "Return a dict"),
    ],
)
def test_a_controller_that_gives_no_motors_is_named(law, message):
    with pytest.raises(InputError, match=f'"flee".*{message}'):
        found({"follow": steering(1), "flee": law})


def test_a_label_with_no_controller_is_refused():
    with pytest.raises(InputError, match='"flee", for which there is no controller'):
        found({"follow": steering(1)}, labelled=True)
