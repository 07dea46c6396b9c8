"""Zones of steering: ranges of a thing's distance in which its bearing steers, as near a wall or far from home.

A zone is rare, yet keeps a run on course, and a gradient misses it: neither sense helps without the other.
"""

from typing import NamedTuple

import numpy as np

from ethomata.actions.features import LOGARITHM, NEAR_SINE, STEER, Features
from ethomata.arrays import Floats, Ints

_SHARES = (0.01, 0.03, 0.08, 0.2)
_MOST_ZONES = 2
# A squared t statistic, set high because consecutive frames are not independent.
_SURE = 40.0
_MARGIN = 4


class Zone(NamedTuple):
    """The two features, whether it is at the near end of the distance, and the examples within it."""

    distance: int
    bearing: int
    near: bool
    rows: Ints


def find_zones(features: Features, examples: Floats, motors: Floats) -> list[Zone]:
    """The clearest zones, of different things, among what a linear fit of the motors leaves unexplained."""
    codes, distances = features.recipes[:, 0], features.recipes[:, 2]
    inputs, outputs = examples - examples.mean(0), (motors - motors.mean(0)).astype(np.float32)
    varied = inputs.std(0) > 1e-3
    gram = (inputs.T @ inputs).astype(np.float64) + 1e-4 * len(inputs) * np.eye(inputs.shape[1])
    errors = outputs - inputs @ np.linalg.solve(gram, inputs.T @ outputs).astype(np.float32)

    def sureness(zone: Zone) -> float:
        products = inputs[zone.rows, zone.bearing, None] * errors[zone.rows].astype(np.float64)
        return float((products.sum(0) ** 2 / np.maximum((products**2).sum(0), 1e-300)).max(initial=0))

    clearest = []
    # Near a thing, the feature that fades with distance is the one that leaves open ground alone.
    for bearing in np.flatnonzero(np.isin(codes, (NEAR_SINE, STEER)) & varied):
        near = bool(codes[bearing] == NEAR_SINE)
        for distance in np.flatnonzero((codes == LOGARITHM) & (distances == distances[bearing]) & varied):
            order = np.argsort(inputs[:, distance], kind="stable")
            tried = [
                Zone(int(distance), int(bearing), near, order[:: 1 if near else -1][: int(share * len(order))])
                for share in _SHARES
            ]
            clearest.append(max(tried, key=sureness))
    ranked = sorted((zone for zone in clearest if sureness(zone) > _SURE), key=sureness)
    return list({zone.distance: zone for zone in ranked}.values())[-_MOST_ZONES:]


def saturated(features: Features, examples: Floats, motors: Floats) -> Floats:
    """The examples with every distance well beyond a small near zone made the same.

    The zone's edge then stays sharp, and open ground, however wide, has all of its examples to draw from.
    """
    capped = examples.copy()
    for zone in find_zones(features, examples, motors):
        if zone.near and (share := _MARGIN * len(zone.rows) / len(examples)) < 0.5:
            column = capped[:, zone.distance]
            np.minimum(column, np.quantile(column, share), out=column)
    return capped
