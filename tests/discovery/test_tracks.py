"""Actions are found in tracks, whatever their scale and their tracking noise."""

import numpy as np
import polars as pl
import pytest
from discovery.finding import found_in
from sklearn.metrics import adjusted_rand_score

import ethomata
from benchmarks.made_logs import GAITS, walk, walks
from ethomata.examples import foraging
from ethomata.machine.view import kalman_smoothed


@pytest.mark.parametrize("jitter", [0, 0.3, 0.6])
def test_gaits_are_found_and_named_through_tracking_noise(jitter):
    tracks = walk(np.random.default_rng(0), GAITS, jitter=jitter)
    names, path = found_in(tracks)
    assert sorted(names) == ["fast", "fast, turning left", "slow"]
    assert adjusted_rand_score(tracks["action"], path) > 0.85


@pytest.mark.parametrize("jitter", [0, 0.5, 2])
def test_one_gait_is_one_action(jitter):
    assert len(found_in(walk(np.random.default_rng(1), [(1, 0)], 1500, jitter=jitter))[0]) == 1


def test_a_noisier_recording_has_the_same_actions():
    tracks = walks(clean={}, noisy={"jitter": 0.1})
    names, path = found_in(tracks)
    assert len(names) == 3
    assert adjusted_rand_score(tracks["action"], path) > 0.85


def test_half_speed_is_no_action_and_still_shows():
    tracks = walks(one={}, other={}, slow={"pace": 0.5})
    model = ethomata.learn(tracks, no_labels=True)
    assert adjusted_rand_score(tracks["action"], model.segment(tracks)["action"]) > 0.9
    assert ethomata.ethogram(model).paces == {"slow": {"0": pytest.approx(0.5, rel=0.06)}}


def test_the_smoother_agrees_with_least_squares_away_from_the_ends():
    places = np.random.default_rng(0).normal(size=200).cumsum()
    bends = np.diff(np.eye(200), 2, axis=0)
    exact = np.diff(np.linalg.solve(np.eye(200) + 8 * bends.T @ bends, places))
    ours = kalman_smoothed(np.diff(places)[:, None], np.array([199]))[:, 0]
    np.testing.assert_allclose(ours[20:-20], exact[20:-20], atol=0.06)


def test_the_rare_approach_to_a_target_is_found_among_foragers():
    tracks = foraging.record(["run"], np.random.default_rng(0), 2500)
    names, path = found_in(tracks, study=foraging.STUDY)
    truth = pl.concat(tracks.filter(kind="agent").partition_by("id"))["action"]
    assert adjusted_rand_score(truth, path) >= 0.95
    assert np.mean(path[truth == "to_target"] == names.index("fast, towards target")) > 0.9
