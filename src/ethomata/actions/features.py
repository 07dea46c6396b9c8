"""Features: senses and earlier motors, recoded so that a controller can weigh them.

Distances become logarithms, and angles become points on a circle, once as they are and once fading with
distance. Every feature is centred, scaled and held to the range seen in training, so a controller never
extrapolates. An unknown value is 0, the average.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ethomata.actions.columns import Column, Layout
from ethomata.arrays import Floats, Ints
from ethomata.compiling import kernel
from ethomata.threads import blocks, in_threads

LAGS = 3
PLAIN, LEVEL, LOGARITHM, NEAR, SINE, COSINE, STEER, NEAR_SINE, NEAR_COSINE = range(9)
_CALIBRATION_ROWS = 50_000


class _Recipe(NamedTuple):
    code: int
    column: int
    distance: int = 0
    constant: float = 0.0


@dataclass(frozen=True)
class Features:
    """Feature f is made from `sources[f]`: a sense, or a motor `lags[f]` frames back.

    `recipes` (features, 3) holds the code, its input column, and the column of the distance that goes with
    it; `constants` (features, 5) the code's constant, the lowest and highest value, the centre and 1 / spread.
    """

    sources: tuple[str, ...]
    lags: tuple[int, ...]
    recipes: Ints
    constants: Floats

    def check_against(self, layout: Layout) -> None:
        count, senses = len(self.sources), len(layout.senses)
        limits = np.array([NEAR_COSINE + 1, senses + LAGS * len(layout.motors), max(senses, 1)])
        if (self.recipes.shape, self.constants.shape, len(self.lags)) != ((count, 3), (count, 5), count):
            raise ValueError("the features' arrays disagree")
        if self.recipes.dtype != np.int64 or ((self.recipes < 0) | (self.recipes >= limits)).any():
            raise ValueError("a feature reads a column that there is not")

    def only(self, kept: Ints) -> "Features":
        sources, lags = (tuple(items[index] for index in kept) for items in (self.sources, self.lags))
        return Features(sources, lags, self.recipes[kept], self.constants[kept])

    def encode(self, senses: Floats, earlier: Floats) -> Floats:
        """(rows, senses) and (rows, LAGS * motors), the latest motors first, to (rows, features) float32."""
        encoded = np.empty((len(senses), len(self.sources)), np.float32)
        _encode(senses, earlier, self.recipes, self.constants, 0.0, encoded)
        return encoded

    def of_tracks(self, senses: Floats, motors: Floats, lengths: Ints) -> Floats:
        earlier = earlier_motors(motors, lengths)
        encoded = np.empty((len(senses), len(self.sources)), np.float32)
        in_threads(
            lambda rows: _encode(senses[rows], earlier[rows], self.recipes, self.constants, 0.0, encoded[rows]),
            blocks(len(senses), 16_384),
        )
        return encoded


def frame_in_track(lengths: Ints) -> Ints:
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def earlier_motors(motors: Floats, lengths: Ints) -> Floats:
    """(rows, LAGS * motors): NaN before the start of a track."""
    position = frame_in_track(lengths)
    earlier = np.empty((len(motors), LAGS, motors.shape[1]))
    for lag in range(1, LAGS + 1):
        earlier[lag:, lag - 1] = motors[:-lag]
        earlier[position < lag, lag - 1] = np.nan
    return earlier.reshape(len(motors), -1)


def fit_features(layout: Layout, senses: Floats, motors: Floats, lengths: Ints) -> Features:
    """The features that vary in these episodes."""
    stride = -(-len(senses) // _CALIBRATION_ROWS)
    senses, earlier = senses[::stride].copy(), earlier_motors(motors, lengths)[::stride].copy()
    inputs = [(column, 0) for column in layout.senses]
    inputs += [(column, lag) for lag in range(1, LAGS + 1) for column in layout.motors]
    drafts = [
        recipe
        for index, (column, _) in enumerate(inputs)
        for recipe in _recipes(column, index, layout.sense_names, senses)
    ]
    recipes = np.array([draft[:3] for draft in drafts], np.int64).reshape(-1, 3)
    constants = np.array([(draft.constant, -np.inf, np.inf, 0, 1) for draft in drafts]).reshape(-1, 5)
    raw = np.empty((len(senses), len(drafts)), np.float32)
    _encode(senses, earlier, recipes, constants, np.nan, raw)
    kept = []
    for index, values in enumerate(raw.T.astype(np.float64)):
        finite = values[np.isfinite(values)]
        if not finite.size:
            continue
        low, high = finite.min(), finite.max()
        # What is infinitely far must stay apart from what is merely farthest.
        high += 0.25 * (high - low) * np.isposinf(values).any()
        held = values[~np.isnan(values)].clip(low, high)
        if held.std() > 1e-6 * np.abs(held).max():
            constants[index, 1:] = low, high, held.mean(), 1 / held.std()
            kept.append(index)
    origins = [inputs[drafts[index].column] for index in kept]
    return Features(
        tuple(column.name for column, _ in origins),
        tuple(lag for _, lag in origins),
        recipes[kept],
        constants[kept],
    )


def _recipes(column: Column, index: int, names: list[str], senses: Floats) -> Iterator[_Recipe]:
    if column.kind == "number":
        yield _Recipe(PLAIN, index)
    elif column.kind == "category":
        yield from (_Recipe(LEVEL, index, 0, level) for level in range(len(column.levels)))
    elif column.kind in ("distance", "angle"):
        distance = names.index(column.distance or column.name)
        seen = senses[:, distance]
        seen = seen[np.isfinite(seen) & (seen > 0)]
        if seen.size:
            close = float(np.quantile(seen, 0.04))
            codes = (LOGARITHM, NEAR) if column.kind == "distance" else (SINE, COSINE, STEER, NEAR_SINE, NEAR_COSINE)
            yield from (_Recipe(code, index, distance, close) for code in codes)


@kernel
def _encode(senses: Floats, earlier: Floats, recipes: Ints, constants: Floats, unknown: float, encoded: Floats) -> None:
    width = senses.shape[1]
    for row in range(len(encoded)):
        sine = cosine = distance = near = unit = 0.0
        angle_column = distance_column = -1
        for feature in range(len(recipes)):
            code, column = recipes[feature, 0], recipes[feature, 1]
            constant = constants[feature, 0]
            value = senses[row, np.uint64(column)] if column < width else earlier[row, np.uint64(column - width)]
            if code == LEVEL and not math.isnan(value):
                value = 1.0 if value == constant else 0.0
            elif code >= LOGARITHM:
                if recipes[feature, 2] != distance_column or constant != unit:
                    distance_column, unit = recipes[feature, 2], constant
                    distance = senses[row, distance_column] / unit
                    near = 1.0 / (1.0 + distance * distance * distance * distance)
                if code >= SINE and column != angle_column:
                    sine, cosine, angle_column = math.sin(value), math.cos(value), column
                if code == LOGARITHM:
                    value = math.log(distance + 0.5)
                elif code == NEAR:
                    value = near
                elif distance == math.inf:
                    value = 0.0
                elif code == STEER:
                    value = value / math.sqrt(math.sqrt(0.13 + value * value * value * value))
                else:
                    value = sine if code == SINE or code == NEAR_SINE else cosine  # noqa: SIM109
                    if code >= NEAR_SINE:
                        value *= near
            if math.isnan(value):
                encoded[row, feature] = unknown
            else:
                value = min(max(value, constants[feature, 1]), constants[feature, 2])
                encoded[row, feature] = (value - constants[feature, 3]) * constants[feature, 4]
