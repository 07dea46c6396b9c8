"""The forward-backward pass: with vectors, and again in logarithms wherever those may have underflowed."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from ethomata.arrays import Bools, Floats, Ints
from ethomata.iohmm.chain import depths_of, unroll
from ethomata.iohmm.log_passes import LogPasses
from ethomata.iohmm.observations import Observations, Piece
from ethomata.iohmm.parameters import Parameters, Statistics
from ethomata.iohmm.vector_passes import VectorPass, can_sweep, weigh, width_for
from ethomata.threads import in_threads

Result = TypeVar("Result")

# The most numbers in the counts of all pieces together; larger tables get fewer pieces.
_MOST_COUNTS = 2**23


class Smoother:
    """Holds the evidence in the form that the kernels want, so that EM prepares it once.

    Log-likelihoods leave out the tracks' `offsets`, the sum of each frame's greatest evidence. No parameter
    changes those, and a huge one would drown the differences by which EM stops and the search chooses.
    """

    def __init__(self, observations: Observations) -> None:
        self.observations = observations
        self._weights, self.offsets = weigh(observations)

    def log_likelihoods(self, parameters: Parameters) -> Floats:
        seen = self.observations
        fast, doubtful = self._sweep(parameters, False, seen.cuts)
        likelihoods = fast.log_likelihoods if fast else np.empty(seen.tracks)
        for piece, exact in self._redo(parameters, False, seen.cuts, doubtful, LogPasses.log_likelihoods).items():
            likelihoods[seen.cuts[piece] : seen.cuts[piece + 1]] = exact
        return likelihoods

    def posteriors(self, parameters: Parameters) -> tuple[Floats, Floats, float]:
        """Those of the states and of the actions, and the log-likelihood."""
        seen = self.observations
        states, actions = np.empty((seen.frames, parameters.states)), np.empty((seen.frames, seen.actions))
        fast, doubtful = self._sweep(parameters, False, seen.cuts, keeping=True)
        total = 0.0
        if fast:
            fast.posteriors(states, actions)
            total = float(fast.log_likelihoods[~doubtful.repeat(np.diff(seen.cuts))].sum())

        def smooth(passes: LogPasses, piece: Piece) -> float:
            return passes.smooth(piece, states[piece.frames], actions[piece.frames]).log_likelihood

        return (
            states,
            actions,
            total + sum(self._redo(parameters, False, seen.cuts, doubtful, smooth).values()),
        )

    def total(self, parameters: Parameters, counted: Bools | bool) -> Statistics:
        """The expected counts, told apart at least at the `counted` ages."""
        cuts = self.observations.cuts
        most = max(_MOST_COUNTS // (len(parameters.transitions) * width_for(parameters) ** 2), 2)
        if len(cuts) > most + 1:
            cuts = cuts[np.arange(most + 1) * (len(cuts) - 1) // most]
        fast, doubtful = self._sweep(parameters, counted, cuts, counting=True)
        parts = list(self._redo(parameters, counted, cuts, doubtful, _statistics).values())
        if fast:
            parts.append(fast.statistics(~doubtful if parts else slice(0, len(doubtful))))
        return sum(parts[1:], parts[0])

    def per_track(self, parameters: Parameters) -> list[Statistics]:
        cuts = np.arange(self.observations.tracks + 1)
        fast, doubtful = self._sweep(parameters, True, cuts, counting=True)
        exact = self._redo(parameters, True, cuts, doubtful, _statistics)
        return [
            fast.statistics(slice(track, track + 1)) if fast and track not in exact else exact[track]
            for track in range(len(doubtful))
        ]

    def _sweep(
        self, parameters: Parameters, counted: Bools | bool, cuts: Ints, **outputs: bool
    ) -> tuple[VectorPass | None, Bools]:
        """The vector pass, unless the model is too large for one, and the pieces that it leaves in doubt."""
        seen = self.observations
        depth = int(depths_of(parameters, seen.longest, counted).max()) if parameters.ages else 1
        if not can_sweep(parameters, depth, seen.longest):
            return None, np.ones(len(cuts) - 1, dtype=bool)
        fast = VectorPass(seen, self._weights, parameters, depth, cuts, **outputs)
        return fast, np.logical_or.reduceat(~fast.proven, cuts[:-1])

    def _redo(
        self,
        parameters: Parameters,
        counted: Bools | bool,
        cuts: Ints,
        doubtful: Bools,
        work: Callable[[LogPasses, Piece], Result],
    ) -> dict[int, Result]:
        """`work` of each doubtful piece, by its number."""
        seen, pieces = self.observations, doubtful.nonzero()[0].tolist()
        if not pieces:
            return {}
        passes = LogPasses(unroll(parameters, seen.longest, counted))
        results = in_threads(lambda piece: work(passes, seen.piece(cuts[piece], cuts[piece + 1])), pieces)
        return dict(zip(pieces, results, strict=True))


def _statistics(passes: LogPasses, piece: Piece) -> Statistics:
    states = np.empty((len(piece.symbols), passes.chain.parameters.states))
    return passes.smooth(piece, states, np.empty(piece.log_evidence.shape))
