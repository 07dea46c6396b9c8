"""The neighbour controller and its metric."""

import numpy as np
import pytest

from ethomata.actions import metric
from ethomata.actions.columns import Column, Layout
from ethomata.actions.controller import Situation
from ethomata.actions.features import fit_features
from ethomata.actions.metric import learn_weights
from ethomata.actions.neighbours import NEIGHBOURS, neighbour_controller
from ethomata.actions.zones import find_zones


def drawn_examples(examples, weights, queries):
    """Each example's motor is its own index."""
    controller = neighbour_controller(examples, np.arange(len(examples))[:, None], weights)
    situation = Situation(np.empty((len(queries), 0)), {}, queries.astype(np.float32))
    return controller.act(situation, np.arange(len(queries)), np.random.default_rng(0))[:, 0].astype(int)


@pytest.mark.parametrize("count", [1, 5, 33, 250, 5000])
def test_the_drawn_example_is_among_the_nearest_by_brute_force(count):
    rng, weights = np.random.default_rng(count), np.array([300.0, 0.0, 100.0, 200.0])
    examples = rng.standard_normal((count, 4)).astype(np.float32)
    queries = np.minimum(rng.standard_normal((400, 4)), examples.max(0))
    distances = (((queries[:, None] - examples) * weights) ** 2).sum(2)
    drawn = distances[np.arange(400), drawn_examples(examples, weights, queries)]
    assert ((distances < drawn[:, None]).sum(1) < NEIGHBOURS).all()
    assert np.mean(drawn == distances.min(1)) > 0.95


def test_examples_in_one_situation_are_all_drawn_about_equally():
    drawn = drawn_examples(np.zeros((1000, 1), np.float32), np.zeros(1), np.zeros((40_000, 1)))
    counts = np.bincount(drawn, minlength=1000)
    assert counts.min() > 0
    assert counts.max() < 2 * counts.mean()


def test_rare_extremes_leave_the_common_situation_most_of_its_examples():
    rng = np.random.default_rng(0)
    examples = (5 * rng.standard_normal((8000, 5)) * (rng.random((8000, 5)) < 0.03)).astype(np.float32)
    drawn = drawn_examples(examples, np.ones(5), np.zeros((40_000, 5)))
    assert len(np.unique(drawn)) > 0.8 * np.count_nonzero(~examples.any(1))


def encoded(columns, senses, motors):
    lengths = np.array([len(senses)])
    features = fit_features(Layout(columns, (Column("out"),), spatial=False), senses, motors, lengths)
    return features, features.of_tracks(senses, motors, lengths)


@pytest.mark.parametrize(
    ("law", "needed"),
    [
        (lambda senses: senses[:, 2], {"s2"}),
        (lambda senses: np.abs(senses[:, 0]), {"s0"}),
        (lambda senses: senses[:, 1] * senses[:, 4], {"s1", "s4"}),
    ],
)
def test_the_metric_weighs_only_the_senses_that_matter(law, needed):
    rng = np.random.default_rng(0)
    senses = rng.standard_normal((3000, 6))
    motors = (law(senses) + rng.normal(0, 0.1, 3000))[:, None]
    features, examples = encoded(tuple(Column(f"s{index}") for index in range(6)), senses, motors)
    weights = learn_weights(features, examples, motors, np.arange(3000), False, rng)
    assert {features.sources[used] for used in np.flatnonzero(weights)} == needed


@pytest.mark.parametrize("seed", range(3))
def test_a_sense_that_seldom_acts_is_kept_beside_stronger_ones(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    senses = rng.standard_normal((6000, 5)) * (rng.random((6000, 5)) < [1, 1, 1, 1, 0.05])
    motors = (senses @ [1, 1, 1, 1, 0.5] + rng.normal(0, 1, 6000))[:, None]
    features, examples = encoded(tuple(Column(f"s{index}") for index in range(5)), senses, motors)
    monkeypatch.setattr(metric, "_ROUNDS", 1)
    weights = learn_weights(features, examples, motors, np.arange(6000), False, rng)
    assert weights[features.sources.index("s4")] > 0


@pytest.mark.parametrize("steers", [True, False])
def test_a_zone_is_found_only_where_a_near_wall_steers(steers):
    rng = np.random.default_rng(0)
    senses = np.column_stack([rng.uniform(0, 5, 8000), rng.uniform(-np.pi, np.pi, 8000)])
    motors = (rng.normal(0, 0.1, 8000) - steers * np.sign(senses[:, 1]) * (senses[:, 0] < 0.1))[:, None]
    columns = Column("wall_distance", "distance"), Column("wall_bearing", "angle", distance="wall_distance")
    zones = find_zones(*encoded(columns, senses, motors), motors)
    assert [zone.near for zone in zones] == [True] * steers
