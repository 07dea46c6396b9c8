"""Ways out of the traps that data leave open: what never happened in training may happen in a run."""

from dataclasses import replace

import numpy as np

from ethomata.arrays import Bools, Ints
from ethomata.learning.switching.draft import Draft, Exit, assemble
from ethomata.learning.switching.history import Cases, History
from ethomata.learning.switching.questions import Condition, Question

_NEARLY_ALL = 0.9


def with_escapes(draft: Draft, history: History) -> Draft:
    """A way back from each state that waits on what began it, and a way out of each that never ended.

    In a log, a state that never ends is the end of the plan, and is left so.
    """
    made = assemble(draft, history)
    counts = dict(zip(made.exits, made.fired.sum(1).tolist(), strict=True))
    for state, node in enumerate(draft.nodes):
        entries = sorted((way for way in counts if way.target == state), key=lambda way: -counts[way])
        exits = {way: count for way, count in counts.items() if way.source == state}
        if not exits and history.setting.episodes.layout.spatial:
            others = np.bincount(history.path, minlength=history.states) * (np.arange(history.states) != state)
            ways = [Exit(state, (), entries[0].source if entries else int(others.argmax()))]
        elif exits and entries and counts[entries[0]] >= sum(counts[way] for way in entries) / 2:
            needed = [each for each in entries[0].condition if _needs(history, state, each, exits)]
            ways = [Exit(state, (question.opposite,), entries[0].source) for question in needed]
        else:
            continue
        for way in ways:
            if draft.allows(way) and way.condition not in [each.condition for each in exits]:
                learned = dict.fromkeys((*node.learned, way.condition))
                node = replace(node, learned=tuple(filter(None, learned)))
                draft = replace(draft.with_node(state, node), assumed=draft.assumed | {way})
    return draft


def _needs(history: History, state: int, question: Question, exits: dict[Exit, int]) -> bool:
    """Whether the question holds throughout the state, and no exit was seen to come about without it."""
    cases = history.cases(state)
    if question.timed or cases.exits == len(cases.rows):
        return False
    holds = cases.answers(question)
    if holds[~cases.leaves].mean() < _NEARLY_ALL:
        return False
    sensed = {way.condition for way in exits if not all(each.timed for each in way.condition)}
    triggered = np.any([cases.holds(condition) for condition in sensed], axis=0)
    if np.mean(triggered[cases.leaves] | ~holds[cases.leaves] if sensed else 0.0) < _NEARLY_ALL:
        return False
    everywhere = Cases(history, state, np.arange(len(history.path)))
    onsets = np.concatenate([_onsets(everywhere, condition, history.setting.witnessed) for condition in sensed])
    return not len(onsets) or everywhere.answers(question)[onsets - 1].mean() >= _NEARLY_ALL


def _onsets(cases: Cases, condition: Condition, witnessed: Bools) -> Ints:
    holds = cases.holds(tuple(each for each in condition if not each.timed))
    return np.flatnonzero(holds[1:] & ~holds[:-1] & witnessed[1:]) + 1
