"""Split a state where what came before it foretells how it ends.

A split sets apart the bouts of a state that come some bouts after certain others. The states in between are
copied too, so that they carry the memory. Whole bouts suggest splits cheaply; held-out rules then judge them.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ethomata.arrays import Bools, Floats, Ints
from ethomata.errors import InputError
from ethomata.learning.switching.draft import Draft
from ethomata.learning.switching.history import Cases, History
from ethomata.learning.switching.lists import learn_list, list_fit
from ethomata.learning.switching.questions import unused_name
from ethomata.learning.switching.thresholds import fit_of
from ethomata.machine.switching import Memory

MOST_EXTRA_STATES = 24
_DEPTH, _DEPTH_WITH_TRIGGERS, _FEWEST_BOUTS = 8, 2, 3
# Real animals show slight memory everywhere. A split must gain this much an exit, more where exits vary more.
_PRICE_PER_EXIT, _LEAST_PRICE = 0.2, 6.0
_UNKNOWN, _START = -1, 0


class _View(NamedTuple):
    """What is remembered: the state so many bouts back, and perhaps the trigger that ended it."""

    depth: int
    with_triggers: bool


@dataclass(frozen=True)
class _Bouts:
    """`places` counts the earlier bouts of the track, and `ranks` tells which trigger ended each."""

    states: Ints
    lengths: Ints
    logs: Floats  # of the lengths, less the usual one of that state in that track
    places: Ints
    ranks: Ints
    nexts: Ints  # -1 where the track ends
    plan: bool  # whether the start and the end of a track mean something, as in a log

    def contexts(self, view: _View) -> Ints:
        """A code for what each bout would remember."""
        depth, with_triggers = view
        codes = 2 + self.states * (self.ranks.max() + 1) + self.ranks * with_triggers
        early = np.where(self.places == depth - 1, _START, _START + 1) if self.plan else _UNKNOWN
        return np.where(self.places >= depth, np.roll(codes, depth), early)


class _Split(NamedTuple):
    """By bout: `copies` has 0 or the number of the copy of its state that it moves to. Those of `state` whose
    past is known are `judged`, and those that follow the remembered bouts are `apart`."""

    promise: float
    price: float
    state: int
    copies: Ints
    judged: Bools
    apart: Bools


def remembered(draft: Draft, history: History, count: int | None) -> tuple[Draft, History, list[Memory]]:
    """Split states while held-out data gain by it, or else until there are `count`."""
    most = count or len(draft.nodes) + MOST_EXTRA_STATES
    named = {state for way in draft.written for state in (way.source, way.target)}.union(*draft.forbidden)
    memories: list[Memory] = []
    refused: set[tuple[int, int]] = set()
    while (room := most - len(draft.nodes)) > 0:
        bouts = _bouts_of(draft, history)
        splits = sorted(_splits(bouts, history.states, named, room), key=lambda split: split.price - split.promise)
        chosen, gain = None, 0.0
        for split in splits:
            key = split.state, int(split.apart.sum())
            if split.promise > split.price and key not in refused:
                if (gain := _gain(draft, history, bouts, split)) > split.price:
                    chosen = split
                    break
                refused.add(key)
        if chosen is None and count is None:
            break
        if chosen is None:
            chosen = splits[0] if splits else _by_length(bouts, named, most)
            gain = _gain(draft, history, bouts, chosen)
        memories.append(Memory(draft.actions[draft.nodes[chosen.state].runs.argmax()], float(gain)))
        draft, history = _divided(draft, history, bouts, chosen)
    return draft, history, memories


def _bouts_of(draft: Draft, history: History) -> _Bouts:
    episodes = history.setting.episodes
    starts, lengths = episodes.runs(history.path)
    states, tracks = history.path[starts], episodes.tracks[starts]
    goes_on = np.append(tracks[1:] == tracks[:-1], False)
    ranks = np.zeros(len(starts), np.int64)
    for state, node in enumerate(draft.nodes):
        ended = goes_on & (states == state)
        sensed = tuple(each for each in node.conditions if not all(question.timed for question in each))
        ranks[ended] = Cases(history, state, (starts + lengths)[ended]).ranks(sensed)
    places = np.arange(len(starts)) - np.searchsorted(tracks, tracks)
    nexts = np.where(goes_on, np.roll(states, -1), -1)
    # One animal's bouts may all be longer than another's, and that is no memory.
    logs, kinds = np.log(lengths), np.unique(tracks * history.states + states, return_inverse=True)[1]
    logs -= (np.bincount(states, logs) / np.maximum(np.bincount(states), 1))[states]
    logs -= (np.bincount(kinds, logs) / (np.bincount(kinds) + 1))[kinds]
    return _Bouts(states, lengths, logs, places, ranks, nexts, not episodes.layout.spatial)


def _splits(bouts: _Bouts, states: int, named: set[int], room: int) -> Iterator[_Split]:
    """The most promising split of each state."""
    views = [_View(depth, False) for depth in range(1, _DEPTH + 1)]
    views += [_View(depth, True) for depth in range(1, _DEPTH_WITH_TRIGGERS + 1) if bouts.ranks.any()]
    contexts = {view: bouts.contexts(view) for view in views}
    for state in sorted(set(range(states)) - named):
        own = np.flatnonzero((bouts.states == state) & ((bouts.nexts >= 0) | bouts.plan))
        if len(own) < 2 * _FEWEST_BOUTS:
            continue
        outcomes, logs = np.unique(bouts.nexts[own], return_inverse=True)[1], bouts.logs[own]
        price = max(_LEAST_PRICE, 2 + _PRICE_PER_EXIT * max(len(own), -float(fit_of(np.bincount(outcomes)))))
        found = []
        for view, codes in contexts.items():
            known = codes[own] != _UNKNOWN
            gain, group = _best_group(codes[own][known], outcomes[known], logs[known])
            if len(group):
                # Either side may be the one that is cheap to follow through the bouts in between.
                sides = [group, np.setdiff1d(codes[own][known], group)][: view.depth]
                found += [(gain - view.depth - 2 * view.with_triggers, view, side) for side in sides]
        splits: list[_Split] = []
        for promise, view, group in sorted(found, key=lambda each: -each[0]):
            if splits and promise < price:
                break
            copies, apart = _copies(bouts, state, view, group)
            added = len(np.unique((copies * states + bouts.states)[copies > 0]))
            if apart.any() and 0 < added <= room and not named & set(bouts.states[copies > 0]):
                judged = (bouts.states == state) & (contexts[view] != _UNKNOWN)
                splits.append(_Split(promise, price + (added - 1) * (1 + 0.1 * price), state, copies, judged, apart))
        if splits:
            yield max(splits, key=lambda split: split.promise - split.price)


def _best_group(codes: Ints, outcomes: Ints, logs: Floats) -> tuple[float, Ints]:
    """The contexts whose bouts differ most from the rest in what follows and in length, and by how much."""
    values, numbers = np.unique(codes, return_inverse=True)
    if len(values) < 2:
        return 0.0, values[:0]
    width = outcomes.max() + 1
    table = np.column_stack(
        [
            np.bincount(numbers * width + outcomes, minlength=len(values) * width).reshape(-1, width),
            np.bincount(numbers, logs),
            np.bincount(numbers, logs**2),
        ]
    )
    whole, inside, best = table.sum(0), np.zeros(len(values), bool), -math.inf
    while True:
        parts = table[inside].sum(0) + table
        gains = _bout_fit(parts) + _bout_fit(np.maximum(whole - parts, 0)) - _bout_fit(whole)
        sizes = parts[:, :-2].sum(1)
        gains[inside | (np.minimum(sizes, len(codes) - sizes) < _FEWEST_BOUTS)] = -math.inf
        if gains.max() <= best + 1:
            return best, values[inside]
        best, inside[gains.argmax()] = float(gains.max()), True


def _bout_fit(sums: Floats) -> Floats:
    """Of bouts with log-normal lengths, from counts by outcome and sums of log length and its square."""
    count = sums[..., :-2].sum(-1) + 1e-9
    variance = sums[..., -1] / count - (sums[..., -2] / count) ** 2
    return fit_of(sums[..., :-2]) - count / 2 * np.log(np.maximum(variance, 0) + 0.003)


def _copies(bouts: _Bouts, state: int, view: _View, group: Ints) -> tuple[Ints, Bools]:
    """Follow the bouts after those of the group, through the states usually on the way to `state`."""
    depth, contexts, own = view.depth, bouts.contexts(view), bouts.states == state
    inside, unknown = own & np.isin(contexts, group), own & (contexts == _UNKNOWN)
    # Where a track starts too late to tell, a bout goes with those that end as it does.
    width = bouts.states.max() + 2
    ends = [np.bincount(bouts.nexts[side] + 1, minlength=width) for side in (inside, own & ~inside & ~unknown)]
    guessed = np.flatnonzero(unknown & (ends[0] > ends[1])[bouts.nexts + 1])
    reached = np.flatnonzero(inside)
    copies = np.zeros(len(own), np.int64)
    marked, taken = np.isin(bouts.contexts(view._replace(depth=1)), group), np.zeros(len(own), bool)
    for step in range(1, depth + 1):
        on_the_way = np.bincount(bouts.states[reached - (depth - step)], minlength=width) >= 0.2 * len(reached)
        marked[guessed[bouts.places[guessed] >= depth - step] - (depth - step)] = True
        marked &= on_the_way[bouts.states] & ~taken
        rest = ~marked & (copies == 0) & ((bouts.places >= step) | bouts.plan)
        left, moving = (np.bincount(bouts.states[each], minlength=width) for each in (rest, marked))
        copies[marked & (left > 0.05 * moving)[bouts.states]] = step
        taken |= marked
        apart, marked = marked, np.roll(marked, 1) & (bouts.places > 0)
    return copies, apart


def _by_length(bouts: _Bouts, named: set[int], count: int) -> _Split:
    """For want of memory, the longer bouts of the state that has most."""
    numbers = np.bincount(bouts.states)
    numbers[[state for state in named if state < len(numbers)]] = 0
    if numbers.max() < 2:
        raise InputError(f"--states: these data have too few bouts for {count} states. Ask for fewer, or leave it out.")
    own = bouts.states == numbers.argmax()
    copies = np.zeros(len(own), np.int64)
    copies[np.flatnonzero(own)[np.argsort(bouts.lengths[own], kind="stable")[own.sum() // 2 :]]] = 1
    return _Split(0.0, 0.0, int(numbers.argmax()), copies, own, copies > 0)


def _gain(draft: Draft, history: History, bouts: _Bouts, split: _Split) -> float:
    """In held-out log-likelihood: with the state's own conditions for both parts, or else new ones."""
    cases, node = history.cases(split.state), draft.nodes[split.state]
    of_rows = np.repeat(np.arange(len(bouts.lengths)), bouts.lengths)[cases.rows - 1]
    judged = split.judged[of_rows]
    whole, apart = cases.where(judged), split.apart[of_rows[judged]]
    parts = whole.where(apart), whole.where(~apart)
    gain = sum(list_fit(part, node.conditions) for part in parts) - list_fit(whole, node.conditions)
    if gain > split.price:
        return gain
    return max(gain, sum(learn_list(part, node.fixed)[1] for part in parts) - learn_list(whole, node.fixed)[1])


def _divided(draft: Draft, history: History, bouts: _Bouts, split: _Split) -> tuple[Draft, History]:
    states, nodes, moving = bouts.states.copy(), list(draft.nodes), split.copies > 0
    kinds, numbers = np.unique((split.copies * len(nodes) + states)[moving], return_inverse=True)
    states[moving] = len(nodes) + numbers
    for parent in [nodes[state] for state in kinds % len(nodes)]:
        nodes.append(replace(parent, name=unused_name(parent.name, (node.name for node in nodes))))
    return replace(draft, nodes=tuple(nodes)), History(history.setting, np.repeat(states, bouts.lengths), len(nodes))
