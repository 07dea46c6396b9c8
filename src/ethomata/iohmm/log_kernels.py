"""The recursions in logarithms, which no range of evidence can underflow. `chain` explains cells and spans.

Each kernel covers a block of frames. `alpha` is (frames + 1, cells): row t + 1 holds the log forward weights of
frame t less their maximum, and row 0 those of the frame before the block. A symbol of -1 starts a track.
"""

import math

import numpy as np

from ethomata.arrays import Floats, Ints
from ethomata.compiling import kernel

# A sum of probabilities above this has lost nothing that matters to underflow.
_SAFE = 1e-280
# A term this many nats below another adds nothing to it in float64.
_FAINT = -40.0


@kernel
def _total(terms: Floats, start: int, stop: int, best: bool) -> float:
    """log(sum(exp(terms[start:stop]))), or their maximum if `best`."""
    top = -np.inf
    for k in range(start, stop):
        top = terms[k] if terms[k] > top else top
    if best or stop - start == 1 or top == -np.inf:
        return top
    total = 0.0
    for k in range(start, stop):
        if terms[k] - top > _FAINT:
            total += math.exp(terms[k] - top)
    return top + math.log(total)


@kernel
def _product(logs: Floats, tables: Floats, log_tables: Floats, which: int, best: bool, out: Floats) -> None:
    """out[j] = log(sum_i exp(logs[i]) * tables[which, i, j]), or the largest term if `best`."""
    rows, columns = tables.shape[1], tables.shape[2]
    top = -np.inf
    for i in range(rows):
        top = logs[i] if logs[i] > top else top
    for j in range(columns):
        out[j] = 0.0
    if not best and top > -np.inf:
        for i in range(rows):
            weight = math.exp(logs[i] - top)
            for j in range(columns):
                out[j] += weight * tables[which, i, j]
    for j in range(columns):
        if out[j] > _SAFE:
            out[j] = top + math.log(out[j])
            continue
        peak = -np.inf
        for i in range(rows):
            term = logs[i] + log_tables[which, i, j]
            peak = term if term > peak else peak
        if not best and peak > -np.inf:
            total = 0.0
            for i in range(rows):
                total += math.exp(logs[i] + log_tables[which, i, j] - peak)
            peak += math.log(total)
        out[j] = peak


@kernel
def forward(
    evidence: Floats,
    symbols: Ints,
    emit: Floats,
    log_emit: Floats,
    log_initial: Floats,
    log_stay: Floats,
    leave: Floats,
    log_leave: Floats,
    first_span: Ints,
    span_cell: Ints,
    best: bool,
    masses: Floats,
    entries: Floats,
    emissions: Floats,
    alpha: Floats,
    gains: Floats,
) -> None:
    """Fill alpha[1:], and gains[t] with the maximum taken off; that is -inf where no path reaches frame t.

    `emit` is (1, actions, states). With `best`, a cell's weight is that of its best path alone.
    masses (spans,), entries (states,) and emissions (states,) are room to work in.
    """
    for t in range(len(symbols)):
        symbol, before, now = np.int64(symbols[t]), alpha[t], alpha[t + 1]
        _product(evidence[t], emit, log_emit, np.int64(0), np.bool_(False), emissions)
        if symbol >= 0:
            for span in range(len(masses)):
                masses[span] = _total(before, span_cell[span], span_cell[span + 1], best)
            _product(masses, leave, log_leave, symbol, best, entries)
        top = -np.inf
        for state in range(len(entries)):
            arriving = entries[state] if symbol >= 0 else log_initial[state]
            here = -np.inf
            last = span_cell[first_span[state + 1]] - 1
            for span in range(first_span[state], first_span[state + 1]):
                stay = log_stay[symbol, span] if symbol >= 0 else -np.inf
                for cell in range(span_cell[span], span_cell[span + 1]):
                    here, arriving = arriving, before[cell] + stay
                    now[cell] = here + emissions[state]
                    top = now[cell] if now[cell] > top else top
            # The oldest cell keeps its own weight as well.
            high, low = (here, arriving) if here > arriving else (arriving, here)
            if not best and low - high > _FAINT:
                high += math.log(1.0 + math.exp(low - high))
            now[last] = high + emissions[state]
            top = now[last] if now[last] > top else top
        gains[t] = top
        for cell in range(len(now)):
            now[cell] = now[cell] - top if top > -np.inf else 0.0


@kernel
def trace(
    alpha: Floats,
    symbols: Ints,
    log_stay: Floats,
    log_leave: Floats,
    cell_state: Ints,
    cell_span: Ints,
    draws: Floats,
    after: Ints,
    weights: Floats,
    path: Ints,
) -> None:
    """Walk back, taking each frame's best cell, or a random one if there are uniform `draws` (frames,).

    `after` holds the symbol and the cell of the frame after the block, and is left with those of its first.
    """
    symbol, target = after[0], after[1]
    cells = len(cell_state)
    for t in range(len(symbols) - 1, -1, -1):
        state = cell_state[target]
        entered = target == 0 or cell_state[target - 1] != state
        oldest = target == cells - 1 or cell_state[target + 1] != state
        start, stop = (0, cells) if symbol < 0 or entered else (target - 1, target + 1)
        chosen, top = start, -np.inf
        for cell in range(start, stop):
            weight = alpha[t + 1, cell]
            if symbol >= 0:
                stays = cell_state[cell] == state and (cell == target - 1 or (cell == target and oldest))
                span = cell_span[cell]
                weight += log_stay[symbol, span] if stays else log_leave[symbol, span, state]
            weights[cell] = weight
            if weight > top:
                chosen, top = cell, weight
        if len(draws) > 0:
            total = 0.0
            for cell in range(start, stop):
                total += math.exp(weights[cell] - top)
                weights[cell] = total
            for cell in range(start, stop):
                if weights[cell] > draws[t] * total:
                    chosen = cell
                    break
        symbol, target = symbols[t], chosen
        path[t] = cell_state[chosen]
    after[0], after[1] = symbol, target


@kernel
def smooth(
    alpha: Floats,
    symbols: Ints,
    log_stay: Floats,
    leave: Floats,
    log_leave: Floats,
    first_span: Ints,
    span_cell: Ints,
    masses: Floats,
    entries: Floats,
    entered: Floats,
    belief: Floats,
    states: Floats,
    counts: Floats,
) -> None:
    """Hand `belief`, the posterior over cells, back from the block's last frame to the frame before its first.

    Adds to the posteriors `states` (frames, states) and to `counts` (symbols, spans, states).
    """
    summed = np.bool_(False)
    for t in range(len(symbols) - 1, -1, -1):
        symbol, before = np.int64(symbols[t]), alpha[t]
        for state in range(len(entries)):
            for cell in range(span_cell[first_span[state]], span_cell[first_span[state + 1]]):
                states[t, state] += belief[cell]
        if symbol < 0:
            total = _total(before, np.int64(0), len(before), summed)
            for cell in range(len(belief)):
                belief[cell] = math.exp(before[cell] - total)
            continue
        for span in range(len(masses)):
            masses[span] = _total(before, span_cell[span], span_cell[span + 1], summed)
        _product(masses, leave, log_leave, symbol, summed, entries)
        for state in range(len(entries)):
            # The oldest cell is a span of its own, and its belief came from itself or from the age before.
            oldest = first_span[state + 1] - 1
            last = span_cell[oldest]
            kept = before[last] + log_stay[symbol, oldest]
            came = entries[state]
            if oldest > first_span[state]:
                came = before[last - 1] + log_stay[symbol, oldest - 1]
            passing = 0.0
            if belief[last] > 0.0:
                passing = belief[last] / (1.0 + math.exp(kept - came))
                belief[last] /= 1.0 + math.exp(came - kept)
            counts[symbol, oldest, state] += belief[last]
            for span in range(oldest - 1, first_span[state] - 1, -1):
                for cell in range(span_cell[span + 1] - 1, span_cell[span] - 1, -1):
                    counts[symbol, span, state] += passing
                    belief[cell], passing = passing, belief[cell]
            entered[state] = passing
        for span in range(len(masses)):
            leaving = 0.0
            for state in range(len(entries)):
                if entered[state] > 0.0:
                    share = math.exp(masses[span] + log_leave[symbol, span, state] - entries[state])
                    counts[symbol, span, state] += entered[state] * share
                    leaving += entered[state] * share
            if leaving > 0.0:
                for cell in range(span_cell[span], span_cell[span + 1]):
                    belief[cell] += leaving * math.exp(before[cell] - masses[span])


@kernel
def attribute(
    evidence: Floats,
    emit: Floats,
    log_emit: Floats,
    states: Floats,
    emissions: Floats,
    actions: Floats,
    counts: Floats,
) -> None:
    """Share each state's posterior between its actions, adding to `actions` and `counts` (states, actions)."""
    for t in range(len(evidence)):
        _product(evidence[t], emit, log_emit, np.int64(0), np.bool_(False), emissions)
        for state in range(len(emissions)):
            if states[t, state] > 0.0:
                for action in range(evidence.shape[1]):
                    share = math.exp(evidence[t, action] - emissions[state] + log_emit[0, action, state])
                    actions[t, action] += states[t, state] * share
                    counts[state, action] += states[t, state] * share
