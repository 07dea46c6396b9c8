"""Sparse least squares on a Gram matrix, which adds across rows and so makes pooling two fits cheap."""

import math
from typing import NamedTuple

import numpy as np

from ethomata.arrays import Floats
from ethomata.compiling import kernel

_MOST_SLOPES = 10


class Solution(NamedTuple):
    """`coefficients` (targets, 1 + features), the intercept first; the `couplings` (targets, targets) of each
    target's error on those before it; and by target the `squares` left unexplained and the `terms` used."""

    coefficients: Floats
    couplings: Floats
    squares: Floats
    terms: Floats


def gram_of(features: Floats, targets: Floats, weights: Floats) -> Floats:
    """The weighted sums of products of the columns [1, features, targets]."""
    table = np.empty((len(targets), 1 + features.shape[1] + targets.shape[1]))
    table[:, 0] = np.sqrt(weights)
    np.multiply(features, table[:, :1], out=table[:, 1 : 1 + features.shape[1]])
    np.multiply(targets, table[:, :1], out=table[:, 1 + features.shape[1] :])
    return table.T @ table


def solve(gram: Floats, targets: int, count: float) -> Solution:
    """Regress each target on the features, then its error on the errors before it.

    Targets are in units of their floor, so an error below 1 is not worth a term.
    """
    inputs = len(gram) - targets
    coefficients, couplings = np.zeros((targets, inputs)), np.zeros((targets, targets + 1))
    squares = np.empty(targets)
    _select(gram, inputs, False, count, coefficients, squares)
    to_errors = np.zeros((targets + 1, len(gram)))
    to_errors[0, 0], to_errors[1:, :inputs], to_errors[1:, inputs:] = 1, -coefficients, np.eye(targets)
    _select(to_errors @ gram @ to_errors.T, 1, True, count, couplings, squares)
    couplings = couplings[:, 1:].copy()
    return Solution(coefficients, couplings, squares, (coefficients != 0).sum(1) + (couplings != 0).sum(1))


@kernel
def _select(gram: Floats, first: int, chained: bool, count: float, found: Floats, squares: Floats) -> None:
    """Forward selection for each target from column `first` on, by a pivoted Cholesky factor of `gram`.

    Candidates are the columns before `first`, or if `chained` all before the target. One enters while it
    raises the log-likelihood of `count` rows by more than 1.5 ln(count) + 2.
    """
    total = gram[0, 0]
    worth = 1 - math.exp(-(3 * math.log(count + 1) + 4) / (count + 1e-9))
    factor = np.empty((_MOST_SLOPES + 1, len(gram)))
    left, shared = np.empty(len(gram)), np.empty(len(gram))
    pivots = np.empty(_MOST_SLOPES + 1, np.int64)
    for target in range(first, len(gram)):
        candidates = target if chained else first
        for column in range(len(gram)):
            left[column], shared[column] = gram[column, column], gram[column, target]
        taken, pivot = 0, 0 if total > 1e-9 else -1
        while pivot >= 0:
            root, along = math.sqrt(left[pivot]), shared[pivot]
            for column in range(target + 1):
                value = gram[pivot, column]
                for earlier in range(taken):
                    value -= factor[earlier, pivot] * factor[earlier, column]
                factor[taken, column] = value = value / root
                left[column] -= value * value
                shared[column] -= value * along / root
            pivots[taken] = pivot
            taken, pivot = taken + 1, -1
            best = worth * (left[target] + 0.1 * total)
            if taken <= _MOST_SLOPES and count > 5 * (taken + 1):
                for column in range(1, candidates):
                    if left[column] > 1e-5 * total and shared[column] * shared[column] > best * left[column]:
                        pivot, best = column, shared[column] * shared[column] / left[column]
        squares[target - first] = left[target] if left[target] > 0 else 0.0
        for step in range(taken - 1, -1, -1):
            value = factor[step, target]
            for later in range(step + 1, taken):
                value -= factor[step, pivots[later]] * found[target - first, pivots[later]]
            found[target - first, pivots[step]] = value / factor[step, pivots[step]]
