"""Learn how much each feature matters to an action."""

import numpy as np

from ethomata.actions.features import Features
from ethomata.actions.zones import find_zones
from ethomata.arrays import Bools, Floats, Ints

_ROUNDS = 70
_NEGLIGIBLE = 1e-3
# A zone's distance and bearing weigh at least this, per standard deviation, and its examples are drawn more.
_ZONE_DISTANCE, _ZONE_BEARING, _ZONE_ATTENTION = 2.0, 1.0, 0.25
_QUERIES, _QUERIES_OF_A_CHECK, _REFERENCES = 160, 800, 1200
_MOST_FEATURES = 8
_LEAST_WEIGHT = 0.12
# In nats a frame; and a floor, so that one odd step does not decide.
_LEAST_GAIN, _LEAST_LIKELY = 0.003, 1e-6
# A squared t statistic.
_SURE = 16.0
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
    least, odds = np.zeros(inputs.shape[1]), np.full(len(inputs), 1 / len(inputs))
    for zone in find_zones(features, examples, outputs):
        least[zone.distance] = _ZONE_DISTANCE / inputs[:, zone.distance].std()
        least[zone.bearing] = _ZONE_BEARING / np.sqrt(np.mean(inputs[zone.rows, zone.bearing] ** 2))
        odds[zone.rows] += _ZONE_ATTENTION / len(zone.rows)
    attention = np.cumsum(odds)
    weights, sharpness = np.where(own_step, 0.15, 0.3), np.full(outputs.shape[1], 1.5)
    momentum, power = np.zeros((2, len(weights)))
    for step in range(1, _ROUNDS + 1):
        asked, known, same_moment = _drawn(attention, times, _QUERIES, rng)
        prior = _closeness(inputs[asked], inputs[known], weights)
        prior[same_moment] -= 1e4
        posterior = _softmax(prior + _closeness(outputs[asked], outputs[known], sharpness))
        pull = _mean_squares(_softmax(prior) - posterior, inputs[asked], inputs[known])
        gradient = 2 * weights**2 * pull - cost * weights
        momentum, power = 0.7 * momentum + 0.3 * gradient, 0.95 * power + 0.05 * gradient**2
        rate = 0.25 * min(1.0, 2.2 - 2 * step / _ROUNDS)
        weights *= np.exp(rate * momentum / (np.sqrt(power / (1 - 0.95**step)) + 1e-9))
        weights = np.maximum(np.minimum(weights, 30.0), least)
        misses = _mean_squares(posterior, outputs[asked], outputs[known])
        sharpness = 0.7 * sharpness + 0.3 / np.sqrt((2 * misses).clip(0.04))
    effect = weights * inputs.std(0)
    weights[np.argsort(-effect - 10 * (least > 0), kind="stable")[_MOST_FEATURES:]] = 0
    weights[(effect < _LEAST_WEIGHT) & (least == 0)] = 0
    used = np.flatnonzero(weights)
    asked, known, same_moment = _drawn(attention, times, _QUERIES_OF_A_CHECK, rng)
    alike = _softmax(_closeness(outputs[asked], outputs[known], sharpness))
    scaled = inputs[:, used] * weights[used].astype(np.float32)
    optional = (least[used] == 0) & ~_has_slope(inputs[:, used], outputs)
    weights[used[_idle(scaled[asked], scaled[known], same_moment, alike, optional)]] = 0
    return weights


def _drawn(attention: Floats, times: Ints, queries: int, rng: np.random.Generator) -> tuple[Ints, Ints, Bools]:
    """Examples to ask about, examples to answer from, and which pairs of the two are of the same moment."""
    drawn = np.searchsorted(attention, rng.random(queries + _REFERENCES) * attention[-1])
    asked, known = drawn[:queries], np.unique(drawn[queries:])
    now, then = times[asked, None], times[known]
    return asked, known, (then >= now - _SAME_MOMENT) & (then <= now + _SAME_MOMENT)


def _has_slope(inputs: Floats, outputs: Floats) -> Bools:
    """By column, whether a linear fit needs it beyond doubt. All examples show what a sample of neighbours misses."""
    inputs = inputs.astype(np.float64)
    inverse = np.linalg.inv(inputs.T @ inputs + 1e-4 * len(inputs) * np.eye(inputs.shape[1]))
    influence = inputs @ inverse
    slopes = influence.T @ outputs
    return np.any(slopes**2 > _SURE * (influence.T**2 @ (outputs - inputs @ slopes) ** 2), axis=1)


def _idle(asked: Floats, known: Floats, same_moment: Bools, alike: Floats, optional: Bools) -> Bools:
    """The `optional` columns that predict nothing, found lightest first.

    A noisy climb leaves such columns some weight. They would tie an agent to a few examples and their chance
    bias, and to senses that mean something else in another world.
    """

    def score(kept: Bools) -> float:
        odds = _softmax(np.where(same_moment, np.float32(-1e9), _closeness(asked, known, 1.0 * kept)))
        return float(np.log(np.einsum("ij,ij->i", odds, alike) + _LEAST_LIKELY).mean())

    kept = np.ones(len(optional), bool)
    best = score(kept)
    for column in np.argsort(known.std(0), kind="stable"):
        if optional[column]:
            kept[column] = False
            if (without := score(kept)) > best - _LEAST_GAIN:
                best = without
            else:
                kept[column] = True
    return ~kept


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
