from dataclasses import replace

import numpy as np
from taught import episodes_of, walker_model, walkers

from ethomata.actions.forest import signals_of
from ethomata.learning.labelled.judges import grow_forest
from ethomata.machine.segmenting import evidence_of

LENGTHS = np.array([1, 2, 997, 1000])
LABELS = np.arange(2000) // 100 % 2


def channels(seed):
    """The first shows the action, but only faintly at any one frame."""
    noise = np.random.default_rng(seed).standard_normal((3, 2000))
    return np.column_stack([noise[0] + 0.8 * LABELS, noise[1], noise[2]])


def forest(trees):
    return grow_forest(signals_of(channels(0), LENGTHS), np.ones(3), LABELS, 2, trees, np.random.default_rng(0))


def test_votes_equal_a_walk_down_each_tree_with_plain_means_within_the_track():
    grown, values = forest(3), channels(1)
    rows, tracks = np.r_[0:12, 990:1010, 1995:2000], np.repeat(np.arange(4), LENGTHS)

    def leaf(node, row):
        channel, before, after, child = grown.splits[node]
        if channel < 0:
            return grown.shares[node]
        offsets = np.arange(2000) - row
        mean = values[:, channel][(offsets >= before) & (offsets <= after) & (tracks == tracks[row])].mean()
        return leaf(child + (mean >= grown.cuts[node]), row)

    expected = [np.mean([leaf(root, row) for root in grown.roots], axis=0) for row in rows]
    np.testing.assert_allclose(grown.votes(signals_of(values, LENGTHS), rows), expected, atol=1e-6)


def test_windows_find_in_new_data_what_single_frames_hardly_show():
    values = channels(1)
    votes = forest(32).votes(signals_of(values, LENGTHS), np.arange(2000))
    assert np.mean((values[:, 0] > 0.4) == LABELS) < 0.7
    assert np.mean(votes.argmax(1) == LABELS) > 0.88


def test_asking_fewer_trees_about_plain_frames_changes_no_verdict():
    values = channels(1) + np.outer(2.0 * LABELS, [1, 0, 0])
    taught = signals_of(channels(0) + np.outer(2.0 * LABELS, [1, 0, 0]), LENGTHS)
    grown = grow_forest(taught, np.ones(3), LABELS, 2, 64, np.random.default_rng(0))
    signals, rows = signals_of(values, LENGTHS), np.arange(2000)
    each = [replace(grown, roots=grown.roots[[tree]]).votes(signals, rows) for tree in range(64)]
    votes, of_all = grown.votes(signals, rows), np.mean(each, axis=0)
    assert (votes.argmax(1) == of_all.argmax(1)).all()
    assert 0 < np.abs(votes - of_all).mean() < 0.02


def test_a_recording_is_judged_the_same_in_blocks_of_any_size(monkeypatch):
    machine, episodes = walker_model().machine, episodes_of(walkers(seed=1, agents=3))
    assert machine.detector.blend.windows
    whole = evidence_of(machine, episodes)
    monkeypatch.setattr("ethomata.machine.blended._ROWS_AT_ONCE", 70)
    np.testing.assert_allclose(evidence_of(machine, episodes), whole, atol=1e-5)
