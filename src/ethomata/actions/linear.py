"""Heavy-tailed regression of motors on features: the likelihood of an action."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from ethomata.actions.regression import gram_of, solve
from ethomata.actions.resolution import DISCRETE
from ethomata.actions.resolution import scale_floors as scale_floors
from ethomata.arrays import Floats
from ethomata.compiling import kernel
from ethomata.threads import blocks, in_threads

DEGREES = 5.0
_LOG_PEAK = math.lgamma((DEGREES + 1) / 2) - math.lgamma(DEGREES / 2) - math.log(DEGREES * math.pi) / 2
_LOG_UNSEEN = math.log(1e-4)


@dataclass(frozen=True)
class Law:
    """Each motor is Student-t around a linear function of the features and of the errors of the motors before it.

    Shapes: `slopes` (motors, features), `couplings` (motors, motors), `intercepts` and `scales` (motors,).
    A motor with scale 0 is constant, and not scored, or discrete: it takes the values in its row of `levels`
    (motors, most levels; padded with NaN) with those `log_chances`, whatever came before.
    """

    slopes: Floats
    couplings: Floats
    intercepts: Floats
    scales: Floats
    levels: Floats
    log_chances: Floats

    def check(self) -> None:
        motors = len(self.slopes)
        if (
            any(getattr(self, field.name).dtype != np.float64 for field in fields(self))
            or (self.slopes.ndim, self.levels.ndim, len(self.levels)) != (2, 2, motors)
            or self.couplings.shape != (motors, motors)
            or not self.intercepts.shape == self.scales.shape == (motors,)
            or self.log_chances.shape != self.levels.shape
        ):
            raise ValueError("the arrays of a linear law do not fit each other")

    def expected(self, features: Floats) -> Floats:
        return self.intercepts + features @ self.slopes.T.astype(features.dtype)

    def scored(self, features: Floats, motors: Floats) -> tuple[Floats, Floats]:
        """log P(motors | features), and the errors over their scales, NaN where a motor is not scored so."""
        return self.scored_given(_pull(features, self.slopes), motors)

    def scored_given(self, pull: Floats, motors: Floats) -> tuple[Floats, Floats]:
        """The same, from the features' pull on each motor, (motors, rows)."""
        errors, density = np.empty(motors.shape), np.empty(len(motors))
        arrays = self.intercepts, self.couplings, self.scales, self.levels, self.log_chances
        _score(np.ascontiguousarray(motors, np.float64), pull, *arrays, errors, density)
        return density, errors


class Fitted(NamedTuple):
    """A law, with the `gram` of the `size` rows behind it. Continuous motors are in units of their floors."""

    law: Law
    gram: Floats
    size: float


@dataclass(frozen=True)
class LinearMixture:
    """An action with several modes: each law makes its share of the steps."""

    shares: Floats
    laws: tuple[Law, ...]

    def check(self) -> None:
        if self.shares.shape != (len(self.laws),) or len({law.slopes.shape for law in self.laws}) != 1:
            raise ValueError("the laws of a mixture do not fit each other")

    @property
    def slopes(self) -> Floats:
        """(laws, motors, features)."""
        return np.array([law.slopes for law in self.laws])


def log_densities(mixtures: Sequence[LinearMixture], features: Floats, motors: Floats) -> Floats:
    """log P(motors | features), (rows, mixtures) float32. Motors that are NaN are left out."""
    densities = np.empty((len(motors), len(mixtures)), np.float32)
    by_law = [law.slopes for mixture in mixtures for law in mixture.laws]
    slopes = np.concatenate(by_law)

    def score(rows: slice) -> None:
        # One wide product is several times quicker than a narrow one for each law.
        pulls = iter(np.split(_pull(features[rows], slopes), len(by_law)))
        for index, mixture in enumerate(mixtures):
            joint = np.array([law.scored_given(next(pulls), motors[rows])[0] for law in mixture.laws])
            densities[rows, index] = joint[0] if len(joint) == 1 else _log_sum(joint + np.log(mixture.shares)[:, None])

    in_threads(score, blocks(len(motors), 8192))
    return densities


def _pull(features: Floats, slopes: Floats) -> Floats:
    return slopes.astype(np.float32) @ features.astype(np.float32, copy=False).T


def fit_mixture(
    features: Floats, motors: Floats, floors: Floats, components: int = 1, iterations: int = 8
) -> LinearMixture:
    """EM from one component; each further one starts on the rows that the others fit worst."""
    belonging = np.ones((1, len(motors)))
    laws: list[Law | None] = [None]
    for iteration in range(2 * components + iterations - 2):
        fitted = []
        for share, law in zip(belonging, laws, strict=True):
            rows = np.flatnonzero(share > 0.01)
            fitted.append(fit_law(features[rows], motors[rows], floors, law, share[rows]).law)
        counts = belonging.sum(1) + 1
        mixture, laws = LinearMixture(counts / counts.sum(), tuple(fitted)), [*fitted]
        if components > 1 and len(motors):
            joint = np.log(mixture.shares)[:, None] + [law.scored(features, motors)[0] for law in fitted]
            fit = _log_sum(joint)
            belonging = np.exp(joint - fit)
            if iteration % 2 and len(laws) < components:
                worst = fit <= np.quantile(fit, 0.08)
                belonging, laws = np.vstack([belonging * ~worst, worst]), [*laws, None]
    return mixture


def fit_law(
    features: Floats, motors: Floats, floors: Floats, last: Law | None = None, shares: Floats | None = None
) -> Fitted:
    """One step of EM: rows count by their `shares`, and the less the worse the `last` law explains them."""
    shares = np.ones(len(motors)) if shares is None else shares
    width, moving = len(floors), np.flatnonzero(floors > 0)
    known = np.isfinite(motors[:, moving])
    counts = shares @ known
    if last is None:
        origin = np.nan_to_num(motors[known.any(1).argmax(), moving]) if known.size else np.zeros(len(moving))
        filling = origin + shares @ np.where(known, motors[:, moving] - origin, 0) / np.maximum(counts, 1e-9)
        surprise = np.zeros(known.shape)
    else:
        filling = last.intercepts[moving] if known.all() else last.expected(features)[:, moving]
        surprise = np.where(known, last.scored(features, motors)[1][:, moving] ** 2, 0)
    present = known.sum(1)
    weights = shares * (present > 0) * (DEGREES + present) / (DEGREES + surprise.sum(1))
    count = float(shares @ (present > 0))
    gram = gram_of(features, np.where(known, motors[:, moving], filling) / floors[moving], weights)
    solution = solve(gram, len(moving), count)

    slopes, couplings = np.zeros((width, features.shape[1])), np.zeros((width, width))
    intercepts, scales, units = np.zeros(width), np.zeros(width), floors[moving]
    intercepts[moving] = solution.coefficients[:, 0] * units
    slopes[moving] = solution.coefficients[:, 1:] * units[:, None]
    couplings[np.ix_(moving, moving)] = solution.couplings * units[:, None] / units
    scales[moving] = 1.0
    law = Law(slopes, couplings, intercepts, scales, *_tallies(motors, floors, shares))
    squares = np.where(known, law.scored(features, motors)[1][:, moving] ** 2, 0)
    # Without a last law, judge outliers by the plain spread. A few rows cannot be sure of a small scale.
    variances = shares @ squares / np.maximum(counts, 1e-9) if last is None else last.scales[moving] ** 2
    for _ in range(2):
        trusted = squares * (DEGREES + 1) / (DEGREES + squares / (variances + 1e-3 * units**2))
        imagined = (200 * units) ** 2 / np.maximum(counts, 1) ** 2
        variances = (shares @ trusted + imagined) / np.maximum(counts - solution.terms, 1) + units**2
    scales[moving] = np.sqrt(variances)
    return Fitted(law, gram, count)


def _tallies(motors: Floats, floors: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """The `levels` and `log_chances` of the discrete motors."""
    found = {}
    for motor in np.flatnonzero(floors == DISCRETE):
        known = np.isfinite(motors[:, motor])
        values, which = np.unique(motors[known, motor], return_inverse=True)
        counts = np.bincount(which, shares[known])
        found[motor] = values, np.maximum(np.log(counts / (counts.sum() + 0.1)), _LOG_UNSEEN)
    levels = np.full((len(floors), max((len(values) for values, _ in found.values()), default=0)), np.nan)
    log_chances = np.zeros(levels.shape)
    for motor, (values, chances) in found.items():
        levels[motor, : len(values)], log_chances[motor, : len(values)] = values, chances
    return levels, log_chances


def _log_sum(joint: Floats) -> Floats:
    top = joint.max(0)
    return top + np.log(np.exp(joint - top).sum(0))


@kernel
def _score(
    motors: Floats,
    pull: Floats,
    intercepts: Floats,
    couplings: Floats,
    scales: Floats,
    levels: Floats,
    log_chances: Floats,
    errors: Floats,
    density: Floats,
) -> None:
    """density[row] = the sum over known motors of log t(error; scale), or of the level's log chance."""
    plain = np.zeros(len(scales))
    for row in range(len(motors)):
        total, product = 0.0, 1.0
        for motor in range(len(scales)):
            value = motors[row, motor]
            plain[motor], errors[row, motor] = 0.0, math.nan
            if not math.isfinite(value):
                continue
            if scales[motor] > 0:
                plain[motor] = error = value - intercepts[motor] - pull[motor, row]
                for before in range(motor):
                    error -= couplings[motor, before] * plain[before]
                errors[row, motor] = error = error / scales[motor]
                tail = 1 + error * error * (1 / DEGREES)
                total += _LOG_PEAK
                # DEGREES is 5, so the density falls as the cube, and one logarithm serves many motors.
                product *= scales[motor] * tail * tail * tail
                if not 1e-100 < product < 1e100:
                    total, product = total - math.log(product), 1.0
            elif levels.shape[1] and not math.isnan(levels[motor, 0]):
                chance = _LOG_UNSEEN
                for level in range(levels.shape[1]):
                    if levels[motor, level] == value:
                        chance = log_chances[motor, level]
                total += chance
        density[row] = total - math.log(product)
