import numpy as np
import pytest
from iohmm.enumeration import random_parameters
from numpy.testing import assert_allclose, assert_array_equal

from ethomata import iohmm

# Symbol 0 holds the state, and symbol 1 moves it round a cycle.
CYCLE = iohmm.Parameters(
    np.full(3, 1 / 3),
    [0.97 * np.eye(3) + 0.01, 0.4 * np.eye(3) + 0.6 * np.roll(np.eye(3), 1, axis=1)],
    np.eye(3),
)


def run(parameters, frames, seed=0, clarity=2.5):
    """Evidence and symbols from the model itself, with the true states."""
    rng = np.random.default_rng(seed)
    symbols = (rng.random(frames) < 0.2) * (parameters.symbols - 1)
    path, age = [0], 1
    for symbol, draw in zip(symbols[1:], rng.random(frames), strict=False):
        block = symbol * parameters.classes + sum(limit <= age for limit in parameters.ages)
        path.append(np.searchsorted(parameters.transitions[block, path[-1]].cumsum(), draw))
        age = age + 1 if path[-1] == path[-2] else 1
    signal = clarity * parameters.mixing[path]
    return clarity * (signal + rng.normal(size=signal.shape)), symbols, np.array(path)


def test_the_default_fit_recovers_the_machine_with_states_in_the_order_of_the_actions():
    evidence, symbols, _ = run(CYCLE, 8000)
    fitted = iohmm.fit(evidence, symbols)
    assert fitted.converged
    assert_allclose(fitted.mixing, np.eye(3), atol=0.02)
    assert_allclose(fitted.transitions, CYCLE.transitions, atol=0.06)
    evidence, symbols, path = run(CYCLE, 1000, seed=1)
    assert (fitted.viterbi(evidence, symbols) == path).mean() > 0.98
    assert (fitted.posteriors(evidence, symbols).actions.argmax(axis=1) == path).mean() > 0.98
    assert (fitted.filter(evidence, symbols).argmax(axis=1) == path).mean() > 0.96


def test_the_published_search_finds_one_state_per_action_more_often_than_plain_em():
    evidence, symbols, _ = run(CYCLE, 1200)
    options = {"lengths": [100] * 12, "tolerance": 1.0, "tolerance_per": "track"}

    def successes(search):
        fits = [iohmm.fit(evidence, symbols, search=search, seed=seed, **options) for seed in range(20)]
        return sum(len(set(fit.mixing.argmax(axis=1))) == 3 for fit in fits)

    assert successes(False) < successes("published") >= 18


def test_a_tolerance_per_track_stops_at_the_first_small_change_in_the_mean():
    evidence, symbols, _ = run(CYCLE, 1200)
    options = {"lengths": [100] * 12, "search": False}
    stopped = iohmm.fit(evidence, symbols, tolerance=0.1, tolerance_per="track", **options)
    history = [
        iohmm.fit(evidence, symbols, max_iterations=n, tolerance=0, **options) for n in range(stopped.iterations + 1)
    ]
    changes = np.diff([fit.log_likelihood / 12 for fit in history])
    assert stopped.converged
    assert changes[:-1].min() >= 0.1 > changes[-1]


def test_running_out_of_iterations_is_not_convergence_and_the_results_belong_to_the_parameters():
    evidence, symbols, _ = run(CYCLE, 500)
    fitted = iohmm.fit(evidence, symbols, search=False, max_iterations=4, tolerance=0)
    assert (fitted.iterations, fitted.converged) == (4, False)
    statistics = iohmm.expect(fitted.parameters, evidence, symbols)
    assert fitted.log_likelihood == pytest.approx(statistics.log_likelihood, abs=1e-9)
    assert_allclose(fitted.counts, statistics.transitions)


def test_a_huge_constant_in_one_frame_changes_nothing_but_the_likelihood():
    evidence, symbols, _ = run(CYCLE, 500)
    evidence[9] = 0
    plain = iohmm.fit(evidence, symbols)
    evidence[9] = -1e30
    assert_array_equal(iohmm.fit(evidence, symbols).transitions, plain.transitions)


@pytest.mark.parametrize("blank", [np.nan, -np.inf])
def test_a_frame_without_any_evidence_is_missing(blank, capsys):
    evidence, symbols, _ = run(CYCLE, 300)
    evidence[40:50] = 0
    plain = iohmm.fit(evidence, symbols, search=False)
    evidence[40:50] = blank
    assert iohmm.fit(evidence, symbols, search=False).log_likelihood == plain.log_likelihood
    assert ("every action at 10 frames" in capsys.readouterr().err) == (blank == -np.inf)


def test_full_labels_give_the_counted_frequencies():
    _, symbols, path = run(CYCLE, 2000)
    counted = np.zeros((2, 3, 3))
    np.add.at(counted, (symbols[1:], path[:-1], path[1:]), 1)
    fitted = iohmm.fit(np.where(np.eye(3)[path], 0, -np.inf), symbols, fix_mixing=True, pseudo_count=2)
    assert_allclose(fitted.counts, counted, atol=1e-9)
    counted += 2 * np.eye(3)
    assert_allclose(fitted.transitions, counted / counted.sum(axis=2, keepdims=True), atol=1e-9)


@pytest.mark.parametrize("pseudo_count", [0, 0.1])
def test_under_a_symbol_that_never_occurs_every_state_stays(pseudo_count):
    evidence, symbols, _ = run(CYCLE, 300)
    fitted = iohmm.fit(evidence, 2 * symbols, symbol_count=4, pseudo_count=pseudo_count)
    assert_array_equal(fitted.transitions[[1, 3]], [np.eye(3)] * 2)


def test_the_symbol_of_a_first_frame_is_ignored():
    evidence, symbols, _ = run(CYCLE, 20)
    plain = iohmm.log_likelihood(CYCLE, evidence, symbols, [10, 10])
    symbols[[0, 10]] = -7, 99
    assert_array_equal(iohmm.log_likelihood(CYCLE, evidence, symbols, [10, 10]), plain)


def test_the_m_step_pools_tied_rows_and_keeps_pins_and_bans():
    previous = random_parameters(np.random.default_rng(0), 3, 2, 3)
    counts = np.arange(27.0).reshape(3, 3, 3)
    statistics = iohmm.Statistics(np.array([1.0, 3, 0]), counts, np.array([[1.0, 3], [2, 2], [0, 0]]), 0.0)
    pinned, allowed = np.full((3, 3), np.nan), np.ones((3, 3, 3), bool)
    pinned[1, 0], allowed[2, 2, 2] = 0.25, False
    tying = [[5, 0, 0], [5, 1, 0], [-1, 2, 0]]
    found = iohmm.maximise(statistics, previous, tying=tying, allowed=allowed, pinned=pinned, pseudo_count=1)
    assert_allclose(found.transitions[:, 0], [np.array([10, 11, 13]) / 34] * 2 + [np.array([19, 19, 20]) / 58])
    assert_allclose(found.transitions[0, 1], [0.25, 0.375, 0.375])
    assert_allclose(found.transitions[:, 2], [np.array([21, 23, 26]) / 70] * 2 + [np.array([24, 25, 0]) / 49])
    assert_allclose(found.mixing, [[0.25, 0.75], [0.5, 0.5], previous.mixing[2]])
    assert_allclose(found.initial, [0.25, 0.75, 0])


@pytest.mark.parametrize("how", [{"search": True}, {"search": False}, {"search": "published"}, {"start": CYCLE}])
def test_every_way_of_fitting_keeps_the_constraints(how):
    evidence, symbols, _ = run(CYCLE, 400)
    pinned, allowed = np.full((2, 3, 3), np.nan), np.ones((3, 3), bool)
    pinned[1, 0, 1], allowed[2, 1] = 0.3, False
    options = {"tying": [[0, 0, 0], [1, 0, 1]], "allowed": allowed, "pinned": pinned, "fix_initial": True}
    fitted = iohmm.fit(evidence, symbols, max_iterations=5, **options, **how)
    assert fitted.transitions[1, 0, 1] == 0.3
    assert not fitted.transitions[:, 2, 1].any()
    assert_array_equal(fitted.transitions[0, 1], fitted.transitions[1, 1])
    assert_allclose(fitted.transitions.sum(axis=2), 1)
    assert_allclose(fitted.initial, 1 / 3)


def test_statistics_summed_over_recordings_give_the_same_step_as_fitting_them_together():
    evidence, symbols, _ = run(CYCLE, 600)
    start = random_parameters(np.random.default_rng(0), 4, 3, 2)
    parts = [iohmm.expect(start, evidence[rows], symbols[rows]) for rows in (slice(0, 250), slice(250, 600))]
    together = iohmm.fit(evidence, symbols, lengths=[250, 350], start=start, max_iterations=1)
    assert_allclose(iohmm.maximise(sum(parts), start).transitions, together.transitions)


def test_a_timer_is_recovered_and_counts_are_split_at_ages_that_the_tying_pools():
    timed = iohmm.Parameters([1, 0], [[[1, 0], [0.1, 0.9]], [[0.3, 0.7], [0.1, 0.9]]], np.eye(2), ages=(12,))
    evidence, symbols, _ = run(timed, 8000)
    fitted = iohmm.fit(evidence, symbols, ages=(12, 20), tying=[[0, 0], [1, 0], [1, 0]], proposals=0)
    assert_allclose(fitted.transitions, timed.transitions[[0, 1, 1]], atol=0.05)
    assert_allclose(fitted.counts, iohmm.expect(fitted.parameters, evidence, symbols).transitions)
    assert fitted.counts[2, 1].sum() > 100


def test_two_states_of_one_action_are_told_apart_by_what_follows_them():
    ring = iohmm.Parameters(
        np.eye(4)[0], [0.8 * np.eye(4) + 0.2 * np.roll(np.eye(4), 1, axis=1)], np.eye(3)[[0, 1, 0, 2]]
    )
    evidence, _, _ = run(ring, 3000)
    fitted = iohmm.fit(evidence, None, states=4)
    assert sorted(fitted.mixing.argmax(axis=1)) == [0, 0, 1, 2]
    assert fitted.log_likelihood > iohmm.log_likelihood(ring, evidence, None)[0]
