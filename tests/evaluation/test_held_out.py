from dataclasses import replace

import numpy as np
from taught import episodes_of, walkers

import ethomata
from ethomata.api.held_out import report_held_out


def test_the_report_gives_scores_by_frame_and_by_bout_and_what_is_confused(capsys):
    episodes = episodes_of(walkers(agents=1, frames=160))
    episodes = replace(episodes, labels=np.repeat([0, 1, 0, 1], 40))
    report_held_out(episodes, np.repeat([0, 1, 1, -1], 40))
    lines = [" ".join(line.split()) for line in capsys.readouterr().err.splitlines()]
    assert lines[-3:-1] == ["mill 80 100.0% 50.0% 2 100.0% 50.0% run 50.0%", "run 40 50.0% 100.0% 1 0.0% 0.0%"]
    assert '"mill" cannot be told apart from "run"' in lines[-1]


def test_learn_does_not_score_the_bouts_that_it_was_taught(capsys):
    """Labels that mean nothing can be learned by heart, but not found again."""
    tracks = walkers(frames=1200, bout=1200, agents=1)
    ethomata.learn(tracks.with_columns(action=np.random.default_rng(0).choice(["a", "b"], 30).repeat(40)))
    said = capsys.readouterr().err
    assert "bout precision" in said
    assert "cannot be told apart" in said
