"""The forward-backward pass over all pieces."""

import numpy as np

from ethomata.arrays import Bools, Floats
from ethomata.iohmm.chain import unroll
from ethomata.iohmm.log_passes import LogPasses
from ethomata.iohmm.observations import Observations, Piece
from ethomata.iohmm.parameters import Parameters, Statistics
from ethomata.threads import in_threads


class Smoother:
    def __init__(self, observations: Observations, reused: bool = False) -> None:
        self.observations = observations

    def log_likelihoods(self, parameters: Parameters) -> Floats:
        passes = LogPasses(unroll(parameters, self.observations.longest))
        return np.concatenate(in_threads(passes.log_likelihoods, self.observations.pieces))

    def each(
        self, parameters: Parameters, counted: Bools | bool, posteriors: tuple[Floats, Floats] | None = None
    ) -> list[Statistics]:
        passes = LogPasses(unroll(parameters, self.observations.longest, counted))

        def smooth(piece: Piece) -> Statistics:
            if posteriors:
                return passes.smooth(piece, posteriors[0][piece.frames], posteriors[1][piece.frames])
            return passes.smooth(
                piece, np.empty((len(piece.symbols), parameters.states)), np.empty(piece.log_evidence.shape)
            )

        return in_threads(smooth, self.observations.pieces)

    def total(
        self, parameters: Parameters, counted: Bools | bool, posteriors: tuple[Floats, Floats] | None = None
    ) -> Statistics:
        first, *rest = self.each(parameters, counted, posteriors)
        return sum(rest, first)
