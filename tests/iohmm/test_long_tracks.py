import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM
from iohmm.enumeration import random_parameters
from numpy.testing import assert_allclose, assert_array_equal

from ethomata import iohmm
from ethomata.iohmm import log_passes, smoothing


def peer_of(parameters, **options):
    peer = CategoricalHMM(parameters.states, n_features=parameters.actions, init_params="", **options)
    peer.startprob_, peer.transmat_ = parameters.initial, parameters.transitions[0]
    peer.emissionprob_ = parameters.mixing
    return peer


def certain(actions, count):
    return np.where(actions[:, None] == np.arange(count), 0.0, -np.inf)


def forbid_logarithms(patch):
    patch.setattr(smoothing, "unroll", lambda *chain: pytest.fail("the vector pass proved nothing"))


@pytest.mark.parametrize(("states", "actions"), [(1, 1), (4, 3), (3, 9), (8, 4), (11, 6), (24, 24), (35, 2)])
def test_inference_and_em_agree_with_hmmlearn(states, actions, monkeypatch):
    forbid_logarithms(monkeypatch)
    rng = np.random.default_rng(states)
    parameters, lengths = random_parameters(rng, states, actions, 1), [700, 1, 90, 1200, 9]
    seen = rng.integers(actions, size=2000)
    data, peer = (
        (certain(seen, actions), None, lengths),
        peer_of(parameters, n_iter=3, tol=0, implementation="scaling"),
    )
    likelihood, states_posterior = peer.score_samples(seen[:, None], lengths)
    assert iohmm.log_likelihood(parameters, *data).sum() == pytest.approx(likelihood, abs=1e-8)
    assert_allclose(iohmm.posteriors(parameters, *data).states, states_posterior, atol=1e-10)
    path, starts = iohmm.viterbi(parameters, *data), np.cumsum([0, *lengths[:-1]])
    switches = parameters.transitions[0, np.roll(path, 1), path]
    switches[starts] = parameters.initial[path[starts]]
    best = np.log(switches * parameters.mixing[path, seen]).sum()
    assert best == pytest.approx(peer.decode(seen[:, None], lengths)[0], abs=1e-8)

    fitted = iohmm.fit(data[0], None, lengths=lengths, start=parameters, max_iterations=3, tolerance=0, pseudo_count=0)
    peer.fit(seen[:, None], lengths)
    assert_allclose(fitted.initial, peer.startprob_, atol=1e-9)
    assert_allclose(fitted.transitions[0], peer.transmat_, atol=1e-9)
    assert_allclose(fitted.mixing, peer.emissionprob_, atol=1e-9)


@pytest.mark.parametrize(("states", "ages"), [(4, ()), (3, (1, 4, 90)), (10, (2, 30))])
def test_vectors_and_logarithms_agree_across_their_checkpoints(states, ages, monkeypatch):
    rng = np.random.default_rng(2)
    loose = random_parameters(rng, states, 4, 3, ages, zeros=0.3)
    parameters = iohmm.Parameters(loose.initial, 0.05 * loose.transitions + 0.95 * np.eye(states), loose.mixing, ages)
    data = parameters, 2 * rng.normal(size=(2000, 4)), rng.integers(3, size=2000), [1100, 3, 897]

    def answers():
        counts = iohmm.expect(*data)
        paths = iohmm.viterbi(*data), iohmm.sample_paths(*data, np.random.default_rng(0))
        return (
            *iohmm.posteriors(*data),
            counts.transitions,
            counts.mixing,
            iohmm.log_likelihood(*data),
            *paths,
        )

    with monkeypatch.context() as patch:
        forbid_logarithms(patch)
        with_vectors = answers()
    monkeypatch.setattr(smoothing, "can_sweep", lambda *sizes: False)
    monkeypatch.setattr(log_passes, "_BLOCK_VALUES", 1)
    for first, second in zip(with_vectors, answers(), strict=True):
        assert_allclose(first, second, atol=1e-8)


def test_a_million_frames_keep_their_exact_likelihood():
    rng = np.random.default_rng(3)
    parameters = random_parameters(rng, 3, 3, 1)
    seen = rng.integers(3, size=1_000_000)
    found = iohmm.posteriors(parameters, certain(seen, 3) - 500, None)
    likelihood, states = peer_of(parameters, implementation="scaling").score_samples(seen[:, None])
    assert found.log_likelihood == pytest.approx(likelihood - 500e6, abs=1e-3)
    assert np.abs(found.states - states).max() < 1e-9


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_state_that_underflows_twice_still_wins_in_between(dtype):
    parameters = iohmm.Parameters([0.5, 0.5], [np.eye(2)], np.eye(2))
    evidence = np.zeros((20_000, 2), dtype)
    evidence[[10, 9990], 1], evidence[100:300, 0], evidence[15_000, 1] = -900, -10, -3
    data = parameters, evidence, None, [10_000, 10_000]
    expected = np.log(0.5) + np.array([-1800, np.logaddexp(0, -3)])
    assert_allclose(iohmm.log_likelihood(*data), expected)
    found, counts = iohmm.posteriors(*data), iohmm.expect(*data)
    assert_allclose(found.states[[0, 5000, -1], 1], [1, 1, 1 / (1 + np.exp(3))], rtol=1e-6)
    assert found.log_likelihood == pytest.approx(expected.sum()) == counts.log_likelihood
    assert counts.transitions.sum() == pytest.approx(19_998)


def test_float32_evidence_gives_the_same_fit_and_is_never_copied_to_float64():
    rng = np.random.default_rng(4)
    evidence = rng.standard_normal((100_000, 32), dtype=np.float32)
    options = {"lengths": [1000] * 100, "states": 3, "search": False, "max_iterations": 2}
    wide = iohmm.fit(evidence.astype(np.float64), None, **options)
    iohmm.fit(evidence[:10], None, states=3, search=False)
    tracemalloc.start()
    narrow = iohmm.fit(evidence, None, **options)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2 * evidence.nbytes
    assert_allclose(narrow.mixing, wide.mixing, atol=1e-7)


def test_counts_of_many_symbols_add_up_although_pieces_are_merged():
    rng = np.random.default_rng(5)
    parameters = random_parameters(rng, 8, 2, 50_000)
    symbols = rng.integers(50_000, size=40_000)
    counts = iohmm.expect(parameters, rng.normal(size=(40_000, 2)), symbols, [1000] * 40).transitions
    assert_allclose(counts.sum(axis=(1, 2)), np.bincount(symbols.reshape(40, -1)[:, 1:].ravel(), minlength=50_000))


def test_results_are_identical_for_any_number_of_threads(tmp_path):
    script = """
import sys, numpy as np
from ethomata import iohmm
rng = np.random.default_rng(0)
lengths = rng.integers(1, 3000, size=30)
evidence, symbols = rng.normal(size=(lengths.sum(), 4)), rng.integers(3, size=lengths.sum())
fitted = iohmm.fit(evidence, symbols, lengths=lengths, max_iterations=3, proposals=1)
data = fitted.parameters, evidence, symbols, lengths
parts = fitted.transitions, fitted.mixing, *iohmm.posteriors(*data), iohmm.sample_paths(*data, rng)
np.save(sys.argv[1], np.concatenate([np.ravel(part) for part in parts]))
"""
    for threads in ("1", "3"):
        subprocess.run(
            [sys.executable, "-c", script, tmp_path / threads],
            env=os.environ | {"NUMBA_NUM_THREADS": threads},
            check=True,
        )
    assert_array_equal(np.load(tmp_path / "1.npy"), np.load(tmp_path / "3.npy"))
