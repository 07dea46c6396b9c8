"""Heavy-tailed regression of motors on features: the likelihood of an action."""

import math
from dataclasses import dataclass

import numpy as np

from ethomata.arrays import Floats
from ethomata.compiling import kernel
from ethomata.threads import blocks, in_threads

DEGREES = 5.0
_LOG_PEAK = math.lgamma((DEGREES + 1) / 2) - math.lgamma(DEGREES / 2) - math.log(DEGREES * math.pi) / 2
_MOST_SLOPES = 10


@dataclass(frozen=True)
class LinearMixture:
    """Each component gives each motor a Student-t distribution around a linear function of the features.

    Shapes: `shares` (components,), `slopes` (components, motors, features), and `intercepts` and `scales`
    (components, motors). A motor with scale 0 is not scored.
    """

    shares: Floats
    slopes: Floats
    intercepts: Floats
    scales: Floats

    def log_density(self, features: Floats, motors: Floats) -> Floats:
        """log P(motors | features) of each row. Motors that are NaN are left out."""
        return _log_sum(self.joint(self.residuals(features, motors)))

    def residuals(self, features: Floats, motors: Floats) -> Floats:
        """(rows, components, motors)."""
        flat = self.slopes.reshape(self.scales.size, features.shape[1]).astype(np.float32)
        return (
            motors[:, None] - self.intercepts - (features @ flat.T).reshape(len(motors), *self.scales.shape)
        )

    def joint(self, residuals: Floats) -> Floats:
        """log P(component, motors | features): (components, rows)."""
        joint = np.empty((len(self.shares), len(residuals)))
        _score(np.ascontiguousarray(residuals), self.scales, np.log(self.shares), joint)
        return joint


def log_densities(mixtures: list[LinearMixture], features: Floats, motors: Floats) -> Floats:
    """(rows, mixtures) float32."""

    def score(rows: slice) -> Floats:
        return np.column_stack([mixture.log_density(features[rows], motors[rows]) for mixture in mixtures])

    return np.concatenate(in_threads(score, blocks(len(motors), 8192)), dtype=np.float32)


def scale_floors(motors: Floats, spatial: bool) -> Floats:
    """The least scale for each motor, so that repeated values cannot collapse a fit. 0 for a constant."""
    floors = np.zeros(motors.shape[1])
    for index, column in enumerate(motors.T):
        values = column[np.isfinite(column)]
        if values.size and values.max() > values.min():
            floors[index] = max(0.005 * values.std(), 0.3 * np.diff(np.unique(values)).min())
    if spatial and floors[1]:
        floors[:2] = floors[:2].max()
    return floors


def fit_mixture(
    features: Floats, motors: Floats, floors: Floats, components: int = 1, iterations: int = 8
) -> LinearMixture:
    """EM from one component; each further one starts on the rows that the others fit worst."""
    known = np.isfinite(motors)
    design = np.column_stack([np.ones(len(motors), np.float32), features])
    targets = np.where(known, motors, 0.0)
    belonging = np.ones((1, len(motors)))
    trust = known[:, None].astype(np.float64)
    for iteration in range(2 * components + iterations - 2):
        mixture = _maximise(design, targets, known, belonging, trust, floors)
        residuals = mixture.residuals(features, motors)
        joint = mixture.joint(residuals)
        fit = _log_sum(joint)
        belonging = np.exp(joint - fit)
        standard = np.nan_to_num(residuals / np.where(floors > 0, mixture.scales, 1))
        trust = known[:, None] * (DEGREES + 1) / (DEGREES + standard**2)
        if iteration % 2 and iteration < 2 * components - 2:
            worst = fit <= np.quantile(fit, 0.08)
            belonging = np.vstack([belonging * ~worst, worst])
            trust = np.concatenate([trust, known[:, None]], axis=1)
    return mixture


def _maximise(
    design: Floats, targets: Floats, known: Floats, belonging: Floats, trust: Floats, floors: Floats
) -> LinearMixture:
    coefficients = np.zeros((len(belonging), len(floors), design.shape[1]))
    scales = np.zeros(coefficients.shape[:2])
    coefficients[:, :, 0] = targets.sum(0) / np.maximum(known.sum(0), 1)
    for component, share in enumerate(belonging):
        rows = np.flatnonzero(share > 0.01)
        inputs = design[rows]
        for motor in np.flatnonzero(floors):
            weights = share[rows] * trust[rows, component, motor]
            count = share[rows] @ known[rows, motor]
            centred = targets[rows, motor] - coefficients[component, motor, 0]
            table = np.column_stack([inputs, (centred / floors[motor]).astype(np.float32)])
            table *= np.sqrt(weights, dtype=np.float32)[:, None]
            found = np.zeros(design.shape[1])
            _select((table.T @ table).astype(np.float64), count, found)
            found *= floors[motor]
            coefficients[component, motor] += found
            errors = centred - inputs @ found.astype(np.float32)
            # One imagined row at the spread of all rows keeps a component of a few rows from being too sure.
            imagined = np.var(targets[:, motor]) / max(count, 1)
            variance = (weights @ errors**2 + imagined) / max(count - np.count_nonzero(found), 1)
            scales[component, motor] = math.sqrt(variance + floors[motor] ** 2)
    counts = belonging.sum(1) + 1
    return LinearMixture(counts / counts.sum(), coefficients[:, :, 1:], coefficients[:, :, 0], scales)


def _log_sum(joint: Floats) -> Floats:
    top = joint.max(0)
    return top + np.log(np.exp(joint - top).sum(0))


@kernel
def _select(gram: Floats, count: float, found: Floats) -> None:
    """Forward selection by sweeping the Gram matrix of [1, features, target].

    A feature enters while it raises the log-likelihood of `count` rows by more than 1.5 ln(count) + 2.
    """
    last = len(gram) - 1
    swept = np.zeros(last, np.bool_)
    total = gram[0, 0]
    pivot = 0 if total > 1e-9 else -1
    for taken in range(_MOST_SLOPES + 1):
        if pivot < 0:
            break
        swept[pivot] = True
        diagonal = gram[pivot, pivot]
        for column in range(last + 1):
            gram[pivot, column] /= diagonal
        for row in range(last + 1):
            factor = gram[row, pivot]
            if row != pivot:
                for column in range(last + 1):
                    gram[row, column] -= factor * gram[pivot, column]
        pivot = -1
        best = gram[last, last] * (1 - math.exp(-(3 * math.log(count + 1) + 4) / (count + 1e-9)))
        if count > 5 * (taken + 2) and gram[last, last] > 0.1 * total:
            for feature in range(1, last):
                if not swept[feature] and gram[feature, feature] > 1e-4 * total:
                    gain = gram[feature, last] * gram[feature, last] / gram[feature, feature]
                    if gain > best:
                        pivot, best = feature, gain
    for feature in range(last):
        found[feature] = gram[feature, last] if swept[feature] else 0.0


@kernel
def _score(residuals: Floats, scales: Floats, log_shares: Floats, joint: Floats) -> None:
    """joint[c, row] = log_shares[c] + the sum over motors of log t(residual; scale)."""
    for component in range(len(scales)):
        for row in range(len(residuals)):
            total, product = log_shares[component], 1.0
            for motor in range(scales.shape[1]):
                scale, residual = scales[component, motor], residuals[row, component, motor]
                if scale > 0 and math.isfinite(residual):
                    tail = 1 + (residual / scale) * (residual / scale) / DEGREES
                    total += _LOG_PEAK
                    # DEGREES is 5, so the density falls as the cube, and one logarithm serves many motors.
                    product *= scale * tail * tail * tail
                    if not 1e-150 < product < 1e150:
                        total, product = total - math.log(product), 1.0
            joint[component, row] = total - math.log(product)
