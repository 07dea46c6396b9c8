"""One run of expectation maximisation."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ethomata.arrays import Floats, Ints
from ethomata.iohmm import inference
from ethomata.iohmm.chain import ages_that_matter
from ethomata.iohmm.maximisation import Update
from ethomata.iohmm.parameters import Parameters
from ethomata.iohmm.smoothing import Smoother

# Iterations in which a run may still be gathering pace.
_PATIENCE = 10


@dataclass(frozen=True, eq=False)
class Fit:
    """Fitted parameters, with their own log-likelihood and expected transition counts (not tied).

    `iterations` and `converged` are those of the EM run that gave the parameters.
    """

    parameters: Parameters
    counts: Floats
    log_likelihood: float
    iterations: int
    converged: bool

    @property
    def initial(self) -> Floats:
        return self.parameters.initial

    @property
    def transitions(self) -> Floats:
        return self.parameters.transitions

    @property
    def mixing(self) -> Floats:
        return self.parameters.mixing

    def posteriors(
        self, log_evidence: ArrayLike, symbols: ArrayLike | None = None, lengths: ArrayLike | None = None
    ) -> inference.Posteriors:
        return inference.posteriors(self.parameters, log_evidence, symbols, lengths)

    def viterbi(
        self, log_evidence: ArrayLike, symbols: ArrayLike | None = None, lengths: ArrayLike | None = None
    ) -> Ints:
        return inference.viterbi(self.parameters, log_evidence, symbols, lengths)

    def filter(
        self, log_evidence: ArrayLike, symbols: ArrayLike | None = None, lengths: ArrayLike | None = None
    ) -> Floats:
        return inference.filter(self.parameters, log_evidence, symbols, lengths)


@dataclass(frozen=True, eq=False)
class EM:
    smoother: Smoother
    update: Update
    ages: tuple[int, ...]
    max_iterations: int
    least_change: float  # in the log-likelihood of all tracks together

    def run(self, start: Parameters, goal: float = -np.inf) -> Fit:
        """A fit that is not yet `finished`. Gives up once its pace cannot take the likelihood to `goal`."""
        counted = ages_that_matter(self.update.constraints.group, start.classes)
        parameters, statistics = start, self.smoother.total(start, counted)
        iterations, converged = 0, False
        while iterations < self.max_iterations and not converged:
            earlier = statistics.log_likelihood
            parameters = self.update(statistics, parameters)
            statistics = self.smoother.total(parameters, counted)
            iterations += 1
            gain = statistics.log_likelihood - earlier
            converged = abs(gain) < self.least_change
            reach = statistics.log_likelihood + max(gain, 0) * (self.max_iterations - iterations)
            if iterations >= _PATIENCE and reach < goal:
                break
        return Fit(parameters, statistics.transitions, statistics.log_likelihood, iterations, converged)

    def finished(self, fit: Fit) -> Fit:
        """Put back the smoother's offsets, and split the counts at the ages that the tying let EM pool."""
        if not ages_that_matter(self.update.constraints.group, fit.parameters.classes).all():
            fit = replace(fit, counts=self.smoother.total(fit.parameters, counted=True).transitions)
        return replace(fit, log_likelihood=fit.log_likelihood + float(self.smoother.offsets.sum()))

    def starting(self, weights: Floats, mixing: Floats) -> Parameters:
        """Parameters whose transitions are in proportion to `weights`, as far as the constraints allow."""
        states = len(mixing)
        return Parameters(np.full(states, 1 / states), self.update.constraints.transitions(weights), mixing, self.ages)
