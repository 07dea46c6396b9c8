from itertools import groupby

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp
from sklearn.metrics import precision_recall_fscore_support

from ethomata.evaluation import clips
from ethomata.evaluation.labels import score_labels
from ethomata.evaluation.measures import ks_distance, ordered
from ethomata.recordings.reading import read_recordings
from ethomata.study.schema import Study

NAMES = ("a", "b", "c")
PIECES = st.lists(st.tuples(st.integers(-1, 2), st.integers(0, 2), st.integers(1, 5)), min_size=1, max_size=12)


def bouts_by_hand(track, side):
    found = []
    for (known, action), rows in groupby(enumerate(track), lambda row: (row[1][0] >= 0, row[1][side])):
        if known:
            found.append((action, {index for index, _ in rows}))
    return found


@given(st.lists(PIECES, min_size=1, max_size=3))
def test_bouts_match_when_they_share_over_half_of_their_frames(pieces):
    tracks = [[(label, detected) for label, detected, count in one for _ in range(count)] for one in pieces]
    expected = np.zeros((3, 3), int)
    for track in tracks:
        labelled, detected = bouts_by_hand(track, 0), bouts_by_hand(track, 1)
        both = [(a, x) for a, x in labelled for b, y in detected if a == b and 2 * len(x & y) > len(x | y)]
        for kind, found in enumerate((labelled, detected, both)):
            for action, _ in found:
                expected[kind, action] += 1
    labels, detected = np.concatenate(tracks).T
    assert (score_labels(labels, detected, np.array(list(map(len, tracks))), NAMES).bouts == expected).all()


def test_frame_scores_of_recordings_add_up_to_those_of_scikit_learn():
    labels, detected = np.random.default_rng(0).integers(3, size=(2, 500))
    first = score_labels(labels[:200], detected[:200], np.array([200]), NAMES)
    second = score_labels(2 - labels[200:], 2 - detected[200:], np.array([300]), NAMES[::-1])
    found = [(one.precision, one.recall, one.f1, one.frames) for one in (first + second).actions]
    np.testing.assert_allclose(np.transpose(found), precision_recall_fscore_support(labels, detected, average=None))


def test_actions_of_other_names_get_a_confusion_and_no_accuracy():
    scores = score_labels(np.array([2, 2, 2]), np.array([0, 1, 1]), np.array([3]), NAMES)
    assert scores.accuracy is None
    assert str(scores).split()[-5:] == ["a", "b", "c", "1", "2"]


@pytest.mark.parametrize("decimals", [0, 2])
def test_the_distance_is_that_of_scipy_whatever_the_rounding_of_ties(decimals):
    rng = np.random.default_rng(decimals)
    first, second = rng.exponential(2, 400).round(decimals), rng.exponential(2.5, 700).round(decimals)
    blurred = second * (1 + 1e-7 * rng.standard_normal(700))
    assert ks_distance(ordered(first), ordered(blurred)) == pytest.approx(ks_2samp(first, second).statistic)


def test_the_sample_of_many_recordings_is_bounded_and_drawn_from_all_of_them(monkeypatch):
    monkeypatch.setattr(clips, "MOST_STEPS", 2000)
    walk = pl.DataFrame({"frame": np.arange(100), "x": np.arange(100.0), "y": 0.0})
    (recording,) = read_recordings(walk, Study())
    sample = clips.Clips(np.random.default_rng(0))
    for _ in range(120):
        sample.add(recording)
    places = [clip.place for clip in sample.kept()]
    assert len(places) == 20
    assert min(places) < 30 and max(places) > 90
