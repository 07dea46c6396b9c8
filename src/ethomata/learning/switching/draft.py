"""A machine while it is being learned, and the Switching that its counts along a path make."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ethomata.arrays import Floats, Ints
from ethomata.iohmm.maximisation import PSEUDO_COUNT
from ethomata.learning.switching.history import Cases, History
from ethomata.learning.switching.questions import Condition, Conditions, named_triggers
from ethomata.machine.switching import Rule, State, Switching


class Exit(NamedTuple):
    """A rule without its probability."""

    source: int
    condition: Condition
    target: int


@dataclass(frozen=True, eq=False)
class Node:
    """A state. It tries the `fixed` conditions of the user or the table, then the `learned` ones."""

    name: str
    runs: Floats
    mixing: Floats
    fixed: Conditions = ()
    learned: Conditions = ()

    @property
    def conditions(self) -> Conditions:
        return (*self.fixed, *self.learned)


@dataclass(frozen=True, eq=False)
class Draft:
    """Every switch along the path makes a rule, unless it is between a `forbidden` pair.

    `written` has the user's rules, with None for a probability to fit. If `complete`, there are no others.
    The `assumed` rules are there whether or not they ever fired.
    """

    actions: tuple[str, ...]
    nodes: tuple[Node, ...]
    written: Mapping[Exit, float | None] = field(default_factory=dict)
    forbidden: frozenset[tuple[int, int]] = frozenset()
    complete: bool = False
    assumed: frozenset[Exit] = frozenset()

    def allows(self, way: Exit) -> bool:
        banned = self.complete or (way.source, way.target) in self.forbidden
        return way.source != way.target and not banned

    def cases(self, history: History, state: int) -> Cases:
        """The state's cases, less the switches that no rule may explain."""
        cases, banned = history.cases(state), [target for source, target in self.forbidden if source == state]
        return cases.where(~np.isin(cases.targets, banned)) if banned else cases

    def with_node(self, state: int, node: Node) -> "Draft":
        return replace(self, nodes=(*self.nodes[:state], node, *self.nodes[state + 1 :]))


class Assembled(NamedTuple):
    """For each rule: its exit, and its firings and chances in each block, (rules, blocks)."""

    switching: Switching
    exits: list[Exit]
    fired: Ints
    chances: Ints

    def tried(self, state: int) -> Conditions:
        """The state's conditions that have rules, by rank."""
        return tuple(dict.fromkeys(way.condition for way in self.exits if way.source == state and way.condition))


class _Estimate(NamedTuple):
    way: Exit
    probability: float
    fired: Ints
    chances: Ints


def assemble(draft: Draft, history: History) -> Assembled:
    setting = history.setting
    estimates = [each for state in range(len(draft.nodes)) for each in _estimates(draft, history, state)]
    exits = [each.way for each in estimates]
    used = [way.condition for way in exits if way.condition]
    names, triggers = named_triggers(used, setting.given, setting.episodes.layout)
    rules = tuple(
        Rule(
            draft.nodes[way.source].name,
            draft.nodes[way.target].name,
            names.get(way.condition),
            probability,
            float(fired.sum()),
            float(chances.sum()),
            pinned=draft.written.get(way) is not None,
            assumed=way in draft.assumed and not fired.any(),
        )
        for way, probability, fired, chances in estimates
    )
    shares, starts = (
        np.bincount(history.path[rows], minlength=history.states) / max(len(rows), 1)
        for rows in (setting.present, setting.entries)
    )
    states = tuple(
        State(
            node.name,
            _by_action(node.runs, draft),
            _by_action(node.mixing, draft),
            share=float(shares[state]),
            frames=float(len(history.cases(state).rows)),
            starts=float(starts[state]),
        )
        for state, node in enumerate(draft.nodes)
    )
    shape = len(exits), setting.blocks[-1] + 1
    fired, chances = (np.reshape([each[part] for each in estimates], shape) for part in (2, 3))
    return Assembled(Switching(states, rules, triggers), exits, fired, chances)


def _by_action(weights: Floats, draft: Draft) -> dict[str, float]:
    order = np.argsort(-weights, kind="stable")
    return {draft.actions[action]: float(weights[action]) for action in order if weights[action] > 1e-6}


def _estimates(draft: Draft, history: History, state: int) -> list[_Estimate]:
    node = draft.nodes[state]
    counts = history.cases(state).counts(node.conditions)
    ranks = [_draw(draft, state, condition, counts[:, rank]) for rank, condition in enumerate((*node.conditions, ()))]
    useful = tuple(each for each, draw in zip(node.learned, ranks[len(node.fixed) :], strict=False) if draw)
    if useful != node.learned:
        return _estimates(draft.with_node(state, replace(node, learned=useful)), history, state)
    for rank, condition in enumerate(node.fixed):
        # A trigger that leads nowhere still keeps the later rules from firing, which a rule of chance 0 says.
        later = [each.way for draw in ranks[rank + 1 :] for each in draw if not _apart(condition, each.way.condition)]
        if not ranks[rank] and later and counts[:, rank].any():
            guard = Exit(state, condition, later[0].target)
            ranks[rank] = [_Estimate(guard, 0.0, counts[:, rank, guard.target], counts[:, rank].sum(1))]
    return [each for draw in ranks for each in draw]


def _apart(one: Condition, other: Condition) -> bool:
    return any(question.opposite in other for question in one)


def _draw(draft: Draft, state: int, condition: Condition, counts: Ints) -> list[_Estimate]:
    """The rules that share one draw, commonest first, from counts (blocks, states)."""
    totals = counts.sum(0)
    ways = [Exit(state, condition, int(target)) for target in np.argsort(-totals, kind="stable")]
    pinned = {way: chance for way in ways if (chance := draft.written.get(way)) is not None}
    weights = {}
    for way in ways:
        if way not in pinned and (way in draft.written or way in draft.assumed):
            weights[way] = totals[way.target] or 1.0
        elif way not in pinned and totals[way.target] and draft.allows(way):
            weights[way] = totals[way.target]
    # With no evidence an agent stays, unless the rule is there for want of evidence.
    stays = totals[state] + (0 if draft.assumed & weights.keys() else PSEUDO_COUNT)
    room = max(1 - sum(pinned.values()), 0)
    chances = pinned | {way: room * weight / (stays + sum(weights.values())) for way, weight in weights.items()}
    return [_Estimate(way, float(chances[way]), counts[:, way.target], counts.sum(1)) for way in ways if way in chances]
