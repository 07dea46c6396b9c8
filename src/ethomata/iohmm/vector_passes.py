"""Lays the model out for the vector kernels, shares the tracks between threads, and reads the results."""

import ctypes
import math
from bisect import bisect_right
from itertools import pairwise

import numpy as np

from ethomata.arrays import Bools, Floats, Ints
from ethomata.iohmm.log_passes import levelled
from ethomata.iohmm.observations import Observations
from ethomata.iohmm.parameters import Parameters, Statistics
from ethomata.iohmm.vector_kernels import FLOOR, GROUP, share_out, sweep, sweep_ages
from ethomata.threads import blocks, in_threads, thread_count

# Weights are stored this much too large, so that float32 holds all of them down to FLOOR.
_HEADROOM = 2.0**120
# The share of a track's likelihood that may be in doubt.
_DOUBT = 1e-9
_MOST_WIDTH = 256
# Sizes in numbers: what fits a core's cache, the most room for ages, and the least work worth a thread.
_CACHED, _MOST_ROOM, _WORTH_SHARING = 2**15, 2**25, 2**17


def weigh(seen: Observations) -> tuple[Floats, Floats]:
    """The weights exp(levelled evidence) * _HEADROOM, and what levelling took off each track."""
    values = np.empty((seen.frames, _padded(seen.actions, GROUP)), dtype=seen.log_evidence.dtype)
    tops = np.empty(seen.frames)

    def fill(run: slice) -> None:
        for rows in blocks(run.stop - run.start, max(_CACHED // seen.actions, 1)):
            block, tops[run][rows] = levelled(seen.log_evidence[run][rows])
            np.exp(np.maximum(block, math.log(FLOOR) - 1, out=block), out=block)
            block *= _HEADROOM * (block >= FLOOR)
            values[run][rows, : seen.actions] = block
        values[run, seen.actions :] = 0

    in_threads(fill, blocks(seen.frames, max(_WORTH_SHARING // seen.actions, 1)))
    return values, np.add.reduceat(tops, seen.bounds[:-1])


def width_for(parameters: Parameters) -> int:
    """Few widths, because each is compiled."""
    if parameters.states <= GROUP and parameters.actions <= GROUP:
        return GROUP
    return _padded(parameters.states, 8 if parameters.states <= 32 else 32)


def can_sweep(parameters: Parameters, depth: int, longest: int) -> bool:
    width = width_for(parameters)
    return width <= _MOST_WIDTH and width * depth * math.isqrt(longest) <= _MOST_ROOM


class VectorPass:
    """One pass over all tracks, with a slot of counts for each piece between `cuts`.

    `proven` tells for which tracks the results hold. Pieces are the same for any number of threads, and their
    counts are added in order, so the threads leave no trace in the rounding.
    """

    def __init__(
        self,
        seen: Observations,
        weights: Floats,
        parameters: Parameters,
        depth: int,
        cuts: Ints,
        *,
        counting: bool = False,
        keeping: bool = False,
    ) -> None:
        self._seen, self._weights, self._parameters = seen, weights, parameters
        self._depth, self._cuts = depth, cuts
        self._width = width = width_for(parameters)
        oldest = bisect_right(parameters.ages, depth)
        self._classes = slice(0 if depth > 1 else oldest, oldest + 1)
        self._tables, self._emit = self._lay_out()
        slots = len(cuts) - 1 if counting else 0
        self._counts = _zeros(slots * (len(self._tables) // 2), width + 1, width)
        self._mixing = _zeros(slots, *self._emit.shape[1:])
        self._firsts, self.log_likelihoods = np.empty((seen.tracks, width)), np.empty(seen.tracks)
        self._shares = np.empty((seen.frames if keeping else 0, width))
        self._slots = np.arange(len(cuts) - 1).repeat(cuts[1:] - cuts[:-1])
        in_threads(self._run, self._runs())
        self.proven: Bools = np.abs(self._firsts.sum(axis=1) - 1) < _DOUBT

    def statistics(self, pieces: Bools | slice) -> Statistics:
        """The expected counts of the chosen pieces together."""
        parameters, states = self._parameters, self._parameters.states
        by_slot = self._counts.reshape(len(self._mixing), parameters.symbols, -1, self._width + 1, self._width)
        summed = by_slot[pieces].sum(axis=0)
        if self._depth > 1:
            summed[..., range(states), range(states)] = summed[..., -1, :states]
        counts = np.zeros((parameters.symbols, parameters.classes, states, states))
        counts[:, self._classes] = summed[..., :states, :states]
        mixing = self._mixing[pieces].sum(axis=0)[: parameters.actions, :states].T
        if isinstance(pieces, slice):
            tracks: Bools | slice = slice(self._cuts[pieces.start], self._cuts[pieces.stop])
        else:
            tracks = pieces[self._slots]
        return Statistics(
            self._firsts[tracks].sum(axis=0)[:states],
            counts.reshape(parameters.transitions.shape) * parameters.transitions,
            mixing * (parameters.mixing / _HEADROOM),
            float(self.log_likelihoods[tracks].sum()),
        )

    def posteriors(self, states: Floats, actions: Floats) -> None:
        """Fill (frames, states) and (frames, actions)."""

        def fill(rows: slice) -> None:
            share_out(self._shares[rows], self._weights[rows], self._emit, states[rows], actions[rows])

        in_threads(fill, blocks(len(states), _WORTH_SHARING // self._width))

    def _lay_out(self) -> tuple[Floats, Floats]:
        parameters, states = self._parameters, self._parameters.states
        used = parameters.transitions.reshape(parameters.symbols, -1, states, states)[:, self._classes]
        used = _floored(used).reshape(-1, states, states)
        tables = _zeros(2 * len(used) + 1, self._width + 1, self._width)
        if self._depth > 1:
            tables[: len(used), -1, :states] = used[:, range(states), range(states)]
            used[:, range(states), range(states)] = 0
        tables[: len(used), :states, :states] = used
        tables[len(used) : -1, :states, :states] = used.transpose(0, 2, 1)
        tables[-1, 0, :states] = _floored(parameters.initial)
        emit = _zeros(1, self._weights.shape[1], self._width)
        emit[0, : parameters.actions, :states] = _floored(parameters.mixing.T) / _HEADROOM
        return tables, emit

    def _runs(self) -> list[tuple[int, int]]:
        """Whole pieces for each thread, as track numbers, with about equal frames."""
        seen, threads = self._seen, thread_count()
        if seen.frames * self._width * self._depth < _WORTH_SHARING:
            return [(0, seen.tracks)]
        starts = seen.bounds[self._cuts]
        doubled_middles = starts[:-1] + starts[1:]
        ends = doubled_middles.searchsorted([2 * seen.frames * k // threads for k in range(threads + 1)])
        return list(pairwise(sorted(set(self._cuts[ends].tolist()))))

    def _run(self, run: tuple[int, int]) -> None:
        seen, width, depth, (first, last) = self._seen, self._width, self._depth, run
        arguments = (
            (0.0,) * width,
            self._weights,
            seen.symbols,
            seen.bounds[first : last + 1],
            self._slots[first:last],
            self._tables,
            self._emit,
            self._counts,
            self._mixing,
            self._firsts[first:last],
            self.log_likelihoods[first:last],
            self._shares,
        )
        if depth == 1:
            sweep(*arguments, _empty(2 * seen.longest, width), np.empty(2 * seen.longest))
            return
        chunk = max(_CACHED // (depth * width), math.isqrt(seen.longest))
        edges = np.array([0, *(age - 1 for age in self._parameters.ages if age <= depth), depth])
        priors, checkpoints = (
            _empty(chunk + 1, depth + 1, width),
            _empty(seen.longest // chunk, depth + 1, width),
        )
        sweep_ages(*arguments, priors, np.empty(seen.longest), checkpoints, _zeros(depth + 1, width), edges)


def _floored(probabilities: Floats) -> Floats:
    return probabilities * (probabilities >= FLOOR)


def _padded(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def _empty(*shape: int) -> Floats:
    """An array that starts on a cache line, since a vector that straddles two costs double."""
    size = math.prod(shape)
    room = np.empty(size + 8)
    skip = -ctypes.addressof(ctypes.c_char.from_buffer(room.data)) % 64 // 8
    return room[skip : skip + size].reshape(shape)


def _zeros(*shape: int) -> Floats:
    array = _empty(*shape)
    array.fill(0)
    return array
