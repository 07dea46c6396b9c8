"""The M-step, and the constraints that it keeps: tied rows, forbidden and pinned transitions."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ethomata.arrays import Bools, Floats, Ints
from ethomata.errors import InputError
from ethomata.iohmm.checking import amount, numbers, spread, whole_numbers
from ethomata.iohmm.parameters import SLACK, Parameters, Statistics, require_parameters

PSEUDO_COUNT = 0.1
# Counts below this are the E-step's rounding, and say nothing.
_NOTHING = 1e-30


@dataclass(frozen=True, eq=False)
class Constraints:
    """Each row of the transitions belongs to a group, and a group has one distribution."""

    group: Ints  # (blocks, states)
    slots: Ints  # (blocks * states * states,) each transition's place in a flat (groups, states) table
    free: Bools  # (groups, states)
    fixed: Floats  # (groups, states), 0 where free
    room: Floats  # (groups, 1) the probability that the free entries share
    stays: Bools  # (groups, states) the free self-transitions
    idle: Floats  # (groups, states) how they share it when there are no counts at all

    def transitions(self, counts: Floats, pseudo_count: float = 0.0) -> Floats:
        """The most probable transitions that keep the constraints."""
        pooled = np.bincount(self.slots, counts.ravel(), self.free.size).reshape(self.free.shape)
        shares = _normalised(pooled * self.free + pseudo_count * self.stays, self.idle)
        return (self.fixed + self.room * shares)[self.group]


def constrain(
    blocks: int, states: int, tying: ArrayLike | None, allowed: ArrayLike | None, pinned: ArrayLike | None
) -> Constraints:
    shape = (blocks, states, states)
    fixed = _fixed_entries(shape, allowed, pinned).reshape(-1, states)
    owner = np.tile(np.arange(states), blocks)
    group = leaders = np.arange(blocks * states)
    if tying is not None:
        ties = whole_numbers("tying", tying)
        if ties.ndim != 2:
            raise InputError(f"tying: has shape {ties.shape}. Pass (symbols, states), here {shape[:2]}.")
        # Rows that are forbidden or pinned differently cannot be one row, so they are tied apart.
        keys = np.column_stack([spread("tying", ties, shape[:2]).ravel(), owner, fixed.view(np.int64)])
        rows = keys.view(np.dtype((np.void, keys.strides[0]))).ravel()
        _, leaders, group = np.unique(rows, return_index=True, return_inverse=True)
    free = fixed[leaders] < 0
    values = np.where(free, 0.0, fixed[leaders])
    stays = free & (owner[leaders, None] == np.arange(states))
    idle = _normalised(np.where(stays.any(axis=1, keepdims=True), stays, free).astype(float), values)
    room = np.maximum(1 - values.sum(axis=1, keepdims=True), 0)
    slots = (group[:, None] * states + np.arange(states)).ravel()
    return Constraints(group.reshape(blocks, states), slots, free, values, room, stays, idle)


def _fixed_entries(shape: tuple[int, int, int], allowed: ArrayLike | None, pinned: ArrayLike | None) -> Floats:
    """The value of each forbidden or pinned transition, and -1 for each free one."""
    fixed = np.full(shape, -1.0)
    if pinned is not None:
        pins = spread("pinned", numbers("pinned", pinned), shape)
        if (pins < 0).any():
            raise InputError("pinned: holds a negative value. Pass probabilities, and NaN where free.")
        np.copyto(fixed, np.abs(pins), where=~np.isnan(pins))
    if allowed is not None:
        forbidden = spread("allowed", numbers("allowed", allowed), shape) == 0
        if (clashes := np.argwhere(forbidden & (fixed > 0))).size:
            raise InputError(f"pinned{clashes[0].tolist()}: is above 0 but not allowed. Drop one of the two.")
        fixed[forbidden] = 0
    totals = np.maximum(fixed, 0).sum(axis=2)
    if (wrong := np.argwhere((totals > 1 + SLACK) | ((totals < 1 - SLACK) & (fixed >= 0).all(axis=2)))).size:
        block, state = wrong[0]
        raise InputError(
            f"transitions[{block}, {state}]: cannot sum to 1, as its pinned and forbidden entries come to "
            f"{totals[block, state]:g}. Pin less, or leave an entry free."
        )
    return fixed


@dataclass(frozen=True, eq=False)
class Update:
    """An M-step whose options are checked."""

    constraints: Constraints
    pseudo_count: float
    fix_mixing: bool
    fix_initial: bool

    def __call__(self, statistics: Statistics, previous: Parameters) -> Parameters:
        return previous.updated(
            previous.initial if self.fix_initial else _normalised(statistics.initial, previous.initial),
            self.constraints.transitions(statistics.transitions, self.pseudo_count),
            previous.mixing if self.fix_mixing else _normalised(statistics.mixing, previous.mixing),
        )


def maximise(
    statistics: Statistics,
    previous: Parameters,
    *,
    tying: ArrayLike | None = None,
    allowed: ArrayLike | None = None,
    pinned: ArrayLike | None = None,
    fix_mixing: bool = False,
    fix_initial: bool = False,
    pseudo_count: float = PSEUDO_COUNT,
) -> Parameters:
    """The M-step, with the options of `fit`. A state that never occurs keeps its previous mixing."""
    require_parameters(previous)
    shapes = (previous.transitions.shape, previous.mixing.shape)
    if not isinstance(statistics, Statistics) or (statistics.transitions.shape, statistics.mixing.shape) != shapes:
        raise InputError("statistics: do not match the parameters. Pass what `expect` gave for them, summed.")
    if not all(
        np.isfinite(part).all() and (part >= 0).all()
        for part in (statistics.initial, statistics.transitions, statistics.mixing)
    ):
        raise InputError("statistics: hold a negative or undefined count. Pass what `expect` gave.")
    constraints = constrain(len(previous.transitions), previous.states, tying, allowed, pinned)
    return Update(constraints, amount("pseudo_count", pseudo_count), fix_mixing, fix_initial)(statistics, previous)


def _normalised(counts: Floats, otherwise: Floats) -> Floats:
    totals = counts.sum(axis=-1, keepdims=True)
    return np.divide(counts, totals, out=otherwise.copy(), where=totals > _NOTHING)
