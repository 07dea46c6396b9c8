"""How often each rule fired, and how often it could have."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ethomata import iohmm
from ethomata.arrays import Bools, Floats, Ints
from ethomata.machine.channels import seen_rows
from ethomata.machine.decoding import problem_of
from ethomata.machine.switching import Switching
from ethomata.machine.tables import rule_places, rule_tables
from ethomata.world.episodes import UNLABELLED, Episodes
from ethomata.world.triggers import NO, UNKNOWN, Triggers

_PATHS = 4


class RuleCounts(NamedTuple):
    """`fired` and `chances` are (tracks, rules). `unexplained` (tracks,) counts switches that no rule allows.

    Frames on which the deciding trigger is unknown are left out of all three.
    """

    fired: Floats
    chances: Floats
    unexplained: Floats


def rule_counts(switching: Switching, actions: Sequence[str], episodes: Episodes, evidence: Floats) -> RuleCounts:
    """Expected counts: the mean over a few paths drawn from the posterior, the same ones at each call."""
    problem, _ = problem_of(switching, actions, episodes, evidence)
    rng = np.random.default_rng(0)
    counts = [counts_along(switching, episodes, iohmm.sample_paths(*problem, rng)) for _ in range(_PATHS)]
    return RuleCounts(*(np.mean(parts, axis=0) for parts in zip(*counts, strict=True)))


def counts_along(switching: Switching, episodes: Episodes, path: Ints) -> RuleCounts:
    """The counts along one path of states."""
    tables, tracks = rule_tables(switching), len(episodes.lengths)
    before, ages = earlier_states(episodes, path)
    answers = Triggers.of(switching.triggers, episodes.layout.sense_names).ask(episodes.senses, ages)
    ranks = deciding_ranks(tables.order, answers, before)
    rows = np.flatnonzero(ranks >= 0)
    places = before[rows] * tables.order.shape[1] + ranks[rows]
    sources, rule_ranks, targets = rule_places(switching, tables)
    decided = np.bincount(episodes.tracks[rows] * tables.order.size + places, None, tracks * tables.order.size)
    chances = decided.reshape(tracks, *tables.order.shape)[:, sources, rule_ranks]
    rule_at = np.full(tables.chances.shape, len(sources))
    rule_at[sources, rule_ranks, targets] = np.arange(len(sources))
    exits = rows[before[rows] != path[rows]]
    fired = np.zeros((tracks, len(sources) + 1))
    np.add.at(fired, (episodes.tracks[exits], rule_at[before[exits], ranks[exits], path[exits]]), 1)
    return RuleCounts(fired[:, :-1], chances.astype(np.float64), fired[:, -1])


def present_rows(episodes: Episodes) -> Bools:
    """The rows that count towards a time budget. A path runs on through lost frames, but only by guessing."""
    present = seen_rows(episodes) | (episodes.labels != UNLABELLED)
    return present if present.any() else episodes.rows >= 0


def earlier_states(episodes: Episodes, path: Ints) -> tuple[Ints, Floats]:
    """The state that each row finds, or -1 where a track starts, and the frames for which it has run."""
    starts, lengths = episodes.runs(path)
    before = np.roll(path, 1)
    before[episodes.starts] = -1
    return before, np.roll(np.arange(1.0, len(path) + 1) - np.repeat(starts, lengths), 1)


def deciding_ranks(order: Ints, answers: Ints, before: Ints) -> Ints:
    """The rank of the trigger that decides each row's switch, or -1 where that is not known."""
    ranks = np.full(len(before), -1)
    for state, triggers in enumerate(order):
        rows = np.flatnonzero(before == state)
        tried = triggers[triggers >= 0]
        decided = np.full(len(rows), len(tried))
        for rank in reversed(range(len(tried))):
            answer = answers[rows, tried[rank]]
            decided = np.where(answer == NO, decided, np.where(answer == UNKNOWN, -1, rank))
        ranks[rows] = decided
    return ranks
