"""Labels for some of the actions: those keep their names, and the rest are discovered."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

import ethomata
from benchmarks.made_logs import OUTPUTS, robot_log, walk


def partly_labelled(table, *names):
    early = pl.int_range(pl.len()) < len(table) // 2
    return table.with_columns(action=pl.when(early & pl.col("action").is_in(names)).then("action"))


@pytest.mark.parametrize("count", [None, 6])
def test_a_log_keeps_its_labels_and_gains_the_other_actions(count):
    log = robot_log(1, 2000)
    found = ethomata.learn(partly_labelled(log, "cruise", "lift"), outputs=OUTPUTS, actions=count).segment(log)[
        "action"
    ]
    assert found.n_unique() == 6
    assert adjusted_rand_score(log["action"], found) > 0.93
    for name in ("cruise", "lift"):
        assert (found.filter(log["action"] == name) == name).mean() > 0.95


def test_an_unlabelled_gait_is_not_forced_into_a_labelled_one():
    tracks = walk(np.random.default_rng(0), [(0.3, 0), (1, 0), (1, 0.2)], 2500)
    found = ethomata.learn(partly_labelled(tracks, "0", "1")).segment(tracks)["action"]
    assert (found.filter(tracks["action"] == "2") == "fast, turning left").mean() > 0.9


def test_fewer_actions_than_labels_are_refused():
    with pytest.raises(ethomata.InputError, match="fewer than the 6"):
        ethomata.learn(robot_log(1, 1000), outputs=OUTPUTS, actions=2)
