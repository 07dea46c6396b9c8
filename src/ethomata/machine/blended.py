"""The detector of labelled actions: a weighted blend of three kinds of evidence."""

from dataclasses import dataclass

import numpy as np

from ethomata.actions.columns import Layout
from ethomata.actions.forest import Forest, Signals, signals_of
from ethomata.actions.linear import LinearMixture, log_densities
from ethomata.arrays import Floats, Ints
from ethomata.machine.channels import body_channel_count, body_channels, seen_rows
from ethomata.machine.input_prior import InputPrior
from ethomata.threads import blocks, in_threads
from ethomata.world.episodes import Episodes
from ethomata.world.triggers import Triggers

_LEAST_VOTE = 0.02
_ROWS_AT_ONCE = 4096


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

    def body(self, episodes: Episodes) -> Floats:
        """(channels, rows)."""
        body = np.empty((len(self.means), len(episodes)), np.float32)
        for own, channel, mean, spread in zip(body, body_channels(episodes), self.means, self.spreads, strict=True):
            own[:] = (channel - mean) / spread
            own[np.isnan(own)] = 0
        return body

    def signals(self, body: Floats, features: Floats, lengths: Ints) -> Signals:
        return signals_of(np.vstack([body, features.T[self.features]]).T, lengths)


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
            self._add_votes(evidence, episodes, features)
        return evidence

    def _add_votes(self, evidence: Floats, episodes: Episodes, features: Floats) -> None:
        """Block by block, since the running sums of a long recording would fill the memory."""
        body, seen, tracks, reach = (
            self.channels.body(episodes),
            seen_rows(episodes),
            episodes.tracks,
            self.forest.reach,
        )

        def add(block: slice) -> None:
            around = slice(max(block.start - reach, 0), block.stop + reach)
            lengths = np.bincount(tracks[around] - tracks[around.start])
            signals = self.channels.signals(body[:, around], features[around], lengths)
            rows = block.start + np.flatnonzero(seen[block])
            evidence[rows] += self.blend.windows * log_votes(self.forest, signals, rows - around.start)

        in_threads(add, blocks(len(episodes), max(_ROWS_AT_ONCE, reach)))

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
