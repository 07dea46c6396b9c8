"""The linear controller: a linear function of the features, plus noise as it was recorded."""

from dataclasses import dataclass

import numpy as np

from ethomata.actions.controller import Situation
from ethomata.actions.linear import fit_mixture
from ethomata.arrays import Floats, Ints

_MOST_OFFSETS = 2000


@dataclass(frozen=True)
class LinearController:
    """motors = slopes @ features + a random row of `offsets`, held between `lowest` and `highest`.

    A motor whose entry in `values` is not empty then goes to the nearest of those, which are in order.
    Shapes: `slopes` (motors, features), `offsets` (examples, motors), `lowest` and `highest` (motors,).
    """

    slopes: Floats
    offsets: Floats
    lowest: Floats
    highest: Floats
    values: tuple[Floats, ...]

    def act(self, situation: Situation, agents: Ints, rng: np.random.Generator) -> Floats:
        drawn = self.offsets[(rng.random(len(agents)) * len(self.offsets)).astype(np.int64)]
        motors = np.minimum(np.maximum(situation.features[agents] @ self.slopes.T + drawn, self.lowest), self.highest)
        for motor, values in enumerate(self.values):
            if len(values):
                motors[:, motor] = values[np.searchsorted((values[1:] + values[:-1]) / 2, motors[:, motor])]
        return motors

    def check_against(self, features: int, motors: int) -> None:
        shapes = (self.slopes.shape, self.offsets.shape[1:], self.lowest.shape, self.highest.shape)
        if shapes != ((motors, features), *[(motors,)] * 3) or not len(self.offsets):
            raise ValueError("a controller's arrays disagree")
        if [values.ndim for values in self.values] != [1] * motors:
            raise ValueError("a controller's values are not those of the motors")


def linear_controller(features: Floats, motors: Floats, floors: Floats, values: tuple[Floats, ...]) -> LinearController:
    """From examples in random order. A motor that they never give is NaN; `values` are those it can take."""
    (law,) = fit_mixture(features, motors, floors, iterations=4).laws
    offsets = motors - features @ law.slopes.T
    # Where a slope is at work, an error far beyond the noise is another action's frame, and would be carried on.
    reach = np.where(law.slopes.any(1), 8 * law.scales, np.inf)
    offsets[np.abs(offsets - law.intercepts) > reach] = np.nan
    for column in offsets.T:
        known = np.isfinite(column)
        if known.any():
            column[~known] = np.resize(column[known], len(column) - known.sum())
    lowest, highest = np.fmin.reduce(motors), np.fmax.reduce(motors)
    kept = tuple(
        own[(own >= low) & (own <= high)] if slopes.any() else own[:0]
        for own, low, high, slopes in zip(values, lowest, highest, law.slopes, strict=True)
    )
    return LinearController(law.slopes, offsets[:_MOST_OFFSETS].copy(), lowest, highest, kept)
