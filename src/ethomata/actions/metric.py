"""Learn how much each feature matters to an action."""

import numpy as np

from ethomata.actions.features import LOGARITHM, STEER, Features
from ethomata.arrays import Floats, Ints

_ROUNDS = 70
_NEGLIGIBLE = 1e-3
_ZONE_SHARES = (0.01, 0.03, 0.08, 0.2)
_MOST_ZONES = 2
# A squared t statistic, set high because consecutive frames are not independent.
_SURE_ZONE = 40.0
_ZONE_WEIGHTS = (2.0, 0.6)
_QUERIES, _REFERENCES = 160, 1200
_MOST_FEATURES = 8
_LEAST_WEIGHT = 0.12
# Examples this close in time resemble each other whatever the metric.
_SAME_MOMENT = 12
# Nats per frame for each unit of weight. An agent that leans on its own last steps predicts well and runs badly.
_SENSE_COST, _OWN_STEP_COST = 0.003, 0.03


def learn_weights(
    features: Features, examples: Floats, motors: Floats, times: Ints, spatial: bool, rng: np.random.Generator
) -> Floats:
    """Weights, mostly 0, under which each example's motors are likeliest given its neighbours' motors.

    The objective is the mean over examples i of log sum_j odds(i, j) kernel(motors_i - motors_j), where the
    odds are a softmax of minus the squared weighted distance. Adam climbs it in the logarithms of the weights.
    """
    spread = motors.std(0)
    varied = spread > _NEGLIGIBLE * np.abs(motors).max(0, initial=0)
    if spatial:
        # An agent that goes where it faces has nothing sideways but the rounding of its coordinates.
        varied[1] &= spread[1] > 0.1 * spread[0]
    if not varied.any() or not examples.shape[1] or len(motors) < 2 * _SAME_MOMENT:
        return np.zeros(examples.shape[1])
    inputs = examples - examples.mean(0)
    outputs = ((motors - motors.mean(0))[:, varied] / spread[varied]).astype(np.float32)
    own_step = np.array(features.lags) > 0
    cost = np.where(own_step, _OWN_STEP_COST, _SENSE_COST)
    least, attention = _zones(features, inputs, outputs)
    weights, sharpness = np.where(own_step, 0.15, 0.3), np.full(outputs.shape[1], 1.5)
    momentum, power = np.zeros((2, len(weights)))
    for step in range(1, _ROUNDS + 1):
        drawn = np.searchsorted(attention, rng.random(_QUERIES + _REFERENCES) * attention[-1])
        asked, known = drawn[:_QUERIES], np.unique(drawn[_QUERIES:])
        prior = _closeness(inputs[asked], inputs[known], weights)
        prior[np.abs(times[asked, None] - times[known]) <= _SAME_MOMENT] -= 1e4
        posterior = _softmax(prior + _closeness(outputs[asked], outputs[known], sharpness))
        pull = _mean_squares(_softmax(prior) - posterior, inputs[asked], inputs[known])
        gradient = 2 * weights**2 * pull - cost * weights
        momentum, power = 0.7 * momentum + 0.3 * gradient, 0.95 * power + 0.05 * gradient**2
        rate = 0.25 * min(1.0, 2.2 - 2 * step / _ROUNDS)
        weights = (weights * np.exp(rate * momentum / (np.sqrt(power / (1 - 0.95**step)) + 1e-9))).clip(
            least, np.maximum(least, 30.0)
        )
        misses = _mean_squares(posterior, outputs[asked], outputs[known])
        sharpness = 0.7 * sharpness + 0.3 / np.sqrt(2 * misses).clip(0.2)
    effect = weights * inputs.std(0)
    weights[np.argsort(-effect - 10 * (least > 0), kind="stable")[_MOST_FEATURES:]] = 0
    return np.where(effect >= _LEAST_WEIGHT, weights, 0.0)


def _zones(features: Features, inputs: Floats, outputs: Floats) -> tuple[Floats, Floats]:
    """The least weights that keep each zone of steering in view, and running sums of the examples' odds.

    A zone is a range of some thing's distance in which its bearing steers, such as near a wall or far from
    home. It is rare, yet keeps a run on course, and a gradient misses it: neither sense helps without the other.
    """
    codes, distances = features.recipes[:, 0], features.recipes[:, 2]
    spreads = inputs.std(0)
    gram = (inputs.T @ inputs).astype(np.float64) + 1e-4 * len(inputs) * np.eye(inputs.shape[1])
    errors = outputs - inputs @ np.linalg.solve(gram, inputs.T @ outputs).astype(np.float32)
    zones = []
    for bearing in np.flatnonzero((codes == STEER) & (spreads > 1e-3)):
        for distance in np.flatnonzero(
            (codes == LOGARITHM) & (distances == distances[bearing]) & (spreads > 1e-3)
        ):
            order = np.argsort(inputs[:, distance], kind="stable")
            for rows in (
                ranked[: int(share * len(order))] for ranked in (order, order[::-1]) for share in _ZONE_SHARES
            ):
                products = inputs[rows, bearing, None] * errors[rows]
                sureness = (products.sum(0) ** 2 / ((products**2).sum(0) + 1e-9)).max()
                zones.append((float(sureness), int(distance), int(bearing), rows))
    least, odds = np.zeros(inputs.shape[1]), np.full(len(inputs), 1 / len(inputs))
    for sureness, distance, bearing, rows in sorted(zones, key=lambda zone: -zone[0]):
        if sureness > _SURE_ZONE and not least[distance] and np.count_nonzero(least) < 2 * _MOST_ZONES:
            least[[distance, bearing]] = _ZONE_WEIGHTS / spreads[[distance, bearing]]
            odds[rows] += 0.25 / len(rows)
    return least, np.cumsum(odds)


def _closeness(asked: Floats, known: Floats, weights: Floats) -> Floats:
    """Minus the squared weighted distance, but for a term that is the same along each row."""
    scaled = known * (weights**2).astype(np.float32)
    closeness = (2 * asked) @ scaled.T
    closeness -= (scaled * known).sum(1)
    return closeness


def _softmax(scores: Floats) -> Floats:
    scores -= scores.max(1, keepdims=True)
    # Subnormal numbers would slow the products that follow many times over.
    odds = np.exp(np.maximum(scores, -40, out=scores), out=scores)
    odds /= odds.sum(1, keepdims=True)
    return odds


def _mean_squares(shares: Floats, asked: Floats, known: Floats) -> Floats:
    """For each column, the mean over i of sum_j shares[i, j] (asked[i] - known[j])^2."""
    total = shares.sum(1) @ asked**2 + shares.sum(0) @ known**2 - 2 * (asked * (shares @ known)).sum(0)
    return total / len(asked)
