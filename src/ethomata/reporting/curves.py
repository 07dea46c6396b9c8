"""For each rule, how often agents switched by it, against each sense that its trigger asks about."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ethomata.arrays import Bools, Floats, Ints
from ethomata.evaluation.behaviour import Behaviour
from ethomata.machine.counting import earlier_states
from ethomata.machine.machine import Machine
from ethomata.machine.switching import Rule
from ethomata.study.expressions import Comparison, Sense, comparisons, parse, spell
from ethomata.world.perception import TIME_IN_STATE
from ethomata.world.triggers import NO, UNKNOWN, Triggers

_FEWEST_BINS, _MOST_BINS, _MOST_SENSES = 4, 14, 4
# Counts are kept in narrow bins, at these distances from each threshold, until the whole range is known.
_OFFSETS = np.geomspace(1e-5, 100, 500)


@dataclass(frozen=True)
class Axis:
    """A sense, less the `other` where two are compared. `cuts` are the least values above each threshold.

    A question of equality has no thresholds: it is `asked`, and its answers are 0 and 1.
    """

    sense: Sense
    other: Sense | None = None
    cuts: tuple[float, ...] = ()
    asked: Comparison | None = None

    @property
    def title(self) -> str:
        terms = [spell(Comparison(term, "!=", 0.0)).removesuffix(" != 0") for term in (self.sense, self.other) if term]
        return spell(self.asked) if self.asked else " - ".join(terms)


class Curve:
    """By narrow bin: the frames on which the rule could fire, its switches, and the sum of the sense."""

    def __init__(self, rule: int, axis: Axis, span: float) -> None:
        self.rule, self.axis = rule, axis
        around = np.concatenate([-_OFFSETS, [0], _OFFSETS]) * span
        self._edges = np.unique([*np.add.outer(axis.cuts or [0.0], around).ravel(), np.inf])
        self._counts = np.zeros((3, len(self._edges) + 1))

    def add(self, values: Floats, switched: Bools) -> None:
        bins = np.searchsorted(self._edges, values, side="right")
        for counts, weights in zip(self._counts, (None, switched, np.nan_to_num(values, posinf=0)), strict=True):
            counts += np.bincount(bins, weights, len(counts))

    def points(self) -> list[tuple[float | None, int, int]]:
        """The mean of the sense, the frames and the switches in wide bins, none of which spans a threshold.

        The last has no mean if it is of frames on which the thing was out of sight.
        """
        filled = np.flatnonzero(self._counts[0, :-1])
        frames, switches, sums = self._counts[:, filled]
        points: list[tuple[float | None, int, int]] = []
        if len(filled):
            means = sums / frames
            low, high = np.quantile(means, [0.01, 0.99], weights=frames, method="inverted_cdf")
            bins = int(np.clip(1.5 * np.sqrt(switches.sum()), _FEWEST_BINS, _MOST_BINS))
            steps = np.floor((means.clip(low, high) - low) / ((high - low) / bins or 1)).clip(max=bins - 1)
            floors = np.append(-np.inf, self._edges)[filled]
            sides = means if self.axis.asked else np.searchsorted(self.axis.cuts, floors, side="right")
            groups = np.unique(steps + sides * bins, return_inverse=True)[1]
            wide = np.array([np.bincount(groups, values) for values in (frames, switches, sums)])
            points += [(total / count, int(count), int(fired)) for count, fired, total in wide.T.tolist()]
        unseen, fired, _ = self._counts[:, -1]
        return points + [(None, int(unseen), int(fired))] * bool(unseen)


class Curves:
    """A frame counts for a rule when no earlier trigger holds, and the sense settles the rule's own.

    A rule with no trigger is drawn against the time in the state, on which it should not depend.
    """

    def __init__(self, machine: Machine) -> None:
        self._switching, self._names = machine.switching, machine.layout.sense_names
        self._columns = {name: index for index, name in enumerate([*self._names, TIME_IN_STATE])}
        self._curves = []
        for index, rule in enumerate(self._switching.rules):
            for axis in _axes(self._switching.triggers[rule.when] if rule.when else None):
                low, high = machine.training.ranges.get(axis.sense.name, (0, 1000))
                self._curves.append(Curve(index, axis, 1.0 if axis.asked else high - low or 1.0))

    def add(self, behaviour: Behaviour) -> None:
        switching, states = self._switching, self._switching.state_names
        before, ages = earlier_states(behaviour.episodes, behaviour.states)
        for state, name in enumerate(states):
            rows = np.flatnonzero(before == state)
            senses, after = (
                np.column_stack([behaviour.episodes.senses[rows], ages[rows]]),
                behaviour.states[rows],
            )
            own = [curve for curve in self._curves if switching.rules[curve.rule].source == name]
            tried = [switching.rules[curve.rule].when for curve in own]
            for when in [*dict.fromkeys(filter(None, tried)), None]:
                for curve in (curve for curve, trigger in zip(own, tried, strict=True) if trigger == when):
                    rule = switching.rules[curve.rule]
                    values = self._values(curve.axis, senses)
                    counted = (values > -np.inf) & self._settles(curve.axis, rule, senses)
                    curve.add(values[counted], after[counted] == states.index(rule.target))
                if when is not None:
                    passed = self._ask(switching.triggers[when], senses) == NO
                    senses, after = senses[passed], after[passed]

    def summary(self) -> list[dict[str, Any]]:
        """`intervals` are those of the thresholds that were learned."""
        return [
            {
                "rule": curve.rule,
                "sense": curve.axis.title,
                "answers": curve.axis.asked is not None,
                "thresholds": curve.axis.cuts,
                "intervals": [
                    threshold.interval
                    for threshold in self._switching.thresholds
                    if threshold.trigger == self._switching.rules[curve.rule].when
                    and threshold.sense == curve.axis.sense.name
                ],
                "points": curve.points(),
            }
            for curve in self._curves
        ]

    def _ask(self, source: str, senses: Floats) -> Ints:
        """Here and below, `senses` ends with the time in the state."""
        return Triggers.of({"": source}, self._names).ask(senses[:, :-1], senses[:, -1].copy())[:, 0]

    def _values(self, axis: Axis, senses: Floats) -> Floats:
        if axis.asked:
            answers = self._ask(spell(axis.asked), senses)
            return np.where(answers == UNKNOWN, np.nan, answers != NO)

        def read(sense: Sense) -> Floats:
            values = senses[:, self._columns[sense.name]]
            return np.abs(values) if sense.absolute else values

        with np.errstate(invalid="ignore"):
            return read(axis.sense) - (read(axis.other) if axis.other else 0)

    def _settles(self, axis: Axis, rule: Rule, senses: Floats) -> Bools:
        """Where another value of this sense alone would change the trigger's answer."""
        source = self._switching.triggers[rule.when] if rule.when else None
        if source is None or axis.other or isinstance(parse(source), Comparison):
            return np.ones(len(senses), bool)
        marks = [axis.asked.right] if axis.asked else axis.cuts
        changed, answers = senses.copy(), []
        for value in (*marks, *np.nextafter(np.array(marks), -np.inf), np.inf):
            changed[:, self._columns[axis.sense.name]] = value
            answers.append(self._ask(source, changed))
        return np.ptp(answers, axis=0) > UNKNOWN


def _axes(source: str | None) -> list[Axis]:
    if source is None:
        return [Axis(Sense(TIME_IN_STATE))]
    questions: list[Axis] = []
    cuts: dict[tuple[Sense, Sense | None], set[float]] = {}
    for part in comparisons(parse(source)):
        other, number = (part.right, 0.0) if isinstance(part.right, Sense) else (None, part.right)
        if part.operator in ("==", "!="):
            questions.append(Axis(part.left, other, asked=part))
        else:
            cut = np.nextafter(number, np.inf) if part.operator in ("<=", ">") else number
            cuts.setdefault((part.left, other), set()).add(float(cut))
    measured = [Axis(*terms, tuple(sorted(values))) for terms, values in cuts.items()]
    return [*measured, *dict.fromkeys(questions)][:_MOST_SENSES]
