"""The detector of labelled actions: a weighted blend of three kinds of evidence."""

from dataclasses import dataclass

import numpy as np

from ethomata.actions.columns import Layout
from ethomata.actions.forest import Forest, Signals, signals_of
from ethomata.actions.linear import LinearMixture, log_densities
from ethomata.arrays import Floats, Ints
from ethomata.machine.channels import body_channel_count, body_channels
from ethomata.machine.input_prior import InputPrior
from ethomata.world.episodes import Episodes

_LEAST_VOTE = 0.02


@dataclass(frozen=True)
class Blend:
    motors: float
    windows: float
    inputs: float


@dataclass(frozen=True)
class Channels:
    """The body's channels, each divided by its entry in `spreads`, and then these `features`."""

    spreads: Floats
    features: Ints

    def signals(self, episodes: Episodes, features: Floats) -> Signals:
        body = [
            channel / spread for channel, spread in zip(body_channels(episodes), self.spreads, strict=True)
        ]
        return signals_of([*body, *(features[:, index] for index in self.features)], episodes.lengths)


@dataclass(frozen=True)
class BlendedDetector:
    """The likelihood of the motors, the votes of a forest on windows, and the input prior."""

    mixtures: tuple[LinearMixture, ...]
    channels: Channels
    forest: Forest
    prior: InputPrior
    blend: Blend

    def evidence(self, episodes: Episodes, features: Floats) -> Floats:
        evidence = self.blend.inputs * self.prior.evidence(episodes)
        if self.blend.motors:
            evidence += self.blend.motors * log_densities(list(self.mixtures), features, episodes.motors)
        if self.blend.windows:
            signals = self.channels.signals(episodes, features)
            evidence += self.blend.windows * log_votes(self.forest, signals, np.arange(len(episodes)))
        return evidence

    def check_against(self, layout: Layout, features: int, actions: int) -> None:
        body = body_channel_count(len(layout.motors), len(layout.posture))
        used = self.channels.features
        if len(self.channels.spreads) != body or ((used < 0) | (used >= features)).any():
            raise ValueError("the detector's channels are not those of the model")
        self.forest.check_against(body + len(used), actions)
        shapes = {mixture.slopes.shape[1:] for mixture in self.mixtures}
        if shapes != {(len(layout.motors), features)} or {len(self.mixtures), self.prior.table.shape[1]} != {
            actions
        }:
            raise ValueError("the detector does not match the actions")


def log_votes(forest: Forest, signals: Signals, rows: Ints) -> Floats:
    return np.log(forest.votes(signals, rows) + np.float32(_LEAST_VOTE))
