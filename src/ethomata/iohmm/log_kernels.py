"""The recursions in logarithms, which no range of evidence can underflow. `chain` explains cells and spans.

Each kernel covers a block of frames. `alpha` is (frames + 1, cells): row t + 1 holds the log forward weights
of frame t less their maximum, and row 0 those of the frame before the block. A symbol of -1 starts a track.
"""

import math

import numpy as np

from ethomata.arrays import Floats, Ints
from ethomata.compiling import kernel

# A sum of probabilities above this has lost nothing that matters to underflow.
SAFE = 1e-280
# A term this many nats below another adds nothing to it in float64.
_FAINT = -40.0
_at = np.uint64  # an index that numba need not check for being negative


@kernel
def level(log_evidence: Floats, tops: Floats) -> None:
    """Take each row's maximum, which would drown the small terms, off it and into `tops`."""
    for t in range(len(tops)):
        top = -np.inf
        for action in range(log_evidence.shape[1]):
            top = log_evidence[t, action] if log_evidence[t, action] > top else top
        for action in range(log_evidence.shape[1]):
            log_evidence[t, action] -= top
        tops[t] = top


@kernel
def mix(weights: Floats, emit: Floats, sums: Floats) -> None:
    """sums += weights @ emit. BLAS would start threads of its own within ours, and stall."""
    for t in range(len(sums)):
        for action in range(len(emit)):
            weight = weights[t, action]
            for state in range(emit.shape[1]):
                sums[t, state] += weight * emit[action, state]


@kernel
def forward(
    emissions: Floats,
    symbols: Ints,
    log_initial: Floats,
    log_stay: Floats,
    leave: Floats,
    log_leave: Floats,
    first_span: Ints,
    span_cell: Ints,
    best: bool,
    masses: Floats,
    entries: Floats,
    alpha: Floats,
    gains: Floats,
) -> None:
    """Fill alpha[1:], and gains[t] with the maximum taken off; that is -inf where no path reaches frame t.

    Fills masses (frames, spans), the log weight of each span before frame t, and entries (frames, states),
    that of entering each state at t. With `best`, a weight is that of the best path, not the sum of all.
    """
    spans, states = masses.shape[1], entries.shape[1]
    for t in range(len(symbols)):
        starts, symbol = symbols[t] < 0, _at(symbols[t] if symbols[t] > 0 else 0)
        for state in range(states):
            entries[t, state] = -np.inf if best else 0.0
        for span in range(spans):
            low, high = _at(span_cell[span]), _at(span_cell[span + 1])
            mass = -np.inf
            for cell in range(low, high):
                mass = alpha[t, cell] if alpha[t, cell] > mass else mass
            if best:
                for state in range(states):
                    term = mass + log_leave[symbol, span, state]
                    entries[t, state] = term if term > entries[t, state] else entries[t, state]
            elif mass > -np.inf:
                if high - low > 1:
                    total = 0.0
                    for cell in range(low, high):
                        if alpha[t, cell] - mass > _FAINT:
                            total += math.exp(alpha[t, cell] - mass)
                    mass += math.log(total)
                weight = math.exp(mass)
                for state in range(states):
                    entries[t, state] += weight * leave[symbol, span, state]
            masses[t, span] = mass

        top = -np.inf
        for state in range(states):
            arriving = entries[t, state]
            if starts:
                arriving = log_initial[state]
            elif not best and arriving > SAFE:
                arriving = math.log(arriving)
            elif not best:
                peak, total = -np.inf, 0.0
                for span in range(spans):
                    term = masses[t, span] + log_leave[symbol, span, state]
                    if term > peak:
                        peak, total = term, 1.0 + total * math.exp(peak - term)
                    elif term - peak > _FAINT:
                        total += math.exp(term - peak)
                arriving = peak + math.log(total)
            entries[t, state] = here = arriving
            for span in range(_at(first_span[state]), _at(first_span[state + 1])):
                stay = -np.inf if starts else log_stay[symbol, span]
                for cell in range(_at(span_cell[span]), _at(span_cell[span + _at(1)])):
                    here, arriving = arriving, alpha[t, cell] + stay
                    alpha[t + 1, cell] = weight = here + emissions[t, state]
                    top = weight if weight > top else top
            # The oldest cell keeps its own weight as well.
            weight = here if here > arriving else arriving
            if not best and -abs(here - arriving) > _FAINT:
                weight += math.log(1.0 + math.exp(-abs(here - arriving)))
            weight += emissions[t, state]
            alpha[t + 1, span_cell[first_span[state + 1]] - 1] = weight
            top = weight if weight > top else top
        gains[t] = top
        for column in range(alpha.shape[1]):
            alpha[t + 1, column] = alpha[t + 1, column] - top if top > -np.inf else 0.0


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
    """Hand `belief`, the posterior over cells, back from the block's last frame to the one before its first.

    Adds to the posteriors `states` (frames, states) and to `counts` (symbols, spans, states).
    """
    for t in range(len(symbols) - 1, -1, -1):
        symbol, before = symbols[t], alpha[t]
        for state in range(len(entered)):
            for cell in range(span_cell[first_span[state]], span_cell[first_span[state + 1]]):
                states[t, state] += belief[cell]
        if symbol < 0:
            total = 0.0
            for cell in range(len(belief)):
                total += math.exp(before[cell])
            for cell in range(len(belief)):
                belief[cell] = math.exp(before[cell]) / total
            continue
        for state in range(len(entered)):
            # The oldest cell is a span of its own, and its belief came from itself or from the age before.
            oldest = first_span[state + 1] - 1
            last = span_cell[oldest]
            kept = before[last] + log_stay[symbol, oldest]
            came = entries[t, state]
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
        for span in range(masses.shape[1]):
            leaving = 0.0
            for state in range(len(entered)):
                if entered[state] > 0.0:
                    share = math.exp(masses[t, span] + log_leave[symbol, span, state] - entries[t, state])
                    counts[symbol, span, state] += entered[state] * share
                    leaving += entered[state] * share
            if leaving > 0.0:
                for cell in range(span_cell[span], span_cell[span + 1]):
                    belief[cell] += leaving * math.exp(before[cell] - masses[t, span])


@kernel
def attribute(
    evidence: Floats, log_mixing: Floats, emissions: Floats, states: Floats, actions: Floats, counts: Floats
) -> None:
    """Share each state's posterior between its actions; adds to `actions` and `counts` (states, actions)."""
    for t in range(len(evidence)):
        for state in range(len(counts)):
            if states[t, state] > 0.0:
                for action in range(evidence.shape[1]):
                    share = math.exp(evidence[t, action] - emissions[t, state] + log_mixing[state, action])
                    actions[t, action] += states[t, state] * share
                    counts[state, action] += states[t, state] * share
