"""A cut gives each frame to one linear law. EM improves it, at a fixed price for each switch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ethomata import iohmm
from ethomata.actions.linear import Fitted, Law, fit_law
from ethomata.arrays import Bools, Floats, Ints
from ethomata.learning.labelled import clamped

# Where the laws are right, a switch costs what it is improbable. Animals and correlated frames need a margin.
_PLAIN_SWITCH, _WARY_SWITCH = 5.0, 8.0
_FEWEST_FRAMES = 6
_MOST_REPEATS = 3.0
_CUE_FRAMES, _CUE_SPREADS = 6, 2.0


@dataclass(frozen=True)
class Sample:
    """Stretches of tracks, end to end.

    By row: `features`, `motors`, the `owners` (individuals) and the `labels`, -1 where there is none. The first
    `anchors` laws of any cut belong to the labels. `remembered` marks the features made of earlier motors.
    Each frame counts as `weight` of one, which is below 1 where neighbouring frames repeat their evidence.
    Smoothing or repeating has spread each step over `blur` frames.
    """

    features: Floats
    motors: Floats
    owners: Ints
    labels: Ints
    lengths: Ints
    floors: Floats
    remembered: Bools
    spatial: bool
    anchors: int = 0
    weight: float = 1.0
    blur: int = 1

    def __len__(self) -> int:
        return len(self.motors)

    @cached_property
    def firsts(self) -> Bools:
        firsts = np.zeros(len(self), bool)
        firsts[np.cumsum(self.lengths) - self.lengths] = True
        return firsts

    @property
    def switch_price(self) -> float:
        return _WARY_SWITCH if self.spatial or self.weight < 1 else _PLAIN_SWITCH

    @property
    def stride(self) -> int:
        """How far apart two frames must be to have independent noise."""
        return max(self.blur, round(1 / self.weight))

    def without_features(self) -> Self:
        return replace(self, features=self.features[:, :0], remembered=self.remembered[:0])

    def fit(self, rows: Ints, last: Law | None, shares: Floats | None = None, usable: Bools | None = None) -> Fitted:
        features, motors = self.features[rows], self.motors[rows]
        if usable is not None:
            features *= usable
        last = last or fit_law(features, motors, self.floors, None, shares).law
        return fit_law(features, motors, self.floors, last, shares)

    def price(self, fit: Fitted) -> float:
        """What BIC charges for a law's parameters."""
        law = fit.law
        parts = (law.slopes, law.couplings, law.scales, law.scales, np.isfinite(law.levels))
        return 0.5 * np.log(self.weight * fit.size + 1) * sum(map(np.count_nonzero, parts))

    def evidence(self, laws: Sequence[Law]) -> Floats:
        """Weighted log densities, (rows, laws)."""
        return self.weight * np.column_stack([law.scored(self.features, self.motors)[0] for law in laws])

    def held_to_labels(self, evidence: Floats) -> Floats:
        return clamped(evidence, self.labels) if self.anchors else evidence


@dataclass(frozen=True)
class Cut:
    """`path` is each row's law, and `evidence` (rows, laws) how well every law explains it."""

    sample: Sample
    fits: tuple[Fitted, ...]
    path: Ints
    evidence: Floats

    def __len__(self) -> int:
        return len(self.fits)

    @property
    def laws(self) -> list[Law]:
        return [fit.law for fit in self.fits]

    @cached_property
    def frames(self) -> Ints:
        return np.bincount(self.path, minlength=len(self))

    @cached_property
    def starts(self) -> Ints:
        """The first row of each bout."""
        return np.flatnonzero(self.sample.firsts | (self.path != np.roll(self.path, 1)))

    @cached_property
    def bouts(self) -> Ints:
        return np.bincount(self.path[self.starts], minlength=len(self))

    @cached_property
    def cued(self) -> Bools:
        """By law, whether most of its bouts begin with the same great change in a sense, as on seeing a target."""
        senses, sizes = self.sample.features, np.diff(self.starts, append=len(self.path))
        changes = (
            senses[self.starts + np.minimum(sizes // 2, _CUE_FRAMES)] - senses[(self.starts - _CUE_FRAMES).clip(0)]
        )
        members = np.eye(len(self))[self.path[self.starts]].T
        rises, falls = (members @ (sign * changes[:, ~self.sample.remembered] > _CUE_SPREADS) for sign in (1, -1))
        return np.maximum(rises, falls).max(1, initial=0) > np.maximum(0.7 * self.bouts, 3)

    @property
    def uncued_bouts(self) -> Ints:
        return self.bouts * ~self.cued

    @cached_property
    def own(self) -> Floats:
        return self.evidence[np.arange(len(self.path)), self.path]

    @cached_property
    def switches(self) -> Ints:
        """How often each law hands over to each other."""
        rows = self.starts[~self.sample.firsts[self.starts]]
        pairs = self.path[rows - 1] * len(self) + self.path[rows]
        return np.bincount(pairs, minlength=len(self) ** 2).reshape(len(self), -1)

    @cached_property
    def shortfalls(self) -> Floats:
        """[a, b] is how much worse law b explains the frames of law a than a does, in nats per frame."""
        totals = np.zeros((len(self), len(self)))
        np.add.at(totals, self.path[self.starts], np.add.reduceat(self.evidence, self.starts))
        return (totals.diagonal()[:, None] - totals) / np.maximum(self.frames, 1)[:, None] / self.sample.weight

    @property
    def score(self) -> float:
        prices = sum(map(self.sample.price, self.fits))
        return float(self.own.sum() - self.sample.switch_price * self.switches.sum() - prices)

    def bout_lengths(self, law: int) -> Ints:
        return np.diff(self.starts, append=len(self.path))[self.path[self.starts] == law]

    def rows(self, law: int) -> Ints:
        return np.flatnonzero(self.path == law)


def improved(sample: Sample, path: Ints, laws: Sequence[Law | None], iterations: int) -> Cut:
    """Viterbi EM. A law that is left with hardly any frames is dropped."""
    for _ in range(iterations):
        frames = np.bincount(path, minlength=len(laws))
        kept = [
            index
            for index, count in enumerate(frames)
            if index < sample.anchors or count >= min(_FEWEST_FRAMES, frames.max())
        ]
        fits = tuple(sample.fit(np.flatnonzero(path == index), laws[index]) for index in kept)
        cut = decoded(sample, fits)
        path, laws = cut.path, cut.laws
    return cut


def decoded(sample: Sample, fits: tuple[Fitted, ...]) -> Cut:
    evidence = sample.evidence([fit.law for fit in fits])
    path = sticky_path(sample.held_to_labels(evidence), sample.lengths, sample.switch_price)
    return Cut(sample, fits, path, evidence)


def sticky_path(evidence: Floats, lengths: Ints, price: float = _WARY_SWITCH) -> Ints:
    same = np.eye(evidence.shape[1])
    return iohmm.viterbi(chain_of(np.where(same, 1, np.exp(-price)), same), evidence, None, lengths)


def frame_weight(cut: Cut) -> float:
    """1 over the time for which a frame's fit foretells that of the next frames. It is 1 if the laws are right.

    It is that of the median frame's law, since one law that covers two actions would lower a mean.
    """
    times = np.array([_time_foretold(cut.own[cut.rows(law)]) for law in range(len(cut))])
    return 1 / float(np.clip(np.median(times[cut.path]), 1, _MOST_REPEATS))


def _time_foretold(fit: Floats) -> float:
    if len(fit) < 10:
        return 1.0
    fit = fit.clip(*np.quantile(fit, [0.02, 0.98]))
    fit -= fit.mean()
    return 1.0 if fit.std() < 0.3 else 1 + 2 * float(sum(fit[lag:] @ fit[:-lag] for lag in range(1, 10)) / (fit @ fit))


def chain_of(switches: Floats, mixing: Floats) -> iohmm.Parameters:
    transitions, mixing = (weights / weights.sum(1, keepdims=True) for weights in (switches, mixing))
    return iohmm.Parameters(np.full(len(mixing), 1 / len(mixing)), transitions[None], mixing)
