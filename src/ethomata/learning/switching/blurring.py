"""Undo what noise does to a sharp rule. Noisy senses blur its threshold, and noisy labels its moment."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ethomata.arrays import Bools, Ints
from ethomata.learning.switching.draft import Draft
from ethomata.learning.switching.edits import shortenings
from ethomata.learning.switching.history import Cases, History, spread_out
from ethomata.learning.switching.questions import Condition, Conditions, Question

# Two thresholds are one if they differ by less than this share of the sense's interquartile range.
_BLUR, _SAMPLED_ROWS = 0.1, 2000
_NEAR_FRAMES, _NEARLY_ALL, _BY_LUCK = 5, 0.8, 0.3
# The chance of a rule that is hard to miss, and the standard errors within which a count of exits is no news.
_EAGER, _ORDINARY, _FEWEST_BOUTS = 0.5, 3.0, 3


def without_staircases(cases: Cases, fixed: Conditions, conditions: Conditions) -> Conditions:
    """Of conditions that lead to one state and differ only by a hair in their thresholds, keep the last."""
    counts = cases.counts((*fixed, *conditions)).sum(0)[len(fixed) : -1]
    counts[:, cases.state] = 0
    ways = list(zip(conditions, counts.argmax(1), strict=True))
    return tuple(
        condition
        for rank, (condition, target) in enumerate(ways)
        if not any(target == to and _alike(cases.history, condition, later) for later, to in ways[rank + 1 :])
    )


def without_excuses(cases: Cases, fixed: Conditions, conditions: Conditions) -> Conditions:
    """Drop a condition, or half of a pair, that only holds a rule back in a bout or two.

    A missed switch is a run of frames, which passes for much evidence, and some sense will happen to mark it.
    """
    for rank, condition in enumerate(conditions):
        for shorter in shortenings(condition):
            rest = (*conditions[:rank], *shorter, *conditions[rank + 1 :])
            before, after = cases.ranks((*fixed, *conditions)), cases.ranks((*fixed, *rest))
            if _only_excuses(cases, after, before != after + (after >= len(fixed) + rank) * (not shorter)):
                return without_excuses(cases, fixed, rest)
    return conditions


def _only_excuses(cases: Cases, ranks: Ints, moved: Bools) -> bool:
    """Whether the `moved` cases do as the others of their new rank do, but for stays in very few bouts."""
    size = int(ranks.max(initial=0)) + 1
    rates = np.bincount(ranks[~moved], cases.leaves[~moved], size) / np.bincount(ranks[~moved], None, size).clip(1)
    held = moved & (rates[ranks] > _EAGER) & ~cases.leaves
    bouts = np.unique(cases.rows[held] - cases.history.ages[cases.rows[held]])
    expected = rates[ranks[moved & ~held]].sum()
    ordinary = abs(cases.leaves[moved].sum() - expected) < _ORDINARY * np.sqrt(expected + 1)
    return bool(0 < len(bouts) < _FEWEST_BOUTS and ordinary and cases.leaves[moved].mean() < _EAGER)


def _alike(history: History, one: Condition, other: Condition) -> bool:
    return len(one) == len(other) and all(_close(history, *pair) for pair in zip(one, other, strict=True))


def _close(history: History, one: Question, other: Question) -> bool:
    if one.kind != "cut" or one.timed or replace(one, value=other.value) != other:
        return one == other
    return abs(one.value - other.value) < _blur(history, one)


def _blur(history: History, cut: Question) -> float:
    values = history.values(cut, spread_out(np.arange(len(history.path)), _SAMPLED_ROWS))
    values = values[np.isfinite(values)]
    return _BLUR * float(np.ptp(np.quantile(values, [0.25, 0.75]))) if len(values) else 0.0


def without_near_misses(draft: Draft, history: History) -> History:
    """Switches that just missed their trigger make no rule of their own.

    Such a rule would let a running agent switch at any time, far from the trigger.
    """
    strays = [rows for state in range(history.states) for rows in _near_misses(draft, history, state)]
    return history.without(np.concatenate(strays)) if strays else history


def _near_misses(draft: Draft, history: History, state: int) -> Iterator[Ints]:
    """The firings of each rule that only ever fires close to the trigger of a stronger one with its target."""
    cases, node = history.cases(state), draft.nodes[state]
    tried = (*node.conditions, ())
    counts, ranks = cases.counts(node.conditions).sum(0), cases.ranks(node.conditions)
    rates = counts / counts.sum(1, keepdims=True).clip(1)
    for rank, target in np.argwhere(counts):
        if target == state or rank < len(node.fixed) or (state, tried[rank], target) in draft.written:
            continue
        stronger = (counts[:rank, target] > counts[rank, target]) & (rates[:rank, target] > 2 * rates[rank, target])
        causes = [tried[at] for at in np.flatnonzero(stronger) if _blurs(tried[rank], tried[at])]
        if not causes:
            continue
        decided = cases.where(ranks == rank)
        rows = decided.rows[decided.targets == target]
        near = _share_near(history, causes, rows)
        luck = _share_near(history, causes, spread_out(decided.rows, _SAMPLED_ROWS))
        if near >= _NEARLY_ALL and (luck / near) ** len(rows) < _BY_LUCK and luck < _NEARLY_ALL * near:
            yield rows


def _blurs(condition: Condition, cause: Condition) -> bool:
    """Whether it asks only about the cause's senses. Time is left out, for bouts do vary in length."""
    return {each.subject for each in condition} <= {each.subject for each in cause} and not any(
        each.timed for each in cause
    )


def _share_near(history: History, conditions: list[Condition], rows: Ints) -> float:
    """The share of the rows that have one of the conditions hold, or all but hold, within a few frames."""
    loose = tuple(tuple(_loosened(history, question) for question in condition) for condition in conditions)
    around = (rows[:, None] + np.arange(-_NEAR_FRAMES, _NEAR_FRAMES + 1)).clip(0, len(history.path) - 1)
    tracks = history.setting.episodes.tracks
    holds = Cases(history, 0, around.ravel()).ranks(loose) < len(loose)
    return float((holds.reshape(around.shape) & (tracks[around] == tracks[rows, None])).any(1).mean())


def _loosened(history: History, question: Question) -> Question:
    if question.kind != "cut":
        return question
    return replace(question, value=question.value + _blur(history, question) * (-0.5 if question.wanted else 0.5))
