"""A path of states as cases to learn from: on each frame a state either stayed or left for another."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from ethomata.arrays import Bools, Floats, Ints
from ethomata.learning.switching.questions import Condition, Conditions, Question
from ethomata.machine.counting import earlier_states, present_rows
from ethomata.world.episodes import Episodes
from ethomata.world.perception import TIME_IN_STATE
from ethomata.world.triggers import YES, Triggers

FOLDS = 5
_ENOUGH_TRACKS, _MOST_BLOCKS, _CUT_BLOCKS = 10, 60, 20


@dataclass(frozen=True, eq=False)
class Setting:
    """What stays the same while paths change. A switch into a row counts only where it is `witnessed`."""

    episodes: Episodes
    given: Mapping[str, str]
    witnessed: Bools

    @cached_property
    def blocks(self) -> Ints:
        """Each row's unit of resampling: whole tracks where there are enough, or else equal stretches."""
        tracks, rows = len(self.episodes.lengths), len(self.episodes)
        if tracks >= _ENOUGH_TRACKS and self.episodes.lengths.max() <= rows / FOLDS:
            return self.episodes.tracks * min(tracks, _MOST_BLOCKS) // tracks
        return np.arange(rows) * _CUT_BLOCKS // rows

    @cached_property
    def present(self) -> Ints:
        return np.flatnonzero(present_rows(self.episodes))

    @cached_property
    def entries(self) -> Ints:
        """The first row at which each track is present."""
        return self.present[np.diff(self.episodes.tracks[self.present], prepend=-1) > 0]

    @cached_property
    def folds(self) -> Ints:
        return self.blocks * FOLDS // (self.blocks[-1] + 1)

    @cached_property
    def probes(self) -> list[Question]:
        """A question for each thing that a learned trigger may test; the cuts still lack their values.

        An agent's own last step is left out: it shows that a switch has begun, and is no cause of one.
        """
        probes = [Question("cut", TIME_IN_STATE)]
        for column, values in zip(self.episodes.layout.senses, self.episodes.senses.T, strict=True):
            if column.kind == "category":
                probes += [Question("level", column.name, value=level) for level in range(len(column.levels))]
            elif column.kind == "angle":
                probes += [Question("cut", column.name, True), Question("cut", column.name)]
            elif column.kind != "step":
                probes.append(
                    Question("flag" if _on_or_off(values[:99]) and _on_or_off(values) else "cut", column.name)
                )
        return probes

    @cached_property
    def columns(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.episodes.layout.sense_names)}


def _on_or_off(values: Floats) -> bool:
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


class History:
    """`before` is the state that each row found, `ages` how long that had run, and `path` where it went."""

    def __init__(self, setting: Setting, path: Ints, states: int) -> None:
        self.setting, self.path, self.states = setting, path, states
        self.before, self.ages = earlier_states(setting.episodes, path)
        self._counted = setting.witnessed
        self._cases: dict[int, Cases] = {}

    def along(self, path: Ints) -> "History":
        """The history of that path; this very one if the path is the same."""
        return self if np.array_equal(path, self.path) else History(self.setting, path, self.states)

    def without(self, strays: Ints) -> "History":
        """The same, but the switches into these rows are taken for errors, and are no cases."""
        other = copy(self)
        other._counted, other._cases = self._counted.copy(), {}
        other._counted[strays] = False
        return other

    @cached_property
    def given(self) -> dict[str, Bools]:
        episodes, given = self.setting.episodes, self.setting.given
        answers = Triggers.of(given, episodes.layout.sense_names).ask(episodes.senses, self.ages)
        return {name: answers[:, index] == YES for index, name in enumerate(given)}

    def values(self, question: Question, rows: Ints) -> Floats:
        """What the question tests: the sense for a cut, and otherwise 1 or 0. NaN is unknown."""
        if question.kind == "given":
            return self.given[question.subject][rows].astype(np.float64)
        if question.timed:
            return self.ages[rows]
        values = self.setting.episodes.senses[:, self.setting.columns[question.subject]][rows]
        if question.kind == "level":
            return np.where(np.isnan(values), np.nan, values == question.value)
        return np.abs(values) if question.absolute else values

    def cases(self, state: int) -> "Cases":
        if state not in self._cases:
            self._cases[state] = Cases(self, state, np.flatnonzero((self.before == state) & self._counted))
        return self._cases[state]


@dataclass(frozen=True, eq=False)
class Cases:
    """Rows that found the agent in one state. As in a running agent, an unknown answer counts as no."""

    history: History
    state: int
    rows: Ints
    _values: dict[Question, Floats] = field(default_factory=dict)

    @cached_property
    def targets(self) -> Ints:
        return self.history.path[self.rows]

    @cached_property
    def leaves(self) -> Bools:
        return self.targets != self.state

    @cached_property
    def exits(self) -> int:
        return int(self.leaves.sum())

    @cached_property
    def outcomes(self) -> Ints:
        """0 for staying, and then a number for each state that is ever reached."""
        outcomes = np.zeros(len(self.rows), np.int64)
        outcomes[self.leaves] = 1 + np.unique(self.targets[self.leaves], return_inverse=True)[1]
        return outcomes

    def where(self, kept: Bools) -> Self:
        return replace(self, rows=self.rows[kept], _values={})

    def values(self, question: Question) -> Floats:
        probe = replace(question, wanted=True, value=0.0 if question.kind == "cut" else question.value)
        if probe not in self._values:
            self._values[probe] = self.history.values(question, self.rows)
        return self._values[probe]

    def answers(self, question: Question) -> Bools:
        edge = question.value if question.kind == "cut" else 0.5
        return self.values(question) > edge if question.wanted else self.values(question) < edge

    def holds(self, condition: Condition) -> Bools:
        holds = np.ones(len(self.rows), bool)
        for question in condition:
            holds &= self.answers(question)
        return holds

    def ranks(self, conditions: Conditions) -> Ints:
        """The first condition that holds on each row; len(conditions) if none does."""
        ranks = np.full(len(self.rows), len(conditions))
        for rank in reversed(range(len(conditions))):
            ranks[self.holds(conditions[rank])] = rank
        return ranks

    def counts(self, conditions: Conditions) -> Ints:
        """The rows by block, rank and target: (blocks, len(conditions) + 1, states)."""
        blocks = self.history.setting.blocks
        shape = int(blocks[-1]) + 1, len(conditions) + 1, self.history.states
        cells = (blocks[self.rows] * shape[1] + self.ranks(conditions)) * shape[2] + self.targets
        return np.bincount(cells, minlength=np.prod(shape)).reshape(shape)


def spread_out(rows: Ints, most: int) -> Ints:
    """At most so many of the rows, evenly but at no fixed stride, which could beat with a rhythm."""
    if len(rows) <= most:
        return rows
    places = np.arange(most)
    return rows[((places + places * 0.618034 % 1) * (len(rows) / most)).astype(np.int64)]
