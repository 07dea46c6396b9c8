"""Logs of known machines, made without the product's own runner."""

import numpy as np

from ethomata.actions.columns import Column, Layout
from ethomata.learning.switching import learn_switching
from ethomata.machine.detection import Evidence, FoundActions
from ethomata.study.loading import load_study
from ethomata.world.episodes import UNLABELLED, Episodes


def episodes_of(actions, senses=None, lengths=None, spatial=False, labelled=True):
    """`actions` has a name for each row, and `senses` a column, or a (Column, values) pair, for each name."""
    names, labels = np.unique(actions, return_inverse=True)
    senses, rows = senses or {}, len(labels)
    columns = [each if isinstance(each, tuple) else (Column(name), each) for name, each in senses.items()]
    lengths = np.array(lengths or [rows])
    return Episodes(
        Layout(tuple(column for column, _ in columns), (), spatial=spatial),
        np.array([values for _, values in columns], float).reshape(-1, rows).T.copy(),
        np.empty((rows, 0)),
        np.empty((rows, 0), np.float32),
        np.full((rows, 2), np.nan, np.float32),
        np.where(labelled, labels, UNLABELLED),
        np.arange(rows),
        np.arange(rows),
        lengths,
        np.zeros(len(lengths), int),
        tuple(map(str, range(len(lengths)))),
        tuple(names.tolist()),
        ("made",),
    )


def evidence_of(actions, names, clearness=None, seed=0):
    """Certain, or the log-likelihood of unit Gaussians with means `clearness` along each action's axis."""
    truth = np.array(actions)[:, None] == np.array(names)
    if clearness is None:
        return np.where(truth, 0, -np.inf).astype(np.float32)
    return (clearness * (clearness * truth + np.random.default_rng(seed).normal(size=truth.shape))).astype(np.float32)


def learned(actions, senses=None, study=None, *, lengths=None, spatial=False, clearness=None, **options):
    episodes = episodes_of(actions, senses, lengths, spatial, labelled=clearness is None)
    evidence = evidence_of(actions, episodes.label_names, clearness)
    found = FoundActions(episodes.label_names, None, Evidence(evidence, evidence))
    switching = learn_switching(episodes, found, load_study(study or {}), np.random.default_rng(0), **options)
    switching.check()
    return switching


def wander(rows, rng, memory=0.9):
    """A smooth sense with unit spread."""
    values = rng.normal(size=rows)
    for row in range(1, rows):
        values[row] = memory * values[row - 1] + np.sqrt(1 - memory**2) * values[row]
    return values


def walk(rows, first, step):
    """`step(state, age, row)` gives the state of each row from that of the row before."""
    states, age = [first], 1
    for row in range(1, rows):
        states.append(step(states[-1], age, row))
        age = age + 1 if states[-1] == states[-2] else 1
    return states


def plan(steps, episodes, rng, spread=0.05):
    """The actions and track lengths of `episodes` runs through (action, frames) steps."""
    runs = [
        [action for action, frames in steps for _ in range(max(1, round(frames * rng.normal(1, spread))))]
        for _ in range(episodes)
    ]
    return [action for run in runs for action in run], [len(run) for run in runs]


def ways(switching):
    return {(rule.source, rule.target, rule.when) for rule in switching.rules}
