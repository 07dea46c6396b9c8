"""Ways to do with one law fewer, and what each costs in log-likelihood."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ethomata.actions.linear import Law
from ethomata.actions.regression import solve
from ethomata.actions.resolution import DISCRETE
from ethomata.arrays import Ints
from ethomata.learning.discovery.cutting import Cut

_NEAREST = 3


class Move(NamedTuple):
    """The `loss` is net of the switches and parameters saved.

    `price`, `frames` and `bouts` (those that no sense cues) are those of the law that goes.
    """

    loss: float
    price: float
    frames: int
    bouts: int
    path: Ints
    laws: list[Law]


def moves(cut: Cut) -> list[Move]:
    """Every deletion, and the most promising mergers. The laws of labels are never lost."""
    estimates = sorted(_estimated_mergers(cut))
    by_frame = sorted(estimates, key=lambda pair: pair[0] / max(cut.frames[list(pair[1:])].min(), 1))
    pairs = dict.fromkeys(pair[1:] for pair in by_frame[:2] + estimates[:2])
    return [*_deletions(cut), *(_merger(cut, *pair) for pair in pairs)]


def _deletions(cut: Cut) -> Iterator[Move]:
    """Each bout of the deleted law goes to the best of the others."""
    bouts, laws = np.arange(len(cut.starts)), cut.path[cut.starts]
    totals = np.add.reduceat(cut.evidence, cut.starts)
    own = totals[bouts, laws]
    following = np.flatnonzero(~cut.sample.firsts[cut.starts])
    totals[following, laws[following - 1]] += cut.sample.switch_price
    totals[following - 1, laws[following]] += cut.sample.switch_price
    totals[bouts, laws] = -np.inf
    losses = np.bincount(laws, own - totals.max(1), len(cut))
    heirs = np.repeat(totals.argmax(1), np.diff(cut.starts, append=len(cut.path)))
    for index in range(cut.sample.anchors, len(cut)):
        price, path = cut.sample.price(cut.fits[index]), np.where(cut.path == index, heirs, cut.path)
        yield Move(losses[index] - price, price, cut.frames[index], cut.uncued_bouts[index], path, cut.laws)


def _estimated_mergers(cut: Cut) -> Iterator[tuple[float, int, int]]:
    """The loss of each merger if errors were normal, which needs only the sums that the fits kept."""
    sample, continuous = cut.sample, int(np.count_nonzero(cut.sample.floors > 0))
    tallies = [
        np.bincount(cut.path[column == level], minlength=len(cut))
        for column in sample.motors[:, sample.floors == DISCRETE].T
        for level in np.unique(column[np.isfinite(column)])
    ]
    levels = np.array(tallies).reshape(-1, len(cut))

    def cost(*laws: int) -> float:
        gram, size = np.sum([cut.fits[law].gram for law in laws], 0), sum(cut.fits[law].size for law in laws)
        seen, frames = levels[:, laws].sum(1), cut.frames[list(laws)].sum()
        solution = solve(gram, continuous, size)
        misfit = size / 2 * np.log1p(solution.squares / (gram[0, 0] + 1e-9)).sum()
        misfit -= seen @ np.log((seen + 1e-9) / (frames + 1e-9))
        return float(sample.weight * misfit + np.log(sample.weight * size + 1) / 2 * (solution.terms + 1).sum())

    alone = [cost(law) for law in range(len(cut))]
    for one, other in _near_pairs(cut):
        yield cost(one, other) - alone[one] - alone[other] - _switches_saved(cut, one, other), one, other


def _near_pairs(cut: Cut) -> list[tuple[int, int]]:
    """Each law that may go, with the few that explain its frames best."""
    nearest = np.argsort(cut.shortfalls + np.diag(np.full(len(cut), np.inf)), kind="stable")[:, :-1][:, :_NEAREST]
    laws = range(cut.sample.anchors, len(cut))
    return sorted({(min(law, other), max(law, other)) for law in laws for other in nearest[law].tolist()})


def _merger(cut: Cut, one: int, other: int) -> Move:
    sample, path = cut.sample, np.where(cut.path == other, one, cut.path)
    rows = np.flatnonzero(path == one)
    # Repeating the last motors would hide a difference of level, so the merger remembers only what its parts did.
    used = (cut.laws[one].slopes != 0).any(0) | (cut.laws[other].slopes != 0).any(0) | ~sample.remembered
    fit = sample.fit(rows, None, usable=used)
    density = sample.weight * fit.law.scored(sample.features[rows], sample.motors[rows])[0]
    saved = sample.price(cut.fits[one]) + sample.price(cut.fits[other]) - sample.price(fit)
    loss = cut.own[rows].sum() - density.sum() - _switches_saved(cut, one, other) - saved
    laws = [fit.law if index == one else old for index, old in enumerate(cut.laws)]
    smaller = min(one, other, key=lambda law: cut.frames[law])
    return Move(
        float(loss), sample.price(cut.fits[smaller]), cut.frames[smaller], cut.uncued_bouts[smaller], path, laws
    )


def _switches_saved(cut: Cut, one: int, other: int) -> float:
    return cut.sample.switch_price * float(cut.switches[one, other] + cut.switches[other, one])
