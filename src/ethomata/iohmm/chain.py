"""The chain with time in state unrolled.

A *cell* is a state at one age. A state has a cell for each age from 1 to its *depth*, and the last holds all
greater ages too. A *span* is the run of a state's cells that share an age class, and so a row of transitions.
Without ages, states, spans and cells are the same thing.
"""

from dataclasses import dataclass

import numpy as np

from ethomata.arrays import Bools, Floats, Ints
from ethomata.errors import InputError
from ethomata.iohmm.parameters import Parameters

_MOST_CELLS = 100_000


@dataclass(frozen=True, eq=False)
class Chain:
    parameters: Parameters
    first_cell: Ints  # (states + 1,)
    first_span: Ints  # (states + 1,)
    span_cell: Ints  # (spans + 1,) each span's first cell
    span_state: Ints  # (spans,)
    span_class: Ints  # (spans,)
    stay: Floats  # (symbols, spans)
    leave: Floats  # (symbols, spans, states), 0 towards the span's own state

    @property
    def cells(self) -> int:
        return int(self.first_cell[-1])

    def by_class(self, span_counts: Floats) -> Floats:
        """Counts (symbols, spans, states) in the shape of the transitions."""
        symbols, states = self.parameters.symbols, self.parameters.states
        counts = np.zeros((symbols, self.parameters.classes, states, states))
        counts[:, self.span_class, self.span_state] = span_counts
        return counts.reshape(-1, states, states)


def ages_that_matter(rows: Floats | Ints, classes: int) -> Bools:
    """Whether the rows (symbols * classes, states, ...) change at each age, as (ages, states)."""
    table = rows.reshape(len(rows) // classes, classes, rows.shape[1], -1)
    return np.asarray((table[:, 1:] != table[:, :-1]).any(axis=(0, 3)))


def depths_of(parameters: Parameters, longest: float, counted: Bools | bool = False) -> Ints:
    """The least depths that serve tracks of `longest` frames and tell apart the `counted` ages."""
    ages = np.array(parameters.ages, dtype=np.int64)[:, None]
    needed = ages_that_matter(parameters.transitions, parameters.classes) | counted
    depths = np.where(needed & (ages < longest), ages, 1).max(axis=0, initial=1)
    if depths.max() > _MOST_CELLS or depths.sum() > _MOST_CELLS:
        raise InputError(
            f"ages: {parameters.ages} unroll the states into more than {_MOST_CELLS:,} ages in all. "
            "Use smaller ages, or fewer frames a second."
        )
    return depths


def unroll(parameters: Parameters, longest: float, counted: Bools | bool = False) -> Chain:
    depths, ages = depths_of(parameters, longest, counted), np.array(parameters.ages, dtype=np.int64)
    youngest = np.concatenate([[1], ages])
    occurs = np.append(youngest[:-1] < ages, True)
    span_state, span_class = np.nonzero(occurs & (youngest <= depths[:, None]))
    span_state, span_class = span_state.copy(), span_class.copy()
    first_cell = np.concatenate([[0], np.cumsum(depths)])
    span_cell = np.append(first_cell[span_state] + youngest[span_class] - 1, first_cell[-1])
    first_span = np.searchsorted(span_state, np.arange(parameters.states + 1))

    table = parameters.transitions.reshape(parameters.symbols, parameters.classes, parameters.states, -1)
    leave = np.ascontiguousarray(table[:, span_class, span_state])
    spans = np.arange(len(span_state))
    stay = np.ascontiguousarray(leave[:, spans, span_state])
    leave[:, spans, span_state] = 0
    return Chain(parameters, first_cell, first_span, span_cell, span_state, span_class, stay, leave)
