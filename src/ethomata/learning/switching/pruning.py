"""Remove rules that the evidence can do without.

A path holds decoding errors, and a rule counted from them supports them in the next path. So a doubtful rule is
judged by the likelihood over all paths, with and without it. The motors must agree, because a detector that sees
the senses can invent the very rule that it then supports.
"""

from dataclasses import replace

import numpy as np

from ethomata import iohmm
from ethomata.arrays import Bools, Floats, Ints
from ethomata.learning.switching.draft import Draft, Exit, assemble
from ethomata.learning.switching.history import History, spread_out
from ethomata.machine.decoding import state_evidence
from ethomata.machine.detection import Evidence
from ethomata.machine.symbols import rank_weights, symbols_of, transitions
from ethomata.machine.tables import rule_places, rule_tables
from ethomata.world.episodes import rows_of_stretches

_MARGIN, _MOST_EVENTS = 25, 16
# The share of a state's exits, and the count, above which a rule is not in doubt.
_COMMON_SHARE, _COMMON_COUNT = 0.25, 40
# Here detection is taken to err this often, so that a few odd frames cannot prove a rule.
_ERROR = 0.01
_STRAY_SHARE = 0.03
_BRIEF, _MOSTLY = 0.15, 0.8
_RULE_PRICE, _TRIGGER_PRICE = 5.0, 2.0


class _Trial:
    """Likelihoods of stretches whose ends are held to the path, under changed tables of chances."""

    def __init__(self, draft: Draft, history: History) -> None:
        self.history = history
        self.made = assemble(draft, history)
        self.switching = self.made.switching
        self.tables = rule_tables(self.switching)
        self.places = rule_places(self.switching, self.tables)
        self._symbols = symbols_of(self.switching, history.setting.episodes, timed=False)
        self._weights = rank_weights(self.switching, self._symbols)
        self._runs = np.array([node.runs for node in draft.nodes])
        self._mixing = np.array([node.mixing for node in draft.nodes]) * (1 - _ERROR) + _ERROR / len(
            draft.actions
        )

    def loss(self, evidence: Floats, around: Ints, chances: Floats, changed: Floats) -> float:
        """How much the log-likelihood near these rows falls when `chances` become `changed`."""
        episodes, states = self.history.setting.episodes, self.history.states
        tracks = episodes.tracks[around]
        firsts = np.maximum(around - _MARGIN, episodes.starts[tracks])
        stops = np.minimum(around + _MARGIN, (episodes.starts + episodes.lengths)[tracks])
        begins = np.append(True, firsts[1:] >= stops[:-1])
        firsts, stops, tracks = firsts[begins], stops[np.roll(begins, -1)], tracks[begins]
        rows, lengths = rows_of_stretches(firsts, stops - firsts), stops - firsts
        by_state, _ = state_evidence(evidence[rows], self._runs, self._mixing)
        ends = np.cumsum(lengths)
        held = np.concatenate([(ends - lengths)[firsts > episodes.starts[tracks]], ends - 1])
        by_state[held] = np.where(self.history.path[rows[held], None] == np.arange(states), 0, -30)
        symbols, numbers = np.unique(self._symbols.of_rows[rows], return_inverse=True)
        before, after = (
            iohmm.log_likelihood(
                iohmm.Parameters(
                    np.full(states, 1 / states), transitions(self._weights[symbols], each), np.eye(states)
                ),
                by_state,
                numbers,
                lengths,
            ).sum()
            for each in (chances, changed)
        )
        return float(before - after)


def without_lapses(history: History, labelled: Bools) -> History:
    """Fill in lapses of a detector that was taught on few bouts.

    They show as a switch that no label has, and that is nearly always undone far sooner than either action ends.
    """
    episodes, count = history.setting.episodes, history.states
    starts, lengths = episodes.runs(history.path)
    states, sources = history.path[starts], history.before[starts]
    returns = (np.roll(states, -1) == sources) & (np.roll(sources, -1) >= 0)
    shown = np.add.reduceat(labelled, starts) > 0
    filled = states.copy()
    for pair in np.unique((sources * count + states)[returns]):
        source, target = divmod(pair, count)
        entered = (sources == source) & (states == target)
        usual = [lengths[(states == target) & ~entered], lengths[states == source]]
        if len(usual[0]) and not shown[entered].any():
            brief = entered & returns & (lengths <= _BRIEF * min(each.mean() for each in usual))
            if brief.sum() >= max(_MOSTLY * entered.sum(), 3):
                filled[brief] = source
    return (
        history if (filled == states).all() else History(history.setting, np.repeat(filled, lengths), count)
    )


def pruned(draft: Draft, history: History, evidence: Evidence, labelled: Bools) -> Draft:
    """Without the rare rules that do not pay their way, rarest first. What labels show is kept."""
    trial = _Trial(draft, history)
    counts, chances = np.array([rule.count for rule in trial.switching.rules]), trial.tables.chances
    dropped: set[Exit] = set()
    for index in np.argsort(counts, kind="stable"):
        way, (source, rank, target) = trial.made.exits[index], trial.places[:, index]
        cases = history.cases(source)
        if way in draft.written or counts[index] > min(_COMMON_COUNT, max(_COMMON_SHARE * cases.exits, 3)):
            continue
        # The trial leaves time unknown, so it cannot tell which of a timed state's ways to a target is needed.
        timed = any(each.timed for condition in trial.made.tried(source) for each in condition)
        if timed and np.count_nonzero(chances[source, :, target]) > 1 and counts[index] > _STRAY_SHARE * cases.exits:
            continue
        firings = cases.where(cases.targets == target)
        events = firings.rows[firings.ranks(trial.made.tried(source)) == rank]
        if not len(events) or (labelled[events] & labelled[events - 1]).any():
            continue
        without = chances.copy()
        without[source, rank, source] += without[source, rank, target]
        without[source, rank, target] = 0
        sample = spread_out(events, _MOST_EVENTS)
        # Away from its firings a rule only costs: about 1 for each time that it was expected to fire.
        least = (_RULE_PRICE + len(events)) * len(sample) / len(events)
        if any(trial.loss(each, sample, chances, without) < least for each in _distinct(evidence)):
            chances = without
            dropped.add(way)
    return replace(draft, dropped=frozenset(dropped))


def confirmed(draft: Draft, history: History, motor: Floats) -> Draft:
    """Without the learned thresholds that do not make the motors likelier."""
    trial = _Trial(draft, history)
    for state, node in enumerate(draft.nodes):
        tried, cases = trial.made.tried(state), history.cases(state)
        counts = cases.counts(tried).sum(0)
        for rank, condition in enumerate(tried):
            if all(question.timed or question.kind == "given" for question in condition):
                continue
            pooled = counts[[rank, -1]].sum(0)
            blind = trial.tables.chances.copy()
            blind[state, [rank, len(tried)]] = pooled / pooled.sum()
            rows = cases.rows[cases.leaves | (np.arange(len(cases.rows)) % _MARGIN == 0)]
            if trial.loss(motor, rows, trial.tables.chances, blind) < _TRIGGER_PRICE:
                node = replace(node, learned=tuple(each for each in node.learned if each != condition))
        draft = draft.with_node(state, node)
    return draft


def _distinct(evidence: Evidence) -> list[Floats]:
    return [evidence.motor] if evidence.motor is evidence.detected else [evidence.motor, evidence.detected]
