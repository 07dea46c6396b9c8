"""Passes over a piece in logarithms: exact for any evidence, in bounded memory."""

import math
from collections.abc import Iterator

import numpy as np

from ethomata.arrays import Floats, Ints
from ethomata.errors import InputError
from ethomata.iohmm import log_kernels
from ethomata.iohmm.chain import Chain
from ethomata.iohmm.observations import Piece
from ethomata.iohmm.parameters import Statistics
from ethomata.threads import blocks

_BLOCK_VALUES = 2**20


class ImpossibleTrack(InputError):
    def __init__(self, frame: int) -> None:
        super().__init__(
            f"log_evidence, frame {frame}: no path of states can reach this frame, because the evidence rules "
            "out every action that the transitions and mixing leave open. Check the labels near it, or allow "
            "more transitions."
        )


class LogPasses:
    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self.emit = np.ascontiguousarray(chain.parameters.mixing.T)[None].copy()
        with np.errstate(divide="ignore"):
            self.log_emit, self.log_initial = np.log(self.emit), np.log(chain.parameters.initial)
            self.log_stay, self.log_leave = np.log(chain.stay), np.log(chain.leave)

    def advance(
        self, log_evidence: Floats, symbols: Ints, before: Floats, best: bool = False
    ) -> tuple[Floats, Floats]:
        """`alpha` of a block, from the row before it, and what each frame took off it."""
        chain, states = self.chain, self.chain.parameters.states
        evidence, tops = _levelled(log_evidence)
        alpha, gains = np.empty((len(symbols) + 1, chain.cells)), np.empty(len(symbols))
        alpha[0] = before
        log_kernels.forward(
            *(evidence, symbols, self.emit, self.log_emit, self.log_initial, self.log_stay),
            *(chain.leave, self.log_leave, chain.first_span, chain.span_cell, best),
            *(np.empty(len(chain.span_state)), np.empty(states), np.empty(states), alpha, gains),
        )
        return alpha, gains + tops

    def beliefs(self, alpha: Floats) -> Floats:
        """The probability of each state, for each row of `alpha`."""
        weights = np.add.reduceat(np.exp(alpha), self.chain.first_cell[:-1], axis=1)
        return weights / weights.sum(axis=1, keepdims=True)

    def log_likelihoods(self, piece: Piece) -> Floats:
        gains = [_closed(piece, block, alpha, gains) for block, alpha, gains in self._forwards(piece)]
        return np.add.reduceat(np.concatenate(gains), piece.bounds[:-1])

    def filter(self, piece: Piece, states: Floats) -> None:
        for block, alpha, gains in self._forwards(piece):
            require_possible(gains, piece.offset + block.start)
            states[block] = self.beliefs(alpha[1:])

    def trace(self, piece: Piece, draws: Floats | None, path: Ints) -> None:
        """Fill `path` with the best one, or with a sample if there are uniform `draws`."""
        cell_span = np.repeat(np.arange(len(self.chain.span_state)), np.diff(self.chain.span_cell))
        cell_state = self.chain.span_state[cell_span]
        after = np.array([-1, 0])
        for block, alpha, _ in self._backwards(piece, best=draws is None):
            log_kernels.trace(
                *(alpha, piece.symbols[block], self.log_stay, self.log_leave, cell_state, cell_span),
                *(
                    np.empty(0) if draws is None else draws[block],
                    after,
                    np.empty(len(cell_span)),
                    path[block],
                ),
            )

    def smooth(self, piece: Piece, states: Floats, actions: Floats) -> Statistics:
        """The expected counts. Fills the posteriors `states` and `actions` too."""
        chain, size = self.chain, self.chain.parameters.states
        counts, mixing = np.zeros(chain.leave.shape), np.zeros(chain.parameters.mixing.shape)
        states[:], actions[:] = 0, 0
        total, belief = 0.0, np.empty(0)
        for block, alpha, gains in self._backwards(piece):
            if not belief.size:
                belief = np.exp(alpha[-1]) / np.exp(alpha[-1]).sum()
            total += _closed(piece, block, alpha, gains).sum()
            log_kernels.smooth(
                *(alpha, piece.symbols[block], self.log_stay, chain.leave, self.log_leave),
                *(chain.first_span, chain.span_cell, np.empty(len(chain.span_state))),
                *(np.empty(size), np.empty(size), belief, states[block], counts),
            )
            evidence, _ = _levelled(piece.log_evidence[block])
            log_kernels.attribute(
                evidence, self.emit, self.log_emit, states[block], np.empty(size), actions[block], mixing
            )
        return Statistics(states[piece.bounds[:-1]].sum(axis=0), chain.by_class(counts), mixing, float(total))

    def _forwards(self, piece: Piece, best: bool = False) -> Iterator[tuple[slice, Floats, Floats]]:
        frames = len(piece.symbols)
        size = max(_BLOCK_VALUES // max(self.chain.cells, self.chain.parameters.actions), math.isqrt(frames))
        before: Floats = np.zeros(self.chain.cells)
        for block in blocks(frames, size):
            alpha, gains = self.advance(piece.log_evidence[block], piece.symbols[block], before, best)
            yield block, alpha, gains
            before = alpha[-1]

    def _backwards(self, piece: Piece, best: bool = False) -> Iterator[tuple[slice, Floats, Floats]]:
        """The blocks from last to first. Only their first rows are kept, and the rest is computed again."""
        checkpoints = []
        for block, alpha, gains in self._forwards(piece, best):
            require_possible(gains, piece.offset + block.start)
            checkpoints.append((block, alpha[0].copy()))
        yield block, alpha, gains
        for block, before in reversed(checkpoints[:-1]):
            yield block, *self.advance(piece.log_evidence[block], piece.symbols[block], before, best)


def require_possible(gains: Floats, offset: int) -> None:
    if gains.min() == -np.inf:
        raise ImpossibleTrack(offset + int(gains.argmin()))


def _levelled(log_evidence: Floats) -> tuple[Floats, Floats]:
    """The evidence in float64 less each row's maximum, which would otherwise drown the small terms."""
    tops = log_evidence.max(axis=1).astype(np.float64)
    return np.subtract(log_evidence, tops[:, None], order="C"), tops


def _closed(piece: Piece, block: slice, alpha: Floats, gains: Floats) -> Floats:
    """The gains plus what remains in `alpha` where a track ends, so that they sum to its log-likelihood."""
    ends = piece.bounds[(piece.bounds > block.start) & (piece.bounds <= block.stop)] - block.start
    gains[ends - 1] += np.log(np.exp(alpha[ends]).sum(axis=1))
    return gains
