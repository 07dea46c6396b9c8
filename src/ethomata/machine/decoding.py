"""Which state and action each frame was in, given the evidence of its whole track."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ethomata import iohmm
from ethomata.arrays import Floats, Ints
from ethomata.machine.switching import Switching
from ethomata.machine.symbols import rank_weights, symbols_of, transitions
from ethomata.machine.tables import action_weights, rule_tables
from ethomata.world.episodes import Episodes

# The least chance that detection errs on a frame.
LEAST_ERROR = 1e-4


class Decoded(NamedTuple):
    """By row: the state, the action that it runs, and the probability of that action."""

    states: Ints
    actions: Ints
    probability: Floats
    log_likelihood: float


class Problem(NamedTuple):
    """The arguments of the engine's inference, with one column of evidence for each state."""

    parameters: iohmm.Parameters
    log_evidence: Floats
    symbols: Ints
    lengths: Ints


def decode(switching: Switching, actions: Sequence[str], episodes: Episodes, evidence: Floats) -> Decoded:
    """`evidence` is (rows, actions), in logs. A row gets its likeliest action and a state that runs it."""
    problem, level = problem_of(switching, actions, episodes, evidence)
    found = iohmm.posteriors(*problem)
    runs = action_weights([state.runs for state in switching.states], list(actions))
    single, by_state = runs.max(1) == 1, np.ascontiguousarray(found.states.T)
    beliefs = (runs * single[:, None]).T @ by_state
    for state in np.flatnonzero(~single):
        weights = runs[state, :, None] * (levelled(evidence)[0] + 1e-30)
        beliefs += by_state[state] * weights / weights.sum(0)
    chosen = beliefs.argmax(0)
    states = runs.argmax(0)[chosen]
    for action in np.flatnonzero(np.count_nonzero(runs, axis=0) > 1):
        rows, runners = np.flatnonzero(chosen == action), np.flatnonzero(runs[:, action])
        states[rows] = runners[by_state[runners[:, None], rows].argmax(0)]
    return Decoded(states, chosen, np.minimum(beliefs.max(0), 1), found.log_likelihood + level)


def log_likelihood(switching: Switching, actions: Sequence[str], episodes: Episodes, evidence: Floats) -> float:
    problem, level = problem_of(switching, actions, episodes, evidence)
    return float(iohmm.log_likelihood(*problem).sum()) + level


def problem_of(
    switching: Switching, actions: Sequence[str], episodes: Episodes, evidence: Floats, timed: bool = True
) -> tuple[Problem, float]:
    """The problem, and the constant that its log-likelihood lacks."""
    symbols, states = symbols_of(switching, episodes.layout, episodes.senses, timed), switching.states
    runs = action_weights([state.runs for state in states], list(actions))
    mixing = action_weights([state.mixing or state.runs for state in states], list(actions))
    by_state, level = state_evidence(evidence, runs, mixing)
    shares = np.array([state.share + state.starts for state in states]) + 0.01
    table = transitions(rank_weights(switching, symbols), rule_tables(switching).chances)
    parameters = iohmm.Parameters(shares / shares.sum(), table, np.eye(len(states)), symbols.ages)
    return Problem(parameters, by_state, symbols.of_rows, episodes.lengths), level


def state_evidence(evidence: Floats, runs: Floats, mixing: Floats) -> tuple[Floats, float]:
    """Log evidence (rows, states) less a constant, and the constant. Detection may err; a label may not."""
    likelihoods, tops = levelled(evidence)
    mixing = mixing * (1 - LEAST_ERROR) + LEAST_ERROR / mixing.shape[1]
    by_state = np.log(mixing.astype(np.float32) @ likelihoods)
    if evidence.min(initial=0) == -np.inf:
        possible = (runs > 0).astype(np.float32) @ (evidence > -np.inf).astype(np.float32).T > 0
        by_state[~possible & possible.any(0)] = -np.inf
    return np.ascontiguousarray(by_state.T), float(tops.sum(dtype=np.float64))


def levelled(evidence: Floats) -> tuple[Floats, Floats]:
    """Likelihoods (actions, rows) as shares of each row's top, and its logarithm. A blank row is all 1."""
    columns = np.array(evidence.T, np.float32, order="C")
    tops = columns.max(0)
    blank = ~np.isfinite(tops)
    columns[:, blank], tops[blank] = 0, 0
    columns -= tops
    return np.exp(np.maximum(columns, -60, out=columns), out=columns), tops
