"""Evidence, symbols and track lengths: checked once, and cut into the pieces that threads share."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ethomata.arrays import Floats, Ints
from ethomata.errors import InputError
from ethomata.iohmm.checking import numbers, whole_numbers
from ethomata.iohmm.parameters import Parameters, require_parameters
from ethomata.progress import say

_PIECE_FRAMES, _MOST_PIECES = 4096, 32
_MOST_SYMBOLS = 2**24


@dataclass(frozen=True, eq=False)
class Piece:
    """Whole tracks, the first of which starts at frame `offset` of the caller's arrays."""

    log_evidence: Floats  # (frames, actions), float32 or float64, with no NaN
    symbols: Ints  # (frames,), -1 at each track's first frame
    bounds: Ints  # (tracks + 1,), from 0 to frames
    offset: int

    @property
    def frames(self) -> slice:
        return slice(self.offset, self.offset + len(self.symbols))


@dataclass(frozen=True, eq=False)
class Observations:
    """All tracks, as in `Piece`. Successive `cuts` are the track numbers between which a piece lies."""

    log_evidence: Floats
    symbols: Ints
    bounds: Ints
    cuts: Ints
    longest: int
    symbol_count: int

    @property
    def frames(self) -> int:
        return len(self.symbols)

    @property
    def tracks(self) -> int:
        return len(self.bounds) - 1

    @property
    def actions(self) -> int:
        return self.log_evidence.shape[1]

    def piece(self, first: int, last: int) -> Piece:
        """The tracks from `first` up to, but without, `last`."""
        start, stop = int(self.bounds[first]), int(self.bounds[last])
        return Piece(
            self.log_evidence[start:stop],
            self.symbols[start:stop],
            self.bounds[first : last + 1] - start,
            start,
        )

    def pieces(self) -> list[Piece]:
        return [self.piece(first, last) for first, last in pairwise(self.cuts)]

    def check_against(self, parameters: Parameters) -> None:
        if self.actions != require_parameters(parameters).actions:
            raise InputError(
                f"log_evidence: has {self.actions} columns, but the parameters mix {parameters.actions} "
                "actions. Pass one column for each action."
            )
        if (highest := self.symbols.max()) >= parameters.symbols:
            raise InputError(
                f"symbols: {highest} occurs, but the transitions cover only 0 to "
                f"{parameters.symbols - 1}. Fit with symbol_count={highest + 1} or more."
            )


def observe(log_evidence: ArrayLike, symbols: ArrayLike | None, lengths: ArrayLike | None) -> Observations:
    evidence = _evidence(log_evidence)
    frames = len(evidence)
    bounds = _bounds(lengths, frames)
    marked, symbol_count = _symbols(symbols, bounds)
    # Cut at the track ends nearest to equal shares; an even number of them keeps two cores level.
    shares = min(2 * round(frames / (2 * _PIECE_FRAMES)), _MOST_PIECES) or 1
    middles = (bounds[:-1] + bounds[1:]) / 2
    cuts = np.array(sorted(set(np.searchsorted(middles, np.arange(shares + 1) * (frames / shares)).tolist())))
    return Observations(evidence, marked, bounds, cuts, int(np.diff(bounds).max()), symbol_count)


def _evidence(log_evidence: ArrayLike) -> Floats:
    evidence = numbers("log_evidence", log_evidence)
    if evidence.ndim != 2 or not evidence.size:
        raise InputError(
            f"log_evidence: has shape {evidence.shape}. Pass (frames, actions), with at least one of each; "
            "join tracks end to end and give their lengths."
        )
    if evidence.dtype != np.float32:
        evidence = evidence.astype(np.float64, copy=False)
    if np.isfinite(evidence).all():
        return evidence
    missing = np.isnan(evidence).all(axis=1)
    broken = ~(evidence < np.inf).all(axis=1) & ~missing
    if broken.any():
        raise InputError(
            f"log_evidence, frame {broken.argmax()}: holds +inf, or NaN for only some actions. "
            "Use -inf to rule an action out, and a whole row of NaN or zeros for a missing frame."
        )
    unexplained = (evidence == -np.inf).all(axis=1)
    if unexplained.any():
        say(
            f"The evidence rules out every action at {unexplained.sum()} frames (first at frame "
            f"{unexplained.argmax()}). They are treated as missing."
        )
    blank = missing | unexplained
    return np.where(blank[:, None], 0, evidence) if blank.any() else evidence


def _bounds(lengths: ArrayLike | None, frames: int) -> Ints:
    if lengths is None:
        return np.array([0, frames], dtype=np.int64)
    sizes = whole_numbers("lengths", lengths)
    if sizes.ndim != 1 or not sizes.size or sizes.min() < 1:
        raise InputError("lengths: is not a list of positive counts. Pass the number of frames in each track.")
    if sizes.max() > frames or sizes.sum() != frames:
        raise InputError(
            f"lengths: sum to {sum(sizes.tolist())}, but log_evidence has {frames} frames. Make them agree."
        )
    return np.concatenate([[0], np.cumsum(sizes)])


def _symbols(symbols: ArrayLike | None, bounds: Ints) -> tuple[Ints, int]:
    """The symbols with -1 at each track's first frame, and how many symbols there are."""
    frames = int(bounds[-1])
    given = np.zeros(frames, dtype=np.int64) if symbols is None else whole_numbers("symbols", symbols)
    if given.shape != (frames,):
        raise InputError(f"symbols: has shape {given.shape}. Pass one for each of the {frames} frames.")
    highest = max(int(given.max()), 0)
    marked = given.astype(np.int32)
    marked[bounds[:-1]] = -1
    if highest >= _MOST_SYMBOLS or np.count_nonzero(given < 0) > np.count_nonzero(given[bounds[:-1]] < 0):
        raise InputError(
            f"symbols: run from {given.min()} to {given.max()}. Number them from 0 up, "
            f"below {_MOST_SYMBOLS}, as np.unique(symbols, return_inverse=True) does."
        )
    return marked, highest + 1
