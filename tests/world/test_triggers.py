import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ethomata import InputError
from ethomata.world.triggers import NO, UNKNOWN, YES, Triggers

TERMS = st.sampled_from(["a", "b", "abs(a)", "abs(b)", "time_in_state"])
SIGNS = st.sampled_from(["<", "<=", ">", ">=", "==", "!="])
TESTS = TERMS | st.tuples(TERMS, SIGNS, TERMS | st.sampled_from(["-1", "0", "1.0"])).map(" ".join)
EXPRESSIONS = st.recursive(
    TESTS,
    lambda inner: (
        st.tuples(inner, st.sampled_from(["and", "or"]), inner).map(" ".join)
        | inner.map("not {}".format)
        | inner.map("({})".format)
    ),
    max_leaves=8,
)
ROWS = np.array(list(itertools.product([-1.0, 0, 0.5, 1, np.inf], repeat=3)))


@given(st.lists(EXPRESSIONS, min_size=1, max_size=3))
def test_triggers_answer_as_python_does(sources):
    triggers = Triggers.of({f"t{index}": source for index, source in enumerate(sources)}, ["a", "b"])
    names = [dict(zip(["a", "b", "time_in_state"], row, strict=True)) for row in ROWS.tolist()]
    expected = [[YES if eval(source, {}, row) else NO for source in sources] for row in names]  # noqa: S307
    assert triggers.ask(ROWS[:, :2], ROWS[:, 2].copy()).tolist() == expected


def test_a_missing_sense_leaves_the_answer_unknown_unless_the_rest_settles_it():
    expected = {"a": UNKNOWN, "not a": UNKNOWN, "a or b": YES, "a and b": UNKNOWN, "a and not b": NO}
    answers = Triggers.of({source: source for source in expected}, ["a", "b"]).ask(np.array([[np.nan, 1]]))
    assert answers.tolist() == [list(expected.values())]


def test_an_unknown_sense_is_refused_with_the_nearest_name():
    with pytest.raises(InputError, match=r'triggers\.near.*"wal_distance".*"wall_distance"'):
        Triggers.of({"near": "wal_distance < 1"}, ["wall_distance"])
