"""What is measured in each track: rules, the time budget, and movement as it was recorded."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ethomata.arrays import Bools, Floats
from ethomata.machine.counting import rule_counts
from ethomata.machine.detection import Detector
from ethomata.machine.discovered import ExtendedDetector, LawDetector, PooledDetector
from ethomata.machine.machine import Machine
from ethomata.machine.segmenting import Segmented
from ethomata.machine.switching import Rule
from ethomata.machine.view import View
from ethomata.machine.wording import rule_in_words
from ethomata.world.episodes import Episodes


@dataclass(frozen=True)
class Measure:
    """A `rule` is a chance per frame, a `budget` a share of time, and `movement` a mean over frames."""

    kind: Literal["rule", "budget", "movement"]
    name: str
    rule: Rule | None = None
    speed_in: str | None = None


class Tally(NamedTuple):
    """A measure is the sum of `totals` over the sum of `frames`. Each has an entry per track, or per unit."""

    totals: Floats
    frames: Floats


def tallies_of(machine: Machine, segmented: Segmented, fps: float | None) -> dict[Measure, Tally]:
    episodes, actions = segmented.episodes, segmented.decoded.actions
    seen = episodes.rows >= 0
    tallies = dict(_rules(machine, segmented))
    for index, name in enumerate(machine.action_names):
        tallies[Measure("budget", name)] = _summed(episodes, (actions == index).astype(np.float64), seen)
    for measure, values, rows in _movement(machine, segmented, fps):
        tallies[measure] = _summed(episodes, values, rows & np.isfinite(values))
    return tallies


def _summed(episodes: Episodes, values: Floats, rows: Bools) -> Tally:
    return Tally(*(np.add.reduceat(np.where(rows, part, 0.0), episodes.starts) for part in (values, 1.0)))


def _rules(machine: Machine, segmented: Segmented) -> Iterator[tuple[Measure, Tally]]:
    switching, episodes = machine.switching, segmented.episodes
    counts = rule_counts(switching, machine.action_names, episodes, segmented.evidence)
    for index, rule in enumerate(switching.rules):
        condition = rule_in_words(rule, switching, machine.study.fps).partition(", ")[0]
        measure = Measure("rule", f"{rule.source} -> {rule.target}, {condition}", rule)
        yield measure, Tally(counts.fired[:, index], counts.chances[:, index])
    if len(switching.states) > 1:
        yield (
            Measure("rule", "switches that no rule allows"),
            Tally(counts.unexplained, 1.0 * episodes.lengths),
        )


def _movement(machine: Machine, segmented: Segmented, fps: float | None) -> Iterator[tuple[Measure, Floats, Bools]]:
    """Each measure, its value by row, and the rows that count."""
    episodes, rate = segmented.episodes, fps or 1.0
    motors, every = episodes.motors, np.ones(len(episodes), bool)
    if machine.layout.spatial:
        speed = np.hypot(motors[:, 0], motors[:, 1]) * rate
        yield Measure("movement", "speed"), speed, every
        yield Measure("movement", "turn"), np.abs(motors[:, 2]) * rate, every
        if (view := _view_of(machine.detector)) and view.paces:
            yield Measure("movement", "fitted pace"), view.pace_of_tracks(episodes)[episodes.tracks], every
        # A slow animal travels for longer, which hides much of the change in its mean speed.
        for index, name in enumerate(machine.action_names if len(machine.actions) > 1 else []):
            yield (
                Measure("movement", f"speed in {name}", speed_in=name),
                speed,
                segmented.decoded.actions == index,
            )
        return
    every_later = every.copy()
    every_later[episodes.starts] = False
    for column, values in zip(machine.layout.motors, motors.T, strict=True):
        if not column.levels:
            yield Measure("movement", f"mean of {column.name}"), values, every
            speed = np.abs(values - np.roll(values, 1)) * rate
            yield Measure("movement", f"speed of {column.name}"), speed, every_later


def _view_of(detector: Detector | None) -> View | None:
    """How a detector of discovered actions sees the motors. It may set an animal's pace aside."""
    match detector:
        case LawDetector(view=view) | ExtendedDetector(laws=LawDetector(view=view)):
            return view
        case PooledDetector(inner=inner):
            return _view_of(inner)
    return None
