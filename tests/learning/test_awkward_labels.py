"""Learning from labels as people really give them."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from taught import accuracy, episodes_of, thermostat, walkers

import ethomata
from ethomata import InputError
from ethomata.learning.handling import handling_rates
from ethomata.learning.labelled.folds import NEVER_HELD, assign_folds
from ethomata.machine.channels import body_channels, seen_rows

FRAME, FIRST = pl.col("frame"), pl.col("id") == "a0"
UNSEEN = walkers(seed=1)


def labelled(where, table=None):
    return (walkers() if table is None else table).with_columns(pl.when(where).then("action"))


CASES = {
    "one bout of each": lambda: labelled(FIRST & (FRAME < 80)),
    "one bout of an action": lambda: labelled((pl.col("action") == "run") | (FIRST & (FRAME < 80))),
    "no heading": lambda: walkers().drop("heading"),
    "many short tracks": lambda: walkers().with_columns(id=pl.col("id") + "_" + (FRAME // 5).cast(pl.String)),
    "tracks of one frame among others": lambda: walkers().with_columns(
        id=pl.when(FIRST).then("id").otherwise(FRAME.cast(pl.String))
    ),
    "every seventh frame lost": lambda: labelled(FRAME < 120).filter(FRAME % 7 > 0),
    "an agent that is never seen": lambda: walkers(agents=3).with_columns(
        pl.when(pl.col("id") != "a2").then(pl.col("x", "y"))
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_awkward_labels_and_tracks_still_teach_both_actions(case):
    table = CASES[case]()
    model = ethomata.learn(table)
    assert accuracy(model, UNSEEN.select(table.columns)) > 0.9
    assert len(model.segment(table)) == len(table)
    assert set(model.simulate(agents=4, frames=400)["action"]) == {"run", "mill"}


def test_one_labelled_frame_of_an_action_does_not_spoil_the_others():
    odd = pl.when(FIRST & (FRAME == 7)).then(pl.lit("sneeze")).otherwise("action")
    model = ethomata.learn(walkers().with_columns(action=odd))
    assert "sneeze" in model.machine.action_names
    assert accuracy(model, UNSEEN) > 0.95


def test_labels_of_one_action_throughout_give_one_state():
    model = ethomata.learn(walkers().filter(action="run"))
    assert [state["name"] for state in model.to_dict()["states"]] == ["run"]


def test_labels_of_one_action_among_unlabelled_frames_are_found_again():
    found = ethomata.learn(labelled(pl.col("action") == "run")).segment(UNSEEN)
    assert (found["action"].filter(UNSEEN["action"] == "run") == "run").mean() > 0.9


def test_labels_only_on_lost_frames_are_refused():
    lost = FRAME.is_between(30, 50)
    with pytest.raises(InputError, match="agent was lost"):
        ethomata.learn(labelled(lost).with_columns(pl.when(~lost).then(pl.col("x", "y"))))


def test_an_action_labelled_only_on_lost_frames_is_named_and_takes_no_others(capsys):
    lost = FRAME.is_between(30, 50)
    hidden = pl.when(lost).then(pl.lit("hidden")).otherwise("action")
    model = ethomata.learn(walkers().with_columns(pl.when(~lost).then(pl.col("x", "y")), action=hidden))
    assert 'hardly detectable: "hidden"' in capsys.readouterr().err
    assert accuracy(model, UNSEEN) > 0.95


def test_tracks_of_one_frame_alone_are_refused():
    with pytest.raises(InputError, match="steps"):
        ethomata.learn(walkers(agents=1).with_columns(id=FRAME))


@pytest.mark.parametrize("columns", [{"outputs": "power"}, {"inputs": "*"}, {"inputs": "power", "outputs": "still"}])
@pytest.mark.parametrize("labelled_rows", [90, 600])
def test_a_labelled_log_needs_only_inputs_or_only_outputs(columns, labelled_rows):
    taught, unseen = (thermostat(seed).with_columns(still=1.0) for seed in (0, 1))
    model = ethomata.learn(labelled(labelled_rows > FRAME, taught), **columns)
    assert accuracy(model, unseen) > 0.9
    assert len(model.simulate(unseen, frames=50)) == 50


def test_a_log_in_which_nothing_changes_is_refused():
    with pytest.raises(InputError, match="ever changes"):
        ethomata.learn(thermostat().with_columns(power=1.0), outputs="power")


def test_a_bout_with_gaps_is_held_out_whole():
    episodes = episodes_of(walkers(agents=1).filter(FRAME % 7 != 3))
    folds = assign_folds(episodes, seen_rows(episodes))
    assert [len(set(bout) - {NEVER_HELD}) for bout in folds.reshape(10, 40).tolist()] == [1] * 10


def test_a_gap_is_bridged_from_its_own_track_alone():
    table = walkers().with_columns(pl.when(FRAME.is_between(5, 8) | (FRAME > 60)).then(pl.col("x", "y")))
    together, alone = (np.array([*body_channels(episodes_of(part))]) for part in (table, table.filter(~FIRST)))
    np.testing.assert_array_equal(together[:, 400:], alone)


def test_a_long_stretch_without_positions_is_not_called_with_confidence():
    lost = UNSEEN.with_columns(pl.when(~FRAME.is_between(100, 350)).then(pl.col("x", "y")))
    # Bouts of one length would rightly be foretold through any gap.
    model = ethomata.learn(pl.concat(walkers(bout=bout).with_columns(recording=bout) for bout in (7, 13, 24, 41, 90)))
    assert model.segment(lost).filter(FRAME.is_between(200, 250))["probability"].max() < 0.8


def test_a_load_let_go_a_frame_before_the_switch_is_credited_to_the_next_action():
    episodes, actions = episodes_of(walkers(agents=1)), np.arange(400) // 40 % 2
    handling = np.full((400, 2), np.nan)
    handling[actions == 0, 1] = 0
    handling[[40, 120, 200, 280, 359], 1] = 1
    assert handling_rates(replace(episodes, handling=handling), actions, 2).tolist() == [[0, 0], [0, 1]]


def test_an_agent_that_is_never_seen_adds_nothing_to_the_time_budget():
    tracks = walkers()
    absent = tracks.filter(id="a0").with_columns(id=pl.lit("ghost"), x=None, y=None, heading=None, action=None)
    states = ethomata.learn(pl.concat([tracks, absent], how="vertical_relaxed")).to_dict()["states"]
    assert [round(state["share"], 1) for state in states] == [0.5, 0.5]


def test_a_logs_columns_may_be_given_to_learn_in_one_string():
    log = thermostat().with_columns(draught=pl.col("frame") % 7)
    model = ethomata.learn(log, inputs="warmth,draught", outputs="power")
    assert sorted(model.machine.layout.sense_names) == ["draught", "warmth"]
