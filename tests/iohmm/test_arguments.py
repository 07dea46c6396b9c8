import numpy as np
import pytest

from ethomata import iohmm
from ethomata.errors import InputError

EVIDENCE = np.log([[0.9, 0.1], [0.8, 0.2], [0.3, 0.7], [0.1, 0.9]])
STILL = iohmm.Parameters([0.5, 0.5], [np.eye(2)], np.eye(2))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"log_evidence": [1.0, 2.0]}, r"log_evidence: has shape \(2,\)"),
        ({"log_evidence": np.empty((0, 2))}, "at least one"),
        ({"log_evidence": [[1, 2], [3]]}, "differ in length"),
        ({"log_evidence": [["a", "b"]]}, "real numbers"),
        ({"log_evidence": [[0, 0], [0, np.nan]]}, "frame 1"),
        ({"log_evidence": [[0, np.inf]]}, r"frame 0: holds \+inf"),
        ({"log_evidence": np.ma.masked_less(EVIDENCE, -1)}, "masked"),
        ({"symbols": [0, 1]}, "each of the 4 frames"),
        ({"symbols": [0, -1, 0, 0]}, "from 0 up"),
        ({"symbols": [0, 2**40, 0, 0]}, "from 0 up"),
        ({"symbols": [0, 0.5, 0, 0]}, "whole numbers"),
        ({"symbols": [0, 3, 0, 0], "symbol_count": 2}, "at least 4"),
        ({"symbols": [0, 1, 0, 0], "start": STILL}, "1 occurs"),
        ({"lengths": [2, 3]}, "sum to 5"),
        ({"lengths": [4, 0]}, "positive"),
        ({"states": 0}, "states: is 0"),
        ({"states": 10**6}, "over the limit"),
        ({"states": 3, "start": STILL}, "`start` has 2"),
        ({"start": "sticky"}, "Pass Parameters"),
        ({"seed": -1}, "seed"),
        ({"search": "yes"}, "published"),
        ({"tolerance": np.nan}, "tolerance"),
        ({"tolerance_per": "second"}, "track"),
        ({"max_iterations": 2.5}, "max_iterations"),
        ({"pseudo_count": -1}, "pseudo_count"),
        ({"ages": (5, 3)}, "does not increase"),
        ({"ages": 5}, "tuple"),
        ({"tying": [0, 0]}, "tying"),
        ({"allowed": np.ones((3, 3), bool)}, "broadcasts"),
        ({"allowed": [[False, False], [True, True]]}, r"transitions\[0, 0\]"),
        ({"pinned": [[0.7, 0.7], [np.nan, np.nan]]}, "1.4"),
        ({"pinned": [np.nan, 0.5], "allowed": [True, False]}, "not allowed"),
        ({"log_evidence": [[0, -np.inf], [-np.inf, 0]], "start": STILL}, "frame 1: no path"),
    ],
)
def test_a_bad_argument_to_fit_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        iohmm.fit(**{"log_evidence": EVIDENCE} | arguments)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: iohmm.Parameters([0.5, 0.6], [np.eye(2)], np.eye(2)), "initial: is not"),
        (lambda: iohmm.Parameters([0.5, 0.5], np.eye(2), np.eye(2)), "3 axes"),
        (lambda: iohmm.Parameters([0.5, 0.5], [np.eye(3)], np.eye(2)), "disagree"),
        (lambda: iohmm.Parameters([0.5, 0.5], [np.eye(2)], np.eye(2), ages=(3,)), "2 classes"),
        (lambda: iohmm.viterbi(STILL, np.zeros((4, 3)), None), "3 columns"),
        (lambda: iohmm.sample_paths(STILL, EVIDENCE, None), "default_rng"),
        (lambda: iohmm.maximise([], STILL), "do not match"),
        (lambda: iohmm.OnlineFilter(None), "Pass Parameters"),
    ],
)
def test_a_bad_argument_to_any_other_function_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_refused_frame_leaves_the_online_filter_as_it_was():
    online = iohmm.OnlineFilter(STILL)
    online.step([0, -np.inf])
    for frame, symbol in (([-np.inf, 0], 0), ([0, 0], 1), ([0, 0], -1)):
        with pytest.raises(InputError):
            online.step(frame, symbol)
    assert online.step([0, 0]).tolist() == [1, 0]


def test_the_layout_of_the_arrays_does_not_matter_and_they_are_left_unchanged():
    plain = iohmm.posteriors(STILL, EVIDENCE, None)
    awkward = np.asfortranarray(EVIDENCE.repeat(2, axis=0))[::2]
    awkward.flags.writeable = False
    for evidence in (awkward, EVIDENCE.tolist(), EVIDENCE.astype(">f8")):
        assert iohmm.posteriors(STILL, evidence, np.zeros(4, bool), (4.0,)).states.tolist() == plain.states.tolist()
