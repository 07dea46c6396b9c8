"""What given parameters say about given data.

Each function takes log_evidence (frames, actions), symbols (frames,) or None, and the tracks' lengths.
A track that the parameters make impossible has a log-likelihood of -inf; the other functions refuse it.
"""

from dataclasses import replace
from typing import Literal, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from ethomata.arrays import Floats, Ints
from ethomata.errors import InputError
from ethomata.iohmm.chain import unroll
from ethomata.iohmm.checking import count
from ethomata.iohmm.log_passes import LogPasses
from ethomata.iohmm.observations import Observations, Piece, observe
from ethomata.iohmm.parameters import Parameters, Statistics, require_parameters
from ethomata.iohmm.smoothing import Smoother
from ethomata.threads import in_threads


class Posteriors(NamedTuple):
    states: Floats  # (frames, states)
    actions: Floats  # (frames, actions)
    log_likelihood: float  # of all tracks together


def log_likelihood(
    parameters: Parameters,
    log_evidence: ArrayLike,
    symbols: ArrayLike | None,
    lengths: ArrayLike | None = None,
) -> Floats:
    """The log-likelihood of each track, (tracks,)."""
    smoother = Smoother(_observe(parameters, log_evidence, symbols, lengths))
    return smoother.log_likelihoods(parameters) + smoother.offsets


def posteriors(
    parameters: Parameters,
    log_evidence: ArrayLike,
    symbols: ArrayLike | None,
    lengths: ArrayLike | None = None,
) -> Posteriors:
    """The probability of each state and each action at each frame, given its whole track."""
    smoother = Smoother(_observe(parameters, log_evidence, symbols, lengths))
    states, actions, levelled = smoother.posteriors(parameters)
    return Posteriors(states, actions, levelled + float(smoother.offsets.sum()))


@overload
def expect(
    parameters: Parameters,
    log_evidence: ArrayLike,
    symbols: ArrayLike | None,
    lengths: ArrayLike | None = None,
    *,
    per_track: Literal[False] = False,
) -> Statistics: ...


@overload
def expect(
    parameters: Parameters,
    log_evidence: ArrayLike,
    symbols: ArrayLike | None,
    lengths: ArrayLike | None = None,
    *,
    per_track: Literal[True],
) -> list[Statistics]: ...


def expect(
    parameters: Parameters,
    log_evidence: ArrayLike,
    symbols: ArrayLike | None,
    lengths: ArrayLike | None = None,
    *,
    per_track: bool = False,
) -> Statistics | list[Statistics]:
    """The E-step: the expected counts of all tracks together, or a list with those of each."""
    smoother = Smoother(_observe(parameters, log_evidence, symbols, lengths))
    if per_track:
        return list(map(_raised, smoother.per_track(parameters), smoother.offsets))
    return _raised(smoother.total(parameters, counted=True), smoother.offsets.sum())


def viterbi(
    parameters: Parameters,
    log_evidence: ArrayLike,
    symbols: ArrayLike | None,
    lengths: ArrayLike | None = None,
) -> Ints:
    """The most probable path of states, (frames,)."""
    return _trace(parameters, _observe(parameters, log_evidence, symbols, lengths), None)


def sample_paths(
    parameters: Parameters,
    log_evidence: ArrayLike,
    symbols: ArrayLike | None,
    lengths: ArrayLike | None = None,
    rng: np.random.Generator | None = None,
) -> Ints:
    """One draw from the posterior over paths of states, (frames,). `rng` is required."""
    if not isinstance(rng, np.random.Generator):
        raise InputError(f"rng: is {rng!r}. Pass a generator, such as rng=np.random.default_rng(0).")
    seen = _observe(parameters, log_evidence, symbols, lengths)
    return _trace(parameters, seen, rng.random(seen.frames))


def filter(
    parameters: Parameters,
    log_evidence: ArrayLike,
    symbols: ArrayLike | None,
    lengths: ArrayLike | None = None,
) -> Floats:
    """The probability of each state given the frames so far, (frames, states)."""
    seen = _observe(parameters, log_evidence, symbols, lengths)
    passes = LogPasses(unroll(parameters, seen.longest))
    states = np.empty((seen.frames, parameters.states))
    in_threads(lambda piece: passes.filter(piece, states[piece.frames]), seen.pieces())
    return states


class OnlineFilter:
    """`filter` for one track, a frame at a time."""

    def __init__(self, parameters: Parameters) -> None:
        self.parameters = require_parameters(parameters)
        self._passes = LogPasses(unroll(parameters, np.inf))
        self.reset()

    def reset(self) -> None:
        """Start a new track."""
        self.frames = 0
        self._alpha: Floats = np.zeros(self._passes.chain.cells)
        self._gained = 0.0

    def step(self, log_evidence: ArrayLike, symbol: int = 0) -> Floats:
        """Take in a frame's evidence (actions,), and give the probability of each state, (states,)."""
        frame = observe(np.atleast_2d(log_evidence), [symbol], None)
        if self.frames:
            frame = replace(frame, symbols=np.array([count("symbol", symbol, least=0)], dtype=np.int32))
        frame.check_against(self.parameters)
        block = self._passes.advance(frame.log_evidence, frame.symbols, self._alpha)
        block.require_possible(self.frames)
        self.frames, self._alpha = self.frames + 1, block.alpha[1]
        self._gained += block.gains[0] + block.tops[0]
        return self._passes.beliefs(block.alpha[1:])[0]

    @property
    def log_likelihood(self) -> float:
        """Of the track so far."""
        return float(self._gained + np.log(np.exp(self._alpha).sum())) if self.frames else 0.0


def _observe(
    parameters: Parameters, log_evidence: ArrayLike, symbols: ArrayLike | None, lengths: ArrayLike | None
) -> Observations:
    seen = observe(log_evidence, symbols, lengths)
    seen.check_against(parameters)
    return seen


def _raised(statistics: Statistics, offset: float) -> Statistics:
    return replace(statistics, log_likelihood=statistics.log_likelihood + float(offset))


def _trace(parameters: Parameters, seen: Observations, draws: Floats | None) -> Ints:
    passes = LogPasses(unroll(parameters, seen.longest))
    path = np.empty(seen.frames, dtype=np.int64)

    def trace(piece: Piece) -> None:
        passes.trace(piece, None if draws is None else draws[piece.frames], path[piece.frames])

    in_threads(trace, seen.pieces())
    return path
