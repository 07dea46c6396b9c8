import numpy as np
import pytest
from iohmm.enumeration import enumerate_paths, random_parameters
from numpy.testing import assert_allclose

from ethomata import iohmm
from ethomata.errors import InputError


def case(seed, ages, spread, zeros):
    rng = np.random.default_rng(seed)
    states, actions = rng.integers(1, 4), rng.integers(1, 6)
    parameters = random_parameters(rng, states, actions, 3, ages, zeros)
    if ages and seed % 2:
        # One state takes no notice of its age, so that the states unroll to different depths.
        table = parameters.transitions.reshape(3, -1, states, states)
        table[:, :, 0] = table[:, :1, 0]
    lengths = rng.permutation([1, 4, 7])
    evidence = spread * rng.normal(size=(12, actions))
    evidence[(rng.random(evidence.shape) < zeros / 2) & (evidence < evidence.max(axis=1)[:, None])] = -np.inf
    return parameters, evidence, rng.integers(3, size=12), lengths


def path_number(path, states):
    return np.ravel_multi_index(tuple(path), (states,) * len(path))


@pytest.mark.parametrize("ages", [(), (2,), (1, 3), (2, 3, 5, 40)])
@pytest.mark.parametrize(("spread", "zeros"), [(1, 0), (1, 0.5), (60, 0.5), (2000, 0), (2000, 0.6)])
def test_every_answer_agrees_with_enumerating_all_paths(ages, spread, zeros):
    for seed in range(8):
        data = parameters, evidence, symbols, lengths = case(seed, ages, spread, zeros)
        tracks = np.split(np.arange(12), np.cumsum(lengths)[:-1])
        truths = [enumerate_paths(parameters, evidence[track], symbols[track]) for track in tracks]
        likelihoods = [truth.log_likelihood for truth in truths]
        assert_allclose(iohmm.log_likelihood(*data), likelihoods, rtol=1e-10, atol=1e-10)
        if min(likelihoods) == -np.inf:
            for function in (iohmm.posteriors, iohmm.viterbi, iohmm.filter, iohmm.expect):
                with pytest.raises(InputError, match="no path of states"):
                    function(*data)
            continue
        found, best, filtered = iohmm.posteriors(*data), iohmm.viterbi(*data), iohmm.filter(*data)
        assert found.log_likelihood == pytest.approx(sum(likelihoods))
        assert_allclose(iohmm.expect(*data).transitions, sum(truth.counts for truth in truths), atol=1e-8)
        for track, truth, counts in zip(tracks, truths, iohmm.expect(*data, per_track=True), strict=True):
            assert_allclose(found.states[track], truth.states, atol=1e-8)
            assert_allclose(found.actions[track], truth.actions, atol=1e-8)
            assert_allclose(counts.transitions, truth.counts, atol=1e-8)
            assert_allclose(counts.mixing, truth.mixing, atol=1e-8)
            assert_allclose(counts.initial, truth.states[0], atol=1e-8)
            assert truth.scores[path_number(best[track], parameters.states)] == pytest.approx(truth.scores.max())
            early = track[:3]
            so_far = enumerate_paths(parameters, evidence[early], symbols[early])
            assert_allclose(filtered[early[-1]], so_far.states[-1], atol=1e-8)


@pytest.mark.parametrize("ages", [(), (2, 3)])
def test_sampled_paths_are_as_frequent_as_they_are_probable(ages):
    rng = np.random.default_rng(0)
    parameters = random_parameters(rng, 3, 2, 2, ages, zeros=0.2)
    evidence, symbols, repeats = rng.normal(size=(5, 2)), rng.integers(2, size=5), 20_000
    paths = iohmm.sample_paths(
        parameters, np.tile(evidence, (repeats, 1)), np.tile(symbols, repeats), [5] * repeats, rng
    )
    seen = np.bincount(path_number(paths.reshape(-1, 5).T, 3), minlength=3**5)
    expected = repeats * enumerate_paths(parameters, evidence, symbols).chances
    assert not seen[expected == 0].any()
    assert (np.abs(seen - expected) <= 4.5 * np.sqrt(expected) + 1).all()


@pytest.mark.parametrize("ages", [(), (2, 6)])
def test_filtering_a_frame_at_a_time_equals_filtering_the_track(ages):
    rng = np.random.default_rng(1)
    parameters = random_parameters(rng, 3, 4, 2, ages)
    evidence, symbols = rng.normal(size=(30, 4)), rng.integers(2, size=30)
    evidence[7] = np.nan
    online = iohmm.OnlineFilter(parameters)
    for _ in range(2):
        beliefs = [online.step(row, symbol) for row, symbol in zip(evidence, symbols, strict=True)]
        assert_allclose(beliefs, iohmm.filter(parameters, evidence, symbols))
        assert online.log_likelihood == pytest.approx(iohmm.log_likelihood(parameters, evidence, symbols)[0])
        online.reset()
