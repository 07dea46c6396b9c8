"""The detectors of discovered and of merged actions."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ethomata import iohmm
from ethomata.actions.columns import Layout
from ethomata.actions.features import Features
from ethomata.actions.linear import LinearMixture, log_densities
from ethomata.arrays import Floats, Ints
from ethomata.machine.detection import Detector
from ethomata.machine.view import View
from ethomata.world.episodes import Episodes


@dataclass(frozen=True)
class LawDetector:
    """The likelihood of the motors in a `view`, from `features` of its own; each frame counts as `weight`.

    Where actions share brief modes, the likeliest action would flicker from frame to frame. Then `transitions`
    are given, and the evidence is each action's chance under that sticky chain.
    """

    view: View
    features: Features
    mixtures: tuple[LinearMixture, ...]
    weight: float
    transitions: Floats | None = None

    def evidence(self, episodes: Episodes, features: Floats) -> Floats:
        return self.steadied(self.likelihood(episodes), episodes.lengths)

    def steadied(self, likelihood: Floats, lengths: Ints) -> Floats:
        if self.transitions is None:
            return likelihood
        count = len(self.transitions)
        chain = iohmm.Parameters(np.full(count, 1 / count), self.transitions[None], np.eye(count))
        return np.log(iohmm.posteriors(chain, likelihood, None, lengths).states + 1e-4).astype(np.float32)

    def reordered(self, order: Ints) -> Self:
        transitions = None if self.transitions is None else self.transitions[np.ix_(order, order)]
        return replace(self, mixtures=tuple(self.mixtures[index] for index in order), transitions=transitions)

    def likelihood(self, episodes: Episodes) -> Floats:
        motors = self.view.motors(episodes)
        recalled = self.view.recalled(motors, episodes.layout, episodes.lengths)
        own = self.features.of_tracks(episodes.senses, recalled, episodes.lengths)
        return np.float32(self.weight) * log_densities(self.mixtures, own, motors)

    def check_against(self, layout: Layout, features: int, actions: int) -> None:
        self.features.check_against(layout)
        if not layout.spatial and (self.view.paces or self.view.smoothed):
            raise ValueError("a log's detector treats it as tracks")
        if not set(self.view.numbers) <= set(range(len(layout.motors))):
            raise ValueError("the detector reads a motor that there is not")
        shape = self.view.width(layout), len(self.features.sources)
        if [mixture.slopes.shape[1:] for mixture in self.mixtures] != [shape] * actions or (
            self.transitions is not None and self.transitions.shape != (actions, actions)
        ):
            raise ValueError("the detector does not match the actions")


@dataclass(frozen=True)
class ExtendedDetector:
    """Labelled actions, then discovered ones. The `laws` cover both, and say how far a discovered action beats
    the best labelled one; which labelled one it is, is left to the detector that learned from the labels."""

    labelled: Detector
    laws: LawDetector
    count: int

    def evidence(self, episodes: Episodes, features: Floats) -> Floats:
        return extended(self.labelled.evidence(episodes, features), self.laws.evidence(episodes, features))

    def check_against(self, layout: Layout, features: int, actions: int) -> None:
        if not 0 < self.count < actions:
            raise ValueError("the detector does not match the actions")
        self.labelled.check_against(layout, features, self.count)
        self.laws.check_against(layout, features, actions)


def extended(labelled: Floats, laws: Floats) -> Floats:
    count = labelled.shape[1]
    leads = laws[:, count:] - laws[:, :count].max(1, keepdims=True)
    return np.column_stack([labelled, labelled.max(1, keepdims=True) + leads])


@dataclass(frozen=True)
class PooledDetector:
    """The evidence for an action is the best of that for the `inner` detector's actions that `actions` gives it."""

    inner: Detector
    actions: Ints

    def evidence(self, episodes: Episodes, features: Floats) -> Floats:
        evidence = self.inner.evidence(episodes, features)
        return np.column_stack([evidence[:, self.actions == own].max(1) for own in np.unique(self.actions)])

    def check_against(self, layout: Layout, features: int, actions: int) -> None:
        if self.actions.ndim != 1 or np.unique(self.actions).tolist() != list(range(actions)):
            raise ValueError("the detector does not match the actions")
        self.inner.check_against(layout, features, len(self.actions))
