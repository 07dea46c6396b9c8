"""The last fit: full EM, in which switches have the chances that the data give them, short of flicker."""

from typing import NamedTuple

import numpy as np

from ethomata import iohmm
from ethomata.actions.linear import Law, LinearMixture
from ethomata.arrays import Floats, Ints
from ethomata.learning.discovery.cutting import Cut, chain_of

_SHORTEST_STAY = 10
_LEAST_BORROWED, _MOST_BORROWED = 0.1, 0.25
_ROWS_IN_ALL = 80_000


class Polished(NamedTuple):
    """One mixture for each action, and their log-likelihood less the price of their parameters.

    `transitions` are those between the actions, if single frames would give other actions than whole bouts do.
    """

    mixtures: tuple[LinearMixture, ...]
    transitions: Floats | None
    score: float


def polished(cut: Cut, actions: Ints) -> Polished:
    """Each law's state may borrow from the other laws, which lets a bout outlast a brief pause or spurt."""
    sample, fits, evidence = cut.sample, cut.fits, cut.evidence
    same, reached = np.eye(len(cut)), -np.inf
    counts, mixing = cut.switches + np.diag(cut.frames), same + _LEAST_BORROWED / len(cut)
    for _ in range(np.clip(_ROWS_IN_ALL // len(sample), 3, 50)):
        exits = (counts + 0.1) * (1 - same)
        stays = np.maximum(counts.diagonal() + 1, (_SHORTEST_STAY - 1) * exits.sum(1))
        switches = exits + np.diag(stays)
        problem = chain_of(switches, mixing), sample.held_to_labels(evidence), None, sample.lengths
        _, shares, likelihood = iohmm.posteriors(*problem)
        gain, reached = likelihood - reached, likelihood
        if abs(gain) < 5e-5 * len(sample) or shares.sum(0).min() < 1:
            break
        expected = iohmm.expect(*problem)
        counts, borrowed = expected.transitions[0], expected.mixing * (1 - same)
        own = np.maximum(expected.mixing.diagonal() + 1, borrowed.sum(1) * (1 / _MOST_BORROWED - 1))
        mixing = borrowed + np.diag(own)
        owned = [np.flatnonzero(column > 0.01) for column in shares.T]
        fits = tuple(
            sample.fit(rows, fit.law, shares[rows, index])
            for index, (rows, fit) in enumerate(zip(owned, fits, strict=True))
        )
        evidence = sample.evidence([fit.law for fit in fits])
    mixing = np.where(mixing > _LEAST_BORROWED * mixing.sum(1, keepdims=True), mixing, same)
    weights = (cut.frames + 1.0)[:, None] * mixing / mixing.sum(1, keepdims=True)
    laws = [fit.law for fit in fits]
    mixtures = tuple(_mixture(weights[actions == action].sum(0), laws) for action in range(actions.max() + 1))
    members = np.eye(len(mixtures))[actions]
    pooled, borrows = members.T @ switches @ members, (mixing * (actions[:, None] != actions)).any()
    transitions = pooled / pooled.sum(1, keepdims=True) if borrows else None
    return Polished(mixtures, transitions, reached - sum(map(sample.price, fits)))


def _mixture(weights: Floats, laws: list[Law]) -> LinearMixture:
    used = np.flatnonzero(weights)
    return LinearMixture(weights[used] / weights.sum(), tuple(laws[index] for index in used))
