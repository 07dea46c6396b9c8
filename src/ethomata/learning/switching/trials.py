"""Try a change to the rules on the stretches of track that it concerns."""

from typing import NamedTuple

import numpy as np

from ethomata import iohmm
from ethomata.arrays import Floats, Ints
from ethomata.learning.switching.draft import Draft, assemble
from ethomata.learning.switching.history import History
from ethomata.machine.decoding import Problem, state_evidence
from ethomata.machine.symbols import rank_weights, symbols_of, transitions
from ethomata.machine.tables import rule_tables
from ethomata.world.episodes import rows_of_stretches

MARGIN = 25
# Here detection is taken to err this often, so that a few odd frames cannot prove a rule.
_ERROR = 0.01
_RULED_OUT = -30.0


class Excerpt(NamedTuple):
    """Stretches of rows end to end, with their evidence by state and their symbols' rank weights."""

    rows: Ints
    lengths: Ints
    evidence: Floats
    symbols: Ints
    weights: Floats

    def log_likelihood(self, chances: Floats) -> float:
        return float(iohmm.log_likelihood(*self._problem(chances)).sum())

    def best_path(self, chances: Floats) -> Ints:
        return iohmm.viterbi(*self._problem(chances))

    def _problem(self, chances: Floats) -> Problem:
        same = np.eye(len(chances))
        parameters = iohmm.Parameters(same.mean(0), transitions(self.weights, chances), same)
        return Problem(parameters, self.evidence, self.symbols, self.lengths)


class Trial:
    """The draft's rules as counted along the path. Tests of time in state are left unknown."""

    def __init__(self, draft: Draft, history: History) -> None:
        self.made = assemble(draft, history)
        self.tables = rule_tables(self.made.switching)
        self._history = history
        self._runs = np.array([node.runs for node in draft.nodes])
        mixing = np.array([node.mixing for node in draft.nodes])
        self._mixing = mixing * (1 - _ERROR) + _ERROR / len(draft.actions)

    def around(self, centres: Ints, evidence: Floats) -> Excerpt:
        """The rows within MARGIN of these. A stretch's ends are held to the path, to keep its memory."""
        episodes, path = self._history.setting.episodes, self._history.path
        tracks = episodes.tracks[centres]
        firsts = np.maximum(centres - MARGIN, episodes.starts[tracks])
        stops = np.minimum(centres + MARGIN, (episodes.starts + episodes.lengths)[tracks])
        begins = np.append(True, firsts[1:] >= stops[:-1])
        firsts, tracks, lengths = firsts[begins], tracks[begins], stops[np.roll(begins, -1)] - firsts[begins]
        rows, ends = rows_of_stretches(firsts, lengths), np.cumsum(lengths)
        by_state, _ = state_evidence(evidence[rows], self._runs, self._mixing)
        cut_before = firsts > episodes.starts[tracks]
        cut_after = firsts + lengths < (episodes.starts + episodes.lengths)[tracks]
        held = np.concatenate([(ends - lengths)[cut_before], (ends - 1)[cut_after]])
        by_state[held] = np.where(path[rows[held], None] == np.arange(len(self._runs)), 0, _RULED_OUT)
        symbols = symbols_of(self.made.switching, episodes.layout, episodes.senses[rows], timed=False)
        return Excerpt(rows, lengths, by_state, symbols.of_rows, rank_weights(self.made.switching, symbols))
