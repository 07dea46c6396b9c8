import time

import numpy as np
import polars as pl
import pytest

from ethomata.labelling import advice
from ethomata.labelling.opening import open_desk
from ethomata.labelling.proposals import doubtful_bouts
from ethomata.labelling.stretches import Stretch
from ethomata.recordings.reading import read_recordings
from ethomata.study.schema import Study
from ethomata.world.observing import observe


def true_actions(walkers, agent, start, end):
    return walkers.filter(pl.col("frame").is_between(start, end), id=agent)["action"]


def settled(desk):
    while (state := desk.state(desk.recordings[0]))["doing"]:
        time.sleep(0.02)
    assert state["trouble"] is None
    return state


@pytest.mark.parametrize("most_rows", [advice.MOST_ROWS, 700])
def test_discovered_actions_come_first_and_naming_them_teaches_the_model(day1, output, walkers, monkeypatch, most_rows):
    monkeypatch.setattr(advice, "MOST_ROWS", most_rows)
    monkeypatch.setattr(advice, "_BLOCK", 100)
    desk = open_desk(day1, output)
    names = []
    for proposal in settled(desk)["proposals"]:
        stretches = [Stretch(**stretch) for stretch in proposal["stretches"]]
        (name,) = {action for one in stretches for action in true_actions(walkers, *one[1:])}
        assert proposal["guess"] is None
        desk.mark(stretches, name)
        names.append(name)
    assert sorted(names) == ["run", "spin"]

    state = settled(desk)
    assert all(action["heldOut"][0] >= 0.9 * action["heldOut"][1] > 0 for action in state["actions"])
    right = pl.concat(true_actions(walkers, *bout[:3]) == bout[3] for bout in state["guesses"])
    assert right.mean() > 0.95
    assert {proposal["guess"] for proposal in state["proposals"]} == {"run", "spin"}


def test_the_least_sure_bout_comes_first_and_no_frame_is_asked_about_twice(walkers):
    few = walkers.with_columns(pl.when(pl.col("frame") < 100).then("action"))
    (recording,) = read_recordings(few.with_columns(recording=pl.lit("r")), Study())
    running = np.where(walkers["action"] == "run", 0.99, 0.01)
    running[[50, 600 + 320, 600 + 321]] = 0.45
    proposals = doubtful_bouts(observe(recording, Study()), np.column_stack([running, 1 - running]), 30)
    assert proposals[0].stretches == (Stretch("r", "b", 316, 325),)
    asked = [(one.agent, frame) for (one,), *_ in proposals for frame in range(one.start, one.end + 1)]
    assert len(asked) == len(set(asked))
    assert min(frame for _, frame in asked) >= 100
