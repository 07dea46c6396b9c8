"""Rebuild the controllers with more senses, with steering, and with examples chosen for where they lead.

A controller blurs its response to each sense, so in a closed loop agents drift: they gather less, or stay
nearer to walls. One cure is to take the turn from a linear law of the bearings, and from the examples only what
that leaves. Another is to keep more of the examples after which the real agent moved the way that the run falls
short, and fewer of the others.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ethomata.actions.features import COSINE, LOGARITHM, NEAR_SINE, SINE, STEER, Features
from ethomata.actions.neighbours import NeighbourController, neighbour_controller
from ethomata.arrays import Floats, Ints
from ethomata.fidelity.targets import ALIGNMENT, Target, measured
from ethomata.learning.pipeline import Learned
from ethomata.learning.repertoire import MOST_EXAMPLES
from ethomata.machine.machine import Machine
from ethomata.machine.paces import at_common_pace
from ethomata.simulation.runs import paces_of
from ethomata.threads import in_threads
from ethomata.world.episodes import Episodes

_AHEAD = 3
_BLUR = 3
_MOST_POOLED = 5 * MOST_EXAMPLES
_FEWEST_EXAMPLES = 200
_MOST_LEAN = 2.0
_MOST_ADDED = 12
_RIDGE = 20.0


class Examples:
    """For each action whose controller can be rebuilt, its rows, and where each of them led."""

    def __init__(
        self, learned: Learned, episodes: Episodes, targets: Sequence[Target], rng: np.random.Generator
    ) -> None:
        self.original, self._encoded = learned.machine, learned.encoded
        names = (episodes.recording_names[recording] for recording in episodes.recordings.tolist())
        paces = paces_of(learned.machine, zip(names, episodes.ids, strict=True))
        self._motors = at_common_pace(episodes, paces).motors
        self._rows: dict[int, Ints] = {}
        self._weights: dict[int, Floats] = {}
        complete = np.isfinite(episodes.motors).all(1)
        for index, action in enumerate(learned.machine.actions):
            rows = np.flatnonzero((learned.assigned == index) & complete)
            if isinstance(action.controller, NeighbourController) and len(rows) >= _FEWEST_EXAMPLES:
                self._rows[index] = rng.permutation(rows)[:_MOST_POOLED]
                self._weights[index] = np.zeros(learned.encoded.shape[1])
                self._weights[index][action.controller.used] = action.controller.weights
        self._leads = {index: _leads(episodes, self._encoded, rows, targets) for index, rows in self._rows.items()}
        self._steering = {
            index: _steering(learned.machine.features, self._encoded[rows], self._motors[rows, -1])
            for index, rows in self._rows.items()
        }
        self._order = rng.permutation(MOST_EXAMPLES)

    def __bool__(self) -> bool:
        return bool(self._rows)

    def overlap(self) -> Floats:
        """The correlations between the leads."""
        leads = np.concatenate(list(self._leads.values()))
        return leads.T @ leads / len(leads)

    def machine(self, least_weights: Floats, leanings: Floats, steered: bool) -> Machine:
        """An example's odds of being kept are exp(its leads . leanings)."""

        def rebuilt(index: int) -> NeighbourController:
            rows = self._rows[index]
            count = min(len(rows), MOST_EXAMPLES)
            odds = np.cumsum(np.exp((self._leads[index] @ leanings).clip(-_MOST_LEAN, _MOST_LEAN)))
            # Evenly spaced draws, so that with no leaning no example is lost or doubled.
            kept = rows[np.searchsorted(odds, (self._order[self._order < count] + 0.5) * odds[-1] / count)]
            weights = np.maximum(self._weights[index], least_weights)
            steering = self._steering[index] if steered else None
            return neighbour_controller(self._encoded[kept], self._motors[kept], weights, steering)

        actions = list(self.original.actions)
        for index, controller in zip(self._rows, in_threads(rebuilt, self._rows), strict=True):
            actions[index] = replace(actions[index], controller=controller)
        return replace(self.original, actions=tuple(actions))


def blurred(learned: Learned, episodes: Episodes, rng: np.random.Generator) -> Learned:
    """With each row given the action of a random row close by.

    Where bouts last a few frames, the senses decide which action comes next in more ways than a few rules hold.
    A controller that also knows the steps around its bouts makes up for that.
    """
    rows = np.arange(len(episodes))
    near = (rows + rng.integers(-_BLUR, _BLUR + 1, len(rows))).clip(0, len(rows) - 1)
    return learned._replace(assigned=learned.assigned[np.where(episodes.tracks[near] == episodes.tracks, near, rows)])


def features_about(machine: Machine, senses: Collection[str]) -> Floats:
    """1 for the features that place the things which these senses are of, in their order, and else 0."""
    columns, features = machine.layout.senses, machine.features
    things = {column.name: column.distance or column.name for column in columns if column.kind != "step"}
    things[ALIGNMENT] = things["neighbour_heading"]
    wanted = dict.fromkeys(things[name] for name in senses if name in things)
    placing = np.isin(features.recipes[:, 0], (LOGARITHM, SINE, COSINE))
    chosen = [
        index
        for thing in wanted
        for index, source in enumerate(features.sources)
        if placing[index] and things[source] == thing
    ]
    return np.isin(np.arange(len(placing)), chosen[:_MOST_ADDED]).astype(np.float64)


def _steering(features: Features, encoded: Floats, turns: Floats) -> Floats:
    """The slope of the turn on each feature that tells left from right, and 0 on the others."""
    sided = np.isin(features.recipes[:, 0], (SINE, STEER, NEAR_SINE)) | (np.array(features.sources) == "turn")
    inputs = encoded[:, sided].astype(np.float64)
    inputs -= inputs.mean(0)
    slopes = np.zeros(len(sided), np.float32)
    slopes[sided] = np.linalg.solve(inputs.T @ inputs + _RIDGE * np.eye(sided.sum()), inputs.T @ turns)
    return slopes


def _leads(episodes: Episodes, encoded: Floats, rows: Ints, targets: Sequence[Target]) -> Floats:
    """(rows, 2 * targets): how much more of each shape followed a row than its features foretold, in spreads.

    A measure of the step itself, such as speed, is taken at the row, and one of the senses a little later.
    """
    values, later = measured(episodes), np.minimum(rows + _AHEAD, len(episodes) - 1)
    later = np.where(episodes.tracks[later] == episodes.tracks[rows], later, rows)
    changes = []
    for target in targets:
        now = target.shapes_of(values[target.name][rows])
        own_step = target.name in ("speed", "turn")
        changes.append(now if own_step else target.shapes_of(values[target.name][later]) - now)
    leads = np.nan_to_num(np.hstack(changes))
    design = np.column_stack([np.ones(len(rows)), encoded[rows]])
    gram = design.T @ design + 1e-4 * len(rows) * np.eye(design.shape[1])
    leads -= design @ np.linalg.solve(gram, design.T @ leads)
    return (leads / (leads.std(0) + 1e-9)).clip(-4, 4)
