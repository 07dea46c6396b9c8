"""The distributions that a run should have: of its steps, and of where things are around an agent."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ethomata.arrays import Floats, Ints
from ethomata.evaluation.measures import first_part, movement, ordered
from ethomata.world.episodes import Episodes

ALIGNMENT = "alignment"
_BINS = 32
# What agents still remember after this many frames cannot settle in a short run.
_MEMORY, _REMEMBERED = 300, 0.4
_LEAST_KNOWN = 0.2
_MOST_REWEIGHTING = 4.0


@dataclass(frozen=True)
class Target:
    """A measure, cut at `edges` into bins that hold these `shares` of the real frames.

    `shapes` (bins, 2) says how high and how extreme each bin is, each with mean 0 in the recordings. Whatever
    lies beyond all real values is in an outer bin, so drift into unvisited places counts as extreme.
    `between_parts` is the distance between two parts of the recordings.
    """

    name: str
    edges: Floats
    shares: Floats
    shapes: Floats
    between_parts: float

    def shares_of(self, values: Floats, weights: Floats) -> Floats:
        return _shares(self.edges, values, weights)

    def shapes_of(self, values: Floats) -> Floats:
        """(rows, 2), NaN where the value is unknown."""
        return np.where(np.isfinite(values)[:, None], self.shapes[np.searchsorted(self.edges, values)], np.nan)


def measured(episodes: Episodes) -> dict[str, Floats]:
    """By row: speed, every distance, and the size of the turn and of every angle to a thing in sight.

    The angle to the way that the group goes stands for polarisation, which no one agent's senses hold.
    """
    senses = dict(zip(episodes.layout.sense_names, episodes.senses.T, strict=True))
    values = movement(episodes) | {ALIGNMENT: _angle_to_group(episodes, senses)}
    for column in episodes.layout.senses:
        if column.kind == "distance":
            values[column.name] = senses[column.name]
        elif column.distance:
            values[column.name] = np.where(np.isfinite(senses[column.distance]), np.abs(senses[column.name]), np.nan)
    return values


def targets_of(episodes: Episodes, actions: Ints) -> list[Target]:
    """The measures that vary, and that change quickly enough for a short run to show them."""
    targets, early = [], first_part(episodes.recordings[episodes.tracks], episodes.frames)
    for name, values in measured(episodes).items():
        known = ordered(values)
        if len(known) < _LEAST_KNOWN * len(values):
            continue
        # Edges lie just above the values at which they cut, which rounding then cannot move across them.
        cuts = known[np.arange(1, _BINS) * len(known) // _BINS]
        edges = np.unique(cuts + 1e-5 * cuts[-1])
        shares = _shares(edges, values, np.ones(len(values)))
        if shares.max() > 0.9:
            continue
        height = 12**0.5 * (np.cumsum(shares) - shares / 2 - 0.5)
        shapes = np.column_stack([height, (height**2 - shares @ height**2) / 0.8**0.5])
        halves = [_shares(edges, values, part.astype(np.float64)) for part in (early, ~early)]
        target = Target(name, edges, shares, shapes, distance(*halves))
        if _memory(target.shapes_of(values)[:, 0], actions, episodes) < _REMEMBERED:
            targets.append(target)
    return targets


def distance(first: Floats, second: Floats) -> float:
    """The Kolmogorov-Smirnov distance between two sets of shares of the same bins."""
    return float(np.abs(np.cumsum(first - second)).max())


def budget_weights(actions: Ints, real_budget: Floats) -> Floats:
    """By simulated row, weights that give each action its real share: that share is the rules' business."""
    budget = np.bincount(actions, minlength=len(real_budget)) / len(actions)
    return (real_budget / budget.clip(1e-9)).clip(max=_MOST_REWEIGHTING)[actions]


def _angle_to_group(episodes: Episodes, senses: Mapping[str, Floats]) -> Floats:
    """Between an agent's heading and the last step of the others' centre, as told by its senses and its own step."""
    apart, (forward, sideways, turn) = senses["group_distance"], episodes.motors[:-1].T
    centre = np.where(np.isfinite(apart), apart, np.nan) * np.exp(1j * senses["group_bearing"])
    moved = centre[1:] + forward + 1j * sideways - centre[:-1] * np.exp(-1j * turn)
    # Where the others stand still, what is left is rounding.
    return np.append(np.nan, np.where(np.abs(moved) > 1e-5 * apart[1:], np.abs(np.angle(moved)), np.nan))


def _shares(edges: Floats, values: Floats, weights: Floats) -> Floats:
    known = np.isfinite(values)
    counts = np.bincount(np.searchsorted(edges, values[known]), weights[known], len(edges) + 1)
    return counts / (counts.sum() or 1)


def _memory(values: Floats, actions: Ints, episodes: Episodes) -> float:
    """The autocorrelation of what the actions do not explain."""
    known = np.isfinite(values)
    means = np.bincount(actions, np.where(known, values, 0)) / np.bincount(actions, known).clip(1)
    rest, lag = values - means[actions], min(_MEMORY, int(episodes.lengths.max()) // 3 + 1)
    products = (rest[lag:] * rest[:-lag])[episodes.tracks[lag:] == episodes.tracks[:-lag]]
    products = products[np.isfinite(products)]
    return float(products.mean() / (np.nanvar(rest) + 1e-9)) if products.size else 1.0
