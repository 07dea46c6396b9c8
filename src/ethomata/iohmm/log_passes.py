"""Passes over a piece in logarithms: exact for any evidence, in bounded memory.

Log-likelihoods are those of the levelled evidence.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ethomata.arrays import Floats, Ints
from ethomata.errors import InputError
from ethomata.iohmm import log_kernels
from ethomata.iohmm.chain import Chain
from ethomata.iohmm.observations import Piece
from ethomata.iohmm.parameters import Statistics
from ethomata.threads import blocks

_BLOCK_VALUES = 2**22
# exp of this is far under SAFE, and not yet subnormal.
_LOWEST = -690.0


class ImpossibleTrack(InputError):
    def __init__(self, frame: int) -> None:
        super().__init__(
            f"log_evidence, frame {frame}: no path of states can reach this frame, because the evidence "
            "rules out every action that the transitions and mixing leave open. Check the labels near it, "
            "or allow more transitions."
        )


class Block(NamedTuple):
    """The forward pass over some frames, as `log_kernels.forward` describes it."""

    alpha: Floats
    gains: Floats
    masses: Floats
    entries: Floats
    evidence: Floats  # levelled
    tops: Floats
    emissions: Floats

    def require_possible(self, offset: int) -> None:
        if self.gains.min() == -np.inf:
            raise ImpossibleTrack(offset + int(self.gains.argmin()))


class LogPasses:
    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self._unmixed = np.array_equal(chain.parameters.mixing, np.eye(chain.parameters.states))
        with np.errstate(divide="ignore"):
            self._log_mixing, self._log_initial = (
                np.log(chain.parameters.mixing),
                np.log(chain.parameters.initial),
            )
            self._log_stay, self._log_leave = np.log(chain.stay), np.log(chain.leave)

    def advance(self, log_evidence: Floats, symbols: Ints, before: Floats, best: bool = False) -> Block:
        """The block that follows the row `before` of alpha."""
        chain, frames = self.chain, len(symbols)
        evidence, tops = levelled(log_evidence)
        emissions = self._emissions(evidence)
        alpha, gains = np.empty((frames + 1, chain.cells)), np.empty(frames)
        masses, entries = np.empty((frames, len(chain.span_state))), np.empty(emissions.shape)
        alpha[0] = before
        log_kernels.forward(
            emissions,
            symbols,
            self._log_initial,
            self._log_stay,
            chain.leave,
            self._log_leave,
            chain.first_span,
            chain.span_cell,
            best,
            masses,
            entries,
            alpha,
            gains,
        )
        return Block(alpha, gains, masses, entries, evidence, tops, emissions)

    def beliefs(self, alpha: Floats) -> Floats:
        """The probability of each state, for each row of `alpha`."""
        weights = np.add.reduceat(np.exp(alpha), self.chain.first_cell[:-1], axis=1)
        return weights / np.einsum("ts->t", weights)[:, None]

    def log_likelihoods(self, piece: Piece) -> Floats:
        gains = [_closed_gains(piece, rows, block) for rows, block in self._forwards(piece)]
        return np.add.reduceat(np.concatenate(gains), piece.bounds[:-1])

    def filter(self, piece: Piece, states: Floats) -> None:
        for rows, block in self._forwards(piece):
            block.require_possible(piece.offset + rows.start)
            states[rows] = self.beliefs(block.alpha[1:])

    def trace(self, piece: Piece, draws: Floats | None, path: Ints) -> None:
        """Fill `path` with the best one, or with a sample if there are uniform `draws`."""
        cell_span = np.repeat(np.arange(len(self.chain.span_state)), np.diff(self.chain.span_cell))
        cell_state = self.chain.span_state[cell_span]
        after, room = np.array([-1, 0]), np.empty(len(cell_span))
        for rows, block in self._backwards(piece, best=draws is None):
            log_kernels.trace(
                block.alpha,
                piece.symbols[rows],
                self._log_stay,
                self._log_leave,
                cell_state,
                cell_span,
                np.empty(0) if draws is None else draws[rows],
                after,
                room,
                path[rows],
            )

    def smooth(self, piece: Piece, states: Floats, actions: Floats) -> Statistics:
        """The expected counts. Fills the posteriors `states` and `actions` too."""
        chain = self.chain
        counts, mixing = np.zeros(chain.leave.shape), np.zeros(chain.parameters.mixing.shape)
        states[:], actions[:] = 0, 0
        total, belief = 0.0, np.empty(0)
        for rows, block in self._backwards(piece):
            if not belief.size:
                belief = np.exp(block.alpha[-1]) / np.exp(block.alpha[-1]).sum()
            total += _closed_gains(piece, rows, block).sum()
            log_kernels.smooth(
                block.alpha,
                piece.symbols[rows],
                self._log_stay,
                self._log_leave,
                chain.first_span,
                chain.span_cell,
                block.masses,
                block.entries,
                np.empty(len(mixing)),
                belief,
                states[rows],
                counts,
            )
            log_kernels.attribute(
                block.evidence, self._log_mixing, block.emissions, states[rows], actions[rows], mixing
            )
        return Statistics(states[piece.bounds[:-1]].sum(axis=0), chain.by_class(counts), mixing, float(total))

    def _emissions(self, evidence: Floats) -> Floats:
        """log(sum_a mixing[state, a] * exp(evidence[t, a])), term by term where the plain sum underflows."""
        if self._unmixed:
            return evidence
        sums = np.zeros((len(evidence), self.chain.parameters.states))
        log_kernels.mix(np.exp(np.maximum(evidence, _LOWEST)), self.chain.parameters.mixing.T.copy(), sums)
        frames, states = np.divmod(np.flatnonzero(sums < log_kernels.SAFE), sums.shape[1])
        emissions = np.log(sums, out=sums)
        for some in blocks(len(frames), max(_BLOCK_VALUES // evidence.shape[1], 1)):
            terms = evidence[frames[some]] + self._log_mixing[states[some]]
            emissions[frames[some], states[some]] = np.logaddexp.reduce(terms, axis=1)
        return emissions

    def _forwards(self, piece: Piece, best: bool = False) -> Iterator[tuple[slice, Block]]:
        chain, frames = self.chain, len(piece.symbols)
        each_frame = chain.cells + len(chain.span_state) + 2 * sum(chain.parameters.mixing.shape)
        before: Floats = np.zeros(chain.cells)
        for rows in blocks(frames, max(_BLOCK_VALUES // each_frame, math.isqrt(frames))):
            block = self.advance(piece.log_evidence[rows], piece.symbols[rows], before, best)
            yield rows, block
            before = block.alpha[-1]

    def _backwards(self, piece: Piece, best: bool = False) -> Iterator[tuple[slice, Block]]:
        """The blocks from last to first. Only their first rows are kept, and the rest is computed again."""
        checkpoints = []
        for rows, block in self._forwards(piece, best):
            block.require_possible(piece.offset + rows.start)
            checkpoints.append((rows, block.alpha[0].copy()))
        yield rows, block
        for rows, before in reversed(checkpoints[:-1]):
            yield rows, self.advance(piece.log_evidence[rows], piece.symbols[rows], before, best)


def levelled(log_evidence: Floats) -> tuple[Floats, Floats]:
    """A float64 copy of the evidence less each row's maximum, and those maxima."""
    evidence, tops = np.array(log_evidence, dtype=np.float64, order="C"), np.empty(len(log_evidence))
    log_kernels.level(evidence, tops)
    return evidence, tops


def _closed_gains(piece: Piece, rows: slice, block: Block) -> Floats:
    """The gains plus what remains in alpha where a track ends, so that they sum to its log-likelihood."""
    ends = piece.bounds[(piece.bounds > rows.start) & (piece.bounds <= rows.stop)] - rows.start
    gains = block.gains.copy()
    gains[ends - 1] += np.log(np.exp(block.alpha[ends]).sum(axis=1))
    return gains
