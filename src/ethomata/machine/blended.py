"""The detector of labelled actions: a weighted blend of three kinds of evidence."""

from dataclasses import dataclass

import numpy as np

from ethomata.actions.columns import Layout
from ethomata.actions.forest import Forest, Signals, signals_of
from ethomata.actions.linear import LinearMixture, log_densities
from ethomata.arrays import Floats, Ints
from ethomata.machine.channels import body_channel_count, body_channels, seen_rows
from ethomata.machine.input_prior import InputPrior
from ethomata.world.episodes import Episodes
from ethomata.world.triggers import Triggers

_LEAST_VOTE = 0.02


@dataclass(frozen=True)
class Blend:
    motors: float
    windows: float
    inputs: float

    def check(self) -> None:
        if not all(0 <= weight <= 1 for weight in (self.motors, self.windows, self.inputs)):
            raise ValueError("a weight of the blend is not from 0 to 1")


@dataclass(frozen=True)
class Channels:
    """The body's channels, less their `means` and over their `spreads`, and then these `features`.

    A channel that a track lacks, as simulated tracks lack posture, counts as its mean.
    """

    means: Floats
    spreads: Floats
    features: Ints

    def signals(self, episodes: Episodes, features: Floats) -> Signals:
        body = [
            np.nan_to_num((channel - mean) / spread, copy=False)
            for channel, mean, spread in zip(body_channels(episodes), self.means, self.spreads, strict=True)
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
            seen = np.flatnonzero(seen_rows(episodes))
            evidence[seen] += self.blend.windows * log_votes(self.forest, signals, seen)
        return evidence

    def check_against(self, layout: Layout, features: int, actions: int) -> None:
        body = body_channel_count(len(layout.motors), len(layout.posture))
        means, spreads, used = self.channels.means, self.channels.spreads, self.channels.features
        if not (means.shape == spreads.shape == (body,) and np.isfinite(means).all() and (spreads > 0).all()):
            raise ValueError("the detector's channels are not those of the model")
        if used.ndim != 1 or len(used) > features or ((used < 0) | (used >= features)).any():
            raise ValueError("the detector reads a feature that there is not")
        Triggers.of(self.prior.triggers, layout.sense_names)
        self.forest.check_against(body + len(used), actions)
        shapes = {mixture.slopes.shape[1:] for mixture in self.mixtures}
        if shapes != {(len(layout.motors), features)} or {len(self.mixtures), self.prior.table.shape[1]} != {actions}:
            raise ValueError("the detector does not match the actions")


def log_votes(forest: Forest, signals: Signals, rows: Ints) -> Floats:
    return np.log(forest.votes(signals, rows) + np.float32(_LEAST_VOTE))
