import numpy as np

from ethomata.actions.forest import signals_of
from ethomata.learning.labelled.judges import grow_forest

LENGTHS = np.array([1, 2, 997, 1000])
LABELS = np.arange(2000) // 100 % 2


def channels(seed):
    """The first shows the action, but only faintly at any one frame."""
    noise = np.random.default_rng(seed).standard_normal((3, 2000))
    return [noise[0] + 0.8 * LABELS, noise[1], noise[2]]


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
        mean = values[channel][(offsets >= before) & (offsets <= after) & (tracks == tracks[row])].mean()
        return leaf(child + (mean >= grown.cuts[node]), row)

    expected = [np.mean([leaf(root, row) for root in grown.roots], axis=0) for row in rows]
    np.testing.assert_allclose(grown.votes(signals_of(values, LENGTHS), rows), expected, atol=1e-6)


def test_windows_find_in_new_data_what_single_frames_hardly_show():
    values = channels(1)
    votes = forest(32).votes(signals_of(values, LENGTHS), np.arange(2000))
    assert np.mean((values[0] > 0.4) == LABELS) < 0.7
    assert np.mean(votes.argmax(1) == LABELS) > 0.88
